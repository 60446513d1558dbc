//! The jammers' flights and clocks, and the share of each slot that they spend on each channel.

use std::collections::VecDeque;
use std::ops::Not;
use std::sync::Arc;

use mmfq_channel::{Jammer, Medium, Scene};
use mmfq_mobility::{Area, Path};
use mmfq_simd::{Column, Points, dispatch, prelude::*};
use nalgebra::Point3;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::incumbents::Incumbents;
use crate::jammer_kinds::BuiltIn;
use crate::paths::draw_path;
use crate::scenario::{JammerSettings, PathKind};
use crate::{JammerModel, Scenario, Stream};

/// One jammer during an episode.
struct Unit {
    /// The values in force for its group.
    keys: Arc<JammerSettings>,
    path: Path,
    model: Box<dyn JammerModel>,
    /// Whether each hop draws from a stream of its own. How much a jammer that listens draws depends on the pairs, and
    /// must not shift the draws of one that does not listen.
    forks_stream: bool,
    /// The channels that it jams until its next hop.
    covered: Vec<usize>,
    slots_to_hop: f64,
    /// Power on each channel in recent slots, oldest first.
    heard_w: VecDeque<Vec<f32>>,
}

impl Unit {
    fn hop(&mut self, n_channels: usize, rng: &mut Stream) {
        let mut fork = self.forks_stream.then(|| Stream::from_rng(rng));
        let rng = fork.as_mut().unwrap_or(rng);
        let heard_w = self.heard_w.front().filter(|_| self.heard_w.len() == self.keys.delay_slots);
        self.covered.clear();
        self.model.hop(n_channels, heard_w.map_or(&[], Vec::as_slice), rng, &mut self.covered);
        self.covered.iter_mut().for_each(|channel| *channel %= n_channels);
        self.covered.sort_unstable();
        self.covered.dedup();
    }

    /// `share of a channel = Σ spells that cover it`, where the hops that fall within the slot cut it into spells.
    fn jam_in_spells(&mut self, n_channels: usize, share: &mut [f32], rng: &mut Stream) {
        let mut left = 1.0;
        while left > 0.0 {
            let spell = self.slots_to_hop.min(left);
            self.covered.iter().for_each(|&channel| share[channel] += spell as f32);
            left -= spell;
            self.slots_to_hop -= spell;
            if self.slots_to_hop <= 0.0 {
                self.slots_to_hop = self.keys.dwell_slots;
                self.hop(n_channels, rng);
            }
        }
    }

    /// Hop k opens slot `⌈phase + k × dwell⌉`, so the mean dwell is kept even if it is not a whole number of slots.
    ///
    /// The hop opens a slot and does not close the one before, or pairs would sense the coming jamming.
    fn jam_whole_slot(&mut self, n_channels: usize, share: &mut [f32], rng: &mut Stream) {
        if self.slots_to_hop <= 0.0 {
            self.slots_to_hop += self.keys.dwell_slots;
            self.hop(n_channels, rng);
        }
        self.covered.iter().for_each(|&channel| share[channel] = 1.0);
        self.slots_to_hop -= 1.0;
    }
}

/// A circle is about the area's centre; any other path starts anywhere in it.
fn draw_flight(keys: &JammerSettings, area: Area, rng: &mut Stream) -> Path {
    let anywhere = area.random_point(rng);
    let start = if keys.path == PathKind::Circle { area.centre() } else { anywhere };
    draw_path(keys.path, Point3::new(start.x, start.y, keys.height_m), keys.speed_m_s, keys.circle_radius_m, area, rng)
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

/// The jammers in this slot and the next.
#[derive(Default)]
pub(crate) struct Jamming {
    units: Vec<Unit>,
    /// The jammers in the slot last played. Any incumbents follow them, and [`Incumbents`] marks their channels.
    pub now: Vec<Jammer>,
    /// The same in the next slot.
    pub coming: Vec<Jammer>,
}

impl Jamming {
    pub fn start(&mut self, scenario: &Scenario, path_rng: &mut Stream, rng: &mut Stream) {
        let n_channels = scenario.spectrum.channels;
        let groups: Vec<_> = scenario.jammers.occupied_groups().map(|(_, group)| Arc::new(group)).collect();
        let kinds_listen = || groups.iter().map(|group| group.kind.listens());
        let do_only_some_listen =
            scenario.jammer_model.is_none() && kinds_listen().any(|listens| listens) && kinds_listen().any(Not::not);
        self.units.clear();
        self.now.clear();
        for (jammer_idx, keys) in groups.iter().flat_map(|group| std::iter::repeat_n(group, group.count)).enumerate() {
            let mut unit = Unit {
                keys: keys.clone(),
                path: draw_flight(keys, scenario.area, path_rng),
                model: match &scenario.jammer_model {
                    Some(make) => make(),
                    None => Box::new(BuiltIn::new(keys.clone())),
                },
                forks_stream: do_only_some_listen && keys.kind.listens(),
                covered: Vec::new(),
                slots_to_hop: (1.0 - rng.random::<f64>()) * keys.dwell_slots,
                heard_w: VecDeque::new(),
            };
            if let Some(trace) = scenario.flights().jammers.get(jammer_idx) {
                unit.path = Path::Track(trace.track.clone());
            }
            unit.hop(n_channels, rng);
            self.units.push(unit);
            let power_w = keys.power_w as f32;
            self.now.push(Jammer { position: Point3::origin(), power_w, share: Column::zeros(n_channels) });
        }
        self.now.extend(Incumbents::transmitters(scenario));
        self.coming.clone_from(&self.now);
        self.plan(scenario, 0.0, rng);
    }

    /// Works out `coming` for the slot in which the jammers are where they are at `time_s`.
    pub fn plan(&mut self, scenario: &Scenario, time_s: f64, rng: &mut Stream) {
        let n_channels = scenario.spectrum.channels;
        for (unit, jammer) in self.units.iter_mut().zip(&mut self.coming) {
            jammer.position = unit.path.at(time_s).cast();
            let share = &mut *jammer.share;
            share.fill(0.0);
            if unit.keys.synchronous {
                unit.jam_whole_slot(n_channels, share, rng);
            } else {
                unit.jam_in_spells(n_channels, share, rng);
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
            let is_full = unit.heard_w.len() == unit.keys.delay_slots;
            let mut heard_w = unit.heard_w.pop_front_if(|_| is_full).unwrap_or_default();
            heard_w.clear();
            heard_w.resize(scenario.spectrum.channels, 0.0);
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
