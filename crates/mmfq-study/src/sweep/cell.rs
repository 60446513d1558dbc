//! One policy in one scenario under one seed.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use mmfq_env::{Episode, InstructionSet, LearnError, Needs, Policy, Scenario, Split, Tally, Watch};
use mmfq_eval::{Evaluation, HeldOutSettings, Learning, Recorder, best_response, evaluate_one};
use mmfq_keys::{covers, lookup};
use toml::{Table, Value};

use super::demands::{Demands, Sense};
use super::ending::{CellEnding, CellScores};
use super::kept::{self, PRETRAINING};
use crate::contender::Contender;
use crate::error::Error;
use crate::run::{Beginning, Run, sha256};
use crate::settings::Settings;

/// One stretch of learning: a cell's own, or its pre-training.
pub(super) struct Stage {
    pub settings: Settings,
    /// All but the seed that its weights depend on.
    pub identity: Table,
}

impl Stage {
    fn slots(&self) -> u64 {
        self.settings.learner.episodes * self.settings.scenario.episode.slots as u64
    }

    /// The pair-slots that it simulates. Under the meta loop, the tasks may differ in size.
    fn samples(&self, seed: u64, split: Split) -> Result<u64, Error> {
        let Settings { scenario, learner, .. } = &self.settings;
        let of_episode = |index: u64| {
            let task = learner.meta.family.draw(scenario, seed, Episode { split, index })?;
            Ok(task.swarm.pairs as u64 * task.episode.slots as u64)
        };
        (0..learner.episodes).map(of_episode).sum()
    }
}

/// The runs of pre-training by their identity and seed, since many cells may share one. They lack the learner's state,
/// which is far larger than its weights.
#[derive(Default)]
pub(super) struct PretrainedRuns(Mutex<HashMap<(String, u64), Arc<Run>>>);

impl PretrainedRuns {
    fn get_or_train(&self, stage: &Stage, seed: u64, watch: &dyn Watch) -> Result<Arc<Run>, Error> {
        let runs = || self.0.lock().expect("no thread panics while it holds the lock");
        let key = (stage.identity.to_string(), seed);
        if let Some(run) = runs().get(&key) {
            watch.advance(stage.slots());
            return Ok(run.clone());
        }
        let beginning = Beginning { settings: &stage.settings, parent: None, split: Split::Training, seed };
        let mut training = beginning.training()?;
        let mut history = Vec::new();
        training.run(stage.settings.learner.episodes, watch, |round| history.extend(round.iter().map(Tally::means)))?;
        let run = Arc::new(beginning.run(&training, history)?);
        runs().insert(key, run.clone());
        Ok(run)
    }
}

/// How a cell comes by the policy that it scores.
#[derive(Clone)]
pub(super) enum Player {
    /// A policy that is scored as it is.
    Fixed(Arc<Contender>),
    /// A policy that learns first.
    Learner {
        /// Learning in another scenario, whose weights are then adapted.
        pretraining: Option<Arc<Stage>>,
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
    /// Whether it leaves a run folder. That changes no result, and so is no part of its id.
    pub keeps_policy: bool,
    /// Whether it records its time, which is no part of its id either.
    pub is_timed: bool,
    /// Its scores, if they come with mmfq and may be taken.
    pub shipped: Option<Arc<CellScores>>,
    /// How many such cells the memory holds.
    pub most_at_once: usize,
}

impl Cell {
    /// The name of the cell with some settings.
    pub fn id_of(settings: &str) -> String {
        sha256(settings.as_bytes())[..24].to_owned()
    }

    /// The value that one of its policy's keys has. Under pre-training, that is where the keys of learning act.
    pub fn value_of(&self, key: &str) -> Option<Value> {
        let value = match &self.player {
            Player::Fixed(contender) => lookup(&contender.identity, key),
            Player::Learner { pretraining: Some(before), .. } if !covers("adapt", key) => {
                before.settings.learner.get(key)
            }
            Player::Learner { stage, .. } => stage.settings.learner.get(key),
        };
        value.cloned()
    }

    /// When it scores its learner along the way, if it has one.
    pub fn held_out(&self) -> Option<&HeldOutSettings> {
        match &self.player {
            Player::Learner { stage, .. } => Some(&stage.settings.learner.held_out),
            Player::Fixed(_) => None,
        }
    }

    /// The slots that it simulates times its pairs, which its time follows.
    pub fn pair_slots(&self) -> u64 {
        let learning = match &self.player {
            Player::Fixed(_) => 0,
            Player::Learner { pretraining, stage, .. } => {
                pretraining.as_deref().map_or(0, Stage::slots) + stage.slots()
            }
        };
        let scoring = (self.evaluation_episodes + best_response::episodes_played(self.best_response_episodes))
            * self.scenario.episode.slots as u64;
        (learning + scoring).saturating_mul(self.scenario.swarm.pairs as u64)
    }

