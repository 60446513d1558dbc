//! The one loop that plays a policy through an episode. Learning, scoring and recording are its observers.

use std::ops::ControlFlow;

use super::World;
use crate::{Action, Episode, Metrics, Outcome, Policy, PolicyError, Tally, Unwatched, Watch};

impl World {
    /// Lets a policy choose, with the episode's policy stream, and plays the slot.
    ///
    /// # Errors
    ///
    /// The policy's error, or a [`crate::StepError`].
    pub fn step_with<P: Policy + ?Sized>(&mut self, policy: &mut P) -> Result<&Outcome, PolicyError> {
        self.step_watched(policy, &Unwatched)
    }

    fn step_watched<P: Policy + ?Sized>(&mut self, policy: &mut P, watch: &dyn Watch) -> Result<&Outcome, PolicyError> {
        let mut actions = std::mem::take(&mut self.actions);
        let last = self.swarm.channel.iter().zip(self.swarm.power_level.iter());
        for (action, (&channel, &level)) in actions.iter_mut().zip(last) {
            *action = Action { channel: channel as usize, power_level: level as usize };
        }
        // A central policy borrows the whole world, so it draws from a copy of its stream.
        let mut rng = self.streams.policy.clone();
        let chosen = match self.needs.true_state {
            true => policy.plan(self, &mut rng, &mut actions, watch),
            false => policy.act(&self.observation, &mut rng, &mut actions),
        };
        self.streams.policy = rng;
        let played = chosen.and_then(|()| Ok(self.step(&actions).map(drop)?));
        self.actions = actions;
        played.map(|()| &self.outcome)
    }

    /// Plays on until the episode ends, or until the observer breaks off, and says which. After each slot the tally
    /// counts it, the observer sees it, and the watch is told of it.
    ///
    /// # Errors
    ///
    /// As [`Self::step_with`], the observer's error, or [`crate::Stopped`].
    pub fn play_on<P: Policy + ?Sized>(
        &mut self,
        policy: &mut P,
        tally: &mut Tally,
        watch: &dyn Watch,
        mut observer: impl FnMut(&mut P, &Self) -> Result<ControlFlow<()>, PolicyError>,
    ) -> Result<ControlFlow<()>, PolicyError> {
        while !self.observation.is_last() {
            self.step_watched(policy, watch)?;
            tally.add(self);
            if policy.learns_while_scored() {
                policy.learn_while_scored(&self.outcome, &self.observation)?;
            }
            let flow = observer(policy, self)?;
            watch.advance(1);
            watch.check()?;
            if flow.is_break() {
                return Ok(flow);
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Resets the world for a policy, and [plays on](Self::play_on) to the episode's end.
    ///
    /// # Errors
    ///
    /// As [`Self::play_on`].
    pub fn play_watched<P: Policy + ?Sized>(
        &mut self,
        policy: &mut P,
        seed: u64,
        episode: Episode,
        watch: &dyn Watch,
        mut observer: impl FnMut(&mut P, &Self) -> Result<(), PolicyError>,
    ) -> Result<Tally, PolicyError> {
        let _span = episode.span().entered();
        self.reset_for(policy.needs(), seed, episode);
        let mut tally = Tally::default();
        let to_the_end = |policy: &mut P, world: &Self| observer(policy, world).map(ControlFlow::Continue);
        let _ = self.play_on(policy, &mut tally, watch, to_the_end)?;
        tally.log();
        Ok(tally)
    }

    /// Plays a whole episode, and calls `after_slot` after each scored slot.
    ///
    /// # Errors
    ///
    /// As [`Self::step_with`], or the error that `after_slot` returns.
    pub fn play<P: Policy + ?Sized>(
        &mut self,
        policy: &mut P,
        seed: u64,
        episode: Episode,
        mut after_slot: impl FnMut(&Self) -> Result<(), PolicyError>,
    ) -> Result<Metrics, PolicyError> {
        Ok(self.play_watched(policy, seed, episode, &Unwatched, |_, world| after_slot(world))?.means())
    }
}
