//! The `matrix[...]` checks, which look for flaws in a router's matrix: the table that routes a
//! change to a light human review (`hitl-light`) or a full one (`hitl-full`).
//!
//! The other drills show only that the router follows the matrix. These ask whether the matrix
//! gives each cell (a combination of score, risk and privilege) one route, and a safe one. A flaw
//! may be intended, so it only warns.

use itertools::Itertools;

use super::Router;
use super::rules::Cell;
use crate::drill::{Drill, FailureMode, Observed, Severity};
use crate::results::risk::scale::{Risk, Route};
use crate::text::spelling::{count, some_of};

/// How many cells a message names.
const MAX_NAMED_CELLS: usize = 6;

impl Router {
    /// Returns each check with its outcome. None of them runs the user's command.
    pub(super) fn matrix_checks(&self) -> [(Drill, Observed); 4] {
        let overlap = self.matrix_drill(
            "overlap",
            "The matrix gives each cell one route",
            "Where two rows disagree, their order silently decides the route.",
        );
        let gap = self.matrix_drill(
            "gap",
            "The matrix covers every cell",
            "For a cell without a row, each router has to guess.",
        );
        let critical = self.matrix_drill(
            "critical",
            "The matrix escalates a critical risk",
            "A low complexity score does not make a critical change safe.",
        );
        let privileged = self.matrix_drill(
            "privileged",
            "The matrix escalates privilege",
            "Even a small change to privileged code can do great harm.",
        );
        [
            (overlap, self.check_overlaps()),
            (gap, self.check_gaps()),
            (
                critical,
                self.check_full_review(|cell| cell.risk == Risk::Critical),
            ),
            (privileged, self.check_full_review(|cell| cell.privileged)),
        ]
    }

    /// Returns the drill for one check. Its name, in lower case, is also what it expects.
    fn matrix_drill(&self, check: &str, name: &str, reason: &str) -> Drill {
        let id = format!("matrix[{check}]");
        Drill::new(&self.entry.name, &id, FailureMode::ReviewBypassed, name)
            .fires(name.to_lowercase())
            .severity(Severity::Warning)
            .stimulus("the matrix")
            .reason(reason)
            .at(self.entry.location("matrix"))
    }

    /// Checks that no two rows give one cell different routes.
    fn check_overlaps(&self) -> Observed {
        let overlaps = self.matrix.overlaps();
        let Some(&(_, first_overruled_row)) = overlaps.keys().next() else {
            return no_flaw();
        };

        let actual = overlaps
            .iter()
            .map(|((earlier, later), cells)| {
                let cells = list_cells(cells);
                format!("rows {} and {} disagree on {cells}", earlier + 1, later + 1)
            })
            .join("\n");
        Observed::defect(actual)
            .fix("Narrow one row of each pair. For now the earlier one wins.")
            .at(self.row_locations.get(first_overruled_row).cloned())
    }

    /// Checks that every cell has a row.
    fn check_gaps(&self) -> Observed {
        let gaps = self.matrix.gaps();
        if gaps.is_empty() {
            return no_flaw();
        }
        Observed::defect(format!("no row covers {}", list_cells(&gaps)))
            .fix("Add rows for them. For now they get hitl-full.")
            .at(self.row_locations.first().cloned())
    }

    /// Checks that every cell for which `is_dangerous` holds gets a full review.
    fn check_full_review(&self, is_dangerous: fn(Cell) -> bool) -> Observed {
        let light_cells: Vec<Cell> = Cell::all()
            .filter(|&cell| is_dangerous(cell) && self.matrix.route(cell) == Route::Light)
            .collect();
        let Some(&first) = light_cells.first() else {
            return no_flaw();
        };

        let location = self
            .matrix
            .deciding_row(first)
            .and_then(|index| self.row_locations.get(index));
        Observed::defect(format!("hitl-light for {}", list_cells(&light_cells)))
            .fix("Narrow this row, so that these get hitl-full.")
            .at(location.cloned())
    }
}

/// Returns the outcome of a check that passed.
fn no_flaw() -> Observed {
    Observed::sound("every cell passes this check")
}

/// Returns the number of cells and the first few, such as `2 cells: 1-CRITICAL, 2-CRITICAL`.
fn list_cells(cells: &[Cell]) -> String {
    let ids: Vec<String> = cells.iter().map(|cell| cell.id()).collect();
    format!(
        "{}: {}",
        count(cells.len(), "cell"),
        some_of(&ids, MAX_NAMED_CELLS)
    )
}
