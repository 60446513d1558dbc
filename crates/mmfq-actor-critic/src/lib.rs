//! Policy-gradient learners: `ippo`, `mappo` and `mfac`, which are one loop with three critics.
//!
//! [`ActorCritic`] is their recipe. Its actor is any features and network of `mmfq-qnet`, whose scores are then logits.
//! The loop itself, [`PolicyGradient`], deals in rows of features and knows nothing of radios.
//!
//! ```
//! use mmfq_actor_critic::ActorCritic;
//! use mmfq_env::{Episode, Recipe, Scenario, Start, Unwatched, World, learn_episode};
//! use mmfq_qnet::Algorithm;
//!
//! let scenario = Scenario::load("paper", &["episode.slots=100"])?;
//! let mut world = World::new(&scenario);
//! let mut learner = ActorCritic::defaults(Algorithm::Mappo).learner(&scenario, Start::Fresh, 0, Episode::training(0))?;
//! learn_episode(&mut world, &mut *learner, 0, Episode::training(0), &Unwatched)?;
//! learner.freeze();
//! let metrics = world.play(&mut *learner, 0, Episode::evaluation(0), |_| Ok(()))?;
//! assert!(metrics.success > 0.5);
//! # Ok::<(), mmfq_env::PolicyError>(())
//! ```

mod critic;
mod learner;
mod networks;
mod objective;
mod policy_gradient;
mod recipe;
mod rollout;
mod settings;

pub use networks::Networks;
pub use policy_gradient::PolicyGradient;
pub use recipe::ActorCritic;
pub use settings::{CriticKind, PolicyGradientSettings};
