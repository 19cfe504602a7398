//! Decides whether a GitLab job runs in a pipeline and whether its failure counts, from `workflow`, `rules`, `when` and
//! `allow_failure`. The older keys `only` and `except` are in `only_except`.
//!
//! The answer is the job's *route*, a [`FailureEffect`]. It is *red* if the job's failure fails the
//! pipeline.

mod only_except;

use super::condition::{self, Variable};
use super::jobs::{Jobs, Located};
use super::pipeline::Pipeline;
use crate::glob::Glob;
use crate::kinds::ci_step::service::{FailureEffect, Obstacle};

/// One job in one sort of pipeline.
pub struct JobInPipeline<'a> {
    pub jobs: &'a Jobs,
    /// The job's name.
    pub job: &'a str,
    pub pipeline: Pipeline,
    /// The one file that the merge request changes, or `None` if it may change any.
    pub changed_path: Option<&'a str>,
}

impl<'a> JobInPipeline<'a> {
    /// Works out what the job's failure does to the pipeline.
    pub fn route(&self) -> FailureEffect {
        // `workflow: rules` decide whether there is a pipeline at all.
        let workflow_rules = self
            .jobs
            .top_level("workflow")
            .find_map(|workflow| workflow.get("rules"));
        let pipeline_route = match workflow_rules {
            Some(rules) => self.route_by_rules(rules, route_under_workflow_rule),
            None => FailureEffect::red(),
        };
        if !pipeline_route.is_red() {
            return pipeline_route;
        }

        let job_route = match self.jobs.job_key(self.job, "rules") {
            Some(rules) => self.route_by_rules(rules, |rule| {
                self.route_by_when_and_allow_failure(Some(rule))
            }),
            None => self.route_by_only_and_except(workflow_rules),
        };
        if job_route.is_red() && self.jobs.extends_missing_job(self.job) {
            return FailureEffect::red_depending_on(
                "a job that it extends, from a file that is not here",
            );
        }
        // If the job itself leaves nothing open, what remains is any uncertainty about the pipeline.
        if job_route == FailureEffect::red() {
            pipeline_route
        } else {
            job_route
        }
    }

