//! Tests of the Q-learners. They are one program, since each that links candle is slow to build.

mod coordinated;
mod features;
mod fused;
mod ising;
mod learner;
mod networks;
mod support;
mod teams;
