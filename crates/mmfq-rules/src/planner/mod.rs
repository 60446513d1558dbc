//! A central planner: one pass of local search on the expected total reward, in every slot.
//!
//! The lanes of each vector hold samples of the fading, so an expectation is a sum across lanes.

use mmfq_env::channel::{Medium, Rate, Risk, Scene, dbm_to_watts, range_squared};
use mmfq_env::{
    Action, Column, Needs, Observation, Points, Policy, PolicyError, Rng, Scenario, SettingsError, Stream, Unwatched,
    Watch, World, invalid,
};
use mmfq_simd::math::decibels;
use mmfq_simd::{dispatch, noise, prelude::*};
use rand::seq::SliceRandom;

/// A slot costs pairs × (pairs + channels) trials.
const MAX_PAIRS: usize = 10_000;
/// Shuffles of the fading's quantiles that links choose from.
const SHUFFLES: usize = 61;

/// Moves each pair in turn to the action that adds most to the swarm's expected reward.
///
/// It sees all positions and the coming jamming, but not the fading. It is a yardstick and no upper bound.
pub struct Planner {
    rate: Rate,
    risk: Risk,
    noise_w: f32,
    reach_squared: f32,
    power_shares: Vec<f32>,
    full_power_w: Vec<f32>,
    covertness_weight: Vec<f32>,
    /// Sixteen quantiles of the fading between drones, at a mean of 1, in several orders.
    fading: Vec<Block>,
    pairs: Vec<Pair>,
    /// For each pair and listener, the gain between them.
    exposure: Vec<Block>,
    channels: Vec<Channel>,
    /// The mean gain from the moving pair to each receiver, and from each transmitter to it.
    gain_out: Column,
    gain_in: Column,
    /// The mean power of each jammer at the moving pair's receiver.
    jammer_w: Vec<f32>,
    /// For each listener, all that it hears on the channel being tried.
    trial_w: Vec<Block>,
}

#[derive(Clone, Default)]
struct Pair {
    own_gain: Block,
    /// Noise, jamming and interference at its receiver.
    unwanted_w: Block,
    power_w: f32,
    best_rate: f32,
}

#[derive(Clone, Default)]
struct Channel {
    members: Vec<usize>,
    /// For each listener: noise and jamming, and the power of all members.
    floor_w: Vec<Block>,
    heard_w: Vec<Block>,
    /// The members' reward, summed over the samples.
    value: f32,
}

/// The true state of one slot.
struct View<'a> {
    scene: Scene<'a>,
    medium: &'a Medium,
    level: bool,
}

impl Planner {
    /// A planner for one scenario.
    ///
    /// # Errors
    ///
    /// If the swarm has more than 10,000 pairs.
    pub fn new(scenario: &Scenario) -> Result<Self, SettingsError> {
        let (n_pairs, n_listeners) = (scenario.swarm.pairs, scenario.listeners.len());
        if n_pairs > MAX_PAIRS {
            return Err(invalid(
                "swarm.pairs",
                format!("is {n_pairs}, but the planner weighs every pair against every other; keep to {MAX_PAIRS}"),
            ));
        }
        let is_all = scenario.interference.from == mmfq_env::channel::Interference::All;
        let by_listener = vec![[0.0; LANES]; n_listeners];
        let channel = Channel { floor_w: by_listener.clone(), heard_w: by_listener.clone(), ..Channel::default() };
        Ok(Self {
            rate: scenario.rate_law(),
            risk: scenario.risk_law(),
            noise_w: dbm_to_watts(scenario.spectrum.noise_dbm) as f32,
            reach_squared: if is_all { f32::INFINITY } else { scenario.neighbour_radius_m().powi(2) as f32 },
            power_shares: scenario.power_shares(),
            full_power_w: scenario.per_pair(|kind| kind.power_w),
            covertness_weight: scenario.per_pair(|kind| kind.covertness_weight),
            fading: vec![fading_quantiles(&Medium::new(&scenario.propagation_laws())); SHUFFLES],
            pairs: vec![Pair::default(); n_pairs],
            exposure: vec![[0.0; LANES]; n_pairs * n_listeners],
            channels: vec![channel; scenario.spectrum.channels],
            gain_out: Column::zeros(n_pairs),
            gain_in: Column::zeros(n_pairs),
            jammer_w: vec![0.0; scenario.jammers.count],
            trial_w: by_listener,
        })
    }

    #[inline(always)]
    fn fade<S: Simd>(&self, simd: S, from: usize, to: usize) -> Floats<S> {
        load(simd, &self.fading[(7 * from + to) % SHUFFLES])
    }

    #[inline(always)]
    fn mean_gain<S: Simd>(&self, view: &View, from: [Floats<S>; 3], to: [Floats<S>; 3]) -> Floats<S> {
        let is_heard = range_squared(from, to).simd_le(self.reach_squared);
        is_heard.select(view.medium.link(from, to, view.level).mean(), splat(from[0].simd, 0.0))
    }

