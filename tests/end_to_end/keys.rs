//! Every key either acts or is refused, under every algorithm and command.

use std::fs;

use mmfq_env::keys::{Kind, Schema, covers, lookup};
use mmfq_env::{Action, Episode, Needs, Scenario, World};
use mmfq_eval::{Rule, Unwatched, evaluate};
use mmfq_study::{Registry, Settings};

use crate::sandbox::Sandbox;

const TINY: &str = "base = 'paper'\nswarm.pairs = 9\nspectrum.channels = 5\nepisode.slots = 110\ntrain.episodes = 3\n";

/// Values for keys that halving the present one would not serve.
const OTHER_VALUES: [(&str, &str); 41] = [
    ("adapt.only", "['output']"),
    ("train.held_out_slots", "[3]"),
    ("spectrum.rate_cap_bit_s_hz", "2"),
    ("spectrum.decoding_threshold_db", "20"),
    ("spectrum.leakage_db", "[-3]"),
    ("traffic.queue_packets", "7"),
    ("incumbents.0.occupancy", "other-table.csv"),
    ("incumbents.0.channels", "[3]"),
    ("incumbents.0.first_row", "1"),
    ("swarm.power_levels_db", "[0,-20]"),
    ("swarm.traces", "['other.csv']"),
    ("jammers.traces", "['other.csv']"),
    ("listeners.0.trace", "other.csv"),
    ("listeners.0.noise_dbm", "-60"),
    ("interference.neighbour_threshold_dbm", "-80"),
    ("jammers.stride_channels", "2"),
    ("jammers.pattern_channels", "[4,0,2]"),
    ("jammers.groups.0.kind", "random"),
    ("jammers.groups.0.path", "fixed"),
    ("sensing.mean_action_noise_pairs", "1"),
    ("swarm.groups.0.link_min_m", "10"),
    ("swarm.groups.0.link_max_m", "30"),
    ("train.features", "sensing"),
    ("train.network", "flat"),
    ("train.hidden_units", "16"),
    ("train.replay_slots", "20"),
    ("train.clip", "0.001"),
    ("train.averaging_slots", "0"),
    ("train.anneal_slots", "100"),
    ("train.temperature_end", "5"),
    ("train.reconsider_end", "0.1"),
    ("adapt.anneal_slots", "100"),
    ("adapt.temperature_start", "5"),
    ("meta.averaging_steps", "0"),
    ("meta.family.jammer_kinds", "['random']"),
    ("meta.family.pairs", "[4]"),
    ("meta.family.same_density", "[true]"),
    ("meta.family.vary", "{swarm.power_w=[9]}"),
    ("meta.family.checksum", "abc"),
    ("meta.family.channels", "[3]"),
    ("meta.family.covertness_weights", "[2]"),
];

