//! The built-in list of programs that check code, read from `drills/checks.yaml`.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Deserializer, de};

use super::CheckKind;

pub static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("../../../drills/checks.yaml")).expect("a valid catalogue")
});

/// The known programs, tasks and GitHub actions that check code, and the snippets that test them.
#[derive(Deserialize)]
pub struct Catalogue {
    programs: Vec<Checker>,
    tasks: Vec<Checker>,
    actions: Vec<Checker>,
    #[serde(rename = "lines")]
    pub snippets: Vec<Snippet>,
}

/// A program, task or GitHub action that checks code.
#[derive(Deserialize)]
pub struct Checker {
    pub sort: CheckKind,
    /// Matches the first words of a command, the name of a task, or what a workflow step `uses`.
    #[serde(rename = "find", deserialize_with = "leading_words")]
    pattern: Regex,
    /// For a formatter, a regex for the flag that makes it check files. Without the flag it
    /// rewrites them.
    #[serde(rename = "checking")]
    pub check_flag: Option<String>,
    /// A regex for the flag with which it only lists the files that it objects to, and exits 0.
    #[serde(rename = "listing")]
    pub list_flag: Option<String>,
    /// The languages that it checks, or none if they are not known.
    #[serde(default)]
    pub languages: Vec<String>,
}

/// Lines to append to a source file in order to drill one sort of check.
#[derive(Deserialize)]
pub struct Snippet {
    pub sort: CheckKind,
    pub languages: Vec<String>,
    /// The lines that the check must reject.
    pub fault: String,
    /// Similar lines that it must accept.
    pub twin: String,
}

impl Catalogue {
    /// Returns the program that a command starts with, as in `ruff check .`.
    pub fn program(&self, command: &str) -> Option<&Checker> {
        first_match(&self.programs, command)
    }

    /// Returns the check that a task's name suggests. The name may be a program's, such as
    /// `eslint`, or a usual one for a task, such as `test:unit`.
    pub fn task(&self, name: &str) -> Option<&Checker> {
        self.program(name)
            .or_else(|| first_match(&self.tasks, name))
    }

    /// Returns the action that a workflow step `uses`, as in `pre-commit/action@v3`.
    pub fn action(&self, uses: &str) -> Option<&Checker> {
        first_match(&self.actions, uses)
    }
}

/// Returns the first checker whose pattern matches the start of `text`.
fn first_match<'a>(checkers: &'a [Checker], text: &str) -> Option<&'a Checker> {
    checkers
        .iter()
        .find(|checker| checker.pattern.is_match(text))
}

/// Compiles a regex so that it must match whole words at the start of a text. An `@version` may
/// follow them.
fn leading_words<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Regex, D::Error> {
    let words = String::deserialize(deserializer)?;
    Regex::new(&format!("^(?:{words})(?:[ @]|$)")).map_err(de::Error::custom)
}
