//! The fast path for the built-in networks with one hidden layer, as candle custom ops on packed rows.
//!
//! Composed ops would build a (pairs, channels, hidden) tensor for every choice. These read the packed rows and touch
//! nothing else. A test holds their scores and gradients equal to those of the same networks under autograd.

mod channel_wise;
mod classes;
mod flat;
mod function;
mod layout;
mod ops;
mod scratch;

pub use function::Fused;
pub use layout::Layout;
