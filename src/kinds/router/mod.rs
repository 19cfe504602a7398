//! The `router` kind: a program that chooses a light or a full human review for a change.
//!
//! A router reads a pull request's comments, in which other tools have left a complexity score and
//! a risk review. A *matrix* says which route each combination must get. The drills give the user's
//! command every combination, and malformed comments too. Without a command they drill our own
//! router, `check route`.

mod matrix_checks;
mod matrix_file;
mod plan;
#[cfg(any(test, feature = "fuzzing"))]
pub mod properties;
pub mod rules;
mod run_reader;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::program::Program;
use super::{BuiltIn, Guardrail, Kind};
use crate::config::callers::Tool;
use crate::config::{Context, Entry};
use crate::drill::{Drill, Evidence, FailureMode, Location, Observed, drills};
use crate::glob::Glob;
use crate::host::process::Command;
use crate::host::site::Call;
use crate::results::Recorder;
use matrix_file::load_matrix;
use plan::Input;
use rules::{Matrix, Routing};
use run_reader::{RunReader, routed_to};

pub(super) const KIND: Kind = Kind {
    name: "router",
    settings: Settings::json_schema,
    is_implied: |_| false,
    build: |entry, context| Ok(Box::new(Router::new(entry, context, None)?)),
    failure_mode: FailureMode::ReviewBypassed,
    hint: "List `router` under `guardrails` in firedrill.yaml, with your router's `command`.",
};

/// A router, which chooses how much human review a change gets from its score and its risk.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    /// A program that reads a pull request's comments on stdin and prints a verdict sentinel
    /// (default: `firedrill check route` is drilled).
    command: Option<Command>,
    /// A YAML file that gives the route for each score, risk and privilege (default: the built-in
    /// matrix).
    matrix: Option<PathBuf>,
    /// Globs for the paths that make a change privileged in `check route` (default: none).
    privileged_paths: Vec<Glob>,
    /// Whether `command` must obey the sentinel `<!-- security-gate: true -->` (default: `false`).
    security_gate: bool,
}

/// A configured router, with the matrix that it must follow.
struct Router {
    entry: Entry,
    settings: Settings,
    matrix: Matrix,
    /// Where each row of the matrix is written. It is empty for the built-in matrix.
    row_locations: Vec<Location>,
    /// The user's command, or `None` if our own router is drilled.
    program: Option<Program>,
    run_reader: RunReader,
}

/// Routes one change, for `check route`, with the settings of the config's first router.
///
/// `paths` are the files that changed. `matrix` replaces the configured matrix, and `privileged`
/// adds to the configured `privilegedPaths`.
pub fn decide(
    comments: &str,
    paths: &[String],
    config: Option<&Path>,
    matrix: Option<&Path>,
    privileged: &[Glob],
) -> Result<Routing> {
    let context = Context::open_current_folder(config)?;
    let entry = context
        .entry_of_kind("router")
        .unwrap_or(Entry::implied("router"));
    let router = Router::new(&entry, &context, matrix)?;

    let privileged = [&router.settings.privileged_paths, privileged].concat();
    ensure!(
        paths.is_empty() || !privileged.is_empty(),
        "no path can be privileged, so the changed paths would be ignored; set `privilegedPaths` \
         for the router, or pass --privileged"
    );
    Ok(router.matrix.decide(comments, paths, &privileged))
}

impl Router {
    /// Builds the router from its entry in the config, and loads its matrix. `matrix_override`
    /// takes the place of its `matrix` key.
    fn new(entry: &Entry, context: &Context, matrix_override: Option<&Path>) -> Result<Self> {
        let settings: Settings = entry.settings()?;
        let matrix_path = matrix_override.or(settings.matrix.as_deref());
        let (matrix, row_locations) = load_matrix(matrix_path, &context.checkout.root)?;
        let program = settings
            .command
            .clone()
            .map(|command| Program::new(command, context.workspace(entry)));

        Ok(Self {
            entry: entry.clone(),
            settings,
            matrix,
            row_locations,
            program,
            run_reader: RunReader::default(),
        })
    }

    /// Gives the input to the user's command, or else to our own router, and reports the route.
    fn observe(&self, input: &Input) -> Result<Observed> {
        let Some(program) = &self.program else {
            let routing = self.matrix.decide(&input.comments, &[], &[]);
            return Ok(routed_to(routing.route).evidence(Evidence::Modelled));
        };
        let call = Call {
            stdin: input.comments.clone().into_bytes(),
            ..Call::default()
        };
        program.observe(|_| Ok(call.clone()), |run| self.run_reader.read(run, input))
    }
}

impl Guardrail for Router {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.planned_drills()?))
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        recorder.carry_out(&self.planned_drills()?, |input| self.observe(input))?;
        if let Some(program) = &self.program {
            recorder.notes(program.workspace.close());
        }
        Ok(())
    }

    fn built_in(&self) -> Option<BuiltIn> {
        const TOOLS: &[Tool] = &[Tool::firedrill(&["check", "route"])];
        BuiltIn::unless_replaced_by(TOOLS, self.settings.command.as_ref())
    }
}
