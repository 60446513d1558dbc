//! A scratch folder to run commands in.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub const MMFQ: &str = env!("CARGO_BIN_EXE_mmfq-under-test");

/// A row of a CSV file, by the names of its columns.
pub type Row = BTreeMap<String, String>;

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    /// It holds `small.toml`, a scenario that trains in milliseconds.
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.write(
            "small.toml",
            "base = 'paper'\nswarm.pairs = 20\nspectrum.channels = 12\nepisode.slots = 130\ntrain.episodes = 4\n",
        );
        sandbox
    }

    /// It holds a copy of a folder of `tests/stored`.
    pub fn with_stored(format: &str) -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("stored").join(format), sandbox.0.path());
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn rows(&self, name: &str) -> Vec<Row> {
        csv::Reader::from_path(self.path(name)).unwrap().into_deserialize().map(Result::unwrap).collect()
    }

    /// The files directly in a folder.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let entries =
            fs::read_dir(self.path(folder)).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file());
        entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
    }

    /// A command whose words are split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(MMFQ);
        command.args(line.split_whitespace()).current_dir(self.path("")).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn start(&self, line: &str) -> Child {
        self.command(line).spawn().unwrap()
    }

    /// A command's standard output, or what it said when it failed without a panic.
    pub fn try_run(&self, line: &str) -> Result<String, String> {
        let output = self.start(line).wait_with_output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(matches!(output.status.code(), Some(0..=2)), "mmfq {line}: {} {said}", output.status);
        if output.status.success() { Ok(String::from_utf8(output.stdout).unwrap()) } else { Err(said) }
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        let result = self.try_run(line);
        assert!(result.is_ok(), "mmfq {line}: {result:?}");
        result.unwrap()
    }

    /// Runs a command that must fail without a panic and say `message`.
    #[track_caller]
    pub fn refuses(&self, line: &str, message: &str) {
        let result = self.try_run(line);
        assert!(result.as_ref().is_err_and(|said| said.contains(message)), "mmfq {line}: {result:?}");
    }

    pub fn evaluate(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.run(&format!("evaluate {arguments} --json"))).unwrap()
    }

    pub fn reward(&self, arguments: &str) -> f64 {
        self.evaluate(arguments)["reward"].as_f64().unwrap()
    }

    /// A run's reward in each episode, while it learned.
    pub fn learning_rewards(&self, run: &str) -> Vec<f64> {
        let csv = self.read(&format!("{run}/metrics.csv"));
        csv.lines().skip(1).map(|row| row.split(',').nth(2).unwrap().parse().unwrap()).collect()
    }
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

pub fn wait_until(is_done: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_done() {
        assert!(began.elapsed() < Duration::from_secs(120), "gave up waiting");
        std::thread::sleep(Duration::from_millis(2));
    }
}
