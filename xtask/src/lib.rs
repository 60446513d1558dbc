//! What the chores and the benchmarks share: running other programs, Python among them.

pub mod python;
pub mod shell;
