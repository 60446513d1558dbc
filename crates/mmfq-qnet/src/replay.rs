//! The last slots' rows, actions and rewards, and batches drawn from them.

use mmfq_env::{Rng, Stream};
use serde::{Deserialize, Serialize};

/// Sequences of transitions, one after another. Without a memory each sequence is a single transition.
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
    /// For each sequence, how many of its transitions happened. One that meets the end of its episode or of the
    /// replay repeats its last transition from there on.
    pub lengths: Vec<usize>,
    /// The sequences come in teams of this many agents, which share their slots. It is 1 unless there is a mixer.
    pub team_size: usize,
}

impl Batch {
    /// The transitions in each sequence.
    pub fn sequence_slots(&self) -> usize {
        self.actions.len() / self.lengths.len()
    }

    /// Whether a transition happened, and is not just filling its sequence up.
    pub fn has_happened(&self, transition: usize) -> bool {
        let slots = self.sequence_slots();
        transition % slots < self.lengths[transition / slots]
    }
}

/// One slot of the recorded agents.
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
    /// One agent in this many is recorded.
    agent_stride: usize,
    capacity: usize,
    frames: Vec<Frame>,
    newest: usize,
}

impl Replay {
    pub fn new(row_len: usize, agent_stride: usize, slots: usize) -> Self {
        Self { row_len, agent_stride, capacity: slots + 1, frames: Vec::new(), newest: slots }
    }

    pub fn clear(&mut self) {
        self.frames.clear();
        self.newest = self.capacity - 1;
    }

    /// Begins a frame with every agent's rows and actions.
    pub fn push(&mut self, rows: &[u32], actions: &[u32]) {
        self.newest = (self.newest + 1) % self.capacity;
        if self.newest == self.frames.len() {
            self.frames.push(Frame::default());
        }
        let frame = &mut self.frames[self.newest];
        keep(&mut frame.rows, rows, self.row_len, self.agent_stride);
        keep(&mut frame.actions, actions, 1, self.agent_stride);
        frame.rewards.clear();
    }

    /// Completes the newest frame with every agent's reward.
    pub fn reward(&mut self, rewards: &[f32]) {
        if let Some(frame) = self.frames.get_mut(self.newest) {
            keep(&mut frame.rewards, rewards, 1, self.agent_stride);
        }
    }

    /// Forgets the newest frame's action, because the observation that followed it was never stored.
    pub fn break_off(&mut self) {
        self.reward(&[]);
    }

    /// Whether a frame acted, and the frame after it is there.
    fn starts_a_transition(&self, frame: usize) -> bool {
        frame != self.newest && !self.frames[frame].rewards.is_empty()
    }

    fn after(&self, frame: usize) -> usize {
        if frame + 1 == self.capacity { 0 } else { frame + 1 }
    }

    /// Whether there is a transition to draw.
    pub fn is_ready(&self) -> bool {
        (0..self.frames.len()).any(|frame| self.starts_a_transition(frame))
    }

    /// Draws `n_sequences` of `slots` transitions for each of `n_networks`. One network draws from all agents, and
    /// several each from their own. There must be a transition to draw.
    pub fn sample(&self, n_networks: usize, n_sequences: usize, slots: usize, rng: &mut Stream, batch: &mut Batch) {
        self.make_room(batch, n_networks * n_sequences, slots, 1);
        let networks = (0..n_networks).flat_map(|network| std::iter::repeat_n(network, n_sequences));
        for (sequence, network) in networks.enumerate() {
            let (frame, any_agent) = self.draw_start(rng);
            self.copy_sequence(frame, if n_networks == 1 { any_agent } else { network }, slots, batch, sequence);
        }
    }

    /// Draws `n_teams` stretches of `slots` slots, each with a sequence for every recorded agent.
    pub fn sample_teams(&self, n_teams: usize, slots: usize, rng: &mut Stream, batch: &mut Batch) {
        let team_size = self.frames[self.newest].rows.len() / self.row_len;
        self.make_room(batch, n_teams * team_size, slots, team_size);
        for team in 0..n_teams {
            let (frame, _) = self.draw_start(rng);
            (0..team_size).for_each(|agent| self.copy_sequence(frame, agent, slots, batch, team * team_size + agent));
        }
    }

