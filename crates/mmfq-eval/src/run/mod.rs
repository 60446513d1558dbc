//! Run folders: training that is saved as it goes and can be resumed.

mod checkpoint;
mod files;
mod job;
mod summary;

pub(crate) use checkpoint::sha256;
pub use checkpoint::{Parent, Run};
pub use job::{Job, adapt, settings_for, train};
pub use summary::Summary;
