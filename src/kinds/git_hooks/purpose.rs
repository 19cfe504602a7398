//! Works out what the hooks are there for, from the text of their commands.
//!
//! That decides which drills are planned. It also keeps a hook that only lints from being blamed
//! for the secrets that it lets through.

use std::env;
use std::path::Path;

use itertools::Itertools;

use super::install::{Installation, read_if_file};
use super::sources::Manager;
use super::{COMMIT_MSG, PRE_COMMIT, PRE_PUSH};
use crate::glob::is_inner_path;
use crate::host::files::find_program;
use crate::testing::checks::{Check, CheckKind, ScriptChecks};
use crate::text::pattern;
use crate::text::shell::status::Options;

/// The folders in which a project keeps programs of its own that are not on `PATH`.
const PROJECT_PROGRAM_FOLDERS: [&str; 2] = ["node_modules/.bin", ".venv/bin"];

/// What reading the hooks' commands showed, before any of them is run.
pub struct Purpose {
    /// The known linters, formatters, test runners and so on that `pre-commit` or `pre-push` runs.
    pub checks: Vec<Check>,
    /// Whether the hooks are clearly about something other than secrets.
    pub is_unrelated_to_secrets: bool,
    pub has_push_hook: bool,
    /// Whether `commit-msg` has a way to refuse. One that only adds a trailer has none.
    pub has_message_policy: bool,
    /// The sorts of check that `pre-commit` runs.
    sorts_at_commit: Vec<CheckKind>,
    /// The sorts of check that `pre-push` runs.
    sorts_at_push: Vec<CheckKind>,
    missing_programs: Vec<MissingProgram>,
    /// The commands of `pre-commit` and `pre-push`, and the text of the scripts that they call.
    all_text: String,
}

/// A program that this machine lacks, and that a hook has as its interpreter or looks for.
struct MissingProgram {
    hook: &'static str,
    program: String,
}

impl Purpose {
    /// Reads the hooks' commands, and the project's scripts that they call.
    pub fn infer(installation: &Installation) -> Self {
        let top = &installation.top;
        let pre_commit = installation.commands(PRE_COMMIT);
        let pre_push = installation.commands(PRE_PUSH);
        let commit_msg = installation.commands(COMMIT_MSG);
        let content_hooks = format!("{pre_commit}{pre_push}");

        let read = |file: &str| read_project_file(top, file);
        let reader = ScriptChecks::read(&content_hooks, Options::STRICT, &read);
        // The reader gives the called scripts in an order that differs from run to run.
        let all_text = reader
            .called_scripts()
            .sorted()
            .chain([&content_hooks])
            .join("\n");
        let checks = reader.checks;

        let may_scan_for_secrets = mentions_secrets(&all_text)
            || checks.iter().any(|check| check.sort == CheckKind::Secrets);
        let is_only_about_messages = content_hooks.is_empty() && !commit_msg.is_empty();
        let has_known_purpose =
            !checks.is_empty() || lists_all_its_checks(installation) || is_only_about_messages;

        let mut missing_programs = find_missing_programs(top, PRE_COMMIT, &pre_commit);
        missing_programs.extend(find_missing_programs(top, PRE_PUSH, &pre_push));
        missing_programs.extend(find_missing_programs(top, COMMIT_MSG, &commit_msg));

        let sorts_at_commit = sorts_run_by(&pre_commit, top);
        let mut sorts_at_push = sorts_run_by(&pre_push, top);
        // Whatever `pre-commit` refuses, a `pre-push` with the same commands is meant to refuse too.
        if has_every_command_of(&pre_push, &pre_commit)
            && !sorts_at_push.contains(&CheckKind::Secrets)
        {
            sorts_at_push.push(CheckKind::Secrets);
        }

        Self {
            checks,
            is_unrelated_to_secrets: has_known_purpose && !may_scan_for_secrets,
            has_push_hook: !pre_push.is_empty(),
            has_message_policy: can_refuse_a_message(&commit_msg),
            sorts_at_commit,
            sorts_at_push,
            missing_programs,
            all_text,
        }
    }

    /// Whether `pre-commit` or `pre-push` runs a check of this sort.
    pub fn has_check(&self, sort: CheckKind) -> bool {
        self.checks.iter().any(|check| check.sort == sort)
    }

