//! Refuses whatever in a sweep file, or in `--set`, acts on no cell.

use mmfq_keys::{Fault, SettingsError, invalid};

use super::file::{ExperimentKeys, TuningKeys};
use super::layout::{Experiment, find};
use super::lists::{check_under_labels, distinct};
use super::overrides::Overrides;
use super::planning::{Planning, VARY, nothing_to_keep};
use super::tuner::SEARCH;

impl Planning<'_> {
    /// Refuses keys of tuning that reach no search in some experiments. Turning it off is no such key.
    fn check_tuning_is_used(&self, keys: &TuningKeys, experiments: &[Experiment]) -> Result<(), SettingsError> {
        let labels: Vec<_> = experiments.iter().flat_map(|experiment| experiment.policies.clone()).collect();
        check_under_labels(&self.changes(&keys.search, SEARCH.into())?, "tuning.search", &labels, "policies")?;
        let is_given = mmfq_keys::to_table(keys).len() > 1 || !keys.search.is_empty();
        if is_given && keys.trials != Some(0) && experiments.iter().all(|experiment| experiment.tuning.is_none()) {
            return Err(invalid("tuning", "has no effect: no policy is searched; give one keys under `tuning.search`"));
        }
        Ok(())
    }

    /// Refuses whatever in the file or in `--set` acts on no cell.
    pub fn check_that_all_is_used(&self, experiments: &[Experiment]) -> Result<(), SettingsError> {
        distinct(
            "experiments",
            &experiments.iter().map(|experiment| experiment.name.to_lowercase()).collect::<Vec<_>>(),
        )?;
        distinct("variants", &self.file.variants.iter().map(|variant| &variant.label).collect::<Vec<_>>())?;
        if self.top.name.is_some() && !self.file.experiments.is_empty() {
            return Err(invalid("name", "has no effect at the top: each experiment has its own; use `title` here"));
        }
        let have_own_cases = self.file.experiments.iter().map(|keys| !keys.cases.is_empty()).min();
        if !self.top.cases.is_empty() && have_own_cases == Some(true) {
            return Err(invalid("cases", "has no effect at the top: every experiment has its own; remove it"));
        }
        let names_scenarios = |keys: &ExperimentKeys| keys.cases.iter().any(|case| case.scenario.is_some());
        if self.top.scenarios.is_some() && self.file.experiments.iter().map(names_scenarios).min() == Some(true) {
            return Err(invalid("scenarios", "has no effect at the top: every case names its `scenario`; remove it"));
        }
        if self.file.version.as_ref().is_some_and(|version| version.trim().is_empty()) {
            return Err(invalid("version", "is empty; name one, or remove it"));
        }
        if self.top.keep_policies == Some(true) && !self.has_kept_by_top_level {
            return Err(nothing_to_keep());
        }
        let labels = experiments.iter().flat_map(|experiment| &experiment.policies);
        if let Some(label) = &self.top.compare_with {
            find("compare_with", label, labels.clone())?;
            let mut inheriting = experiments
                .iter()
                .enumerate()
                .filter(|&(at, _)| self.file.experiments.get(at).is_none_or(|keys| keys.compare_with.is_none()));
            if !inheriting.any(|(_, experiment)| experiment.policies.len() > 1 && experiment.policies.contains(label)) {
                return Err(invalid("compare_with", "has no effect: no other policy is compared with it; remove it"));
            }
        }
        let used: Vec<_> = labels.filter_map(|label| Some(&self.variant(label)?.label)).collect();
        if let Some(unused) = self.file.variants.iter().find(|variant| !used.contains(&&variant.label)) {
            let problem =
                format!("has `{}`, which no experiment lists; add it to `policies`, or remove it", unused.label);
            return Err(invalid("variants", problem));
        }
        for variant in &self.file.variants {
            let is_variant = |label: &String| self.variant(label).is_some_and(|own| own.label == variant.label);
            let listing = experiments.iter().filter(|experiment| experiment.policies.iter().any(is_variant));
            let cases: Vec<_> =
                listing.flat_map(|experiment| &experiment.cases).map(|case| case.label.clone()).collect();
            check_under_labels(&self.in_case(variant)?, "variants.in_case", &cases, "cases")?;
        }
        self.check_tuning_is_used(&self.top.tuning, experiments)?;
        for (keys, experiment) in self.file.experiments.iter().zip(experiments) {
            self.check_tuning_is_used(&keys.tuning, std::slice::from_ref(experiment))?;
        }
        for finding in self.audit.findings().iter().filter(|finding| !finding.origin.is_file) {
            let Some(Fault::Replaced(later)) = &finding.fault else { continue };
            // Replacing the file's settings is what `--set` is for, but it would make all values of a varied key alike.
            if later.name != Overrides::ORIGIN || finding.origin.name.starts_with(VARY) {
                return Err(finding.refusal(&format!("{} replaces it in every cell; remove one of them", later.name)));
            }
        }
        self.audit.finish()
    }
}
