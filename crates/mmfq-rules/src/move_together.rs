//! `move-together`: `target-sir`, whose pairs also dodge a jammer without breaking up the groups that share a channel.
//!
//! The pairs on the k-th threatened channel all move to the k-th refuge, a channel that is neither threatened nor in
//! use. Each pair counts both from its own sensing, so they agree without a word as long as they sense alike.

use mmfq_env::{Action, Needs, Observation, Policy, PolicyError, Scenario, SettingsError, Stream, SweepGuess};

use crate::Listing;
use crate::target_sir::{TargetSir, TargetSirOptions};

const NAME: &str = "move-together";

/// The rule. Its [scores](Policy::scores) are [`TargetSir`]'s, with the cost of jamming on every threatened channel.
pub struct MoveTogether {
    alone: TargetSir,
    /// One for each pair, or one for all if they sense the same jamming.
    guesses: Vec<SweepGuess>,
    /// For each of those, the last slot that it sensed, with the jamming of that slot and of the one before.
    memories: Vec<(usize, [Vec<u8>; 2])>,
    /// For each channel, 1 if the pair at hand senses jamming on it or expects it at the next hop, or else 0.
    threatened: Vec<u8>,
    /// The threatened channels in use, rising, each of which has the refuge at its place in `refuges`.
    leaving: Vec<usize>,
    refuges: Vec<usize>,
}

impl MoveTogether {
    /// Its own defaults, which were tuned on `open-air`.
    pub fn defaults() -> TargetSirOptions {
        TargetSirOptions {
            target_db: 23.0,
            jamming_db: 0.23,
            margin_db: 2.06,
            blur_db: 0.47,
            ..TargetSirOptions::default()
        }
    }

    /// The rule for one scenario.
    ///
    /// # Errors
    ///
    /// As [`TargetSir::new`].
    pub fn new(options: TargetSirOptions, scenario: &Scenario) -> Result<Self, SettingsError> {
        let alone = TargetSir::new(options, scenario)?;
        Ok(Self {
            alone,
            guesses: Vec::new(),
            memories: Vec::new(),
            threatened: Vec::new(),
            leaving: Vec::new(),
            refuges: Vec::new(),
        })
    }

    pub(crate) fn listing() -> Listing {
        Listing::with_keys(NAME, Self::defaults(), |_| true, Self::new)
    }

    /// threatened(c) = jammed(c) or jammed(c − stride). If it waits for the hop, c − stride must have been jammed in the
    /// slot before too. Pairs must be taken in order, from the first.
    fn find_threats(&mut self, observation: &Observation, pair: usize) {
        let n_views = if observation.is_jamming_common() { 1 } else { observation.n_pairs() };
        if pair >= n_views {
            return;
        }
        self.guesses.resize_with(n_views, SweepGuess::default);
        let jammed = observation.jammed(pair);
        let stride = self.guesses[pair].update(jammed, observation.slot() == 0).unwrap_or(0);
        self.threatened.clear();
        self.threatened.extend_from_slice(jammed);
        if self.alone.options.waits_for_hop {
            self.memories.resize_with(n_views, Default::default);
            let (slot, [last, earlier]) = &mut self.memories[pair];
            if *slot != observation.slot() {
                std::mem::swap(last, earlier);
            }
            if observation.slot() == 0 || earlier.is_empty() {
                *earlier = vec![0; jammed.len()];
            }
            *slot = observation.slot();
            jammed.clone_into(last);
            self.threatened.iter_mut().zip(earlier).for_each(|(is_about_to_hop, earlier)| *is_about_to_hop &= *earlier);
        }
        self.threatened.rotate_right(stride);
        self.threatened.iter_mut().zip(jammed).for_each(|(threatened, jammed)| *threatened |= jammed);
    }

    /// Matches threatened channels with refuges as one pair sees them, as far as both last.
    fn find_refuges(&mut self, observation: &Observation, pair: usize, own_channel: usize) {
        self.leaving.clear();
        self.refuges.clear();
        let in_use_db = self.alone.options.in_use_db as f32;
        for (channel, (&power_db, &threatened)) in
            observation.sensed_power_db(pair).iter().zip(&self.threatened).enumerate()
        {
            let is_in_use = channel == own_channel || power_db > in_use_db;
            if is_in_use && threatened == 1 {
                self.leaving.push(channel);
            } else if !is_in_use && threatened == 0 {
                self.refuges.push(channel);
            }
        }
        self.leaving.truncate(self.refuges.len());
        self.refuges.truncate(self.leaving.len());
    }
}

impl Policy for MoveTogether {
    fn needs(&self) -> Needs {
        self.alone.needs()
    }

    fn reads_neighbours(&self) -> bool {
        false
    }

    fn act(&mut self, observation: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        self.alone.check_senses(NAME, observation)?;
        for (pair, action) in actions.iter_mut().enumerate() {
            self.find_threats(observation, pair);
            let own = self.alone.staying(*action);
            let looks = self.alone.looks(observation, pair, rng);
            *action = if looks { self.alone.best(observation, pair, &self.threatened, own, rng) } else { own };
            let is_in_danger = observation.has_packets(pair) && self.threatened[own.channel] == 1;
            if action.channel == own.channel && !is_in_danger {
                continue;
            }
            self.find_refuges(observation, pair, own.channel);
            // A refuge is about to fill, and so is not as it was sensed.
            if self.refuges.contains(&action.channel) {
                *action = own;
            }
            action.channel = self.leaving.binary_search(&action.channel).map_or(action.channel, |at| self.refuges[at]);
        }
        Ok(())
    }

    fn scores(&mut self, observation: &Observation) -> Result<Vec<f32>, PolicyError> {
        self.alone.check_senses(NAME, observation)?;
        let mut scores = Vec::new();
        for pair in 0..observation.n_pairs() {
            self.find_threats(observation, pair);
            self.alone.add_scores(observation, pair, &self.threatened, &mut scores);
        }
        Ok(scores)
    }
}
