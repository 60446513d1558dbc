//! Charts as SVG and PDF. The library kuva lays them out; these files say what is drawn, on which scales and in which
//! colours.

mod axis;
mod content;
mod draw;
mod legend;
mod style;
mod text;

pub(crate) use content::{Chart, Form, Panel, Point, Series, Trace};
pub(crate) use draw::Drawing;
pub(crate) use style::{Style, Styles};
