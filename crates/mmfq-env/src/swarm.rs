//! The pairs: their flights, their receivers and what they last chose.

use std::f32::consts::TAU;

use mmfq_channel::{Jammer, Listener, Scene};
use mmfq_mobility::{GaussMarkov, GaussMarkovFlight, Mobility, TrackFlight};
use mmfq_simd::{Column, Points, dispatch, prelude::*};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::scenario::SwarmSettings;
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
            let length_m = (kind.link_m.0 + (kind.link_m.1 - kind.link_m.0) * rng.random::<f64>()) as f32;
            let (sin, cos) = (rng.random::<f32>() * TAU).sin_cos();
            (self.offset_m[0][pair], self.offset_m[1][pair]) = (length_m * cos, length_m * sin);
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
        let axes = [(&tx.x, &mut rx.x, scenario.area.width_m), (&tx.y, &mut rx.y, scenario.area.depth_m)];
        dispatch!(simd => for ((tx, rx, wall_m), offset_m) in axes.into_iter().zip(offset_m) {
            for ((tx, rx), offset_m) in tx.blocks().iter().zip(rx.blocks_mut()).zip(offset_m.blocks()) {
                *rx = (load(simd, tx) + load(simd, offset_m)).max(0.0).min(wall_m as f32).to_array();
            }
        });
        rx.z.copy_from_slice(&tx.z);
    }

    /// Takes up new actions, or refuses them all and changes nothing.
    pub fn choose(&mut self, n_channels: usize, actions: &[Action]) -> Result<(), StepError> {
        let (n_pairs, n_levels) = (self.channel.len(), self.power_shares.len());
        if actions.len() != n_pairs {
            return Err(StepError::Count { n_actions: actions.len(), n_pairs });
        }
        let is_bad = |action: &Action| (action.channel >= n_channels) | (action.power_level >= n_levels);
        if dispatch!(_simd => actions.iter().fold(false, |any, action| any | is_bad(action))) {
            let pair = actions.iter().take_while(|action| !is_bad(action)).count();
            let Action { channel, power_level } = actions[pair];
            return Err(match channel >= n_channels {
                true => StepError::Channel { pair, channel, n_channels },
                false => StepError::PowerLevel { pair, power_level, n_levels },
            });
        }
        dispatch!(_simd => self.channel.iter_mut().zip(actions).for_each(|(channel, action)| *channel = action.channel as u32));
        if n_levels > 1 {
            let powers = self.power_w.iter_mut().zip(self.full_power_w.iter());
            for ((level, (power_w, full_w)), action) in self.power_level.iter_mut().zip(powers).zip(actions) {
                (*level, *power_w) = (action.power_level as u32, full_w * self.power_shares[action.power_level]);
            }
        }
        Ok(())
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
