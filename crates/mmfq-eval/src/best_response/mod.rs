//! How far a policy is from a Nash equilibrium: what one pair gains by learning to answer it.

mod deviators;

use mmfq_env::{
    Action, Episode, Needs, Observation, Outcome, Policy, PolicyError, Purpose, Scenario, Split, Stream, Watch, World,
    stream,
};

use self::deviators::Deviators;

/// Keeps the deviators' episodes apart from any that the policy itself learned on.
const FIRST_EPISODE: u64 = 1 << 32;
/// One pair in this many deviates while they learn. More would change the game that they are to answer.
const PAIRS_PER_DEVIATOR: usize = 8;
const MAX_DEVIATORS: usize = 64;

/// A fixed policy, but for some pairs.
struct Deviation<'a> {
    others: &'a mut dyn Policy,
    deviators: Deviators,
    pairs: Vec<usize>,
    is_scored: bool,
    /// The deviators have a stream of their own, so the others draw the same numbers with and without them.
    rng: Stream,
}

impl Deviation<'_> {
    fn overrule(&mut self, observation: &Observation, actions: &mut [Action]) -> Result<(), PolicyError> {
        match self.is_scored {
            true => self.deviators.respond(observation, self.pairs[0], &mut self.rng, actions),
            false => self.deviators.explore(observation, &self.pairs, &mut self.rng, actions),
        }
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

/// The episodes of learning after which the gain is scored: a quarter of them, a half, and all.
fn stages(episodes: u64) -> Vec<u64> {
    let mut stages = vec![episodes.div_ceil(4), episodes.div_ceil(2), episodes];
    stages.dedup();
    stages
}

/// The episodes that [`gains`] plays in all.
pub fn episodes_played(episodes: u64) -> u64 {
    episodes * (2 + stages(episodes).len() as u64)
}

/// One pair's gain from deviating, by the slots that the deviators have learned for.
///
/// Some pairs learn together for `episodes` episodes while the others keep `policy`. Each is told what the policy would
/// have it do, and does just that until it has learned better, so the gain begins at 0. It is then scored on as many
/// held-out episodes, in each of which a single pair deviates: that pair's reward less what it earned under `policy`. A
/// better learner might gain more, so but for chance this is a lower bound.
///
/// # Errors
///
/// If the policy fails, or the watch stops the job.
pub fn gains(
    policy: &mut dyn Policy,
    scenario: &Scenario,
    seed: u64,
    episodes: u64,
    watch: &dyn Watch,
) -> Result<Vec<(u64, f64)>, PolicyError> {
    let (n_pairs, slots) = (scenario.swarm.pairs, scenario.episode.slots as u64);
    let mut world = World::new(scenario);
    // Groups of pairs may differ, so the pair that is scored moves evenly through the swarm.
    let scored_pair = |index: u64| ((2 * index + 1) * n_pairs as u64 / (2 * episodes)) as usize;
    let held_out = |world: &mut World, policy: &mut dyn Policy, index: u64| {
        let mut total = 0.0;
        world.play_watched(policy, seed, Episode::evaluation(index), watch, |_, world| {
            total += f64::from(world.outcome().reward[scored_pair(index)]);
            Ok(())
        })?;
        Ok::<_, PolicyError>(total / (episodes * slots) as f64)
    };
    let under_policy = (0..episodes).map(|index| held_out(&mut world, policy, index)).sum::<Result<f64, _>>()?;

    let episode = |index: u64| Episode { split: Split::Adaptation, index: FIRST_EPISODE + index };
    let n_deviators = n_pairs.div_ceil(PAIRS_PER_DEVIATOR).min(MAX_DEVIATORS);
    let of_learner = stream(seed, Purpose::Learner, episode(0));
    let deviators = Deviators::new(scenario, policy.needs(), n_deviators, episodes * slots, of_learner)?;
    let rng = stream(seed, Purpose::Statistics, episode(0));
    let mut deviation = Deviation { others: policy, deviators, pairs: Vec::new(), is_scored: false, rng };
    let mut gains = vec![(0, 0.0)];
    for index in 0..episodes {
        deviation.is_scored = false;
        deviation.pairs = (0..n_deviators).map(|at| (index as usize + at * n_pairs / n_deviators) % n_pairs).collect();
        world.play_watched(&mut deviation, seed, episode(index), watch, |deviation, world| {
            deviation.deviators.learn(world.outcome(), &deviation.pairs)
        })?;
        if stages(episodes).contains(&(index + 1)) {
            deviation.is_scored = true;
            deviation.deviators.take_stock()?;
            let mut deviating = 0.0;
            for index in 0..episodes {
                deviation.pairs = vec![scored_pair(index)];
                deviating += held_out(&mut world, &mut deviation, index)?;
            }
            gains.push(((index + 1) * slots, deviating - under_policy));
        }
    }
    Ok(gains)
}

/// The last of [`gains`].
///
/// # Errors
///
/// As [`gains`].
pub fn gain(
    policy: &mut dyn Policy,
    scenario: &Scenario,
    seed: u64,
    episodes: u64,
    watch: &dyn Watch,
) -> Result<f64, PolicyError> {
    Ok(gains(policy, scenario, seed, episodes, watch)?.last().map_or(0.0, |&(_, gain)| gain))
}
