//! Whether a GitLab job runs in a pipeline, and whether its failure counts.

use super::condition;
use super::jobs::{Found, Jobs};
use crate::glob::Glob;
use crate::kinds::ci_step::service::{Obstacle, Route};

const BRANCH: &str = "feature/drill";

#[derive(Clone, Copy, PartialEq)]
pub enum Pipeline {
    MergeRequest,
    /// Of a push to the merge request's branch.
    Branch,
    /// Of whatever sort, so nothing is known about it.
    Any,
}

/// A job in a pipeline, for a change to one file or to any.
pub struct Occasion<'a> {
    pub jobs: &'a Jobs,
    pub job: &'a str,
    pub pipeline: Pipeline,
    pub change: Option<&'a str>,
}

/// The rules that may be the one that decides, in order. Only the last is sure to match.
struct Candidates<'a> {
    rules: Vec<Found<'a>>,
    is_one_sure: bool,
}

fn is_true(found: Option<Found>) -> bool {
    found
        .and_then(|it| it.text())
        .is_some_and(|text| text.eq_ignore_ascii_case("true"))
}

fn red(doubt: Option<&str>) -> Route {
    Route::Red {
        checks: Vec::new(),
        doubt: doubt.map(str::to_owned),
    }
}

impl<'a> Occasion<'a> {
    fn variable(&self, name: &str) -> Option<Option<String>> {
        let is_request = self.pipeline == Pipeline::MergeRequest;
        let own = || {
            self.jobs
                .variables(self.job)
                .into_iter()
                .find(|(own, value)| *own == name && !value.contains('$'))
        };
        let value = match name {
            _ if self.pipeline == Pipeline::Any => return None,
            "CI_PIPELINE_SOURCE" => Some(if is_request {
                "merge_request_event"
            } else {
                "push"
            }),
            "CI_COMMIT_BRANCH" => (!is_request).then_some(BRANCH),
            "CI_COMMIT_REF_NAME" => Some(BRANCH),
            "CI_COMMIT_TAG" => None,
            "CI_COMMIT_MESSAGE" | "CI_COMMIT_TITLE" => Some("Update"),
            "CI_DEFAULT_BRANCH" => Some("main"),
            "CI_OPEN_MERGE_REQUESTS" | "CI_MERGE_REQUEST_ID" | "CI_MERGE_REQUEST_IID" => {
                Some("1").filter(|_| is_request || name.contains("OPEN"))
            }
            _ if name.starts_with("CI_MERGE_REQUEST_") && !is_request => None,
            _ => Some(own()?.1),
        };
        Some(value.map(str::to_owned))
    }

    fn is_changed(&self, changes: Option<Found<'a>>) -> bool {
        let (Some(changes), Some(path)) = (changes, self.change) else {
            return true;
        };
        let is_match = |glob: &&str| {
            glob.contains('$') || Glob::new(glob).is_ok_and(|glob| glob.matches(path))
        };
        self.jobs
            .texts(changes.get("paths").unwrap_or(changes))
            .is_none_or(|globs| globs.iter().any(is_match))
    }

    fn candidates(&self, rules: Found<'a>) -> Option<Candidates<'a>> {
        let mut found = Vec::new();
        for rule in self
            .jobs
            .flat(rules)?
            .into_iter()
            .filter(|rule| self.is_changed(rule.get("changes")))
        {
            let truth = rule.get("if").map_or(Some(true), |it| {
                condition::truth(it.text()?, &|name| self.variable(name))
            });
            found.extend((truth != Some(false)).then_some(rule));
            // Which change it is, and which files exist, is left open.
            let is_open = rule.get("exists").is_some()
                || (rule.get("changes").is_some()
                    && rule.get("when").is_some()
                    && self.change.is_none());
            if truth == Some(true) && !is_open {
                return Some(Candidates {
                    rules: found,
                    is_one_sure: true,
                });
            }
        }
        Some(Candidates {
            rules: found,
            is_one_sure: false,
        })
    }

    /// The route under each rule that may decide. It is red, with a doubt, if only some are.
    fn under(&self, rules: Found<'a>, route: impl Fn(Found<'a>) -> Route) -> Route {
        let Some(Candidates {
            rules: found,
            is_one_sure,
        }) = self.candidates(rules)
        else {
            return red(Some("rules from another file"));
        };
        let unmatched = Obstacle::new(
            "`rules` that no merge request matches",
            r#"Add the rule `if: $CI_PIPELINE_SOURCE == "merge_request_event"`."#,
            rules.location(),
        );
        let routes: Vec<Route> = found
            .into_iter()
            .map(route)
            .chain((!is_one_sure).then_some(Route::Elsewhere(unmatched)))
            .collect();
        match routes
            .iter()
            .filter(|route| matches!(route, Route::Red { .. }))
            .count()
        {
            count if count > 0 && count < routes.len() => red(Some("variables in its `rules`")),
            _ => routes[0].clone(),
        }
    }

