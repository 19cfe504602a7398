//! A `run:` step of a GitHub Actions workflow, with all that it inherits from its job and file.

use std::cell::Cell;

use regex::Captures;
use serde_json::Value;

use super::expression::Scope;
use super::file::{File, at};
use crate::config::outline::Node;
use crate::config::yaml::Document;
use crate::glob::is_inner_path;
use crate::kinds::ci_step::service::{Script, Step, WORKSPACE};
use crate::text::pattern;
use crate::text::shell::status::Options;

/// Variables that name each other multiply, so a step may fill in only this much text.
const ROOM: usize = 4 << 20;

/// A step as it is written.
pub struct Written<'a> {
    document: &'a Document,
    job: &'a Node,
    node: &'a Node,
    /// What its expressions see, besides the file.
    contexts: &'a Value,
    room: Cell<usize>,
}

fn text<'a>(node: &'a Node, keys: &[&str]) -> Option<&'a str> {
    at(node, keys)?.text()
}

impl<'a> Written<'a> {
    pub fn of(file: &'a File, job: &str, index: usize) -> Option<Self> {
        let (node, job) = (file.step(job, index)?, file.at(&["jobs", job])?);
        Some(Self {
            document: &file.document,
            job,
            node,
            contexts: &Value::Null,
            room: ROOM.into(),
        })
    }

    pub fn seeing(self, contexts: &'a Value) -> Self {
        Self { contexts, ..self }
    }

    pub fn outline(
        &self,
        job: &str,
        index: usize,
        [are_changes_used, is_report_judged]: [bool; 2],
    ) -> Step {
        let names = ["name", "id", "run", "uses"]
            .into_iter()
            .filter_map(|key| text(self.node, &[key]));
        let folder = self
            .setting("working-directory")
            .ok()
            .flatten()
            .unwrap_or_default();
        let folder = folder
            .trim_start_matches(WORKSPACE)
            .trim_start_matches("./")
            .trim_matches('/');
        Step {
            job: job.to_owned(),
            index,
            names: names.map(|name| name.trim().to_owned()).collect(),
            location: self.document.location(
                self.node
                    .get("run")
                    .map_or(self.node.line, |(line, _)| line),
            ),
            commands: pattern!(r"(?s)\$\{\{.*?\}\}")
                .replace_all(self.run().unwrap_or_default(), "$$VALUE")
                .into_owned(),
            action: text(self.node, &["uses"]).map(str::to_owned),
            folder: if is_inner_path(folder) {
                folder.to_owned()
            } else {
                String::new()
            },
            options: self
                .shell()
                .map_or(Options::STRICT, |shell| Options::of(&shell)),
            are_changes_used,
            is_report_judged,
        }
    }

    fn run(&self) -> Option<&str> {
        text(self.node, &["run"])
    }

    fn variable(&self, name: &str) -> Option<&str> {
        [self.node, self.job, &self.document.root]
            .into_iter()
            .find_map(|scope| text(scope, &["env", name]))
    }

    /// Fills in the expressions that need no event, secret or earlier step. The error is the first that does.
    fn fill(&self, template: &str, depth: usize) -> Result<String, String> {
        self.charge(template)?;
        let mut missing = None;
        let filled =
            pattern!(r"(?s)\$\{\{\s*(.*?)\s*\}\}").replace_all(template, |found: &Captures| {
                let value = match (found[1].split_once('.'), &found[1]) {
                    (_, "github.workspace") => Some(WORKSPACE.to_owned()),
                    (_, "runner.os") => Some("Linux".to_owned()),
                    (Some(("env", name)), _) if depth < 4 => self
                        .variable(name)
                        .and_then(|value| self.fill(value, depth + 1).ok()),
                    (Some(("matrix", name)), _) => at(self.job, &["strategy", "matrix", name])
                        .and_then(|values| values.items().first()?.text())
                        .map(str::to_owned),
                    (_, expression) => Scope::of(self.contexts).text(expression),
                };
                value
                    .filter(|value| self.charge(value).is_ok())
                    .unwrap_or_else(|| missing.get_or_insert_with(|| found[0].to_owned()).clone())
            });
        let filled = filled.into_owned();
        self.charge("")?;
        missing.map_or(Ok(filled), |expression| {
            Err(format!(
                "it needs `{expression}`, which cannot be supplied here"
            ))
        })
    }

    fn charge(&self, text: &str) -> Result<(), String> {
        self.room
            .set(self.room.get().saturating_sub(text.len() + 64));
        if self.room.get() == 0 {
            Err("its expressions expand past the limit of 4 MiB".to_owned())
        } else {
            Ok(())
        }
    }

    fn setting(&self, key: &str) -> Result<Option<String>, String> {
        let inherited = || {
            [self.job, &self.document.root]
                .into_iter()
                .find_map(|scope| text(scope, &["defaults", "run", key]))
        };
        text(self.node, &[key])
            .or_else(inherited)
            .map(|value| self.fill(value, 0))
            .transpose()
    }

    fn shell(&self) -> Result<String, String> {
        let on_windows = text(self.job, &["runs-on"])
            .and_then(|runner| self.fill(runner, 0).ok())
            .is_some_and(|runner| runner.contains("windows"));
        Ok(match self.setting("shell")?.as_deref() {
            None if on_windows => return Err("it runs under PowerShell".to_owned()),
            None if self.job.get("container").is_none() => "bash -e {0}",
            None | Some("sh") => "sh -e {0}",
            Some("bash") => "bash --noprofile --norc -eo pipefail {0}",
            Some("python") => "python3 {0}",
            Some(custom) if custom.contains("{0}") => custom,
            Some(other) => return Err(format!("it runs under `{other}`")),
        }
        .to_owned())
    }

    /// The error says why the step cannot be run here.
    pub fn script(&self) -> Result<Script, String> {
        let text = self.fill(self.run().ok_or("it has `uses`, not `run`")?, 0)?;
        let shell = self.shell()?;
        let mut variables = Vec::new();
        for (scope, is_own) in [
            (&*self.document.root, false),
            (self.job, false),
            (self.node, true),
        ] {
            for (name, _, value) in at(scope, &["env"]).into_iter().flat_map(Node::entries) {
                match self.fill(value.text().unwrap_or_default(), 0) {
                    Ok(value) => variables.push((name.to_owned(), value)),
                    Err(why) if is_own || self.room.get() == 0 || text.contains(name) => {
                        return Err(why);
                    }
                    Err(_) => {}
                }
            }
        }
        let shell = shell_words::split(&shell).map_err(|_| "its `shell` has an unclosed quote")?;
        Ok(Script {
            text,
            shell,
            variables,
            folder: self.setting("working-directory")?,
        })
    }
}
