//! Detects a job that checks out the default branch, so that its checks never see the pull request's code.

use super::nodes::{all_text, node_at, text_or_empty};
use crate::config::outline::Node;
use crate::text::pattern;

/// Whether these steps, which come before a check, leave it with the default branch and not with the pull request.
/// `event` is the name of the event that started the workflow.
pub fn checks_out_only_base(steps: &[&Node], event: &str, default_branch: &str) -> bool {
    let checkouts: Vec<&Node> = steps
        .iter()
        .copied()
        .filter(|step| text_or_empty(step, &["uses"]).starts_with("actions/checkout"))
        .collect();
    !checkouts.is_empty()
        && checkouts
            .iter()
            .all(|checkout| takes_base(checkout, event, default_branch))
        && !steps.iter().any(|step| may_fetch_other_code(step))
}

/// Whether an `actions/checkout` step takes the branch that the pull request is to be merged into.
fn takes_base(checkout: &Node, event: &str, default_branch: &str) -> bool {
    let reference = text_or_empty(checkout, &["with", "ref"]);
    if reference.is_empty() {
        // Under `pull_request_target`, GitHub's default is the repository's own code, since the job may hold secrets.
        return event == "pull_request_target";
    }
    // The last two find `${{ github.event.pull_request.base.sha }}` and `${{ github.base_ref }}`.
    reference.trim_start_matches("refs/heads/") == default_branch
        || reference.contains("base.")
        || reference.contains("base_ref")
}

/// Whether the step may get the pull request's code in another way: with git, with `gh pr checkout`, from an artifact,
/// or from another repository.
fn may_fetch_other_code(step: &Node) -> bool {
    pattern!(r"\bgit\b|\bgh pr\b|download-artifact").is_match(&all_text(step))
        || node_at(step, &["with", "repository"]).is_some()
}
