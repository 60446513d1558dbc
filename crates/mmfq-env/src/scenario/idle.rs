//! The keys that the rest of a scenario leaves without effect.
//!
//! A key acts if it changes what happens or what a pair could observe, whether or not one policy looks at that.

use mmfq_keys::IdleKeys;

use super::settings::*;
use super::{Scenario, Trace};

impl Scenario {
    /// The keys that change nothing in this scenario, when its jammers are of any of `jammer_kinds` besides its own.
    pub fn idle_keys(&self, jammer_kinds: &[JammerKind]) -> IdleKeys {
        let mut idle = IdleKeys::default();
        self.idle_keys_of_replaced_models(&mut idle);
        self.idle_swarm_keys(&mut idle);
        self.idle_propagation_keys(&mut idle);
        self.idle_jammer_keys(&[jammer_kinds, &[self.jammers.kind]].concat(), &mut idle);
        self.idle_listener_keys(&mut idle);
        self.idle_sensing_keys(&mut idle);
        self.idle_height_keys(&mut idle);
        self.flights().unused_keys(self).into_iter().for_each(|(key, reason)| idle.all_but(&key, &[], &reason));
        idle
    }

    fn idle_keys_of_replaced_models(&self, idle: &mut IdleKeys) {
        let of_hopping = ["kind", "width_channels", "stride_channels", "stay_probability", "up_probability"];
        let of_hopping = of_hopping.map(|name| format!("jammers.{name}"));
        idle.when(self.jammer_model.is_some(), of_hopping, "a jammer model of your own chooses the channels");
        let of_flight = ["speed_m_s", "speed_deviation_m_s", "speed_memory", "heading_deviation_rad", "heading_memory"];
        let of_flight = of_flight.map(|name| format!("swarm.{name}"));
        idle.when(self.mobility.is_some(), of_flight, "a mobility model of your own flies the pairs");
        // A threshold is turned into a radius by the built-in law.
        idle.when(
            self.channel_model.is_some() && self.interference.neighbour_threshold_dbm.is_none(),
            ["propagation.exponent", "propagation.environment", "propagation.los_a", "propagation.los_b"],
            "a channel model of your own gives the loss and the line of sight",
        );
    }

    fn idle_swarm_keys(&self, idle: &mut IdleKeys) {
        let (swarm, flights) = (&self.swarm, &self.flights().pairs);
        let in_swarm_and_groups = |name: &str| {
            let groups = (0..swarm.groups.len()).map(|at| format!("swarm.groups.{at}.{name}"));
            groups.chain([format!("swarm.{name}")]).collect::<Vec<_>>()
        };
        let is_logged = !flights.is_empty();
        let logged = "the pairs fly the logs in `swarm.traces`";
        idle.when(is_logged, in_swarm_and_groups("speed_m_s"), logged);
        idle.when(is_logged, ["swarm.speed_deviation_m_s", "swarm.speed_memory"], logged);
        idle.when(is_logged, ["swarm.heading_deviation_rad", "swarm.heading_memory"], logged);
        idle.when(
            swarm.speed_deviation_m_s == 0.0,
            ["swarm.speed_memory"],
            "speeds do not vary; raise `swarm.speed_deviation_m_s`",
        );
        idle.when(
            swarm.heading_deviation_rad == 0.0,
            ["swarm.heading_memory"],
            "headings do not vary; raise `swarm.heading_deviation_rad`",
        );

        let are_all_grouped = swarm.groups.iter().map(|group| group.pairs).sum::<usize>() == swarm.pairs;
        let mut inherited = |key: &str, own_value: fn(&GroupSettings) -> Option<f64>| {
            let is_unused = are_all_grouped && swarm.groups.iter().all(|group| own_value(group).is_some());
            idle.when(is_unused, [key], "every pair is in a group that sets its own; set it under `swarm.groups`");
        };
        if self.interference.neighbour_threshold_dbm.is_none() {
            inherited("swarm.power_w", |group| group.power_w);
        }
        inherited("swarm.height_m", |group| group.height_m);
        inherited("swarm.speed_m_s", |group| group.speed_m_s);
        inherited("swarm.link_min_m", |group| group.link_min_m);
        inherited("swarm.link_max_m", |group| group.link_max_m);
        inherited("risk.covertness_weight", |group| group.covertness_weight);
        for (at, group) in swarm.groups.iter().enumerate() {
            let keys = ["power_w", "height_m", "speed_m_s", "link_min_m", "link_max_m", "covertness_weight"];
            let reason = format!("the group is empty; raise `swarm.groups.{at}.pairs`");
            idle.when(group.pairs == 0, keys.map(|name| format!("swarm.groups.{at}.{name}")), &reason);
        }
    }

    fn idle_height_keys(&self, idle: &mut IdleKeys) {
        let flights = self.flights();
        let logged = "the logs give the heights; `traces.offset_z_m` raises them";
        let have_heights = |traces: &[Trace]| !traces.is_empty() && traces.iter().all(|trace| trace.has_heights);
        let of_groups = (0..self.swarm.groups.len()).map(|at| format!("swarm.groups.{at}.height_m"));
        idle.when(have_heights(&flights.pairs), of_groups.chain(["swarm.height_m".to_owned()]), logged);
        idle.when(have_heights(&flights.jammers), ["jammers.height_m"], logged);
        for (at, trace) in flights.listeners.iter().enumerate() {
            idle.when(have_heights(trace.as_slice()), [format!("listeners.{at}.height_m")], logged);
        }
        let is_level = flights.pairs.is_empty() && self.swarm.groups.iter().all(|group| group.height_m.is_none());
        idle.when(
            is_level && self.jammers.count == 0 && self.listeners.is_empty(),
            ["swarm.height_m"],
            "all pairs fly at one height, and there is no jammer or listener at another",
        );
    }

