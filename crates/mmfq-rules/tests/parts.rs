//! How the planner and the rules answer to silence, queues, incumbents and leakage.

use mmfq_env::{Episode, Metrics, Policy, Scenario, World};
use mmfq_rules::{Planner, Rule, TargetSir, TargetSirOptions};

fn scenario(changes: &str) -> Scenario {
    let changes = format!("swarm.pairs=20 spectrum.channels=16 episode.slots=200 {changes}");
    Scenario::load("open-air", &changes.split_whitespace().collect::<Vec<_>>()).unwrap()
}

fn play(mut policy: impl Policy, scenario: &Scenario, mut each: impl FnMut(&World)) -> Metrics {
    let after_slot = |world: &World| {
        each(world);
        Ok(())
    };
    World::new(scenario).play(&mut policy, 0, Episode::evaluation(0), after_slot).unwrap()
}

fn planned(changes: &str) -> Metrics {
    let scenario = scenario(changes);
    play(Planner::new(&scenario).unwrap(), &scenario, |_| {})
}

#[test]
fn the_planner_keeps_silent_just_where_sending_does_not_pay() {
    assert_eq!(planned("swarm.may_idle=true reward.energy_cost=3").duty_cycle, Some(0.0));
    assert_eq!(planned("swarm.may_idle=true swarm.pairs=8 listeners=[]").duty_cycle, Some(1.0));
}

#[test]
fn the_planner_sends_at_a_loss_to_save_a_packet_that_is_due() {
    let dear = "swarm.may_idle=true reward.energy_cost=3 traffic={kind='poisson',deadline_slots=2}";
    assert_eq!(planned(dear).delivered, Some(0.0));
    assert!(planned(&format!("{dear} reward.drop_cost=1")).delivered.unwrap() > 0.9);
}

#[test]
fn the_planner_and_least_used_keep_off_an_incumbent() {
    // It is too weak to interfere, so only its cost and its being sensed can move anyone.
    let faint = "incumbents=[{channels=[0,1,2,3],power_w=1e-9,x_m=9000,on_slots=30,off_slots=30}]";
    assert!(planned(faint).incumbent_collisions.unwrap() > 0.05);
    assert_eq!(planned(&format!("{faint} reward.incumbent_cost=5")).incumbent_collisions, Some(0.0));
    let collisions = |rule: Rule| play(rule, &scenario(faint), |_| {}).incumbent_collisions.unwrap();
    assert!(collisions(Rule::LeastUsed) < 0.1 * collisions(Rule::Random));
}

#[test]
fn the_planner_leaves_gaps_where_power_leaks() {
    let scenario = scenario(
        "swarm={pairs=3,link_min_m=40} spectrum.channels=7 area={width_m=60,depth_m=60} jammers.count=0 listeners=[] \
         spectrum.leakage_db=[-3]",
    );
    let metrics = play(Planner::new(&scenario).unwrap(), &scenario, |world| {
        let mut channels = world.observation().channels().to_vec();
        channels.sort_unstable();
        assert!(channels.windows(2).all(|two| two[1] - two[0] > 1), "{channels:?}");
    });
    assert!(metrics.throughput > 0.99);
}

#[test]
fn a_pair_with_nothing_to_send_stays_where_it_is() {
    let scenario = scenario("traffic={kind='on-off',queue_packets=40} reward.switch_cost=0");
    let while_idle = |world: &World| {
        let outcome = world.outcome();
        outcome
            .switched
            .iter()
            .flat_map(|all| all.iter())
            .zip(outcome.sent.as_ref().unwrap().iter())
            .filter(|&(&switched, &sent)| switched > sent)
            .count()
    };
    let stays = |world: &World| assert_eq!(while_idle(world), 0);
    let all = [
        play(Rule::LeastUsed, &scenario, stays),
        play(Rule::FirstFit, &scenario, stays),
        play(TargetSir::new(TargetSirOptions::default(), &scenario).unwrap(), &scenario, stays),
        play(Planner::new(&scenario).unwrap(), &scenario, stays),
    ];
    assert!(all.iter().all(|metrics| metrics.switches.unwrap() > 0.0 && metrics.duty_cycle.unwrap() < 0.7));
    // An idle slot is no failure.
    let never = self::scenario("traffic={kind='poisson',rate_packets_s=1e-6} reward.switch_cost=0");
    assert_eq!(play(Rule::StayOnSuccess, &never, |_| {}).switches, Some(0.0));
}

#[test]
fn the_planners_shortlist_costs_it_no_reward() {
    // Leakage this faint changes no power, but has every channel tried in full.
    for changes in ["spectrum.channels=40", "spectrum.channels=400", "spectrum.channels=100 traffic.kind=poisson"] {
        let large = format!("swarm.pairs=1100 area={{width_m=1660,depth_m=830}} episode.slots=4 {changes}");
        let in_full = planned(&format!("{large} spectrum.leakage_db=[-150]")).reward;
        let listed = planned(&large).reward;
        assert!(listed > in_full - 0.003, "{listed} against {in_full} with {changes}");
    }
}

#[test]
fn a_rule_that_does_without_the_counts_plays_the_same_without_them() {
    let scenario = scenario("");
    for listing in mmfq_rules::listings() {
        let (make, _) = (listing.configure)(&Default::default()).unwrap();
        let make = || make(&scenario).unwrap();
        let mut world = World::new(&scenario);
        world.count_neighbours(make().reads_neighbours());
        let spared = world.play(&mut *make(), 0, Episode::evaluation(0), |_| Ok(())).unwrap();
        assert_eq!(spared, World::new(&scenario).play(&mut *make(), 0, Episode::evaluation(0), |_| Ok(())).unwrap());
    }
}
