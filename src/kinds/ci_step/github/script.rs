//! Turns a `run:` step of a GitHub workflow into a script that can be run, with the shell, variables and working directory
//! that it inherits from its job and its file.
//!
//! Every error here is a reason for the user that completes "the step cannot be run: …".

use std::cell::Cell;

use serde_json::Value;

use super::expression::Scope;
use super::file::WorkflowFile;
use super::nodes::{node_at, text_at};
use crate::config::outline::Node;
use crate::kinds::ci_step::service::{Script, WORKSPACE_PLACEHOLDER};
use crate::text::pattern;

/// How much text the expressions of one step may expand to. Variables that refer to each other multiply.
const MAX_EXPANSION_MIB: usize = 4;
/// What each expansion costs on top of its length, so that a great many empty ones reach the limit too.
const EXPANSION_OVERHEAD_BYTES: usize = 64;
/// How many `env.*` references are followed in a row. They may form a circle.
const MAX_ENV_DEPTH: usize = 4;

/// A step as it is written, with the job and the workflow around it.
pub struct StepSource<'a> {
    workflow: &'a Node,
    job: &'a Node,
    step: &'a Node,
    /// The contexts that its expressions see, besides what the file itself gives.
    contexts: &'a Value,
    /// How much more text its expressions may expand to.
    bytes_left: Cell<usize>,
}

impl<'a> StepSource<'a> {
    /// Finds a job's step by its position.
    pub fn find(
        file: &'a WorkflowFile,
        job_id: &str,
        index: usize,
        contexts: &'a Value,
    ) -> Option<Self> {
        Some(Self {
            workflow: &file.document.root,
            job: file.node(&["jobs", job_id])?,
            step: file.step(job_id, index)?,
            contexts,
            bytes_left: Cell::new(MAX_EXPANSION_MIB << 20),
        })
    }

    /// Returns the step as a script, with its expressions filled in.
    pub fn to_script(&self) -> Result<Script, String> {
        let run = text_at(self.step, &["run"]).ok_or("it has `uses`, not `run`")?;
        let text = self.expand(run)?;
        let shell = self.shell()?;
        let variables = self.variables(&text)?;
        Ok(Script {
            text,
            shell: shell_words::split(&shell).map_err(|_| "its `shell` has an unclosed quote")?,
            variables,
            folder: self.working_directory()?,
        })
    }

    /// Returns the command line with which GitHub's runner starts the script, where `{0}` stands for the script's file.
    pub fn shell(&self) -> Result<String, String> {
        let is_on_windows = text_at(self.job, &["runs-on"])
            .and_then(|runner| self.expand(runner).ok())
            .is_some_and(|runner| runner.contains("windows"));
        let shell = self.run_setting("shell")?;

        let command = match shell.as_deref() {
            None if is_on_windows => return Err("it runs under PowerShell".to_owned()),
            // In a container, GitHub's default is `sh`.
            None if self.job.get("container").is_some() => "sh -e {0}",
            // GitHub's default is bash without pipefail. Only asking for `bash` by name turns that on.
            None => "bash -e {0}",
            Some("bash") => "bash --noprofile --norc -eo pipefail {0}",
            Some("sh") => "sh -e {0}",
            Some("python") => "python3 {0}",
            Some(custom) if custom.contains("{0}") => custom,
            Some(other) => return Err(format!("it runs under `{other}`")),
        };
        Ok(command.to_owned())
    }

    /// Returns the step's own or inherited `working-directory`, with its expressions filled in.
    pub fn working_directory(&self) -> Result<Option<String>, String> {
        self.run_setting("working-directory")
    }

    /// Returns a key of the step. If the step lacks it, GitHub takes it from `defaults.run` of the job, and then of the
    /// workflow.
    fn run_setting(&self, key: &str) -> Result<Option<String>, String> {
        let value = text_at(self.step, &[key])
            .or_else(|| text_at(self.job, &["defaults", "run", key]))
            .or_else(|| text_at(self.workflow, &["defaults", "run", key]));
        value.map(|value| self.expand(value)).transpose()
    }

