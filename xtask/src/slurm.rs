//! Runs a sweep through a real one-node Slurm on loopback, kills and requeues a task, and compares the report with a
//! local run's. Needs root, and Debian's slurmctld, slurmd, slurm-client and munge.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use xtask::shell::{self, command};

const SWEEP: &str = "scenarios = ['paper']\npolicies = ['mfq', 'first-fit']\nseeds = 6\nevaluation_episodes = 1\n";

/// A daemon that ends when this does.
struct Daemon(Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn wait_for(what: &str, is_done: impl Fn() -> bool) -> Result<()> {
    let began = Instant::now();
    while !is_done() {
        ensure!(began.elapsed() < Duration::from_secs(300), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

fn configuration(home: &str, host: &str) -> String {
    format!(
        "ClusterName=mmfq\nSlurmctldHost={host}(127.0.0.1)\nSlurmctldPort=16817\nSlurmdPort=16818\n\
         CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\nAuthInfo=socket={home}/munge.socket,cred_expire=5\n\
         StateSaveLocation={home}/state\nSlurmdSpoolDir={home}/spool\n\
         SlurmctldPidFile={home}/slurmctld.pid\nSlurmdPidFile={home}/slurmd.pid\n\
         ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMpiDefault=none\nReturnToService=2\n\
         SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\nSlurmdParameters=config_overrides\n\
         SchedulerParameters=sched_interval=2,batch_sched_delay=0\n\
         NodeName={host} NodeAddr=127.0.0.1 CPUs=2\nPartitionName=all Nodes={host} Default=YES\n"
    )
}

pub fn run() -> Result<()> {
    let (mmfq, scratch) = (shell::mmfq()?, tempfile::tempdir()?);
    let (home, host) = (
        scratch.path().to_str().context("the temporary folder's name is not text")?,
        shell::read(&mut command("hostname", "-s"))?,
    );
    let conf = scratch.path().join("slurm.conf");
    fs::write(&conf, configuration(home, host.trim()))?;
    let slurm = |program: &str, arguments: &str| {
        let mut command = command(program, arguments);
        command.env("SLURM_CONF", &conf);
        command
    };
    let start = |mut command: Command| {
        command
            .stderr(Stdio::null())
            .stdout(Stdio::null())
            .spawn()
            .map(Daemon)
            .context("install slurmctld, slurmd, slurm-client and munge")
    };
    shell::run(&mut command("mungekey", &format!("--create --keyfile={home}/munge.key")))?;
    let files = ["socket", "key-file", "pid-file", "seed-file"]
        .map(|option| format!("--{option}={home}/munge.{}", option.trim_end_matches("-file")));
    let _munged = start(command("munged", &format!("--foreground --force {}", files.join(" "))))?;
    wait_for("munge", || scratch.path().join("munge.socket").exists())?;
    let _daemons = [start(slurm("slurmctld", "-D"))?, start(slurm("slurmd", "-D"))?];
    let says = |program: &str, arguments: &str| {
        shell::read(&mut slurm(program, arguments)).unwrap_or_else(|error| error.to_string())
    };
    wait_for("the node", || says("sinfo", "--noheader --format=%t").trim() == "idle")?;

    let work = scratch.path().join("it's a \"folder\" $HOME");
    fs::create_dir(&work)?;
    fs::write(work.join("my sweep.toml"), SWEEP)?;
    let sweep = |out: &str, more: &str| {
        shell::run(
            command(&mmfq, more)
                .args(["my sweep.toml", "--set", "train.episodes = 40", "--out", out])
                .current_dir(&work),
        )
    };
    sweep("on 'slurm'", "sweep --slurm 3")?;
    let (remote, local) = (work.join("on 'slurm'"), work.join("local"));
    let submitted = shell::read(slurm("sh", "").arg(remote.join("slurm/submit.sh")))?;
    let task = format!("{}_0", submitted.split_whitespace().nth(2).context("submit.sh named no job")?);
    wait_for("a first cell", || fs::read_dir(remote.join("cells")).is_ok_and(|cells| cells.count() > 0))?;
    shell::run(&mut slurm("scontrol", &format!("requeue {task}")))?;
    wait_for("the jobs", || says("squeue", "--noheader").is_empty())?;
    let log = fs::read_to_string(remote.join("slurm/shard-0.log"))?;
    ensure!(log.contains("REQUEUE") && log.contains("error: stopped"), "task 0 was not killed while it ran:\n{log}");

    sweep("local", "sweep")?;
    for name in ["report.html", "report.md", "results.csv", "tables/results.tex"].map(Path::new) {
        ensure!(
            fs::read(remote.join(name))? == fs::read(local.join(name))?,
            "{} differs between Slurm and the local run",
            name.display()
        );
    }
    println!("Task 0's log:\n{log}Slurm's report is the same as the local one.");
    Ok(())
}
