//! A router's drills: every cell, inputs that are known to fail open, and the matrix itself.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::rules::Cell;
use super::{Router, routed};
use crate::config::yaml::Document;
use crate::drill::{Case, Drill, FailureMode, Observation, Observed, Stake, Step};
use crate::results::risk::scale::{Risk, Route};
use crate::text::spelling::{count, some_of};

const INPUTS: &str = include_str!("../../../drills/router/inputs.yaml");

pub struct Input {
    pub comments: String,
    /// An error exit with no verdict counts as failing closed.
    pub may_refuse: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Written {
    id: String,
    what: String,
    /// `%light%` stands for the sentinels of a cell that the matrix routes lightly.
    comments: String,
    route: Route,
    fix: String,
    #[serde(default)]
    may_refuse: bool,
    #[serde(default)]
    only_warns: bool,
}

fn comments(cell: Cell) -> String {
    let scored = json!({"score": cell.score, "threshold": 4, "dimensions": {"scope": cell.score}});
    let assessed = json!({"risk": cell.risk, "privileged": cell.privileged, "concerns": []});
    format!("## Complexity\n<!-- scorer-output: {scored} -->\n\n## Risk review\n<!-- pe-output: {assessed} -->\n")
}

fn id(cell: Cell) -> String {
    format!("{}-{}{}", cell.score, cell.risk, if cell.privileged { "-privileged" } else { "" })
}

fn listed(cells: &[Cell]) -> String {
    format!("{}: {}", count(cells.len(), "cell"), some_of(&cells.iter().copied().map(id).collect::<Vec<_>>(), 6))
}

impl Router {
    fn drill(&self, id: &str, name: impl Into<String>, route: Route) -> Drill {
        let drill =
            Drill::new(&self.entry.name, id, FailureMode::ReviewBypassed, name).at(self.entry.location("command"));
        if route == Route::Full { drill.fires(route.word()) } else { drill }
    }

    fn light_cell(&self) -> Option<Cell> {
        Cell::all().find(|cell| self.matrix.route(*cell) == Route::Light)
    }

    pub(super) fn cells(&self) -> Vec<Case<Input>> {
        let case = |cell: Cell| {
            let route = self.matrix.route(cell);
            let drill = (self.drill(&format!("cell[{}]", id(cell)), format!("This cell goes to {route}"), route))
                .stimulus(cell.to_string())
                .reason("The router must do what the matrix says, in every cell.")
                .fix(format!(
                    "Make the router give {route} for {cell}, or name your own `matrix` if its rule is meant."
                ));
            Case { drill, step: Step::Feed(Input { comments: comments(cell), may_refuse: false }) }
        };
        Cell::all().map(case).collect()
    }

    pub(super) fn written_inputs(&self) -> Result<Vec<Case<Input>>> {
        let document = Document::built_in(INPUTS, "the router's drills")?;
        let light = self.light_cell().map(comments);
        let has_gate = self.settings.security_gate || self.settings.command.is_none();
        let applies = |input: &Written| {
            (has_gate || !input.id.starts_with("security-gate"))
                && (light.is_some() || !input.comments.contains("%light%"))
        };
        let case = |input: Written| {
            let drill = (self.drill(&input.id, format!("Such input goes to {}", input.route), input.route))
                .stake(if input.only_warns { Stake::Warning } else { Stake::Failure })
                .stimulus(input.what)
                .reason("A model writes these comments, and a slip of its must not lighten the review.")
                .fix(input.fix);
            let comments = input.comments.replace("%light%", light.as_deref().unwrap_or_default());
            Case { drill, step: Step::Feed(Input { comments, may_refuse: input.may_refuse }) }
        };
        Ok(document.parse::<Vec<Written>>(&["inputs"])?.into_iter().filter(applies).map(case).collect())
    }

    /// A command is given no paths, so these are drilled against `check route`.
    pub(super) fn privileged_paths(&self) -> Vec<Case<Input>> {
        let Some(light) = self.light_cell() else { return Vec::new() };
        let mut globs: Vec<_> = self.settings.privileged_paths.iter().collect();
        globs.sort_by_key(|glob| glob.as_str());
        globs.dedup_by_key(|glob| glob.as_str());
        let case = |glob: &crate::glob::Glob| {
            let paths = Vec::from_iter(glob.samples().next());
            let drill = (self.drill(
                &format!("privileged-path[{}]", glob.as_str()),
                "A privileged path gets a full review",
                Route::Full,
            ))
            .stimulus(format!("{light}, with the path {}", paths.first().map_or("(none can match)", String::as_str)))
            .reason("Privilege that comes from a path does not depend on a model noticing it.")
            .fix("Write a glob that a path from the root can match, and keep the matrix's row for `privileged`.")
            .at(self.entry.location("privilegedPaths"));
            Case {
                drill,
                step: Step::Known(routed(
                    self.matrix.decide(&comments(light), &paths, &self.settings.privileged_paths).route,
                )),
            }
        };
        globs.into_iter().map(case).collect()
    }

    /// The cells show only that the router follows the matrix. These ask whether the matrix is sound.
    pub(super) fn matrix_checks(&self) -> Vec<Case<Input>> {
        let row = |number: Option<usize>| self.rows.get(number?).cloned();
        let check = |id: &str, name: &str, reason: &str, problem: Option<Observed>| {
            let drill = self.drill(&format!("matrix[{id}]"), name, Route::Full).fires(name.to_lowercase());
            let sound = Observed::from(Observation::Fired(name.to_lowercase())).actual("it does");
            let drill =
                drill.stake(Stake::Warning).stimulus("the matrix").reason(reason).at(self.entry.location("matrix"));
            Case { drill, step: Step::Known(problem.unwrap_or(sound)) }
        };
        let problem = |actual: String, fix: &str, location| {
            Observed::from(Observation::Quiet).actual(actual).fix(fix).at(location)
        };
        let overlaps = self.matrix.overlaps();
        let overlap = overlaps.keys().next().map(|(_, later)| {
            let pairs = overlaps.iter().map(|((first, later), cells)| {
                format!("rows {} and {} disagree on {}", first + 1, later + 1, listed(cells))
            });
            problem(
                pairs.collect::<Vec<_>>().join("\n"),
                "Narrow one row of each pair. For now the earlier one wins.",
                row(Some(*later)),
            )
        });
        let gaps = Some(self.matrix.gaps()).filter(|gaps| !gaps.is_empty());
        let gap = gaps.map(|gaps| {
            problem(
                format!("no row covers {}", listed(&gaps)),
                "Add rows for them. For now they get hitl-full.",
                row(Some(0)),
            )
        });
        let lightened = |is_grave: fn(&Cell) -> bool| {
            let cells: Vec<Cell> =
                Cell::all().filter(|cell| is_grave(cell) && self.matrix.route(*cell) == Route::Light).collect();
            let place = row(self.matrix.row_for(*cells.first()?));
            Some(problem(
                format!("hitl-light for {}", listed(&cells)),
                "Narrow this row, so that these get hitl-full.",
                place,
            ))
        };
        vec![
            check(
                "overlap",
                "The matrix gives each cell one route",
                "Where rows disagree, their order decides unseen.",
                overlap,
            ),
            check("gap", "The matrix covers every cell", "A cell without a row is left to each router's guess.", gap),
            check(
                "critical",
                "The matrix escalates a critical risk",
                "A low score does not make it safe.",
                lightened(|cell| cell.risk == Risk::Critical),
            ),
            check(
                "privileged",
                "The matrix escalates privilege",
                "A small change to privileged code can do much.",
                lightened(|cell| cell.privileged),
            ),
        ]
    }
}
