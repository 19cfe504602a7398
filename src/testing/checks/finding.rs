//! Finding the checks in shell text, and in the package scripts, make targets and script files that it calls.

use std::collections::HashSet;

use regex::Regex;
use serde_json::Value;

use super::catalogue::{CATALOGUE, Program, find};
use super::{Check, Hiding};
use crate::testing::scripts::scripts_run_by;
use crate::text::pattern;
use crate::text::shell::status::{self, Fate, Options};
use crate::text::shell::{self, Simple};

/// No more called texts than this are read.
const MAX_CALLED: usize = 100;

/// What one script amounts to.
pub struct Reader<'a> {
    /// Gives a file's text, by its path from the script's folder.
    read: &'a dyn Fn(&str) -> Option<String>,
    seen: HashSet<String>,
    pub checks: Vec<Check>,
    /// Whether it also publishes or deploys something.
    pub deploys: bool,
}

pub fn of_action(uses: &str) -> Option<Check> {
    find(&CATALOGUE.actions, uses).map(|action| check(action, uses, None))
}

fn check(program: &'static Program, command: &str, hidden_by: Option<Hiding>) -> Check {
    let rewrites = program
        .checking
        .as_ref()
        .is_some_and(|flag| !has_flag(command, flag));
    let hidden_by = hidden_by.or(rewrites.then_some(Hiding::Rewriting));
    Check {
        sort: program.sort,
        command: command.to_owned(),
        languages: &program.languages,
        hidden_by,
    }
}

/// What in its own flags keeps the program from failing.
fn muting(program: &Program, line: &str, is_output_read: bool) -> Option<Hiding> {
    let only_lists = program
        .listing
        .as_ref()
        .is_some_and(|flag| has_flag(line, flag))
        && !is_output_read;
    let flag = pattern!(r"--(?:exit-zero|fix-only)(?: |$)|--(?:issues-)?exit-code[ =]0\b")
        .find(line)
        .filter(|_| !is_output_read);
    flag.map(|flag| Hiding::Flag(flag.as_str().trim().to_owned()))
        .or(only_lists.then_some(Hiding::Listing))
}

fn has_flag(line: &str, flag: &str) -> bool {
    Regex::new(flag).is_ok_and(|flag| flag.is_match(line))
}

/// The command without what only starts it, and with the bare name of its program.
fn bare(command: &Simple) -> String {
    let launcher = pattern!(
        r"^(?:\S*/)?(?:(?:python[\d.]*|coverage run(?: \S+)*?) -m|(?:uv|poetry|pipenv|pdm|hatch|pixi|pipx) run|bundle exec|(?:pnpm|npm|yarn) (?:exec|dlx)|",
        r"docker(?:[ -]compose)? (?:run|exec)(?: -\S+)* [\w:./-]+|find .* -exec|xargs|xvfb-run|nyc|c8|cross-env|timeout \S+) (?:(?:--(?:with|group|extra|python|package|project) \S+|-\S*|\w+=\S*) )*"
    );
    let mut line = command.program().join(" ");
    while let Some(found) = launcher.find(&line) {
        line.replace_range(found.range(), "");
    }
    pattern!(r"^\S*/").replace(&line, "").into_owned()
}

/// A call for a target's prerequisites, and each line of its recipe, which gets a shell of its own.
fn recipe(makefile: &str, target: &str) -> Option<Vec<String>> {
    let rule = Regex::new(&format!(
        r"(?m)^{}[ \t]*:([^=\n#][^\n#]*)?.*\n((?:\t.*\n?)*)",
        regex::escape(target)
    ))
    .ok()?;
    let found = rule.captures(makefile)?;
    let commands = found[2]
        .replace("\\\n", " ")
        .replace("$(MAKE)", "make")
        .replace("$$", "$");
    let commands = pattern!(r"(?m)^\t@?-(.*)").replace_all(&commands, "$1 || true");
    let commands = pattern!(r"(?m)^\t@?").replace_all(&commands, "");
    let commands = pattern!(r"(?m)^\$[({]\w+[)}] ").replace_all(&commands, "python ");
    let start = if pattern!(r"(?m)^\.?SHELL(FLAGS)?\b").is_match(makefile) {
        "set -eo pipefail; "
    } else {
        ""
    };
    let prerequisites = format!("make {}", found.get(1).map_or("", |others| others.as_str()));
    Some(
        [prerequisites]
            .into_iter()
            .chain(commands.lines().map(|line| format!("{start}{line}")))
            .collect(),
    )
}

