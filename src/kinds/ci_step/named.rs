//! The step that the config names, which is really run, and the things that it can be run on.
//!
//! A *fault* is a change to the files that the step must fail on, and its *twin* is a harmless
//! change that must pass. A *green* run is one that passes.

use std::cell::Cell;
use std::time::Duration;

use anyhow::Result;

use super::files::FoundStep;
use super::service::{FailureEffect, PathFilter, Script, WORKSPACE_PLACEHOLDER};
use crate::hazards::planting::Files;
use crate::host::checkout::Checkout;
use crate::kinds::cases::Case;
use crate::project::scripts::scripts_run_by;
use crate::results::inventory::Item;
use crate::testing::checks::{CheckKind, faults};
use crate::text::shell;

/// The named step, with what its CI service says about it and what its drills have shown so far.
pub struct NamedStep {
    pub found: FoundStep,
    /// The step as a script, or why it cannot be run outside CI.
    pub script: Result<Script, String>,
    /// What happens to a pull request on which the step fails.
    pub route: FailureEffect,
    pub path_filter: Option<PathFilter>,
    /// The faults and twins from the config's `cases` and `claims`.
    pub cases: Vec<Case>,
    /// Whether the step has been seen to fail on a syntax error, and to pass without it.
    pub can_fail: Cell<bool>,
    /// How long its last green run took.
    pub last_green_duration: Cell<Duration>,
    /// How many tests its last green run skipped.
    pub skip_count: Cell<usize>,
    /// The inventory's item for those tests, once it is known what they leave unchecked.
    pub skipped_tests: Cell<Option<Item>>,
}

/// What one drill runs the named step on.
pub enum StepTask {
    /// Files that it must fail on, and their twin, which is tried if it does.
    Fault { fault: Files, twin: Files },
    /// Files that it must pass on. With no files, that is the project as it is.
    Twin(Files),
    /// Source files that do not parse. This shows that the step can fail, and no more.
    SyntaxError,
    /// The fault that one sort of check is there to find, such as a lint error for a linter.
    FaultOfSort(CheckKind),
    /// A syntax error in the source files that its path filter leaves out.
    FilteredOutFiles,
}

impl NamedStep {
    pub fn new(found: FoundStep, cases: Vec<Case>) -> Self {
        Self {
            script: found.service.script(&found.step),
            route: found.service.route(&found.step),
            path_filter: found.service.path_filter(&found.step),
            found,
            cases,
            can_fail: Cell::default(),
            last_green_duration: Cell::default(),
            skip_count: Cell::default(),
            skipped_tests: Cell::default(),
        }
    }

    /// Whether the step belongs to a job that only reports the results of other jobs.
    pub fn is_aggregate(&self) -> bool {
        !self
            .found
            .service
            .aggregate_scenarios(&self.found.step)
            .is_empty()
    }

    /// Whether a change to this path gets past the path filter.
    pub fn is_started_by(&self, path: &str) -> bool {
        self.path_filter
            .as_ref()
            .is_none_or(|filter| (filter.admits)(path))
    }

    /// Returns source files to seed with a fault: those in one of `languages` (or in any, if it is
    /// empty) that are wanted. The scripts that the step itself runs are left out, or their crash
    /// would look as if the step had found the fault. The files are returned unchanged.
    pub fn source_files(
        &self,
        checkout: &Checkout,
        languages: &[&str],
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Files> {
        let commands = match &self.script {
            Ok(script) => script.text.replace(WORKSPACE_PLACEHOLDER, "."),
            Err(_) => String::new(),
        };
        let step_scripts = scripts_run_by(&commands);
        faults::sources(checkout, |path| {
            faults::is_source(path, languages)
                && is_wanted(path)
                && step_scripts.iter().all(|script| script != path)
        })
    }

    /// Whether the path is a shell script that the step's commands name. It may then be a test, which is run by a program
    /// that firedrill does not know.
    pub fn may_run_as_test(&self, path: &str) -> bool {
        path.ends_with(".sh")
            && shell::words(&self.found.step.commands)
                .iter()
                .any(|word| word.trim_start_matches("./") == path)
    }
}
