//! Resolving, auditing and printing, on keys that have nothing to do with radios.

use mmfq_keys::{Audit, IdleKeys, Layers, Origin, Schema, hint, to_table, to_toml};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
struct House {
    name: String,
    roof: Roof,
    rooms: Vec<Room>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Roof {
    shape: Option<Shape>,
    #[schemars(range(min = 0.0, max = 60.0))]
    pitch_deg: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Shape {
    /// No slope.
    Flat,
    /// One slope.
    LeanTo,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Room {
    #[schemars(range(max = 9))]
    windows: usize,
}

fn given(file: &str, changes: &[&str]) -> Layers {
    let mut given = Layers::parse(file, "house.toml").unwrap();
    changes.iter().for_each(|change| given.apply(change).unwrap());
    given
}

fn resolve(given: &Layers) -> Result<House, String> {
    let defaults = House { rooms: vec![Room::default()], ..House::default() };
    let resolved = given.check_known(Schema::of::<House>()).and_then(|()| given.resolve("", &defaults));
    resolved.map_err(|error| error.to_string())
}

#[test]
fn later_layers_win_and_values_are_respelled() {
    let given = given(
        "NAME = 'My House'\n[roof]\nshape = 'Lean_To'\npitch-deg = 5",
        &["roof.pitch_deg=7", "rooms.0.windows=2.0"],
    );
    let roof = Roof { shape: Some(Shape::LeanTo), pitch_deg: 7.0 };
    assert_eq!(resolve(&given), Ok(House { name: "My House".into(), roof, rooms: vec![Room { windows: 2 }] }));
}

#[test]
fn a_value_counts_as_given_even_if_it_is_the_default() {
    let given = given("roof.pitch_deg = 0\nrooms = [{windows = 1}]", &["rooms=[{}]"]);
    assert!(given.is_given("roof.pitch_deg") && !given.is_changed("roof.pitch_deg") && !given.is_given("roof.shape"));
    assert!(given.is_changed("rooms") && !given.is_given("rooms.0.windows"));
}

#[test]
fn errors_name_the_file_only_if_the_value_came_from_it() {
    for (file, changes, want) in [
        ("roof.pitch_deg = 61", &[][..], "house.toml: `roof.pitch_deg` is 61.0; set it between 0.0 and 60.0"),
        ("roof.pitch_deg = 1", &["roof.pitch_deg=nan"], "`roof.pitch_deg` is NaN; set it between 0.0 and 60.0"),
        ("", &["rooms=[{}, {windows=10}]"], "`rooms.1.windows` is 10; set it between 0 and 9"),
        ("", &["rooms={window=1}"], "unknown key `rooms.window`; did you mean `rooms.0.windows`?"),
        ("[[rooms]]\nwindow = 1", &[], "house.toml: unknown key `rooms.0.window`; did you mean `rooms.0.windows`?"),
        (
            "",
            &["rooms.3.windows=1"],
            "`rooms.3.windows` needs an entry's number, from 0, in place of `3`; the list has 1",
        ),
        ("", &["roof.colour=red"], "unknown key `roof.colour`; `roof` has shape, pitch_deg"),
        ("", &["pitch=1"], "unknown key `pitch`; did you mean `roof.pitch_deg`?"),
    ] {
        assert_eq!(resolve(&given(file, changes)).unwrap_err(), want);
    }
}

#[test]
fn only_a_close_name_is_suggested() {
    assert_eq!(hint("firstfit", ["random", "first-fit"]), "did you mean `first-fit`?");
    assert_eq!(hint("greedy", ["random", "first-fit"]), "choose from random, first-fit");
}

#[test]
fn a_change_must_act_in_one_job_and_a_file_need_not() {
    let mut idle = IdleKeys::default();
    idle.all_but("roof", &["roof.shape"], "the roof is flat");
    assert!(Audit::of(&given("roof.pitch_deg = 5", &["roof.shape=flat"]), &idle).finish().is_ok());
    let change = Origin { name: "`vary`".into(), ..Origin::default() };
    let changed = Layers::of("'roof.pitch_deg' = 5".parse().unwrap(), change).unwrap();
    let mut audit = Audit::of(&changed, &idle);
    assert_eq!(audit.finish().unwrap_err().to_string(), "`vary`: `roof.pitch_deg` has no effect: the roof is flat");
    audit.add(&changed, &IdleKeys::default());
    assert!(audit.finish().is_ok());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_is_printed_loads_again_but_for_the_comments(
        name in "[a\n\"'#=é]{0,8}",
        pitch_deg in 0.0..60.0,
        windows in prop::collection::vec(0..10usize, 0..3),
    ) {
        let rooms = windows.into_iter().map(|windows| Room { windows }).collect();
        let house = House { name, roof: Roof { shape: None, pitch_deg }, rooms };
        let printed = |comment: &str| resolve(&given(&to_toml(&to_table(&house), &|key| key == comment), &[]));
        prop_assert_eq!(printed(""), Ok(house.clone()));
        prop_assert_eq!(printed("name"), Ok(House { name: String::new(), ..house.clone() }));
    }

    #[test]
    fn no_change_makes_resolving_panic(change in r#"(roof|rooms|windows|name|0|1|\.){1,6}=(\[|\]|\{|\}|=|,|1|windows|""){0,5}"#) {
        let mut given = Layers::default();
        if given.apply(&change).is_ok() && let Err(error) = resolve(&given) {
            prop_assert!(error.contains('`'), "{}", error);
        }
    }
}
