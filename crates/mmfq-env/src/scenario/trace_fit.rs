//! Checks that a scenario's logged flights fill the episode and fit the area.

use mmfq_mobility::logs::Vertical;

use super::settings::ScenarioSettings;
use super::trace_settings::{AtEnd, Clock};
use super::traces::{Trace, Traces};
use crate::{SettingsError, invalid};

/// Rounding in a log may put a point on a wall this far outside it.
const SLACK_M: f64 = 1e-6;
/// Rounding in a log may end it this much before the episode.
const SLACK_S: f64 = 1e-6;
/// A drone on the ground reads a little under its take-off height.
const GROUND_SLACK_M: f64 = 1.0;
/// A logged height of a listener on a mast may be this far off.
const MAST_SLACK_M: f64 = 2.0;
/// Positions are simulated in single precision, whose steps are 6 cm this far out.
const MAX_DISTANCE_M: f64 = 1e6;
/// A pause between flights that is longer than this is more likely a difference between clocks or time zones.
const MAX_PAUSE_S: f64 = 900.0;

/// A flight, and what is wrong with it and how to mend that.
type Mend<'a> = (&'a Trace, String);

impl Traces {
    /// Gives every mend that the flights need in one message, so that one edit is enough.
    pub(super) fn check(&self, all: &ScenarioSettings) -> Result<(), SettingsError> {
        for (key, count, traces) in
            [("swarm.pairs", all.swarm.pairs, &self.pairs), ("jammers.count", all.jammers.count, &self.jammers)]
        {
            if !traces.is_empty() && traces.len() != count {
                let n_flights = traces.len();
                let mend = "set it to that, or leave it out";
                return Err(invalid(key, format!("is {count}, but the traces hold {n_flights} flights; {mend}")));
            }
        }
        let episode_s = all.episode.slots as f64 * all.episode.slot_s;
        let mends = [
            self.on_another_clock(all, episode_s),
            self.too_short(all, episode_s),
            self.outside_area(all, episode_s, 0),
            self.outside_area(all, episode_s, 1),
            self.under_ground(episode_s),
            self.too_far(),
            self.outside_ground_model(all, episode_s),
        ];
        let mends: Vec<_> = mends.into_iter().flatten().collect();
        let mut problem = String::from("do not fit the scenario:");
        for same in mends.chunk_by(|a, b| a.0.name == b.0.name) {
            problem += &format!("\n  {} ({})", same[0].0.name, same[0].0.description);
            same.iter().for_each(|(_, mend)| problem += &format!("\n    {mend}"));
        }
        if mends.is_empty() { Ok(()) } else { Err(invalid("traces", problem)) }
    }

    fn drones(&self) -> impl Iterator<Item = &Trace> {
        self.pairs.iter().chain(&self.jammers)
    }

