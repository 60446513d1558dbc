//! What `--set` and `--quick` make of a sweep file, and how its headings and notes then own up to that.

use std::path::Path;

use mmfq_keys::{Entry, Layers, Origin, SettingsError, is_same_value};

use super::file::{Claim, Quick};
use super::layout::Experiment;

const EPISODES: &str = "train.episodes";

/// A value without the quotes of TOML's text.
fn plain(value: &toml::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A change as a heading shows it.
pub(super) fn in_words(key: &str, value: &toml::Value) -> String {
    format!("{key} = {}", plain(value))
}

/// The entries of a case or variant, each with the key that reports show and whether it is for pre-training.
fn shown_entries<'a>(changes: &'a Layers, pretrain: &'a Layers) -> impl Iterator<Item = (String, &'a Entry, bool)> {
    let own = changes.entries().iter().map(|entry| (entry.key.clone(), entry, false));
    own.chain(pretrain.entries().iter().map(|entry| (format!("pretrain.{}", entry.key), entry, true)))
}

/// Changes to a sweep from outside its file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Keeps to the file's `[quick]` limits.
    pub quick: bool,
    /// `KEY=VALUE` changes to every cell, which win over the file's.
    pub changes: Vec<String>,
    /// Is added to every seed.
    pub seed_offset: u64,
    /// Policies for every experiment beside the file's: names, run folders, or TOML files that give one its settings.
    pub added: Vec<String>,
    /// Runs the cells that come with mmfq too, and takes none of their scores.
    pub from_nothing: bool,
}

/// [`Options`] once they are read and checked.
pub(super) struct Overrides {
    pub changes: Layers,
    pub quick: Option<Quick>,
    pub seed_offset: u64,
    /// The ways in which the run differs from its file.
    pub caveats: Vec<String>,
}

/// What the headings of one experiment leave out, for each of its policies and cases. Empty where they are true.
#[derive(Default)]
pub(super) struct Amendments {
    pub policies: Vec<String>,
    pub cases: Vec<String>,
}

impl Overrides {
    /// Names the changes in messages.
    pub const ORIGIN: &str = "`--set`";

    pub fn new(options: &Options, limits: Quick, folder: &Path) -> Result<Self, SettingsError> {
        let mut changes = Layers::default();
        options.changes.iter().try_for_each(|change| changes.apply(change))?;
        let origin = std::sync::Arc::new(Origin { name: Self::ORIGIN.into(), folder: folder.into(), is_file: false });
        let changes = changes.entries().iter().map(|entry| Entry { origin: origin.clone(), ..entry.clone() }).collect();
        let mut caveats = Vec::new();
        if options.quick {
            let Quick { seeds, episodes, evaluation_episodes, .. } = limits;
            caveats.push(format!(
                "Reduced run: at most {seeds} seeds, {episodes} episodes of learning and {evaluation_episodes} of \
                 evaluation. Its verdicts are not those of the full sweep."
            ));
        }
        if !options.changes.is_empty() {
            caveats.push(format!("Changed for every cell: {}.", options.changes.join(", ")));
        }
        if options.seed_offset != 0 {
            caveats.push(format!("Every seed is raised by {}.", options.seed_offset));
        }
        Ok(Self { changes, quick: options.quick.then_some(limits), seed_offset: options.seed_offset, caveats })
    }

    /// The value that is run in place of an entry's, if it is another.
    fn instead_of(&self, entry: &Entry, is_pretraining: bool) -> Option<toml::Value> {
        // Changes for pre-training come last, so only `--quick` overrules them.
        let replacement = self.changes.entry(&entry.key).filter(|_| !is_pretraining);
        let mut value = replacement.map_or(&entry.value, |change| &change.value).clone();
        let most_episodes = self.quick.filter(|_| entry.key == EPISODES).map(|quick| quick.episodes as i64);
        let episodes = value.as_integer().or(value.as_float().map(|number| number as i64));
        if let Some((episodes, most)) = episodes.zip(most_episodes) {
            value = episodes.min(most).into();
        }
        (!is_same_value(&value, &entry.value)).then_some(value)
    }

    /// The keys of a case or variant that has these changes, each with the value that is run.
    pub fn as_run(&self, changes: &Layers, pretrain: &Layers) -> Vec<(String, String)> {
        let with_value = |(key, entry, is_pretraining): (String, &Entry, bool)| {
            (key, plain(self.instead_of(entry, is_pretraining).as_ref().unwrap_or(&entry.value)))
        };
        shown_entries(changes, pretrain).map(with_value).collect()
    }

    /// What to add to the heading of a case or variant that has these changes.
    pub fn amendment(&self, changes: &Layers, pretrain: &Layers) -> String {
        let if_overruled = |(key, entry, is_pretraining): (String, &Entry, bool)| {
            self.instead_of(entry, is_pretraining).map(|value| in_words(&key, &value))
        };
        let ran: Vec<_> = shown_entries(changes, pretrain).filter_map(if_overruled).collect();
        if ran.is_empty() { String::new() } else { format!(" (run with {})", ran.join(", ")) }
    }

    /// A note of the file's, marked as such if this run differs from the file, whose settings the note may speak of.
    pub fn note(&self, note: &str) -> String {
        match note.is_empty() || self.caveats.is_empty() {
            true => note.to_owned(),
            false => format!("Written for the sweep file as it stands, not for this run: {note}"),
        }
    }

    /// Makes an experiment's headings true, and those by which `claims` name its parts.
    pub fn amend<'a>(
        &self,
        experiment: &mut Experiment,
        with: &Amendments,
        claims: impl Iterator<Item = &'a mut Claim>,
    ) {
        let amend = |label: &mut String, labels: &[String], amendments: &[String]| {
            label.push_str(labels.iter().position(|known| known == label).map_or("", |at| &amendments[at]));
        };
        let policies = experiment.policies.clone();
        let cases: Vec<_> = experiment.cases.iter().map(|case| case.label.clone()).collect();
        for claim in claims {
            claim.cases.iter_mut().for_each(|label| amend(label, &cases, &with.cases));
            let named = claim.policies.iter_mut().chain(&mut claim.than_policies);
            named.for_each(|label| amend(label, &policies, &with.policies));
        }
        let named = experiment.policies.iter_mut().chain(experiment.published.iter_mut().map(|row| &mut row.policy));
        named.for_each(|label| amend(label, &policies, &with.policies));
        experiment.cases.iter_mut().for_each(|case| amend(&mut case.label, &cases, &with.cases));
        experiment.note = self.note(&experiment.note);
        experiment.title += match (self.quick, self.caveats.is_empty()) {
            (Some(_), _) => " (reduced run)",
            (None, false) => " (changed run)",
            (None, true) => "",
        };
    }
}
