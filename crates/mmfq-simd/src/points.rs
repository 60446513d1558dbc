//! Many positions, stored axis by axis.

use nalgebra::Point3;
use serde::{Deserialize, Serialize};

use crate::Column;
use crate::prelude::*;

/// Positions in metres: x east, y north, z up. The three columns have one length.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Points {
    /// Metres east.
    pub x: Column,
    /// Metres north.
    pub y: Column,
    /// Metres above the ground.
    pub z: Column,
}

impl Points {
    /// `len` points at the origin.
    pub fn zeros(len: usize) -> Self {
        Self { x: Column::zeros(len), y: Column::zeros(len), z: Column::zeros(len) }
    }

    /// How many points there are.
    pub fn len(&self) -> usize {
        self.x.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.x.is_empty()
    }

    /// One point.
    #[inline]
    pub fn get(&self, index: usize) -> Point3<f32> {
        Point3::new(self.x[index], self.y[index], self.z[index])
    }

    /// Moves one point.
    #[inline]
    pub fn set(&mut self, index: usize, point: Point3<f32>) {
        (self.x[index], self.y[index], self.z[index]) = (point.x, point.y, point.z);
    }

    /// Every point in order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Point3<f32>> {
        self.x.iter().zip(self.y.iter()).zip(self.z.iter()).map(|((&x, &y), &z)| Point3::new(x, y, z))
    }

    /// The x, y and z of one block of points.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, block: usize) -> [Floats<S>; 3] {
        [load(simd, &self.x.blocks()[block]), load(simd, &self.y.blocks()[block]), load(simd, &self.z.blocks()[block])]
    }

    /// The x, y and z of the points that `indices` names.
    #[inline(always)]
    pub fn gather<S: Simd>(&self, simd: S, indices: &Block<u32>) -> [Floats<S>; 3] {
        let (x, y, z) = (gather(&self.x, indices), gather(&self.y, indices), gather(&self.z, indices));
        [load(simd, &x), load(simd, &y), load(simd, &z)]
    }

    /// The x, y and z of one point in every lane.
    #[inline(always)]
    pub fn splat<S: Simd>(simd: S, point: Point3<f32>) -> [Floats<S>; 3] {
        [splat(simd, point.x), splat(simd, point.y), splat(simd, point.z)]
    }
}

impl FromIterator<Point3<f32>> for Points {
    fn from_iter<I: IntoIterator<Item = Point3<f32>>>(points: I) -> Self {
        let points: Vec<_> = points.into_iter().collect();
        let axis = |axis: usize| points.iter().map(|point| point[axis]).collect();
        Self { x: axis(0), y: axis(1), z: axis(2) }
    }
}
