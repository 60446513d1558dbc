//! Local rules that learn nothing.

use mmfq_env::keys::Keys;
use mmfq_env::{Action, Observation, Policy, PolicyError, RngExt, Scenario, SettingsError, Stream, within};
use mmfq_simd::dispatch;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::ties::draw_least;
use crate::{Listing, scores};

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
    /// `neighbours + jamming_cost × jammed`.
    LeastUsed,
    /// Takes about the lowest channel that no neighbour uses. It sits out jamming, since fleeing a sweep costs more in
    /// collisions than it saves. A channel costs `neighbour_cost × neighbours + its number`.
    FirstFit,
    /// Every pair sends on the same channel in every slot, and so drowns out the others at a listener. Every
    /// other channel costs 1.
    Constant,
}

/// The `options.…` keys of the rules. Each takes only those that it uses.
#[derive(Clone, Copy, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct RuleOptions {
    /// The entry of `swarm.power_levels_db` that every pair sends at; 0 is full power, and one past the last is silence.
    pub power_level: usize,
    /// The channel of `constant`.
    pub channel: usize,
    /// A pair's chance to leave a channel that a neighbour uses too. At 1, the two would leave together.
    #[default(0.5)]
    #[schemars(range(min = 0.0, max = 1.0))]
    pub give_way_chance: f64,
    /// To `least-used`, jamming weighs as much as this many neighbours.
    #[default(100)]
    #[schemars(range(min = 0, max = 1_000_000))]
    pub jamming_cost: u32,
    /// To `first-fit`, a neighbour weighs as much as this many places in the band.
    #[default(1000)]
    #[schemars(range(min = 1, max = 60_000))]
    pub neighbour_cost: u32,
    /// `first-fit` blurs each channel's place by up to this much, so that two pairs that move seldom pick the same one.
    #[default(3)]
    #[schemars(range(min = 1, max = 10_000))]
    pub blur_channels: u32,
    /// Under `first-fit`, the chance that a pair which need not move looks for a lower channel.
    #[default(0.02)]
    #[schemars(range(min = 0.0, max = 1.0))]
    pub look_down_chance: f64,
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
    /// If an option is out of range, or the scenario has no such power level or channel.
    pub fn with(self, options: RuleOptions, scenario: &Scenario) -> Result<impl Policy + use<>, SettingsError> {
        options.check_ranges("options")?;
        within("options.power_level", options.power_level, 0..=scenario.n_power_levels() - 1)?;
        within("options.channel", options.channel, 0..=scenario.spectrum.channels - 1)?;
        Ok(Configured { rule: self, options })
    }

    pub(crate) fn listing(self) -> Listing {
        let is_its_own = move |key: &str| match key.trim_start_matches("options.") {
            "channel" => self == Self::Constant,
            "give_way_chance" => matches!(self, Self::LeastUsed | Self::FirstFit),
            "jamming_cost" => self == Self::LeastUsed,
            "neighbour_cost" | "blur_channels" | "look_down_chance" => self == Self::FirstFit,
            _ => true,
        };
        Listing::with_keys(self.name(), RuleOptions::default(), is_its_own, move |options, scenario| {
            self.with(options, scenario)
        })
    }

    fn with_defaults(self) -> Configured {
        Configured { rule: self, options: RuleOptions::default() }
    }
}

impl Policy for Rule {
    fn act(&mut self, observation: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        self.with_defaults().act(observation, rng, actions)
    }

