//! Choosing how much human review a change gets, from a score, a risk and its privilege.

use std::collections::BTreeMap;
use std::fmt;

use regex::Regex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::glob::Glob;
use crate::results::risk::scale::{Risk, Route, Span};
use crate::text::pattern;

pub const SCORES: std::ops::RangeInclusive<u8> = 1..=10;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map with `version` and `rows`")]
pub struct Matrix {
    pub version: u32,
    /// The first that matches decides.
    pub rows: Vec<Row>,
    #[serde(default)]
    pub labels: BTreeMap<Route, Vec<String>>,
}

/// A condition that is left out holds for every cell.
#[derive(Debug, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a row with `route`, and any of `score`, `risk` and `privileged`"
)]
pub struct Row {
    pub score: Option<Span<u8>>,
    risk: Option<Span<Risk>>,
    privileged: Option<bool>,
    pub route: Route,
    reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cell {
    pub score: u8,
    pub risk: Risk,
    pub privileged: bool,
}

#[derive(Debug, Serialize)]
pub struct Routing {
    pub route: Route,
    pub labels: Vec<String>,
    pub reason: String,
}

impl Cell {
    pub fn all() -> impl Iterator<Item = Self> {
        let pairs = SCORES.flat_map(|score| Risk::ALL.iter().map(move |risk| (score, *risk)));
        pairs.flat_map(|(score, risk)| {
            [false, true].map(|privileged| Self {
                score,
                risk,
                privileged,
            })
        })
    }

    /// Strict, because a field that is guessed at fails open.
    fn read(comments: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Scored {
            score: f64,
        }
        #[derive(Deserialize)]
        struct Assessed {
            risk: String,
            privileged: bool,
        }
        let Scored { score } = last_sentinel(
            comments,
            "scorer-output",
            pattern!(r"(?i)<!--\s*scorer-output\b\s*:?"),
        )?;
        let Assessed { risk, privileged } = last_sentinel(
            comments,
            "pe-output",
            pattern!(r"(?i)<!--\s*pe-output\b\s*:?"),
        )?;
        let score = SCORES.into_iter().find(|known| f64::from(*known) == score);
        let risk = Risk::ALL.iter().find(|known| known.word() == risk);
        Ok(Self {
            score: score.ok_or("the score is not a whole number from 1 to 10")?,
            risk: *risk.ok_or("the risk is not exactly LOW, MEDIUM, HIGH or CRITICAL")?,
            privileged,
        })
    }
}

/// A last sentinel that cannot be read is not made up for by an earlier one.
fn last_sentinel<T: DeserializeOwned>(
    comments: &str,
    name: &str,
    start: &Regex,
) -> Result<T, String> {
    let found = start
        .find_iter(comments)
        .last()
        .ok_or(format!("there is no {name} sentinel"))?;
    let line = comments[found.end()..]
        .lines()
        .next()
        .unwrap_or_default()
        .trim_start();
    let mut values = serde_json::Deserializer::from_str(line).into_iter();
    match values.next() {
        Some(Ok(value))
            if line.starts_with('{')
                && line[values.byte_offset()..].trim_start().starts_with("-->") =>
        {
            Ok(value)
        }
        _ => Err(format!(
            "the last {name} sentinel is not one line of JSON with each field of the right type"
        )),
    }
}

impl Row {
    pub fn covers(&self, cell: Cell) -> bool {
        self.score.is_none_or(|span| span.contains(cell.score))
            && self.risk.is_none_or(|span| span.contains(cell.risk))
            && self
                .privileged
                .is_none_or(|privileged| privileged == cell.privileged)
    }
}

impl Matrix {
    /// The number, from 0, of the row that decides.
    pub fn row_for(&self, cell: Cell) -> Option<usize> {
        self.rows.iter().position(|row| row.covers(cell))
    }

    pub fn route(&self, cell: Cell) -> Route {
        self.row_for(cell)
            .map_or(Route::Full, |row| self.rows[row].route)
    }

    /// For each deciding row and later row that disagree, the cells on which they do.
    pub fn overlaps(&self) -> BTreeMap<(usize, usize), Vec<Cell>> {
        let mut overlaps: BTreeMap<_, Vec<Cell>> = BTreeMap::new();
        for (cell, first) in Cell::all().filter_map(|cell| Some((cell, self.row_for(cell)?))) {
            let disagrees = |row: &Row| row.covers(cell) && row.route != self.rows[first].route;
            if let Some(later) = self.rows.iter().position(disagrees) {
                overlaps.entry((first, later)).or_default().push(cell);
            }
        }
        overlaps
    }

