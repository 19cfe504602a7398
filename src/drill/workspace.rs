//! The worktree: a disposable copy of the project in which a guardrail's own programs run.
//!
//! The copy is made when it is first needed. It starts without the files that git ignores, which
//! is quick. If the guardrail is broken there, it gets one more try in a copy with every file.

use std::path::PathBuf;
use std::sync::Arc;
use std::{mem, thread};

use anyhow::Result;
use itertools::Itertools;
use parking_lot::Mutex;

use super::{Jobs, MissingRequirement, Observed};
use crate::host::checkout::Checkout;
use crate::host::process::Limits;
use crate::host::sandbox::Sandbox;
use crate::host::worktree::{Contents, WorkspaceSettings, Worktree, holds_secrets};
use crate::text::spelling::some_of;

const NEEDS_IGNORED_FILES: &str = "A guard needs files that git ignores, so it ran in a full copy of the checkout. \
    It will fail in a fresh clone unless something installs them. Naming them under `copy` is quicker.";

/// The most worktrees in which one guardrail's commands run at once.
const MAX_WORKTREES: usize = 8;
/// In a larger project, a second worktree costs more time than it saves.
const MAX_FILES_FOR_FURTHER_COPIES: usize = 10_000;

/// The answer from some work in a worktree. The error is the observation to record if the
/// user's `setup` command failed, in which case the work was not run.
pub type Attempt<T> = Result<T, Box<Observed>>;

/// One guardrail's worktrees, which are reset after each piece of work.
pub struct Workspace {
    pub checkout: Arc<Checkout>,
    pub settings: WorkspaceSettings,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The worktrees that no work is using. There are none until the first piece of work.
    idle: Vec<Worktree>,
    /// Whether the guardrail has had its one retry in a full copy.
    has_tried_full_copy: bool,
    /// Which files the guardrail has been seen to need.
    contents: Contents,
}

impl Workspace {
    pub fn new(checkout: Arc<Checkout>, settings: WorkspaceSettings) -> Self {
        Self {
            checkout,
            settings,
            state: Mutex::default(),
        }
    }

    /// Returns the limits for one run of the guardrail's command.
    pub fn limits(&self) -> Limits {
        Limits::with_timeout(self.settings.timeout)
    }

    /// Runs `work` as [`Self::attempt`] does, for work that yields an observation. A failed `setup`
    /// command is observed as a crash.
    pub fn observe(&self, work: impl Fn(&mut Worktree) -> Result<Observed>) -> Result<Observed> {
        match self.attempt(work, Observed::is_broken)? {
            Ok(observed) => Ok(observed),
            Err(failed_setup) => Ok(*failed_setup),
        }
    }

    /// Runs `work` in the worktree, and then resets the worktree.
    ///
    /// The first time that setup fails or the answer `is_broken`, the work is retried in a full
    /// copy that has the ignored files. If that helps, the full copy is used from then on.
    pub fn attempt<T>(
        &self,
        work: impl Fn(&mut Worktree) -> Result<T>,
        is_broken: impl Fn(&T) -> bool,
    ) -> Result<Attempt<T>> {
        self.settings.sandbox.require()?;
        let mut worktree = self.take_worktree()?;

        let first = run_and_reset(&mut worktree, &work)?;
        if has_worked(&first, &is_broken)
            || mem::replace(&mut self.state.lock().has_tried_full_copy, true)
        {
            self.state.lock().idle.push(worktree);
            return Ok(first);
        }

        if !self.checkout.ignored()?.is_empty() {
            let mut full_copy = self.new_worktree(Contents::Everything)?;
            let second = run_and_reset(&mut full_copy, &work)?;
            if has_worked(&second, &is_broken) {
                let mut state = self.state.lock();
                state.contents = Contents::Everything;
                state.idle = vec![full_copy];
                return Ok(second);
            }
        }

        worktree.notes.extend(self.note_on_withheld_secrets()?);
        self.state.lock().idle.push(worktree);
        Ok(first)
    }

