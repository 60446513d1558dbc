//! Local rules that learn nothing.

use mmfq_env::{Action, Observation, Policy, PolicyError, RngExt, Scenario, SettingsError, Stream, within};
use mmfq_simd::dispatch;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Listing, scores};

/// To `least-used`, jamming weighs as much as this many neighbours.
const JAMMING_COST: u32 = 100;
/// To `first-fit`, a neighbour weighs as much as this many places in the band.
const NEIGHBOUR_COST: u32 = 1000;

/// A rule that each pair follows by itself. As a policy it has the default [`RuleOptions`].
///
/// Its [scores](Policy::scores) are its costs, negated. They say where a pair goes if it moves; `least-used` and
/// `first-fit` also stay where they are by chance, and while they have nothing to send.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// Hops to any channel in every slot. No channel costs anything.
    Random,
    /// Keeps a channel until a packet fails. Unless one just did, every other channel costs 1.
    StayOnSuccess,
    /// Leaves a jammed or shared channel for the clear one with the fewest neighbours. A channel costs
    /// `neighbours + 100 × jammed`.
    LeastUsed,
    /// Takes about the lowest channel that no neighbour uses. It sits out jamming, since fleeing a sweep costs more in
    /// collisions than it saves. A channel costs `1000 × neighbours + its number`.
    FirstFit,
    /// Every pair sends on the same channel in every slot, and so drowns out the others at a listener. Every
    /// other channel costs 1.
    Constant,
}

/// A rule's `options.…` keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RuleOptions {
    /// The entry of `swarm.power_levels_db` that every pair sends at; 0 is full power, and one past the last is silence.
    pub power_level: usize,
    /// The channel of `constant`.
    pub channel: usize,
}

/// A rule with its options.
struct Configured {
    rule: Rule,
    options: RuleOptions,
}

impl Rule {
    /// Every rule.
    pub const ALL: [Self; 5] = [Self::Random, Self::StayOnSuccess, Self::LeastUsed, Self::FirstFit, Self::Constant];

    /// The name that users type.
    pub fn name(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::StayOnSuccess => "stay-on-success",
            Self::LeastUsed => "least-used",
            Self::FirstFit => "first-fit",
            Self::Constant => "constant",
        }
    }

    /// The rule under some options.
    ///
    /// # Errors
    ///
    /// If the scenario has no such power level or channel.
    pub fn with(self, options: RuleOptions, scenario: &Scenario) -> Result<impl Policy + use<>, SettingsError> {
        within("options.power_level", options.power_level, 0..=scenario.n_power_levels() - 1)?;
        within("options.channel", options.channel, 0..=scenario.spectrum.channels - 1)?;
        Ok(Configured { rule: self, options })
    }

    pub(crate) fn listing(self) -> Listing {
        let is_its_own = move |key: &str| key != "options.channel" || self == Self::Constant;
        Listing::with_keys(self.name(), is_its_own, move |options, scenario| self.with(options, scenario))
    }

    fn with_defaults(self) -> Configured {
        Configured { rule: self, options: RuleOptions::default() }
    }
}

impl Policy for Rule {
    fn act(&mut self, observation: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        self.with_defaults().act(observation, rng, actions)
    }

    fn scores(&mut self, observation: &Observation) -> Result<Vec<f32>, PolicyError> {
        self.with_defaults().scores(observation)
    }
}

impl Policy for Configured {
    fn act(&mut self, observation: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        // The compiler vectorises the searches over channels, for the instruction set that is picked here.
        dispatch!(_simd => self.choose(observation, rng, actions));
        Ok(())
    }

    fn scores(&mut self, observation: &Observation) -> Result<Vec<f32>, PolicyError> {
        let cost = |pair: usize, channel: usize| self.cost(observation, pair, channel) as f32;
        Ok(scores::from_costs(observation, self.options.power_level, cost))
    }
}

