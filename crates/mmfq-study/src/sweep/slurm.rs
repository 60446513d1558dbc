//! Scripts that hand a sweep's shards to Slurm.

use std::path::{Path, PathBuf};

use super::overrides::Options;
use super::plan::Plan;
use crate::Error;
use crate::store::{Worth, create_folder, remove, replace};

/// Slurm's highest array index is 1000 unless a site raises it.
const MAX_SHARDS: usize = 1001;

const SUBMIT: &str = r#"#!/bin/sh
# Submits the shards, and a report that follows them. Arguments go to sbatch: sh submit.sh --time=1:00:00 -p short
set -eu
cd "$(dirname "$0")"
if [ -f trials.sh ]; then
    # The trials go first, so that no shard has to play those of others to learn its winners.
    trials=$(sbatch --parsable "$@" trials.sh)
    echo "trials: job ${trials%%;*}"
    shards=$(sbatch --parsable "$@" --dependency="afterany:${trials%%;*}" shards.sh)
else
    shards=$(sbatch --parsable "$@" shards.sh)
fi
# The report is one job, so it gets every argument but those that shape the array.
unset SBATCH_ARRAY_INX
is_value_of_array=false
for argument do
    shift
    if $is_value_of_array; then
        is_value_of_array=false
        continue
    fi
    case $argument in
        -a | --ar | --arr | --arra | --array) is_value_of_array=true ;;
        -a* | --ar*) ;;
        *) set -- "$@" "$argument" ;;
    esac
done
# The report also follows failed shards, and then shows their cells as missing.
report=$(sbatch --parsable "$@" --dependency="afterany:${shards%%;*}" report.sh)
echo "shards: job ${shards%%;*}"
echo "report: job ${report%%;*}"
"#;

/// How the jobs call mmfq again.
pub struct Invocation<'a> {
    /// The program, and any arguments that come before mmfq's own.
    pub program: &'a [PathBuf],
    /// The sweep file.
    pub sweep: &'a Path,
    /// What the plan was read with.
    pub options: &'a Options,
}

/// Writes `slurm/shards.sh`, `slurm/report.sh` and `slurm/submit.sh` into the sweep's folder, and gives the last one's
/// path. A sweep that tunes also gets `slurm/trials.sh`. There are never more shards than cells.
///
/// # Errors
///
/// If there are too many shards, a path cannot be written in a script, or the folder cannot be written.
pub fn write_slurm_scripts(plan: &Plan, folder: &Path, shards: usize, call: &Invocation) -> Result<PathBuf, Error> {
    mmfq_env::within("--slurm", shards, 1..=MAX_SHARDS)?;
    let shards = shards.min(plan.n_cells());
    let scripts = folder.join("slurm");
    let quote = |word: &Path| {
        let quoted = word.to_str().and_then(|text| shlex::try_quote(text).ok());
        quoted
            .map(String::from)
            .ok_or_else(|| Error::folder(word, "cannot be written in a script; use a name that is valid Unicode"))
    };
    let here = quote(&std::env::current_dir().map_err(Error::io("find", Path::new(".")))?)?;
    let program = call.program.iter().map(|word| quote(word)).collect::<Result<Vec<_>, _>>()?.join(" ");
    let out = quote(folder)?;
    let file = quote(call.sweep)?;
    let Options { quick, changes, seed_offset, added, from_nothing } = call.options;
    let mut sweep = format!("sweep --out={out} --seed={seed_offset}");
    sweep.extend(quick.then_some(" --quick").into_iter().chain(from_nothing.then_some(" --from-nothing")));
    for (flag, values) in [("set", changes), ("add", added)] {
        for value in values {
            sweep += &format!(" --{flag}={}", quote(value.as_ref())?);
        }
    }
    // The number of shards is written out, since a resubmitted part of the array has a smaller task count. `exec` lets
    // Slurm's SIGTERM reach mmfq. A task that asked for a whole node and no number of CPUs uses all that it was given.
    let array = |log: &str, flag: &str| {
        format!(
            "#!/bin/sh\n#SBATCH --job-name=mmfq-sweep\n#SBATCH --array=0-{}\n#SBATCH --requeue\n\
         #SBATCH --open-mode=append\n#SBATCH --output={log}-%a.log\nset -eu\ncd {here}\n\
         exec {program} {sweep}{flag} --shard=\"$SLURM_ARRAY_TASK_ID/{shards}\" \
         --threads=\"${{SLURM_CPUS_PER_TASK:-${{SLURM_CPUS_ON_NODE:-1}}}}\" -- {file}\n",
            shards - 1,
        )
    };
    let report = format!(
        "#!/bin/sh\n#SBATCH --job-name=mmfq-report\n#SBATCH --output=report.log\nset -eu\ncd {here}\n\
         exec {program} report -- {out}\n"
    );
    plan.lay_out(folder)?;
    create_folder(&scripts)?;
    match plan.layout.searches().next() {
        Some(_) => replace(&scripts.join("trials.sh"), array("trials", " --before-winners"), Worth::Derived)?,
        None => remove(&scripts.join("trials.sh"))?,
    }
    for (name, text) in [("shards.sh", &*array("shard", "")), ("report.sh", &report), ("submit.sh", SUBMIT)] {
        replace(&scripts.join(name), text, Worth::Derived)?;
    }
    Ok(scripts.join("submit.sh"))
}
