//! Writing that a kill or a full disk cannot leave half done, and locks that die with their process.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::Path;

use crate::Error;

const PARTIAL_PREFIX: &str = ".mmfq-partial-";

/// How much a file is worth.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Worth {
    /// It cannot be made again cheaply, so it must survive a power cut.
    Original,
    /// It follows from an original.
    Derived,
}

/// Replaces a file in one step: readers see all of the old bytes or all of the new.
pub(crate) fn replace(path: &Path, bytes: impl AsRef<[u8]>, worth: Worth) -> Result<(), Error> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let write = || {
        // The file is opened here so that it gets the usual permissions, not a temporary file's private ones.
        let mut partial =
            tempfile::Builder::new().prefix(PARTIAL_PREFIX).make_in(folder, |path| File::create_new(path))?;
        partial.as_file_mut().write_all(bytes.as_ref())?;
        if worth == Worth::Original {
            partial.as_file().sync_all()?;
        }
        partial.persist(path)?;
        Ok(())
    };
    write().map_err(Error::io("write", path))
}

pub(crate) fn create_folder(folder: &Path) -> Result<(), Error> {
    fs::create_dir_all(folder).map_err(Error::io("create", folder))
}

/// Sole use of a folder. The operating system releases it when the process ends, however that happens.
pub(crate) struct Lock {
    _file: File,
}

impl Lock {
    /// Creates and locks the folder, and clears away what a killed writer left half written.
    pub fn take(folder: &Path) -> Result<Self, Error> {
        create_folder(folder)?;
        let path = folder.join(".lock");
        let file = File::options().create(true).append(true).open(&path).map_err(Error::io("write", &path))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                return Err(Error::folder(
                    folder,
                    "is in use by another process; wait for it, or choose another folder",
                ));
            }
            Err(TryLockError::Error(cause)) => return Err(Error::io("lock", &path)(cause)),
        }
        for entry in fs::read_dir(folder).map_err(Error::io("read", folder))?.flatten() {
            if entry.file_name().to_string_lossy().starts_with(PARTIAL_PREFIX) {
                fs::remove_file(entry.path()).map_err(Error::io("remove", &entry.path()))?;
            }
        }
        Ok(Self { _file: file })
    }
}
