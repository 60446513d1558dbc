//! An episode as the compact arrays that `scripts/recording.js` reads.

use mmfq_env::World;
use mmfq_env::channel::{Cause, Jammer, db_to_ratio};

/// The causes of failure, in the order of their codes from 1. `scripts/recording.js` has the same.
const CAUSES: [Cause; 5] = [Cause::Jamming, Cause::AnotherPair, Cause::Incumbent, Cause::Fading, Cause::WeakLink];
/// Added to a cause's code if the signal's mean would have been decoded.
const IN_A_FADE: u8 = 128;

/// The flights, which all policies share, slot after slot.
#[derive(Default)]
pub(super) struct Flights {
    /// Each pair's channel in the unscored slot that opens the episode.
    pub opening_channels: Vec<u32>,
    /// For each pair, its transmitter's and then its receiver's.
    pub east_m: Vec<f32>,
    pub north_m: Vec<f32>,
    /// The east and north of each jammer, then each incumbent and then each listener, as little-endian floats.
    pub others: Vec<u8>,
}

/// What one policy did, slot after slot. Bytes are little-endian.
#[derive(Default)]
pub(super) struct Play {
    /// For each pair, a 16-bit channel whose top bit marks idling.
    pub channels: Vec<u8>,
    /// For each pair, the code of the cause of its failure, or 0.
    pub causes: Vec<u8>,
    pub reward: Vec<f32>,
    pub throughput: Vec<f32>,
    pub risk: Vec<f32>,
    /// For each channel, the share of the slot that it was jammed for, as a byte.
    pub jamming: Vec<u8>,
    /// For each channel, 1 if an incumbent used it; empty without incumbents.
    pub occupied: Vec<u8>,
    /// Each pair's power level; empty without power control.
    pub levels: Vec<u8>,
    /// Each pair's queue as the slot ends, in 32 bits; empty without queues.
    pub queues: Vec<u8>,
}

impl Flights {
    pub fn record(&mut self, world: &World) {
        let scene = world.scene();
        for (tx, rx) in scene.tx.iter().zip(scene.rx.iter()) {
            self.east_m.extend([tx.x, rx.x]);
            self.north_m.extend([tx.y, rx.y]);
        }
        let jammers = scene.jammers.iter().map(|jammer| jammer.position);
        let listeners = scene.listeners.iter().map(|listener| listener.position);
        for at in jammers.chain(listeners) {
            self.others.extend([at.x.to_le_bytes(), at.y.to_le_bytes()].as_flattened());
        }
    }
}

impl Play {
    pub fn record(&mut self, world: &World) {
        let scene = world.scene();
        let outcome = world.outcome();
        let observation = world.observation();
        let threshold = db_to_ratio(world.scenario().spectrum.decoding_threshold_db) as f32;
        for (pair, &channel) in scene.channel.iter().enumerate() {
            let is_idle = scene.power_w[pair] == 0.0;
            self.channels.extend((channel as u16 | u16::from(is_idle) << 15).to_le_bytes());
            self.causes.push(if observation.failed(pair) { code_of_failure(world, pair, threshold) } else { 0 });
        }
        self.reward.extend_from_slice(&outcome.reward);
        self.throughput.extend_from_slice(&outcome.throughput);
        self.risk.extend_from_slice(&outcome.risk);
        let total_share = |senders: &[Jammer], channel: usize| senders.iter().map(|sender| sender.share[channel]).sum();
        let byte = |share: f32| (share * 255.0).round() as u8;
        self.jamming.extend((0..scene.n_channels).map(|channel| byte(total_share(world.jammers(), channel))));
        if !world.incumbents().is_empty() {
            let is_occupied = |channel| total_share(world.incumbents(), channel) > 0.0;
            self.occupied.extend((0..scene.n_channels).map(is_occupied).map(u8::from));
        }
        if observation.n_power_levels() > 1 {
            self.levels.extend(observation.power_levels().iter().map(|&level| level as u8));
        }
        if let Some(backlog) = observation.backlog() {
            self.queues.extend(backlog.queued.iter().flat_map(|&n_packets| (n_packets as u32).to_le_bytes()));
        }
    }
}

fn code_of_failure(world: &World, pair: usize, threshold: f32) -> u8 {
    let budget = world.link_budget(pair);
    let cause = budget.cause_of_failure(threshold);
    let code = 1 + CAUSES.iter().take_while(|&&other| other != cause).count() as u8;
    let needed_a_fade = cause != Cause::Fading && budget.would_pass_unfaded(threshold);
    code + IN_A_FADE * u8::from(needed_a_fade)
}
