//! Packs an observation into the rows that [`Inputs`] describes.

use std::ops::Range;

use mmfq_env::{Observation, ScenarioSettings};
use mmfq_simd::fearless_simd::{u8x16, u16x16};
use mmfq_simd::{dispatch, prelude::*, share_out};

use crate::Inputs;
use crate::cooperative::Memory;
use crate::sweep_guess::SweepGuess;

const GRAIN_PAIRS: usize = 2048;

/// Turns each slot's observation into one row for each pair. It must see every slot of an episode, in order.
#[derive(Clone)]
pub struct Encoder {
    inputs: Inputs,
    per_diagonal: f32,
    /// One guess and one run of jamming words for each pair, or a single one if all sense alike.
    guesses: Vec<SweepGuess>,
    jamming: Vec<u32>,
    /// Laid out like `jamming`: the channels that are next for a jammer that has already stayed two slots.
    due: Vec<u32>,
    /// The jamming words of the slot before.
    before: Vec<u32>,
    memory: Memory,
    rows: Vec<u32>,
}

impl Encoder {
    /// An encoder for one scenario.
    pub fn new(inputs: Inputs, scenario: &ScenarioSettings) -> Self {
        let per_diagonal = scenario.area.diagonal_m().recip() as f32;
        Self {
            inputs,
            per_diagonal,
            guesses: Vec::new(),
            jamming: Vec::new(),
            due: Vec::new(),
            before: Vec::new(),
            memory: Memory::default(),
            rows: Vec::new(),
        }
    }

    /// The most memory that it holds for a scenario.
    pub(crate) fn bytes(inputs: Inputs, scenario: &ScenarioSettings) -> f64 {
        let has_own_views = scenario.sensing.miss_probability > 0.0 || scenario.sensing.false_alarm_probability > 0.0;
        let n_views = if has_own_views { inputs.sizes.pairs } else { 1 };
        let view_bytes = SweepGuess::bytes(inputs.sizes.channels) + 12 * inputs.n_channel_blocks();
        // Beside its row, each pair has a few numbers in the memory of `cooperative` and in the learner.
        (inputs.sizes.pairs * (4 * inputs.row_len() + 64) + n_views * view_bytes) as f64
    }

    /// The rows of all pairs, one after another.
    pub fn encode(&mut self, seen: &Observation) -> &[u32] {
        self.pack_jamming(seen);
        if self.inputs.is_cooperative {
            self.memory.update(seen);
        }
        let mut rows = std::mem::take(&mut self.rows);
        rows.resize(seen.n_pairs() * self.inputs.row_len(), 0);
        share_out(
            seen.n_pairs(),
            GRAIN_PAIRS,
            &mut rows[..],
            |pairs, rows| dispatch!(simd => self.pack(simd, seen, pairs, rows)),
        );
        self.rows = rows;
        &self.rows
    }

    fn pack_jamming(&mut self, seen: &Observation) {
        let (n_views, n_blocks) =
            (if seen.is_jamming_common() { 1 } else { seen.n_pairs() }, self.inputs.n_channel_blocks());
        self.guesses.resize_with(n_views, SweepGuess::default);
        std::mem::swap(&mut self.before, &mut self.jamming);
        if seen.slot() == 0 {
            self.before.clear();
        }
        self.jamming.clear();
        self.due.clear();
        for words in [&mut self.before, &mut self.jamming, &mut self.due] {
            words.resize(n_views * n_blocks, 0);
        }
        dispatch!(simd => for (view, (guess, words)) in self.guesses.iter_mut().zip(self.jamming.chunks_exact_mut(n_blocks)).enumerate() {
            let stride = guess.update(seen.jammed(view), seen.slot() == 0);
            for (block, flags) in seen.jammed_blocks(view).iter().enumerate() {
                let mut jammed = u8x16::load_array_ref(simd, flags).simd_ne(0).to_bitmask() as u32;
                words[block] |= jammed;
                while let Some(stride) = stride.filter(|_| jammed != 0) {
                    let next = (block * LANES + jammed.trailing_zeros() as usize + stride) % seen.n_channels();
                    words[next / LANES] |= 1 << (16 + next % LANES);
                    let has_stayed = self.before[view * n_blocks + block] >> jammed.trailing_zeros() & 1;
                    self.due[view * n_blocks + next / LANES] |= has_stayed << (next % LANES);
                    jammed &= jammed - 1;
                }
            }
        });
    }

    #[inline(always)]
    fn pack<S: Simd>(&self, simd: S, seen: &Observation, pairs: Range<usize>, rows: &mut [u32]) {
        let (inputs, n_blocks) = (self.inputs, self.inputs.n_channel_blocks());
        let (successes, risks) = (&**seen.successes(), &**seen.risks());
        let most = if inputs.mean_field { 3 } else { 0 };
        let view_len = if seen.is_jamming_common() { 0 } else { n_blocks };
        for (at, distances_m) in seen.jammer_distances_m().iter().enumerate().filter(|_| !inputs.is_cooperative) {
            for (row, distance_m) in rows.chunks_exact_mut(inputs.row_len()).zip(&distances_m[pairs.clone()]) {
                row[3 + at] = (distance_m * self.per_diagonal).to_bits();
            }
        }
        for (pair, row) in pairs.zip(rows.chunks_exact_mut(inputs.row_len())) {
            let (last, counts) = (seen.last_action(pair), seen.neighbours().blocks_of(pair));
            let crowd = f32::from(counts.as_flattened()[last.channel].min(most)) / 2.0;
            row[..3].copy_from_slice(&[successes[pair], risks[pair], crowd].map(f32::to_bits));
            row[inputs.n_pair_inputs()] = inputs.number(last);
            let (words, floats) = row[inputs.n_pair_inputs() + 1..].split_at_mut(2 * n_blocks);
            for ((words, counts), &jamming) in
                words.as_chunks_mut().0.iter_mut().zip(counts).zip(&self.jamming[pair * view_len..])
            {
                let clipped = u16x16::load_array_ref(simd, counts).min(most);
                let planes = (clipped & 1).simd_ne(0).to_bitmask() | clipped.simd_gt(1).to_bitmask() << 16;
                *words = [planes as u32, jamming];
            }
            if inputs.is_cooperative {
                for (words, due) in words.as_chunks_mut::<2>().0.iter_mut().zip(&self.due[pair * view_len..]) {
                    words[0] = (words[0] | words[0] >> 16) & 0xffff | due << 16;
                }
                let (of_pair, rest) = row.split_at_mut(inputs.n_pair_inputs());
                self.memory.describe(
                    simd,
                    seen,
                    pair,
                    bytemuck::cast_slice_mut(of_pair),
                    bytemuck::cast_slice_mut(&mut rest[1 + 2 * n_blocks..]),
                );
            } else if inputs.is_flat && inputs.mean_field {
                floats.iter_mut().zip(seen.mean_action(pair)).for_each(|(word, share)| *word = share.to_bits());
            }
        }
    }
}
