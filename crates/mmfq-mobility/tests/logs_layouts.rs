//! One flight as each producer writes it. It lasts 30 s and climbs from 12 m to 42 m.

use std::path::Path;

use mmfq_mobility::logs::{Axes, Flight, LengthUnit, LogOptions, LogReader, TimeUnit, Vertical};
use nalgebra::Point3;

/// In metres the flight goes from 3 m east and 8 m north to 63 m east and 98 m north.
const LOCAL: [[f64; 3]; 2] = [[3.0, 8.0, 12.0], [63.0, 98.0, 42.0]];
/// In degrees it goes 0.001° north and 0.002° east from 45° N, 7° E, where a degree of latitude is 111,132 m and one
/// of longitude 78,847 m.
const GEOGRAPHIC: [[f64; 3]; 2] = [[0.0, 0.0, 12.0], [157.694, 111.132, 42.0]];
/// The lengths of a degree hold at 45° itself, and are a few millimetres off at the flight's end.
const TOLERANCE_M: f64 = 0.01;

/// The flights in a log, which keys for other tables must not change.
fn read(text: &str) -> Vec<Flight> {
    let read_with = |options| LogReader::new(options).parse(text, Path::new("log")).unwrap_or_else(|e| panic!("{e}"));
    let for_other_tables = LogOptions {
        time_unit: Some(TimeUnit::Ms),
        length_unit: Some(LengthUnit::Ft),
        axes: Some(Axes::Ned),
        ..LogOptions::default()
    };
    let flights = read_with(LogOptions::default());
    assert_eq!(read_with(for_other_tables), flights);
    flights
}

#[track_caller]
fn assert_flight(layout: &str, want: [[f64; 3]; 2], text: &str) -> Flight {
    let [flight] = &read(text)[..] else { panic!("not one flight") };
    assert!(flight.reading.starts_with(layout), "{}", flight.reading);
    let (first_s, last_s) = flight.track.span_s();
    assert!((last_s - first_s - 30.0).abs() < 1e-5, "{}", flight.track);
    let [start, end] = want.map(Point3::from);
    for (time_s, want) in [(first_s, start), (first_s + 15.0, nalgebra::center(&start, &end)), (last_s, end)] {
        assert!((flight.track.at(time_s) - want).norm() < TOLERANCE_M, "{}", flight.track);
    }
    flight.clone()
}

#[test]
fn px4_local_position_is_north_east_down_in_its_valid_rows() {
    let log = "timestamp,ref_lat,ref_lon,x,y,z,delta_xy[0],delta_xy[1],eph,xy_valid,z_valid,v_xy_valid,xy_global
        2000000,nan,nan,8,3,-12,0,0,inf,1,1,1,0
        9000000,nan,nan,0,0,0,0,0,nan,0,1,0,0
        32000000,nan,nan,98,63,-42,0,0,1,1,1,1,0";
    assert!(assert_flight("PX4 local position", LOCAL, log).has_own_origin);
}

#[test]
fn px4_local_position_follows_its_origin_when_that_moves() {
    let log = "timestamp,ref_lat,ref_lon,x,y,z,xy_valid,z_valid,xy_global
        2000000,0,0,8,3,-12,1,1,0
        17000000,45,7,53,33,-27,1,1,1
        32000000,45.001,7,-13.132,63,-42,1,1,1";
    assert!(!assert_flight("PX4 local position", LOCAL, log).has_own_origin);
}

#[test]
fn px4_global_position() {
    let log = "timestamp,timestamp_sample,lat,lon,alt,alt_ellipsoid,lat_lon_valid,dead_reckoning
        2000000,1990000,45,7,12,59,1,0
        9000000,8990000,44,7,12,59,0,0
        32000000,31990000,45.001,7.002,42,89,1,0";
    assert_flight("PX4 global position", GEOGRAPHIC, log);
}

#[test]
fn px4_gps_in_whole_numbers_and_in_degrees() {
    let whole = "timestamp,time_utc_usec,lat,lon,alt,alt_ellipsoid,fix_type,satellites_used
        2000000,1650000002000000,450000000,70000000,12000,59000,3,9
        9000000,0,440000000,70000000,0,0,2,3
        32000000,1650000032000000,450010000,70020000,42000,89000,6,9";
    let utc_offset_s = assert_flight("PX4 GPS", GEOGRAPHIC, whole).utc_offset_s;
    assert!((utc_offset_s - 1.65e9).abs() < 1e-5, "{utc_offset_s}");
    let degrees = "timestamp,timestamp_sample,latitude_deg,longitude_deg,altitude_msl_m,altitude_ellipsoid_m,fix_type
        2000000,0,45,7,12,59,3
        32000000,0,45.001,7.002,42,89,4";
    assert_flight("PX4 GPS", GEOGRAPHIC, degrees);
}

