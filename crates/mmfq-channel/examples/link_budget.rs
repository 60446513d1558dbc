//! How well a listener on the ground hears a drone, and how often its energy detector is wrong.

use mmfq_channel::{LineOfSight, PathLoss, dbm_to_watts, least_detection_error};

fn main() {
    let loss = PathLoss::new(2e9, 3.6);
    let height_m = 80.0f64;
    let power_w = 0.01;
    println!("range (m)  P(LoS)  SNR (dB)  detector's error");
    for ground_range_m in [0.0, 100.0, 250.0, 500.0, 1000.0] {
        let los = LineOfSight::URBAN.probability(height_m.atan2(ground_range_m).to_degrees());
        let snr = power_w * loss.gain(height_m.hypot(ground_range_m)) / dbm_to_watts(-115.0);
        println!("{ground_range_m:9}  {los:6.2}  {:8.1}  {:16.3}", 10.0 * snr.log10(), least_detection_error(100, snr));
    }
}
