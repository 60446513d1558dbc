//! Tables, figures and reports on a sweep, as HTML, Markdown, LaTeX, SVG and CSV, and the replay viewer.

mod figure;
mod figures;
mod html;
mod latex;
mod markdown;
pub mod replay;
mod report;
mod run_curve;
mod section;
mod table;
mod tidy;
mod trials;

pub use report::{Report, write};
pub use run_curve::run_curve;
