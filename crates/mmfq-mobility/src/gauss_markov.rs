//! Level flight whose speed and heading wander about their means.

use std::f64::consts::TAU;
use std::ops::Range;

use mmfq_simd::math::cos_turns;
use mmfq_simd::{Column, Points, dispatch, noise, prelude::*, share_out};
use rand::{Rng, RngExt};

use crate::{Area, Mobility};

const GRAIN_BLOCKS: usize = 128;

/// Each step, speed and heading follow `x ← α x + (1 − α) mean + √(1 − α²) deviation × N(0, 1)`.
///
/// Far from the walls, α is the correlation between steps and the deviation is the stationary one. A wall mirrors
/// position, heading and mean heading.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GaussMarkov {
    /// α for speed, from 0 to 1.
    pub speed_memory: f64,
    /// The standard deviation of speed.
    pub speed_deviation_m_s: f64,
    /// α for heading, from 0 to 1.
    pub heading_memory: f64,
    /// The standard deviation of heading.
    pub heading_deviation_rad: f64,
}

/// A swarm in Gauss-Markov flight. Drones start anywhere, at their mean speed, on a mean heading of their own.
#[derive(Clone, Debug)]
pub struct GaussMarkovFlight {
    law: GaussMarkov,
    mean_speed_m_s: Column,
    /// Speed less its mean.
    excess_speed_m_s: Column,
    mean_heading_turns: Column,
    /// Heading less its mean.
    veer_turns: Column,
}

impl GaussMarkovFlight {
    /// One drone for each mean speed.
    pub fn new(law: GaussMarkov, mean_speed_m_s: &[f32]) -> Self {
        let zeros = Column::zeros(mean_speed_m_s.len());
        Self {
            law,
            mean_speed_m_s: Column::from_slice(mean_speed_m_s),
            excess_speed_m_s: zeros.clone(),
            mean_heading_turns: zeros.clone(),
            veer_turns: zeros,
        }
    }
}

impl Mobility for GaussMarkovFlight {
    fn start(&mut self, area: Area, rng: &mut dyn Rng, drones: &mut Points) {
        self.excess_speed_m_s.blocks_mut().fill([0.0; LANES]);
        self.veer_turns.blocks_mut().fill([0.0; LANES]);
        for (drone, heading) in self.mean_heading_turns.iter_mut().enumerate() {
            let at = area.random_point(rng);
            drones.x[drone] = at.x as f32;
            drones.y[drone] = at.y as f32;
            *heading = rng.random();
        }
    }

    fn advance(&mut self, area: Area, step_s: f64, rng: &mut dyn Rng, drones: &mut Points) {
        let step = Step {
            key: rng.next_u64(),
            speed: Wander::new(self.law.speed_memory, self.law.speed_deviation_m_s),
            heading: Wander::new(self.law.heading_memory, self.law.heading_deviation_rad / TAU),
            walls_m: [area.width_m as f32, area.depth_m as f32],
            step_s: step_s as f32,
            mean_speed_m_s: self.mean_speed_m_s.blocks(),
        };
        let state = [
            &mut drones.x,
            &mut drones.y,
            &mut self.excess_speed_m_s,
            &mut self.mean_heading_turns,
            &mut self.veer_turns,
        ];
        share_out(step.mean_speed_m_s.len(), GRAIN_BLOCKS, state.map(Column::blocks_mut), |blocks, state| {
            dispatch!(simd => step.fly(simd, blocks, state));
        });
    }

    fn save(&self) -> Option<Vec<f64>> {
        let columns = [&self.excess_speed_m_s, &self.mean_heading_turns, &self.veer_turns];
        Some(columns.into_iter().flat_map(|column| column.iter()).map(|&value| f64::from(value)).collect())
    }

    fn restore(&mut self, saved: &[f64]) {
        let columns = [&mut self.excess_speed_m_s, &mut self.mean_heading_turns, &mut self.veer_turns];
        for (value, &saved) in columns.into_iter().flat_map(|column| column.iter_mut()).zip(saved) {
            *value = saved as f32;
        }
    }
}

/// The law of a quantity's departure from its mean: `x ← α x + √(1 − α²) deviation × N(0, 1)`.
struct Wander {
    memory: f32,
    innovation_deviation: f32,
}

impl Wander {
    fn new(memory: f64, deviation: f64) -> Self {
        Self { memory: memory as f32, innovation_deviation: ((1.0 - memory * memory).sqrt() * deviation) as f32 }
    }

    #[inline(always)]
    fn next<S: Simd>(&self, departure: Floats<S>, normal: Floats<S>) -> Floats<S> {
        departure.mul_add(self.memory, normal * self.innovation_deviation)
    }
}

/// What all drones share in one step.
struct Step<'a> {
    key: u64,
    speed: Wander,
    heading: Wander,
    walls_m: [f32; 2],
    step_s: f32,
    mean_speed_m_s: &'a [Block],
}

impl Step<'_> {
    #[inline(always)]
    fn fly<S: Simd>(&self, simd: S, blocks: Range<usize>, [x, y, excess, mean_heading, veer]: [&mut [Block]; 5]) {
        for (at, block) in blocks.enumerate() {
            let (speed_normal, heading_normal) = noise::normals(noise::bits(self.key, count_from(simd, block * LANES)));
            let faster = self.speed.next(load(simd, &excess[at]), speed_normal);
            let mut off_course = self.heading.next(load(simd, &veer[at]), heading_normal);
            let mut course = load(simd, &mean_heading[at]);
            let flown_m = (load(simd, &self.mean_speed_m_s[block]) + faster) * self.step_s;
            let heading = course + off_course;
            for (axis, position) in [&mut x[at], &mut y[at]].into_iter().enumerate() {
                let wall_m = self.walls_m[axis];
                // A quarter turn back makes the cosine a sine, for the northward part.
                let quarter = 0.25 * axis as f32;
                let unfolded = flown_m.mul_add(cos_turns(heading - quarter), load(simd, position));
                // Reflections repeat every two sides. What remains is negative after an odd number of them.
                let folded = (unfolded * (0.5 / wall_m)).round_ties_even().mul_add(-2.0 * wall_m, unfolded);
                let mirrored = folded.simd_lt(0.0);
                *position = folded.abs().min(wall_m).to_array();
                course = mirrored.select(splat(simd, 0.5 - 2.0 * quarter) - course, course);
                off_course = mirrored.select(-off_course, off_course);
            }
            excess[at] = faster.to_array();
            veer[at] = off_course.to_array();
            mean_heading[at] = (course - course.round_ties_even()).to_array();
        }
    }
}
