//! A flight given as timed positions, and a swarm that flies some.

use std::fmt;
use std::sync::Arc;

use mmfq_simd::Points;
use nalgebra::{Point3, Vector3};
use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::{Area, Mobility};

/// Positions at rising times, joined by straight lines. Before the first and after the last it stands still.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "SavedTrack", try_from = "SavedTrack")]
pub struct Track {
    times_s: Vec<f64>,
    points: Vec<Point3<f64>>,
    repeats: bool,
}

impl Track {
    /// A track through some points, if there is one and the times do not fall. Two points at one time make a jump.
    pub fn new(timed_points: impl IntoIterator<Item = (f64, Point3<f64>)>) -> Option<Self> {
        let (times_s, points): (Vec<f64>, Vec<_>) = timed_points.into_iter().unzip();
        (!points.is_empty() && times_s.is_sorted()).then_some(Self { times_s, points, repeats: false })
    }

    /// The first and the last time.
    pub fn span_s(&self) -> (f64, f64) {
        (self.times_s[0], self.times_s[self.times_s.len() - 1])
    }

    /// The times and their points.
    pub fn iter(&self) -> impl Iterator<Item = (f64, Point3<f64>)> {
        self.times_s.iter().copied().zip(self.points.iter().copied())
    }

    /// The position at a time.
    pub fn at(&self, time_s: f64) -> Point3<f64> {
        let (first_s, last_s) = self.span_s();
        let time_s = if self.repeats && last_s > first_s {
            first_s + (time_s - first_s).rem_euclid(last_s - first_s)
        } else {
            time_s
        };
        let next = self.times_s.partition_point(|&known_s| known_s <= time_s);
        if next == 0 || next == self.points.len() {
            return self.points[next.saturating_sub(1)];
        }
        let share = (time_s - self.times_s[next - 1]) / (self.times_s[next] - self.times_s[next - 1]);
        self.points[next - 1] + (self.points[next] - self.points[next - 1]) * share
    }

    /// The least and the greatest coordinates between two times.
    pub fn bounds(&self, from_s: f64, to_s: f64) -> (Point3<f64>, Point3<f64>) {
        let inside = self
            .iter()
            .filter(|&(time_s, _)| self.repeats || (from_s..=to_s).contains(&time_s))
            .map(|(_, point)| point);
        inside
            .chain([self.at(to_s)])
            .fold((self.at(from_s), self.at(from_s)), |(low, high), point| (low.inf(&point), high.sup(&point)))
    }

    /// The same flight, later and elsewhere.
    pub fn shifted(mut self, later_s: f64, offset_m: Vector3<f64>) -> Self {
        self.times_s.iter_mut().for_each(|time_s| *time_s += later_s);
        self.points.iter_mut().for_each(|point| *point += offset_m);
        self
    }

    /// Makes it jump back to its start whenever it ends.
    pub fn repeating(self) -> Self {
        Self { repeats: true, ..self }
    }
}

impl fmt::Display for Track {
    /// Duration, extent and heights.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (first_s, last_s) = self.span_s();
        let start = self.points[0];
        let (low, high) = self.bounds(first_s, last_s);
        let moved = self.points[self.points.len() - 1] - start;
        let farthest_m = self.points.iter().map(|point| (point - start).xy().norm()).fold(0.0, f64::max);
        // Adding 0 turns -0 into 0.
        let tenths = |value: f64| (value * 10.0).round() / 10.0 + 0.0;
        let [eastward, northward] = [moved.x, moved.y].map(tenths);
        let east_or_west = if eastward < 0.0 { "west" } else { "east" };
        let north_or_south = if northward < 0.0 { "south" } else { "north" };
        write!(f, "{} s; ", tenths(last_s - first_s))?;
        write!(f, "x {} to {} m, ", tenths(low.x), tenths(high.x))?;
        write!(f, "y {} to {} m, ", tenths(low.y), tenths(high.y))?;
        write!(f, "height {} to {} m; ", tenths(low.z), tenths(high.z))?;
        write!(f, "up to {} m from its start, ", tenths(farthest_m))?;
        write!(f, "ending {} m {east_or_west} and {} m {north_or_south} of it", eastward.abs(), northward.abs())
    }
}

/// A track as plain data. It is read back through [`Track::new`], which checks the times.
#[derive(Serialize, Deserialize)]
struct SavedTrack {
    timed_points: Vec<(f64, [f64; 3])>,
    repeats: bool,
}

impl From<Track> for SavedTrack {
    fn from(track: Track) -> Self {
        let timed_points = track.iter().map(|(time_s, point)| (time_s, point.into())).collect();
        Self { timed_points, repeats: track.repeats }
    }
}

impl TryFrom<SavedTrack> for Track {
    type Error = &'static str;

    fn try_from(saved: SavedTrack) -> Result<Self, Self::Error> {
        let timed_points = saved.timed_points.into_iter().map(|(time_s, point)| (time_s, point.into()));
        let track = Self::new(timed_points).ok_or("a track needs a point, and times that do not fall")?;
        Ok(Self { repeats: saved.repeats, ..track })
    }
}

/// A swarm in which each drone flies its track from time 0, in every episode.
#[derive(Clone, Debug)]
pub struct TrackFlight {
    tracks: Vec<Arc<Track>>,
    steps: u64,
}

impl TrackFlight {
    /// One drone for each track.
    pub fn new(tracks: Vec<Arc<Track>>) -> Self {
        Self { tracks, steps: 0 }
    }

    fn place(&self, time_s: f64, drones: &mut Points) {
        self.tracks.iter().enumerate().for_each(|(drone, track)| drones.set(drone, track.at(time_s).cast()));
    }
}

impl Mobility for TrackFlight {
    fn start(&mut self, _: Area, _: &mut dyn Rng, drones: &mut Points) {
        self.steps = 0;
        self.place(0.0, drones);
    }

    fn advance(&mut self, _: Area, step_s: f64, _: &mut dyn Rng, drones: &mut Points) {
        self.steps += 1;
        self.place(self.steps as f64 * step_s, drones);
    }

    fn save(&self) -> Option<Vec<f64>> {
        Some(vec![self.steps as f64])
    }

    fn restore(&mut self, saved: &[f64]) {
        self.steps = saved.first().map_or(0, |&steps| steps as u64);
    }
}
