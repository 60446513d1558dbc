//! Named policies, run folders, sweeps and claims.
//!
//! A [`Registry`] holds every name that a user can type, built in or their own. [`run`] trains into a folder, a
//! [`Contender`] is ready to be scored, and [`sweep`] runs many of both and judges claims on them.
//!
//! ```
//! use std::path::Path;
//!
//! use mmfq_env::{Scenario, Unwatched};
//! use mmfq_study::{Contender, Registry};
//!
//! let given = Scenario::layers("paper", &["episode.slots=200"])?;
//! let (scenario, contenders) = Contender::open_all(&Registry::default(), &[Path::new("first-fit")], &given)?;
//! assert!(contenders[0].evaluate(&scenario, 0, 2, &Unwatched)?.mean.reward > 0.7);
//! # Ok::<(), mmfq_study::Error>(())
//! ```

mod built_in;
mod contender;
mod error;
mod family;
pub mod json_schemas;
pub mod key_tables;
mod learner_settings;
mod models;
mod registry;
pub mod run;
mod settings;
pub mod store;
pub mod sweep;
mod versions;

pub use contender::Contender;
pub use error::Error;
pub use learner_settings::LearnerSettings;
pub use registry::Registry;
pub use settings::Settings;
pub use versions::{METHOD_VERSION, VERSION};
