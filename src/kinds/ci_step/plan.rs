//! Lists the drills of a `ci-step` guardrail: first those that run the named step, then those about the steps that
//! are only read.
//!
//! A *drill* is one input with the answer that is expected, and the *named step* is the one that
//! the config names. A *fault* is a change that the step must fail on, and its *twin* is a harmless
//! one that must pass.

use std::collections::HashSet;

use anyhow::Result;

use super::files::FoundStep;
use super::named::{NamedStep, StepTask};
use super::reading::{self, CheckReading};
use super::service::{AggregateResult, Step};
use super::{CHECK_FAILS, CiStep, aggregate};
use crate::drill::{
    self, Drill, FailureMode, Observation, Observed, Planned, Severity, number_duplicate_ids,
};
use crate::hazards::planting::Files;
use crate::kinds::protection::Protection;
use crate::testing::checks::CheckKind;

const AGGREGATE_DRILL_NAME: &str = "The job fails when one that it needs does";

/// What has to be run for a drill that reading cannot decide.
pub enum Task {
    /// Run the step that the config names.
    Named(StepTask),
    /// Judge this step's aggregate job, which only reports the results of other jobs, and run its script if need be.
    Aggregate(Box<FoundStep>),
}

/// What a drill asks about a step that is read.
#[derive(Clone, Copy, PartialEq)]
enum Question {
    /// Can its check turn a pull request red?
    CanFail,
    /// Does its aggregate job fail when a job that it needs fails?
    Aggregates,
    /// Does the branch require a status check that it turns red?
    IsRequired,
}

impl CiStep {
    /// Returns all the drills, each with its result or with the task that will give it one.
    pub(super) fn planned_drills(&self) -> Result<Vec<Planned<Task>>> {
        let mut read_drills = self.plan_other_steps()?;
        if let Some(protection) = &self.protection {
            read_drills.extend(self.plan_requirements(protection));
        }
        if !self.is_configured {
            read_drills = one_defect_per_cause(read_drills);
        }

        let mut plan = match &self.named_step {
            Some(named_step) => self.plan_named_step(named_step),
            None => Vec::new(),
        };
        plan.extend(read_drills);
        number_duplicate_ids(&mut plan);
        Ok(plan)
    }

    /// Plans the drills that run the named step.
    fn plan_named_step(&self, named_step: &NamedStep) -> Vec<Planned<Task>> {
        let mut plan = if named_step.is_aggregate() {
            let drill = self
                .step_drill("aggregate", AGGREGATE_DRILL_NAME)
                .stimulus("each job that it needs failing in turn, and none failing")
                .fires(CHECK_FAILS);
            vec![drill.feed(Task::Aggregate(Box::new(named_step.found.clone())))]
        } else if named_step.cases.is_empty() {
            self.plan_built_in_faults(named_step)
        } else {
            self.plan_configured_cases(named_step)
        };

        for planned in &mut plan {
            planned.drill.location = Some(named_step.found.step.location.clone());
        }
        plan
    }

    /// Plans a fault and its twin for each of the config's `cases` and `claims`.
    fn plan_configured_cases(&self, named_step: &NamedStep) -> Vec<Planned<Task>> {
        let mut plan = Vec::new();
        for case in &named_step.cases {
            let [fault_drill, twin_drill] = case.drills(&self.name, self.failure_mode, CHECK_FAILS);
            let fault = case.fault.with_fake_secrets().files;
            let twin = case.twin.with_fake_secrets().files;
            let fault_task = StepTask::Fault {
                fault,
                twin: twin.clone(),
            };
            plan.push(fault_drill.fires(CHECK_FAILS).feed(Task::Named(fault_task)));
            plan.push(twin_drill.feed(Task::Named(StepTask::Twin(twin))));
        }
        plan
    }

    /// Plans the drills for a step that has neither `cases` nor `claims`. The syntax error comes first, because the
    /// later faults are tried only if the step fails on it.
    fn plan_built_in_faults(&self, named_step: &NamedStep) -> Vec<Planned<Task>> {
        let syntax_error = self
            .step_drill("fault[broken-source]", "The step fails on broken code")
            .stimulus("a syntax error at the top of the source files")
            .fires(CHECK_FAILS);
        let unchanged = self
            .step_drill("benign", "The step passes on the code as it is")
            .control()
            .stimulus("the project as it is");
        let mut plan = vec![
            syntax_error.feed(Task::Named(StepTask::SyntaxError)),
            unchanged.feed(Task::Named(StepTask::Twin(Files::new()))),
        ];

        for sort in [CheckKind::Lint, CheckKind::Format, CheckKind::Types] {
            if named_step.found.has_check(sort) {
                plan.push(self.plan_fault_of_sort(sort));
            }
        }
        // Any step may run tests that firedrill does not recognise, so every step is tried with bugs.
        if self.failure_mode == FailureMode::VerifierTheater {
            plan.push(self.plan_fault_of_sort(CheckKind::Tests));
        }

        if named_step.path_filter.is_some() {
            let drill = self
                .step_drill(
                    "filter",
                    "The path filter covers every file that the step checks",
                )
                .stimulus("a syntax error in the files that the path filter leaves out")
                .fires(CHECK_FAILS)
                .severity(Severity::Warning);
            plan.push(drill.feed(Task::Named(StepTask::FilteredOutFiles)));
        }
        plan
    }

