//! Sensed power in a large, level swarm, at a cost that grows as pairs × log pairs.
//!
//! The receivers are halved again and again. A transmitter that is far from a region is worked out at just the region's
//! sixteen nodes, and the logarithm of all such power is interpolated from there. Near ones are passed on to the
//! halves, and in the end are worked out at each receiver. Beacons stay exact: one is settled for a whole region only if
//! all of it, or none of it, is in range.

use mmfq_simd::math::{exp2, log2};
use mmfq_simd::{Column, dispatch, prelude::*};

use super::region::{Place, Region};
use super::sensing::Sensing;
use super::tally::Tally;
use crate::Medium;

/// A region with up to this many receivers is not halved.
const LEAF_RECEIVERS: usize = 4 * LANES;
/// Receivers that are worth handing to another thread.
const GRAIN_RECEIVERS: usize = 1024;
/// A transmitter is far from a region if it lies this many of its longer sides outside it, for each unit of the
/// path-loss exponent. A steeper law makes a less smooth field.
const FAR_SIDES_PER_EXPONENT: f32 = 0.17;
const LEAST_FAR_SIDES: f32 = 0.4;
/// The log₂ of a power in watts that stands for none. It is far below any noise.
const NO_POWER: f32 = -100.0;

struct Receiver<'a> {
    pair: u32,
    place: Place,
    /// Its row in each plane.
    rows: [&'a mut [Block]; 3],
}

#[derive(Clone, Copy)]
struct Sender {
    pair: u32,
    channel: u32,
    place: Place,
    /// Where its own receiver is, which must not sense it.
    own_receiver: Place,
    power_w: f32,
    /// Its beacon is heard at squared distances below this.
    reach_squared: f32,
    report: f32,
}

/// All senders, as one region knows them.
struct View {
    region: Region,
    /// log₂ of the far senders' power at the nodes, in a block for each channel.
    log2_far_w: Column,
    /// For each channel, the beacons that all of the region hears, and the sum of their reports.
    heard: Vec<[f32; 2]>,
    /// The senders whose power is still to be added.
    near: Vec<Sender>,
    /// Those whose beacons may be heard in only a part of the region.
    on_edge: Vec<Sender>,
}

pub(super) fn sense(sensing: Sensing, planes: [&mut [Block]; 3]) {
    let Sensing { slot, noise_w, beacons } = sensing;
    let scene = slot.scene;
    let mut rows = planes.map(|plane| plane.chunks_exact_mut(sensing.row_len() / LANES));
    let mut receivers = Vec::with_capacity(scene.n_pairs());
    let mut senders = Vec::with_capacity(scene.n_pairs());
    for (pair, (tx, rx)) in scene.tx.iter().zip(scene.rx.iter()).enumerate() {
        let rows = rows.each_mut().map(|rows| rows.next().unwrap_or_default());
        receivers.push(Receiver { pair: pair as u32, place: [rx.x, rx.y], rows });
        let power_w = scene.power_w[pair];
        if power_w > 0.0 {
            let least_gain = beacons.map(|beacons| beacons.least_snr * noise_w / power_w);
            senders.push(Sender {
                pair: pair as u32,
                channel: scene.channel[pair],
                place: [tx.x, tx.y],
                own_receiver: [rx.x, rx.y],
                power_w,
                reach_squared: least_gain.map_or(0.0, |gain| slot.medium.level_range_squared(gain)),
                report: beacons.map_or(0.0, |beacons| beacons.reports[pair]),
            });
        }
    }
    let whole = View {
        region: region_of(&receivers),
        log2_far_w: Column::filled(sensing.row_len() * LANES, NO_POWER),
        heard: vec![[0.0; 2]; sensing.row_len()],
        on_edge: if beacons.is_some() { senders.clone() } else { Vec::new() },
        near: senders,
    };
    descend(sensing, &whole, &mut receivers);
}