/// Each wanted key, and a `KEY=VALUE` that gives it another value than the file does.
fn changes(sandbox: &Sandbox, file: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<(String, String)> {
    let present = Settings::load(sandbox.path(file), &[]).unwrap().to_table();
    let other = |key: &str, schema: &Schema| {
        let now = lookup(&present, key);
        match (OTHER_VALUES.iter().find(|(known, _)| *known == key), &schema.kind) {
            (Some((_, value)), _) if now.and_then(|now| now.as_str()) != Some(value) => value.to_string(),
            (Some(("train.features", _)), _) => "paper".into(),
            (Some(("train.network", _)), _) => "channel-wise".into(),
            (_, Kind::Flag) => (now.and_then(|now| now.as_bool()) != Some(true)).to_string(),
            (_, Kind::Choice(names)) => {
                let is_other = |name: &&String| now.and_then(|now| now.as_str()) != Some(name) && *name != "none";
                names.iter().find(is_other).map_or("none".into(), String::clone)
            }
            (_, Kind::Whole { .. }) => now
                .and_then(|now| now.as_integer())
                .map_or(2, |now| if now > 3 { now / 2 } else { now + 1 })
                .to_string(),
            (_, Kind::Number { .. }) => {
                now.and_then(|now| now.as_float()).filter(|&now| now != 0.0).map_or(0.3, |now| now / 2.0).to_string()
            }
            (_, Kind::List(_)) => "[1]".into(),
            _ => "other".into(),
        }
    };
    let keys = Settings::schema().keys().into_iter().filter(|(key, _)| key != "base" && is_wanted(key));
    keys.map(|(key, schema)| (key.clone(), format!("{key}={}", other(&key, schema)))).collect()
}

fn is_of_a_job(key: &str) -> bool {
    Scenario::JOB_SECTIONS.iter().any(|section| covers(section, key))
}

/// All that happens in a world and that its pairs could observe, and all that an evaluation measures.
fn all_of_the_world(scenario: &Scenario) -> Vec<f32> {
    let mut world = World::new(scenario);
    world.reset_for(Needs::of_all_senses(true), 0, Episode::training(0));
    let (n_channels, n_levels) = (scenario.spectrum.channels, scenario.n_power_levels());
    let mut all = Vec::new();
    for slot in 0..30 {
        let action =
            |pair: usize| Action { channel: (pair * slot + pair / 2) % n_channels, power_level: pair % n_levels };
        let outcome = world.step(&(0..scenario.swarm.pairs).map(action).collect::<Vec<_>>()).unwrap().clone();
        let observation = world.observation();
        let columns = [&outcome.reward, &outcome.rate_bit_s, observation.risks(), observation.own_snr_db()];
        columns.into_iter().chain(observation.jammer_distances_m()).for_each(|column| all.extend_from_slice(column));
        all.extend(observation.backlog().iter().flat_map(|backlog| backlog.queued.iter()));
        for pair in 0..observation.n_pairs() {
            all.extend(observation.jammed(pair).iter().map(|&flag| f32::from(flag)));
            all.extend(observation.neighbours().of(pair).iter().map(|&count| f32::from(count)));
            all.extend_from_slice(observation.sensed_power_db(pair));
        }
    }
    let score = evaluate(&|| Ok(Box::new(Rule::Random)), scenario, 0, 1, &Unwatched).unwrap().mean;
    all.extend([score.reward, score.pair_detection_error.unwrap_or(0.0)].map(|value| value as f32));
    all
}

/// Whether two worlds differ by no more than rounding.
fn are_alike(first: &[f32], second: &[f32]) -> bool {
    first.len() == second.len() && first.iter().zip(second).all(|(a, b)| (a - b).abs() <= 1e-5 * a.abs().max(1.0))
}

fn write_logs(sandbox: &Sandbox) {
    sandbox.write("one.csv", "t,x,y,z\n0,10,10,50\n20,100,50,60\n");
    sandbox.write("table.csv", "1\n0\n0\n1\n1\n0\n1\n");
    sandbox.write("other-table.csv", "1\n0\n");
    sandbox.write("flat.csv", "t,x,y\n0,10,10\n20,100,50\n");
    sandbox.write("other.csv", "t,x,y,z\n0,90,10,50\n20,10,90,60\n");
}

#[test]
fn a_key_of_the_scenario_is_idle_just_when_it_changes_nothing_in_the_world() {
    let sandbox = Sandbox::new();
    write_logs(&sandbox);
    let whole_group = "pairs = 9, power_w = 2, height_m = 70, speed_m_s = 5, link_min_m = 5, link_max_m = 40";
    let whole_jammers = "count = 2, power_w = 2, height_m = 70, speed_m_s = 5, path = 'circle', circle_radius_m = 50, \
                         kind = 'markov', width_channels = 3, dwell_slots = 3, stay_probability = 0.5";
    for keys in [
        "",
        "jammers = { kind = 'pattern', synchronous = true }",
        "jammers = { kind = 'pattern', pattern_channels = [3] }",
        "jammers.groups = [{ count = 1, kind = 'reactive' }]",
        "jammers = { kind = 'constant', groups = [{ count = 1, kind = 'pattern', pattern_channels = [0, 3] }] }",
        "jammers = { kind = 'markov', path = 'circle', groups = [{ count = 0, power_w = 2 }] }",
        &format!("jammers.groups = [{{ {whole_jammers} }}]"),
        "jammers = { traces = ['one.csv', 'flat.csv'], groups = [{ count = 1, height_m = 30 }] }",
        "jammers = { kind = 'markov', path = 'circle' }\nlisteners = [{ path = 'circle' }]\n\
         swarm.groups = [{ pairs = 3, power_w = 2 }]",
        "jammers = { kind = 'reactive', path = 'fixed' }\nlisteners = [{ path = 'line' }]\n\
         risk.model = 'energy-detector'",
        "jammers.kind = 'constant'\npropagation = { los_a = 5, los_b = 0.3 }\nswarm.speed_deviation_m_s = 0",
        "jammers.kind = 'comb'\npropagation.fading = 'none'\nswarm.heading_deviation_rad = 0",
        "jammers.kind = 'random'\npropagation = { fading = 'rician', rician_k_db = 3 }\n\
         swarm.groups = [{ pairs = 0, power_w = 2 }]",
        "jammers.count = 0\nlisteners = []\nswarm.groups = [{ pairs = 3, power_w = 2 }]",
        "sensing = { risk_hidden = true, jammer_distance_hidden = true, mean_action_hidden = true }",
        &format!("swarm.groups = [{{ {whole_group}, covertness_weight = 1 }}]"),
        "traffic.kind = 'poisson'\npropagation = { doppler_hz = 1, shadowing_db = 4 }\nsensing.channels_per_slot = 2",
        "traffic = { kind = 'on-off', rate_packets_s = 1500, deadline_slots = 4 }\nreward.drop_cost = 0.1",
        "jammers.count = 0\nincumbents = [{ channels = [1], on_slots = 4, off_slots = 4 }]",
        "jammers.count = 0\nlisteners = []\nincumbents = [{ channels = [1], off_slots = 0, hidden = true }]",
        "incumbents = [{ channels = [1], occupancy = 'table.csv', first_row = 3 }]",
        "jammers.traces = ['one.csv']\nlisteners = [{ trace = 'one.csv' }]",
        "jammers.traces = ['flat.csv']\nlisteners = [{ trace = 'flat.csv' }]",
    ] {
        sandbox.write("base.toml", format!("{TINY}{keys}"));
        let load = |changes: &[&str]| Scenario::load(sandbox.path("base.toml"), changes);
        let before = all_of_the_world(&load(&[]).unwrap());
        // These say how to read or when to refuse a log, which the tests of flight logs cover.
        let is_about_reading = |key: &str| keys.contains("traces") && covers("traces", key) && !key.contains("offset");
        for (key, change) in changes(&sandbox, "base.toml", |key| !is_of_a_job(key) && !is_about_reading(key)) {
            let change = change.replace("other.csv", &sandbox.path("other.csv").display().to_string());
            let change = change.replace("other-table.csv", &sandbox.path("other-table.csv").display().to_string());
            let Ok(scenario) = load(&[&change]) else { continue };
            let is_idle = scenario.idle_keys().contains(&key);
            assert_eq!(is_idle, are_alike(&all_of_the_world(&scenario), &before), "{change} with {keys}");
        }
    }
}

/// What each command gives, or its refusal. `run` is a folder that was trained on `base.toml`.
fn result(sandbox: &Sandbox, command: &str, algorithm: &str, more: &str) -> Result<Vec<u8>, String> {
    let _ = ["out", "then"].map(|folder| fs::remove_dir_all(sandbox.path(folder)));
    let held_out =
        |folder: &str| fs::read_to_string(sandbox.path(&format!("{folder}/held-out.csv"))).unwrap_or_default();
    let learned = |run: &str| {
        [
            fs::read(sandbox.path(&format!("{run}/weights.safetensors"))).unwrap(),
            sandbox.read(&format!("{run}/metrics.csv")).into(),
            held_out(run).into(),
        ]
        .concat()
    };
    // A small change may move the weights and no choice, so the kept runs count too.
    let rewards = || {
        let kept = fs::read_dir(sandbox.path("out/runs")).unwrap().map(|run| run.unwrap().path());
        let weights = kept.flat_map(|run| fs::read(run.join("weights.safetensors")).unwrap());
        let results = sandbox.read("out/results.csv");
        let rewards = results.lines().flat_map(|row| row.split(',').nth(6).unwrap().bytes());
        rewards.chain(held_out("out").into_bytes()).chain(weights).collect()
    };
    match command {
        "train" => {
            sandbox.try_run(&format!("train base.toml --algorithm {algorithm} {more} --out out"))?;
            // These keys are kept with the run, for whoever adapts it.
            let is_for_later =
                more.is_empty() || ["adapt.", "replay_slots", "target_sync_slots"].iter().any(|key| more.contains(key));
            let mut all = learned("out");
            sandbox.run(&format!("adapt {} tiny.toml --out then", if is_for_later { "out" } else { "run" }));
            all.extend(learned("then"));
            Ok(all)
        }
        "adapt" => sandbox.try_run(&format!("adapt run base.toml {more} --out out")).map(|_| learned("out")),
        "evaluate" => {
            let text = sandbox.try_run(&format!("evaluate run base.toml {more} --episodes 1"))?;
            Ok(text.lines().filter(|line| !line.contains("frozen at")).collect::<String>().into())
        }
        "replay" => sandbox
            .try_run(&format!("replay run base.toml {more} --out page.html"))
            .map(|_| sandbox.read("page.html").into()),
        _ => sandbox.try_run(&format!("sweep {command}.toml {more} --out out")).map(|_| rewards()),
    }
}

const COMMANDS: [&str; 6] = ["train", "adapt", "evaluate", "replay", "sweep", "pretrained"];

fn prepared(algorithm: &str, keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    write_logs(&sandbox);
    sandbox.write("base.toml", format!("{TINY}{keys}"));
    sandbox.write("tiny.toml", TINY);
    let sweep = format!("scenarios = 'base.toml'\npolicies = '{algorithm}'\nseeds = 1\nevaluation_episodes = 1\n");
    let sweep = sweep + "keep_policies = true\n";
    sandbox.write("pretrained.toml", format!("{sweep}pretrained = '{algorithm}'"));
    sandbox.write("sweep.toml", sweep);
    sandbox.run(&format!("train base.toml --algorithm {algorithm} --out run"));
    sandbox
}

#[test]
fn every_key_on_learning_acts_or_is_refused_by_name() {
    let registry = Registry::default();
    let other_forms = [
        ("mfq", "train.network = 'flat'\ntrain.discount = 0\ntrain.anneal_slots = 0\nadapt.anneal_slots = 0"),
        ("mfq", "train.memory = 'gru'\ntrain.batch_size = 16"),
        (
            "ippo",
            "meta = { method = 'reptile', tasks_per_round = 1 }\ntrain.discount = 0\ntrain.held_out_every_episodes = 1",
        ),
        ("mmfq", "meta.method = 'joint'\nmeta.outer_rate = 0.01\ntrain.weights = 'per-pair'"),
    ];
    for (algorithm, keys) in registry.learners().map(|algorithm| (algorithm, "")).chain(other_forms) {
        let sandbox = prepared(algorithm, keys);
        sandbox.write("named.toml", format!("{TINY}train.algorithm = '{algorithm}'\n{keys}"));
        let mut changes = changes(&sandbox, "named.toml", |key| is_of_a_job(key) && key != "options");
        changes.push(("options.rate".into(), "options.rate=1".into()));
        for command in COMMANDS {
            let before = result(&sandbox, command, algorithm, "").unwrap();
            for (key, change) in &changes {
                // `mmfq` and `mfq` name the same weights, so either may be given as a check on the other's run.
                let is_a_check = key == "train.algorithm" && algorithm.ends_with("mfq");
                let place = format!("{change} under {command}, {algorithm} {keys}");
                match result(&sandbox, command, algorithm, &format!("--set {change}")) {
                    Ok(after) => assert!(after != before || is_a_check, "{place} did nothing"),
                    Err(refusal) => {
                        let names_it = refusal.contains(&format!("`{key}`"))
                            || refusal.contains("`meta.family`")
                            || refusal.contains(&format!("`{key}."));
                        assert!(names_it, "{place}: {refusal}");
                    }
                }
            }
        }
    }
}

#[test]
fn every_command_refuses_just_the_idle_keys_of_the_scenario() {
    for (at, algorithm) in Registry::default().learners().enumerate() {
        let sandbox = prepared(algorithm, "");
        let changes = changes(&sandbox, "base.toml", |key| !is_of_a_job(key));
        for (place, (key, change)) in changes.iter().enumerate() {
            let Ok(scenario) = Scenario::load(sandbox.path("base.toml"), &[change]) else { continue };
            let is_idle = scenario.idle_keys().contains(key);
            // A refusal is quick. A key that acts takes a whole job to show it, so each algorithm tries one command.
            let commands =
                COMMANDS.into_iter().enumerate().filter(|(nth, _)| is_idle || (place + at) % COMMANDS.len() == *nth);
            for (_, command) in commands {
                let result = result(&sandbox, command, algorithm, &format!("--set {change}"));
                let has_no_effect = result.is_err_and(|refusal| refusal.contains(&format!("`{key}` has no effect")));
                assert_eq!(has_no_effect, is_idle, "{change} under {command}, {algorithm}");
            }
        }
    }
}

#[test]
fn a_refusal_names_the_key_that_would_act() {
    let sandbox = prepared("mmfq", "");
    for (line, instead) in [
        ("adapt run base.toml --out next --set train.learning_rate=0.1", "`adapt.learning_rate`"),
        ("adapt run base.toml --out next --set train.anneal_slots=1", "`adapt.anneal_slots`"),
        ("adapt run base.toml --out next --set meta.outer_rate=0.1", "`adapt.`"),
        ("train base.toml --out next --set train.averaging_slots=5", "`meta.averaging_steps`"),
        ("train base.toml --out next --algorithm mfq --set meta.inner_rate=0.1", "`meta.method`"),
        ("train base.toml --out next --algorithm pql --set train.hidden_units=64", "choose `mfq`"),
        ("evaluate random base.toml --set jammers.up_probability=0.5", "`jammers.kind`"),
        ("evaluate random base.toml --set jammers.pattern_channels=[1,2]", "`jammers.kind`"),
        ("scenario base.toml --set jammers.groups=[{count=1,delay_slots=2}]", "`jammers.groups.0.kind`"),
        (
            "train base.toml --out next --set jammers.groups=[{count=2,kind='comb'}] \
             --set meta.family.jammer_kinds=random",
            "`jammers.groups`",
        ),
        ("evaluate random base.toml --set options.power_levl=1", "did you mean `power_level`?"),
        ("evaluate run base.toml --set train.temperature_start=1", "`train.temperature_end`"),
        ("scenario base.toml --set listeners=[{speed_m_s=3}]", "`listeners.0.path`"),
    ] {
        sandbox.refuses(line, "has no effect");
        sandbox.refuses(line, instead);
    }
    // A key need act on only one of a replay's policies, or in only one of a family's tasks.
    sandbox.run("replay random base.toml --versus run --set train.temperature_end=0 --out page.html");
    sandbox.run("train base.toml --out next --set meta.family.jammer_kinds=markov --set jammers.up_probability=0.5");
}

#[test]
fn a_printed_file_pins_only_what_was_given() {
    let sandbox = Sandbox::new();
    sandbox.write("printed.toml", sandbox.run("scenario small.toml --set train.replay_slots=77"));
    let weights = |line: String| {
        let _ = fs::remove_dir_all(sandbox.path("out"));
        sandbox.run(&format!("{line} --out out"));
        sandbox.files("out")["weights.safetensors"].clone()
    };
    for change in ["learning_rate=0.01", "algorithm=mfq", "algorithm=cooperative", "weights=per-pair"] {
        let printed = weights(format!("train printed.toml --set train.{change}"));
        assert!(
            printed == weights(format!("train small.toml --set train.replay_slots=77 --set train.{change}")),
            "{change}"
        );
    }
    sandbox.run("train small.toml --set train.discount=0.3 --set train.temperature_end=0.2 --out run");
    sandbox.write("paper.toml", sandbox.run("scenario paper --set episode.slots=20"));
    assert!(weights("adapt run paper.toml".into()) == weights("adapt run paper --set episode.slots=20".into()));
    assert_eq!(sandbox.learning_rewards("out").len(), 10);
    assert!(
        ["\ndiscount = 0.3\n", "\ntemperature_end = 0.2\n"]
            .iter()
            .all(|key| sandbox.read("out/settings.toml").contains(key))
    );
}

#[test]
fn a_key_that_is_written_in_a_file_acts_in_every_command_that_uses_it() {
    let sandbox = prepared("mfq", "");
    sandbox.write("hot.toml", format!("{TINY}train.temperature_end = 100\ntrain.learning_rate = 0.5\n"));
    let hot = sandbox.evaluate("run hot.toml");
    assert!(hot["temperature"] == 100.0 && hot == sandbox.evaluate("run base.toml --set train.temperature_end=100"));
    // So hot a policy is random hopping.
    assert!((hot["reward"].as_f64().unwrap() - sandbox.reward("random base.toml")).abs() < 0.02);
    // Adaptation has a rate of its own, and does not record one that it never used.
    sandbox.run("adapt run hot.toml --out next");
    let recorded = sandbox.read("next/settings.toml");
    assert!(recorded.contains("\ntemperature_start = 200.0\n"));
    assert!(recorded.contains("\ntemperature_end = 100.0\n") && !recorded.contains("learning_rate = 0.5\n"));
}

#[test]
fn a_file_that_an_earlier_release_printed_keeps_its_values() {
    let sandbox = Sandbox::with_stored("format-1");
    let short = "--set train.episodes=1";
    sandbox
        .refuses(&format!("train printed.toml {short} --set train.learning_rate=0.1 --out run"), "`meta.outer_rate`");
    for algorithm in ["mmfq", "cooperative", "pql"] {
        sandbox.run(&format!("train printed.toml {short} --algorithm {algorithm} --out {algorithm}-again"));
        let recorded = sandbox.read(&format!("{algorithm}-again/settings.toml"));
        assert!(recorded.contains("\ndiscount = 0.95\n") && recorded.contains("\nlearning_rate = 0.001\n"));
        // The file's meta loop is what makes it `mmfq`, so it goes when another algorithm is named.
        assert_eq!(recorded.contains("\nmethod = \"none\"\n"), algorithm != "mmfq");
    }
}

#[test]
fn a_runs_file_under_another_algorithm_runs_that_algorithm() {
    let sandbox = Sandbox::new();
    let weights = |line: &str, out: &str| {
        sandbox.run(&format!("{line} --out {out}"));
        sandbox.files(out)["weights.safetensors"].clone()
    };
    weights("train small.toml --algorithm mfq", "mfq");
    let iql = weights("train small.toml --algorithm iql", "iql");
    assert!(weights("train mfq/settings.toml --algorithm iql", "from-mfq") == iql);
    // A key that the user gave stays with the run, and with what is adapted from it.
    let sensing = weights("train small.toml --algorithm mfq --set train.features=sensing", "sensing");
    assert!(weights("train sensing/settings.toml", "again") == sensing);
    weights("adapt sensing small.toml", "adapted");
    assert!(sandbox.read("adapted/settings.toml").contains("\nfeatures = \"sensing\"\n"));
}
