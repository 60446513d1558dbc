//! Flight logs in a scenario: how several are placed together, and that each refusal's advice reads them rightly.

use mmfq_env::Scenario;
use nalgebra::Point3;

/// A scenario whose pairs fly some logs, named `0.log`, `1.log` and so on.
fn load(logs: &[&str], changes: &[&str]) -> Result<Scenario, String> {
    let folder = tempfile::tempdir().unwrap();
    let files: Vec<_> = (0..logs.len()).map(|at| format!("{at}.log")).collect();
    files.iter().zip(logs).for_each(|(file, log)| std::fs::write(folder.path().join(file), log).unwrap());
    let path = folder.path().join("scenario.toml");
    std::fs::write(&path, format!("swarm.traces = {files:?}\ntraces.at_end = 'hold'")).unwrap();
    Scenario::load(path, changes).map_err(|error| error.to_string())
}

#[track_caller]
fn assert_at(scenario: &Scenario, pair: usize, time_s: f64, want: [f64; 3]) {
    let got = scenario.flights().pairs[pair].track.at(time_s);
    // The lengths of a degree in these tests are rounded to the metre, which is a millimetre in a flight.
    assert!((got - Point3::from(want)).norm() < 0.01, "pair {pair} at {time_s} s: got {got}, want {want:?}");
}

#[track_caller]
fn assert_refused(logs: &[&str], changes: &[&str], want: &str) {
    let refusal = load(logs, changes).unwrap_err();
    assert!(refusal.contains(want), "{refusal}");
}

/// Makes each step's changes in turn. Before each, the logs must be refused with advice that names all of its keys.
#[track_caller]
fn follow(logs: &[&str], steps: &[&[&str]]) -> Scenario {
    let mut changes = Vec::new();
    for step in steps {
        let refusal = load(logs, &changes).unwrap_err();
        for change in *step {
            let key = change.split('=').next().unwrap().trim_start_matches("traces.");
            assert!(refusal.contains(&format!("{key}`")), "no {key} in: {refusal}");
        }
        changes.extend(*step);
    }
    load(logs, &changes).unwrap()
}

/// The flight that every mended log holds: 30 s from (3, 8, 12) to (63, 98, 42).
#[track_caller]
fn assert_right(scenario: &Scenario, pair: usize) {
    assert_at(scenario, pair, 0.0, [3.0, 8.0, 12.0]);
    assert_at(scenario, pair, 15.0, [33.0, 53.0, 27.0]);
    assert_at(scenario, pair, 30.0, [63.0, 98.0, 42.0]);
}

const PLAIN: &str = "t,x,y,z\n0,3,8,12\n30,63,98,42";
const AIRSIM: &str = "VehicleName\tTimeStamp\tPOS_X\tPOS_Y\tPOS_Z\tQ_W
    Scout\t1650000000250\t8\t3\t-12\t1
    Scout\t1650000030250\t98\t63\t-42\t1";

fn px4(latitude_deg: &str) -> String {
    let rows = format!("2000000,{latitude_deg},7,8,3,-12,1,1\n32000000,{latitude_deg},7,98,63,-42,1,1");
    format!("timestamp,ref_lat,ref_lon,x,y,z,xy_valid,z_valid\n{rows}")
}

fn airdata(start: &str, end: &str) -> String {
    let rows = format!("0,2021-06-07 {start},45,7,12\n30000,2021-06-07 {end},45.001,7,42");
    format!("time(millisecond),datetime(utc),latitude,longitude,height_above_takeoff(meters)\n{rows}")
}

#[test]
fn px4_vehicles_start_where_their_origins_lie() {
    // At 45° a degree of latitude is 111,132 m.
    let scenario = load(&[&px4("45"), &px4("45.001")], &[]).unwrap();
    assert_right(&scenario, 0);
    assert_at(&scenario, 1, 0.0, [3.0, 119.132, 12.0]);
    let origin = ["traces.origin_latitude_deg=44.999", "traces.origin_longitude_deg=7"];
    assert_at(&load(&[&px4("45")], &origin).unwrap(), 0, 0.0, [3.0, 119.132, 12.0]);
}

