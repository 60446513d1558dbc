//! A jammer, a mobility model and a channel model of your own.

use mmfq_env::channel::{ChannelModel, MeanLink, PathLoss};
use mmfq_env::mobility::{Area, Mobility};
use mmfq_env::{Action, Episode, JammerModel, Points, PolicyError, Rng, Scenario, Stream, World};

/// Sits on the bottom of the band.
#[derive(Clone)]
struct Squatter;

impl JammerModel for Squatter {
    fn hop(&mut self, _n_channels: usize, _heard_w: &[f32], _rng: &mut Stream, covered: &mut Vec<usize>) {
        covered.extend(0..8);
    }
}

/// Everyone flies east at 15 m/s, and comes back in from the west.
#[derive(Clone)]
struct Convoy;

impl Mobility for Convoy {
    fn start(&mut self, area: Area, rng: &mut dyn Rng, drones: &mut Points) {
        for drone in 0..drones.len() {
            let at = area.random_point(rng);
            (drones.x[drone], drones.y[drone]) = (at.x as f32, at.y as f32);
        }
    }

    fn advance(&mut self, area: Area, step_s: f64, _rng: &mut dyn Rng, drones: &mut Points) {
        drones.x.iter_mut().for_each(|x| *x = (*x + 15.0 * step_s as f32) % area.width_m as f32);
    }
}

/// Free space, with 5 dB more lost in every 100 m.
#[derive(Debug)]
struct Forest;

impl ChannelModel for Forest {
    fn link(&self, ground_range_m: f64, from_height_m: f64, to_height_m: f64) -> MeanLink {
        let range_m = ground_range_m.hypot(from_height_m - to_height_m);
        MeanLink { gain: PathLoss::new(2e9, 2.0).gain(range_m) * 10f64.powf(-range_m / 200.0), los_probability: 0.3 }
    }
}

fn main() -> Result<(), PolicyError> {
    let scenario =
        Scenario::load("open-air", &[])?.with_jammer_model(Squatter).with_mobility(Convoy).with_channel_model(Forest);
    let mut world = World::new(&scenario);
    world.reset(0, Episode::evaluation(0));
    let actions: Vec<_> = (0..100).map(|pair| Action { channel: pair % 80, power_level: 0 }).collect();
    println!("throughputs of the first twelve pairs: {:.2?}", &world.step(&actions)?.throughput[..12]);
    Ok(())
}
