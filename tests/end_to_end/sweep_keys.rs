//! What a sweep file says reaches its cells, or is refused.

use crate::sandbox::Sandbox;

const SWEEP: &str = "scenarios = 'small.toml'\nseeds = 1\nevaluation_episodes = 1\n";

/// The values of a measure in `results.csv`, in the order of the cases and policies.
fn values(sandbox: &Sandbox, keys: &str, measure: &str) -> Vec<f64> {
    sandbox.write("sweep.toml", format!("{SWEEP}{keys}"));
    sandbox.run("sweep sweep.toml --out out");
    let csv = sandbox.read("out/results.csv");
    let after = csv.lines().filter_map(|row| row.split_once(&format!(",finished,{measure},")));
    after.map(|(_, rest)| rest.split(',').next().unwrap().parse().unwrap()).collect()
}

#[test]
fn a_key_that_acts_in_no_cell_is_refused() {
    let sandbox = Sandbox::new();
    for (keys, message) in [
        ("policies = ['mfq', 'random']\nset.options.rate = 1", "`set`: `options.rate` has no effect"),
        (
            "policies = ['pql', 'random']\nvary.train.hidden_units = [16, 32]",
            "`vary`: `train.hidden_units` has no effect",
        ),
        ("policies = 'mfq'\nset.adapt.learning_rate = 1", "list one in `pretrained`"),
        ("policies = 'mfq'\npretrain.jammers.path = 'circle'", "`pretrain`: `jammers.path` has no effect"),
        ("policies = 'mfq'\npretrained = 'mfq'\npretrain.options.rate = 1", "`options.rate` has no effect"),
        ("policies = 'mfq'\npretrained = 'mfq'\npretrain.jammers.count = 1", "does not fit"),
        (
            "policies = 'mmfq'\npretrained = 'mmfq'\n\
             pretrain = { meta.family.channels = [4, 8], spectrum.channels = 6 }",
            "every task draws it by `meta.family.channels`",
        ),
        ("policies = 'mfq'\nmeasures = 'best-response-gain'", "needs `best_response_episodes`"),
        (
            "policies = 'mfq'\ncases = [{ label = 'a' }]\n[[experiments]]\ncases = [{ label = 'b' }]",
            "every experiment has its own",
        ),
        ("policies = 'mfq'\nvary.swarm.pairs = [3]\nset.swarm.pairs = 4", "`vary` replaces it in every cell"),
        ("policies = 'random'\ncases = [{ label = 'a' }, { set.jammers.delay_slots = 2 }]", "`set` of case 2"),
        ("policies = 'mfq'\n[[variants]]\nlabel = 'spare'\npolicy = 'iql'", "`spare`, which no experiment lists"),
        ("policies = 'mfq'\npublished = [{ policy = 'mfq', measure = 'risk', values = [1] }]", "`published` needs"),
    ] {
        sandbox.write("sweep.toml", format!("{SWEEP}{keys}"));
        sandbox.refuses("sweep sweep.toml --out out", message);
    }
    sandbox.write("sweep.toml", format!("{SWEEP}policies = 'random'\nvary.swarm.pairs = [3, 4]"));
    sandbox.refuses("sweep sweep.toml --out out --set swarm.pairs=5", "`--set` replaces it in every cell");
    sandbox.refuses("sweep sweep.toml --out out --set train.episodes=5", "`--set`: `train.episodes` has no effect");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_key_need_act_in_only_one_cell_and_the_others_run_once() {
    let sandbox = Sandbox::new();
    let rewards = values(&sandbox, "policies = ['mfq', 'pql']\nvary.train.hidden_units = [16, 32]", "reward");
    assert!(rewards[0] != rewards[2] && rewards[1] == rewards[3] && sandbox.files("out/cells").len() == 3);
}

#[test]
fn a_variant_is_found_in_any_letter_case() {
    let sandbox = Sandbox::new();
    let [upper, lower] = ["MFQ", "mfq"].map(|label| {
        values(
            &sandbox,
            &format!("policies = '{label}'\n[[variants]]\nlabel = 'mfq'\nset.train.discount = 0.1"),
            "reward",
        )
    });
    assert!(upper == lower && upper != values(&sandbox, "policies = 'mfq'", "reward"));
}

#[test]
fn changes_reach_a_run_folder_and_a_rule_as_they_do_in_evaluate() {
    let sandbox = Sandbox::new();
    sandbox.run("train small.toml --out run");
    let evaluated = |policy: &str, changes: [&str; 2]| {
        changes.map(|change| sandbox.reward(&format!("{policy} small.toml --episodes 1 --set {change}")))
    };
    let swept = values(&sandbox, "policies = 'run'\nvary.train.temperature_end = [0, 10]", "reward");
    assert!(swept == evaluated("run", ["train.temperature_end=0", "train.temperature_end=10"]) && swept[0] != swept[1]);
    let swept = values(&sandbox, "policies = 'constant'\nvary.options.channel = [0, 5]", "reward");
    assert!(swept == evaluated("constant", ["options.channel=0", "options.channel=5"]) && swept[0] != swept[1]);
}

#[test]
fn beside_a_pretrained_policy_the_meta_loop_meets_the_same_flights_as_all_others() {
    let sandbox = Sandbox::new();
    // Pairs that never reconsider earn what the flights alone decide.
    let still = "set.train = { reconsider_start = 0, reconsider_end = 0 }";
    let rewards =
        values(&sandbox, &format!("policies = ['mmfq', 'mfq', 'iql']\npretrained = 'iql'\n{still}"), "learning-reward");
    assert!(rewards.iter().all(|reward| (reward - rewards[0]).abs() < 1e-9), "{rewards:?}");
    let alone = values(&sandbox, &format!("policies = 'mmfq'\n{still}"), "learning-reward");
    assert!((alone[0] - rewards[0]).abs() > 1e-4);
}
