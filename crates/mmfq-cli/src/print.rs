//! Results as text for a terminal.

use mmfq_env::Metric;
use mmfq_eval::Evaluation;
use mmfq_eval::stats::Interval;
use mmfq_report::Report;
use mmfq_study::run::BesideRules;

pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A metric's mean with half the width of its interval, if it has a value.
fn entry(metric: &Metric, evaluation: &Evaluation) -> Option<String> {
    let mean = evaluation.mean.get(metric.name)? / metric.unit_size;
    Some(match evaluation.interval.and_then(|intervals| intervals.get(metric.name)) {
        Some(Interval { low, high }) => format!("{mean:.3} ± {:.3}", (high - low) / 2.0 / metric.unit_size),
        None => format!("{mean:.3}"),
    })
}

/// One column for each policy, and one line for each metric that any of them has.
fn table(columns: &[(&str, &Evaluation)]) -> String {
    let mut lines = vec![(String::new(), columns.iter().map(|(name, _)| Some((*name).to_owned())).collect::<Vec<_>>())];
    for metric in Metric::by_rank() {
        let entries: Vec<_> = columns.iter().map(|(_, evaluation)| entry(metric, evaluation)).collect();
        if entries.iter().any(Option::is_some) {
            lines.push((metric.short_heading(), entries));
        }
    }
    let label_width = lines.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
    let width = columns.iter().map(|(name, _)| name.chars().count() + 2).fold(18, usize::max);
    let mut text = String::new();
    for (label, entries) in lines {
        text += &format!("{label:label_width$}");
        text.extend(entries.iter().map(|entry| format!("{:>width$}", entry.as_deref().unwrap_or("-"))));
        text += "\n";
    }
    text
}

fn basis(evaluation: &Evaluation) -> String {
    let interval = if evaluation.interval.is_some() { "± is a 95% interval" } else { "too few for an interval" };
    format!("{} (seed {}; {interval})", count(evaluation.episodes, "held-out episode"), evaluation.seed)
}

pub fn evaluation(name: &str, evaluation: &Evaluation) -> String {
    let mut text = format!("Means over {}:\n{}", basis(evaluation), table(&[(name, evaluation)]));
    if let Some((temperature, reconsider)) = evaluation.temperature.zip(evaluation.reconsider) {
        text += &format!(
            "It is frozen at temperature {temperature:.4}, and reconsiders with a chance of {reconsider:.2}.\n"
        );
    }
    if let Some(unfinished) = evaluation.unfinished {
        text += &format!("This run is {unfinished}.\n");
    }
    if evaluation.is_learning {
        text += "It went on learning within each episode.\n";
    }
    if evaluation.is_central {
        text += "This policy is central: it sees the true state, which no pair could.\n";
    }
    text
}

pub fn report(report: &Report) -> String {
    let verdicts: String = report
        .judgements
        .iter()
        .map(|judgement| format!("{:>13}  {}\n", judgement.verdict, judgement.claim.text))
        .collect();
    let caveats: String = report.caveats.iter().chain(&report.doubts).map(|caveat| format!("{caveat}\n")).collect();
    let of_version = report.version.as_ref().map_or(String::new(), |version| format!(" of {version}"));
    format!("{}{verdicts}{caveats}The report{of_version} is {}\n", report.leaderboard_text, report.page.display())
}

pub fn beside_rules(comparison: &BesideRules) -> String {
    let columns: Vec<_> = comparison.rows.iter().map(|(name, evaluation)| (name.as_str(), evaluation)).collect();
    let slots = count(comparison.slots as u64, "slot");
    let basis = basis(columns[0].1);
    let left_out =
        comparison.left_out.map(|rule| format!("`{}` was not tried: it is slow at this size.\n", rule.name()));
    format!(
        "The frozen learner beside the best rule and random hopping, over\n{basis} of {slots}:\n{}{}",
        table(&columns),
        left_out.unwrap_or_default()
    )
}
