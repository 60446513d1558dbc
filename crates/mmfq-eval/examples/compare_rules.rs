//! Scores the four rules on the same held-out flights.

use mmfq_env::Scenario;
use mmfq_eval::{Error, Rule, Unwatched, evaluate};

fn main() -> Result<(), Error> {
    let scenario = Scenario::load("open-air", &["swarm.pairs=150"])?;
    for rule in Rule::ALL {
        let result = evaluate(&|| Ok(Box::new(rule)), &scenario, 0, 10, &Unwatched)?;
        println!(
            "{:16} reward {:.3}, {:.3?}",
            rule.name(),
            result.mean.reward,
            result.interval.map(|interval| interval.reward)
        );
    }
    Ok(())
}
