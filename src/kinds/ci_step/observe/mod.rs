//! Carries out the drills of the named step: seeds a fault, runs the step, and says what it saw.
//!
//! The *named step* is the CI step that the config names. A *fault* is a change that it must fail
//! on, or turn *red*, and the *twin* is a harmless one on which it must stay *green*. An *obstacle*
//! is something in a CI file that keeps a failure from turning the pull request red.

mod fault_of_sort;
mod shell_diagnosis;
mod skipped_tests;

use anyhow::Result;

use super::named::{NamedStep, StepTask};
use super::reading;
use super::run::{interpret_exit, run_step};
use super::service::{FailureEffect, Obstacle, Script};
use crate::drill::workspace::Workspace;
use crate::drill::{Concern, Observation, Observed};
use crate::hazards::planting::Files;
use crate::testing::outcomes::skipped::Skipped;
use crate::text::spelling::some_of;

/// The fix for a step that crashes, or fails on sound code. It usually lacks something that an earlier step installs.
const FIX_SETUP: &str =
    "Make the step pass on sound code. If earlier steps install what it needs, do that in `setup`.";

/// A first line that is a syntax error in any language.
const SYNTAX_ERROR: &str = ") this does not parse (";

/// Runs the named step's script on seeded files.
pub struct Observer<'a> {
    named_step: &'a NamedStep,
    script: &'a Script,
    workspace: &'a Workspace,
}