    /// `rule` is the one that matched, whose keys replace the job's.
    fn with(&self, rule: Option<Found<'a>>) -> Route {
        let key = |key| {
            rule.and_then(|rule| rule.get(key))
                .or_else(|| self.jobs.key(self.job, key))
        };
        let (when, allowed) = (key("when"), key("allow_failure"));
        match (
            when.and_then(|when| Some((when.text()?, when.location()))),
            allowed,
        ) {
            (Some((word @ ("never" | "manual" | "on_failure"), place)), _) => {
                let obstacle = Obstacle::new(
                    format!("`when: {word}`"),
                    format!("Remove `when: {word}`."),
                    place,
                );
                let must_be_started = word == "manual"
                    && allowed.map_or(rule.is_some(), |allowed| !is_true(Some(allowed)));
                if must_be_started {
                    red(Some("someone starting it by hand"))
                } else if word == "never" {
                    Route::Elsewhere(obstacle)
                } else {
                    Route::Green(obstacle)
                }
            }
            (_, Some(allowed)) if is_true(Some(allowed)) => Route::Green(Obstacle::new(
                "`allow_failure: true`",
                "Remove `allow_failure: true`.",
                allowed.location(),
            )),
            (_, Some(allowed)) if allowed.get("exit_codes").is_some() => {
                red(Some("the exit codes under `allow_failure`"))
            }
            _ => red(None),
        }
    }

    /// Whether `only` or `except` holds, going by its refs.
    fn names_it(&self, list: Found<'a>) -> Option<bool> {
        let is_request = self.pipeline == Pipeline::MergeRequest;
        let is_named = |name: &&str| match *name {
            "merge_requests" => is_request,
            "branches" | "pushes" => !is_request,
            _ => !is_request && condition::is_match(name, BRANCH).unwrap_or(false),
        };
        let refs = if list.node.entries().next().is_some() {
            list.get("refs")
        } else {
            Some(list)
        };
        let is_in = refs.map_or(Some(!is_request), |refs| {
            Some(self.jobs.texts(refs)?.iter().any(is_named))
        })?;
        let is_in = is_in && self.is_changed(list.get("changes"));
        Some(is_in).filter(|is_in| {
            self.pipeline != Pipeline::Any && (!is_in || list.get("variables").is_none())
        })
    }

    fn without_rules(&self, has_workflow: bool) -> Route {
        let (only, except) = (
            self.jobs.key(self.job, "only"),
            self.jobs.key(self.job, "except"),
        );
        let by_default = has_workflow || self.pipeline != Pipeline::MergeRequest;
        let is_excepted = except.map_or(Some(false), |it| {
            self.names_it(it)
                .filter(|is_in| !is_in || it.get("changes").is_none())
        });
        match (
            only.map_or(Some(by_default), |it| self.names_it(it)),
            is_excepted,
            self.with(None),
        ) {
            (Some(false), ..) | (_, Some(true), _) => {
                let place = only
                    .or(except)
                    .or_else(|| self.jobs.top(self.job).next())
                    .map(|it| it.location());
                let obstacle = |place| {
                    Obstacle::new(
                        "`only` or `except`, which leave out merge requests",
                        "Let the job run for `merge_requests`.",
                        place,
                    )
                };
                place.map_or(red(None), |place| Route::Elsewhere(obstacle(place)))
            }
            (None, _, Route::Red { .. }) | (_, None, Route::Red { .. }) => {
                red(Some("its `only` or `except`"))
            }
            (.., route) => route,
        }
    }

    pub fn route(&self) -> Route {
        let workflow = self.jobs.top("workflow").find_map(|it| it.get("rules"));
        let starts =
            |rule: Found<'a>| match rule.get("when").filter(|when| when.text() == Some("never")) {
                Some(when) => Route::Elsewhere(Obstacle::new(
                    "`when: never` under `workflow`",
                    "Let merge requests start a pipeline.",
                    when.location(),
                )),
                None => red(None),
            };
        let doubt = match workflow.map_or(red(None), |rules| self.under(rules, starts)) {
            Route::Red { doubt, .. } => doubt,
            never => return never,
        };
        let is_partly_unseen = self.jobs.layers(self.job).iter().any(Option::is_none);
        match self.jobs.key(self.job, "rules").map_or_else(
            || self.without_rules(workflow.is_some()),
            |rules| self.under(rules, |rule| self.with(Some(rule))),
        ) {
            Route::Red { .. } if is_partly_unseen => {
                red(Some("a job that it extends, from a file that is not here"))
            }
            Route::Red { doubt: own, .. } => red(own.or(doubt).as_deref()),
            route => route,
        }
    }
}
