//! Pairs that learn when to do other than a policy tells them.

use std::sync::Arc;

use mmfq_env::{Action, Needs, Observation, Outcome, PolicyError, Scenario, Start, Stream};
use mmfq_qnet::{
    AdaptSettings, Agents, Algorithm, Architecture, Autograd, Deciders, InputShape, LearningSchedule, Moment,
    Numbering, Parts, Perception, QFunction, QLearning, RowFormat, Sharing, TrainSettings, candle, reward_scale,
};

/// When it is scored, a deviator keeps to the policy unless its Q promises this much more. Without a margin it would
/// follow every error of its Q, and lose to a policy that is already good.
const MARGIN: f32 = 0.01;
/// It draws among such actions if their Q is nearly equal. A pair does not see all that matters, and a strictly
/// greedy one would keep taking the same bad one of them.
const SCORED_TEMPERATURE: f32 = 0.005;
/// The others stand still, so replay reaches this far back, if it fits in so many bytes.
const REPLAY_SLOTS: usize = 20_000;
const REPLAY_BYTES: usize = 200_000_000;

/// A pair's features, and then the number of the action that the policy chose for it. That becomes one more input of
/// each action: whether it is that one. So a deviator can follow any policy, be it a rule, a network or the planner.
struct Advised(Arc<dyn RowFormat>);

impl RowFormat for Advised {
    fn shape(&self) -> InputShape {
        let shape = self.0.shape();
        InputShape { n_action_inputs: shape.n_action_inputs + 1, ..shape }
    }

    fn row_len(&self) -> usize {
        self.0.row_len() + 1
    }

    fn unpack(&self, row: &[u32], of_agent: &mut [f32], of_actions: &mut [f32]) {
        let (features, advice) = row.split_at(self.0.row_len());
        let (of_features, is_advised) = of_actions.split_at_mut(of_actions.len() - self.0.shape().n_actions);
        self.0.unpack(features, of_agent, of_features);
        is_advised[advice[0] as usize] = 1.0;
    }
}

/// Sets Q to 0 everywhere. No action then promises more than the policy's, so an untrained deviator is the policy.
fn make_indifferent(network: &mut Autograd) -> candle::Result<()> {
    let mut weights = network.weights()?;
    for part in network.weight_parts().iter().filter(|part| part.name.starts_with("output.")) {
        weights[part.offset..][..part.shape.iter().product()].fill(0.0);
    }
    network.set_weights(&weights)
}

/// One Q-network, which some pairs learn together.
pub(super) struct Deviators {
    learning: QLearning,
    /// Holds the averaged weights while they are scored.
    scored: Autograd,
    perception: Perception,
    numbering: Numbering,
    rows: Vec<u32>,
}

impl Deviators {
    /// For `n_deviators` pairs that will learn for `n_slots`. They sense power if the policy does, and else see what
    /// the paper's pairs see.
    pub fn new(
        scenario: &Scenario,
        of_policy: Needs,
        n_deviators: usize,
        n_slots: u64,
        mut rng: Stream,
    ) -> Result<Self, PolicyError> {
        let features = match of_policy {
            Needs { sensed_power: true, beacons: true, .. } => "coordinated",
            Needs { sensed_power: true, .. } => "extended",
            _ => "paper",
        };
        // A pair that does not reconsider takes the policy's advice.
        let mut train = TrainSettings {
            features: features.into(),
            discount: 0.8,
            reconsider_start: 0.5,
            reconsider_end: 0.7,
            temperature_end: 0.02,
            anneal_slots: n_slots / 2,
            ..TrainSettings::defaults(Algorithm::Mfq, Sharing::Shared)
        };
        let architecture = Architecture::new(train.clone(), &Parts::default())?;
        let perception = architecture.perception(scenario)?;
        let format = Arc::new(Advised(perception.format().clone()));
        train.replay_slots = (REPLAY_BYTES / (4 * format.row_len() * n_deviators)).clamp(1, REPLAY_SLOTS);
        let mut network =
            || Autograd::new(architecture.network(), format.clone(), &train, 1, &mut rng).map_err(PolicyError::other);
        let (mut learned, scored) = (network()?, network()?);
        make_indifferent(&mut learned).map_err(PolicyError::other)?;
        let schedule = LearningSchedule::new(&train, &AdaptSettings::defaults(&train), Start::Fresh);
        let agents = Agents { n_choosing: n_deviators, recording_stride: 1, reward_scale: reward_scale(scenario) };
        Ok(Self {
            learning: QLearning::new(Box::new(learned), &train, schedule, agents, rng),
            scored,
            perception,
            numbering: Numbering::dense(scenario.spectrum.channels),
            rows: Vec::new(),
        })
    }

    /// Makes the rows of some pairs, and gives the numbers of the actions that the policy chose for them.
    fn observe(
        &mut self,
        observation: &Observation,
        pairs: &[usize],
        advice: &[Action],
    ) -> Result<(Moment, Vec<u32>), PolicyError> {
        let moment = self.perception.observe(observation)?;
        let (all, len) = (self.perception.rows(), self.perception.format().row_len());
        let numbers: Vec<_> = pairs.iter().map(|&pair| self.numbering.number(advice[pair])).collect();
        self.rows.clear();
        for (&pair, &number) in pairs.iter().zip(&numbers) {
            self.rows.extend_from_slice(&all[pair * len..][..len]);
            self.rows.push(number);
        }
        Ok((moment, numbers))
    }

    /// Lets some pairs explore, in place of the actions that the policy chose.
    pub fn explore(
        &mut self,
        observation: &Observation,
        pairs: &[usize],
        rng: &mut Stream,
        actions: &mut [Action],
    ) -> Result<(), PolicyError> {
        let (moment, mut numbers) = self.observe(observation, pairs, actions)?;
        self.learning.act(&self.rows, moment, rng, &mut numbers)?;
        pairs.iter().zip(numbers).for_each(|(&pair, number)| actions[pair] = self.numbering.action(number));
        Ok(())
    }

    /// Learns from those pairs' rewards. An episode's last slot leads to no advice, so replay leaves that one out.
    pub fn learn(&mut self, outcome: &Outcome, pairs: &[usize]) -> Result<(), PolicyError> {
        self.learning.learn(&pairs.iter().map(|&pair| outcome.reward[pair]).collect::<Vec<_>>(), None)
    }

    /// Has [`Self::respond`] use what has been learned so far.
    pub fn take_stock(&mut self) -> Result<(), PolicyError> {
        self.scored.set_weights(&self.learning.averaged_weights()?).map_err(PolicyError::other)
    }

    /// Gives one pair its best action, if that beats the policy's by the margin.
    pub fn respond(
        &mut self,
        observation: &Observation,
        pair: usize,
        rng: &mut Stream,
        actions: &mut [Action],
    ) -> Result<(), PolicyError> {
        let (_, advice) = self.observe(observation, &[pair], actions)?;
        let mut scores = self.scored.scores(&self.rows).map_err(PolicyError::other)?;
        let to_beat = scores[advice[0] as usize] + MARGIN;
        if !scores.iter().any(|&score| score > to_beat) {
            return Ok(());
        }
        scores.iter_mut().filter(|score| **score <= to_beat).for_each(|score| *score = f32::NEG_INFINITY);
        let mut alone = Deciders::default();
        alone.draw(1, 1.0, rng);
        actions[pair] = self.numbering.action(alone.pick(&scores, scores.len(), SCORED_TEMPERATURE)[0]);
        Ok(())
    }
}
