//! What is saved of a cell: its scores, or why it has none.

use mmfq_eval::{Evaluation, Learning};
use serde::{Deserialize, Serialize};

use super::demands::Demands;

/// The scores of a cell that ran to its end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellScores {
    /// The frozen policy on held-out episodes.
    pub evaluation: Evaluation,
    /// Absent for a policy that learns nothing.
    pub learning: Option<Learning>,
    /// A lower bound on what one pair gains by deviating, if that was asked for.
    pub best_response_gain: Option<f64>,
    /// That gain, by the slots that the deviators had learned for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub best_response_curve: Vec<(u64, f64)>,
    /// The vector instructions that it ran on.
    pub instruction_set: String,
    /// Absent if an earlier release ran it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub demands: Option<Demands>,
    /// Whether it came with mmfq, and was not run here.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_shipped: bool,
}

/// A series that a cell may hold, along the slots of some learning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Curve {
    /// The reward while learning.
    Learning,
    /// The held-out reward of the policy as frozen at each point.
    HeldOut,
    /// One pair's gain from deviating, as the deviators learn.
    BestResponse,
}

impl CellScores {
    /// One of its curves, if it has that.
    pub fn curve(&self, curve: Curve) -> Option<&[(u64, f64)]> {
        let points = match curve {
            Curve::Learning => &self.learning.as_ref()?.curve,
            Curve::HeldOut => &self.learning.as_ref()?.held_out_curve,
            Curve::BestResponse => &self.best_response_curve,
        };
        Some(&points[..]).filter(|points| !points.is_empty())
    }
}

/// How a cell ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CellEnding {
    /// It ran to its end.
    Finished(Box<CellScores>),
    /// Learning diverged, as it would again.
    Diverged(String),
    /// Something else went wrong, so a rerun tries again.
    Failed(String),
}

impl CellEnding {
    /// Its scores, if it finished.
    pub fn scores(&self) -> Option<&CellScores> {
        match self {
            Self::Finished(scores) => Some(scores),
            Self::Diverged(_) | Self::Failed(_) => None,
        }
    }
}

/// How a cell ended, in one word.
pub fn status(ending: Option<&CellEnding>) -> &'static str {
    match ending {
        Some(CellEnding::Finished(_)) => "finished",
        Some(CellEnding::Diverged(_)) => "diverged",
        Some(CellEnding::Failed(_)) => "failed",
        None => "missing",
    }
}