    /// Takes in the slot's positions and jamming, with every pair on its last action.
    #[inline(always)]
    fn survey<S: Simd>(&mut self, simd: S, view: &View, actions: &[Action], key: u64) {
        let (scene, n_listeners) = (&view.scene, self.trial_w.len());
        let mut drawn = 0;
        for channel in &mut self.channels {
            channel.members.clear();
            channel
                .floor_w
                .iter_mut()
                .zip(scene.listeners)
                .for_each(|(floor_w, listener)| *floor_w = [listener.noise_w; LANES]);
        }
        for (at, listener) in scene.listeners.iter().enumerate() {
            let to = Points::splat(simd, listener.position);
            for (sender, from) in scene.tx.iter().chain(scene.jammers.iter().map(|jammer| jammer.position)).enumerate()
            {
                let gain =
                    view.medium.to_listener(Points::splat(simd, from), to, noise::bits(key, count_from(simd, drawn)));
                drawn += LANES;
                let Some(jammer) = sender.checked_sub(actions.len()).map(|jammer| &scene.jammers[jammer]) else {
                    self.exposure[sender * n_listeners + at] = gain.to_array();
                    continue;
                };
                let mean_w = jammer.power_w * gain.reduce_sum() / LANES as f32;
                for (channel, share) in self.channels.iter_mut().zip(jammer.share.iter()) {
                    channel.floor_w[at] = (load(simd, &channel.floor_w[at]) + share * mean_w).to_array();
                }
            }
        }
        for (pair, action) in actions.iter().enumerate() {
            let gain = view
                .medium
                .link(Points::splat(simd, scene.tx.get(pair)), Points::splat(simd, scene.rx.get(pair)), view.level)
                .mean();
            self.pairs[pair] = Pair {
                own_gain: (gain * self.fade(simd, pair, pair)).to_array(),
                unwanted_w: [0.0; LANES],
                power_w: self.full_power_w[pair] * self.power_shares[action.power_level],
                best_rate: self.rate.capacity(gain * (self.full_power_w[pair] / self.noise_w))[0],
            };
            self.channels[action.channel].members.push(pair);
        }
        for channel in 0..self.channels.len() {
            self.settle(simd, view, channel);
        }
    }

    #[inline(always)]
    fn hear_jammers<S: Simd>(&mut self, simd: S, view: &View, pair: usize, channel: Option<usize>) {
        let to = Points::splat(simd, view.scene.rx.get(pair));
        for (power_w, jammer) in self.jammer_w.iter_mut().zip(view.scene.jammers) {
            if channel.is_none_or(|channel| jammer.share[channel] > 0.0) {
                let level = view.level && jammer.position.z == to[2][0];
                *power_w = jammer.power_w * view.medium.link(Points::splat(simd, jammer.position), to, level).mean()[0];
            }
        }
    }

    /// Noise and jamming on a channel at the receiver that last heard the jammers.
    #[inline(always)]
    fn floor_w(&self, view: &View, channel: usize) -> f32 {
        view.scene
            .jammers
            .iter()
            .zip(&self.jammer_w)
            .fold(self.noise_w, |sum, (jammer, power_w)| sum + jammer.share[channel] * power_w)
    }

    /// Works a channel out afresh. Subtracting a pair that left could cancel every digit.
    #[inline(always)]
    fn settle<S: Simd>(&mut self, simd: S, view: &View, channel: usize) {
        let members = std::mem::take(&mut self.channels[channel].members);
        self.trial_w.fill([0.0; LANES]);
        for &pair in &members {
            self.hear_jammers(simd, view, pair, Some(channel));
            let (to, mut unwanted_w) =
                (Points::splat(simd, view.scene.rx.get(pair)), splat(simd, self.floor_w(view, channel)));
            for &other in members.iter().filter(|&&other| other != pair) {
                let gain = self.mean_gain(view, Points::splat(simd, view.scene.tx.get(other)), to);
                unwanted_w += gain * self.pairs[other].power_w * self.fade(simd, other, pair);
            }
            self.pairs[pair].unwanted_w = unwanted_w.to_array();
            self.add_heard(simd, pair);
        }
        let mut value = splat(simd, 0.0);
        for &pair in &members {
            value += self.reward(simd, channel, pair, load(simd, &self.pairs[pair].unwanted_w));
        }
        let state = &mut self.channels[channel];
        state.heard_w.copy_from_slice(&self.trial_w);
        (state.members, state.value) = (members, value.reduce_sum());
    }

    #[inline(always)]
    fn add_heard<S: Simd>(&mut self, simd: S, pair: usize) {
        let exposure = &self.exposure[pair * self.trial_w.len()..];
        for (heard_w, gain) in self.trial_w.iter_mut().zip(exposure) {
            *heard_w = load(simd, gain).mul_add(self.pairs[pair].power_w, load(simd, heard_w)).to_array();
        }
    }

