//! The built-in ways for a jammer to choose channels.
//!
//! To add one, give [`JammerKind`] a variant. The compiler then points at each `match` here that needs an arm for it.

use std::sync::Arc;

use mmfq_keys::IdleKeys;
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::scenario::{JammerKind, JammerSettings};
use crate::{JammerModel, Stream};

impl JammerKind {
    /// Whether it answers to what it hears of the pairs, and so keeps the last `jammers.delay_slots` slots in memory.
    pub fn listens(self) -> bool {
        match self {
            Self::Reactive => true,
            Self::Sweep | Self::Constant | Self::Comb | Self::Random | Self::Markov | Self::Pattern => false,
        }
    }

    /// The channels that one hop moves it by, or nothing for a kind that takes no steps.
    fn stride(self, keys: &JammerSettings, width: usize) -> Option<i64> {
        match self {
            Self::Sweep | Self::Markov => Some(keys.stride_channels.unwrap_or(width as i64)),
            Self::Comb => Some(keys.stride_channels.unwrap_or(0)),
            Self::Constant | Self::Random | Self::Reactive | Self::Pattern => None,
        }
    }

    /// Whether every hop leaves it where it was.
    fn stands_still(self, keys: &JammerSettings) -> bool {
        match self {
            Self::Constant => true,
            Self::Sweep | Self::Comb | Self::Markov => self.stride(keys, keys.width_channels) == Some(0),
            Self::Random | Self::Reactive => false,
            Self::Pattern => {
                let cycle = &keys.pattern_channels;
                cycle.first().is_some_and(|first| cycle.iter().all(|channel| channel == first))
            }
        }
    }
}

/// A jammer of the kind that `jammers.kind` names.
pub(crate) struct BuiltIn {
    keys: Arc<JammerSettings>,
    /// Its lowest channel, or its place in its cycle if it follows one. Absent before the first hop.
    place: Option<usize>,
    /// The cycle of a pattern jammer that was given none. A restored world draws it again, so it is not saved.
    drawn_cycle: Vec<usize>,
}

impl BuiltIn {
    pub fn new(keys: Arc<JammerSettings>) -> Self {
        Self { keys, place: None, drawn_cycle: Vec::new() }
    }

    /// Draws where it starts, and a pattern jammer's cycle unless that is given.
    fn start(&mut self, n_channels: usize, width: usize, rng: &mut Stream) -> usize {
        if self.keys.kind != JammerKind::Pattern {
            return rng.random_range(0..n_channels);
        }
        if self.keys.pattern_channels.is_empty() {
            // The steps of a sweep in random order, so that one cycle covers the whole band.
            self.drawn_cycle = (0..n_channels).step_by(width).collect();
            self.drawn_cycle.shuffle(rng);
        }
        rng.random_range(0..self.cycle().len())
    }

    /// The lowest channel of each of a pattern jammer's hops.
    fn cycle(&self) -> &[usize] {
        if self.keys.pattern_channels.is_empty() { &self.drawn_cycle } else { &self.keys.pattern_channels }
    }
}

impl JammerModel for BuiltIn {
    fn listens(&self) -> bool {
        self.keys.kind.listens()
    }

    fn save(&self) -> Option<Vec<f64>> {
        Some(self.place.iter().map(|&place| place as f64).collect())
    }

    fn restore(&mut self, saved: &[f64]) {
        self.place = saved.first().map(|&place| place as usize);
    }

    fn hop(&mut self, n_channels: usize, heard_w: &[f32], rng: &mut Stream, covered: &mut Vec<usize>) {
        let keys = &self.keys;
        let width = keys.width_channels.min(n_channels);
        // Only a jammer that listens hears anything. It covers the loudest channels.
        if heard_w.iter().any(|&power_w| power_w > 0.0) {
            covered.extend(0..n_channels);
            covered.select_nth_unstable_by(width - 1, |&a, &b| heard_w[b].total_cmp(&heard_w[a]).then(a.cmp(&b)));
            return covered.truncate(width);
        }
        let stride = keys.kind.stride(keys, width).unwrap_or(0);
        let moved = |first: usize, by: i64| (first as i64 + by).rem_euclid(n_channels as i64) as usize;
        let kind = keys.kind;
        let place = match (self.place, kind) {
            (None, _) => self.start(n_channels, width, rng),
            // A reactive jammer that has heard nothing yet hops at random.
            (_, JammerKind::Random | JammerKind::Reactive) => rng.random_range(0..n_channels),
            (Some(first), JammerKind::Constant) => first,
            (Some(first), JammerKind::Sweep | JammerKind::Comb) => moved(first, stride),
            (Some(first), JammerKind::Markov) if rng.random_bool(keys.stay_probability) => first,
            (Some(first), JammerKind::Markov) => {
                moved(first, if rng.random_bool(keys.up_probability) { stride } else { -stride })
            }
            (Some(place), JammerKind::Pattern) => (place + 1) % self.cycle().len(),
        };
        self.place = Some(place);
        let first = if kind == JammerKind::Pattern { self.cycle()[place] } else { place };
        // A comb spreads its channels over the whole band; the others keep theirs side by side.
        let span = if kind == JammerKind::Comb { n_channels } else { width };
        covered.extend((0..width).map(|tooth| (first + tooth * span / width) % n_channels));
    }
}

/// A group's keys, under `section`, that its kind does not use or that a user's own model leaves without effect.
pub(crate) fn add_idle_keys(
    section: &str,
    keys: &JammerSettings,
    own_model: Option<&dyn JammerModel>,
    idle: &mut IdleKeys,
) {
    let kind = keys.kind;
    let mut when = |is_idle: bool, names: &[&str], reason: &str| {
        idle.when(is_idle, names.iter().map(|name| format!("{section}.{name}")), reason);
    };
    when(
        own_model.is_some(),
        &["kind", "width_channels", "stride_channels", "stay_probability", "up_probability", "pattern_channels"],
        "a jammer model of your own chooses the channels",
    );
    when(
        kind != JammerKind::Markov,
        &["stay_probability", "up_probability"],
        &format!("it is for a random walk; set `{section}.kind` to \"markov\""),
    );
    let always_stay = format!("they always stay; lower `{section}.stay_probability`");
    when(keys.stay_probability == 1.0, &["up_probability"], &always_stay);
    when(
        kind != JammerKind::Pattern,
        &["pattern_channels"],
        &format!("it is for a cycle of channels; set `{section}.kind` to \"pattern\""),
    );
    let do_any_listen = own_model.map_or(kind.listens(), JammerModel::listens);
    when(
        !do_any_listen,
        &["delay_slots"],
        &format!(
            "it is for a jammer that listens; set `{section}.kind` to \"reactive\", or use `{section}.dwell_slots`"
        ),
    );
    when(
        kind.stride(keys, keys.width_channels).is_none(),
        &["stride_channels"],
        &format!("these jammers take no steps; set `{section}.kind` to \"sweep\", \"comb\" or \"markov\""),
    );
    let mover = if kind == JammerKind::Pattern { "pattern_channels" } else { "stride_channels" };
    when(
        own_model.is_none() && kind.stands_still(keys),
        &["dwell_slots", "synchronous"],
        &format!("these jammers never hop; change `{section}.kind` or `{section}.{mover}`"),
    );
    let are_all_markov = own_model.is_none() && kind == JammerKind::Markov;
    when(are_all_markov && keys.stay_probability == 1.0, &["synchronous"], &always_stay);
}