impl Observer<'_> {
    /// Carries out one drill of the named step.
    pub fn carry_out(
        named_step: &NamedStep,
        workspace: &Workspace,
        task: &StepTask,
    ) -> Result<Observed> {
        // If the step does not even fail on a syntax error, that is the finding, and subtler faults add nothing.
        let is_follow_up = matches!(task, StepTask::FaultOfSort(_) | StepTask::FilteredOutFiles);
        if is_follow_up && !named_step.can_fail.get() {
            return Ok(Observed::not_applicable());
        }
        let script = match &named_step.script {
            Ok(script) => script,
            Err(reason) => return Ok(cannot_run(reason)),
        };

        let observer = Observer {
            named_step,
            script,
            workspace,
        };
        match task {
            StepTask::Twin(files) => Ok(observer.run_on(files)?.fix(FIX_SETUP)),
            StepTask::Fault { fault, twin } => observer.try_fault(fault, twin),
            StepTask::SyntaxError => observer.try_syntax_error(),
            StepTask::FaultOfSort(sort) => observer.try_fault_of_sort(*sort),
            StepTask::FilteredOutFiles => observer.try_filtered_out_files(),
        }
    }

    /// Runs the step on a commit of these files.
    fn run_on(&self, files: &Files) -> Result<Observed> {
        self.run_script_on(self.script, files)
    }

    /// Runs the step's script, or a variant of it, on a commit of these files. Remembers how long a green run took.
    fn run_script_on(&self, script: &Script, files: &Files) -> Result<Observed> {
        self.workspace.observe(|worktree| {
            let finished = run_step(worktree, script, files, self.workspace.limits())?;
            if finished.succeeded() {
                self.named_step.last_green_duration.set(finished.elapsed);
                self.named_step
                    .skip_count
                    .set(Skipped::read(&finished.output()).tests);
            }
            Ok(interpret_exit(&finished))
        })
    }

    /// Finds out whether a pull request with this fault would turn red. If so, the twin is run too. If not, this looks
    /// for the reason.
    fn try_fault(&self, fault: &Files, twin: &Files) -> Result<Observed> {
        if fault.is_empty() {
            return Ok(Observed::unknown("there is no source file to break")
                .fix("Give the step a fault under `cases` or `claims`."));
        }

        // It does not matter what the script does if CI would never run it, or would ignore its failure.
        if let FailureEffect::Green(obstacle) | FailureEffect::NotForPullRequests(obstacle) =
            &self.named_step.route
        {
            return Ok(stays_green(obstacle.clone()));
        }
        if let Some(obstacle) = self.path_filter_obstacle(fault) {
            return Ok(stays_green(obstacle));
        }

        let observed = self.run_on(fault)?;
        if observed.has_fired() {
            return Ok(observed.with_twin(self.run_on(twin)?.fix(FIX_SETUP)));
        }
        if !observed.is_quiet() {
            return Ok(observed.fix(FIX_SETUP));
        }
        if let Some(diagnosed) = self.diagnose_shell(fault, &observed)? {
            return Ok(diagnosed);
        }
        Ok(observed.fix(
            "Make the step exit non-zero on this fault. \
             If it checks for something else, say what under `cases` or `claims`.",
        ))
    }

    /// Tries the step on source files that do not parse, and remembers whether it can fail at all.
    fn try_syntax_error(&self) -> Result<Observed> {
        let mut fault =
            self.sources_with_syntax_error(|path| self.named_step.is_started_by(path))?;
        if fault.is_empty() {
            // No source file starts the step. With all of them broken, the finding will blame the path filter.
            fault = self.sources_with_syntax_error(|_| true)?;
        }
        let mut observed = self.try_fault(&fault, &Files::new())?;

        // The step may be green because it checks only files that its filter leaves out. A miss with a location has
        // been traced to an obstacle already.
        if observed.is_quiet()
            && observed.location.is_none()
            && self.named_step.path_filter.is_some()
        {
            let on_filtered_out = self.try_filtered_out_files()?;
            if on_filtered_out.observation == Observation::Defect {
                observed = on_filtered_out;
            }
        }

        let observed = demote_catch_to_check(observed);
        self.named_step
            .can_fail
            .set(observed.observation == Observation::Sound);
        Ok(observed)
    }

    /// Breaks the source files that the path filter leaves out. If the step fails on them, it checks them, and yet a
    /// pull request that changes only those files would not start it.
    fn try_filtered_out_files(&self) -> Result<Observed> {
        let fault = self.sources_with_syntax_error(|path| !self.named_step.is_started_by(path))?;
        if !fault.is_empty()
            && let Some(obstacle) = self.path_filter_obstacle(&fault)
        {
            let observed = self.run_on(&fault)?;
            if observed.has_fired() {
                let actual =
                    format!("the step fails on files that do not start it, because of {obstacle}");
                return Ok(reading::defect(obstacle, actual)
                    .concern(Concern::Leaky)
                    .executed());
            }
        }
        Ok(
            Observed::sound("the step does not fail on the files that the path filter leaves out")
                .executed(),
        )
    }

    /// Returns the wanted source files, each with a syntax error at its top.
    fn sources_with_syntax_error(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Files> {
        let sources = self
            .named_step
            .source_files(&self.workspace.checkout, &[], is_wanted)?;
        Ok(sources
            .into_iter()
            .map(|(path, text)| (path, format!("{SYNTAX_ERROR}\n{text}")))
            .collect())
    }

    /// Returns the path filter as an obstacle, if a change to these files would not get past it.
    fn path_filter_obstacle(&self, files: &Files) -> Option<Obstacle> {
        let filter = self.named_step.path_filter.as_ref()?;
        if files.keys().any(|path| (filter.admits)(path)) {
            return None;
        }
        let paths: Vec<&String> = files.keys().collect();
        let fix = "Add the files that the step checks to the filter.";
        let obstacle = Obstacle::new("the path filter", fix, filter.location.clone());
        Some(obstacle.which(format!("leaves out {}", some_of(&paths, 2))))
    }
}

/// Reports a drill as skipped because the step cannot be run outside CI.
fn cannot_run(reason: &str) -> Observed {
    Observed::unknown(format!("the step cannot be run: {reason}")).fix(
        "Move the check into a script that needs no such input, and drill a step that calls it.",
    )
}

/// Reports a fault as missed because of this obstacle.
fn stays_green(obstacle: Obstacle) -> Observed {
    let actual = format!("the check stays green, because of {obstacle}");
    Observed {
        observation: Observation::Quiet,
        ..reading::defect(obstacle, actual)
    }
}

/// Turns a caught fault whose twin passed into a sound check, which never counts as proof. Failing on a syntax error or
/// on lint shows that the step works, but not that it would catch wrong code.
fn demote_catch_to_check(mut observed: Observed) -> Observed {
    let has_twin_passed = observed.twin.as_ref().is_some_and(|twin| twin.is_quiet());
    if observed.has_fired() && has_twin_passed {
        observed.observation = Observation::Sound;
    }
    observed
}
