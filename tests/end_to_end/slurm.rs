//! The Slurm scripts, against stand-ins that record how they were called. `cargo xtask slurm` uses a real Slurm.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::sandbox::{MMFQ, Sandbox};

/// A sandbox with a sweep's scripts, and a program `name` that writes each call's arguments as a line of `calls`.
fn with_recorder(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("sweep.toml", "scenarios = 'small.toml'\npolicies = 'random'\nseeds = 16");
    sandbox.run("sweep sweep.toml --out out --slurm 16");
    let calls = sandbox.path("calls").display().to_string();
    sandbox.write(name, format!("#!/bin/sh\nprintf '[%s]' \"$@\" >> '{calls}'\necho >> '{calls}'\necho 7\n"));
    fs::set_permissions(sandbox.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    sandbox
}

#[test]
fn the_report_is_one_job_whatever_shapes_the_array() {
    for array in [&["--array=0-15%4"][..], &["--array", "0-15%4"], &["-a", "0-15%4"], &["-a0-15%4"]] {
        let sandbox = with_recorder("sbatch");
        let path = format!("{}:{}", sandbox.path("").display(), std::env::var("PATH").unwrap());
        let mut submit = Command::new("sh");
        submit.arg(sandbox.path("out/slurm/submit.sh")).arg("--account=a b").args(array).arg("--exclusive");
        assert!(submit.env("PATH", path).output().unwrap().status.success());
        let want = format!(
            "[--parsable][--account=a b][{}][--exclusive][shards.sh]\n\
             [--parsable][--account=a b][--exclusive][--dependency=afterany:7][report.sh]\n",
            array.join("][")
        );
        assert_eq!(sandbox.read("calls"), want);
    }
}

#[test]
fn the_trials_of_tuning_go_before_the_shards() {
    let sandbox = with_recorder("sbatch");
    let search = "tuning.search.exp3.options.rate = [1, 2]";
    sandbox.write("sweep.toml", format!("scenarios = 'small.toml'\npolicies = 'exp3'\n{search}"));
    sandbox.run("sweep sweep.toml --out out --slurm 4");
    let path = format!("{}:{}", sandbox.path("").display(), std::env::var("PATH").unwrap());
    let submit = Command::new("sh").arg(sandbox.path("out/slurm/submit.sh")).env("PATH", path).output().unwrap();
    let want = "[--parsable][trials.sh]\n[--parsable][--dependency=afterany:7][shards.sh]\n\
                [--parsable][--dependency=afterany:7][report.sh]\n";
    assert!(submit.status.success() && sandbox.read("calls") == want, "{}", sandbox.read("calls"));
    for (script, n_cells) in [("trials", 4), ("shards", 9)] {
        for task in ["0", "1", "2", "3"] {
            let mut job = Command::new("sh");
            job.arg(sandbox.path(&format!("out/slurm/{script}.sh"))).env("SLURM_ARRAY_TASK_ID", task);
            assert!(job.output().unwrap().status.success());
        }
        assert_eq!(sandbox.files("out/cells").len(), n_cells);
    }
}

#[test]
fn a_shard_uses_the_cpus_that_it_asked_for_or_else_all_that_it_was_given() {
    for (cpus_per_task, want) in [("4", "[--threads=4]"), ("", "[--threads=48]")] {
        let sandbox = with_recorder("mmfq");
        sandbox.write("shards.sh", sandbox.read("out/slurm/shards.sh").replace(MMFQ, "./mmfq"));
        let variables =
            [("SLURM_ARRAY_TASK_ID", "3"), ("SLURM_CPUS_ON_NODE", "48"), ("SLURM_CPUS_PER_TASK", cpus_per_task)];
        assert!(Command::new("sh").arg(sandbox.path("shards.sh")).envs(variables).output().unwrap().status.success());
        assert!(sandbox.read("calls").contains(&format!("[--shard=3/16]{want}")), "{}", sandbox.read("calls"));
    }
}
