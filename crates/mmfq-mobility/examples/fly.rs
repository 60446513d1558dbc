//! Prints a minute of one drone's Gauss-Markov flight as CSV.

use mmfq_mobility::{Area, GaussMarkov, GaussMarkovFlight, Mobility, Points};
use rand::SeedableRng;

fn main() {
    let law =
        GaussMarkov { speed_memory: 0.8, speed_deviation_m_s: 2.0, heading_memory: 0.8, heading_deviation_rad: 0.3 };
    let area = Area { width_m: 500.0, depth_m: 250.0 };
    let mut rng = rand_pcg::Pcg64Dxsm::seed_from_u64(0);
    let mut flight = GaussMarkovFlight::new(law, &[10.0]);
    let mut drones = Points::zeros(1);
    drones.z[0] = 80.0;
    flight.start(area, &mut rng, &mut drones);
    println!("t,x,y,z");
    for time_s in 0..=60 {
        println!("{time_s},{:.1},{:.1},{:.1}", drones.x[0], drones.y[0], drones.z[0]);
        flight.advance(area, 1.0, &mut rng, &mut drones);
    }
}