    fn reads_neighbours(&self) -> bool {
        matches!(self, Self::LeastUsed | Self::FirstFit)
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

    fn reads_neighbours(&self) -> bool {
        self.rule.reads_neighbours()
    }

    fn scores(&mut self, observation: &Observation) -> Result<Vec<f32>, PolicyError> {
        let level = self.options.power_level;
        let mut scores = Vec::new();
        for pair in 0..observation.n_pairs() {
            let cost = |action: Action| self.cost(observation, pair, action.channel) as f32;
            scores::add_row(observation, level..level + 1, cost, &mut scores);
        }
        Ok(scores)
    }
}

impl Configured {
    #[inline(always)]
    fn choose(&self, observation: &Observation, rng: &mut Stream, actions: &mut [Action]) {
        let Self { rule, options } = *self;
        let on_own_channel =
            rule.reads_neighbours().then(|| observation.neighbours().on_channels(observation.channels()));
        for (pair, action) in actions.iter_mut().enumerate() {
            let own = action.channel;
            let counts = || observation.neighbours().of(pair);
            let is_shared = on_own_channel.as_ref().is_some_and(|count_of| count_of(pair) > 0);
            action.power_level = options.power_level;
            action.channel = match rule {
                Rule::StayOnSuccess if !observation.failed(pair) => own,
                Rule::LeastUsed | Rule::FirstFit if !observation.has_packets(pair) => own,
                Rule::Random | Rule::StayOnSuccess => rng.random_range(0..observation.n_channels() as u32) as usize,
                Rule::LeastUsed if observation.jammed(pair)[own] == 0 && !options.gives_way(is_shared, rng) => own,
                Rule::LeastUsed => options.least_used(counts(), observation.jammed(pair), rng),
                Rule::FirstFit => options.first_fit(own, options.gives_way(is_shared, rng), counts(), rng),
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
            Rule::LeastUsed => self.options.least_used_cost(n_neighbours, observation.jammed(pair)[channel]),
            Rule::FirstFit => self.options.first_fit_cost(channel as u32, n_neighbours),
            Rule::Constant => u32::from(channel != self.options.channel),
        }
    }
}

impl RuleOptions {
    /// A pair that shares its channel with a neighbour tosses a coin, so that the two do not leave together.
    #[inline(always)]
    fn gives_way(&self, is_shared: bool, rng: &mut Stream) -> bool {
        is_shared && rng.random::<f32>() >= 1.0 - self.give_way_chance as f32
    }

    #[inline(always)]
    fn least_used_cost(&self, n_neighbours: u16, jammed: u8) -> u32 {
        u32::from(n_neighbours) + self.jamming_cost * u32::from(jammed)
    }

    /// A pair that is jammed or gives way draws one of the channels of least cost.
    #[inline(always)]
    fn least_used(&self, counts: &[u16], jammed: &[u8], rng: &mut Stream) -> usize {
        draw_least(counts.iter().zip(jammed).map(|(&count, &jammed)| self.least_used_cost(count, jammed)), rng)
    }

    #[inline(always)]
    fn first_fit_cost(&self, channel: u32, n_neighbours: u16) -> u32 {
        self.neighbour_cost * u32::from(n_neighbours) + channel
    }

    /// A pair that gives way takes the channel of least `cost + blur × U(0, 1)`. Now and then any other pair takes it
    /// too, if it is lower in the band than its own.
    #[inline(always)]
    fn first_fit(&self, own: usize, must_move: bool, counts: &[u16], rng: &mut Stream) -> usize {
        let Self { neighbour_cost, blur_channels, look_down_chance, .. } = *self;
        if !must_move && rng.random::<f32>() >= look_down_chance as f32 {
            return own;
        }
        let least =
            (0..).zip(counts).map(|(channel, &count)| self.first_fit_cost(channel, count)).fold(u32::MAX, u32::min);
        let mut best = own;
        let mut best_blurred = f32::INFINITY;
        // Only a cost within the blur of the least can win. A channel's number equals its cost modulo a neighbour's, so
        // just those channels are tried.
        for cost in least..least + blur_channels.min(neighbour_cost) {
            for channel in (cost % neighbour_cost..counts.len() as u32).step_by(neighbour_cost as usize) {
                let excess = self.first_fit_cost(channel, counts[channel as usize]) - least;
                let blurred = excess as f32 + blur_channels as f32 * rng.random::<f32>();
                if blurred < best_blurred {
                    best = channel as usize;
                    best_blurred = blurred;
                }
            }
        }
        if must_move { best } else { best.min(own) }
    }
}
