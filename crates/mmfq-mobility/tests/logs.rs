//! Flight logs as people really save them, and what is refused.

use std::path::Path;

use mmfq_mobility::logs::{Axes, DecimalMark, Flight, LogOptions, LogReader, TimeUnit, Vertical};
use nalgebra::Point3;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const CLEAN: &str = "t,x,y,z\n0,1200.5,20,80\n0.5,1210.5,-20,80.25\n2,1240.5,10,50\n";

fn read_with(options: LogOptions, text: impl AsRef<[u8]>) -> Result<Vec<Flight>, String> {
    LogReader::new(options).parse(text, Path::new("log.csv")).map_err(|error| error.to_string())
}

fn read(text: impl AsRef<[u8]>) -> Result<Vec<Flight>, String> {
    read_with(LogOptions::default(), text)
}

#[track_caller]
fn assert_passes(flight: &Flight, after_s: f64, want: [f64; 3], tolerance_m: f64) {
    let got = flight.track.at(flight.track.span_s().0 + after_s);
    assert!((got - Point3::from(want)).norm() <= tolerance_m, "after {after_s} s: got {got}, want {want:?}");
}

#[test]
fn a_plain_table_is_interpolated_and_described() {
    let flight = &read(CLEAN).unwrap()[0];
    assert_passes(flight, 0.25, [1205.5, 0.0, 80.125], 0.0);
    assert_passes(flight, 9.0, [1240.5, 10.0, 50.0], 0.0);
    assert_eq!(
        flight.track.to_string(),
        "2 s; x 1200.5 to 1240.5 m, y -20 to 20 m, height 50 to 80.3 m; up to 41.2 m from its start, \
         ending 40 m east and 10 m south of it"
    );
    assert_eq!(flight.reading, "table, time `t` in s, east `x` in m, north `y` in m, up `z` in m");
    assert_eq!(flight.track.clone().repeating().at(4.25), flight.track.at(0.25));
}

#[test]
fn every_way_of_saving_gives_the_clean_flight() {
    let german = CLEAN.replace(',', ";").replace('.', ",");
    let folder = tempfile::tempdir().unwrap();
    let utf16 = format!("\u{feff}{}", CLEAN.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.to_uppercase().replace(',', " , "),
        format!("# {}", CLEAN.replace(',', "   ")),
        format!("Flight of 4 July: time, x and y\n\n{}\nExported by hand,,,\n", CLEAN.replace('\n', "\n,,,\n")),
        format!("sep=;\n{}", german.replace("12", "1.2").replace('-', "−")),
        german,
        "z,y,x,t\n50,10,\"1,240.5\",2\n80.25,-20,\"1,210.5\",0.5\n80,20,\"1,200.5\",0\n".into(),
        "Time [msec],x [m],y [m],z [m],Red,Green,Blue\r\n0,1200.5,20,80,1,2,3\r\n500,1210.5,-20,80.25,1,2,3\r\n\
         2000,1240.5,10,50,1,2,3\r\n"
            .into(),
        "time_us,east (km),north_cm,down/m\n0,1.2005,2000,-80\n500000,1.2105,-2000,-80.25\n2000000,1.2405,1000,-50\n"
            .into(),
        "t,x,y,z\n0.5,1210.5,-20,80.25\n0,1200.5,20,80\n2,1240.5,10,50\n".into(),
        "t x y z\n0 1200.5 20 80\n# 0.2 9 9 9\n0.5 1210.5 -20 80.25\n% the last row\n2 1240.5 10 50\n".into(),
        "T;X;Y;Z\r\n0;1200,500;20,000;80,000\r\n0,500;1210,500;-20,000;80,250\r\n2;1240,500;10,000;50,000\r\n".into(),
    ];
    let dated = [
        ["2024-07-31T23:59:59Z", "2024-07-31T23:59:59.5Z", "2024-08-01T02:00:01+02:00"],
        ["7/31/2024 11:59:59 PM", "7/31/2024 11:59:59.5 PM", "8/1/2024 12:00:01 AM"],
        ["04.07.2024 23:59:59", "04.07.2024 23:59:59.500", "05.07.2024 00:00:01"],
        ["07/04/2024 23:59:59", "07/04/2024 23:59:59.500", "07/05/2024 00:00:01"],
        ["4-Jul-24 9:00:00", "4-Jul-24 9:00:00.5", "4-Jul-24 9:00:02"],
    ]
    .map(|[a, b, c]| format!("time,x,y,z\n{a},1200.5,20,80\n{b},1210.5,-20,80.25\n{c},1240.5,10,50\n"));
    for bytes in texts.into_iter().chain(dated).map(String::into_bytes).chain([utf16]) {
        std::fs::write(folder.path().join("log"), &bytes).unwrap();
        let flights = LogReader::default()
            .read(&folder.path().join("log"))
            .unwrap_or_else(|error| panic!("{error}\n{}", String::from_utf8_lossy(&bytes)));
        for (after_s, want) in [
            (0.0, [1200.5, 20.0, 80.0]),
            (0.5, [1210.5, -20.0, 80.25]),
            (1.25, [1225.5, -5.0, 65.125]),
            (2.0, [1240.5, 10.0, 50.0]),
        ] {
            assert_passes(&flights[0], after_s, want, 1e-4);
        }
    }
}

