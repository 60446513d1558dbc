//! The jammers' flights and clocks, and the share of each slot that they spend on each channel.

use std::collections::VecDeque;
use std::f64::consts::TAU;

use mmfq_channel::{Jammer, Medium, Scene};
use mmfq_mobility::{Area, Path};
use mmfq_simd::{Column, Points, dispatch, prelude::*};
use nalgebra::{Point3, Vector2};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::jammer_kinds::BuiltIn;
use crate::scenario::PathKind;
use crate::{Scenario, Stream};

/// Chooses one jammer's channels. Implement it for a jammer of your own; the scenario's keys still set its flight, its
/// power and its clock.
pub trait JammerModel: Send {
    /// Pushes the channels to cover until the next hop. Numbers past the band wrap around, and repeats count once.
    ///
    /// If it [listens](Self::listens), `heard_w` holds the pairs' mean power on each channel `jammers.delay_slots`
    /// slots ago. It is empty otherwise, and until the episode is that old.
    fn hop(&mut self, n_channels: usize, heard_w: &[f32], rng: &mut Stream, covered: &mut Vec<usize>);

    /// Whether to work out what it hears.
    fn listens(&self) -> bool {
        false
    }

    /// All that has changed in the model since the episode began, for a snapshot of a world in mid-episode. By default
    /// nothing is given, and the snapshot is refused.
    fn save(&self) -> Option<Vec<f64>> {
        None
    }

    /// Takes up what [`Self::save`] gave.
    fn restore(&mut self, _saved: &[f64]) {}
}

/// A path of the given shape from `start`, or about it, in a random direction.
pub(crate) fn draw_path(
    kind: PathKind,
    start: Point3<f64>,
    speed_m_s: f64,
    radius_m: f64,
    area: Area,
    rng: &mut Stream,
) -> Path {
    let bearing_rad = rng.random::<f64>() * TAU;
    match kind {
        PathKind::Fixed => Path::Fixed(start),
        PathKind::Line => {
            Path::Line { start, velocity_m_s: Vector2::new(bearing_rad.cos(), bearing_rad.sin()) * speed_m_s, area }
        }
        PathKind::Circle => Path::Circle { centre: start, radius_m, phase_rad: bearing_rad, speed_m_s },
    }
}

struct Unit {
    path: Path,
    model: Box<dyn JammerModel>,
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
    /// The slot last played.
    pub now: Vec<Jammer>,
    /// The next one.
    pub coming: Vec<Jammer>,
}

impl Jamming {
    pub fn start(&mut self, scenario: &Scenario, path_rng: &mut Stream, rng: &mut Stream) {
        let (keys, area) = (&scenario.jammers, scenario.area);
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
            let mut left = 1.0;
            while left > 0.0 {
                let spell = unit.slots_to_hop.min(left);
                unit.covered.iter().for_each(|&channel| share[channel] += spell as f32);
                (left, unit.slots_to_hop) = (left - spell, unit.slots_to_hop - spell);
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
            dispatch!(simd => for (block, channels) in scene.channel.chunks(LANES).enumerate() {
                let link = medium.link(scene.tx.load(simd, block), Points::splat(simd, jammer.position), false);
                let powers_w = (link.mean() * load(simd, &scene.power_w.blocks()[block])).to_array();
                for (&channel, power_w) in channels.iter().zip(powers_w) {
                    heard_w[channel as usize] += power_w;
                }
            });
            unit.heard_w.push_back(heard_w);
        }
    }
}
