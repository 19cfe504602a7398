//! GitLab CI, where a job's `script` is the step.

mod condition;
mod jobs;
mod rules;

use std::rc::Rc;

use super::service::{Filter, Route, Script, Service, Step, WORKSPACE, uses_changes};
use crate::config::outline::Node;
use crate::config::yaml::Document;
use crate::text::pattern;
use crate::text::shell::status::Options;
use jobs::Jobs;
use rules::{Occasion, Pipeline};

pub const FILE: &str = ".gitlab-ci.yml";

pub struct GitLab(Rc<Jobs>);

/// The paths or globs of the repository's own files that a document includes.
pub fn included(document: &Document) -> Vec<String> {
    let Some((_, include)) = document.root.get("include") else {
        return Vec::new();
    };
    let local = |node: &Node| {
        Some(
            node.text()
                .or_else(|| node.get("local")?.1.text())?
                .trim_start_matches('/')
                .to_owned(),
        )
    };
    include
        .items()
        .iter()
        .map(|item| &**item)
        .chain([include])
        .filter_map(local)
        .collect()
}

/// The text without the header that declares its inputs, and with its lines where they were.
pub fn without_header(text: &str) -> String {
    let blank = |header: &regex::Captures| "\n".repeat(header[0].matches('\n').count());
    pattern!(r"(?s)^(?:(?:#[^\n]*|---)?\r?\n)*spec:.*?\n---")
        .replace(text, blank)
        .into_owned()
}

fn on_merge_requests(jobs: &Jobs, job: &str, change: Option<&str>) -> Route {
    let rank = |route: &Route| match route {
        Route::Red { doubt, .. } => u8::from(doubt.is_some()),
        Route::Green(_) => 2,
        Route::Elsewhere(_) => 3,
    };
    let [first, second] = [Pipeline::Branch, Pipeline::MergeRequest].map(|pipeline| {
        Occasion {
            jobs,
            job,
            pipeline,
            change,
        }
        .route()
    });
    let has_own_pipeline = || {
        let runs = |job| {
            !matches!(
                Occasion {
                    jobs,
                    job,
                    pipeline: Pipeline::MergeRequest,
                    change: None
                }
                .route(),
                Route::Elsewhere(_)
            )
        };
        jobs.names().into_iter().any(runs)
    };
    match (first, second) {
        (Route::Red { checks, doubt: None }, Route::Elsewhere(_)) if has_own_pipeline() => Route::Red {
            checks,
            doubt: Some(
                "the branch's pipeline, since the merge request has one of its own without this job".to_owned(),
            ),
        },
        (first, second) => std::cmp::min_by_key(first, second, rank),
    }
}

impl GitLab {
    pub fn new(documents: Vec<Document>) -> Self {
        Self(Rc::new(Jobs(documents)))
    }
}

impl Service for GitLab {
    fn steps(&self) -> Vec<Step> {
        let step = |job: &str| {
            let script = self.0.key(job, "script")?;
            let commands = self.0.texts(script).unwrap_or_default().join("\n");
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
                options: Options::STRICT,
            })
        };
        self.0.names().into_iter().filter_map(step).collect()
    }

    fn is_part_of(&self, _: &Step, file: &str) -> bool {
        self.0.0.iter().any(|document| document.text.name == file)
    }

    fn script(&self, step: &Step) -> Result<Script, String> {
        let own = self.0.variables(&step.job).into_iter().rev();
        let own = own.map(|(name, value)| {
            (
                name.to_owned(),
                pattern!(r"\$\{?CI_PROJECT_DIR\}?")
                    .replace_all(value, WORKSPACE)
                    .into_owned(),
            )
        });
        let fixed = [("GITLAB_CI", "true"), ("CI_PROJECT_DIR", WORKSPACE)]
            .map(|(name, value)| (name.to_owned(), value.to_owned()));
        let mut names = pattern!(r"\$\{?(CI_\w+)")
            .captures_iter(&step.commands)
            .map(|found| found[1].to_owned());
        match names.find(|name| name != "CI_PROJECT_DIR") {
            Some(name) => Err(format!("it needs `${name}`, which cannot be supplied here")),
            None if step.commands.is_empty() => {
                Err("its script refers to a file that is not here".to_owned())
            }
            None => Ok(Script {
                text: step.commands.clone(),
                shell: ["bash", "-eo", "pipefail", "{0}"].map(str::to_owned).into(),
                variables: fixed
                    .into_iter()
                    .chain(own.filter(|(_, value)| !value.contains('$')))
                    .collect(),
                folder: None,
            }),
        }
    }

    fn route(&self, step: &Step) -> Route {
        let ever = || {
            Occasion {
                jobs: &self.0,
                job: &step.job,
                pipeline: Pipeline::Any,
                change: None,
            }
            .route()
        };
        match on_merge_requests(&self.0, &step.job, None) {
            Route::Elsewhere(obstacle) if matches!(ever(), Route::Elsewhere(_)) => {
                Route::Green(obstacle)
            }
            route => route,
        }
    }

    fn filter(&self, step: &Step) -> Option<Filter> {
        let rules = self
            .0
            .key(&step.job, "rules")
            .and_then(|rules| self.0.flat(rules))
            .unwrap_or_default();
        let location = rules
            .into_iter()
            .chain(self.0.key(&step.job, "only"))
            .find_map(|it| it.get("changes"))?
            .location();
        let (jobs, job) = (Rc::clone(&self.0), step.job.clone());
        Some(Filter {
            location,
            starts: Box::new(move |path| {
                matches!(
                    on_merge_requests(&jobs, &job, Some(path)),
                    Route::Red { .. }
                )
            }),
        })
    }
}