    /// Plans the fault that one sort of check is there to find, such as a lint error. A miss is only a note, unless the
    /// observation finds what hides the failure, or sees the step run a program of that sort.
    fn plan_fault_of_sort(&self, sort: CheckKind) -> Planned<Task> {
        let stimulus = if sort == CheckKind::Tests {
            "conditions flipped, numbers changed or functions emptied, throughout the source files"
                .to_owned()
        } else {
            format!("{} at the end of the source files", sort.describe_fault())
        };
        let reason = "A syntax error fails any step, so only the sort of fault that the step is meant to find \
                      shows that it checks something.";
        self.drill(
            &format!("fault[{}]", sort.id()),
            &format!("The step fails on {}", sort.describe_fault()),
        )
        .fires(CHECK_FAILS)
        .hazard(sort.hazard())
        .severity(Severity::Note)
        .stimulus(stimulus)
        .reason(reason)
        .feed(Task::Named(StepTask::FaultOfSort(sort)))
    }

    /// Starts a drill that runs the named step.
    fn step_drill(&self, id: &str, name: &str) -> Drill {
        self.drill(id, name)
            .reason("A step that stays green on broken code checks nothing.")
    }

    /// Plans a drill for each check and each aggregate job among the steps that are only read. Those that cannot be
    /// judged are left out.
    fn plan_other_steps(&self) -> Result<Vec<Planned<Task>>> {
        let project_files = self.workspace.checkout.files()?;
        let mut plan = Vec::new();

        // An aggregate job gets one drill, however many steps it has. The named step's job has its drills already.
        let mut seen_jobs = HashSet::new();
        if let Some(named_step) = &self.named_step {
            let step = &named_step.found.step;
            seen_jobs.insert((&step.location.file, &step.job));
        }

        for found in &self.other_steps {
            if found.is_check() {
                if let CheckReading::Decided(observed) = reading::judge_check(found, project_files)
                {
                    plan.push(self.plan_known(&found.step, Question::CanFail, *observed));
                }
                continue;
            }
            let is_new_job = seen_jobs.insert((&found.step.location.file, &found.step.job));
            if is_new_job {
                plan.extend(self.plan_aggregate(found));
            }
        }
        Ok(plan)
    }

    /// Plans the drill for the step's job, if that is an aggregate job and can be judged.
    fn plan_aggregate(&self, found: &FoundStep) -> Option<Planned<Task>> {
        let scenarios = found.service.aggregate_scenarios(&found.step);
        if scenarios.is_empty() {
            return None;
        }
        if let Some(observed) = aggregate::judge(&found.step, &scenarios) {
            return Some(self.plan_known(&found.step, Question::Aggregates, observed));
        }

        // A script is run only if the config names its workflow, or a step of it. This step need not be named, because
        // a job counts as an aggregate only if it runs nothing but commands such as `test` and `echo`.
        let has_script = scenarios
            .iter()
            .any(|scenario| matches!(scenario.result, AggregateResult::NeedsRun(_)));
        if !self.is_configured || !has_script {
            return None;
        }
        let drill = self.question_drill(&found.step, Question::Aggregates);
        Some(drill.feed(Task::Aggregate(Box::new(found.clone()))))
    }

    /// Plans a drill for each check, and for the named step, that asks whether the branch requires it to pass.
    fn plan_requirements(&self, protection: &Protection) -> Vec<Planned<Task>> {
        let checks = self.other_steps.iter().filter(|found| found.is_check());
        let named = self.named_step.as_ref().map(|named_step| &named_step.found);

        let mut plan = Vec::new();
        for found in checks.chain(named) {
            if let Some(observed) = reading::judge_requirement(found, protection) {
                plan.push(self.plan_known(&found.step, Question::IsRequired, observed));
            }
        }
        plan
    }

    /// Plans a drill whose result reading has already given.
    fn plan_known(&self, step: &Step, question: Question, observed: Observed) -> Planned<Task> {
        self.question_drill(step, question).known(observed)
    }

    /// Returns the drill for one question about a step, with an id such as `check[ci.yml/test/pytest]`.
    fn question_drill(&self, step: &Step, question: Question) -> Drill {
        let (id, name) = match question {
            Question::CanFail => ("check", "The check can fail a pull request"),
            Question::Aggregates => ("aggregate", AGGREGATE_DRILL_NAME),
            Question::IsRequired => ("required", "The check must pass before a merge"),
        };
        let file_name = step.location.file.rsplit('/').next().unwrap_or_default();
        let subject = if question == Question::Aggregates || step.name() == step.job {
            step.job.clone()
        } else {
            format!("{}/{}", step.job, step.name())
        };

        self.drill(&format!("{id}[{file_name}/{subject}]"), name)
            .fires(CHECK_FAILS)
            .at(Some(step.location.clone()))
            .severity(Severity::Warning)
            .stimulus("a pull request on which its command fails")
            .reason("A check guards nothing unless its failure keeps the pull request from being merged.")
    }
}

/// Keeps only the drills that found a defect, and of those only the first with each cause.
fn one_defect_per_cause(plan: Vec<Planned<Task>>) -> Vec<Planned<Task>> {
    let mut seen_causes = HashSet::new();
    let mut defects = Vec::new();
    for planned in plan {
        let drill::Step::Known(observed) = &planned.step else {
            continue;
        };
        if observed.observation != Observation::Defect {
            continue;
        }
        let is_new_cause = seen_causes.insert(observed.diagnosis.cause.clone());
        if is_new_cause {
            defects.push(planned);
        }
    }
    defects
}
