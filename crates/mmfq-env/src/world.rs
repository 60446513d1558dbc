//! The game itself: reset, step, and whole episodes.

mod episode_loop;
mod snapshot;

use mmfq_channel::{Jammer, Kernel, Listener, Rewards, Scene, dbm_to_watts};
use mmfq_mobility::Path;
use nalgebra::Point3;
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};
pub use snapshot::{Snapshot, SnapshotError};

use crate::jamming::{Jamming, draw_path};
use crate::outcome::Scorer;
use crate::sensing::{Sensors, Truth};
use crate::swarm::Swarm;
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
        let [mobility, fading, jamming, sensing, policy] =
            [Purpose::Mobility, Purpose::Fading, Purpose::Jamming, Purpose::Sensing, Purpose::Policy]
                .map(|purpose| stream(seed, purpose, episode));
        Self { mobility, fading, jamming, sensing, power_sensing: stream(seed, Purpose::PowerSensing, episode), policy }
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
    listener_paths: Vec<Path>,
    listeners: Vec<Listener>,
    fading_key: u64,
    kernel: Kernel,
    scorer: Scorer,
    sensors: Sensors,
    outcome: Outcome,
    seen: Observation,
    actions: Vec<Action>,
}

impl World {
    /// A world that waits for its first [`Self::reset`].
    pub fn new(scenario: &Scenario) -> Self {
        let noise_w = dbm_to_watts(scenario.spectrum.noise_dbm);
        let listener = |noise_dbm: Option<f64>| Listener {
            position: Point3::origin(),
            noise_w: noise_dbm.map_or(noise_w, dbm_to_watts) as f32,
        };
        Self {
            scenario: scenario.clone(),
            needs: Needs::default(),
            begun: None,
            streams: Streams::new(0, Episode::training(0)),
            swarm: Swarm::new(scenario),
            jamming: Jamming::default(),
            listener_paths: Vec::new(),
            listeners: scenario.listeners.iter().map(|keys| listener(keys.noise_dbm)).collect(),
            fading_key: 0,
            kernel: Kernel::new(
                &scenario.propagation_laws(),
                noise_w,
                scenario.neighbour_radius_m(),
                scenario.interference.from,
            ),
            scorer: Scorer::new(scenario),
            sensors: Sensors::default(),
            outcome: Outcome::new(scenario),
            seen: Observation::new(scenario),
            actions: vec![Action::default(); scenario.swarm.pairs],
        }
    }

    /// Starts an episode with one unscored slot on random channels at full power, which gives the first observation.
    pub fn reset(&mut self, seed: u64, episode: Episode) -> &Observation {
        self.reset_for(Needs::default(), seed, episode)
    }

    /// [`Self::reset`] for a policy with [`Needs`].
    pub fn reset_for(&mut self, needs: Needs, seed: u64, episode: Episode) -> &Observation {
        let (scenario, rng) = (&self.scenario, |purpose| stream(seed, purpose, episode));
        self.needs = needs;
        self.begun = Some((seed, episode));
        self.streams = Streams::new(seed, episode);
        self.seen.slot = 0;
        self.sensors.forget_power(&mut self.seen);
        self.outcome.effect = needs.effect.then(|| Column::zeros(scenario.swarm.pairs));
        self.swarm.start(scenario, &mut self.streams.mobility);
        self.jamming.start(scenario, &mut rng(Purpose::JammerPaths), &mut self.streams.jamming);
        let (centre, mut path_rng) = (scenario.area.centre(), rng(Purpose::ListenerPaths));
        self.listener_paths.clear();
        self.listener_paths.extend(scenario.listeners.iter().zip(&scenario.flights().listeners).map(
            |(keys, trace)| {
                let start = Point3::new(keys.x_m.unwrap_or(centre.x), keys.y_m.unwrap_or(centre.y), keys.height_m);
                let drawn =
                    draw_path(keys.path, start, keys.speed_m_s, keys.circle_radius_m, scenario.area, &mut path_rng);
                trace.as_ref().map_or(drawn, |trace| Path::Track(trace.track.clone()))
            },
        ));
        let (n_channels, mut opening) = (scenario.spectrum.channels, rng(Purpose::Opening));
        self.actions.fill_with(|| Action { channel: opening.random_range(0..n_channels), power_level: 0 });
        self.swarm.choose(n_channels, &self.actions).expect("the opening channels lie in the band");
        self.transmit();
        &self.seen
    }

    /// Plays one slot: everyone moves, the pairs transmit, and each senses.
    ///
    /// # Errors
    ///
    /// If an action is missing or out of range, or no episode is under way.
    pub fn step(&mut self, actions: &[Action]) -> Result<&Outcome, StepError> {
        if self.begun.is_none() || self.seen.is_last() {
            return Err(StepError::NoEpisode);
        }
        self.swarm.choose(self.scenario.spectrum.channels, actions)?;
        self.seen.slot += 1;
        self.swarm.fly(&self.scenario, &mut self.streams.mobility);
        self.transmit();
        Ok(&self.outcome)
    }

    fn place_listeners(&mut self) {
        let time_s = self.seen.slot as f64 * self.scenario.episode.slot_s;
        for (listener, path) in self.listeners.iter_mut().zip(&self.listener_paths) {
            listener.position = path.at(time_s).cast();
        }
    }

    fn transmit(&mut self) {
        self.place_listeners();
        let Self { scenario, streams, swarm, jamming, kernel, outcome, seen, .. } = self;
        jamming.advance();
        self.fading_key = streams.fading.next_u64();
        let n_channels = scenario.spectrum.channels;
        let scene = swarm.scene(n_channels, &jamming.now, &self.listeners, self.fading_key);
        kernel.transmit(&scene);
        self.scorer.score(kernel, &swarm.full_power_w, outcome);
        if let Some(effect) = &mut outcome.effect {
            let Scorer { rate, risk, covertness_weight, .. } = &self.scorer;
            kernel.find_effects(
                &scene,
                &Rewards { rate, risk, full_power_w: &swarm.full_power_w, covertness_weight },
                effect,
            );
        }
        if self.needs.sensed_power {
            self.sensors.sense_power(
                &scenario.sensing,
                Truth { swarm, jamming, outcome, kernel },
                &mut streams.power_sensing,
                seen,
            );
        }
        self.sensors.sense(&scenario.sensing, Truth { swarm, jamming, outcome, kernel }, &mut streams.sensing, seen);
        jamming.listen(scenario, &swarm.scene(n_channels, &[], &[], 0), kernel.medium());
        let next_slot_s = (seen.slot + 1) as f64 * scenario.episode.slot_s;
        jamming.plan(scenario, next_slot_s, &mut streams.jamming);
    }

    /// The scenario.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// What the pairs know now.
    pub fn observation(&self) -> &Observation {
        &self.seen
    }

    /// The result of the last slot.
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// The true positions, channels and powers of the last slot.
    pub fn scene(&self) -> Scene<'_> {
        self.swarm.scene(self.scenario.spectrum.channels, &self.jamming.now, &self.listeners, self.fading_key)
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
        let best_snr = self.kernel.snr_per_watt()[pair] * self.swarm.full_power_w[pair];
        self.scorer.rate.throughput(self.kernel.sinr_with_all(&self.scene(), pair), best_snr)
    }
}
