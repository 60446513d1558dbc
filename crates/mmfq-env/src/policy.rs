//! What a channel-selection policy must do.

use crate::{Action, Needs, Observation, Outcome, PolicyError, Stream, Watch, World};

/// How much chance there is in a Boltzmann policy's choices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exploration {
    /// Actions are drawn in proportion to exp(Q / temperature); 0 is greedy.
    pub temperature: f32,
    /// A pair's chance to choose again in a slot.
    pub reconsider: f32,
}

/// Chooses every pair's action. A decentralised policy decides for each pair from that pair's part of the observation.
pub trait Policy: Send {
    /// Changes `actions`, which arrives holding each pair's last action.
    ///
    /// An episode starts when [`Observation::slot`] is 0. Draw from `rng` alone, so that a seed repeats its result.
    ///
    /// # Errors
    ///
    /// Any error ends the episode and is passed to its caller.
    fn act(&mut self, observation: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError>;

    /// The extras that this policy uses.
    fn needs(&self) -> Needs {
        Needs::default()
    }

    /// Whether it may read [`Observation::neighbours`] or the mean action. If not, an evaluation saves counting them.
    fn reads_neighbours(&self) -> bool {
        true
    }

    /// The settings that it now acts under, which an evaluation records, if it is a Boltzmann policy.
    fn exploration(&self) -> Option<Exploration> {
        None
    }

    /// How much each pair likes each action, the higher the more: (pairs, power levels, channels). For a Q-learner
    /// these are its Q-values. It may be asked before or after [`Self::act`] in a slot, or in its place.
    ///
    /// # Errors
    ///
    /// By default, always.
    fn scores(&mut self, _: &Observation) -> Result<Vec<f32>, PolicyError> {
        Err("this policy gives no scores".into())
    }

    /// Whether it is to be told of each outcome while it is scored, as a bandit is. Its scores are then marked so.
    fn learns_while_scored(&self) -> bool {
        false
    }

    /// Follows every [`Self::act`] if it [learns while it is scored](Self::learns_while_scored). Held-out episodes are
    /// independent only if it forgets, at each one's start, what it learned in the last.
    ///
    /// # Errors
    ///
    /// As [`Self::act`].
    fn learn_while_scored(&mut self, _: &Outcome, _next: &Observation) -> Result<(), PolicyError> {
        Ok(())
    }

    /// Takes the place of [`Self::act`] if [`Needs::true_state`] is set.
    ///
    /// # Errors
    ///
    /// As [`Self::act`].
    fn act_centrally(&mut self, world: &World, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        self.act(world.observation(), rng, actions)
    }

    /// [`Self::act_centrally`] for a policy that thinks so long over a slot that it should [`Watch::check`] meanwhile.
    ///
    /// # Errors
    ///
    /// As [`Self::act`].
    fn plan(
        &mut self,
        world: &World,
        rng: &mut Stream,
        actions: &mut [Action],
        _: &dyn Watch,
    ) -> Result<(), PolicyError> {
        self.act_centrally(world, rng, actions)
    }
}
