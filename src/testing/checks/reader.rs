//! Finds the checks in shell text, and in the package scripts, make targets and script files that
//! it calls.
//!
//! A *check* is a command such as a test runner or linter. Its failure is *hidden* if the script
//! would succeed all the same. A *launcher* is a prefix such as `npx` that only starts a program.

use std::collections::HashSet;

use regex::Regex;

use super::catalogue::{CATALOGUE, Checker};
use super::{Check, HiddenFailure};
use crate::project::Project;
use crate::project::calls::Callee;
use crate::project::launchers::without_launchers;
use crate::text::pattern;
use crate::text::shell::SimpleCommand;
use crate::text::shell::status::{self, CommandFailure, Options};

/// The most called scripts that are read for one script.
const MAX_CALLED_SCRIPTS: usize = 100;

/// Reads a script and all that it calls, and holds what was found.
pub struct ScriptChecks<'a> {
    project: Project<'a>,
    /// The text of each called script. None is read twice, so scripts that call each other come to
    /// an end.
    called_scripts: HashSet<String>,
    /// The checks, in the order in which they are written.
    pub checks: Vec<Check>,
    /// Whether some command seems to publish or deploy something.
    pub deploys: bool,
}

impl<'a> ScriptChecks<'a> {
    /// Reads a script that a shell runs with these `options`.
    ///
    /// `read` returns a file's text, given its path from the folder in which the script runs.
    pub fn read(script: &str, options: Options, read: &'a dyn Fn(&str) -> Option<String>) -> Self {
        let mut reader = Self {
            project: Project::new(read),
            called_scripts: HashSet::new(),
            checks: Vec::new(),
            deploys: false,
        };
        reader.read_script(script, options, None);
        reader
    }

    /// Returns the text of every script that was called, in no particular order.
    pub fn called_scripts(&self) -> impl Iterator<Item = &String> {
        self.called_scripts.iter()
    }

    /// Adds the checks in a script, and in what it calls, to `self.checks`. `hidden_by_caller` is
    /// what hides the failure of the whole script, and so of every check in it.
    fn read_script(
        &mut self,
        script: &str,
        options: Options,
        hidden_by_caller: Option<&HiddenFailure>,
    ) {
        for fate in status::command_failures(script, options) {
            let line = without_launchers(&fate.command);
            if checks_nothing(&line) {
                continue;
            }
            let hidden_by = hidden_by_caller
                .cloned()
                .or_else(|| fate.loss.clone().map(HiddenFailure::Shell));
            match CATALOGUE.program(&line) {
                Some(checker) => {
                    let hidden_by =
                        hidden_by.or_else(|| hidden_by_own_command(checker, &line, &fate));
                    self.checks.push(new_check(checker, &line, hidden_by));
                }
                None => self.follow_calls(&fate.command, &line, hidden_by.as_ref()),
            }
        }
    }

    /// Adds the checks in whatever a command calls, where the command is no check itself, and notes
    /// whether it seems to deploy. `line` is its text without launchers.
    fn follow_calls(
        &mut self,
        command: &SimpleCommand,
        line: &str,
        hidden_by: Option<&HiddenFailure>,
    ) {
        self.deploys |= seems_to_deploy(line);

        // A sourced file runs under its caller's options. Assuming the strictest reports no failure as lost that is not.
        let is_sourced = pattern!(r"^(\.|source) ").is_match(line);
        let options = if is_sourced {
            Options::STRICT
        } else {
            Options::from_command_line(line)
        };

        for callee in self.project.callees(command, line) {
            let checks_before = self.checks.len();
            for script in callee.scripts.iter().flatten() {
                self.read_called_script(script, options, hidden_by);
            }
            if self.checks.len() == checks_before {
                self.checks
                    .extend(check_by_task_name(&callee, line, hidden_by));
            }
        }
    }

    /// Adds the checks in a called script, unless it was read before or too many have been.
    fn read_called_script(
        &mut self,
        script: &str,
        options: Options,
        hidden_by: Option<&HiddenFailure>,
    ) {
        if self.called_scripts.len() >= MAX_CALLED_SCRIPTS || self.called_scripts.contains(script) {
            return;
        }
        self.called_scripts.insert(script.to_owned());
        self.read_script(script, options, hidden_by);
    }
}

/// Returns the check that a GitHub action runs, given what the workflow step `uses`.
pub fn check_run_by_action(uses: &str) -> Option<Check> {
    let checker = CATALOGUE.action(uses)?;
    Some(new_check(checker, uses, None))
}

/// Returns the check that a task's name promises, for a task in which no known program was found.
fn check_by_task_name(
    task: &Callee,
    line: &str,
    hidden_by: Option<&HiddenFailure>,
) -> Option<Check> {
    let checker = CATALOGUE.task(task.name.as_deref()?)?;
    let hidden_by = match hidden_by {
        None if task.does_nothing() => Some(HiddenFailure::Empty),
        _ => hidden_by.cloned(),
    };
    Some(new_check(checker, line, hidden_by))
}

/// Makes a check. If nothing else hides its failure, a formatter that lacks its flag for checking
/// is marked as hidden.
fn new_check(
    checker: &'static Checker,
    command: &str,
    mut hidden_by: Option<HiddenFailure>,
) -> Check {
    if hidden_by.is_none()
        && let Some(flag) = &checker.check_flag
        && !has_flag(command, flag)
    {
        hidden_by = Some(HiddenFailure::Rewriting);
    }
    Check {
        sort: checker.sort,
        command: command.to_owned(),
        languages: &checker.languages,
        hidden_by,
    }
}

