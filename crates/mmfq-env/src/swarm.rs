//! The pairs: their flights, their receivers and what they last chose.

use std::f32::consts::TAU;

use mmfq_channel::{Jammer, Listener, Scene};
use mmfq_keys::IdleKeys;
use mmfq_mobility::{GaussMarkov, GaussMarkovFlight, Mobility, TrackFlight};
use mmfq_simd::{Column, Points, dispatch, prelude::*};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::scenario::{GroupSettings, SwarmSettings, Trace};
use crate::{Action, Scenario, StepError, Stream};

pub(crate) struct Swarm {
    mobility: Box<dyn Mobility>,
    /// East and north from each transmitter to its receiver.
    offset_m: [Column; 2],
    power_shares: Vec<f32>,
    pub tx: Points,
    pub rx: Points,
    pub full_power_w: Column,
    pub power_w: Column,
    pub channel: Column<u32>,
    pub power_level: Column<u32>,
}

/// What changes in a swarm during an episode. The receivers follow from the transmitters.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SwarmState {
    mobility: Vec<f64>,
    tx: Points,
    power_w: Column,
    channel: Column<u32>,
    power_level: Column<u32>,
}

impl Swarm {
    pub fn new(scenario: &Scenario) -> Self {
        let SwarmSettings { pairs, speed_memory, speed_deviation_m_s, heading_memory, heading_deviation_rad, .. } =
            scenario.swarm;
        let law = GaussMarkov { speed_memory, speed_deviation_m_s, heading_memory, heading_deviation_rad };
        let built_in = || -> Box<dyn Mobility> {
            match &scenario.flights().pairs[..] {
                [] => Box::new(GaussMarkovFlight::new(law, &scenario.per_pair::<Vec<_>>(|kind| kind.speed_m_s))),
                traces => Box::new(TrackFlight::new(traces.iter().map(|trace| trace.track.clone()).collect())),
            }
        };
        let full_power_w: Column = scenario.per_pair(|kind| kind.power_w);
        Self {
            mobility: scenario.mobility.as_ref().map_or_else(built_in, |make| make()),
            offset_m: [Column::zeros(pairs), Column::zeros(pairs)],
            power_shares: scenario.power_shares(),
            tx: Points::zeros(pairs),
            rx: Points::zeros(pairs),
            power_w: full_power_w.clone(),
            full_power_w,
            channel: Column::zeros(pairs),
            power_level: Column::zeros(pairs),
        }
    }

    pub fn start(&mut self, scenario: &Scenario, rng: &mut Stream) {
        let kinds = scenario.kinds();
        for (pair, kind) in kinds.iter().flat_map(|kind| std::iter::repeat_n(kind, kind.pairs)).enumerate() {
            let (shortest_m, longest_m) = kind.link_m;
            let length_m = (shortest_m + (longest_m - shortest_m) * rng.random::<f64>()) as f32;
            let (sin, cos) = (rng.random::<f32>() * TAU).sin_cos();
            self.offset_m[0][pair] = length_m * cos;
            self.offset_m[1][pair] = length_m * sin;
            self.tx.z[pair] = kind.height_m as f32;
        }
        self.mobility.start(scenario.area, rng, &mut self.tx);
        self.place_receivers(scenario);
    }

    pub fn fly(&mut self, scenario: &Scenario, rng: &mut Stream) {
        self.mobility.advance(scenario.area, scenario.episode.slot_s, rng, &mut self.tx);
        self.place_receivers(scenario);
    }

    /// The swarm's state, unless its mobility model cannot be saved.
    pub fn save(&self) -> Option<SwarmState> {
        Some(SwarmState {
            mobility: self.mobility.save()?,
            tx: self.tx.clone(),
            power_w: self.power_w.clone(),
            channel: self.channel.clone(),
            power_level: self.power_level.clone(),
        })
    }

    /// Takes up what [`Self::save`] gave, after [`Self::start`] on the same episode.
    pub fn restore(&mut self, scenario: &Scenario, state: SwarmState) {
        self.mobility.restore(&state.mobility);
        self.tx = state.tx;
        self.power_w = state.power_w;
        self.channel = state.channel;
        self.power_level = state.power_level;
        self.place_receivers(scenario);
    }

    fn place_receivers(&mut self, scenario: &Scenario) {
        let Self { tx, rx, offset_m, .. } = self;
        dispatch!(simd => {
            offset_within(simd, &tx.x, &offset_m[0], scenario.area.width_m as f32, &mut rx.x);
            offset_within(simd, &tx.y, &offset_m[1], scenario.area.depth_m as f32, &mut rx.y);
        });
        rx.z.copy_from_slice(&tx.z);
    }

    /// Takes up new actions, or refuses them all and changes nothing.
    pub fn choose(&mut self, n_channels: usize, actions: &[Action]) -> Result<(), StepError> {
        let n_pairs = self.channel.len();
        let n_levels = self.power_shares.len();
        if actions.len() != n_pairs {
            return Err(StepError::Count { n_actions: actions.len(), n_pairs });
        }
        let is_bad = |action: &Action| (action.channel >= n_channels) | (action.power_level >= n_levels);
        // A fold with no early exit is vectorised, which `any` is not.
        if dispatch!(_simd => actions.iter().fold(false, |any, action| any | is_bad(action))) {
            let pair = actions.iter().take_while(|action| !is_bad(action)).count();
            let Action { channel, power_level } = actions[pair];
            return Err(match channel >= n_channels {
                true => StepError::Channel { pair, channel, n_channels },
                false => StepError::PowerLevel { pair, power_level, n_levels },
            });
        }
        dispatch!(_simd => for (channel, action) in self.channel.iter_mut().zip(actions) {
            *channel = action.channel as u32;
        });
        if n_levels > 1 {
            let powers = self.power_w.iter_mut().zip(self.full_power_w.iter());
            for ((level, (power_w, full_w)), action) in self.power_level.iter_mut().zip(powers).zip(actions) {
                *level = action.power_level as u32;
                *power_w = full_w * self.power_shares[action.power_level];
            }
        }
        Ok(())
    }

