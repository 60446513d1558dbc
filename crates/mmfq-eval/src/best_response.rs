//! How far a policy is from a Nash equilibrium: what one pair gains by learning to answer it.

use mmfq_env::{
    Action, Episode, Needs, Observation, Outcome, Policy, PolicyError, Purpose, Scenario, Split, Stream, World, stream,
};
use mmfq_qnet::{AdaptSettings, Algorithm, BuiltIn, Learner, QLearner, Sharing, TrainSettings, learn_episode};

use crate::{Error, Watch};

/// Keeps the deviator's episodes apart from any that the policy itself learned on.
const FIRST_EPISODE: u64 = 1 << 32;

/// A fixed policy, but for the first pair.
struct Deviation<'a> {
    others: &'a mut dyn Policy,
    deviator: QLearner,
    rng: Stream,
}

impl Deviation<'_> {
    /// The deviator has a stream of its own, so the others draw the same numbers with and without it.
    fn overrule(&mut self, observation: &Observation, actions: &mut [Action]) -> Result<(), PolicyError> {
        actions[0] = observation.last_action(0);
        self.deviator.act(observation, &mut self.rng, actions)
    }
}

impl Policy for Deviation<'_> {
    fn act(&mut self, observation: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        self.others.act(observation, rng, actions).and_then(|()| self.overrule(observation, actions))
    }

    fn learns_while_scored(&self) -> bool {
        self.others.learns_while_scored()
    }

    fn learn_while_scored(&mut self, outcome: &Outcome, next: &Observation) -> Result<(), PolicyError> {
        self.others.learn_while_scored(outcome, next)
    }

    fn needs(&self) -> Needs {
        self.others.needs()
    }

    fn plan(
        &mut self,
        world: &World,
        rng: &mut Stream,
        actions: &mut [Action],
        watch: &dyn Watch,
    ) -> Result<(), PolicyError> {
        self.others.plan(world, rng, actions, watch).and_then(|()| self.overrule(world.observation(), actions))
    }
}

impl Learner for Deviation<'_> {
    fn learn(&mut self, outcome: &Outcome, next: &Observation) -> Result<(), PolicyError> {
        self.deviator.learn(outcome, next)
    }
}

/// The first pair learns for `episodes` episodes while the others keep `policy`. The result is its reward less what it
/// earned under `policy`, on as many held-out episodes. A better learner might gain more, so this is a lower bound.
///
/// # Errors
///
/// If the policy fails, or the watch stops the job.
pub fn gain(
    policy: &mut dyn Policy,
    scenario: &Scenario,
    seed: u64,
    episodes: u64,
    watch: &dyn Watch,
) -> Result<f64, Error> {
    // Its world stands still, so it can remember far back and needs no inertia. A short horizon learns more from
    // little data.
    let train = TrainSettings {
        discount: 0.5,
        batch_size: 64,
        replay_slots: 20_000,
        reconsider_start: 1.0,
        reconsider_end: 1.0,
        temperature_end: 0.005,
        ..TrainSettings::defaults(Algorithm::Mfq, Sharing::Shared)
    };
    let recipe = BuiltIn::new(train.clone(), AdaptSettings::defaults(&train))?;
    let episode = |index: u64| Episode { split: Split::Adaptation, index: FIRST_EPISODE + index };
    let deviator = recipe.lone_learner(scenario, stream(seed, Purpose::Learner, episode(0)))?;
    let mut deviation = Deviation { others: policy, deviator, rng: stream(seed, Purpose::Statistics, episode(0)) };
    let mut world = World::new(scenario);
    for index in 0..episodes {
        learn_episode(&mut world, &mut deviation, seed, episode(index), watch)?;
    }
    deviation.deviator.freeze();
    let mut first_pairs_reward = |policy: &mut dyn Policy| {
        let mut total = 0.0;
        for index in 0..episodes {
            world.play_watched(policy, seed, Episode::evaluation(index), watch, |_, world| {
                total += f64::from(world.outcome().reward[0]);
                Ok(())
            })?;
        }
        Ok::<_, Error>(total / (episodes as f64 * scenario.episode.slots as f64))
    };
    Ok(first_pairs_reward(&mut deviation)? - first_pairs_reward(deviation.others)?)
}
