//! The keys of a workflow that our model knows. Any other could change what a failure does.

use super::file::WorkflowFile;
use crate::config::outline::Node;
use crate::kinds::ci_step::service::Step;

const WORKFLOW_KEYS: &str =
    "name run-name description on permissions env defaults concurrency jobs";
const JOB_KEYS: &str = "name permissions needs if runs-on snapshot environment concurrency outputs env \
    defaults steps timeout-minutes strategy continue-on-error container services uses with secrets";
const STEP_KEYS: &str =
    "id if name uses run working-directory shell with env continue-on-error timeout-minutes";

/// Returns the first unknown key of the step, of its job, or at the top of its workflow.
pub fn first_unknown<'a>(file: &'a WorkflowFile, step: &Step) -> Option<&'a str> {
    unknown_key(&file.document.root, WORKFLOW_KEYS)
        .or_else(|| unknown_key(file.node(&["jobs", &step.job])?, JOB_KEYS))
        .or_else(|| unknown_key(file.step(&step.job, step.index)?, STEP_KEYS))
}

fn unknown_key<'a>(map: &'a Node, known: &str) -> Option<&'a str> {
    map.entries()
        .map(|(key, ..)| key)
        .find(|key| !known.split_whitespace().any(|known| known == *key))
}