    /// The first flight that starts long after the episode and all earlier flights have ended.
    fn on_another_clock(&self, all: &ScenarioSettings, episode_s: f64) -> Option<Mend<'_>> {
        let mut by_start: Vec<_> = self.iter().filter(|_| all.traces.clock == Clock::Shared).collect();
        by_start.sort_by(|a, b| a.track.span_s().0.total_cmp(&b.track.span_s().0));
        let mut end_s = by_start.first()?.track.span_s().1;
        for trace in by_start {
            let (first_s, last_s) = trace.track.span_s();
            if first_s > end_s.max(episode_s) + MAX_PAUSE_S {
                let mend = format!(
                    "it starts {:.0} s after the earlier flights end, so the logs are not on one clock; give them \
                     one clock and time zone, or set `traces.clock` to \"own\" to start all flights together",
                    first_s - end_s
                );
                return Some((trace, mend));
            }
            end_s = end_s.max(last_s);
        }
        None
    }

    fn too_short(&self, all: &ScenarioSettings, episode_s: f64) -> Option<Mend<'_>> {
        let end_s = |trace: &Trace| trace.track.span_s().1;
        let shortest = self.iter().min_by(|a, b| end_s(a).total_cmp(&end_s(b)))?;
        if all.traces.at_end != AtEnd::Refuse || end_s(shortest) >= episode_s - SLACK_S {
            return None;
        }
        let slots = (end_s(shortest) / all.episode.slot_s + 1e-6).floor();
        let shorter = if slots >= 1.0 {
            format!("set `episode.slots` to {slots} or less")
        } else {
            "lower `traces.start_s`".into()
        };
        let longer = "set `traces.at_end` to \"hold\" or \"repeat\"";
        Some((shortest, format!("it ends before the episode's {episode_s:.1} s; {shorter}, or {longer}")))
    }

    /// The first drone that leaves the area along x (axis 0) or y, with the offset that brings all of them in.
    fn outside_area(&self, all: &ScenarioSettings, episode_s: f64, axis: usize) -> Option<Mend<'_>> {
        let (name, side, side_m, offset_m) = match axis {
            0 => ("x", "width", all.area.width_m, all.traces.offset_x_m),
            _ => ("y", "depth", all.area.depth_m, all.traces.offset_y_m),
        };
        let mut outside = None;
        let mut least_m = f64::INFINITY;
        let mut greatest_m = f64::NEG_INFINITY;
        for trace in self.drones() {
            let (low, high) = trace.track.bounds(0.0, episode_s);
            if low[axis] < -SLACK_M || high[axis] > side_m + SLACK_M {
                outside.get_or_insert(trace);
            }
            least_m = least_m.min(low[axis]);
            greatest_m = greatest_m.max(high[axis]);
        }
        let trace = outside?;
        // Adding 0 turns -0 into 0.
        let moved_m = (offset_m - least_m).ceil() + 0.0;
        let mut mend = format!("its {name} leaves the area; set `traces.offset_{name}_m` to {moved_m}");
        let needed_m = (greatest_m - least_m).ceil() + 1.0;
        if needed_m > side_m {
            mend += &format!(" and `area.{side}_m` to {needed_m} or more");
        }
        Some((trace, mend))
    }

    /// The first drone that is more under the ground than over it. The mend depends on why its z counts as it does.
    fn under_ground(&self, episode_s: f64) -> Option<Mend<'_>> {
        let is_under = |trace: &Trace, (from_s, to_s): (f64, f64)| {
            let (low, high) = trace.track.bounds(from_s, to_s);
            low.z + high.z < -GROUND_SLACK_M
        };
        // A z that points down shows only after take-off, which may come after the episode.
        let may_point_down =
            |trace: &Trace| trace.vertical == Vertical::Assumed && is_under(trace, trace.track.span_s());
        let trace = self.drones().find(|trace| is_under(trace, (0.0, episode_s)) || may_point_down(trace))?;
        let mend = match trace.vertical {
            Vertical::Assumed => {
                "if its x, y and z are north, east and down, name them so in its header, or set `traces.axes` to \
                 \"ned\" if that holds for every plain table; if z points up, set it to \"enu\""
            }
            Vertical::ByKey => {
                "if its heights point the other way than `traces.axes`, `traces.up_column` or `traces.down_column` \
                 says, correct that key, or name this file's columns `east`, `north` and `up` or `down` in its \
                 header; if they count from a point above the ground, raise `traces.offset_z_m`"
            }
            Vertical::Stated => "its heights count from a point above the ground, so raise `traces.offset_z_m`",
            Vertical::Absent => "raise its `up_m` in `traces.flight_offsets`",
        };
        Some((trace, format!("it flies under the ground; {mend}")))
    }

    fn too_far(&self) -> Option<Mend<'_>> {
        let is_near =
            |trace: &Trace| trace.track.iter().all(|(_, point)| point.iter().all(|at_m| at_m.abs() <= MAX_DISTANCE_M));
        let trace = self.iter().find(|trace| !is_near(trace))?;
        let mend = "it goes over 1000 km from the area; if the units above are its own, move it with \
                    `traces.offset_x_m` and `traces.offset_y_m`";
        Some((trace, mend.into()))
    }

    /// The first flight that leaves the range of a 3GPP model.
    fn outside_ground_model(&self, all: &ScenarioSettings, episode_s: f64) -> Option<Mend<'_>> {
        let model = all.aerial_model()?;
        let drone = self.drones().find(|trace| {
            let (low, high) = trace.track.bounds(0.0, episode_s);
            !model.heights_m().contains(&low.z) || !model.heights_m().contains(&high.z)
        });
        let listener = self.listeners.iter().flatten().find(|trace| {
            let (low, high) = trace.track.bounds(0.0, episode_s);
            let farthest = |axis: usize, side_m: f64| high[axis].max(side_m - low[axis]);
            let is_off_mast = high.z > model.mast_m() + MAST_SLACK_M || low.z < model.mast_m() - MAST_SLACK_M;
            is_off_mast || farthest(0, all.area.width_m).hypot(farthest(1, all.area.depth_m)) > model.reach_m()
        });
        let drones = format!("drones {:?} m high", model.heights_m()).replace("..=", " to ");
        let range = format!("{drones} and listeners on a mast of {} m within {} m", model.mast_m(), model.reach_m());
        Some((
            drone.or(listener)?,
            format!("`propagation.ground` holds only for {range}; change it, `traces.offset_z_m` or `traces.start_s`"),
        ))
    }
}
