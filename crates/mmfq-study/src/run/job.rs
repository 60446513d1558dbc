//! `train` and `adapt`: learning into a run folder.

use std::path::Path;
use std::time::{Duration, Instant};

use mmfq_env::codec::FORMAT_VERSION;
use mmfq_env::{InstructionSet, LearnError, Split, Tally, Watch};
use mmfq_eval::Training;
use mmfq_keys::{Audit, Layers, covers, invalid, is_same_value};

use super::beginning::{Beginning, weight_parts};
use super::checkpoint::Run;
use super::files;
use super::live_curves::LiveCurves;
use super::record::Record;
use super::resume;
use crate::store::Lock;
use crate::{Error, METHOD_VERSION, Registry, Settings, VERSION};

/// A checkpoint follows the first episode that ends this long after the last one.
const SAVE_EVERY: Duration = Duration::from_secs(1);
/// Checkpoints are spaced further where saving would take more than one part in this many of the time.
const WORK_PER_SAVE: u32 = 50;

/// Where and how a run is made.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The learners that may be named.
    pub registry: &'a Registry,
    /// The run folder.
    pub out: &'a Path,
    /// If not given: that of the run being resumed or repeated, or else 0.
    pub seed: Option<u64>,
    /// Whether to go on with a run that the folder holds. An empty folder starts one either way.
    pub resume: bool,
    /// Draws `curve.svg` from the episodes so far, as `mmfq_report::run_curve` does. Without it there is no such file.
    pub draw_curve: Option<fn(&Run) -> String>,
    /// Is told of each slot.
    pub watch: &'a dyn Watch,
}

/// A run that has had all its episodes.
pub struct Finished {
    /// The run, as its folder holds it.
    pub run: Run,
    /// What it was made with.
    pub settings: Settings,
}

/// Trains from scratch until the run has `train.episodes` episodes. `algorithm` is short for `train.algorithm`; a run
/// that is resumed keeps its own unless another is named.
///
/// # Errors
///
/// If a key cannot be used or a change has no effect; if the folder is locked, holds a run that is not to be resumed
/// or has other settings, or cannot be written; if learning diverges; or if the watch stops it. The weights of the last
/// checkpoint stay as they were.
pub fn train(given: &Layers, algorithm: Option<&str>, job: Job) -> Result<Finished, Error> {
    const KEY: &str = "train.algorithm";
    let record = Record::of_file(given)?.for_parent(None).map_err(|error| given.blame(error))?;
    let run = job.resumed()?;
    let resumed = run.as_ref().map(Run::layers).transpose()?;
    // A run that began under an older method had other defaults.
    let is_older = run.is_some_and(|run| run.method_versions.first() < Some(&METHOD_VERSION));
    let defaults = resumed.as_ref().filter(|_| is_older).map(keys_on_learning);
    let mut given = defaults.unwrap_or_default().and(given);
    if let Some(algorithm) = algorithm {
        if given.is_changed(KEY) && given.get(KEY).is_some_and(|other| !is_same_value(other, &algorithm.into())) {
            return Err(invalid(KEY, format!("has no effect beside the algorithm `{algorithm}`; name just one")).into());
        }
        given.set(KEY, algorithm.into())?;
    } else if let Some(recorded) = resumed.as_ref().and_then(|keys| keys.get(KEY)).filter(|_| !given.is_given(KEY)) {
        given.set(KEY, recorded.clone())?;
    }
    let settings = Settings::for_training(job.registry, &given)?;
    audit(&settings, resumed.as_ref(), &[])?;
    learn(settings, None, &record, job)
}