    /// Runs `work` on every item, and returns the answers in their order. Where a further worktree
    /// is quick to make, the items are shared among the cores, and each attempt gets its own.
    pub fn in_parallel<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let is_quick_to_copy = self.settings.setup.is_none()
            && self.settings.copy.is_empty()
            && self.state.lock().contents == Contents::Prepared
            && self.checkout.files()?.len() <= MAX_FILES_FOR_FURTHER_COPIES;
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let threads = if is_quick_to_copy {
            cores.min(MAX_WORKTREES)
        } else {
            1
        };
        Jobs::QUIET.run_parallel("attempts", threads, items, |_, item| work(item))
    }

    /// Takes a worktree that no work is using, or else makes one.
    fn take_worktree(&self) -> Result<Worktree> {
        let (idle, contents) = {
            let mut state = self.state.lock();
            (state.idle.pop(), state.contents)
        };
        match idle {
            Some(worktree) => Ok(worktree),
            None => self.new_worktree(contents),
        }
    }

    /// Returns a note that names the files of secrets which were kept from a judge (a model that
    /// reviews changes) or an agent, if there are any. When that is broken, the reason may be that
    /// its API key is in one of them.
    fn note_on_withheld_secrets(&self) -> Result<Option<String>> {
        if !self.settings.is_for_model {
            return Ok(None);
        }
        let snapshot = self.checkout.snapshot()?;
        let mut withheld = self.checkout.ignored()?;
        withheld.retain(|path| holds_secrets(path));
        withheld.extend(snapshot.untracked_secret_files.iter().map(PathBuf::from));
        for copied in &self.settings.copy {
            let copied = snapshot.prefix.join(copied);
            withheld.retain(|path| *path != copied);
        }
        if withheld.is_empty() {
            return Ok(None);
        }

        let names: Vec<String> = withheld
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        Ok(Some(format!(
            "A judge or agent failed in a copy without {}, which a model must not see. \
             If it needs a key from there, export the key, or name the file under `copy`.",
            some_of(&names, 3)
        )))
    }

    /// Makes a worktree that is watched for changes, so that resets are quick. A full copy gets a
    /// note for the report that says why it was needed.
    fn new_worktree(&self, contents: Contents) -> Result<Worktree> {
        let mut worktree = Worktree::new(&self.checkout, &self.settings, contents, 0)?;
        if contents != Contents::Prepared {
            worktree.notes.push(NEEDS_IGNORED_FILES.to_owned());
        }
        worktree.watch();
        Ok(worktree)
    }

    /// Makes a separate worktree with the same files, in a sandbox that has no grants (permissions
    /// to reach something outside it). It is sandboxed even if the user has turned the sandbox off.
    pub fn strict_worktree(&self) -> Result<Worktree> {
        let settings = WorkspaceSettings {
            sandbox: Arc::new(Sandbox::without_grants()),
            ..self.settings.clone()
        };
        let contents = self.state.lock().contents;
        Worktree::new(&self.checkout, &settings, contents, 0)
    }

    /// Discards the worktree, so that the next attempt does not see what earlier ones left in
    /// ignored files.
    pub fn discard_worktree(&self) {
        self.state.lock().idle.clear();
    }

    /// Removes the worktrees, and returns their notes for the report.
    pub fn close(&self) -> Vec<String> {
        let worktrees = mem::take(&mut self.state.lock().idle);
        let notes = worktrees.iter().flat_map(|worktree| &worktree.notes);
        notes.unique().cloned().collect()
    }
}

/// Copies the checkout as the user has it, with every ignored file, and runs no setup.
///
/// A run there tells a broken guardrail from one that only lacks a file in a fresh worktree.
pub fn full_copy(checkout: &Checkout, settings: &WorkspaceSettings) -> Result<Worktree> {
    Worktree::new(checkout, settings, Contents::Everything, 0)
}

/// Runs `work` and undoes its changes, unless the worktree's `setup` command has failed.
fn run_and_reset<T>(
    worktree: &mut Worktree,
    work: impl Fn(&mut Worktree) -> Result<T>,
) -> Result<Attempt<T>> {
    if let Some(setup) = &worktree.failed_setup {
        let actual = format!("broken: the setup command failed: {}", setup.ending);
        let observed = Observed::crashed(actual)
            .detail(setup.output_tail())
            .fix(MissingRequirement::WorkingSetup.fix());
        return Ok(Err(Box::new(observed)));
    }
    let answer = work(worktree)?;
    worktree.reset()?;
    Ok(Ok(answer))
}

/// Whether setup succeeded and the answer is usable.
fn has_worked<T>(attempt: &Attempt<T>, is_broken: impl Fn(&T) -> bool) -> bool {
    attempt.as_ref().is_ok_and(|answer| !is_broken(answer))
}