    /// Returns `pre-commit` if that runs a check of this sort, and otherwise `pre-push`.
    pub fn hook_running(&self, sort: CheckKind) -> &'static str {
        if self.sorts_at_commit.contains(&sort) {
            PRE_COMMIT
        } else {
            PRE_PUSH
        }
    }

    /// Returns each hook with a sort of check in which the other hook could cover for it. A commit
    /// passes both hooks, so a dead check there shows only if its hook is tried alone.
    pub fn checks_to_try_alone(&self) -> Vec<(&'static str, CheckKind)> {
        let mut checks = Vec::new();
        // One script may serve as both hooks, and choose its job by the name that it is called by.
        if pattern!(r"basename[^\n)]*\$\{?0|\$\{0##").is_match(&self.all_text) {
            return checks;
        }
        for (hook, own, other) in [
            (PRE_COMMIT, &self.sorts_at_commit, &self.sorts_at_push),
            (PRE_PUSH, &self.sorts_at_push, &self.sorts_at_commit),
        ] {
            for sort in own {
                // Any script may scan for secrets without saying so.
                if other.contains(sort) || (*sort == CheckKind::Secrets && self.has_push_hook) {
                    checks.push((hook, *sort));
                }
            }
        }
        checks
    }

    /// Returns the branches that the hooks name, as in `refs/heads/release`.
    pub fn named_branches(&self) -> Vec<String> {
        let branches = pattern!(r"refs/heads/(\w[\w.-]*)").captures_iter(&self.all_text);
        branches.map(|found| found[1].to_owned()).unique().collect()
    }

    /// Whether `text` occurs in `pre-commit`, in `pre-push` or in a script that they call.
    pub fn mentions(&self, text: &str) -> bool {
        self.all_text.contains(text)
    }

    /// Returns the hook's interpreter and the programs that it looks for, if this machine lacks
    /// them.
    pub fn programs_missing_for(&self, hook: &str) -> impl Iterator<Item = &str> {
        self.missing_programs
            .iter()
            .filter(move |missing| missing.hook == hook)
            .map(|missing| missing.program.as_str())
    }
}

/// Returns the sorts of check that one hook's commands run, each once. A script counts as a scan
/// for secrets if it has a scanner's name or a secret's pattern outside its comments.
fn sorts_run_by(commands: &str, top: &Path) -> Vec<CheckKind> {
    let read = |file: &str| read_project_file(top, file);
    let reader = ScriptChecks::read(commands, Options::STRICT, &read);
    let mut sorts: Vec<CheckKind> = reader.checks.iter().map(|check| check.sort).collect();

    let names_secrets = pattern!(r"(?m)^[^#\n]*(gitleaks|AKIA|PRIVATE KEY)");
    let mut scripts = reader
        .called_scripts()
        .map(String::as_str)
        .chain([commands]);
    if scripts.any(|script| names_secrets.is_match(script)) {
        sorts.push(CheckKind::Secrets);
    }
    sorts.into_iter().unique_by(|sort| sort.id()).collect()
}

/// Whether `other` has some command, and each of its lines is in `script` too.
fn has_every_command_of(script: &str, other: &str) -> bool {
    let mut commands = other
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .peekable();
    commands.peek().is_some() && commands.all(|command| script.contains(command))
}

/// Returns a file's text, or `None` if it is not a file, or its path is absolute or has a `.`,
/// `..` or `.git` part.
fn read_project_file(top: &Path, file: &str) -> Option<String> {
    if !is_inner_path(file) {
        return None;
    }
    read_if_file(&top.join(file))
}

/// Whether a script has a word that suggests a secret scanner, as `gitleaks` or `scan.sh` does.
fn mentions_secrets(script: &str) -> bool {
    pattern!(r"(?i)secret|leak|credential|AKIA|token|\bkeys?\b|scan|security|sensitive|\.env\b")
        .is_match(script)
}

/// Whether every described hook comes from `.pre-commit-config.yaml`, which names every check. A
/// script, by contrast, may call anything.
fn lists_all_its_checks(installation: &Installation) -> bool {
    let sources = &installation.sources;
    !sources.is_empty()
        && sources
            .iter()
            .all(|source| source.manager == Manager::PreCommit)
}

/// Whether a `commit-msg` hook looks able to refuse: it has `exit 1` or `grep`, or runs a message
/// linter such as commitlint.
fn can_refuse_a_message(commands: &str) -> bool {
    let refusal =
        pattern!(r"exit\W{1,2}[1-9]|lint|conventional|commitizen|\b(cz|cog|committed)\b|grep");
    // Gerrit's hook only adds a `Change-Id` trailer, although it has such words.
    refusal.is_match(commands) && !commands.contains("Change-Id")
}

/// Returns the programs that are not installed, among a hook's interpreter and those that it looks
/// for.
fn find_missing_programs(top: &Path, hook: &'static str, commands: &str) -> Vec<MissingProgram> {
    // Matches `#!/bin/zsh` on the first line, and look-ups such as `if command -v gitleaks`.
    let needed_program = pattern!(
        r"(?m)\A#! *(/\S+)|(?:^|[!;&|(]|\bif) *(?:command -v|which|type|hash) +([\w.+-]+)"
    );
    let mut missing = Vec::new();
    for found in needed_program.captures_iter(commands) {
        let (_, [program]) = found.extract();
        if !is_installed(top, program) {
            let program = program.to_owned();
            missing.push(MissingProgram { hook, program });
        }
    }
    missing
}

/// Whether a program exists: at its absolute path, or else in one of [`PROJECT_PROGRAM_FOLDERS`] or
/// on `PATH`.
fn is_installed(top: &Path, program: &str) -> bool {
    if program.starts_with('/') {
        return Path::new(program).exists();
    }
    let is_in_project = PROJECT_PROGRAM_FOLDERS
        .iter()
        .any(|folder| top.join(folder).join(program).exists());
    is_in_project || find_program(program, env::var_os("PATH").unwrap_or_default()).is_some()
}
