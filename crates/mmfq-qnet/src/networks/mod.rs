//! Networks as `candle_nn` modules, which autograd trains.

mod affine;
mod autograd;
mod dense;
mod model;
mod perceptrons;
mod recipe;
mod variables;

pub use autograd::Autograd;
pub use dense::Dense;
pub use perceptrons::{ChannelWise, Flat, Perceptron};
pub use recipe::NetworkRecipe;
