//! An assignment of pairs to channels, with its expected reward, kept up to date as one pair moves.
//!
//! The lanes of each vector hold samples of the fading, so an expectation is a sum across lanes. A move changes the
//! worth of just the two channels that it is between, and of any that those leak into.

use mmfq_env::channel::{Leakage, Medium};
use mmfq_env::reward::{Lanes, QueueInputs, RewardInputs, RewardLaw};
use mmfq_env::{Action, Column, Scenario, mark_occupied};
use mmfq_simd::prelude::*;

use super::fading::FadingSamples;
use super::forecast::Forecast;
use super::listeners::Listeners;
use super::shortlist::{Mover, Shortlist};

pub(super) struct Plan {
    reward_law: RewardLaw,
    leakage: Leakage,
    /// 1 for each channel that an incumbent will use; empty without incumbents.
    occupied: Vec<f32>,
    power_shares: Vec<f32>,
    full_power_w: Vec<f32>,
    pub fading: FadingSamples,
    pairs: Vec<Pair>,
    listeners: Listeners,
    channels: Vec<Channel>,
    /// The mean gain from the moving pair to each receiver.
    gain_from_mover: Column,
    /// The mean gain from each transmitter to the moving pair.
    gain_to_mover: Column,
    /// Noise and jamming on each channel at the moving pair's receiver.
    mover_floor_w: Column,
    /// The mean power of each jammer at the receiver that is being worked out.
    jammer_w: Vec<f32>,
    /// Only a large swarm has one.
    shortlist: Option<Shortlist>,
}

/// Its blocks start on cache lines, since the search reads them over and over.
#[derive(Clone, Default)]
#[repr(C, align(64))]
struct Pair {
    /// The faded gain of its own link.
    own_gain: Block,
    /// Noise, jamming and interference at its receiver.
    unwanted_w: Block,
    power_w: f32,
    best_rate_bit_s_hz: f32,
    /// Its channel in the last slot. Any other is a switch.
    last_channel: usize,
    /// Its packets, and those of them that are about to expire, if there are queues.
    queued_and_due: Option<(f32, f32)>,
}

#[derive(Clone, Default)]
struct Channel {
    members: Vec<usize>,
    /// The members' rewards, summed over members and samples.
    worth: f32,
}

impl Plan {
    pub fn new(scenario: &Scenario) -> Self {
        let n_pairs = scenario.swarm.pairs;
        Self {
            reward_law: RewardLaw::new(scenario),
            leakage: scenario.leakage(),
            occupied: vec![0.0; if scenario.incumbents.is_empty() { 0 } else { scenario.spectrum.channels }],
            power_shares: scenario.power_shares(),
            full_power_w: scenario.per_pair(|kind| kind.power_w),
            fading: FadingSamples::new(&Medium::new(&scenario.propagation_laws())),
            pairs: vec![Pair::default(); n_pairs],
            listeners: Listeners::new(scenario),
            channels: vec![Channel::default(); scenario.spectrum.channels],
            gain_from_mover: Column::zeros(n_pairs),
            gain_to_mover: Column::zeros(n_pairs),
            mover_floor_w: Column::zeros(scenario.spectrum.channels),
            jammer_w: vec![0.0; scenario.jammers.count + scenario.incumbents.len()],
            shortlist: Shortlist::of(scenario),
        }
    }