#[test]
fn vehicles_that_count_from_their_own_starts_need_an_offset_each() {
    let both = format!("{AIRSIM}\n{}", AIRSIM.replace("Scout", "Relay"));
    let unplaced = px4("nan");
    for logs in [&[&*both][..], &[AIRSIM, AIRSIM], &[&unplaced, &unplaced]] {
        let scenario = follow(logs, &[&["traces.flight_offsets=[{}, { east_m = 20, north_m = 5, up_m = 1 }]"]]);
        assert_right(&scenario, 0);
        assert_at(&scenario, 1, 0.0, [23.0, 13.0, 13.0]);
        assert_refused(logs, &["traces.flight_offsets=[{}]"], "has 1 entries for 2 flights");
    }
    assert_right(&load(&[AIRSIM, PLAIN], &[]).unwrap(), 0);
}

#[test]
fn flat_ns2_files_fly_at_the_scenarios_height() {
    let sumo = "$node_(0) set X_ 3\n$node_(0) set Y_ 8\n$node_(0) set Z_ 0\n$ns_ at 0.0 \"$node_(0) setdest 63 8 2\"";
    let scenario = load(&[sumo, PLAIN], &["swarm.height_m=65", "traces.offset_z_m=1"]).unwrap();
    assert_at(&scenario, 0, 15.0, [33.0, 8.0, 65.0]);
    assert_at(&scenario, 1, 0.0, [3.0, 8.0, 13.0]);
    assert_eq!(scenario.flights().iter().map(|trace| trace.has_heights).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn a_shared_clock_is_utc_where_logs_give_it() {
    let (first, second) = (airdata("08:09:10", "08:09:40"), airdata("08:09:22", "08:09:52"));
    let dated = "time,lat,lon,height\n2021-06-07T10:09:15+02:00,45,7,12\n2021-06-07T10:09:45+02:00,45,7,12";
    let spans_s = |changes: &[&str]| {
        let scenario = load(&[&second, &first, dated], changes).unwrap();
        scenario.flights().iter().map(|trace| trace.track.span_s()).collect::<Vec<_>>()
    };
    assert_eq!(spans_s(&["traces.clock=shared"]), [(12.0, 42.0), (0.0, 30.0), (5.0, 35.0)]);
    assert_eq!(spans_s(&[]), [(0.0, 30.0); 3]);

    let local_time = dated.replace("+02:00", "");
    for other in [PLAIN, &local_time] {
        assert_refused(&[&first, other], &["traces.clock=shared"], "the logs are not on one clock");
    }
}

/// Stored runs and sweeps hold these, and resume only while they stay the same.
#[test]
fn checksums_are_stable() {
    let px4 = px4("45");
    let airdata = airdata("08:09:10", "08:09:40");
    let ns2 = "$node_(0) set X_ 3\n$node_(0) set Y_ 8\n$ns_ at 1.5 \"$node_(0) setdest 63 98 7\"";
    let checksum = |log: &str| load(&[log], &["traces.offset_x_m=1"]).unwrap().traces.checksum.clone().unwrap();
    assert_eq!(
        [PLAIN, AIRSIM, &px4, &airdata, ns2].map(checksum),
        ["3d5aa045", "3d5aa045", "3d5aa045", "37cee3f2", "faf4301c"]
    );
}

#[test]
fn naming_columns_and_units_reads_any_table() {
    let odometry = "stamp,position[0],position[1],position[2],q[0]\n0,800,300,-1200,1\n30000000,9800,6300,-4200,1";
    let names = [
        "traces.time_column=stamp",
        "traces.north_column=position[0]",
        "traces.east_column=position[1]",
        "traces.down_column=position[2]",
    ];
    // Named columns have no usual unit, so each unit is asked for.
    assert_right(&follow(&[odometry], &[&names, &["traces.length_unit=cm"], &["traces.time_unit=us"]]), 0);

    let german = "Tag;Uhr;Breite;Länge;Höhe (ft)\n7.6.2021;23:59:50;45;7;39,37\n8.6.2021;0:00:20;45,001;7;137,795";
    let names = [
        "traces.time_column=Uhr",
        "traces.latitude_column=Breite",
        "traces.longitude_column=Länge",
        "traces.up_column=Höhe",
        "traces.date_column=Tag",
        "traces.offset_x_m=1",
    ];
    assert_at(&load(&[german], &names).unwrap(), 0, 15.0, [1.0, 55.566, 27.0]);
}

#[test]
fn keys_that_name_columns_are_checked() {
    assert_refused(&[PLAIN], &["traces.up_column=hight"], "`traces.up_column` is `hight`, but no log has that column");
    assert_refused(&[PLAIN], &["traces.east_column=x"], "`traces.east_column` with `traces.north_column`");
    assert_refused(&[PLAIN], &["traces.up_column=x"], "`x` would be read as two things");
    assert_refused(&[PLAIN], &["traces.up_column=z", "traces.down_column=z"], "leave one out");
}

#[test]
fn advice_on_a_bare_timestamp_covers_the_axes_too() {
    let log = "timestamp,x,y,z,vx\n0,8,3,-12,3\n30000000,98,63,-42,3";
    assert_right(&follow(&[log], &[&["traces.time_unit=us", "traces.axes=ned"]]), 0);
    assert_right(&follow(&[log], &[&["traces.time_unit=us"], &["traces.axes=ned"]]), 0);
    let unix = "timestamp,x,y,z\n1650000000000000,3,8,12\n1650000030000000,63,98,42";
    assert_refused(&[unix], &[], "would last 30 s in us, 0.03 s in ns");
    assert_refused(&[unix], &["traces.time_unit=ms"], "which no clock does in ms");
    assert_refused(&[unix], &["traces.time_unit=ns"], "no drone moves");
}

#[test]
fn a_flight_under_the_ground_is_not_lifted_before_its_axes_are_known() {
    let late_take_off = "t,x,y,z\n0,8,3,0\n5000,8,3,0\n5030,98,63,-42";
    let refusal = load(&[late_take_off], &[]).unwrap_err();
    assert!(refusal.contains("`traces.axes`") && !refusal.contains("offset_z_m"), "{refusal}");
    assert_at(&follow(&[late_take_off], &[&["traces.axes=ned"]]), 0, 5030.0, [63.0, 98.0, 42.0]);

    let from_a_cliff = "t,x,y,z\n0,3,8,-88\n30,63,98,-58";
    assert_right(&follow(&[from_a_cliff], &[&["traces.axes=enu"], &["traces.offset_z_m=100"]]), 0);
    let stated = from_a_cliff.replace("x,y,z", "east,north,up");
    assert!(!load(&[&stated], &[]).unwrap_err().contains("traces.axes"));
    assert_right(&follow(&[&stated], &[&["traces.offset_z_m=100"]]), 0);
}

#[test]
fn whole_number_latitudes_leave_the_heights_unit_to_be_given() {
    let log = "time,lat,lon,alt\n0,450000000,70000000,12000\n30,450010000,70000000,22000";
    let steps: [&[&str]; 2] = [&["traces.angle_unit=dege7"], &["traces.length_unit=mm"]];
    let scenario = follow(&[log], &steps);
    assert_at(&scenario, 0, 30.0, [0.0, 111.132, 22.0]);
}

#[test]
fn rival_columns_are_settled_by_naming_one() {
    let clocks = "T,TimeUS,x,y,z\n21,0,3,8,12\n22,30000000,63,98,42";
    assert_right(&follow(&[clocks], &[&["traces.time_column=TimeUS"], &["traces.time_unit=us"]]), 0);
    let heights = "t,east,north,alt,rel_alt\n0,3,8,412,12\n30,63,98,442,42";
    assert_right(&follow(&[heights], &[&["traces.up_column=rel_alt"], &["traces.length_unit=m"]]), 0);
}

#[test]
fn a_table_with_other_columns_must_say_whether_one_holds_heights() {
    let log = "t,x,y,elevation_ft\n0,3,8,39.37\n30,63,98,137.795";
    assert_right(&follow(&[log], &[&["traces.up_column=elevation_ft"]]), 0);
    let flat = follow(&["t,x,y,speed\n0,3,8,4\n30,63,98,4"], &[&["traces.up_column=none"]]);
    assert_at(&flat, 0, 30.0, [63.0, 98.0, flat.swarm.height_m]);
}

#[test]
fn vehicles_in_one_table_are_never_woven_into_one() {
    let in_turn = "id,t,x,y,z\na,0,3,8,12\na,30,63,98,42\nb,0,13,8,12\nb,30,73,98,42";
    let far_apart = "id,t,x,y,z\na,0,3,8,12\nb,0,203,8,12\na,30,63,98,42\nb,30,263,98,42";
    let close = "id,t,x,y,z\na,0,3,8,12\nb,0,13,8,12\na,1,5,11,13\nb,1,15,11,13\na,30,63,98,42";
    assert!(!load(&[in_turn], &[]).unwrap_err().contains("sort"));
    for log in [in_turn, far_apart, close] {
        let scenario = follow(&[log], &[&["traces.vehicle_column=id"]]);
        assert_eq!(scenario.swarm.pairs, 2);
        assert_right(&scenario, 0);
    }
}

#[test]
fn a_key_that_mends_one_log_cannot_silently_change_another() {
    let stamped = "timestamp,x,y,z\n0,3,8,12\n30000,63,98,42";
    let hover = "t,x,y,z\n0,3,8,12\n30,3,8,12";
    assert_refused(&[stamped, hover], &["traces.time_unit=ms"], "would also change `t` here");
    let scenario = follow(&[stamped, &PLAIN.replace("t,", "t [s],")], &[&["traces.time_unit=ms"]]);
    (0..2).for_each(|pair| assert_right(&scenario, pair));

    let thousands = "t [ms];x;y;z\n0;3;8;12\n30.000;63;98;42";
    let fractions = "t,x,y,z\n0,3,8,12\n30.000,63,98,42";
    assert_refused(&[thousands, fractions], &["traces.decimal_mark=comma"], "would also change `30.000` here");
    let scenario = follow(&[thousands, &fractions.replace(".000", ".0000")], &[&["traces.decimal_mark=comma"]]);
    (0..2).for_each(|pair| assert_right(&scenario, pair));
}

#[test]
fn advice_to_edit_the_file_reads_it_rightly() {
    for (log, advice, wrong, right) in [
        ("t,x,y,z\n,cm,,\n0,300,8,12\n30,6300,98,42", "move each into the header", "x,y,z\n,cm,,", "x [cm],y,z"),
        ("t,x,y,z\n0,3,8,12000\n30,63,98,42000", "write that in the header", "z", "z [mm]"),
        ("t,x,y,z\n0,3,8,12\n0.1,400,8,12\n30,63,98,42", "is a glitch, delete it", "0.1,400,8,12\n", ""),
        ("t,x,y,z\n0,3,8,12\n30,63,98,42\n0,5,5,5", "split the file", "\n0,5,5,5", ""),
        ("t,x,y,z\n-9e8,,,\n0,3,8,12\n30,63,98,42", "keep only the rows on one side", "-9e8,,,\n", ""),
        ("t,x,y,z\n1,0,3,8,12\n2,30,63,98,42", "give every column its heading", "t,", "row,t,"),
        ("t,x,y,z\n0,8,3,-12\n30,98,63,-42", "name them so in its header", "x,y,z", "north,east,down"),
        ("t,x,y,z\n0,3,8,12", "again at a later time", "12", "12\n30,63,98,42"),
        (
            "# poses\n0 3 8 12 0 0 0 1\n30 63 98 42 0 0 0 1",
            "`timestamp tx ty tz qx qy qz qw`",
            "# poses",
            "timestamp tx ty tz qx qy qz qw",
        ),
    ] {
        assert_refused(&[log], &[], advice);
        assert_right(&load(&[&log.replace(wrong, right)], &[]).unwrap(), 0);
    }
}

#[test]
fn advice_on_the_area_brings_the_flight_in() {
    let west = "t,x,y,z\n0,-997,8,12\n30,-937,98,42";
    assert_refused(&[west], &[], "set `traces.offset_x_m` to 997");
    assert_at(&follow(&[west], &[&["traces.offset_x_m=997"]]), 0, 30.0, [60.0, 98.0, 42.0]);
}
