//! The keys that the rest of a scenario leaves without effect.
//!
//! A key acts if it changes what happens or what a pair could observe, whether or not one policy looks at that. The
//! file that uses a key says when it does not act, in a function `add_idle_keys`; this one gathers them.

use mmfq_keys::IdleKeys;

use super::{Scenario, jammer_idle};
use crate::{incumbents, listeners, reward, sensing, swarm, traffic};

impl Scenario {
    /// The keys that change nothing in this scenario.
    pub fn idle_keys(&self) -> IdleKeys {
        // A key that is idle for several reasons is given the first.
        let mut idle = IdleKeys::default();
        swarm::add_idle_keys(self, &mut idle);
        self.add_idle_propagation_keys(self.channel_model.is_some(), &mut idle);
        let own_model = self.jammer_model.as_ref().map(|make| make());
        let jammer_flights = &self.flights().jammers;
        jammer_idle::add_idle_keys(&self.jammers, jammer_flights, own_model.as_deref(), &mut idle);
        incumbents::add_idle_keys(self, &mut idle);
        traffic::add_idle_keys(self, &mut idle);
        listeners::add_idle_keys(self, &mut idle);
        reward::add_idle_keys(self, &mut idle);
        sensing::add_idle_keys(self, &mut idle);
        for (key, reason) in self.flights().unused_keys(self) {
            idle.all_but(&key, &[], &reason);
        }
        idle
    }
}
