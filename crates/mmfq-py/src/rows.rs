//! Each pair's observation as one flat row, and the limits of that row.

use mmfq_env::{Bounds, ObservationArrays, Scenario, Sizes};

/// Lucky fading has no bound, so a row's throughput is cut off here.
const MAX_THROUGHPUT: f32 = 2.0;

/// What a row holds.
#[derive(Clone, Copy)]
pub struct RowLayout {
    pub sizes: Sizes,
    pub has_throughput: bool,
    pub has_sensed_power: bool,
}

impl RowLayout {
    /// Without power control, a row leaves the level out.
    fn n_level_flags(&self) -> usize {
        if self.sizes.power_levels > 1 { self.sizes.power_levels } else { 0 }
    }

    /// The length of the rows of a world.
    pub fn width(&self, world: &ObservationArrays) -> usize {
        let n_channels = self.sizes.channels;
        let optional = [
            (self.has_throughput, 1),
            (world.sent.is_some(), 1),
            (world.queued_and_due.is_some(), 2),
            (world.age_slots.is_some(), n_channels),
            (self.has_sensed_power, n_channels + 1),
        ];
        let n_optional: usize = optional.into_iter().map(|(is_there, len)| usize::from(is_there) * len).sum();
        2 + self.sizes.jammers + 3 * n_channels + self.n_level_flags() + n_optional
    }

    /// Appends one world's rows.
    #[inline(always)]
    pub fn append(&self, world: &ObservationArrays, rows: &mut Vec<f32>) {
        let n_channels = self.sizes.channels;
        let n_jammers = self.sizes.jammers;
        let view_stride = if world.jammed.len() == n_channels { 0 } else { n_channels };
        let powers = world.sensed_power_and_own_snr_db.filter(|_| self.has_sensed_power);
        for (pair, counts) in world.neighbours.chunks_exact(n_channels).enumerate() {
            let distances_m = &world.jammer_distance_m[pair * n_jammers..][..n_jammers];
            let own_channel = world.channel[pair] as i32;
            rows.extend([world.success[pair], world.risk[pair]]);
            rows.extend(distances_m.iter().map(|distance_m| distance_m / 1000.0));
            rows.extend((0..n_channels as i32).map(|channel| f32::from(channel == own_channel)));
            rows.extend(world.jammed[pair * view_stride..][..n_channels].iter().map(|&flag| f32::from(flag)));
            rows.extend(mmfq_env::mean_action(counts));
            rows.extend((0..self.n_level_flags() as i64).map(|level| f32::from(level == world.power_level[pair])));
            if self.has_throughput {
                rows.push(world.throughput[pair].min(MAX_THROUGHPUT));
            }
            if let Some(sent) = world.sent {
                rows.push(sent[pair]);
            }
            if let Some((queued, due)) = world.queued_and_due {
                rows.extend([queued[pair], due[pair]]);
            }
            if let Some(ages) = world.age_slots {
                rows.extend(ages[pair * n_channels..][..n_channels].iter().map(|&age| 1.0 / (1.0 + f32::from(age))));
            }
            if let Some((sensed_db, own_snr_db)) = powers {
                rows.extend_from_slice(&sensed_db[pair * n_channels..][..n_channels]);
                rows.push(own_snr_db[pair]);
            }
        }
    }
}

/// The least and the greatest value of each entry of a scenario's rows.
pub fn limits(scenario: &Scenario, has_sensed_power: bool) -> Vec<(f64, f64)> {
    const SHARE: (f64, f64) = (0.0, 1.0);
    let has_throughput = scenario.rows_hold_throughput();
    let layout = RowLayout { sizes: Sizes::of(scenario), has_throughput, has_sensed_power };
    let bounds = Bounds::of(scenario);
    let n_channels = scenario.spectrum.channels;
    let runs = [
        (true, SHARE, 2),
        (true, (0.0, bounds.max_jammer_distance_m / 1000.0), scenario.jammers.count),
        (true, SHARE, 3 * n_channels + layout.n_level_flags()),
        (has_throughput, (0.0, MAX_THROUGHPUT.into()), 1),
        (scenario.can_idle(), SHARE, 1),
        (scenario.traffic.has_queues(), (0.0, scenario.traffic.queue_packets.into()), 2),
        (scenario.sensing.channels_per_slot.is_some(), SHARE, n_channels),
        (has_sensed_power, (0.0, bounds.max_sensed_power_db), n_channels),
        (has_sensed_power, (bounds.min_own_snr_db, bounds.max_own_snr_db), 1),
    ];
    runs.into_iter().filter(|run| run.0).flat_map(|(_, limits, len)| std::iter::repeat_n(limits, len)).collect()
}
