//! Meta-trains against jammers that fly in lines, then adapts to jammers that circle.

use mmfq_env::{Episode, PolicyError, Scenario, Split, Unwatched, World};
use mmfq_meta::{MetaSettings, MetaTrainer};
use mmfq_qnet::{Algorithm, BuiltIn, Recipe, Start, learn_episode};

fn main() -> Result<(), PolicyError> {
    let lines = Scenario::load("paper", &[])?;
    let circles = Scenario::load("paper", &["jammers.path=circle"])?;
    let recipe = BuiltIn::defaults(Algorithm::Mmfq);
    let seed = 0;
    let mut trainer = MetaTrainer::new(&recipe, &lines, &MetaSettings::defaults(recipe.train()), seed)?;
    while trainer.state().episodes() < 10 {
        trainer.round(10, &Unwatched)?;
    }
    let episode = Episode { split: Split::Adaptation, index: 0 };
    for (name, start) in [("from scratch", Start::Fresh), ("from the learned start", Start::Adapt(trainer.weights()))] {
        let mut learner = recipe.learner(&circles, start, seed, episode)?;
        let tally = learn_episode(&mut World::new(&circles), &mut *learner, seed, episode, &Unwatched)?;
        println!("first episode on circles, {name}: reward {:.3} while learning", tally.means().reward);
    }
    Ok(())
}
