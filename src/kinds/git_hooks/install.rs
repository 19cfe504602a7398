//! Compares the hooks that a repository's files describe with those that git has in this clone.
//!
//! A source is one hook as a file describes it, such as `.husky/pre-commit` or a part of
//! `lefthook.yml`. A manager is a tool that installs such hooks, such as husky.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::active::{ActiveHooks, HookState};
use super::sources::{self, Source};
use super::{HOOKS, PRE_COMMIT, PRE_PUSH};
use crate::config::text::read_leniently;
use crate::host::checkout::Checkout;
use crate::host::git;
use crate::text::{hash, pattern};

/// The hooks of one clone, both as described and as installed.
#[derive(Debug)]
pub struct Installation {
    /// The top folder of the repository.
    pub top: PathBuf,
    /// The hooks that the repository's files describe.
    pub sources: Vec<Source>,
    /// The hooks that git has.
    pub active: ActiveHooks,
}

impl Installation {
    pub fn read(checkout: &Checkout) -> Result<Self> {
        let top = checkout.top().to_owned();
        let active = match checkout.repo {
            Some(_) => ActiveHooks::read(&top)?,
            None => ActiveHooks::without_repository(&top),
        };
        let sources = sources::find(&HOOKS, &|file| read_if_file(&top.join(file)));
        Ok(Self {
            top,
            sources,
            active,
        })
    }

    /// Whether this repository is meant to have hooks, working or not. The user's global hooks do
    /// not count.
    pub fn is_meant_to_have_hooks(&self) -> bool {
        let active = &self.active;
        if !self.sources.is_empty() || !active.config_hooks.is_empty() {
            return true;
        }
        if !active.is_local {
            return false;
        }

        // An installed `commit-msg` alone does not count, because many tools add one of their own.
        let has_guard = [PRE_COMMIT, PRE_PUSH]
            .iter()
            .any(|hook| active.state(hook) != HookState::Absent);
        // `/dev/null` is how people turn hooks off on purpose.
        let points_at_missing_folder = active
            .hooks_path
            .as_deref()
            .is_some_and(|path| path != "/dev/null" && !active.folder.exists());
        has_guard || points_at_missing_folder || active.misnamed_script().is_some()
    }

    /// Returns the sources that describe one hook.
    pub fn sources_of(&self, hook: &str) -> impl Iterator<Item = &Source> {
        self.sources
            .iter()
            .filter(move |source| source.hook == hook)
    }

    /// Returns all that a hook runs, as shell text, as far as that can be read from files.
    pub fn commands(&self, hook: &str) -> String {
        let script = self.handwritten_script(hook);
        self.sources_of(hook)
            .map(|source| source.commands.as_str())
            .chain(self.active.config_commands(hook))
            .chain(script.as_deref())
            .filter(|text| !text.is_empty() && !text.contains("git lfs pre-push"))
            .flat_map(|text| [text, "\n"])
            .collect()
    }

    /// Returns a hook's installed script, unless that merely runs a source or starts a manager, and
    /// so says nothing new about what the hook checks.
    fn handwritten_script(&self, hook: &str) -> Option<String> {
        let runs_a_source = self.sources_of(hook).any(|source| self.runs(source));
        if runs_a_source || self.active.is_generated_folder() {
            return None;
        }
        let script = self.active.script(hook);
        if script.contains("husky.sh") || script.contains("lefthook") {
            return None;
        }
        Some(script)
    }

    /// Returns the name of each hook that git would run, with a digest of its script and commands.
    pub fn digests(&self) -> BTreeMap<String, String> {
        HOOKS
            .into_iter()
            .filter(|hook| self.active.state(hook) == HookState::Runnable)
            .map(|hook| (hook.to_owned(), self.digest(hook)))
            .collect()
    }

    /// Hashes a hook's script and commands, with any absolute paths left out.
    fn digest(&self, hook: &str) -> String {
        let text = self.active.script(hook) + &self.commands(hook);
        // Managers write absolute paths into their scripts, and those differ from clone to clone.
        // So `PYTHON=/home/me/bin/python` becomes `PYTHON=/`.
        let portable = pattern!(r#"(^|[\s"'=])/[^\s"']+"#).replace_all(&text, "$1/");
        hash::of_text(portable.as_bytes())
    }

    /// Whether git runs what the source describes: the source itself, a copy, or a hook that calls
    /// it.
    pub fn runs(&self, source: &Source) -> bool {
        let active = &self.active;
        if active.state(source.hook) != HookState::Runnable {
            return false;
        }

        let source_folder = self.top.join(&source.file).with_file_name("");
        if source.is_script() && active.folder.starts_with(source_folder) {
            return true;
        }

        let installed_script = active.script(source.hook);
        let commands = source.commands.trim();
        if !commands.is_empty() && installed_script.contains(commands) {
            return true;
        }

        // With husky, git runs `.husky/_/pre-commit`, and that runs `.husky/pre-commit`.
        let script_one_level_up = read_leniently(&active.folder.with_file_name(source.hook));
        source.is_called_by(&installed_script)
            || source.is_called_by(&script_one_level_up)
            || active
                .config_hooks
                .iter()
                .any(|config_hook| source.is_called_by(&config_hook.command))
    }

    /// Returns a source that git will never run, because `core.hooksPath` points somewhere else.
    pub fn displaced_source(&self) -> Option<&Source> {
        self.active.hooks_path.as_ref()?;
        self.sources.iter().find(|source| {
            // A path to the source's own generated folder is right, even before that folder exists.
            let generated_folder = self.top.join(&source.file).with_file_name("_");
            !self.runs(source) && !self.active.folder.starts_with(generated_folder)
        })
    }

    /// Whether a new `git worktree` would lack the hook, because `core.hooksPath` is relative and
    /// git does not track the script there.
    pub fn is_lost_in_new_worktree(&self) -> bool {
        let Some(hooks_path) = &self.active.hooks_path else {
            return false;
        };
        // All worktrees share an absolute folder, and the repository's config.
        if Path::new(hooks_path).is_absolute() || self.active.runs_config_hooks {
            return false;
        }
        let Some(hook) = self.active.first_in_state(HookState::Runnable) else {
            return false;
        };

        let script = format!("{hooks_path}/{hook}");
        let arguments = ["--literal-pathspecs", "ls-files", "--", &script];
        let tracked = git::run(&self.top, &arguments).unwrap_or_default();
        tracked.is_empty()
    }
}

/// Returns a file's text, or `None` if the path is not a file.
pub fn read_if_file(path: &Path) -> Option<String> {
    if path.is_file() {
        Some(read_leniently(path))
    } else {
        None
    }
}
