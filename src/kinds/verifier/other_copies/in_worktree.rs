//! Finds copies of the code inside the worktree that the tests load: installs and builds made
//! before a mutant's edit.
//!
//! Such a copy is ours to edit. So it is made to leave a marker file when it runs, and the marker
//! is proof.
//!
//! The worktree is the throwaway copy of the project in which mutants, or small planted bugs, are
//! tested. A *silent* file has mutants that the tests miss, and no line that was seen to run. A
//! tripwire is an edit that leaves a marker when its line runs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use anyhow::Result;
use itertools::Itertools;

use super::{OtherCopy, Search, paths_of};
use crate::config::text::read_leniently;
use crate::mutate::classify::{self, GENERATED};
use crate::mutate::{Language, Mutant, Source, probes};
use crate::text::pattern;

/// No more build outputs than this are read.
const MAX_BUILD_OUTPUTS: usize = 2000;

const INSTALL_FIX: &str = "Install the project in place (`pip install -e .`, a workspace link), or redo the install or build for each mutant with --build.";
const BUILD_FIX: &str =
    "Redo the build for each mutant with --build, or have the tests import the sources.";

/// A JavaScript file that seems to have been bundled or compiled from silent files.
struct BuildOutput<'a> {
    path: &'a Path,
    text: String,
    sources: Vec<&'a Arc<Source>>,
    /// The file that it is made to create when it is loaded.
    marker: String,
}

