//! The field's learners with their defaults.

use crate::sandbox::Sandbox;

#[test]
fn each_learner_beats_random_hopping_within_twenty_episodes() {
    let sandbox = Sandbox::new();
    let scenario = "open-air --set swarm.pairs=30 --set spectrum.channels=16";
    let random = sandbox.reward(&format!("random {scenario} --episodes 4"));
    for algorithm in ["drqn", "vdn", "qmix", "ippo", "mappo", "mfac"] {
        // The other feature set gets fewer episodes, to keep the test short.
        for (features, episodes) in [("paper", 20), ("sensing", 5)] {
            let keys = format!("--set train.episodes={episodes} --set train.features={features}");
            sandbox.run(&format!("train {scenario} --algorithm {algorithm} {keys} --out {algorithm}-{features}"));
            let reward = sandbox.reward(&format!("{algorithm}-{features} {scenario} --episodes 4"));
            println!("{algorithm} on {features}: {reward:.3} against {random:.3}");
            assert!(reward > random + 0.05, "{algorithm} on {features}: {reward} against {random}");
        }
    }
}

#[test]
fn a_mixer_and_a_central_critic_carry_over_to_another_swarm_and_band() {
    let sandbox = Sandbox::new();
    for algorithm in ["qmix", "mappo", "mfac"] {
        sandbox.run(&format!("train small.toml --algorithm {algorithm} --out {algorithm}"));
        let other = "small.toml --set swarm.pairs=33 --set spectrum.channels=19 --set train.episodes=1";
        sandbox.run(&format!("adapt {algorithm} {other} --out {algorithm}-adapted"));
        let [before, after] = ["", "-adapted"].map(|end| sandbox.files(&format!("{algorithm}{end}")));
        let [before, after] = [&before, &after].map(|files| &files["weights.safetensors"]);
        assert!(before != after && before.len() == after.len(), "{algorithm}");
    }
    sandbox.refuses("adapt mappo small.toml --set train.critic=own --out next", "`train.critic`");
    sandbox.refuses("train small.toml --algorithm vdn --set train.weights=per-pair --out next", "`train.mixer`");
    sandbox.refuses("train small.toml --algorithm ippo --set train.memory=gru --out next", "choose `drqn`");
}

#[test]
fn a_rate_that_is_far_too_high_is_reported_as_divergence() {
    let sandbox = Sandbox::new();
    for algorithm in ["drqn", "vdn", "qmix", "ippo", "mappo", "mfac"] {
        let line = format!("train small.toml --algorithm {algorithm} --set train.learning_rate=1e6 --out {algorithm}");
        sandbox.refuses(&line, "`train.learning_rate`");
    }
}