#[track_caller]
fn assert_refused(text: impl AsRef<[u8]>, want: &str) {
    let got = read(text).unwrap_err();
    assert!(got.starts_with("log.csv") && got.contains(want), "{got}");
}

#[test]
fn what_is_ambiguous_or_broken_is_named_with_its_line_and_mend() {
    for (text, want) in [
        ("timestamp,x,y,z\n0,1,2,3\n4000,1,2,3", "line 1: `timestamp` has no unit; look up which of s, ms, us, ns"),
        ("timestamp,x,y,z\n0,1,2,3\n4000,1,2,3", "would last 4000 s in s, 4 s in ms, 0.004 s in us"),
        ("t,x,y,z\n1700000000000,1,2,3", "`t` has no unit"),
        ("t [s],x,y,z\n1700000000000,1,2,3", "which no clock does in s"),
        ("t [min],x,y,z\n1,1,2,3", "`t [min]` has a unit that is not one of s, ms, us, ns"),
        ("t;x;y;z\n\n1;1.234;2;3", "line 3: `1.234` may be a fraction or a thousand; set `traces.decimal_mark`"),
        ("t,x [yd],y,z\n0,1,2,3", "line 1: `x [yd]` has a unit that is not"),
        ("t,x,y,z\ns,cm,cm,cm\n0,1,2,3", "line 2: this row holds units, such as `cm`; move each into the header"),
        ("t,x,y,z\n0,1,2,3.5 ft", "line 2: this row holds units, such as `3.5 ft`"),
        ("Columns: t x y z\n0 1 2 3\n9 4 5 6", "line 1: the header has more words than the first row has cells"),
        ("time,x,y,z\n45477.3885,1,2,3\n45477.3887,1,2,3", "`time` counts days, as a spreadsheet does"),
        ("t,lat,lon,alt\n0,47,8,5\n9,47,8,5\nTotal,94,16,10", "line 4: `Total` is not a time"),
        ("t,x,y,hight\n0,1,2,3", "no column is known to hold heights"),
        ("t,x,x,y,z\n0,1,1,2,3", "could be the same thing"),
        ("TimeUS,Lat,Lng,Alt,T\n0,1,2,3,4", "`T` or `TimeUS` could be the time"),
        ("time,lat,lon,alt,alt_rel\n0,1,2,3,4", "`alt` or `alt_rel` could be the height"),
        ("t,x,y,z,xy_valid\n0,1,2,3,1", "columns of the layout PX4 local position, but no `timestamp`"),
        ("t,x,y,z\n0,1,5,2,5,3,5", "line 2: the row has 7 cells, but the header 4"),
        ("t,x,y,z\r\n0,1,2,3\r\n1,one,2,3\r\n", "line 3: `one` is not a number"),
        ("t,x,y,z\n#DIV/0!,1,2,3", "line 2: `#DIV/0!` is not a time"),
        ("t,x,y,z\n0,1,2,3\n10:00:00,1,2,3", "line 3: the time `10:00:00` is not written like the first row's"),
        ("t,x,y,z\n0,1,2,3\n9,1,2,3\n1,1,2,3", "line 4: time runs backwards here, by 8 s"),
        ("t,x,y,z\n23:59:58,1,2,3\n23:59:59,1,2,3\n0:00:00,1,2,3", "If the flight passes midnight"),
        ("time [ms],x,y,z\n1.72696E+12,1,2,3", "has lost its last digits"),
        ("time,x,y,z\n7/4/2018 9:19,1,2,3", "lacks hours, minutes or seconds"),
        (
            "timestamp,x,y,z,xy_valid\n0,0,0,0,0",
            "no valid position: every row lacks one, or is ruled out by `xy_valid`",
        ),
        ("t,lat,lon,alt\n0,473977418,85455939,5", "are not in deg"),
        ("timestamp,lat,lon,alt,fix_type,time_utc_usec\n0,47.3,8.5,5,3,0", "too small for degrees times 1e7"),
        ("t,lat,lon,alt\n0,47,8,5\n9,8,47,5", "line 3: 8° N, 47° E is over 500 km from the origin"),
        ("A title\nzeit,ost,nord\n0,1,2", "line 2: this is neither a known layout nor a plain table"),
        ("zeit,ost,nord\n0,1,2", "The columns are `zeit`, `ost`, `nord`"),
        ("# poses\n0.5 1 2 3 0 0 0 1", "line 2: the table has no header"),
        ("hello", "it holds no table of times and positions"),
        ("$node_(0) set X_ 1\n$node_(0) set Y_ north", "line 2: expected `$node_(0) set X_ 12.5`"),
        ("$ns_ at 1 \"$node_(3) setdest 1 2 3\"", "node 3 has no start"),
        ("<gpx><trk>\n<trkpt lat='1' lon='2'/></trk></gpx>", "line 2: the point has no time"),
        ("<gpx><trk>\n<trkpt lat='1' lon='2'>", "the XML is broken"),
    ] {
        assert_refused(text, want);
    }
    let told = LogOptions {
        time_unit: Some(TimeUnit::Ms),
        axes: Some(Axes::Ned),
        decimal_mark: Some(DecimalMark::Comma),
        ..LogOptions::default()
    };
    let flights = read_with(told, "timestamp;x;y;z\n0;0;0;0\n20.000;1.234;2;-3").unwrap();
    assert_passes(&flights[0], 10.0, [1.0, 617.0, 1.5], 1e-9);
}

