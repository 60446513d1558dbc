//! The listeners and their movement.

use mmfq_channel::{Listener, dbm_to_watts};
use mmfq_keys::IdleKeys;
use mmfq_mobility::Path;
use nalgebra::Point3;

use crate::paths::{add_idle_path_keys, draw_path};
use crate::scenario::{ListenerSettings, Trace};
use crate::{Scenario, Stream};

pub(crate) struct Listeners {
    paths: Vec<Path>,
    /// The listeners in the slot last played.
    pub now: Vec<Listener>,
}

impl Listeners {
    pub fn new(scenario: &Scenario) -> Self {
        let listener = |keys: &ListenerSettings| Listener {
            position: Point3::origin(),
            noise_w: dbm_to_watts(keys.noise_dbm.unwrap_or(scenario.spectrum.noise_dbm)) as f32,
        };
        Self { paths: Vec::new(), now: scenario.listeners.iter().map(listener).collect() }
    }

    /// Draws the paths of an episode.
    pub fn start(&mut self, scenario: &Scenario, rng: &mut Stream) {
        let centre = scenario.area.centre();
        self.paths.clear();
        for (keys, trace) in scenario.listeners.iter().zip(&scenario.flights().listeners) {
            let start = Point3::new(keys.x_m.unwrap_or(centre.x), keys.y_m.unwrap_or(centre.y), keys.height_m);
            // A listener with a log draws too, so that the later ones' paths do not depend on it.
            let drawn = draw_path(keys.path, start, keys.speed_m_s, keys.circle_radius_m, scenario.area, rng);
            self.paths.push(trace.as_ref().map_or(drawn, |trace| Path::Track(trace.track.clone())));
        }
    }

    /// Moves them to where they are in a slot.
    pub fn place(&mut self, scenario: &Scenario, slot: usize) {
        let time_s = slot as f64 * scenario.episode.slot_s;
        for (listener, path) in self.now.iter_mut().zip(&self.paths) {
            listener.position = path.at(time_s).cast();
        }
    }
}

/// The keys of `[[listeners]]` that have no effect.
pub(crate) fn add_idle_keys(scenario: &Scenario, idle: &mut IdleKeys) {
    for (at, (keys, trace)) in scenario.listeners.iter().zip(&scenario.flights().listeners).enumerate() {
        let placing = ["x_m", "y_m", "path", "speed_m_s", "circle_radius_m"];
        let logged = format!("the listener follows the log in `listeners.{at}.trace`");
        idle.when(keys.trace.is_some(), placing.map(|name| format!("listeners.{at}.{name}")), &logged);
        add_idle_path_keys(&format!("listeners.{at}"), keys.path, idle);
        Trace::add_idle_height_keys(trace.as_slice(), [format!("listeners.{at}.height_m")], idle);
    }
}
