//! The rules that tie a scenario's keys together. Each key's own range is beside its field.

use std::f64::consts::PI;

use mmfq_keys::{Keys, SettingsError, invalid, within};

use super::ground;
use super::jammer_settings::{JammerKind, MAX_JAMMERS, PathKind};
use super::settings::*;
use crate::Needs;

/// The most pairs × channels.
pub const MAX_CELLS: usize = 200_000_000;
/// Counts are 16 bits wide. Half of that range leaves room for any crowd that chance can gather.
const MAX_NEIGHBOURS: f64 = 32_000.0;

const MAX_LEAKAGE_CHANNELS: usize = 16;
const MAX_ARRIVALS_PER_SLOT: f64 = 10_000.0;
const MAX_INCUMBENTS: usize = 256;

type Checked = Result<(), SettingsError>;

pub(super) fn check(all: &ScenarioSettings) -> Checked {
    all.check_ranges("")?;
    [spectrum, swarm, traffic, propagation, interference, jammers, incumbents, listeners, traces, ground::check]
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

fn spectrum(all: &ScenarioSettings) -> Checked {
    let shares_db = &all.spectrum.leakage_db;
    if shares_db.len() > MAX_LEAKAGE_CHANNELS || !shares_db.iter().all(|share_db| (-200.0..=0.0).contains(share_db)) {
        let mend = format!("list up to {MAX_LEAKAGE_CHANNELS} shares between -200 and 0 dB, such as [-30, -45]");
        return Err(invalid("spectrum.leakage_db", format!("is {shares_db:?}; {mend}")));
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
        let key = |name: &str| format!("{}.{name}", all.section_of_kind(at));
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

fn traffic(all: &ScenarioSettings) -> Checked {
    let keys = &all.traffic;
    if !keys.has_queues() {
        return Ok(());
    }
    let per_slot = keys.rate_packets_s * all.episode.slot_s;
    if per_slot > MAX_ARRIVALS_PER_SLOT {
        let mend = "lower it and raise `traffic.packet_bits`, or lower `episode.slot_s`";
        let problem = format!("gives {per_slot:.0} packets a slot, past the limit of {MAX_ARRIVALS_PER_SLOT}; {mend}");
        return Err(invalid("traffic.rate_packets_s", problem));
    }
    // No link gets past 64 bit/s/Hz, cap or none.
    let most_bits = all.spectrum.rate_cap_bit_s_hz.min(64.0) * all.spectrum.bandwidth_hz * all.episode.slot_s;
    if keys.packet_bits as f64 > most_bits.round() {
        let mend = "lower it, or raise `episode.slot_s` or `spectrum.bandwidth_hz`";
        let problem = format!("is {}, but a slot carries {most_bits:.0} bits at most; {mend}", keys.packet_bits);
        return Err(invalid("traffic.packet_bits", problem));
    }
    Ok(())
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

fn incumbents(all: &ScenarioSettings) -> Checked {
    if all.incumbents.len() > MAX_INCUMBENTS {
        return Err(invalid(
            "incumbents",
            format!("has {} entries; keep {MAX_INCUMBENTS} at most", all.incumbents.len()),
        ));
    }
    let n_channels = all.spectrum.channels;
    for (at, keys) in all.incumbents.iter().enumerate() {
        let key = |name: &str| format!("incumbents.{at}.{name}");
        if keys.channels.is_empty() && keys.occupancy.is_none() {
            let mend = format!("list the channels that it uses, such as [0, 1], or set `{}`", key("occupancy"));
            return Err(invalid(&key("channels"), format!("is empty; {mend}")));
        }
        if !keys.channels.is_sorted_by(|a, b| a < b) || keys.channels.last() >= Some(&n_channels) {
            let mend = format!("list each channel once, in rising order, from 0 to {}", n_channels - 1);
            return Err(invalid(&key("channels"), format!("is {:?}; {mend}", keys.channels)));
        }
        if keys.off_slots > 0.0 && keys.off_slots < 1.0 {
            let mend = "set it to 1 or more, or to 0 for an incumbent that is always on";
            return Err(invalid(&key("off_slots"), format!("is {}, but a spell lasts a slot; {mend}", keys.off_slots)));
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
