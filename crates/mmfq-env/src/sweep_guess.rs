//! Guesses a sweep's stride from the jamming that was sensed.

/// Hops that are studied in each episode; the guess has long settled by then.
const HOPS_STUDIED: usize = 48;
/// Released channels that vote in one hop, which bounds the cost under very wide jammers.
const MAX_VOTERS: usize = 64;

/// Each channel that a hop released votes for the distance to each channel that the hop covered.
#[derive(Clone, Default)]
pub struct SweepGuess {
    before: Vec<u8>,
    votes: Vec<u32>,
    hops: usize,
    stride: Option<usize>,
}

impl SweepGuess {
    /// The memory that one guess holds.
    pub fn bytes(n_channels: usize) -> usize {
        size_of::<Self>() + 5 * n_channels
    }

    /// Takes one slot's sensing, and gives the likeliest stride once there has been a hop.
    pub fn update(&mut self, jammed: &[u8], is_first: bool) -> Option<usize> {
        let n_channels = jammed.len();
        if is_first || self.before.len() != n_channels {
            *self = Self { before: jammed.to_vec(), votes: vec![0; n_channels], hops: 0, stride: None };
        }
        if self.hops < HOPS_STUDIED && self.before != jammed {
            let changed =
                |now: u8| (0..n_channels).filter(|&at| jammed[at] == now && self.before[at] != now).collect::<Vec<_>>();
            let (released, covered) = (changed(0), changed(1));
            for from in released.iter().step_by(released.len().div_ceil(MAX_VOTERS).max(1)) {
                covered.iter().for_each(|to| self.votes[(to + n_channels - from) % n_channels] += 1);
            }
            self.stride =
                (0..n_channels).rev().max_by_key(|&stride| self.votes[stride]).filter(|&stride| self.votes[stride] > 0);
            self.before.copy_from_slice(jammed);
            self.hops += 1;
        }
        self.stride
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Action, Episode, Scenario, World};

    #[test]
    fn finds_the_stride_of_two_sweeps_from_sensing_alone() {
        for (width, stride, want) in [(1, 1, 1), (10, 10, 10), (3, -7, 73)] {
            let changes = [format!("jammers.width_channels={width}"), format!("jammers.stride_channels={stride}")];
            let mut world = World::new(&Scenario::load("paper", &[&changes[0], &changes[1]]).unwrap());
            let mut guess = SweepGuess::default();
            let mut right = 0;
            for episode in 0..20 {
                assert_eq!(guess.update(world.reset(0, Episode::training(episode)).jammed(0), true), None);
                let strides = (0..60).map(|_| {
                    world.step(&[Action::default(); 100]).unwrap();
                    guess.update(world.observation().jammed(0), false)
                });
                right += usize::from(strides.fold(None, |_, last| last) == Some(want));
            }
            // Two wide jammers that touch look like one wider jammer, which can mislead.
            assert!(right >= 16, "width {width}: right in {right} of 20 episodes");
        }
    }
}
