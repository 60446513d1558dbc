//! The rules that tie a scenario's keys together. Each key's own range is beside its field.

use std::f64::consts::PI;
use std::ops::RangeInclusive;

use mmfq_keys::{Keys, SettingsError, invalid, within};

use super::jammer_settings::{JammerKind, MAX_JAMMERS, PathKind};
use super::settings::*;
use crate::Needs;

/// The most pairs × channels.
pub const MAX_CELLS: usize = 200_000_000;
/// Counts are 16 bits wide. Half of that range leaves room for any crowd that chance can gather.
const MAX_NEIGHBOURS: f64 = 32_000.0;

/// The tallest mast of the 3GPP deployments.
pub(super) const MAX_MAST_M: f64 = 35.0;

type Checked = Result<(), SettingsError>;

pub(super) fn check(all: &ScenarioSettings) -> Checked {
    all.check_ranges("")?;
    [swarm, propagation, interference, jammers, listeners, traces, ground]
        .iter()
        .try_for_each(|section| section(all))?;
    all.footprint_with(Needs::default(), None).check("one world")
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

fn swarm(all: &ScenarioSettings) -> Checked {
    let keys = &all.swarm;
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
        let (shortest_m, longest_m) = kind.link_m;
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
    let unset_radius_m = InterferenceSettings::default().neighbour_radius_m;
    if keys.neighbour_threshold_dbm.is_some() && keys.neighbour_radius_m != unset_radius_m {
        return Err(invalid(
            "interference.neighbour_threshold_dbm",
            "and `interference.neighbour_radius_m` both set the radius; keep one",
        ));
    }
    let radius_m = all.neighbour_radius_m();
    let area = all.area;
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
    if keys.groups.len() > MAX_JAMMERS {
        return Err(invalid(
            "jammers.groups",
            format!("has {} entries; keep {MAX_JAMMERS} at most", keys.groups.len()),
        ));
    }
    let grouped: usize = keys.groups.iter().map(|group| group.count).sum();
    if grouped > keys.count {
        let problem = format!("is {}, but `jammers.groups` hold {grouped}; raise it or shrink them", keys.count);
        return Err(invalid("jammers.count", problem));
    }
    for (group_idx, group) in keys.occupied_groups() {
        let key = |name: &str| keys.key_of(group_idx, name);
        if group.path == PathKind::Circle {
            fits_area(all, &key("circle_radius_m"), group.circle_radius_m, 2.0 * group.circle_radius_m)?;
        }
        if group.synchronous && group.dwell_slots < 1.0 {
            let conflict = format!("`{}` allows one hop a slot", key("synchronous"));
            let problem = format!("is {}, but {conflict}; raise it to 1, or set that to false", group.dwell_slots);
            return Err(invalid(&key("dwell_slots"), problem));
        }
        let n_channels = all.spectrum.channels;
        let highest = group.pattern_channels.iter().max().filter(|_| group.kind == JammerKind::Pattern);
        if let Some(highest) = highest.filter(|&&highest| highest >= n_channels) {
            let mend = format!("list channels from 0 to {}, or raise that", n_channels - 1);
            let problem = format!("holds {highest}, but `spectrum.channels` is {n_channels}; {mend}");
            return Err(invalid(&key("pattern_channels"), problem));
        }
    }
    Ok(())
}

fn listeners(all: &ScenarioSettings) -> Checked {
    if all.listeners.len() > 64 {
        return Err(invalid("listeners", format!("has {} entries; keep 64 at most", all.listeners.len())));
    }
    // Only a line, which reflects at the walls, must start inside them.
    for (at, keys) in all.listeners.iter().enumerate().filter(|(_, keys)| keys.path == PathKind::Line) {
        within(&format!("listeners.{at}.x_m"), keys.x_m.unwrap_or(0.0), 0.0..=all.area.width_m)?;
        within(&format!("listeners.{at}.y_m"), keys.y_m.unwrap_or(0.0), 0.0..=all.area.depth_m)?;
    }
    Ok(())
}

fn traces(all: &ScenarioSettings) -> Checked {
    let keys = &all.traces;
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
    for (group_idx, group) in all.jammers.occupied_groups() {
        in_range(&all.jammers.key_of(group_idx, "height_m"), group.height_m, model.heights_m())?;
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
