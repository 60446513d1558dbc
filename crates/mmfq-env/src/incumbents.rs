//! Licensed transmitters, which come and go whatever the pairs do.
//!
//! To the radio channel an incumbent is a jammer that stands still, so the scene lists them after the jammers.

use mmfq_channel::Jammer;
use mmfq_keys::IdleKeys;
use mmfq_simd::Column;
use nalgebra::Point3;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::on_off::OnOff;
use crate::scenario::IncumbentSettings;
use crate::{Scenario, Stream};

/// What changes in the incumbents during an episode.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Incumbents {
    rng: Stream,
    /// Whether each is on in the slot last planned, unless it follows a table.
    are_on: Vec<bool>,
    /// Where this episode starts in a table, as a share of its rows. Tables of one length thus stay in step.
    start_share: f64,
}

fn chain(keys: &IncumbentSettings) -> OnOff {
    OnOff::new(keys.on_slots, keys.off_slots)
}

impl Incumbents {
    /// Nothing if the scenario has none.
    pub fn start(scenario: &Scenario, mut rng: Stream) -> Option<Self> {
        let start_share = rng.random();
        let are_on: Vec<_> = scenario.incumbents.iter().map(|keys| chain(keys).start(rng.random())).collect();
        (!are_on.is_empty()).then_some(Self { rng, are_on, start_share })
    }

    /// Each incumbent at its place, and silent.
    pub fn transmitters(scenario: &Scenario) -> impl Iterator<Item = Jammer> {
        let centre = scenario.area.centre();
        scenario.incumbents.iter().map(move |keys| Jammer {
            position: Point3::new(keys.x_m.unwrap_or(centre.x), keys.y_m.unwrap_or(centre.y), keys.height_m).cast(),
            power_w: keys.power_w as f32,
            share: Column::zeros(scenario.spectrum.channels),
        })
    }

    /// Marks the channels that each uses in `slot`, which follows the slot last planned.
    pub fn plan(&mut self, scenario: &Scenario, slot: usize, transmitters: &mut [Jammer]) {
        for (at, (keys, Jammer { share, .. })) in scenario.incumbents.iter().zip(transmitters).enumerate() {
            // One with a table draws too, so that the later ones' spells do not depend on it.
            self.are_on[at] = chain(keys).next(self.are_on[at], self.rng.random());
            let Some(table) = scenario.occupancy(at) else {
                keys.channels.iter().for_each(|&channel| share[channel] = f32::from(self.are_on[at]));
                continue;
            };
            let first_row = keys.first_row.unwrap_or((self.start_share * table.n_slots() as f64) as usize);
            for (column, &is_in_use) in table.row(first_row + slot).iter().enumerate() {
                share[keys.channels.get(column).copied().unwrap_or(column)] = f32::from(is_in_use);
            }
        }
    }
}

/// Writes 1 for each channel that any of some incumbents uses, and 0 for the others.
pub fn mark_occupied<'a>(incumbents: impl IntoIterator<Item = &'a Jammer>, occupied: &mut [f32]) {
    occupied.fill(0.0);
    for incumbent in incumbents {
        occupied.iter_mut().zip(incumbent.share.iter()).for_each(|(flag, &share)| *flag = flag.max(share));
    }
}

/// The keys about incumbents that have no effect.
pub(crate) fn add_idle_keys(scenario: &Scenario, idle: &mut IdleKeys) {
    let none = "there are no incumbents; add an entry to `incumbents`";
    idle.when(scenario.incumbents.is_empty(), ["reward.incumbent_cost"], none);
    for (at, keys) in scenario.incumbents.iter().enumerate() {
        let key = |name: &str| format!("incumbents.{at}.{name}");
        let follows_table = format!("the incumbent follows the table in `{}`", key("occupancy"));
        idle.when(keys.occupancy.is_some(), ["on_slots", "off_slots"].map(key), &follows_table);
        let no_table = format!("the incumbent has no table; set `{}`", key("occupancy"));
        idle.when(keys.occupancy.is_none(), ["first_row", "checksum"].map(key), &no_table);
        idle.when(keys.off_slots == 0.0, [key("on_slots")], &format!("it is never off; raise `{}`", key("off_slots")));
    }
}
