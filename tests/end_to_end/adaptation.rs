//! Meta-learning on the two families of `sweeps/adaptation.toml`, at the settings that its tuning picks.

use safetensors::SafeTensors;

use crate::sandbox::Sandbox;

const SIZES: &str = "swarm.pairs = 24\nspectrum.channels = 16\nepisode.slots = 200\n";
const LOOP: &str = "--set train.episodes=1000 --set meta.tasks_per_round=8";

/// The held-out reward of the run `start` after 20 slots of adaptation.
fn after_adapting(sandbox: &Sandbox, start: &str, keys: &str) -> f64 {
    let _ = std::fs::remove_dir_all(sandbox.path("adapted"));
    let scored = "--set train.episodes=1 --set train.held_out_slots=[20] --set train.held_out_episodes=10";
    sandbox.run(&format!("adapt {start} task.toml {keys} {scored} --out adapted"));
    sandbox.rows("adapted/held-out.csv")[1]["reward"].parse().unwrap()
}

/// The means over some unseen tasks for the meta-learned start, for that with its adaptation off, and for a joint one.
fn rewards(task: &str, family: &str, [of_meta, of_joint]: [&str; 2], unseen: [&str; 2]) -> [f64; 3] {
    let sandbox = Sandbox::new();
    sandbox.write("task.toml", format!("{SIZES}{task}"));
    sandbox.write("meta.toml", format!("{SIZES}{task}\n{family}\n{of_meta}"));
    sandbox.write("joint.toml", format!("{SIZES}{task}\n{family}\n{of_joint}"));
    sandbox.run(&format!("train meta.toml {LOOP} --out meta"));
    sandbox.run(&format!("train joint.toml {LOOP} --algorithm mfq --set meta.method=joint --out joint"));
    [("meta", ""), ("meta", "--set adapt.learning_rate=0"), ("joint", "")].map(|(start, keys)| {
        unseen.iter().map(|task| after_adapting(&sandbox, start, &format!("--set {task} {keys}"))).sum::<f64>() / 2.0
    })
}

/// `generalist` and `specialist` are the sweep's scores.
fn check([adapted, unadapted, joint]: [f64; 3], [generalist, specialist]: [f64; 2]) {
    println!("meta-learned {adapted:.3}, with no adaptation {unadapted:.3}, joint {joint:.3}");
    let threshold = generalist + 0.8 * (specialist - generalist);
    assert!(adapted > threshold && unadapted < threshold - 0.1 && joint < adapted, "the threshold is {threshold}");
}

#[test]
fn a_start_finds_an_unsensed_incumbent_in_twenty_slots_and_only_by_adapting() {
    let task = "incumbents = [{ channels = [0], hidden = true, off_slots = 0, power_w = 1e-9 }]\n\
                reward.incumbent_cost = 1\ntrain.action_bias = true\nadapt.only = ['action_bias']";
    let blocks: Vec<Vec<_>> = (0..=10).step_by(2).map(|first| (first..first + 6).collect()).collect();
    let keys = [
        "adapt.learning_rate = 0.102\nmeta.inner_steps = 4\nmeta.outer_rate = 0.00214\n\
         train.discount = 0.5\ntrain.temperature_end = 0.005",
        "adapt.learning_rate = 0.0358\nmeta.outer_rate = 0.00213\ntrain.discount = 0.8\ntrain.temperature_end = 0.02",
    ];
    let unseen = ["incumbents.0.channels=[3,4,5,6,7,8]", "incumbents.0.channels=[9,10,11,12,13,14]"];
    check(rewards(task, &format!("meta.family.vary.incumbents.0.channels = {blocks:?}"), keys, unseen), [0.212, 0.516]);
}

#[test]
fn a_start_finds_a_hidden_weight_of_covertness_in_twenty_slots_and_only_by_adapting() {
    let task = "base = 'quiet'\ntrain.discount = 0\ntrain.temperature_end = 0.005\nadapt.learning_rate = 0.0212";
    let keys =
        ["adapt.only = ['hidden.bias']\nmeta.inner_steps = 2\nmeta.outer_rate = 0.00238", "meta.outer_rate = 0.00288"];
    let unseen = ["risk.covertness_weight=0.05", "risk.covertness_weight=1.3"];
    check(rewards(task, "meta.family.covertness_weights = [0, 0.25, 0.75, 1.5]", keys, unseen), [-0.014, 0.215]);
}

#[test]
fn only_the_named_weights_adapt() {
    for algorithm in ["mfq", "mfq --set train.weights=per-pair", "drqn", "mappo"] {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("train small.toml --algorithm {algorithm} --set train.action_bias=true --out start"));
        sandbox.run("adapt start small.toml --set adapt.only=[\"Output\",\"action_bias\"] --out next");
        let files = ["start", "next"].map(|run| sandbox.files(run).remove("weights.safetensors").unwrap());
        let [before, after] = files.each_ref().map(|bytes| SafeTensors::deserialize(bytes).unwrap());
        // An actor's last bias moves every logit alike, so its gradient is 0 but for rounding.
        for (name, tensor) in before.tensors().into_iter().filter(|(name, _)| name != "output.bias") {
            let has_moved = tensor.data() != after.tensor(&name).unwrap().data();
            assert_eq!(has_moved, ["output.weight", "action_bias"].contains(&&*name), "{algorithm}: {name}");
        }
        sandbox
            .refuses("adapt start small.toml --set adapt.only=hiden.bias --out other", "did you mean `hidden.bias`?");
        sandbox.refuses("adapt start small.toml --set spectrum.channels=9 --out other", "`spectrum.channels`");
    }
}
