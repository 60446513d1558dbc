//! What a run starts from. `train`, `adapt` and the cells of a sweep all begin here, and so learn alike.

use mmfq_env::codec::FORMAT_VERSION;
use mmfq_env::{InstructionSet, Metrics, Split, Start, WeightPart, Weights};
use mmfq_eval::Training;

use super::checkpoint::Run;
use crate::error::Error;
use crate::settings::Settings;
use crate::versions::{METHOD_VERSION, VERSION};

/// All that a run's learning depends on.
#[derive(Clone, Copy)]
pub(crate) struct Beginning<'a> {
    pub settings: &'a Settings,
    /// The run whose weights are adapted; absent for learning from scratch.
    pub parent: Option<&'a Run>,
    /// The episodes to learn on. With a parent they are always those of adaptation.
    pub split: Split,
    pub seed: u64,
}

impl<'a> Beginning<'a> {
    /// The learner before its first episode.
    pub fn training(&self) -> Result<Training<'a>, Error> {
        let Settings { scenario, learner, .. } = self.settings;
        let recipe = &*learner.recipe;
        let training = match self.parent {
            Some(run) => Training::plain(recipe, scenario, Start::Adapt(&run.weights), Split::Adaptation, self.seed)?,
            None => Training::on(self.split, recipe, scenario, &learner.meta, self.seed)?,
        };
        Ok(training.with_held_out(learner.held_out.clone(), Vec::new()))
    }

    /// The run that `training` has come to in the episodes of `history`, without the learner's state.
    pub fn run(&self, training: &Training, history: Vec<Metrics>) -> Result<Run, Error> {
        let weights = training.weights()?;
        Ok(Run {
            format_version: FORMAT_VERSION,
            mmfq_version: VERSION.into(),
            model_version: self.settings.model_version,
            method_versions: vec![METHOD_VERSION],
            learner_versions: self.settings.own_version().into_iter().collect(),
            instruction_sets: vec![InstructionSet::best().name().into()],
            seed: self.seed,
            settings: self.settings.to_table().to_string(),
            parent: self.parent.map(Run::as_parent),
            is_on_adaptation_episodes: self.parent.is_none() && self.split == Split::Adaptation,
            episode_slots: self.settings.scenario.episode.slots as u64,
            divergence: None,
            weight_parts: weight_parts(training, &weights),
            lacks_state: true,
            held_out: training.held_out_scores().to_vec(),
            history,
            weights,
            state: Vec::new(),
        })
    }
}

/// The learner's named tensors, or one for each whole set if it names none.
pub(super) fn weight_parts(training: &Training, weights: &Weights) -> Vec<WeightPart> {
    let named = training.weight_parts();
    if !named.is_empty() {
        return named;
    }
    let set_len = weights.values.len() / weights.sets.max(1);
    vec![WeightPart { name: "weights".into(), offset: 0, shape: vec![set_len] }]
}
