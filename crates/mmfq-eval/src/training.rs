//! Training in memory, with or without the meta loop. Run folders and sweeps both drive this.

use mmfq_env::{Episode, PolicyError, Scenario, Split, Tally, Watch, World};
use mmfq_env::{Experience, Learner, Recipe, Start, WeightPart, Weights, codec, learn_episodes, within};
use mmfq_meta::{MetaSettings, MetaTrainer, Method};

enum Mode<'a> {
    Plain { learner: Box<dyn Learner>, worlds: Vec<World>, next: Episode },
    Meta(Box<MetaTrainer<'a>>),
}

/// A learner on its way through numbered episodes.
pub struct Training<'a> {
    recipe: &'a dyn Recipe,
    scenario: &'a Scenario,
    seed: u64,
    /// Episodes played so far. Under the meta loop that may be past the last whole round.
    played: u64,
    mode: Mode<'a>,
}

impl<'a> Training<'a> {
    /// Learns from scratch, under the meta loop unless its method is `none`.
    ///
    /// # Errors
    ///
    /// If the recipe cannot make such a learner.
    pub fn new(
        recipe: &'a dyn Recipe,
        scenario: &'a Scenario,
        meta: &MetaSettings,
        seed: u64,
    ) -> Result<Self, PolicyError> {
        Self::on(Split::Training, recipe, scenario, meta, seed)
    }

    /// [`Self::new`] on the episodes of any split.
    ///
    /// # Errors
    ///
    /// As [`Self::new`].
    pub fn on(
        split: Split,
        recipe: &'a dyn Recipe,
        scenario: &'a Scenario,
        meta: &MetaSettings,
        seed: u64,
    ) -> Result<Self, PolicyError> {
        if meta.method == Method::None {
            return Self::plain(recipe, scenario, Start::Fresh, split, seed);
        }
        let trainer = MetaTrainer::new(recipe, scenario, meta, seed)?.on(split);
        Ok(Self { recipe, scenario, seed, played: 0, mode: Mode::Meta(Box::new(trainer)) })
    }

    /// Learns without the meta loop, from any start and on the episodes of any split.
    ///
    /// # Errors
    ///
    /// If the recipe cannot make such a learner, or the weights do not fit.
    pub fn plain(
        recipe: &'a dyn Recipe,
        scenario: &'a Scenario,
        start: Start,
        split: Split,
        seed: u64,
    ) -> Result<Self, PolicyError> {
        let next = Episode { split, index: 0 };
        let mut learner = recipe.learner(scenario, start, seed, next)?;
        let n_worlds = learner.batched().map_or(1, |batched| batched.n_worlds());
        let of_a_world = scenario.footprint(learner.needs());
        of_a_world.check("the learner")?;
        within("worlds", n_worlds, 1..=of_a_world.most_at_once())?;
        let worlds = (0..n_worlds).map(|_| World::new(scenario)).collect();
        Ok(Self { recipe, scenario, seed, played: 0, mode: Mode::Plain { learner, worlds, next } })
    }

    /// The number of the first episode that [`Self::advance`] will play.
    pub fn next_episode(&self) -> u64 {
        match &self.mode {
            Mode::Plain { next, .. } => next.index,
            Mode::Meta(trainer) => trainer.state().episodes(),
        }
    }

    /// Plays one episode, or one round of side-by-side episodes that stops short of episode `budget`.
    ///
    /// # Errors
    ///
    /// If learning diverges, or the watch stops it. Do not go on after an error.
    pub fn advance(&mut self, budget: u64, watch: &dyn Watch) -> Result<Vec<Tally>, PolicyError> {
        let first = self.next_episode();
        let tallies = match &mut self.mode {
            Mode::Plain { learner, worlds, next } => {
                let n_worlds = budget.saturating_sub(first).clamp(1, worlds.len() as u64);
                let tallies =
                    learn_episodes(&mut worlds[..n_worlds as usize], &mut **learner, self.seed, *next, watch)?;
                next.index += n_worlds;
                tallies
            }
            Mode::Meta(trainer) => trainer.round(budget, watch)?,
        };
        self.played = first + tallies.len() as u64;
        Ok(tallies)
    }

    /// Plays `episodes` more episodes, and hands `each` the tallies of those that were played side by side.
    ///
    /// Several calls learn what a single one would: a round that an earlier call cut short is played again, and only
    /// its new episodes are handed on.
    ///
    /// # Errors
    ///
    /// As [`Self::advance`].
    pub fn run(
        &mut self,
        episodes: u64,
        watch: &dyn Watch,
        mut each: impl FnMut(Vec<Tally>),
    ) -> Result<(), PolicyError> {
        let budget = self.played.saturating_add(episodes);
        while self.played < budget {
            let n_repeated = (self.played - self.next_episode()) as usize;
            each(self.advance(budget, watch)?.split_off(n_repeated));
        }
        Ok(())
    }

    /// What has been learned.
    ///
    /// # Errors
    ///
    /// If the learner keeps that to itself.
    pub fn weights(&self) -> Result<Weights, PolicyError> {
        match &self.mode {
            Mode::Plain { learner, .. } => Ok(learner.weights()?),
            Mode::Meta(trainer) => Ok(trainer.weights().clone()),
        }
    }

    /// The named tensors in each set of [`Self::weights`].
    pub fn weight_parts(&self) -> Vec<WeightPart> {
        match &self.mode {
            Mode::Plain { learner, .. } => learner.weight_parts(),
            Mode::Meta(trainer) => trainer.weight_parts().to_vec(),
        }
    }

    /// The frozen policy.
    ///
    /// # Errors
    ///
    /// If the recipe cannot make a learner from the meta loop's weights.
    pub fn into_policy(self) -> Result<Box<dyn Learner>, PolicyError> {
        match self.mode {
            Mode::Plain { mut learner, .. } => {
                learner.freeze();
                Ok(learner)
            }
            Mode::Meta(trainer) => {
                let experience =
                    Experience { slots: self.played * self.scenario.episode.slots as u64, is_adapted: false };
                Ok(self.recipe.frozen(self.scenario, trainer.weights(), experience, self.seed)?)
            }
        }
    }

    /// All that [`Self::restore`] needs to go on bit for bit.
    ///
    /// # Errors
    ///
    /// If the learner cannot be saved.
    pub fn save(&self) -> Result<Vec<u8>, PolicyError> {
        match &self.mode {
            Mode::Plain { learner, .. } => Ok(learner.save()?),
            Mode::Meta(trainer) => Ok(codec::encode(trainer.state())),
        }
    }

    /// Takes up what was saved after so many episodes.
    ///
    /// # Errors
    ///
    /// If the state does not fit the learner.
    pub fn restore(&mut self, saved: &[u8], episodes: u64) -> Result<(), PolicyError> {
        self.played = episodes;
        match &mut self.mode {
            Mode::Plain { learner, next, .. } => {
                learner.restore(saved)?;
                next.index = episodes;
            }
            Mode::Meta(trainer) => trainer.restore(codec::decode(saved)?),
        }
        Ok(())
    }
}
