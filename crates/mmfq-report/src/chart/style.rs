//! Each policy's colour, marker and dashes.

use std::collections::{HashMap, HashSet};

use kuva::plot::scatter::MarkerShape;
use mmfq_study::sweep::Layout;

/// Okabe and Ito's colours without the yellow, and then five more that differ from those in lightness or hue.
const COLOURS: [&str; 12] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#882255", "#999933", "#5d3fd3",
    "#8c564b", "#999999",
];

/// Their number shares no factor with that of the colours, so two policies of one colour differ in their marker.
const MARKERS: [MarkerShape; 7] = [
    MarkerShape::Circle,
    MarkerShape::Square,
    MarkerShape::Triangle,
    MarkerShape::Diamond,
    MarkerShape::TriangleDown,
    MarkerShape::Star,
    MarkerShape::Cross,
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    /// One of the looks that tell series apart, by its number.
    Numbered(usize),
    /// A line to read the others against, such as a threshold.
    Guide,
}

impl Style {
    pub(super) fn colour(self) -> &'static str {
        match self {
            Self::Numbered(number) => COLOURS[number % COLOURS.len()],
            Self::Guide => "#444444",
        }
    }

    pub(super) fn marker(self) -> MarkerShape {
        match self {
            Self::Numbered(number) => MARKERS[number % MARKERS.len()],
            Self::Guide => MarkerShape::Plus,
        }
    }

    /// SVG's dash pattern. Lines are solid until the colours have run out.
    pub(super) fn dashes(self, is_level: bool) -> Option<String> {
        let Self::Numbered(number) = self else { return Some("1 2".into()) };
        match (number / COLOURS.len(), is_level) {
            (0, false) => None,
            (round, false) => Some(format!("{} 2", 3 + 5 * round)),
            (round, true) => Some(format!("4 {}", 4 + 3 * round)),
        }
    }
}

/// The style of each policy in a sweep.
pub(crate) struct Styles<'a>(HashMap<&'a str, usize>);

impl<'a> Styles<'a> {
    /// A policy keeps one style through the report: the first that no policy has with which it shares an experiment.
    pub fn of(layout: &'a Layout) -> Self {
        let mut numbers = HashMap::new();
        for label in layout.experiments.iter().flat_map(|experiment| &experiment.policies) {
            if numbers.contains_key(label.as_str()) {
                continue;
            }
            let shared = layout.experiments.iter().filter(|experiment| experiment.policies.contains(label));
            let rivals = shared.flat_map(|experiment| &experiment.policies);
            let taken: HashSet<_> = rivals.filter_map(|rival| numbers.get(rival.as_str()).copied()).collect();
            numbers.insert(label.as_str(), (0..).find(|number| !taken.contains(number)).unwrap_or_default());
        }
        Self(numbers)
    }

    pub fn get(&self, label: &str) -> Style {
        Style::Numbered(self.0[label])
    }
}
