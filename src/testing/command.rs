//! A project's test command, and the result of running it once.
//!
//! Commands run in a *worktree*, a throwaway copy of the project.

use std::iter;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::outcomes::{Outcomes, junit};
use crate::host::checkout::Checkout;
use crate::host::process::{Command, Finished, Limits};
use crate::host::site::Call;
use crate::host::worktree::{WorkspaceSettings, Worktree};

/// Everything that is needed to run a project's tests.
pub struct TestCommand {
    /// The name shown on progress bars.
    pub name: String,
    pub checkout: Arc<Checkout>,
    pub settings: WorkspaceSettings,
    pub command: Command,
    /// Runs before `command`. If it fails, the tests are not run.
    pub build: Option<Command>,
    /// The JUnit files that `command` writes, or their folders, from the project's root.
    pub junit: Vec<PathBuf>,
    /// The user's limit on memory, in bytes.
    pub max_memory: Option<u64>,
}

/// A faster command that runs in place of the user's, such as one that stops at the first failure.
#[derive(Clone)]
pub struct QuickCommand {
    pub command: Command,
    /// The extra arguments, variables and folder to run it with.
    pub call: Call,
}

/// One run of the tests, or of the build command if that failed.
pub struct Run {
    pub finished: Finished,
    /// Whether the build command failed, so that no test ran.
    pub build_failed: bool,
    pub outcomes: Outcomes,
}

impl Run {
    /// Reads the tests' outcomes from the command's output and from the text of the JUnit files
    /// that it wrote.
    fn of_tests(finished: Finished, worktree: &Worktree, junit_reports: &[String]) -> Self {
        let root = worktree.root.to_string_lossy();
        let outcomes = Outcomes::read(&finished.output(), &root, junit_reports);
        Self {
            finished,
            build_failed: false,
            outcomes,
        }
    }

    /// Returns the run of a build command that failed, which has no outcomes of tests.
    fn of_failed_build(finished: Finished) -> Self {
        Self {
            finished,
            build_failed: true,
            outcomes: Outcomes::default(),
        }
    }

    /// Whether the command succeeded, and so accepted the code.
    pub fn accepted(&self) -> bool {
        self.finished.succeeded()
    }

    /// Describes how the run ended, in a few words for the user.
    pub fn describe_ending(&self) -> String {
        if self.build_failed {
            format!("the build command: {}", self.finished.ending)
        } else {
            self.finished.ending.to_string()
        }
    }
}

impl QuickCommand {
    /// Runs this command alone, without the user's build command and without reading JUnit files.
    pub fn run(&self, worktree: &Worktree, limits: Limits) -> Result<Run> {
        let finished = worktree.call(&self.command, &self.call, limits)?;
        Ok(Run::of_tests(finished, worktree, &[]))
    }
}

impl TestCommand {
    /// Returns the test command, and then the build command if there is one.
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        iter::once(&self.command).chain(&self.build)
    }

    /// Returns the test, build and setup commands as shell text.
    pub fn command_lines(&self) -> Vec<String> {
        self.commands()
            .chain(&self.settings.setup)
            .map(Command::to_string)
            .collect()
    }

    /// Builds and runs the tests exactly as the user configured them.
    pub fn run(&self, worktree: &Worktree, limits: Limits) -> Result<Run> {
        self.run_with(None, false, worktree, limits)
    }

    /// Builds and runs the tests, with `quick` in place of the test command if it is given.
    ///
    /// With `ask_pytest_for_junit`, any pytest that the command starts writes a JUnit file for us,
    /// unless the user has named JUnit files of their own.
    pub fn run_with(
        &self,
        quick: Option<&QuickCommand>,
        ask_pytest_for_junit: bool,
        worktree: &Worktree,
        limits: Limits,
    ) -> Result<Run> {
        let mut build = None;
        if let Some(build_command) = &self.build {
            let finished = worktree.run(build_command, limits)?;
            if !finished.succeeded() {
                return Ok(Run::of_failed_build(finished));
            }
            build = Some(finished);
        }

        let (command, mut call) = match quick {
            Some(quick) => (&quick.command, quick.call.clone()),
            None => (&self.command, Call::default()),
        };
        let mut junit_paths = self.junit.clone();
        if ask_pytest_for_junit && junit_paths.is_empty() {
            call.variables.push(junit::pytest_variable(worktree));
            junit_paths.push(junit::pytest_report_path(worktree));
        }

        // A report that is there already must not pass for this run's.
        junit::take_reports(worktree, &junit_paths);
        let mut finished = worktree.call(command, &call, limits)?;
        let junit_reports = junit::take_reports(worktree, &junit_paths);

        // Later limits are derived from these figures, and they apply to the build too.
        if let Some(build) = build {
            finished.elapsed += build.elapsed;
            finished.peak_memory = finished.peak_memory.max(build.peak_memory);
            finished.output_bytes = finished.output_bytes.max(build.output_bytes);
        }
        Ok(Run::of_tests(finished, worktree, &junit_reports))
    }

    /// Fails if the run's command could not be started, because then no run of it says anything
    /// about the code.
    pub fn require_started(&self, run: &Run) -> Result<()> {
        let command = match &self.build {
            Some(build) if run.build_failed => build,
            _ => &self.command,
        };
        let ending = &run.finished.ending;
        ensure!(ending.has_started(), "`{command}` {ending}");
        Ok(())
    }
}
