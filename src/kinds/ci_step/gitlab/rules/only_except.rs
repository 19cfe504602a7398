//! Decides whether a GitLab job without `rules` runs in a pipeline, from the older keys `only` and `except`.

use super::JobInPipeline;
use crate::kinds::ci_step::gitlab::condition;
use crate::kinds::ci_step::gitlab::jobs::Located;
use crate::kinds::ci_step::gitlab::pipeline::{Pipeline, SOURCE_BRANCH};
use crate::kinds::ci_step::service::{FailureEffect, Obstacle};

impl<'a> JobInPipeline<'a> {
    /// Works out what the failure of a job that has no `rules` does to the pipeline.
    /// `workflow_rules` are the pipeline's rules, if it has any.
    pub(super) fn route_by_only_and_except(
        &self,
        workflow_rules: Option<Located<'a>>,
    ) -> FailureEffect {
        let only = self.jobs.job_key(self.job, "only");
        let except = self.jobs.job_key(self.job, "except");

        let is_included = match only {
            Some(only) => self.matches_policy(only),
            // GitLab's default is `only: [branches, tags]`, unless the pipeline has `workflow: rules`.
            None => Some(workflow_rules.is_some() || self.pipeline != Pipeline::MergeRequest),
        };
        let is_excluded = match except {
            Some(except) => self.matches_except(except),
            None => Some(false),
        };

        if is_included == Some(false) || is_excluded == Some(true) {
            let Some(culprit) = only
                .or(except)
                .or_else(|| self.jobs.top_level(self.job).next())
            else {
                return FailureEffect::red();
            };
            let obstacle = Obstacle::new(
                "`only` or `except`",
                "Let the job run for `merge_requests`.",
                culprit.location(),
            );
            return FailureEffect::NotForPullRequests(obstacle.which("leave out merge requests"));
        }

        let route = self.route_by_when_and_allow_failure(None);
        if route.is_red() && (is_included.is_none() || is_excluded.is_none()) {
            return FailureEffect::red_depending_on("its `only` or `except`");
        }
        route
    }

    /// Whether `except` leaves the job out. With `changes`, that depends on all the files that a merge request changes, so
    /// a match is not certain.
    fn matches_except(&self, except: Located<'a>) -> Option<bool> {
        let matches = self.matches_policy(except)?;
        if matches && except.get("changes").is_some() {
            None
        } else {
            Some(matches)
        }
    }

    /// Whether the value of `only` or `except` applies to this pipeline. Returns `None` if that is not known.
    fn matches_policy(&self, policy: Located<'a>) -> Option<bool> {
        if self.pipeline == Pipeline::Any {
            return None;
        }

        // The value is a list of refs, or a map with any of `refs`, `changes` and `variables`.
        let refs = if policy.has_keys() {
            policy.get("refs")
        } else {
            Some(policy)
        };
        let matches_refs = match refs {
            Some(refs) => self
                .jobs
                .flatten_to_texts(refs)?
                .iter()
                .any(|name| self.matches_ref(name)),
            // Without `refs`, GitLab's default of branches and tags applies.
            None => self.pipeline == Pipeline::Branch,
        };
        if !matches_refs || !self.matches_changes(policy) {
            return Some(false);
        }

        // The conditions under `variables` are not evaluated.
        if policy.get("variables").is_some() {
            None
        } else {
            Some(true)
        }
    }

    /// Whether one entry of a list of refs applies: a keyword, a regex, or the name of a branch. A plain name is never
    /// that of the imagined merge request's branch.
    fn matches_ref(&self, name: &str) -> bool {
        match name {
            "merge_requests" => self.pipeline == Pipeline::MergeRequest,
            "branches" | "pushes" => self.pipeline == Pipeline::Branch,
            _ => {
                self.pipeline == Pipeline::Branch
                    && condition::matches_regex(name, SOURCE_BRANCH) == Some(true)
            }
        }
    }
}