impl Configured {
    #[inline(always)]
    fn choose(&self, observation: &Observation, rng: &mut Stream, actions: &mut [Action]) {
        let Self { rule, options } = *self;
        for (pair, action) in actions.iter_mut().enumerate() {
            let own = action.channel;
            action.power_level = options.power_level;
            action.channel = match rule {
                Rule::StayOnSuccess if !observation.failed(pair) => own,
                Rule::LeastUsed | Rule::FirstFit if !observation.has_packets(pair) => own,
                Rule::Random | Rule::StayOnSuccess => rng.random_range(0..observation.n_channels() as u32) as usize,
                Rule::LeastUsed => least_used(own, observation.neighbours().of(pair), observation.jammed(pair), rng),
                Rule::FirstFit => first_fit(own, observation.neighbours().of(pair), rng),
                Rule::Constant => options.channel,
            };
        }
    }

    fn cost(&self, observation: &Observation, pair: usize, channel: usize) -> u32 {
        let n_neighbours = observation.neighbours().of(pair)[channel];
        let is_own = channel == observation.last_action(pair).channel;
        match self.rule {
            Rule::Random => 0,
            Rule::StayOnSuccess => u32::from(!observation.failed(pair) && !is_own),
            Rule::LeastUsed => least_used_cost(n_neighbours, observation.jammed(pair)[channel]),
            Rule::FirstFit => first_fit_cost(channel as u32, n_neighbours),
            Rule::Constant => u32::from(channel != self.options.channel),
        }
    }
}

/// A pair that shares its channel with a neighbour tosses a coin, so that the two do not leave together.
#[inline(always)]
fn gives_way(own: usize, counts: &[u16], rng: &mut Stream) -> bool {
    counts[own] > 0 && rng.random()
}

#[inline(always)]
fn least_used_cost(n_neighbours: u16, jammed: u8) -> u32 {
    u32::from(n_neighbours) + JAMMING_COST * u32::from(jammed)
}

/// A pair that is jammed or gives way draws one of the channels of least cost.
#[inline(always)]
fn least_used(own: usize, counts: &[u16], jammed: &[u8], rng: &mut Stream) -> usize {
    if jammed[own] == 0 && !gives_way(own, counts, rng) {
        return own;
    }
    let costs = || counts.iter().zip(jammed).map(|(&count, &jammed)| least_used_cost(count, jammed));
    let least = costs().fold(u32::MAX, u32::min);
    let n_ties: u32 = costs().map(|cost| u32::from(cost == least)).sum();
    // Each tie counts this down, with no branch to mispredict, and it reaches 0 at the tie that was drawn.
    let mut ties_to_go = rng.random_range(0..n_ties) + 1;
    let is_before_drawn = |cost: &u32| {
        ties_to_go -= u32::from(*cost == least);
        ties_to_go != 0
    };
    costs().take_while(is_before_drawn).count()
}

#[inline(always)]
fn first_fit_cost(channel: u32, n_neighbours: u16) -> u32 {
    NEIGHBOUR_COST * u32::from(n_neighbours) + channel
}

/// A pair that gives way takes the channel of least `cost + blur × U(0, 1)`. Now and then any other pair takes it too,
/// if it is lower in the band than its own.
#[inline(always)]
fn first_fit(own: usize, counts: &[u16], rng: &mut Stream) -> usize {
    /// Each channel's place is blurred by up to this much, so that two pairs that move seldom pick the same one.
    const BLUR: u32 = 3;
    /// The chance that a pair which need not move looks for a lower channel.
    const LOOK_DOWN_CHANCE: f32 = 0.02;
    let must_move = gives_way(own, counts, rng);
    if !must_move && rng.random::<f32>() >= LOOK_DOWN_CHANCE {
        return own;
    }
    let least = (0..).zip(counts).map(|(channel, &count)| first_fit_cost(channel, count)).fold(u32::MAX, u32::min);
    let mut best = own;
    let mut best_blurred = f32::INFINITY;
    // Only a cost within the blur of the least can win. A channel's number equals its cost modulo a neighbour's, so
    // just those channels are tried.
    for cost in least..least + BLUR {
        for channel in (cost % NEIGHBOUR_COST..counts.len() as u32).step_by(NEIGHBOUR_COST as usize) {
            let excess = first_fit_cost(channel, counts[channel as usize]) - least;
            let blurred = excess as f32 + BLUR as f32 * rng.random::<f32>();
            if blurred < best_blurred {
                best = channel as usize;
                best_blurred = blurred;
            }
        }
    }
    if must_move { best } else { best.min(own) }
}
