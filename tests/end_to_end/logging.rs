//! What `-v` writes to standard error.

use crate::sandbox::Sandbox;

/// The standard output and the standard error of a command that succeeds.
fn streams(sandbox: &Sandbox, line: &str) -> (String, String) {
    let output = sandbox.start(line).wait_with_output().unwrap();
    assert!(output.status.success(), "mmfq {line}");
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn every_episode_is_logged_within_its_round_and_its_cell_on_any_thread() {
    let sandbox = Sandbox::new();
    let sweep = "scenarios = 'small.toml'\npolicies = ['mmfq', 'mfq']\nseeds = 2\nevaluation_episodes = 1\n";
    sandbox.write("sweep.toml", sweep);
    // Eight threads give each of the four cells two.
    let (_, log) = streams(&sandbox, "sweep sweep.toml --out out --threads 8 -v");
    let count = |start: &str| log.lines().filter(|line| line.trim_start().starts_with(start)).count();
    for seed in 0..2 {
        let cell = |policy: &str| format!("INFO cell{{title=\"results: {policy} in small.toml, seed {seed}\"}}:");
        for index in 0..4 {
            let episode = format!("episode{{split=Training index={index}}}: played reward=");
            assert_eq!(count(&format!("{}{episode}", cell("mfq"))), 1, "{log}");
            assert_eq!(count(&format!("{}round{{number={}}}:{episode}", cell("mmfq"), index / 2)), 1, "{log}");
        }
        assert_eq!(count(&format!("{}episode{{split=Evaluation index=0}}: played", cell("mfq"))), 1, "{log}");
        assert_eq!(count(&format!("{} scored reward=", cell("mfq"))), 1, "{log}");
    }
}

#[test]
fn the_log_is_silent_unless_asked_for_and_leaves_the_results_alone() {
    let sandbox = Sandbox::new();
    let evaluate = "evaluate random small.toml --episodes 6 --threads 3 --json";
    let (quiet_results, quiet_log) = streams(&sandbox, evaluate);
    let (results, log) = streams(&sandbox, &format!("{evaluate} -v"));
    assert_eq!((results, quiet_log.as_str()), (quiet_results, ""));
    assert_eq!(log.matches("played reward=").count(), 6, "{log}");
}
