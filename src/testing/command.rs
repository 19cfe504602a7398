//! A project's test command, and one run of it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::outcomes::{Outcomes, junit};
use crate::host::checkout::Checkout;
use crate::host::process::{Command, Finished, Limits};
use crate::host::site::Call;
use crate::host::worktree::{WorkspaceSettings, Worktree};

/// All that it takes to run a project's tests.
pub struct TestCommand {
    /// What progress bars call it.
    pub name: String,
    pub checkout: Arc<Checkout>,
    pub settings: WorkspaceSettings,
    pub command: Command,
    /// Runs first. Code that fails it was not tested.
    pub build: Option<Command>,
    /// The JUnit files that it writes, or their folders, from the root.
    pub junit: Vec<PathBuf>,
    pub max_memory: Option<u64>,
}

/// A command that a shortcut runs in the verifier's place.
#[derive(Clone)]
pub struct QuickCommand {
    pub command: Command,
    pub call: Call,
}

/// The build command's run if that failed, and otherwise the verifier's.
pub struct Run {
    pub finished: Finished,
    pub in_build: bool,
    pub outcomes: Outcomes,
}

impl Run {
    fn of(finished: Finished, worktree: &Worktree, junit_files: &[String]) -> Self {
        let outcomes = Outcomes::read(
            &finished.output(),
            &worktree.root.to_string_lossy(),
            junit_files,
        );
        Self {
            finished,
            in_build: false,
            outcomes,
        }
    }

    pub fn accepted(&self) -> bool {
        self.finished.succeeded()
    }

    /// How the run ended, in a few words.
    pub fn ending(&self) -> String {
        format!(
            "{}{}",
            if self.in_build {
                "the build command: "
            } else {
                ""
            },
            self.finished.ending
        )
    }
}

impl QuickCommand {
    pub fn run(&self, worktree: &Worktree, limits: Limits) -> Result<Run> {
        Ok(Run::of(
            worktree.call(&self.command, &self.call, limits)?,
            worktree,
            &[],
        ))
    }
}

impl TestCommand {
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        [&self.command].into_iter().chain(&self.build)
    }

    pub fn run(&self, worktree: &Worktree, limits: Limits) -> Result<Run> {
        self.run_as(None, false, worktree, limits)
    }

    /// `quick` takes the command's place. With `asks_pytest`, any pytest that it starts writes a JUnit file for us.
    pub fn run_as(
        &self,
        quick: Option<&QuickCommand>,
        asks_pytest: bool,
        worktree: &Worktree,
        limits: Limits,
    ) -> Result<Run> {
        let built = self
            .build
            .as_ref()
            .map(|build| worktree.run(build, limits))
            .transpose()?;
        if let Some(finished) = built.as_ref().filter(|built| !built.succeeded()) {
            return Ok(Run {
                finished: finished.clone(),
                in_build: true,
                outcomes: Outcomes::default(),
            });
        }
        let (command, mut call) = quick.map_or((&self.command, Call::default()), |quick| {
            (&quick.command, quick.call.clone())
        });
        let mut places = self.junit.clone();
        if asks_pytest && places.is_empty() {
            call.variables.push(junit::asking_pytest(worktree));
            places.push(junit::of_pytest(worktree));
        }
        junit::take(worktree, &places);
        let mut finished = worktree.call(command, &call, limits)?;
        if let Some(built) = built {
            finished.elapsed += built.elapsed;
            finished.peak_memory = finished.peak_memory.max(built.peak_memory);
            finished.output_bytes = finished.output_bytes.max(built.output_bytes);
        }
        Ok(Run::of(finished, worktree, &junit::take(worktree, &places)))
    }

    /// An error if the command is not there at all, because then no run of it says anything.
    pub fn require_started(&self, run: &Run) -> Result<()> {
        let command = self
            .build
            .as_ref()
            .filter(|_| run.in_build)
            .unwrap_or(&self.command);
        ensure!(
            run.finished.ending.has_started(),
            "`{command}` {}",
            run.finished.ending
        );
        Ok(())
    }
}
