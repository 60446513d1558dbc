//! The example programs, which add a learner, a network and models of their own to the command.

#[allow(dead_code, reason = "the tests call its registry, not its `main`")]
#[path = "../../crates/mmfq-cli/examples/attention.rs"]
mod attention;
#[allow(dead_code, reason = "the tests call its registry, not its `main`")]
#[path = "../../crates/mmfq-cli/examples/named_models.rs"]
mod named_models;
#[allow(dead_code, reason = "the tests call its registry, not its `main`")]
#[path = "../../crates/mmfq-cli/examples/own_learner.rs"]
mod own_learner;

use std::collections::BTreeSet;
use std::fs;

use mmfq_cli::{Program, Registry};
use mmfq_env::{Scenario, Unwatched};
use mmfq_study::run::Run;
use mmfq_study::sweep::{self, Options, Plan, Shard};
use mmfq_study::{Contender, Settings};

use crate::sandbox::Sandbox;

const ALL_MODELS: &str = "--set models.jammer=squatter --set models.mobility=convoy --set models.channel=forest";

/// Runs a command in this process, and gives its exit status. A word that starts with `@` is a path in the sandbox.
fn status(registry: Registry, sandbox: &Sandbox, line: &str) -> u8 {
    let word = |word: &str| word.strip_prefix('@').map_or_else(|| word.into(), |name| sandbox.path(name).into());
    Program { registry, invocation: Vec::new() }.run(line.split_whitespace().map(word))
}

#[track_caller]
fn run(registry: fn() -> Registry, sandbox: &Sandbox, line: &str) {
    assert_eq!(status(registry(), sandbox, line), 0, "mmfq {line}");
}

fn copy_example(sandbox: &Sandbox, name: &str) {
    let example = format!("{}/../crates/mmfq-cli/examples/{name}", env!("CARGO_MANIFEST_DIR"));
    fs::copy(example, sandbox.path(name)).unwrap();
}

/// A kept run's reward in its own scenario, on the first held-out episodes of a seed.
fn reward_of_run(registry: &Registry, sandbox: &Sandbox, run: &str, seed: u64, episodes: u64) -> f64 {
    let given = Scenario::layers(sandbox.path(run).join("settings.toml"), &[""; 0]).unwrap();
    let (scenario, contenders) = Contender::open_all(registry, &[&sandbox.path(run)], &given).unwrap();
    contenders[0].evaluate(&scenario, seed, episodes, &Unwatched).unwrap().mean.reward
}

#[test]
fn an_own_learner_trains_adapts_and_resumes_bit_for_bit() {
    for method in ["none", "reptile"] {
        let sandbox = Sandbox::new();
        let mmfq = |line: &str| run(own_learner::registry, &sandbox, line);
        let train = format!("train @small.toml --algorithm linear --set meta.method={method} --set options.rate=0.05");
        let adapt = "adapt @trained @small.toml --set jammers.path=circle";
        for (command, name) in [(&*train, "trained"), (adapt, "adapted")] {
            mmfq(&format!("{command} --seed 3 --out @{name}"));
            mmfq(&format!("{command} --seed 3 --out @{name}-cut --set train.episodes=3"));
            assert!(sandbox.files(&format!("{name}-cut")) != sandbox.files(name));
            mmfq(&format!("{command} --out @{name}-cut --resume"));
            assert!(sandbox.files(&format!("{name}-cut")) == sandbox.files(name), "{command}");
        }
        let [trained, adapted] = ["trained", "adapted"].map(|name| Run::open(sandbox.path(name)).unwrap());
        assert!(trained.weights != adapted.weights && adapted.parent.is_some());
        assert_eq!(adapted.learner_versions, ["1"]);

        mmfq("evaluate @adapted @small.toml --episodes 2");
        mmfq("replay @adapted @small.toml --versus random --out @replay.html");
        assert!(sandbox.read("replay.html").contains("adapted against random"));
        sandbox.refuses("evaluate adapted small.toml", "is \"linear\", which is no learner of this program");
    }
}

#[test]
fn an_own_learner_goes_through_a_sweep_and_the_meta_loop_into_latex() {
    let sandbox = Sandbox::new();
    copy_example(&sandbox, "own_learner.toml");
    run(own_learner::registry, &sandbox, "sweep @own_learner.toml --quick --out @out");
    let table = sandbox.read("out/tables/results.tex");
    let reward = |label: &str| table.split(&format!("    {label} & ")).nth(1).unwrap()[..5].parse::<f64>().unwrap();
    assert!(reward("linear") > 0.65 && reward("linear, meta{-}learned") > 0.65, "{table}");
    assert!(reward("linear, still") < 0.55, "{table}");
}

#[test]
fn an_own_learner_is_pretrained_and_kept() {
    let sandbox = Sandbox::new();
    let sweep = "scenarios = 'small.toml'\npolicies = 'linear'\npretrained = 'linear'\nseeds = [7]\n\
                 evaluation_episodes = 2\nkeep_policies = true\npretrain.meta.method = 'reptile'\n";
    sandbox.write("sweep.toml", sweep);
    run(own_learner::registry, &sandbox, "sweep @sweep.toml --out @out");
    let kept = &sandbox.rows("out/kept-policies.csv")[0];
    let reward = reward_of_run(&own_learner::registry(), &sandbox, &format!("out/{}", kept["folder"]), 7, 2);
    assert!(sandbox.read("out/results.csv").contains(&format!(",linear,7,finished,reward,{reward},")));
    assert!(sandbox.read(&format!("out/{}/settings.toml", kept["pretraining"])).contains("method = \"reptile\""));
}

