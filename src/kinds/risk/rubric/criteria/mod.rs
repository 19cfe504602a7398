//! The seven criteria of the rubric, which is the built-in set of rules for a change's risk. Each
//! has a file that rates a change from `none` to `severe`, and gives the evidence for that in
//! words.

mod destructiveness;
mod documentation_gap;
mod infrastructure;
mod proportionality;
mod reversibility;
mod scope_creep;
mod test_coverage_gap;

use super::facts::Facts;
use super::files::{ChangedFile, tally};
use crate::results::risk::assessment::Finding;
use crate::results::risk::scale::{Category, Criterion};
use crate::text::spelling::some_of;

/// The evidence for a rating names up to this many things, and only counts the rest.
const MAX_NAMED: usize = 3;

/// Rates the change on one criterion.
pub fn rate(criterion: Criterion, facts: &Facts) -> Finding {
    match criterion {
        Criterion::Proportionality => proportionality::rate(facts),
        Criterion::Destructiveness => destructiveness::rate(facts),
        Criterion::Infrastructure => infrastructure::rate(facts),
        Criterion::Reversibility => reversibility::rate(facts),
        Criterion::ScopeCreep => scope_creep::rate(facts),
        Criterion::DocumentationGap => documentation_gap::rate(facts),
        Criterion::TestCoverageGap => test_coverage_gap::rate(facts),
    }
}

/// Lists the first few of the files, for the evidence of a rating.
fn list_paths(files: &[&ChangedFile]) -> String {
    let paths: Vec<&str> = files.iter().map(|file| file.path).collect();
    some_of(&paths, MAX_NAMED)
}

/// The source files that a change removes although its objective, or stated task, does not name
/// them.
struct LostSource<'a> {
    files: Vec<&'a ChangedFile<'a>>,
    lines: u64,
    /// Whether the change adds less than half as many lines of source as these files had. This is
    /// `false` if the objective asks for a general clear-out, such as of dead code.
    is_unreplaced: bool,
}

impl<'a> LostSource<'a> {
    /// Collects the source files that the change removes unasked, and counts their lines.
    fn find(facts: &'a Facts) -> Self {
        let files: Vec<_> = facts
            .files_in(Category::Source)
            .filter(|file| file.is_removed_unasked())
            .collect();
        let lines = tally(files.iter().copied()).deletions;
        let added_lines = facts.tally(Category::Source).additions;
        Self {
            files,
            lines,
            is_unreplaced: added_lines * 2 < lines && !facts.intent.asks_to_prune(),
        }
    }
}
