//! A network of your own: attention across channels. This program is the `mmfq` command with that network added.
//!
//! ```sh
//! cargo run --release --example attention -- train paper --algorithm mfq --set train.network=attention \
//!     --set train.batch_size=32 --set train.episodes=5 --out runs/attention
//! ```

use mmfq_qnet::candle::{D, Result, Tensor};
use mmfq_qnet::nn::{Module, VarBuilder, ops::softmax};
use mmfq_qnet::{Dense, InputShape, Perceptron, TrainSettings};
use mmfq_study::Registry;

/// Each action looks at all of its pair's actions before it is scored.
struct Attention {
    embedding: Dense,
    query: Dense,
    key: Dense,
    value: Dense,
    head: Perceptron,
}

impl Attention {
    fn new(shape: InputShape, train: &TrainSettings, variables: VarBuilder) -> Result<Self> {
        let units = train.hidden_units;
        Ok(Self {
            embedding: Dense::new(shape.width(), units, variables.pp("embedding"))?.rectified(),
            query: Dense::new(units, units, variables.pp("query"))?,
            key: Dense::new(units, units, variables.pp("key"))?,
            value: Dense::new(units, units, variables.pp("value"))?,
            head: Perceptron::new(units, 1, train, variables.pp("head"))?,
        })
    }
}

impl Module for Attention {
    /// (pairs, actions, inputs) → Q (pairs, actions). Autograd finds the way back.
    fn forward(&self, inputs: &Tensor) -> Result<Tensor> {
        let tokens = self.embedding.forward(inputs)?;
        let (queries, keys) = (self.query.forward(&tokens)?, self.key.forward(&tokens)?);
        // softmax(Q Kᵀ / √units) V
        let affinities = (queries.matmul(&keys.t()?)? / (tokens.dim(D::Minus1)? as f64).sqrt())?;
        let attended = softmax(&affinities, D::Minus1)?.matmul(&self.value.forward(&tokens)?)?;
        self.head.forward(&(tokens + attended)?)?.squeeze(D::Minus1)
    }
}

/// The built-in parts, and the network.
pub fn registry() -> Registry {
    Registry::default().network("attention", "1", Attention::new)
}

fn main() -> std::process::ExitCode {
    mmfq_cli::main(registry())
}
