//! Line charts as SVG.

use mmfq_eval::stats::Interval;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

const WIDTH: u32 = 600;
const PLOT_HEIGHT: u32 = 340;
const LEGEND_ROW: u32 = 20;
const CAVEAT_COLUMNS: usize = 90;
const FONT: &str = "sans-serif";

/// Okabe and Ito's colours without the yellow, then two of Paul Tol's; all stay apart under colour blindness.
pub(crate) const COLOURS: [(u8, u8, u8); 9] = [
    (0, 114, 178),
    (213, 94, 0),
    (0, 158, 115),
    (204, 121, 167),
    (230, 159, 0),
    (86, 180, 233),
    (0, 0, 0),
    (136, 136, 136),
    (136, 34, 85),
];

pub(crate) struct Point {
    pub x: f64,
    pub y: f64,
    pub band: Option<Interval>,
}

pub(crate) struct Line {
    pub label: String,
    /// Picks the colour, and a dash pattern once the colours have run out.
    pub style: usize,
    pub points: Vec<Point>,
}

pub(crate) struct Figure {
    pub x_label: String,
    pub y_label: String,
    pub is_x_log: bool,
    pub lines: Vec<Line>,
    /// Printed under the legend, so that they stay with the figure wherever it is copied.
    pub caveats: Vec<String>,
}

impl Figure {
    pub fn svg(&self) -> String {
        let mut svg = String::new();
        self.draw(&mut svg).expect("drawing into a string cannot fail");
        svg
    }

    fn draw(&self, svg: &mut String) -> Result<(), Box<dyn std::error::Error>> {
        let longest = self.lines.iter().map(|line| line.label.chars().count()).max().unwrap_or(0) as u32;
        let columns = ((WIDTH - 60) / (50 + 7 * longest)).clamp(1, 4);
        let rows = (self.lines.len() as u32).div_ceil(columns);
        let caveats: Vec<_> = self.caveats.iter().flat_map(|caveat| textwrap::wrap(caveat, CAVEAT_COLUMNS)).collect();
        let canvas =
            SVGBackend::with_string(svg, (WIDTH, PLOT_HEIGHT + (rows + caveats.len() as u32) * LEGEND_ROW + 6))
                .into_drawing_area();
        canvas.fill(&WHITE)?;
        let (plot, legend) = canvas.split_vertically(PLOT_HEIGHT);
        let x = |point: &Point| if self.is_x_log { point.x.log10() } else { point.x };
        let points = || self.lines.iter().flat_map(|line| &line.points);
        let heights = points().flat_map(|point| point.band.map_or([point.y; 2], |band| [band.low, band.high]));
        let mut chart = ChartBuilder::on(&plot)
            .margin(12)
            .x_label_area_size(44)
            .y_label_area_size(62)
            .build_cartesian_2d(span(points().map(x), 0.02), span(heights, 0.05))?;
        let tick = |value: &f64| format!("{}", (value * 1e6).round() / 1e6 + 0.0);
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(RGBColor(228, 228, 228))
            .x_labels(if self.is_x_log { 5 } else { 7 })
            .y_labels(7)
            .x_label_formatter(&|x| if self.is_x_log { format!("{:.0}", 10f64.powf(*x)) } else { tick(x) })
            .y_label_formatter(&tick)
            .label_style((FONT, 17))
            .x_desc(&self.x_label)
            .y_desc(&self.y_label)
            .draw()?;
        for (at, line) in (0..).zip(&self.lines) {
            let (red, green, blue) = COLOURS[line.style % COLOURS.len()];
            let colour = RGBColor(red, green, blue);
            let dash = 2 + 6 / (line.style / COLOURS.len()).max(1) as u32;
            let edge = |end: fn(Interval) -> f64| {
                line.points.iter().filter_map(move |point| Some((x(point), end(point.band?))))
            };
            let band: Vec<_> = edge(|band| band.low).chain(edge(|band| band.high).rev()).collect();
            chart.draw_series([Polygon::new(band, colour.mix(0.18))])?;
            let path = line.points.iter().map(|point| (x(point), point.y));
            let stroke = colour.stroke_width(2);
            let left = (60 + at % columns * ((WIDTH - 60) / columns)) as i32;
            let middle = (at / columns * LEGEND_ROW + 10) as i32;
            let sample = [(left, middle), (left + 26, middle)];
            if line.style < COLOURS.len() {
                chart.draw_series([PathElement::new(path.clone().collect::<Vec<_>>(), stroke)])?;
                legend.draw(&PathElement::new(sample, stroke))?;
            } else {
                chart.draw_series(DashedLineSeries::new(path.clone(), dash, 4, stroke))?;
                legend.draw(&plotters::element::DashedPathElement::new(sample, dash, 4, stroke))?;
            }
            chart.draw_series(
                path.filter(|_| line.points.len() <= 12).map(|point| Circle::new(point, 3, colour.filled())),
            )?;
            let style = TextStyle::from((FONT, 16)).pos(Pos::new(HPos::Left, VPos::Center));
            // XML has no way to write most control characters.
            legend.draw_text(&line.label.replace(char::is_control, " "), &style, (left + 32, middle))?;
        }
        for (row, text) in (rows..).zip(caveats) {
            legend.draw_text(
                &text.replace(char::is_control, " "),
                &(FONT, 14).into(),
                (12, (row * LEGEND_ROW + 6) as i32),
            )?;
        }
        Ok(canvas.present()?)
    }
}

/// A range that holds all values with a margin, and is never empty.
fn span(values: impl Iterator<Item = f64>, margin: f64) -> std::ops::Range<f64> {
    let (low, high) =
        values.filter(|value| value.is_finite()).fold((f64::MAX, f64::MIN), |(low, high), v| (low.min(v), high.max(v)));
    let pad = if high - low > 1e-5 { (high - low) * margin } else { 0.5 };
    if low <= high { low - pad..high + pad } else { 0.0..1.0 }
}
