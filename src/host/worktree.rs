//! A worktree is a throwaway copy of the snapshot, the run's frozen copy of the project. A user's
//! commands run in it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Result;

use super::checkout::Checkout;
use super::clean_state::CleanState;
use super::copy::Copier;
use super::environment::Place;
use super::files::DEPENDENCY_FOLDERS;
use super::process::{Command, Finished, Limits};
use super::sandbox::{Needs, Role, Sandbox};
use super::secrets::file_names::is_secret_file;
use super::site::{Call, Site};
use super::snapshot::Snapshot;
use super::{git, scratch};
use crate::text::spelling::some_of;

static CREATED: AtomicUsize = AtomicUsize::new(0);

/// How a guardrail's worktrees are prepared.
#[derive(Debug, Clone)]
pub struct WorkspaceSettings {
    pub setup: Option<Command>,
    /// Ignored files and folders to bring along, relative to the root.
    pub copy: Vec<PathBuf>,
    /// The limit on each command.
    pub timeout: Duration,
    pub sandbox: Arc<Sandbox>,
    /// Whether a judge, agent or generator works here. It may show a model any file, so untracked files of secrets
    /// are left out as if git ignored them.
    pub is_for_model: bool,
}

/// What a worktree holds besides the snapshot.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Contents {
    /// The snapshot and what `copy` names, after `setup`.
    #[default]
    Prepared,
    /// The snapshot and every ignored file, with no setup: the checkout as the user has it. A copy for a model
    /// still lacks the untracked files of secrets that `copy` does not name.
    Everything,
}

/// A copy of the project that can be edited, run in and reset. It is removed when this is dropped.
pub struct Worktree {
    snapshot: Arc<Snapshot>,
    /// Holds the worktree, and this job's temporary files beside it.
    pub private: PathBuf,
    /// The top of the copied repository.
    pub top: PathBuf,
    /// The project's folder, at or below the top.
    pub root: PathBuf,
    pub site: Site,
    clean_state: CleanState,
    /// What was changed or missing while the worktree was made.
    pub notes: Vec<String>,
    /// The setup command's run, if it did not succeed.
    pub failed_setup: Option<Finished>,
    /// Gets all the output of every command from now on.
    pub log: Option<File>,
}

impl Worktree {
    /// Makes a worktree for the job with this number, and runs its setup. A setup that fails is no
    /// error; see `failed_setup`.
    pub fn new(
        checkout: &Checkout,
        settings: &WorkspaceSettings,
        contents: Contents,
        job: usize,
    ) -> Result<Self> {
        let snapshot = checkout.snapshot()?;
        let private = snapshot
            .scratch
            .path()
            .join(CREATED.fetch_add(1, Ordering::SeqCst).to_string());
        fs::create_dir_all(&private)?;
        // Some tools take the project's name from its folder, and some break on a space above it.
        let has_space = snapshot
            .origin
            .parent()
            .is_some_and(|above| above.to_string_lossy().contains(' '));
        let top = private
            .join(if has_space { "the tree" } else { "tree" })
            .join(snapshot.origin.file_name().unwrap_or("project".as_ref()));
        let root: PathBuf = top.join(&snapshot.prefix).components().collect();

        let mut copier = Copier::new(&snapshot.origin, &top)?;
        copier.snapshot(&snapshot.top)?;
        let clean_state = CleanState::new(&top, &snapshot.top, private.join("backups"));
        if settings.is_for_model {
            for file in &snapshot.untracked_secret_files {
                scratch::remove(&top.join(file))?;
            }
        }
        let mut notes = copy_ignored_files(checkout, settings, contents, &mut copier, &top)?;
        let setup = match contents {
            Contents::Prepared => settings.setup.as_ref(),
            Contents::Everything => None,
        };
        // The copies have new times, so git would otherwise take every file for changed.
        if checkout.repo.is_some() {
            git::run(&top, &["update-index", "-q", "--refresh"])?;
        }
        let has_setup = setup.is_some();
        let place = Place {
            origin: &snapshot.origin,
            top: &top,
            root: &root,
            private: &private,
            job,
            has_setup,
        };
        let site = Site::new(&place, &snapshot.scratch, &settings.sandbox)?;
        notes.extend(notes_on_redirections(
            &copier.repointed,
            &site.environment.redirected,
        ));

        let mut worktree = Self {
            snapshot,
            private,
            top,
            root,
            site,
            clean_state,
            notes,
            failed_setup: None,
            log: None,
        };
        if let Some(setup) = setup {
            worktree.failed_setup =
                worktree.set_up(setup, Limits::with_timeout(settings.timeout))?;
        }
        worktree.clean_state.adopt_changes()?;
        Ok(worktree)
    }

    /// Runs the setup command, and returns that run if it failed. What it wrote outside the copy
    /// outlasts every reset.
    fn set_up(&mut self, setup: &Command, limits: Limits) -> Result<Option<Finished>> {
        let run = self.call(
            setup,
            &Call {
                needs: Needs::for_role(Role::Setup),
                ..Call::default()
            },
            limits,
        )?;
        self.site.confinement.keep_discarded_writes()?;
        Ok(if run.succeeded() { None } else { Some(run) })
    }

    /// Runs a command at the root.
    pub fn run(&self, command: &Command, limits: Limits) -> Result<Finished> {
        self.call(command, &Call::default(), limits)
    }

    /// Runs a command with further arguments, input or variables.
    pub fn call(&self, command: &Command, call: &Call, limits: Limits) -> Result<Finished> {
        self.site.call(command, call, limits, self.log.as_ref())
    }

