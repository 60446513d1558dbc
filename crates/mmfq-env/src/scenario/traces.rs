//! Reads a scenario's flight logs, and checks that they fill the episode and fit the area.

use std::path::Path;
use std::sync::Arc;

use mmfq_mobility::Track;
use mmfq_mobility::logs::{Flight, LogReader};
use nalgebra::{Point3, Vector3};

use super::settings::ScenarioSettings;
use super::trace_settings::{AtEnd, Clock};
use crate::{SettingsError, invalid};

/// Rounding in a log may put a point on a wall this far outside it.
const SLACK_M: f64 = 1e-6;
/// A drone on the ground reads a little under its take-off height.
const GROUND_SLACK_M: f64 = 1.0;

/// A flight from a log, placed in the scenario's area and on its clock.
#[derive(Debug)]
pub struct Trace {
    /// The file, and the vehicle if it holds several.
    pub name: String,
    /// How it was read, and its duration, extent and heights.
    pub description: String,
    /// The flight; an episode starts at its time 0.
    pub track: Arc<Track>,
}

/// All of a scenario's flights from logs.
#[derive(Debug, Default)]
pub struct Traces {
    /// One for each transmitter, or none.
    pub pairs: Vec<Trace>,
    /// One for each jammer, or none.
    pub jammers: Vec<Trace>,
    /// For each listener, its flight if it has one.
    pub listeners: Vec<Option<Trace>>,
}

impl Traces {
    /// Pairs, jammers, then listeners.
    pub fn iter(&self) -> impl Iterator<Item = &Trace> {
        self.pairs.iter().chain(&self.jammers).chain(self.listeners.iter().flatten())
    }

    /// Tells one set of flights from another; nothing if there are none.
    pub(super) fn checksum(&self) -> Option<String> {
        let mut hasher = crc32fast::Hasher::new();
        for (time_s, point) in self.iter().flat_map(|trace| trace.track.iter()) {
            // Rounded, since sines may differ in their last bit between systems.
            hasher.update(
                [time_s, point.x, point.y, point.z]
                    .map(|value| ((value * 1e3).round() as i64).to_le_bytes())
                    .as_flattened(),
            );
        }
        self.iter().next().map(|_| format!("{:08x}", hasher.finalize()))
    }

    pub(super) fn read(all: &ScenarioSettings) -> Result<Self, SettingsError> {
        let keys = &all.traces;
        let mut reader = LogReader {
            time_unit: keys.time_unit,
            length_unit: keys.length_unit,
            axes: keys.axes,
            decimal_mark: keys.decimal_mark,
            origin_deg: keys.origin_latitude_deg.zip(keys.origin_longitude_deg),
        };
        let mut read = |key: &str, files: &[String]| {
            let mut flights = Vec::new();
            for file in files {
                let found =
                    reader.read(Path::new(file)).map_err(|error| invalid(key, format!("cannot use {error}")))?;
                // The vehicles of one file are always on one clock.
                let first_s = found.iter().map(|flight| flight.track.span_s().0).fold(f64::INFINITY, f64::min);
                flights.extend(found.into_iter().map(|flight| (file.clone(), first_s, flight)));
            }
            Ok::<_, SettingsError>(flights)
        };
        let (pairs, jammers) = (read("swarm.traces", &all.swarm.traces)?, read("jammers.traces", &all.jammers.traces)?);
        let mut listeners = Vec::new();
        for (at, listener) in all.listeners.iter().enumerate() {
            let key = format!("listeners.{at}.trace");
            let mut flights = read(&key, listener.trace.as_slice())?;
            if flights.len() > 1 {
                return Err(invalid(&key, format!("holds {} flights; name a log of one", flights.len())));
            }
            listeners.push(flights.pop());
        }

        let starts_s = pairs.iter().chain(&jammers).chain(listeners.iter().flatten()).map(|&(_, first_s, _)| first_s);
        let common_start_s = starts_s.reduce(f64::min).filter(|_| keys.clock == Clock::Shared);
        let place = |(file, first_s, flight): (String, f64, Flight), set_height_m: f64| {
            let lift_m = if flight.has_heights { keys.offset_z_m } else { set_height_m };
            let start_s = common_start_s.unwrap_or(first_s) + keys.start_s;
            let track = flight.track.shifted(-start_s, Vector3::new(keys.offset_x_m, keys.offset_y_m, lift_m));
            let heights = if flight.has_heights { "" } else { "; no heights, so the scenario's" };
            Trace {
                name: if flight.vehicle.is_empty() { file } else { format!("{file}, {}", flight.vehicle) },
                description: format!("{}{heights}; {track}", flight.reading),
                track: Arc::new(if keys.at_end == AtEnd::Repeat { track.repeating() } else { track }),
            }
        };
        let kinds = all.kinds();
        let heights_m = kinds
            .iter()
            .flat_map(|kind| std::iter::repeat_n(kind.height_m, kind.pairs))
            .chain(std::iter::repeat(all.swarm.height_m));
        Ok(Self {
            pairs: pairs.into_iter().zip(heights_m).map(|(flight, height_m)| place(flight, height_m)).collect(),
            jammers: jammers.into_iter().map(|flight| place(flight, all.jammers.height_m)).collect(),
            listeners: listeners
                .into_iter()
                .zip(&all.listeners)
                .map(|(flight, keys)| Some(place(flight?, keys.height_m)))
                .collect(),
        })
    }

