//! The built-in ways for a jammer to choose channels.
//!
//! To add one, give [`JammerKind`] a variant. The compiler then points at each `match` here that needs an arm for it.

use mmfq_keys::IdleKeys;
use rand::RngExt;

use crate::scenario::{JammerKind, JammerSettings};
use crate::{JammerModel, Stream};

impl JammerKind {
    /// Whether it answers to what it hears of the pairs, and so keeps the last `jammers.delay_slots` slots in memory.
    pub fn listens(self) -> bool {
        match self {
            Self::Reactive => true,
            Self::Sweep | Self::Constant | Self::Comb | Self::Random | Self::Markov => false,
        }
    }

    /// The channels that one hop moves it by, or nothing for a kind that takes no steps.
    fn stride(self, keys: &JammerSettings, width: usize) -> Option<i64> {
        match self {
            Self::Sweep | Self::Markov => Some(keys.stride_channels.unwrap_or(width as i64)),
            Self::Comb => Some(keys.stride_channels.unwrap_or(0)),
            Self::Constant | Self::Random | Self::Reactive => None,
        }
    }

    /// Whether every hop leaves it where it was.
    fn stands_still(self, keys: &JammerSettings) -> bool {
        match self {
            Self::Constant => true,
            Self::Sweep | Self::Comb | Self::Markov => self.stride(keys, keys.width_channels) == Some(0),
            Self::Random | Self::Reactive => false,
        }
    }
}

/// A jammer of the kind that `jammers.kind` names.
pub(crate) struct BuiltIn {
    keys: JammerSettings,
    /// The lowest channel of its pattern, once it has one.
    first: Option<usize>,
}

impl BuiltIn {
    pub fn new(keys: &JammerSettings) -> Self {
        Self { keys: keys.clone(), first: None }
    }
}

impl JammerModel for BuiltIn {
    fn listens(&self) -> bool {
        self.keys.kind.listens()
    }

    fn save(&self) -> Option<Vec<f64>> {
        Some(self.first.iter().map(|&channel| channel as f64).collect())
    }

    fn restore(&mut self, saved: &[f64]) {
        self.first = saved.first().map(|&channel| channel as usize);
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
        let first = match (self.first, keys.kind) {
            // A reactive jammer that has heard nothing yet hops at random.
            (None, _) | (_, JammerKind::Random | JammerKind::Reactive) => rng.random_range(0..n_channels),
            (Some(first), JammerKind::Constant) => first,
            (Some(first), JammerKind::Sweep | JammerKind::Comb) => moved(first, stride),
            (Some(first), JammerKind::Markov) if rng.random_bool(keys.stay_probability) => first,
            (Some(first), JammerKind::Markov) => {
                moved(first, if rng.random_bool(keys.up_probability) { stride } else { -stride })
            }
        };
        self.first = Some(first);
        // A comb spreads its channels over the whole band; the others keep theirs side by side.
        let span = if keys.kind == JammerKind::Comb { n_channels } else { width };
        covered.extend((0..width).map(|tooth| (first + tooth * span / width) % n_channels));
    }
}

/// The keys of `[jammers]` that none of `kinds` uses, or that a user's own model leaves without effect.
pub(crate) fn add_idle_keys(
    keys: &JammerSettings,
    kinds: &[JammerKind],
    own_model: Option<&dyn JammerModel>,
    idle: &mut IdleKeys,
) {
    let of_hopping = ["kind", "width_channels", "stride_channels", "stay_probability", "up_probability"];
    let of_hopping = of_hopping.map(|name| format!("jammers.{name}"));
    idle.when(own_model.is_some(), of_hopping, "a jammer model of your own chooses the channels");
    idle.when(
        !kinds.contains(&JammerKind::Markov),
        ["jammers.stay_probability", "jammers.up_probability"],
        "it is for a random walk; set `jammers.kind` to \"markov\"",
    );
    idle.when(
        keys.stay_probability == 1.0,
        ["jammers.up_probability"],
        "they always stay; lower `jammers.stay_probability`",
    );
    let do_any_listen = own_model.map_or(kinds.iter().any(|kind| kind.listens()), JammerModel::listens);
    idle.when(
        !do_any_listen,
        ["jammers.delay_slots"],
        "it is for a jammer that listens; set `jammers.kind` to \"reactive\", or use `jammers.dwell_slots`",
    );
    idle.when(
        kinds.iter().all(|kind| kind.stride(keys, keys.width_channels).is_none()),
        ["jammers.stride_channels"],
        "these jammers take no steps; set `jammers.kind` to \"sweep\", \"comb\" or \"markov\"",
    );
    idle.when(
        own_model.is_none() && kinds.iter().all(|kind| kind.stands_still(keys)),
        ["jammers.dwell_slots"],
        "these jammers never hop; change `jammers.kind` or `jammers.stride_channels`",
    );
}