    fn idle_propagation_keys(&self, idle: &mut IdleKeys) {
        let keys = &self.propagation;
        let line_of_sight = ["propagation.environment", "propagation.los_a", "propagation.los_b"];
        idle.when(
            keys.fading == FadingKind::None || keys.rician_k_db.is_some(),
            line_of_sight,
            "the line of sight acts through the fading alone; set `propagation.fading` to \"mix\"",
        );
        idle.when(
            keys.los_a.is_some() && keys.los_b.is_some(),
            ["propagation.environment"],
            "`propagation.los_a` and `propagation.los_b` replace both of its constants",
        );
        idle.when(
            self.interference.neighbour_threshold_dbm.is_some(),
            ["interference.neighbour_radius_m"],
            "`interference.neighbour_threshold_dbm` sets the radius",
        );
    }

    fn idle_jammer_keys(&self, kinds: &[JammerKind], idle: &mut IdleKeys) {
        use JammerKind::*;
        let keys = &self.jammers;
        if keys.count == 0 {
            let reason = "there are no jammers; raise `jammers.count`";
            idle.all_but("jammers", &["jammers.count", "jammers.traces"], reason);
            idle.when(true, ["sensing.miss_probability", "sensing.jammer_distance_hidden"], reason);
            idle.when(true, ["sensing.jammer_distance_delay_slots", "sensing.jammer_distance_noise_m"], reason);
        }
        idle.when(
            !self.flights().jammers.is_empty(),
            ["jammers.path", "jammers.speed_m_s", "jammers.circle_radius_m"],
            "the jammers fly the logs in `jammers.traces`",
        );
        idle_path_keys("jammers", keys.path, idle);

        let has_none_of = |wanted: &[JammerKind]| !kinds.iter().any(|kind| wanted.contains(kind));
        idle.when(
            has_none_of(&[Markov]),
            ["jammers.stay_probability", "jammers.up_probability"],
            "it is for a random walk; set `jammers.kind` to \"markov\"",
        );
        idle.when(
            keys.stay_probability == 1.0,
            ["jammers.up_probability"],
            "they always stay; lower `jammers.stay_probability`",
        );
        idle.when(
            self.jammer_model.as_ref().map_or(has_none_of(&[Reactive]), |make| !make().listens()),
            ["jammers.delay_slots"],
            "it is for a jammer that listens; set `jammers.kind` to \"reactive\", or use `jammers.dwell_slots`",
        );
        idle.when(
            has_none_of(&[Sweep, Comb, Markov]),
            ["jammers.stride_channels"],
            "these jammers take no steps; set `jammers.kind` to \"sweep\", \"comb\" or \"markov\"",
        );
        let stands_still = |kind: &JammerKind| match kind {
            Constant => true,
            Comb => keys.stride_channels.unwrap_or(0) == 0,
            Sweep | Markov => keys.stride_channels == Some(0),
            Random | Reactive => false,
        };
        idle.when(
            self.jammer_model.is_none() && kinds.iter().all(stands_still),
            ["jammers.dwell_slots"],
            "these jammers never hop; change `jammers.kind` or `jammers.stride_channels`",
        );
    }

    fn idle_listener_keys(&self, idle: &mut IdleKeys) {
        if self.listeners.is_empty() {
            let reason = "nobody listens; add an entry to `listeners`";
            let of_groups = (0..self.swarm.groups.len()).map(|at| format!("swarm.groups.{at}.covertness_weight"));
            idle.when(true, of_groups, reason);
            idle.when(true, ["risk", "propagation.ground"], reason);
            idle.when(self.sensing.risk_noise == 0.0, ["sensing.risk_hidden", "sensing.risk_delay_slots"], reason);
        }
        idle.when(
            self.risk.model == RiskModel::EnergyDetector,
            ["risk.midpoint_db", "risk.slope_per_db"],
            "it shapes the sigmoid; use `risk.detector_samples`, or set `risk.model` to \"sigmoid\"",
        );
        for (at, keys) in self.listeners.iter().enumerate() {
            let placing = ["x_m", "y_m", "path", "speed_m_s", "circle_radius_m"];
            let logged = format!("the listener follows the log in `listeners.{at}.trace`");
            idle.when(keys.trace.is_some(), placing.map(|name| format!("listeners.{at}.{name}")), &logged);
            idle_path_keys(&format!("listeners.{at}"), keys.path, idle);
        }
    }

    fn idle_sensing_keys(&self, idle: &mut IdleKeys) {
        let keys = &self.sensing;
        idle.when(
            keys.risk_hidden,
            ["sensing.risk_delay_slots", "sensing.risk_noise"],
            "`sensing.risk_hidden` hides the risk altogether",
        );
        idle.when(
            keys.jammer_distance_hidden,
            ["sensing.jammer_distance_delay_slots", "sensing.jammer_distance_noise_m"],
            "`sensing.jammer_distance_hidden` hides the distances altogether",
        );
        idle.when(
            keys.mean_action_hidden,
            ["sensing.mean_action_delay_slots", "sensing.mean_action_noise_pairs", "sensing.sensed_power_noise_db"],
            "`sensing.mean_action_hidden` hides the other pairs altogether",
        );
    }
}

fn idle_path_keys(section: &str, path: PathKind, idle: &mut IdleKeys) {
    let reason = format!("it is for a circle; set `{section}.path` to \"circle\"");
    idle.when(path != PathKind::Circle, [format!("{section}.circle_radius_m")], &reason);
    let reason = format!("a fixed path has no speed; set `{section}.path` to \"line\" or \"circle\"");
    idle.when(path == PathKind::Fixed, [format!("{section}.speed_m_s")], &reason);
}
