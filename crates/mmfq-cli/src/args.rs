//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum, value_parser};
use mmfq_env::keys::Layers;
use mmfq_env::{Scenario, SettingsError};
use mmfq_study::Registry;
use mmfq_study::sweep::Shard;

const EXAMPLES: &str = "Examples:
  mmfq train paper --out runs/lines
  mmfq adapt runs/lines paper --set jammers.path=circle --out runs/circles
  mmfq evaluate runs/circles paper --set jammers.path=circle
  mmfq evaluate first-fit open-air --set swarm.pairs=200 --json
  mmfq scenario contested > mine.toml
  mmfq sweep benchmark --add mine.toml";

/// Simulates drone pairs that share channels under jamming and eavesdropping, and trains them to choose well.
#[derive(Parser)]
#[command(name = "mmfq", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Threads to use; results do not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Log each cell, round and episode to standard error
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

impl Cli {
    /// Reads the arguments. The help and the choices name what the registry holds.
    pub fn read(registry: &Registry, arguments: impl IntoIterator<Item = OsString>) -> Result<Self, clap::Error> {
        let learners = PossibleValuesParser::new(registry.learners().map(str::to_owned));
        let policies = format!("A run folder, or one of {}", registry.policies().collect::<Vec<_>>().join(", "));
        let with_policies = |command: clap::Command| {
            command.mut_args(|arg| if arg.get_id() == "policy" { arg.help(&policies) } else { arg })
        };
        let command = Self::command()
            .mut_subcommand("train", |train| train.mut_arg("algorithm", |arg| arg.value_parser(learners)))
            .mut_subcommand("evaluate", with_policies)
            .mut_subcommand("replay", with_policies);
        Self::from_arg_matches(&command.try_get_matches_from(["mmfq".into()].into_iter().chain(arguments))?)
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Train a learner from scratch into a run folder
    Train {
        #[command(flatten)]
        scenario: ScenarioArgs,
        #[command(flatten)]
        job: JobArgs,
        /// The learner; short for --set train.algorithm=NAME [default: mmfq]
        #[arg(long, value_name = "NAME", ignore_case = true)]
        algorithm: Option<String>,
    },
    /// Carry a run's weights to another scenario and go on learning there (10 episodes unless train.episodes is set)
    Adapt {
        /// The run folder to start from; it is not changed
        run: PathBuf,
        #[command(flatten)]
        scenario: ScenarioArgs,
        #[command(flatten)]
        job: JobArgs,
    },
    /// Score a frozen policy on held-out episodes
    Evaluate {
        policy: PathBuf,
        #[command(flatten)]
        scenario: ScenarioArgs,
        /// Episodes to play
        #[arg(long, value_name = "N", default_value_t = 20)]
        episodes: u64,
        /// Picks the episodes; under one seed all policies meet the same flights
        #[arg(long, default_value_t = 0)]
        seed: u64,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Print every resolved key as TOML that loads again
    Scenario {
        #[command(flatten)]
        scenario: ScenarioArgs,
    },
    /// Record a held-out episode as one HTML page that plays it back
    Replay {
        policy: PathBuf,
        #[command(flatten)]
        scenario: ScenarioArgs,
        /// The page to write
        #[arg(long, value_name = "FILE.html")]
        out: PathBuf,
        /// A second policy to show beside it, on the same flights
        #[arg(long, value_name = "POLICY")]
        versus: Option<PathBuf>,
        /// Which of the episodes that `evaluate` plays, counted from 0
        #[arg(long, value_name = "N", default_value_t = 0)]
        episode: u64,
        /// Picks the episodes
        #[arg(long, default_value_t = 0)]
        seed: u64,
    },
    /// Run the cells of a sweep file that its folder lacks, then write the report
    Sweep(SweepArgs),
    /// Write a sweep's report from the cells that have run
    Report {
        /// The folder that `mmfq sweep` wrote
        folder: PathBuf,
    },
    /// Print every key with its meaning, range and default, as Markdown
    Keys,
    /// Print a JSON schema, from which editors complete and check a file's keys
    Schema { file: FileKind },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FileKind {
    /// A scenario file, with the keys on learning
    Scenario,
    /// A sweep file
    Sweep,
}

#[derive(Args)]
pub struct SweepArgs {
    /// benchmark, benchmark-tuning, or a TOML file that names scenarios, keys to vary, policies and seeds
    pub sweep: PathBuf,
    /// The folder for cells and the report; cells that it already holds are reused [default: results/NAME]
    #[arg(long, value_name = "FOLDER")]
    pub out: Option<PathBuf>,
    /// Compare one more policy: a name, a run folder, or a TOML file with its `policy` and `set`; may be repeated
    #[arg(long = "add", value_name = "POLICY")]
    pub added: Vec<String>,
    /// Run the benchmark's own cells too, in place of taking the scores that come with mmfq
    #[arg(long)]
    pub from_nothing: bool,
    /// Change one key in every cell; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub changes: Vec<String>,
    /// Added to every seed of the file
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Use few seeds and episodes, and mark the report as reduced
    #[arg(long)]
    pub quick: bool,
    /// Run only part I of N, counted from 0, and write no report
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Leave out the cells that wait for the winners of tuning
    #[arg(long, conflicts_with = "slurm")]
    pub before_winners: bool,
    /// Run nothing, but write Slurm scripts for N shards and the report
    #[arg(long, value_name = "N", conflicts_with = "shard")]
    pub slurm: Option<usize>,
}

#[derive(Args)]
pub struct ScenarioArgs {
    /// paper, open-air, contested, bursty, half-blind, quiet, urban, or a TOML file
    pub scenario: PathBuf,
    /// Change one key, such as swarm.pairs=200; may be repeated (`mmfq keys` lists them)
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub changes: Vec<String>,
}

impl ScenarioArgs {
    pub fn layers(&self) -> Result<Layers, SettingsError> {
        Scenario::layers(&self.scenario, &self.changes)
    }
}

#[derive(Args)]
pub struct JobArgs {
    /// The run folder to write
    #[arg(long, value_name = "FOLDER")]
    pub out: PathBuf,
    /// Go on from the folder's checkpoint; only train.episodes may differ
    #[arg(long)]
    pub resume: bool,
    /// Seeds the flights, the fading and the learner [default: that of the run resumed or repeated, or 0]
    #[arg(long)]
    pub seed: Option<u64>,
    /// Also write the curves into this folder for TensorBoard, as they grow
    #[arg(long, value_name = "DIR")]
    pub tensorboard: Option<PathBuf>,
}
