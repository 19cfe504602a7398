//! Which pre-commit hook a repository describes, and which one git would really run.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::config::text::read_leniently;
use crate::host::checkout::Checkout;
use crate::host::git;
use crate::host::worktree::Worktree;

pub const HOOK: &str = "pre-commit";

/// A file that describes a hook, and how a clone is made to run it.
#[derive(Debug, Clone, Copy)]
pub struct Source {
    pub file: &'static str,
    pub arm: &'static str,
    /// A word that the installed hook holds, for a manager that writes its own.
    manager: Option<&'static str>,
}

const fn source(file: &'static str, arm: &'static str, manager: Option<&'static str>) -> Source {
    Source { file, arm, manager }
}

const SOURCES: [Source; 9] = [
    source(".husky/pre-commit", "npx husky", None),
    source("lefthook.yml", "lefthook install", Some("lefthook")),
    source("lefthook.yaml", "lefthook install", Some("lefthook")),
    source(".lefthook.yml", "lefthook install", Some("lefthook")),
    source("lefthook.toml", "lefthook install", Some("lefthook")),
    source(".pre-commit-config.yaml", "pre-commit install", Some("pre-commit-config")),
    source(".githooks/pre-commit", "git config core.hooksPath .githooks", None),
    source(".git-hooks/pre-commit", "git config core.hooksPath .git-hooks", None),
    source(".hooks/pre-commit", "git config core.hooksPath .hooks", None),
];

/// Settings that describe the repository itself, and so must not follow into a worktree.
const OWN_SECTIONS: [&str; 9] =
    ["core.", "remote.", "branch.", "extensions.", "submodule.", "include", "lfs.", "maintenance.", "credential."];

#[derive(Debug)]
pub struct Install {
    pub top: PathBuf,
    pub sources: Vec<Source>,
    /// `core.hooksPath` as it is written.
    pub hooks_path: Option<String>,
    /// Where git looks for hooks.
    pub folder: PathBuf,
    is_own: bool,
}

#[derive(Debug, PartialEq)]
pub enum State {
    Armed,
    NotExecutable,
    Absent,
}

pub fn state_in(folder: &Path) -> State {
    match folder.join(HOOK).metadata() {
        Ok(file) if file.permissions().mode() & 0o111 != 0 => State::Armed,
        Ok(_) => State::NotExecutable,
        Err(_) => State::Absent,
    }
}

/// `core.hooksPath`, and the folder that git would use. Our own calls to git override that
/// setting on the command line, so only values from files count.
pub fn active_folder(top: &Path) -> Result<(Option<String>, PathBuf, bool)> {
    let listed = git::text(top, &["config", "--show-scope", "--type=path", "--get-all", "core.hooksPath"])?;
    let set = listed.lines().filter_map(|line| line.split_once('\t')).rfind(|(scope, _)| *scope != "command");
    Ok(match set {
        Some((scope, path)) => (Some(path.to_owned()), top.join(path), scope != "global" && scope != "system"),
        None => (None, top.join(git::text(top, &["rev-parse", "--git-common-dir"])?).join("hooks"), true),
    })
}

impl Install {
    pub fn read(checkout: &Checkout) -> Result<Self> {
        let top = checkout.top().to_owned();
        let (hooks_path, folder, is_own) =
            if checkout.repo.is_some() { active_folder(&top)? } else { (None, top.join(".git/hooks"), true) };
        let sources = SOURCES.into_iter().filter(|source| top.join(source.file).is_file()).collect();
        Ok(Self { top, sources, hooks_path, folder, is_own })
    }

    /// Whether this repository, and not just its user, has a hook.
    pub fn is_present(&self) -> bool {
        let names_nothing = self.hooks_path.as_deref().is_some_and(|path| path != "/dev/null") && !self.folder.exists();
        !self.sources.is_empty() || (self.is_own && (self.state() != State::Absent || names_nothing))
    }

