//! Most inputs of an action are flags. The actions whose flags agree form a class, and the flags' share of the first
//! layer is worked out once for each class.

use mmfq_simd::fearless_simd::{mask8x16, u8x16};
use mmfq_simd::{Column, prelude::*};

use super::layout::Layout;
use crate::features::{InputSink, MAX_REAL_INPUTS};

/// A class is one byte, with a bit for each flag.
const MAX_FLAGS: usize = 8;

/// The hidden units that are worked on at once.
pub(super) type Tile = [Block; 2];

/// A block of actions, as the hidden layer takes it.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct ClassedBlock {
    /// The inputs that are no flags, in the order in which they are given.
    pub reals: [Block; MAX_REAL_INPUTS],
    pub classes: Block<u8>,
}

impl ClassedBlock {
    pub const ZEROS: Self = Self { reals: [[0.0; LANES]; _], classes: [0; LANES] };
}

/// Which input each of [`ClassedBlock::reals`] is, and a bit for each that is in use in some block.
#[derive(Default)]
pub(super) struct Reals {
    pub ids: [usize; MAX_REAL_INPUTS],
    pub used: u32,
}

/// Sorts the inputs of a block of actions into each action's class, and the inputs that are no flags.
pub(super) struct Classed<'a, S: Simd> {
    classes: u8x16<S>,
    next_bit: u8,
    n_reals: usize,
    block: &'a mut ClassedBlock,
    reals: &'a mut Reals,
}

impl<'a, S: Simd> Classed<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, block: &'a mut ClassedBlock, reals: &'a mut Reals) -> Self {
        Self { classes: u8x16::splat(simd, 0), next_bit: 1, n_reals: 0, block, reals }
    }

    #[inline(always)]
    pub fn finish(self) {
        self.block.classes = self.classes.to_array();
    }
}

impl<S: Simd> InputSink<S> for Classed<'_, S> {
    #[inline(always)]
    fn push(&mut self, id: usize, is_used: bool, values: Floats<S>) {
        self.block.reals[self.n_reals] = values.to_array();
        self.reals.ids[self.n_reals] = id;
        self.reals.used |= u32::from(is_used) << self.n_reals;
        self.n_reals += 1;
    }

    #[inline(always)]
    fn push_flags(&mut self, simd: S, _: usize, flags: u32) {
        let is_set = mask8x16::from_bitmask(simd, u64::from(flags & 0xffff));
        self.classes |= is_set.select(u8x16::splat(simd, self.next_bit), u8x16::splat(simd, 0));
        self.next_bit <<= 1;
    }

    #[inline(always)]
    fn push_halves(&mut self, simd: S, id: usize, planes: u32) {
        self.push_flags(simd, id, planes);
        self.push_flags(simd, id, planes >> 16);
    }
}

/// For each bit of a class, from the lowest up: the input that it adds to, and how much.
#[derive(Default)]
struct Bits {
    meanings: [(usize, f32); MAX_FLAGS],
    len: usize,
}

impl Bits {
    #[inline(always)]
    fn add(&mut self, id: usize, value: f32) {
        self.meanings[self.len] = (id, value);
        self.len += 1;
    }
}

impl<S: Simd> InputSink<S> for Bits {
    #[inline(always)]
    fn push(&mut self, _: usize, _: bool, _: Floats<S>) {}

    #[inline(always)]
    fn push_flags(&mut self, _: S, id: usize, _: u32) {
        self.add(id, 1.0);
    }

    #[inline(always)]
    fn push_halves(&mut self, _: S, id: usize, _: u32) {
        self.add(id, 0.5);
        self.add(id, 1.0);
    }
}

/// A network's weights, tile by tile. If the last tile is only half used, the rest of it is 0.
#[derive(Default)]
pub(super) struct Tiles {
    /// For each tile: the output weights, the weights of each of an action's inputs, and each class's sum.
    values: Column,
    n_inputs: usize,
    n_classes: usize,
    /// Where the weights that they were made from lie. A [`super::scratch::Scratch`] never outlives a change to them.
    made_from: usize,
}

/// The weights of one tile of hidden units.
pub(super) struct TileWeights<'a> {
    pub output: &'a Tile,
    pub by_input: &'a [Tile],
    /// `Σ flag × its weights`.
    pub by_class: &'a [Tile],
}

impl Tiles {
    /// Lays a network's weights out, unless they are the last call's. Any row will do.
    #[inline(always)]
    pub fn prepare<S: Simd>(&mut self, simd: S, layout: &Layout, weights: &[f32], row: &[u32]) {
        if std::mem::replace(&mut self.made_from, weights.as_ptr().addr()) == weights.as_ptr().addr() {
            return;
        }
        let mut bits = Bits::default();
        layout.inputs.of_actions(simd, row, 0, 0, &mut bits);
        (self.n_inputs, self.n_classes) = (layout.inputs.n_action_inputs(), 1 << bits.len);
        let per_tile = 1 + self.n_inputs + self.n_classes;
        self.values.resize(layout.hidden.next_multiple_of(2 * LANES) * per_tile);
        let tiles = self.values.blocks_mut().as_chunks_mut::<2>().0;
        for block in 0..layout.hidden / LANES {
            let (tile, half) = (&mut tiles[block / 2 * per_tile..][..per_tile], block % 2);
            let (by_layer, by_class) = tile.split_at_mut(1 + self.n_inputs);
            let layers = std::iter::once(layout.output()).chain((0..).map(|id| layout.action_input(id)));
            for (copy, layer) in by_layer.iter_mut().zip(layers) {
                copy[half] = weights[layer].as_chunks().0[block];
            }
            // Each bit doubles the table: a class with it is the same class without it, plus its weights.
            for (bit, &(id, value)) in bits.meanings[..bits.len].iter().enumerate() {
                let added = load(simd, &by_layer[1 + id][half]) * value;
                let (without, with) = by_class.split_at_mut(1 << bit);
                for (with, without) in with.iter_mut().zip(without) {
                    with[half] = (load(simd, &without[half]) + added).to_array();
                }
            }
        }
    }

    #[inline(always)]
    pub fn tile(&self, tile: usize) -> TileWeights<'_> {
        let per_tile = 1 + self.n_inputs + self.n_classes;
        let (output, rest) = self.values.blocks().as_chunks().0[tile * per_tile..][..per_tile].split_at(1);
        let (by_input, by_class) = rest.split_at(self.n_inputs);
        TileWeights { output: &output[0], by_input, by_class }
    }
}
