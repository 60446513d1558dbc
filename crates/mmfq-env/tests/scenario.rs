//! Reading and checking scenarios.

use mmfq_env::channel::Interference;
use mmfq_env::scenario::PathKind;
use mmfq_env::{Action, Episode, Preset, Scenario, ScenarioSettings, World};
use mmfq_keys::{Layers, Schema};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn from_bytes(bytes: &[u8]) -> Result<Scenario, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("mine.toml"), bytes).unwrap();
    Scenario::load(folder.path().join("mine.toml"), &[]).map_err(|error| error.to_string())
}

fn refusal(changes: &[&str]) -> String {
    Scenario::load("paper", changes).unwrap_err().to_string()
}

#[test]
fn a_file_drops_interference_only_on_request() {
    assert_eq!(*from_bytes(b"").unwrap(), Preset::OpenAir.settings());
    assert_eq!(from_bytes(b"base = 'paper'").unwrap().interference.from, Interference::Neighbours);
}

#[test]
fn files_as_people_save_them_read_like_the_clean_one() {
    let clean = "base = \"paper\"\n[swarm]\npairs = 20\n[jammers]\npath = \"circle\"\ndwell_slots = 2.0\n";
    let want = from_bytes(clean.as_bytes()).unwrap();
    assert_eq!((want.swarm.pairs, want.jammers.path), (20, PathKind::Circle));
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n\r\n"),
        clean.to_uppercase(),
        clean.replace("20", "2e1").replace("2.0", "2").replace('_', "-"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(*from_bytes(&bytes).unwrap(), *want);
    }
}

#[test]
fn errors_name_the_file_the_key_and_the_mend() {
    for (text, want) in [
        ("[swarm]\npair = 3", "mine.toml: unknown key `swarm.pair`; did you mean `swarm.pairs`?"),
        ("channels = 3", "mine.toml: unknown key `channels`; did you mean `spectrum.channels`?"),
        ("[jamers]\ncount = 3", "mine.toml: unknown key `jamers.count`; did you mean `jammers.count`?"),
        ("swarm.switching_cost = 1", "unknown key `swarm.switching_cost`; did you mean `reward.switch_cost`?"),
        ("swarm.colour = 1", "unknown key `swarm.colour`; `swarm` has pairs, power_w, "),
        ("[area]\nwidth = 3", "did you mean `area.width_m`?"),
        ("[area]\nwidth_m = nan", "mine.toml: `area.width_m` is NaN; set it between 1.0 and 100000.0"),
        (
            "[swarm]\npairs = -3",
            "`swarm.pairs` cannot be read: invalid value: integer `-3`, expected a whole number, 0 or more",
        ),
        (
            "[jammers]\npath = 'oval'",
            "`jammers.path` cannot be read: unknown choice `oval`, expected one of `line`, `circle`",
        ),
        ("[[listeners]]\nx_m = 'left'", "`listeners.0.x_m` cannot be read"),
        ("base = 'papr'", "mine.toml: `base` is \"papr\"; choose from paper, open-air, contested"),
        ("\n\n[swarm\n", "line 3"),
        ("[swarm]\npairs = 3\nPairs = 4", "`Pairs` is given twice"),
    ] {
        let got = from_bytes(text.as_bytes()).unwrap_err();
        assert!(got.contains(want), "{got}");
    }
    assert!(
        Scenario::load("papr", &[])
            .unwrap_err()
            .to_string()
            .contains("neither a file nor a preset (paper, open-air, contested, bursty,")
    );
    assert_eq!(refusal(&["swarm.pairs"]), "`swarm.pairs`: write it as KEY=VALUE");
}

