//! What a network is told about each pair and each of its actions.

mod action_inputs;
mod coordinated;
mod encode;
mod encoder;
mod extended;
mod own;
mod packed;
mod sensing;

pub(crate) use action_inputs::{ActionInputs, InputSink, MAX_REAL_INPUTS, OneAction};
pub use encode::{Encode, Numbering};
pub use encoder::Encoder;
pub use own::Features;
pub(crate) use own::OwnEncoder;
pub(crate) use packed::FeatureSet;
pub use packed::PackedFormat;
pub(crate) use sensing::MAX_SENSING_PAIRS;
