//! Finds the events by which an ordinary pull request starts a workflow, and the `github` context that each one gives.
//!
//! The ordinary pull request comes from a branch of the same repository. It is no draft, has no labels, and was opened by
//! a person. A property that is left out of a context here counts as unknown.

use github_actions_models::workflow::event::{
    BranchFilters, Events, OptionalBody, PathFilters, PullRequest,
};
use serde_json::{Value, json};

use super::filter_patterns::FilterPatterns;

/// The branch that the imagined pull request comes from.
const HEAD_BRANCH: &str = "feature/drill";
/// The login of its author.
const AUTHOR: &str = "someone";
/// Its title, and the message of its commit.
const TITLE: &str = "Update";
/// The usual names of a default branch. Repositories often change from one to the other.
const USUAL_DEFAULT_BRANCHES: [&str; 2] = ["main", "master"];

/// The repository's branches, as far as this clone has them.
pub struct Branches {
    pub default: String,
    pub all: Vec<String>,
}

/// One way in which an ordinary pull request starts a workflow.
pub struct Trigger<'a> {
    /// The event's name, as it is written under `on`.
    pub event: &'static str,
    /// What expressions see as `github`.
    pub github_context: Value,
    pub path_filters: Option<&'a PathFilters>,
    /// Whether later commits to the pull request do not start the workflow again.
    pub ignores_later_commits: bool,
}

impl<'a> Trigger<'a> {
    /// Returns a trigger for every commit, and adds to its context what all events have in common.
    fn new(
        event: &'static str,
        mut github_context: Value,
        path_filters: Option<&'a PathFilters>,
    ) -> Self {
        github_context["event_name"] = event.into();
        github_context["actor"] = AUTHOR.into();
        Self {
            event,
            github_context,
            path_filters,
            ignores_later_commits: false,
        }
    }
}

/// Returns each way in which an ordinary pull request starts a workflow with these events.
pub fn for_pull_request<'a>(events: &'a Events, branches: &Branches) -> Vec<Trigger<'a>> {
    let mut triggers = Vec::new();
    triggers.extend(pull_request_trigger(
        "pull_request",
        &events.pull_request,
        branches,
    ));
    triggers.extend(pull_request_trigger(
        "pull_request_target",
        &events.pull_request_target,
        branches,
    ));
    triggers.extend(push_trigger(events));
    if events.merge_group.is_present() {
        triggers.push(Trigger::new("merge_group", json!({}), None));
    }
    triggers
}

/// Returns the former default branch that the `pull_request` trigger still filters for, so that it can never fire.
pub fn missing_base_branch<'a>(events: &'a Events, branches: &Branches) -> Option<&'a str> {
    renamed_branch(
        settings(&events.pull_request)?.branch_filters.as_ref()?,
        branches,
    )
}

/// Returns the trigger for `pull_request` or `pull_request_target`, if it fires when a pull request brings new code.
fn pull_request_trigger<'a>(
    event: &'static str,
    entry: &'a OptionalBody<PullRequest>,
    branches: &Branches,
) -> Option<Trigger<'a>> {
    if !entry.is_present() {
        return None;
    }
    let settings = settings(entry);

    // Without `types`, GitHub fires on `opened`, `reopened` and `synchronize`, which is a push to the pull request.
    let types = settings
        .map(|settings| settings.types.as_slice())
        .unwrap_or_default();
    let fires_on_opening = types.is_empty() || types.iter().any(|activity| activity == "opened");
    let fires_on_push = types.is_empty() || types.iter().any(|activity| activity == "synchronize");
    if !fires_on_opening && !fires_on_push {
        return None;
    }

    // For these events, GitHub applies `branches` to the branch that the pull request is to be merged into.
    let base_filters = settings.and_then(|settings| settings.branch_filters.as_ref());
    if base_filters.is_some_and(|filters| renamed_branch(filters, branches).is_some()) {
        return None;
    }

    let mut context = pull_request_context(event);
    // If the filter leaves out the default branch, the workflow is for pull requests into some other, unknown branch.
    if base_filters
        .is_none_or(|filters| FilterPatterns::for_branches(filters).admits(&branches.default))
    {
        context["base_ref"] = branches.default.as_str().into();
    }

    let path_filters = settings.and_then(|settings| settings.path_filters.as_ref());
    Some(Trigger {
        ignores_later_commits: !fires_on_push,
        ..Trigger::new(event, context, path_filters)
    })
}

/// Returns the `github` context that the ordinary pull request has under this event.
fn pull_request_context(event: &str) -> Value {
    let mut context = json!({
        "head_ref": HEAD_BRANCH,
        "ref_type": "branch",
        "event": {
            "pull_request": {
                "draft": false,
                "merged": false,
                "title": TITLE,
                "labels": [],
                "user": { "login": AUTHOR },
                "head": { "repo": { "fork": false } },
            },
            // This event has no head commit, so a test for "[skip ci]" in its message sees null.
            "head_commit": { "message": null },
        },
    });
    // `pull_request` runs on a merge commit that GitHub makes. `pull_request_target` does not.
    if event == "pull_request" {
        context["ref"] = "refs/pull/1/merge".into();
        context["ref_name"] = "1/merge".into();
    }
    context
}

/// Returns the trigger for a push to the pull request's branch. GitHub shows the checks of that push on the pull request.
fn push_trigger(events: &Events) -> Option<Trigger<'_>> {
    if !events.push.is_present() {
        return None;
    }
    let settings = settings(&events.push);
    if let Some(settings) = settings {
        let admits_branch = match &settings.branch_filters {
            Some(filters) => FilterPatterns::for_branches(filters).admits(HEAD_BRANCH),
            // With a filter for tags and none for branches, GitHub does not run the workflow for any branch.
            None => settings.tag_filters.is_none(),
        };
        if !admits_branch {
            return None;
        }
    }

    let context = json!({
        "ref": format!("refs/heads/{HEAD_BRANCH}"),
        "ref_name": HEAD_BRANCH,
        "ref_type": "branch",
        "event": { "head_commit": { "message": TITLE } },
    });
    Some(Trigger::new(
        "push",
        context,
        settings.and_then(|settings| settings.path_filters.as_ref()),
    ))
}

/// Returns the branch that a filter names, if that is `master` where there is only `main`, or the reverse. Any other
/// missing branch may just not have been fetched.
fn renamed_branch<'a>(filters: &'a BranchFilters, branches: &Branches) -> Option<&'a str> {
    let BranchFilters::Branches(names) = filters else {
        return None;
    };
    let has_usual_default = USUAL_DEFAULT_BRANCHES.contains(&branches.default.as_str())
        && branches.all.contains(&branches.default);
    let are_all_gone = names.iter().all(|name| {
        USUAL_DEFAULT_BRANCHES.contains(&name.as_str()) && !branches.all.contains(name)
    });
    if has_usual_default && are_all_gone {
        names.first().map(String::as_str)
    } else {
        None
    }
}

/// Returns the filters and other settings under an event's key, if it has any.
fn settings<T>(entry: &OptionalBody<T>) -> Option<&T> {
    match entry {
        OptionalBody::Body(settings) => Some(settings),
        _ => None,
    }
}
