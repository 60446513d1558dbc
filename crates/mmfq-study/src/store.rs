//! Writing that a kill or a full disk cannot leave half done, reading beside such a writer, and locks that die with
//! their process.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::Error;

const PARTIAL_PREFIX: &str = ".mmfq-partial-";
const STALE_RETRIES: usize = 8;

/// How much a file is worth.
#[derive(Clone, Copy, PartialEq)]
pub enum Worth {
    /// It cannot be made again cheaply, so it must survive a power cut.
    Original,
    /// It follows from an original.
    Derived,
}

/// Replaces a file in one step: readers see all of the old bytes or all of the new.
///
/// # Errors
///
/// If it cannot be written. The old file then stays.
pub fn replace(path: &Path, bytes: impl AsRef<[u8]>, worth: Worth) -> Result<(), Error> {
    replace_with(path, worth, |file| file.write_all(bytes.as_ref()))
}

/// [`replace`] for a file that is too large to gather in memory first.
pub(crate) fn replace_with(
    path: &Path,
    worth: Worth,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let written = write_beside(path, worth, fill).and_then(|partial| Ok(partial.persist(path)?));
    written.map(drop).map_err(Error::io("write", path))
}

/// Writes a whole file unless there is one already, as there may be if another process was quicker.
pub(crate) fn create_unless_there(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let partial = write_beside(path, Worth::Original, |file| file.write_all(bytes));
    match partial.and_then(|partial| Ok(partial.persist_noclobber(path)?)) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(Error::io("write", path)(error)),
        _ => Ok(()),
    }
}

fn write_beside(
    path: &Path,
    worth: Worth,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // The file is opened here so that it gets the usual permissions, not a temporary file's private ones.
    let mut partial = tempfile::Builder::new().prefix(PARTIAL_PREFIX).make_in(folder, |path| File::create_new(path))?;
    fill(partial.as_file_mut())?;
    if worth == Worth::Original {
        partial.as_file().sync_all()?;
    }
    Ok(partial)
}

/// Reads a file that another process may replace meanwhile.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    again_if_stale(|| fs::read(path)).map_err(Error::io("read", path))
}

/// On NFS a file that another node replaces goes stale under its reader, and opening it again finds the new one.
fn again_if_stale<T>(mut read: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    for _ in 0..STALE_RETRIES {
        match read() {
            Err(error) if error.kind() == ErrorKind::StaleNetworkFileHandle => {}
            result => return result,
        }
    }
    read()
}

/// Removes a file, which another process may have removed already.
pub(crate) fn remove(path: &Path) -> Result<(), Error> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io("remove", path)(error)),
        _ => Ok(()),
    }
}

/// Creates a folder and those above it.
///
/// # Errors
///
/// If it cannot be created.
pub fn create_folder(folder: &Path) -> Result<(), Error> {
    fs::create_dir_all(folder).map_err(Error::io("create", folder))
}

/// Sole use of a folder. The operating system releases it when the process ends, however that happens.
pub(crate) struct Lock {
    _file: File,
}

impl Lock {
    /// Creates and locks the folder, and clears away what a killed writer left half written.
    pub fn take(folder: &Path) -> Result<Self, Error> {
        Self::take_with(folder, File::try_lock)
    }

    fn take_with(folder: &Path, try_lock: fn(&File) -> Result<(), TryLockError>) -> Result<Self, Error> {
        create_folder(folder)?;
        let path = folder.join(".lock");
        // Windows locks only a file that is open to read or write, and appending counts as neither.
        let opened = File::options().create(true).read(true).write(true).truncate(false).open(&path);
        let file = opened.map_err(Error::io("write", &path))?;
        match try_lock(&file) {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                return Err(Error::folder(
                    folder,
                    "is in use by another process; wait for it, or choose another folder",
                ));
            }
            // Lustre has no locks unless it is mounted with them. Each checkpoint is still whole without one, but a
            // half-written file may be a living writer's, and so stays.
            Err(TryLockError::Error(cause)) if cause.kind() == ErrorKind::Unsupported => {
                tracing::warn!("{} is on a file system without locks; run one job in it at a time", folder.display());
                return Ok(Self { _file: file });
            }
            Err(TryLockError::Error(cause)) => return Err(Error::io("lock", &path)(cause)),
        }
        for entry in fs::read_dir(folder).map_err(Error::io("read", folder))?.flatten() {
            if entry.file_name().to_string_lossy().starts_with(PARTIAL_PREFIX) {
                remove(&entry.path())?;
            }
        }
        Ok(Self { _file: file })
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::Read;

    use super::*;

    const ENOSYS: i32 = 38;
    const ESTALE: i32 = 116;

    #[test]
    fn a_file_system_without_locks_can_hold_a_run() {
        let folder = tempfile::tempdir().unwrap();
        let another_writers = folder.path().join(format!("{PARTIAL_PREFIX}1"));
        fs::write(&another_writers, "half").unwrap();
        Lock::take_with(folder.path(), |_| Err(TryLockError::Error(io::Error::from_raw_os_error(ENOSYS)))).unwrap();
        assert!(another_writers.exists());
        Lock::take(folder.path()).unwrap();
        assert!(!another_writers.exists());
    }

    #[test]
    fn the_lock_is_open_to_read_as_windows_wants() {
        let folder = tempfile::tempdir().unwrap();
        let needs_reading = |mut file: &File| file.read(&mut [0]).map(drop).map_err(TryLockError::Error);
        assert!(Lock::take_with(folder.path(), needs_reading).is_ok());
    }

    #[test]
    fn a_stale_file_is_read_again_but_not_for_ever() {
        let stale = || Err(io::Error::from_raw_os_error(ESTALE));
        let mut answers = [stale(), stale(), Ok(7)].into_iter();
        assert_eq!(again_if_stale(|| answers.next().unwrap()).unwrap(), 7);
        assert_eq!(again_if_stale(stale).unwrap_err().kind(), ErrorKind::StaleNetworkFileHandle);
    }
}
