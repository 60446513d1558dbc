//! The values in force for each group of jammers, and the keys that they come from.

use mmfq_keys::to_table;

use super::jammer_settings::{JammerGroupSettings, JammerSettings};

impl JammerSettings {
    /// Each group in order, then the jammers that belong to none, as if it were all of `[jammers]`.
    ///
    /// Each has its own `count`, which may be 0, and neither groups nor logs.
    pub fn by_group(&self) -> Vec<Self> {
        let count = self.groups.iter().fold(self.count, |left, group| left.saturating_sub(group.count));
        let in_force = |group: &JammerGroupSettings| Self {
            count: group.count,
            power_w: group.power_w.unwrap_or(self.power_w),
            height_m: group.height_m.unwrap_or(self.height_m),
            speed_m_s: group.speed_m_s.unwrap_or(self.speed_m_s),
            path: group.path.unwrap_or(self.path),
            circle_radius_m: group.circle_radius_m.unwrap_or(self.circle_radius_m),
            traces: Vec::new(),
            kind: group.kind.unwrap_or(self.kind),
            width_channels: group.width_channels.unwrap_or(self.width_channels),
            dwell_slots: group.dwell_slots.unwrap_or(self.dwell_slots),
            stride_channels: group.stride_channels.or(self.stride_channels),
            stay_probability: group.stay_probability.unwrap_or(self.stay_probability),
            up_probability: group.up_probability.unwrap_or(self.up_probability),
            delay_slots: group.delay_slots.unwrap_or(self.delay_slots),
            synchronous: group.synchronous.unwrap_or(self.synchronous),
            pattern_channels: group.pattern_channels.as_ref().unwrap_or(&self.pattern_channels).clone(),
            groups: Vec::new(),
        };
        self.groups.iter().chain([&JammerGroupSettings { count, ..Default::default() }]).map(in_force).collect()
    }

    /// Those of [`Self::by_group`] that hold a jammer, each with its index there.
    pub(crate) fn occupied_groups(&self) -> impl DoubleEndedIterator<Item = (usize, Self)> {
        self.by_group().into_iter().enumerate().filter(|(_, group)| group.count > 0)
    }

    /// The section of one of [`Self::by_group`].
    pub(crate) fn section_of(&self, group_idx: usize) -> String {
        if group_idx < self.groups.len() { format!("jammers.groups.{group_idx}") } else { "jammers".into() }
    }

    /// Whether one of [`Self::by_group`] takes the key `name` from `[jammers]`.
    pub(crate) fn inherits(&self, group_idx: usize, name: &str) -> bool {
        self.groups.get(group_idx).is_none_or(|group| !to_table(group).contains_key(name))
    }

    /// The dotted key that gives one of [`Self::by_group`] its value of `name`.
    pub(crate) fn key_of(&self, group_idx: usize, name: &str) -> String {
        let section = if self.inherits(group_idx, name) { "jammers".into() } else { self.section_of(group_idx) };
        format!("{section}.{name}")
    }
}
