//! Run folders: training that is saved as it goes and can be resumed.

mod beginning;
mod beside_rules;
mod checkpoint;
pub(crate) mod files;
mod formats;
mod job;
mod live_curves;
mod record;
mod resume;

pub(crate) use beginning::Beginning;
pub use beside_rules::BesideRules;
pub use checkpoint::{Parent, Run};
pub(crate) use checkpoint::{sha256, state_of};
pub use files::CURVE;
pub use job::{Finished, Job, adapt, train};
pub(crate) use record::Record;