    /// A pair's reward on a channel of which the listeners hear `trial_w`.
    #[inline(always)]
    fn reward<S: Simd>(&self, simd: S, channel: usize, pair: usize, unwanted_w: Floats<S>) -> Floats<S> {
        let Pair { own_gain, power_w, best_rate, .. } = &self.pairs[pair];
        let throughput = self.rate.decoded(load(simd, own_gain) * *power_w / unwanted_w) * best_rate.recip();
        if self.trial_w.is_empty() {
            return throughput;
        }
        let mut worst = splat(simd, 0.0);
        for ((all_w, floor_w), gain) in
            self.trial_w.iter().zip(&self.channels[channel].floor_w).zip(&self.exposure[pair * self.trial_w.len()..])
        {
            let heard_w = load(simd, gain) * *power_w;
            worst = worst.max(heard_w / ((load(simd, all_w) - heard_w).max(0.0) + load(simd, floor_w)));
        }
        throughput - self.risk.lanes(decibels(worst)) * self.covertness_weight[pair]
    }

    /// What a channel would gain if `pair` joined it.
    #[inline(always)]
    fn gain_from_joining<S: Simd>(&mut self, simd: S, view: &View, pair: usize, channel: usize) -> f32 {
        for (trial_w, heard_w) in self.trial_w.iter_mut().zip(&self.channels[channel].heard_w) {
            *trial_w = load(simd, heard_w).to_array();
        }
        self.add_heard(simd, pair);
        let (mut unwanted_w, mut value) = (splat(simd, self.floor_w(view, channel)), splat(simd, 0.0));
        for &other in &self.channels[channel].members {
            unwanted_w += self.fade(simd, other, pair) * (self.gain_in[other] * self.pairs[other].power_w);
            let added_w = self.fade(simd, pair, other) * (self.gain_out[other] * self.pairs[pair].power_w);
            value += self.reward(simd, channel, other, load(simd, &self.pairs[other].unwanted_w) + added_w);
        }
        (value + self.reward(simd, channel, pair, unwanted_w)).reduce_sum() - self.channels[channel].value
    }

    #[inline(always)]
    fn improve<S: Simd>(&mut self, simd: S, view: &View, pair: usize, action: &mut Action) {
        let scene = &view.scene;
        self.channels[action.channel].members.retain(|&member| member != pair);
        self.settle(simd, view, action.channel);
        self.hear_jammers(simd, view, pair, None);
        let (tx, rx) = (Points::splat(simd, scene.tx.get(pair)), Points::splat(simd, scene.rx.get(pair)));
        for block in 0..self.pairs.len().div_ceil(LANES) {
            self.gain_out.blocks_mut()[block] = self.mean_gain(view, tx, scene.rx.load(simd, block)).to_array();
            self.gain_in.blocks_mut()[block] = self.mean_gain(view, scene.tx.load(simd, block), rx).to_array();
        }
        let mut best = f32::NEG_INFINITY;
        for power_level in 0..self.power_shares.len() {
            self.pairs[pair].power_w = self.full_power_w[pair] * self.power_shares[power_level];
            for channel in 0..self.channels.len() {
                let gain = self.gain_from_joining(simd, view, pair, channel);
                if gain > best {
                    (best, *action) = (gain, Action { channel, power_level });
                }
            }
        }
        self.pairs[pair].power_w = self.full_power_w[pair] * self.power_shares[action.power_level];
        self.channels[action.channel].members.push(pair);
        self.settle(simd, view, action.channel);
    }
}

/// The middles of sixteen equal shares of the law of fading on a level link, over its mean.
fn fading_quantiles(medium: &Medium) -> Block {
    const BLOCKS: usize = 256;
    let mut draws = Vec::new();
    dispatch!(simd => {
        let link = medium.link([splat(simd, 0.0); 3], [splat(simd, 1.0); 3], true);
        for block in 0..BLOCKS {
            draws.extend((link.faded(count_from(simd, block * LANES)) / link.mean()).to_array());
        }
    });
    draws.sort_unstable_by(f32::total_cmp);
    std::array::from_fn(|share| draws[share * BLOCKS + BLOCKS / 2])
}

impl Policy for Planner {
    fn act(&mut self, _: &Observation, _: &mut Stream, _: &mut [Action]) -> Result<(), PolicyError> {
        Err("the planner needs the true state; reset the world with its `needs()`".into())
    }

    fn needs(&self) -> Needs {
        Needs { true_state: true, ..Needs::default() }
    }

    fn act_centrally(&mut self, world: &World, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        self.plan(world, rng, actions, &Unwatched)
    }

    fn plan(
        &mut self,
        world: &World,
        rng: &mut Stream,
        actions: &mut [Action],
        watch: &dyn Watch,
    ) -> Result<(), PolicyError> {
        let scene = Scene { jammers: world.coming_jammers(), ..world.scene() };
        let view = View { scene, medium: world.kernel().medium(), level: world.kernel().is_level() };
        for quantiles in &mut self.fading {
            // Sorting first makes each slot's plan depend on that slot's draws alone.
            quantiles.sort_unstable_by(f32::total_cmp);
            quantiles.shuffle(rng);
        }
        let mut order: Vec<usize> = (0..actions.len()).collect();
        order.shuffle(rng);
        let key = rng.next_u64();
        dispatch!(simd => {
            self.survey(simd, &view, actions, key);
            for pair in order {
                watch.check()?;
                self.improve(simd, &view, pair, &mut actions[pair]);
            }
            Ok(())
        })
    }
}
