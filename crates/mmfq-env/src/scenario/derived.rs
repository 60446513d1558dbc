//! Quantities that follow from a scenario's keys.

use mmfq_channel::{
    Aerial, Fading, Leakage, LineOfSight, PathLoss, Propagation, Rate, Shadowing, db_to_ratio, dbm_to_watts,
};
use mmfq_keys::IdleKeys;

use super::settings::*;
use crate::arrivals::most_arrivals;

/// A run of pairs that are alike: a group, or the rest of the swarm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kind {
    /// How many pairs.
    pub pairs: usize,
    /// Full transmit power.
    pub power_w: f64,
    /// The height of the flight.
    pub height_m: f64,
    /// The mean speed.
    pub speed_m_s: f64,
    /// The least and the greatest distance from a transmitter to its receiver.
    pub link_m: (f64, f64),
    /// λ.
    pub covertness_weight: f64,
}

impl ScenarioSettings {
    /// The groups in order, then the pairs that belong to none.
    pub fn kinds(&self) -> Vec<Kind> {
        let swarm = &self.swarm;
        let pairs = swarm.groups.iter().fold(swarm.pairs, |left, group| left.saturating_sub(group.pairs));
        let kind = |group: &GroupSettings| Kind {
            pairs: group.pairs,
            power_w: group.power_w.unwrap_or(swarm.power_w),
            height_m: group.height_m.unwrap_or(swarm.height_m),
            speed_m_s: group.speed_m_s.unwrap_or(swarm.speed_m_s),
            link_m: (group.link_min_m.unwrap_or(swarm.link_min_m), group.link_max_m.unwrap_or(swarm.link_max_m)),
            covertness_weight: group.covertness_weight.unwrap_or(self.risk.covertness_weight),
        };
        swarm.groups.iter().chain([&GroupSettings { pairs, ..GroupSettings::default() }]).map(kind).collect()
    }

    /// The section that sets one of [`Self::kinds`].
    pub(super) fn section_of_kind(&self, kind_idx: usize) -> String {
        if kind_idx < self.swarm.groups.len() { format!("swarm.groups.{kind_idx}") } else { "swarm".into() }
    }

    /// The oldest [`crate::MODEL_VERSION`] that plays this scenario as this release does. Results name this one.
    pub fn model_version(&self) -> u32 {
        if self.aerial_model().is_some() { 2 } else { 1 }
    }

    /// One value for each pair, from its kind.
    pub fn per_pair<C: FromIterator<f32>>(&self, value: impl Fn(&Kind) -> f64) -> C {
        self.kinds().iter().flat_map(|kind| std::iter::repeat_n(value(kind) as f32, kind.pairs)).collect()
    }

    /// The radius in force, whether it was given in metres or as a threshold.
    ///
    /// A threshold gives the range at which `power × path gain × mean fading` on a level link has fallen to it.
    pub fn neighbour_radius_m(&self) -> f64 {
        let Some(threshold_dbm) = self.interference.neighbour_threshold_dbm else {
            return self.interference.neighbour_radius_m;
        };
        let laws = self.built_in_propagation();
        let p = laws.line_of_sight.probability(0.0);
        let mean_fading = if laws.fading == Fading::Mix { p * p + (1.0 - p) * (1.0 - p) } else { 1.0 };
        PathLoss::new(laws.carrier_hz, laws.exponent)
            .range_m(dbm_to_watts(threshold_dbm) / (self.swarm.power_w * mean_fading))
    }

    /// How SINR becomes rate.
    pub fn rate_law(&self) -> Rate {
        let threshold = db_to_ratio(self.spectrum.decoding_threshold_db) as f32;
        Rate { threshold, cap_bit_s_hz: self.spectrum.rate_cap_bit_s_hz as f32 }
    }

    /// How power leaks between channels.
    pub fn leakage(&self) -> Leakage {
        Leakage::new(&self.spectrum.leakage_db)
    }

    /// The number of power levels that a pair chooses from, silence included.
    pub fn n_power_levels(&self) -> usize {
        self.swarm.power_levels_db.len() + usize::from(self.swarm.may_idle)
    }

    /// The power level that is silence, if pairs may choose it.
    pub fn idle_level(&self) -> Option<usize> {
        self.swarm.may_idle.then_some(self.swarm.power_levels_db.len())
    }

