//! The 3GPP links to listeners: the mast that each model assumes, and the range outside which it is refused.

use std::ops::RangeInclusive;

use mmfq_channel::Aerial;
use mmfq_keys::{Layers, SettingsError, invalid};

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
        let in_reach = |spans_m: [Span; 2], who: &str, mend: &str| {
            let (range_m, reach_m) = (farthest_m(all, keys, spans_m), model.reach_m());
            if range_m > reach_m {
                let problem =
                    format!("holds to {reach_m} m, but {who} can be {range_m:.0} m from listener {at}; {mend}");
                return Err(invalid("propagation.ground", problem));
            }
            Ok(())
        };
        in_reach(whole_area(all), "drones", "shrink `area.width_m` and `area.depth_m`, or move the listener")?;
        let under_model = all.incumbents.iter().enumerate().filter(|(_, of)| model.heights_m().contains(&of.height_m));
        for (incumbent_idx, incumbent) in under_model {
            let mend = format!("move it by `incumbents.{incumbent_idx}.x_m` and `y_m`, and lower its power to match");
            in_reach(place(all, incumbent.x_m, incumbent.y_m), &format!("incumbent {incumbent_idx}"), &mend)?;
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

/// The least and the greatest coordinate that something can have on one axis.
type Span = (f64, f64);

fn whole_area(all: &ScenarioSettings) -> [Span; 2] {
    [(0.0, all.area.width_m), (0.0, all.area.depth_m)]
}

/// One point, which is at the area's centre on an axis that is not given.
fn place(all: &ScenarioSettings, x_m: Option<f64>, y_m: Option<f64>) -> [Span; 2] {
    let centre = all.area.centre();
    [x_m.unwrap_or(centre.x), y_m.unwrap_or(centre.y)].map(|at_m| (at_m, at_m))
}

/// The greatest ground range from a listener to any point within `spans_m`, east and north.
fn farthest_m(all: &ScenarioSettings, keys: &ListenerSettings, spans_m: [Span; 2]) -> f64 {
    let own_m = if keys.path == PathKind::Line { whole_area(all) } else { place(all, keys.x_m, keys.y_m) };
    let along = |axis: usize| (own_m[axis].1 - spans_m[axis].0).max(spans_m[axis].1 - own_m[axis].0);
    let circling_m = if keys.path == PathKind::Circle { keys.circle_radius_m } else { 0.0 };
    along(0).hypot(along(1)) + circling_m
}
