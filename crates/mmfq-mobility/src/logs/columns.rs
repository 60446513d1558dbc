//! What a table's header says: which columns hold time and position, in which units and on which axes.

use super::{Axes, LengthUnit, LogReader, TimeUnit};

/// A column, and what to multiply it by.
pub(super) type Scaled = (usize, f64);

pub(super) struct Columns {
    pub time: usize,
    /// Seconds in one unit of the time column, if that is known. Dates need none.
    pub seconds: Option<f64>,
    /// Whether `seconds` is only the convention for a column named `t` or `time`.
    pub is_unit_assumed: bool,
    /// A column of dates beside one of times of day.
    pub date: Option<usize>,
    /// East and north, or longitude and latitude.
    pub across: [Scaled; 2],
    pub is_geographic: bool,
    pub up: Option<Scaled>,
    /// Columns that are 1 where the position is valid.
    pub flags: Vec<usize>,
    pub vehicle: Option<usize>,
    /// The layout and its axes, in words.
    pub layout: &'static str,
}

/// One cell of the header, such as `OSD.height [m]`.
struct Heading {
    text: String,
    /// What comes before the last dot.
    group: String,
    name: String,
    unit: String,
}

const TIME_UNITS: [(&[&str], TimeUnit); 4] = [
    (&["s", "sec", "secs", "second", "seconds"], TimeUnit::S),
    (&["ms", "msec", "millisecond", "milliseconds"], TimeUnit::Ms),
    (&["us", "µs", "μs", "usec", "microsecond", "microseconds"], TimeUnit::Us),
    (&["ns", "nsec", "nanosecond", "nanoseconds"], TimeUnit::Ns),
];
const LENGTH_UNITS: [(&[&str], LengthUnit); 5] = [
    (&["m", "meter", "meters", "metre", "metres"], LengthUnit::M),
    (&["cm"], LengthUnit::Cm),
    (&["mm"], LengthUnit::Mm),
    (&["km"], LengthUnit::Km),
    (&["ft", "feet"], LengthUnit::Ft),
];
const DEGREES: [&str; 4] = ["", "deg", "degrees", "°"];
const TIMES: [&str; 8] = ["t", "time", "timestamp", "updatetime", "datetime", "elapsed", "elapsedtime", "seconds"];

fn unit_of<U: Copy>(units: &[(&[&str], U)], word: &str) -> Option<U> {
    units.iter().find(|(words, _)| words.contains(&word)).map(|&(_, unit)| unit)
}

impl Heading {
    fn new(text: &str) -> Self {
        let lower = text.to_lowercase();
        let is_unit = |word: &str| {
            unit_of(&TIME_UNITS, word).is_some() || unit_of(&LENGTH_UNITS, word).is_some() || DEGREES.contains(&word)
        };
        let bracketed =
            lower.split_once(['[', '(']).map(|(name, unit)| (name, unit.trim_end_matches([']', ')', ' ']).trim()));
        let (name, unit) = bracketed
            .or(lower.rsplit_once(['_', ' ', '/', '-']).filter(|(_, unit)| is_unit(unit)))
            .unwrap_or((&lower, ""));
        let (group, name) = name.rsplit_once('.').unwrap_or(("", name));
        Self {
            text: text.to_owned(),
            group: group.to_owned(),
            name: name.replace(|c: char| !c.is_alphanumeric(), ""),
            unit: unit.to_owned(),
        }
    }
}

struct Header(Vec<Heading>);

impl Header {
    /// The column with the first of `names` that any has. DJI logs hold the aircraft's own under `OSD.`.
    fn find(&self, names: &[&str]) -> Result<Option<usize>, String> {
        let Some(name) = names.iter().find(|&name| self.0.iter().any(|heading| heading.name == *name)) else {
            return Ok(None);
        };
        let all: Vec<_> = (0..self.0.len()).filter(|&at| self.0[at].name == *name).collect();
        let plain: Vec<_> = all.iter().copied().filter(|&at| ["", "osd"].contains(&&*self.0[at].group)).collect();
        match (&plain[..], &all[..]) {
            ([only], _) | ([], [only]) => Ok(Some(*only)),
            _ => Err(format!(
                "`{}` and `{}` could be the same thing; keep one of those columns",
                self.0[all[0]].text, self.0[all[1]].text
            )),
        }
    }

    fn has(&self, name: &str) -> bool {
        self.0.iter().any(|heading| heading.name == name)
    }

    fn length(&self, at: usize, sign: f64, fallback: LengthUnit) -> Result<Scaled, String> {
        let Heading { text, unit, .. } = &self.0[at];
        let unit = if unit.is_empty() { Some(fallback) } else { unit_of(&LENGTH_UNITS, unit) };
        let metres = match unit
            .ok_or_else(|| format!("`{text}` has a unit that is not m, cm, mm, km or ft; convert the column"))?
        {
            LengthUnit::M => 1.0,
            LengthUnit::Cm => 0.01,
            LengthUnit::Mm => 0.001,
            LengthUnit::Km => 1000.0,
            LengthUnit::Ft => 0.3048,
        };
        Ok((at, sign * metres))
    }