/// Goes on learning from the weights of the run in `parent`, whose keys on learning are the defaults.
///
/// # Errors
///
/// As [`train`], or if that run diverged, has no episode, or does not fit the scenario.
pub fn adapt(parent: &Path, given: &Layers, job: Job) -> Result<Finished, Error> {
    let run = Run::open_trained(parent)?;
    if let Some(unfinished) = run.unfinished() {
        tracing::warn!("{} is {unfinished}", parent.display());
    }
    let record = Record::of_file(given)?.for_parent(Some(&run.as_parent())).map_err(|error| given.blame(error))?;
    let trained = run.learner(job.registry)?;
    let settings = Settings::for_adaptation(job.registry, &trained, given)?;
    let resumed = job.resumed()?.as_ref().map(Run::layers).transpose()?;
    audit(&settings, resumed.as_ref(), &trained.keys_of_weights())?;
    learn(settings, Some(&run), &record, job)
}

impl Job<'_> {
    /// The run that it goes on with, without its learner's state.
    fn resumed(&self) -> Result<Option<Run>, Error> {
        (self.resume && Run::is_in(self.out)).then(|| Run::open(self.out)).transpose()
    }

    /// The run to resume, if there is one. Refuses to overwrite anything else.
    fn find_saved(&self, settings: &Settings) -> Result<Option<Run>, Error> {
        let problem = match (Run::is_in(self.out), files::names(settings).find(|name| self.out.join(name).exists())) {
            (true, _) if self.resume => return Run::open_with_state(self.out).map(Some),
            (true, _) => "already holds a run; add --resume to go on with it, or choose another folder".to_owned(),
            (false, Some(name)) => format!("holds a {name} but no checkpoint; move it, or choose another folder"),
            (false, None) => return Ok(None),
        };
        Err(Error::folder(self.out, problem))
    }
}

/// Those of a run's keys that say how it learns, but not with which algorithm or for how long.
fn keys_on_learning(recorded: &Layers) -> Layers {
    let is_on_learning = |key: &str| ["train", "adapt", "meta"].iter().any(|section| covers(section, key));
    recorded.filter(|entry| is_on_learning(&entry.key) && !["train.algorithm", "train.episodes"].contains(&&*entry.key))
}

/// Refuses changes that have no effect. Those that were checked against the weights pass, and so do those that repeat
/// the command which began a resumed run.
fn audit(settings: &Settings, resumed: Option<&Layers>, checked: &[&str]) -> Result<(), Error> {
    let new = settings.given.filter(|entry| {
        let recorded = resumed.and_then(|keys| keys.get(&entry.key));
        !checked.contains(&entry.key.as_str()) && !recorded.is_some_and(|value| is_same_value(value, &entry.value))
    });
    Ok(Audit::of(&new, &settings.idle).finish()?)
}

fn learn(settings: Settings, parent: Option<&Run>, record: &Record, job: Job) -> Result<Finished, Error> {
    let named_seed = job.seed.or(record.seed.map(i64::cast_unsigned));
    let split = record.split().unwrap_or(Split::Training);
    let beginning = Beginning { settings: &settings, parent, split, seed: named_seed.unwrap_or(0) };
    // A learner that cannot be made is refused before any folder appears.
    let mut unsaved = None;
    if !Run::is_in(job.out) {
        record
            .check_versions(settings.model_version, settings.own_version())
            .map_err(|error| settings.given.blame(error))?;
        let training = beginning.training()?;
        let mut run = beginning.run(&training, Vec::new())?;
        run.take_state_of(&training)?;
        unsaved = Some((run, training));
    }
    let _lock = Lock::take(job.out)?;
    let (mut run, mut training) = match (job.find_saved(&settings)?, unsaved) {
        (Some(saved), _) => {
            let parent = parent.map(Run::as_parent);
            let objection =
                resume::objection(job.registry, &saved, &settings, parent.as_ref(), named_seed, record.split())?;
            if let Some(problem) = objection {
                return Err(Error::folder(job.out, problem));
            }
            let training = restored(&saved, beginning, job.out)?;
            (carried_on(saved, &settings, &training), training)
        }
        (None, Some(unsaved)) => unsaved,
        (None, None) => return Err(Error::folder(job.out, "lost its checkpoint just now; try again")),
    };
    let played = play(&mut run, &mut training, &settings, job);
    drop(training);
    if let Err(Error::Learn(divergence @ LearnError::Diverged { .. })) = &played {
        let last_saved = Run { divergence: Some(divergence.to_string()), ..Run::open_with_state(job.out)? };
        files::write(job.out, &last_saved, &settings, job.draw_curve)?;
    }
    played.map(|()| Finished { run, settings })
}

