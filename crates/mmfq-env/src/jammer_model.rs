//! What a jammer's choice of channels must do.

use crate::Stream;

/// Chooses one jammer's channels. Implement it for a jammer of your own; the scenario's keys still set its flight, its
/// power and its clock.
pub trait JammerModel: Send {
    /// Pushes the channels to cover until the next hop. Numbers past the band wrap around, and repeats count once.
    ///
    /// If it [listens](Self::listens), `heard_w` holds the pairs' mean power on each channel `jammers.delay_slots`
    /// slots ago. It is empty otherwise, and until the episode is that old.
    fn hop(&mut self, n_channels: usize, heard_w: &[f32], rng: &mut Stream, covered: &mut Vec<usize>);

    /// Whether to work out what it hears.
    fn listens(&self) -> bool {
        false
    }

    /// All that has changed in the model since the episode began, for a snapshot of a world in mid-episode. By default
    /// nothing is given, and the snapshot is refused.
    fn save(&self) -> Option<Vec<f64>> {
        None
    }

    /// Takes up what [`Self::save`] gave.
    fn restore(&mut self, _saved: &[f64]) {}
}
