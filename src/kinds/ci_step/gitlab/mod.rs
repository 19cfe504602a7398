//! A model of GitLab CI. GitLab has no steps, so the `script` of each job counts as one.
//!
//! A job's *route* is its [`FailureEffect`]: whether its failure turns a merge request *red*, by
//! failing its pipeline, or leaves it *green*.

mod condition;
mod jobs;
mod pipeline;
mod rules;

use std::rc::Rc;
use std::sync::Arc;

use regex::Captures;

use super::service::{
    FailureEffect, PathFilter, Script, Service, Step, WORKSPACE_PLACEHOLDER, uses_changes,
};
use crate::config::outline::Node;
use crate::config::yaml::Document;
use crate::text::pattern;
use crate::text::shell::status::Options;
use jobs::Jobs;
use pipeline::Pipeline;
use rules::JobInPipeline;

/// The file from which GitLab reads a project's pipeline.
pub const MAIN_FILE: &str = ".gitlab-ci.yml";

/// A project's pipeline.
pub struct GitLab {
    jobs: Rc<Jobs>,
}

/// Returns the paths or globs, from the repository's root, of the local files that a document includes. GitLab lets
/// `include` be one entry or a list of them.
pub fn local_includes(document: &Document) -> Vec<String> {
    let Some((_, include)) = document.root.get("include") else {
        return Vec::new();
    };
    let entries = include.items().iter().map(Arc::as_ref).chain([include]);
    entries
        .filter_map(local_path)
        .map(|path| path.trim_start_matches('/').to_owned())
        .collect()
}

/// Returns the path in an entry of `include`, which is written alone or under `local`.
fn local_path(entry: &Node) -> Option<&str> {
    match entry.get("local") {
        Some((_, path)) => path.text(),
        None => entry.text(),
    }
}

/// Replaces the `spec:` header, in which a file declares its inputs, with empty lines. The header is a YAML document of
/// its own, and the loader accepts only one. The empty lines keep the line numbers right.
pub fn blank_out_spec_header(text: &str) -> String {
    // Matches from the start of the file, over comments and empty lines, through `spec:` and up to the next `---`.
    pattern!(r"(?s)^(?:(?:#[^\n]*|---)?\r?\n)*spec:.*?\n---")
        .replace(text, |header: &Captures| {
            "\n".repeat(header[0].matches('\n').count())
        })
        .into_owned()
}

impl GitLab {
    /// Makes the pipeline from the main file, followed by those that it includes.
    pub fn new(documents: Vec<Document>) -> Self {
        Self {
            jobs: Rc::new(Jobs::new(documents)),
        }
    }

    /// Returns the job as a step, if it has a script. A job that only triggers another pipeline has none.
    fn step(&self, job: &str) -> Option<Step> {
        let script = self.jobs.job_key(job, "script")?;
        let commands = self
            .jobs
            .flatten_to_texts(script)
            .unwrap_or_default()
            .join("\n");
        Some(Step {
            job: job.to_owned(),
            index: 0,
            names: vec![job.to_owned()],
            location: script.location(),
            are_changes_used: uses_changes(&commands),
            is_report_judged: false,
            commands,
            action: None,
            folder: String::new(),
            // GitLab's runner turns on `errexit` and `pipefail`.
            shell_options: Options::STRICT,
        })
    }

    /// Returns the variables with which to run a job's script, with those that take precedence last.
    fn environment(&self, job: &str) -> Vec<(String, String)> {
        let mut variables = vec![
            ("GITLAB_CI".to_owned(), "true".to_owned()),
            (
                "CI_PROJECT_DIR".to_owned(),
                WORKSPACE_PLACEHOLDER.to_owned(),
            ),
        ];
        for (name, value) in self.jobs.variables(job).into_iter().rev() {
            // GitLab expands variables inside a value. Of those, only `$CI_PROJECT_DIR` can be supplied here.
            let value =
                pattern!(r"\$\{?CI_PROJECT_DIR\}?").replace_all(value, WORKSPACE_PLACEHOLDER);
            if !value.contains('$') {
                variables.push((name.to_owned(), value.into_owned()));
            }
        }
        variables
    }
}

impl Service for GitLab {
    fn steps(&self) -> Vec<Step> {
        self.jobs
            .names()
            .into_iter()
            .filter_map(|job| self.step(job))
            .collect()
    }

