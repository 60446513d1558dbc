//! The SINR of every pair, at its receiver and at the listeners.

use std::ops::Range;

use mmfq_simd::math::{bounds, decibels};
use mmfq_simd::{Column, InstructionSet, Points, dispatch, prelude::*, share_out};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::co_channel::CoChannel;
use crate::effect::{Effects, Received};
use crate::listening::Hearing;
use crate::neighbours::Neighbourhood;
use crate::sensed_power::Beacons;
use crate::slot::{GRAIN_BLOCKS, Slot};
use crate::sparse_band::SparseBand;
use crate::{Jammer, Leakage, LinkBudget, Medium, NeighbourCounts, Payoff, Propagation, Scene, sensed_power};

/// Which co-channel pairs a receiver suffers from. Listeners always hear them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Interference {
    /// Every one.
    All,
    /// Those within the neighbour radius.
    #[serde(alias = "neighbors")]
    Neighbours,
}

/// Computes SINRs and neighbour counts, slot after slot, in storage that it keeps.
///
/// Large swarms are spread over the current rayon pool; the results do not depend on the number of threads.
#[derive(Clone)]
pub struct Kernel {
    medium: Medium,
    leakage: Leakage,
    /// The jammers with their leakage.
    spread_jammers: Vec<Jammer>,
    set: InstructionSet,
    noise_w: f32,
    radius_m: f32,
    interference: Interference,
    counts_neighbours: bool,
    /// Whether the last slot's pairs all flew at one height.
    level: bool,
    neighbourhood: Neighbourhood,
    sparse_band: SparseBand,
    co_channel: CoChannel,
    effects: Effects,
    hearings: Vec<Hearing>,
    counts: NeighbourCounts,
    signal_w: Column,
    /// Noise and jamming at each receiver.
    floor_w: Column,
    interference_w: Column,
    snr_per_watt: Column,
    sinr: Column,
    listener_sinr_db: Column,
}

/// A kernel's [`Slot`] for a scene. A method would borrow all of the kernel, its storage too.
macro_rules! slot {
    ($kernel:ident, $scene:expr) => {
        Slot {
            scene: $scene,
            medium: &$kernel.medium,
            leakage: &$kernel.leakage,
            set: $kernel.set,
            radius_m: $kernel.radius_m,
            level: $kernel.level,
        }
    };
}

impl Kernel {
    /// A kernel for receivers with `noise_w` of noise, whose neighbours are the transmitters within `radius_m`.
    pub fn new(propagation: &Propagation, noise_w: f64, radius_m: f64, interference: Interference) -> Self {
        Self {
            medium: Medium::new(propagation),
            leakage: Leakage::default(),
            spread_jammers: Vec::new(),
            set: InstructionSet::best(),
            noise_w: noise_w as f32,
            radius_m: radius_m as f32,
            interference,
            counts_neighbours: true,
            level: false,
            neighbourhood: Neighbourhood::default(),
            sparse_band: SparseBand::default(),
            co_channel: CoChannel::default(),
            effects: Effects::default(),
            hearings: Vec::new(),
            counts: NeighbourCounts::default(),
            signal_w: Column::default(),
            floor_w: Column::default(),
            interference_w: Column::default(),
            snr_per_watt: Column::default(),
            sinr: Column::default(),
            listener_sinr_db: Column::default(),
        }
    }

    /// Uses `set` in place of the best instruction set.
    pub fn with_instruction_set(self, set: InstructionSet) -> Self {
        Self { set, ..self }
    }

    /// Lets power leak into nearby channels.
    pub fn with_leakage(self, leakage: Leakage) -> Self {
        Self { leakage, ..self }
    }

    /// Says whether [`Self::neighbours`] is to be kept up to date, as it is at first. No other result depends on it.
    pub fn count_neighbours(&mut self, are_counted: bool) {
        self.counts_neighbours = are_counted;
    }

    /// Whether the neighbours are counted.
    pub fn counts_neighbours(&self) -> bool {
        self.counts_neighbours
    }

    /// Trades all but the episode's draws with a kernel of the same laws. Results mean nothing until the next slot.
    pub fn trade_storage(&mut self, other: &mut Self) {
        std::mem::swap(self, other);
        std::mem::swap(&mut self.medium, &mut other.medium);
        std::mem::swap(&mut self.counts_neighbours, &mut other.counts_neighbours);
    }

