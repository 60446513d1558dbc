//! Training in memory, with or without the meta loop. Run folders and sweeps both drive this.

use mmfq_env::{Episode, Needs, PolicyError, Scenario, Split, Tally, Watch, World};
use mmfq_env::{
    Experience, Learner, Recipe, Start, WeightPart, Weights, codec, learn_episodes, learn_observed, within,
};
use mmfq_meta::{MetaSettings, MetaTrainer, Method};

use crate::evaluation::evaluate_one;
use crate::held_out::{HeldOutScore, HeldOutSettings, Uncounted};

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
    is_adapted: bool,
    held_out: HeldOutSettings,
    held_out_scores: Vec<HeldOutScore>,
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
        Ok(Self::begin(recipe, scenario, seed, Mode::Meta(Box::new(trainer))))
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
        let is_adapted = matches!(start, Start::Adapt(_));
        Ok(Self { is_adapted, ..Self::begin(recipe, scenario, seed, Mode::Plain { learner, worlds, next }) })
    }

    fn begin(recipe: &'a dyn Recipe, scenario: &'a Scenario, seed: u64, mode: Mode<'a>) -> Self {
        let held_out = HeldOutSettings::default();
        Self { recipe, scenario, seed, played: 0, mode, is_adapted: false, held_out, held_out_scores: Vec::new() }
    }

    /// Scores the frozen policy as it goes, on the first episodes that [`crate::evaluate`] plays under its seed. A run
    /// that is to be [restored](Self::restore) passes the scores that it has.
    pub fn with_held_out(self, held_out: HeldOutSettings, so_far: Vec<HeldOutScore>) -> Self {
        Self { held_out, held_out_scores: so_far, ..self }
    }

    /// The scores that [`Self::with_held_out`] asked for, so far.
    pub fn held_out_scores(&self) -> &[HeldOutScore] {
        &self.held_out_scores
    }

    /// The extras that its learner uses while it learns.
    pub fn needs(&self) -> Needs {
        match &self.mode {
            Mode::Plain { learner, .. } => learner.needs(),
            Mode::Meta(trainer) => trainer.needs(),
        }
    }

    fn slots_played(&self) -> u64 {
        self.played * self.scenario.episode.slots as u64
    }

    /// Scores a copy of the weights as they are after some slots, so that the learner itself is untouched.
    fn scorer<'w>(
        &self,
        watch: &'w dyn Watch,
    ) -> impl Fn(u64, Weights) -> Result<HeldOutScore, PolicyError> + use<'a, 'w> {
        let Self { recipe, scenario, seed, is_adapted, .. } = *self;
        let episodes = self.held_out.held_out_episodes;
        move |slots, weights| {
            let mut policy = recipe.frozen(scenario, &weights, Experience { slots, is_adapted }, seed)?;
            let evaluation = evaluate_one(&mut *policy, scenario, seed, episodes, &Uncounted(watch))?;
            Ok(HeldOutScore { slots, mean: evaluation.mean })
        }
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
        let episode_slots = self.scenario.episode.slots as u64;
        let (held_out, score) = (self.held_out.clone(), self.scorer(watch));
        let is_due = |after: u64, by: u64| held_out.is_due(after, by, episode_slots);
        // A round that was cut short is played again, and so is its score. One that was taken only because the run
        // ended there goes too, so that a run that is extended equals one that was planned so.
        self.held_out_scores.retain(|score| score.slots <= first * episode_slots);
        self.held_out_scores.dedup_by(|later, earlier| !is_due(earlier.slots, later.slots));
        if held_out.is_on() && self.held_out_scores.is_empty() {
            self.held_out_scores.push(score(self.slots_played(), self.weights()?)?);
        }
        let tallies = match &mut self.mode {
            Mode::Plain { learner, worlds, next } => {
                let n_worlds = budget.saturating_sub(first).clamp(1, worlds.len() as u64);
                let score_if_due = |learner: &dyn Learner, slot: u64| {
                    let slots = first * episode_slots + slot;
                    if slot < episode_slots && held_out.held_out_slots.contains(&slots) {
                        self.held_out_scores.push(score(slots, learner.weights()?)?);
                    }
                    Ok(())
                };
                let tallies = match learner.batched() {
                    Some(_) => {
                        learn_episodes(&mut worlds[..n_worlds as usize], &mut **learner, self.seed, *next, watch)?
                    }
                    None => {
                        vec![learn_observed(&mut worlds[0], &mut **learner, self.seed, *next, watch, score_if_due)?]
                    }
                };
                next.index += n_worlds;
                tallies
            }
            Mode::Meta(trainer) => trainer.round(budget, watch)?,
        };
        self.played = first + tallies.len() as u64;
        let last_scored = self.held_out_scores.last().map(|score| score.slots);
        if last_scored.is_some_and(|last| is_due(last, self.slots_played()) || self.played >= budget) {
            self.held_out_scores.push(score(self.slots_played(), self.weights()?)?);
        }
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
        let experience = Experience { slots: self.slots_played(), is_adapted: self.is_adapted };
        match self.mode {
            Mode::Plain { mut learner, .. } => {
                learner.freeze();
                Ok(learner)
            }
            Mode::Meta(trainer) => Ok(self.recipe.frozen(self.scenario, trainer.weights(), experience, self.seed)?),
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
