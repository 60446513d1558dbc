//! A policy's search space, and the settings that are tried in it.

use std::collections::{BTreeMap, HashSet};

use mmfq_env::{Episode, Purpose, Rng, stream};
use mmfq_keys::{Entry, Kind, SettingsError, invalid, is_same_value, within};
use toml::Value;

/// Drawn numbers are rounded to this many digits, so that a winner can be typed into another file as it is shown.
const DIGITS: usize = 3;
/// A small space is taken to be used up after this many points for each trial.
const POINTS_PER_TRIAL: usize = 200;
const FORM: &str = "give a list of values, or a range such as { low = 1e-4, high = 1e-2, log = true }";

/// The values that one key may take.
#[derive(Clone, Debug)]
enum Values {
    List(Vec<Value>),
    Range { low: f64, high: f64, is_log: bool, is_whole: bool },
}

/// One searched key.
#[derive(Clone, Debug)]
pub(super) struct Dimension {
    pub key: String,
    values: Values,
    /// The least and the greatest number that the key itself accepts.
    limits: [f64; 2],
}

/// The keys of one policy, in the order of their names.
#[derive(Clone, Debug, Default)]
pub(super) struct Space(pub Vec<Dimension>);

fn number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|whole| whole as f64))
}

impl Space {
    /// From the entries under one policy's label, with the label taken off. `kind_of` gives what a key holds, and
    /// `prefix` names the space in messages.
    pub fn read(
        entries: &[Entry],
        prefix: &str,
        kind_of: impl Fn(&str) -> Option<Kind>,
    ) -> Result<Self, SettingsError> {
        let mut by_key: BTreeMap<&str, Vec<(&str, &Entry)>> = BTreeMap::new();
        for entry in entries {
            let of_range = entry.key.rsplit_once('.').filter(|_| !entry.value.is_array());
            let (key, part) =
                of_range.filter(|(_, part)| ["low", "high", "log"].contains(part)).unwrap_or((&entry.key, ""));
            let parts = by_key.entry(key).or_default();
            // An experiment's own values for a key replace the top level's as a whole.
            parts.retain(|(_, earlier)| earlier.origin == entry.origin);
            parts.push((part, entry));
        }
        let dimension = |(key, parts): (&str, Vec<(&str, &Entry)>)| {
            let part = |name: &str| parts.iter().find(|(part, _)| *part == name).map(|(_, entry)| &entry.value);
            Dimension::read(key, &format!("{prefix}.{key}"), ["", "low", "high", "log"].map(part), kind_of(key))
        };
        by_key.into_iter().map(dimension).collect::<Result<_, _>>().map(Self)
    }

    /// Distinct settings, each a value for every key, and enough to choose `n_trials` from if the space has that many.
    ///
    /// The policy's `own` values come first if the space holds them all, or a few trials could end worse than none.
    pub fn points(&self, n_trials: usize, own: impl Fn(&str) -> Option<Value>) -> impl Iterator<Item = Vec<Value>> {
        let own: Option<Vec<_>> = self.0.iter().map(|key| key.as_held(own(&key.key)?)).collect();
        let axes: Vec<_> = (0..self.0.len()).map(Halton::axis).collect();
        let point = move |index| self.0.iter().zip(&axes).map(|(key, axis)| key.at(axis.at(index))).collect();
        let mut met = HashSet::new();
        let is_new = move |values: &Vec<Value>| met.insert(format!("{values:?}"));
        own.into_iter().chain((0..n_trials * POINTS_PER_TRIAL).map(point)).filter(is_new)
    }
}

