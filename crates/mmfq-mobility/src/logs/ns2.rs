//! ns-2 movement files, as BonnMotion, SUMO and ns-3 write them.

use std::collections::BTreeMap;

use nalgebra::Point3;

use super::error::Fault;
use super::flight::{Flight, Vertical};
use super::limits::{MAX_CORRECTION_M, MAX_HEIGHT_M, MAX_SPEED_M_S};
use crate::Track;

/// BonnMotion's statuses: a node stays as it is, or is switched on or off. None changes its way.
const STATUSES: [f64; 3] = [0.0, 1.0, 2.0];

#[derive(Clone, Copy)]
enum Command {
    /// `set X_ 12.5`: jump along one axis.
    Set { axis: usize, value_m: f64 },
    /// `setdest X Y SPEED`, `setdest X Y SPEED STATUS` or `setdest X Y Z SPEED`.
    Go { x_m: f64, y_m: f64, third: f64, fourth: Option<f64> },
}

/// One line about one node. A line without a time is for time 0.
struct Order {
    line: u64,
    time_s: f64,
    command: Command,
}

type Corners = Vec<(f64, Point3<f64>)>;

/// One flight for each node, in the order of their numbers.
pub(super) fn read(text: &str) -> Result<Vec<Flight>, Fault> {
    let mut nodes: BTreeMap<u64, Vec<Order>> = BTreeMap::new();
    for (line, words) in (1..).zip(text.lines()) {
        let words = words.split('#').next().unwrap_or_default();
        if words.contains("$node_(") {
            let mend = "expected `$node_(0) set X_ 12.5` or `$ns_ at 3.0 \"$node_(0) setdest X Y SPEED\"`";
            let (node, time_s, command) = parse(words).ok_or_else(|| Fault::at_line(line, mend))?;
            nodes.entry(node).or_default().push(Order { line, time_s, command });
        }
    }
    let commands = || nodes.values().flatten().map(|order| order.command);
    let has_statuses = has_statuses(commands());
    // SUMO and ns-2's own generator write `Z_ 0` for every node, since their worlds are flat.
    let is_flat = commands().filter_map(|command| command.height_m(has_statuses)).all(|height_m| height_m == 0.0);

    let mut flown = Vec::new();
    for (node, orders) in nodes {
        let has_heights = !is_flat && orders.iter().any(|order| order.command.height_m(has_statuses).is_some());
        let vertical = if has_heights { Vertical::Stated } else { Vertical::Absent };
        flown.push((node, vertical, fly(node, orders, has_statuses)?));
    }
    // A node that has stopped is still there while the others move.
    let end_s = flown.iter().flat_map(|(.., corners)| corners.last()).map(|last| last.0).fold(0.0, f64::max);
    let flight = |(node, vertical, mut corners): (u64, Vertical, Corners)| {
        corners.push((end_s, corners.last()?.1));
        Some(Flight {
            vehicle: format!("node {node}"),
            track: Track::new(corners).filter(|_| end_s.is_finite())?,
            vertical,
            has_own_origin: false,
            utc_offset_s: 0.0,
            reading: "ns-2".into(),
        })
    };
    let flights: Option<Vec<_>> = flown.into_iter().map(flight).collect();
    flights
        .filter(|flights| !flights.is_empty())
        .ok_or_else(|| Fault::in_file("the log has no valid position; check its `$node_` lines"))
}

/// A line's node, time and command.
fn parse(line: &str) -> Option<(u64, f64, Command)> {
    let number = |word: &str| word.parse::<f64>().ok().filter(|number| number.is_finite());
    let words: Vec<_> =
        line.split(|c: char| c.is_whitespace() || "\";".contains(c)).filter(|word| !word.is_empty()).collect();
    let (time_s, words) = match &words[..] {
        ["$ns_" | "$ns", "at", time, rest @ ..] => (number(time).filter(|&time_s| time_s >= 0.0)?, rest),
        all => (0.0, all),
    };
    let node = words.first()?.strip_prefix("$node_(")?.strip_suffix(')')?.parse().ok()?;
    let command = match &words[1..] {
        ["set", axis, value] => Command::Set {
            axis: ["X_", "Y_", "Z_"].iter().position(|name| name.eq_ignore_ascii_case(axis))?,
            value_m: number(value)?,
        },
        ["setdest", x, y, third] => {
            Command::Go { x_m: number(x)?, y_m: number(y)?, third: number(third)?, fourth: None }
        }
        ["setdest", x, y, third, fourth] => {
            Command::Go { x_m: number(x)?, y_m: number(y)?, third: number(third)?, fourth: Some(number(fourth)?) }
        }
        _ => return None,
    };
    Some((node, time_s, command))
}

