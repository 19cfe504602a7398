//! A `run:` step of a GitHub Actions workflow, with all that it inherits from its job and file.

use std::cell::Cell;

use regex::Captures;

use crate::config::outline::Node;
use crate::config::yaml::Document;
use crate::drill::Location;
use crate::text::pattern;

/// Stands for the worktree until one exists.
pub const WORKSPACE: &str = "\0workspace\0";

/// Variables that name each other multiply, so a step may fill in only this much text.
const ROOM: usize = 4 << 20;

pub struct Step<'a> {
    document: &'a Document,
    pub job_name: &'a str,
    job: &'a Node,
    node: &'a Node,
    room: Cell<usize>,
}

/// A step that can be run here.
pub struct Script {
    pub text: String,
    /// The command line, with `{0}` for the script's file.
    pub shell: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub folder: Option<String>,
    /// What keeps the check green whatever the script does, and where.
    pub excuse: Option<(String, Location)>,
}

fn at<'a>(node: &'a Node, keys: &[&str]) -> Option<&'a Node> {
    keys.iter().try_fold(node, |node, key| Some(node.get(key)?.1))
}

fn text<'a>(node: &'a Node, keys: &[&str]) -> Option<&'a str> {
    at(node, keys)?.text()
}

pub fn steps(document: &Document) -> impl Iterator<Item = Step<'_>> {
    let jobs = at(&document.root, &["jobs"]).into_iter().flat_map(Node::entries);
    jobs.flat_map(move |(job_name, _, job)| {
        at(job, &["steps"]).into_iter().flat_map(Node::items).map(move |node| Step {
            document,
            job_name,
            job,
            node,
            room: ROOM.into(),
        })
    })
}

impl Step<'_> {
    /// The names that the step goes by: its name, its id, and its command.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        ["name", "id", "run"].into_iter().filter_map(|key| text(self.node, &[key])).map(str::trim)
    }

    pub fn run(&self) -> Option<&str> {
        text(self.node, &["run"])
    }

    pub fn location(&self) -> Location {
        self.document.location(self.node.get("run").map_or(self.node.line, |(line, _)| line))
    }

    fn variable(&self, name: &str) -> Option<&str> {
        [self.node, self.job, &self.document.root].into_iter().find_map(|scope| text(scope, &["env", name]))
    }

    /// Fills in the expressions that need no event, secret or earlier step. The error is the first that does.
    fn fill(&self, template: &str, depth: usize) -> Result<String, String> {
        self.charge(template)?;
        let mut missing = None;
        let filled = pattern!(r"(?s)\$\{\{\s*(.*?)\s*\}\}").replace_all(template, |found: &Captures| {
            let value = match (found[1].split_once('.'), &found[1]) {
                (_, "github.workspace") => Some(WORKSPACE.to_owned()),
                (_, "runner.os") => Some("Linux".to_owned()),
                (_, literal @ ("true" | "false")) => Some(literal.to_owned()),
                (Some(("env", name)), _) if depth < 4 => {
                    self.variable(name).and_then(|value| self.fill(value, depth + 1).ok())
                }
                (Some(("matrix", name)), _) => at(self.job, &["strategy", "matrix", name])
                    .and_then(|values| values.items().first()?.text())
                    .map(str::to_owned),
                _ => None,
            };
            value
                .filter(|value| self.charge(value).is_ok())
                .unwrap_or_else(|| missing.get_or_insert_with(|| found[0].to_owned()).clone())
        });
        let filled = filled.into_owned();
        self.charge("")?;
        missing.map_or(Ok(filled), |expression| Err(format!("it needs `{expression}`, which cannot be supplied here")))
    }

    fn charge(&self, text: &str) -> Result<(), String> {
        self.room.set(self.room.get().saturating_sub(text.len() + 64));
        if self.room.get() == 0 { Err("its expressions expand past the limit of 4 MiB".to_owned()) } else { Ok(()) }
    }

    fn setting(&self, key: &str) -> Result<Option<String>, String> {
        let inherited =
            || [self.job, &self.document.root].into_iter().find_map(|scope| text(scope, &["defaults", "run", key]));
        text(self.node, &[key]).or_else(inherited).map(|value| self.fill(value, 0)).transpose()
    }

    /// The error says why the step cannot be run here.
    pub fn script(&self) -> Result<Script, String> {
        let text = self.fill(self.run().ok_or("it has `uses`, not `run`")?, 0)?;
        let on_windows = self::text(self.job, &["runs-on"])
            .and_then(|runner| self.fill(runner, 0).ok())
            .is_some_and(|runner| runner.contains("windows"));
        let shell = match self.setting("shell")?.as_deref() {
            None if on_windows => return Err("it runs under PowerShell".to_owned()),
            None if self.job.get("container").is_none() => "bash -e {0}",
            None | Some("sh") => "sh -e {0}",
            Some("bash") => "bash --noprofile --norc -eo pipefail {0}",
            Some("python") => "python3 {0}",
            Some(custom) if custom.contains("{0}") => custom,
            Some(other) => return Err(format!("it runs under `{other}`")),
        }
        .to_owned();
        let mut variables = Vec::new();
        for (scope, is_own) in [(&*self.document.root, false), (self.job, false), (self.node, true)] {
            for (name, _, value) in at(scope, &["env"]).into_iter().flat_map(Node::entries) {
                match self.fill(value.text().unwrap_or_default(), 0) {
                    Ok(value) => variables.push((name.to_owned(), value)),
                    Err(why) if is_own || self.room.get() == 0 || text.contains(name) => return Err(why),
                    Err(_) => {}
                }
            }
        }
        let shell = shell_words::split(&shell).map_err(|_| "its `shell` has an unclosed quote")?;
        Ok(Script { text, shell, variables, folder: self.setting("working-directory")?, excuse: self.excuse()? })
    }

    fn excuse(&self) -> Result<Option<(String, Location)>, String> {
        for (scope, what) in [(self.node, "step"), (self.job, "job")] {
            if let Some((line, _)) = scope
                .get("if")
                .filter(|(_, value)| value.text().is_some_and(|value| self.fill(value, 0).as_deref() == Ok("false")))
            {
                return Ok(Some((format!("`if: false` on the {what}"), self.document.location(line))));
            }
            let Some((line, value)) = scope.get("continue-on-error") else { continue };
            if self.fill(value.text().unwrap_or_default(), 0)?.eq_ignore_ascii_case("true") {
                let is_read_later = text(self.node, &["id"])
                    .is_some_and(|id| self.document.text.content.contains(&format!("steps.{id}.outcome")));
                if is_read_later && what == "step" {
                    return Err("it has `continue-on-error`, and a later step reads its outcome".to_owned());
                }
                return Ok(Some((format!("`continue-on-error: true` on the {what}"), self.document.location(line))));
            }
        }
        Ok(None)
    }
}
