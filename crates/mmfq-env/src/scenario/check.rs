//! The range of every key, and the rules that tie keys together.

use std::f64::consts::PI;
use std::ops::RangeInclusive;

use super::preset::NEIGHBOUR_RADIUS_M;
use super::settings::*;
use crate::{SettingsError, invalid, within};

/// The most pairs in a swarm.
pub const MAX_PAIRS: usize = 1_000_000;
/// The most channels in a band.
pub const MAX_CHANNELS: usize = 16_384;
/// The most pairs × channels.
pub const MAX_CELLS: usize = 200_000_000;
/// Counts are 16 bits wide. Half of that range leaves room for any crowd that chance can gather.
const MAX_NEIGHBOURS: f64 = 32_000.0;
/// Single-precision positions resolve a centimetre up to here.
const LENGTH_M: f64 = 100_000.0;
const POWER_W: RangeInclusive<f64> = 1e-9..=1e6;
const NOISE_DBM: RangeInclusive<f64> = -200.0..=30.0;
const HEIGHT_M: RangeInclusive<f64> = 0.0..=LENGTH_M;
const SPEED_M_S: RangeInclusive<f64> = 0.0..=1000.0;
const WEIGHT: RangeInclusive<f64> = 0.0..=100.0;
const SHARE: RangeInclusive<f64> = 0.0..=1.0;
const DELAY_SLOTS: usize = 1000;

/// The tallest mast of the 3GPP deployments.
pub(super) const MAX_MAST_M: f64 = 35.0;

type Checked = Result<(), SettingsError>;

pub(super) fn check(all: &ScenarioSettings) -> Checked {
    within("area.width_m", all.area.width_m, 1.0..=LENGTH_M)?;
    within("area.depth_m", all.area.depth_m, 1.0..=LENGTH_M)?;
    within("episode.slots", all.episode.slots, 1..=10_000_000)?;
    within("episode.slot_s", all.episode.slot_s, 1e-6..=3600.0)?;
    [spectrum, risk, swarm, propagation, interference, jammers, listeners, sensing, traces, ground]
        .iter()
        .try_for_each(|section| section(all))
}

fn optional(key: &str, value: Option<f64>, range: RangeInclusive<f64>) -> Checked {
    value.map_or(Ok(()), |value| within(key, value, range))
}

fn fits_area(all: &ScenarioSettings, key: &str, value_m: f64, span_m: f64) -> Checked {
    let (side, side_m) =
        if all.area.width_m < all.area.depth_m { ("width", all.area.width_m) } else { ("depth", all.area.depth_m) };
    if span_m > side_m {
        return Err(invalid(
            key,
            format!("is {value_m}, but `area.{side}_m` is {side_m}; lower it, or raise that to {span_m}"),
        ));
    }
    Ok(())
}

fn spectrum(all: &ScenarioSettings) -> Checked {
    let keys = &all.spectrum;
    within("spectrum.channels", keys.channels, 1..=MAX_CHANNELS)?;
    within("spectrum.carrier_hz", keys.carrier_hz, 3e7..=1e12)?;
    within("spectrum.bandwidth_hz", keys.bandwidth_hz, 1.0..=1e11)?;
    within("spectrum.noise_dbm", keys.noise_dbm, NOISE_DBM)?;
    within("spectrum.decoding_threshold_db", keys.decoding_threshold_db, -30.0..=100.0)?;
    within("spectrum.rate_cap_bit_s_hz", keys.rate_cap_bit_s_hz, 0.01..=f64::INFINITY)
}

fn swarm(all: &ScenarioSettings) -> Checked {
    let keys = &all.swarm;
    within("swarm.pairs", keys.pairs, 1..=MAX_PAIRS)?;
    let levels = &keys.power_levels_db;
    if levels.len() > 16 || levels.first() != Some(&0.0) || !levels.is_sorted_by(|a, b| a > b && *b >= -100.0) {
        let mend = "list up to 16 levels that fall from 0 to no less than -100, such as [0, -10, -20]";
        return Err(invalid("swarm.power_levels_db", format!("is {levels:?}; {mend}")));
    }
    if keys.pairs * all.spectrum.channels > MAX_CELLS {
        let cells = keys.pairs * all.spectrum.channels;
        return Err(invalid(
            "swarm.pairs",
            format!("times `spectrum.channels` is {cells}, past the limit of {MAX_CELLS}; lower either"),
        ));
    }
    within("swarm.speed_deviation_m_s", keys.speed_deviation_m_s, SPEED_M_S)?;
    within("swarm.speed_memory", keys.speed_memory, SHARE)?;
    within("swarm.heading_deviation_rad", keys.heading_deviation_rad, 0.0..=10.0)?;
    within("swarm.heading_memory", keys.heading_memory, SHARE)?;
    let grouped = keys.groups.iter().fold(0usize, |sum, group| sum.saturating_add(group.pairs));
    if grouped > keys.pairs {
        return Err(invalid(
            "swarm.pairs",
            format!("is {}, but `swarm.groups` hold {grouped}; raise it or shrink them", keys.pairs),
        ));
    }
    // The swarm's own values come first, so that a group is not blamed for what it inherited.
    for (at, kind) in all.kinds().iter().enumerate().rev() {
        let key = |name: &str| format!("{}.{name}", owner(all, at));
        within(&key("power_w"), kind.power_w, POWER_W)?;
        within(&key("height_m"), kind.height_m, HEIGHT_M)?;
        within(&key("speed_m_s"), kind.speed_m_s, SPEED_M_S)?;
        within(&key("covertness_weight"), kind.covertness_weight, WEIGHT)?;
        let (shortest_m, longest_m) = kind.link_m;
        within(&key("link_min_m"), shortest_m, 0.0..=LENGTH_M)?;
        within(&key("link_max_m"), longest_m, 0.0..=LENGTH_M)?;
        if shortest_m > longest_m {
            let problem =
                format!("is {shortest_m}, but `{}` is {longest_m}; put the shorter length first", key("link_max_m"));
            return Err(invalid(&key("link_min_m"), problem));
        }
        fits_area(all, &key("link_max_m"), longest_m, longest_m)?;
    }
    Ok(())
}

