//! Packs an observation into the rows that [`PackedFormat`] describes.

use std::ops::Range;

use mmfq_env::{Needs, Observation, ScenarioSettings, SweepGuess};
use mmfq_simd::fearless_simd::{u8x16, u16x16};
use mmfq_simd::{dispatch, prelude::*, share_out};

use super::coordinated::{self, Band, SharedMap};
use super::encode::Encode;
use super::extended::Scales;
use super::packed::{FeatureSet, PackedFormat};
use super::sensing::{self, RiskMemory};
use crate::q_function::Moment;

const GRAIN_PAIRS: usize = 2048;
/// Neighbours on one channel are counted up to this.
const MOST_NEIGHBOURS: u16 = 3;

/// The encoder of the built-in feature sets.
#[derive(Clone)]
pub struct Encoder {
    format: PackedFormat,
    per_diagonal: f32,
    scales: Scales,
    /// Each pair has its own view of the jamming if sensing can err or is partial, and otherwise all share one.
    n_views: usize,
    /// One for each view.
    guesses: Vec<SweepGuess>,
    /// For each view and block of channels: which are jammed in the low 16 bits, and next in the sweep in the high.
    jamming: Vec<u32>,
    /// The same for the slot before.
    earlier_jamming: Vec<u32>,
    /// For each view and block: the channels that are next for a jammer which has already stayed two slots.
    due: Vec<u32>,
    memory: RiskMemory,
    has_shared_map: bool,
    rows: Vec<u32>,
}

impl Encoder {
    /// An encoder for one scenario.
    pub fn new(format: PackedFormat, scenario: &ScenarioSettings) -> Self {
        Self {
            format,
            per_diagonal: scenario.area.diagonal_m().recip() as f32,
            scales: Scales::of(scenario),
            n_views: if scenario.sensing.has_own_views() { scenario.swarm.pairs } else { 1 },
            guesses: Vec::new(),
            jamming: Vec::new(),
            earlier_jamming: Vec::new(),
            due: Vec::new(),
            memory: RiskMemory::default(),
            has_shared_map: format.switches.shared_map && coordinated::do_pairs_sense_alike(scenario),
            rows: Vec::new(),
        }
    }

    fn pack_jamming(&mut self, observation: &Observation, moment: Moment) {
        let n_views = if observation.is_jamming_common() { 1 } else { observation.n_pairs() };
        self.guesses.resize_with(n_views, SweepGuess::default);
        match moment {
            Moment::First => self.earlier_jamming.clear(),
            Moment::Next => std::mem::swap(&mut self.earlier_jamming, &mut self.jamming),
            Moment::Again => {}
        }
        self.jamming.clear();
        self.due.clear();
        for words in [&mut self.earlier_jamming, &mut self.jamming, &mut self.due] {
            words.resize(n_views * self.format.n_channel_blocks(), 0);
        }
        dispatch!(simd => for view in 0..n_views {
            self.pack_view(simd, observation, view, moment);
        });
    }

    #[inline(always)]
    fn pack_view<S: Simd>(&mut self, simd: S, observation: &Observation, view: usize, moment: Moment) {
        let stride = self.guesses[view].update(observation.jammed(view), moment == Moment::First);
        let first_word = view * self.format.n_channel_blocks();
        for (block, flags) in observation.jammed_blocks(view).iter().enumerate() {
            let mut jammed = u8x16::load_array_ref(simd, flags).simd_ne(0).to_bitmask() as u32;
            self.jamming[first_word + block] |= jammed;
            while let Some(stride) = stride.filter(|_| jammed != 0) {
                let lane = jammed.trailing_zeros() as usize;
                let next = (block * LANES + lane + stride) % observation.n_channels();
                let has_stayed = self.earlier_jamming[first_word + block] >> lane & 1;
                self.jamming[first_word + next / LANES] |= 1 << (16 + next % LANES);
                self.due[first_word + next / LANES] |= has_stayed << (next % LANES);
                jammed &= jammed - 1;
            }
        }
    }