    fn make_room(&self, batch: &mut Batch, n_sequences: usize, slots: usize, team_size: usize) {
        batch.before.resize(n_sequences * slots * self.row_len, 0);
        batch.after.resize(n_sequences * slots * self.row_len, 0);
        batch.actions.resize(n_sequences * slots, 0);
        batch.rewards.resize(n_sequences * slots, 0.0);
        batch.lengths.resize(n_sequences, 1);
        batch.team_size = team_size;
    }

    #[inline(always)]
    fn copy_sequence(&self, mut frame: usize, agent: usize, slots: usize, batch: &mut Batch, sequence: usize) {
        self.copy_transition(frame, agent, batch, sequence * slots);
        let mut length = 1;
        for slot in 1..slots {
            if self.starts_a_transition(self.after(frame)) {
                frame = self.after(frame);
                length += 1;
            }
            self.copy_transition(frame, agent, batch, sequence * slots + slot);
        }
        batch.lengths[sequence] = length;
    }

    /// A frame that starts a transition, and one of its agents, each uniform.
    #[inline(always)]
    fn draw_start(&self, rng: &mut Stream) -> (usize, usize) {
        let below = |bits: u32, bound: usize| ((u64::from(bits) * bound as u64) >> 32) as usize;
        loop {
            let bits = rng.next_u64();
            let frame = below(bits as u32, self.frames.len());
            if self.starts_a_transition(frame) {
                return (frame, below((bits >> 32) as u32, self.frames[frame].actions.len()));
            }
        }
    }

    #[inline(always)]
    fn copy_transition(&self, frame: usize, agent: usize, batch: &mut Batch, place: usize) {
        let (now, then) = (&self.frames[frame], &self.frames[self.after(frame)]);
        let row = |at: usize| at * self.row_len..(at + 1) * self.row_len;
        batch.before[row(place)].copy_from_slice(&now.rows[row(agent)]);
        batch.after[row(place)].copy_from_slice(&then.rows[row(agent)]);
        batch.actions[place] = now.actions[agent];
        batch.rewards[place] = now.rewards[agent];
    }
}

fn keep<T: Copy>(kept: &mut Vec<T>, all: &[T], width: usize, stride: usize) {
    kept.clear();
    record(kept, all, width, stride);
}

/// Appends the `width` values of one agent in every `stride`.
pub fn record<T: Copy>(kept: &mut Vec<T>, all: &[T], width: usize, stride: usize) {
    if stride == 1 {
        kept.extend_from_slice(all);
    } else {
        all.chunks_exact(width).step_by(stride).for_each(|item| kept.extend_from_slice(item));
    }
}

#[cfg(test)]
mod tests {
    use mmfq_env::{Episode, Purpose, stream};

    use super::*;

    #[test]
    fn a_sequence_follows_one_agent_and_stops_at_the_end_of_its_episode_or_of_the_replay() {
        // A row is 1000 × agent + 10 × episode + slot. Episodes have four slots, and the ring has wrapped.
        let mut replay = Replay::new(1, 1, 11);
        for (episode, slot) in (0..3).flat_map(|episode| (0..=4).map(move |slot| (episode, slot))).take(13) {
            let row = 10 * episode + slot;
            replay.push(&[row, 1000 + row], if slot < 4 { &[0, 0] } else { &[] });
            replay.reward(if slot < 4 { &[0.0, 0.0] } else { &[] });
        }
        let mut batch = Batch::default();
        replay.sample(2, 200, 3, &mut stream(0, Purpose::Learner, Episode::training(0)), &mut batch);
        let mut starts = std::collections::BTreeSet::new();
        for (sequence, (before, after)) in batch.before.chunks(3).zip(batch.after.chunks(3)).enumerate() {
            let (start, last_slot) = (before[0], if before[0] % 1000 >= 20 { 2 } else { 4 });
            let length = (last_slot - start % 10).min(3);
            assert_eq!((start / 1000, batch.lengths[sequence]), (sequence as u32 / 200, length as usize));
            for slot in 0..3 {
                assert_eq!(batch.has_happened(3 * sequence + slot), (slot as u32) < length);
                let want = start + (slot as u32).min(length - 1);
                assert_eq!((before[slot], after[slot]), (want, want + 1));
            }
            starts.insert(start % 1000);
        }
        assert!(starts.into_iter().eq([1, 2, 3, 10, 11, 12, 13, 20, 21]));
    }
}