#[test]
fn what_cannot_fit_is_refused_by_key() {
    assert_eq!(
        refusal(&["jammers.path=circle", "area.depth_m=150"]),
        "`jammers.circle_radius_m` is 100, but `area.depth_m` is 150; lower it, or raise that to 200"
    );
    assert!(refusal(&["area.width_m=40"]).starts_with("`swarm.link_max_m` is 50, but `area.width_m` is 40"));
    assert!(
        refusal(&["swarm.pairs=1000000", "spectrum.channels=16000"])
            .starts_with("`swarm.pairs` times `spectrum.channels`")
    );
    assert!(refusal(&["swarm.pairs=9000000000000000000"]).contains("between 1 and 1000000"));
    assert!(refusal(&["swarm.pairs=1000000"]).contains("neighbours, past the limit"));
    assert!(refusal(&["swarm.link_min_m=60"]).contains("`swarm.link_max_m` is 50"));
}

#[test]
fn what_would_fill_the_memory_is_refused_by_its_largest_part() {
    let jammers = "jammers={kind='reactive', count=256, delay_slots=1000}";
    assert!(
        refusal(&[jammers, "spectrum.channels=16384"])
            .starts_with("`jammers.delay_slots` makes one world need 16.9 GB")
    );
    let million = ["swarm.pairs=1000000", "spectrum.channels=1", "area={width_m=50000, depth_m=25000}"];
    let delayed = refusal(&[&million[..], &["sensing.mean_action_delay_slots=200"]].concat());
    assert!(delayed.starts_with("`sensing.mean_action_delay_slots` makes one world need"), "{delayed}");
    assert!(Scenario::load("paper", &million).is_ok());
}

#[test]
fn the_radius_can_be_given_as_a_threshold() {
    // 30 dBm − 38.468 dB − 36 × 2 dB at 100 m, and the mix's mean power at p = 0.021873 is −0.190 dB.
    let scenario = Scenario::load("paper", &["interference.neighbour_threshold_dbm=-80.658"]).unwrap();
    assert!((scenario.neighbour_radius_m() - 100.0).abs() < 0.01);
}

fn every_key() -> Vec<String> {
    Schema::of::<ScenarioSettings>().keys().into_iter().map(|(key, _)| key).collect()
}

#[test]
fn no_key_takes_nan() {
    for key in every_key() {
        let changes = [
            "swarm.groups=[{pairs=1}]",
            "jammers.groups=[{count=1}]",
            "traces.flight_offsets=[{}]",
            "propagation.fading=rician",
            &format!("{key}=nan"),
        ];
        assert!(refusal(&changes).contains(&format!("`{key}")), "{key}: {}", refusal(&changes));
    }
}

/// Values of every type, most of them at or past some key's limit.
#[rustfmt::skip]
const VALUES: &[&str] = &[
    "0", "1", "2", "6", "-1", "0.001", "0.5", "-100", "100", "1e-9", "1000", "1e5", "1e300", "inf", "true", "[]",
    "line", "circle", "reactive", "umi-av", "energy-detector", "neighbours",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_settings_are_refused_or_play_with_finite_results(
        changes in prop::collection::vec(
            (prop::sample::select(every_key()), prop::sample::select(VALUES)),
            1..3,
        ),
    ) {
        let changes: Vec<_> = changes.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let small = ["swarm.pairs=5", "spectrum.channels=3", "swarm.groups=[{pairs=1}]"];
        let changes: Vec<_> = small.into_iter().chain(changes.iter().map(String::as_str)).collect();
        if let Ok(scenario) = Scenario::load("open-air", &changes) {
            let mut world = World::new(&scenario);
            world.reset(0, Episode::training(0));
            let outcome = world.step(&vec![Action::default(); scenario.swarm.pairs]).unwrap();
            let listener_sinrs_db = outcome.listener_sinr_db.iter().flat_map(|db| db.iter());
            prop_assert!(outcome.reward.iter().chain(listener_sinrs_db).all(|value| value.is_finite()));
        }
    }

    #[test]
    fn no_text_makes_the_reader_panic(text in r#"(\[|\]|=|\n|"|\.|,|\{|\}|swarm|pairs|listeners|base|0|é| ){0,20}"#) {
        let read = |given: Layers| given.check_known(&Scenario::schema()).and_then(|()| Scenario::resolve(&given));
        if let Err(error) = Layers::parse(&text, "fuzz").and_then(read) {
            prop_assert!(error.to_string().starts_with("fuzz: "), "{error}");
        }
    }
}
