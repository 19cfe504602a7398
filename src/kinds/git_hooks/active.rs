//! Asks git which hooks it has in a repository, whatever the repository's files describe.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::HOOKS;
use crate::config::text::read_leniently;
use crate::host::git;
use crate::text::pattern;

/// The permission bits that let the owner, the group or anyone else execute a file.
const EXECUTE_BITS: u32 = 0o111;

/// The hooks that git has in one repository.
#[derive(Debug)]
pub struct ActiveHooks {
    /// The value of `core.hooksPath`, if that is set.
    pub hooks_path: Option<String>,
    /// The folder in which git looks for hooks.
    pub folder: PathBuf,
    /// Whether that folder is this repository's own, and not set in the global or system config.
    pub is_local: bool,
    pub config_hooks: Vec<ConfigHook>,
    /// Whether there are config hooks, and this git is new enough to run them.
    pub runs_config_hooks: bool,
}

/// A hook that is set under `hook.NAME` in the repository's git config, which needs git 2.54.
#[derive(Debug)]
pub struct ConfigHook {
    /// The event that it runs on, such as `pre-commit`.
    pub hook: &'static str,
    pub command: String,
}

/// Whether git would run one hook.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum HookState {
    Runnable,
    /// The script is there, but git skips it.
    NotExecutable,
    Absent,
}

/// A script in the hooks folder that git never runs because of its name, such as `pre-commit.sh`.
pub struct MisnamedScript {
    pub file_name: String,
    /// The name that it should have.
    pub hook: &'static str,
}

/// The value of `core.hooksPath` that is in force.
struct HooksPath {
    path: String,
    /// Whether it comes from this repository's config, and not the global or system one.
    is_local: bool,
}

impl ActiveHooks {
    /// Reads the hooks of the repository whose top folder is `top`.
    pub fn read(top: &Path) -> Result<Self> {
        let hooks_path = read_hooks_path(top)?;
        let folder = match &hooks_path {
            Some(setting) => top.join(&setting.path),
            None => {
                let git_folder = git::text(top, &["rev-parse", "--git-common-dir"])?;
                top.join(git_folder).join("hooks")
            }
        };

        let config_hooks = read_config_hooks(top);
        // A git that does not run config hooks has no `git hook list` either.
        let runs_config_hooks = config_hooks
            .first()
            .is_some_and(|first| git::run(top, &["hook", "list", first.hook]).is_ok());

        Ok(Self {
            is_local: hooks_path.as_ref().is_none_or(|setting| setting.is_local),
            hooks_path: hooks_path.map(|setting| setting.path),
            folder,
            config_hooks,
            runs_config_hooks,
        })
    }

    /// Returns git's defaults, for a folder that is not a repository.
    pub fn without_repository(top: &Path) -> Self {
        Self {
            hooks_path: None,
            folder: top.join(".git/hooks"),
            is_local: true,
            config_hooks: Vec::new(),
            runs_config_hooks: false,
        }
    }

    /// Returns whether a hook is runnable, not executable or absent. The one that Git LFS installs
    /// guards nothing, so it counts as absent.
    pub fn state(&self, hook: &str) -> HookState {
        if self.runs_config_hooks && self.config_commands(hook).next().is_some() {
            return HookState::Runnable;
        }
        let Ok(metadata) = self.folder.join(hook).metadata() else {
            return HookState::Absent;
        };
        if is_git_lfs_hook(&self.script(hook)) {
            HookState::Absent
        } else if metadata.permissions().mode() & EXECUTE_BITS != 0 {
            HookState::Runnable
        } else {
            HookState::NotExecutable
        }
    }

    /// Returns the name of the first hook that is in this state.
    pub fn first_in_state(&self, state: HookState) -> Option<&'static str> {
        HOOKS.into_iter().find(|hook| self.state(hook) == state)
    }

    /// Whether any hook is installed, even one that is not executable.
    pub fn has_any(&self) -> bool {
        HOOKS
            .iter()
            .any(|hook| self.state(hook) != HookState::Absent)
    }

    /// Whether git skips some hook because its script is not executable.
    pub fn has_non_executable(&self) -> bool {
        self.first_in_state(HookState::NotExecutable).is_some()
    }

    /// Whether the hooks folder is one that a manager generates, as husky does `.husky/_`.
    pub fn is_generated_folder(&self) -> bool {
        self.folder.ends_with("_")
    }

    /// Returns the text of a hook's script, which is empty if there is none.
    pub fn script(&self, hook: &str) -> String {
        read_leniently(&self.folder.join(hook))
    }

    /// Returns the commands that git's config sets for one hook.
    pub fn config_commands(&self, hook: &str) -> impl Iterator<Item = &str> {
        self.config_hooks
            .iter()
            .filter(move |config_hook| config_hook.hook == hook)
            .map(|config_hook| config_hook.command.as_str())
    }

    /// Returns a script in the repository's own hooks folder that is named almost like an absent
    /// hook.
    pub fn misnamed_script(&self) -> Option<MisnamedScript> {
        if !self.is_local {
            return None;
        }
        for hook in HOOKS {
            if self.state(hook) != HookState::Absent {
                continue;
            }
            let wrong_names = [
                format!("{hook}.sh"),
                format!("{hook}.py"),
                hook.replace('-', "_"),
                hook.replace('-', ""),
            ];
            for file_name in wrong_names {
                if self.folder.join(&file_name).is_file() {
                    return Some(MisnamedScript { file_name, hook });
                }
            }
        }
        None
    }
}

/// Returns the `core.hooksPath` that git's config files set, or `None` if none sets it.
fn read_hooks_path(top: &Path) -> Result<Option<HooksPath>> {
    let arguments = [
        "config",
        "--show-scope",
        "--type=path",
        "--get-all",
        "core.hooksPath",
    ];
    let values = git::text(top, &arguments)?;
    // Our own calls to git override the setting on the command line, so only values from files
    // count.
    let last_from_a_file = values
        .lines()
        .filter_map(|line| line.split_once('\t'))
        .rfind(|(scope, _)| *scope != "command");
    Ok(last_from_a_file.map(|(scope, path)| HooksPath {
        path: path.to_owned(),
        is_local: scope != "global" && scope != "system",
    }))
}

/// Returns the hooks that the repository's own git config sets under `hook.NAME`, for the events in
/// [`HOOKS`].
fn read_config_hooks(top: &Path) -> Vec<ConfigHook> {
    // This prints lines such as `hook.scan.event pre-commit`, and fails if there are none.
    let arguments = ["config", "--local", "--get-regexp", r"^hook\..*\.event$"];
    let events = git::text(top, &arguments).unwrap_or_default();

    let mut config_hooks = Vec::new();
    for line in events.lines() {
        if let Some((section, event)) = line.split_once(".event ")
            && let Some(hook) = HOOKS.into_iter().find(|hook| *hook == event)
            && let Ok(command) = git::text(top, &["config", &format!("{section}.command")])
        {
            config_hooks.push(ConfigHook { hook, command });
        }
    }
    config_hooks
}

/// Whether a script is the three lines that `git lfs install` writes: a `#!` line, one that starts
/// with `command -v git-lfs`, and one such as `git lfs pre-push "$@"`.
fn is_git_lfs_hook(script: &str) -> bool {
    pattern!(r"^#!.*\ncommand -v git-lfs .*\ngit lfs \S+ \S+\s*$").is_match(script)
}
