//! The way from a name and its options to a policy.

use mmfq_env::keys::Layers;
use mmfq_env::{Episode, Scenario, World};
use mmfq_rules::{Listing, listings};
use toml::Value;

fn named(name: &str) -> Listing {
    listings().into_iter().find(|listing| listing.name == name).unwrap()
}

#[test]
fn every_listing_plays_under_its_defaults() {
    let scenario = Scenario::load("paper", &["episode.slots=5"]).unwrap();
    for Listing { name, configure, .. } in listings() {
        let (make, _) = configure(&Layers::default()).unwrap();
        let mut policy = make(&scenario).unwrap();
        let metrics = World::new(&scenario).play(&mut *policy, 0, Episode::evaluation(0), |_| Ok(())).unwrap();
        assert!(metrics.success > 0.0, "{name} got no packet through");
    }
}

#[test]
fn a_policy_takes_only_its_own_options() {
    let given = Layers::parse("options.channel = 7", "options.toml").unwrap();
    let known = |name: &str| (named(name).configure)(&given).unwrap().1.to_string();
    assert_eq!(known("constant"), "power_level = 0\nchannel = 7\n");
    assert_eq!(known("random"), "power_level = 0\n");
    assert_eq!(known("planner"), "");

    let scenario = Scenario::load("paper", &["swarm.pairs=2"]).unwrap();
    let (make, _) = (named("constant").configure)(&given).unwrap();
    let mut world = World::new(&scenario);
    world.reset(0, Episode::evaluation(0));
    world.step_with(&mut *make(&scenario).unwrap()).unwrap();
    assert_eq!(**world.observation().channels(), [7, 7]);
}

#[test]
fn every_option_of_every_listing_acts() {
    let keys = ["swarm.pairs=30", "spectrum.channels=16", "episode.slots=100", "swarm.power_levels_db=[0,-3]"];
    let scenario = Scenario::load("open-air", &keys).unwrap();
    for Listing { name, configure, .. } in listings() {
        let play = |changes: &[String]| {
            let mut given = Layers::default();
            changes.iter().for_each(|change| given.apply(change).unwrap());
            let mut policy = configure(&given).unwrap().0(&scenario).unwrap();
            World::new(&scenario).play(&mut *policy, 0, Episode::evaluation(0), |_| Ok(())).unwrap().reward
        };
        let options = configure(&Layers::default()).unwrap().1;
        for (key, default) in &options {
            let other = match (key.as_str(), default) {
                ("in_use_db" | "blur_db", _) => "200".into(),
                ("crowd_db" | "cover_db", _) => "3".into(),
                ("jamming_cost", _) => "0".into(),
                (_, Value::Boolean(flag)) => (!flag).to_string(),
                (_, Value::Float(number)) => (number / 4.0).to_string(),
                _ => "1".into(),
            };
            assert!(play(&[]) != play(&[format!("options.{key}={other}")]), "`options.{key}` does not act on {name}");
        }
    }
}
