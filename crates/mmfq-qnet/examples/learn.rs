//! Trains mean-field Q-learning for six episodes, then scores it frozen on an episode that it never saw.

use mmfq_env::{Episode, PolicyError, Scenario, Unwatched, World};
use mmfq_qnet::{Algorithm, BuiltIn, Recipe, Start, learn_episode};

fn main() -> Result<(), PolicyError> {
    let (scenario, seed) = (Scenario::load("paper", &[])?, 0);
    let mut world = World::new(&scenario);
    let mut learner = BuiltIn::defaults(Algorithm::Mfq).learner(&scenario, Start::Fresh, seed, Episode::training(0))?;
    for index in 0..6 {
        let tally = learn_episode(&mut world, &mut *learner, seed, Episode::training(index), &Unwatched)?;
        println!("episode {index}: reward {:.3} while learning", tally.means().reward);
    }
    learner.freeze();
    println!("held out: reward {:.3}", world.play(&mut *learner, seed, Episode::evaluation(0), |_| Ok(()))?.reward);
    Ok(())
}
