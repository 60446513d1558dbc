//! The layouts of known producers. To read another, add a row to [`LAYOUTS`] and to the table in the manual.

use std::ops::RangeInclusive;

use super::columns::{Column, Columns, Fallback, Height, Horizontal, OriginColumns};
use super::flight::Vertical;
use super::header::Header;
use super::units::{AngleUnit, LengthUnit, TimeUnit};

/// A producer's table, with the units that it documents. A unit in the header wins over those.
///
/// A header has the layout if it has the marks, the time and the three columns of the position. The other columns
/// count where the header has them.
pub(super) struct Layout {
    pub name: &'static str,
    /// Columns that the producer always writes, and that other tables do not have together. A unit that is written
    /// here is part of the mark.
    marks: &'static [&'static str],
    time: (&'static str, TimeUnit),
    position: Position,
    length_unit: LengthUnit,
    /// Columns, and the values that they have where the position is valid.
    flags: &'static [(&'static str, RangeInclusive<f64>)],
    /// Dates beside times of day.
    date: Option<&'static str>,
    /// UTC beside a clock of the log's own: dates with times, or a count from 1970 in this unit.
    utc: Option<(&'static str, TimeUnit)>,
    /// The latitude and longitude of the vehicle's own origin, and a flag that is 0 while they are not known.
    origin: Option<[&'static str; 3]>,
    /// The name of a ROS frame. By REP 103, one that ends in `ned` is north, east and down.
    frame: Option<&'static str>,
}

/// Positions in metres count from a point of the vehicle's own, unless the layout's `origin` places that point.
#[derive(Clone, Copy)]
enum Position {
    EastNorthUp([&'static str; 3]),
    NorthEastDown([&'static str; 3]),
    LatitudeLongitudeHeight([&'static str; 3], AngleUnit),
}

const TRUE: RangeInclusive<f64> = 1.0..=1.0;
/// PX4 and ArduPilot number a fix as MAVLink does: 2 has no height, and 3 and above are three-dimensional.
const FIX_3D: RangeInclusive<f64> = 3.0..=f64::INFINITY;

/// What most rows have in common.
const BASE: Layout = Layout {
    name: "",
    marks: &[],
    time: ("timestamp", TimeUnit::S),
    position: Position::EastNorthUp(["x", "y", "z"]),
    length_unit: LengthUnit::M,
    flags: &[],
    date: None,
    utc: None,
    origin: None,
    frame: None,
};
const PX4: Layout = Layout { time: ("timestamp", TimeUnit::Us), ..BASE };
const PX4_GPS: Layout =
    Layout { name: "PX4 GPS", flags: &[("fix_type", FIX_3D)], utc: Some(("time_utc_usec", TimeUnit::Us)), ..PX4 };
/// `mavlogdump.py` puts Unix time in a first column.
const MAVLOGDUMP: Layout = Layout { utc: Some(("timestamp", TimeUnit::S)), ..BASE };
const DJI: Layout = Layout { name: "DJI", time: ("CUSTOM.updateTime", TimeUnit::S), date: Some("CUSTOM.date"), ..BASE };
const AIRDATA: Layout = Layout {
    marks: &["time(millisecond)", "datetime(utc)"],
    time: ("time(millisecond)", TimeUnit::Ms),
    utc: Some(("datetime(utc)", TimeUnit::S)),
    ..BASE
};
/// `rostopic echo -p` writes when each message was received, which is there even if a node leaves its stamps at 0.
const ROSTOPIC: Layout = Layout {
    marks: &["field.header.stamp"],
    time: ("%time", TimeUnit::Ns),
    frame: Some("field.header.frame_id"),
    ..BASE
};

const fn degrees(columns: [&'static str; 3]) -> Position {
    Position::LatitudeLongitudeHeight(columns, AngleUnit::Deg)
}

/// The first row that fits a header is taken.
const LAYOUTS: &[Layout] = &[
    Layout {
        name: "PX4 local position",
        marks: &["xy_valid"],
        position: Position::NorthEastDown(["x", "y", "z"]),
        flags: &[("xy_valid", TRUE), ("z_valid", TRUE)],
        origin: Some(["ref_lat", "ref_lon", "xy_global"]),
        ..PX4
    },
    Layout {
        name: "PX4 global position",
        marks: &["alt_ellipsoid", "dead_reckoning"],
        position: degrees(["lat", "lon", "alt"]),
        flags: &[("lat_lon_valid", TRUE), ("alt_valid", TRUE)],
        ..PX4
    },
    Layout {
        marks: &["fix_type", "altitude_msl_m"],
        position: degrees(["latitude_deg", "longitude_deg", "altitude_msl_m"]),
        ..PX4_GPS
    },
    Layout {
        marks: &["fix_type", "time_utc_usec"],
        position: Position::LatitudeLongitudeHeight(["lat", "lon", "alt"], AngleUnit::DegE7),
        length_unit: LengthUnit::Mm,
        ..PX4_GPS
    },
    Layout {
        name: "ArduPilot GPS",
        marks: &["Status", "GMS", "GWk", "NSats"],
        time: ("TimeUS", TimeUnit::Us),
        position: degrees(["Lat", "Lng", "Alt"]),
        // `I` numbers the receivers, whose rows alternate.
        flags: &[("Status", FIX_3D), ("I", 0.0..=0.0)],
        ..MAVLOGDUMP
    },
    Layout {
        name: "ArduPilot GPS",
        // `TimeMS` is the time of the GPS week, which is 0 without a fix. `T` counts from boot.
        marks: &["Status", "TimeMS", "Week", "NSats"],
        time: ("T", TimeUnit::Ms),
        position: degrees(["Lat", "Lng", "RelAlt"]),
        flags: &[("Status", FIX_3D)],
        ..MAVLOGDUMP
    },
    Layout {
        name: "ArduPilot POS",
        marks: &["RelHomeAlt"],
        time: ("TimeUS", TimeUnit::Us),
        position: degrees(["Lat", "Lng", "RelHomeAlt"]),
        ..MAVLOGDUMP
    },
    Layout {
        name: "MAVLink GLOBAL_POSITION_INT",
        time: ("GLOBAL_POSITION_INT.time_boot_ms", TimeUnit::Ms),
        position: Position::LatitudeLongitudeHeight(
            ["GLOBAL_POSITION_INT.lat", "GLOBAL_POSITION_INT.lon", "GLOBAL_POSITION_INT.relative_alt"],
            AngleUnit::DegE7,
        ),
        length_unit: LengthUnit::Mm,
        ..MAVLOGDUMP
    },
    Layout { position: degrees(["OSD.latitude", "OSD.longitude", "OSD.height"]), ..DJI },
    Layout { position: degrees(["OSD.latitude", "OSD.longitude", "OSD.altitude"]), ..DJI },
    Layout { name: "Airdata", position: degrees(["latitude", "longitude", "height_above_takeoff"]), ..AIRDATA },
    Layout { name: "Litchi or Airdata", position: degrees(["latitude", "longitude", "altitude"]), ..AIRDATA },
    Layout {
        name: "AirSim",
        marks: &["TimeStamp", "POS_X", "Q_W"],
        time: ("TimeStamp", TimeUnit::Ms),
        position: Position::NorthEastDown(["POS_X", "POS_Y", "POS_Z"]),
        ..BASE
    },
    Layout {
        name: "ROS odometry",
        position: Position::EastNorthUp([
            "field.pose.pose.position.x",
            "field.pose.pose.position.y",
            "field.pose.pose.position.z",
        ]),
        ..ROSTOPIC
    },
    Layout {
        name: "ROS pose",
        position: Position::EastNorthUp(["field.pose.position.x", "field.pose.position.y", "field.pose.position.z"]),
        ..ROSTOPIC
    },
    Layout {
        name: "ROS NavSatFix",
        position: degrees(["field.latitude", "field.longitude", "field.altitude"]),
        flags: &[("field.status.status", 0.0..=f64::INFINITY)],
        ..ROSTOPIC
    },
    Layout {
        name: "EuRoC",
        time: ("#timestamp", TimeUnit::Ns),
        position: Position::EastNorthUp(["p_RS_R_x", "p_RS_R_y", "p_RS_R_z"]),
        ..BASE
    },
    Layout {
        name: "TUM",
        marks: &["tx", "qx", "qy", "qz", "qw"],
        position: Position::EastNorthUp(["tx", "ty", "tz"]),
        ..BASE
    },
];

impl Layout {
    /// The layout that a header has.
    pub fn of(header: &Header) -> Option<&'static Self> {
        LAYOUTS.iter().find(|layout| layout.has_marks(header) && layout.missing_column(header).is_none())
    }

    /// A layout whose marks a header has, and a column of that layout which it lacks.
    pub fn incomplete(header: &Header) -> Option<(&'static Self, &'static str)> {
        let mut marked = LAYOUTS.iter().filter(|layout| !layout.marks.is_empty() && layout.has_marks(header));
        marked.find_map(|layout| Some((layout, layout.missing_column(header)?)))
    }

    fn has_marks(&self, header: &Header) -> bool {
        self.marks.iter().all(|mark| header.has_mark(mark))
    }

    fn missing_column(&self, header: &Header) -> Option<&'static str> {
        self.position.headings().into_iter().chain([self.time.0]).find(|heading| !header.has(heading))
    }

    /// The columns of a header that has this layout.
    pub fn columns(&self, header: &Header, first_row: &[&str]) -> Result<Columns, String> {
        let required = |heading: &str| header.find(heading)?.ok_or_else(|| format!("`{heading}` is missing"));
        let optional = |heading: Option<&str>| heading.map_or(Ok(None), |heading| header.find(heading));
        let length = |at: usize| Column::new(header, at, Fallback::Documented(self.length_unit));

        let frame = optional(self.frame)?.and_then(|at| first_row.get(at));
        let position = match self.position {
            Position::EastNorthUp(headings) if frame.is_some_and(|frame| is_north_east_down(frame)) => {
                Position::NorthEastDown(headings)
            }
            documented => documented,
        };
        let [first, second, third] = position.headings().map(required);
        let horizontal = match position {
            Position::EastNorthUp(_) => Horizontal::Metric { east: length(first?), north: length(second?) },
            Position::NorthEastDown(_) => Horizontal::Metric { north: length(first?), east: length(second?) },
            Position::LatitudeLongitudeHeight(_, unit) => Horizontal::Geographic {
                latitude: Column::new(header, first?, Fallback::Documented(unit)),
                longitude: Column::new(header, second?, Fallback::Documented(unit)),
            },
        };
        let points_down = matches!(position, Position::NorthEastDown(_));

        let mut flags = Vec::new();
        for (heading, valid) in self.flags {
            flags.extend(header.find(heading)?.map(|at| (at, valid.clone())));
        }
        let mut origin = None;
        if let Some([latitude, longitude, flag]) = self.origin
            && let Some((latitude, longitude)) = header.find(latitude)?.zip(header.find(longitude)?)
        {
            origin = Some(OriginColumns { latitude, longitude, flag: header.find(flag)? });
        }
        Ok(Columns {
            layout: Some(self.name),
            time: Column::new(header, required(self.time.0)?, Fallback::Documented(self.time.1)),
            date: optional(self.date)?,
            utc: optional(self.utc.map(|(heading, _)| heading))?.zip(self.utc.map(|(_, unit)| unit)),
            horizontal,
            height: Some(Height { column: length(third?), points_down, vertical: Vertical::Stated }),
            flags,
            origin,
            vehicle: None,
        })
    }
}

impl Position {
    fn headings(self) -> [&'static str; 3] {
        match self {
            Self::EastNorthUp(headings) | Self::NorthEastDown(headings) => headings,
            Self::LatitudeLongitudeHeight(headings, _) => headings,
        }
    }
}

fn is_north_east_down(frame: &str) -> bool {
    frame.rsplit(['_', '/']).next().is_some_and(|suffix| suffix.eq_ignore_ascii_case("ned"))
}
