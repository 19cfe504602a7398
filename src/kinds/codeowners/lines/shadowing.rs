//! Finds and reports shadowed CODEOWNERS lines. The last matching line wins, so a later line can take every path of an
//! earlier one and give it to other owners.

use crate::drill::Observed;
use crate::kinds::codeowners::rules::{Line, Rules};

/// If later lines take every path that this line could match from its owners, returns the first of them that was found.
pub fn shadowing_line<'a>(rules: &'a Rules, line: &Line) -> Option<&'a Line> {
    let mut first_winner = None;
    for path in line.sample_paths() {
        let winner = rules.deciding_line(line.section, &path)?;
        if !line.loses_owners_to(winner) {
            return None;
        }
        first_winner = first_winner.or(Some(winner));
    }
    first_winner
}

/// Returns the cause that all the misses due to one shadowing line share, so that they become one finding.
pub fn cause(winner: &Line) -> String {
    format!("{} shadows earlier lines", winner.pattern)
}

/// Reports that `winner` shadows `line`. `paths_go` says which paths are lost, with its verb, as in "its paths go".
pub fn defect(line: &Line, winner: &Line, paths_go: &str) -> Observed {
    let actual = format!(
        "line {} ({}) shadows line {}: {paths_go} to {}",
        winner.number,
        winner.pattern,
        line.number,
        winner.describe_owners()
    );
    Observed::defect(actual)
        .fix(fix(line, winner))
        .cause(cause(winner))
}

/// Says how to keep `winner` from shadowing `line`: merge the two, or move `winner` up.
fn fix(line: &Line, winner: &Line) -> String {
    if winner.pattern == line.pattern {
        return format!(
            "Name the owners of lines {} and {} on one line.",
            line.number, winner.number
        );
    }
    let destination = if !winner.is_catch_all() {
        format!("above line {}", line.number)
    } else if winner.section == 0 {
        "to the top".to_owned()
    } else {
        "to the top of its section".to_owned()
    };
    format!(
        "Move line {} ({}) {destination}.",
        winner.number, winner.pattern
    )
}
