//! The best response, against policies whose gain from deviating is known.

use mmfq_env::{Action, Observation, Policy, PolicyError, RngExt, Scenario, Stream};
use mmfq_eval::{Unwatched, best_response};

/// Pairs too far apart to matter to each other, with no fading and no listener. A jammer that hops at random drowns
/// half of the band for ten slots at a time, and a slot pays 1 on a clear channel and 0 on a jammed one.
fn scenario() -> Scenario {
    let keys = [
        "swarm.pairs=24",
        "spectrum.channels=16",
        "area={width_m=20000,depth_m=20000}",
        "episode.slots=1000",
        "listeners=[]",
        "propagation.fading=none",
        "jammers={count=1,kind='random',width_channels=8,dwell_slots=10,synchronous=true,power_w=1e6}",
        "propagation.exponent=2",
    ];
    Scenario::load("paper", &keys).unwrap()
}

/// Takes a channel that it senses as clear, but with some chance one that it senses as jammed.
struct Careless(f64);

impl Policy for Careless {
    fn act(&mut self, observation: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        for (pair, action) in actions.iter_mut().enumerate() {
            let wanted = u8::from(rng.random_bool(self.0));
            let channels: Vec<_> = (0..16).filter(|&channel| observation.jammed(pair)[channel] == wanted).collect();
            action.channel = channels[rng.random_range(0..channels.len())];
        }
        Ok(())
    }
}

#[test]
fn it_recovers_nine_tenths_of_a_known_gain_and_loses_nothing_to_a_best_policy() {
    // What a pair senses still holds in nine slots of ten, and tells nothing in the tenth. So a careless choice loses
    // 0.9. The tolerance above is three standard errors over 8,000 slots.
    for (carelessness, known) in [(0.5, 0.45), (0.1, 0.09), (0.0, 0.0)] {
        let gains = best_response::gains(&mut Careless(carelessness), &scenario(), 0, 8, &Unwatched).unwrap();
        println!("known {known}: {gains:.4?}");
        assert!(gains.iter().map(|&(slots, _)| slots).eq([0, 2000, 4000, 8000]));
        let least = if known > 0.0 { 0.9 * known } else { -0.005 };
        assert!((least..known + 0.02).contains(&gains[3].1), "known {known}: {gains:?}");
    }
}
