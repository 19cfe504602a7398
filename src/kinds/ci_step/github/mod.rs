//! A model of GitHub Actions.
//!
//! To tell whether a failing step turns a pull request red, `triggers` finds the events by which a pull request starts
//! the step's workflow, `simulation` follows a run for each, and `route` draws the conclusion.

mod aggregate;
mod checkout;
mod expression;
mod file;
mod filter_patterns;
mod known_keys;
mod matrix;
mod nodes;
mod relay;
mod route;
mod script;
mod simulation;
mod steps;
mod triggers;

use serde_json::Value;

use super::service::{FailureEffect, PathFilter, Scenario, Script, Service, Step};
use crate::config::text::Text;
use crate::config::yaml::Document;
use crate::text::pattern;
use file::WorkflowFile;
use script::StepSource;
use simulation::MAX_CALL_DEPTH;
pub use triggers::Branches;

/// The folder from which GitHub reads workflows.
pub const WORKFLOW_FOLDER: &str = ".github/workflows";

/// A repository's workflows.
pub struct GitHub {
    files: Vec<WorkflowFile>,
    branches: Branches,
}

impl GitHub {
    pub fn new(documents: Vec<Document>, branches: Branches) -> Self {
        Self {
            files: documents.into_iter().map(WorkflowFile::new).collect(),
            branches,
        }
    }

    /// Returns the file in which the step is written. Panics if the step is from none of these
    /// files.
    fn file_of(&self, step: &Step) -> &WorkflowFile {
        self.files
            .iter()
            .find(|file| file.name() == step.location.file)
            .expect("every step comes from one of these files")
    }

    /// Returns the workflows whose runs include the step: its own, and those that call that as a reusable workflow.
    fn workflows_reaching<'a>(&'a self, step: &'a Step) -> impl Iterator<Item = &'a WorkflowFile> {
        self.files
            .iter()
            .filter(|file| file.is_or_calls(&step.location.file, &self.files, MAX_CALL_DEPTH))
    }
}

impl Service for GitHub {
    fn steps(&self) -> Vec<Step> {
        self.files.iter().flat_map(steps::list).collect()
    }

    fn is_part_of(&self, step: &Step, file: &str) -> bool {
        self.workflows_reaching(step)
            .any(|workflow| workflow.name() == file)
    }

    fn script(&self, step: &Step) -> Result<Script, String> {
        // Outside a real run, no context such as `github` or `secrets` has a value.
        let source = StepSource::find(self.file_of(step), &step.job, step.index, &Value::Null);
        source.ok_or("it is not in its workflow file")?.to_script()
    }

    fn route(&self, step: &Step) -> FailureEffect {
        self.find_route(step)
    }

    fn path_filter(&self, step: &Step) -> Option<PathFilter> {
        self.find_path_filter(step)
    }

    fn aggregate_scenarios(&self, step: &Step) -> Vec<Scenario> {
        aggregate::scenarios(self, step)
    }
}

/// Takes the quotes off a number such as `timeout-minutes: "10"`, which our typed model would refuse.
pub fn unquote_timeouts(mut text: Text) -> Text {
    let quoted = pattern!(r#"(?m)^([ \t-]*timeout-minutes:[ \t]*)["']([0-9]+)["']"#);
    text.content = quoted.replace_all(&text.content, "$1$2").into_owned();
    text
}
