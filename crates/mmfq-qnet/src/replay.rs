//! The last slots' rows, actions and rewards, and batches drawn from them.

use mmfq_env::{Rng, Stream};
use serde::{Deserialize, Serialize};

/// Transitions, with one entry in each field for each.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The rows that the policy chose from.
    pub before: Vec<u32>,
    /// The numbers of the actions taken.
    pub actions: Vec<u32>,
    /// The rewards.
    pub rewards: Vec<f32>,
    /// The rows that followed.
    pub after: Vec<u32>,
}

/// One slot of the recorded pairs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Frame {
    rows: Vec<u32>,
    /// Empty in the frame that holds an episode's last observation.
    actions: Vec<u32>,
    rewards: Vec<f32>,
}

/// A ring of frames. Each observation is stored once; a transition is a frame that acted and the frame after it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Replay {
    row_len: usize,
    /// One pair in this many is recorded.
    pair_stride: usize,
    capacity: usize,
    frames: Vec<Frame>,
    newest: usize,
}

impl Replay {
    pub fn new(row_len: usize, pair_stride: usize, slots: usize) -> Self {
        Self { row_len, pair_stride, capacity: slots + 1, frames: Vec::new(), newest: slots }
    }

    /// Begins a frame with every pair's rows and actions.
    pub fn push(&mut self, rows: &[u32], actions: &[u32]) {
        self.newest = (self.newest + 1) % self.capacity;
        if self.newest == self.frames.len() {
            self.frames.push(Frame::default());
        }
        let frame = &mut self.frames[self.newest];
        keep(&mut frame.rows, rows, self.row_len, self.pair_stride);
        keep(&mut frame.actions, actions, 1, self.pair_stride);
        frame.rewards.clear();
    }

    /// Completes the newest frame with every pair's reward.
    pub fn reward(&mut self, rewards: &[f32]) {
        if let Some(frame) = self.frames.get_mut(self.newest) {
            keep(&mut frame.rewards, rewards, 1, self.pair_stride);
        }
    }

    /// Forgets the newest frame's action, because the observation that followed it was never stored.
    pub fn break_off(&mut self) {
        self.reward(&[]);
    }

    /// Whether there is a transition to draw.
    pub fn is_ready(&self) -> bool {
        self.frames.iter().enumerate().any(|(at, frame)| at != self.newest && !frame.rewards.is_empty())
    }

    /// Draws `per_set` transitions for each of `n_sets` networks, with `centre` taken off the rewards. One network
    /// draws from all pairs, and several each from their own. There must be a transition to draw.
    pub fn sample(&self, n_sets: usize, per_set: usize, centre: f32, rng: &mut Stream, batch: &mut Batch) {
        let Batch { before, actions, rewards, after } = batch;
        let n_samples = n_sets * per_set;
        before.resize(n_samples * self.row_len, 0);
        after.resize(n_samples * self.row_len, 0);
        actions.resize(n_samples, 0);
        rewards.resize(n_samples, 0.0);
        let below = |bits: u32, bound: usize| ((u64::from(bits) * bound as u64) >> 32) as usize;
        let rows = before.chunks_exact_mut(self.row_len).zip(after.chunks_exact_mut(self.row_len));
        let sets = (0..n_sets).flat_map(|set| std::iter::repeat_n(set, per_set));
        for (((before, after), (action, reward)), set) in rows.zip(actions.iter_mut().zip(rewards)).zip(sets) {
            let (at, pair_bits) = loop {
                let bits = rng.next_u64();
                let at = below(bits as u32, self.frames.len());
                if at != self.newest && !self.frames[at].rewards.is_empty() {
                    break (at, (bits >> 32) as u32);
                }
            };
            let (now, then) = (&self.frames[at], &self.frames[if at + 1 == self.capacity { 0 } else { at + 1 }]);
            let pair = if n_sets == 1 { below(pair_bits, now.actions.len()) } else { set };
            before.copy_from_slice(&now.rows[pair * self.row_len..][..self.row_len]);
            after.copy_from_slice(&then.rows[pair * self.row_len..][..self.row_len]);
            (*action, *reward) = (now.actions[pair], now.rewards[pair] - centre);
        }
    }
}

/// Copies one item of `width` values in every `stride`.
fn keep<T: Copy>(kept: &mut Vec<T>, all: &[T], width: usize, stride: usize) {
    kept.clear();
    if stride == 1 {
        kept.extend_from_slice(all);
    } else {
        all.chunks_exact(width).step_by(stride).for_each(|item| kept.extend_from_slice(item));
    }
}
