//! A run's curves as TensorBoard's events, written while it learns.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use mmfq_env::Watch;
use mmfq_study::Error;
use mmfq_study::store::create_folder;
use prost::Message;

/// A [`Watch`] that writes a run's curves into a folder, and passes all else on to another.
pub struct TensorBoard<'a> {
    inner: &'a dyn Watch,
    path: PathBuf,
    /// Made at the first point, so that a job that is refused leaves no file to hide an earlier run's curves.
    file: Mutex<Option<File>>,
}

impl<'a> TensorBoard<'a> {
    /// Writes into a new file in `folder`.
    ///
    /// # Errors
    ///
    /// If the folder cannot be created.
    pub fn new(folder: &Path, inner: &'a dyn Watch) -> Result<Self, Error> {
        create_folder(folder)?;
        // TensorBoard reads a folder's files in the order of their names.
        let name = format!("events.out.tfevents.{:.6}.{}", unix_time_s(), std::process::id());
        Ok(Self { inner, path: folder.join(name), file: Mutex::new(None) })
    }

    fn append(&self, event: Event) -> io::Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = &mut *file {
            return file.write_all(&event.record());
        }
        let version = Event { file_version: Some("brain.Event:2".into()), ..Event::now(0) };
        // A resumed run repeats its curves from step 0, and this tells the reader to drop what it had of them.
        let start = Event { session_log: Some(SessionLog { status: SessionLog::START }), ..Event::now(0) };
        file.insert(File::create_new(&self.path)?).write_all(&[version, start, event].map(Event::record).concat())
    }
}

impl Watch for TensorBoard<'_> {
    fn begin(&self, stage: &str, total: u64, done: u64) {
        self.inner.begin(stage, total, done);
    }

    fn advance(&self, units: u64) {
        self.inner.advance(units);
    }

    fn note(&self, text: &str) {
        self.inner.note(text);
    }

    fn should_stop(&self) -> bool {
        self.inner.should_stop()
    }

    fn record(&self, curve: &str, slots: u64, values: &[(&str, f64)]) -> io::Result<()> {
        let scalar =
            |&(name, value): &(&str, f64)| Scalar { tag: format!("{curve}/{name}"), value: Some(value as f32) };
        let summary = Summary { values: values.iter().map(scalar).collect() };
        self.append(Event { summary: Some(summary), ..Event::now(slots) })
            .map_err(|cause| io::Error::new(cause.kind(), format!("cannot write {}: {cause}", self.path.display())))?;
        self.inner.record(curve, slots, values)
    }
}

fn unix_time_s() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

/// The fields that we use of TensorFlow's `Event`, under its numbers.
#[derive(Message)]
struct Event {
    #[prost(double, tag = "1")]
    wall_time_s: f64,
    #[prost(int64, tag = "2")]
    step: i64,
    #[prost(string, optional, tag = "3")]
    file_version: Option<String>,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
    #[prost(message, optional, tag = "7")]
    session_log: Option<SessionLog>,
}

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = "1")]
    values: Vec<Scalar>,
}

#[derive(Message)]
struct Scalar {
    #[prost(string, tag = "1")]
    tag: String,
    /// Optional, so that a value of 0 is written too.
    #[prost(float, optional, tag = "2")]
    value: Option<f32>,
}

#[derive(Message)]
struct SessionLog {
    #[prost(int32, tag = "1")]
    status: i32,
}

impl SessionLog {
    const START: i32 = 1;
}

impl Event {
    fn now(step: u64) -> Self {
        Self { wall_time_s: unix_time_s(), step: step as i64, ..Self::default() }
    }

    /// A TFRecord: the length, its checksum, the event, and its checksum.
    fn record(self) -> Vec<u8> {
        let checksum = |bytes: &[u8]| crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes();
        let event = self.encode_to_vec();
        let length = (event.len() as u64).to_le_bytes();
        [&length[..], &checksum(&length), &event, &checksum(&event)].concat()
    }
}
