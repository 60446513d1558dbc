//! Episodes in which a learner learns: one at a time, or several side by side.

use std::ops::ControlFlow;

use crate::{Action, Episode, Learner, Observation, Policy, PolicyError, Purpose, Stream, Tally, Watch, World, stream};

/// Plays one episode while learning.
///
/// # Errors
///
/// Whatever the learner returns, or [`crate::Stopped`].
pub fn learn_episode(
    world: &mut World,
    learner: &mut dyn Learner,
    seed: u64,
    episode: Episode,
    watch: &dyn Watch,
) -> Result<Tally, PolicyError> {
    learn_observed(world, learner, seed, episode, watch, |_, _| Ok(()))
}

/// [`learn_episode`] with an observer, which sees the learner after each slot, and the slots played so far.
///
/// # Errors
///
/// As [`learn_episode`], or the observer's error.
pub fn learn_observed(
    world: &mut World,
    learner: &mut dyn Learner,
    seed: u64,
    episode: Episode,
    watch: &dyn Watch,
    mut observer: impl FnMut(&dyn Learner, u64) -> Result<(), PolicyError>,
) -> Result<Tally, PolicyError> {
    world.play_watched(learner, seed, episode, watch, |learner, world| {
        learner.learn(world.outcome(), world.observation())?;
        observer(learner, world.observation().slot() as u64)
    })
}

/// Plays one episode in each world while learning, from episode `first` on. A [`crate::Batched`] learner plays them
/// side by side, and any other in turn.
///
/// # Errors
///
/// As [`learn_episode`].
pub fn learn_episodes(
    worlds: &mut [World],
    learner: &mut dyn Learner,
    seed: u64,
    first: Episode,
    watch: &dyn Watch,
) -> Result<Vec<Tally>, PolicyError> {
    let episodes = (0..).map(|offset: u64| Episode { index: first.index.wrapping_add(offset), ..first });
    let needs = learner.needs();
    let Some(batched) = learner.batched() else {
        let in_turn = worlds.iter_mut().zip(episodes);
        return in_turn.map(|(world, episode)| learn_episode(world, learner, seed, episode, watch)).collect();
    };
    let _span = tracing::info_span!("round", first_episode = first.index, worlds = worlds.len()).entered();
    let mut actions = Vec::new();
    for (world, episode) in worlds.iter_mut().zip(episodes.clone()) {
        let observation = world.reset_for(needs, seed, episode);
        actions.extend((0..observation.n_pairs()).map(|pair| observation.last_action(pair)));
    }
    let mut rng = stream(seed, Purpose::Policy, first);
    let mut tallies = vec![Tally::default(); worlds.len()];
    while worlds.first().is_some_and(|world| !world.observation().is_last()) {
        batched.act_in_all(&observations(worlds), &mut rng, &mut actions)?;
        let of_each_world = actions.chunks_exact(actions.len() / worlds.len());
        for ((world, tally), actions) in worlds.iter_mut().zip(&mut tallies).zip(of_each_world) {
            let _ = world.play_on(&mut Decided(actions), tally, watch, |_, _| Ok(ControlFlow::Break(())))?;
        }
        batched.learn_from_all(&worlds.iter().map(World::outcome).collect::<Vec<_>>(), &observations(worlds))?;
    }
    tallies.iter().zip(episodes).for_each(|(tally, episode)| episode.span().in_scope(|| tally.log()));
    Ok(tallies)
}

fn observations(worlds: &[World]) -> Vec<&Observation> {
    worlds.iter().map(World::observation).collect()
}

/// Plays actions that have been chosen already.
struct Decided<'a>(&'a [Action]);

impl Policy for Decided<'_> {
    fn act(&mut self, _: &Observation, _: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        actions.copy_from_slice(self.0);
        Ok(())
    }
}
