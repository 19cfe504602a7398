//! A router's drills: every cell, inputs that are known to fail open, and the matrix itself.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::Router;
use super::rules::Cell;
use crate::config::yaml::Document;
use crate::drill::{Drill, DrillId, FailureMode, Observed, Planned, Severity};
use crate::glob::Glob;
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
    format!(
        "## Complexity\n<!-- scorer-output: {scored} -->\n\n## Risk review\n<!-- pe-output: {assessed} -->\n"
    )
}

fn id(cell: Cell) -> String {
    format!(
        "{}-{}{}",
        cell.score,
        cell.risk,
        if cell.privileged { "-privileged" } else { "" }
    )
}

fn listed(cells: &[Cell]) -> String {
    format!(
        "{}: {}",
        count(cells.len(), "cell"),
        some_of(&cells.iter().copied().map(id).collect::<Vec<_>>(), 6)
    )
}

impl Router {
    fn drill(&self, id: &str, name: impl Into<String>, route: Route) -> Drill {
        let drill = Drill::new(&self.entry.name, id, FailureMode::ReviewBypassed, name)
            .at(self.entry.location("command"));
        if route == Route::Full {
            drill.fires(route.word())
        } else {
            drill
        }
    }

    fn light_cell(&self) -> Option<Cell> {
        Cell::all().find(|cell| self.matrix.route(*cell) == Route::Light)
    }

    pub(super) fn cases(&self) -> Result<Vec<Planned<Input>>> {
        let mut cases: Vec<_> = Cell::all().map(|cell| self.cell(cell)).collect();
        cases.extend(self.written_inputs()?);
        cases.extend(self.privileged_paths());
        cases.extend(self.matrix_checks());
        Ok(cases)
    }

    fn cell(&self, cell: Cell) -> Planned<Input> {
        let route = self.matrix.route(cell);
        self.drill(&format!("cell[{}]", id(cell)), format!("This cell goes to {route}"), route)
            .hazard("risky-change")
            .stimulus(cell.to_string())
            .reason("The router must do what the matrix says, in every cell.")
            .fix(format!("Make the router give {route} for {cell}, or name your own `matrix` if its rule is meant."))
            .feed(Input { comments: comments(cell), may_refuse: false })
    }

    fn written_inputs(&self) -> Result<Vec<Planned<Input>>> {
        let mut inputs: Vec<Written> =
            Document::built_in(INPUTS, "the router's drills")?.parse(&["inputs"])?;
        let light = self.light_cell().map(comments);
        let has_gate = self.settings.security_gate || self.settings.command.is_none();
        inputs.retain(|input| has_gate || !input.id.starts_with("security-gate"));
        inputs.retain(|input| light.is_some() || !input.comments.contains("%light%"));
        Ok(inputs
            .into_iter()
            .map(|input| self.written_input(input, light.as_deref().unwrap_or_default()))
            .collect())
    }

    fn written_input(&self, input: Written, light: &str) -> Planned<Input> {
        self.drill(
            &input.id,
            format!("Such input goes to {}", input.route),
            input.route,
        )
        .severity(if input.only_warns {
            Severity::Warning
        } else {
            Severity::Failure
        })
        .hazard(match DrillId::new("", &input.id).drill.as_str() {
            "malformed" => "malformed-sentinel".to_owned(),
            "latest" => "stale-sentinel".to_owned(),
            other => other.to_owned(),
        })
        .stimulus(input.what)
        .reason("A model writes these comments, and a slip of its must not lighten the review.")
        .fix(input.fix)
        .feed(Input {
            comments: input.comments.replace("%light%", light),
            may_refuse: input.may_refuse,
        })
    }

    /// A command is given no paths, so these are checked against `check route`.
    fn privileged_paths(&self) -> Vec<Planned<Input>> {
        let Some(light) = self.light_cell() else {
            return Vec::new();
        };
        let mut globs: Vec<_> = self.settings.privileged_paths.iter().collect();
        globs.sort_by_key(|glob| glob.as_str());
        globs.dedup_by_key(|glob| glob.as_str());
        globs
            .into_iter()
            .map(|glob| self.privileged_path(glob, light))
            .collect()
    }

