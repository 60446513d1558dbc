//! A multi-armed bandit for each pair, which learns from that pair's own reward within one episode.
//!
//! An arm is an action: a channel at a power level, silence included. To add a bandit, implement [`Arms`] as `ucb.rs`
//! does, and give it a line in [`crate::listings`].

use mmfq_env::keys::Keys;
use mmfq_env::{Action, Footprint, Observation, Outcome, Policy, PolicyError, Scenario, SettingsError, Stream};
use mmfq_simd::dispatch;

/// What one pair knows of its arms.
pub trait Arms: Send {
    /// The bandit's `options.…` keys.
    type Options: Keys + Send;
    /// The memory that it holds for each arm.
    const BYTES_PER_ARM: usize;

    /// Arms of which nothing is known.
    fn new(n_arms: usize) -> Self;

    /// The arm to play.
    fn choose(&self, options: &Self::Options, rng: &mut Stream) -> usize;

    /// Takes the reward of the arm that was played.
    fn learn(&mut self, options: &Self::Options, arm: usize, reward: f32);

    /// How much it likes each arm, the higher the more.
    fn scores(&self, options: &Self::Options) -> impl Iterator<Item = f32>;
}

/// Every pair's bandit. All forget what they knew when an episode starts, so that episodes are independent.
pub struct Bandit<A: Arms> {
    options: A::Options,
    pairs: Vec<A>,
    /// A pair with nothing to send neither plays nor learns, since its reward would say nothing of the arm.
    has_played: Vec<bool>,
}

impl<A: Arms> Bandit<A> {
    /// The bandits for one scenario.
    ///
    /// # Errors
    ///
    /// If an option is out of range, or the arms would not fit in memory.
    pub fn new(options: A::Options, scenario: &Scenario) -> Result<Self, SettingsError> {
        options.check_ranges("options")?;
        let n_arms = scenario.swarm.pairs as f64 * (scenario.spectrum.channels * scenario.n_power_levels()) as f64;
        Footprint::default().with("swarm.pairs", n_arms * A::BYTES_PER_ARM as f64).check("the bandits")?;
        Ok(Self { options, pairs: Vec::new(), has_played: Vec::new() })
    }

    fn forget_at_start(&mut self, observation: &Observation) {
        if observation.slot() == 0 || self.pairs.len() != observation.n_pairs() {
            self.pairs.clear();
            self.pairs
                .resize_with(observation.n_pairs(), || A::new(observation.n_power_levels() * observation.n_channels()));
        }
    }
}

impl<A: Arms> Policy for Bandit<A> {
    fn act(&mut self, observation: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        self.forget_at_start(observation);
        self.has_played.clear();
        self.has_played.extend((0..actions.len()).map(|pair| observation.has_packets(pair)));
        let n_channels = observation.n_channels();
        // The compiler vectorises the work over arms, for the instruction set that is picked here.
        dispatch!(_simd => {
            for (pair, action) in actions.iter_mut().enumerate().filter(|&(pair, _)| self.has_played[pair]) {
                let arm = self.pairs[pair].choose(&self.options, rng);
                *action = Action { channel: arm % n_channels, power_level: arm / n_channels };
            }
        });
        Ok(())
    }

    fn reads_neighbours(&self) -> bool {
        false
    }

    fn scores(&mut self, observation: &Observation) -> Result<Vec<f32>, PolicyError> {
        self.forget_at_start(observation);
        Ok(self.pairs.iter().flat_map(|arms| arms.scores(&self.options)).collect())
    }

    fn learns_while_scored(&self) -> bool {
        true
    }

    fn learn_while_scored(&mut self, outcome: &Outcome, next: &Observation) -> Result<(), PolicyError> {
        dispatch!(_simd => {
            for (pair, _) in self.has_played.iter().enumerate().filter(|&(_, &has_played)| has_played) {
                let Action { channel, power_level } = next.last_action(pair);
                self.pairs[pair].learn(&self.options, power_level * next.n_channels() + channel, outcome.reward[pair]);
            }
        });
        self.has_played.clear();
        Ok(())
    }
}
