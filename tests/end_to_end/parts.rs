//! The optional parts through the command: in runs, sweeps and task families, and with their files.

use mmfq_env::Preset;

use crate::sandbox::Sandbox;

const SHORT: &str = "--set episode.slots=60 --set train.episodes=2";

fn weights(sandbox: &Sandbox, line: &str) -> Vec<u8> {
    let _ = std::fs::remove_dir_all(sandbox.path("out"));
    sandbox.run(&format!("{line} --out out"));
    sandbox.files("out")["weights.safetensors"].clone()
}

#[test]
fn every_learner_trains_on_the_later_presets_and_repeats_from_its_file_at_any_thread_count() {
    let sandbox = Sandbox::new();
    for preset in ["bursty", "half-blind", "quiet", "urban"] {
        for learner in ["mmfq", "pql", "cooperative --set train.features=extended", "iql --set train.network=flat"] {
            let first = weights(&sandbox, &format!("train {preset} {SHORT} --threads 1 --algorithm {learner}"));
            sandbox.write("again.toml", sandbox.read("out/settings.toml"));
            assert!(weights(&sandbox, "train again.toml --threads 3") == first, "{preset} {learner}");
            assert!(sandbox.reward(&format!("out {preset} --episodes 1 --set episode.slots=60")).is_finite());
        }
    }
}

#[test]
fn a_changed_table_stops_a_run_from_going_on_and_a_cell_from_being_reused() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("study")).unwrap();
    sandbox.write("study/table.csv", "1,1\n");
    let incumbent = "\n[[incumbents]]\noccupancy = 'table.csv'\nchannels = [0, 1]\n";
    sandbox.write("study/licensed.toml", sandbox.read("small.toml") + incumbent);
    sandbox.write(
        "study/sweep.toml",
        "scenarios = 'licensed.toml'\npolicies = 'constant'\nseeds = 1\nmeasures = 'incumbent-collisions'",
    );
    let collisions = || {
        sandbox.run("sweep study/sweep.toml --out swept");
        sandbox.rows("swept/results.csv").into_iter().find(|row| row["measure"] == "incumbent-collisions").unwrap()["value"].parse()
    };
    sandbox.run("train study/licensed.toml --out run");
    assert_eq!(collisions(), Ok(1.0));

    sandbox.write("study/table.csv", "0,1\n");
    assert_eq!(collisions(), Ok(0.0));
    sandbox.refuses("train run/settings.toml --out again", "the table has changed since");
    sandbox.refuses("train study/licensed.toml --set train.episodes=6 --out run --resume", "`incumbents.0.checksum`");
    // The same table may move, and be saved in another way.
    sandbox.write("moved.csv", "a;b\nTRUE;TRUE\n");
    sandbox.run(
        "train study/licensed.toml --set incumbents.0.occupancy=moved.csv --set train.episodes=6 --out run --resume",
    );
}

#[test]
fn a_family_varies_any_key() {
    let sandbox = Sandbox::new();
    let family = "\n[meta.family.vary]\n'traffic.kind' = ['saturated', 'Poisson']\npropagation.ground = ['power-law', 'umi-av']\n\
                  incumbents = [[], [{ channels = [0, 1] }]]\nsensing = [{ risk_hidden = true }, { channels_per_slot = 2 }]\n";
    sandbox.write("family.toml", sandbox.read("small.toml") + family);
    // A key acts if it does in any task.
    let keys = "--set train.episodes=12 --set traffic.deadline_slots=3 --set reward.incumbent_cost=1";
    let first = weights(&sandbox, &format!("train family.toml {keys}"));
    let rows = sandbox.rows("out/metrics.csv");
    for metric in ["delivered", "incumbent_collisions"] {
        assert!((1..12).contains(&rows.iter().filter(|row| !row[metric].is_empty()).count()), "{metric}");
    }
    assert!(sandbox.read("out/settings.toml").contains("model_version = 2"));
    sandbox.write("again.toml", sandbox.read("out/settings.toml"));
    assert!(weights(&sandbox, "train again.toml") == first);
    sandbox.run("train small.toml --set spectrum.channels=1 --set meta.family.channels=[4] --set reward.switch_cost=1 --out one");

    for (changes, want) in [
        ("vary.swarm.heigth_m=[1]", "did you mean `swarm.height_m`?"),
        ("vary.swarm.height_m=40", "`meta.family.vary.swarm.height_m` must be a list"),
        ("vary.swarm.height_m=[40,-1,50]", "holds a task in which `swarm.height_m` is -1"),
        ("vary.swarm.pairs=[4,4.5,6]", "holds a task in which `swarm.pairs`"),
        ("vary.swarm.pairs=[4.0,4.5,6.0]", "holds a task in which `swarm.pairs`"),
        ("vary.swarm=[{pairs=4}] --set meta.family.pairs=[5]", "and `meta.family.pairs` both draw it"),
        ("vary.train.discount=[0]", "`meta.family` holds a task in which"),
        ("vary.episode.slots=[40]", "cannot vary the length of an episode"),
        ("vary.jammers.up_probability=[0,1]", "`meta.family.vary.jammers.up_probability` has no effect"),
        ("vary.jammers.count=[1,3]", "cannot share the others' weights"),
        ("vary.swarm.may_idle=[true]", "cannot share the others' weights"),
        ("vary.spectrum.channels=[11] --set train.network=flat", "under a flat network"),
        ("vary.swarm.pairs=[4] --set meta.family.pairs=[5]", "and `meta.family.pairs` both draw it"),
    ] {
        sandbox.refuses(&format!("train small.toml --set meta.family.{changes} --out refused"), want);
        assert!(!sandbox.path("refused").exists());
    }
}