    /// Returns the `env` of the workflow, the job and the step, in that order, so that the most specific one wins.
    fn variables(&self, script: &str) -> Result<Vec<(String, String)>, String> {
        let mut variables = Vec::new();
        for (name, template) in env_entries(self.workflow).chain(env_entries(self.job)) {
            match self.expand(template) {
                Ok(value) => variables.push((name.to_owned(), value)),
                Err(reason) if script.contains(name) || self.bytes_left.get() == 0 => {
                    return Err(reason);
                }
                // An inherited secret that the script does not mention is probably meant for another step.
                Err(_) => {}
            }
        }
        for (name, template) in env_entries(self.step) {
            variables.push((name.to_owned(), self.expand(template)?));
        }
        Ok(variables)
    }

    /// Replaces each `${{ … }}` with its value. Fails if one needs something unknown, such as a secret.
    fn expand(&self, template: &str) -> Result<String, String> {
        self.expand_at_depth(template, 0)
    }

    /// Like [`Self::expand`], for a text that was reached through `env_depth` references to variables.
    fn expand_at_depth(&self, template: &str, env_depth: usize) -> Result<String, String> {
        self.count_towards_limit(template)?;

        let mut expanded = String::new();
        let mut copied_up_to = 0;
        let mut unknown_expressions = Vec::new();
        // Captures `env.NAME` in `${{ env.NAME }}`.
        for found in pattern!(r"(?s)\$\{\{\s*(.*?)\s*\}\}").captures_iter(template) {
            let whole = found.get_match();
            expanded.push_str(&template[copied_up_to..whole.start()]);
            copied_up_to = whole.end();
            match self.evaluate(&found[1], env_depth) {
                Some(value) => {
                    self.count_towards_limit(&value)?;
                    expanded.push_str(&value);
                }
                None => unknown_expressions.push(whole.as_str()),
            }
        }
        expanded.push_str(&template[copied_up_to..]);

        // A variable that ran into the limit looks unknown from here. The limit is then the reason to give.
        self.count_towards_limit("")?;
        match unknown_expressions.first() {
            Some(expression) => Err(format!(
                "it needs `{expression}`, which cannot be supplied here"
            )),
            None => Ok(expanded),
        }
    }

    /// Returns the text of one expression, if the file or the contexts give it a value.
    fn evaluate(&self, expression: &str, env_depth: usize) -> Option<String> {
        match expression.split_once('.') {
            Some(("github", "workspace")) => Some(WORKSPACE_PLACEHOLDER.to_owned()),
            Some(("runner", "os")) => Some("Linux".to_owned()),
            Some(("env", name)) if env_depth < MAX_ENV_DEPTH => {
                let template = [self.step, self.job, self.workflow]
                    .into_iter()
                    .find_map(|scope| text_at(scope, &["env", name]))?;
                self.expand_at_depth(template, env_depth + 1).ok()
            }
            // GitHub runs the step once for each value. The first one stands for all.
            Some(("matrix", name)) => {
                let values = node_at(self.job, &["strategy", "matrix", name])?;
                Some(values.items().first()?.text()?.to_owned())
            }
            _ => Scope::after_success(self.contexts).text(expression),
        }
    }

    /// Takes the text's length off what the step may still expand to, and fails once nothing is left.
    fn count_towards_limit(&self, text: &str) -> Result<(), String> {
        let bytes_left = self
            .bytes_left
            .get()
            .saturating_sub(text.len() + EXPANSION_OVERHEAD_BYTES);
        self.bytes_left.set(bytes_left);
        if bytes_left == 0 {
            return Err(format!(
                "its expressions expand past the limit of {MAX_EXPANSION_MIB} MiB"
            ));
        }
        Ok(())
    }
}

/// Returns the name and the written value of each variable under the `env` of a workflow, job or step.
fn env_entries(scope: &Node) -> impl Iterator<Item = (&str, &str)> {
    node_at(scope, &["env"])
        .into_iter()
        .flat_map(Node::entries)
        .map(|(name, _line, value)| (name, value.text().unwrap_or_default()))
}
