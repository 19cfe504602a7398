//! A router's matrix: rows of conditions that give a route to each cell, or combination of score,
//! risk and privilege.
//!
//! A route is a light or a full human review. Routing *fails closed*: comments that cannot be read,
//! and a cell that no row covers, get a full review.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::cell::{Cell, SCORES};
use super::sentinels;
use crate::glob::Glob;
use crate::results::risk::scale::{Risk, Route, Span};

/// The contents of a matrix file.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map with `version` and `rows`")]
pub struct Matrix {
    /// The version of the file's format.
    pub version: u32,
    /// The first row that covers a cell decides its route.
    pub rows: Vec<Row>,
    /// The pull request labels that go with each route.
    #[serde(default)]
    pub labels: BTreeMap<Route, Vec<String>>,
}

/// A route, and the conditions under which it is given. One that is left out holds for every cell.
#[derive(Debug, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a row with `route`, and any of `score`, `risk` and `privileged`"
)]
pub struct Row {
    /// A score or a range, such as `4..6`.
    score: Option<Span<u8>>,
    /// A risk or a range, such as `MEDIUM..`.
    risk: Option<Span<Risk>>,
    privileged: Option<bool>,
    route: Route,
    /// The explanation that `check route` prints. By default it gives the row's number.
    reason: Option<String>,
}

/// The decision about one change, as `check route` prints it.
#[derive(Debug, Serialize)]
pub struct Routing {
    pub route: Route,
    pub labels: Vec<String>,
    pub reason: String,
}

impl Row {
    /// Whether the ends of its range of scores, if it has any, are from 1 to 10.
    pub fn has_valid_scores(&self) -> bool {
        let Some(span) = self.score else {
            return true;
        };
        [span.min, span.max]
            .iter()
            .flatten()
            .all(|end| SCORES.contains(end))
    }

    /// Whether the cell meets all of the row's conditions.
    fn covers(&self, cell: Cell) -> bool {
        self.score.is_none_or(|span| span.contains(cell.score))
            && self.risk.is_none_or(|span| span.contains(cell.risk))
            && self
                .privileged
                .is_none_or(|privileged| privileged == cell.privileged)
    }
}

impl Matrix {
    /// Routes a change from its pull request's comments. It counts as privileged if the comments
    /// say so, or if one of its `paths` matches one of `privileged_globs`. Comments that hold
    /// `<!-- security-gate: true -->` always get a full review.
    pub fn decide(&self, comments: &str, paths: &[String], privileged_globs: &[Glob]) -> Routing {
        if sentinels::has_security_gate(comments) {
            let reason = "the security gate marked the change as privileged".to_owned();
            return self.routing(Route::Full, reason);
        }
        let mut cell = match sentinels::read_cell(comments) {
            Ok(cell) => cell,
            Err(why) => return self.routing(Route::Full, format!("failing closed: {why}")),
        };

        let facts = match first_matching_path(paths, privileged_globs) {
            Some(path) => {
                cell.privileged = true;
                format!("{cell} by the path {path}")
            }
            None => cell.to_string(),
        };
        let reason = format!("{} ({facts})", self.reason_for(cell));
        self.routing(self.route(cell), reason)
    }

    /// Returns the index of the first row that covers the cell.
    pub fn deciding_row(&self, cell: Cell) -> Option<usize> {
        self.rows.iter().position(|row| row.covers(cell))
    }

    /// Returns the cell's route, which is a full review if no row covers it.
    pub fn route(&self, cell: Cell) -> Route {
        match self.deciding_row(cell) {
            Some(index) => self.rows[index].route,
            None => Route::Full,
        }
    }

    /// Returns the cells to which two rows give different routes. Each key holds the index of the
    /// row that decides, and that of the first later row which disagrees with it.
    pub fn overlaps(&self) -> BTreeMap<(usize, usize), Vec<Cell>> {
        let mut overlaps: BTreeMap<_, Vec<Cell>> = BTreeMap::new();
        for cell in Cell::all() {
            let Some(deciding) = self.deciding_row(cell) else {
                continue;
            };
            let route = self.rows[deciding].route;
            let disagreeing = self
                .rows
                .iter()
                .position(|row| row.covers(cell) && row.route != route);
            if let Some(later) = disagreeing {
                overlaps.entry((deciding, later)).or_default().push(cell);
            }
        }
        overlaps
    }

