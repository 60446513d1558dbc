//! What a pair chooses.

/// One pair's choice for one slot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Action {
    /// From 0 to below `spectrum.channels`.
    pub channel: usize,
    /// An index into `swarm.power_levels_db`; 0 is full power. With `swarm.may_idle`, one more level is silence.
    pub power_level: usize,
}