    /// Whether a pair can be idle, by its choice or for want of packets.
    pub fn can_idle(&self) -> bool {
        self.swarm.may_idle || self.traffic.has_queues()
    }

    /// The share of full power at each power level.
    pub fn power_shares(&self) -> Vec<f32> {
        let shares = self.swarm.power_levels_db.iter().map(|&db| db_to_ratio(db) as f32);
        shares.chain(self.swarm.may_idle.then_some(0.0)).collect()
    }

    /// The most that a pair can pay in one slot, besides its risk.
    pub fn greatest_cost(&self) -> f64 {
        let RewardSettings { switch_cost, energy_cost, drop_cost, incumbent_cost } = self.reward;
        // Packets that expire together arrived in one slot, and as many again may find the queue full.
        let most_dropped = 2.0 * most_arrivals(self.traffic.rate_packets_s * self.episode.slot_s);
        let of_drops = drop_cost.filter(|_| self.traffic.has_queues()).map(|cost| cost * most_dropped);
        [switch_cost, energy_cost, of_drops, incumbent_cost].into_iter().flatten().sum()
    }

    /// Whether a flat row of a pair's observation holds its last throughput. Without these parts, rows keep their shape.
    pub fn rows_hold_throughput(&self) -> bool {
        let propagation = &self.propagation;
        self.can_idle()
            || self.sensing.channels_per_slot.is_some()
            || propagation.doppler_hz.is_some()
            || propagation.shadowing_db.is_some()
            || !self.spectrum.leakage_db.is_empty()
            || !self.incumbents.is_empty()
    }

    pub(super) fn built_in_propagation(&self) -> Propagation {
        let keys = &self.propagation;
        let usual = match keys.environment {
            Environment::Suburban => LineOfSight::SUBURBAN,
            Environment::Urban => LineOfSight::URBAN,
            Environment::DenseUrban => LineOfSight::DENSE_URBAN,
            Environment::HighRise => LineOfSight::HIGH_RISE,
        };
        Propagation {
            carrier_hz: self.spectrum.carrier_hz,
            exponent: keys.exponent,
            line_of_sight: LineOfSight { a: keys.los_a.unwrap_or(usual.a), b: keys.los_b.unwrap_or(usual.b) },
            fading: match keys.fading {
                FadingKind::Mix => Fading::Mix,
                FadingKind::Rician => {
                    keys.rician_k_db.map_or(Fading::Rician, |k_db| Fading::FixedRician(db_to_ratio(k_db)))
                }
                FadingKind::None => Fading::None,
            },
            normalised_doppler: keys.doppler_hz.map(|doppler_hz| doppler_hz * self.episode.slot_s),
            shadowing: (keys.shadowing_db)
                .map(|deviation_db| Shadowing { deviation_db, distance_m: keys.shadowing_distance_m }),
            ground: match keys.ground {
                GroundModel::PowerLaw => None,
                GroundModel::RmaAv => Some(Aerial::RuralMacro),
                GroundModel::UmaAv => Some(Aerial::UrbanMacro),
                GroundModel::UmiAv => Some(Aerial::UrbanMicro),
            },
            custom: None,
        }
    }

    /// The keys of `[propagation]` and `[interference]` that have no effect.
    pub(super) fn add_idle_propagation_keys(&self, has_own_model: bool, idle: &mut IdleKeys) {
        let keys = &self.propagation;
        // A threshold is turned into a radius by the built-in law.
        idle.when(
            has_own_model && self.interference.neighbour_threshold_dbm.is_none(),
            ["propagation.exponent", "propagation.environment", "propagation.los_a", "propagation.los_b"],
            "a channel model of your own gives the loss and the line of sight",
        );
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
        idle.when(
            keys.fading == FadingKind::None,
            ["propagation.doppler_hz"],
            "nothing fades; set `propagation.fading` to \"mix\" or \"rician\"",
        );
        idle.when(
            keys.shadowing_db.is_none_or(|deviation_db| deviation_db == 0.0 && self.aerial_model().is_none()),
            ["propagation.shadowing_distance_m"],
            "there is no shadowing; set `propagation.shadowing_db`",
        );
        idle.when(
            self.spectrum.channels == 1,
            ["spectrum.leakage_db"],
            "there is no other channel to leak into; raise `spectrum.channels`",
        );
        idle.when(self.listeners.is_empty(), ["propagation.ground"], NOBODY_LISTENS);
    }
}
