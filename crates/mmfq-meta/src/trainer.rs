//! The meta loop on radio episodes: each episode is one task.

use std::ops::ControlFlow;

use mmfq_env::{Episode, Footprint, Needs, PolicyError, Scenario, SettingsError, Split, Tally, Watch, World};
use mmfq_env::{LearnError, Learner, Recipe, Start, WeightPart, Weights};
use mmfq_keys::{Keys, invalid};
use serde::{Deserialize, Serialize};

use crate::meta_loop::{Data, MetaLoop, Task};
use crate::settings::MetaSettings;
use crate::varied_keys::SECTION;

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
    split: Split,
    state: MetaState,
    weights: Weights,
    weight_parts: Vec<WeightPart>,
    needs: Needs,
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
        settings.check_ranges("meta")?;
        Self::footprint(recipe, scenario, settings)?.check("the learner")?;
        let mut learner = recipe.learner(scenario, Start::Fresh, seed, Episode::training(0))?;
        learner.differentiable().ok_or(NO_GRADIENTS)?;
        let mut weights = learner.weights()?;
        weights.values.truncate(weights.values.len() / weights.sets);
        weights.sets = 1;
        check_tasks_share_weights(recipe, &settings.family.extremes(scenario)?, &weights)?;
        let state = MetaState { episodes: 0, meta_loop: MetaLoop::new(weights.values.clone()) };
        Ok(Self {
            recipe,
            scenario,
            settings: settings.clone(),
            seed,
            split: Split::Training,
            state,
            weights,
            weight_parts: learner.weight_parts(),
            needs: learner.needs(),
        })
    }

    /// The extras that each task's learner uses.
    pub fn needs(&self) -> Needs {
        self.needs
    }

    /// The most memory that a round holds.
    ///
    /// # Errors
    ///
    /// If the family holds a task that cannot be played.
    pub fn footprint(
        recipe: &dyn Recipe,
        scenario: &Scenario,
        settings: &MetaSettings,
    ) -> Result<Footprint, SettingsError> {
        let tasks = settings.family.extremes(scenario)?;
        let of_tasks = tasks.iter().map(|task| recipe.footprint(task));
        let largest = of_tasks.max_by(|a, b| a.bytes().total_cmp(&b.bytes())).unwrap_or_default();
        let of_the_others = largest.bytes() * (settings.tasks_per_round - 1) as f64;
        // Where one task is too large already, fewer tasks are no mend.
        let is_one_too_many = largest.bytes() > Footprint::MAX_BYTES;
        Ok(if is_one_too_many { largest } else { largest.with("meta.tasks_per_round", of_the_others) })
    }

    /// Plays the episodes of another split, to meet the same flights as learners that it is compared with.
    pub fn on(self, split: Split) -> Self {
        Self { split, ..self }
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

    /// The named tensors in those weights.
    pub fn weight_parts(&self) -> &[WeightPart] {
        &self.weight_parts
    }

    /// Plays the next round, but no episode past `budget` in all, and returns each episode's tally.
    ///
    /// # Errors
    ///
    /// Divergence, or [`mmfq_env::Stopped`]. The state is then as before the round.
    pub fn round(&mut self, budget: u64, watch: &dyn Watch) -> Result<Vec<Tally>, PolicyError> {
        let first = self.state.episodes;
        let end_of_round = first + self.settings.tasks_per_round;
        let indices = first..end_of_round.min(budget);
        let _span = tracing::info_span!("round", number = first / self.settings.tasks_per_round).entered();
        let slot = first * self.scenario.episode.slots as u64;
        let start = Start::Task { slots_before: slot, side_by_side: indices.clone().count() as u64 };
        let mut tasks = indices.map(|index| self.task(index, start, watch)).collect::<Result<Vec<_>, _>>()?;
        let mut meta_loop = self.state.meta_loop.clone();
        let diverged = |mut error: PolicyError| {
            if let PolicyError::Learn(LearnError::Diverged { slot: reported, .. }) = &mut error {
                *reported = slot.max(*reported);
            }
            error
        };
        while meta_loop.step(&self.settings, &mut tasks).map_err(diverged)? {}
        self.weights.values = meta_loop.start().to_vec();
        if end_of_round <= budget {
            self.state = MetaState { episodes: end_of_round, meta_loop };
        }
        for task in &tasks {
            task.span.in_scope(|| task.tally.log());
        }
        Ok(tasks.into_iter().map(|task| task.tally).collect())
    }

    fn task<'b>(&self, index: u64, start: Start, watch: &'b dyn Watch) -> Result<EpisodeTask<'b>, PolicyError> {
        let episode = Episode { split: self.split, index };
        let scenario = self.settings.family.draw(self.scenario, self.seed, episode)?;
        let learner = self.recipe.learner(&scenario, start, self.seed, episode)?;
        let mut world = World::new(&scenario);
        world.reset_for(learner.needs(), self.seed, episode);
        Ok(EpisodeTask {
            copies: learner.weights()?.sets,
            n_gradients_owed: self.settings.gradients_in_a_step(),
            world,
            learner,
            tally: Tally::default(),
            span: episode.span(),
            watch,
        })
    }
}

