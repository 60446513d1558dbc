//! The jammers' flights and clocks, and the share of each slot that they spend on each channel.

use std::collections::VecDeque;

use mmfq_channel::{Jammer, Medium, Scene};
use mmfq_keys::IdleKeys;
use mmfq_mobility::Path;
use mmfq_simd::{Column, Points, dispatch, prelude::*};
use nalgebra::Point3;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::jammer_kinds::BuiltIn;
use crate::paths::{add_idle_path_keys, draw_path};
use crate::scenario::{NO_JAMMERS, PathKind, Trace};
use crate::{JammerModel, Scenario, Stream};

/// One jammer during an episode.
struct Unit {
    path: Path,
    model: Box<dyn JammerModel>,
    /// The channels that it jams until its next hop.
    covered: Vec<usize>,
    slots_to_hop: f64,
    /// Power on each channel in recent slots, oldest first.
    heard_w: VecDeque<Vec<f32>>,
}

impl Unit {
    fn hop(&mut self, scenario: &Scenario, rng: &mut Stream) {
        let n_channels = scenario.spectrum.channels;
        let heard_w = self.heard_w.front().filter(|_| self.heard_w.len() == scenario.jammers.delay_slots);
        self.covered.clear();
        self.model.hop(n_channels, heard_w.map_or(&[], Vec::as_slice), rng, &mut self.covered);
        self.covered.iter_mut().for_each(|channel| *channel %= n_channels);
        self.covered.sort_unstable();
        self.covered.dedup();
    }
}

/// What changes in one jammer during an episode. Its path is fixed when the episode starts.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct JammerState {
    model: Vec<f64>,
    covered: Vec<usize>,
    slots_to_hop: f64,
    heard_w: VecDeque<Vec<f32>>,
    now: JammerSlot,
    coming: JammerSlot,
}

/// Where a jammer is during one slot, and its share of each channel.
#[derive(Clone, Serialize, Deserialize)]
struct JammerSlot {
    position_m: [f32; 3],
    share: Column,
}

impl JammerSlot {
    fn of(jammer: &Jammer) -> Self {
        Self { position_m: jammer.position.into(), share: jammer.share.clone() }
    }

    fn apply_to(self, jammer: &mut Jammer) {
        jammer.position = self.position_m.into();
        jammer.share = self.share;
    }
}

/// Jamming is worked out one slot ahead, which lets a central planner see it coming.
#[derive(Default)]
pub(crate) struct Jamming {
    units: Vec<Unit>,
    /// The jammers in the slot last played.
    pub now: Vec<Jammer>,
    /// The jammers in the next slot.
    pub coming: Vec<Jammer>,
}

impl Jamming {
    pub fn start(&mut self, scenario: &Scenario, path_rng: &mut Stream, rng: &mut Stream) {
        let keys = &scenario.jammers;
        let area = scenario.area;
        self.units.clear();
        for jammer in 0..keys.count {
            let anywhere = area.random_point(path_rng);
            let start = if keys.path == PathKind::Circle { area.centre() } else { anywhere };
            let mut unit = Unit {
                path: draw_path(
                    keys.path,
                    Point3::new(start.x, start.y, keys.height_m),
                    keys.speed_m_s,
                    keys.circle_radius_m,
                    area,
                    path_rng,
                ),
                model: scenario.jammer_model.as_ref().map_or_else(|| Box::new(BuiltIn::new(keys)) as _, |make| make()),
                covered: Vec::new(),
                slots_to_hop: (1.0 - rng.random::<f64>()) * keys.dwell_slots,
                heard_w: VecDeque::new(),
            };
            if let Some(trace) = scenario.flights().jammers.get(jammer) {
                unit.path = Path::Track(trace.track.clone());
            }
            unit.hop(scenario, rng);
            self.units.push(unit);
        }
        let idle = Jammer {
            position: Point3::origin(),
            power_w: keys.power_w as f32,
            share: Column::zeros(scenario.spectrum.channels),
        };
        self.now.resize(keys.count, idle.clone());
        self.coming.resize(keys.count, idle);
        self.plan(scenario, 0.0, rng);
    }

