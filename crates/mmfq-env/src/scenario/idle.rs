//! The keys that the rest of a scenario leaves without effect.
//!
//! A key acts if it changes what happens or what a pair could observe, whether or not one policy looks at that. The
//! file that uses a key says when it does not act, in a function `add_idle_keys`; this one gathers them.

use mmfq_keys::IdleKeys;

use super::{JammerKind, Scenario, jammer_idle};
use crate::{listeners, reward, sensing, swarm};

impl Scenario {
    /// The keys that change nothing in this scenario, when its jammers are of any of `jammer_kinds` besides its own.
    pub fn idle_keys(&self, jammer_kinds: &[JammerKind]) -> IdleKeys {
        // A key that is idle for several reasons is given the first.
        let mut idle = IdleKeys::default();
        swarm::add_idle_keys(self, &mut idle);
        self.add_idle_propagation_keys(self.channel_model.is_some(), &mut idle);
        let own_model = self.jammer_model.as_ref().map(|make| make());
        let jammer_flights = &self.flights().jammers;
        jammer_idle::add_idle_keys(&self.jammers, jammer_flights, jammer_kinds, own_model.as_deref(), &mut idle);
        listeners::add_idle_keys(self, &mut idle);
        reward::add_idle_keys(self, &mut idle);
        sensing::add_idle_keys(self, &mut idle);
        for (key, reason) in self.flights().unused_keys(self) {
            idle.all_but(&key, &[], &reason);
        }
        idle
    }
}
