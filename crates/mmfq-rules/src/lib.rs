//! Channel-selection policies that need no training: local rules, bandits and a central planner.
//!
//! ```
//! use mmfq_env::{Episode, Scenario, World};
//! use mmfq_rules::Rule;
//!
//! let scenario = Scenario::load("paper", &["episode.slots=200"])?;
//! let metrics = World::new(&scenario).play(&mut Rule::FirstFit, 0, Episode::evaluation(0), |_| Ok(()))?;
//! assert!(metrics.reward > 0.7);
//! # Ok::<(), mmfq_env::PolicyError>(())
//! ```
//!
//! To add a rule, write its file as `target_sir.rs` is written, and give it a line in [`listings`]. A bandit needs
//! only [`Arms`].

mod bandit;
mod exp3;
mod listing;
mod move_together;
mod planner;
mod rules;
mod scores;
mod target_sir;
mod ties;
mod ucb;

pub use bandit::{Arms, Bandit};
pub use exp3::{Exp3, Exp3Options};
pub use listing::{Configure, Listing, MakePolicy};
pub use move_together::MoveTogether;
pub use planner::Planner;
pub use rules::{Rule, RuleOptions};
pub use target_sir::{TargetSir, TargetSirOptions};
pub use ucb::{Ucb, UcbOptions};

/// Every policy of this crate, in the order in which users see them.
pub fn listings() -> Vec<Listing> {
    vec![
        Rule::Random.listing().described("A rule that hops to any channel in every slot."),
        Rule::StayOnSuccess.listing().described("A rule that keeps its channel until a packet fails."),
        Rule::LeastUsed.listing().described("A rule that leaves a jammed or shared channel for the least used one."),
        Rule::FirstFit.listing().described("A rule that takes about the lowest channel that no neighbour uses."),
        Rule::Constant.listing().described("A rule that puts every pair on one channel."),
        TargetSir::listing().described("A rule that senses power, and seeks a channel with just enough SIR."),
        MoveTogether::listing().described("A rule that senses power, and moves with the others ahead of a sweep."),
        Listing::new("ucb", Bandit::<Ucb>::new).described("A bandit in each pair, by upper confidence bounds."),
        Listing::new("exp3", Bandit::<Exp3>::new).described("A bandit in each pair, by exponential weights."),
        Listing::without_options("planner", Planner::new)
            .described("A central search that sees the true state, as no real pair could."),
    ]
}