    /// Plays one slot. The other methods read its results.
    ///
    /// # Panics
    ///
    /// If the scene's columns differ in length, or a channel lies outside the band.
    pub fn transmit(&mut self, scene: &Scene) {
        let n_pairs = scene.n_pairs();
        assert!([scene.tx.len(), scene.rx.len(), scene.power_w.len()] == [n_pairs; 3], "columns differ in length");
        assert!(scene.jammers.iter().all(|jammer| jammer.share.len() == scene.n_channels), "a share misses channels");
        let Self { signal_w, floor_w, interference_w, snr_per_watt, sinr, listener_sinr_db, hearings, .. } = self;
        for column in [&mut *signal_w, floor_w, interference_w, snr_per_watt, sinr, listener_sinr_db] {
            column.resize(n_pairs);
        }
        hearings.resize_with(scene.listeners.len(), Hearing::default);
        let (tx_z, rx_z) = dispatch!(self.set, simd => (bounds(simd, &scene.tx.z), bounds(simd, &scene.rx.z)));
        self.level = self.medium.has_level_links() && tx_z.0 == tx_z.1 && tx_z == rx_z;
        let scene = &Scene { jammers: self.leakage.spread(scene.jammers, &mut self.spread_jammers), ..*scene };
        let slot = &slot!(self, scene);

        // Unless the band is sparse, interference is summed by the pass over neighbours or that over whole channels.
        let (from_neighbours_w, from_all_w) = match self.interference {
            Interference::Neighbours if self.sparse_band.interfere(slot, interference_w) => (None, None),
            Interference::Neighbours => (Some(&mut *interference_w), None),
            Interference::All => (None, Some(&mut *interference_w)),
        };
        let noise_w = self.noise_w;
        // Both jobs include work that only one thread can do. Run side by side, they keep the other threads busy.
        slot.both(
            || {
                if self.counts_neighbours || from_neighbours_w.is_some() {
                    self.neighbourhood.survey(slot, &mut self.counts, from_neighbours_w);
                }
            },
            || {
                for (listener_idx, hearing) in hearings.iter_mut().enumerate() {
                    hearing.listen(slot, listener_idx);
                }
                if let Some(from_all_w) = from_all_w {
                    self.co_channel.interfere(slot, from_all_w);
                }
                let outputs = [signal_w.blocks_mut(), snr_per_watt.blocks_mut(), floor_w.blocks_mut()];
                share_out(slot.n_blocks(), GRAIN_BLOCKS, outputs, |blocks, outputs| {
                    dispatch!(slot.set, simd => match slot.has_parts() {
                        true => own_links::<_, true>(simd, slot, noise_w, blocks, outputs),
                        false => own_links::<_, false>(simd, slot, noise_w, blocks, outputs),
                    });
                });
            },
        );

        dispatch!(self.set, simd => self.divide_powers(simd));
    }

    /// `SINR = signal / (noise + jamming + interference)`, at each pair's receiver and at its best listener.
    #[inline(always)]
    fn divide_powers<S: Simd>(&mut self, simd: S) {
        let Self { signal_w, floor_w, interference_w, sinr, listener_sinr_db, hearings, .. } = self;
        for block in 0..signal_w.blocks().len() {
            let unwanted_w = load(simd, &floor_w.blocks()[block]) + load(simd, &interference_w.blocks()[block]);
            sinr.blocks_mut()[block] = (load(simd, &signal_w.blocks()[block]) / unwanted_w).to_array();
            let mut highest = splat(simd, 0.0);
            for Hearing { heard_w, cover_w, .. } in hearings.iter() {
                highest = highest.max(load(simd, &heard_w.blocks()[block]) / load(simd, &cover_w.blocks()[block]));
            }
            listener_sinr_db.blocks_mut()[block] = decibels(highest).to_array();
        }
    }

    /// Each pair's SINR at its own receiver.
    pub fn sinr(&self) -> &Column {
        &self.sinr
    }

    /// Each pair's mean SNR for one watt sent: no fading, jamming or interference.
    pub fn snr_per_watt(&self) -> &Column {
        &self.snr_per_watt
    }

    /// Each pair's SINR at the listener that hears it best, if there are listeners.
    pub fn listener_sinr_db(&self) -> Option<&Column> {
        (!self.hearings.is_empty()).then_some(&self.listener_sinr_db)
    }