impl Dimension {
    fn read(key: &str, name: &str, parts: [Option<&Value>; 4], kind: Option<Kind>) -> Result<Self, SettingsError> {
        let limits = match kind {
            Some(Kind::Whole { least, most }) => [least as f64, most as f64],
            Some(Kind::Number { least, most }) => [least, most],
            _ => [f64::NEG_INFINITY, f64::INFINITY],
        };
        let values = match parts {
            [Some(Value::Array(list)), ..] if !list.is_empty() => Values::List(list.clone()),
            [None, Some(low), Some(high), log @ (None | Some(Value::Boolean(_)))] => {
                let is_whole = match kind {
                    Some(Kind::Whole { .. }) => true,
                    Some(Kind::Number { .. }) => false,
                    None | Some(Kind::Free) => low.is_integer() && high.is_integer(),
                    Some(_) => return Err(invalid(name, "is no number, so it has no range; give a list of values")),
                };
                let [low, high] = [low, high].map(|end| number(end).filter(|end| end.is_finite()));
                let (low, high) = low.zip(high).ok_or_else(|| invalid(name, format!("needs numbers; {FORM}")))?;
                [low, high].into_iter().try_for_each(|end| within(name, end, limits[0]..=limits[1]))?;
                let is_log = log.and_then(Value::as_bool) == Some(true);
                if low >= high || (is_log && low <= 0.0) || (is_whole && low.fract() + high.fract() != 0.0) {
                    let rules = "`low` must be under `high`, over 0 with `log`, and both whole if the key is";
                    return Err(invalid(name, format!("runs from {low} to {high}; {rules}")));
                }
                Values::Range { low, high, is_log, is_whole }
            }
            _ => return Err(invalid(name, format!("cannot be searched as it stands; {FORM}"))),
        };
        Ok(Self { key: key.to_owned(), values, limits })
    }

    /// The value that lies a `share` of the way through it, for a share from 0 to under 1.
    fn at(&self, share: f64) -> Value {
        match &self.values {
            Values::List(list) => list[(share * list.len() as f64) as usize].clone(),
            &Values::Range { low, high, is_log, is_whole } => {
                let end = if is_whole { high + 1.0 } else { high };
                let number = if is_log { low * (end / low).powf(share) } else { low + (end - low) * share };
                if is_whole {
                    return (number.floor().min(high) as i64).into();
                }
                // A narrow range needs more digits to tell its values apart.
                let digits = DIGITS + (low.abs().max(high.abs()) / (high - low)).log10().max(0.0) as usize;
                format!("{number:.*e}", digits - 1).parse().unwrap_or(number).clamp(low, high).into()
            }
        }
    }

    /// A value as it would be drawn, if it is among its values.
    fn as_held(&self, value: Value) -> Option<Value> {
        match &self.values {
            Values::List(list) => list.iter().find(|listed| is_same_value(listed, &value)).cloned(),
            Values::Range { low, high, .. } => (*low..=*high).contains(&number(&value)?).then_some(value),
        }
    }

    /// Its values in words.
    pub fn in_words(&self) -> String {
        match &self.values {
            Values::List(list) => format!("{} among {}", self.key, Value::Array(list.clone())),
            Values::Range { low, high, is_log, .. } => {
                format!("{} from {low} to {high}{}", self.key, if *is_log { " on a log scale" } else { "" })
            }
        }
    }

    /// "lowest" or "highest" if a number is that among all that were tried, so that a better one may lie beyond. There
    /// is nothing beyond the key's own limit.
    pub fn edge<'a>(&self, value: &Value, tried: impl Iterator<Item = &'a Value> + Clone) -> Option<&'static str> {
        let (own, tried) = (number(value)?, tried.filter_map(number));
        match (tried.clone().any(|other| other < own), tried.clone().any(|other| other > own)) {
            (false, true) if own > self.limits[0] => Some("lowest"),
            (true, false) if own < self.limits[1] => Some("highest"),
            _ => None,
        }
    }
}

/// One axis of a scrambled Halton sequence. However few points are taken, they spread evenly along every axis, which
/// independent draws would not.
struct Halton {
    /// For each digit of a point's number, in the axis's prime base, a shuffle of that base's digits.
    shuffles: Vec<Vec<usize>>,
}

