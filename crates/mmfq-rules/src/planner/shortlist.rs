//! In a large swarm, the few channels that are worth a full trial.
//!
//! A full trial samples the fading for every pair on the channel. The estimate that ranks the channels takes mean powers
//! in their place, and so has its lanes free for sixteen pairs or channels at once:
//!
//! `estimate = the moving pair's reward there − the reward that its interference takes from the pairs there`
//!
//! It leaves out the cover from listeners that the moving pair gives to those pairs, which the full trial counts.

use mmfq_env::reward::{Lanes, QueueInputs, RewardInputs, RewardLaw};
use mmfq_env::{Column, Scenario};
use mmfq_simd::math::decibels;
use mmfq_simd::prelude::*;

use super::forecast::Forecast;

/// Up to this many pairs, every channel gets a full trial.
const UNLISTED_PAIRS: usize = 1000;
/// The channels that are listed, beside the one that the pair was on.
const N_LISTED: usize = 6;

/// The mean powers of a plan.
pub(super) struct Shortlist {
    // By pair. One that is on no channel has no power and no signal.
    channel: Column<u32>,
    power_w: Column,
    signal_w: Column,
    unwanted_w: Column,
    best_rate_bit_s_hz: Column,
    /// For each listener, all that it hears on each channel.
    cover_w: Vec<Column>,
    // By channel, for the moving pair.
    suffered_w: Column,
    estimate: Column,
}

/// The moving pair, at the power that is being tried.
pub(super) struct Mover<'a> {
    pub pair: usize,
    pub power_w: f32,
    pub own_gain: &'a Block,
    pub best_rate_bit_s_hz: f32,
    pub last_channel: usize,
    /// The mean gain to each receiver.
    pub gain_from: &'a Column,
    /// The mean gain from each transmitter.
    pub gain_to: &'a Column,
    /// Noise and jamming on each channel.
    pub floor_w: &'a Column,
    pub listener_gains: &'a [Block],
}

impl Shortlist {
    /// `None` for a small swarm or band, and under leakage, which the estimate leaves out.
    pub fn of(scenario: &Scenario) -> Option<Self> {
        let (n_pairs, n_channels) = (scenario.swarm.pairs, scenario.spectrum.channels);
        (n_pairs > UNLISTED_PAIRS && n_channels > 2 * N_LISTED && scenario.leakage().reach() == 0).then(|| Self {
            channel: Column::zeros(n_pairs),
            power_w: Column::zeros(n_pairs),
            signal_w: Column::zeros(n_pairs),
            unwanted_w: Column::filled(n_pairs, 1.0),
            best_rate_bit_s_hz: Column::filled(n_pairs, 1.0),
            cover_w: vec![Column::filled(n_channels, 1.0); scenario.listeners.len()],
            suffered_w: Column::zeros(n_channels),
            estimate: Column::zeros(n_channels),
        })
    }

    /// Takes every pair off its channel.
    pub fn clear(&mut self) {
        (0..self.channel.len()).for_each(|pair| self.remove(pair));
    }

    #[inline(always)]
    pub fn remove(&mut self, pair: usize) {
        (self.power_w[pair], self.signal_w[pair]) = (0.0, 0.0);
    }

    /// Takes a pair's samples of its signal, and of all else at its receiver.
    #[inline(always)]
    pub fn note_member<S: Simd>(
        &mut self,
        pair: usize,
        channel: usize,
        power_w: f32,
        [signal_w, unwanted_w]: [Floats<S>; 2],
        best_rate_bit_s_hz: f32,
    ) {
        self.channel[pair] = channel as u32;
        self.power_w[pair] = power_w;
        self.signal_w[pair] = mean(signal_w);
        self.unwanted_w[pair] = mean(unwanted_w);
        self.best_rate_bit_s_hz[pair] = best_rate_bit_s_hz;
    }

    /// Takes each listener's samples of a channel's pairs, and of its noise and jamming.
    #[inline(always)]
    pub fn note_cover<S: Simd>(&mut self, simd: S, channel: usize, heard_w: &[Block], floor_w: &[Block]) {
        for ((cover_w, heard_w), floor_w) in self.cover_w.iter_mut().zip(heard_w).zip(floor_w) {
            cover_w[channel] = mean(load(simd, heard_w) + load(simd, floor_w));
        }
    }

    /// Adds the channels of the highest estimates, and the pair's last, to an empty list.
    #[inline(always)]
    pub fn list<S: Simd>(
        &mut self,
        simd: S,
        law: &RewardLaw,
        forecast: &Forecast,
        occupied: &[f32],
        mover: Mover,
        channels: &mut Vec<usize>,
    ) {
        self.estimate_harm(simd, law, forecast, &mover);
        self.add_own_reward(simd, law, forecast, occupied, &mover);
        let estimate = &*self.estimate;
        let mut lowest_listed = f32::NEG_INFINITY;
        for (channel, &value) in estimate.iter().enumerate() {
            if value > lowest_listed && channel != mover.last_channel {
                channels.insert(channels.partition_point(|&listed| estimate[listed] >= value), channel);
                channels.truncate(N_LISTED);
                lowest_listed = channels.get(N_LISTED - 1).map_or(lowest_listed, |&listed| estimate[listed]);
            }
        }
        channels.push(mover.last_channel);
        channels.sort_unstable();
    }

