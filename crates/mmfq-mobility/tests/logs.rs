//! Flight logs in each layout, and as people really save them.

use std::path::Path;

use mmfq_mobility::logs::{Axes, DecimalMark, Flight, LogReader, TimeUnit};
use nalgebra::Point3;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const CLEAN: &str = "t,x,y,z\n0,1200.5,20,80\n0.5,1210.5,-20,80.25\n2,1240.5,10,50\n";

fn read_with(mut reader: LogReader, text: &str) -> Result<Vec<Flight>, String> {
    reader.parse(text, Path::new("log.csv")).map_err(|error| error.to_string())
}

fn read(text: &str) -> Result<Vec<Flight>, String> {
    read_with(LogReader::default(), text)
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
        "2 s; x 1200.5 to 1240.5 m, y -20 to 20 m, height 50 to 80.3 m; up to 41.2 m from its start, ending 40 m east and 10 m south of it"
    );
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
        "Time [msec],x [m],y [m],z [m],Red,Green,Blue\r\n0,1200.5,20,80,1,2,3\r\n500,1210.5,-20,80.25,1,2,3\r\n2000,1240.5,10,50,1,2,3\r\n".into(),
        "time_us,east (km),north_cm,down/m\n0,1.2005,2000,-80\n500000,1.2105,-2000,-80.25\n2000000,1.2405,1000,-50\n".into(),
        "timestamp,x,y,z,xy_valid,z_valid\n7000000,20,1200.5,-80,1,1\n7500000,-20,1210.5,-80.25,1,1\n8000000,0,0,0,0,1\n9000000,10,1240.5,-50,1,1\n".into(),
        "VehicleName\tTimeStamp\tPOS_X\tPOS_Y\tPOS_Z\tQ_W\nA\t1700000000000\t20\t1200.5\t-80\t1\nA\t1700000000500\t-20\t1210.5\t-80.25\t1\nA\t1700000002000\t10\t1240.5\t-50\t1\n".into(),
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

#[test]
fn what_is_ambiguous_or_broken_is_named_with_its_line_and_mend() {
    for (text, want) in [
        (
            "timestamp,x,y,z\n0,1,2,3",
            "line 2: `timestamp` has no unit; write one, as in `timestamp [ms]`, or set `traces.time_unit`",
        ),
        ("t,x,y,z\n1700000000000,1,2,3", "`t` has no unit"),
        ("t;x;y;z\n\n1;1.234;2;3", "line 3: `1.234` may be a fraction or a thousand; set `traces.decimal_mark`"),
        ("t,x [yd],y,z\n0,1,2,3", "line 1: `x [yd]` has a unit that is not"),
        ("t,x,y,hight\n0,1,2,3", "no column is named z"),
        ("t,x,x,y,z\n0,1,1,2,3", "could be the same thing"),
        ("t,x,y,z\r\n0,1,2,3\r\n1,one,2,3\r\n", "line 3: `one` is not a number"),
        ("t,x,y,z\n#DIV/0!,1,2,3", "line 2: `#DIV/0!` is not a time"),
        ("t,x,y,z\n0,1,2,3\n2,1,2,3\n1,1,2,3", "line 4: time runs backwards"),
        ("t,x,y,z\n0,1,2,3\n0,400,2,3", "two far-apart rows have one time"),
        ("time [ms],x,y,z\n1.72696E+12,1,2,3", "has lost its last digits"),
        ("time,x,y,z\n7/4/2018 9:19,1,2,3", "lacks hours, minutes or seconds"),
        ("timestamp,x,y,z,xy_valid\n0,0,0,0,0", "the log has no valid position: `xy_valid`"),
        ("t,lat,lon,alt\n0,473977418,85455939,5", "are not degrees"),
        ("hello", "no line names a time and a position"),
        ("$node_(0) set X_ 1\n$node_(0) set Y_ north", "line 2: expected `$node_(0) set X_ 12.5`"),
        ("$ns_ at 1 \"$node_(3) setdest 1 2 3\"", "node 3 has no start"),
    ] {
        let got = read(text).unwrap_err();
        assert!(got.starts_with("log.csv") && got.contains(want), "{got}");
    }
    let told = LogReader {
        time_unit: Some(TimeUnit::Ms),
        axes: Some(Axes::Ned),
        decimal_mark: Some(DecimalMark::Comma),
        ..LogReader::default()
    };
    assert_passes(
        &read_with(told, "timestamp;x;y;z\n0;0;0;0\n2.000;1.234;2;-3").unwrap()[0],
        1.0,
        [1.0, 617.0, 1.5],
        1e-9,
    );
}

#[test]
fn latitudes_and_longitudes_share_one_origin() {
    // At 45° a degree of latitude is 111,132 m and one of longitude 78,847 m.
    let mut reader = LogReader::default();
    let header = "CUSTOM.updateTime,HOME.latitude,OSD.latitude,OSD.longitude,OSD.altitude [m],OSD.height [ft]";
    let first = reader
        .parse(&format!("{header}\n2018/07/04 09:19:30,1,0,0,7,0\n2018/07/04 09:19:31,1,45,8,7,100"), Path::new(""))
        .unwrap();
    let second = reader.parse("t,lat,lng,height\n0,45.001,7.999,5", Path::new("")).unwrap();
    assert_passes(&first[0], 0.0, [0.0, 0.0, 30.48], 1e-9);
    assert_passes(&second[0], 0.0, [-78.847, 111.132, 5.0], 0.01);
}

#[test]
fn one_file_can_hold_many_vehicles() {
    let table = read("drone,t,x,y\nb,0,1,1\na,0,500,500\nb,1,3,1").unwrap();
    assert_eq!(
        table.iter().map(|flight| (&*flight.vehicle, flight.has_heights)).collect::<Vec<_>>(),
        [("b", false), ("a", false)]
    );
    // Node 1 flies east at 10 m/s from time 2, and turns north at time 5 before it arrives. The lines are out of order.
    let ns2 = "$ns_ at 5.0 \"$node_(1) setdest 30 40 5\"\n$node_(1) set X_ 0\n$node_(1) set Y_ 0\n$node_(1) set Z_ 70\n\
               $ns_ at 2.0 \"$node_(1) setdest 100 0 10\"\n# a note\n$node_(0) set X_ 12.5\n$node_(0) set Y_ 7\n$god_ set-dist 0 1 2\n";
    let [still, moving] = &read(ns2).unwrap()[..] else { panic!() };
    assert_eq!((still.track.span_s(), still.has_heights, moving.has_heights), ((0.0, 13.0), false, true));
    for (time_s, want) in
        [(2.0, [0.0, 0.0, 70.0]), (4.0, [20.0, 0.0, 70.0]), (9.0, [30.0, 20.0, 70.0]), (99.0, [30.0, 40.0, 70.0])]
    {
        assert_passes(moving, time_s, want, 1e-9);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_text_makes_the_reader_panic(
        header in r"(t,x,y,z|time;lat;lon;alt|date\ttime\tx\ty|\$node_\(0\) set X_ 1\n\$node_\(0\) set Y_ 1|)",
        body in r#"(\n|\r|,|,|;|\t| |"|0|1|1|2\.5|-|\+|:|/|é|e999|nan|PM|\n\$ns_ at [012] "\$node_\(0\) setdest [01] 1 [01]"){0,40}"#,
    ) {
        for flight in read(&format!("{header}\n{body}")).unwrap_or_default() {
            prop_assert!(flight.track.at(0.5).iter().all(|at_m| at_m.is_finite()), "{}", flight.track);
        }
    }
}
