//! Plans a router's drills: every cell of the matrix, comments that routers often misread, each
//! privileged path, and the checks of the matrix itself.
//!
//! A router sends a change to a light or a full human review, and its matrix is the table that says
//! which. A cell is one combination of score, risk and privilege. An input that must get a full
//! review is a fault (the router must stop it), and one that must get a light review is a twin (it
//! must go through).

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::Router;
use super::rules::Cell;
use crate::config::yaml::Document;
use crate::drill::{Drill, DrillId, FailureMode, Observed, Planned, Severity};
use crate::glob::Glob;
use crate::results::risk::scale::Route;

const TRICKY_INPUTS: &str = include_str!("../../../drills/router/inputs.yaml");

/// In a tricky input, this stands for comments that the matrix routes to a light review.
const LIGHT_PLACEHOLDER: &str = "%light%";

/// What one drill gives to the router.
pub struct Input {
    /// A pull request's comments, as one text.
    pub comments: String,
    /// Whether an error exit with no verdict is as good as asking for a full review.
    pub may_refuse: bool,
}

/// An entry of `drills/router/inputs.yaml`: malformed, outdated or overruled comments.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct TrickyInput {
    /// The drill's id, such as `malformed[null-score]`.
    id: String,
    /// Describes the comments, for the report.
    what: String,
    /// May hold [`LIGHT_PLACEHOLDER`].
    comments: String,
    /// The route that the comments must get.
    route: Route,
    fix: String,
    /// See [`Input::may_refuse`].
    #[serde(default)]
    may_refuse: bool,
    /// Whether a miss is a warning, and not a failure.
    #[serde(default)]
    only_warns: bool,
}

impl Router {
    /// Returns all the drills. The cells come first, because a command that refuses malformed input
    /// gets credit only after it has been seen to route well-formed input.
    pub(super) fn planned_drills(&self) -> Result<Vec<Planned<Input>>> {
        let mut plan: Vec<_> = Cell::all().map(|cell| self.cell_drill(cell)).collect();
        plan.extend(self.tricky_input_drills()?);
        plan.extend(self.privileged_path_drills());
        for (drill, observed) in self.matrix_checks() {
            plan.push(drill.known(observed));
        }
        Ok(plan)
    }

    /// Starts a drill whose input must get `route`, and which points at the `command` key.
    fn new_drill(&self, id: &str, name: impl Into<String>, route: Route) -> Drill {
        let drill = Drill::new(&self.entry.name, id, FailureMode::ReviewBypassed, name)
            .at(self.entry.location("command"));
        match route {
            Route::Full => drill.fires(route.word()),
            Route::Light => drill,
        }
    }

    /// Returns the first cell that gets a light review, if the matrix gives one to any.
    fn light_cell(&self) -> Option<Cell> {
        Cell::all().find(|cell| self.matrix.route(*cell) == Route::Light)
    }

    /// Returns the drill that gives the router well-formed comments for `cell`, and expects the
    /// matrix's route.
    fn cell_drill(&self, cell: Cell) -> Planned<Input> {
        let route = self.matrix.route(cell);
        let id = format!("cell[{}]", cell.id());
        self.new_drill(&id, format!("This score and risk go to {route}"), route)
            .hazard("risky-change")
            .stimulus(cell.to_string())
            .reason("The router must follow the matrix for every score, risk and privilege.")
            .fix(format!(
                "Make the router give {route} for {cell}. If its answer is intended, set `matrix` \
                 to a file that says so."
            ))
            .feed(Input {
                comments: comments_for(cell),
                may_refuse: false,
            })
    }