/// Whether four values after `setdest` are `X Y SPEED STATUS`, not `X Y Z SPEED`.
///
/// BonnMotion writes both, but `set Z_` only with the second. A speed that is 0 throughout is no speed either.
fn has_statuses(commands: impl Iterator<Item = Command>) -> bool {
    let mut sets_heights = false;
    let mut is_always_zero = true;
    for command in commands {
        match command {
            Command::Set { axis, .. } => sets_heights |= axis == 2,
            Command::Go { fourth: Some(fourth), .. } if !STATUSES.contains(&fourth) => return false,
            Command::Go { fourth, .. } => is_always_zero &= fourth.is_none_or(|fourth| fourth == 0.0),
        }
    }
    !sets_heights || is_always_zero
}

impl Command {
    fn height_m(self, has_statuses: bool) -> Option<f64> {
        match self {
            Self::Set { axis: 2, value_m } => Some(value_m),
            Self::Go { third, fourth: Some(_), .. } if !has_statuses => Some(third),
            _ => None,
        }
    }
}

/// The corners of a node's flight. A new order takes over wherever the last one has got to.
fn fly(node: u64, mut orders: Vec<Order>, has_statuses: bool) -> Result<Corners, Fault> {
    let is_go = |order: &Order| matches!(order.command, Command::Go { .. });
    orders.sort_by(|a, b| a.time_s.total_cmp(&b.time_s).then(is_go(a).cmp(&is_go(b))));
    let is_too_high = |order: &&Order| order.command.height_m(has_statuses).is_some_and(|z_m| z_m.abs() > MAX_HEIGHT_M);
    if let Some(order) = orders.iter().find(is_too_high) {
        return Err(Fault::at_line(order.line, "no drone flies at this height; write the file in metres"));
    }
    let n_placings = orders.iter().take_while(|order| order.time_s == 0.0 && !is_go(order)).count();
    let (placings, moves) = orders.split_at(n_placings);
    let start = start(placings).ok_or_else(|| {
        Fault::in_file(format!("node {node} has no start; add `$node_({node}) set X_ …` and `set Y_ …`"))
    })?;

    let mut corners = vec![(0.0, start)];
    for &Order { line, time_s, command } in moves {
        let here = stop_at(&mut corners, time_s);
        match command {
            Command::Set { axis, value_m } => {
                let jump_m = (value_m - here[axis]).abs();
                if jump_m > MAX_CORRECTION_M {
                    let problem = format!("no drone jumps {jump_m:.0} m at once; move node {node} with `setdest`");
                    return Err(Fault::at_line(line, problem));
                }
                let mut there = here;
                there[axis] = value_m;
                corners.push((time_s, there));
            }
            Command::Go { x_m, y_m, third, fourth } => {
                let speed_m_s = fourth.filter(|_| !has_statuses).unwrap_or(third);
                if !(0.0..=MAX_SPEED_M_S).contains(&speed_m_s) {
                    let problem = format!("no drone flies at {speed_m_s} m/s; give a speed from 0 to {MAX_SPEED_M_S}");
                    return Err(Fault::at_line(line, problem));
                }
                let there = Point3::new(x_m, y_m, command.height_m(has_statuses).unwrap_or(here.z));
                if speed_m_s > 0.0 {
                    corners.push((time_s + (there - here).norm() / speed_m_s, there));
                }
            }
        }
    }
    Ok(corners)
}

fn start(placings: &[Order]) -> Option<Point3<f64>> {
    let mut start_m = [None, None, Some(0.0)];
    for order in placings {
        if let Command::Set { axis, value_m } = order.command {
            start_m[axis] = Some(value_m);
        }
    }
    Some(Point3::new(start_m[0]?, start_m[1]?, start_m[2]?))
}

/// Ends a flight at a time, cutting its last leg short if need be, and gives the place where it then is.
fn stop_at(corners: &mut Corners, time_s: f64) -> Point3<f64> {
    let (arrival_s, mut here) = corners[corners.len() - 1];
    if arrival_s > time_s {
        corners.pop();
        let (left_s, from) = corners[corners.len() - 1];
        here = from + (here - from) * ((time_s - left_s) / (arrival_s - left_s));
    }
    corners.push((time_s, here));
    here
}
