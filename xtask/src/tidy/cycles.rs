//! Finds files that import each other in a circle.

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;

use super::imports::Imports;

/// Files of which each imports the next, and the last imports the first.
pub type Cycle<'a> = Vec<&'a Path>;

/// The shortest cycle through each import that lies on one. Longer cycles are made of the same imports.
pub fn find(imports: &Imports) -> BTreeSet<Cycle<'_>> {
    let mut cycles = BTreeSet::new();
    for (user, definers) in imports {
        for mut cycle in definers.keys().filter_map(|definer| shortest_chain(imports, definer, user)) {
            // Starting at the first file in the alphabet makes the turns of one cycle equal.
            let first = (0..cycle.len()).min_by_key(|&at| cycle[at]).unwrap_or(0);
            cycle.rotate_left(first);
            cycles.insert(cycle);
        }
    }
    cycles
}

/// A breadth-first search along imports. The chain includes both of its ends.
fn shortest_chain<'a>(imports: &'a Imports, from: &'a Path, to: &Path) -> Option<Vec<&'a Path>> {
    let mut reached = BTreeSet::from([from]);
    let mut chains = VecDeque::from([vec![from]]);
    while let Some(chain) = chains.pop_front() {
        let end = *chain.last()?;
        if end == to {
            return Some(chain);
        }
        for next in imports.get(end).into_iter().flat_map(|definers| definers.keys()) {
            if reached.insert(next) {
                chains.push_back([&chain[..], &[next]].concat());
            }
        }
    }
    None
}

/// One line for each import of a cycle, with the names that it takes. Files are shown relative to `root`.
pub fn describe(cycle: &Cycle, imports: &Imports, root: &Path) -> String {
    let short = |file: &Path| file.strip_prefix(root).unwrap_or(file).display().to_string();
    let line = |(&user, &definer): (&&Path, &&Path)| {
        let names = Vec::from_iter(imports[user][definer].iter().map(String::as_str)).join(", ");
        format!("{} -> {} ({names})\n", short(user), short(definer))
    };
    cycle.iter().zip(cycle.iter().cycle().skip(1)).map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reports(edges: &[(&str, &str)]) -> Vec<String> {
        let mut imports = Imports::new();
        for &(user, definer) in edges {
            imports.entry(user.into()).or_default().insert(definer.into(), [definer.to_uppercase()].into());
        }
        find(&imports).iter().map(|cycle| describe(cycle, &imports, Path::new(""))).collect()
    }

    #[test]
    fn a_diamond_is_no_cycle() {
        assert_eq!(reports(&[("a", "b"), ("a", "c"), ("b", "d"), ("c", "d")]), [""; 0]);
    }

    #[test]
    fn each_cycle_is_reported_once_with_its_path() {
        let edges = [("a", "b"), ("b", "a"), ("b", "c"), ("c", "d"), ("d", "b"), ("d", "e")];
        assert_eq!(reports(&edges), ["a -> b (B)\nb -> a (A)\n", "b -> c (C)\nc -> d (D)\nd -> b (B)\n"]);
    }
}