impl Halton {
    fn axis(number: usize) -> Self {
        let is_prime = |n: &usize| (2..*n).all(|factor| !n.is_multiple_of(factor));
        let base = (2..).filter(is_prime).nth(number).expect("primes never end");
        let mut rng = stream(0, Purpose::Statistics, Episode::training(number as u64));
        let shuffle = |_| {
            let mut digits: Vec<_> = (0..base).collect();
            digits.sort_by_cached_key(|_| rng.next_u64());
            digits
        };
        Self { shuffles: (0..=1_000_000usize.ilog(base)).map(shuffle).collect() }
    }

    /// The point's digits, shuffled and mirrored about the point: a number from 0 to under 1.
    fn at(&self, mut index: usize) -> f64 {
        let (mut share, mut place) = (0.0, 1.0);
        for shuffle in &self.shuffles {
            place /= shuffle.len() as f64;
            share += place * shuffle[index % shuffle.len()] as f64;
            index /= shuffle.len();
        }
        // The middle of the last digit's interval, so that rounding never takes a point over a list's boundary.
        share + place / 2.0
    }
}

#[cfg(test)]
mod tests {
    use mmfq_keys::Layers;

    use super::*;

    impl Space {
        fn trials(&self, n_trials: usize, own: impl Fn(&str) -> Option<Value>) -> Vec<Vec<Value>> {
            self.points(n_trials, own).take(n_trials).collect()
        }
    }

    fn space(text: &str) -> Space {
        Space::read(Layers::parse(text, "test").unwrap().entries(), "search", |_| None).unwrap()
    }

    #[test]
    fn trials_cover_every_stratum_of_each_key_and_more_of_them_keep_the_first() {
        let space = space("a = { low = 1e-4, high = 1e4, log = true }\nb = { low = 1, high = 9 }\nc = [5, 6, 7, 8, 9]");
        let trials = space.trials(9, |_| None);
        let sorted = |key: usize, count: usize, stratum: fn(f64) -> f64| {
            let mut strata: Vec<_> = trials[..count].iter().map(|t| stratum(number(&t[key]).unwrap()) as i64).collect();
            strata.sort();
            strata
        };
        assert_eq!(sorted(0, 8, |a| a.log10().floor()), [-4, -3, -2, -1, 0, 1, 2, 3]);
        assert_eq!(sorted(1, 9, |b| b), [1, 2, 3, 4, 5, 6, 7, 8, 9]);
        assert_eq!(sorted(2, 5, |c| c), [5, 6, 7, 8, 9]);
        assert_eq!(space.trials(40, |_| None)[..9], trials);
    }

    #[test]
    fn the_policys_own_values_go_first_only_if_the_space_holds_them() {
        let own = |key: &str| Some(Value::Float(if key == "a" { 0.123 } else { 1.0 }));
        let inside = space("a = { low = 0.0, high = 1.0 }\nb = [1, 2]");
        assert_eq!(inside.trials(4, own)[0], [0.123.into(), Value::Integer(1)]);
        assert_eq!(inside.trials(4, own)[1..], inside.trials(3, |_| None));
        let outside = space("a = { low = 0.0, high = 1.0 }\nb = [2, 3]");
        assert_eq!(outside.trials(4, own), outside.trials(4, |_| None));
    }

    #[test]
    fn a_small_space_is_tried_whole_and_once() {
        assert_eq!(space("a = [1, 2]\nb = ['x', 'y', 'z']\nc = [true, false]").trials(50, |_| None).len(), 12);
    }

    #[test]
    fn drawn_numbers_stay_in_their_range_however_narrow_or_far_out() {
        for (low, high) in [(0.9991, 0.9999), (-1e300, 1e300), (1e-300, 1e-290), (1000.0, 1000.001), (-0.5, 0.0)] {
            let trials = space(&format!("a = {{ low = {low:?}, high = {high:?} }}")).trials(20, |_| None);
            assert_eq!(trials.len(), 20, "{low} to {high}");
            assert!(trials.iter().all(|trial| (low..=high).contains(&trial[0].as_float().unwrap())));
        }
    }
}