/// Returns what in the check's own command keeps it from failing: `find -exec`, or one of its
/// flags.
fn hidden_by_own_command(
    checker: &Checker,
    line: &str,
    fate: &CommandFailure,
) -> Option<HiddenFailure> {
    // The script may judge the output instead, as `test -z "$(gofmt -l .)"` does.
    if fate.is_output_read {
        return None;
    }
    // Matches `find . -exec shellcheck {} \;`. With `+` at its end, find does pass the failure on.
    if pattern!(r"^find .* -exec .*;.?$").is_match(&fate.command.text) {
        return Some(HiddenFailure::Find);
    }
    // Matches `--exit-zero` and `--exit-code=0`.
    let never_fail_flag =
        pattern!(r"--(?:exit-zero|fix-only)(?: |$)|--(?:issues-)?exit-code[ =]0\b");
    if let Some(flag) = never_fail_flag.find(line) {
        return Some(HiddenFailure::Flag(flag.as_str().trim().to_owned()));
    }
    match &checker.list_flag {
        Some(flag) if has_flag(line, flag) => Some(HiddenFailure::Listing),
        _ => None,
    }
}

/// Whether the regex `flag_pattern` matches in the line. An invalid regex matches nothing.
fn has_flag(line: &str, flag_pattern: &str) -> bool {
    Regex::new(flag_pattern).is_ok_and(|flag| flag.is_match(line))
}

/// Whether a command cannot be a check even if it names one, as with `echo pytest`,
/// `ruff --version` and `npm install jest`.
fn checks_nothing(line: &str) -> bool {
    pattern!(r"^(echo|printf|cat|cd|export)\b| (--version|--help|--init|install)( |$)")
        .is_match(line)
}

/// Whether a command has a word such as `deploy`, `publish` or `push`.
fn seems_to_deploy(line: &str) -> bool {
    // `--release` only chooses how to build.
    pattern!(r"(?i)\b(deploy|publish|release|upload|push|apply|rollout)\b")
        .is_match(&line.replace("--release", ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads a file of a small project.
    fn read(path: &str) -> Option<String> {
        let text = match path {
            "package.json" => {
                r#"{"scripts": {
                    "ci": "npm run style && vitest run || true",
                    "style": "prettier .",
                    "loop": "npm run loop",
                    "unit": "echo later",
                    "both": "eslint . ; jest"
                }}"#
            }
            "Makefile" => "all: vet\n\t@go test ./...\nvet:\n\t-go vet ./...\n",
            "check.sh" => "#!/bin/sh\nmypy src | tee log\n",
            _ => return None,
        };
        Some(text.to_owned())
    }

    /// Returns the sort of each check in the script, and what hides its failure.
    fn checks_in(script: &str) -> Vec<String> {
        ScriptChecks::read(script, Options::from_command_line("bash -e"), &read)
            .checks
            .iter()
            .map(|check| format!("{:?} {:?}", check.sort, check.hidden_by))
            .collect()
    }

    #[test]
    fn a_check_is_found_behind_launchers_and_not_where_it_is_only_named() {
        for line in [
            "uv run --group test pytest -q",
            "CI=1 .venv/bin/python -m pytest",
            "pnpm test",
            "yarn jest",
            "make test",
        ] {
            assert_eq!(checks_in(line), ["Tests None"], "{line}");
        }
        assert_eq!(
            checks_in(
                "pip install pytest\necho pytest\nruff --version\nnpm install jest\nnpm run loop"
            ),
            [""; 0]
        );
    }

    #[test]
    fn a_check_that_cannot_fail_by_itself_is_seen() {
        for (line, expected) in [
            (
                "flake8 --exit-zero",
                &[r#"Lint Some(Flag("--exit-zero"))"#][..],
            ),
            ("gofmt -l .", &["Format Some(Listing)"]),
            (
                r"find . -name '*.sh' -exec shellcheck {} \;",
                &["Lint Some(Find)"],
            ),
            ("find . -name '*.sh' -exec shellcheck {} +", &["Lint None"]),
            (
                "docker compose run --rm app pytest | tee log",
                &["Tests Some(Shell(Pipe))"],
            ),
            (
                "bash -c 'pytest; echo done'",
                &["Tests Some(Shell(GoesOn))"],
            ),
            ("bash -ec 'pytest; echo done'", &["Tests None"]),
            ("test -z \"$(gofmt -l .)\"", &["Format None"]),
            ("npm run unit", &["Tests Some(Empty)"]),
            ("npm test --if-present", &["Tests Some(Empty)"]),
            ("npm test --workspaces --if-present", &["Tests None"]),
            ("npm run both", &["Lint Some(Shell(GoesOn))", "Tests None"]),
            (
                "uv run coverage run --source src -m pytest",
                &["Tests None"],
            ),
        ] {
            assert_eq!(checks_in(line), expected, "{line}");
        }
    }

    #[test]
    fn calls_are_followed_with_what_hides_their_failure() {
        let hidden = r#"Some(Shell(Fallback("|| true")))"#;
        assert_eq!(
            checks_in("npm run ci"),
            [format!("Format {hidden}"), format!("Tests {hidden}")]
        );
        assert_eq!(checks_in("npm run style"), ["Format Some(Rewriting)"]);
        assert_eq!(checks_in("npm run style -- --check"), ["Format None"]);
        assert_eq!(
            checks_in("make all"),
            [format!("Lint {hidden}"), "Tests None".to_owned()]
        );
        assert_eq!(checks_in("sh check.sh"), ["Types Some(Shell(Pipe))"]);
        assert_eq!(
            checks_in("set -o pipefail\npytest | tee log\nruff check || { echo no; exit 1; }"),
            ["Tests None", "Lint None"]
        );
    }
}
