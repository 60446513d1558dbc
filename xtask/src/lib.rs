//! Project chores
