//! Gives a worktree its hooks. A worktree is a new repository, so like any clone it starts with
//! none.
//!
//! A source is a file of the project that describes a hook, such as `.husky/pre-commit`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::DISABLING_VARIABLES;
use crate::host::git;
use crate::host::process::Command;
use crate::host::site::Call;
use crate::host::worktree::Worktree;
use crate::kinds::git_hooks::active::{ActiveHooks, HookState};
use crate::kinds::git_hooks::install::Installation;
use crate::kinds::git_hooks::sources::{Manager, Source};
use crate::kinds::git_hooks::{COMMIT_MSG, GitHooks};

const DEFAULT_HOOKS_FOLDER: &str = ".git/hooks";

/// The starts of the config keys that describe the user's repository itself, and so must not be
/// copied to a worktree.
const UNCOPIED_KEY_PREFIXES: [&str; 9] = [
    "core.",
    "remote.",
    "branch.",
    "extensions.",
    "submodule.",
    "include",
    "lfs.",
    "maintenance.",
    "credential.",
];

/// Where the hooks in a worktree came from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum HookOrigin {
    /// They are copies of those that are installed in the user's checkout.
    Checkout,
    /// The guardrail's `setup` command installed them.
    Setup,
    /// `setup` or we installed this hook, but it is not executable, so git skips it.
    NotExecutable(&'static str),
    /// The checkout has none, as in any fresh clone, so we installed those that its files describe.
    Firedrill,
    /// There are none.
    Nowhere,
}

impl GitHooks {
    /// Makes sure that the worktree has the hooks if that is possible, and returns where they came
    /// from.
    pub(super) fn provide_hooks(&self, worktree: &Worktree) -> Result<HookOrigin> {
        if self.workspace.settings.setup.is_some()
            && let Some(origin) = installed_hooks(worktree)?
        {
            return Ok(origin);
        }

        let installation = &self.installation;
        if installation.active.has_any() {
            copy_git_config(installation, worktree)?;
            copy_hooks_folder(installation, worktree)?;
            return Ok(HookOrigin::Checkout);
        }

        self.install_described_hooks(worktree)?;
        Ok(match installed_hooks(worktree)? {
            Some(HookOrigin::Setup) => HookOrigin::Firedrill,
            Some(not_executable) => not_executable,
            None => HookOrigin::Nowhere,
        })
    }

    /// Installs the hooks of the first manager that the project's files are written for, by that
    /// manager's own command. The scripts of husky work without it too.
    fn install_described_hooks(&self, worktree: &Worktree) -> Result<()> {
        let sources = &self.installation.sources;
        let Some(manager) = sources.first().map(|source| source.manager) else {
            return Ok(());
        };
        let own_sources = sources.iter().filter(|source| source.manager == manager);
        if matches!(manager, Manager::Husky5To8 | Manager::Husky9) {
            for source in own_sources {
                install_husky_script(source, worktree)?;
            }
            return Ok(());
        }

        for command in own_sources.map(|source| &source.install_command).unique() {
            // Only what is installed already may run, so `npx` is kept from fetching anything.
            let command = command.trim_start_matches("npx ");
            let script = format!(r#"PATH="$PWD/node_modules/.bin:$PWD/.venv/bin:$PATH" {command}"#);
            let call = Call {
                folder: Some(worktree.top.clone()),
                inherit: Some(|name| name != "CI" && !DISABLING_VARIABLES.contains(&name)),
                ..Call::default()
            };
            // If it fails, the worktree has no hooks, and the caller sees that.
            worktree.call(&Command::Shell(script), &call, self.workspace.limits())?;
        }
        Ok(())
    }
}

/// Removes the worktree's `commit-msg` hook. One in a folder outside the worktree is left alone.
pub fn remove_message_hook(worktree: &Worktree) -> Result<()> {
    let hook = ActiveHooks::read(&worktree.top)?.folder.join(COMMIT_MSG);
    if hook.starts_with(&worktree.top) {
        // An earlier commit of this run may have removed it already.
        let _ = fs::remove_file(hook);
    }
    Ok(())
}

/// Returns what has been installed in the worktree, if anything. The user's global hooks do not count.
fn installed_hooks(worktree: &Worktree) -> Result<Option<HookOrigin>> {
    let active = ActiveHooks::read(&worktree.top)?;
    if !active.is_local {
        return Ok(None);
    }
    if active.first_in_state(HookState::Runnable).is_some() {
        return Ok(Some(HookOrigin::Setup));
    }
    let skipped = active.first_in_state(HookState::NotExecutable);
    Ok(skipped.map(HookOrigin::NotExecutable))
}

/// Copies the checkout's git settings, since they may define hooks and hooks may read them.
fn copy_git_config(installation: &Installation, worktree: &Worktree) -> Result<()> {
    let list = ["config", "--local", "--null", "--list"];
    for setting in git::text(&installation.top, &list)?.split('\0') {
        let Some((key, value)) = setting.split_once('\n') else {
            continue;
        };
        let describes_repository = UNCOPIED_KEY_PREFIXES
            .iter()
            .any(|prefix| key.starts_with(prefix));
        if !describes_repository {
            git::run(&worktree.top, &["config", "--add", "--", key, value])?;
        }
    }
    Ok(())
}

/// Copies the checkout's hooks folder to the worktree, and has git look for hooks there.
fn copy_hooks_folder(installation: &Installation, worktree: &Worktree) -> Result<()> {
    let active = &installation.active;
    // A `core.hooksPath` inside the project keeps its place, as its scripts may use their
    // neighbours.
    let destination = match active.folder.strip_prefix(&installation.top) {
        Ok(inner) if active.hooks_path.is_some() && !inner.starts_with("..") => inner,
        _ => Path::new(DEFAULT_HOOKS_FOLDER),
    };
    if active.folder.is_dir() {
        worktree.copy_folder_in(&active.folder, destination)?;
    }

    set_hooks_path(worktree, &destination.to_string_lossy())?;
    if active.hooks_path.is_none() {
        // pre-commit and lefthook take any `core.hooksPath` for a sign of another manager.
        // It was set just above because git fails to unset a key that has no value.
        git::run(&worktree.top, &["config", "--unset", "core.hooksPath"])?;
    }
    Ok(())
}

/// Installs a hook that runs the source's script as husky does.
fn install_husky_script(source: &Source, worktree: &Worktree) -> Result<()> {
    // Before version 9, husky's scripts also load a file that only its install command makes.
    let launcher =
        "mkdir -p .husky/_ && : >>.husky/_/husky.sh\nPATH=node_modules/.bin:$PATH exec sh -e";
    let folder = worktree.top.join(DEFAULT_HOOKS_FOLDER);
    let hook = folder.join(source.hook);
    let script = format!("#!/bin/sh\n{launcher} {} \"$@\"\n", source.file);

    fs::create_dir_all(&folder)?;
    fs::write(&hook, script)?;
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755))?;
    set_hooks_path(worktree, DEFAULT_HOOKS_FOLDER)
}

/// Sets `core.hooksPath` in the worktree's git config.
fn set_hooks_path(worktree: &Worktree, path: &str) -> Result<()> {
    git::run(&worktree.top, &["config", "core.hooksPath", path])?;
    Ok(())
}