    /// Returns the cells that no row covers.
    pub fn gaps(&self) -> Vec<Cell> {
        Cell::all()
            .filter(|cell| self.deciding_row(*cell).is_none())
            .collect()
    }

    /// Says why the cell gets its route.
    fn reason_for(&self, cell: Cell) -> String {
        let Some(index) = self.deciding_row(cell) else {
            return "failing closed: no row of the matrix applies".to_owned();
        };
        match &self.rows[index].reason {
            Some(reason) => reason.clone(),
            None => format!("row {} of the matrix applies", index + 1),
        }
    }

    /// Makes a decision from a route and its reason, by adding the route's labels.
    fn routing(&self, route: Route, reason: String) -> Routing {
        Routing {
            route,
            labels: self.labels.get(&route).cloned().unwrap_or_default(),
            reason,
        }
    }
}

/// Returns the first path that one of the globs matches, ignoring a leading `./`.
fn first_matching_path<'a>(paths: &'a [String], globs: &[Glob]) -> Option<&'a String> {
    paths.iter().find(|path| {
        let path = path.trim_start_matches("./");
        globs.iter().any(|glob| glob.matches(path))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const LOW_RISK: &str = r#"{"risk":"LOW","privileged":false}"#;

    /// Returns a matrix whose first two rows overlap, and which has no row for a simple change of
    /// high or critical risk.
    fn flawed_matrix() -> Matrix {
        let rows = json!([
            { "privileged": true, "route": "hitl-full" },
            { "score": "1..3", "risk": "LOW..MEDIUM", "route": "hitl-light", "reason": "simple" },
            { "score": "4..10", "route": "hitl-full" },
        ]);
        serde_json::from_value(json!({ "version": 1, "rows": rows })).unwrap()
    }

    /// Routes a change to one path, given the JSON of its two sentinels, and returns
    /// `ROUTE: REASON`. Paths under `auth` are privileged.
    fn decide(score: &str, review: &str, path: &str) -> String {
        let comments = format!("<!-- scorer-output: {score} -->\n<!-- pe-output: {review} -->");
        let privileged = Glob::new("auth/**").unwrap();
        let routing = flawed_matrix().decide(&comments, &[path.to_owned()], &[privileged]);
        format!("{}: {}", routing.route, routing.reason)
    }

    #[test]
    fn the_first_row_that_covers_a_cell_decides_and_a_path_can_make_it_privileged() {
        assert_eq!(
            decide(r#"{"score":3}"#, LOW_RISK, "a"),
            "hitl-light: simple (score 3, risk LOW, not privileged)"
        );
        assert!(decide(r#"{"score":4}"#, LOW_RISK, "a").starts_with("hitl-full: row 3 "));
        assert!(
            decide(r#"{"score":3}"#, LOW_RISK, "./auth/a")
                .ends_with("LOW, privileged by the path ./auth/a)")
        );
    }

    #[test]
    fn what_cannot_be_read_or_has_no_row_fails_closed() {
        for (score, review) in [
            (r#"{"score":2.5}"#, LOW_RISK),
            ("[2]", LOW_RISK),
            (r#"{"score":2} or 9"#, LOW_RISK),
            (r#"{"score":2}"#, r#"{"risk":"low","privileged":false}"#),
            (r#"{"score":2}"#, r#"{"risk":"HIGH","privileged":false}"#),
        ] {
            assert!(
                decide(score, review, "a").starts_with("hitl-full: failing closed"),
                "{score} {review}"
            );
        }
    }

    #[test]
    fn gaps_and_rows_that_disagree_are_found() {
        let matrix = flawed_matrix();
        assert_eq!(Cell::all().count(), 80);
        assert_eq!(matrix.gaps().len(), 6);

        let overlaps = matrix.overlaps();
        assert_eq!(overlaps.len(), 1);
        assert_eq!(overlaps[&(0, 1)].len(), 6);
    }
}
