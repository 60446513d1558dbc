//! The outer step against arithmetic by hand, and families of tasks.

use mmfq_env::scenario::JammerKind;
use mmfq_env::{Episode, PolicyError, Scenario, Unwatched, World};
use mmfq_meta::{Data, Family, MetaLoop, MetaSettings, MetaTrainer, Method, Task};
use mmfq_qnet::{Algorithm, BuiltIn, Recipe, Start, learn_episode};

/// The loss (w − centre)² / 2, with one centre for the support and another for the query.
struct Bowl {
    support: f32,
    query: f32,
}

impl Task for Bowl {
    fn gradient(&mut self, data: Data, weights: &[f32], gradient: &mut [f32]) -> Result<bool, PolicyError> {
        gradient[0] = weights[0] - if data == Data::Support { self.support } else { self.query };
        Ok(true)
    }
}

#[test]
fn each_method_follows_its_own_gradient() {
    // Adam's first step is its rate against the gradient's sign. From 0 the inner loop reaches 1, past a query centre
    // of 0.5: MAML must go down, while joint training sees that centre above it and Reptile ends above the start.
    for (method, query, want) in [
        (Method::FirstOrderMaml, 0.5, -0.1),
        (Method::Joint, 0.5, 0.1),
        (Method::Joint, -9.0, -0.1),
        (Method::Reptile, 0.5, 0.1),
    ] {
        let settings =
            MetaSettings { method, inner_steps: 1, inner_rate: 1.0, outer_rate: 0.1, ..MetaSettings::default() };
        let mut meta_loop = MetaLoop::new(vec![0.0]);
        assert!(meta_loop.step(&settings, &mut [Bowl { support: 10.0, query }]).unwrap());
        assert!((meta_loop.start()[0] - want).abs() < 1e-5, "{method:?}");
    }
}

#[test]
fn the_query_is_new_data_at_weights_of_which_only_the_named_ones_have_adapted() {
    struct Diary(Vec<String>);
    impl Task for Diary {
        fn forget(&mut self) -> Result<(), PolicyError> {
            self.0.push("forget".into());
            Ok(())
        }

        fn restrict_to_adapted(&mut self, gradient: &mut [f32]) {
            gradient[1] = 0.0;
        }

        fn gradient(&mut self, data: Data, weights: &[f32], gradient: &mut [f32]) -> Result<bool, PolicyError> {
            self.0.push(format!("{data:?} at {weights:.1?}"));
            gradient.fill(-1.0);
            Ok(true)
        }
    }
    let settings = MetaSettings { inner_steps: 2, inner_rate: 1.0, outer_rate: 0.1, ..MetaSettings::default() };
    let (mut meta_loop, mut tasks) = (MetaLoop::new(vec![0.0; 2]), [Diary(Vec::new())]);
    meta_loop.step(&settings, &mut tasks).unwrap();
    assert_eq!(
        tasks[0].0,
        ["forget", "Support at [0.0, 0.0]", "Support at [1.0, 0.0]", "forget", "Query at [2.0, 0.0]"]
    );
    assert_eq!(format!("{:.1?}", meta_loop.start()), "[0.1, 0.1]");
}

#[test]
fn a_family_varies_each_key_and_is_checked_beforehand() {
    let scenario = Scenario::load("open-air", &[]).unwrap();
    let jammer_kinds = vec![JammerKind::Comb, JammerKind::Markov];
    let family = Family {
        jammer_kinds,
        pairs: vec![10, 30],
        same_density: vec![true],
        channels: vec![8, 16],
        covertness_weights: vec![0.0, 2.0],
        listeners_anywhere: true,
        ..Family::default()
    };
    let keys = |index| {
        let task = family.draw(&scenario, 0, Episode::training(index)).unwrap();
        assert!((task.swarm.pairs as f64 / (task.area.width_m * task.area.depth_m) - 8e-4).abs() < 1e-12);
        format!(
            "{:?}",
            (
                task.jammers.kind,
                task.swarm.pairs,
                task.spectrum.channels,
                task.risk.covertness_weight,
                task.listeners[0].x_m < Some(task.area.width_m / 2.0)
            )
        )
    };
    assert_eq!((0..400).map(keys).collect::<std::collections::HashSet<_>>().len(), 32);
    let error =
        Family { pairs: vec![10, 0], same_density: vec![], ..family }.extremes(&scenario).unwrap_err().to_string();
    assert!(error.starts_with("`meta.family` holds a task in which `swarm.pairs` is 0"), "{error}");
}

#[test]
fn even_episodes_of_one_slot_move_the_start() {
    let (scenario, recipe) =
        (Scenario::load("paper", &["episode.slots=1"]).unwrap(), BuiltIn::defaults(Algorithm::Mmfq));
    let mut trainer = MetaTrainer::new(&recipe, &scenario, &MetaSettings::defaults(recipe.train()), 0).unwrap();
    let untrained = trainer.weights().clone();
    trainer.round(2, &Unwatched).unwrap();
    assert!(*trainer.weights() != untrained);
}

#[test]
fn tasks_that_run_side_by_side_anneal_together_by_all_slots_simulated() {
    struct Spy(BuiltIn, std::sync::Mutex<Vec<(f32, f32)>>);
    impl Recipe for Spy {
        fn learner(
            &self,
            scenario: &Scenario,
            start: Start,
            seed: u64,
            first: Episode,
        ) -> Result<Box<dyn mmfq_qnet::Learner>, PolicyError> {
            let mut twin = self.0.learner(scenario, start, seed, first)?;
            let at_first = twin.exploration().unwrap().reconsider;
            learn_episode(&mut World::new(scenario), &mut *twin, seed, first, &Unwatched)?;
            self.1.lock().unwrap().push((at_first, twin.exploration().unwrap().reconsider));
            self.0.learner(scenario, start, seed, first)
        }
    }
    // The chance to reconsider rises from 0.2 by 0.3 over 5,000 slots, so by 0.06 in a round of two episodes of 500.
    let scenario = Scenario::load("paper", &["swarm.pairs=2", "episode.slots=500"]).unwrap();
    let spy = Spy(BuiltIn::defaults(Algorithm::Mmfq), Default::default());
    let mut trainer = MetaTrainer::new(&spy, &scenario, &MetaSettings::default(), 0).unwrap();
    (0..2).for_each(|_| drop(trainer.round(4, &Unwatched).unwrap()));
    assert_eq!(spy.1.lock().unwrap()[1..], [(0.2, 0.26), (0.2, 0.26), (0.26, 0.32), (0.26, 0.32)]);
}
