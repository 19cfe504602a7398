//! Lists the Python installs of the project that the tests could import in place of the worktree's
//! code.
//!
//! The worktree is the throwaway copy of the user's checkout in which bugs are planted. A *silent*
//! file has planted bugs that the tests miss, and no line that was seen to run. A *suspect* is a
//! possible reason for that.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Search;
use super::suspects::Suspect;
use crate::host::process::Command;
use crate::mutate::Source;

/// A Python program that prints the folders that packages are installed into, one per line.
const PRINT_SITE_PACKAGES: &str =
    "import site; print(*site.getsitepackages(), site.getusersitepackages(), sep='\\n')";
/// How the files are named through which an editable install (`pip install -e`) points at its
/// sources.
const EDITABLE_INSTALL_SUFFIXES: [&str; 3] = [".pth", ".egg-link", "_finder.py"];

const FIX: &str = "Give each worktree its own environment, with --copy .venv and a relative path to it or with --setup. Or put the sources first, as in `PYTHONPATH=src pytest`.";

impl Search<'_> {
    /// Returns a suspect for each editable install of the checkout, and for each silent file that
    /// is installed as a copy.
    pub(super) fn suspect_python_installs(&self) -> Result<Vec<Suspect>> {
        let mut sources = self.silent_files.clone();
        sources.retain(|source| source.language.name == "python");
        if sources.is_empty() {
            return Ok(Vec::new());
        }

        let site_packages = self.site_packages()?;
        let mut suspects = Vec::new();
        for folder in &site_packages {
            let Ok(entries) = fs::read_dir(folder) else {
                continue;
            };
            for entry in entries.flatten() {
                suspects.extend(self.suspect_editable_install(&entry.path()));
            }
        }
        for file in &self.worktree_files {
            suspects.extend(self.suspect_editable_install(file));
        }
        for source in sources {
            suspects.extend(self.suspect_installed_copy(source, &site_packages));
        }
        Ok(suspects)
    }

    /// Asks each Python that the verifier might use where its packages are installed.
    fn site_packages(&self) -> Result<Vec<PathBuf>> {
        let mut interpreters = Vec::new();
        for word in self.workers.tests.commands().flat_map(Command::words) {
            // A program such as `.venv/bin/pytest` has its interpreter beside it.
            if let Some((environment, _)) = word.rsplit_once("/bin/") {
                interpreters.push(format!("{environment}/bin/python"));
            }
        }
        interpreters.extend(["python3".to_owned(), "python".to_owned()]);

        let limits = self.workers.mutant_limits();
        let mut folders = Vec::new();
        for python in interpreters {
            let arguments = vec!["-c".to_owned(), PRINT_SITE_PACKAGES.to_owned()];
            let command = Command::Program(python, arguments);
            let finished = self.workers.worktree(0).run(&command, limits)?;
            folders.extend(finished.stdout.lines().map(PathBuf::from));
        }
        Ok(folders)
    }

    /// If `file` belongs to an editable install, returns a suspect for each place in the checkout
    /// that it points at.
    fn suspect_editable_install(&self, file: &Path) -> Vec<Suspect> {
        let name = file.to_string_lossy();
        if !EDITABLE_INSTALL_SUFFIXES
            .iter()
            .any(|suffix| name.ends_with(suffix))
        {
            return Vec::new();
        }

        let mut suspects = Vec::new();
        for mut affected_path in self.checkout_paths_in(file) {
            // A `_finder.py` names a module of one file without its extension.
            if !affected_path.exists() {
                affected_path.set_extension("py");
            }
            suspects.push(Suspect {
                affected_path,
                cause: format!(
                    "the editable install {} points at the original checkout",
                    self.relative_path(file)
                ),
                fix: FIX,
            });
        }
        suspects
    }

    /// Returns a suspect if an exact copy of the file is installed outside the worktree.
    fn suspect_installed_copy(
        &self,
        source: &Source,
        site_packages: &[PathBuf],
    ) -> Option<Suspect> {
        let path = Path::new(&source.path);
        // `src/shop/cart.py` may be installed as `cart.py`, `shop/cart.py` or `src/shop/cart.py`.
        let installed_names = path
            .ancestors()
            .skip(1)
            .filter_map(|ancestor| path.strip_prefix(ancestor).ok());
        let copy = installed_names
            .flat_map(|name| site_packages.iter().map(move |folder| folder.join(name)))
            .filter(|copy| !copy.starts_with(&self.worktree_top))
            .find(|copy| fs::read(copy).is_ok_and(|bytes| bytes == source.bytes))?;

        let package = path.parent().unwrap_or(path);
        Some(Suspect {
            affected_path: self.workers.tests.checkout.root.join(package),
            cause: format!("the project is installed as {}", copy.display()),
            fix: FIX,
        })
    }
}
