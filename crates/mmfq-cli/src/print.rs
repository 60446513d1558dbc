//! Results as text for a terminal.

use mmfq_eval::stats::Interval;
use mmfq_eval::{Evaluation, Score};
use mmfq_report::Report;
use mmfq_study::run::Summary;

pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Each measure's label, the size of its unit, and its value.
fn measures<T: Copy>(score: &Score<T>) -> [(&'static str, f64, Option<T>); 11] {
    [
        ("reward", 1.0, Some(score.reward)),
        ("throughput", 1.0, Some(score.throughput)),
        ("  with every interferer counted", 1.0, score.throughput_all_interference),
        ("rate of one pair (Mbit/s)", 1e6, Some(score.rate_bit_s)),
        ("success", 1.0, Some(score.success)),
        ("risk", 1.0, Some(score.risk)),
        ("listener SINR (dB)", 1.0, score.listener_sinr_db),
        ("detector's error on a pair", 1.0, score.pair_detection_error),
        ("  on its channel's being in use", 1.0, score.channel_detection_error),
        ("fairness (Jain)", 1.0, score.fairness),
        ("reward of the 5th-percentile pair", 1.0, Some(score.reward_5th_percentile)),
    ]
}

/// One column for each policy, with half the width of the interval after each mean.
fn table(columns: &[(&str, &Evaluation)]) -> String {
    let width = columns.iter().map(|(name, _)| name.chars().count() + 2).fold(18, usize::max);
    let mut text =
        format!("{:33}", "") + &columns.iter().map(|(name, _)| format!("{name:>width$}")).collect::<String>() + "\n";
    for (row, (label, unit, _)) in measures(&Score::<f64>::default()).into_iter().enumerate() {
        let cell = |(_, evaluation): &(&str, &Evaluation)| {
            let interval = evaluation.interval.and_then(|interval| measures(&interval)[row].2);
            let half = interval
                .map_or_else(String::new, |Interval { low, high }| format!(" ± {:.3}", (high - low) / 2.0 / unit));
            measures(&evaluation.mean)[row].2.map(|mean| format!("{:.3}{half}", mean / unit))
        };
        let cells: Vec<_> = columns.iter().map(cell).collect();
        if cells.iter().any(Option::is_some) {
            text += &format!(
                "{label:33}{}\n",
                cells.iter().map(|cell| format!("{:>width$}", cell.as_deref().unwrap_or("-"))).collect::<String>()
            );
        }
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
    let caveats: String = report.caveats.iter().map(|caveat| format!("{caveat}\n")).collect();
    format!("{verdicts}{caveats}The report is {}\n", report.page.display())
}

pub fn summary(summary: &Summary) -> String {
    let columns: Vec<_> = summary.rows.iter().map(|(name, evaluation)| (name.as_str(), evaluation)).collect();
    let (slots, basis) = (count(summary.slots as u64, "slot"), basis(columns[0].1));
    let left_out = summary.left_out.map(|rule| format!("`{}` was not tried: it is slow at this size.\n", rule.name()));
    format!(
        "The frozen learner beside the best rule and random hopping, over\n{basis} of {slots}:\n{}{}",
        table(&columns),
        left_out.unwrap_or_default()
    )
}
