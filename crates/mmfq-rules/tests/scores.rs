//! The rules' scores, against cases worked out by hand and against the rules' own choices.

use mmfq_env::{Action, Episode, Needs, Policy, Scenario, World};
use mmfq_rules::{Rule, RuleOptions, TargetSir, TargetSirOptions};

const NEVER: f32 = f32::NEG_INFINITY;

/// Three pairs that are all neighbours, on four channels and two power levels, without fading.
fn scenario(changes: &[&str]) -> Scenario {
    let small = [
        "swarm.pairs=3",
        "spectrum.channels=4",
        "swarm.power_levels_db=[0, -10]",
        "interference.neighbour_radius_m=10000",
        "propagation.fading=none",
        "jammers.count=0",
    ];
    Scenario::load("open-air", &[&small, changes].concat()).unwrap()
}

/// The world after one slot in which the first two pairs shared channel 0 and the third had channel 2.
fn played(scenario: &Scenario) -> World {
    let mut world = World::new(scenario);
    world.reset_for(Needs { sensed_power: true, ..Needs::default() }, 0, Episode::evaluation(0));
    world.step(&[0, 0, 2].map(|channel| Action { channel, power_level: 0 })).unwrap();
    world
}

fn scores(mut policy: impl Policy, world: &World) -> Vec<f32> {
    policy.scores(world.observation()).unwrap()
}

/// Each pair's row at full power, followed by its row at the lower level.
fn at_full_power(rows: [[f32; 4]; 3]) -> Vec<f32> {
    rows.into_iter().flat_map(|row| [row, [NEVER; 4]].concat()).collect()
}

#[test]
fn rules_that_count_neighbours_score_as_by_hand() {
    let world = played(&scenario(&[]));
    let sharing = [-1.0, 0.0, -1.0, 0.0];
    assert_eq!(scores(Rule::LeastUsed, &world), at_full_power([sharing, sharing, [-2.0, 0.0, 0.0, 0.0]]));
    let sharing = [-1000.0, -1.0, -1002.0, -3.0];
    assert_eq!(scores(Rule::FirstFit, &world), at_full_power([sharing, sharing, [-2000.0, -1.0, -2.0, -3.0]]));
}

#[test]
fn jamming_costs_least_used_a_hundred_neighbours_and_first_fit_nothing() {
    let world = played(&scenario(&["jammers.count=1", "jammers.width_channels=4"]));
    assert_eq!(scores(Rule::LeastUsed, &world)[..4], [-101.0, -100.0, -101.0, -100.0]);
    assert_eq!(scores(Rule::FirstFit, &world)[..4], [-1000.0, -1.0, -1002.0, -3.0]);
}

#[test]
fn random_likes_all_channels_and_stay_on_success_only_one_that_worked() {
    // Only a pair with a channel to itself reaches this threshold.
    let world = played(&scenario(&["spectrum.decoding_threshold_db=55"]));
    assert_eq!(**world.observation().successes(), [0.0, 0.0, 1.0]);
    assert_eq!(scores(Rule::Random, &world), at_full_power([[0.0; 4]; 3]));
    assert_eq!(scores(Rule::StayOnSuccess, &world), at_full_power([[0.0; 4], [0.0; 4], [-1.0, -1.0, 0.0, -1.0]]));
}

#[test]
fn options_pick_the_level_and_the_constant_channel() {
    let scenario = scenario(&[]);
    let rule =
        Rule::Constant.with(RuleOptions { power_level: 1, channel: 3, ..Default::default() }, &scenario).unwrap();
    assert_eq!(scores(rule, &played(&scenario)), [NEVER, NEVER, NEVER, NEVER, -1.0, -1.0, -1.0, 0.0].repeat(3));
}

