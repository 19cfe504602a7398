//! The copy of the project in which `--fix` tries repairs, which are sets of edits.
//!
//! Its git index holds the files as the user has them, so the patch is the difference between the
//! index and the files.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::edits;
use crate::agents::AgentName;
use crate::agents::origin::existing_files;
use crate::config::{Context, Entry, Flags};
use crate::drill::Jobs;
use crate::drill::repair::{Change, Repair};
use crate::glob::is_inner_path;
use crate::host::checkout::Checkout;
use crate::host::git;
use crate::host::secrets::patch::{self, SafePatch};
use crate::host::worktree::{Contents, WorkspaceSettings, Worktree};
use crate::results::Report;
use crate::run::Selection;

/// The bits of a file's mode that let its owner, its group and others run it.
const EXECUTABLE_BITS: u32 = 0o111;

/// A temporary copy of the project, which can be edited and drilled without touching the user's
/// files.
pub struct ProjectCopy<'a> {
    context: &'a Context,
    worktree: Worktree,
}

impl<'a> ProjectCopy<'a> {
    /// Makes the copy. `edited_files` are the files that repairs may change.
    pub fn new(context: &'a Context, edited_files: impl Iterator<Item = String>) -> Result<Self> {
        // These files must be in the copy and in its index even if git ignores them, as it does agents' local settings.
        let mut needed_files = agent_settings_files(&context.checkout);
        needed_files.extend(edited_files.filter(|file| is_inner_path(file)));

        let mut worktree = create_worktree(context, &needed_files)?;
        match_git_setup(&mut worktree, &context.checkout)?;
        stage_files(&worktree, &needed_files)?;
        Ok(Self { context, worktree })
    }

    /// Runs the drills of one guardrail as it is in the copy, and returns the report. It starts no
    /// real agent, and ignores the baseline of known gaps.
    pub fn drill(&self, guardrail: &str) -> Result<Report> {
        let checkout = Checkout::open_copy(&self.worktree.root, &self.context.checkout)?;
        let flags = Flags {
            only: vec![guardrail.to_owned()],
            live: false,
            ..self.context.flags.clone()
        };
        let context = Context::for_checkout(Arc::new(checkout), flags)?;
        let allow_warnings = false;
        Selection::without_baseline(context)?.run(Jobs::QUIET, allow_warnings)
    }

    /// Applies a repair, and returns the means to undo it.
    ///
    /// Returns `None`, with nothing changed, if the repair does not fit the files or would change
    /// nothing.
    pub fn apply(&self, repair: &Repair) -> Result<Option<Undo>> {
        let Some(changes_by_file) = self.changes_by_file(repair) else {
            return Ok(None);
        };

        let mut originals = Vec::new();
        let mut repaired = Vec::new();
        for (path, changes) in changes_by_file {
            let original = FileState::read(path)?;
            let Some(changed) = original.with_changes(&changes) else {
                return Ok(None);
            };
            originals.push(original);
            repaired.push(changed);
        }
        if repaired == originals {
            return Ok(None);
        }

        for file in repaired {
            file.write()?;
        }
        Ok(Some(Undo { originals }))
    }

    /// Groups a repair's changes by the real path of their file. `None` if a file is missing or
    /// outside the copy.
    fn changes_by_file<'r>(
        &self,
        repair: &'r Repair,
    ) -> Option<BTreeMap<PathBuf, Vec<&'r Change>>> {
        let mut changes: BTreeMap<PathBuf, Vec<&Change>> = BTreeMap::new();
        for edit in repair {
            let path = self.worktree.root.join(&edit.file).canonicalize().ok()?;
            // A link may lead out of the copy.
            if !path.starts_with(&self.worktree.top) {
                return None;
            }
            changes.entry(path).or_default().push(&edit.change);
        }
        Some(changes)
    }

    /// Returns all that has been changed as a patch for `git apply`, without the files whose
    /// changes would show a secret.
    pub fn patch(&self) -> Result<SafePatch> {
        patch::without_secrets(|context_flag| {
            let arguments = [
                "-c",
                "core.fileMode=true",
                "diff-files",
                "--patch",
                "--binary",
                context_flag,
            ];
            let diff = git::run(&self.worktree.top, &arguments)?;
            Ok(String::from_utf8(diff)?)
        })
    }
}