    /// Starts a slot with every pair that has packets on its last action. `fading_key` picks the fading on links to listeners.
    #[inline(always)]
    pub fn start<S: Simd>(&mut self, simd: S, forecast: &Forecast, actions: &[Action], fading_key: u64) {
        self.listeners.draw_links(simd, forecast, fading_key);
        self.channels.iter_mut().for_each(|channel| channel.members.clear());
        mark_occupied(forecast.incumbents, &mut self.occupied);
        for (pair, action) in actions.iter().enumerate().filter(|&(pair, _)| forecast.has_packets(pair)) {
            let gain = forecast.own_gain(simd, pair);
            self.pairs[pair].own_gain = (gain * self.fading.of_link(simd, pair, pair)).to_array();
            self.pairs[pair].best_rate_bit_s_hz =
                self.reward_law.best_rate(Lanes::Pair(pair), gain / forecast.noise_w)[0];
            self.pairs[pair].last_channel = forecast.scene.channel[pair] as usize;
            self.pairs[pair].queued_and_due = forecast.backlog.map(|backlog| (backlog.queued[pair], backlog.due[pair]));
            self.set_power(pair, action.power_level);
            self.channels[action.channel].members.push(pair);
        }
        if let Some(shortlist) = &mut self.shortlist {
            shortlist.clear();
        }
        for channel in 0..self.channels.len() {
            for at in 0..self.channels[channel].members.len() {
                self.sum_unwanted(simd, forecast, self.channels[channel].members[at], channel);
            }
            self.appraise(simd, channel);
        }
    }

    /// Takes a pair off its channel. It is the moving pair until it [joins](Self::join) one again.
    #[inline(always)]
    pub fn leave<S: Simd>(&mut self, simd: S, forecast: &Forecast, pair: usize, channel: usize) {
        forecast.hear_jammers(simd, pair, None, &mut self.jammer_w);
        forecast.floors_w(simd, &self.jammer_w, &mut self.mover_floor_w);
        let (tx, rx) = (forecast.tx(simd, pair), forecast.rx(simd, pair));
        for block in 0..self.pairs.len().div_ceil(LANES) {
            let from_mover = forecast.cross_gain(tx, forecast.scene.rx.load(simd, block));
            let to_mover = forecast.cross_gain(forecast.scene.tx.load(simd, block), rx);
            self.gain_from_mover.blocks_mut()[block] = from_mover.to_array();
            self.gain_to_mover.blocks_mut()[block] = to_mover.to_array();
        }
        self.channels[channel].members.retain(|&member| member != pair);
        if let Some(shortlist) = &mut self.shortlist {
            shortlist.remove(pair);
        }
        for near in self.leakage.near(channel, self.channels.len()) {
            let power_w = self.pairs[pair].power_w * self.leakage.between(channel, near);
            for at in 0..self.channels[near].members.len() {
                let other = self.channels[near].members[at];
                let caused_w = self.caused_w(simd, pair, other, power_w);
                let rest_w = load(simd, &self.pairs[other].unwanted_w) - caused_w;
                self.pairs[other].unwanted_w = rest_w.to_array();
                // Subtracting most of a sum could cancel every digit.
                if caused_w.simd_gt(rest_w).any_true() {
                    self.sum_unwanted(simd, forecast, other, near);
                }
            }
            self.appraise(simd, near);
        }
    }

    /// Samples of the power at another pair's receiver if the moving pair puts `power_w` on its channel.
    #[inline(always)]
    fn caused_w<S: Simd>(&self, simd: S, pair: usize, other: usize, power_w: f32) -> Floats<S> {
        self.fading.of_link(simd, pair, other) * (self.gain_from_mover[other] * power_w)
    }

    /// Samples of the power at the moving pair's receiver of a `share` of another pair's power.
    #[inline(always)]
    fn suffered_w<S: Simd>(&self, simd: S, pair: usize, other: usize, share: f32) -> Floats<S> {
        self.fading.of_link(simd, other, pair) * (self.gain_to_mover[other] * (self.pairs[other].power_w * share))
    }

    /// Lists the channels that the moving pair should try at its present power, in rising order.
    #[inline(always)]
    pub fn list_channels<S: Simd>(&mut self, simd: S, forecast: &Forecast, pair: usize, channels: &mut Vec<usize>) {
        channels.clear();
        let Some(shortlist) = &mut self.shortlist else { return channels.extend(0..self.channels.len()) };
        let Pair { own_gain, power_w, best_rate_bit_s_hz, last_channel, .. } = &self.pairs[pair];
        let mover = Mover {
            pair,
            power_w: *power_w,
            own_gain,
            best_rate_bit_s_hz: *best_rate_bit_s_hz,
            last_channel: *last_channel,
            gain_from: &self.gain_from_mover,
            gain_to: &self.gain_to_mover,
            floor_w: &self.mover_floor_w,
            listener_gains: self.listeners.gains_of(pair),
        };
        shortlist.list(simd, &self.reward_law, forecast, &self.occupied, mover, channels);
    }

