//! A checkpoint's content in each format that a release has written.

use std::io::{self, Write};

use mmfq_env::codec::{self, CodecError};
use mmfq_env::{Metric, Metrics, Weights};
use serde::{Deserialize, Serialize};

use super::checkpoint::{Parent, Run};

/// Format 2. Facts and metrics go by name, so that new ones need no new format.
#[derive(Serialize, Deserialize)]
struct Content<W> {
    /// The [`Run`] as JSON.
    facts: String,
    /// Each metric's name, and its value in each episode; NaN where it had none.
    history: Vec<(String, Vec<f64>)>,
    weights: W,
}

/// Format 1.
#[derive(Deserialize)]
struct FirstContent {
    mmfq_version: String,
    model_version: u32,
    instruction_sets: Vec<String>,
    seed: u64,
    settings: String,
    parent: Option<Parent>,
    episode_slots: u64,
    /// Reward, throughput, success, risk, the listener's SINR in dB, and the rate in bit/s.
    history: Vec<(f64, f64, f64, f64, Option<f64>, f64)>,
    weights: Weights,
}

const FIRST_METRICS: [&str; 6] = ["reward", "throughput", "success", "risk", "listener_sinr_db", "rate_bit_s"];

impl Run {
    /// Writes the newest format.
    pub(super) fn to_file(&self, file: &mut dyn Write) -> io::Result<()> {
        let column = |name: &str| self.history.iter().map(|metrics| metrics.get(name).unwrap_or(f64::NAN)).collect();
        let history = Metric::OF_EVERY_EPISODE.iter().map(|metric| (metric.name.into(), column(metric.name))).collect();
        let content = Content { facts: serde_json::to_string(self)?, history, weights: &self.weights };
        codec::seal(&content, &self.state, file)
    }

    /// Reads any format.
    pub(super) fn from_file(mut file: Vec<u8>) -> Result<Self, CodecError> {
        let (format_version, content) = codec::unseal(&file)?;
        let (run, state) = if format_version == 1 {
            let (content, state) = codec::split(content)?;
            (Self::from_first(content)?, state)
        } else {
            let (content, state) = codec::split(content)?;
            (Self::from_content(content)?, state)
        };
        // The state is most of a large file, so it keeps the file's memory in place of a copy.
        file.drain(..file.len() - state.len());
        Ok(Self { state: file, ..run })
    }

    fn from_content(Content { facts, history, weights }: Content<Weights>) -> Result<Self, CodecError> {
        let facts: Self = serde_json::from_str(&facts).map_err(|error| CodecError::Corrupt(error.to_string()))?;
        let episode = |at: usize| {
            let value = |name: &str| history.iter().find(|(known, _)| known == name)?.1.get(at).copied();
            episode_from_names(value)
        };
        let n_episodes = history.first().map_or(0, |(_, values)| values.len());
        let history = (0..n_episodes).map(episode).collect::<Result<_, _>>()?;
        Ok(Self { format_version: 2, history, weights, ..facts })
    }

    fn from_first(content: FirstContent) -> Result<Self, CodecError> {
        let episode = |(reward, throughput, success, risk, listener_sinr_db, rate_bit_s)| {
            let values =
                [Some(reward), Some(throughput), Some(success), Some(risk), listener_sinr_db, Some(rate_bit_s)];
            episode_from_names(|name| values[FIRST_METRICS.iter().position(|known| *known == name)?])
        };
        Ok(Self {
            format_version: 1,
            mmfq_version: content.mmfq_version,
            model_version: content.model_version,
            method_versions: vec![1],
            learner_versions: Vec::new(),
            instruction_sets: content.instruction_sets,
            seed: content.seed,
            settings: with_its_features(content.settings),
            parent: content.parent,
            is_on_adaptation_episodes: false,
            episode_slots: content.episode_slots,
            divergence: None,
            weight_parts: Vec::new(),
            lacks_state: false,
            held_out: Vec::new(),
            history: content.history.into_iter().map(episode).collect::<Result<_, _>>()?,
            weights: content.weights,
            state: Vec::new(),
        })
    }
}

/// Format 1 had no `train.features`, and its `cooperative` had those that are now called `sensing`.
fn with_its_features(settings: String) -> String {
    const COOPERATIVE: &str = "\nalgorithm = \"cooperative\"\n";
    settings.replacen(COOPERATIVE, &format!("{COOPERATIVE}features = \"sensing\"\n"), 1)
}

/// One episode's metrics. NaN stands for no value, except in a metric that every episode has.
fn episode_from_names(value: impl Fn(&str) -> Option<f64>) -> Result<Metrics, CodecError> {
    let is_optional = |name: &str| Metrics::default().get(name).is_none();
    Metrics::from_names(|name| value(name).filter(|value| !(value.is_nan() && is_optional(name))))
        .ok_or_else(|| CodecError::Corrupt("its history lacks a metric that every run has".into()))
}