/// One start serves all tasks, so it must fit those that have other jammers or power levels than the scenario.
fn check_tasks_share_weights(recipe: &dyn Recipe, tasks: &[Scenario], start: &Weights) -> Result<(), PolicyError> {
    let mut known = vec![(start.sizes.jammers, start.sizes.power_levels)];
    for task in tasks {
        let counts = (task.jammers.count, task.n_power_levels());
        if !known.contains(&counts) {
            known.push(counts);
            let unfit =
                |error| invalid(SECTION, format!("holds a task that cannot share the others' weights: {error}"));
            recipe.learner(task, Start::Adapt(start), 0, Episode::training(0)).map_err(unfit)?;
        }
    }
    Ok(())
}

const NO_GRADIENTS: LearnError = LearnError::Unable("give gradients to the meta loop; set `meta.method` to \"none\"");

/// One episode with a learner of its own, played a stretch at a time as the loop asks for gradients.
struct EpisodeTask<'a> {
    world: World,
    learner: Box<dyn Learner>,
    copies: usize,
    /// The gradients that it must still give to complete its first outer step.
    n_gradients_owed: usize,
    tally: Tally,
    /// The episode's span, which lies within the round's on whichever thread the task is played.
    span: tracing::Span,
    watch: &'a dyn Watch,
}

impl Task for EpisodeTask<'_> {
    fn copies(&self) -> usize {
        self.copies
    }

    fn forget(&mut self) -> Result<(), PolicyError> {
        self.learner.differentiable().ok_or(NO_GRADIENTS)?.forget()
    }

    fn restrict_to_adapted(&mut self, gradient: &mut [f32]) {
        self.learner.differentiable().into_iter().for_each(|learner| learner.restrict_to_adapted(gradient));
    }

    /// Plays under `weights` until the learner's next update is due, and takes the gradient that it would.
    fn gradient(&mut self, _: Data, weights: &[f32], gradient: &mut [f32]) -> Result<bool, PolicyError> {
        let _span = self.span.enter();
        self.learner.differentiable().ok_or(NO_GRADIENTS)?.set_weights(weights)?;
        let until_due = |learner: &mut (dyn Learner + 'static), world: &World| {
            let is_due =
                learner.differentiable().ok_or(NO_GRADIENTS)?.remember(world.outcome(), world.observation())?;
            Ok(if is_due { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        };
        let is_due = self.world.play_on(&mut *self.learner, &mut self.tally, self.watch, until_due)?.is_break();
        // An episode too short for one outer step completes it from replay, or it would teach nothing.
        if !is_due && self.n_gradients_owed == 0 {
            return Ok(false);
        }
        self.n_gradients_owed = self.n_gradients_owed.saturating_sub(1);
        self.learner.differentiable().ok_or(NO_GRADIENTS)?.gradient(gradient).map(|()| true)
    }
}
