//! The feature set `coordinated`: all of `extended`, the beacons that a pair heard, and a map that all pairs share.
//!
//! Under the map, the pairs on the k-th threatened channel all move to the k-th refuge, which is neither threatened nor
//! in use. A pair is shown the band as it will be after that, with a mark on the channel where its own group will be. It
//! is still free to choose any channel. Each pair works the map out from its own sensing, so it is used only where all
//! sense alike.

use mmfq_env::{Observation, ScenarioSettings};
use mmfq_simd::prelude::*;

use super::action_inputs::InputSink;

/// The inputs that it adds to those of `extended`.
pub(super) const N_CHANNEL_INPUTS: usize = 3;
/// Beacons on one channel are counted up to this.
const MOST_BEACONS: f32 = 4.0;

// One word holds a channel's staleness in its low byte, then the beacons, the mark, and the risk in its high half.
const STALENESS_STEPS: f32 = 127.0;
const BEACONS_SHIFT: u32 = 8;
const MARK_SHIFT: u32 = 15;
const RISK_SHIFT: u32 = 16;
const RISK_STEPS: f32 = 65_535.0;
/// The bits of that word which tell of the pairs on a channel, and so move with them.
const OF_GROUP: u32 = !0xff;

/// Which of its inputs are on. The switches are for ablations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Switches {
    pub shared_map: bool,
    pub heard_pairs: bool,
    pub heard_risk: bool,
}

/// Whether every pair senses the same jamming and the same channels in use, as they now are.
pub(super) fn do_pairs_sense_alike(scenario: &ScenarioSettings) -> bool {
    let keys = &scenario.sensing;
    let is_faulty = keys.sensed_power_noise_db > 0.0 || keys.mean_action_delay_slots > 0 || keys.mean_action_hidden;
    !keys.has_own_views() && !is_faulty
}

/// Packs each channel's word. `words` arrives holding the staleness as floats.
#[inline(always)]
pub(super) fn describe<S: Simd>(simd: S, observation: &Observation, pair: usize, words: &mut [u32]) {
    let Some([beacons, risks]) = observation.heard_blocks(pair) else { return };
    for ((words, beacons), risk) in words.as_chunks_mut().0.iter_mut().zip(beacons).zip(risks) {
        let staleness = Floats::from_bits(load_words(simd, words));
        let (beacons, risk) = (load(simd, beacons).max(0.0).min(MOST_BEACONS), load(simd, risk).max(0.0).min(1.0));
        let packed = to_words(staleness.mul_add(STALENESS_STEPS, 0.5))
            | to_words(beacons) << BEACONS_SHIFT
            | to_words(risk * RISK_STEPS) << RISK_SHIFT;
        *words = packed.to_array();
    }
    words[observation.last_action(pair).channel] |= 1 << MARK_SHIFT;
}

/// The staleness that the words of a block of channels hold.
#[inline(always)]
pub(super) fn staleness<S: Simd>(words: Words<S>) -> Floats<S> {
    to_floats(words & 0xff) * STALENESS_STEPS.recip()
}

/// Adds a channel's inputs from number `first` on: the mark, the beacons beyond the first, and their centred risk.
#[inline(always)]
pub(super) fn of_channels<S: Simd>(words: Words<S>, on: Switches, first: usize, out: &mut impl InputSink<S>) {
    let simd = words.simd;
    let beacons = to_floats((words >> BEACONS_SHIFT) & 0x7f);
    let risk = to_floats(words >> RISK_SHIFT) * RISK_STEPS.recip();
    let (is_heard, zero) = (beacons.simd_gt(0.0), splat(simd, 0.0));
    out.push_flags(simd, first, (words & (1 << MARK_SHIFT)).simd_ne(0).to_bitmask() as u32);
    let further = (beacons - 1.0).max(0.0) * f32::from(on.heard_pairs);
    out.push(first + 1, further.simd_gt(0.0).any_true(), further);
    let risk = is_heard.select(risk.mul_add(2.0, -0.7), zero) * f32::from(on.heard_risk);
    out.push(first + 2, on.heard_risk && is_heard.any_true(), risk);
}

/// The parts of a pair's row that the map changes.
pub(super) struct Band<'a> {
    /// For each block of channels: which have neighbours and which a jammer is due on, and which are jammed and which
    /// next in the sweep, each in 16 bits.
    pub flags: &'a mut [[u32; 2]],
    pub sensed: &'a mut [f32],
    pub words: &'a mut [u32],
}

/// Room to work out one pair's map.
#[derive(Default)]
pub(super) struct SharedMap {
    /// The threatened channels that are in use.
    leaving: Vec<usize>,
    refuges: Vec<usize>,
    /// Refuges that are next in a sweep, and so are filled last.
    last_resorts: Vec<usize>,
}

impl SharedMap {
    /// Moves each threatened channel's pairs to its refuge. `own_channel` is absent if the pair itself did not send.
    #[inline(always)]
    pub fn apply<S: Simd>(&mut self, simd: S, band: Band, n_channels: usize, own_channel: Option<usize>) {
        let Band { flags, sensed, words } = band;
        self.find(simd, flags, sensed, n_channels, own_channel);
        for (&from, &to) in self.leaving.iter().zip(self.refuges.iter().chain(&self.last_resorts)) {
            sensed.swap(from, to);
            let differences = (words[from] ^ words[to]) & OF_GROUP;
            words[from] ^= differences;
            words[to] ^= differences;
            let has_neighbours = flags[from / LANES][0] >> (from % LANES) & 1;
            flags[from / LANES][0] &= !(1 << (from % LANES));
            flags[to / LANES][0] |= has_neighbours << (to % LANES);
        }
    }

    /// A channel is threatened if it is jammed, or next for a jammer that is about to hop.
    #[inline(always)]
    fn find<S: Simd>(&mut self, simd: S, flags: &[[u32; 2]], sensed: &[f32], n_channels: usize, own: Option<usize>) {
        [&mut self.leaving, &mut self.refuges, &mut self.last_resorts].into_iter().for_each(Vec::clear);
        let threatened = |block: usize| (flags[block][1] | flags[block][0] >> 16) & 0xffff;
        for block in 0..flags.len() {
            list(block, in_use(simd, sensed, own, block) & threatened(block), &mut self.leaving);
        }
        for (block, [_, jamming]) in flags.iter().enumerate() {
            if self.refuges.len() >= self.leaving.len() {
                break;
            }
            let in_band = (1 << (n_channels - block * LANES).min(LANES)) - 1;
            let (free, next) = (in_band & !in_use(simd, sensed, own, block) & !threatened(block), jamming >> 16);
            list(block, free & !next, &mut self.refuges);
            list(block, free & next, &mut self.last_resorts);
        }
    }
}

/// A bit for each channel of a block on which a pair senses power, or sends itself.
#[inline(always)]
fn in_use<S: Simd>(simd: S, sensed: &[f32], own: Option<usize>, block: usize) -> u32 {
    let of_own = own.filter(|own| own / LANES == block).map_or(0, |own| 1 << (own % LANES));
    Floats::from_slice(simd, &sensed[block * LANES..][..LANES]).simd_gt(0.0).to_bitmask() as u32 | of_own
}

/// Appends the channels of a block whose bits are set.
#[inline(always)]
fn list(block: usize, mut bits: u32, channels: &mut Vec<usize>) {
    while bits != 0 {
        channels.push(block * LANES + bits.trailing_zeros() as usize);
        bits &= bits - 1;
    }
}