/// A table whose rows are at some times, each with an x.
fn table(rows: impl Iterator<Item = (f64, f64)>) -> String {
    rows.fold("t,x,y,z\n".to_owned(), |text, (time_s, x_m)| format!("{text}{time_s},{x_m},0,30\n"))
}

#[test]
fn what_no_drone_flies_is_refused() {
    let node = "$node_(0) set X_ 1\n$node_(0) set Y_ 1\n";
    for (text, want) in [
        ("t,x,y,z\n5,1,2,3", "no duration"),
        ("t,x,y,z\n5,1,2,3\n5,2,2,3", "no duration"),
        (node, "no duration"),
        ("t,x,y,z\n0,0,0,9\n1,1,0,9\n1.1,101,0,9", "line 4: no drone moves 100 m in 0.1 s"),
        ("t,x,y,z\n0,1,2,3\n0,400,2,3", "no drone moves 399 m in 0 s"),
        ("t,x,y,z\n0,0,0,30000\n9,0,0,30000", "line 2: no drone flies at a height of 30 km"),
        ("t,lat,lon,alt\n0,0,0,0\n1700000000,47,8,5\n1700000009,47,8,5", "line 3: time leaps by 19676 days"),
        (&format!("{node}$ns_ at 1 \"$node_(0) setdest 5 5 900\""), "line 3: no drone flies at 900 m/s"),
        (&format!("{node}$ns_ at 1 \"$node_(0) set X_ 101\""), "line 3: no drone jumps 100 m"),
        (&format!("{node}$node_(0) set Z_ 30000"), "line 3: no drone flies at this height"),
    ] {
        assert_refused(text, want);
    }
    let steps = || (0..400).map(f64::from);
    // Centimetres read as metres: 8 m/s at 100 Hz, in steps that are each small.
    assert_refused(table(steps().map(|step| (step / 100.0, 8.0 * step))), "no drone moves");
    // Two vehicles 10 m apart, on one clock and on two.
    assert_refused(table(steps().map(|step| ((step / 2.0).floor(), 10.0 * (step % 2.0)))), "leap between places");
    let a_little_later = |step: f64| (step / 2.0).floor() + 0.001 * (step % 2.0);
    assert_refused(table(steps().map(|step| (a_little_later(step), 10.0 * (step % 2.0)))), "leap between places");
}

