//! Puts tripwires into a file. A tripwire is an extra expression that runs just before a mutant's
//! code, and shows whether that code is built and run.

use std::cmp::Reverse;

use crate::mutate::edit::Shape;
use crate::mutate::splice::{Change, apply_changes};
use crate::mutate::syntax::line_break;
use crate::mutate::{Language, Mutant, Source};

/// What a tripwire does when its code is run or built.
#[derive(Clone, Copy)]
pub enum TripAction<'a> {
    /// It creates a marker file or folder at this path.
    Mark(&'a str),
    /// It fails the program.
    Fail,
    /// It uses a name that does not exist, so the build fails if it includes the code.
    BreakBuild,
}

impl TripAction<'_> {
    /// Returns the code that does this in a language.
    fn expression(self, language: &Language) -> String {
        match self {
            Self::Mark(path) => language.tripwire.mark_at(path),
            Self::Fail => language.tripwire.fail.unwrap_or_default().to_owned(),
            Self::BreakBuild => "firedrill_not_built".to_owned(),
        }
    }
}

/// Whether a path can be a marker, which it can if no language needs it escaped between double
/// quotes.
pub fn is_valid_marker_path(path: &str) -> bool {
    path.chars()
        .all(|c| c.is_alphanumeric() || "/._-+ @,=~".contains(c))
}

/// Returns a line for the end of any script, which creates `marker` when the script is loaded.
pub fn mark_on_load(language: &Language, marker: &str) -> String {
    // The script's last statement may lack its semicolon, so one goes first too.
    let terminator = language.phrases.terminator;
    let mark = language.tripwire.mark_at(marker);
    format!("\n{terminator}{mark}{terminator}\n")
}

/// Returns the file of the given mutants with a tripwire at each one's site, but not their edits.
pub fn with_tripwires(source: &Source, wires: &[(&Mutant, TripAction)]) -> Vec<u8> {
    apply_changes(&source.bytes, tripwire_insertions(source, wires))
}

/// Returns the mutant's file with both its edit and a tripwire, which shows whether the edited code
/// was built and run.
pub fn applied_with_tripwire(mutant: &Mutant, trip: TripAction) -> Vec<u8> {
    let mut changes = tripwire_insertions(&mutant.source, &[(mutant, trip)]);
    changes.push(mutant.change());
    apply_changes(&mutant.source.bytes, changes)
}

/// Returns the text to insert for these tripwires. Insertions at one offset are in the order that
/// nests them properly.
fn tripwire_insertions(source: &Source, wires: &[(&Mutant, TripAction)]) -> Vec<Change> {
    let mut outermost_first = wires.to_vec();
    // Around the same code, a tripwire that may need its own line goes first, and then any other
    // that is a statement.
    outermost_first.sort_by_key(|(mutant, _)| {
        let site = mutant.site();
        (
            site.around.start,
            Reverse(site.around.end),
            site.insertion.is_none(),
            site.shape != Shape::Statement,
        )
    });

    let mut openings = Vec::new();
    let mut closings = Vec::new();
    if wires
        .iter()
        .any(|(_, trip)| matches!(trip, TripAction::Mark(_)))
    {
        let at = source.import_at;
        openings.push((at..at, source.language.tripwire.import.to_owned()));
    }
    for (mutant, trip) in outermost_first {
        let around = &mutant.site().around;
        let (opening, closing) = text_around(mutant, trip);
        openings.push((around.start..around.start, opening));
        closings.push((around.end..around.end, closing));
    }

    // At one offset, tripwires close, innermost first, before others open.
    closings.into_iter().rev().chain(openings).collect()
}

/// Returns the text that goes before and after a mutant's code to make its tripwire.
fn text_around(mutant: &Mutant, trip: TripAction) -> (String, String) {
    let site = mutant.site();
    let language = mutant.source.language;
    let (before, after) = language
        .tripwire
        .template(site.shape)
        .and_then(|template| template.split_once("CODE"))
        .unwrap_or_default();

    // In Python, a statement with a block cannot follow a semicolon.
    let before = if site.insertion.is_some() && language.phrases.needs_own_line() {
        before.replace("; ", &line_break(&mutant.source.bytes, site.around.start))
    } else {
        before.to_owned()
    };

    let expression = trip.expression(language);
    (
        before.replace("TRIP", &expression),
        after.replace("TRIP", &expression),
    )
}
