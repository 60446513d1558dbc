//! An episode as the compact arrays that `viewer.js` reads.

use mmfq_env::World;
use mmfq_env::channel::Jammer;

/// A byte holds throughputs up to this.
pub(super) const TOP_THROUGHPUT: f32 = 2.0;

/// The flights, which all policies share: little-endian arrays, slot after slot.
#[derive(Default)]
pub(super) struct Flights {
    /// For each pair, the x and y of its transmitter and receiver, as 16-bit shares of the area.
    pub pairs: Vec<u8>,
    /// The x and y of each jammer, then each incumbent and then each listener, as floats.
    pub others: Vec<u8>,
}

/// What one policy did, slot after slot.
#[derive(Default)]
pub(super) struct Play {
    /// For each pair: a 16-bit channel whose top two bits mark a failure and idling, then throughput and risk as bytes.
    pub pairs: Vec<u8>,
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
        let area = world.scenario().area;
        for (tx, rx) in scene.tx.iter().zip(scene.rx.iter()) {
            for (at_m, side_m) in [tx.x, tx.y, rx.x, rx.y].into_iter().zip([area.width_m, area.depth_m].repeat(2)) {
                self.pairs.extend(((f64::from(at_m) / side_m * 65535.0).round() as u16).to_le_bytes());
            }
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
        let byte = |share: f32| (share * 255.0).round() as u8;
        for (pair, &channel) in scene.channel.iter().enumerate() {
            let flags = u16::from(observation.failed(pair)) << 15 | u16::from(scene.power_w[pair] == 0.0) << 14;
            self.pairs.extend((channel as u16 | flags).to_le_bytes());
            self.pairs.extend([byte(outcome.throughput[pair] / TOP_THROUGHPUT), byte(outcome.risk[pair])]);
        }
        let total_share = |senders: &[Jammer], channel: usize| senders.iter().map(|sender| sender.share[channel]).sum();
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
