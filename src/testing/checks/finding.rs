//! Finding the checks in shell text, and in the package scripts, make targets and script files that it calls.

use std::collections::HashSet;

use regex::Regex;
use serde_json::Value;

use super::catalogue::{CATALOGUE, Program, find};
use super::{Check, Hiding};
use crate::testing::scripts::scripts_run_by;
use crate::text::pattern;
use crate::text::shell::{self, Simple};

/// No more called texts than this are read.
const MOST_CALLED: usize = 40;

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
    let is_checking = |flag: &String| Regex::new(flag).is_ok_and(|flag| flag.is_match(command));
    let rewrites = program.checking.as_ref().is_some_and(|flag| !is_checking(flag));
    let hidden_by = hidden_by.or(rewrites.then_some(Hiding::Rewriting));
    Check { sort: program.sort, command: command.to_owned(), languages: &program.languages, hidden_by }
}

/// The command without what only starts it, and with the bare name of its program.
fn bare(command: &Simple) -> String {
    let launcher = pattern!(
        r"^(?:\S*/)?(?:(?:python[\d.]*|coverage run(?: -\S+)*) -m|(?:uv|poetry|pipenv|pdm|hatch|pixi|pipx) run|bundle exec|(?:pnpm|npm|yarn) (?:exec|dlx)|",
        r"xargs|xvfb-run|nyc|c8|cross-env|timeout \S+) (?:(?:--(?:with|group|extra|python|package|project) \S+|-\S*|\w+=\S*) )*"
    );
    let mut line = command.program().join(" ");
    while let Some(found) = launcher.find(&line) {
        line.replace_range(found.range(), "");
    }
    pattern!(r"^\S*/").replace(&line, "").into_owned()
}

/// What follows the command on its line, if that hides its failure.
fn hiding(rest: &str, has_pipefail: bool) -> Option<Hiding> {
    let fallback =
        pattern!(r#"^[ \t]*(\|\|\s*(?:true|:|exit 0|echo(?:"[^"]*"|'[^']*'|[^;&|\n"'])*))[ \t]*(?:#.*)?(?:\n|$)"#);
    let is_piped =
        !has_pipefail && pattern!(r"^[ \t]*\|&?\s*(tee|tail|head|cat|sed|sort)\b[^|\n]*(\n|$)").is_match(rest);
    fallback
        .captures(rest)
        .map(|found| Hiding::Fallback(found[1].trim().to_owned()))
        .or(is_piped.then_some(Hiding::Pipe))
}

/// The recipe of a target, and a call for each of its prerequisites.
fn recipe(makefile: &str, target: &str) -> Option<String> {
    let rule =
        Regex::new(&format!(r"(?m)^{}[ \t]*:([^=\n#][^\n#]*)?.*\n((?:\t.*\n?)*)", regex::escape(target))).ok()?;
    let found = rule.captures(makefile)?;
    let commands = pattern!(r"(?m)^\t@?-(.*)").replace_all(&found[2], "$1 || true");
    let commands = pattern!(r"(?m)^\t@?").replace_all(&commands, "").replace("$(MAKE)", "make");
    let commands = pattern!(r"(?m)^\$[({]\w+[)}] ").replace_all(&commands, "python ");
    Some(format!("make {}\n{commands}", found.get(1).map_or("", |others| others.as_str())))
}

/// Every text at any depth, as a line of its own.
fn texts(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(texts).collect(),
        Value::Object(fields) => fields.values().map(texts).collect(),
        _ => String::new(),
    }
}

impl<'a> Reader<'a> {
    pub fn of(script: &str, has_pipefail: bool, read: &'a dyn Fn(&str) -> Option<String>) -> Self {
        let mut reader = Self { read, seen: HashSet::new(), checks: Vec::new(), deploys: false };
        reader.script(script, has_pipefail, None);
        reader
    }

    /// All the text that it read, apart from the script itself.
    pub fn called(&self) -> impl Iterator<Item = &String> {
        self.seen.iter()
    }

    fn script(&mut self, script: &str, has_pipefail: bool, inherited: Option<&Hiding>) {
        let has_pipefail = has_pipefail || pattern!("pipefail|PIPESTATUS").is_match(script);
        let mut rest = script;
        for command in shell::commands(script) {
            rest = rest.find(&command.text).map_or(rest, |at| &rest[at..]);
            let own = rest.strip_prefix(&command.text).and_then(|after| hiding(after, has_pipefail));
            self.command(&command, inherited.cloned().or(own));
        }
    }

