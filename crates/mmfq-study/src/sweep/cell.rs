//! One policy in one scenario under one seed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use mmfq_env::Watch;
use mmfq_env::{Episode, InstructionSet, Policy, Scenario, Split};
use mmfq_env::{LearnError, Recipe, Start, Weights};
use mmfq_eval::{Evaluation, Training, evaluate_one};
use mmfq_eval::{Learning, Recorder, best_response};
use mmfq_meta::MetaSettings;
use serde::{Deserialize, Serialize};
use toml::Table;

use crate::run::sha256;
use crate::{Contender, Error};

/// One stretch of learning.
pub(super) struct Stage {
    pub recipe: Arc<dyn Recipe>,
    pub scenario: Scenario,
    pub meta: MetaSettings,
    pub episodes: u64,
    /// All but the seed that its weights depend on.
    pub identity: Table,
}

/// The weights of each pre-training and seed, which many cells may share.
pub(super) type Pretrained = Mutex<HashMap<(String, u64), Weights>>;

#[derive(Clone)]
pub(super) enum Player {
    Fixed(Arc<Contender>),
    Learner {
        /// Learning in another scenario, whose weights are then adapted.
        before: Option<Arc<Stage>>,
        stage: Arc<Stage>,
        /// Adaptation, where it is compared with learners that were pre-trained, so that all meet the same flights.
        split: Split,
    },
}

#[derive(Clone)]
pub(super) struct Cell {
    /// The hash of `settings`.
    pub id: String,
    /// All that the result depends on, as TOML.
    pub settings: String,
    /// Names it in messages.
    pub title: String,
    pub scenario: Scenario,
    pub player: Player,
    pub seed: u64,
    pub evaluation_episodes: u64,
    pub best_response_episodes: u64,
    /// How many such cells the memory holds.
    pub most_at_once: usize,
}

/// A cell that ran to its end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finished {
    /// The frozen policy on held-out episodes.
    pub evaluation: Evaluation,
    /// Absent for a policy that learns nothing.
    pub learning: Option<Learning>,
    /// A lower bound on what one pair gains by deviating, if that was asked for.
    pub best_response_gain: Option<f64>,
    /// The vector instructions that it ran on.
    pub instruction_set: String,
}

/// How a cell ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It ran to its end.
    Finished(Box<Finished>),
    /// Learning diverged, as it would again.
    Diverged(String),
    /// Something else went wrong, so a rerun tries again.
    Failed(String),
}

impl Cell {
    /// The name of the cell with some settings.
    pub fn id_of(settings: &str) -> String {
        sha256(settings.as_bytes())[..24].to_owned()
    }

    /// The slots that it simulates times its pairs, which its time follows.
    pub fn pair_slots(&self) -> u64 {
        let learned = |stage: &Stage| stage.episodes * stage.scenario.episode.slots as u64;
        let learning = match &self.player {
            Player::Fixed(_) => 0,
            Player::Learner { before, stage, .. } => before.as_deref().map_or(0, learned) + learned(stage),
        };
        let scoring = (self.evaluation_episodes + 3 * self.best_response_episodes) * self.scenario.episode.slots as u64;
        (learning + scoring).saturating_mul(self.scenario.swarm.pairs as u64)
    }

    /// Plays the cell. Gives nothing if the watch stopped it.
    pub fn play(&self, pretrained: &Pretrained, watch: &dyn Watch) -> Option<Outcome> {
        let _span = tracing::info_span!("cell", title = self.title).entered();
        // A user's learner may panic, and the other cells must go on.
        Some(match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.finish(pretrained, watch))) {
            Ok(Ok(finished)) => Outcome::Finished(Box::new(finished)),
            _ if watch.should_stop() => return None,
            Ok(Err(error @ Error::Learn(LearnError::Diverged { .. }))) => Outcome::Diverged(error.to_string()),
            Ok(Err(error)) => Outcome::Failed(error.to_string()),
            Err(panic) => {
                let message =
                    panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
                Outcome::Failed(format!("it panicked: {}", message.unwrap_or("no message")))
            }
        })
    }

    fn finish(&self, pretrained: &Pretrained, watch: &dyn Watch) -> Result<Finished, Error> {
        let (mut policy, learning): (Box<dyn Policy>, _) = match &self.player {
            Player::Fixed(contender) => (contender.policy(&self.scenario)?, None),
            Player::Learner { before, stage, split } => {
                let start = before.as_ref().map(|before| self.pretrain(before, pretrained, watch)).transpose()?;
                let (policy, learning) = self.learn(start, stage, *split, watch)?;
                (policy, Some(learning))
            }
        };
        let mut evaluation = evaluate_one(&mut *policy, &self.scenario, self.seed, self.evaluation_episodes, watch)?;
        if let Player::Fixed(contender) = &self.player {
            evaluation.unfinished = contender.unfinished();
        }
        let best_response_gain = match self.best_response_episodes {
            0 => None,
            episodes => Some(best_response::gain(&mut *policy, &self.scenario, self.seed, episodes, watch)?),
        };
        Ok(Finished { evaluation, learning, best_response_gain, instruction_set: InstructionSet::best().name().into() })
    }

    /// The weights, and the pair-slots that they cost.
    fn pretrain(&self, stage: &Stage, pretrained: &Pretrained, watch: &dyn Watch) -> Result<(Weights, u64), Error> {
        let (key, cache) = ((stage.identity.to_string(), self.seed), || {
            pretrained.lock().expect("no thread panics while it holds the lock")
        });
        let known = cache().get(&key).cloned();
        let weights = if let Some(weights) = known {
            watch.advance(stage.episodes * stage.scenario.episode.slots as u64);
            weights
        } else {
            let mut training = Training::new(&*stage.recipe, &stage.scenario, &stage.meta, self.seed)?;
            training.run(stage.episodes, watch, drop)?;
            let weights = training.weights()?;
            cache().insert(key, weights.clone());
            weights
        };
        let samples = |index| {
            stage
                .meta
                .family
                .draw(&stage.scenario, self.seed, Episode::training(index))
                .map(|task| task.swarm.pairs as u64 * task.episode.slots as u64)
        };
        Ok((weights, (0..stage.episodes).map(samples).sum::<Result<_, _>>()?))
    }

    fn learn(
        &self,
        start: Option<(Weights, u64)>,
        stage: &Stage,
        split: Split,
        watch: &dyn Watch,
    ) -> Result<(Box<dyn Policy>, Learning), Error> {
        let (recipe, scenario, (weights, samples_before)) = (&*stage.recipe, &stage.scenario, start.unzip());
        let mut training = match &weights {
            Some(weights) => Training::plain(recipe, scenario, Start::Adapt(weights), split, self.seed)?,
            None => Training::on(split, recipe, scenario, &stage.meta, self.seed)?,
        };
        let mut recorder = Recorder::default();
        training.run(stage.episodes, watch, |round| recorder.add(&round))?;
        Ok((training.into_policy()?, recorder.finish(samples_before.unwrap_or(0))))
    }
}