    fn is_part_of(&self, _step: &Step, file: &str) -> bool {
        // GitLab merges all the files into one pipeline, so each step is part of each of them.
        self.jobs.has_file(file)
    }

    fn script(&self, step: &Step) -> Result<Script, String> {
        // Captures the name of a variable that GitLab predefines, as in `$CI_COMMIT_SHA` or `${CI_JOB_TOKEN}`.
        for found in pattern!(r"\$\{?(CI_\w+)").captures_iter(&step.commands) {
            let name = &found[1];
            if name != "CI_PROJECT_DIR" {
                return Err(format!("it needs `${name}`, which cannot be supplied here"));
            }
        }
        if step.commands.is_empty() {
            return Err("its script refers to a file that is not here".to_owned());
        }
        Ok(Script {
            text: step.commands.clone(),
            shell: Script::strict_shell(),
            variables: self.environment(&step.job),
            folder: None,
        })
    }

    fn route(&self, step: &Step) -> FailureEffect {
        match route_on_merge_request(&self.jobs, &step.job, None) {
            // A job that runs in no pipeline at all is not meant for other occasions. It is switched off.
            FailureEffect::NotForPullRequests(obstacle)
                if !runs_in(&self.jobs, &step.job, Pipeline::Any) =>
            {
                FailureEffect::Green(obstacle)
            }
            route if route == FailureEffect::red() => match self.jobs.unknown_key(&step.job) {
                Some(key) => {
                    FailureEffect::red_depending_on(super::service::describe_unknown_key(key))
                }
                None => route,
            },
            route => route,
        }
    }

    fn path_filter(&self, step: &Step) -> Option<PathFilter> {
        // `changes` may be in any of the job's `rules`, or under the older `only`.
        let rules = self
            .jobs
            .job_key(&step.job, "rules")
            .and_then(|rules| self.jobs.flatten(rules));
        let mut conditions = rules.unwrap_or_default();
        conditions.extend(self.jobs.job_key(&step.job, "only"));
        let changes = conditions
            .into_iter()
            .find_map(|condition| condition.get("changes"))?;

        let jobs = Rc::clone(&self.jobs);
        let job = step.job.clone();
        Some(PathFilter {
            location: changes.location(),
            admits: Box::new(move |path| route_on_merge_request(&jobs, &job, Some(path)).is_red()),
        })
    }
}

/// Works out what the job's failure does to a merge request that changes `changed_path`, or any files if that is `None`.
/// A push to a merge request can start two pipelines: one for the branch, and one for the merge request.
fn route_on_merge_request(jobs: &Jobs, job: &str, changed_path: Option<&str>) -> FailureEffect {
    let [in_branch, in_merge_request] =
        [Pipeline::Branch, Pipeline::MergeRequest].map(|pipeline| {
            JobInPipeline {
                jobs,
                job,
                pipeline,
                changed_path,
            }
            .route()
        });

    // When both pipelines exist, GitLab may go by the merge request's alone to decide whether it can be merged.
    if in_branch == FailureEffect::red()
        && matches!(in_merge_request, FailureEffect::NotForPullRequests(_))
        && jobs
            .names()
            .into_iter()
            .any(|other| runs_in(jobs, other, Pipeline::MergeRequest))
    {
        return FailureEffect::red_depending_on(
            "the branch's pipeline, since the merge request has one of its own without this job",
        );
    }
    std::cmp::min_by_key(in_branch, in_merge_request, distance_from_red)
}

/// Ranks routes, from the one that most surely fails a merge request to the one that has least to do with it.
fn distance_from_red(route: &FailureEffect) -> u8 {
    match route {
        FailureEffect::Red {
            depends_on: None, ..
        } => 0,
        FailureEffect::Red { .. } => 1,
        FailureEffect::Green(_) => 2,
        FailureEffect::NotForPullRequests(_) => 3,
    }
}

/// Whether the job may be part of this sort of pipeline.
fn runs_in(jobs: &Jobs, job: &str, pipeline: Pipeline) -> bool {
    let route = JobInPipeline {
        jobs,
        job,
        pipeline,
        changed_path: None,
    }
    .route();
    !matches!(route, FailureEffect::NotForPullRequests(_))
}