#[test]
fn an_own_network_learns_resumes_and_carries_to_another_band() {
    let sandbox = Sandbox::new();
    let mmfq = |line: &str| run(attention::registry, &sandbox, line);
    let scenario = "paper --set swarm.pairs=20 --set spectrum.channels=12 --set jammers.width_channels=2";
    let keys = "--set episode.slots=500 --set train.anneal_slots=1000 --set train.batch_size=32";
    let train = format!("train {scenario} --algorithm mfq --set train.network=attention {keys}");
    mmfq(&format!("{train} --set train.episodes=4 --out @whole"));
    mmfq(&format!("{train} --set train.episodes=1 --out @cut"));
    mmfq(&format!("{train} --set train.episodes=4 --out @cut --resume"));
    assert!(sandbox.files("cut") == sandbox.files("whole"));
    let reward = reward_of_run(&attention::registry(), &sandbox, "whole", 0, 2);
    let random = sandbox.reward(&format!("random {scenario} --episodes 2"));
    assert!(reward > random + 0.1, "{reward} against {random}");

    assert_eq!(Run::open(sandbox.path("whole")).unwrap().learner_versions, ["attention 1"]);
    mmfq("adapt @whole @small.toml --set train.episodes=1 --out @adapted");
    mmfq("train @small.toml --set train.network=attention --set train.memory=gru --out @meta-learned");
    sandbox.refuses("evaluate whole small.toml", "is \"attention\", which this program lacks");
}

#[test]
fn own_models_act_in_a_sweep_and_their_versions_name_its_cells() {
    let sandbox = Sandbox::new();
    copy_example(&sandbox, "named_models.toml");
    let changes = ["episode.slots=30", "swarm.pairs=20"].map(str::to_owned).into();
    let options = Options { quick: true, changes, ..Options::default() };
    let n_played = |registry: Registry| {
        let plan = Plan::read(sandbox.path("named_models.toml"), &options, &registry).unwrap();
        sweep::run(&plan, &sandbox.path("out"), Shard::WHOLE, &Unwatched).unwrap().played
    };
    // Each of the four cases has two policies under three seeds.
    assert_eq!(n_played(named_models::registry()), 24);
    mmfq_report::write(sandbox.path("out")).unwrap();
    let means: BTreeSet<_> = sandbox.rows("out/summary.csv").iter().map(|row| row["mean"].clone()).collect();
    assert_eq!(means.len(), 8, "each model changes the score of each policy");

    assert_eq!(n_played(named_models::registry()), 0);
    assert_eq!(n_played(named_models::registry().jammer("squatter", "2", named_models::Squatter)), 6);
    let convoy = named_models::Convoy { speed_m_s: 5.0 };
    assert_eq!(n_played(named_models::registry().mobility("convoy", "2", convoy)), 6);
    assert_eq!(n_played(named_models::registry().channel_model("forest", "2", named_models::Forest)), 6);
}

#[test]
fn own_models_reach_every_command_and_runs_record_them() {
    let sandbox = Sandbox::new();
    let mmfq = |line: &str| run(named_models::registry, &sandbox, line);
    mmfq(&format!("train @small.toml {ALL_MODELS} --out @run"));
    assert_eq!(Run::open(sandbox.path("run")).unwrap().learner_versions, ["squatter 1, convoy 1, forest 1"]);
    mmfq("train @small.toml --out @plain");
    assert!(sandbox.learning_rewards("run") != sandbox.learning_rewards("plain"));

    mmfq("train @run/settings.toml --set train.episodes=3 --out @again");
    assert_eq!(status(named_models::registry(), &sandbox, "train @small.toml --out @again --resume"), 1);
    mmfq("train @run/settings.toml --out @again --resume");
    assert!(sandbox.files("again") == sandbox.files("run"));
    let newer = named_models::registry().jammer("squatter", "2", named_models::Squatter);
    assert_eq!(status(newer, &sandbox, "train @run/settings.toml --out @newer"), 1);

    mmfq("adapt @plain @small.toml --set models.channel=forest --out @adapted");
    assert_eq!(Run::open(sandbox.path("adapted")).unwrap().learner_versions, ["forest 1"]);
    mmfq(&format!("evaluate planner @small.toml {ALL_MODELS} --episodes 1"));
    mmfq(&format!("scenario @small.toml {ALL_MODELS}"));
    mmfq(&format!("replay random @small.toml {ALL_MODELS} --out @own.html"));
    mmfq("replay random @small.toml --out @plain.html");
    assert!(sandbox.read("own.html") != sandbox.read("plain.html"));
    sandbox.refuses("train run/settings.toml --out lacking", "which this program lacks; run the program that");
}

#[test]
fn keys_that_an_own_model_leaves_without_effect_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("log.csv", "t,x,y,z\n0,10,10,50\n20,100,50,60\n");
    let logged = format!("swarm.traces='{}'", sandbox.path("log.csv").display());
    for (changes, message) in [
        (&["models.jammer=squater"][..], "did you mean `squatter`?"),
        (&["models.jammer=squatter", "jammers.kind=comb"], "`jammers.kind` has no effect"),
        (&["models.jammer=squatter", "jammers.count=0"], "`models.jammer` has no effect: there are no jammers"),
        (&["models.jammer=squatter", "meta.family.jammer_kinds=comb"], "`meta.family.jammer_kinds` has no effect"),
        (&["models.mobility=convoy", "swarm.pairs=1", &logged], "and `swarm.traces` both fly the pairs"),
    ] {
        let given = Scenario::layers(sandbox.path("small.toml"), changes).unwrap();
        let refusal = Settings::for_any_command(&named_models::registry(), &given).err().map(|error| error.to_string());
        assert!(refusal.as_ref().is_some_and(|refusal| refusal.contains(message)), "{changes:?}: {refusal:?}");
    }
}