/// The section that sets one of [`ScenarioSettings::kinds`].
fn owner(all: &ScenarioSettings, kind_idx: usize) -> String {
    if kind_idx < all.swarm.groups.len() { format!("swarm.groups.{kind_idx}") } else { "swarm".into() }
}

fn propagation(all: &ScenarioSettings) -> Checked {
    let keys = &all.propagation;
    within("propagation.exponent", keys.exponent, 1.0..=6.0)?;
    optional("propagation.los_a", keys.los_a, 0.01..=90.0)?;
    optional("propagation.los_b", keys.los_b, 0.0..=5.0)?;
    optional("propagation.rician_k_db", keys.rician_k_db, -100.0..=100.0)?;
    if keys.rician_k_db.is_some() && keys.fading != FadingKind::Rician {
        return Err(invalid(
            "propagation.rician_k_db",
            "needs `propagation.fading = \"rician\"`; set that or remove it",
        ));
    }
    Ok(())
}

fn interference(all: &ScenarioSettings) -> Checked {
    let keys = &all.interference;
    within("interference.neighbour_radius_m", keys.neighbour_radius_m, 0.0..=1e6)?;
    optional("interference.neighbour_threshold_dbm", keys.neighbour_threshold_dbm, NOISE_DBM)?;
    if keys.neighbour_threshold_dbm.is_some() && keys.neighbour_radius_m != NEIGHBOUR_RADIUS_M {
        return Err(invalid(
            "interference.neighbour_threshold_dbm",
            "and `interference.neighbour_radius_m` both set the radius; keep one",
        ));
    }
    let (radius_m, area) = (all.neighbour_radius_m(), all.area);
    let covered = (2.0 * radius_m / area.width_m).min(1.0) * (2.0 * radius_m / area.depth_m).min(1.0);
    let neighbours = all.swarm.pairs as f64 * covered.min(PI * radius_m * radius_m / (area.width_m * area.depth_m));
    if neighbours > MAX_NEIGHBOURS {
        let mend = "lower it or `interference.neighbour_radius_m`, or raise `area.width_m` and `area.depth_m`";
        return Err(invalid(
            "swarm.pairs",
            format!("gives a receiver {neighbours:.0} neighbours, past the limit of {MAX_NEIGHBOURS}; {mend}"),
        ));
    }
    Ok(())
}

fn jammers(all: &ScenarioSettings) -> Checked {
    let keys = &all.jammers;
    within("jammers.count", keys.count, 0..=256)?;
    within("jammers.power_w", keys.power_w, POWER_W)?;
    within("jammers.height_m", keys.height_m, HEIGHT_M)?;
    within("jammers.speed_m_s", keys.speed_m_s, SPEED_M_S)?;
    within("jammers.circle_radius_m", keys.circle_radius_m, 0.1..=LENGTH_M)?;
    if keys.path == PathKind::Circle && keys.count > 0 {
        fits_area(all, "jammers.circle_radius_m", keys.circle_radius_m, 2.0 * keys.circle_radius_m)?;
    }
    within("jammers.width_channels", keys.width_channels, 1..=1_000_000)?;
    within("jammers.dwell_slots", keys.dwell_slots, 0.001..=1e9)?;
    within("jammers.stride_channels", keys.stride_channels.unwrap_or(0), -1_000_000..=1_000_000)?;
    within("jammers.stay_probability", keys.stay_probability, SHARE)?;
    within("jammers.up_probability", keys.up_probability, SHARE)?;
    within("jammers.delay_slots", keys.delay_slots, 1..=DELAY_SLOTS)
}

