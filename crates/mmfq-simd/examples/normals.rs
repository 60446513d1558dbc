//! Draws sixteen standard normals with the best vector instructions that this processor has.

use mmfq_simd::{InstructionSet, dispatch, noise, prelude::*};

fn main() {
    let draws = dispatch!(simd => noise::normals(noise::bits(42, count_from(simd, 0))).0.to_array());
    println!("{}: {draws:.2?}", InstructionSet::best().name());
}
