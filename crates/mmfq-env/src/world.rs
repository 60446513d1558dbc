//! The game itself: reset, step, and whole episodes.

mod episode_loop;
mod snapshot;

use mmfq_channel::{Jammer, Kernel, Reception, Scene, dbm_to_watts};
use mmfq_simd::{dispatch, prelude::splat};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};
pub use snapshot::{Snapshot, SnapshotError};

use crate::jamming::Jamming;
use crate::listeners::Listeners;
use crate::reward::{Lanes, RewardLaw, SlotReward};
use crate::sensing::{Sensors, Truth};
use crate::swarm::Swarm;
use crate::switching::mark_switches;
use crate::{Action, Column, Episode, Needs, Observation, Outcome, Purpose, Scenario, StepError, Stream, stream};

/// The streams that are drawn from in every slot.
#[derive(Clone, Serialize, Deserialize)]
struct Streams {
    mobility: Stream,
    fading: Stream,
    jamming: Stream,
    sensing: Stream,
    power_sensing: Stream,
    policy: Stream,
}

impl Streams {
    fn new(seed: u64, episode: Episode) -> Self {
        let stream_for = |purpose| stream(seed, purpose, episode);
        Self {
            mobility: stream_for(Purpose::Mobility),
            fading: stream_for(Purpose::Fading),
            jamming: stream_for(Purpose::Jamming),
            sensing: stream_for(Purpose::Sensing),
            power_sensing: stream_for(Purpose::PowerSensing),
            policy: stream_for(Purpose::Policy),
        }
    }
}

/// One swarm with its jammers and listeners.
///
/// Flights, fading and jamming depend on the seed and the episode alone, so all policies meet the same ones. Only a
/// jammer that listens answers to what the pairs do.
pub struct World {
    scenario: Scenario,
    needs: Needs,
    /// The seed and the episode of the last reset.
    begun: Option<(u64, Episode)>,
    streams: Streams,
    swarm: Swarm,
    jamming: Jamming,
    listeners: Listeners,
    /// Picks the fading of the last slot.
    fading_key: u64,
    kernel: Kernel,
    reward_law: RewardLaw,
    sensors: Sensors,
    outcome: Outcome,
    observation: Observation,
    /// Storage for the choices of a policy.
    actions: Vec<Action>,
}

impl World {
    /// A world that waits for its first [`Self::reset`].
    pub fn new(scenario: &Scenario) -> Self {
        let noise_w = dbm_to_watts(scenario.spectrum.noise_dbm);
        Self {
            scenario: scenario.clone(),
            needs: Needs::default(),
            begun: None,
            streams: Streams::new(0, Episode::training(0)),
            swarm: Swarm::new(scenario),
            jamming: Jamming::default(),
            listeners: Listeners::new(scenario),
            fading_key: 0,
            kernel: Kernel::new(
                &scenario.propagation_laws(),
                noise_w,
                scenario.neighbour_radius_m(),
                scenario.interference.from,
            ),
            reward_law: RewardLaw::new(scenario),
            sensors: Sensors::default(),
            outcome: Outcome::new(scenario),
            observation: Observation::new(scenario),
            actions: vec![Action::default(); scenario.swarm.pairs],
        }
    }

    /// Starts an episode with one unscored slot on random channels at full power, which gives the first observation.
    ///
    /// That slot counts as no switch. In the next, a pair switches if it leaves the channel that it was given here.
    pub fn reset(&mut self, seed: u64, episode: Episode) -> &Observation {
        self.reset_for(Needs::default(), seed, episode)
    }

    /// [`Self::reset`] for a policy with [`Needs`].
    pub fn reset_for(&mut self, needs: Needs, seed: u64, episode: Episode) -> &Observation {
        let scenario = &self.scenario;
        let stream_for = |purpose| stream(seed, purpose, episode);
        self.needs = needs;
        self.begun = Some((seed, episode));
        self.streams = Streams::new(seed, episode);
        self.observation.slot = 0;
        self.sensors.forget_power(&mut self.observation);
        self.outcome.effect = needs.effect.then(|| Column::zeros(scenario.swarm.pairs));
        self.swarm.start(scenario, &mut self.streams.mobility);
        self.jamming.start(scenario, &mut stream_for(Purpose::JammerPaths), &mut self.streams.jamming);
        self.listeners.start(scenario, &mut stream_for(Purpose::ListenerPaths));
        let n_channels = scenario.spectrum.channels;
        let mut opening = stream_for(Purpose::Opening);
        self.actions.fill_with(|| Action { channel: opening.random_range(0..n_channels), power_level: 0 });
        self.swarm.choose(n_channels, &self.actions).expect("the opening channels lie in the band");
        if let Some(switched) = &mut self.outcome.switched {
            switched.fill(0.0);
        }
        self.transmit();
        &self.observation
    }

