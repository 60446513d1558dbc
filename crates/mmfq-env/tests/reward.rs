//! The reward against sums by hand.

use mmfq_env::Scenario;
use mmfq_env::reward::{Lanes, RewardInputs, RewardLaw};
use mmfq_simd::{dispatch, prelude::*};

/// The vector logarithm and exponential are good to about one part in a million.
const TOLERANCE: f32 = 2e-6;

/// The first pair has 3 W and a λ of 2, and the others 1 W and 0.5. Rates need 5 dB and end at 8 bit/s/Hz.
fn law() -> RewardLaw {
    let group = "swarm.groups=[{ pairs = 1, power_w = 3, covertness_weight = 2 }]";
    RewardLaw::new(&Scenario::load("open-air", &[group]).unwrap())
}

#[inline(always)]
fn rewards<S: Simd>(simd: S, lanes: Lanes, sinr: f32, snr_per_watt: f32, listener_sinr_db: Option<f32>) -> Block {
    let law = law();
    let inputs = RewardInputs {
        sinr: splat(simd, sinr),
        best_rate_bit_s_hz: law.best_rate(lanes, splat(simd, snr_per_watt)),
        listener_sinr_db: listener_sinr_db.map(|sinr_db| splat(simd, sinr_db)),
        // None of these has a price in this scenario.
        switched: splat(simd, 1.0),
        power_w: splat(simd, 1.0),
        collided: Some(splat(simd, 1.0)),
        queue: None,
    };
    law.evaluate(lanes, inputs).reward.to_array()
}

#[test]
fn reward_is_throughput_less_weighted_risk() {
    for (pair, sinr, snr_per_watt, listener_sinr_db, want) in [
        (1, 15.0, 255.0, None, 4.0 / 8.0),
        (0, 15.0, 21.0, None, 4.0 / 6.0),
        (1, 1e6, 1e9, None, 1.0),
        (1, 3.0, 255.0, None, 0.0),
        (1, 0.0, 0.0, None, 0.0),
        (1, 15.0, 255.0, Some(5.0), 0.5 - 0.5 * 0.5),
        (0, 15.0, 85.0, Some(6.0), 0.5 - 2.0 * 0.731_058_6),
    ] {
        let got = dispatch!(simd => rewards(simd, Lanes::Pair(pair), sinr, snr_per_watt, listener_sinr_db))[0];
        assert!((got - want).abs() < TOLERANCE, "pair {pair} at an SINR of {sinr}: got {got}, want {want}");
    }
}

#[test]
fn each_lane_of_a_block_has_its_own_pairs_reward() {
    let of = |lanes: Lanes| dispatch!(simd => rewards(simd, lanes, 15.0, 21.0, Some(5.0)));
    let one_by_one: Block = std::array::from_fn(|pair| of(Lanes::Pair(pair))[0]);
    assert_eq!(of(Lanes::Block(0)), one_by_one);
    assert_ne!(one_by_one[0], one_by_one[1]);
}