impl Search<'_> {
    /// Looks for an exact copy of a silent file that the tests run, such as one that the setup
    /// command installed.
    pub(super) fn find_loaded_copy(&self) -> Result<Option<OtherCopy>> {
        let root = self.workers.worktree(0).root.clone();
        let files_by_name = self
            .worktree_files
            .iter()
            .into_group_map_by(|file| file.file_name());

        for source in &self.silent_files {
            let original = root.join(&source.path);
            let Some(same_name) = files_by_name.get(&original.file_name()) else {
                continue;
            };
            let copies: Vec<&PathBuf> = same_name
                .iter()
                .copied()
                .filter(|file| **file != original && self.is_ignored_copy(file, source))
                .collect();
            if !copies.is_empty() && self.runs_any_copy(source, &copies)? {
                return Ok(Some(OtherCopy {
                    files: vec![source.path.clone()],
                    cause: format!(
                        "an install or build made before the edit, such as {}",
                        self.relative_path(copies[0])
                    ),
                    fix: INSTALL_FIX,
                }));
            }
        }
        Ok(None)
    }

    /// Whether `file` is ignored by git, is not a link, and has exactly the bytes of `source`.
    fn is_ignored_copy(&self, file: &Path, source: &Source) -> bool {
        self.is_ignored(file)
            && !file.is_symlink()
            && fs::read(file).is_ok_and(|bytes| bytes == source.bytes)
    }

    /// Runs the verifier with tripwires in the copies but not in the original, and returns whether
    /// any was reached. The copies are restored afterwards.
    fn runs_any_copy(&self, source: &Arc<Source>, copies: &[&PathBuf]) -> Result<bool> {
        let mutants: Vec<Mutant> = source.mutants().collect();
        let sites: Vec<&Mutant> = mutants.iter().collect();
        let marked = self.workers.mark(&sites, |edits| {
            // All of the sites are in one file, so there is one edit.
            let (_, with_tripwires) = &edits[0];
            for copy in copies {
                replace_file(copy, with_tripwires)?;
            }
            self.workers.attempt(0, &[], self.workers.patient_limits())
        })?;

        for copy in copies {
            replace_file(copy, &source.bytes)?;
        }
        Ok(marked.is_some_and(|marked| marked.reached_any()))
    }

    /// Looks for a bundle or compiled file that the tests load in place of silent JavaScript or
    /// TypeScript files. To find out, it adds a marking line to each such file and runs the tests.
    pub(super) fn find_loaded_build(&self) -> Result<Option<OtherCopy>> {
        let outputs = self.build_outputs();
        if outputs.is_empty() {
            return Ok(None);
        }
        let Some(javascript) = Language::by_extension("a.js") else {
            return Ok(None);
        };

        for output in &outputs {
            let marking_line = probes::mark_on_load(javascript, &output.marker);
            replace_file(
                output.path,
                format!("{}{marking_line}", output.text).as_bytes(),
            )?;
        }
        self.workers
            .attempt(0, &[], self.workers.patient_limits())?;
        // After its run, the worktree restores only the files that git does not ignore.
        for output in &outputs {
            if self.is_ignored(output.path) {
                replace_file(output.path, output.text.as_bytes())?;
            }
        }

        for output in &outputs {
            let was_loaded = Path::new(&output.marker).exists();
            if was_loaded && !self.runs_any_line_of(&output.sources)? {
                return Ok(Some(OtherCopy {
                    files: paths_of(&output.sources),
                    cause: format!(
                        "{}, which was built before the edit",
                        self.relative_path(output.path)
                    ),
                    fix: BUILD_FIX,
                }));
            }
        }
        Ok(None)
    }

    /// Returns the files in the worktree that seem to have been built from silent files.
    fn build_outputs(&self) -> Vec<BuildOutput<'_>> {
        let mut scripts = self.silent_files.clone();
        scripts.retain(|source| ["javascript", "typescript"].contains(&source.language.name));
        if scripts.is_empty() {
            return Vec::new();
        }

        let candidates = self
            .worktree_files
            .iter()
            .filter(|file| self.is_generated_javascript(file))
            .take(MAX_BUILD_OUTPUTS);
        let mut outputs = Vec::new();
        for path in candidates {
            let text = read_leniently(path);
            let mut sources = scripts.clone();
            sources.retain(|source| seems_built_from(&text, source));
            if !sources.is_empty()
                && let Some(marker) = self.workers.new_marker(0)
            {
                outputs.push(BuildOutput {
                    path,
                    text,
                    sources,
                    marker,
                });
            }
        }
        outputs
    }

    /// Whether a file is JavaScript that a build made, to judge by its path. Dependencies do not
    /// count.
    fn is_generated_javascript(&self, file: &Path) -> bool {
        let path = self.relative_path(file);
        Language::by_extension(&path).is_some_and(|language| language.name == "javascript")
            && !file.is_symlink()
            && !path.contains("node_modules/")
            && (classify::skip_reason_by_path(&path) == Some(GENERATED) || self.is_ignored(file))
    }

    /// Whether a file of the worktree is missing from the snapshot, which holds all that git does
    /// not ignore.
    fn is_ignored(&self, file: &Path) -> bool {
        let snapshot = self.workers.tests.checkout.snapshot();
        !snapshot.is_ok_and(|snapshot| snapshot.top.join(self.relative_path(file)).exists())
    }
}

/// Whether at least two thirds of the longer words in a source file's code are in `output` too.
fn seems_built_from(output: &str, source: &Source) -> bool {
    let text = String::from_utf8_lossy(&source.bytes);
    // A build may strip comments, so their lines are left out.
    let code_lines = text
        .lines()
        .filter(|line| !line.trim_start().starts_with(['/', '*']));
    // Matches words of four letters or more, such as `total` and `max_size`.
    let words: HashSet<&str> = code_lines
        .flat_map(|line| pattern!("[A-Za-z_]{4,}").find_iter(line))
        .map(|word| word.as_str())
        .collect();
    let shared = words.iter().filter(|word| output.contains(**word)).count();
    shared * 3 >= words.len() * 2
}

/// Replaces a file with a new one. Writing in place could change other files, because installers
/// make hard links.
fn replace_file(path: &Path, content: &[u8]) -> io::Result<()> {
    fs::remove_file(path)?;
    fs::write(path, content)
}