    /// Puts HEAD on this branch, at the same commit, until the next reset.
    pub fn switch_to(&mut self, branch: &str) -> Result<()> {
        let head = Path::new(".git/HEAD");
        let name = format!("refs/heads/{branch}");
        let Ok(commit) = fs::read(self.snapshot.top.join(head)) else {
            return Ok(());
        };
        self.clean_state
            .put(&Path::new(".git").join(&name), &commit)?;
        self.clean_state
            .put(head, format!("ref: {name}\n").as_bytes())
    }

    /// Replaces the content of a file, named from the root, until the next reset.
    pub fn write(&mut self, file: &str, content: &[u8]) -> Result<()> {
        self.clean_state
            .write(&self.snapshot.prefix.join(file), content)
    }

    /// Creates or replaces a file, named from the root, until the next reset.
    pub fn create_or_replace(&mut self, file: &str, content: &[u8]) -> Result<()> {
        self.clean_state
            .put(&self.snapshot.prefix.join(file), content)
    }

    /// Copies a folder from anywhere to a place below the top, keeping the files that are there.
    pub fn copy_folder_in(&self, folder: &Path, place: &Path) -> Result<()> {
        Copier::new(&self.snapshot.origin, &self.top)?.folder(folder, place)
    }

    /// Undoes every edit, and whatever commands did to files that git does not ignore or that lie outside.
    pub fn reset(&mut self) -> Result<()> {
        self.site.confinement.forget_discarded_writes()?;
        self.clean_state.reset()
    }

    /// Like [`Self::reset`], but the edits stay.
    pub fn undo_commands(&mut self) -> Result<()> {
        self.site.confinement.forget_discarded_writes()?;
        self.clean_state.tidy()
    }

    /// Gives the edited files the present time, so that many runs can share one build. A stale
    /// build cache may then hide the edits, so the caller must check that they are in use.
    pub fn date_edits_now(&mut self) -> Result<()> {
        self.clean_state.settle()
    }

    /// Has the kernel report changes in a large worktree, so that resets need not walk it. Returns
    /// whether it is watched.
    pub fn watch(&mut self) -> bool {
        self.clean_state.watch()
    }

    /// Leaves the run's whole scratch folder on disk, with this worktree in it.
    pub fn keep(&self) -> Result<()> {
        self.snapshot.scratch.keep()
    }
}

impl Drop for Worktree {
    fn drop(&mut self) {
        if !self.snapshot.scratch.is_kept() {
            let _ = scratch::remove_large(&self.private);
        }
    }
}

/// Copies the ignored files that `contents` asks for into the worktree at `top`. Returns notes on those that
/// are missing or did not fit.
fn copy_ignored_files(
    checkout: &Checkout,
    settings: &WorkspaceSettings,
    contents: Contents,
    copier: &mut Copier,
    top: &Path,
) -> Result<Vec<String>> {
    let snapshot = checkout.snapshot()?;
    let named: Vec<PathBuf> = settings
        .copy
        .iter()
        .map(|path| snapshot.prefix.join(path))
        .collect();
    let copies = match contents {
        Contents::Prepared => named.clone(),
        Contents::Everything => checkout.ignored()?,
    };
    let mut notes = Vec::new();
    for path in &copies {
        if !snapshot.origin.join(path).exists() {
            notes.push(format!(
                "`copy` names {}, which is not in the checkout.",
                path.display()
            ));
        }
        match copier.ignored(path) {
            // The guard may well need only some other ignored file.
            Err(error) if contents == Contents::Everything && scratch::is_full_disk(&error) => {
                scratch::remove(&top.join(path))?;
                notes.push(format!(
                    "There was no room to copy {}. Name what a guard needs under `copy`.",
                    path.display()
                ));
            }
            copied => copied?,
        }
    }
    if settings.is_for_model && contents == Contents::Everything {
        remove_secret_files(top, &copies)?;
        // The user has allowed these, even if they hold secrets.
        for path in &named {
            copier.ignored(path)?;
        }
    }
    Ok(notes)
}

/// Whether an ignored file or folder exists to hold secrets.
pub fn holds_secrets(path: &Path) -> bool {
    is_secret_file(&path.to_string_lossy()) || is_secret_file(&path.join("any").to_string_lossy())
}

/// Removes the files of secrets at or below these paths of a copy. Dependencies keep theirs, which are public
/// certificates and test data.
fn remove_secret_files(top: &Path, paths: &[PathBuf]) -> Result<()> {
    for path in paths {
        let entries = walkdir::WalkDir::new(top.join(path))
            .follow_root_links(false)
            .into_iter();
        for entry in entries
            .filter_entry(|entry| !is_dependency(entry))
            .flatten()
        {
            if !entry.file_type().is_dir() && holds_secrets(entry.path().strip_prefix(top)?) {
                scratch::remove(entry.path())?;
            }
        }
    }
    Ok(())
}

fn is_dependency(entry: &walkdir::DirEntry) -> bool {
    entry.file_name() == "site-packages"
        || DEPENDENCY_FOLDERS
            .iter()
            .any(|name| entry.file_name() == *name)
}

/// Returns notes that tell the user which files and variables were pointed away from the checkout.
fn notes_on_redirections(files: &[PathBuf], variables: &[String]) -> Vec<String> {
    let mut notes = Vec::new();
    if !files.is_empty() {
        let mut names: Vec<String> = files
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        // Launchers under `bin` are many and say little, so they come last.
        names.sort_by_key(|name| (name.contains("bin/"), name.clone()));
        notes.push(format!(
            "Links or installs (an editable install, say) led to the original checkout, and were pointed at the worktree: {}.",
            some_of(&names, 3)
        ));
    }
    if !variables.is_empty() {
        notes.push(format!(
            "Inherited variables led to the original checkout or to a shared build folder, and were overridden in each worktree: {}.",
            variables.join(", ")
        ));
    }
    notes
}
