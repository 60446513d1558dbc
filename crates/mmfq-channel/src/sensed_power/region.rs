//! A rectangle of the area, and the interpolation of a smooth field from 4 × 4 Chebyshev nodes within it.

use mmfq_simd::prelude::*;

/// The roots of the Chebyshev polynomial T₄.
const NODES: [f32; 4] = [-0.923_879_5, -0.382_683_43, 0.382_683_43, 0.923_879_5];

/// x and y, in metres.
pub(super) type Place = [f32; 2];

#[derive(Clone, Copy)]
pub(super) struct Region {
    low: Place,
    high: Place,
}

impl Region {
    /// A rectangle with a metre to spare around some places, so that it is never a line.
    pub fn around(places: impl Iterator<Item = Place>) -> Self {
        let (mut low, mut high) = ([f32::INFINITY; 2], [f32::NEG_INFINITY; 2]);
        for [x, y] in places {
            (low, high) = ([low[0].min(x), low[1].min(y)], [high[0].max(x), high[1].max(y)]);
        }
        Self { low: low.map(|low| low - 1.0), high: high.map(|high| high + 1.0) }
    }

    #[inline(always)]
    pub fn side_m(&self, axis: usize) -> f32 {
        self.high[axis] - self.low[axis]
    }

    #[inline(always)]
    pub fn longer_axis(&self) -> usize {
        usize::from(self.side_m(1) > self.side_m(0))
    }

    /// The squared distances from some places to the rectangle's nearest and farthest points.
    #[inline(always)]
    pub fn ranges_squared<S: Simd>(&self, places: [Floats<S>; 2]) -> [Floats<S>; 2] {
        let mut squares = [splat(places[0].simd, 0.0); 2];
        for (axis, &metres) in places.iter().enumerate() {
            let (past_low, past_high) = (metres - self.low[axis], metres - self.high[axis]);
            let (nearest, farthest) = (past_high.max(-past_low).max(0.0), past_low.max(-past_high));
            squares = [nearest.mul_add(nearest, squares[0]), farthest.mul_add(farthest, squares[1])];
        }
        squares
    }

    /// The nodes, one in each lane, row by row.
    #[inline(always)]
    pub fn nodes<S: Simd>(&self, simd: S) -> [Floats<S>; 2] {
        let along = |axis: usize, node: usize| self.low[axis] + self.side_m(axis) * (NODES[node] + 1.0) / 2.0;
        let x = std::array::from_fn(|lane| along(0, lane % NODES.len()));
        let y = std::array::from_fn(|lane| along(1, lane / NODES.len()));
        [load(simd, &x), load(simd, &y)]
    }

    /// Each node's weight in the value at some places: `ℓ(x) ℓ(y)`, with Lagrange's polynomials ℓ.
    #[inline(always)]
    pub fn weights<S: Simd>(&self, places: [Floats<S>; 2]) -> [Floats<S>; LANES] {
        let mut weights = [splat(places[0].simd, 1.0); LANES];
        for (axis, &metres) in places.iter().enumerate() {
            let t = (metres - self.low[axis]).mul_add(2.0 / self.side_m(axis), -1.0);
            let mut polynomials = [splat(t.simd, 1.0); NODES.len()];
            for (polynomial, own) in polynomials.iter_mut().zip(NODES) {
                for other in NODES.into_iter().filter(|&other| other != own) {
                    *polynomial *= (t - other) * (own - other).recip();
                }
            }
            for (lane, weight) in weights.iter_mut().enumerate() {
                *weight *= polynomials[[lane % NODES.len(), lane / NODES.len()][axis]];
            }
        }
        weights
    }
}
