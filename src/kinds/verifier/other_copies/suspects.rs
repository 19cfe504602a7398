//! Lists the links, commands and scripts that could lead the tests out of the worktree, to the
//! user's own checkout.
//!
//! The worktree is the throwaway copy of the checkout in which mutants, or small bugs, are planted.

use std::path::{Path, PathBuf};

use anyhow::Result;
use regex::Regex;
use walkdir::WalkDir;

use super::Search;
use crate::config::text::read_leniently;
use crate::host::redirect::mention_of;

/// Larger files are not searched for paths.
const MAX_TEXT_BYTES: u64 = 256 << 10;
/// How deep a linked folder is searched for more links. This reaches `node_modules/@scope/package`.
const NESTED_LINK_DEPTH: usize = 2;

const LINK_FIX: &str = "Remove the link to the checkout. Bring the folder along with --copy, or install into the worktree with --setup.";

/// Something that could make the tests load files from outside the worktree.
pub(super) struct Suspect {
    /// The file or folder of the checkout whose mutants the tests would then not see.
    pub affected_path: PathBuf,
    /// What it is, in words for the user.
    pub cause: String,
    pub fix: &'static str,
}

impl Suspect {
    /// Whether this suspect would hide the mutants of a source file, named from the project's
    /// `root`.
    pub fn affects(&self, root: &Path, path: &str) -> bool {
        root.join(path).starts_with(&self.affected_path)
    }
}

impl Search<'_> {
    /// Returns a suspect for each link from the worktree into the checkout.
    pub(super) fn suspect_links(&self) -> Vec<Suspect> {
        let mut suspects = Vec::new();
        for link in &self.worktree_files {
            let Some(target) = self.target_in_checkout(link) else {
                continue;
            };
            // A linked `node_modules` may hold workspace links, which lead on to the checkout's own
            // packages.
            let mut affected_paths: Vec<PathBuf> = WalkDir::new(&target)
                .max_depth(NESTED_LINK_DEPTH)
                .into_iter()
                .flatten()
                .filter_map(|entry| self.target_in_checkout(entry.path()))
                .collect();
            affected_paths.push(target);

            for affected_path in affected_paths {
                suspects.push(Suspect {
                    affected_path,
                    cause: format!(
                        "the link {} leads to the original checkout",
                        self.relative_path(link)
                    ),
                    fix: LINK_FIX,
                });
            }
        }
        suspects
    }

    /// Returns where `path` leads, if it is a link into the checkout.
    fn target_in_checkout(&self, path: &Path) -> Option<PathBuf> {
        if !path.is_symlink() {
            return None;
        }
        let target = path.canonicalize().ok();
        target.filter(|target| target.starts_with(self.checkout_top))
    }

    /// Returns a suspect if the test command or the build command holds the checkout's absolute
    /// path.
    pub(super) fn suspect_command(&self) -> Result<Option<Suspect>> {
        let checkout_path = Regex::new(&mention_of(self.checkout_top))?;
        let command = self
            .workers
            .tests
            .commands()
            .find(|command| checkout_path.is_match(&command.to_string()));
        Ok(command.map(|command| Suspect {
            affected_path: self.checkout_top.to_owned(),
            cause: format!("`{command}` names the original checkout"),
            fix: "Use paths relative to the root in the command.",
        }))
    }

    /// Returns a suspect for each absolute path into the checkout that one of the project's own
    /// files holds.
    pub(super) fn suspect_scripts(&self) -> Result<Vec<Suspect>> {
        let checkout = &self.workers.tests.checkout;
        let mut suspects = Vec::new();
        for file in checkout.files()?.iter() {
            for affected_path in self.checkout_paths_in(&checkout.root.join(file)) {
                suspects.push(Suspect {
                    affected_path,
                    cause: format!("{file} holds the path of the original checkout"),
                    fix: "Make that path relative to the file or to the root.",
                });
            }
        }
        Ok(suspects)
    }

    /// Returns the absolute paths into the checkout that a small text file holds.
    pub(super) fn checkout_paths_in(&self, file: &Path) -> Vec<PathBuf> {
        let is_small = file
            .metadata()
            .is_ok_and(|metadata| metadata.is_file() && metadata.len() < MAX_TEXT_BYTES);
        if !is_small {
            return Vec::new();
        }
        // The pattern's first group is what stands before the path, and its second is the path.
        self.checkout_path_pattern
            .captures_iter(&read_leniently(file))
            .map(|captures| PathBuf::from(&captures[2]))
            .collect()
    }
}