    fn both(&self, first: &[&str], second: &[&str]) -> Result<Option<(usize, usize)>, String> {
        Ok(self.find(first)?.zip(self.find(second)?))
    }
}

impl Columns {
    /// Reads a line's cells as a header. Gives nothing if they name no time and position.
    pub fn of(cells: &[&str], options: &LogReader) -> Result<Option<Self>, String> {
        let header = Header(cells.iter().map(|cell| Heading::new(cell)).collect());
        let Some(time) = header.find(&TIMES)? else { return Ok(None) };
        let (is_px4, is_airsim) =
            (header.has("xyvalid"), header.has("posx") && header.has("qw") && header.0[time].name == "timestamp");
        let metres = options.length_unit.filter(|_| !is_px4 && !is_airsim).unwrap_or(LengthUnit::M);
        let height = header.find(&["height", "heightabovetakeoff", "relativealt", "up", "altitude", "alt", "h"]);
        let (down, mut layout, mut is_geographic) = (header.find(&["down"])?, "east, north and up as named", false);
        let named_up = || {
            height
                .clone()?
                .map(|at| (at, 1.0))
                .or(down.map(|at| (at, -1.0)))
                .map(|(at, sign)| header.length(at, sign, metres))
                .transpose()
        };
        let (across, up) = if let Some((x, y)) =
            header.both(&["x", "posx", "positionx", "xpos"], &["y", "posy", "positiony", "ypos"])?
        {
            let is_ned = is_px4 || is_airsim || options.axes == Some(Axes::Ned);
            layout = match (is_px4, is_airsim, is_ned) {
                (true, ..) => "PX4, x north, y east and z down",
                (_, true, _) => "AirSim, x north, y east and z down",
                (.., true) => "x north, y east and z down",
                _ => "x east, y north and z up",
            };
            let z = header
                .find(&["z", "posz", "positionz", "zpos"])?
                .map(|z| header.length(z, if is_ned { -1.0 } else { 1.0 }, metres));
            let (east, north) = if is_ned { (y, x) } else { (x, y) };
            (
                [header.length(east, 1.0, metres)?, header.length(north, 1.0, metres)?],
                z.map_or_else(named_up, |z| z.map(Some))?,
            )
        } else if let Some((east, north)) = header.both(&["east", "easting"], &["north", "northing"])? {
            ([header.length(east, 1.0, metres)?, header.length(north, 1.0, metres)?], named_up()?)
        } else if let Some((longitude, latitude)) =
            header.both(&["longitude", "lon", "lng", "long"], &["latitude", "lat"])?
        {
            if let Some(at) = [longitude, latitude].into_iter().find(|&at| !DEGREES.contains(&&*header.0[at].unit)) {
                return Err(format!("`{}` is not in degrees; convert the column", header.0[at].text));
            }
            (layout, is_geographic) = ("latitude, longitude and height", true);
            ([(longitude, 1.0), (latitude, 1.0)], named_up()?)
        } else {
            return Ok(None);
        };
        let vehicle = header.find(&[
            "vehiclename",
            "vehicle",
            "vehicleid",
            "drone",
            "droneid",
            "uav",
            "uavid",
            "node",
            "nodeid",
        ])?;
        let date = header.find(&["date"])?;
        if up.is_none()
            && cells.iter().filter(|cell| !cell.is_empty()).count()
                > 3 + usize::from(vehicle.is_some()) + usize::from(date.is_some())
        {
            return Err("no column is named z, height, altitude, up or down; rename the one that holds heights, or keep only time, x and y".into());
        }

        let Heading { name, unit, text, .. } = &header.0[time];
        let known = unit_of(&TIME_UNITS, unit).or(is_px4.then_some(TimeUnit::Us)).or(is_airsim.then_some(TimeUnit::Ms));
        if known.is_none() && ["min", "minutes", "h", "hours"].contains(&&**unit) {
            return Err(format!("`{text}` has a unit that is not s, ms, us or ns; convert the column"));
        }
        let usual = (unit.is_empty() && ["t", "time", "seconds"].contains(&&**name)).then_some(TimeUnit::S);
        Ok(Some(Self {
            time,
            seconds: known.or(options.time_unit).or(usual).map(|unit| 1e-3f64.powi(unit as i32)),
            is_unit_assumed: known.or(options.time_unit).is_none(),
            flags: [header.find(&["xyvalid"])?, header.find(&["zvalid"])?].into_iter().flatten().collect(),
            date,
            across,
            is_geographic,
            up,
            vehicle,
            layout,
        }))
    }
}
