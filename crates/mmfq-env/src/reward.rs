//! The reward. The world, the effect on others and the planner all call [`RewardLaw::evaluate`].
//!
//! A new term goes into that function. If it depends on something new, add a field to [`RewardInputs`], and the
//! compiler points at each caller that must supply it.

use mmfq_channel::{Payoff, Rate, Reception, Risk};
use mmfq_keys::IdleKeys;
use mmfq_simd::{Column, prelude::*};

use crate::Scenario;
use crate::scenario::{NOBODY_LISTENS, RiskModel};
use crate::switching::Switching;

/// The pairs that the lanes of a vector stand for.
#[derive(Clone, Copy, Debug)]
pub enum Lanes {
    /// One block of pairs, a lane for each.
    Block(usize),
    /// One pair in every lane, under as many cases or samples.
    Pair(usize),
}

impl Lanes {
    /// Each lane's value from a column with one for each pair.
    #[inline(always)]
    pub fn read<S: Simd>(self, simd: S, column: &Column) -> Floats<S> {
        match self {
            Self::Block(block) => load(simd, &column.blocks()[block]),
            Self::Pair(pair) => splat(simd, column[pair]),
        }
    }
}

/// All that the reward depends on in one slot.
#[derive(Clone, Copy)]
pub struct RewardInputs<S: Simd> {
    /// The SINR at the pair's receiver.
    pub sinr: Floats<S>,
    /// What [`RewardLaw::best_rate`] gives. It is an input so that a search over actions works it out only once.
    pub best_rate_bit_s_hz: Floats<S>,
    /// The SINR at the listener that hears the pair best, if there are listeners.
    pub listener_sinr_db: Option<Floats<S>>,
    /// 1 where the pair is on another channel than in the last slot, or else 0.
    pub switched: Floats<S>,
    /// The power that the pair sends at.
    pub power_w: Floats<S>,
}

/// The reward and what it is made of.
#[derive(Clone, Copy)]
pub struct RewardTerms<S: Simd> {
    /// Throughput − λ × risk − costs.
    pub reward: Floats<S>,
    /// The rate over the best rate.
    pub throughput: Floats<S>,
    /// The mean rate over the slot; 0 where the packet is not decoded.
    pub rate_bit_s: Floats<S>,
    /// 1 where the packet is decoded, or else 0.
    pub success: Floats<S>,
    /// From 0 to 1; 0 without listeners.
    pub risk: Floats<S>,
}

/// A scenario's reward, made ready for vector code.
///
/// ```
/// use mmfq_env::Scenario;
/// use mmfq_env::reward::{Lanes, RewardInputs, RewardLaw};
/// use mmfq_simd::{dispatch, prelude::*};
///
/// let law = RewardLaw::new(&Scenario::load("open-air", &["reward.switch_cost=0.1"])?);
/// let reward = dispatch!(simd => {
///     let inputs = RewardInputs {
///         sinr: splat(simd, 63.0),                  // 6 bit/s/Hz
///         best_rate_bit_s_hz: splat(simd, 8.0),
///         listener_sinr_db: Some(splat(simd, 5.0)), // a risk of 0.5, at λ = 0.5
///         switched: splat(simd, 1.0),
///         power_w: splat(simd, 1.0),
///     };
///     law.evaluate(Lanes::Pair(0), inputs).reward[0]
/// });
/// assert!((reward - (0.75 - 0.25 - 0.1)).abs() < 1e-6);
/// # Ok::<(), mmfq_env::SettingsError>(())
/// ```
#[derive(Clone, Debug)]
pub struct RewardLaw {
    rate: Rate,
    risk: Risk,
    bandwidth_hz: f32,
    full_power_w: Column,
    covertness_weight: Column,
    switching: Option<Switching>,
    energy_cost: Option<f32>,
}