    /// Sets the power of a pair that is on no channel.
    #[inline(always)]
    pub fn set_power(&mut self, pair: usize, power_level: usize) {
        self.pairs[pair].power_w = self.full_power_w[pair] * self.power_shares[power_level];
    }

    /// Whether there are queues, incumbents or leakage. The search is quicker when compiled without these `PARTS`.
    pub fn has_parts(&self, forecast: &Forecast) -> bool {
        forecast.backlog.is_some() || !self.occupied.is_empty() || self.leakage.reach() > 0
    }

    /// `the worth with the moving pair on a channel − the worth without`, over all channels that it reaches.
    #[inline(always)]
    pub fn worth_of_joining<S: Simd, const PARTS: bool>(&mut self, simd: S, pair: usize, channel: usize) -> f32 {
        let mut unwanted_w = splat(simd, self.mover_floor_w[channel]);
        let leaks = PARTS && self.leakage.reach() > 0;
        let gained_nearby = if leaks { self.worth_gained_nearby(simd, pair, channel, &mut unwanted_w) } else { 0.0 };
        let worth = self.worth_beside_mover::<_, PARTS>(simd, pair, channel, 1.0, &mut unwanted_w);
        (worth + self.reward::<_, PARTS>(simd, channel, pair, unwanted_w)).reduce_sum() - self.channels[channel].worth
            + gained_nearby
    }

    /// The same over the channels that the moving pair only leaks into. Adds what they leak back to `unwanted_w`.
    #[inline(always)]
    fn worth_gained_nearby<S: Simd>(
        &mut self,
        simd: S,
        pair: usize,
        channel: usize,
        unwanted_w: &mut Floats<S>,
    ) -> f32 {
        let mut gained = 0.0;
        for near in self.leakage.near(channel, self.channels.len()) {
            if near != channel && !self.channels[near].members.is_empty() {
                let worth = self.worth_beside_mover::<_, true>(
                    simd,
                    pair,
                    near,
                    self.leakage.between(channel, near),
                    unwanted_w,
                );
                gained += worth.reduce_sum() - self.channels[near].worth;
            }
        }
        gained
    }

    /// The rewards of a channel's members if a `share` of the moving pair's power falls on it. Adds the same share of
    /// their power to the moving pair's `unwanted_w`.
    #[inline(always)]
    fn worth_beside_mover<S: Simd, const PARTS: bool>(
        &mut self,
        simd: S,
        pair: usize,
        channel: usize,
        share: f32,
        unwanted_w: &mut Floats<S>,
    ) -> Floats<S> {
        self.listeners.try_channel(simd, channel);
        let power_w = self.pairs[pair].power_w * share;
        self.listeners.add(simd, pair, power_w);
        let mut worth = splat(simd, 0.0);
        for &other in &self.channels[channel].members {
            *unwanted_w += self.suffered_w(simd, pair, other, share);
            let with_mover_w = load(simd, &self.pairs[other].unwanted_w) + self.caused_w(simd, pair, other, power_w);
            worth += self.reward::<_, PARTS>(simd, channel, other, with_mover_w);
        }
        worth
    }

    /// Gives the moving pair its action.
    #[inline(always)]
    pub fn join<S: Simd>(&mut self, simd: S, pair: usize, action: Action) {
        self.set_power(pair, action.power_level);
        let reached = self.leakage.near(action.channel, self.channels.len());
        let mut unwanted_w = splat(simd, self.mover_floor_w[action.channel]);
        for near in reached.clone() {
            let share = self.leakage.between(action.channel, near);
            for &other in &self.channels[near].members {
                unwanted_w += self.suffered_w(simd, pair, other, share);
                let caused_w = self.caused_w(simd, pair, other, self.pairs[pair].power_w * share);
                self.pairs[other].unwanted_w = (load(simd, &self.pairs[other].unwanted_w) + caused_w).to_array();
            }
        }
        self.pairs[pair].unwanted_w = unwanted_w.to_array();
        self.channels[action.channel].members.push(pair);
        for near in reached {
            self.appraise(simd, near);
        }
    }

