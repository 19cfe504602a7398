//! The sorts of GitLab pipeline that are modelled, and the variables that GitLab predefines in each.

use super::condition::Variable;

/// The branch that the imagined merge request comes from.
pub const SOURCE_BRANCH: &str = "feature/drill";

#[derive(Clone, Copy, PartialEq)]
pub enum Pipeline {
    /// A merge request pipeline.
    MergeRequest,
    /// The pipeline for a push to the merge request's branch.
    Branch,
    /// A pipeline of any sort, about which nothing is known. It serves to ask whether a job can run at all.
    Any,
}

impl Pipeline {
    /// Returns what GitLab sets a predefined variable to for an ordinary merge request. Returns `None` for a name that is
    /// not modelled, which the project's own `variables` may then define.
    pub fn predefined_variable(self, name: &str) -> Option<Variable> {
        let variable = match (self, name) {
            (Self::Any, _) => Variable::Unknown,

            (_, "CI_COMMIT_REF_NAME") => Variable::set(SOURCE_BRANCH),
            (_, "CI_COMMIT_TAG") => Variable::Unset,
            (_, "CI_COMMIT_MESSAGE" | "CI_COMMIT_TITLE") => Variable::set("Update"),
            (_, "CI_DEFAULT_BRANCH") => Variable::set("main"),
            // GitLab sets this in a branch pipeline too, if the branch has an open merge request.
            (_, "CI_OPEN_MERGE_REQUESTS") => Variable::set("1"),

            (Self::MergeRequest, "CI_PIPELINE_SOURCE") => Variable::set("merge_request_event"),
            (Self::MergeRequest, "CI_MERGE_REQUEST_ID" | "CI_MERGE_REQUEST_IID") => {
                Variable::set("1")
            }
            // GitLab does not set this in a merge request pipeline, which is how rules often tell the two apart.
            (Self::MergeRequest, "CI_COMMIT_BRANCH") => Variable::Unset,

            (Self::Branch, "CI_PIPELINE_SOURCE") => Variable::set("push"),
            (Self::Branch, "CI_COMMIT_BRANCH") => Variable::set(SOURCE_BRANCH),
            (Self::Branch, _) if name.starts_with("CI_MERGE_REQUEST_") => Variable::Unset,

            _ => return None,
        };
        Some(variable)
    }
}
