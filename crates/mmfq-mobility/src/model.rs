//! What a mobility model must do.

use mmfq_simd::Points;
use rand::Rng;

use crate::Area;

/// Moves a swarm's transmitters. Implement it for a mobility model of your own.
pub trait Mobility: Send {
    /// Places the drones for a new episode. `drones` arrives with each one's set height.
    fn start(&mut self, area: Area, rng: &mut dyn Rng, drones: &mut Points);

    /// Moves them on by `step_s` seconds, within the area. Draw from `rng` alone, so that a seed repeats its flights.
    fn advance(&mut self, area: Area, step_s: f64, rng: &mut dyn Rng, drones: &mut Points);

    /// All that has changed in the model since [`Self::start`], for a snapshot of a world in mid-episode. The drones'
    /// positions are saved for it. By default nothing is given, and the snapshot is refused.
    fn save(&self) -> Option<Vec<f64>> {
        None
    }

    /// Takes up what [`Self::save`] gave. The model has just been started on the same episode.
    fn restore(&mut self, _saved: &[f64]) {}
}