    pub fn gaps(&self) -> Vec<Cell> {
        Cell::all()
            .filter(|cell| self.row_for(*cell).is_none())
            .collect()
    }

    pub fn decide(&self, comments: &str, paths: &[String], privileged: &[Glob]) -> Routing {
        let routing = |route, reason| Routing {
            route,
            labels: self.labels.get(&route).cloned().unwrap_or_default(),
            reason,
        };
        if pattern!(r"(?i)<!--\s*security-gate\s*:\s*true\s*-->").is_match(comments) {
            return routing(
                Route::Full,
                "the security gate marked the change as privileged".to_owned(),
            );
        }
        let mut cell = match Cell::read(comments) {
            Ok(cell) => cell,
            Err(why) => return routing(Route::Full, format!("failing closed: {why}")),
        };
        let path = paths.iter().find(|path| {
            privileged
                .iter()
                .any(|glob| glob.matches(path.trim_start_matches("./")))
        });
        cell.privileged |= path.is_some();
        let why = match self.row_for(cell) {
            Some(row) => self.rows[row]
                .reason
                .clone()
                .unwrap_or(format!("row {} of the matrix applies", row + 1)),
            None => "failing closed: no row of the matrix applies".to_owned(),
        };
        let by_path = path
            .map(|path| format!(" by the path {path}"))
            .unwrap_or_default();
        routing(self.route(cell), format!("{why} ({cell}{by_path})"))
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "score {}, risk {}, {}privileged",
            self.score,
            self.risk,
            if self.privileged { "" } else { "not " }
        )
    }
}

pub fn sentinel(route: Route) -> String {
    format!("<!-- orchestrator-verdict: {route} -->")
}

/// The routes that a router's output states, without repeats.
pub fn stated_routes(output: &str) -> Vec<&str> {
    let found = pattern!(r"<!--\s*orchestrator-verdict:\s*(\S+?)\s*-->").captures_iter(output);
    let mut routes: Vec<&str> = found
        .filter_map(|found| Some(found.get(1)?.as_str()))
        .collect();
    routes.dedup();
    routes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matrix() -> Matrix {
        let rows = serde_json::json!([
            { "privileged": true, "route": "hitl-full" },
            { "score": "1..3", "risk": "LOW..MEDIUM", "route": "hitl-light", "reason": "simple" },
            { "score": "4..10", "route": "hitl-full" },
        ]);
        serde_json::from_value(serde_json::json!({ "version": 1, "rows": rows })).unwrap()
    }

    fn decide(score: &str, review: &str, path: &str) -> String {
        let comments = format!("<!-- scorer-output: {score} -->\n<!-- pe-output: {review} -->");
        let routing = matrix().decide(
            &comments,
            &[path.to_owned()],
            &[Glob::new("auth/**").unwrap()],
        );
        format!("{}: {}", routing.route, routing.reason)
    }

    const LOW: &str = r#"{"risk":"LOW","privileged":false}"#;

    #[test]
    fn the_first_row_that_covers_a_cell_decides_and_a_path_can_make_it_privileged() {
        assert_eq!(
            decide(r#"{"score":3}"#, LOW, "a"),
            "hitl-light: simple (score 3, risk LOW, not privileged)"
        );
        assert!(decide(r#"{"score":4}"#, LOW, "a").starts_with("hitl-full: row 3 "));
        assert!(
            decide(r#"{"score":3}"#, LOW, "./auth/a")
                .ends_with("LOW, privileged by the path ./auth/a)")
        );
    }

    #[test]
    fn what_cannot_be_read_or_has_no_row_fails_closed() {
        for (score, review) in [
            (r#"{"score":2.5}"#, LOW),
            ("[2]", LOW),
            (r#"{"score":2} or 9"#, LOW),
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
        let overlaps = Vec::from_iter(
            matrix()
                .overlaps()
                .into_iter()
                .map(|(rows, cells)| (rows, cells.len())),
        );
        assert_eq!(
            (Cell::all().count(), matrix().gaps().len(), overlaps),
            (80, 6, vec![((0, 1), 6)])
        );
    }

    #[test]
    fn a_route_stated_twice_is_one_route() {
        let output = [Route::Full, Route::Full, Route::Light]
            .map(sentinel)
            .join("\n");
        assert_eq!(stated_routes(&output), ["hitl-full", "hitl-light"]);
    }
}
