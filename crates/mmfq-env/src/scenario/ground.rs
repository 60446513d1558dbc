//! The 3GPP links to listeners: the mast that each model assumes, and the range outside which it is refused.

use std::ops::RangeInclusive;

use mmfq_channel::Aerial;
use mmfq_keys::{Layers, SettingsError, invalid};

use super::incumbent_settings::IncumbentSettings;
use super::jammer_settings::PathKind;
use super::settings::{ListenerSettings, ScenarioSettings};

impl ScenarioSettings {
    /// The 3GPP model of the links to listeners, if there are such links.
    pub(crate) fn aerial_model(&self) -> Option<Aerial> {
        self.built_in_propagation().ground.filter(|_| !self.listeners.is_empty())
    }

    /// Under a 3GPP model, puts each listener whose height was not `given` on that model's mast.
    pub(super) fn stand_listeners_on_masts(&mut self, given: &Layers) {
        let Some(model) = self.aerial_model() else { return };
        for (at, listener) in self.listeners.iter_mut().enumerate() {
            if !given.is_given(&format!("listeners.{at}.height_m")) {
                listener.height_m = model.mast_m();
            }
        }
    }
}

/// The 3GPP models are refused outside the range that they were made for.
pub(super) fn check(all: &ScenarioSettings) -> Result<(), SettingsError> {
    let Some(model) = all.aerial_model() else { return Ok(()) };
    in_range("spectrum.carrier_hz", all.spectrum.carrier_hz, Aerial::CARRIERS_HZ, "Hz")?;
    for (at, kind) in all.kinds().iter().enumerate().rev().filter(|(_, kind)| kind.pairs > 0) {
        in_range(&format!("{}.height_m", all.section_of_kind(at)), kind.height_m, model.heights_m(), "m")?;
    }
    for (group_idx, group) in all.jammers.occupied_groups() {
        in_range(&all.jammers.key_of(group_idx, "height_m"), group.height_m, model.heights_m(), "m")?;
    }
    for (at, keys) in all.listeners.iter().enumerate() {
        if keys.height_m != model.mast_m() {
            let mast = format!("`propagation.ground` assumes a mast of {} m", model.mast_m());
            let problem = format!("is {}, but {mast}; set it to that, or leave it out", keys.height_m);
            return Err(invalid(&format!("listeners.{at}.height_m"), problem));
        }
        let range_m = farthest_drone_m(all, keys);
        if range_m > model.reach_m() {
            let mend = "shrink `area.width_m` and `area.depth_m`, or move the listener";
            let problem =
                format!("holds to {} m, but drones can be {range_m:.0} m from listener {at}; {mend}", model.reach_m());
            return Err(invalid("propagation.ground", problem));
        }
        let under_model = all.incumbents.iter().enumerate().filter(|(_, of)| model.heights_m().contains(&of.height_m));
        for (incumbent_idx, incumbent) in under_model {
            let range_m = farthest_incumbent_m(all, keys, incumbent);
            if range_m > model.reach_m() {
                let mend =
                    format!("move it by `incumbents.{incumbent_idx}.x_m` and `y_m`, and lower its power to match");
                let found = format!("incumbent {incumbent_idx} can be {range_m:.0} m from listener {at}");
                return Err(invalid(
                    "propagation.ground",
                    format!("holds to {} m, but {found}; {mend}", model.reach_m()),
                ));
            }
        }
    }
    Ok(())
}

fn in_range(key: &str, value: f64, range: RangeInclusive<f64>, unit: &str) -> Result<(), SettingsError> {
    if range.contains(&value) {
        return Ok(());
    }
    let (low, high) = range.into_inner();
    Err(invalid(
        key,
        format!("is {value}, but `propagation.ground` holds only from {low} to {high} {unit}; change either"),
    ))
}

/// The greatest ground range from a listener to any point of the area.
fn farthest_drone_m(all: &ScenarioSettings, keys: &ListenerSettings) -> f64 {
    let farthest = |at_m: Option<f64>, side_m: f64| match keys.path {
        PathKind::Line => side_m,
        _ => at_m.map_or(side_m / 2.0, |at_m| at_m.abs().max((side_m - at_m).abs())),
    };
    let circling_m = if keys.path == PathKind::Circle { keys.circle_radius_m } else { 0.0 };
    farthest(keys.x_m, all.area.width_m).hypot(farthest(keys.y_m, all.area.depth_m)) + circling_m
}

/// The greatest ground range from a listener to an incumbent, which may stand outside the area.
fn farthest_incumbent_m(all: &ScenarioSettings, keys: &ListenerSettings, incumbent: &IncumbentSettings) -> f64 {
    let farthest = |listener_m: Option<f64>, incumbent_m: Option<f64>, side_m: f64| {
        let incumbent_m = incumbent_m.unwrap_or(side_m / 2.0);
        match keys.path {
            PathKind::Line => incumbent_m.abs().max((side_m - incumbent_m).abs()),
            _ => (listener_m.unwrap_or(side_m / 2.0) - incumbent_m).abs(),
        }
    };
    let circling_m = if keys.path == PathKind::Circle { keys.circle_radius_m } else { 0.0 };
    let east_m = farthest(keys.x_m, incumbent.x_m, all.area.width_m);
    east_m.hypot(farthest(keys.y_m, incumbent.y_m, all.area.depth_m)) + circling_m
}