    pub fn state(&self) -> State {
        state_in(&self.folder)
    }

    /// Whether the hook that git runs is this source's, or calls it.
    pub fn runs(&self, source: Source) -> bool {
        let own_folder = self.top.join(source.file).with_file_name("");
        let is_active = source.manager.is_none() && self.folder.starts_with(own_folder);
        let scripts = [self.folder.join(HOOK), self.folder.with_file_name(HOOK)].map(|path| read_leniently(&path));
        let is_copy = read_leniently(&self.top.join(source.file)) == scripts[0];
        let words = [
            source.manager.unwrap_or(source.file),
            source
                .arm
                .split(' ')
                .next()
                .filter(|tool| *tool != "git")
                .map_or("\0", |tool| if tool == "npx" { "husky" } else { tool }),
        ];
        let is_called =
            scripts.iter().any(|script| script.contains(words[0]) || script.contains(&format!("{} run", words[1])));
        self.state() == State::Armed && (is_active || is_copy || is_called)
    }

    /// Whether `core.hooksPath` keeps git from ever running a configured hook.
    pub fn is_displaced(&self) -> bool {
        let is_generated_for =
            |source: &Source| self.folder.starts_with(self.top.join(source.file).with_file_name("_"));
        self.hooks_path.is_some() && self.sources.iter().any(|source| !self.runs(*source) && !is_generated_for(source))
    }

    /// Whether a new `git worktree` would lack the hook: its folder is relative, and git does not track it.
    pub fn vanishes(&self) -> Result<bool> {
        let Some(path) = self.hooks_path.as_deref().filter(|path| Path::new(path).is_relative()) else {
            return Ok(false);
        };
        Ok(git::run(&self.top, &["--literal-pathspecs", "ls-files", "--", &format!("{path}/{HOOK}")])
            .unwrap_or_default()
            .is_empty())
    }

    /// Gives a worktree the checkout's installed hooks and the settings that they may read.
    pub fn copy_to(&self, worktree: &Worktree) -> Result<()> {
        let settings = git::text(&self.top, &["config", "--local", "--null", "--list"])?;
        for (key, value) in settings.split('\0').filter_map(|entry| entry.split_once('\n')) {
            if !OWN_SECTIONS.iter().any(|section| key.starts_with(section)) {
                git::run(&worktree.top, &["config", "--add", "--", key, value])?;
            }
        }
        let inside = self
            .hooks_path
            .as_ref()
            .and_then(|_| self.folder.strip_prefix(&self.top).ok())
            .filter(|inner| !inner.starts_with(".."));
        let place = inside.unwrap_or(Path::new(".git/hooks"));
        worktree.bring(&self.folder, place)?;
        git::run(&worktree.top, &["config", "core.hooksPath", &place.to_string_lossy()])?;
        if self.hooks_path.is_none() {
            // pre-commit and lefthook take a set path for a sign of another manager.
            git::run(&worktree.top, &["config", "--unset", "core.hooksPath"])?;
        }
        Ok(())
    }

    /// Arms a hook that is a plain script, as its own instructions would. Says whether it could.
    pub fn arm_by_hand(&self, worktree: &Worktree) -> Result<bool> {
        let Some(source) = self.sources.iter().find(|source| source.manager.is_none()) else { return Ok(false) };
        let hooks = worktree.top.join(".git/hooks");
        let runner = if source.file.starts_with(".husky") { "PATH=node_modules/.bin:$PATH exec sh -e" } else { "exec" };
        fs::create_dir_all(&hooks)?;
        fs::write(hooks.join(HOOK), format!("#!/bin/sh\n{runner} {}\n", source.file))?;
        fs::set_permissions(hooks.join(HOOK), fs::Permissions::from_mode(0o755))?;
        git::run(&worktree.top, &["config", "core.hooksPath", ".git/hooks"])?;
        Ok(true)
    }
}
