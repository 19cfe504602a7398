//! Which events start a workflow, and what its expressions then see.

use github_actions_models::workflow::event::{
    BranchFilters, Events, OptionalBody, PathFilters, PullRequest,
};
use regex::Regex;
use serde_json::{Value, json};

const BRANCH: &str = "feature/drill";

/// The repository's branches, as far as this clone has them.
#[derive(Default)]
pub struct Branches {
    pub default: String,
    pub all: Vec<String>,
}

/// One way in which an ordinary pull request starts a workflow.
pub struct Start<'a> {
    pub event: &'static str,
    pub github: Value,
    pub paths: Option<&'a PathFilters>,
    /// Whether later commits to the pull request do not start it again.
    pub is_once: bool,
}

/// A filter's patterns, of which the last that matches decides.
pub struct Patterns {
    patterns: Vec<(Regex, bool)>,
    is_ignoring: bool,
}

fn regex(pattern: &str) -> Option<Regex> {
    let part = |found: &regex::Captures| match &found[0] {
        "**/" => "(?:.*/)?".to_owned(),
        "**" => ".*".to_owned(),
        "*" => "[^/]*".to_owned(),
        same if same.starts_with(['?', '+']) || (same.starts_with('[') && same.len() > 1) => {
            same.to_owned()
        }
        other => regex::escape(other.strip_prefix('\\').unwrap_or(other)),
    };
    Regex::new(&format!(
        "^{}$",
        crate::text::pattern!(r"\*\*/|\*\*|\[[\w-]+\]|\\.|.").replace_all(pattern, part)
    ))
    .ok()
}

impl Patterns {
    fn new(texts: &[String], is_ignoring: bool) -> Self {
        let read = |text: &String| {
            Some((
                regex(text.strip_prefix('!').unwrap_or(text))?,
                !text.starts_with('!'),
            ))
        };
        Self {
            patterns: texts.iter().filter_map(read).collect(),
            is_ignoring,
        }
    }

    pub fn of_paths(filters: &PathFilters) -> Self {
        match filters {
            PathFilters::Paths(texts) => Self::new(texts, false),
            PathFilters::PathsIgnore(texts) => Self::new(texts, true),
        }
    }

    fn of_branches(filters: &BranchFilters) -> Self {
        match filters {
            BranchFilters::Branches(texts) => Self::new(texts, false),
            BranchFilters::BranchesIgnore(texts) => Self::new(texts, true),
        }
    }

    pub fn admits(&self, name: &str) -> bool {
        self.patterns
            .iter()
            .rfind(|(regex, _)| regex.is_match(name))
            .is_some_and(|(_, is_in)| *is_in)
            != self.is_ignoring
    }
}

fn body<T>(event: &OptionalBody<T>) -> Option<&T> {
    if let OptionalBody::Body(body) = event {
        Some(body)
    } else {
        None
    }
}

impl Branches {
    /// The branch that a filter names and that was renamed: `master` where there is only `main`, or the reverse.
    fn renamed<'a>(&self, filters: &'a BranchFilters) -> Option<&'a str> {
        let BranchFilters::Branches(names) = filters else {
            return None;
        };
        let is_gone =
            |name: &String| ["main", "master"].contains(&name.as_str()) && !self.all.contains(name);
        let has_other = self
            .all
            .iter()
            .any(|name| ["main", "master"].contains(&name.as_str()) && *name == self.default);
        names
            .first()
            .filter(|_| has_other && names.iter().all(is_gone))
            .map(String::as_str)
    }

    fn pull_request<'a>(
        &self,
        event: &'static str,
        trigger: &'a OptionalBody<PullRequest>,
    ) -> Option<Start<'a>> {
        let is_for_commits = |it: &PullRequest| {
            it.types.is_empty()
                || it
                    .types
                    .iter()
                    .any(|kind| ["opened", "synchronize"].contains(&kind.as_str()))
        };
        let filters = body(trigger).and_then(|it| it.branch_filters.as_ref());
        let is_live = trigger.is_present()
            && body(trigger).is_none_or(is_for_commits)
            && filters.is_none_or(|it| self.renamed(it).is_none());
        let request = json!({ "draft": false, "merged": false, "title": "Update", "labels": [], "user": { "login": "someone" }, "head": { "repo": { "fork": false } } });
        let mut github = json!({ "head_ref": BRANCH, "ref_type": "branch", "event": { "pull_request": request, "head_commit": { "message": null } } });
        if event == "pull_request" {
            (github["ref"], github["ref_name"]) = ("refs/pull/1/merge".into(), "1/merge".into());
        }
        if filters.is_none_or(|it| Patterns::of_branches(it).admits(&self.default)) {
            github["base_ref"] = self.default.as_str().into();
        }
        let is_once = body(trigger).is_some_and(|it| {
            !it.types.is_empty() && it.types.iter().all(|kind| kind != "synchronize")
        });
        is_live.then(|| Start {
            is_once,
            ..Start::new(
                event,
                github,
                body(trigger).and_then(|it| it.path_filters.as_ref()),
            )
        })
    }

    pub fn starts<'a>(&self, events: &'a Events) -> Vec<Start<'a>> {
        let push = body(&events.push);
        let admits_branch = push.is_none_or(|push| match &push.branch_filters {
            Some(filters) => Patterns::of_branches(filters).admits(BRANCH),
            None => push.tag_filters.is_none(),
        });
        let pushed = json!({ "ref": format!("refs/heads/{BRANCH}"), "ref_name": BRANCH, "ref_type": "branch", "event": { "head_commit": { "message": "Update" } } });
        let starts = [
            self.pull_request("pull_request", &events.pull_request),
            self.pull_request("pull_request_target", &events.pull_request_target),
            (events.push.is_present() && admits_branch)
                .then(|| Start::new("push", pushed, push.and_then(|it| it.path_filters.as_ref()))),
            events
                .merge_group
                .is_present()
                .then(|| Start::new("merge_group", json!({}), None)),
        ];
        starts.into_iter().flatten().collect()
    }

    /// The branch that keeps a `pull_request` trigger from ever firing.
    pub fn dead_filter<'a>(&self, events: &'a Events) -> Option<&'a str> {
        self.renamed(body(&events.pull_request)?.branch_filters.as_ref()?)
    }
}

impl<'a> Start<'a> {
    fn new(event: &'static str, mut github: Value, paths: Option<&'a PathFilters>) -> Self {
        (github["event_name"], github["actor"]) = (event.into(), "someone".into());
        Self {
            event,
            github,
            paths,
            is_once: false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_github_documents() {
        for (patterns, hit, miss) in [
            (&["*.js"][..], "a.js", "a/b.js"),
            (&["**.js"], "a/b.js", "a.jsx"),
            (&["*.jsx?"], "a.js", "a.jsxx"),
            (&["**/docs/**"], "docs/a", "mydocs/a"),
            (&["v[12].[0-9]+"], "v1.10", "v3.1"),
            (&["*.md", "!README.md"], "a.md", "README.md"),
            (&["a/**", "!a/b/**", "a/b/c"], "a/b/c", "a/b/d"),
        ] {
            let filter = Patterns::new(
                &Vec::from_iter(patterns.iter().map(|it| (*it).to_owned())),
                false,
            );
            assert!(filter.admits(hit) && !filter.admits(miss), "{patterns:?}");
        }
    }
}
