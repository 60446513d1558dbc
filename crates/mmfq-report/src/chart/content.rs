//! What a chart shows, before it is drawn.

use mmfq_eval::stats::Interval;
use mmfq_study::sweep::Estimate;

use super::style::Style;

/// Panels that share their scales and their legend.
pub(crate) struct Chart {
    pub form: Form,
    /// What is measured, with its unit.
    pub value_label: String,
    pub panels: Vec<Panel>,
    /// Printed at the foot, so that they stay with the figure wherever it is copied.
    pub notes: Vec<String>,
    /// Values that its scale must hold beside its own, so that it is that of other sheets.
    pub also_spanned: Vec<f64>,
}

#[derive(Clone)]
pub(crate) enum Form {
    /// Lines along an axis. One whose values are set may be logarithmic, and has intervals as bands. One whose values
    /// are measured has them as bars, since a line may double back there.
    Lines { x_label: String, is_measured: bool },
    /// A row for each series, with its one point and that point's interval.
    Rows,
}

pub(crate) struct Panel {
    /// Empty where the chart has no other panel to tell it from.
    pub title: String,
    pub series: Vec<Series>,
}

pub(crate) struct Series {
    pub label: String,
    pub style: Style,
    pub trace: Trace,
    pub points: Vec<Point>,
}

/// How a series is drawn along an axis.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Trace {
    /// A line with a marker at each point.
    Marked,
    /// A line alone.
    Curve,
    /// Its one value, as a broken line across the panel.
    Level,
}

#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub x: f64,
    pub value: f64,
    pub interval: Option<Interval>,
    /// The truth lies beyond the value, since a seed did not reach the threshold.
    pub is_bound: bool,
}

impl Point {
    pub fn at(x: f64, (value, interval): Estimate) -> Self {
        Self { x, value, interval, is_bound: false }
    }

    /// The ends of its interval, or its value twice.
    pub fn ends(&self) -> [f64; 2] {
        self.interval.map_or([self.value; 2], |interval| [interval.low, interval.high])
    }
}

impl Series {
    pub fn level(label: String, style: Style, value: f64) -> Self {
        Self { label, style, trace: Trace::Level, points: vec![Point::at(0.0, (value, None))] }
    }
}

impl Chart {
    pub fn series(&self) -> impl Iterator<Item = &Series> {
        self.panels.iter().flat_map(|panel| &panel.series)
    }

    /// Every value that its scale must hold.
    pub fn values(&self) -> Vec<f64> {
        let own = self.series().flat_map(|series| &series.points).flat_map(Point::ends);
        own.chain(self.also_spanned.iter().copied()).filter(|value| value.is_finite()).collect()
    }

    /// Charts of at most so many panels each, on one scale of values.
    pub fn into_sheets(mut self, n_panels: usize) -> Vec<Self> {
        let also_spanned = self.values();
        let mut sheets = Vec::new();
        while !self.panels.is_empty() {
            sheets.push(Self {
                form: self.form.clone(),
                value_label: self.value_label.clone(),
                panels: self.panels.drain(..self.panels.len().min(n_panels)).collect(),
                notes: self.notes.clone(),
                also_spanned: also_spanned.clone(),
            });
        }
        sheets
    }
}
