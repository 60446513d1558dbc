//! Vector maths, noise and padded arrays for mmfq's hot loops.
//!
//! Every kernel works on blocks of [`LANES`] values, whatever the processor, so the same seed gives the same random
//! bits everywhere. A kernel is an `#[inline(always)]` function generic over [`Simd`], entered through [`dispatch!`],
//! which picks the instruction set at run time.
//!
//! ```
//! use mmfq_simd::{Column, dispatch, math, prelude::*};
//!
//! let mut values = Column::from_slice(&[0.0f32, 1.0, 10.0]);
//! dispatch!(simd => for block in values.blocks_mut() {
//!     *block = math::exp2(load(simd, block)).to_array();
//! });
//! assert_eq!(*values, [1.0, 2.0, 1024.0]);
//! ```

mod column;
mod instruction_set;
pub mod math;
pub mod noise;
mod parallel;
mod points;
pub mod prelude;
mod squares;

pub use column::Column;
pub use fearless_simd;
pub use instruction_set::{InstructionSet, NoSuchSet};
pub use parallel::{Split, share_out};
pub use points::Points;
pub use prelude::{LANES, Simd};