    /// Writes, for each channel, the power of all its pairs over all else at the listener that hears it best.
    #[inline]
    pub fn channel_sinrs(&self, sinrs: &mut [f32]) {
        sinrs.fill(0.0);
        for hearing in &self.hearings {
            for (sinr, (&total_w, rest_w)) in sinrs.iter_mut().zip(hearing.total_w.iter().zip(hearing.background_w())) {
                *sinr = sinr.max(total_w as f32 / rest_w);
            }
        }
    }

    /// Each pair's neighbours on each channel.
    pub fn neighbours(&self) -> &NeighbourCounts {
        &self.counts
    }

    /// The counts, for a caller that would rather swap them out than copy them. The next slot overwrites them.
    pub fn neighbours_mut(&mut self) -> &mut NeighbourCounts {
        &mut self.counts
    }

    /// Whether the last slot's links between pairs were all level, in the sense of [`Medium::link`].
    pub fn is_level(&self) -> bool {
        self.level && self.medium.obstacles().is_none()
    }

    /// The laws in use.
    pub fn medium(&self) -> &Medium {
        &self.medium
    }

    /// The laws in use, to set their clock or to draw their obstacles.
    pub fn medium_mut(&mut self) -> &mut Medium {
        &mut self.medium
    }

    /// How power leaks between channels.
    pub fn leakage(&self) -> &Leakage {
        &self.leakage
    }

    /// Writes the mean power of all other pairs at each receiver on each channel, without fading or jammers, in dB over
    /// the noise with the noise included. Each pair gets a row of whole blocks.
    ///
    /// The cost grows as pairs². But in a [level](Self::is_level) swarm of over 2,048 pairs, far senders are interpolated
    /// to within 0.5 dB, and it grows as pairs × log pairs.
    ///
    /// `scene` must be the last slot's.
    pub fn sense_power(&self, scene: &Scene, rows_db: &mut Column) {
        sensed_power::sense(&slot!(self, scene), self.noise_w, None, rows_db);
    }

    /// [`Self::sense_power`], after whose rows come as many again with the number of beacons that each pair heard on
    /// each channel, and as many with the mean of their reports. The rows of each kind are padded to a multiple of 16.
    pub fn sense_power_and_beacons(&self, scene: &Scene, beacons: Beacons, planes: &mut Column) {
        sensed_power::sense(&slot!(self, scene), self.noise_w, Some(beacons), planes);
    }

    /// Writes, for each pair, the others' payoffs less what they would have been had it kept silent.
    ///
    /// `scene` must be the last slot's.
    pub fn find_effects(&mut self, scene: &Scene, payoff: &impl Payoff, effect: &mut [f32]) {
        let slot = &slot!(self, scene);
        let reach_squared =
            if self.interference == Interference::All { f32::INFINITY } else { self.radius_m * self.radius_m };
        let Self { signal_w, floor_w, snr_per_watt, hearings, .. } = self;
        let received = Received { reach_squared, signal_w, floor_w, snr_per_watt, hearings };
        dispatch!(slot.set, simd => self.effects.find(simd, slot, &received, payoff, effect));
    }

    /// One pair's SINR in the last slot had every co-channel pair interfered. `scene` must be that slot's.
    pub fn sinr_with_all(&self, scene: &Scene, pair: usize) -> f32 {
        let interference_w = dispatch!(self.set, simd => interference_from_all_w(simd, &slot!(self, scene), pair));
        self.signal_w[pair] / (self.floor_w[pair] + interference_w)
    }

    /// The powers behind one pair's SINR in the last slot. `scene` must be that slot's, and those of its
    /// [`Scene::jammers`] that come after the first `n_jammers` are incumbents.
    pub fn link_budget(&self, scene: &Scene, n_jammers: usize, pair: usize) -> LinkBudget {
        let jammers = if self.leakage.reach() > 0 { &self.spread_jammers } else { scene.jammers };
        let scene = &Scene { jammers, ..*scene };
        let slot = &slot!(self, scene);
        let power_of = |senders: Range<usize>| dispatch!(self.set, simd => add_jamming::<_, true>(slot, pair / LANES, senders, splat(simd, 0.0))[pair % LANES]);
        LinkBudget {
            signal_w: self.signal_w[pair],
            mean_signal_w: self.snr_per_watt[pair] * scene.power_w[pair] * self.noise_w,
            noise_w: self.noise_w,
            pairs_w: self.interference_w[pair],
            jammers_w: power_of(0..n_jammers),
            incumbents_w: power_of(n_jammers..jammers.len()),
        }
    }
}

