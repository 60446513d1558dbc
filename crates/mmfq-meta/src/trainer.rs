//! The meta loop on radio episodes: each episode is one task.

use mmfq_env::{Episode, PolicyError, Scenario, Tally, World};
use mmfq_qnet::{LearnError, Learner, Recipe, Start, Weights};
use serde::{Deserialize, Serialize};

use crate::{Data, MetaLoop, MetaSettings, NotFinite, Task};

/// Called after every slot, on any thread. An error stops the work.
type AfterSlot<'a> = &'a (dyn Fn() -> Result<(), PolicyError> + Sync);

/// All that a [`MetaTrainer`] needs to go on.
///
/// It stands at the end of the last whole round. A short last round is played again if the run is extended, so the
/// result never depends on where a run was cut.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MetaState {
    episodes: u64,
    meta_loop: MetaLoop,
}

impl MetaState {
    /// The episodes of all whole rounds.
    pub fn episodes(&self) -> u64 {
        self.episodes
    }
}

/// Learns one start from rounds of episodes.
pub struct MetaTrainer<'a> {
    recipe: &'a dyn Recipe,
    scenario: &'a Scenario,
    settings: MetaSettings,
    seed: u64,
    state: MetaState,
    weights: Weights,
}

impl<'a> MetaTrainer<'a> {
    /// Begins from the recipe's untrained weights.
    ///
    /// # Errors
    ///
    /// If the settings are out of range, or the recipe's learners give no gradients.
    pub fn new(
        recipe: &'a dyn Recipe,
        scenario: &'a Scenario,
        settings: &MetaSettings,
        seed: u64,
    ) -> Result<Self, PolicyError> {
        settings.check()?;
        settings.family.check(scenario)?;
        let mut learner = recipe.learner(scenario, Start::Fresh, seed, Episode::training(0))?;
        learner.differentiable().ok_or(NO_GRADIENTS)?;
        let mut weights = learner.weights()?;
        weights.values.truncate(weights.values.len() / weights.sets);
        weights.sets = 1;
        let state = MetaState { episodes: 0, meta_loop: MetaLoop::new(weights.values.clone()) };
        Ok(Self { recipe, scenario, settings: settings.clone(), seed, state, weights })
    }

    /// What to save.
    pub fn state(&self) -> &MetaState {
        &self.state
    }

    /// Goes on from a saved state.
    pub fn restore(&mut self, state: MetaState) {
        self.weights.values = state.meta_loop.start().to_vec();
        self.state = state;
    }

    /// The start that has been learned: one set, whoever will own the weights later.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// Plays the next round, but no episode past `budget` in all, and returns each episode's tally.
    ///
    /// # Errors
    ///
    /// Divergence, or the error that `after_slot` returns. The state is then as before the round.
    pub fn round(&mut self, budget: u64, after_slot: AfterSlot) -> Result<Vec<Tally>, PolicyError> {
        let (first, whole) = (self.state.episodes, self.state.episodes + self.settings.tasks_per_round);
        let mut tasks =
            (first..whole.min(budget)).map(|index| self.task(index, after_slot)).collect::<Result<Vec<_>, _>>()?;
        let mut meta_loop = self.state.meta_loop.clone();
        let slot = first * self.scenario.episode.slots as u64;
        let diverged = |error: PolicyError| match error.is::<NotFinite>() {
            true => LearnError::Diverged { slot, symptom: error.to_string(), key: "meta.outer_rate" }.into(),
            false => error,
        };
        while meta_loop.step(&self.settings, &mut tasks).map_err(diverged)? {}
        self.weights.values = meta_loop.start().to_vec();
        if whole <= budget {
            self.state = MetaState { episodes: whole, meta_loop };
        }
        Ok(tasks.into_iter().map(|task| task.tally).collect())
    }

    fn task<'b>(&self, index: u64, after_slot: AfterSlot<'b>) -> Result<EpisodeTask<'b>, PolicyError> {
        let episode = Episode::training(index);
        let scenario = self.settings.family.draw(self.scenario, self.seed, episode)?;
        let start = Start::Task { slots_before: index * scenario.episode.slots as u64 };
        let learner = self.recipe.learner(&scenario, start, self.seed, episode)?;
        let mut world = World::new(&scenario);
        world.reset_for(learner.needs(), self.seed, episode);
        Ok(EpisodeTask {
            copies: learner.weights()?.sets,
            owed: self.settings.inner_steps + 1,
            world,
            learner,
            tally: Tally::default(),
            after_slot,
        })
    }
}

const NO_GRADIENTS: LearnError = LearnError::Unable("give gradients to the meta loop; set `meta.method` to \"none\"");

struct EpisodeTask<'a> {
    world: World,
    learner: Box<dyn Learner>,
    copies: usize,
    /// Gradients that it still owes before it has served one outer step.
    owed: usize,
    tally: Tally,
    after_slot: AfterSlot<'a>,
}

impl Task for EpisodeTask<'_> {
    fn copies(&self) -> usize {
        self.copies
    }

    /// Support and query are separate draws from the task's replay, with slots played under `weights` before each.
    fn gradient(&mut self, _: Data, weights: &[f32], gradient: &mut [f32]) -> Result<bool, PolicyError> {
        self.learner.differentiable().ok_or(NO_GRADIENTS)?.set_weights(weights)?;
        let mut is_due = false;
        while !is_due && !self.world.observation().is_last() {
            self.tally.add(self.world.step_with(&mut *self.learner)?);
            (self.after_slot)()?;
            is_due = self
                .learner
                .differentiable()
                .ok_or(NO_GRADIENTS)?
                .remember(self.world.outcome(), self.world.observation())?;
        }
        // An episode too short for one outer step completes it from replay, or it would teach nothing.
        if !is_due && self.owed == 0 {
            return Ok(false);
        }
        self.owed = self.owed.saturating_sub(1);
        self.learner.differentiable().ok_or(NO_GRADIENTS)?.gradient(gradient).map(|()| true)
    }
}
