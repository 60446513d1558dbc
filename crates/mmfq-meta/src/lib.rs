//! First-order MAML, Reptile and joint pre-training over families of tasks.
//!
//! [`MetaLoop`] knows only weights and gradients, so it fits any [`Task`]. [`MetaTrainer`] runs it on episodes of a
//! scenario, drawn from a [`Family`], with any learner that gives gradients. Its weights are then a start for
//! [`mmfq_qnet::Start::Adapt`].
//!
//! ```
//! use mmfq_env::{Episode, Scenario, Unwatched};
//! use mmfq_meta::{MetaSettings, MetaTrainer};
//! use mmfq_qnet::{Algorithm, BuiltIn, Recipe, Start};
//!
//! let lines = Scenario::load("paper", &["episode.slots=50"])?;
//! let recipe = BuiltIn::defaults(Algorithm::Mmfq);
//! let mut trainer = MetaTrainer::new(&recipe, &lines, &MetaSettings::defaults(recipe.train()), 0)?;
//! trainer.round(4, &Unwatched)?;
//! let circles = Scenario::load("paper", &["jammers.path=circle"])?;
//! let learner = recipe.learner(&circles, Start::Adapt(trainer.weights()), 0, Episode::training(0))?;
//! # Ok::<(), mmfq_env::PolicyError>(())
//! ```

mod family;
mod meta_loop;
mod settings;
mod trainer;
mod varied_keys;

pub use family::Family;
pub use meta_loop::{Data, MetaLoop, Task};
pub use settings::{MetaSettings, Method};
pub use trainer::{MetaState, MetaTrainer};