#[test]
fn older_ardupilot_gps_counts_milliseconds_in_t_and_needs_a_fix() {
    let log = "timestamp,Status,TimeMS,Week,NSats,HDop,Lat,Lng,RelAlt,Alt,Spd,GCrs,VZ,T
        1450000007.0,3,8000,1875,8,1.5,45,7,12,412,0,0,0,7000
        1450000014.0,1,0,0,0,99,44.9,7.1,0,0,0,0,0,14000
        1450000037.0,3,38000,1875,8,1.5,45.001,7.002,42,442,6,55,-1,37000";
    assert_eq!(assert_flight("ArduPilot GPS", GEOGRAPHIC, log).utc_offset_s, 1.45e9);
}

#[test]
fn newer_ardupilot_gps_is_read_from_its_first_receiver() {
    let log = "timestamp,TimeUS,I,Status,GMS,GWk,NSats,HDop,Lat,Lng,Alt,Spd,GCrs,VZ,Yaw,U
        1650000007,7000000,0,3,8000,2205,8,1.5,45,7,12,0,0,0,0,1
        1650000022,22000000,1,3,23000,2205,8,1.5,45,7,19,0,0,0,0,0
        1650000037,37000000,0,4,38000,2205,8,1.5,45.001,7.002,42,0,0,0,0,1";
    assert_flight("ArduPilot GPS", GEOGRAPHIC, log);
}

#[test]
fn ardupilot_pos_and_mavlink_give_heights_above_home() {
    let pos = "timestamp,TimeUS,Lat,Lng,Alt,RelHomeAlt,RelOriginAlt
        1650000007,7000000,45,7,412,12,13
        1650000037,37000000,45.001,7.002,442,42,43";
    assert_flight("ArduPilot POS", GEOGRAPHIC, pos);
    let fields =
        ["time_boot_ms", "lat", "lon", "alt", "relative_alt"].map(|name| format!("GLOBAL_POSITION_INT.{name}"));
    let rows = "1650000007,7000,450000000,70000000,412000,12000\n1650000037,37000,450010000,70020000,442000,42000";
    assert_flight("MAVLink", GEOGRAPHIC, &format!("timestamp,{}\n{rows}", fields.join(",")));
}

#[test]
fn dji_is_read_from_the_aircrafts_columns_among_many_like_them() {
    let header = "CUSTOM.updateTime,OSD.latitude,OSD.longitude,OSD.height [m],OSD.altitude [m],OSD.flyTime [s],\
                  GIMBAL.timeStamp,HOME.latitude,HOME.longitude,HOME.height [m],DETAILS.timestamp";
    let rows = "2019/03/14 15:09:26.535,45,7,12,11,0,4000,44,6,400,2019/03/14 15:09:00.000
        2019/03/14 15:09:26.535,45,7,12,11,0,4000,44,6,400,2019/03/14 15:09:00.000
        2019/03/14 15:09:56.535,45.001,7.002,42,41,30,34000,44,6,400,2019/03/14 15:09:00.000";
    assert_flight("DJI", GEOGRAPHIC, &format!("{header}\n{rows}"));
    let with_dates_apart = "sep=,
        CUSTOM.date [local],CUSTOM.updateTime [local],OSD.flyTime,OSD.latitude,OSD.longitude,OSD.altitude [m]
        3/14/2019,11:59:40.25 PM,0m 0.0s,45,7,12
        3/15/2019,12:00:10.25 AM,0m 30.0s,45.001,7.002,42";
    assert_flight("DJI", GEOGRAPHIC, with_dates_apart);
}

#[test]
fn airdata_may_swap_rows_and_litchi_has_two_dates() {
    let airdata = "time(millisecond),datetime(utc),latitude,longitude,height_above_takeoff(feet),altitude(feet)
        0,2021-06-07 08:09:10,45,7,39.37,1339
        15300,2021-06-07 08:09:25,45.00051,7.00102,89.567,1389
        15000,2021-06-07 08:09:25,45.0005,7.001,88.583,1388
        30000,2021-06-07 08:09:40,45.001,7.002,137.795,1437";
    // `date -u -d '2021-06-07 08:09:10' +%s`
    assert_eq!(assert_flight("Airdata", GEOGRAPHIC, airdata).utc_offset_s, 1_623_053_350.0);
    let litchi = "latitude,longitude,altitude(m),max_altitude(m),time(millisecond),datetime(utc),datetime(local)
        45,7,12,12,0,2021-06-07 08:09:10.000,2021-06-07 10:09:10.000
        45.001,7.002,42,42,30000,2021-06-07 08:09:40.000,2021-06-07 10:09:40.000";
    assert_eq!(assert_flight("Litchi", GEOGRAPHIC, litchi).utc_offset_s, 1_623_053_350.0);
}

