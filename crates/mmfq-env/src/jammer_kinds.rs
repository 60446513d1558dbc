//! The built-in ways for a jammer to choose channels.

use rand::RngExt;

use crate::scenario::{JammerKind, JammerSettings};
use crate::{JammerModel, Stream};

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
        self.keys.kind == JammerKind::Reactive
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
        if heard_w.iter().any(|&power_w| power_w > 0.0) {
            covered.extend(0..n_channels);
            covered.select_nth_unstable_by(width - 1, |&a, &b| heard_w[b].total_cmp(&heard_w[a]).then(a.cmp(&b)));
            return covered.truncate(width);
        }
        let stride = keys.stride_channels.unwrap_or(if keys.kind == JammerKind::Comb { 0 } else { width as i64 });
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
        let span = if keys.kind == JammerKind::Comb { n_channels } else { width };
        covered.extend((0..width).map(|tooth| (first + tooth * span / width) % n_channels));
    }
}