/// Returns the settings files that the project has, for every coding agent that firedrill knows.
fn agent_settings_files(checkout: &Checkout) -> Vec<String> {
    AgentName::ALL
        .iter()
        .flat_map(|name| existing_files(&checkout.root, name.model().facts().project_files))
        .collect()
}

/// Copies the project and `needed_files` into a new worktree. The project's setup command is not
/// run.
fn create_worktree(context: &Context, needed_files: &[String]) -> Result<Worktree> {
    let project_files = context.checkout.files()?;
    let ignored_files = needed_files
        .iter()
        .filter(|file| project_files.binary_search(file).is_err())
        .map(PathBuf::from)
        .collect();
    let settings = WorkspaceSettings {
        setup: None,
        copy: ignored_files,
        ..context.workspace_settings(&Entry::implied("fix"))
    };
    Worktree::new(&context.checkout, &settings, Contents::Prepared, 0)
}

/// Gives the copy the user's branch and hooks folder, on which drills depend.
///
/// A project that is not in a repository gets an empty one, because git makes the patch.
fn match_git_setup(worktree: &mut Worktree, checkout: &Checkout) -> Result<()> {
    let Some(repo) = &checkout.repo else {
        git::run(&worktree.top, &["init", "--quiet", "--template="])?;
        return Ok(());
    };
    if let Some(branch) = repo.branch() {
        worktree.switch_to(&branch)?;
    }
    if let Ok(folder) = git::text(&repo.top, &["config", "--local", "core.hooksPath"]) {
        git::run(&worktree.top, &["config", "core.hooksPath", &folder])?;
    }
    Ok(())
}

/// Adds the copy's files to its index, and `needed_files` even if git ignores them.
fn stage_files(worktree: &Worktree, needed_files: &[String]) -> Result<()> {
    // The patch must hold the bytes as they are, whatever git would make of line ends.
    let info_folder = worktree.top.join(".git/info");
    fs::create_dir_all(&info_folder)?;
    fs::write(info_folder.join("attributes"), "* -text -filter\n")?;

    git::run(&worktree.top, &["add", "--all"])?;
    for file in needed_files {
        if worktree.root.join(file).is_file() {
            // Git refuses some paths, such as one that leads through a link. That must not stop the other repairs.
            let arguments = ["--literal-pathspecs", "add", "--force", "--", file];
            let _ = git::run(&worktree.root, &arguments);
        }
    }
    Ok(())
}

/// The files that a repair changed, as they were before it.
pub struct Undo {
    originals: Vec<FileState>,
}

impl Undo {
    /// Puts the files back.
    pub fn restore(self) -> Result<()> {
        for file in self.originals {
            file.write()?;
        }
        Ok(())
    }
}

/// The content and permissions of one file, held in memory.
#[derive(PartialEq)]
struct FileState {
    path: PathBuf,
    content: Vec<u8>,
    permissions: Permissions,
}

impl FileState {
    fn read(path: PathBuf) -> Result<Self> {
        Ok(Self {
            content: fs::read(&path)?,
            permissions: path.metadata()?.permissions(),
            path,
        })
    }

    /// Returns the file as it would be with these changes. `None` if it is not UTF-8, or a change
    /// does not fit it.
    fn with_changes(&self, changes: &[&Change]) -> Option<Self> {
        let text = std::str::from_utf8(&self.content).ok()?;
        let mut mode = self.permissions.mode();
        if changes.contains(&&Change::MakeExecutable) {
            mode |= EXECUTABLE_BITS;
        }
        Some(Self {
            path: self.path.clone(),
            content: edits::apply(text, changes)?.into_bytes(),
            permissions: Permissions::from_mode(mode),
        })
    }

    /// Replaces the file on disk. It is removed first, so that a read-only file can be replaced
    /// too.
    fn write(self) -> Result<()> {
        fs::remove_file(&self.path)?;
        fs::write(&self.path, self.content)?;
        fs::set_permissions(&self.path, self.permissions)?;
        Ok(())
    }
}
