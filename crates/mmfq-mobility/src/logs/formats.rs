//! Tells a file's format from its contents, and says how to convert the formats that are not read.

use super::error::Fault;

/// A file is judged to be text or not by this many bytes.
const SNIFFED_BYTES: usize = 4096;

const MAVLOGDUMP: &str = "convert it with pymavlink: `mavlogdump.py --format csv --types POS FILE > pos.csv`";
const SAVE_AS_CSV: &str = "save its table of times and positions as CSV";

/// How files that are not read begin, what they are, and the mend.
const FOREIGN: [(&[u8], &str, &str); 11] = [
    (b"ULog\x01\x12\x35", "a PX4 ULog", "convert it with pyulog: `ulog2csv -m vehicle_local_position FILE`"),
    (b"\xa3\x95", "an ArduPilot DataFlash log", MAVLOGDUMP),
    (b"FMT,", "an ArduPilot DataFlash log in text", MAVLOGDUMP),
    (b"#ROSBAG", "a ROS bag", "export a pose or odometry topic: `rostopic echo -b FILE -p TOPIC > pose.csv`"),
    (b"\x89MCAP", "an MCAP recording", "export the topic that holds positions as CSV"),
    (b"SQLite format 3", "an SQLite database, such as a ROS 2 bag", "export the positions as CSV"),
    (b"PK\x03\x04", "a ZIP archive or a spreadsheet", "unpack the archive, or save the sheet as CSV"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook", SAVE_AS_CSV),
    (b"PAR1", "a Parquet file", SAVE_AS_CSV),
    (b"\x1f\x8b", "compressed with gzip", "unpack it"),
    (b"$G", "an NMEA log", "convert it with GPSBabel: `gpsbabel -t -i nmea -f FILE -o gpx -F track.gpx`"),
];

pub(super) enum Format {
    Table,
    Ns2,
    Gpx,
    SumoFcd,
}

impl Format {
    /// The format of a file, given as its bytes and as text.
    pub fn of(bytes: &[u8], text: &str) -> Result<Self, Fault> {
        let refuse = |what: &str, mend: &str| Err(Fault::in_file(format!("it is {what}; {mend}")));
        if let Some((_, what, mend)) = FOREIGN.iter().find(|(start, ..)| bytes.starts_with(start)) {
            return refuse(what, mend);
        }
        if text.bytes().take(SNIFFED_BYTES).any(|byte| byte == 0) {
            let mend = "export it as CSV with its producer's tool: `mavlogdump.py --format csv --types \
                        GLOBAL_POSITION_INT` for a .tlog, Airdata or TXTlogToCSVtool for a DJI flight record";
            return refuse("not UTF-8 text", mend);
        }
        let text = text.trim_start();
        if text.starts_with('<') {
            return if text.contains("<gpx") {
                Ok(Self::Gpx)
            } else if text.contains("<fcd-export") {
                Ok(Self::SumoFcd)
            } else if text.contains("<kml") {
                refuse("KML", "convert it with GPSBabel: `gpsbabel -t -i kml -f FILE -o gpx -F track.gpx`")
            } else {
                refuse("XML, but neither GPX nor SUMO's floating car data", SAVE_AS_CSV)
            };
        }
        if text.trim_start_matches(|c: char| c == '[' || c.is_whitespace()).starts_with('{') {
            return refuse("JSON", SAVE_AS_CSV);
        }
        Ok(if text.contains("$node_(") { Self::Ns2 } else { Self::Table })
    }
}
