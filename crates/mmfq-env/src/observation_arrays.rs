//! Builds an [`Observation`] from plain arrays, so that a policy can be called on data that no world here produced.

use mmfq_simd::{Column, prelude::LANES};

use crate::{Observation, Scenario};

/// One world's observation as dense arrays, the last axis varying fastest. [`Observation`] says what each means.
#[derive(Clone, Copy, Debug)]
pub struct ObservationArrays<'a> {
    /// Scored slots played so far in the episode.
    pub slot: usize,
    /// (pairs).
    pub channel: &'a [i64],
    /// (pairs).
    pub power_level: &'a [i64],
    /// (pairs).
    pub success: &'a [f32],
    /// (pairs).
    pub risk: &'a [f32],
    /// (pairs, jammers).
    pub jammer_distance_m: &'a [f32],
    /// (channels), or (pairs, channels) if the scenario has misses, false alarms or partial sensing.
    pub jammed: &'a [bool],
    /// (pairs, channels).
    pub neighbours: &'a [u16],
    /// The sensed power, (pairs, channels), and each pair's own SNR, (pairs), for a policy that needs them.
    pub sensed_power_and_own_snr_db: Option<(&'a [f32], &'a [f32])>,
    /// The beacons heard and their mean risk, (pairs, channels) each. They count only beside the sensed power.
    pub heard_pairs_and_risk: Option<(&'a [f32], &'a [f32])>,
    /// (pairs).
    pub throughput: &'a [f32],
    /// (pairs), if pairs can be idle.
    pub sent: Option<&'a [f32]>,
    /// The packets that are queued and those that are due, (pairs) each, if there are queues.
    pub queued_and_due: Option<(&'a [f32], &'a [f32])>,
    /// (pairs, channels), if sensing is partial.
    pub age_slots: Option<&'a [u16]>,
}

/// Why arrays are no observation of a scenario.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum ObservationError {
    /// An array is too long or too short.
    #[error("the observation's `{array}` has {len} values, not {wanted}; take it from a world of the same scenario")]
    Length { array: &'static str, len: usize, wanted: usize },
    /// A channel or a power level does not exist.
    #[error("the observation's `{array}` is {value} for pair {pair}; give 0 to {}", limit - 1)]
    Choice { array: &'static str, pair: usize, value: i64, limit: usize },
    /// A value is infinite or not a number.
    #[error("the observation's `{array}` holds NaN or infinity; give finite numbers")]
    NotFinite { array: &'static str },
    /// Each pair has a view of jamming of its own, where the scenario gives all the same.
    #[error(
        "the observation's `jammed` has a row for each pair, but all pairs of this scenario sense alike; \
         give it the same `sensing.miss_probability` and `sensing.false_alarm_probability`"
    )]
    OwnViews,
    /// The observation lacks a field that the scenario has, or the reverse.
    #[error("the observation and the scenario differ in whether they have `{array}`; give both the same {keys}")]
    Part { array: &'static str, keys: &'static str },
}

