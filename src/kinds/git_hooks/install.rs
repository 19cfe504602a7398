//! Which hooks git would really run, and giving a worktree the same.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::sources::{self, COMMIT_MSG, HOOKS, Source};
use crate::config::text::read_leniently;
use crate::host::checkout::Checkout;
use crate::host::git;
use crate::host::worktree::Worktree;
use crate::text::{hash, pattern};

/// Settings that describe the repository itself, and so must not follow into a worktree.
const OWN_SECTIONS: [&str; 9] = [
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

/// The hooks that git has in one repository.
#[derive(Debug)]
pub struct Active {
    /// `core.hooksPath` as it is written.
    pub hooks_path: Option<String>,
    /// Where git looks for hooks.
    pub folder: PathBuf,
    /// Whether the repository, and not its user, chose that.
    pub is_own: bool,
    /// The hooks under `hook.NAME` in its config, each with its command.
    pub configured: Vec<(&'static str, String)>,
    /// Whether this git is new enough to run those.
    pub runs_configured: bool,
}

#[derive(Debug)]
pub struct Install {
    pub top: PathBuf,
    pub sources: Vec<Source>,
    pub active: Active,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum State {
    Armed,
    NotExecutable,
    Absent,
}

impl Active {
    /// Our own calls to git override `core.hooksPath` on the command line, so only values from files count.
    pub fn read(top: &Path) -> Result<Self> {
        let listed = git::text(
            top,
            &[
                "config",
                "--show-scope",
                "--type=path",
                "--get-all",
                "core.hooksPath",
            ],
        )?;
        let set = listed
            .lines()
            .filter_map(|line| line.split_once('\t'))
            .rfind(|(scope, _)| *scope != "command");
        let folder = match set {
            Some((_, path)) => top.join(path),
            None => top
                .join(git::text(top, &["rev-parse", "--git-common-dir"])?)
                .join("hooks"),
        };
        let events = git::text(
            top,
            &["config", "--local", "--get-regexp", r"^hook\..*\.event$"],
        )
        .unwrap_or_default();
        let command = |line: &str| {
            let (name, event) = line.split_once(".event ")?;
            let command = git::text(top, &["config", &format!("{name}.command")]).ok()?;
            Some((HOOKS.into_iter().find(|hook| *hook == event)?, command))
        };
        let configured: Vec<_> = events.lines().filter_map(command).collect();
        Ok(Self {
            hooks_path: set.map(|(_, path)| path.to_owned()),
            folder,
            is_own: set.is_none_or(|(scope, _)| scope != "global" && scope != "system"),
            runs_configured: configured
                .first()
                .is_some_and(|(hook, _)| git::run(top, &["hook", "list", hook]).is_ok()),
            configured,
        })
    }

    pub fn state(&self, hook: &str) -> State {
        let is_of_lfs = || {
            pattern!(r"^#!.*\ncommand -v git-lfs .*\ngit lfs \S+ \S+\s*$")
                .is_match(&self.script(hook))
        };
        match self.folder.join(hook).metadata() {
            _ if self.runs_configured && self.configured.iter().any(|(own, _)| *own == hook) => {
                State::Armed
            }
            Ok(_) if is_of_lfs() => State::Absent,
            Ok(file) if file.permissions().mode() & 0o111 != 0 => State::Armed,
            Ok(_) => State::NotExecutable,
            Err(_) => State::Absent,
        }
    }

    pub fn with_state(&self, state: State) -> Option<&'static str> {
        HOOKS.into_iter().find(|hook| self.state(hook) == state)
    }

    pub fn script(&self, hook: &str) -> String {
        read_leniently(&self.folder.join(hook))
    }

    /// A script that is meant as a hook and that git does not know by that name, and the hook.
    pub fn misnamed(&self) -> Option<(String, &'static str)> {
        let names = |hook: &'static str| {
            [
                format!("{hook}.sh"),
                format!("{hook}.py"),
                hook.replace('-', "_"),
                hook.replace('-', ""),
            ]
            .map(|name| (name, hook))
        };
        let absent = HOOKS
            .into_iter()
            .filter(|hook| self.is_own && self.state(hook) == State::Absent);
        absent
            .flat_map(names)
            .find(|(name, _)| self.folder.join(name).is_file())
    }

    fn has_any(&self) -> bool {
        HOOKS.iter().any(|hook| self.state(hook) != State::Absent)
    }
}

impl Install {
    pub fn read(checkout: &Checkout) -> Result<Self> {
        let top = checkout.top().to_owned();
        let active = match checkout.repo {
            Some(_) => Active::read(&top)?,
            None => Active {
                hooks_path: None,
                folder: top.join(".git/hooks"),
                is_own: true,
                configured: Vec::new(),
                runs_configured: false,
            },
        };
        let sources = sources::find(&|file| {
            top.join(file)
                .is_file()
                .then(|| read_leniently(&top.join(file)))
        });
        Ok(Self {
            top,
            sources,
            active,
        })
    }

    /// Whether this repository, and not just its user, has a hook. Many tools add a `commit-msg` of their own.
    pub fn is_present(&self) -> bool {
        let Active {
            hooks_path,
            folder,
            is_own,
            configured,
            ..
        } = &self.active;
        let names_nothing = hooks_path
            .as_deref()
            .is_some_and(|path| path != "/dev/null")
            && !folder.exists();
        let has_guard = HOOKS
            .iter()
            .any(|hook| *hook != COMMIT_MSG && self.active.state(hook) != State::Absent);
        !self.sources.is_empty()
            || !configured.is_empty()
            || (*is_own && (has_guard || names_nothing || self.active.misnamed().is_some()))
    }

    pub fn is_installed(&self) -> bool {
        self.active.has_any()
    }

    /// What the hook runs, as far as files tell. A manager's own script says nothing about that.
    pub fn commands(&self, hook: &str) -> String {
        let described = self.sources.iter().filter(|source| source.hook == hook);
        let is_explained =
            described.clone().any(|source| self.runs(source)) || self.active.folder.ends_with("_");
        let own = Some(self.active.script(hook))
            .filter(|script| !is_explained && !pattern!(r"husky\.sh|lefthook").is_match(script));
        let configured = self
            .active
            .configured
            .iter()
            .filter(|(own, _)| *own == hook)
            .map(|(_, command)| command.clone());
        let all = described
            .map(|source| source.commands.clone())
            .chain(configured)
            .chain(own);
        all.filter(|text| !text.is_empty() && !text.contains("git lfs pre-push"))
            .map(|text| text + "\n")
            .collect()
    }

    /// For each armed hook. The absolute paths that a manager writes into its script differ from clone to clone.
    pub fn digests(&self) -> BTreeMap<String, String> {
        let digest = |hook: &str| {
            let text = self.active.script(hook) + &self.commands(hook);
            hash::of_text(
                pattern!(r#"(^|[\s"'=])/[^\s"']+"#)
                    .replace_all(&text, "$1/")
                    .as_bytes(),
            )
        };
        let armed = HOOKS
            .into_iter()
            .filter(|hook| self.active.state(hook) == State::Armed);
        armed.map(|hook| (hook.to_owned(), digest(hook))).collect()
    }

    /// Whether the hook that git runs is this source's, or calls it.
    pub fn runs(&self, source: &Source) -> bool {
        let Active {
            folder, configured, ..
        } = &self.active;
        let is_active = source.marks.is_empty()
            && folder.starts_with(self.top.join(&source.file).with_file_name(""));
        let mut scripts = vec![
            self.active.script(source.hook),
            read_leniently(&folder.with_file_name(source.hook)),
        ];
        scripts.extend(configured.iter().map(|(_, command)| command.clone()));
        let is_copy =
            !source.commands.trim().is_empty() && scripts[0].contains(source.commands.trim());
        let calls = |script: &String| {
            source.marks.iter().any(|mark| script.contains(mark))
                || (source.marks.is_empty() && script.contains(&source.file))
        };
        self.active.state(source.hook) == State::Armed
            && (is_active || is_copy || scripts.iter().any(calls))
    }

    /// A described hook that `core.hooksPath` keeps git from ever running.
    pub fn displaced(&self) -> Option<&Source> {
        let is_generated_for = |source: &Source| {
            self.active
                .folder
                .starts_with(self.top.join(&source.file).with_file_name("_"))
        };
        self.sources.iter().find(|source| {
            self.active.hooks_path.is_some() && !self.runs(source) && !is_generated_for(source)
        })
    }

    /// Whether a new `git worktree` would lack the hook: its folder is relative, and git does not track it.
    pub fn vanishes(&self) -> bool {
        let path = self
            .active
            .hooks_path
            .as_deref()
            .filter(|path| Path::new(path).is_relative());
        let hook = self
            .active
            .with_state(State::Armed)
            .filter(|_| !self.active.runs_configured);
        path.zip(hook).is_some_and(|(path, hook)| {
            git::run(
                &self.top,
                &[
                    "--literal-pathspecs",
                    "ls-files",
                    "--",
                    &format!("{path}/{hook}"),
                ],
            )
            .unwrap_or_default()
            .is_empty()
        })
    }

    /// Gives a worktree the checkout's installed hooks and the settings that they may read.
    pub fn copy_to(&self, worktree: &Worktree) -> Result<()> {
        let settings = git::text(&self.top, &["config", "--local", "--null", "--list"])?;
        for (key, value) in settings
            .split('\0')
            .filter_map(|entry| entry.split_once('\n'))
        {
            if !OWN_SECTIONS.iter().any(|section| key.starts_with(section)) {
                git::run(&worktree.top, &["config", "--add", "--", key, value])?;
            }
        }
        let Active {
            hooks_path, folder, ..
        } = &self.active;
        let inside = hooks_path
            .as_ref()
            .and_then(|_| folder.strip_prefix(&self.top).ok())
            .filter(|inner| !inner.starts_with(".."));
        let place = inside.unwrap_or(Path::new(".git/hooks"));
        if folder.is_dir() {
            worktree.bring(folder, place)?;
        }
        git::run(
            &worktree.top,
            &["config", "core.hooksPath", &place.to_string_lossy()],
        )?;
        if hooks_path.is_none() {
            // pre-commit and lefthook take a set path for a sign of another manager.
            git::run(&worktree.top, &["config", "--unset", "core.hooksPath"])?;
        }
        Ok(())
    }

    /// Arms the hooks that are plain scripts, as their own instructions would. Says whether there is one.
    pub fn arm_by_hand(&self, worktree: &Worktree) -> Result<bool> {
        let (hooks, mut scripts) = (
            worktree.top.join(".git/hooks"),
            self.sources.iter().filter(|source| source.marks.is_empty()),
        );
        for Source { file, hook, .. } in scripts.clone().rev() {
            // Before version 9, husky's scripts load a file that only its install makes.
            let as_husky = "mkdir -p .husky/_ && : >>.husky/_/husky.sh\nPATH=node_modules/.bin:$PATH exec sh -e";
            fs::create_dir_all(&hooks)?;
            fs::write(
                hooks.join(hook),
                format!(
                    "#!/bin/sh\n{} {file} \"$@\"\n",
                    if file.starts_with(".husky") {
                        as_husky
                    } else {
                        "exec"
                    }
                ),
            )?;
            fs::set_permissions(hooks.join(hook), fs::Permissions::from_mode(0o755))?;
            git::run(&worktree.top, &["config", "core.hooksPath", ".git/hooks"])?;
        }
        Ok(scripts.next().is_some())
    }
}
