//! From a chart to SVG and PDF.

use kuva::backend::pdf::PdfBackend;
use kuva::backend::svg::SvgBackend;
use kuva::plot::line::LineStyle;
use kuva::plot::scatter::MarkerShape;
use kuva::plot::{BandPlot, LinePlot, ScatterPlot};
use kuva::render::figure::Figure;
use kuva::render::layout::{AxisLabelOverlap, Layout};
use kuva::render::plots::Plot;
use kuva::render::render::{Primitive, Scene};
use kuva::render::render_utils::generate_ticks_with_step;

use super::axis::Axis;
use super::content::{Chart, Form, Panel, Point, Series, Trace};
use super::legend::{add_legend, add_notes};
use super::text::{FONT_PX, wrap};

/// A pixel is a point in PDF. One panel then has 7-point text in a journal's column, and two have 8-point text across
/// its page.
const PANEL_WIDTH_PX: f64 = 400.0;
const PANEL_HEIGHT_PX: f64 = 280.0;
/// The height of one line of a row's label, and the most width that it may have.
const ROW_LINE_PX: f64 = 14.0;
const ROW_LABEL_PX: f64 = 150.0;
const GRID_COLOUR: &str = "#e4e4e4";
const BOUND_NOTE: &str =
    "○ A seed did not reach the threshold, so the point is only a bound. The table says which way.";

/// A chart that has been laid out.
pub(crate) struct Drawing(Scene);

impl Drawing {
    pub fn of(chart: &Chart) -> Self {
        let points = || chart.series().flat_map(|series| &series.points);
        let values = chart.values();
        let (layouts, plots): (Vec<_>, Vec<_>) = match &chart.form {
            Form::Lines { x_label, is_measured } => {
                let along = chart.series().filter(|series| series.trace != Trace::Level);
                let xs: Vec<_> = along.flat_map(|series| &series.points).map(|point| point.x).collect();
                let x = Axis::log(&xs).filter(|_| !is_measured).unwrap_or_else(|| Axis::linear(&xs, 7));
                let y = Axis::linear(&values, 8);
                let x_label = if x.tick_step().is_some() { x_label.clone() } else { format!("{x_label}, log scale") };
                let of_panel =
                    |panel| (line_layout(panel, [x, y], [&x_label, &chart.value_label]), lines(panel, x, *is_measured));
                chart.panels.iter().map(of_panel).unzip()
            }
            Form::Rows => chart.panels.iter().map(|panel| rows(panel, Axis::linear(&values, 5), chart)).unzip(),
        };
        let n_columns = chart.panels.len().min(2);
        let height_px = layouts.iter().filter_map(|layout| layout.height).fold(0.0, f64::max);
        let figure = Figure::new(chart.panels.len().div_ceil(n_columns), n_columns).with_spacing(0.0).with_padding(6.0);
        let mut scene =
            figure.with_cell_size(PANEL_WIDTH_PX, height_px).with_plots(plots).with_layouts(layouts).render();

        // Every point lies within the axes, and the ids of clip paths would clash between the figures of one page.
        scene.elements.retain(|element| !matches!(element, Primitive::ClipStart { .. } | Primitive::ClipEnd));
        scene.defs.clear();
        if matches!(chart.form, Form::Lines { .. }) {
            add_legend(&mut scene, chart.series());
        }
        let of_bounds = points().any(|point| point.is_bound).then(|| BOUND_NOTE.to_owned());
        add_notes(&mut scene, &[Vec::from_iter(of_bounds), chart.notes.clone()].concat());
        Self(scene)
    }

