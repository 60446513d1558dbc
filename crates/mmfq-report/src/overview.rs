//! What a report says at its top, in any format.

use mmfq_study::sweep::{Judgement, Layout, Verdict};

/// Each verdict with the number of claims that got it.
pub(crate) fn tally(judgements: &[Judgement]) -> [(Verdict, usize); 3] {
    [Verdict::Holds, Verdict::DoesNotHold, Verdict::CannotTell]
        .map(|verdict| (verdict, judgements.iter().filter(|judgement| judgement.verdict == verdict).count()))
}

/// The claims under each heading, in the file's order.
pub(crate) fn claim_groups(judgements: &[Judgement]) -> impl Iterator<Item = (&str, &[Judgement])> {
    judgements.chunk_by(|a, b| a.claim.section == b.claim.section).map(|group| {
        let heading = &group[0].claim.section;
        (if heading.is_empty() { "Claims" } else { heading }, group)
    })
}

/// Each policy's label with what it is, once.
pub(crate) fn policies(layout: &Layout) -> Vec<(&String, &String)> {
    let mut policies: Vec<(&String, &String)> = Vec::new();
    for one in layout.experiments.iter().flat_map(|experiment| experiment.policies.iter().zip(&experiment.summaries)) {
        policies.extend(policies.iter().all(|known| known.0 != one.0).then_some(one));
    }
    policies
}
