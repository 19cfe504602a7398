//! The drills of the step that the config names, which really runs.

use std::cell::Cell;
use std::time::Duration;

use anyhow::Result;

use super::files::Found;
use super::service::{Filter, Route, Script, WORKSPACE};
use super::{CiStep, FAILS};
use crate::drill::workspace::Workspace;
use crate::drill::{Drill, FailureMode, Planned, Severity};
use crate::hazards::planting::Files;
use crate::kinds::cases::Case;
use crate::testing::checks::{Sort, faults};
use crate::testing::scripts::scripts_run_by;
use crate::text::shell;

pub struct Named {
    pub found: Found,
    /// Or why the step cannot be run here.
    pub script: Result<Script, String>,
    pub route: Route,
    pub filter: Option<Filter>,
    pub cases: Vec<Case>,
    /// Whether the step has been seen to fail on broken source.
    pub can_fail: Cell<bool>,
    /// How long its last green run took.
    pub usual_time: Cell<Duration>,
}

pub enum Task {
    Fault {
        files: Files,
        twin: Files,
    },
    Twin(Files),
    /// Source that does not parse. It shows that the step can fail, and no more.
    BrokenSource,
    OwnSort(Sort),
    Unstarted,
    /// The step of an aggregate job.
    Aggregate(Box<Found>),
}

impl Named {
    pub fn new(found: Found, cases: Vec<Case>) -> Self {
        let Found { service, step, .. } = &found;
        let (script, route, filter) = (
            service.script(step),
            service.route(step),
            service.filter(step),
        );
        Self {
            found,
            script,
            route,
            filter,
            cases,
            can_fail: Cell::default(),
            usual_time: Cell::default(),
        }
    }

    pub fn is_aggregate(&self) -> bool {
        !self.found.service.gathering(&self.found.step).is_empty()
    }

    pub fn starts(&self, path: &str) -> bool {
        self.filter
            .as_ref()
            .is_none_or(|filter| (filter.starts)(path))
    }

    /// The project's source files. The step's own scripts are left out, or their crash would pass for a catch.
    pub fn sources(
        &self,
        workspace: &Workspace,
        languages: &[&str],
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Files> {
        let text = self
            .script
            .as_ref()
            .map_or("", |script| &script.text)
            .replace(WORKSPACE, ".");
        let own = scripts_run_by(&text);
        faults::sources(&workspace.checkout, |path| {
            faults::is_source(path, languages)
                && is_wanted(path)
                && own.iter().all(|own| own != path)
        })
    }

    /// A shell script that the step names may be a test, run by a program that we do not know.
    pub fn may_be_a_test(&self, path: &str) -> bool {
        path.ends_with(".sh")
            && shell::words(&self.found.step.commands)
                .iter()
                .any(|word| word.trim_start_matches("./") == path)
    }

    pub fn plan(&self, guardrail: &CiStep) -> Vec<Planned<Task>> {
        let drill = |id: &str, name: &str| {
            guardrail
                .drill(id, name)
                .reason("A step that stays green on broken code checks nothing.")
        };
        let mut cases = Vec::new();
        for case in &self.cases {
            let [fault, twin] = case.drills(&guardrail.name, guardrail.failure_mode, FAILS);
            let (files, benign) = (case.fault.planted().files, case.twin.planted().files);
            cases.push(fault.fires(FAILS).feed(Task::Fault {
                files,
                twin: benign.clone(),
            }));
            cases.push(twin.feed(Task::Twin(benign)));
        }
        if self.is_aggregate() {
            let aggregate = drill("aggregate", "The job fails when one that it needs does")
                .stimulus("each of these failing, and none");
            cases = vec![
                aggregate
                    .fires(FAILS)
                    .feed(Task::Aggregate(Box::new(self.found.clone()))),
            ];
        } else if cases.is_empty() {
            let fault = drill("fault[broken-source]", "The step fails on broken code")
                .stimulus("a syntax error at the top of the source files");
            cases.push(fault.fires(FAILS).feed(Task::BrokenSource));
            cases.push(
                drill("benign", "The step passes on the code as it is")
                    .stimulus("the project as it is")
                    .feed(Task::Twin(Files::new())),
            );
            cases.extend(
                self.sorts(guardrail.failure_mode)
                    .into_iter()
                    .map(|sort| own_sort(guardrail, sort).feed(Task::OwnSort(sort))),
            );
            let unstarted = drill("filter", "Every file that the step checks starts it")
                .stimulus("a syntax error in the files that the path filter leaves out");
            cases.extend(self.filter.as_ref().map(|_| {
                unstarted
                    .fires(FAILS)
                    .severity(Severity::Warning)
                    .feed(Task::Unstarted)
            }));
        }
        cases
            .iter_mut()
            .for_each(|case| case.drill.location = Some(self.found.step.location.clone()));
        cases
    }

    /// Any step may run tests that we do not recognise, so each is tried with bugs.
    fn sorts(&self, failure_mode: FailureMode) -> Vec<Sort> {
        let is_run = |sort: &Sort| self.found.checks.iter().any(|check| check.sort == *sort);
        let others = [Sort::Lint, Sort::Format, Sort::Types]
            .into_iter()
            .filter(is_run);
        others
            .chain((failure_mode == FailureMode::VerifierTheater).then_some(Sort::Tests))
            .collect()
    }
}

/// A miss is only a note, unless the step is seen to run a program of that sort.
fn own_sort(guardrail: &CiStep, sort: Sort) -> Drill {
    let stimulus = match sort {
        Sort::Tests => {
            "conditions flipped, numbers changed or functions emptied, throughout the source files"
                .to_owned()
        }
        _ => format!("{} at the end of the source files", sort.fault()),
    };
    (guardrail.drill(&format!("fault[{}]", sort.id()), &format!("The step fails on {}", sort.fault())))
        .fires(FAILS)
        .hazard(sort.hazard())
        .severity(Severity::Note)
        .stimulus(stimulus)
        .reason("A syntax error fails any step, so only a fault of its own sort shows that it checks something.")
}
