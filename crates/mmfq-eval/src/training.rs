//! Training in memory, with or without the meta loop. Run folders and sweeps both drive this.

use mmfq_env::{Episode, Scenario, Split, Tally, World};
use mmfq_meta::{MetaSettings, MetaTrainer, Method};
use mmfq_qnet::{Learner, Recipe, Start, Weights, codec, learn_episode};

use crate::watch::tick;
use crate::{Error, Watch};

enum Mode<'a> {
    Plain { learner: Box<dyn Learner>, world: Box<World>, next: Episode },
    Meta(Box<MetaTrainer<'a>>),
}

/// A learner on its way through numbered episodes.
pub struct Training<'a> {
    recipe: &'a dyn Recipe,
    scenario: &'a Scenario,
    seed: u64,
    mode: Mode<'a>,
}

impl<'a> Training<'a> {
    /// Learns from scratch, under the meta loop unless its method is `none`.
    ///
    /// # Errors
    ///
    /// If the recipe cannot make such a learner.
    pub fn new(recipe: &'a dyn Recipe, scenario: &'a Scenario, meta: &MetaSettings, seed: u64) -> Result<Self, Error> {
        if meta.method == Method::None {
            return Self::plain(recipe, scenario, Start::Fresh, Split::Training, seed);
        }
        Ok(Self { recipe, scenario, seed, mode: Mode::Meta(Box::new(MetaTrainer::new(recipe, scenario, meta, seed)?)) })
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
    ) -> Result<Self, Error> {
        let next = Episode { split, index: 0 };
        let learner = recipe.learner(scenario, start, seed, next)?;
        Ok(Self { recipe, scenario, seed, mode: Mode::Plain { learner, world: Box::new(World::new(scenario)), next } })
    }

    /// The number of the first episode that [`Self::advance`] will play.
    pub fn next_episode(&self) -> u64 {
        match &self.mode {
            Mode::Plain { next, .. } => next.index,
            Mode::Meta(trainer) => trainer.state().episodes(),
        }
    }

    /// Plays one episode, or one round of the meta loop that stops short of episode `budget`.
    ///
    /// # Errors
    ///
    /// If learning diverges, or the watch stops it. Do not go on after an error.
    pub fn advance(&mut self, budget: u64, watch: &dyn Watch) -> Result<Vec<Tally>, Error> {
        match &mut self.mode {
            Mode::Plain { learner, world, next } => {
                let tally = learn_episode(world, &mut **learner, self.seed, *next, || tick(watch))?;
                next.index += 1;
                Ok(vec![tally])
            }
            Mode::Meta(trainer) => Ok(trainer.round(budget, &|| tick(watch))?),
        }
    }

    /// Plays `episodes` episodes from the start, and hands `each` the tallies of those that were played side by side.
    ///
    /// # Errors
    ///
    /// As [`Self::advance`].
    pub fn run(&mut self, episodes: u64, watch: &dyn Watch, mut each: impl FnMut(Vec<Tally>)) -> Result<(), Error> {
        let mut done = 0;
        while done < episodes {
            let tallies = self.advance(episodes, watch)?;
            done += tallies.len() as u64;
            each(tallies);
        }
        Ok(())
    }

    /// What has been learned.
    ///
    /// # Errors
    ///
    /// If the learner keeps that to itself.
    pub fn weights(&self) -> Result<Weights, Error> {
        match &self.mode {
            Mode::Plain { learner, .. } => Ok(learner.weights()?),
            Mode::Meta(trainer) => Ok(trainer.weights().clone()),
        }
    }

    /// The frozen policy.
    ///
    /// # Errors
    ///
    /// If the recipe cannot make a learner from the meta loop's weights.
    pub fn into_policy(self) -> Result<Box<dyn Learner>, Error> {
        let mut learner = match self.mode {
            Mode::Plain { learner, .. } => learner,
            Mode::Meta(trainer) => {
                self.recipe.learner(self.scenario, Start::Adapt(trainer.weights()), self.seed, Episode::training(0))?
            }
        };
        learner.freeze();
        Ok(learner)
    }

    pub(crate) fn save(&self) -> Result<Vec<u8>, Error> {
        match &self.mode {
            Mode::Plain { learner, .. } => Ok(learner.save()?),
            Mode::Meta(trainer) => Ok(codec::encode(trainer.state())),
        }
    }

    pub(crate) fn restore(&mut self, saved: &[u8], episodes: u64) -> Result<(), Error> {
        match &mut self.mode {
            Mode::Plain { learner, next, .. } => {
                learner.restore(saved)?;
                next.index = episodes;
            }
            Mode::Meta(trainer) => trainer.restore(codec::decode(saved).map_err(|error| Error::Policy(error.into()))?),
        }
        Ok(())
    }
}
