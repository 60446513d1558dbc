//! Claims a folder for a sweep, without harm to another sweep or to the user's files.

use std::collections::HashSet;
use std::path::Path;

use super::exports;
use super::folder::{LAYOUT, to_file};
use super::layout::Layout;
use super::plan::Plan;
use crate::Error;
use crate::store::{Worth, create_folder, create_unless_there, replace};

impl Layout {
    /// Whether this layout, which `folder` holds, is that of the same sweep file as `new`, perhaps edited since.
    fn is_of_same_file(&self, new: &Self, folder: &Path) -> bool {
        let (Some(source), Some(new_source)) = (&self.source, &new.source) else { return self.title == new.title };
        // Once the file or the folder has moved, the path says nothing, so the sweep must be known by what it holds.
        let cells: HashSet<_> = self.cell_ids().collect();
        let has_moved =
            !folder.join(source).exists() && self.title == new.title && new.cell_ids().any(|id| cells.contains(id));
        source == new_source || has_moved || self.has_same_report_as(new)
    }

    fn has_same_report_as(&self, other: &Self) -> bool {
        *self == Self { source: self.source.clone(), ..other.clone() }
    }
}

fn strangers_file(folder: &Path, name: &str) -> Error {
    Error::folder(folder, format!("holds a {name} that no sweep wrote; move it, or choose another folder"))
}

impl Plan {
    /// Writes the layout into a sweep's folder, and clears away the report of any earlier version of the sweep. Its
    /// cells stay there, to be reused if they come back.
    ///
    /// # Errors
    ///
    /// If the folder holds another sweep, or other files under a report's names, or cannot be written.
    pub fn lay_out(&self, folder: &Path) -> Result<(), Error> {
        let path = folder.join(LAYOUT);
        // A report is only ever written after the layout, so the layout is looked for last: a shard that starts late
        // must not take the others' report for a stranger's.
        if let Some(name) = exports::names(&self.layout).find(|name| folder.join(name).exists())
            && !path.exists()
        {
            return Err(strangers_file(folder, name));
        }
        create_folder(&folder.join("cells"))?;
        let layout = Layout { source: self.file_seen_from(folder), ..self.layout.clone() };
        if !path.exists() {
            create_unless_there(&path, &to_file(&layout))?;
        }
        // Shards leave a layout alone that is theirs already, since other nodes may be reading it.
        let held = Layout::open(folder)?;
        if held == layout {
            return Ok(());
        }
        if !held.is_of_same_file(&layout, folder) {
            let other = match &held.source {
                Some(source) => folder.join(source).display().to_string(),
                None => format!("{:?}", held.title),
            };
            let mend = "choose another folder, and copy `cells` into it to reuse those that the two share";
            let problem = format!("holds another sweep, {other}, whose report would be lost; {mend}");
            return Err(Error::folder(folder, problem));
        }
        let is_strangers = |name: &&str| folder.join(name).exists() && !exports::names(&held).any(|own| own == *name);
        if let Some(name) = exports::optional_files(&layout).find(is_strangers) {
            return Err(strangers_file(folder, name));
        }
        if !held.has_same_report_as(&layout) {
            exports::remove_report(folder, &held)?;
        }
        replace(&path, to_file(&layout), Worth::Original)
    }

    /// Refuses to take a report of the folder for this plan's if another has been laid out there meanwhile.
    pub(super) fn check_still_laid_out(&self, folder: &Path) -> Result<(), Error> {
        if Layout::open(folder)?.has_same_report_as(&self.layout) {
            return Ok(());
        }
        Err(Error::folder(
            folder,
            "was taken over by another version of the sweep; its cells are saved, so run it again",
        ))
    }

    /// A relative path, so that the folder can be shared without telling where it lay.
    fn file_seen_from(&self, folder: &Path) -> Option<String> {
        let path = pathdiff::diff_paths(self.file.as_ref()?.canonicalize().ok()?, folder.canonicalize().ok()?)?;
        Some(path.to_string_lossy().into_owned())
    }
}