impl RewardLaw {
    /// Prepares the constants.
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            rate: scenario.rate_law(),
            risk: scenario.risk_law(),
            bandwidth_hz: scenario.spectrum.bandwidth_hz as f32,
            full_power_w: scenario.per_pair(|kind| kind.power_w),
            covertness_weight: scenario.per_pair(|kind| kind.covertness_weight),
            switching: Switching::of(scenario),
            energy_cost: scenario.reward.energy_cost.map(|cost| cost as f32),
        }
    }

    /// A link's rate in bit/s/Hz at full power, mean gain and noise alone. Throughput is measured against it.
    #[inline(always)]
    pub fn best_rate<S: Simd>(&self, lanes: Lanes, snr_per_watt: Floats<S>) -> Floats<S> {
        self.rate.capacity(snr_per_watt * lanes.read(snr_per_watt.simd, &self.full_power_w))
    }

    /// ```text
    /// throughput = (1 − retune share × switched) × rate(SINR) / best rate
    /// reward     = throughput − λ × risk(listener's SINR) − switch cost × switched − energy cost × power / full power
    /// ```
    ///
    /// It is always inlined, so a term that a caller does not read costs nothing.
    #[inline(always)]
    pub fn evaluate<S: Simd>(&self, lanes: Lanes, inputs: RewardInputs<S>) -> RewardTerms<S> {
        let RewardInputs { sinr, best_rate_bit_s_hz, listener_sinr_db, switched, power_w } = inputs;
        let simd = sinr.simd;
        let mut rate_bit_s_hz = self.rate.decoded(sinr);
        if let Some(switching) = self.switching {
            rate_bit_s_hz *= splat(simd, 1.0) - switched * switching.retune_share;
        }
        let throughput = rate_bit_s_hz / best_rate_bit_s_hz;
        let mut reward = throughput;
        let mut risk = splat(simd, 0.0);
        if let Some(sinr_db) = listener_sinr_db {
            risk = self.risk.lanes(sinr_db);
            reward -= risk * lanes.read(simd, &self.covertness_weight);
        }
        if let Some(switching) = self.switching {
            reward -= switched * switching.cost;
        }
        if let Some(energy_cost) = self.energy_cost {
            reward -= power_w / lanes.read(simd, &self.full_power_w) * energy_cost;
        }
        RewardTerms {
            reward,
            throughput,
            rate_bit_s: rate_bit_s_hz * self.bandwidth_hz,
            success: sinr.simd_ge(self.rate.threshold).select(splat(simd, 1.0), splat(simd, 0.0)),
            risk,
        }
    }
}

/// The reward in a slot whose actions are fixed, so that it depends only on how each pair is received.
#[derive(Clone, Copy)]
pub(crate) struct SlotReward<'a> {
    pub law: &'a RewardLaw,
    /// Absent if the scenario does not count switches.
    pub switched: Option<&'a Column>,
    pub power_w: &'a Column,
}

impl SlotReward<'_> {
    /// [`RewardLaw::evaluate`] on what the kernel found.
    #[inline(always)]
    pub fn of_reception<S: Simd>(&self, lanes: Lanes, reception: Reception<S>) -> RewardTerms<S> {
        let Reception { sinr, snr_per_watt, listener_sinr_db } = reception;
        let simd = sinr.simd;
        let inputs = RewardInputs {
            sinr,
            best_rate_bit_s_hz: self.law.best_rate(lanes, snr_per_watt),
            listener_sinr_db,
            switched: match self.switched {
                Some(switched) => lanes.read(simd, switched),
                None => splat(simd, 0.0),
            },
            power_w: lanes.read(simd, self.power_w),
        };
        self.law.evaluate(lanes, inputs)
    }
}

/// A pair's effect on the others is measured in their rewards.
impl Payoff for SlotReward<'_> {
    #[inline(always)]
    fn of<S: Simd>(&self, pair: usize, reception: Reception<S>) -> Floats<S> {
        self.of_reception(Lanes::Pair(pair), reception).reward
    }
}

/// The keys of the reward that have no effect.
pub(crate) fn add_idle_keys(scenario: &Scenario, idle: &mut IdleKeys) {
    let of_groups = (0..scenario.swarm.groups.len()).map(|at| format!("swarm.groups.{at}.covertness_weight"));
    idle.when(scenario.listeners.is_empty(), of_groups.chain(["risk".to_owned()]), NOBODY_LISTENS);
    idle.when(
        scenario.spectrum.channels == 1,
        ["reward.switch_cost", "swarm.retune_share"],
        "there is no other channel to switch to; raise `spectrum.channels`",
    );
    idle.when(
        scenario.risk.model == RiskModel::EnergyDetector,
        ["risk.midpoint_db", "risk.slope_per_db"],
        "it shapes the sigmoid; use `risk.detector_samples`, or set `risk.model` to \"sigmoid\"",
    );
}
