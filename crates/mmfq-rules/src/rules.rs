//! Local rules that learn nothing.

use mmfq_env::{Action, Observation, Policy, PolicyError, RngExt, Scenario, SettingsError, Stream, within};
use mmfq_simd::dispatch;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A rule that each pair follows by itself. As a policy it has the default [`RuleOptions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// Hops to any channel in every slot.
    Random,
    /// Keeps a channel until a packet fails.
    StayOnSuccess,
    /// Leaves a jammed or shared channel for the clear one with the fewest neighbours.
    LeastUsed,
    /// Takes about the lowest channel that no neighbour uses. It sits out jamming, since fleeing a sweep costs more in
    /// collisions than it saves.
    FirstFit,
    /// Every pair sends on the same channel in every slot, and so drowns out the others at a listener.
    Constant,
}

/// A rule's `options.…` keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RuleOptions {
    /// The entry of `swarm.power_levels_db` that every pair sends at; 0 is full power.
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
        within("options.power_level", options.power_level, 0..=scenario.swarm.power_levels_db.len() - 1)?;
        within("options.channel", options.channel, 0..=scenario.spectrum.channels - 1)?;
        Ok(Configured { rule: self, options })
    }
}

impl Policy for Rule {
    fn act(&mut self, seen: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        Configured { rule: *self, options: RuleOptions::default() }.act(seen, rng, actions)
    }
}

impl Policy for Configured {
    fn act(&mut self, seen: &Observation, rng: &mut Stream, actions: &mut [Action]) -> Result<(), PolicyError> {
        let Self { rule, options } = *self;
        dispatch!(_simd => for (pair, action) in actions.iter_mut().enumerate() {
            let own = action.channel;
            action.power_level = options.power_level;
            action.channel = match rule {
                Rule::StayOnSuccess if seen.succeeded(pair) => own,
                Rule::Random | Rule::StayOnSuccess => rng.random_range(0..seen.n_channels() as u32) as usize,
                Rule::LeastUsed => least_used(own, seen.neighbours().of(pair), seen.jammed(pair), rng),
                Rule::FirstFit => first_fit(own, seen.neighbours().of(pair), rng),
                Rule::Constant => options.channel,
            };
        });
        Ok(())
    }
}

/// A pair that shares its channel with a neighbour tosses a coin, so that the two do not leave together.
#[inline(always)]
fn gives_way(own: usize, counts: &[u16], rng: &mut Stream) -> bool {
    counts[own] > 0 && rng.random()
}

#[inline(always)]
fn least_used(own: usize, counts: &[u16], jammed: &[u8], rng: &mut Stream) -> usize {
    /// Jamming weighs as much as this many neighbours.
    const JAMMING: u32 = 100;
    if jammed[own] == 0 && !gives_way(own, counts, rng) {
        return own;
    }
    let loads = || counts.iter().zip(jammed).map(|(&count, &jammed)| u32::from(count) + JAMMING * u32::from(jammed));
    let least = loads().fold(u32::MAX, u32::min);
    let mut skip = rng.random_range(0..loads().map(|load| u32::from(load == least)).sum::<u32>());
    let is_before = |load: &u32| {
        skip = skip.wrapping_sub(u32::from(*load == least));
        skip != u32::MAX
    };
    loads().take_while(is_before).count()
}

#[inline(always)]
fn first_fit(own: usize, counts: &[u16], rng: &mut Stream) -> usize {
    /// A neighbour weighs as much as this many places in the band.
    const NEIGHBOUR: u32 = 1000;
    /// Each channel's place is blurred by up to this much, so that two movers seldom pick the same one.
    const BLUR: u32 = 3;
    /// The chance that a pair with a channel to itself looks for a lower one.
    const LOOKS_DOWN: f32 = 0.02;
    let must_move = gives_way(own, counts, rng);
    if !must_move && rng.random::<f32>() >= LOOKS_DOWN {
        return own;
    }
    let cost = |channel: u32, count: u16| NEIGHBOUR * u32::from(count) + channel;
    let least = (0..).zip(counts).map(|(channel, &count)| cost(channel, count)).fold(u32::MAX, u32::min);
    let mut best = (f32::INFINITY, own);
    // Only a cost within the blur of the least can win, and a cost fixes a channel's place up to whole neighbours.
    for excess in 0..BLUR {
        for channel in ((least + excess) % NEIGHBOUR..counts.len() as u32).step_by(NEIGHBOUR as usize) {
            let blurred = (cost(channel, counts[channel as usize]) - least) as f32 + BLUR as f32 * rng.random::<f32>();
            if blurred < best.0 {
                best = (blurred, channel as usize);
            }
        }
    }
    if must_move { best.1 } else { best.1.min(own) }
}