fn region_of(receivers: &[Receiver]) -> Region {
    Region::around(receivers.iter().map(|receiver| receiver.place))
}

/// Writes the rows of the receivers in a view's region.
fn descend(sensing: Sensing, view: &View, receivers: &mut [Receiver]) {
    let set = sensing.slot.set;
    if receivers.len() <= LEAF_RECEIVERS {
        return Tally::with(sensing, |tally| {
            dispatch!(set, simd => for receivers in receivers.chunks_mut(LANES) {
                view.write_rows(simd, sensing, tally, receivers);
            });
        });
    }
    let is_large = receivers.len() > GRAIN_RECEIVERS;
    let (axis, half) = (view.region.longer_axis(), (receivers.len() / 2).next_multiple_of(LEAF_RECEIVERS));
    receivers.select_nth_unstable_by(half, |a, b| a.place[axis].total_cmp(&b.place[axis]));
    let (first, second) = receivers.split_at_mut(half);
    let descend_to = |part: &mut [Receiver]| {
        let view = dispatch!(set, simd => view.narrowed(simd, sensing.slot.medium, region_of(part)));
        descend(sensing, &view, part);
    };
    if is_large {
        rayon::join(|| descend_to(first), || descend_to(second));
    } else {
        descend_to(first);
        descend_to(second);
    }
}

impl View {
    /// The view from a region within this one's.
    #[inline(always)]
    fn narrowed<S: Simd>(&self, simd: S, medium: &Medium, region: Region) -> Self {
        let nodes = region.nodes(simd);
        let mut far_w = Column::zeros(self.log2_far_w.len());
        let tally = far_w.blocks_mut();
        self.interpolate(simd, nodes, tally);

        let far_sides = (FAR_SIDES_PER_EXPONENT * medium.exponent()).max(LEAST_FAR_SIDES);
        let far_squared = (far_sides * region.side_m(region.longer_axis())).powi(2);
        let mut near = Vec::with_capacity(self.near.len());
        for senders in self.near.chunks(LANES) {
            let [nearest, _] = region.ranges_squared(places(simd, senders, |sender| sender.place));
            let is_far = (nearest.simd_ge(far_squared) & are_strangers(simd, &region, senders)).to_bitmask();
            near.extend(chosen(senders, !is_far));
            for sender in chosen(senders, is_far) {
                let total_w = &mut tally[sender.channel as usize];
                *total_w = sender.gain(medium, nodes).mul_add(sender.power_w, load(simd, total_w)).to_array();
            }
        }
        for power in tally {
            *power = log2(load(simd, power).max(NO_POWER.exp2())).to_array();
        }

        let mut heard = self.heard.clone();
        let mut on_edge = Vec::with_capacity(self.on_edge.len());
        for senders in self.on_edge.chunks(LANES) {
            let [nearest, farthest] = region.ranges_squared(places(simd, senders, |sender| sender.place));
            let reach_squared = lanes(simd, senders, |sender| sender.reach_squared);
            let all_hear = (farthest.simd_lt(reach_squared) & are_strangers(simd, &region, senders)).to_bitmask();
            on_edge.extend(chosen(senders, nearest.simd_lt(reach_squared).to_bitmask() & !all_hear));
            for sender in chosen(senders, all_hear) {
                let [beacons, reports] = &mut heard[sender.channel as usize];
                *beacons += 1.0;
                *reports += sender.report;
            }
        }
        Self { region, log2_far_w: far_w, heard, near, on_edge }
    }

