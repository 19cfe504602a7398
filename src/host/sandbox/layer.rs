//! The layer: the upper folder of the overlay mounts, which takes the writes of a project copy's
//! commands to the home folder and `/tmp`. This file decides what of it is forgotten when the copy
//! is reset.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::request::path_in_layer;

/// The layer's folder, and what in it outlasts a reset. `kept` and `tops` hold paths as commands
/// see them, and not those inside the layer.
pub struct Layer {
    pub folder: PathBuf,
    /// What outlasts a reset whole: the build caches, and what `setup` wrote.
    kept: HashSet<PathBuf>,
    /// The folders that get an overlay. The layer has them even if nothing was written.
    tops: Vec<PathBuf>,
}

/// What a search does with a folder of the layer that also exists outside it.
#[derive(Clone, Copy, PartialEq)]
enum RealFolders {
    Enter,
    ListWhole,
}

impl Layer {
    pub fn new(folder: PathBuf, caches: HashSet<PathBuf>, tops: Vec<PathBuf>) -> Self {
        Self {
            folder,
            kept: caches,
            tops,
        }
    }

    /// Makes what has been written so far outlast every reset.
    pub fn keep_all(&mut self) -> io::Result<()> {
        let mut written = Vec::new();
        self.find_below(Path::new("/"), RealFolders::Enter, &mut written)?;
        self.kept.extend(written);
        Ok(())
    }

    /// The entries of the layer that a reset removes.
    pub fn entries_to_forget(&self) -> io::Result<Vec<PathBuf>> {
        let mut written = Vec::new();
        self.find_below(Path::new("/"), RealFolders::ListWhole, &mut written)?;
        Ok(written
            .iter()
            .map(|path| path_in_layer(&self.folder, path))
            .collect())
    }

    /// Adds what was written below `folder` and is not kept. A folder counts as one entry, unless something in it is
    /// kept, or it is a real folder and `real_folders` says to enter it.
    fn find_below(
        &self,
        folder: &Path,
        real_folders: RealFolders,
        written: &mut Vec<PathBuf>,
    ) -> io::Result<()> {
        let Ok(entries) = fs::read_dir(path_in_layer(&self.folder, folder)) else {
            return Ok(());
        };
        for entry in entries {
            let entry = entry?;
            let path = folder.join(entry.file_name());
            let is_folder = entry.file_type()?.is_dir();
            // A command that deleted a real cache leaves a marker, or an opaque folder. Neither may stay.
            let hides_real_folder = path.is_dir() && (!is_folder || is_opaque(&entry.path()));
            if self.kept.contains(&path) && !(hides_real_folder && self.tops.contains(&path)) {
                continue;
            }
            let leads_to_kept = self
                .kept
                .iter()
                .chain(&self.tops)
                .any(|kept| kept.starts_with(&path));
            if is_folder
                && !hides_real_folder
                && (leads_to_kept || (real_folders == RealFolders::Enter && path.exists()))
            {
                self.find_below(&path, real_folders, written)?;
            } else {
                written.push(path);
            }
        }
        Ok(())
    }
}

/// Whether an overlay shows nothing that lies below this folder of a layer, as after `rm -r` and `mkdir`.
fn is_opaque(folder: &Path) -> bool {
    rustix::fs::getxattr(folder, "user.overlay.opaque", &mut [0_u8; 1]).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reset_forgets_all_but_the_caches_and_what_setup_wrote() {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path().join("home");
        fs::create_dir_all(home.join(".local")).unwrap();
        let folder = scratch.path().join("upper");
        let mut layer = Layer::new(
            folder.clone(),
            HashSet::from([home.join(".cache")]),
            vec![home.clone()],
        );
        let write = |name: &str| {
            let file = path_in_layer(&folder, &home.join(name));
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(&file, "").unwrap();
            file
        };

        write(".local/tool/bin");
        layer.keep_all().unwrap();
        write(".cache/build");
        let mut expected = [write(".local/state"), write("notes")];

        let mut forgotten = layer.entries_to_forget().unwrap();
        forgotten.sort();
        expected.sort();
        assert_eq!(forgotten, expected);
    }
}
