//! One workflow file: its model, and its lines.

use github_actions_models::workflow::Workflow;
use serde_json::Value;

use crate::config::outline::Node;
use crate::config::yaml::Document;
use crate::drill::Location;

pub struct File {
    pub document: Document,
    /// Or why it is no workflow that we know.
    pub model: Result<Workflow, String>,
}

pub fn at<'a>(node: &'a Node, keys: &[&str]) -> Option<&'a Node> {
    keys.iter()
        .try_fold(node, |node, key| Some(node.get(key)?.1))
}

impl File {
    pub fn new(document: Document) -> Self {
        Self {
            model: document.parse(&[]).map_err(|error| error.to_string()),
            document,
        }
    }

    pub fn name(&self) -> &str {
        &self.document.text.name
    }

    pub fn at(&self, keys: &[&str]) -> Option<&Node> {
        at(&self.document.root, keys)
    }

    /// The line of the last of these keys that is there.
    pub fn place(&self, keys: &[&str]) -> Location {
        let lines = keys.iter().scan(&*self.document.root, |node, key| {
            node.get(key).map(|(line, inner)| (*node = inner, line).1)
        });
        self.document.location(lines.last().unwrap_or(1))
    }

    pub fn step(&self, job: &str, index: usize) -> Option<&Node> {
        self.at(&["jobs", job, "steps"])?
            .items()
            .get(index)
            .map(|step| &**step)
    }

    pub fn step_place(&self, job: &str, index: usize, key: &str) -> Location {
        self.document.location(
            self.step(job, index)
                .map_or(1, |step| step.get(key).map_or(step.line, |(line, _)| line)),
        )
    }

    pub fn jobs(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.at(&["jobs"])
            .into_iter()
            .flat_map(Node::entries)
            .map(|(id, _, job)| (id, job))
    }

    pub fn events(&self) -> Vec<&str> {
        let Some(on) = self.at(&["on"]) else {
            return Vec::new();
        };
        let listed = on.items().iter().filter_map(|event| event.text());
        on.text()
            .into_iter()
            .chain(listed)
            .chain(on.entries().map(|(event, ..)| event))
            .collect()
    }

    /// The reusable workflow of this repository that a job calls.
    pub fn callee<'a>(&self, job: &str, files: &'a [Self]) -> Option<&'a Self> {
        let path = self
            .at(&["jobs", job, "uses"])?
            .text()?
            .strip_prefix("./")?;
        files.iter().find(|file| file.name() == path)
    }

    /// Whether it is that file, or calls it within so many steps.
    pub fn leads_to(&self, name: &str, files: &[Self], depth: usize) -> bool {
        let mut callees: Vec<&Self> = self
            .jobs()
            .filter_map(|(id, _)| self.callee(id, files))
            .collect();
        callees.sort_by_key(|file| file.name());
        callees.dedup_by_key(|file| file.name().to_owned());
        self.name() == name
            || (depth > 0
                && callees
                    .iter()
                    .any(|callee| callee.leads_to(name, files, depth - 1)))
    }

    pub fn default_input(&self, name: &str) -> Value {
        let text = self
            .at(&["on", "workflow_call", "inputs", name, "default"])
            .and_then(Node::text);
        let is_text = self
            .at(&["on", "workflow_call", "inputs", name, "type"])
            .and_then(Node::text)
            == Some("string");
        match text {
            Some(text) if text.contains("${{") => super::expression::UNKNOWN.into(),
            Some(text) if is_text => text.into(),
            _ => text
                .and_then(|text| serde_yaml::from_str(text).ok())
                .unwrap_or_default(),
        }
    }
}
