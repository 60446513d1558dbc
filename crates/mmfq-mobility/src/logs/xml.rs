//! GPX tracks, and the floating car data of SUMO's `--fcd-output`.

use nalgebra::Point3;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::dates;
use super::error::{Fault, line_at, quoted};
use super::flight::{Flight, Vertical};
use super::geodesy::Origin;
use super::recording::{Frame, NO_POSITION, Recording, Source};

/// A timed position from either format.
struct Fix {
    vehicle: String,
    /// A date with a time of day, or else seconds.
    time: Option<String>,
    x: f64,
    y: f64,
    height_m: Option<f64>,
    start_byte: usize,
}

/// One flight for each `<trk>`. GPX gives degrees on WGS 84, elevations in metres, and UTC.
pub(super) fn read_gpx(text: &str, origin: &mut Origin) -> Result<Vec<Flight>, Fault> {
    let mut fixes: Vec<Fix> = Vec::new();
    let mut n_tracks = 0;
    walk(text, |path, node, start_byte| {
        match (path, node, fixes.last_mut()) {
            ([.., "trk"], Node::Element(_), _) => n_tracks += 1,
            ([.., "trkpt"], Node::Element(element), _) => fixes.push(Fix {
                vehicle: format!("track {n_tracks}"),
                time: None,
                x: number(&required(element, "lon")?)?,
                y: number(&required(element, "lat")?)?,
                height_m: None,
                start_byte,
            }),
            ([.., "trkpt", "ele"], Node::Text(text), Some(fix)) => fix.height_m = Some(number(text)?),
            ([.., "trkpt", "time"], Node::Text(text), Some(fix)) => fix.time = Some(text.to_owned()),
            _ => {}
        }
        Ok(())
    })?;
    into_flights(fixes, "GPX", Frame::Geographic, text, origin)
}

/// One flight for each vehicle or person. SUMO gives seconds, and metres unless it was asked for degrees.
pub(super) fn read_sumo_fcd(text: &str, origin: &mut Origin) -> Result<Vec<Flight>, Fault> {
    let mut fixes = Vec::new();
    let mut time = None;
    walk(text, |path, node, start_byte| {
        match (path, node) {
            ([.., "timestep"], Node::Element(element)) => time = Some(required(element, "time")?),
            ([.., "timestep", "vehicle" | "person"], Node::Element(element)) => fixes.push(Fix {
                vehicle: required(element, "id")?,
                time: time.clone(),
                x: number(&required(element, "x")?)?,
                y: number(&required(element, "y")?)?,
                height_m: attribute(element, "z")?.as_deref().map(number).transpose()?,
                start_byte,
            }),
            _ => {}
        }
        Ok(())
    })?;
    // Only the copy of its configuration, in a comment at the top, says that x and y are longitude and latitude.
    let is_geographic = text.contains("<fcd-output.geo value=\"true\"");
    let frame = if is_geographic { Frame::Geographic } else { Frame::Shared };
    into_flights(fixes, "SUMO floating car data", frame, text, origin)
}

fn into_flights(
    fixes: Vec<Fix>,
    format: &str,
    frame: Frame,
    text: &str,
    origin: &mut Origin,
) -> Result<Vec<Flight>, Fault> {
    // Both formats' producers write 0 throughout where they know no heights.
    let has_heights = fixes.iter().any(|fix| fix.height_m.is_some_and(|height_m| height_m != 0.0));
    let mut recording = Recording::default();
    for fix in &fixes {
        let refuse = |problem: &str| Fault::at_line(line_at(text, fix.start_byte), problem);
        let time = fix.time.as_deref().ok_or_else(|| refuse("the point has no time; export a recorded track"))?;
        let (date, time_s) = match dates::split(time) {
            Some(dated) => dated,
            None => ("", number(time).map_err(|problem| refuse(&problem))?),
        };
        if frame == Frame::Geographic && (fix.y.abs() > 90.0 || fix.x.abs() > 360.0) {
            return Err(refuse("the latitude and longitude are not in degrees; export the track again"));
        }
        // A receiver without a fix reports 0° north, 0° east.
        let has_fix = frame != Frame::Geographic || (fix.x, fix.y) != (0.0, 0.0);
        let height_m = if has_heights { fix.height_m } else { Some(0.0) };
        let point = height_m.filter(|_| has_fix).map_or(NO_POSITION, |height_m| Point3::new(fix.x, fix.y, height_m));
        recording.push(&fix.vehicle, date, time_s, point, fix.start_byte);
    }
    let source = Source {
        reading: format.to_owned(),
        frame,
        vertical: if has_heights { Vertical::Stated } else { Vertical::Absent },
        flags: String::new(),
        is_table: false,
        line_at: &|start_byte| line_at(text, start_byte),
    };
    recording.into_flights(&source, origin)
}

#[derive(Clone, Copy)]
enum Node<'a> {
    Element(&'a BytesStart<'a>),
    Text(&'a str),
}

/// Calls `visit` for each element and each text, with the names of the innermost open elements and its first byte.
fn walk(text: &str, mut visit: impl FnMut(&[&str], Node, usize) -> Result<(), String>) -> Result<(), Fault> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut open: Vec<String> = Vec::new();
    loop {
        let start_byte = reader.buffer_position() as usize;
        let refuse = |problem: String| Fault::at_line(line_at(text, start_byte), problem);
        let event = reader.read_event().map_err(|error| refuse(broken(error)))?;
        let node = match &event {
            Event::Start(element) => {
                open.push(element.local_name().as_ref().to_owned());
                Node::Element(element)
            }
            Event::Text(content) if !content.trim().is_empty() => Node::Text(content.trim()),
            Event::End(_) => {
                open.pop();
                continue;
            }
            Event::Eof if open.is_empty() => return Ok(()),
            Event::Eof => return Err(refuse(broken("it ends early"))),
            _ => continue,
        };
        let innermost: Vec<_> = open[open.len().saturating_sub(2)..].iter().map(String::as_str).collect();
        visit(&innermost, node, start_byte).map_err(refuse)?;
    }
}

fn broken(reason: impl std::fmt::Display) -> String {
    format!("the XML is broken ({}); export it again", reason.to_string().replace(char::is_control, " "))
}

fn attribute(element: &BytesStart, name: &str) -> Result<Option<String>, String> {
    let found = element.try_get_attribute(name).map_err(broken)?;
    Ok(found.map(|attribute| attribute.value.into_owned()))
}

fn required(element: &BytesStart, name: &str) -> Result<String, String> {
    attribute(element, name)?.ok_or_else(|| format!("the element has no `{name}`; export the log again, with it"))
}

fn number(text: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| format!("{} is not a number; correct it", quoted(text)))
}
