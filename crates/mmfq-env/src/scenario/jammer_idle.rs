//! The jammers' keys that have no effect. One in `[jammers]` acts if it acts in any group that inherits it.

use mmfq_keys::{IdleKeys, Schema};

use super::jammer_settings::{JammerGroupSettings, JammerSettings};
use super::settings::NO_JAMMERS;
use super::traces::Trace;
use crate::paths::add_idle_path_keys;
use crate::{JammerModel, jammer_kinds};

/// `flights` are the jammers' logs.
pub(super) fn add_idle_keys(
    jammers: &JammerSettings,
    flights: &[Trace],
    own_model: Option<&dyn JammerModel>,
    idle: &mut IdleKeys,
) {
    if jammers.count == 0 {
        return idle.all_but("jammers", &["jammers.count", "jammers.traces"], NO_JAMMERS);
    }
    // Here `jammers.NAME` speaks only of the jammers that are in no group.
    let mut in_groups = IdleKeys::default();
    let mut first_jammer = 0;
    for (group_idx, group) in jammers.occupied_groups() {
        let section = jammers.section_of(group_idx);
        let own_flights = flights.get(first_jammer..first_jammer + group.count).unwrap_or_default();
        first_jammer += group.count;
        add_idle_flight_keys(&section, &group, own_flights, &mut in_groups);
        jammer_kinds::add_idle_keys(&section, &group, own_model, &mut in_groups);
    }

    let occupied: Vec<_> = jammers.occupied_groups().map(|(group_idx, _)| group_idx).collect();
    let names = Schema::of::<JammerGroupSettings>().keys().into_iter().map(|(name, _)| name);
    for name in names.filter(|name| name != "count") {
        let why_idle_in = |group_idx: usize| in_groups.reason(&format!("{}.{name}", jammers.section_of(group_idx)));
        for (group_idx, group) in jammers.groups.iter().enumerate() {
            let key = format!("jammers.groups.{group_idx}.{name}");
            idle.when(
                group.count == 0,
                [&key],
                &format!("the group is empty; raise `jammers.groups.{group_idx}.count`"),
            );
            why_idle_in(group_idx).into_iter().for_each(|reason| idle.all_but(&key, &[], reason));
        }
        let heirs = occupied.iter().copied().filter(|&group_idx| jammers.inherits(group_idx, &name));
        if let Some(reasons) = heirs.map(why_idle_in).collect::<Option<Vec<_>>>() {
            let without_heirs = "every jammer is in a group that sets its own; set it under `jammers.groups`";
            idle.all_but(&format!("jammers.{name}"), &[], reasons.last().unwrap_or(&without_heirs));
        }
    }
}

/// The keys under `section` that a group's path or logs leave without effect.
fn add_idle_flight_keys(section: &str, group: &JammerSettings, flights: &[Trace], idle: &mut IdleKeys) {
    let of_path = ["path", "speed_m_s", "circle_radius_m"].map(|name| format!("{section}.{name}"));
    idle.when(!flights.is_empty(), of_path, "the jammers fly the logs in `jammers.traces`");
    add_idle_path_keys(section, group.path, idle);
    Trace::add_idle_height_keys(flights, [format!("{section}.height_m")], idle);
}
