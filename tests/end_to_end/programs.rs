//! Training and sweeps as a Rust program drives them.

use std::fs;

use mmfq_env::{Action, Episode, Observation, Outcome, Policy, PolicyError, Scenario, Stream};
use mmfq_eval::{Training, Unwatched};
use mmfq_qnet::{Learner, Recipe, Sizes, Start, Weights};
use mmfq_study::run::{self, Job};
use mmfq_study::sweep::{self, Options, Plan, Shard};
use mmfq_study::{Registry, Settings};
use serde::{Deserialize, Serialize};

use crate::sandbox::Sandbox;

#[test]
fn several_calls_of_run_learn_what_a_single_one_does() {
    for algorithm in ["train.algorithm=mmfq", "train.algorithm=mfq"] {
        let Settings { scenario, learner, .. } = Settings::load("paper", &["episode.slots=30", algorithm]).unwrap();
        let learned = |calls: &[u64]| {
            let mut training = Training::new(&*learner.recipe, &scenario, &learner.meta, 0).unwrap();
            let mut n_handed_on = 0;
            for &episodes in calls {
                training.run(episodes, &Unwatched, |tallies| n_handed_on += tallies.len()).unwrap();
            }
            (training.weights().unwrap(), n_handed_on)
        };
        assert!(learned(&[2, 2, 2]) == learned(&[6]) && learned(&[1, 2, 0, 3]) == learned(&[6]), "{algorithm}");
    }
}

#[test]
fn a_footprint_holds_the_passes_of_networks_under_autograd() {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for changes in [
        "train.memory=gru train.hidden_units=256 train.batch_size=4096",
        "train.memory=gru train.hidden_units=64 train.network=flat spectrum.channels=256",
        "train.hidden_layers=4 train.hidden_units=256 train.batch_size=4096",
        "train.hidden_layers=2 train.hidden_units=256 train.network=flat spectrum.channels=512",
    ] {
        let small = "train.algorithm=mfq swarm.pairs=6 spectrum.channels=8 episode.slots=8 train.replay_slots=8";
        let changes: Vec<_> = small.split(' ').chain(changes.split(' ')).collect();
        let Settings { scenario, learner, .. } = Settings::load("paper", &changes).unwrap();
        let learn_and_save = || {
            let mut training = Training::new(&*learner.recipe, &scenario, &learner.meta, 0).unwrap();
            training.run(1, &Unwatched, drop).and_then(|()| training.save()).unwrap();
        };
        let peak = one_thread.install(|| allocation_counter::measure(learn_and_save)).bytes_max as f64;
        let stated = learner.recipe.footprint(&scenario).bytes();
        assert!((0.2 * stated..=stated).contains(&peak), "{changes:?}: held {peak} bytes of {stated}");
    }
}

#[test]
fn a_runs_footprint_holds_its_real_peak_when_it_is_saved_and_resumed() {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for changes in [
        "train.algorithm=mfq train.replay_slots=200",
        "train.algorithm=mfq train.weights=per-pair train.hidden_units=256 train.replay_slots=2",
        "train.algorithm=cooperative train.replay_slots=100",
        "train.algorithm=pql spectrum.channels=1000",
    ] {
        let changes: Vec<_> = changes.split(' ').chain(["swarm.pairs=300", "episode.slots=110"]).collect();
        let folder = tempfile::tempdir().unwrap();
        let registry = Registry::default();
        let job = Job {
            registry: &registry,
            out: folder.path(),
            seed: None,
            resume: true,
            draw_curve: None,
            watch: &Unwatched,
        };
        let train_and_resume = || {
            for episodes in ["train.episodes=2", "train.episodes=3"] {
                run::train(&Scenario::layers("paper", &[&changes[..], &[episodes]].concat()).unwrap(), None, job)
                    .unwrap();
            }
        };
        let peak = one_thread.install(|| allocation_counter::measure(train_and_resume)).bytes_max as f64;
        let Settings { scenario, learner, .. } = Settings::load("paper", &changes).unwrap();
        let stated = learner.recipe.footprint(&scenario).bytes();
        assert!((0.6 * stated..=stated).contains(&peak), "{changes:?}: held {peak} bytes of {stated}");
    }
}

/// A learner whose one weight is the channel of all pairs. It learns the channel that its options name, if any.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Told {
    channel: Option<usize>,
    keeps_its_weights_to_itself: bool,
    fails: bool,
}

impl Recipe for Told {
    fn learner(&self, _: &Scenario, start: Start, _: u64, _: Episode) -> Result<Box<dyn Learner>, PolicyError> {
        let inherited = if let Start::Adapt(weights) = start { Some(weights.values[0] as usize) } else { None };
        Ok(Box::new(Self { channel: self.channel.or(inherited), ..self.clone() }))
    }
}

