//! The game itself: reset, step, and whole episodes.

mod episode_loop;
mod layout_2;
mod snapshot;

pub use layout_2::Layout2Snapshot;
use mmfq_channel::{Jammer, Kernel, LinkBudget, Reception, Scene, dbm_to_watts};
use mmfq_simd::{dispatch, prelude::splat};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};
pub use snapshot::{Snapshot, SnapshotError};

use crate::arrivals::ArrivalLaw;
use crate::incumbents::{Incumbents, mark_occupied};
use crate::jamming::Jamming;
use crate::listeners::Listeners;
use crate::miscounting::Miscounting;
use crate::partial_sensing::Scan;
use crate::reward::{Lanes, RewardLaw};
use crate::sensing::{Sensors, Truth};
use crate::swarm::Swarm;
use crate::switching::mark_switches;
use crate::traffic::Traffic;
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
/// Flights, fading, jamming and arrivals depend on the seed and the episode alone, so all policies meet the same ones. Only a
/// jammer that listens answers to what the pairs do.
pub struct World {
    scenario: Scenario,
    needs: Needs,
    are_neighbours_read: bool,
    /// The seed and the episode of the last reset.
    begun: Option<(u64, Episode)>,
    streams: Streams,
    swarm: Swarm,
    jamming: Jamming,
    incumbents: Option<Incumbents>,
    /// 1 for each channel that an incumbent uses in this slot; empty without incumbents.
    occupied: Vec<f32>,
    /// The law of arrivals and the queues, unless traffic is saturated.
    arrival_law: Option<ArrivalLaw>,
    traffic: Option<Traffic>,
    listeners: Listeners,
    /// Picks the fading of the last slot.
    fading_key: u64,
    kernel: Kernel,
    reward_law: RewardLaw,
    sensors: Sensors,
    miscounting: Option<Miscounting>,
    scan: Option<Scan>,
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
            are_neighbours_read: true,
            begun: None,
            streams: Streams::new(0, Episode::training(0)),
            swarm: Swarm::new(scenario),
            jamming: Jamming::default(),
            incumbents: None,
            occupied: vec![0.0; if scenario.incumbents.is_empty() { 0 } else { scenario.spectrum.channels }],
            arrival_law: scenario.traffic.has_queues().then(|| ArrivalLaw::new(scenario)),
            traffic: None,
            listeners: Listeners::new(scenario),
            fading_key: 0,
            kernel: Kernel::new(
                &scenario.propagation_laws(),
                noise_w,
                scenario.neighbour_radius_m(),
                scenario.interference.from,
            )
            .with_leakage(scenario.leakage()),
            reward_law: RewardLaw::new(scenario),
            sensors: Sensors::default(),
            miscounting: Miscounting::of(&scenario.sensing),
            scan: None,
            outcome: Outcome::new(scenario),
            observation: Observation::new(scenario),
            actions: vec![Action::default(); scenario.swarm.pairs],
        }
    }

    /// Says whether to count each pair's neighbours from the next reset on. If nobody reads them, a slot is quicker
    /// without; nothing else in it changes, and the observation's counts mean nothing. A world that is
    /// restored from such an episode counts again, but its counts too mean nothing until its next reset.
    pub fn count_neighbours(&mut self, are_read: bool) {
        self.are_neighbours_read = are_read;
    }

    /// Starts an episode with one unscored slot on random channels at full power, which gives the first observation.
    ///
    /// That slot counts as no switch. In the next, a pair switches if it leaves the channel that it was given here.
    /// Queues start empty, so with traffic nobody sends in it.
    pub fn reset(&mut self, seed: u64, episode: Episode) -> &Observation {
        self.reset_for(Needs::default(), seed, episode)
    }

    /// [`Self::reset`] for a policy with [`Needs`].
    pub fn reset_for(&mut self, needs: Needs, seed: u64, episode: Episode) -> &Observation {
        let scenario = &self.scenario;
        let stream_for = |purpose| stream(seed, purpose, episode);
        self.needs = needs;
        self.kernel.count_neighbours(self.are_neighbours_read && !scenario.sensing.mean_action_hidden);
        self.begun = Some((seed, episode));
        self.streams = Streams::new(seed, episode);
        self.observation.slot = 0;
        self.sensors.forget_power(&mut self.observation);
        self.outcome.effect = needs.effect.then(|| Column::zeros(scenario.swarm.pairs));
        self.swarm.start(scenario, &mut self.streams.mobility);
        self.jamming.start(scenario, &mut stream_for(Purpose::JammerPaths), &mut self.streams.jamming);
        self.incumbents = Incumbents::start(scenario, stream_for(Purpose::Incumbents));
        if let Some(incumbents) = &mut self.incumbents {
            incumbents.plan(scenario, 0, &mut self.jamming.coming[scenario.jammers.count..]);
        }
        let start_traffic = |law| Traffic::start(law, scenario.swarm.pairs, stream_for(Purpose::Traffic));
        self.traffic = self.arrival_law.as_ref().map(start_traffic);
        self.kernel.medium_mut().start_episode(stream_for(Purpose::Medium).next_u64());
        self.listeners.start(scenario, &mut stream_for(Purpose::ListenerPaths));
        let n_channels = scenario.spectrum.channels;
        let mut opening = stream_for(Purpose::Opening);
        self.actions.fill_with(|| Action { channel: opening.random_range(0..n_channels), power_level: 0 });
        self.swarm.choose(n_channels, &self.actions).expect("the opening channels lie in the band");
        self.scan = Scan::start(scenario, &self.swarm.channel, &mut self.observation);
        if let Some(switched) = &mut self.outcome.switched {
            switched.fill(0.0);
        }
        self.play_slot();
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
        self.play_slot();
        Ok(&self.outcome)
    }

    /// The slot from the moment when the pairs have moved and chosen.
    fn play_slot(&mut self) {
        self.begin_slot();
        if self.kernel.counts_neighbours() {
            // The kernel writes over the last slot's counts, so that just one table of them takes room in the cache.
            std::mem::swap(&mut self.observation.neighbours, self.kernel.neighbours_mut());
        }
        self.transmit();
        self.sense();
        self.plan_next_slot();
    }

    /// Settles all that does not depend on what the pairs chose, and then who sends.
    fn begin_slot(&mut self) {
        let Self { scenario, swarm, jamming, kernel, outcome, .. } = self;
        let slot = self.observation.slot;
        self.listeners.place(scenario, slot);
        jamming.advance();
        kernel.medium_mut().set_slot(slot);
        if slot == 0 || kernel.medium().sinusoids().is_none() {
            self.fading_key = self.streams.fading.next_u64();
        }
        if let (Some(traffic), Some(law), Some(packets)) = (&mut self.traffic, &self.arrival_law, &mut outcome.packets)
        {
            swarm.send_only_if_queued(&traffic.backlog.queued);
            traffic.begin_slot(law, slot, &mut packets.arrived);
        }
        if self.incumbents.is_some() {
            mark_occupied(&jamming.now[scenario.jammers.count..], &mut self.occupied);
        }
        outcome.mark_senders(&swarm.power_w, &swarm.channel, &self.occupied);
    }

    /// Works out the outcome.
    fn transmit(&mut self) {
        let Self { scenario, swarm, kernel, outcome, reward_law, .. } = self;
        let scene = swarm.scene(scenario.spectrum.channels, &self.jamming.now, &self.listeners.now, self.fading_key);
        let backlog = self.traffic.as_ref().map(|traffic| &traffic.last_backlog);
        kernel.transmit(&scene);
        outcome.record(reward_law, scene.power_w, backlog, kernel);
        if let Some(mut effect) = outcome.effect.take() {
            kernel.find_effects(&scene, &outcome.slot_reward(reward_law, scene.power_w, backlog), &mut effect);
            outcome.effect = Some(effect);
        }
        if let (Some(traffic), Some(packets)) = (&mut self.traffic, &mut outcome.packets) {
            traffic.end_slot(scenario, self.observation.slot, &outcome.rate_bit_s, packets);
        }
    }

    /// Works out the observation.
    fn sense(&mut self) {
        let Self { scenario, streams, swarm, jamming, kernel, sensors, scan, outcome, observation, .. } = self;
        let backlog = self.traffic.as_ref().map(|traffic| &traffic.backlog);
        if let Some(scan) = scan {
            scan.advance(&swarm.channel, &mut observation.age_slots);
        }
        let (fading_key, miscounting) = (self.fading_key, self.miscounting.as_ref());
        let truth = Truth { swarm, jamming, outcome, kernel, fading_key, backlog, scan: scan.as_mut(), miscounting };
        sensors.sense(scenario, truth, &mut streams.sensing, observation);
        if self.needs.sensed_power {
            let truth =
                Truth { swarm, jamming, outcome, kernel, fading_key, backlog, scan: scan.as_mut(), miscounting };
            sensors.sense_power(scenario, self.needs, truth, &mut streams.power_sensing, observation);
        }
    }

    /// Jammers and incumbents are worked out one slot ahead, which lets a central planner see them coming.
    fn plan_next_slot(&mut self) {
        let Self { scenario, jamming, .. } = self;
        let next_slot = self.observation.slot + 1;
        jamming.listen(scenario, &self.swarm.scene(scenario.spectrum.channels, &[], &[], 0), self.kernel.medium());
        jamming.plan(scenario, next_slot as f64 * scenario.episode.slot_s, &mut self.streams.jamming);
        if let Some(incumbents) = &mut self.incumbents {
            incumbents.plan(scenario, next_slot, &mut jamming.coming[scenario.jammers.count..]);
        }
    }

    /// The scenario.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// What the pairs know now.
    pub fn observation(&self) -> &Observation {
        &self.observation
    }

    /// Trades, with a world of the same scenario, the storage that each slot writes over: the kernel's and the neighbour
    /// counts. In either world those mean nothing until its next slot.
    ///
    /// Many worlds that step in turn are quicker if each takes over the last one's storage, which is still in the cache.
    pub fn trade_storage(&mut self, other: &mut Self) {
        self.kernel.trade_storage(&mut other.kernel);
        std::mem::swap(&mut self.observation.neighbours, &mut other.observation.neighbours);
    }

    /// The result of the last slot.
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// The true positions, channels and powers of the last slot.
    pub fn scene(&self) -> Scene<'_> {
        self.swarm.scene(self.scenario.spectrum.channels, &self.jamming.now, &self.listeners.now, self.fading_key)
    }

    /// The jammers of the last slot. The scene lists the incumbents too.
    pub fn jammers(&self) -> &[Jammer] {
        self.jamming.now.get(..self.scenario.jammers.count).unwrap_or_default()
    }

    /// The incumbents of the last slot. Each has a share of 1 on the channels that it used.
    pub fn incumbents(&self) -> &[Jammer] {
        &self.jamming.now[self.jammers().len()..]
    }

    /// The jammers as they will be in the next slot, and then the incumbents.
    pub fn coming_jammers(&self) -> &[Jammer] {
        &self.jamming.coming
    }

    /// The SINRs of the last slot. Its table of neighbour counts is empty: the observation has it.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// The powers behind one pair's SINR in the last slot.
    pub fn link_budget(&self, pair: usize) -> LinkBudget {
        self.kernel.link_budget(&self.scene(), self.jammers().len(), pair)
    }

    /// One pair's throughput in the last slot had every co-channel pair interfered, under the same fading.
    pub fn throughput_with_all(&self, pair: usize) -> f32 {
        let sinr = self.kernel.sinr_with_all(&self.scene(), pair);
        let backlog = self.traffic.as_ref().map(|traffic| &traffic.last_backlog);
        let slot_reward = self.outcome.slot_reward(&self.reward_law, &self.swarm.power_w, backlog);
        dispatch!(simd => {
            let snr_per_watt = splat(simd, self.kernel.snr_per_watt()[pair]);
            let reception = Reception { sinr: splat(simd, sinr), snr_per_watt, listener_sinr_db: None };
            slot_reward.of_reception(Lanes::Pair(pair), reception).throughput[0]
        })
    }
}
