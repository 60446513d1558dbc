//! Run folders: training that is saved as it goes and can be resumed.

mod checkpoint;
mod files;
mod formats;
mod job;
mod record;
mod resume;
mod summary;

pub(crate) use checkpoint::sha256;
pub use checkpoint::{Parent, Run};
pub use job::{Finished, Job, adapt, train};
pub(crate) use record::Record;
pub use summary::Summary;
