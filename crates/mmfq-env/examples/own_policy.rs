//! A policy of your own: after a failure, move to the quietest channel that is not jammed.

use mmfq_env::{Action, Episode, Observation, Policy, PolicyError, RngExt, Scenario, Stream, World};

struct Quietest;

impl Policy for Quietest {
    fn act(&mut self, observation: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        for (pair, action) in actions.iter_mut().enumerate().filter(|(pair, _)| !observation.succeeded(*pair)) {
            let counts = observation.neighbours().of(pair);
            let jammed = observation.jammed(pair);
            let quietest = (0..observation.n_channels())
                .min_by_key(|&channel| (jammed[channel], counts[channel], rng.random::<u32>()));
            action.channel = quietest.unwrap_or(action.channel);
        }
        Ok(())
    }
}

fn main() -> Result<(), PolicyError> {
    let mut world = World::new(&Scenario::load("contested", &[])?);
    println!("{:#?}", world.play(&mut Quietest, 0, Episode::evaluation(0), |_| Ok(()))?);
    Ok(())
}