    /// Starts each channel's estimate with what its pairs would lose, and sums their power at the moving pair.
    #[inline(always)]
    fn estimate_harm<S: Simd>(&mut self, simd: S, law: &RewardLaw, forecast: &Forecast, mover: &Mover) {
        self.estimate.fill(0.0);
        self.suffered_w.fill(0.0);
        let zero = splat(simd, 0.0);
        for (block, channels) in self.channel.blocks().iter().enumerate() {
            let lanes = Lanes::Block(block);
            let caused_w = lanes.read(simd, mover.gain_from) * mover.power_w;
            let suffered_w = lanes.read(simd, mover.gain_to) * lanes.read(simd, &self.power_w);
            let is_pair = count_from(simd, block * LANES).simd_lt(self.channel.len() as u32);
            let mut involved = ((caused_w + suffered_w).simd_gt(0.0) & is_pair).to_bitmask();
            if involved == 0 {
                continue;
            }
            let (signal_w, unwanted_w) = (lanes.read(simd, &self.signal_w), lanes.read(simd, &self.unwanted_w));
            // Costs are the same with and without the moving pair, and risk is left out.
            let without = RewardInputs {
                sinr: signal_w / unwanted_w,
                best_rate_bit_s_hz: lanes.read(simd, &self.best_rate_bit_s_hz),
                listener_sinr_db: None,
                switched: zero,
                power_w: zero,
                collided: None,
                queue: queue_of(simd, forecast, lanes),
            };
            let with = RewardInputs { sinr: signal_w / (unwanted_w + caused_w), ..without };
            let change = (law.evaluate(lanes, with).reward - law.evaluate(lanes, without).reward).to_array();
            let suffered_w = suffered_w.to_array();
            let (estimate, total_w) = (&mut *self.estimate, &mut *self.suffered_w);
            while involved != 0 {
                let lane = involved.trailing_zeros() as usize % LANES;
                estimate[channels[lane] as usize] += change[lane];
                total_w[channels[lane] as usize] += suffered_w[lane];
                involved &= involved - 1;
            }
        }
    }

    #[inline(always)]
    fn add_own_reward<S: Simd>(
        &mut self,
        simd: S,
        law: &RewardLaw,
        forecast: &Forecast,
        occupied: &[f32],
        mover: &Mover,
    ) {
        let pair = Lanes::Pair(mover.pair);
        let signal_w = splat(simd, mean(load(simd, mover.own_gain)) * mover.power_w);
        for (block, estimate) in self.estimate.blocks_mut().iter_mut().enumerate() {
            let channels = Lanes::Block(block);
            let mut heard_sinr = splat(simd, 0.0);
            for (gain, cover_w) in mover.listener_gains.iter().zip(&self.cover_w) {
                let heard_w = splat(simd, mean(load(simd, gain)) * mover.power_w);
                heard_sinr = heard_sinr.max(heard_w / channels.read(simd, cover_w));
            }
            let mut collided = [0.0; LANES];
            for (collided, occupied) in collided.iter_mut().zip(occupied.iter().skip(block * LANES)) {
                *collided = occupied * f32::from(mover.power_w > 0.0);
            }
            let stays = count_from(simd, block * LANES).simd_eq(mover.last_channel as u32);
            let inputs = RewardInputs {
                sinr: signal_w / (channels.read(simd, mover.floor_w) + channels.read(simd, &self.suffered_w)),
                best_rate_bit_s_hz: splat(simd, mover.best_rate_bit_s_hz),
                listener_sinr_db: if self.cover_w.is_empty() { None } else { Some(decibels(heard_sinr)) },
                switched: stays.select(splat(simd, 0.0), splat(simd, 1.0)),
                power_w: splat(simd, mover.power_w),
                collided: Some(load(simd, &collided)),
                queue: queue_of(simd, forecast, pair),
            };
            *estimate = (load(simd, estimate) + law.evaluate(pair, inputs).reward).to_array();
        }
    }
}

#[inline(always)]
fn queue_of<S: Simd>(simd: S, forecast: &Forecast, lanes: Lanes) -> Option<QueueInputs<S>> {
    let backlog = forecast.backlog?;
    let (queued, due) = (lanes.read(simd, &backlog.queued), lanes.read(simd, &backlog.due));
    Some(QueueInputs { queued, due, arriving: splat(simd, 0.0) })
}

#[inline(always)]
fn mean<S: Simd>(samples: Floats<S>) -> f32 {
    samples.reduce_sum() / LANES as f32
}
