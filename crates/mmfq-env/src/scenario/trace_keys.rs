//! Which keys under `traces.` have no effect on a scenario's logs, and why.

use super::settings::ScenarioSettings;
use super::traces::Traces;

const NO_LOGS: &str =
    "no flight comes from a log; name logs in `swarm.traces`, `jammers.traces` or a listener's `trace`";
const NO_LATITUDES: &str =
    "no log gives latitudes and longitudes; `traces.offset_x_m` and `traces.offset_y_m` move these flights";
const NO_SUCH_COLUMN: &str =
    "no table has a column of that name, other than in a known layout, whose columns are fixed";

/// Keys that act on any log. `at_end` is among them, since it says what a longer episode may do with the same logs.
const FOR_ANY_LOG: [&str; 5] = ["offset_x_m", "offset_y_m", "flight_offsets", "start_s", "at_end"];

/// Keys that act where the reader consults them, each with the reason why it does not.
const FOR_READING: [(&str, &str); 14] = [
    ("time_column", NO_SUCH_COLUMN),
    ("date_column", NO_SUCH_COLUMN),
    ("east_column", NO_SUCH_COLUMN),
    ("north_column", NO_SUCH_COLUMN),
    ("latitude_column", NO_SUCH_COLUMN),
    ("longitude_column", NO_SUCH_COLUMN),
    ("up_column", NO_SUCH_COLUMN),
    ("down_column", NO_SUCH_COLUMN),
    ("vehicle_column", "no table has a column of that name"),
    ("time_unit", "each log's header or layout gives the unit of its times, or they are dates"),
    ("length_unit", "each log's header or layout gives the units of its lengths"),
    ("angle_unit", "no log has latitudes whose header and layout leave their unit open"),
    ("axes", "no log is a plain table of x and y; a known layout or the columns' names give the axes"),
    ("decimal_mark", "no log has numbers that could be read either way"),
];

impl Traces {
    /// Every key under `traces.` that had no effect, set or not, with words to follow "`KEY` has no effect: ".
    ///
    /// `traces.checksum` is never among them, since it is filled in from the flights.
    pub(super) fn unused_keys(&self, all: &ScenarioSettings) -> Vec<(String, String)> {
        let listeners_files = all.listeners.iter().filter_map(|listener| listener.trace.as_ref());
        let files: Vec<_> = all.swarm.traces.iter().chain(&all.jammers.traces).chain(listeners_files).collect();
        let has_latitudes = self.reader.has_read_latitudes();

        // Each key, whether it acts, and why not.
        let mut keys = vec![
            ("offset_z_m", self.iter().any(|trace| trace.has_heights), self.why_no_heights()),
            ("clock", files.iter().any(|file| *file != files[0]), "the flights of one file are always on one clock"),
            ("origin_latitude_deg", has_latitudes, NO_LATITUDES),
            ("origin_longitude_deg", has_latitudes, NO_LATITUDES),
        ];
        keys.extend(FOR_ANY_LOG.map(|key| (key, !files.is_empty(), NO_LOGS)));
        keys.extend(FOR_READING.map(|(key, reason)| (key, self.reader.has_consulted(key), reason)));

        let unused = keys.into_iter().filter(|&(_, acts, _)| !acts);
        let reason_or_no_logs = |reason: &str| if files.is_empty() { NO_LOGS } else { reason }.to_owned();
        unused.map(|(key, _, reason)| (format!("traces.{key}"), reason_or_no_logs(reason))).collect()
    }

    fn why_no_heights(&self) -> &'static str {
        if !self.pairs.is_empty() {
            "no log gives heights; `swarm.height_m` sets the pairs' height"
        } else if !self.jammers.is_empty() {
            "no log gives heights; `jammers.height_m` sets the jammers' height"
        } else {
            "no log gives heights; each listener's `height_m` sets its height"
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use crate::Scenario;
    use crate::scenario::TraceSettings;

    const PLAIN: &str = "t,x,y,z\n0,1,2,30\n9,4,5,30\n";

    /// The unused keys without `traces.`, and their reasons, for pairs that fly some logs.
    fn unused(logs: &[&str], changes: &[&str]) -> BTreeMap<String, String> {
        let folder = tempfile::tempdir().unwrap();
        let files: Vec<_> = (0..logs.len()).map(|at| format!("{at}.csv")).collect();
        files.iter().zip(logs).for_each(|(file, log)| std::fs::write(folder.path().join(file), log).unwrap());
        let path = folder.path().join("scenario.toml");
        std::fs::write(&path, format!("swarm.traces = {files:?}\ntraces.at_end = 'hold'")).unwrap();
        let scenario = Scenario::load(path, changes).unwrap();
        let unused = scenario.flights().unused_keys(&scenario).into_iter();
        unused.map(|(key, reason)| (key.strip_prefix("traces.").unwrap().to_owned(), reason)).collect()
    }

    /// The keys that act, other than those that act on any log.
    fn acting(logs: &[&str], changes: &[&str]) -> Vec<String> {
        let unused = unused(logs, changes);
        let acts = |key: &String| !unused.contains_key(key) && !super::FOR_ANY_LOG.contains(&&**key);
        self::unused(&[], &[]).into_keys().filter(acts).collect()
    }

    #[test]
    fn without_logs_no_key_of_the_section_acts() {
        let schema = schemars::schema_for!(TraceSettings);
        let in_schema = schema.get("properties").unwrap().as_object().unwrap().keys();
        let want: BTreeSet<_> = in_schema.filter(|key| *key != "checksum").collect();
        let unused = unused(&[], &[]);
        assert_eq!(unused.keys().collect::<BTreeSet<_>>(), want);
        assert!(unused.values().all(|reason| reason.contains("`swarm.traces`")));
    }

    #[test]
    fn a_key_acts_where_the_log_leaves_its_question_open() {
        assert_eq!(acting(&[PLAIN], &[]), ["axes", "length_unit", "offset_z_m", "time_unit"]);
        let stated = "t [s],east [m],north [m]\n0,1,2\n9,4,5\n";
        assert_eq!(acting(&[stated], &[]), [""; 0]);
        assert_eq!(acting(&[stated, stated], &[]), ["clock"]);
        assert_eq!(acting(&[&stated.replace(",1,", ",1.250,")], &[]), ["decimal_mark"]);
        let dated = "time,lat,lon\n10:00:00,50,7\n10:00:09,50,7\n";
        assert_eq!(acting(&[dated], &[]), ["angle_unit", "origin_latitude_deg", "origin_longitude_deg"]);
        let named = "clock_s,east_m,north_m,depth_m\n0,1,2,-3\n9,4,5,-6\n";
        let names = ["traces.time_column=clock_s", "traces.down_column=depth_m"];
        assert_eq!(acting(&[named], &names), ["down_column", "offset_z_m", "time_column"]);
    }

    #[test]
    fn no_key_changes_how_a_known_layout_is_read() {
        let px4 = "timestamp,x,y,z,xy_valid\n0,1,2,-30,1\n9000000,4,5,-30,1\n";
        let changes = ["traces.time_column=timestamp", "traces.time_unit=ms", "traces.axes=enu"];
        assert_eq!(acting(&[px4], &changes), ["offset_z_m"]);
    }

    #[test]
    fn a_reason_names_the_key_that_would_act() {
        let unused = unused(&["t,x,y\n0,1,2\n9,4,5\n"], &[]);
        assert!(unused["offset_z_m"].contains("`swarm.height_m`"));
        assert!(unused["origin_latitude_deg"].contains("`traces.offset_x_m`"));
    }
}
