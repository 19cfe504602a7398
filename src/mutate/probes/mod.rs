//! Edits that test the set-up of a mutation run, and not the project's tests.
//!
//! - The placebo adds only a comment, so the test command must accept it.
//! - A deliberate syntax error shows what a failed build looks like.
//! - Filler, a long added function, shows whether the command enforces a threshold on coverage.
//! - A tripwire, an extra expression, shows whether some code is built and run.

mod tripwires;

use super::phrases::fill;
use super::syntax::{indent, newline};
use super::{Mutant, Source};
pub use tripwires::{
    TripAction, applied_with_tripwire, is_valid_marker_path, mark_on_load, with_tripwires,
};

/// How many lines the filler has. That is enough to pull a project's coverage down.
const FILLER_LINES: usize = 400;

/// What ends the code in a PHP file.
const PHP_CLOSING_TAG: &[u8] = b"?>";

/// Returns the mutant's file with one harmless comment added, and without the mutant's edit.
///
/// The comment goes above the mutant's statement, where formatters leave it be, or else at the end.
pub fn placebo(mutant: &Mutant) -> Vec<u8> {
    let source = &*mutant.source;
    let comment = format!("{} Checked.", source.language.comment);

    if let Some(at) = mutant.site().comment_at {
        let indented = [indent(&source.bytes, at), comment.as_bytes()].concat();
        let edited = with_line_at(source, at, &indented);
        if source.still_parses(&edited) {
            return edited;
        }
    }
    // After PHP's closing tag, a comment would be output.
    match source.bytes.trim_ascii_end().strip_suffix(PHP_CLOSING_TAG) {
        Some(code) => with_line_at(source, code.len(), comment.as_bytes()),
        None => with_last_line(source, &comment),
    }
}

/// Returns the file with a last line that no compiler accepts.
pub fn unbuildable(source: &Source) -> Vec<u8> {
    with_last_line(source, ") this does not build (")
}

/// Returns the file with the filler added: a long function whose lines run only if `is_run`. It is
/// `None` if the language has no filler.
///
/// A threshold on coverage rejects only the version whose lines are not run.
pub fn with_filler(source: &Source, is_run: bool) -> Option<Vec<u8>> {
    let phrases = &source.language.phrases;
    let filler = phrases.filler.as_ref()?;
    let condition = if is_run {
        phrases.always
    } else {
        phrases.never
    };
    let lines = filler.line.repeat(FILLER_LINES);
    let function = fill(filler.function, &[("LINES", &lines), ("WHEN", condition)]);

    // Python's formatters want two blank lines before a function.
    let blank_lines = match source.language.name {
        "python" => "\n\n",
        _ => "\n",
    };
    let text = format!("{blank_lines}{}", function.trim_end());
    Some(with_last_line(
        source,
        &text.replace('\n', newline(&source.bytes)),
    ))
}

/// Returns the file with `line` and a line ending inserted at offset `at`.
fn with_line_at(source: &Source, at: usize, line: &[u8]) -> Vec<u8> {
    let (before, after) = source.bytes.split_at(at);
    [before, line, newline(&source.bytes).as_bytes(), after].concat()
}

/// Returns the file with one more line at its end.
fn with_last_line(source: &Source, line: &str) -> Vec<u8> {
    let newline = newline(&source.bytes).as_bytes();
    let mut bytes = source.bytes.clone();
    if !bytes.ends_with(b"\n") {
        bytes.extend_from_slice(newline);
    }
    bytes.extend_from_slice(line.as_bytes());
    bytes.extend_from_slice(newline);
    bytes
}
