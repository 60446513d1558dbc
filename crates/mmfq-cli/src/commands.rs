//! What each command does.

use std::io::{Write, stdout};
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use mmfq_env::{InstructionSet, Watch};
use mmfq_report::{TensorBoard, replay};
use mmfq_study::run::{self, BesideRules, Finished, Job};
use mmfq_study::sweep::{self, Invocation, Options, Plan, Shard};
use mmfq_study::{Contender, Error, METHOD_VERSION, Registry, Settings, VERSION, json_schemas, key_tables};
use serde_json::json;

use crate::args::{Command, FileKind, JobArgs, SweepArgs};
use crate::print;
use crate::program::Program;
use crate::terminal::Terminal;

pub fn run(command: Command, program: &Program, terminal: &Terminal) -> Result<()> {
    let registry = &program.registry;
    let text = match command {
        Command::Train { scenario, job, algorithm } => {
            learn(&job, registry, terminal, |job| run::train(&scenario.layers()?, algorithm.as_deref(), job))?
        }
        Command::Adapt { run, scenario, job } => {
            learn(&job, registry, terminal, |job| run::adapt(&run, &scenario.layers()?, job))?
        }
        Command::Evaluate { policy, scenario, episodes, seed, json } => {
            let (scenario, contenders) = Contender::open_all(registry, &[&policy], &scenario.layers()?)?;
            let contender = &contenders[0];
            let evaluation = contender.evaluate(&scenario, seed, episodes, terminal)?;
            if json {
                let mut object = json!(evaluation);
                object["policy"] = contender.name().into();
                object["mmfq_version"] = VERSION.into();
                object["model_version"] = scenario.model_version().into();
                object["method_version"] = METHOD_VERSION.into();
                object["instruction_set"] = InstructionSet::best().name().into();
                format!("{object:#}\n")
            } else {
                print::evaluation(contender.name(), &evaluation)
            }
        }
        Command::Scenario { scenario } => Settings::for_any_command(registry, &scenario.layers()?)?.to_toml(),
        Command::Replay { policy, scenario, out, versus, episode, seed } => {
            let paths: Vec<&Path> = [&*policy].into_iter().chain(versus.as_deref()).collect();
            let given = scenario.layers()?;
            let (scenario, contenders) = Contender::open_all(registry, &paths, &given)?;
            let named = |(path, contender): (&&Path, &Contender)| {
                Ok((contender.label(&path.display().to_string()), contender.policy(&scenario)?))
            };
            let policies = paths.iter().zip(&contenders).map(named).collect::<Result<_, Error>>()?;
            let subject = replay::Subject { scenario: &scenario, given: &given, seed, episode };
            replay::write(policies, subject, &out, terminal)?;
            format!("Open {} in a browser.\n", out.display())
        }
        Command::Sweep(args) => run_sweep(args, program, terminal)?,
        Command::Report { folder } => print::report(&mmfq_report::write(folder)?),
        Command::Keys => key_tables::markdown()?,
        Command::Schema { file: FileKind::Scenario } => format!("{:#}\n", json_schemas::scenario(registry)),
        Command::Schema { file: FileKind::Sweep } => format!("{:#}\n", json_schemas::sweep(registry)),
    };
    terminal.clear();
    Ok(stdout().write_all(text.as_bytes())?)
}

fn run_sweep(args: SweepArgs, program: &Program, terminal: &Terminal) -> Result<String> {
    let SweepArgs { quick, changes, seed: seed_offset, added, from_nothing, .. } = args;
    let options = Options { quick, changes, seed_offset, added, from_nothing };
    let plan = Plan::read(&args.sweep, &options, &program.registry)?;
    let out = args.out.as_deref().unwrap_or(plan.default_folder());
    if let Some(shards) = args.slurm {
        let call = Invocation { program: &program.invocation, sweep: &args.sweep, options: &options };
        let script = sweep::write_slurm_scripts(&plan, out, shards, &call)?;
        return Ok(format!(
            "Submit {} by running {} with sh.\n",
            print::count(plan.n_cells() as u64, "cell"),
            script.display()
        ));
    }
    let shard = args.shard.unwrap_or(Shard::WHOLE);
    let shard = if args.before_winners { shard.before_winners() } else { shard };
    let done = sweep::run(&plan, out, shard, terminal).map_err(|error| match error {
        Error::Stopped => anyhow!("stopped; the same command goes on from the cells that are saved"),
        error => error.into(),
    })?;
    terminal.clear();
    done.diverged.iter().chain(&done.failed).for_each(|line| eprintln!("{line}"));
    let mut text = format!("Ran {} and reused {}.\n", print::count(done.played as u64, "cell"), done.reused);
    if done.shipped > 0 {
        text += &format!("Took {} that came with mmfq.\n", print::count(done.shipped as u64, "cell"));
    }
    if args.shard.is_none() {
        text += &print::report(&mmfq_report::write(out)?);
    }
    // Divergence is a result. Any other failure must not pass for success in a script.
    ensure!(
        done.failed.is_empty(),
        "{} failed; the same command tries again\n{}",
        print::count(done.failed.len() as u64, "cell"),
        text.trim_end()
    );
    Ok(text)
}

fn learn(
    args: &JobArgs,
    registry: &Registry,
    terminal: &Terminal,
    work: impl Fn(Job) -> Result<Finished, Error>,
) -> Result<String> {
    let out = args.out.display();
    let board = args.tensorboard.as_ref().map(|folder| TensorBoard::new(folder, terminal)).transpose()?;
    let finished = work(Job {
        registry,
        out: &args.out,
        seed: args.seed,
        resume: args.resume,
        draw_curve: Some(mmfq_report::run_curve),
        watch: board.as_ref().map_or(terminal as &dyn Watch, |board| board),
    })
    .map_err(|error| match error {
        Error::Stopped => anyhow!("stopped; add --resume to go on from the last checkpoint in {out}"),
        error => error.into(),
    })?;
    let episodes = finished.run.history.len();
    let beside_rules = BesideRules::of(finished, terminal)
        .map_err(|error| anyhow!("{out} is saved, but its summary failed: {error}"))?;
    Ok(format!(
        "Saved {} in {out}.\n\n{}",
        print::count(episodes as u64, "episode"),
        print::beside_rules(&beside_rules)
    ))
}
