//! Fading that is correlated in time: a sum of sinusoids that is hashed from the link, and so needs no state.
//!
//! ```text
//! h(t) = √(1/N) Σₙ sₙ exp(i (2π ν t cos αₙ + φₙ)),    αₙ = (n + u) π / N
//! ```
//!
//! This is Clarke's ring of scatterers, in slot t. ν is the Doppler frequency times the length of a slot. Each episode
//! draws u and the phases φₙ, and each link its own signs sₙ = ±1. So the sinusoids are worked out once in a slot, and a
//! link only adds them up, which lets N be large.
//!
//! The angles αₙ cover half a turn evenly, so every link's autocorrelation at a lag of τ slots is J₀(2π ν τ), for
//! 2π ν τ up to about 110. Past that it is so on average over episodes.

use std::f64::consts::PI;

use mmfq_simd::math::cos_turns;
use mmfq_simd::{dispatch, noise, prelude::*};
use rand::{Rng, RngExt};

/// N. The power's autocorrelation lies 1/N under that of an exactly normal process.
const N_SINUSOIDS: usize = 64;
const N_BLOCKS: usize = N_SINUSOIDS / LANES;
/// Phases are words of 32 bits, in which a whole turn wraps to 0, so they lose no precision as an episode goes on.
const WORDS_PER_TURN: f64 = (1u64 << 32) as f64;

/// One draw of the sinusoids, at one moment.
#[derive(Clone, Debug)]
pub struct Sinusoids {
    normalised_doppler: f64,
    /// u.
    angle_offset: f64,
    /// ν cos αₙ.
    frequencies: [Block<u32>; N_BLOCKS],
    /// φₙ.
    first_phases: [Block<u32>; N_BLOCKS],
    /// The real and imaginary parts of each term now, but for its sign.
    terms: [[Block; N_BLOCKS]; 2],
}

impl Sinusoids {
    /// Draws the sinusoids of a normalised Doppler frequency ν, at slot 0.
    pub(crate) fn draw(normalised_doppler: f64, rng: &mut impl Rng) -> Self {
        let mut drawn = Self {
            normalised_doppler,
            angle_offset: rng.random(),
            frequencies: Default::default(),
            first_phases: rng.random(),
            terms: Default::default(),
        };
        for (n, frequency) in drawn.frequencies.as_flattened_mut().iter_mut().enumerate() {
            let turns_per_slot = normalised_doppler * ((n as f64 + drawn.angle_offset) * PI / N_SINUSOIDS as f64).cos();
            *frequency = (turns_per_slot.fract() * WORDS_PER_TURN).round() as i64 as u32;
        }
        drawn.set_slot(0);
        drawn
    }

    pub(crate) fn normalised_doppler(&self) -> f64 {
        self.normalised_doppler
    }

    /// What was drawn: u, and each φₙ in turns.
    pub fn draws(&self) -> (f64, Vec<f64>) {
        let phases = self.first_phases.as_flattened().iter();
        (self.angle_offset, phases.map(|&phase| f64::from(phase) / WORDS_PER_TURN).collect())
    }

    pub(crate) fn set_slot(&mut self, slot: usize) {
        dispatch!(simd => self.turn_to(simd, slot as u32));
    }

    #[inline(always)]
    fn turn_to<S: Simd>(&mut self, simd: S, slot: u32) {
        let amplitude = (N_SINUSOIDS as f32).sqrt().recip();
        for block in 0..N_BLOCKS {
            let phases =
                load_words(simd, &self.frequencies[block]) * slot + load_words(simd, &self.first_phases[block]);
            // Read with a sign, a phase lies within half a turn of 0.
            let turns = to_floats(phases) * WORDS_PER_TURN.recip() as f32;
            self.terms[0][block] = (cos_turns(turns) * amplitude).to_array();
            self.terms[1][block] = (cos_turns(turns - 0.25) * amplitude).to_array();
        }
    }

    /// The real and imaginary parts of h now, on the links that `tag` names. Its mean power is 1.
    ///
    /// It is long, and so stands apart from the loops that call it.
    #[cold]
    #[inline(never)]
    pub(crate) fn scattered<S: Simd>(&self, tag: Words<S>) -> [Floats<S>; 2] {
        tag.simd.vectorize(
            #[inline(always)]
            || self.sum_with_signs(tag),
        )
    }

    /// A link's two random words give the signs, from their highest bits down: one word for each half of the terms.
    #[inline(always)]
    fn sum_with_signs<S: Simd>(&self, tag: Words<S>) -> [Floats<S>; 2] {
        const HALF: usize = N_SINUSOIDS / 2;
        const SIGN_BIT: u32 = 1 << 31;
        let (real_parts, imaginary_parts) = (self.terms[0].as_flattened(), self.terms[1].as_flattened());
        let first_word = noise::mix(tag);
        let mut words = [first_word, noise::next(first_word)];
        let mut real = [splat(tag.simd, 0.0); 2];
        let mut imaginary = real;
        for n in 0..HALF {
            for half in 0..2 {
                let sign = Floats::from_bits((words[half] & SIGN_BIT) | 1f32.to_bits());
                real[half] = sign.mul_add(real_parts[half * HALF + n], real[half]);
                imaginary[half] = sign.mul_add(imaginary_parts[half * HALF + n], imaginary[half]);
                words[half] = words[half] + words[half];
            }
        }
        [real[0] + real[1], imaginary[0] + imaginary[1]]
    }
}