/// The learner as it stood at a saved run's checkpoint.
fn restored<'a>(saved: &Run, beginning: Beginning<'a>, folder: &Path) -> Result<Training<'a>, Error> {
    let training = Beginning { seed: saved.seed, split: saved.split(), ..beginning }.training()?;
    let mut training = training.with_held_out(beginning.settings.learner.held_out.clone(), saved.held_out.clone());
    match (saved.lacks_state, saved.history.len()) {
        (false, episodes) => training.restore(&saved.state, episodes as u64)?,
        // Before its first episode a learner is just as it was made.
        (true, 0) => {}
        (true, _) => return Err(Error::folder(folder, resume::objection_without_state(&training))),
    }
    Ok(training)
}

/// A saved run with a note of all that differs about the episodes which it is now to have.
fn carried_on(mut run: Run, settings: &Settings, training: &Training) -> Run {
    fn note<T: PartialEq>(known: &mut Vec<T>, now: T, what: &str) {
        if known.last() != Some(&now) {
            tracing::warn!("this run goes on under {what} than before, so it may differ from an unbroken run");
            known.push(now);
        }
    }
    if (run.history.len() as u64) < settings.learner.episodes {
        note(&mut run.instruction_sets, InstructionSet::best().name().into(), "other vector instructions");
        note(&mut run.method_versions, METHOD_VERSION, "a newer method");
        if let Some(version) = settings.own_version() {
            note(&mut run.learner_versions, version, "another version of your own code");
        }
    }
    Run {
        format_version: FORMAT_VERSION,
        mmfq_version: VERSION.into(),
        settings: settings.to_table().to_string(),
        divergence: None,
        weight_parts: weight_parts(training, &run.weights),
        ..run
    }
}

/// Plays the episodes that the run lacks, and saves it as it goes.
fn play(run: &mut Run, training: &mut Training, settings: &Settings, job: Job) -> Result<(), Error> {
    let budget = settings.learner.episodes;
    let stage = format!("{} {}", if run.parent.is_some() { "adapting" } else { "training" }, settings.learner.name);
    job.watch.begin(&stage, budget * run.episode_slots, training.next_episode() * run.episode_slots);
    let save = |run: &mut Run| {
        let began = Instant::now();
        files::write(job.out, run, settings, job.draw_curve)?;
        run.state = Vec::new();
        Ok::<_, Error>(Instant::now() + SAVE_EVERY.max(began.elapsed() * WORK_PER_SAVE))
    };
    let mut save_due = save(run)?;
    let mut curves = LiveCurves::new(job.watch, run.episode_slots);
    while (run.history.len() as u64) < budget {
        run.history.truncate(training.next_episode() as usize);
        run.history.extend(training.advance(budget, job.watch)?.iter().map(Tally::means));
        let reward = run.history.last().map_or(0.0, |metrics| metrics.reward);
        job.watch.note(&format!("episode {} of {budget}, reward {reward:.3} while learning", run.history.len()));
        if run.history.len() as u64 == budget || Instant::now() >= save_due {
            run.weights = training.weights()?;
            run.held_out = training.held_out_scores().to_vec();
            run.take_state_of(training)?;
            save_due = save(run)?;
        }
        curves.catch_up(&run.history, training.held_out_scores())?;
    }
    // A run that was finished already has played nothing.
    Ok(curves.catch_up(&run.history, training.held_out_scores())?)
}