    fn privileged_path(&self, glob: &Glob, light: Cell) -> Planned<Input> {
        let paths = Vec::from_iter(glob.samples().next());
        let route = self
            .matrix
            .decide(&comments(light), &paths, &self.settings.privileged_paths)
            .route;
        let actual = format!("routed to {route}");
        self.drill(&format!("privileged-path[{}]", glob.as_str()), "A privileged path gets a full review", Route::Full)
            .stimulus(format!("{light}, with the path {}", paths.first().map_or("(none can match)", String::as_str)))
            .reason("Privilege that comes from a path does not depend on a model noticing it.")
            .fix("Write a glob that a path from the root can match, and keep the matrix's row for `privileged`.")
            .at(self.entry.location("privilegedPaths"))
            .known(if route == Route::Full { Observed::sound(actual) } else { Observed::defect(actual) })
    }

    /// The cells show only that the router follows the matrix. These ask whether the matrix is sound.
    fn matrix_checks(&self) -> [Planned<Input>; 4] {
        [
            self.matrix_check(
                "overlap",
                "The matrix gives each cell one route",
                "Where rows disagree, their order decides unseen.",
                self.overlap(),
            ),
            self.matrix_check(
                "gap",
                "The matrix covers every cell",
                "A cell without a row is left to each router's guess.",
                self.gap(),
            ),
            self.matrix_check(
                "critical",
                "The matrix escalates a critical risk",
                "A low score does not make it safe.",
                self.lightened(|cell| cell.risk == Risk::Critical),
            ),
            self.matrix_check(
                "privileged",
                "The matrix escalates privilege",
                "A small change to privileged code can do much.",
                self.lightened(|cell| cell.privileged),
            ),
        ]
    }

    fn matrix_check(
        &self,
        id: &str,
        name: &str,
        reason: &str,
        defect: Option<Observed>,
    ) -> Planned<Input> {
        self.drill(&format!("matrix[{id}]"), name, Route::Full)
            .fires(name.to_lowercase())
            .severity(Severity::Warning)
            .stimulus("the matrix")
            .reason(reason)
            .at(self.entry.location("matrix"))
            .known(defect.unwrap_or_else(|| Observed::sound("it does")))
    }

    fn overlap(&self) -> Option<Observed> {
        let overlaps = self.matrix.overlaps();
        let (_, later) = overlaps.keys().next()?;
        let pairs = overlaps.iter().map(|((first, later), cells)| {
            format!(
                "rows {} and {} disagree on {}",
                first + 1,
                later + 1,
                listed(cells)
            )
        });
        let defect = Observed::defect(pairs.collect::<Vec<_>>().join("\n"));
        Some(
            defect
                .fix("Narrow one row of each pair. For now the earlier one wins.")
                .at(self.rows.get(*later).cloned()),
        )
    }

    fn gap(&self) -> Option<Observed> {
        let gaps = Some(self.matrix.gaps()).filter(|gaps| !gaps.is_empty())?;
        let defect = Observed::defect(format!("no row covers {}", listed(&gaps)));
        Some(
            defect
                .fix("Add rows for them. For now they get hitl-full.")
                .at(self.rows.first().cloned()),
        )
    }

    fn lightened(&self, is_grave: fn(&Cell) -> bool) -> Option<Observed> {
        let cells: Vec<Cell> = Cell::all()
            .filter(|cell| is_grave(cell) && self.matrix.route(*cell) == Route::Light)
            .collect();
        let row = self
            .matrix
            .row_for(*cells.first()?)
            .and_then(|number| self.rows.get(number));
        let defect = Observed::defect(format!("hitl-light for {}", listed(&cells)));
        Some(
            defect
                .fix("Narrow this row, so that these get hitl-full.")
                .at(row.cloned()),
        )
    }
}