    /// Plays one slot: everyone moves, the pairs transmit, and each senses.
    ///
    /// # Errors
    ///
    /// If an action is missing or out of range, or no episode is under way.
    pub fn step(&mut self, actions: &[Action]) -> Result<&Outcome, StepError> {
        if self.begun.is_none() || self.observation.is_last() {
            return Err(StepError::NoEpisode);
        }
        self.swarm.choose(self.scenario.spectrum.channels, actions)?;
        if let Some(switched) = &mut self.outcome.switched {
            mark_switches(self.observation.channels(), &self.swarm.channel, switched);
        }
        self.observation.slot += 1;
        self.swarm.fly(&self.scenario, &mut self.streams.mobility);
        self.transmit();
        Ok(&self.outcome)
    }

    /// The slot from the moment when the pairs have moved and chosen.
    fn transmit(&mut self) {
        let Self { scenario, streams, swarm, jamming, listeners, kernel, sensors, outcome, observation, .. } = self;
        let n_channels = scenario.spectrum.channels;
        listeners.place(scenario, observation.slot);
        jamming.advance();
        self.fading_key = streams.fading.next_u64();

        let scene = swarm.scene(n_channels, &jamming.now, &listeners.now, self.fading_key);
        kernel.transmit(&scene);
        outcome.record(&self.reward_law, scene.power_w, kernel);
        if let Some(effect) = &mut outcome.effect {
            let slot_reward =
                SlotReward { law: &self.reward_law, switched: outcome.switched.as_ref(), power_w: scene.power_w };
            kernel.find_effects(&scene, &slot_reward, effect);
        }

        if self.needs.sensed_power {
            let truth = Truth { swarm, jamming, outcome, kernel };
            sensors.sense_power(&scenario.sensing, truth, &mut streams.power_sensing, observation);
        }
        sensors.sense(&scenario.sensing, Truth { swarm, jamming, outcome, kernel }, &mut streams.sensing, observation);

        jamming.listen(scenario, &swarm.scene(n_channels, &[], &[], 0), kernel.medium());
        let next_slot_s = (observation.slot + 1) as f64 * scenario.episode.slot_s;
        jamming.plan(scenario, next_slot_s, &mut streams.jamming);
    }

    /// The scenario.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// What the pairs know now.
    pub fn observation(&self) -> &Observation {
        &self.observation
    }

    /// The result of the last slot.
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// The true positions, channels and powers of the last slot.
    pub fn scene(&self) -> Scene<'_> {
        self.swarm.scene(self.scenario.spectrum.channels, &self.jamming.now, &self.listeners.now, self.fading_key)
    }

    /// The jammers as they will be in the next slot.
    pub fn coming_jammers(&self) -> &[Jammer] {
        &self.jamming.coming
    }

    /// The SINRs of the last slot. Its neighbour counts have moved to the observation.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// One pair's throughput in the last slot had every co-channel pair interfered, under the same fading.
    pub fn throughput_with_all(&self, pair: usize) -> f32 {
        let sinr = self.kernel.sinr_with_all(&self.scene(), pair);
        let switched = self.outcome.switched.as_ref();
        let slot_reward = SlotReward { law: &self.reward_law, switched, power_w: &self.swarm.power_w };
        dispatch!(simd => {
            let snr_per_watt = splat(simd, self.kernel.snr_per_watt()[pair]);
            let reception = Reception { sinr: splat(simd, sinr), snr_per_watt, listener_sinr_db: None };
            slot_reward.of_reception(Lanes::Pair(pair), reception).throughput[0]
        })
    }
}