impl Policy for Told {
    fn act(&mut self, _: &Observation, _: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        actions.fill(Action { channel: self.channel.unwrap_or(0), power_level: 0 });
        if self.fails { Err("it was told to fail".into()) } else { Ok(()) }
    }
}

impl Learner for Told {
    fn learn(&mut self, _: &Outcome, _: &Observation) -> Result<(), PolicyError> {
        Ok(())
    }

    fn weights(&self) -> Result<Weights, PolicyError> {
        let weights = Weights { sizes: Sizes::default(), sets: 1, values: vec![self.channel.unwrap_or(0) as f32] };
        if self.keeps_its_weights_to_itself { Err("it has no weights to give".into()) } else { Ok(weights) }
    }
}

/// Runs a sweep of `told` and `constant`, and gives the cells that failed and the report.
fn sweep_with(keys: &str) -> Result<(Vec<String>, String), String> {
    let folder = tempfile::tempdir().unwrap();
    let (file, out) = (folder.path().join("sweep.toml"), folder.path().join("out"));
    let common = "scenarios = 'paper'\npolicies = ['told', 'constant']\nseeds = 1\nevaluation_episodes = 1\n\
                  set.train.episodes = 1\nset.episode.slots = 40\nset.swarm.pairs = 2\nset.spectrum.channels = 4\n";
    fs::write(&file, format!("{common}{keys}")).unwrap();
    let registry = Registry::default().learner::<Told>("told", "1");
    let plan = Plan::read(file, &Options::default(), &registry).map_err(|error| error.to_string())?;
    sweep::run(&plan, &out, Shard::WHOLE, &Unwatched).unwrap();
    let again = sweep::run(&plan, &out, Shard::WHOLE, &Unwatched).unwrap();
    assert_eq!(again.played, again.failed.len(), "only cells that failed are tried again");
    mmfq_report::write(&out).unwrap();
    Ok((again.failed, fs::read_to_string(out.join("report.md")).unwrap()))
}

#[test]
fn options_for_pretraining_reach_the_learner() {
    let rewards = |channel: usize| {
        let keys = format!(
            "pretrained = 'told'\npretrain.options.channel = 3\n\
             [[variants]]\nlabel = 'constant'\nset.options.channel = {channel}"
        );
        let page = sweep_with(&keys).unwrap().1;
        ["| told | ", "| constant | "].map(|row| page.split(row).nth(1).unwrap()[..5].to_owned())
    };
    let ([told, on_3], [_, on_0]) = (rewards(3), rewards(0));
    assert!(told == on_3 && told != on_0, "{told} {on_3} {on_0}");
}

#[test]
fn a_learner_that_cannot_be_pretrained_or_meta_trained_is_refused_before_any_cell() {
    let refusal = sweep_with("pretrained = 'told'\nset.options.keeps_its_weights_to_itself = true").unwrap_err();
    assert!(refusal.contains("told in paper: `pretrained`: it has no weights to give"), "{refusal}");
    let refusal = sweep_with("keep_policies = true\nset.options.keeps_its_weights_to_itself = true").unwrap_err();
    assert!(refusal.contains("told in paper: `keep_policies`: it has no weights to give"), "{refusal}");
    assert!(sweep_with("set.meta.method = 'reptile'").unwrap_err().contains("cannot give gradients"));
    assert!(sweep_with("set.train.learning_rate = 1").unwrap_err().contains("under `options.`"));
}

#[test]
fn a_cell_that_fails_is_reported_and_the_rest_go_on() {
    let (failed, page) = sweep_with("set.options.fails = true").unwrap();
    assert_eq!(failed, ["results: told in paper, seed 0: it was told to fail"]);
    assert!(page.contains("1 of 1 failed") && page.contains("| constant | 0."), "{page}");
}

#[test]
fn a_learner_that_cannot_be_saved_gets_a_run_folder_and_is_refused_only_when_resumed() {
    let sandbox = Sandbox::new();
    let registry = Registry::default().learner::<Told>("told", "1");
    let given = Scenario::layers(sandbox.path("small.toml"), &["options.channel=3"]).unwrap();
    let trained = sandbox.path("trained");
    let job = Job { registry: &registry, out: &trained, seed: None, resume: true, draw_curve: None, watch: &Unwatched };
    run::train(&given, Some("told"), job).unwrap();
    let before = sandbox.files("trained");
    assert_eq!(sandbox.learning_rewards("trained").len(), 4);

    let refusal = run::train(&given, Some("told"), job).err().unwrap().to_string();
    let cause = "trained cannot be resumed: this learner cannot be saved; give it the methods `save` and `restore`";
    assert!(refusal.contains(cause) && refusal.contains("`mmfq adapt`"), "{refusal}");
    assert!(sandbox.files("trained") == before);
    let adapted = run::adapt(&trained, &given, Job { out: &sandbox.path("adapted"), ..job }).unwrap();
    assert_eq!(adapted.run.weights.values, [3.0]);
}
