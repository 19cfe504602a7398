//! Edits that test the set-up and not the tests: the placebo, tripwires, filler and a deliberate build error.

use std::cmp::Reverse;
use std::ops::Range;

use super::edit::Shape;
use super::language::Tripwire;
use super::phrases::fill;
use super::syntax::{line_around, line_break, newline};
use super::{Language, Mutant, Source};

/// What a tripwire does when its code is run or built.
#[derive(Clone, Copy)]
pub enum Trip<'a> {
    /// Creates this path.
    Mark(&'a str),
    Fail,
    /// Uses a name that does not exist.
    BreakBuild,
}

impl Tripwire {
    pub(super) fn template(&self, shape: Shape) -> &'static str {
        match shape {
            Shape::Condition => self.condition,
            Shape::Number => self.number,
            Shape::Value => self.value,
            Shape::Statement => self.statement,
        }
    }
}

/// Whether a path can stand between double quotes in every language.
pub fn can_mark(path: &str) -> bool {
    path.chars()
        .all(|c| c.is_alphanumeric() || "/._-+ @,=~".contains(c))
}

/// The file with one more line at its end.
fn appended(source: &Source, line: &str) -> Vec<u8> {
    let newline = newline(&source.bytes);
    let gap = if source.bytes.ends_with(b"\n") {
        ""
    } else {
        newline
    };
    [
        &source.bytes[..],
        format!("{gap}{line}{newline}").as_bytes(),
    ]
    .concat()
}

/// The mutant's file with a comment above the mutant's statement, where formatters leave it be.
pub fn placebo(mutant: &Mutant) -> Vec<u8> {
    let source = &*mutant.source;
    let comment = format!("{} Checked.", source.language.comment);
    let above = mutant.site().comment_at.map(|at| {
        let line = &source.bytes[line_around(&source.bytes, at)];
        let indent = &line[..line.len() - line.trim_ascii_start().len()];
        [
            &source.bytes[..at],
            indent,
            comment.as_bytes(),
            newline(&source.bytes).as_bytes(),
            &source.bytes[at..],
        ]
        .concat()
    });
    // After `?>`, a comment would be output.
    let at_end = || {
        if source.bytes.trim_ascii_end().ends_with(b"?>") {
            insert_before_close(source, &comment)
        } else {
            appended(source, &comment)
        }
    };
    above
        .filter(|edited| source.accepts(edited))
        .unwrap_or_else(at_end)
}

fn insert_before_close(source: &Source, comment: &str) -> Vec<u8> {
    let (code, close) = source
        .bytes
        .split_at(source.bytes.trim_ascii_end().len() - 2);
    [
        code,
        comment.as_bytes(),
        newline(&source.bytes).as_bytes(),
        close,
    ]
    .concat()
}

/// The file with a last line that no compiler accepts.
pub fn unbuildable(source: &Source) -> Vec<u8> {
    appended(source, ") this does not build (")
}

/// The file with a long function added, which is run or not. A threshold on coverage rejects only the second.
pub fn with_filler(source: &Source, is_run: bool) -> Option<Vec<u8>> {
    const LINES: usize = 400;
    let phrases = &source.language.phrases;
    let [function, line] = Some(phrases.filler).filter(|[function, _]| !function.is_empty())?;
    let text = fill(
        function,
        &[
            ("LINES", &line.repeat(LINES)),
            (
                "WHEN",
                if is_run {
                    phrases.always
                } else {
                    phrases.never
                },
            ),
        ],
    );
    let gap = if phrases.gap == "GAP" { "\n\n" } else { "\n" };
    Some(appended(
        source,
        &format!("{gap}{}", text.trim_end()).replace('\n', newline(&source.bytes)),
    ))
}

/// A line for the end of any script, which creates `marker` when that is loaded.
pub fn load_mark(language: &Language, marker: &str) -> String {
    let start = if language.phrases.end.is_empty() {
        ""
    } else {
        ";"
    };
    format!(
        "\n{start}{}{start}\n",
        language.tripwire.mark.replace("MARKER", marker)
    )
}

/// The file of the given mutants with a tripwire at each one's site, but not their edits.
pub fn with_tripwires(source: &Source, wires: &[(&Mutant, Trip)]) -> Vec<u8> {
    splice(source, wires, None)
}

/// The mutant's edit together with a tripwire, which shows whether the edited code was built and run.
pub fn applied_with_tripwire(mutant: &Mutant, trip: Trip) -> Vec<u8> {
    splice(&mutant.source, &[(mutant, trip)], Some(mutant))
}

fn splice(source: &Source, wires: &[(&Mutant, Trip)], edit: Option<&Mutant>) -> Vec<u8> {
    let tripwire = &source.language.tripwire;
    let mut wires = wires.to_vec();
    // Outermost first, so that at one offset they open in this order and close in the reverse.
    wires.sort_by_key(|(mutant, _)| {
        let site = mutant.site();
        (
            site.around.start,
            Reverse(site.around.end),
            site.insertion.is_none(),
            site.shape != Shape::Statement,
        )
    });
    let (mut opening, mut closing) = (Vec::new(), Vec::new());
    if wires.iter().any(|(_, trip)| matches!(trip, Trip::Mark(_))) {
        opening.push((
            source.import_at..source.import_at,
            tripwire.import.to_owned(),
        ));
    }
    for (mutant, trip) in wires {
        let expression = match trip {
            Trip::Mark(path) => tripwire.mark.replace("MARKER", path),
            Trip::Fail => tripwire.fail.unwrap_or_default().to_owned(),
            Trip::BreakBuild => "firedrill_not_built".to_owned(),
        };
        let site = mutant.site();
        let (before, after) = tripwire
            .template(site.shape)
            .split_once("CODE")
            .unwrap_or_default();
        // In Python, a statement with a block cannot follow a semicolon.
        let needs_line = site.insertion.is_some() && source.language.phrases.gap == "GAP";
        let before = if needs_line {
            before.replace("; ", &line_break(&source.bytes, site.around.start))
        } else {
            before.to_owned()
        };
        opening.push((
            site.around.start..site.around.start,
            before.replace("TRIP", &expression),
        ));
        closing.insert(
            0,
            (
                site.around.end..site.around.end,
                after.replace("TRIP", &expression),
            ),
        );
    }
    let edit = edit.map(|mutant| {
        (
            mutant.site().range.clone(),
            mutant.site().replacement.clone(),
        )
    });
    let mut changes: Vec<(Range<usize>, String)> =
        closing.into_iter().chain(opening).chain(edit).collect();
    changes.sort_by_key(|(range, _)| range.start);
    let (mut spliced, mut done) = (Vec::new(), 0);
    for (range, text) in changes {
        spliced.extend_from_slice(&source.bytes[done..range.start]);
        spliced.extend_from_slice(text.as_bytes());
        done = range.end;
    }
    spliced.extend_from_slice(&source.bytes[done..]);
    spliced
}
