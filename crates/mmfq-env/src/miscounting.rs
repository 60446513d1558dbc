//! Noise on the neighbour counts: `count ← round(count + σ × N(0, 1))`, held to what 16 bits can store.

use mmfq_simd::fearless_simd::{i16x32, u16x32};
use mmfq_simd::{dispatch, noise, prelude::*};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::Observation;
use crate::scenario::SensingSettings;

/// Past this σ, drawing a normal is quicker than going through the sizes that an error can have.
const MOST_TABULATED_PAIRS: f64 = 6.0;
/// A tabulated error is drawn from a sign and this many equal chances.
const N_CHANCES: f64 = 32_768.0;
/// The sizes that are tested in one step.
const AT_ONCE: usize = 4;

/// The law of a count's error.
#[derive(Clone, Debug)]
pub(crate) enum Miscounting {
    /// For k = 1, 2…, in how many of the chances the error's size is at least k: `2 Φ(−(k − ½) / σ)` of them.
    Tabulated(Vec<[i16; AT_ONCE]>),
    Normal {
        deviation: f32,
    },
}

impl Miscounting {
    /// `None` if the counts are exact or hidden.
    pub fn of(keys: &SensingSettings) -> Option<Self> {
        let deviation = Some(keys.mean_action_noise_pairs).filter(|&pairs| pairs > 0.0 && !keys.mean_action_hidden)?;
        if deviation > MOST_TABULATED_PAIRS {
            return Some(Self::Normal { deviation: deviation as f32 });
        }
        let chance = |size: usize| 2.0 * Normal::standard().cdf((0.5 - size as f64) / deviation);
        let from = |first: usize| std::array::from_fn(|nth| (chance(first + nth) * N_CHANCES).round() as i16);
        let chances = (1..).step_by(AT_ONCE).map(from).take_while(|chances| chances[0] > 0);
        Some(Self::Tabulated(chances.collect()))
    }

    pub fn apply(&self, key: u64, observation: &mut Observation) {
        dispatch!(simd => self.apply_to_rows(simd, key, observation));
    }

    #[inline(always)]
    fn apply_to_rows<S: Simd>(&self, simd: S, key: u64, observation: &mut Observation) {
        // One block of random words serves two blocks of counts. The last two have padding, which must stay 0.
        let n_last = (observation.n_channels() - 1) % (2 * LANES) + 1;
        let of_last = u16x32::from_fn(simd, |lane| if lane < n_last { u16::MAX } else { 0 });
        let mut counter = noise::bits(key, count_from(simd, 0));
        for pair in 0..observation.n_pairs() {
            let row = observation.neighbours.padded_mut(pair).as_chunks_mut::<{ 2 * LANES }>().0;
            let last = row.len() - 1;
            for (at, counts) in row.iter_mut().enumerate() {
                counter += noise::STRIDE;
                let (exact, bits) = (u16x32::load_array_ref(simd, counts), noise::mix(counter));
                let noisy = match self {
                    Self::Tabulated(chances) => with_tabulated_errors(exact, chances, bits),
                    Self::Normal { deviation } => with_normal_errors(exact, *deviation, bits),
                };
                (if at == last { noisy & of_last } else { noisy }).store_array(counts);
            }
        }
    }
}

#[inline(always)]
fn with_tabulated_errors<S: Simd>(counts: u16x32<S>, chances: &[[i16; AT_ONCE]], bits: Words<S>) -> u16x32<S> {
    let draws: i16x32<S> = bits.bitcast();
    let drawn_chance = draws & i16::MAX;
    let mut size = i16x32::splat(counts.simd, 0);
    for chances in chances {
        for &chances in chances {
            // What is true is −1.
            size -= drawn_chance.simd_lt(chances).to_vector();
        }
    }
    let size = size.cast_unsigned();
    let is_negative = (draws >> 15).cast_unsigned();
    counts.saturating_sub(size & is_negative).saturating_add(size & !is_negative)
}

#[inline(always)]
fn with_normal_errors<S: Simd>(counts: u16x32<S>, deviation: f32, bits: Words<S>) -> u16x32<S> {
    let mut counts: [Words<S>; 2] = counts.widen().into();
    let normals: [Floats<S>; 2] = noise::normals(bits).into();
    for (counts, normal) in counts.iter_mut().zip(normals) {
        *counts = to_words(normal.mul_add(deviation, to_floats(*counts) + 0.5).max(0.0).min(65535.0));
    }
    counts[0].narrow(counts[1])
}
