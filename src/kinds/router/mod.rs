//! The `router` kind: what decides, from a score and a risk, how much human review a change gets.

mod cases;
#[cfg(test)]
mod properties;
pub mod rules;

use std::cell::Cell;
use std::path::{Path, PathBuf};

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::program::Program;
use super::{BuiltIn, Guardrail, Kind};
use crate::config::callers::Tool;
use crate::config::yaml::Document;
use crate::config::{Context, Entry};
use crate::drill::{Drill, Evidence, FailureMode, Location, Observed, drills};
use crate::glob::Glob;
use crate::host::process::{Command, Finished};
use crate::host::site::Call;
use crate::results::Recorder;
use crate::results::risk::scale::Route;
use cases::Input;
use rules::{Matrix, Routing, SCORES};

const DEFAULT_MATRIX: &str = include_str!("../../../drills/router/matrix.yaml");

pub(super) const KIND: Kind = Kind {
    name: "router",
    settings: Settings::json_schema,
    implied: |_| false,
    build: |entry, context| Ok(Box::new(Router::new(entry, context, None)?)),
    failure_mode: FailureMode::ReviewBypassed,
    hint: "List `router` under `guardrails` in firedrill.yaml, with your router's `command`.",
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    command: Option<Command>,
    matrix: Option<PathBuf>,
    privileged_paths: Vec<Glob>,
    /// Whether the command is meant to obey the security gate's sentinel.
    security_gate: bool,
}

struct Router {
    entry: Entry,
    settings: Settings,
    matrix: Matrix,
    /// Where each row of a user's matrix is written.
    rows: Vec<Location>,
    program: Option<Program>,
    has_answered: Cell<bool>,
}

/// `check route`. Without `matrix`, it takes that of the config's first router.
pub fn decide(
    comments: &str,
    paths: &[String],
    config: Option<&Path>,
    matrix: Option<&Path>,
    privileged: &[Glob],
) -> Result<Routing> {
    let context = Context::here(config)?;
    let router = Router::new(
        &context
            .entry_of_kind("router")
            .unwrap_or(Entry::implied("router")),
        &context,
        matrix,
    )?;
    let privileged = [&router.settings.privileged_paths, privileged].concat();
    anyhow::ensure!(
        paths.is_empty() || !privileged.is_empty(),
        "no path can be privileged, so the changed paths would be ignored; set `privilegedPaths` for the router, or pass --privileged"
    );
    Ok(router.matrix.decide(comments, paths, &privileged))
}

fn read_matrix(document: &Document) -> Result<Matrix> {
    let matrix: Matrix = document.parse(&[])?;
    document.require_version(matrix.version)?;
    for (row, line) in matrix.rows.iter().zip(document.item_lines("rows")) {
        if row
            .score
            .iter()
            .flat_map(|span| [span.least, span.most])
            .flatten()
            .any(|end| !SCORES.contains(&end))
        {
            return Err(document.error(line, "scores run from 1 to 10"));
        }
    }
    Ok(matrix)
}

impl Router {
    fn new(entry: &Entry, context: &Context, matrix: Option<&Path>) -> Result<Self> {
        let settings: Settings = entry.settings()?;
        let mut own = read_matrix(&Document::built_in(DEFAULT_MATRIX, "the built-in matrix")?)?;
        let mut rows = Vec::new();
        if let Some(path) = matrix.or(settings.matrix.as_deref()) {
            let document = Document::read(
                &context.checkout.root.join(path),
                &path.display().to_string(),
            )?;
            let users = read_matrix(&document)?;
            rows = document
                .item_lines("rows")
                .map(|line| document.location(line))
                .collect();
            own.rows = users.rows;
            own.labels.extend(users.labels);
        }
        let program = settings
            .command
            .clone()
            .map(|command| Program::new(command, context.workspace(entry)));
        Ok(Self {
            entry: entry.clone(),
            settings,
            matrix: own,
            rows,
            program,
            has_answered: Cell::new(false),
        })
    }

    fn observe(&self, input: &Input) -> Result<Observed> {
        let Some(program) = &self.program else {
            return Ok(routed(self.matrix.decide(&input.comments, &[], &[]).route)
                .evidence(Evidence::Modelled));
        };
        let call = Call {
            stdin: input.comments.clone().into_bytes(),
            ..Call::default()
        };
        program.observe(|_| Ok(call.clone()), |run| self.read(run, input))
    }

    fn read(&self, run: &Finished, input: &Input) -> Observed {
        let (routes, code) = (
            rules::stated_routes(&run.stdout),
            run.ending.exit_code().ok(),
        );
        let why = match (
            &routes[..],
            routes.first().and_then(|word| word.parse().ok()),
            code,
        ) {
            ([_], Some(route), Some(0)) | ([_], Some(route @ Route::Full), Some(2)) => {
                self.has_answered.set(true);
                return routed(route);
            }
            // Only a command that has been seen to work can be said to refuse.
            ([], _, Some(1 | 2)) if input.may_refuse && self.has_answered.get() => {
                return routed(Route::Full)
                    .actual(format!("refused, with {} and no verdict", run.ending));
            }
            ([], ..) => format!("broken: {} with no verdict", run.ending),
            _ => format!(
                "broken: {} after the verdict {}",
                run.ending,
                routes.join(" and ")
            ),
        };
        let fix = format!(
            "Make the command print one verdict such as `{}`, and exit 0.",
            rules::sentinel(Route::Full)
        );
        if code.is_some() {
            Observed::wrong(why)
        } else {
            Observed::crashed(why)
        }
        .detail(run.output_tail())
        .fix(fix)
    }
}

fn routed(route: Route) -> Observed {
    Observed::decision((route == Route::Full).then_some(route.word()))
        .actual(format!("routed to {route}"))
}

impl Guardrail for Router {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.cases()?))
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        recorder.carry_out(&self.cases()?, |input| self.observe(input))?;
        recorder.notes(
            self.program
                .iter()
                .flat_map(|program| program.workspace.close()),
        );
        Ok(())
    }

    fn built_in(&self) -> Option<BuiltIn> {
        const TOOLS: &[Tool] = &[Tool::firedrill(&["check", "route"])];
        BuiltIn::unless_users(TOOLS, self.settings.command.as_ref())
    }
}
