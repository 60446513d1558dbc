//! One held-out episode, slot by slot, as the columns of a table.

use mmfq_env::{Column, Episode, Packets, Policy, PolicyError, Scenario, Watch, World, invalid};

/// Appends one slot's value for each pair. A column that the scenario lacks appends nothing.
type Append<T> = fn(&World, &mut Vec<T>);

const INDICES: [(&str, Append<i64>); 4] = [
    ("slot", |world, to| to.extend(pairs(world).map(|_| world.observation().slot() as i64 - 1))),
    ("pair", |world, to| to.extend(pairs(world).map(|pair| pair as i64))),
    ("channel", |world, to| to.extend(world.observation().channels().iter().copied().map(i64::from))),
    ("power_level", |world, to| to.extend(world.observation().power_levels().iter().copied().map(i64::from))),
];

const MEASURES: [(&str, Append<f32>); 21] = [
    ("reward", |world, to| to.extend_from_slice(&world.outcome().reward)),
    ("throughput", |world, to| to.extend_from_slice(&world.outcome().throughput)),
    ("rate_bit_s", |world, to| to.extend_from_slice(&world.outcome().rate_bit_s)),
    ("success", |world, to| to.extend_from_slice(&world.outcome().success)),
    ("risk", |world, to| to.extend_from_slice(&world.outcome().risk)),
    ("listener_sinr_db", |world, to| append(world.outcome().listener_sinr_db.as_ref(), to)),
    ("switched", |world, to| append(world.outcome().switched.as_ref(), to)),
    ("sent", |world, to| append(world.outcome().sent.as_ref(), to)),
    ("collided", |world, to| append(world.outcome().collided.as_ref(), to)),
    ("arrived", |world, to| append(packets(world).map(|packets| &packets.arrived), to)),
    ("delivered", |world, to| append(packets(world).map(|packets| &packets.delivered), to)),
    ("dropped", |world, to| append(packets(world).map(|packets| &packets.dropped), to)),
    ("waited_slots", |world, to| append(packets(world).map(|packets| &packets.waited_slots), to)),
    ("queued", |world, to| append(world.observation().backlog().map(|backlog| &backlog.queued), to)),
    ("jamming", append_jamming),
    ("tx_x_m", |world, to| to.extend(world.scene().tx.iter().map(|point| point.x))),
    ("tx_y_m", |world, to| to.extend(world.scene().tx.iter().map(|point| point.y))),
    ("tx_z_m", |world, to| to.extend(world.scene().tx.iter().map(|point| point.z))),
    ("rx_x_m", |world, to| to.extend(world.scene().rx.iter().map(|point| point.x))),
    ("rx_y_m", |world, to| to.extend(world.scene().rx.iter().map(|point| point.y))),
    ("rx_z_m", |world, to| to.extend(world.scene().rx.iter().map(|point| point.z))),
];

fn append(column: Option<&Column>, to: &mut Vec<f32>) {
    to.extend_from_slice(column.map_or(&[], |column| column));
}

fn packets(world: &World) -> Option<&Packets> {
    world.outcome().packets.as_ref()
}

fn pairs(world: &World) -> std::ops::Range<usize> {
    0..world.observation().n_pairs()
}

/// The share of the slot that a pair's channel was jammed for, summed over the jammers.
fn append_jamming(world: &World, to: &mut Vec<f32>) {
    let scene = world.scene();
    let share = |channel: usize| world.jammers().iter().fold(0.0, |sum, jammer| sum + jammer.share[channel]);
    to.extend(scene.channel.iter().map(|&channel| share(channel as usize)));
}

/// Named columns of equal length, with a row for each slot and pair: slot after slot, and the pairs in order.
#[derive(Clone, Debug, PartialEq)]
pub struct EpisodeTrace {
    /// `slot`, from 0, `pair`, and the `channel` and `power_level` that the pair chose for that slot.
    pub indices: Vec<(&'static str, Vec<i64>)>,
    /// The slot's true outcome, the jamming on the pair's channel, and where its transmitter and receiver were.
    pub measures: Vec<(&'static str, Vec<f32>)>,
}

impl EpisodeTrace {
    /// The most rows, which take 1.7 GB, or 2.3 GB with every optional column.
    pub const MAX_ROWS: usize = 20_000_000;

    /// Plays the held-out episode that [`crate::evaluate`] plays under the same seed and number.
    ///
    /// # Errors
    ///
    /// If it has over [`Self::MAX_ROWS`] rows, the policy fails, or the watch stops the job.
    pub fn record(
        policy: &mut dyn Policy,
        scenario: &Scenario,
        seed: u64,
        episode: u64,
        watch: &dyn Watch,
    ) -> Result<Self, PolicyError> {
        let (n_pairs, n_slots) = (scenario.swarm.pairs, scenario.episode.slots);
        let most_slots = Self::MAX_ROWS / n_pairs;
        if n_slots > most_slots {
            let problem =
                format!("is {n_slots}, too many to trace for {n_pairs} pairs; set it to {most_slots} or less");
            return Err(invalid("episode.slots", problem).into());
        }
        scenario.footprint(policy.needs()).check("the policy")?;
        let mut indices = INDICES.map(|(name, _)| (name, Vec::with_capacity(n_pairs * n_slots)));
        let mut measures = MEASURES.map(|(name, _)| (name, Vec::with_capacity(n_pairs * n_slots)));
        World::new(scenario).play_watched(policy, seed, Episode::evaluation(episode), watch, |_, world| {
            INDICES.iter().zip(&mut indices).for_each(|((_, append), (_, column))| append(world, column));
            MEASURES.iter().zip(&mut measures).for_each(|((_, append), (_, column))| append(world, column));
            Ok(())
        })?;
        let measures = measures.into_iter().filter(|(_, column)| !column.is_empty()).collect();
        Ok(Self { indices: indices.into(), measures })
    }
}