#[test]
fn a_run_repeats_from_its_file_where_a_family_lists_whole_sections() {
    let sandbox = Sandbox::new();
    for lists in [
        "vary.traffic=[{kind='saturated'}]",
        "vary.jammers=[{count=0}] --set train.features=sensing",
        "vary.listeners=[[]]",
        "vary.swarm=[{pairs=30},{pairs=50}] --set meta.family.same_density=[true]",
    ] {
        let first = weights(&sandbox, &format!("train bursty {SHORT} --set meta.family.{lists}"));
        sandbox.write("again.toml", sandbox.read("out/settings.toml"));
        assert!(weights(&sandbox, "train again.toml") == first, "{lists}");
    }
}

#[test]
fn a_familys_tables_may_move_but_not_change_places() {
    let sandbox = Sandbox::new();
    let list = "meta.family.vary.incumbents = [[{ channels = [0], occupancy = 'a.csv' }], [{ channels = [1], occupancy = 'b.csv' }]]";
    for (folder, a, b) in [("first", "1", "0"), ("moved", "1", "0"), ("swapped", "0", "1")] {
        std::fs::create_dir(sandbox.path(folder)).unwrap();
        sandbox.write(&format!("{folder}/a.csv"), a);
        sandbox.write(&format!("{folder}/b.csv"), b);
        sandbox.write(&format!("{folder}/family.toml"), sandbox.read("small.toml") + list);
    }
    sandbox.run("train first/family.toml --out run");
    sandbox.refuses("train swapped/family.toml --set train.episodes=8 --out run --resume", "`meta.family.checksum`");
    sandbox.run("train moved/family.toml --set train.episodes=8 --out run --resume");
}

#[test]
fn a_familys_files_lie_beside_the_file_that_names_them_and_are_vouched_for() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("study")).unwrap();
    sandbox.write("study/on.csv", "1\n");
    sandbox.write("study/off.csv", "0\n");
    let keys = "incumbents = [{ channels = [0] }]\nmeta.family.vary.incumbents.0.occupancy = ['on.csv', 'off.csv']";
    sandbox.write("study/family.toml", sandbox.read("small.toml") + keys);
    sandbox.run("train study/family.toml --set train.episodes=8 --out run");
    let rows = sandbox.rows("run/metrics.csv");
    assert!((1..8).contains(&rows.iter().filter(|row| row["incumbent_collisions"] == "0.000000").count()));
    sandbox.run("train run/settings.toml --out again");
    sandbox.write("study/on.csv", "1\n0\n");
    sandbox.refuses("train run/settings.toml --out changed", "`meta.family.checksum` is not that of the files");
}

#[test]
fn none_takes_a_presets_optional_number_away_in_printed_files_too() {
    let sandbox = Sandbox::new();
    let off = "--set propagation.doppler_hz=none --set propagation.shadowing_db=None";
    let reward = |scenario: &str| sandbox.reward(&format!("random {scenario} --episodes 1"));
    sandbox.write("printed.toml", sandbox.run(&format!("scenario urban {off}")));
    assert!(sandbox.read("printed.toml").contains("\ndoppler_hz = \"none\"\n"));
    assert!(reward("printed.toml") == reward(&format!("urban {off}")) && reward("printed.toml") != reward("urban"));
    let first = weights(&sandbox, &format!("train urban {off} {SHORT}"));
    sandbox.run("train out/settings.toml --out out --resume");
    sandbox.write("again.toml", sandbox.read("out/settings.toml"));
    assert!(weights(&sandbox, "train again.toml") == first);
    assert!(reward("quiet --set listeners.0.x_m=none") == reward("quiet --set listeners.0.x_m=250"));
    sandbox.refuses("scenario urban --set propagation.shadowing_distance_m=none", "expected a number");
}

#[test]
fn on_each_later_preset_a_rule_beats_silence_and_every_constant_action() {
    let sandbox = Sandbox::new();
    for (preset, level) in [(Preset::Bursty, 0), (Preset::HalfBlind, 0), (Preset::Quiet, 1), (Preset::Urban, 0)] {
        let scenario = format!("{} --episodes 2 --set swarm.may_idle=true", preset.name());
        let best = sandbox.reward(&format!("target-sir {scenario} --set options.power_level={level}"));
        let settings = preset.settings();
        // The last level is silence.
        for level in 0..=settings.swarm.power_levels_db.len() {
            for channel in 0..settings.spectrum.channels {
                let options = format!("--set options.power_level={level} --set options.channel={channel}");
                let constant = sandbox.reward(&format!("constant {scenario} {options}"));
                assert!(best > constant.max(0.0) + 0.05, "{scenario} {options}: {constant} against {best}");
            }
        }
    }
}
