//! Dense layers as one candle op, which every network can be built from.
//!
//! `candle_nn::Linear` computes the same, but each of candle's matrix products reads `/proc/cpuinfo` unless
//! `RAYON_NUM_THREADS` is set, and a bias and a ReLU each take another pass with a slow gradient. Here a run of layers
//! is one op, which takes a few rows at a time through all of them, so that hidden values never leave the cache.

mod layer;
mod matrix;
mod op;
mod product;
mod rows;
mod sparse;
mod stack;

pub use layer::Dense;
pub(crate) use layer::Run;