    /// Returns the route that a list of rules gives. `route_under` gives the route if one rule is the one that decides.
    ///
    /// GitLab takes the first rule that matches, and leaves the job out if none does. With unknown variables, several
    /// rules may be that first one.
    fn route_by_rules(
        &self,
        list: Located<'a>,
        route_under: impl Fn(Located<'a>) -> FailureEffect,
    ) -> FailureEffect {
        let Some(rules) = self.jobs.flatten(list) else {
            return FailureEffect::red_depending_on("rules from another file");
        };

        let mut possible_routes = Vec::new();
        let mut is_any_match_certain = false;
        for rule in rules {
            let matches = self.matches_rule(rule);
            if matches != Some(false) {
                possible_routes.push(route_under(rule));
            }
            if matches == Some(true) {
                is_any_match_certain = true;
                break;
            }
        }
        if !is_any_match_certain {
            possible_routes.push(FailureEffect::NotForPullRequests(Obstacle::new(
                "`rules` that no merge request matches",
                r#"Add the rule `if: $CI_PIPELINE_SOURCE == "merge_request_event"`."#,
                list.location(),
            )));
        }

        if possible_routes.iter().any(FailureEffect::is_red)
            && !possible_routes.iter().all(FailureEffect::is_red)
        {
            return FailureEffect::red_depending_on("variables in its `rules`");
        }
        possible_routes.remove(0)
    }

    /// Whether a rule matches in this pipeline. Returns `None` if that is not known.
    fn matches_rule(&self, rule: Located<'a>) -> Option<bool> {
        if !self.matches_changes(rule) {
            return Some(false);
        }
        if let Some(condition) = rule.get("if") {
            let holds = condition::evaluate(condition.text()?, &|name| self.variable(name))?;
            if !holds {
                return Some(false);
            }
        }

        // `exists` is not evaluated. A rule with both `changes` and `when` usually makes an exception for certain files,
        // so it is not sure to match when the changed file is left open.
        let is_exception_for_files = self.changed_path.is_none()
            && rule.get("changes").is_some()
            && rule.get("when").is_some();
        if rule.get("exists").is_some() || is_exception_for_files {
            None
        } else {
            Some(true)
        }
    }

    /// Whether the changed file gets past the `changes` of a rule, or of `only` or `except`. It does if there is no such
    /// key, or if the answer cannot be worked out, as for a glob with a variable in it.
    fn matches_changes(&self, condition: Located<'a>) -> bool {
        let (Some(changes), Some(path)) = (condition.get("changes"), self.changed_path) else {
            return true;
        };
        // The globs are listed directly under `changes`, or under `changes: paths`.
        let Some(globs) = self
            .jobs
            .flatten_to_texts(changes.get("paths").unwrap_or(changes))
        else {
            return true;
        };
        globs
            .iter()
            .any(|glob| glob.contains('$') || Glob::new(glob).is_ok_and(|glob| glob.matches(path)))
    }

    /// Returns a variable's value in this pipeline. A value that refers to other variables is not used.
    fn variable(&self, name: &str) -> Variable {
        if let Some(variable) = self.pipeline.predefined_variable(name) {
            return variable;
        }
        for (defined_name, value) in self.jobs.variables(self.job) {
            if defined_name == name && !value.contains('$') {
                return Variable::set(value);
            }
        }
        Variable::Unknown
    }

    /// Returns the route that `when` and `allow_failure` give. `rule` is the rule that matched, whose keys override the
    /// job's, or `None` for a job without rules.
    fn route_by_when_and_allow_failure(&self, rule: Option<Located<'a>>) -> FailureEffect {
        let allow_failure = self.effective_key(rule, "allow_failure");

        if let Some(when) = self.effective_key(rule, "when")
            && let Some(value @ ("never" | "manual" | "on_failure")) = when.text()
        {
            // A manual job blocks the pipeline unless it may fail. GitLab lets it fail by default only outside `rules`.
            let may_fail = match allow_failure {
                Some(allow_failure) => is_true(allow_failure),
                None => rule.is_none(),
            };
            let obstacle = Obstacle::new(
                format!("`when: {value}`"),
                format!("Remove `when: {value}`."),
                when.location(),
            );
            return match value {
                "never" => FailureEffect::NotForPullRequests(obstacle),
                "manual" if !may_fail => {
                    FailureEffect::red_depending_on("someone starting it by hand")
                }
                // This is an optional manual job, or an `on_failure` job, which runs only once the pipeline is red.
                _ => FailureEffect::Green(obstacle),
            };
        }

        match allow_failure {
            Some(allow_failure) if is_true(allow_failure) => FailureEffect::Green(Obstacle::new(
                "`allow_failure: true`",
                "Remove `allow_failure: true`.",
                allow_failure.location(),
            )),
            Some(allow_failure) if allow_failure.get("exit_codes").is_some() => {
                FailureEffect::red_depending_on("the exit codes under `allow_failure`")
            }
            _ => FailureEffect::red(),
        }
    }

    /// Returns a key of the matching rule, or else of the job.
    fn effective_key(&self, rule: Option<Located<'a>>, key: &str) -> Option<Located<'a>> {
        rule.and_then(|rule| rule.get(key))
            .or_else(|| self.jobs.job_key(self.job, key))
    }
}

/// Returns the route if this rule under `workflow` decides. Any rule but one with `when: never` starts the pipeline.
fn route_under_workflow_rule(rule: Located) -> FailureEffect {
    match rule.get("when") {
        Some(when) if when.text() == Some("never") => {
            FailureEffect::NotForPullRequests(Obstacle::new(
                "`when: never` under `workflow`",
                "Let merge requests start a pipeline.",
                when.location(),
            ))
        }
        _ => FailureEffect::red(),
    }
}

fn is_true(value: Located) -> bool {
    value
        .text()
        .is_some_and(|text| text.eq_ignore_ascii_case("true"))
}
