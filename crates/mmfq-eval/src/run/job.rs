//! `train` and `adapt`: learning into a run folder.

use std::path::Path;
use std::time::{Duration, Instant};

use mmfq_env::{Document, InstructionSet, MODEL_VERSION, Split, Tally};
use mmfq_qnet::Start;
use toml::{Table, Value};

use super::checkpoint::Run;
use super::files::{self, DERIVED};
use crate::store::Lock;
use crate::{Error, Settings, Training, VERSION, Watch};

/// A checkpoint follows the first episode that ends this long after the last one.
const SAVE_EVERY: Duration = Duration::from_secs(1);
/// Unless saving would then take more than one part in this many of the time.
const WORK_PER_SAVE: u32 = 50;

/// Where and how a run is made.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The run folder.
    pub out: &'a Path,
    /// If not given: that of the run being resumed, or 0.
    pub seed: Option<u64>,
    /// Whether to go on with a run that the folder holds. An empty folder starts one either way.
    pub resume: bool,
    /// Is told of each slot.
    pub watch: &'a dyn Watch,
}

/// The settings for [`train`]. A run that is resumed keeps its algorithm unless another is named.
///
/// # Errors
///
/// Names the key that cannot be used, or says why the run cannot be read.
pub fn settings_for(
    mut document: Document,
    algorithm: Option<&str>,
    out: &Path,
    resume: bool,
) -> Result<Settings, Error> {
    if let Some(algorithm) = algorithm {
        document.set("train.algorithm", algorithm.into())?;
    } else if resume && document.get("train.algorithm").is_none() && Run::is_in(out) {
        document.set("train.algorithm", Run::open(out)?.recipe()?.train().algorithm.name().into())?;
    }
    Ok(Settings::from_document(&document)?)
}

/// Trains from scratch until the run has `train.episodes` episodes.
///
/// # Errors
///
/// If the folder is locked, holds a run that is not to be resumed or has other settings, or cannot be written; if
/// learning diverges; or if the watch stops it. The last checkpoint stays as it was.
pub fn train(settings: &Settings, job: Job) -> Result<Run, Error> {
    learn(settings, None, job)
}

/// Goes on learning from another run's weights, with [`Settings::for_adaptation`].
///
/// # Errors
///
/// As [`train`], or if the weights do not fit the scenario.
pub fn adapt(parent: &Run, settings: &Settings, job: Job) -> Result<Run, Error> {
    learn(settings, Some(parent), job)
}

fn learn(settings: &Settings, parent: Option<&Run>, job: Job) -> Result<Run, Error> {
    let (recipe, scenario) = (&settings.recipe, &settings.scenario);
    let begin = |seed: u64| match parent {
        Some(parent) => Training::plain(recipe, scenario, Start::Adapt(&parent.weights), Split::Adaptation, seed),
        None => Training::new(recipe, scenario, &settings.meta, seed),
    };
    // A learner that cannot be made is refused before any folder appears.
    let mut training = begin(job.seed.unwrap_or(0))?;
    let _lock = Lock::take(job.out)?;
    let mut run = Run {
        mmfq_version: VERSION.into(),
        model_version: MODEL_VERSION,
        instruction_sets: vec![InstructionSet::best().name().into()],
        seed: job.seed.unwrap_or(0),
        settings: settings.to_toml(),
        parent: parent.map(Run::as_parent),
        episode_slots: scenario.episode.slots as u64,
        history: Vec::new(),
        weights: training.weights()?,
        state: training.save()?,
    };
    if let Some(saved) = find_saved(job)? {
        check_resumable(&saved, &run, settings, job).map_err(|problem| Error::folder(job.out, problem))?;
        let mut instruction_sets = saved.instruction_sets.clone();
        if !instruction_sets.contains(&run.instruction_sets[0]) {
            tracing::warn!(
                "this run began on other vector instructions, so its last digits may differ from an unbroken run's"
            );
            instruction_sets.append(&mut run.instruction_sets);
        }
        run = Run { mmfq_version: run.mmfq_version, settings: run.settings, instruction_sets, ..saved };
        training = begin(run.seed)?;
        training.restore(&run.state, run.history.len() as u64)?;
    }

    let budget = recipe.train().episodes;
    let stage = format!("{} {}", if parent.is_some() { "adapting" } else { "training" }, recipe.train().algorithm);
    job.watch.begin(&stage, budget * run.episode_slots, training.next_episode() * run.episode_slots);
    let save = |run: &Run| {
        let began = Instant::now();
        files::write(job.out, run, recipe).map(|()| Instant::now() + SAVE_EVERY.max(began.elapsed() * WORK_PER_SAVE))
    };
    let mut save_due = save(&run)?;
    while (run.history.len() as u64) < budget {
        run.history.truncate(training.next_episode() as usize);
        run.history.extend(training.advance(budget, job.watch)?.iter().map(Tally::means));
        let reward = run.history.last().map_or(0.0, |metrics| metrics.reward);
        job.watch.note(&format!("episode {} of {budget}, reward {reward:.3} while learning", run.history.len()));
        if run.history.len() as u64 == budget || Instant::now() >= save_due {
            (run.weights, run.state) = (training.weights()?, training.save()?);
            save_due = save(&run)?;
        }
    }
    Ok(run)
}

