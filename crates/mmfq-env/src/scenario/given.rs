//! From a preset or a file, and changes to it, to a checked scenario.

use std::path::Path;

use mmfq_keys::{Layers, Origin, Schema, SettingsError, invalid};

use super::jammer_settings::JammerSettings;
use super::settings::{ScenarioSettings, SwarmSettings};
use super::traces::Traces;
use super::{Preset, Scenario, check, occupancy};

/// The keys that decide where logged flights go, and so their checksum.
const KEYS_OF_FLIGHTS: [&str; 8] = [
    "traces",
    "swarm.traces",
    "swarm.height_m",
    "swarm.groups",
    "jammers.traces",
    "jammers.height_m",
    "jammers.groups",
    "listeners",
];

impl Scenario {
    /// A preset's name or a TOML file, with `KEY=VALUE` changes. Sections of the file that describe no world, such as
    /// those on learning, are left to the jobs that read them.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, a key is unknown, or as [`Self::new`].
    pub fn load(scenario: impl AsRef<Path>, changes: &[&str]) -> Result<Self, SettingsError> {
        let given = Self::layers(scenario, changes)?;
        let is_for_a_job = |key: &str| Self::JOB_SECTIONS.iter().any(|section| mmfq_keys::covers(section, key));
        given.filter(|entry| !(entry.origin.is_file && is_for_a_job(&entry.key))).check_known(&Self::schema())?;
        Self::resolve(&given)
    }

    /// The sections that a scenario file may hold besides the scenario.
    pub const JOB_SECTIONS: [&str; 5] = ["train", "adapt", "meta", "options", "run"];

    /// Every key of a scenario.
    pub fn schema() -> Schema {
        Schema::of::<ScenarioSettings>().clone().with("base", &Schema::free())
    }

    /// What the user gave, unchecked: a preset's name or a TOML file, with `KEY=VALUE` changes.
    ///
    /// # Errors
    ///
    /// If the scenario is neither, the file is not TOML, or a change has no `=`.
    pub fn layers(scenario: impl AsRef<Path>, changes: &[impl AsRef<str>]) -> Result<Layers, SettingsError> {
        let path = scenario.as_ref();
        let mut given = match path.to_str().and_then(Preset::named) {
            Some(preset) => {
                let base = [("base".to_owned(), preset.name().into())].into_iter().collect();
                Layers::of(base, Origin { is_file: true, ..Origin::default() })?
            }
            None if path.exists() => Layers::read(path)?,
            None => {
                let reason = format!("it is neither a file nor a preset ({})", Preset::NAMES.join(", "));
                return Err(SettingsError::Unreadable { path: path.to_owned(), reason });
            }
        };
        changes.iter().try_for_each(|change| given.apply(change.as_ref()))?;
        Ok(given)
    }

    /// The scenario among some layers, whose keys the caller has checked to be known.
    ///
    /// # Errors
    ///
    /// As [`Self::new`], or if the flight logs are not those that `traces.checksum` was taken from.
    pub fn resolve(given: &Layers) -> Result<Self, SettingsError> {
        let mut settings = given.resolve("", &Preset::base_of(given)?.settings())?;
        settings.stand_listeners_on_masts(given);
        Self::with_logs(given, settings).map_err(|error| given.blame(error))
    }

    /// This scenario's keys under some changes, unchecked but for their ranges. Paths among the changes stay as given.
    ///
    /// # Errors
    ///
    /// If a change names no key of a scenario, or its value is of another type or out of range.
    pub fn changed_settings(&self, changes: &Layers) -> Result<ScenarioSettings, SettingsError> {
        changes.check_known(Schema::of::<ScenarioSettings>())?;
        let mut settings = changes.resolve("", self.settings())?;
        settings.stand_listeners_on_masts(changes);
        Ok(settings)
    }

    /// Whether a key, or the last part of one, names a file or a list of files.
    pub fn is_a_path(key: &str) -> bool {
        ["traces", "trace", "occupancy"].contains(&key.rsplit('.').next().unwrap_or_default())
    }

    /// Makes the files' paths absolute, and takes the numbers of pairs and jammers from logs unless those were given.
    fn with_logs(given: &Layers, mut settings: ScenarioSettings) -> Result<Self, SettingsError> {
        let locate = |key: String, file: &mut String| *file = given.locate(&key, file).to_string_lossy().into_owned();
        for (key, files) in [("swarm", &mut settings.swarm.traces), ("jammers", &mut settings.jammers.traces)] {
            files.iter_mut().enumerate().for_each(|(at, file)| locate(format!("{key}.traces.{at}"), file));
        }
        for (at, listener) in settings.listeners.iter_mut().enumerate() {
            listener.trace.iter_mut().for_each(|file| locate(format!("listeners.{at}.trace"), file));
        }
        for (at, incumbent) in settings.incumbents.iter_mut().enumerate() {
            incumbent.occupancy.iter_mut().for_each(|file| locate(format!("incumbents.{at}.occupancy"), file));
        }
        // The groups are checked against the numbers of pairs and jammers once those are known.
        let swarm = SwarmSettings { groups: Vec::new(), ..settings.swarm.clone() };
        let jammers = JammerSettings { count: 0, groups: Vec::new(), ..settings.jammers.clone() };
        check::check(&ScenarioSettings { swarm, jammers, ..settings.clone() })?;
        let traces = Traces::read(&settings)?;
        for (key, count, flights) in [
            ("swarm.pairs", &mut settings.swarm.pairs, &traces.pairs),
            ("jammers.count", &mut settings.jammers.count, &traces.jammers),
        ] {
            if !flights.is_empty() && !given.is_given(key) {
                *count = flights.len();
            }
        }
        check::check(&settings)?;
        check_flights(given, &settings, &traces)?;
        let shelf = occupancy::Shelf::default();
        check_tables(given, &settings, &shelf.read(&settings)?)?;
        Self::with_files(settings, traces, shelf)
    }
}

/// A file's checksum speaks of the file's own table, so it lapses once the user names another on purpose.
fn check_tables(given: &Layers, settings: &ScenarioSettings, tables: &occupancy::Tables) -> Result<(), SettingsError> {
    for (at, (keys, table)) in settings.incumbents.iter().zip(tables).enumerate() {
        let (Some(recorded), Some(table)) = (&keys.checksum, table) else { continue };
        let key = format!("incumbents.{at}.checksum");
        let has_lapsed = !given.is_changed(&key) && given.is_changed(&format!("incumbents.{at}.occupancy"));
        if !has_lapsed && table.checksum() != *recorded {
            let mend = "restore the table, or delete this key to use it as it is now";
            return Err(invalid(&key, format!("is {recorded:?}, but the table has changed since; {mend}")));
        }
    }
    Ok(())
}

/// A file's checksum speaks of the file's own flights, so it lapses once the user changes those on purpose.
fn check_flights(given: &Layers, settings: &ScenarioSettings, traces: &Traces) -> Result<(), SettingsError> {
    let has_lapsed = !given.is_changed("traces.checksum") && KEYS_OF_FLIGHTS.iter().any(|key| given.is_changed(key));
    match &settings.traces.checksum {
        Some(recorded) if !has_lapsed && traces.checksum().as_ref() != Some(recorded) => {
            let mend = "restore the logs and the keys that place them, or delete this key to fly them as they are now";
            Err(invalid("traces.checksum", format!("is {recorded:?}, but the flights have changed since; {mend}")))
        }
        _ => Ok(()),
    }
}
