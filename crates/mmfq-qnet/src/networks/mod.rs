//! Networks as `candle_nn` modules, which autograd trains.

mod affine;
mod autograd;
mod dense;
mod gru;
mod model;
mod perceptrons;
mod recipe;
mod variables;

pub use autograd::Autograd;
pub use dense::Dense;
pub use gru::Gru;
pub use perceptrons::{ChannelWise, Flat, Perceptron};
pub use recipe::NetworkRecipe;

use crate::settings::{CHANNEL_WISE, FLAT};

/// The networks that ship, by the names that `train.network` takes.
pub(crate) fn built_in() -> impl Iterator<Item = (&'static str, NetworkRecipe)> {
    let channel_wise = NetworkRecipe::new(ChannelWise::new).scoring_actions_apart();
    let flat = NetworkRecipe::new(Flat::new).flat();
    [(CHANNEL_WISE, channel_wise), (FLAT, flat)].into_iter()
}
