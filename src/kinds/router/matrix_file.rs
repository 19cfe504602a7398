//! Loads a router's matrix, the table that gives a route to each score, risk and privilege.
//!
//! A route is the review that a change gets from a person: a light one or a full one.

use std::path::Path;

use anyhow::Result;

use super::rules::Matrix;
use crate::config::yaml::Document;
use crate::drill::Location;

const DEFAULT_MATRIX: &str = include_str!("../../../drills/router/matrix.yaml");

/// Returns the user's matrix at `path`, relative to `root`, and where each of its rows is written.
/// Without a path, returns the built-in matrix and no locations.
///
/// The user's rows replace all the built-in ones. A route keeps its built-in labels unless the user
/// gives it others.
pub fn load_matrix(path: Option<&Path>, root: &Path) -> Result<(Matrix, Vec<Location>)> {
    let mut matrix = parse_matrix(&Document::built_in(DEFAULT_MATRIX, "the built-in matrix")?)?;
    let Some(path) = path else {
        return Ok((matrix, Vec::new()));
    };

    let document = Document::read(&root.join(path), &path.display().to_string())?;
    let users_matrix = parse_matrix(&document)?;
    matrix.rows = users_matrix.rows;
    matrix.labels.extend(users_matrix.labels);

    let row_locations = document
        .item_lines("rows")
        .map(|line| document.location(line))
        .collect();
    Ok((matrix, row_locations))
}

/// Parses a matrix, and checks its version and the scores in its rows.
fn parse_matrix(document: &Document) -> Result<Matrix> {
    let matrix: Matrix = document.parse(&[])?;
    document.require_version(matrix.version)?;
    for (row, line) in matrix.rows.iter().zip(document.item_lines("rows")) {
        if !row.has_valid_scores() {
            return Err(document.error(line, "scores run from 1 to 10"));
        }
    }
    Ok(matrix)
}
