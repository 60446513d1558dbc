//! What mmfq writes for people and their tools: a sweep's report with its tables, figures and data, a run's curves,
//! and the replay viewer.

mod chart;
mod curve_figures;
mod facets;
mod figures;
mod html;
mod key_names;
mod latex;
mod latex_text;
mod leaderboard;
mod markdown;
mod marl_eval;
mod overview;
pub mod replay;
mod report;
mod run_curve;
mod scores;
mod section;
mod table;
mod tables;
mod tensorboard;
mod text;
mod tidy;
mod trials;

pub use leaderboard::LeaderboardRow;
pub use report::{Report, write};
pub use run_curve::run_curve;
pub use tensorboard::TensorBoard;