#[test]
fn fast_flights_coarse_clocks_and_corrections_are_flown() {
    let steps = || (0..400).map(f64::from);
    for (text, want_end) in [
        // 80 m/s at 10 Hz, with times in whole seconds.
        (table(steps().map(|step| ((step / 10.0).floor(), 8.0 * step))), (39.0, 3192.0)),
        // 20 m/s from a receiver at 5 Hz, logged at 1 kHz.
        (table(steps().map(|step| (step / 1000.0, 4.0 * (step / 200.0).floor()))), (0.399, 4.0)),
        // An estimate that is corrected by 30 m.
        (table(steps().map(|step| (step / 100.0, if step < 200.0 { 0.0 } else { 30.0 }))), (3.99, 30.0)),
        // A hover for ever.
        (table([(0.0, 7.0), (1e9, 7.0)].into_iter()), (1e9, 7.0)),
    ] {
        let (last_s, point) = read(text).unwrap()[0].track.iter().last().unwrap();
        assert_eq!((last_s, point.x), want_end);
    }
}

#[test]
fn formats_that_are_not_read_are_named_with_their_conversion() {
    for (bytes, want) in [
        (&b"\xa3\x95\x80\x80YFMT\0,t\xfe,x,y"[..], "an ArduPilot DataFlash log; convert it with pymavlink"),
        (b"FMT, 128, 89, FMT, BBnNZ, Type,Length\nFMT, 130, 45, GPS, BI, Lat,Lng,Alt,T", "DataFlash log in text"),
        (b"ULog\x01\x12\x35\x01\0\0", "a PX4 ULog; convert it with pyulog"),
        (b"#ROSBAG V2.0\n", "a ROS bag; export"),
        (b"PK\x03\x04\x14\0", "a spreadsheet"),
        (b"\x01\xff,t,x,y\0\x02", "not UTF-8 text"),
        (b"$GPGGA,120000,4700.0,N", "an NMEA log; convert it with GPSBabel"),
        (b"<?xml version='1.0'?>\n<kml></kml>", "KML; convert it with GPSBabel"),
        (b"[\n {\"t\": 0, \"x\": 1, \"y\": 2}]", "it is JSON"),
    ] {
        assert_refused(bytes, want);
        assert!(read(bytes).unwrap_err().chars().all(|c| c.is_ascii() && !c.is_control()));
    }
}

#[test]
fn latitudes_and_longitudes_share_one_origin() {
    // At 45° a degree of latitude is 111,132 m and one of longitude 78,847 m.
    let mut reader = LogReader::default();
    let header = "CUSTOM.updateTime,HOME.latitude,OSD.latitude,OSD.longitude,OSD.altitude [m],OSD.height [ft]";
    let rows = "2018/07/04 09:19:30,1,0,0,7,0\n2018/07/04 09:19:31,1,45,8,7,100";
    let first = reader.parse(format!("{header}\n{rows}"), Path::new("")).unwrap();
    let second = reader.parse("t,lat,lng,height\n0,45.001,7.999,5\n1,45.001,7.999,5", Path::new("")).unwrap();
    assert_passes(&first[0], 0.0, [0.0, 0.0, 30.48], 1e-9);
    assert_passes(&second[0], 0.0, [-78.847, 111.132, 5.0], 0.01);
}

