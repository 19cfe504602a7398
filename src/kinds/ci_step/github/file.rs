//! One GitHub workflow file.
//!
//! It is held in two forms: a typed model, which has no line numbers, and an outline of its YAML, which has them and
//! exists even when the model does not load.

use github_actions_models::workflow::Workflow;
use itertools::Itertools;
use serde_json::Value;

use super::expression::UNKNOWN;
use super::nodes::{node_at, steps_of, text_at};
use crate::config::outline::Node;
use crate::config::yaml::Document;
use crate::drill::Location;

pub struct WorkflowFile {
    pub document: Document,
    /// The typed model, or why the YAML is not a workflow that the model understands.
    pub model: Result<Workflow, String>,
}

impl WorkflowFile {
    pub fn new(document: Document) -> Self {
        Self {
            model: document.parse(&[]).map_err(|error| error.to_string()),
            document,
        }
    }

    /// Returns its path from the project's root.
    pub fn name(&self) -> &str {
        &self.document.text.name
    }

    /// Returns the node that a path of keys leads to, from the top of the file.
    pub fn node(&self, keys: &[&str]) -> Option<&Node> {
        node_at(&self.document.root, keys)
    }

    /// Returns where the last key of the path is written. If the path ends early, that is the last key that exists.
    pub fn locate(&self, keys: &[&str]) -> Location {
        let mut node: &Node = &self.document.root;
        let mut line = 1;
        for key in keys {
            let Some((key_line, value)) = node.get(key) else {
                break;
            };
            line = key_line;
            node = value;
        }
        self.document.location(line)
    }

    /// Returns a job's step by its position.
    pub fn step(&self, job_id: &str, index: usize) -> Option<&Node> {
        let job = self.node(&["jobs", job_id])?;
        Some(steps_of(job).get(index)?.as_ref())
    }

    /// Returns where a key of a step is written, or where the step starts if it lacks that key.
    pub fn locate_step_key(&self, job_id: &str, index: usize, key: &str) -> Location {
        let line = match self.step(job_id, index) {
            Some(step) => step.get(key).map_or(step.line, |(line, _)| line),
            None => 1,
        };
        self.document.location(line)
    }

    /// Returns each job with its id.
    pub fn jobs(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.node(&["jobs"])
            .into_iter()
            .flat_map(Node::entries)
            .map(|(id, _line, job)| (id, job))
    }

    /// Returns the names of the events that start it. GitHub lets `on` be one name, a list of names, or a map.
    pub fn events(&self) -> Vec<&str> {
        let Some(on) = self.node(&["on"]) else {
            return Vec::new();
        };
        if let Some(event) = on.text() {
            return vec![event];
        }
        let listed = on.items().iter().filter_map(|event| event.text());
        let keys = on.entries().map(|(event, ..)| event);
        listed.chain(keys).collect()
    }

    /// Returns the reusable workflow that a job calls, if it is one of `files`. GitHub takes a `uses` that starts with
    /// `./` for a file of the same repository.
    pub fn called_workflow<'a>(&self, job_id: &str, files: &'a [Self]) -> Option<&'a Self> {
        let path = self
            .node(&["jobs", job_id, "uses"])?
            .text()?
            .strip_prefix("./")?;
        files.iter().find(|file| file.name() == path)
    }

    /// Whether it is the file with this name, or reaches that file through at most `max_depth` nested calls.
    pub fn is_or_calls(&self, name: &str, files: &[Self], max_depth: usize) -> bool {
        if self.name() == name {
            return true;
        }
        if max_depth == 0 {
            return false;
        }
        // Many jobs may call one workflow. Searching it once for each would multiply at every level.
        self.jobs()
            .filter_map(|(job_id, _)| self.called_workflow(job_id, files))
            .unique_by(|&called| called.name())
            .any(|called| called.is_or_calls(name, files, max_depth - 1))
    }

    /// Returns the value that an input of this reusable workflow has when the caller gives none.
    pub fn default_input(&self, name: &str) -> Value {
        let Some(input) = self.node(&["on", "workflow_call", "inputs", name]) else {
            return Value::Null;
        };
        let Some(default) = text_at(input, &["default"]) else {
            return Value::Null;
        };

        if default.contains("${{") {
            UNKNOWN.into()
        } else if text_at(input, &["type"]) == Some("string") {
            default.into()
        } else {
            // The type matters in a condition: the boolean `false` is falsy, while the text "false" is truthy.
            serde_yaml::from_str(default).unwrap_or_default()
        }
    }
}