fn listeners(all: &ScenarioSettings) -> Checked {
    if all.listeners.len() > 64 {
        return Err(invalid("listeners", format!("has {} entries; keep 64 at most", all.listeners.len())));
    }
    for (at, keys) in all.listeners.iter().enumerate() {
        let key = |name: &str| format!("listeners.{at}.{name}");
        // Only a line, which reflects at the walls, must start inside them.
        let span = |side_m: f64| if keys.path == PathKind::Line { 0.0..=side_m } else { -LENGTH_M..=LENGTH_M };
        optional(&key("x_m"), keys.x_m, span(all.area.width_m))?;
        optional(&key("y_m"), keys.y_m, span(all.area.depth_m))?;
        within(&key("height_m"), keys.height_m, HEIGHT_M)?;
        optional(&key("noise_dbm"), keys.noise_dbm, NOISE_DBM)?;
        within(&key("speed_m_s"), keys.speed_m_s, SPEED_M_S)?;
        within(&key("circle_radius_m"), keys.circle_radius_m, 0.1..=LENGTH_M)?;
    }
    Ok(())
}

fn risk(all: &ScenarioSettings) -> Checked {
    within("risk.covertness_weight", all.risk.covertness_weight, WEIGHT)?;
    within("risk.midpoint_db", all.risk.midpoint_db, -100.0..=100.0)?;
    within("risk.slope_per_db", all.risk.slope_per_db, 0.001..=100.0)?;
    within("risk.detector_samples", all.risk.detector_samples, 1..=1_000_000)
}

fn sensing(all: &ScenarioSettings) -> Checked {
    let keys = &all.sensing;
    within("sensing.miss_probability", keys.miss_probability, SHARE)?;
    within("sensing.false_alarm_probability", keys.false_alarm_probability, SHARE)?;
    within("sensing.risk_noise", keys.risk_noise, 0.0..=10.0)?;
    within("sensing.jammer_distance_noise_m", keys.jammer_distance_noise_m, 0.0..=LENGTH_M)?;
    within("sensing.mean_action_noise_pairs", keys.mean_action_noise_pairs, 0.0..=1000.0)?;
    within("sensing.sensed_power_noise_db", keys.sensed_power_noise_db, 0.0..=100.0)?;
    // A delay keeps that many copies of what it delays.
    let most = |values_per_pair: usize| 0..=DELAY_SLOTS.min(MAX_CELLS / (all.swarm.pairs * values_per_pair.max(1)));
    within("sensing.risk_delay_slots", keys.risk_delay_slots, most(1))?;
    within("sensing.jammer_distance_delay_slots", keys.jammer_distance_delay_slots, most(all.jammers.count))?;
    within("sensing.mean_action_delay_slots", keys.mean_action_delay_slots, most(all.spectrum.channels))
}

fn traces(all: &ScenarioSettings) -> Checked {
    let keys = &all.traces;
    for (key, offset_m) in [
        ("traces.offset_x_m", keys.offset_x_m),
        ("traces.offset_y_m", keys.offset_y_m),
        ("traces.offset_z_m", keys.offset_z_m),
    ] {
        within(key, offset_m, -1e8..=1e8)?;
    }
    within("traces.start_s", keys.start_s, 0.0..=1e9)?;
    optional("traces.origin_latitude_deg", keys.origin_latitude_deg, -90.0..=90.0)?;
    optional("traces.origin_longitude_deg", keys.origin_longitude_deg, -360.0..=360.0)?;
    if keys.origin_latitude_deg.is_some() != keys.origin_longitude_deg.is_some() {
        return Err(invalid(
            "traces.origin_latitude_deg",
            "and `traces.origin_longitude_deg` go together; set both or neither",
        ));
    }
    Ok(())
}

/// The 3GPP models are refused outside the range that they were measured in.
fn ground(all: &ScenarioSettings) -> Checked {
    let Some(model) = all.built_in_propagation().ground.filter(|_| !all.listeners.is_empty()) else { return Ok(()) };
    let in_range = |key: &str, value: f64, range: RangeInclusive<f64>| match range.contains(&value) {
        true => Ok(()),
        false => {
            let (low, high) = range.into_inner();
            Err(invalid(
                key,
                format!("is {value}, but `propagation.ground` holds only from {low} to {high} m; change either"),
            ))
        }
    };
    for (at, kind) in all.kinds().iter().enumerate().rev().filter(|(_, kind)| kind.pairs > 0) {
        in_range(&format!("{}.height_m", owner(all, at)), kind.height_m, model.heights_m())?;
    }
    if all.jammers.count > 0 {
        in_range("jammers.height_m", all.jammers.height_m, model.heights_m())?;
    }
    for (at, keys) in all.listeners.iter().enumerate() {
        in_range(&format!("listeners.{at}.height_m"), keys.height_m, 0.0..=MAX_MAST_M)?;
        let farthest = |at_m: Option<f64>, side_m: f64| match keys.path {
            PathKind::Line => side_m,
            _ => at_m.map_or(side_m / 2.0, |at_m| at_m.abs().max((side_m - at_m).abs())),
        };
        let circling_m = if keys.path == PathKind::Circle { keys.circle_radius_m } else { 0.0 };
        let range_m = farthest(keys.x_m, all.area.width_m).hypot(farthest(keys.y_m, all.area.depth_m)) + circling_m;
        if range_m > model.reach_m() {
            let mend = "shrink `area.width_m` and `area.depth_m`, or move the listener";
            let problem =
                format!("holds to {} m, but drones can be {range_m:.0} m from listener {at}; {mend}", model.reach_m());
            return Err(invalid("propagation.ground", problem));
        }
    }
    Ok(())
}
