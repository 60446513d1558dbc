//! Groups of jammers and their cycles through the commands, and a learner on the fixed-pattern task.

use crate::sandbox::Sandbox;

const FIXED_PATTERN: &str = include_str!("../../scenarios/fixed-pattern.toml");
const MIXED: &str = "swarm.pairs = 20\nspectrum.channels = 12\nepisode.slots = 130\ntrain.episodes = 4\n\
                     [jammers]\ncount = 3\nsynchronous = true\n\
                     [[jammers.groups]]\ncount = 1\nkind = 'pattern'\npattern_channels = [7, 2, 9]\n\
                     [[jammers.groups]]\ncount = 1\nkind = 'reactive'\npower_w = 4\nsynchronous = false\n";

#[test]
fn a_flat_greedy_q_learner_scores_p_on_the_fixed_pattern_task() {
    let sandbox = Sandbox::new();
    sandbox.write("task.toml", FIXED_PATTERN);
    sandbox.run("train task.toml --out run");
    let reward = sandbox.reward("run task.toml --episodes 10");
    // The file has p = 0.9. Chance gives a deviation of 0.002, and finding the clear channel takes 0.004 of an episode.
    assert!((reward - 0.9).abs() < 0.012, "scored {reward}");
}

#[test]
fn drqn_scores_p_on_the_fixed_pattern_task() {
    let sandbox = Sandbox::new();
    sandbox.write("task.toml", FIXED_PATTERN);
    let smaller = "--set train={hidden_units=32,learning_rate=2e-3,episodes=250,anneal_slots=450000}";
    sandbox.run(&format!("train task.toml --algorithm drqn {smaller} --out run"));
    let reward = sandbox.reward("run task.toml --episodes 10");
    assert!((reward - 0.9).abs() < 0.02, "scored {reward}");
}

#[test]
fn the_planner_finds_the_clear_channel_in_every_slot() {
    let sandbox = Sandbox::new();
    sandbox.write("task.toml", FIXED_PATTERN);
    assert!(sandbox.reward("planner task.toml --episodes 1") > 0.9999);
}

#[test]
fn mixed_jammers_print_resume_replay_and_sweep() {
    let sandbox = Sandbox::new();
    sandbox.write("mixed.toml", MIXED);
    sandbox.write("printed.toml", sandbox.run("scenario mixed.toml"));
    assert_eq!(sandbox.reward("random printed.toml --threads 1"), sandbox.reward("random mixed.toml --threads 4"));

    let train = "train mixed.toml --set meta.family.jammer_kinds=['pattern','markov']";
    sandbox.run(&format!("{train} --out straight"));
    sandbox.run(&format!("{train} --set train.episodes=2 --out resumed"));
    sandbox.run(&format!("{train} --out resumed --resume"));
    assert_eq!(sandbox.learning_rewards("resumed"), sandbox.learning_rewards("straight"));
    sandbox
        .refuses(&format!("{train} --set jammers.synchronous=false --out resumed --resume"), "`jammers.synchronous`");
    sandbox.run("replay straight mixed.toml --out page.html");

    let sweep = "scenarios = 'mixed.toml'\npolicies = 'random'\nseeds = 1\nevaluation_episodes = 1\n";
    let cases = "cases = [{ label = 'a' }, { label = 'b', set = { 'jammers.groups.1.power_w' = 400 } }]";
    sandbox.write("sweep.toml", format!("{sweep}{cases}"));
    sandbox.run("sweep sweep.toml --out swept");
    let rewards: Vec<_> =
        sandbox.rows("swept/results.csv").into_iter().filter(|row| row["measure"] == "reward").collect();
    assert_ne!(rewards[0]["value"], rewards[1]["value"]);
}

#[test]
fn a_family_whose_band_is_too_narrow_for_the_cycle_is_refused_beforehand() {
    let family = "--set meta.family.jammer_kinds=['sweep','pattern'] --set meta.family.channels=[6,12]";
    Sandbox::new().refuses(
        &format!("train small.toml --set jammers.pattern_channels=[2,9] {family} --out run"),
        "`meta.family` holds a task in which `jammers.pattern_channels` holds 9, but `spectrum.channels` is 6",
    );
}
