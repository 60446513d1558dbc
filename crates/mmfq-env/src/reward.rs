//! The reward. The world, the effect on others and the planner all call [`RewardLaw::evaluate`].
//!
//! A new term goes into that function. If it depends on something new, add a field to [`RewardInputs`], and the
//! compiler points at each caller that must supply it.

use mmfq_channel::{Payoff, Rate, Reception, Risk};
use mmfq_keys::IdleKeys;
use mmfq_simd::{Column, prelude::*};

use crate::scenario::{NOBODY_LISTENS, RiskModel};
use crate::switching::Switching;
use crate::{Backlog, Scenario};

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
    /// The power that the pair sends at; 0 where it is idle.
    pub power_w: Floats<S>,
    /// 1 where the pair sends on a channel that an incumbent is using, or else 0, if there are incumbents.
    pub collided: Option<Floats<S>>,
    /// The pair's packets, if there are queues.
    pub queue: Option<QueueInputs<S>>,
}

/// A pair's packets in one slot.
#[derive(Clone, Copy)]
pub struct QueueInputs<S: Simd> {
    /// Those that it holds as the slot begins.
    pub queued: Floats<S>,
    /// Those of them that expire as it ends.
    pub due: Floats<S>,
    /// Those that reach it as it ends.
    pub arriving: Floats<S>,
}

/// What turns a rate into whole packets, and what a lost one costs.
#[derive(Clone, Copy, Debug)]
struct QueueLaw {
    /// The packets that a slot carries at 1 bit/s/Hz.
    packets_per_bit_s_hz: f32,
    queue_packets: f32,
    drop_cost: f32,
}

impl QueueLaw {
    fn of(scenario: &Scenario) -> Self {
        let bits_per_bit_s_hz = scenario.spectrum.bandwidth_hz * scenario.episode.slot_s;
        Self {
            packets_per_bit_s_hz: (bits_per_bit_s_hz / scenario.traffic.packet_bits as f64) as f32,
            queue_packets: scenario.traffic.queue_packets as f32,
            drop_cost: scenario.reward.drop_cost.unwrap_or(0.0) as f32,
        }
    }

    /// `delivered = min(queued, ⌊rate × bandwidth × slot / packet size⌋)`.
    #[inline(always)]
    fn delivered<S: Simd>(&self, queue: QueueInputs<S>, rate_bit_s_hz: Floats<S>) -> Floats<S> {
        // Without this allowance for rounding, a capped rate that fits its packets exactly could lose the last.
        const ALLOWANCE: f32 = 1.000_001;
        (rate_bit_s_hz * (self.packets_per_bit_s_hz * ALLOWANCE)).floor().min(queue.queued)
    }

    /// `dropped = max(due − delivered, queued − delivered + arriving − room, 0)`, since what expires makes room.
    #[inline(always)]
    fn dropped<S: Simd>(&self, queue: QueueInputs<S>, delivered: Floats<S>) -> Floats<S> {
        (queue.due.max(queue.queued + queue.arriving - self.queue_packets) - delivered).max(0.0)
    }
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
///         collided: None,
///         queue: None,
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
    incumbent_cost: f32,
    queue: QueueLaw,
    can_idle: bool,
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
            incumbent_cost: scenario.reward.incumbent_cost.unwrap_or(0.0) as f32,
            queue: QueueLaw::of(scenario),
            can_idle: scenario.can_idle(),
        }
    }

    /// A link's rate in bit/s/Hz at full power, mean gain and noise alone. Throughput is measured against it.
    #[inline(always)]
    pub fn best_rate<S: Simd>(&self, lanes: Lanes, snr_per_watt: Floats<S>) -> Floats<S> {
        self.rate.capacity(snr_per_watt * lanes.read(snr_per_watt.simd, &self.full_power_w))
    }

    /// ```text
    /// rate       = (1 − retune share × switched) × rate(SINR), cut to the whole packets that are delivered
    /// throughput = rate / best rate
    /// reward     = throughput − λ × risk(listener's SINR) − switch cost × switched − energy cost × power / full power
    ///              − incumbent cost × collided − drop cost × packets dropped
    /// ```
    ///
    /// It is always inlined, so a term that a caller does not read costs nothing.
    #[inline(always)]
    pub fn evaluate<S: Simd>(&self, lanes: Lanes, inputs: RewardInputs<S>) -> RewardTerms<S> {
        let RewardInputs { sinr, best_rate_bit_s_hz, listener_sinr_db, switched, power_w, collided, queue } = inputs;
        let simd = sinr.simd;
        let mut rate_bit_s_hz = self.rate.decoded(sinr);
        if let Some(switching) = self.switching {
            rate_bit_s_hz *= splat(simd, 1.0) - switched * switching.retune_share;
        }
        let mut dropped = None;
        if let Some(queue) = queue {
            let delivered = self.queue.delivered(queue, rate_bit_s_hz);
            rate_bit_s_hz = delivered / self.queue.packets_per_bit_s_hz;
            dropped = Some(self.queue.dropped(queue, delivered));
        }
        let throughput = rate_bit_s_hz / best_rate_bit_s_hz;
        let mut reward = throughput;
        let mut risk = splat(simd, 0.0);
        if let Some(sinr_db) = listener_sinr_db {
            risk = self.risk.lanes(sinr_db);
            if self.can_idle {
                risk = power_w.simd_gt(0.0).select(risk, splat(simd, 0.0));
            }
            reward -= risk * lanes.read(simd, &self.covertness_weight);
        }
        if let Some(switching) = self.switching {
            reward -= switched * switching.cost;
        }
        if let Some(energy_cost) = self.energy_cost {
            reward -= power_w / lanes.read(simd, &self.full_power_w) * energy_cost;
        }
        if let Some(collided) = collided {
            reward -= collided * self.incumbent_cost;
        }
        if let Some(dropped) = dropped {
            reward -= dropped * self.queue.drop_cost;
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
    /// Absent without incumbents.
    pub collided: Option<&'a Column>,
    /// The queues as the slot began, and the packets that reach them; absent without queues.
    pub backlog_and_arrivals: Option<(&'a Backlog, &'a Column)>,
}

impl SlotReward<'_> {
    /// [`RewardLaw::evaluate`] on what the kernel found.
    #[inline(always)]
    #[allow(clippy::manual_map, reason = "a closure may miss the kernel's instruction set")]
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
            collided: match self.collided {
                Some(collided) => Some(lanes.read(simd, collided)),
                None => None,
            },
            queue: match self.backlog_and_arrivals {
                Some((backlog, arriving)) => Some(QueueInputs {
                    queued: lanes.read(simd, &backlog.queued),
                    due: lanes.read(simd, &backlog.due),
                    arriving: lanes.read(simd, arriving),
                }),
                None => None,
            },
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
