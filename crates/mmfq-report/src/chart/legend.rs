//! What stands under a chart's panels: the legend in columns, and the notes.

use kuva::plot::legend::{LegendEntry, LegendShape};
use kuva::render::render::{Primitive, Scene, TextAnchor, render_legend_at};
use kuva::render::theme::Theme;

use super::content::{Series, Trace};
use super::text::{FONT_PX, LINE_PX, width_px, wrap};

const MARGIN_PX: f64 = 12.0;
/// What an entry takes beside its text: its sample, and the gap to the next column.
const SAMPLE_PX: f64 = 34.0;

/// Adds one entry for each label among some series, in as many columns as the scene's width holds.
pub(super) fn add_legend<'a>(scene: &mut Scene, all: impl Iterator<Item = &'a Series>) {
    let mut distinct: Vec<&Series> = Vec::new();
    for series in all.filter(|series| !series.label.is_empty()) {
        distinct.extend(distinct.iter().all(|known| known.label != series.label).then_some(series));
    }
    let room_px = scene.width - 2.0 * MARGIN_PX;
    let widest_px = distinct.iter().map(|series| width_px(&series.label)).fold(0.0, f64::max);
    let column_px = (widest_px + SAMPLE_PX).min(room_px);
    let n_rows = distinct.len().div_ceil((room_px / column_px) as usize).max(1);
    let top_px = scene.height;
    for (column, series) in distinct.chunks(n_rows).enumerate() {
        let entries: Vec<_> = series.iter().flat_map(|series| lines_of(series, room_px - SAMPLE_PX)).collect();
        let left_px = MARGIN_PX + column as f64 * column_px;
        render_legend_at(&entries, None, None, false, scene, left_px, top_px, column_px, FONT_PX, &Theme::default());
        scene.height = scene.height.max(top_px + entries.len() as f64 * LINE_PX);
    }
}

/// An entry for each line of a series' label. Only the first has a sample.
fn lines_of(series: &Series, most_px: f64) -> Vec<LegendEntry> {
    let entry = |(at, label): (usize, String)| LegendEntry {
        label,
        color: if at == 0 { series.style.colour() } else { "none" }.to_owned(),
        shape: if series.trace == Trace::Marked {
            LegendShape::Marker(series.style.marker())
        } else {
            LegendShape::Line
        },
        dasharray: series.style.dashes(series.trace == Trace::Level),
    };
    wrap(&series.label, most_px).into_iter().enumerate().map(entry).collect()
}

pub(super) fn add_notes(scene: &mut Scene, notes: &[String]) {
    const SIZE_PX: u32 = 10;
    let room_px = (scene.width - 2.0 * MARGIN_PX) * f64::from(FONT_PX) / f64::from(SIZE_PX);
    for content in notes.iter().flat_map(|note| wrap(note, room_px)) {
        scene.height += 1.4 * f64::from(SIZE_PX);
        scene.add(Primitive::Text {
            x: MARGIN_PX,
            y: scene.height - 4.0,
            content,
            size: SIZE_PX,
            anchor: TextAnchor::Start,
            rotate: None,
            bold: false,
            color: Some("#555555".into()),
        });
    }
    scene.height += 4.0;
}