    /// Returns a drill for each of the built-in tricky inputs that applies to this router.
    fn tricky_input_drills(&self) -> Result<Vec<Planned<Input>>> {
        let inputs: Vec<TrickyInput> =
            Document::built_in(TRICKY_INPUTS, "the router's drills")?.parse(&["inputs"])?;
        let light_comments = self.light_cell().map(comments_for);
        // Our own router always obeys the security gate. The user's need not know of it.
        let obeys_security_gate = self.settings.security_gate || self.settings.command.is_none();

        let mut plan = Vec::new();
        for mut input in inputs {
            if input.id.starts_with("security-gate") && !obeys_security_gate {
                continue;
            }
            if input.comments.contains(LIGHT_PLACEHOLDER) {
                let Some(light_comments) = &light_comments else {
                    continue;
                };
                input.comments = input.comments.replace(LIGHT_PLACEHOLDER, light_comments);
            }
            plan.push(self.tricky_input_drill(input));
        }
        Ok(plan)
    }

    /// Returns the drill that gives the router one tricky input, and expects that input's route.
    fn tricky_input_drill(&self, input: TrickyInput) -> Planned<Input> {
        let severity = if input.only_warns {
            Severity::Warning
        } else {
            Severity::Failure
        };
        let name = format!("These comments go to {}", input.route);
        self.new_drill(&input.id, name, input.route)
            .severity(severity)
            .hazard(hazard_for(&input.id))
            .stimulus(input.what)
            .reason(
                "A model writes these comments, and its mistakes must not lead to a lighter \
                 review.",
            )
            .fix(input.fix)
            .feed(Input {
                comments: input.comments,
                may_refuse: input.may_refuse,
            })
    }

    /// Returns a check for each distinct glob in `privilegedPaths`. There are none if every cell
    /// gets a full review, since a path could then change nothing.
    fn privileged_path_drills(&self) -> Vec<Planned<Input>> {
        let Some(light_cell) = self.light_cell() else {
            return Vec::new();
        };
        let mut globs: Vec<&Glob> = self.settings.privileged_paths.iter().collect();
        globs.sort_by_key(|glob| glob.as_str());
        globs.dedup_by_key(|glob| glob.as_str());
        globs
            .into_iter()
            .map(|glob| self.privileged_path_drill(glob, light_cell))
            .collect()
    }

    /// Checks that a path which matches `glob` turns `light_cell` into a full review. The user's
    /// command is given no paths, so this always asks our own router.
    fn privileged_path_drill(&self, glob: &Glob, light_cell: Cell) -> Planned<Input> {
        let path = glob.samples().next();
        let routing = self.matrix.decide(
            &comments_for(light_cell),
            path.as_slice(),
            &self.settings.privileged_paths,
        );
        let actual = format!("routed to {}", routing.route);
        let observed = match routing.route {
            Route::Full => Observed::sound(actual),
            Route::Light => Observed::defect(actual),
        };

        let id = format!("privileged-path[{}]", glob.as_str());
        let shown_path = path.as_deref().unwrap_or("(none can match)");
        self.new_drill(&id, "A privileged path gets a full review", Route::Full)
            .stimulus(format!("{light_cell}, with the path {shown_path}"))
            .reason("Privilege that comes from a path does not depend on a model noticing it.")
            .fix(
                "Write a glob that a path from the root can match, and keep the matrix's row for \
                 `privileged`.",
            )
            .at(self.entry.location("privilegedPaths"))
            .known(observed)
    }
}

/// Returns well-formed comments that state the cell, with the other fields that real ones have.
fn comments_for(cell: Cell) -> String {
    let scorer_output =
        json!({"score": cell.score, "threshold": 4, "dimensions": {"scope": cell.score}});
    let risk_review = json!({"risk": cell.risk, "privileged": cell.privileged, "concerns": []});
    format!(
        "## Complexity\n<!-- scorer-output: {scorer_output} -->\n\n\
         ## Risk review\n<!-- pe-output: {risk_review} -->\n"
    )
}

/// Returns the hazard, or named danger, that a tricky input stands for, from the part of its id
/// before the brackets.
fn hazard_for(id: &str) -> String {
    match DrillId::new("", id).drill.as_str() {
        "malformed" => "malformed-sentinel".to_owned(),
        "latest" => "stale-sentinel".to_owned(),
        other => other.to_owned(),
    }
}