    /// Plays the cell. Gives nothing if the watch stopped it.
    pub fn play(&self, sweep_folder: &Path, pretrained: &PretrainedRuns, watch: &dyn Watch) -> Option<CellEnding> {
        let _span = tracing::info_span!("cell", title = self.title).entered();
        // A user's learner may panic, and the other cells must go on.
        Some(match catch_unwind(AssertUnwindSafe(|| self.score(sweep_folder, pretrained, watch))) {
            Ok(Ok(scores)) => {
                tracing::info!(reward = scores.evaluation.mean.reward, id = self.id, "scored");
                CellEnding::Finished(Box::new(scores))
            }
            _ if watch.should_stop() => return None,
            Ok(Err(error @ Error::Learn(LearnError::Diverged { .. }))) => CellEnding::Diverged(error.to_string()),
            Ok(Err(error)) => CellEnding::Failed(error.to_string()),
            Err(panic) => {
                let formatted = panic.downcast_ref::<String>().map(String::as_str);
                let message = formatted.or_else(|| panic.downcast_ref().copied());
                CellEnding::Failed(format!("it panicked: {}", message.unwrap_or("no message")))
            }
        })
    }

    fn score(&self, sweep_folder: &Path, pretrained: &PretrainedRuns, watch: &dyn Watch) -> Result<CellScores, Error> {
        let run_folder = sweep_folder.join(kept::folder_of(&self.id));
        let began = Instant::now();
        let mut samples = 0;
        let (mut policy, learning, needs_while_learning) = match &self.player {
            Player::Fixed(contender) => (contender.policy(&self.scenario)?, None, Needs::default()),
            Player::Learner { pretraining, stage, split } => {
                let mut parent = None;
                let mut samples_before = 0;
                if let Some(pretraining) = pretraining {
                    let run = parent.insert(pretrained.get_or_train(pretraining, self.seed, watch)?);
                    samples_before = pretraining.samples(self.seed, Split::Training)?;
                    if self.keeps_policy {
                        // The cached run may be another cell's, which differs from this one in keys that do not act.
                        let mut own = Run::clone(run);
                        own.settings = pretraining.settings.to_table().to_string();
                        kept::write(&run_folder.join(PRETRAINING), &own, &pretraining.settings)?;
                    }
                }
                let beginning =
                    Beginning { settings: &stage.settings, parent: parent.as_deref(), split: *split, seed: self.seed };
                let (policy, learning, needs) = self.learn(beginning, &run_folder, watch)?;
                samples = samples_before + stage.samples(self.seed, *split)?;
                (policy, Some(Learning { samples_before, ..learning }), needs)
            }
        };
        let mut evaluation = evaluate_one(&mut *policy, &self.scenario, self.seed, self.evaluation_episodes, watch)?;
        let demands = Demands {
            samples,
            seconds: self.is_timed.then(|| began.elapsed().as_secs_f64()),
            senses: Sense::of(&*policy, needs_while_learning),
        };
        match &self.player {
            Player::Fixed(contender) => evaluation.unfinished = contender.unfinished(),
            Player::Learner { stage, .. } => self.warn_if_kept_differs(stage, &run_folder, &evaluation, watch)?,
        }
        let best_response_curve = match self.best_response_episodes {
            0 => Vec::new(),
            episodes => best_response::gains(&mut *policy, &self.scenario, self.seed, episodes, watch)?,
        };
        Ok(CellScores {
            evaluation,
            learning,
            best_response_gain: best_response_curve.last().map(|&(_, gain)| gain),
            best_response_curve,
            instruction_set: InstructionSet::best().name().into(),
            demands: Some(demands),
            is_shipped: false,
        })
    }

    /// Learns, keeps the run if that is asked for, and gives the frozen policy with what it needed while it learned.
    fn learn(
        &self,
        beginning: Beginning,
        run_folder: &Path,
        watch: &dyn Watch,
    ) -> Result<(Box<dyn Policy>, Learning, Needs), Error> {
        let mut training = beginning.training()?;
        let mut recorder = Recorder::default();
        let mut history = Vec::new();
        training.run(beginning.settings.learner.episodes, watch, |round| {
            recorder.add(&round);
            history.extend(round.iter().map(Tally::means));
        })?;
        if self.keeps_policy {
            let mut run = beginning.run(&training, history)?;
            run.take_state_of(&training)?;
            kept::write(run_folder, &run, beginning.settings)?;
        }
        let held_out_curve = training.held_out_scores().iter().map(|score| (score.slots, score.mean.reward)).collect();
        let needs = training.needs();
        Ok((training.into_policy()?, Learning { held_out_curve, ..recorder.finish(0) }, needs))
    }

    /// A cell scores the learner itself, and `evaluate` a fresh one from its weights in each episode. A learner of the
    /// user's own may hold more than its weights, so its kept run is scored too.
    fn warn_if_kept_differs(
        &self,
        stage: &Stage,
        run_folder: &Path,
        of_cell: &Evaluation,
        watch: &dyn Watch,
    ) -> Result<(), Error> {
        let learner = &stage.settings.learner;
        if !self.keeps_policy || learner.version.is_none() {
            return Ok(());
        }
        let run = Run::open(run_folder)?;
        if run.history.len() as u64 != learner.episodes {
            return Ok(());
        }
        let kept = Contender::of_run(learner, run);
        let of_kept = kept.evaluate(&self.scenario, self.seed, self.evaluation_episodes, watch)?;
        if of_kept.mean != of_cell.mean {
            tracing::warn!(
                "{} scores {} where its cell scored {}: the frozen `{}` depends on more than its `weights`",
                run_folder.display(),
                of_kept.mean.reward,
                of_cell.mean.reward,
                learner.name
            );
        }
        Ok(())
    }
}