impl Observation {
    /// The observation that the arrays describe. Whatever they leave out, such as each pair's λ, is the scenario's.
    ///
    /// # Errors
    ///
    /// If an array does not fit the scenario, or holds a value that no world could give.
    pub fn from_arrays(scenario: &Scenario, arrays: &ObservationArrays) -> Result<Self, ObservationError> {
        let mut observation = Self::new(scenario);
        let n_pairs = observation.n_pairs();
        let n_channels = observation.n_channels();
        let n_levels = observation.n_power_levels();
        observation.slot = arrays.slot;
        copy_choices("channel", arrays.channel, n_channels, &mut observation.channel)?;
        copy_choices("power_level", arrays.power_level, n_levels, &mut observation.power_level)?;
        observation.success.copy_from_slice(finite("success", arrays.success, n_pairs)?);
        observation.throughput.copy_from_slice(finite("throughput", arrays.throughput, n_pairs)?);
        observation.risk.copy_from_slice(finite("risk", arrays.risk, n_pairs)?);

        let n_jammers = observation.jammer_distance_m.len();
        let distances_m = finite("jammer_distance_m", arrays.jammer_distance_m, n_pairs * n_jammers)?;
        for (jammer, column) in observation.jammer_distance_m.iter_mut().enumerate() {
            for (distance_m, of_pair) in column.iter_mut().zip(distances_m.chunks_exact(n_jammers)) {
                *distance_m = of_pair[jammer];
            }
        }
        copy_optional_parts(arrays, &mut observation)?;
        copy_jamming(arrays.jammed, &mut observation)?;

        check_length("neighbours", arrays.neighbours.len(), n_pairs * n_channels)?;
        for (pair, counts) in arrays.neighbours.chunks_exact(n_channels).enumerate() {
            observation.neighbours.padded_mut(pair)[..n_channels].copy_from_slice(counts);
        }

        if let Some((sensed_db, own_snr_db)) = arrays.sensed_power_and_own_snr_db {
            let heard = arrays.heard_pairs_and_risk.map(|(pairs, risk)| [("heard_pairs", pairs), ("heard_risk", risk)]);
            let given: Vec<_> =
                [("sensed_power_db", sensed_db)].into_iter().chain(heard.into_iter().flatten()).collect();
            let plane_len = observation.plane_len();
            observation.sensed_power_db = Column::zeros(given.len() * plane_len);
            for ((name, values), plane) in
                given.into_iter().zip(observation.sensed_power_db.chunks_exact_mut(plane_len))
            {
                let rows = finite(name, values, n_pairs * n_channels)?.chunks_exact(n_channels);
                let padded_rows = plane.chunks_exact_mut(n_channels.next_multiple_of(LANES));
                padded_rows.zip(rows).for_each(|(padded, row)| padded[..n_channels].copy_from_slice(row));
            }
            observation.own_snr_db = Column::from_slice(finite("own_snr_db", own_snr_db, n_pairs)?);
        }
        Ok(observation)
    }
}

fn copy_optional_parts(arrays: &ObservationArrays, observation: &mut Observation) -> Result<(), ObservationError> {
    let n_pairs = observation.n_pairs();
    let n_channels = observation.n_channels();
    for (array, keys, is_given, is_wanted) in [
        ("queued", "`traffic.kind`", arrays.queued_and_due.is_some(), observation.backlog.is_some()),
        ("sent", "`swarm.may_idle`", arrays.sent.is_some(), observation.sent.is_some()),
        ("age_slots", "`sensing.channels_per_slot`", arrays.age_slots.is_some(), !observation.age_slots.is_empty()),
    ] {
        if is_given != is_wanted {
            return Err(ObservationError::Part { array, keys });
        }
    }
    if let Some((sent, given)) = observation.sent.as_mut().zip(arrays.sent) {
        sent.copy_from_slice(finite("sent", given, n_pairs)?);
    }
    if let Some((backlog, (queued, due))) = observation.backlog.as_mut().zip(arrays.queued_and_due) {
        backlog.queued.copy_from_slice(finite("queued", queued, n_pairs)?);
        backlog.due.copy_from_slice(finite("due", due, n_pairs)?);
    }
    if let Some(ages) = arrays.age_slots {
        check_length("age_slots", ages.len(), n_pairs * n_channels)?;
        let padded_rows = observation.age_slots.chunks_exact_mut(n_channels.next_multiple_of(LANES));
        padded_rows
            .zip(ages.chunks_exact(n_channels))
            .for_each(|(padded, row)| padded[..n_channels].copy_from_slice(row));
    }
    Ok(())
}

fn check_length(array: &'static str, len: usize, wanted: usize) -> Result<(), ObservationError> {
    if len == wanted { Ok(()) } else { Err(ObservationError::Length { array, len, wanted }) }
}

