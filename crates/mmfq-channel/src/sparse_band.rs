//! Interference from neighbours where few pairs share a channel. It is then quicker to test each two that do than to
//! search by place.

use crate::near_links::{NearLink, add_powers};
use crate::slot::Slot;

/// A band is sparse if it has at most this many co-channel couples for each pair.
const MOST_COUPLES_PER_PAIR: usize = 2;
const NOBODY: u32 = u32::MAX;

/// Storage that is kept from slot to slot.
#[derive(Clone, Default)]
pub(crate) struct SparseBand {
    /// For each channel, the last pair so far, and the number of its pairs.
    last_and_count: Vec<(u32, u32)>,
    /// For each pair, the one before it on its channel.
    before: Vec<u32>,
    /// Each is a pair, and one before it on its channel.
    couples: Vec<(u32, u32)>,
    links: Vec<NearLink>,
}

impl SparseBand {
    /// Writes the interference at each receiver, if the band is sparse and has no leakage, and says whether it did.
    pub fn interfere(&mut self, slot: &Slot, interference_w: &mut [f32]) -> bool {
        let (n_pairs, n_channels) = (slot.scene.n_pairs(), slot.scene.n_channels);
        let may_be_sparse = slot.leakage.reach() == 0 && n_pairs <= 2 * MOST_COUPLES_PER_PAIR * n_channels;
        if !may_be_sparse {
            return false;
        }
        let Some(n_couples) = self.list_couples(slot) else { return false };
        let n_links = self.list_links(slot, n_couples);
        interference_w.fill(0.0);
        add_powers(slot, &self.links[..n_links], interference_w);
        true
    }

    /// Lists every two pairs on one channel, and gives their number unless it is too large.
    ///
    /// Here and below an entry is always written, and only counted if it is wanted, which spares a branch that cannot be
    /// predicted.
    fn list_couples(&mut self, slot: &Slot) -> Option<usize> {
        let channels = &**slot.scene.channel;
        let most = MOST_COUPLES_PER_PAIR * channels.len();
        self.last_and_count.clear();
        self.last_and_count.resize(slot.scene.n_channels, (NOBODY, 0));
        self.before.resize(channels.len(), NOBODY);
        self.couples.resize(most + 1, (0, 0));
        self.links.resize(2 * most + 1, NearLink::default());
        let (last_and_count, couples) = (&mut self.last_and_count[..], &mut self.couples[..]);
        let (mut n_listed, mut n_couples) = (0, 0);
        for ((pair, &channel), before) in (0..).zip(channels).zip(&mut self.before) {
            let (last, count) = &mut last_and_count[channel as usize];
            *before = std::mem::replace(last, pair);
            couples[n_listed] = (pair, *before);
            n_listed += usize::from(*count > 0);
            n_couples += *count as usize;
            *count += 1;
        }
        if n_couples > most {
            return None;
        }
        // Each couple leads on to the same pair with the one before its partner.
        let mut at = 0;
        while n_listed < n_couples {
            let (pair, partner) = couples[at];
            let before = self.before[partner as usize];
            couples[n_listed] = (pair, before);
            n_listed += usize::from(before != NOBODY);
            at += 1;
        }
        Some(n_couples)
    }

    /// Lists the couples' links that are within the neighbour radius, and gives their number.
    fn list_links(&mut self, slot: &Slot, n_couples: usize) -> usize {
        let Slot { scene, radius_m, .. } = *slot;
        let (links, n_pairs) = (&mut self.links[..], scene.n_pairs());
        let [tx, rx] = [scene.tx, scene.rx].map(|at| [&at.x[..n_pairs], &at.y[..n_pairs], &at.z[..n_pairs]]);
        let mut n_links = 0;
        for &(first, second) in &self.couples[..n_couples] {
            for (from, to) in [(first, second), (second, first)] {
                let apart_m = |axis: usize| tx[axis][from as usize] - rx[axis][to as usize];
                let range_squared = apart_m(0).powi(2) + apart_m(1).powi(2) + apart_m(2).powi(2);
                links[n_links] = NearLink { from, to, sum: to };
                n_links += usize::from(range_squared <= radius_m * radius_m);
            }
        }
        n_links
    }
}