#[test]
fn target_sir_scores_as_by_hand() {
    // No pair senses another, and each link is 1 m long or less. There Friis's loss at 2 GHz is 38.468 dB, so the SIR
    // at the lower level is 30 dBm − 10 − 38.468 + 115 = 96.532 dB. The tolerance is twice that figure's rounding.
    const TOLERANCE_DB: f32 = 1e-3;
    let scenario = scenario(&[
        "swarm.link_min_m=0.5",
        "swarm.link_max_m=0.5",
        "sensing.mean_action_hidden=true",
        "jammers.count=1",
        "jammers.width_channels=4",
    ]);
    let world = played(&scenario);
    // Under the target, over it, and over it by more than the 40 dB that count; each plus 2 for the jamming.
    for (target_db, want) in [(100.0, -5.468), (90.0, -5.266), (20.0, -22.0)] {
        let options =
            TargetSirOptions { target_db, excess_weight: 0.5, jamming_db: 2.0, power_level: 1, ..Default::default() };
        let got = scores(TargetSir::new(options, &scenario).unwrap(), &world);
        assert_eq!(got.len(), 3 * 2 * 4);
        for of_pair in got.chunks(8) {
            assert_eq!(of_pair[..4], [NEVER; 4]);
            assert!(of_pair[4..].iter().all(|got| (got - want).abs() < TOLERANCE_DB), "got {got:?}, want {want}");
        }
    }
}

#[test]
fn target_sir_gives_no_scores_without_sensed_power() {
    let scenario = scenario(&[]);
    let mut rule = TargetSir::new(TargetSirOptions::default(), &scenario).unwrap();
    let error = rule.scores(World::new(&scenario).reset(0, Episode::evaluation(0))).unwrap_err();
    assert_eq!(error.to_string(), "`target-sir` senses power; reset the world with its `needs()`");
}

/// Plays an episode, and checks that every choice scores within `blur` of the pair's best, unless the pair `may_stay`
/// and did.
fn assert_choices_follow_scores(name: &str, policy: &mut dyn Policy, scenario: &Scenario, blur: f32, may_stay: bool) {
    let n_channels = scenario.spectrum.channels;
    let mut world = World::new(scenario);
    world.reset_for(policy.needs(), 0, Episode::evaluation(0));
    let mut n_moves = 0;
    while !world.observation().is_last() {
        let scores = policy.scores(world.observation()).unwrap();
        let last_channels = world.observation().channels().clone();
        world.step_with(policy).unwrap();
        for (pair, scores) in scores.chunks(scores.len() / scenario.swarm.pairs).enumerate() {
            let Action { channel, power_level } = world.observation().last_action(pair);
            let chosen = scores[power_level * n_channels + channel];
            let best = scores.iter().copied().fold(NEVER, f32::max);
            let has_moved = channel != last_channels[pair] as usize;
            assert!(chosen.is_finite(), "{name} chose a level that it does not score");
            assert!(chosen >= best - blur || (may_stay && !has_moved), "{name} chose {chosen} over {best}");
            n_moves += usize::from(has_moved);
        }
    }
    assert!(n_moves >= 50, "{name} made only {n_moves} moves");
}

#[test]
fn every_rule_chooses_what_it_scores_highest() {
    let changes = ["episode.slots=100", "swarm.power_levels_db=[0, -3]", "sensing.miss_probability=0.2"];
    let scenario = Scenario::load("contested", &changes).unwrap();
    for rule in Rule::ALL {
        let blur = if rule == Rule::FirstFit { 3.0 } else { 0.0 };
        let may_stay = matches!(rule, Rule::LeastUsed | Rule::FirstFit);
        let mut policy =
            rule.with(RuleOptions { power_level: 1, channel: 5, ..Default::default() }, &scenario).unwrap();
        assert_choices_follow_scores(rule.name(), &mut policy, &scenario, blur, may_stay);
    }
    let options = TargetSirOptions { power_level: 1, ..TargetSirOptions::default() };
    let mut policy = TargetSir::new(options, &scenario).unwrap();
    assert_choices_follow_scores("target-sir", &mut policy, &scenario, options.blur_db as f32, true);
}