    /// Works out afresh the noise, jamming and interference at the receiver of a channel's member.
    #[inline(always)]
    fn sum_unwanted<S: Simd>(&mut self, simd: S, forecast: &Forecast, pair: usize, channel: usize) {
        forecast.hear_jammers(simd, pair, Some(channel), &mut self.jammer_w);
        let to = forecast.rx(simd, pair);
        let mut unwanted_w = splat(simd, forecast.floor_w(&self.jammer_w, channel));
        for near in self.leakage.near(channel, self.channels.len()) {
            let share = self.leakage.between(channel, near);
            for &other in self.channels[near].members.iter().filter(|&&other| other != pair) {
                let gain = forecast.cross_gain(forecast.tx(simd, other), to);
                unwanted_w += gain * (self.pairs[other].power_w * share) * self.fading.of_link(simd, other, pair);
            }
        }
        self.pairs[pair].unwanted_w = unwanted_w.to_array();
    }

    /// Works out what the listeners hear on a channel, and its worth.
    #[inline(always)]
    fn appraise<S: Simd>(&mut self, simd: S, channel: usize) {
        self.listeners.try_silence();
        for near in self.leakage.near(channel, self.channels.len()) {
            for &pair in &self.channels[near].members {
                let power_w = self.pairs[pair].power_w * self.leakage.between(channel, near);
                self.listeners.add(simd, pair, power_w);
            }
        }
        let mut worth = splat(simd, 0.0);
        for &pair in &self.channels[channel].members {
            worth += self.reward::<_, true>(simd, channel, pair, load(simd, &self.pairs[pair].unwanted_w));
        }
        self.listeners.keep_trial(channel);
        let appraised = &mut self.channels[channel];
        appraised.worth = worth.reduce_sum();
        if let Some(shortlist) = &mut self.shortlist {
            let [heard_w, floor_w] = self.listeners.on(channel);
            shortlist.note_cover(simd, channel, heard_w, floor_w);
            for &pair in &appraised.members {
                let Pair { own_gain, unwanted_w, power_w, best_rate_bit_s_hz, .. } = &self.pairs[pair];
                let sinr_terms_w = [load(simd, own_gain) * *power_w, load(simd, unwanted_w)];
                shortlist.note_member(pair, channel, *power_w, sinr_terms_w, *best_rate_bit_s_hz);
            }
        }
    }

    /// Samples of a pair's reward on the channel that the listeners are trying.
    #[inline(always)]
    fn reward<S: Simd, const PARTS: bool>(
        &self,
        simd: S,
        channel: usize,
        pair: usize,
        unwanted_w: Floats<S>,
    ) -> Floats<S> {
        let Pair { own_gain, power_w, best_rate_bit_s_hz, last_channel, queued_and_due, .. } = &self.pairs[pair];
        let inputs = RewardInputs {
            sinr: load(simd, own_gain) * *power_w / unwanted_w,
            best_rate_bit_s_hz: splat(simd, *best_rate_bit_s_hz),
            listener_sinr_db: self.listeners.sinr_db(simd, channel, pair, *power_w),
            switched: splat(simd, f32::from(channel != *last_channel)),
            power_w: splat(simd, *power_w),
            collided: match self.occupied.get(channel) {
                Some(occupied) if PARTS => Some(splat(simd, occupied * f32::from(*power_w > 0.0))),
                _ => None,
            },
            queue: match *queued_and_due {
                Some((queued, due)) if PARTS => {
                    Some(QueueInputs { queued: splat(simd, queued), due: splat(simd, due), arriving: splat(simd, 0.0) })
                }
                _ => None,
            },
        };
        self.reward_law.evaluate(Lanes::Pair(pair), inputs).reward
    }
}