    /// Writes the far senders' power at some places, in a block for each channel.
    #[inline(always)]
    fn interpolate<S: Simd>(&self, simd: S, places: [Floats<S>; 2], power_w: &mut [Block]) {
        let weights = self.region.weights(places);
        for (power_w, at_nodes) in power_w.iter_mut().zip(self.log2_far_w.blocks()) {
            if at_nodes[0] <= NO_POWER {
                *power_w = [0.0; LANES];
                continue;
            }
            // The weights add up to 1, and differences from one node round less than the logarithms themselves.
            let rises = (load(simd, at_nodes) - at_nodes[0]).to_array();
            let mut sums = [splat(simd, at_nodes[0]), splat(simd, 0.0)];
            for node in 1..LANES {
                sums[node % 2] = weights[node].mul_add(rises[node], sums[node % 2]);
            }
            *power_w = exp2(sums[0] + sums[1]).to_array();
        }
    }

    /// Writes the rows of up to a block of receivers.
    #[inline(always)]
    fn write_rows<S: Simd>(&self, simd: S, sensing: Sensing, tally: &mut Tally, receivers: &mut [Receiver]) {
        let to = places(simd, receivers, |receiver| receiver.place);
        let pairs = lanes(simd, receivers, |receiver| f32::from_bits(receiver.pair)).to_bits();
        self.interpolate(simd, to, tally.power_w);
        for sender in &self.near {
            let total_w = &mut tally.power_w[sender.channel as usize];
            let before = load(simd, total_w);
            let after = sender.gain(sensing.slot.medium, to).mul_add(sender.power_w, before);
            *total_w = pairs.simd_eq(sender.pair).select(before, after).to_array();
        }
        if sensing.beacons.is_some() {
            for (channel, &[beacons, reports]) in self.heard.iter().enumerate() {
                (tally.beacons[channel], tally.reports[channel]) = ([beacons; LANES], [reports; LANES]);
            }
            for sender in &self.on_edge {
                let is_heard = sender.range_squared(to).simd_lt(sender.reach_squared) & pairs.simd_ne(sender.pair);
                tally.hear(simd, is_heard, sender.channel as usize, sender.report);
            }
        }
        tally.finish(
            simd,
            sensing,
            #[inline(always)]
            |plane, lane, at, values| {
                if let Some(receiver) = receivers.get_mut(lane) {
                    receiver.rows[plane][at] = values;
                }
            },
        );
    }
}

impl Sender {
    #[inline(always)]
    fn range_squared<S: Simd>(&self, to: [Floats<S>; 2]) -> Floats<S> {
        let (east, north) = (to[0] - self.place[0], to[1] - self.place[1]);
        east.mul_add(east, north * north)
    }

    #[inline(always)]
    fn gain<S: Simd>(&self, medium: &Medium, to: [Floats<S>; 2]) -> Floats<S> {
        medium.level_link(self.range_squared(to)).mean()
    }
}

/// Which senders have their own receiver outside a region.
#[inline(always)]
fn are_strangers<S: Simd>(simd: S, region: &Region, senders: &[Sender]) -> Mask<S> {
    region.ranges_squared(places(simd, senders, |sender| sender.own_receiver))[0].simd_gt(0.0)
}

/// A value of each of up to a block of items. The last fills any lanes that are left.
#[inline(always)]
fn lanes<S: Simd, T>(simd: S, items: &[T], value: impl Fn(&T) -> f32) -> Floats<S> {
    let mut block = [0.0; LANES];
    for (lane, in_lane) in block.iter_mut().enumerate() {
        *in_lane = value(&items[lane.min(items.len() - 1)]);
    }
    load(simd, &block)
}

#[inline(always)]
fn places<S: Simd, T>(simd: S, items: &[T], place: impl Fn(&T) -> Place) -> [Floats<S>; 2] {
    [lanes(simd, items, |item| place(item)[0]), lanes(simd, items, |item| place(item)[1])]
}

/// The senders whose bits are set.
#[inline(always)]
fn chosen(senders: &[Sender], mut bits: u64) -> impl Iterator<Item = &Sender> {
    std::iter::from_fn(move || {
        let lane = bits.trailing_zeros() as usize;
        bits &= bits.wrapping_sub(1);
        senders.get(lane)
    })
}
