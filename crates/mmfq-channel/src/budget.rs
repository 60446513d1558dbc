//! The powers behind one pair's SINR, and what they say about a failure.

/// The powers at one pair's receiver in one slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LinkBudget {
    /// Its own signal, as it faded.
    pub signal_w: f32,
    /// Its own signal, averaged over fading.
    pub mean_signal_w: f32,
    /// The receiver's noise.
    pub noise_w: f32,
    /// The other pairs that interfere.
    pub pairs_w: f32,
    /// The jammers.
    pub jammers_w: f32,
    /// The incumbents.
    pub incumbents_w: f32,
}

/// Why a packet was not decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The signal would have beaten the noise alone, and jammers were the strongest source of interference.
    Jamming,
    /// The same, with other pairs as the strongest source.
    AnotherPair,
    /// The same, with incumbents as the strongest source.
    Incumbent,
    /// A fade sank the signal in the noise alone, which its mean would have beaten.
    Fading,
    /// Neither the signal nor its mean beat the noise alone.
    WeakLink,
}

impl LinkBudget {
    /// Why `signal / (noise + pairs + jammers + incumbents)` fell short of a `threshold`, given that it did.
    pub fn cause_of_failure(&self, threshold: f32) -> Cause {
        let beats_noise = |signal_w: f32| signal_w >= threshold * self.noise_w;
        let strongest_w = self.pairs_w.max(self.jammers_w).max(self.incumbents_w);
        if !beats_noise(self.signal_w) || strongest_w == 0.0 {
            return if beats_noise(self.mean_signal_w) { Cause::Fading } else { Cause::WeakLink };
        }
        if strongest_w == self.jammers_w {
            Cause::Jamming
        } else if strongest_w == self.incumbents_w {
            Cause::Incumbent
        } else {
            Cause::AnotherPair
        }
    }

    /// Whether the signal's mean would have reached a `threshold` against the same noise and interference.
    pub fn would_pass_unfaded(&self, threshold: f32) -> bool {
        self.mean_signal_w >= threshold * (self.noise_w + self.pairs_w + self.jammers_w + self.incumbents_w)
    }
}