/// The power of all other pairs at one pair's receiver, on its channel.
#[inline(always)]
fn interference_from_all_w<S: Simd>(simd: S, slot: &Slot, pair: usize) -> f32 {
    let scene = slot.scene;
    let to = Points::splat(simd, scene.rx.get(pair));
    let hearer = scene.hearer_tags(Words::splat(simd, pair as u32));
    let own_channel = Words::splat(simd, scene.channel[pair]);
    let mut blocks = scene.channel.blocks().iter().enumerate();
    let mut total_w = splat(simd, 0.0);
    while blocks.len() > 0 {
        // Few pairs interfere, so they are listed first, and their links are then worked out in full blocks.
        let (mut listed, mut n_listed) = ([0; 4 * LANES], 0);
        while n_listed <= listed.len() - LANES
            && let Some((block, channels)) = blocks.next()
        {
            let senders = count_from(simd, block * LANES);
            let is_other = senders.simd_ne(pair as u32) & senders.simd_lt(scene.n_pairs() as u32);
            let interferes = slot.leakage.are_near(load_words(simd, channels), own_channel) & is_other;
            listed[n_listed..][..LANES].copy_from_slice(senders.compress(interferes).as_array());
            n_listed += interferes.to_bitmask().count_ones() as usize;
        }
        for (at, senders) in listed.as_chunks().0[..n_listed.div_ceil(LANES)].iter().enumerate() {
            let channels = load_words(simd, &gather(scene.channel, senders));
            let tag = slot.pair_tags(load_words(simd, senders), channels) + hearer;
            let gain = slot.gain::<_, true>(scene.tx.gather(simd, senders), to, slot.level, tag);
            let power_w = load(simd, &gather(scene.power_w, senders)) * slot.leakage.lanes(channels, own_channel);
            let is_listed = count_from(simd, at * LANES).simd_lt(n_listed as u32);
            total_w = is_listed.select(gain.mul_add(power_w, total_w), total_w);
        }
    }
    total_w.reduce_sum()
}

/// Each pair's own signal and mean SNR, and the noise and jamming at its receiver.
#[inline(always)]
fn own_links<S: Simd, const PARTS: bool>(
    simd: S,
    slot: &Slot,
    noise_w: f32,
    blocks: Range<usize>,
    outputs: [&mut [Block]; 3],
) {
    let scene = slot.scene;
    let [signal_w, snr_per_watt, floor_w] = outputs;
    for (at, block) in blocks.enumerate() {
        let pairs = count_from(simd, block * LANES);
        let to = scene.rx.load(simd, block);
        // Every link that is worked out here is on the receiver's channel.
        let channels = load_words(simd, &scene.channel.blocks()[block]);
        let hearer = scene.hearer_tags(pairs) + slot.medium.channel_tags(channels);
        let own = slot.link::<_, PARTS>(scene.tx.load(simd, block), to, slot.level);
        let power_w = load(simd, &scene.power_w.blocks()[block]);
        signal_w[at] = (slot.faded::<_, PARTS>(own, scene.sender_tags(pairs) + hearer) * power_w).to_array();
        snr_per_watt[at] = (own.mean() * noise_w.recip()).to_array();
        floor_w[at] = add_jamming::<_, PARTS>(slot, block, 0..scene.jammers.len(), splat(simd, noise_w)).to_array();
    }
}

/// Adds what some of the scene's jammers put on the channel of each receiver in a block.
#[inline(always)]
fn add_jamming<S: Simd, const PARTS: bool>(
    slot: &Slot,
    block: usize,
    jammers: Range<usize>,
    mut total_w: Floats<S>,
) -> Floats<S> {
    let simd = total_w.simd;
    let scene = slot.scene;
    let channels = &scene.channel.blocks()[block];
    let to = scene.rx.load(simd, block);
    let hearer =
        scene.hearer_tags(count_from(simd, block * LANES)) + slot.medium.channel_tags(load_words(simd, channels));
    for jammer_idx in jammers {
        let jammer = &scene.jammers[jammer_idx];
        let share = load(simd, &gather(&jammer.share, channels));
        if share.simd_gt(0.0).any_true() {
            let level = slot.level && jammer.position.z == to[2][0];
            let tag = scene.sender_tags(Words::splat(simd, (scene.n_pairs() + jammer_idx) as u32)) + hearer;
            let gain = slot.gain::<_, PARTS>(Points::splat(simd, jammer.position), to, level, tag);
            total_w = (gain * share).mul_add(jammer.power_w, total_w);
        }
    }
    total_w
}
