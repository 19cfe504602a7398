//! What the hooks are there for, going by their commands.

use std::path::Path;

use super::install::Install;
use super::sources::{COMMIT_MSG, PRE_COMMIT, PRE_PUSH};
use crate::config::text::read_leniently;
use crate::glob::is_inner_path;
use crate::host::files::find_program;
use crate::testing::checks::{Check, Reader, Sort};
use crate::text::pattern;
use crate::text::shell::status::Options;

pub struct Purpose {
    pub checks: Vec<Check>,
    /// Whether they are seen to be about something else than secrets.
    pub is_no_scanner: bool,
    pub has_push_hook: bool,
    /// The sorts of check that `pre-commit` runs. `pre-push` runs the others.
    pub at_commit: Vec<Sort>,
    /// The programs that a hook looks for before it runs them, or that is its interpreter, and that this machine lacks.
    pub absent: Vec<(&'static str, String)>,
    /// All that they run, as far as files tell.
    pub text: String,
    /// Whether `commit-msg` has a way to refuse. One that only adds a trailer has none.
    pub has_message_policy: bool,
}

impl Purpose {
    /// The hook that runs a check of this sort.
    pub fn hook_of(&self, sort: Sort) -> &'static str {
        if self.at_commit.contains(&sort) {
            PRE_COMMIT
        } else {
            PRE_PUSH
        }
    }

    pub fn of(install: &Install) -> Self {
        let read = |file: &str| {
            let path = install.top.join(file);
            (is_inner_path(file) && path.is_file()).then(|| read_leniently(&path))
        };
        let [commit, push, message] =
            [PRE_COMMIT, PRE_PUSH, COMMIT_MSG].map(|hook| install.commands(hook));
        let guards = format!("{commit}{push}");
        let reader = Reader::of(&guards, Options::STRICT, &read);
        let scans = pattern!(
            r"(?i)secret|leak|credential|AKIA|token|\bkeys?\b|scan|security|sensitive|\.env\b"
        );
        let is_scanner = reader
            .called()
            .chain([&guards])
            .any(|text| scans.is_match(text))
            || reader
                .checks
                .iter()
                .any(|check| check.sort == Sort::Secrets);
        // A manager's list of hooks shows all that they are about, where a script may call anything.
        let is_list = !install.sources.is_empty()
            && install
                .sources
                .iter()
                .all(|source| source.marks.contains(&"prek"));
        let refuses =
            pattern!(r"exit\W{1,2}[1-9]|lint|conventional|commitizen|\b(cz|cog|committed)\b|grep");
        let is_there = |program: &str| match program.starts_with('/') {
            true => Path::new(program).exists(),
            false => {
                ["node_modules/.bin", ".venv/bin"]
                    .iter()
                    .any(|folder| install.top.join(folder).join(program).exists())
                    || find_program(program, std::env::var_os("PATH").unwrap_or_default()).is_some()
            }
        };
        let asks = pattern!(
            r"(?m)\A#! *(/\S+)|(?:^|[!;&|(]|\bif) *(?:command -v|which|type|hash) +([\w.+-]+)"
        );
        let absent = [
            (PRE_COMMIT, &commit),
            (PRE_PUSH, &push),
            (COMMIT_MSG, &message),
        ]
        .into_iter()
        .flat_map(|(hook, text)| {
            asks.captures_iter(text)
                .map(|found| found.extract::<1>().1[0])
                .filter(|program| !is_there(program))
                .map(move |program| (hook, program.to_owned()))
        });
        Self {
            absent: absent.collect(),
            at_commit: Reader::of(&commit, Options::STRICT, &read)
                .checks
                .iter()
                .map(|check| check.sort)
                .collect(),
            is_no_scanner: !is_scanner
                && (!reader.checks.is_empty()
                    || is_list
                    || (guards.is_empty() && !message.is_empty())),
            text: reader.called().chain([&guards]).cloned().collect(),
            checks: reader.checks,
            has_push_hook: !push.is_empty(),
            has_message_policy: refuses.is_match(&message) && !message.contains("Change-Id"),
        }
    }
}
