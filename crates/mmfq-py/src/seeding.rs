//! Which seed and episodes the next reset plays.

use mmfq_env::{Episode, Split, within};
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::convert::raise;

/// A drawn seed fits a signed 64-bit integer, so that NumPy, PyTorch and TOML can all hold it.
const DRAWN_SEED_BITS: u32 = 63;

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Origin {
    /// The user chose the seed, so copies go on to the same episodes.
    Given,
    /// These worlds drew it from entropy, in this process.
    Drawn { process_id: u32 },
    /// Nobody chose one, and these worlds have not drawn their own.
    Undrawn,
}

/// A seed, and how far its episodes have been played.
#[derive(Clone, Serialize, Deserialize)]
pub struct Seeding {
    seed: Option<u64>,
    origin: Origin,
    is_held_out: bool,
    next_episode: u64,
}

impl Seeding {
    pub fn new(seed: Option<i128>, is_held_out: bool) -> PyResult<Self> {
        let seed = whole_number("seed", seed)?;
        let origin = if seed.is_some() { Origin::Given } else { Origin::Undrawn };
        Ok(Self { seed, origin, is_held_out, next_episode: 0 })
    }

    /// The seed in use, once one has been given or drawn.
    pub fn seed(&self) -> Option<u64> {
        self.seed
    }

    /// The seeding of a copy. Vector wrappers copy an environment, which may have been reset already, and reset each
    /// copy without a seed. A drawn seed is therefore not handed on, or all the copies would fly the same flights.
    pub fn for_copy(&self) -> Self {
        let origin = if matches!(self.origin, Origin::Given) { Origin::Given } else { Origin::Undrawn };
        Self { origin, ..*self }
    }

    /// Takes `count` episodes for a reset with these arguments, and gives their seed and the first of them.
    pub fn take(
        &mut self,
        py: Python,
        seed: Option<i128>,
        episode: Option<i128>,
        count: usize,
    ) -> PyResult<(u64, Episode)> {
        let episode = whole_number("episode", episode)?;
        let own_seed = self.seed.filter(|_| match self.origin {
            Origin::Given => true,
            // A forked child holds a copy too.
            Origin::Drawn { process_id } => process_id == std::process::id(),
            Origin::Undrawn => false,
        });
        let (seed, next_episode) = match (whole_number("seed", seed)?, own_seed) {
            (Some(given), _) => {
                self.origin = Origin::Given;
                (given, 0)
            }
            (None, Some(own)) => (own, self.next_episode),
            (None, None) => {
                let drawn = py.import("secrets")?.call_method1("randbits", (DRAWN_SEED_BITS,))?.extract()?;
                self.origin = Origin::Drawn { process_id: std::process::id() };
                (drawn, 0)
            }
        };
        let index = episode.unwrap_or(next_episode);
        self.seed = Some(seed);
        self.next_episode = index.wrapping_add(count as u64);
        let split = if self.is_held_out { Split::Evaluation } else { Split::Training };
        Ok((seed, Episode { split, index }))
    }
}

/// Checks an optional seed or episode number.
pub fn whole_number(name: &str, value: Option<i128>) -> PyResult<Option<u64>> {
    let checked = |value| within(name, value, 0..=i128::from(u64::MAX)).map(|()| value as u64);
    value.map(checked).transpose().map_err(raise)
}
