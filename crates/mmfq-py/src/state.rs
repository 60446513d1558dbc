//! A world's true state as one row, and the limits of that row.

use mmfq_env::{Bounds, Extent, Scenario, World};

/// For each pair the x, y and z of its transmitter and receiver, its channel and its power; for each jammer and
/// then each incumbent its x, y and z and its share of each channel; each listener's x, y and z; and any queues.
pub fn row(world: &World) -> Vec<f32> {
    let scene = world.scene();
    let mut row = Vec::new();
    for (pair, (tx, rx)) in scene.tx.iter().zip(scene.rx.iter()).enumerate() {
        row.extend([tx.x, tx.y, tx.z, rx.x, rx.y, rx.z, scene.channel[pair] as f32, scene.power_w[pair]]);
    }
    scene.jammers.iter().for_each(|jammer| row.extend(jammer.position.iter().chain(jammer.share.iter())));
    scene.listeners.iter().for_each(|listener| row.extend(listener.position.iter()));
    row.extend(world.observation().backlog().iter().flat_map(|backlog| backlog.queued.iter()));
    row
}

/// The least and the greatest value of each entry of [`row`].
pub fn limits(scenario: &Scenario) -> Vec<(f64, f64)> {
    let bounds = Bounds::of(scenario);
    let n_channels = scenario.spectrum.channels;
    let axes = |extent: &Extent| [0, 1, 2].map(|axis| (extent.low[axis], extent.high[axis]));
    // Wrappers divide by the width of the limits, so a lone channel gets a width too.
    let channel = (0.0, (n_channels - 1).max(1) as f64);
    let mut limits = Vec::new();
    for _ in 0..scenario.swarm.pairs {
        limits.extend(axes(&bounds.pairs).repeat(2));
        limits.extend([channel, (0.0, bounds.max_power_w)]);
    }
    for extent in std::iter::repeat_n(&bounds.jammers, scenario.jammers.count).chain(&bounds.incumbents) {
        limits.extend(axes(extent));
        limits.extend([(0.0, Bounds::MAX_JAMMER_SHARE)].repeat(n_channels));
    }
    limits.extend(bounds.listeners.iter().flat_map(axes));
    if scenario.traffic.has_queues() {
        limits.extend([(0.0, scenario.traffic.queue_packets.into())].repeat(scenario.swarm.pairs));
    }
    limits
}