    fn command(&mut self, command: &Simple, hidden_by: Option<Hiding>) {
        let line = bare(command);
        if pattern!(r"^(echo|printf|cat|cd|export)\b| (--version|--help|--init|install)( |$)").is_match(&line) {
            return;
        } else if let Some(program) = find(&CATALOGUE.programs, &line) {
            return self.checks.push(check(program, &line, hidden_by));
        }
        self.deploys |= pattern!(r"(?i)\b(deploy|publish|release|upload|push|apply|rollout)\b")
            .is_match(&line.replace("--release", ""));
        for (name, text) in self.calls(command, &line) {
            let before = self.checks.len();
            if let Some(text) = text.filter(|text| self.seen.len() < MOST_CALLED && self.seen.insert(text.clone())) {
                self.script(&text, false, hidden_by.as_ref());
            }
            let by_name = find(&CATALOGUE.programs, &name).or_else(|| find(&CATALOGUE.tasks, &name));
            self.checks
                .extend(by_name.filter(|_| self.checks.len() == before).map(|it| check(it, &line, hidden_by.clone())));
        }
    }

    /// The name of each task or script that the command starts, with its text if that can be read.
    fn calls(&self, command: &Simple, line: &str) -> Vec<(String, Option<String>)> {
        let words: Vec<&str> = line.split(' ').filter(|word| !word.starts_with('-') && !word.contains('=')).collect();
        let package = || serde_json::from_str::<Value>(&(self.read)("package.json")?).ok();
        let scripts = |names: &[&str]| {
            let text = |name: &str| package()?["scripts"][name].as_str().map(str::to_owned);
            // Only a call of a formatter's own shows whether it checks.
            let with_arguments = |text| format!("{text} {}", line.split_once(" -- ").unwrap_or_default().1);
            Vec::from_iter(names.iter().map(|name| ((*name).to_owned(), text(name).map(with_arguments))))
        };
        match words[..] {
            ["npm" | "pnpm" | "yarn" | "bun" | "turbo" | "nx" | "run-s" | "run-p" | "npm-run-all", ref names @ ..] => {
                scripts(names)
            }
            ["make" | "just" | "task", ref targets @ ..] => {
                let text = |target: &str| recipe(&(self.read)("Makefile").filter(|_| words[0] == "make")?, target);
                targets.iter().map(|target| ((*target).to_owned(), text(target))).collect()
            }
            ["lint-staged", ..] => {
                let own = [".lintstagedrc", ".lintstagedrc.json"]
                    .into_iter()
                    .find_map(|file| serde_yaml::from_str(&(self.read)(file)?).ok());
                vec![("lint".to_owned(), own.or_else(|| Some(package()?["lint-staged"].take())).as_ref().map(texts))]
            }
            [name @ ("tox" | "nox"), ..] | [name @ ("pre-commit" | "prek"), "run", ..] => vec![(name.to_owned(), None)],
            _ => {
                let is_shell = |text: &String| pattern!(r"^(#!.*sh\b|[^#]|#[^!])").is_match(text);
                let files = scripts_run_by(&command.text)
                    .into_iter()
                    .filter(|file| !pattern!(r"\.(py|[cm]?[jt]s|rb)$").is_match(file));
                files
                    .filter_map(|file| (self.read)(shell::without_variable(&file)).filter(is_shell))
                    .map(|text| (String::new(), Some(text)))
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
            "package.json" => Some(r#"{"scripts": {"ci": "npm run style && vitest run || true", "style": "prettier .", "loop": "npm run loop"}}"#.to_owned()),
            "Makefile" => Some("all: vet\n\t@go test ./...\nvet:\n\t-go vet ./...\n".to_owned()),
            "check.sh" => Some("#!/bin/sh\nmypy src | tee log\n".to_owned()),
            _ => None,
        }
        };
        Reader::of(script, false, &read)
            .checks
            .iter()
            .map(|check| format!("{:?} {:?}", check.sort, check.hidden_by))
            .collect()
    }

    #[test]
    fn a_check_is_found_behind_launchers_and_not_where_it_is_only_named() {
        for line in
            ["uv run --group test pytest -q", "CI=1 .venv/bin/python -m pytest", "pnpm test", "yarn jest", "make test"]
        {
            assert_eq!(found(line), ["Tests None"], "{line}");
        }
        assert_eq!(found("pip install pytest\necho pytest\nruff --version\nnpm install jest\nnpm run loop"), [""; 0]);
    }

    #[test]
    fn calls_are_followed_with_what_hides_their_failure() {
        let hidden = r#"Some(Fallback("|| true"))"#;
        assert_eq!(found("npm run ci"), ["Format Some(Rewriting)".to_owned(), format!("Tests {hidden}")]);
        assert_eq!(found("npm run style -- --check"), ["Format None"]);
        assert_eq!(found("make all"), [format!("Lint {hidden}"), "Tests None".to_owned()]);
        assert_eq!(found("sh check.sh"), ["Types Some(Pipe)"]);
        assert_eq!(
            found("set -o pipefail\npytest | tee log\nruff check || { echo no; exit 1; }"),
            ["Tests None", "Lint None"]
        );
    }
}