    /// Writes what all built-in sets have, and then each set's own inputs.
    #[inline(always)]
    fn pack<S: Simd>(&self, simd: S, observation: &Observation, pairs: Range<usize>, rows: &mut [u32]) {
        let format = self.format;
        let (successes, risks) = (&**observation.successes(), &**observation.risks());
        let most = if format.mean_action { MOST_NEIGHBOURS } else { 0 };
        let words_per_view = if observation.is_jamming_common() { 0 } else { format.n_channel_blocks() };
        if !format.set.senses_power() {
            self.pack_jammer_distances(observation, pairs.clone(), rows);
        }
        let mut map = SharedMap::default();
        for (pair, row) in pairs.zip(rows.chunks_exact_mut(format.row_len())) {
            let last = observation.last_action(pair);
            let counts = observation.neighbours().blocks_of(pair);
            let crowd = f32::from(counts.as_flattened()[last.channel].min(most)) / 2.0;
            let (of_pair, rest) = row.split_at_mut(format.n_pair_inputs());
            of_pair[..3].copy_from_slice(&[successes[pair], risks[pair], crowd].map(f32::to_bits));
            rest[0] = format.numbering().number(last);
            let (words, floats) = rest[1..].split_at_mut(2 * format.n_channel_blocks());
            let words = words.as_chunks_mut::<2>().0;
            for ((words, counts), &jamming) in words.iter_mut().zip(counts).zip(&self.jamming[pair * words_per_view..])
            {
                let clipped = u16x16::load_array_ref(simd, counts).min(most);
                let planes = (clipped & 1).simd_ne(0).to_bitmask() | clipped.simd_gt(1).to_bitmask() << 16;
                *words = [planes as u32, jamming];
            }
            match format.set {
                FeatureSet::Sensing | FeatureSet::Extended | FeatureSet::Coordinated => {
                    // This set only asks whether a channel has neighbours, which frees a plane for what is due.
                    for (words, due) in words.iter_mut().zip(&self.due[pair * words_per_view..]) {
                        words[0] = (words[0] | words[0] >> 16) & 0xffff | due << 16;
                    }
                    let (of_pair, added) = bytemuck::cast_slice_mut(of_pair).split_at_mut(sensing::N_PAIR_INPUTS);
                    let (sensed, staleness) = bytemuck::cast_slice_mut(floats).split_at_mut(words.len() * LANES);
                    self.memory.describe(simd, observation, pair, format.mean_action, of_pair, sensed);
                    if format.set.is_extended() {
                        staleness.fill(0.0);
                        self.scales.describe(simd, observation, pair, added, staleness);
                    }
                    if format.set == FeatureSet::Coordinated {
                        let band = Band { flags: words, sensed, words: bytemuck::cast_slice_mut(staleness) };
                        self.coordinate(simd, observation, pair, band, &mut map);
                    }
                }
                FeatureSet::PaperWhole if format.mean_action => {
                    floats
                        .iter_mut()
                        .zip(observation.mean_action(pair))
                        .for_each(|(word, share)| *word = share.to_bits());
                }
                FeatureSet::Paper | FeatureSet::PaperWhole => {}
            }
        }
    }

    #[inline(always)]
    fn coordinate<S: Simd>(&self, simd: S, observation: &Observation, pair: usize, band: Band, map: &mut SharedMap) {
        coordinated::describe(simd, observation, pair, band.words);
        if self.has_shared_map {
            let has_sent = observation.sent().is_none_or(|sent| sent[pair] > 0.0);
            map.apply(simd, band, observation.n_channels(), has_sent.then(|| observation.last_action(pair).channel));
        }
    }

    #[inline(always)]
    fn pack_jammer_distances(&self, observation: &Observation, pairs: Range<usize>, rows: &mut [u32]) {
        for (jammer, distances_m) in observation.jammer_distances_m().iter().enumerate() {
            for (row, distance_m) in rows.chunks_exact_mut(self.format.row_len()).zip(&distances_m[pairs.clone()]) {
                row[3 + jammer] = (distance_m * self.per_diagonal).to_bits();
            }
        }
    }
}

impl Encode for Encoder {
    fn needs(&self) -> Needs {
        let set = self.format.set;
        Needs { sensed_power: set.senses_power(), beacons: set == FeatureSet::Coordinated, ..Needs::default() }
    }

    fn reads_neighbours(&self) -> bool {
        self.format.mean_action
    }

    fn encode(&mut self, observation: &Observation, moment: Moment) {
        self.pack_jamming(observation, moment);
        if self.format.set.senses_power() && moment != Moment::Again {
            self.memory.update(observation, moment == Moment::First);
        }
        let mut rows = std::mem::take(&mut self.rows);
        rows.resize(observation.n_pairs() * self.format.row_len(), 0);
        share_out(observation.n_pairs(), GRAIN_PAIRS, &mut rows[..], |pairs, rows| {
            dispatch!(simd => self.pack(simd, observation, pairs, rows));
        });
        self.rows = rows;
    }

    fn rows(&self) -> &[u32] {
        &self.rows
    }

    fn bytes_beside_rows(&self) -> f64 {
        let sizes = self.format.sizes;
        let view_bytes = SweepGuess::bytes(sizes.channels) + 12 * self.format.n_channel_blocks();
        (sizes.pairs * RiskMemory::BYTES_PER_PAIR + self.n_views * view_bytes) as f64
    }
}
