//! What each command does.

use std::io::{Write, stdout};

use anyhow::{Result, anyhow};
use mmfq_env::{InstructionSet, MODEL_VERSION};
use mmfq_eval::run::{self, Job, Run, Summary};
use mmfq_eval::{Contender, Error, Settings, VERSION};
use serde_json::json;

use crate::args::{Command, JobArgs};
use crate::print;
use crate::progress::Progress;

pub fn run(command: Command, progress: &Progress) -> Result<()> {
    let text = match command {
        Command::Train { scenario, job, algorithm } => {
            let mut document = scenario.document()?;
            if let Some(algorithm) = algorithm {
                document.set("train.algorithm", algorithm.into())?;
            } else if job.resume && document.get("train.algorithm").is_none() && Run::is_in(&job.out) {
                document.set("train.algorithm", Run::open(&job.out)?.recipe()?.train().algorithm.name().into())?;
            }
            let settings = Settings::from_document(&document)?;
            learn(&settings, &job, progress, |job| run::train(&settings, job))?
        }
        Command::Adapt { run, scenario, job } => {
            let parent = Run::open(run)?;
            let settings = Settings::for_adaptation(&scenario.document()?, &parent.recipe()?)?;
            learn(&settings, &job, progress, |job| run::adapt(&parent, &settings, job))?
        }
        Command::Evaluate { policy, scenario, episodes, seed, json } => {
            let document = scenario.document()?;
            let (scenario, contender) =
                (Settings::scenario_of(&document)?, Contender::open(policy)?.with_changes(&document)?);
            let evaluation = contender.evaluate(&scenario, seed, episodes, progress)?;
            if json {
                let mut object = json!(evaluation);
                object["policy"] = contender.name().into();
                object["mmfq_version"] = VERSION.into();
                object["model_version"] = MODEL_VERSION.into();
                object["instruction_set"] = InstructionSet::best().name().into();
                format!("{object:#}\n")
            } else {
                print::evaluation(contender.name(), &evaluation)
            }
        }
        Command::Scenario { scenario } => Settings::from_document(&scenario.document()?)?.to_toml(),
    };
    progress.clear();
    Ok(stdout().write_all(text.as_bytes())?)
}

fn learn(
    settings: &Settings,
    args: &JobArgs,
    progress: &Progress,
    work: impl Fn(Job) -> Result<Run, Error>,
) -> Result<String> {
    let out = args.out.display();
    let run =
        work(Job { out: &args.out, seed: args.seed, resume: args.resume, watch: progress }).map_err(
            |error| match error {
                Error::Stopped => anyhow!("stopped; add --resume to go on from the last checkpoint in {out}"),
                error => error.into(),
            },
        )?;
    let episodes = run.history.len();
    let summary = Summary::of(run, &settings.scenario, progress)
        .map_err(|error| anyhow!("{out} is saved, but its summary failed: {error}"))?;
    Ok(format!("Saved {} in {out}.\n\n{}", print::count(episodes as u64, "episode"), print::summary(&summary)))
}
