//! ns-2 movement files, as BonnMotion, SUMO and ns-3 write them.

use std::collections::BTreeMap;

use nalgebra::Point3;

use super::{Fault, Flight};
use crate::Track;

enum Order {
    /// `set X_ 12.5`: jump along one axis.
    Set(usize, f64),
    /// `setdest X Y SPEED`, or `setdest X Y Z SPEED`.
    Go { to: [f64; 2], height_m: Option<f64>, speed_m_s: f64 },
}

/// A node's orders, each with its time; those without one give its start.
type Orders = Vec<(Option<f64>, Order)>;

pub(super) fn parse(text: &str) -> Result<Vec<Flight>, Fault> {
    let mut nodes: BTreeMap<u64, Orders> = BTreeMap::new();
    for (number, line) in (1..).zip(text.split(if text.contains('\n') { '\n' } else { '\r' })) {
        let line = line.split('#').next().unwrap_or_default();
        if line.contains("$node_(") {
            let mend = "expected `$node_(0) set X_ 12.5` or `$ns_ at 3.0 \"$node_(0) setdest X Y SPEED\"`, with a speed of 0 or more";
            let (node, time_s, order) = order(line).ok_or_else(|| (Some(number), mend.to_owned()))?;
            nodes.entry(node).or_default().push((time_s, order));
        }
    }
    let mut flown = Vec::new();
    for (node, orders) in nodes {
        let has_heights =
            orders.iter().any(|(_, order)| matches!(order, Order::Set(2, _) | Order::Go { height_m: Some(_), .. }));
        let points = fly(orders)
            .ok_or_else(|| (None, format!("node {node} has no start; add `$node_({node}) set X_ …` and `set Y_ …`")))?;
        flown.push((node, has_heights, points));
    }
    // A node that has stopped is still there while the others move.
    let end_s = flown.iter().flat_map(|(.., points)| points.last()).map(|last| last.0).fold(0.0, f64::max);
    let flight = |(node, has_heights, mut points): (u64, bool, Vec<(f64, Point3<f64>)>)| {
        points.push((end_s, points.last()?.1));
        Some(Flight {
            vehicle: format!("node {node}"),
            track: Track::new(points).filter(|_| end_s.is_finite())?,
            has_heights,
            reading: "ns-2".into(),
        })
    };
    let flights: Option<Vec<_>> = flown.into_iter().map(flight).collect();
    flights
        .filter(|flights| !flights.is_empty())
        .ok_or_else(|| (None, "the log has no valid position; check its `$node_` lines".into()))
}

fn order(line: &str) -> Option<(u64, Option<f64>, Order)> {
    let number = |word: &&str| word.parse::<f64>().ok().filter(|number| number.is_finite());
    let words: Vec<_> =
        line.split(|c: char| c.is_whitespace() || "\";".contains(c)).filter(|word| !word.is_empty()).collect();
    let (time_s, words) = match &words[..] {
        ["$ns_", "at", time, rest @ ..] => (Some(number(time).filter(|&time_s| time_s >= 0.0)?), rest),
        all => (None, all),
    };
    let node = words.first()?.strip_prefix("$node_(")?.strip_suffix(')')?.parse().ok()?;
    let order = match &words[1..] {
        ["set", axis, value] => {
            Order::Set(["X_", "Y_", "Z_"].iter().position(|name| name.eq_ignore_ascii_case(axis))?, number(value)?)
        }
        ["setdest", x, y, height @ .., speed] if height.len() <= 1 => Order::Go {
            to: [number(x)?, number(y)?],
            height_m: height.first().map_or(Some(None), |height| number(height).map(Some))?,
            speed_m_s: number(speed).filter(|&speed_m_s| speed_m_s >= 0.0)?,
        },
        _ => return None,
    };
    Some((node, time_s, order))
}

/// The corners of a node's flight. A new order takes over wherever the last one has got to.
fn fly(mut orders: Orders) -> Option<Vec<(f64, Point3<f64>)>> {
    let key = |(time_s, order): &(Option<f64>, Order)| (time_s.unwrap_or(0.0), matches!(order, Order::Go { .. }));
    orders.sort_by(|a, b| key(a).0.total_cmp(&key(b).0).then(key(a).1.cmp(&key(b).1)));
    let mut start = [None, None, Some(0.0)];
    let n_first = orders.iter().take_while(|entry| key(entry) == (0.0, false)).count();
    for (_, order) in orders.drain(..n_first) {
        if let Order::Set(axis, value) = order {
            start[axis] = Some(value);
        }
    }
    let mut points = vec![(0.0, Point3::new(start[0]?, start[1]?, start[2]?))];
    for (time_s, order) in orders {
        let (time_s, (arrival_s, mut here)) = (time_s.unwrap_or(0.0), points[points.len() - 1]);
        if arrival_s > time_s {
            points.pop();
            let (left_s, from) = points[points.len() - 1];
            here = from + (here - from) * ((time_s - left_s) / (arrival_s - left_s));
        }
        points.push((time_s, here));
        match order {
            Order::Set(axis, value) => {
                here[axis] = value;
                points.push((time_s, here));
            }
            Order::Go { to: [x, y], height_m, speed_m_s } if speed_m_s > 0.0 => {
                let to = Point3::new(x, y, height_m.unwrap_or(here.z));
                points.push((time_s + (to - here).norm() / speed_m_s, to));
            }
            Order::Go { .. } => {}
        }
    }
    Some(points)
}