    /// Gives every mend that the flights need in one message, so that one edit is enough.
    pub(super) fn check(&self, all: &ScenarioSettings) -> Result<(), SettingsError> {
        for (key, count, traces) in
            [("swarm.pairs", all.swarm.pairs, &self.pairs), ("jammers.count", all.jammers.count, &self.jammers)]
        {
            if !traces.is_empty() && traces.len() != count {
                return Err(invalid(
                    key,
                    format!(
                        "is {count}, but the traces hold {} flights; set it to that, or leave it out",
                        traces.len()
                    ),
                ));
            }
        }
        let (keys, episode_s) = (&all.traces, all.episode.slots as f64 * all.episode.slot_s);
        let mut mends = Vec::new();
        let shortest = self.iter().min_by(|a, b| a.track.span_s().1.total_cmp(&b.track.span_s().1));
        if let Some(trace) =
            shortest.filter(|trace| keys.at_end == AtEnd::Refuse && trace.track.span_s().1 < episode_s - 1e-6)
        {
            let slots = (trace.track.span_s().1 / all.episode.slot_s + 1e-6).floor();
            let shorter = if slots >= 1.0 {
                format!("set `episode.slots` to {slots} or less")
            } else {
                "lower `traces.start_s`".into()
            };
            mends.push((trace, format!("it ends before the episode's {episode_s:.1} s; {shorter}, or set `traces.at_end` to \"hold\" or \"repeat\"")));
        }
        let drones = || self.pairs.iter().chain(&self.jammers).map(|trace| (trace, trace.track.bounds(0.0, episode_s)));
        let union = |(low, high): (Point3<f64>, Point3<f64>), (from, to): (Point3<f64>, Point3<f64>)| {
            (low.inf(&from), high.sup(&to))
        };
        if let Some((low, high)) = drones().map(|(_, bounds)| bounds).reduce(union) {
            for (axis, name, side, side_m, offset_m) in [
                (0, "x", "width", all.area.width_m, keys.offset_x_m),
                (1, "y", "depth", all.area.depth_m, keys.offset_y_m),
            ] {
                if let Some((trace, _)) =
                    drones().find(|(_, (low, high))| low[axis] < -SLACK_M || high[axis] > side_m + SLACK_M)
                {
                    let (needed_m, moved_m) =
                        ((high[axis] - low[axis]).ceil() + 1.0, (offset_m - low[axis]).ceil() + 0.0);
                    let wider = if needed_m > side_m {
                        format!(" and `area.{side}_m` to {needed_m} or more")
                    } else {
                        String::new()
                    };
                    mends.push((
                        trace,
                        format!("its {name} leaves the area; set `traces.offset_{name}_m` to {moved_m}{wider}"),
                    ));
                }
            }
        }
        if let Some((trace, _)) = drones().find(|(_, (low, high))| low.z + high.z < -GROUND_SLACK_M) {
            mends.push((trace, "it flies under the ground; set `traces.axes` to \"ned\" if its z points down, or raise `traces.offset_z_m`".into()));
        }
        if let Some(trace) =
            self.iter().find(|trace| trace.track.iter().any(|(_, point)| !point.iter().all(|at_m| at_m.abs() <= 1e6)))
        {
            mends.push((trace, "it goes over 1000 km from the area; check its units, or set `traces.offset_x_m` and `traces.offset_y_m`".into()));
        }
        mends.extend(self.check_ground_model(all, episode_s));
        let mut problem = String::from("do not fit the scenario:");
        for same in mends.chunk_by(|a, b| a.0.name == b.0.name) {
            problem += &format!("\n  {} ({})", same[0].0.name, same[0].0.description);
            same.iter().for_each(|(_, mend)| problem += &format!("\n    {mend}"));
        }
        if mends.is_empty() { Ok(()) } else { Err(invalid("traces", problem)) }
    }

    /// The first flight that leaves the range of a 3GPP model.
    fn check_ground_model(&self, all: &ScenarioSettings, episode_s: f64) -> Option<(&Trace, String)> {
        let model = all.built_in_propagation().ground.filter(|_| !all.listeners.is_empty())?;
        let drone = self.pairs.iter().chain(&self.jammers).find(|trace| {
            let (low, high) = trace.track.bounds(0.0, episode_s);
            !model.heights_m().contains(&low.z) || !model.heights_m().contains(&high.z)
        });
        let listener = self.listeners.iter().flatten().find(|trace| {
            let (low, high) = trace.track.bounds(0.0, episode_s);
            let farthest = |axis: usize, side_m: f64| high[axis].max(side_m - low[axis]);
            high.z > super::check::MAX_MAST_M
                || farthest(0, all.area.width_m).hypot(farthest(1, all.area.depth_m)) > model.reach_m()
        });
        let range =
            format!("drones {:?} m high and listeners on the ground within {} m", model.heights_m(), model.reach_m())
                .replace("..=", " to ");
        Some((
            drone.or(listener)?,
            format!("`propagation.ground` holds only for {range}; change it, `traces.offset_z_m` or `traces.start_s`"),
        ))
    }
}