#[test]
fn one_file_can_hold_many_vehicles() {
    let table = read("drone,t,x,y\nb,0,1,1\na,0,500,500\nb,1,3,1").unwrap();
    assert_eq!(
        table.iter().map(|flight| (&*flight.vehicle, flight.vertical)).collect::<Vec<_>>(),
        [("b", Vertical::Absent), ("a", Vertical::Absent)]
    );
    // Node 1 flies east at 10 m/s from time 2, and turns north at time 5 before it arrives. The lines are out of order.
    let ns2 = "$ns_ at 5.0 \"$node_(1) setdest 30 40 5\"\n$node_(1) set X_ 0\n$node_(1) set Y_ 0\n\
               $node_(1) set Z_ 70\n$ns_ at 2.0 \"$node_(1) setdest 100 0 10\"\n# a note\n\
               $node_(0) set X_ 12.5\n$node_(0) set Y_ 7\n$god_ set-dist 0 1 2\n";
    let [still, moving] = &read(ns2).unwrap()[..] else { panic!() };
    assert_eq!(still.track.span_s(), (0.0, 13.0));
    assert_eq!((still.vertical, moving.vertical), (Vertical::Absent, Vertical::Stated));
    for (time_s, want) in
        [(2.0, [0.0, 0.0, 70.0]), (4.0, [20.0, 0.0, 70.0]), (9.0, [30.0, 20.0, 70.0]), (99.0, [30.0, 40.0, 70.0])]
    {
        assert_passes(moving, time_s, want, 1e-9);
    }
}

const STARTS: [&str; 9] = [
    "",
    "t,x,y,z",
    "time;lat;lon;alt",
    "date\ttime\tx\ty",
    "timestamp,x,y,z,xy_valid,ref_lat,ref_lon,drone\n0,1,1,1,1,1,1",
    "time(millisecond),latitude,longitude,altitude,datetime(utc)\n0,1,1,1,2024-01-01 0:0:0",
    "$node_(0) set X_ 1\n$node_(0) set Y_ 1",
    "<gpx><trk><trkpt lat='1' lon='1'><time>",
    "<fcd-export><timestep time='0'><vehicle id='a' x='1' y='1'/>",
];
const PIECES: [&str; 28] = [
    "\n",
    "\r",
    ",",
    ",",
    ";",
    "\t",
    " ",
    "\"",
    "0",
    "1",
    "1",
    "2.5",
    "-",
    "+",
    ":",
    "/",
    "é",
    "e999",
    "e300",
    "nan",
    "PM",
    "\n2,1,1,1",
    "\n3,1,1,1,1,1,1",
    "\n$ns_ at 1 \"$node_(0) setdest 0 1 1",
    "\n$ns_ at 2 $node_(0) setdest 1 1 ",
    "<",
    "</time></trkpt></trk></gpx>",
    "</timestep></fcd-export>",
];

fn config() -> ProptestConfig {
    ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_text_gives_finite_flights_or_a_refusal_on_one_line(
        start in prop::sample::select(&STARTS[..]),
        pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..24),
    ) {
        match read(format!("{start}\n{}", pieces.concat())) {
            Ok(flights) => for flight in flights {
                prop_assert!(flight.track.at(0.5).iter().all(|at_m| at_m.is_finite()), "{}", flight.track);
            },
            Err(refusal) => prop_assert!(!refusal.contains(char::is_control), "{refusal}"),
        }
    }

    #[test]
    fn swapped_neighbours_and_reversal_leave_the_flight_as_it_was(
        steps_m in prop::collection::vec(-3.0..3.0f64, 12..40),
        swapped in 0..11usize,
        is_reversed: bool,
    ) {
        let mut rows = vec![(0.0, 0.0)];
        for step_m in steps_m {
            let (time_s, x_m) = rows[rows.len() - 1];
            rows.push((time_s + 0.25, x_m + step_m));
        }
        let want = read(table(rows.iter().copied())).unwrap();
        rows.swap(swapped, swapped + 1);
        if is_reversed {
            rows.reverse();
        }
        prop_assert_eq!(read(table(rows.into_iter())).unwrap(), want);
    }
}