#[test]
fn airsim_is_north_east_down_in_milliseconds() {
    let log = "VehicleName\tTimeStamp\tPOS_X\tPOS_Y\tPOS_Z\tQ_W\tQ_X\tQ_Y\tQ_Z\tImageFile
        Scout\t1650000000250\t8\t3\t-12\t1\t0\t0\t0\tone.png
        Scout\t1650000030250\t98\t63\t-42\t1\t0\t0\t0\t";
    assert!(assert_flight("AirSim", LOCAL, log).has_own_origin);
}

#[test]
fn rostopic_counts_nanoseconds_in_the_frame_that_it_names() {
    let log = |fields: &[String], frame: &str, [start, end]: [&str; 2]| {
        let header = "%time,field.header.seq,field.header.stamp,field.header.frame_id";
        let fields = fields.join(",");
        format!("{header},{fields}\n1650000000000000000,1,0,{frame},{start}\n1650000030000000000,2,0,{frame},{end}")
    };
    for (layout, pose) in [("ROS odometry", "field.pose.pose"), ("ROS pose", "field.pose")] {
        let fields = ["position.x", "position.y", "position.z", "orientation.x"].map(|name| format!("{pose}.{name}"));
        assert_flight(layout, LOCAL, &log(&fields, "odom", ["3,8,12,0", "63,98,42,0"]));
        assert_flight(layout, LOCAL, &log(&fields, "world_ned", ["8,3,-12,0", "98,63,-42,0"]));
    }
    let fields = ["status.status", "latitude", "longitude", "altitude"].map(|name| format!("field.{name}"));
    assert_flight("ROS NavSatFix", GEOGRAPHIC, &log(&fields, "gps", ["0,45,7,12", "2,45.001,7.002,42"]));
}

#[test]
fn euroc_counts_nanoseconds_and_tum_seconds() {
    let euroc = "#timestamp, p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], v_RS_R_x [m s^-1]
        1450000000000000000,3,8,12,1,2
        1450000030000000000,63,98,42,1,2";
    assert_flight("EuRoC", LOCAL, euroc);
    let tum = "# ground truth\n# file: 'hall.bag'\n# timestamp tx ty tz qx qy qz qw
        1350000000.75 3 8 12 0 0 0 1
        1350000030.75 63 98 42 0 0 0 1";
    assert_flight("TUM", LOCAL, tum);
}

#[test]
fn gpx_tracks_are_read_without_their_waypoints() {
    let log = r#"<?xml version="1.0" encoding="UTF-8"?>
        <gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">
        <metadata><time>2022-01-01T00:00:00Z</time></metadata>
        <wpt lat="44" lon="6"><ele>900</ele></wpt>
        <trk><name>Hill &amp; dale</name><trkseg>
        <trkpt lat="45" lon="7"><ele>12</ele><time>2021-06-07T23:59:50Z</time></trkpt>
        </trkseg><trkseg>
        <trkpt lon="7.002" lat="45.001"><ele> 42 </ele><time>2021-06-08T00:00:20.000Z</time></trkpt>
        </trkseg></trk></gpx>"#;
    assert_flight("GPX", GEOGRAPHIC, log);
}

#[test]
fn sumo_floating_car_data_is_in_metres_or_in_degrees() {
    let log = |comment: &str, [start, end]: [&str; 2]| {
        format!(
            r#"<?xml version="1.0"?><!-- {comment} --><fcd-export>
            <timestep time="5.00"><vehicle id="a" {start} speed="3"/></timestep><timestep time="6.00"/>
            <timestep time="35.00"><vehicle id="a" {end} speed="3"/></timestep></fcd-export>"#
        )
    };
    let flat = log("", [r#"x="3" y="8""#, r#"x="63" y="98""#]);
    assert_eq!(assert_flight("SUMO", LOCAL.map(|[x, y, _]| [x, y, 0.0]), &flat).vertical, Vertical::Absent);
    let places = [r#"x="7" y="45" z="12""#, r#"x="7.002" y="45.001" z="42""#];
    assert_flight("SUMO", GEOGRAPHIC, &log(r#"<fcd-output.geo value="true"/>"#, places));
}

#[test]
fn a_fourth_value_after_setdest_is_a_status_or_a_speed() {
    let start = "$node_(0) set X_ 3\n$node_(0) set Y_ 8\n";
    let with_status =
        "$ns_ at 0.0 \"$node_(0) setdest 93 8 6.0 0.0\"\n$ns_ at 15.0 \"$node_(0) setdest 183 8 6.0 2.0\"";
    let flight = assert_flight("ns-2", [[3.0, 8.0, 0.0], [183.0, 8.0, 0.0]], &format!("{start}{with_status}"));
    assert_eq!(flight.vertical, Vertical::Absent);
    // A leg of 20, 20 and 10 m is 30 m long.
    let with_height = "$node_(0) set Z_ 12\n$ns_ at 0.0 \"$node_(0) setdest 23 28 22 1.0\"";
    assert_flight("ns-2", [[3.0, 8.0, 12.0], [23.0, 28.0, 22.0]], &format!("{start}{with_height}"));
}
