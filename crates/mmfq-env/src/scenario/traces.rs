//! Reads a scenario's flight logs, and places their flights in its area and on its clock.

use std::path::Path;
use std::sync::Arc;

use mmfq_keys::IdleKeys;
use mmfq_mobility::Track;
use mmfq_mobility::logs::{Flight, LogError, LogReader, Vertical};
use nalgebra::Vector3;

use super::settings::ScenarioSettings;
use super::trace_settings::{AtEnd, Clock, FlightOffset, TraceSettings};
use crate::{SettingsError, invalid};

/// A flight from a log, placed in the scenario's area and on its clock.
#[derive(Debug)]
pub struct Trace {
    /// The file, and the vehicle if it holds several.
    pub name: String,
    /// How it was read, and its duration, extent and heights.
    pub description: String,
    /// The flight; an episode starts at its time 0.
    pub track: Arc<Track>,
    /// Whether the log gave heights. If not, the flight is at the scenario's height.
    pub has_heights: bool,
    pub(super) vertical: Vertical,
}

impl Trace {
    /// Marks some keys of height as idle if there are `traces`, and all of them come with heights.
    pub(crate) fn add_idle_height_keys(
        traces: &[Self],
        keys: impl IntoIterator<Item: Into<String>>,
        idle: &mut IdleKeys,
    ) {
        let have_heights = !traces.is_empty() && traces.iter().all(|trace| trace.has_heights);
        idle.when(have_heights, keys, "the logs give the heights; `traces.offset_z_m` raises them");
    }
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
    /// The reader of the logs, which remembers the keys that it consulted.
    pub(super) reader: LogReader,
}

/// A flight as its log gives it, before it is placed.
struct Logged {
    name: String,
    flight: Flight,
    /// The first time in its file, whose vehicles are always on one clock.
    file_start_s: f64,
    /// Its height if the log gives none.
    set_height_m: f64,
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
        let mut reader = LogReader::new(keys.log_options());

        let mut logged = read_files(&mut reader, "swarm.traces", &all.swarm.traces, all.swarm.height_m)?;
        let kinds = all.kinds();
        let group_heights_m = kinds.iter().flat_map(|kind| std::iter::repeat_n(kind.height_m, kind.pairs));
        logged.iter_mut().zip(group_heights_m).for_each(|(pair, height_m)| pair.set_height_m = height_m);
        let n_pairs = logged.len();

        logged.extend(read_files(&mut reader, "jammers.traces", &all.jammers.traces, all.jammers.height_m)?);
        let groups = all.jammers.by_group();
        let group_heights_m = groups.iter().flat_map(|group| std::iter::repeat_n(group.height_m, group.count));
        logged[n_pairs..].iter_mut().zip(group_heights_m).for_each(|(jammer, height_m)| jammer.set_height_m = height_m);
        let n_jammers = logged.len() - n_pairs;

        for (at, listener) in all.listeners.iter().enumerate() {
            let key = format!("listeners.{at}.trace");
            let flights = read_files(&mut reader, &key, listener.trace.as_slice(), listener.height_m)?;
            if flights.len() > 1 {
                return Err(invalid(&key, format!("holds {} flights; name a log of one", flights.len())));
            }
            logged.extend(flights);
        }
        reader.check_column_names().map_err(|error| cannot_use("traces", error))?;

        let offsets = flight_offsets(&logged, keys)?;
        let shared_start_s = logged.iter().map(Logged::utc_start_s).reduce(f64::min);
        let shared_start_s = shared_start_s.filter(|_| keys.clock == Clock::Shared);
        let mut placed = logged.into_iter().zip(offsets).map(|(one, offset)| one.place(keys, offset, shared_start_s));
        Ok(Self {
            pairs: placed.by_ref().take(n_pairs).collect(),
            jammers: placed.by_ref().take(n_jammers).collect(),
            listeners: all.listeners.iter().map(|keys| keys.trace.as_ref().and_then(|_| placed.next())).collect(),
            reader,
        })
    }
}

fn cannot_use(key: &str, error: LogError) -> SettingsError {
    invalid(key, format!("cannot use {error}"))
}

fn read_files(
    reader: &mut LogReader,
    key: &str,
    files: &[String],
    set_height_m: f64,
) -> Result<Vec<Logged>, SettingsError> {
    let mut logged = Vec::new();
    for file in files {
        let flights = reader.read(Path::new(file)).map_err(|error| cannot_use(key, error))?;
        let file_start_s = flights.iter().map(|flight| flight.track.span_s().0).fold(f64::INFINITY, f64::min);
        for flight in flights {
            let name = if flight.vehicle.is_empty() { file.clone() } else { format!("{file}, {}", flight.vehicle) };
            logged.push(Logged { name, flight, file_start_s, set_height_m });
        }
    }
    Ok(logged)
}

/// One offset for each flight. Flights that count from origins of their own cannot do without.
fn flight_offsets(logged: &[Logged], keys: &TraceSettings) -> Result<Vec<FlightOffset>, SettingsError> {
    const KEY: &str = "traces.flight_offsets";
    let mend = || {
        let names: Vec<_> = logged.iter().map(|one| &*one.name).collect();
        format!(
            "give one entry such as `{{ east_m = 0, north_m = 0, up_m = 0 }}` for each flight, in this order:\n  {}",
            names.join("\n  ")
        )
    };
    if let Some(offsets) = keys.flight_offsets.as_ref().filter(|_| !logged.is_empty()) {
        if offsets.len() != logged.len() {
            let problem = format!("has {} entries for {} flights; {}", offsets.len(), logged.len(), mend());
            return Err(invalid(KEY, problem));
        }
        return Ok(offsets.clone());
    }
    let mut unplaced = logged.iter().filter(|one| one.flight.has_own_origin);
    if let Some(first) = unplaced.next()
        && let Some(second) = unplaced.find(|other| other.name != first.name)
    {
        let problem = format!(
            "must say where each vehicle's origin lies, since {} and {} may each count from their own start. In \
             AirSim's settings.json, X is north, Y east and Z down; flights in one frame all take 0. To place them, {}",
            first.name,
            second.name,
            mend()
        );
        return Err(invalid(KEY, problem));
    }
    Ok(vec![FlightOffset::default(); logged.len()])
}

impl Logged {
    /// When the flight starts: in Unix time if its log gives that, or else on the log's own clock.
    fn utc_start_s(&self) -> f64 {
        self.flight.track.span_s().0 + self.flight.utc_offset_s
    }

    fn place(self, keys: &TraceSettings, own: FlightOffset, shared_start_s: Option<f64>) -> Trace {
        let Flight { track, vertical, utc_offset_s, reading, .. } = self.flight;
        let has_heights = vertical != Vertical::Absent;
        let lift_m = if has_heights { keys.offset_z_m } else { self.set_height_m };
        let offset_m = Vector3::new(keys.offset_x_m + own.east_m, keys.offset_y_m + own.north_m, lift_m + own.up_m);
        let log_start_s = shared_start_s.map_or(self.file_start_s, |start_s| start_s - utc_offset_s);
        let track = track.shifted(-(log_start_s + keys.start_s), offset_m);

        let heights = if has_heights { "" } else { "; no heights, so the scenario's" };
        let wait_s = track.span_s().0;
        let wait = if wait_s >= 0.05 { format!("; starts at {wait_s:.1} s") } else { String::new() };
        Trace {
            name: self.name,
            description: format!("{reading}{heights}{wait}; {track}"),
            track: Arc::new(if keys.at_end == AtEnd::Repeat { track.repeating() } else { track }),
            has_heights,
            vertical,
        }
    }
}
