//! Separate random streams for each seed, purpose and episode.

/// A seeded generator whose state can be saved.
pub type Stream = rand_pcg::Pcg64Dxsm;

/// What an episode is for. Episodes of different splits share no random numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// Learning from scratch.
    Training = 0,
    /// Learning that starts from a trained run.
    Adaptation = 1,
    /// Scoring. No learner ever sees these.
    Evaluation = 2,
}

/// With a seed, names one episode's flights, fading and jamming.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Episode {
    /// What it is for.
    pub split: Split,
    /// Its number, from 0.
    pub index: u64,
}

impl Episode {
    /// A training episode.
    pub fn training(index: u64) -> Self {
        Self { split: Split::Training, index }
    }

    /// The `tracing` span that it is played in.
    pub fn span(self) -> tracing::Span {
        tracing::info_span!("episode", split = ?self.split, index = self.index)
    }

    /// A held-out episode.
    pub fn evaluation(index: u64) -> Self {
        Self { split: Split::Evaluation, index }
    }
}

/// What a stream is used for. The numbers are part of every seed's meaning and never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The pairs' flights.
    Mobility = 0,
    /// Fading.
    Fading = 1,
    /// The jammers' clocks and channels.
    Jamming = 2,
    /// The jammers' flights.
    JammerPaths = 3,
    /// The listeners' movement.
    ListenerPaths = 4,
    /// Errors of sensing.
    Sensing = 5,
    /// The channels of the unscored first slot.
    Opening = 6,
    /// A policy's choices.
    Policy = 7,
    /// A learner's first weights and its draws from replay.
    Learner = 8,
    /// The draw of a task from a family.
    Task = 9,
    /// Samples that estimate a statistic.
    Statistics = 10,
    /// Errors in sensed power.
    PowerSensing = 11,
    /// The obstacles that shadow links, and the sinusoids of fading in time.
    Medium = 12,
    /// The arrivals of packets.
    Traffic = 13,
    /// The incumbents' spells.
    Incumbents = 14,
}

/// The stream for one purpose in one episode.
pub fn stream(seed: u64, purpose: Purpose, episode: Episode) -> Stream {
    let mut hash = 0u64;
    let mut absorb = |word: u64| {
        // The SplitMix64 finaliser.
        hash = (hash ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
        hash = (hash ^ (hash >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        hash = (hash ^ (hash >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        hash ^= hash >> 31;
        u128::from(hash)
    };
    let [first, second, _, third, fourth] =
        [seed, purpose as u64, episode.split as u64, episode.index, 0].map(&mut absorb);
    Stream::new(third << 64 | fourth, first << 64 | second)
}
