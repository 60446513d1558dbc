//! The versions that runs and cells record.

/// This release.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Rises when a built-in policy, a measure or the way in which a law is worked out changes, so that results of different methods are never mixed.
pub const METHOD_VERSION: u32 = 4;
