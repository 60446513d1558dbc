//! Networks as `candle_nn` modules, which autograd trains.

mod autograd;
mod gru;
mod inputs;
mod mixer;
mod model;
mod perceptrons;
mod recipe;
mod td_loss;
mod variables;

pub use autograd::Autograd;
pub use gru::Gru;
pub use inputs::{Inputs, Summary, team_states};
pub use model::Model;
pub use perceptrons::{ChannelWise, Flat, Perceptron};
pub use recipe::NetworkRecipe;
pub use variables::Variables;

use crate::settings::{CHANNEL_WISE, FLAT};

/// The networks that ship, by the names that `train.network` takes.
pub(crate) fn built_in() -> impl Iterator<Item = (&'static str, NetworkRecipe)> {
    [(CHANNEL_WISE, NetworkRecipe::channel_wise()), (FLAT, NetworkRecipe::flat())].into_iter()
}