/// Every text at any depth.
fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}

impl<'a> Reader<'a> {
    pub fn of(script: &str, options: Options, read: &'a dyn Fn(&str) -> Option<String>) -> Self {
        let mut reader = Self {
            read,
            seen: HashSet::new(),
            checks: Vec::new(),
            deploys: false,
        };
        reader.script(script, options, None);
        reader
    }

    /// All the text that it read, apart from the script itself.
    pub fn called(&self) -> impl Iterator<Item = &String> {
        self.seen.iter()
    }

    fn script(&mut self, script: &str, options: Options, inherited: Option<&Hiding>) {
        for Fate {
            command,
            loss,
            is_output_read,
        } in status::fates(script, options)
        {
            let (line, hidden_by) = (
                bare(&command),
                inherited.cloned().or(loss.map(Hiding::Shell)),
            );
            if pattern!(r"^(echo|printf|cat|cd|export)\b| (--version|--help|--init|install)( |$)")
                .is_match(&line)
            {
                continue;
            }
            match find(&CATALOGUE.programs, &line) {
                Some(program) => {
                    let is_found = pattern!(r"^find .* -exec .*;.?$").is_match(&command.text)
                        && !is_output_read;
                    let hidden_by = hidden_by
                        .or(is_found.then_some(Hiding::Find))
                        .or_else(|| muting(program, &line, is_output_read));
                    self.checks.push(check(program, &line, hidden_by));
                }
                None => self.follow(&command, &line, hidden_by),
            }
        }
    }

    fn follow(&mut self, command: &Simple, line: &str, hidden_by: Option<Hiding>) {
        self.deploys |= pattern!(r"(?i)\b(deploy|publish|release|upload|push|apply|rollout)\b")
            .is_match(&line.replace("--release", ""));
        let options = if pattern!(r"^(\.|source) ").is_match(line) {
            Options::STRICT
        } else {
            Options::of(line)
        };
        for (name, scripts) in self.calls(command, line) {
            let before = self.checks.len();
            for script in scripts.iter().flatten() {
                if self.seen.len() < MAX_CALLED && self.seen.insert(script.clone()) {
                    self.script(script, options, hidden_by.as_ref());
                }
            }
            let is_empty =
                scripts.is_some_and(|scripts| scripts.iter().all(|script| status::is_idle(script)));
            let hidden_by = hidden_by.clone().or(is_empty.then_some(Hiding::Empty));
            let by_name =
                find(&CATALOGUE.programs, &name).or_else(|| find(&CATALOGUE.tasks, &name));
            self.checks.extend(
                by_name
                    .filter(|_| self.checks.len() == before)
                    .map(|it| check(it, line, hidden_by)),
            );
        }
    }

    /// What a package script runs. One that is missing runs nothing under `--if-present`.
    fn package_script(&self, name: &str, line: &str) -> Option<Vec<String>> {
        let is_elsewhere = pattern!(
            r"^(turbo|nx) | (-r|-ws?|-[CF]|--(recursive|workspaces?|filter|prefix|dir|cwd))\b"
        );
        let package = serde_json::from_str::<Value>(&(self.read)("package.json")?).ok()?;
        // Only a call of a formatter's own shows whether it checks.
        let arguments = line.split_once(" -- ").unwrap_or_default().1;
        let own = package["scripts"][name]
            .as_str()
            .map(|text| vec![format!("{text} {arguments}")]);
        own.or_else(|| line.contains("--if-present").then(Vec::new))
            .filter(|scripts| {
                !is_elsewhere.is_match(line)
                    || !scripts.iter().all(|script| status::is_idle(script))
            })
    }

