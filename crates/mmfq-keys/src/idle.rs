//! Keys that exist, but that have no effect on one job.

use std::collections::HashSet;

use toml::{Table, Value};

use crate::table::{covers, join};

/// Keys, or whole sections, that a job ignores, each with the reason. The first that matches a key gives its reason.
#[derive(Clone, Debug, Default)]
pub struct IdleKeys(Vec<Idle>);

#[derive(Clone, Debug)]
pub(crate) struct Idle {
    key: String,
    except: &'static [&'static str],
    /// Completes "`KEY` has no effect: …", and names the key that would act if there is one.
    pub reason: String,
    /// Whether another command would use it, so that a file has every reason to hold it.
    pub serves_another_command: bool,
}

impl IdleKeys {
    /// Adds some keys if `is_idle`. The reason completes "`KEY` has no effect: …".
    pub fn when(&mut self, is_idle: bool, keys: impl IntoIterator<Item: Into<String>>, reason: &str) {
        keys.into_iter().filter(|_| is_idle).for_each(|key| self.all_but(&key.into(), &[], reason));
    }

    /// Adds a section, except for some of its keys.
    pub fn all_but(&mut self, section: &str, except: &'static [&'static str], reason: &str) {
        self.0.push(Idle { key: section.into(), except, reason: reason.into(), serves_another_command: false });
    }

    /// Marks these keys as ones that another command uses, which a file may hold without a warning.
    pub fn for_another_command(mut self) -> Self {
        self.0.iter_mut().for_each(|idle| idle.serves_another_command = true);
        self
    }

    /// These keys and some more.
    pub fn and(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    /// The keys that every one of some jobs ignores, with the reason that the first gives.
    pub fn common_to(jobs: &[Self]) -> Self {
        let mut tried = HashSet::new();
        let distinct = jobs.iter().flat_map(|job| &job.0).filter(|idle| tried.insert((&idle.key, idle.except)));
        Self(distinct.filter(|idle| jobs.iter().all(|job| job.contains(&idle.key))).cloned().collect())
    }

    /// Whether the job ignores a key.
    pub fn contains(&self, key: &str) -> bool {
        self.find(key).is_some()
    }

    /// Why the job ignores a key, if it does.
    pub fn reason(&self, key: &str) -> Option<&str> {
        self.find(key).map(|idle| idle.reason.as_str())
    }

    /// Whether every command would ignore a key.
    pub fn is_useless(&self, key: &str) -> bool {
        self.find(key).is_some_and(|idle| !idle.serves_another_command)
    }

    /// A table with only the keys that act, and so all that a job's result depends on.
    pub fn remove_from(&self, mut table: Table) -> Table {
        self.remove_under("", &mut table);
        table
    }

    fn remove_under(&self, section: &str, table: &mut Table) {
        table.retain(|name, value| {
            let key = join(section, name);
            if let Value::Table(inner) = value {
                self.remove_under(&key, inner);
                return !inner.is_empty();
            }
            let entries = value.as_array_mut().into_iter().flatten().filter_map(Value::as_table_mut);
            entries.enumerate().for_each(|(at, inner)| self.remove_under(&format!("{key}.{at}"), inner));
            !self.contains(&key)
        });
    }

    pub(crate) fn find(&self, key: &str) -> Option<&Idle> {
        self.0.iter().find(|idle| covers(&idle.key, key) && !idle.except.iter().any(|kept| covers(kept, key)))
    }
}