    pub fn svg(&self) -> String {
        // Without a view box a page could not scale it.
        let start = format!(r#"<svg viewBox="0 0 {} {}" "#, self.0.width, self.0.height);
        SvgBackend::new().render_scene(&self.0).replacen("<svg ", &start, 1)
    }

    pub fn pdf(&self) -> Result<Vec<u8>, String> {
        PdfBackend::new().render_scene(&self.0)
    }
}

/// What both forms of panel share: the title, the fonts and the horizontal axis.
fn layout(panel: &Panel, x: Axis, x_label: &[String], y_range: (f64, f64), plot_height_px: f64) -> Layout {
    let title = wrap(&panel.title, PANEL_WIDTH_PX - 90.0);
    let mut layout = Layout::new(x.range, y_range).with_x_label_overlap(AxisLabelOverlap::Thin);
    let n_title_lines = if panel.title.is_empty() { 0 } else { title.len() + 1 };
    layout.height = Some(plot_height_px + ROW_LINE_PX * (n_title_lines + x_label.len() - 1) as f64);
    layout.title = (n_title_lines > 0).then(|| title.join("\n"));
    layout.x_label = Some(x_label.join("\n"));
    // The lines are made already, and kuva heeds their breaks only if it is asked to wrap.
    layout.title_wrap = Some(usize::MAX);
    layout.x_label_wrap = Some(usize::MAX);
    layout.y_label_wrap = Some(usize::MAX);
    [layout.title_size, layout.label_size, layout.tick_size, layout.body_size] = [FONT_PX; 4];
    layout.theme.grid_color = GRID_COLOUR.into();
    layout.log_x = x.tick_step().is_none();
    layout.x_tick_step = x.tick_step();
    layout.x_tick_format = x.tick_format();
    layout.with_x_axis_min(x.range.0).with_x_axis_max(x.range.1).with_y_axis_min(y_range.0).with_y_axis_max(y_range.1)
}

fn line_layout(panel: &Panel, [x, y]: [Axis; 2], [x_label, y_label]: [&str; 2]) -> Layout {
    let mut layout = layout(panel, x, &wrap(x_label, PANEL_WIDTH_PX - 80.0), y.range, PANEL_HEIGHT_PX);
    layout.y_label = Some(wrap(y_label, PANEL_HEIGHT_PX - 50.0).join("\n"));
    layout.y_tick_step = y.tick_step();
    layout.y_tick_format = y.tick_format();
    layout
}

/// All bands go first, so that none paints over a line.
fn lines(panel: &Panel, x: Axis, has_bars: bool) -> Vec<Plot> {
    let mut bands = Vec::new();
    let mut strokes = Vec::new();
    let mut markers = Vec::new();
    for series in &panel.series {
        let Series { style, trace, points, .. } = series;
        let path: Vec<_> = match trace {
            Trace::Level => vec![(x.range.0, points[0].value), (x.range.1, points[0].value)],
            _ => points.iter().map(|point| (x.place(point.x), point.value)).collect(),
        };
        if !has_bars && points.len() > 1 && points.iter().any(|point| point.interval.is_some()) {
            let [lows, highs] = [0, 1].map(|end| points.iter().map(move |point| point.ends()[end]));
            let band = BandPlot::new(path.iter().map(|at| at.0), lows, highs);
            bands.push(Plot::Band(band.with_color(style.colour()).with_opacity(0.13)));
        }
        let is_alone = path.len() == 1;
        for (point, &at) in points.iter().zip(&path).filter(|_| *trace == Trace::Marked || is_alone) {
            let marker = marker(series, point, at);
            let error = error_of(point).filter(|_| has_bars || is_alone);
            markers.push(Plot::Scatter(marker.with_y_err_asymmetric(error)));
        }
        let dashes = style.dashes(*trace == Trace::Level).map_or(LineStyle::Solid, LineStyle::Custom);
        let line = LinePlot::new().with_data(path).with_color(style.colour()).with_line_style(dashes);
        strokes.push(Plot::Line(line.with_stroke_width(if *trace == Trace::Level { 1.4 } else { 1.8 })));
    }
    bands.into_iter().chain(strokes).chain(markers).collect()
}

/// A panel whose rows run downwards from 0, each as high as its label has lines, plus a gap.
fn rows(panel: &Panel, axis: Axis, chart: &Chart) -> (Layout, Vec<Plot>) {
    const GAP: f64 = 0.45;
    let rule = |ends: [(f64, f64); 2], colour: &str| {
        Plot::Line(LinePlot::new().with_data(ends).with_color(colour).with_stroke_width(1.0))
    };
    let mut labels = Vec::new();
    let mut heights = Vec::new();
    let mut markers = Vec::new();
    let mut bottom = -GAP;
    for series in panel.series.iter().filter(|series| series.trace != Trace::Level) {
        let lines = wrap(&series.label, ROW_LABEL_PX);
        heights.extend((0..lines.len()).map(|line| bottom - 0.5 - line as f64));
        let middle = bottom - lines.len() as f64 / 2.0;
        for point in &series.points {
            let marker = marker(series, point, (point.value, middle));
            markers.push(Plot::Scatter(marker.with_x_err_asymmetric(error_of(point))));
        }
        bottom -= lines.len() as f64 + GAP;
        labels.extend(lines);
    }
    // Beside a list of labels kuva draws no grid.
    let ticks = generate_ticks_with_step(axis.range.0, axis.range.1, axis.tick_step().unwrap_or_default());
    let mut plots: Vec<_> = ticks.into_iter().map(|tick| rule([(tick, bottom), (tick, 0.0)], GRID_COLOUR)).collect();
    for level in panel.series.iter().filter(|series| series.trace == Trace::Level) {
        plots.push(rule([bottom, 0.0].map(|height| (level.points[0].value, height)), level.style.colour()));
    }
    plots.extend(markers);
    let value_label = wrap(&chart.value_label, PANEL_WIDTH_PX - ROW_LABEL_PX - 30.0);
    let mut layout = layout(panel, axis, &value_label, (bottom, 0.0), 60.0 - bottom * ROW_LINE_PX);
    layout.y_categories = Some(labels);
    layout.y_category_positions = Some(heights);
    (layout.with_tick_length(0.0), plots)
}

/// How far a point's interval reaches below it and above it.
fn error_of(point: &Point) -> Option<(f64, f64)> {
    point.interval.map(|interval| (point.value - interval.low, interval.high - point.value))
}

fn marker(series: &Series, point: &Point, at: (f64, f64)) -> ScatterPlot {
    let marker = ScatterPlot::new().with_data([at]).with_color(series.style.colour());
    match point.is_bound {
        true => marker
            .with_marker(MarkerShape::Circle)
            .with_size(4.5)
            .with_marker_opacity(0.0)
            .with_marker_stroke_width(1.5),
        false => marker.with_marker(series.style.marker()).with_size(3.5),
    }
}
