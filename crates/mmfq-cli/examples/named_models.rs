//! A jammer, a mobility model and a channel model that any command or sweep file can name. This program is the whole
//! `mmfq` command with the three added:
//!
//! ```sh
//! cargo run --release --example named_models -- evaluate first-fit open-air --set models.jammer=squatter
//! cargo run --release --example named_models -- sweep crates/mmfq-cli/examples/named_models.toml --out results/models
//! ```

use mmfq_cli::Registry;
use mmfq_env::channel::{ChannelModel, MeanLink, PathLoss};
use mmfq_env::mobility::{Area, Mobility};
use mmfq_env::{JammerModel, Points, Rng, Stream};

/// Sits on the lower half of the band.
#[derive(Clone)]
pub struct Squatter;

impl JammerModel for Squatter {
    fn hop(&mut self, n_channels: usize, _heard_w: &[f32], _rng: &mut Stream, covered: &mut Vec<usize>) {
        covered.extend(0..n_channels / 2);
    }
}

/// Everyone flies east, and comes back in from the west.
#[derive(Clone)]
pub struct Convoy {
    /// The speed of all.
    pub speed_m_s: f64,
}

impl Mobility for Convoy {
    fn start(&mut self, area: Area, rng: &mut dyn Rng, drones: &mut Points) {
        for drone in 0..drones.len() {
            let at = area.random_point(rng);
            drones.x[drone] = at.x as f32;
            drones.y[drone] = at.y as f32;
        }
    }

    fn advance(&mut self, area: Area, step_s: f64, _rng: &mut dyn Rng, drones: &mut Points) {
        let step_m = (self.speed_m_s * step_s) as f32;
        drones.x.iter_mut().for_each(|x| *x = (*x + step_m) % area.width_m as f32);
    }
}

/// Free space at 2 GHz, with 5 dB more lost in every 100 m.
#[derive(Clone, Debug)]
pub struct Forest;

impl ChannelModel for Forest {
    fn link(&self, ground_range_m: f64, from_height_m: f64, to_height_m: f64) -> MeanLink {
        let range_m = ground_range_m.hypot(from_height_m - to_height_m);
        let foliage_db = 5.0 * range_m / 100.0;
        let gain = PathLoss::new(2e9, 2.0).gain(range_m) * 10f64.powf(-foliage_db / 10.0);
        MeanLink { gain, los_probability: 0.3 }
    }
}

/// Each model has a name and a version. Raise the version when its code changes, so that old cells are not reused.
pub fn registry() -> Registry {
    Registry::default()
        .jammer("squatter", "1", Squatter)
        .mobility("convoy", "1", Convoy { speed_m_s: 15.0 })
        .channel_model("forest", "1", Forest)
}

fn main() -> std::process::ExitCode {
    mmfq_cli::main(registry())
}