    /// Silences the pairs that have nothing queued, and lets the others send at the level that they chose.
    pub fn send_only_if_queued(&mut self, queued: &[f32]) {
        let chosen = self.full_power_w.iter().zip(self.power_level.iter());
        for ((power_w, (full_w, &level)), &n_packets) in self.power_w.iter_mut().zip(chosen).zip(queued) {
            *power_w = full_w * self.power_shares[level as usize] * n_packets.min(1.0);
        }
    }

    pub fn scene<'a>(
        &'a self,
        n_channels: usize,
        jammers: &'a [Jammer],
        listeners: &'a [Listener],
        fading_key: u64,
    ) -> Scene<'a> {
        Scene {
            tx: &self.tx,
            rx: &self.rx,
            power_w: &self.power_w,
            channel: &self.channel,
            n_channels,
            jammers,
            listeners,
            fading_key,
        }
    }
}

/// `rx = tx + offset` along one axis, held between the walls.
#[inline(always)]
fn offset_within<S: Simd>(simd: S, tx_m: &Column, offset_m: &Column, wall_m: f32, rx_m: &mut Column) {
    for ((tx_m, offset_m), rx_m) in tx_m.blocks().iter().zip(offset_m.blocks()).zip(rx_m.blocks_mut()) {
        *rx_m = (load(simd, tx_m) + load(simd, offset_m)).max(0.0).min(wall_m).to_array();
    }
}

/// The keys of `[swarm]` and its groups that have no effect.
pub(crate) fn add_idle_keys(scenario: &Scenario, idle: &mut IdleKeys) {
    let swarm = &scenario.swarm;
    let flights = &scenario.flights().pairs;
    let in_swarm_and_groups = |name: &str| {
        let groups = (0..swarm.groups.len()).map(|at| format!("swarm.groups.{at}.{name}"));
        groups.chain([format!("swarm.{name}")]).collect::<Vec<_>>()
    };
    let of_flight = ["speed_m_s", "speed_deviation_m_s", "speed_memory", "heading_deviation_rad", "heading_memory"];
    let of_flight = of_flight.map(|name| format!("swarm.{name}"));
    idle.when(scenario.mobility.is_some(), of_flight, "a mobility model of your own flies the pairs");
    let is_logged = !flights.is_empty();
    let logged = "the pairs fly the logs in `swarm.traces`";
    idle.when(is_logged, in_swarm_and_groups("speed_m_s"), logged);
    idle.when(is_logged, ["swarm.speed_deviation_m_s", "swarm.speed_memory"], logged);
    idle.when(is_logged, ["swarm.heading_deviation_rad", "swarm.heading_memory"], logged);
    idle.when(
        swarm.speed_deviation_m_s == 0.0,
        ["swarm.speed_memory"],
        "speeds do not vary; raise `swarm.speed_deviation_m_s`",
    );
    idle.when(
        swarm.heading_deviation_rad == 0.0,
        ["swarm.heading_memory"],
        "headings do not vary; raise `swarm.heading_deviation_rad`",
    );

    add_idle_group_keys(scenario, idle);

    Trace::add_idle_height_keys(flights, in_swarm_and_groups("height_m"), idle);
    let is_level = !is_logged && swarm.groups.iter().all(|group| group.height_m.is_none());
    let is_alone = scenario.jammers.count == 0 && scenario.listeners.is_empty() && scenario.incumbents.is_empty();
    idle.when(
        is_level && is_alone && scenario.propagation.shadowing_db.is_none(),
        ["swarm.height_m"],
        "all pairs fly at one height, and there is no jammer or listener at another",
    );
}

/// The swarm's keys that every group replaces, and the keys of empty groups.
fn add_idle_group_keys(scenario: &Scenario, idle: &mut IdleKeys) {
    let swarm = &scenario.swarm;
    let are_all_grouped = swarm.groups.iter().map(|group| group.pairs).sum::<usize>() == swarm.pairs;
    let mut inherited = |key: &str, own_value: fn(&GroupSettings) -> Option<f64>| {
        let is_unused = are_all_grouped && swarm.groups.iter().all(|group| own_value(group).is_some());
        idle.when(is_unused, [key], "every pair is in a group that sets its own; set it under `swarm.groups`");
    };
    if scenario.interference.neighbour_threshold_dbm.is_none() {
        inherited("swarm.power_w", |group| group.power_w);
    }
    inherited("swarm.height_m", |group| group.height_m);
    inherited("swarm.speed_m_s", |group| group.speed_m_s);
    inherited("swarm.link_min_m", |group| group.link_min_m);
    inherited("swarm.link_max_m", |group| group.link_max_m);
    inherited("risk.covertness_weight", |group| group.covertness_weight);
    for (at, group) in swarm.groups.iter().enumerate() {
        let keys = ["power_w", "height_m", "speed_m_s", "link_min_m", "link_max_m", "covertness_weight"];
        let reason = format!("the group is empty; raise `swarm.groups.{at}.pairs`");
        idle.when(group.pairs == 0, keys.map(|name| format!("swarm.groups.{at}.{name}")), &reason);
    }
}
