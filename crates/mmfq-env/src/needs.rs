//! What a policy can ask of the world beyond the usual observation.

/// Costly extras that the world computes only for a policy that asks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// Calls to [`crate::Policy::act_centrally`]. Reports flag such a policy as central.
    pub true_state: bool,
    /// [`crate::Observation::sensed_power_db`] and [`crate::Observation::own_snr_db`]. Unless the swarm
    /// [is level](crate::Scenario::is_level), the cost grows as pairs².
    pub sensed_power: bool,
    /// [`crate::Observation::heard`]. It acts only beside `sensed_power`.
    pub beacons: bool,
    /// [`crate::Outcome::effect`], which is for training only: no pair could sense it.
    pub effect: bool,
}

impl Needs {
    /// All that a pair can sense or hear, or else nothing.
    pub fn of_all_senses(are_wanted: bool) -> Self {
        Self { sensed_power: are_wanted, beacons: are_wanted, ..Self::default() }
    }
}