    /// The name of each task or script that the command starts, with what it runs if that can be read.
    fn calls(&self, command: &Simple, line: &str) -> Vec<(String, Option<Vec<String>>)> {
        let words: Vec<&str> = line
            .split(' ')
            .filter(|word| !word.starts_with('-') && !word.contains('='))
            .collect();
        match words[..] {
            [
                "npm" | "pnpm" | "yarn" | "bun" | "turbo" | "nx" | "run-s" | "run-p"
                | "npm-run-all",
                ref names @ ..,
            ] => names
                .iter()
                .map(|name| ((*name).to_owned(), self.package_script(name, line)))
                .collect(),
            ["make" | "just" | "task", ref targets @ ..] => {
                let text = |target: &str| {
                    recipe(
                        &(self.read)("Makefile").filter(|_| words[0] == "make")?,
                        target,
                    )
                };
                targets
                    .iter()
                    .map(|target| ((*target).to_owned(), text(target)))
                    .collect()
            }
            ["sh" | "bash", ..]
                if let Some(script) = command
                    .program()
                    .windows(2)
                    .find(|pair| pattern!("^-[a-z]*c$").is_match(&pair[0])) =>
            {
                vec![(String::new(), Some(vec![script[1].clone()]))]
            }
            ["lint-staged", ..] => {
                let read = |file| serde_yaml::from_str::<Value>(&(self.read)(file)?).ok();
                let own = [".lintstagedrc", ".lintstagedrc.json"]
                    .into_iter()
                    .find_map(read);
                let commands = own.or_else(|| read("package.json")?.get("lint-staged").cloned());
                vec![("lint".to_owned(), commands.as_ref().map(texts))]
            }
            [name @ ("tox" | "nox"), ..] | [name @ ("pre-commit" | "prek"), "run", ..] => {
                vec![(name.to_owned(), None)]
            }
            _ => {
                let is_shell = |text: &String| pattern!(r"^(#!.*sh\b|[^#]|#[^!])").is_match(text);
                let files = scripts_run_by(&command.text)
                    .into_iter()
                    .filter(|file| !pattern!(r"\.(py|[cm]?[jt]s|rb)$").is_match(file));
                files
                    .filter_map(|file| (self.read)(shell::without_variable(&file)).filter(is_shell))
                    .map(|text| (String::new(), Some(vec![text])))
                    .collect()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(script: &str) -> Vec<String> {
        let read = |file: &str| {
            match file {
            "package.json" => Some(r#"{"scripts": {"ci": "npm run style && vitest run || true", "style": "prettier .", "loop": "npm run loop", "unit": "echo later", "both": "eslint . ; jest"}}"#.to_owned()),
            "Makefile" => Some("all: vet\n\t@go test ./...\nvet:\n\t-go vet ./...\n".to_owned()),
            "check.sh" => Some("#!/bin/sh\nmypy src | tee log\n".to_owned()),
            _ => None,
        }
        };
        Reader::of(script, Options::of("bash -e"), &read)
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
            assert_eq!(found(line), ["Tests None"], "{line}");
        }
        assert_eq!(
            found(
                "pip install pytest\necho pytest\nruff --version\nnpm install jest\nnpm run loop"
            ),
            [""; 0]
        );
    }

    #[test]
    fn a_check_that_cannot_fail_by_itself_is_seen() {
        for (line, wanted) in [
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
            assert_eq!(found(line), wanted, "{line}");
        }
    }

    #[test]
    fn calls_are_followed_with_what_hides_their_failure() {
        let hidden = r#"Some(Shell(Fallback("|| true")))"#;
        assert_eq!(
            found("npm run ci"),
            [format!("Format {hidden}"), format!("Tests {hidden}")]
        );
        assert_eq!(found("npm run style"), ["Format Some(Rewriting)"]);
        assert_eq!(found("npm run style -- --check"), ["Format None"]);
        assert_eq!(
            found("make all"),
            [format!("Lint {hidden}"), "Tests None".to_owned()]
        );
        assert_eq!(found("sh check.sh"), ["Types Some(Shell(Pipe))"]);
        assert_eq!(
            found("set -o pipefail\npytest | tee log\nruff check || { echo no; exit 1; }"),
            ["Tests None", "Lint None"]
        );
    }
}
