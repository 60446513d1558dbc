//! Leaderboards of one's own, cases that name their scenarios, and policies that are added to a sweep.

use std::fs;

use crate::sandbox::Sandbox;

const SWEEP: &str = "
version = '=v1'
policies = ['random', 'least-used', '=learner', 'planner']
leaderboard = { from = 'random', to = 'planner' }
variants = [
    { label = '=learner', policy = 'mfq' },
    { label = 'least-used', in_case.'Quiet 1.5'.options.power_level = 2 },
]
cases = [{ scenario = 'small.toml' }, { label = 'quiet 1.5', scenario = 'quiet', set.swarm.pairs = 10 }]
seeds = 3
evaluation_episodes = 2
set = { episode.slots = 50, train.episodes = 2 }
";

fn swept() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("sweep.toml", SWEEP);
    sandbox.run("sweep sweep.toml --out out");
    sandbox
}

#[test]
fn a_score_is_the_mean_share_of_the_way_and_a_difference_is_from_the_best_that_is_not_central() {
    let sandbox = swept();
    let summary = sandbox.rows("out/summary.csv");
    let mean = |policy: &str, case: &str| {
        summary.iter().find(|row| row["policy"] == policy && row["case"] == case).unwrap()["mean"]
            .parse::<f64>()
            .unwrap()
    };
    let share =
        |policy, case| (mean(policy, case) - mean("random", case)) / (mean("planner", case) - mean("random", case));
    let score = |policy| (share(policy, "small.toml") + share(policy, "quiet 1.5")) / 2.0;
    let rows = sandbox.rows("out/leaderboard.csv");
    let names: Vec<_> = rows.iter().map(|row| [&*row["policy"], &row["rank"]]).collect();
    assert_eq!(names[..2], [["planner", ""], ["least-used", "best"]]);
    for row in &rows {
        let number = |column: &str| row[column].parse::<f64>().unwrap();
        assert!((number("score") - score(&row["policy"])).abs() < 1e-12);
        if row["rank"] != "best" {
            assert!((number("from_leader") - (score(&row["policy"]) - score("least-used"))).abs() < 1e-12);
            assert!(number("from_leader_low") < number("from_leader"));
        }
        // Two episodes of 50 slots, of 20 pairs and of 10.
        assert_eq!(number("samples"), if row["policy"] == "'=learner" { 1500.0 } else { 0.0 });
        assert_eq!((&*row["version"], &*row["shipped_cells"]), ("'=v1", "0"));
    }
    assert!(summary.iter().all(|row| row["version"] == "'=v1" && row["case"].starts_with(&row["scenario"])));
}

#[test]
fn a_policy_that_lacks_a_cell_has_no_score_and_the_files_go_with_the_key() {
    let sandbox = swept();
    let cells = sandbox.files("out/cells");
    let (name, _) = cells.iter().find(|(_, bytes)| String::from_utf8_lossy(bytes).contains("least-used")).unwrap();
    fs::remove_file(sandbox.path(&format!("out/cells/{name}"))).unwrap();
    assert!(sandbox.run("report out").contains("A score needs all cells"));
    let last = sandbox.rows("out/leaderboard.csv").pop().unwrap();
    assert_eq!([&last["policy"], &last["score"], &last["rank"]], ["least-used", "", ""]);

    sandbox.write("sweep.toml", SWEEP.replace("leaderboard =", "#"));
    sandbox.run("sweep sweep.toml --out out");
    assert!(
        !sandbox.path("out/leaderboard.csv").exists() && !sandbox.path("out/tables/results.leaderboard.md").exists()
    );
}

#[test]
fn a_variant_changes_in_its_case_alone() {
    let sandbox = swept();
    let rows = sandbox.rows("out/results.csv");
    for (case, scenario) in
        [("small.toml", "small.toml"), ("quiet 1.5", "quiet --set swarm.pairs=10 --set options.power_level=2")]
    {
        let wanted = [("policy", "least-used"), ("case", case), ("seed", "0"), ("measure", "reward")];
        let row = rows.iter().find(|row| wanted.iter().all(|(column, value)| row[*column] == *value)).unwrap();
        let alone = sandbox.reward(&format!("least-used {scenario} --set episode.slots=50 --episodes 2"));
        assert_eq!(row["value"].parse(), Ok(alone));
    }
    assert!(sandbox.read("out/report.html").contains("options.power_level = 2 in quiet 1.5"));
}

#[test]
fn added_names_and_runs_are_found_from_where_the_command_is_given() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("sweeps")).unwrap();
    fs::create_dir(sandbox.path("mine")).unwrap();
    sandbox.write("sweeps/few.toml", "scenarios = '../small.toml'\npolicies = 'random'\nseeds = 2");
    sandbox.write("mine/greedy.TOML", "policy = 'run'\nset.train.temperature_end = 0");
    sandbox.run("train small.toml --algorithm mfq --out mine/run");
    sandbox.run("sweep sweeps/few.toml");
    let command = "sweep sweeps/few.toml --add first-fit --add mine/run --add mine/greedy.TOML";
    assert!(sandbox.run(command).starts_with("Ran 6 cells and reused 2."));
    let policies: Vec<_> =
        sandbox.rows("results/few/summary.csv").into_iter().map(|row| row["policy"].clone()).collect();
    assert_eq!(policies, ["random", "first-fit", "mine/run", "greedy"]);
    let here = sandbox.path("").to_string_lossy().into_owned();
    assert!(sandbox.files("results/few").values().all(|bytes| !String::from_utf8_lossy(bytes).contains(&here)));
    sandbox.run(&format!("{command} --slurm 2"));
    assert!(sandbox.read("results/few/slurm/shards.sh").contains(" --add=first-fit --add=mine/run "));
}

#[test]
fn keys_that_cannot_act_are_refused() {
    let sandbox = Sandbox::new();
    for (from, to, message) in [
        ("seeds = 3", "scenarios = 'paper'", "`scenarios` has no effect, since each case names"),
        ("{ scenario = 'small.toml' }", "{ label = 'bare' }", "in some cases and not in others"),
        ("'Quiet 1.5'", "'loud'", "lies under no label in `cases`"),
        ("options.power_level = 2", "options.channel = 2", "`options.channel`"),
        ("{ scenario = 'small.toml' }", "{ label = 'Quiet-1.5', scenario = 'quiet' }", "could also mean"),
        (".options.power_level = 2", " = 2", "needs keys under it"),
        ("'=v1'", "''", "`version` is empty"),
        ("cases =", "scenarios = 'paper'\n[[experiments]]\ncases =", "`scenarios` has no effect at the top"),
        ("to = 'planner'", "to = 'random'", "is the same as `leaderboard.from`"),
        ("from = 'random'", "from = 'randm'", "did you mean `random`"),
    ] {
        sandbox.write("sweep.toml", SWEEP.replace(from, to));
        sandbox.refuses("sweep sweep.toml", message);
    }
}