    /// Works out `coming` for the slot in which the jammers are where they are at `time_s`.
    pub fn plan(&mut self, scenario: &Scenario, time_s: f64, rng: &mut Stream) {
        for (unit, jammer) in self.units.iter_mut().zip(&mut self.coming) {
            jammer.position = unit.path.at(time_s).cast();
            let share = &mut *jammer.share;
            share.fill(0.0);
            // A slot is cut into spells at the hops that fall within it.
            let mut left = 1.0;
            while left > 0.0 {
                let spell = unit.slots_to_hop.min(left);
                unit.covered.iter().for_each(|&channel| share[channel] += spell as f32);
                left -= spell;
                unit.slots_to_hop -= spell;
                if unit.slots_to_hop <= 0.0 {
                    unit.slots_to_hop = scenario.jammers.dwell_slots;
                    unit.hop(scenario, rng);
                }
            }
        }
    }

    /// Each jammer's state, unless its model cannot be saved.
    pub fn save(&self) -> Option<Vec<JammerState>> {
        let state = |(jammer_idx, unit): (usize, &Unit)| {
            Some(JammerState {
                model: unit.model.save()?,
                covered: unit.covered.clone(),
                slots_to_hop: unit.slots_to_hop,
                heard_w: unit.heard_w.clone(),
                now: JammerSlot::of(&self.now[jammer_idx]),
                coming: JammerSlot::of(&self.coming[jammer_idx]),
            })
        };
        self.units.iter().enumerate().map(state).collect()
    }

    /// Takes up what [`Self::save`] gave, after [`Self::start`] on the same episode.
    pub fn restore(&mut self, states: Vec<JammerState>) {
        for (jammer_idx, (unit, state)) in self.units.iter_mut().zip(states).enumerate() {
            unit.model.restore(&state.model);
            unit.covered = state.covered;
            unit.slots_to_hop = state.slots_to_hop;
            unit.heard_w = state.heard_w;
            state.now.apply_to(&mut self.now[jammer_idx]);
            state.coming.apply_to(&mut self.coming[jammer_idx]);
        }
    }

    /// Begins the slot that was planned.
    pub fn advance(&mut self) {
        std::mem::swap(&mut self.now, &mut self.coming);
    }

    /// The channels that are jammed as the slot ends, some perhaps twice. Holds until the next [`Self::plan`].
    pub fn covered(&self) -> impl Iterator<Item = usize> {
        self.units.iter().flat_map(|unit| unit.covered.iter().copied())
    }

    /// Lets the jammers that listen hear the pairs of this slot. `scene` need not hold the jammers.
    pub fn listen(&mut self, scenario: &Scenario, scene: &Scene, medium: &Medium) {
        for (unit, jammer) in self.units.iter_mut().zip(&self.now).filter(|(unit, _)| unit.model.listens()) {
            let is_full = unit.heard_w.len() == scenario.jammers.delay_slots;
            let mut heard_w = unit.heard_w.pop_front_if(|_| is_full).unwrap_or_default();
            heard_w.clear();
            heard_w.resize(scene.n_channels, 0.0);
            dispatch!(simd => hear_pairs(simd, scene, medium, jammer.position, &mut heard_w));
            unit.heard_w.push_back(heard_w);
        }
    }
}

/// Adds each pair's mean power at `position` to its channel's.
#[inline(always)]
fn hear_pairs<S: Simd>(simd: S, scene: &Scene, medium: &Medium, position: Point3<f32>, heard_w: &mut [f32]) {
    for (block, channels) in scene.channel.chunks(LANES).enumerate() {
        let link = medium.link(scene.tx.load(simd, block), Points::splat(simd, position), false);
        let powers_w = (link.mean() * load(simd, &scene.power_w.blocks()[block])).to_array();
        for (&channel, power_w) in channels.iter().zip(powers_w) {
            heard_w[channel as usize] += power_w;
        }
    }
}

/// The keys of `[jammers]` that have no effect, whatever the jammers' kind.
pub(crate) fn add_idle_keys(scenario: &Scenario, idle: &mut IdleKeys) {
    if scenario.jammers.count == 0 {
        idle.all_but("jammers", &["jammers.count", "jammers.traces"], NO_JAMMERS);
    }
    let flights = &scenario.flights().jammers;
    idle.when(
        !flights.is_empty(),
        ["jammers.path", "jammers.speed_m_s", "jammers.circle_radius_m"],
        "the jammers fly the logs in `jammers.traces`",
    );
    add_idle_path_keys("jammers", scenario.jammers.path, idle);
    Trace::add_idle_height_keys(flights, ["jammers.height_m"], idle);
}
