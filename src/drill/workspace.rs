//! The worktree in which a guardrail's own programs run, made when it is first needed.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::Observed;
use crate::host::checkout::Checkout;
use crate::host::process::Limits;
use crate::host::sandbox::Sandbox;
use crate::host::worktree::{Contents, WorkspaceSettings, Worktree, holds_secrets};
use crate::text::spelling::some_of;

const NEEDS_IGNORED_FILES: &str = "A guard needs files that git ignores, so it ran in a full copy of the checkout. \
    It will fail in a fresh clone unless something installs them. Naming them under `copy` is quicker.";

/// An answer, or what was seen of the setup command that failed.
pub type Attempt<T> = Result<T, Box<Observed>>;

pub struct Workspace {
    pub checkout: Arc<Checkout>,
    pub settings: WorkspaceSettings,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    worktree: Option<Worktree>,
    tried_everything: bool,
    /// What the guard has been seen to need.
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

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn limits(&self) -> Limits {
        Limits::of(self.settings.timeout)
    }

    /// Does `work` in the worktree, and resets it. The first time that the guard is broken there,
    /// it gets a full copy with the ignored files, and keeps that if it helps.
    pub fn observe(&self, work: impl Fn(&mut Worktree) -> Result<Observed>) -> Result<Observed> {
        Ok(self
            .attempt(work, Observed::is_broken)?
            .unwrap_or_else(|failed_setup| *failed_setup))
    }

    /// Like [`Self::observe`], for work with any kind of answer. A failed setup is the inner error.
    pub fn attempt<T>(
        &self,
        work: impl Fn(&mut Worktree) -> Result<T>,
        is_broken: impl Fn(&T) -> bool,
    ) -> Result<Attempt<T>> {
        self.settings.sandbox.require()?;
        let mut state = self.state();
        let mut worktree = match state.worktree.take() {
            Some(worktree) => worktree,
            None => self.new_worktree(state.contents)?,
        };
        let mut answer = attempt(&mut worktree, &work)?;
        let is_sound = |answer: &Attempt<T>| answer.as_ref().is_ok_and(|answer| !is_broken(answer));
        if !is_sound(&answer) && !state.tried_everything {
            state.tried_everything = true;
            if !self.checkout.ignored()?.is_empty() {
                let mut full_copy = self.new_worktree(Contents::Everything)?;
                let next_answer = attempt(&mut full_copy, &work)?;
                if is_sound(&next_answer) {
                    (answer, worktree, state.contents) =
                        (next_answer, full_copy, Contents::Everything);
                }
            }
            if !is_sound(&answer) {
                worktree.notes.extend(self.note_on_withheld_secrets()?);
            }
        }
        state.worktree = Some(worktree);
        Ok(answer)
    }

    /// Names the files of secrets that a broken judge or agent did not get. Its key may be in one of them.
    fn note_on_withheld_secrets(&self) -> Result<Option<String>> {
        if !self.settings.is_for_model {
            return Ok(None);
        }
        let snapshot = self.checkout.snapshot()?;
        let mut files = self.checkout.ignored()?;
        files.retain(|path| holds_secrets(path));
        files.extend(snapshot.untracked_secret_files.iter().map(PathBuf::from));
        files.retain(|path| {
            !self
                .settings
                .copy
                .iter()
                .any(|copied| snapshot.prefix.join(copied) == *path)
        });
        if files.is_empty() {
            return Ok(None);
        }
        let names: Vec<String> = files
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        Ok(Some(format!(
            "A judge or agent failed in a copy without {}, which a model must not see. \
             If it needs a key from there, export the key, or name the file under `copy`.",
            some_of(&names, 3)
        )))
    }

    fn new_worktree(&self, contents: Contents) -> Result<Worktree> {
        let mut worktree = Worktree::new(&self.checkout, &self.settings, contents, 0)?;
        if contents != Contents::Prepared {
            worktree.notes.push(NEEDS_IGNORED_FILES.to_owned());
        }
        worktree.watch();
        Ok(worktree)
    }

    /// A worktree like its own, in a sandbox with no grants even if the user has turned the sandbox off.
    pub fn strict_worktree(&self) -> Result<Worktree> {
        let settings = WorkspaceSettings {
            sandbox: Arc::new(Sandbox::without_grants()),
            ..self.settings.clone()
        };
        let contents = self.state().contents;
        Worktree::new(&self.checkout, &settings, contents, 0)
    }

    /// Has the next attempt start in a new worktree, without what earlier ones left in ignored files.
    pub fn renew(&self) {
        self.state().worktree = None;
    }

    /// Removes the worktree, and returns what there is to say about it.
    pub fn close(&self) -> Vec<String> {
        self.state()
            .worktree
            .take()
            .map(|worktree| worktree.notes.clone())
            .unwrap_or_default()
    }
}

/// A copy of the checkout as the user has it, with every ignored file and no setup. It tells a
/// guardrail that is broken from one that a fresh worktree leaves without something.
pub fn full_copy(checkout: &Checkout, settings: &WorkspaceSettings) -> Result<Worktree> {
    Worktree::new(checkout, settings, Contents::Everything, 0)
}

fn attempt<T>(
    worktree: &mut Worktree,
    work: impl Fn(&mut Worktree) -> Result<T>,
) -> Result<Attempt<T>> {
    if let Some(setup) = &worktree.failed_setup {
        let failed = Observed::crashed(format!(
            "broken: the setup command failed: {}",
            setup.ending
        ));
        let fix = "Make the setup command work in a fresh copy of the checkout.";
        return Ok(Err(Box::new(failed.detail(setup.output_tail()).fix(fix))));
    }
    let answer = work(worktree)?;
    worktree.reset()?;
    Ok(Ok(answer))
}