fn finite<'a>(array: &'static str, values: &'a [f32], wanted: usize) -> Result<&'a [f32], ObservationError> {
    check_length(array, values.len(), wanted)?;
    // A loop with no early exit is vectorised.
    let are_finite = values.iter().fold(true, |all, value| all & value.is_finite());
    if are_finite { Ok(values) } else { Err(ObservationError::NotFinite { array }) }
}

fn copy_choices(array: &'static str, values: &[i64], limit: usize, to: &mut [u32]) -> Result<(), ObservationError> {
    check_length(array, values.len(), to.len())?;
    for (pair, (choice, &value)) in to.iter_mut().zip(values).enumerate() {
        if !(0..limit as i64).contains(&value) {
            return Err(ObservationError::Choice { array, pair, value, limit });
        }
        *choice = value as u32;
    }
    Ok(())
}

/// A single row serves every pair.
fn copy_jamming(flags: &[bool], observation: &mut Observation) -> Result<(), ObservationError> {
    let n_channels = observation.n_channels();
    if flags.len() != n_channels {
        check_length("jammed", flags.len(), observation.n_pairs() * n_channels)?;
        if observation.is_jamming_common() {
            return Err(ObservationError::OwnViews);
        }
    }
    let views = observation.jammed.chunks_exact_mut(n_channels.next_multiple_of(LANES));
    for (view, row) in views.zip(flags.chunks_exact(n_channels).cycle()) {
        view.iter_mut().zip(row).for_each(|(flag, &is_jammed)| *flag = is_jammed.into());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const ARRAYS: ObservationArrays = ObservationArrays {
        slot: 7,
        channel: &[2, 0],
        power_level: &[0, 0],
        success: &[1.0, 0.0],
        risk: &[0.25, 0.5],
        jammer_distance_m: &[10.0, 20.0, 30.0, 40.0],
        jammed: &[false, true, false],
        neighbours: &[1, 2, 3, 4, 5, 6],
        sensed_power_and_own_snr_db: Some((&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0], &[8.0, 9.0])),
        heard_pairs_and_risk: None,
        throughput: &[0.75, 0.0],
        sent: None,
        queued_and_due: None,
        age_slots: None,
    };

    fn build(arrays: ObservationArrays) -> Result<Observation, ObservationError> {
        let scenario = Scenario::load("paper", &["swarm.pairs=2", "spectrum.channels=3", "jammers.count=2"]).unwrap();
        Observation::from_arrays(&scenario, &arrays)
    }

    #[test]
    fn each_value_reaches_its_pair() {
        let observation = build(ARRAYS).unwrap();
        assert_eq!((observation.slot(), observation.last_action(0).channel), (7, 2));
        assert_eq!(*observation.jammer_distances_m()[1], [20.0, 40.0]);
        assert_eq!(observation.jammed(1), [0, 1, 0]);
        assert_eq!(observation.neighbours().of(1), [4, 5, 6]);
        assert_eq!(observation.sensed_power_db(1), [3.0, 4.0, 5.0]);
    }

    #[test]
    fn arrays_that_no_world_could_give_are_refused() {
        for (arrays, words) in [
            (ObservationArrays { neighbours: &[1], ..ARRAYS }, "`neighbours` has 1 values, not 6"),
            (ObservationArrays { jammed: &[], ..ARRAYS }, "`jammed` has 0 values"),
            (ObservationArrays { jammed: &[true; 6], ..ARRAYS }, "`sensing.miss_probability`"),
            (ObservationArrays { sent: Some(&[1.0, 0.0]), ..ARRAYS }, "the same `swarm.may_idle`"),
            (ObservationArrays { channel: &[0, -1], ..ARRAYS }, "`channel` is -1 for pair 1; give 0 to 2"),
            (ObservationArrays { risk: &[0.0, f32::NAN], ..ARRAYS }, "`risk` holds NaN"),
        ] {
            let message = build(arrays).unwrap_err().to_string();
            assert!(message.contains(words), "{message}");
        }
    }
}