/// The run to resume, if there is one. Refuses to overwrite anything else.
fn find_saved(job: Job) -> Result<Option<Run>, Error> {
    match (Run::is_in(job.out), DERIVED.iter().find(|name| job.out.join(name).exists())) {
        (true, _) if job.resume => Run::open(job.out).map(Some),
        (true, _) => {
            Err(Error::folder(job.out, "already holds a run; add --resume to go on with it, or choose another folder"))
        }
        (false, Some(name)) => {
            Err(Error::folder(job.out, format!("holds a {name} but no checkpoint; move it, or choose another folder")))
        }
        (false, None) => Ok(None),
    }
}

fn check_resumable(saved: &Run, new: &Run, settings: &Settings, job: Job) -> Result<(), String> {
    if saved.model_version != new.model_version {
        return Err(format!(
            "learned under model version {}, not {}; adapt it into a new run",
            saved.model_version, new.model_version
        ));
    }
    if saved.parent != new.parent {
        return Err(match (&saved.parent, &new.parent) {
            (Some(_), Some(_)) => "was adapted from other weights; name the run that it began from, as it was then",
            (Some(_), None) => "holds an adapted run; resume it with `mmfq adapt`",
            (None, _) => "holds a run trained from scratch; resume it with `mmfq train`",
        }
        .into());
    }
    if job.seed.is_some_and(|seed| seed != saved.seed) {
        return Err(format!("was started with seed {}; resume with that --seed, or none", saved.seed));
    }

    let mut before = saved.document().map_err(|error| error.to_string())?;
    let episodes = settings.recipe.train().episodes;
    before.set("train.episodes", Value::Integer(episodes as i64)).map_err(|error| error.to_string())?;
    if let Some((key, was, is)) = first_difference(before.table(), &settings.to_table()) {
        return Err(format!(
            "was started with `{key}` = {was}, not {is}; only `train.episodes` may change on --resume"
        ));
    }
    if episodes < saved.history.len() as u64 {
        return Err(format!("already has {} episodes; set `train.episodes` to that or more", saved.history.len()));
    }
    Ok(())
}

fn first_difference(before: &Table, now: &Table) -> Option<(String, String, String)> {
    let show = |value: Option<&Value>| value.map_or_else(|| "nothing".into(), Value::to_string);
    now.keys().chain(before.keys()).find_map(|key| match (before.get(key), now.get(key)) {
        (Some(Value::Table(before)), Some(Value::Table(now))) => {
            first_difference(before, now).map(|(inner, was, is)| (format!("{key}.{inner}"), was, is))
        }
        (was, is) => (was != is).then(|| (key.clone(), show(was), show(is))),
    })
}
