//! A two-state Markov chain, for sources of traffic and for incumbents.

/// In each slot, what is on goes off with chance 1 / (mean spell on), and what is off goes on likewise.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OnOff {
    /// The chance to be on, after a slot off and after a slot on.
    chance_on: [f64; 2],
    /// The share of the time that it is on.
    duty: f64,
}

impl OnOff {
    /// From the mean lengths of the spells. With no time off, it is always on.
    pub fn new(on_slots: f64, off_slots: f64) -> Self {
        let chance_on = if off_slots == 0.0 { [1.0; 2] } else { [1.0 / off_slots, 1.0 - 1.0 / on_slots] };
        Self { chance_on, duty: on_slots / (on_slots + off_slots) }
    }

    /// The first state, from the stationary law and a uniform draw in 0…1.
    pub fn start(self, draw: f64) -> bool {
        draw < self.duty
    }

    /// The next state, from a uniform draw.
    #[inline(always)]
    pub fn next(self, is_on: bool, draw: f64) -> bool {
        draw < self.chance_on[usize::from(is_on)]
    }
}
