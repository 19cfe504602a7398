//! Shortens a judge's reply, and the diff that it was shown, for the report.

use itertools::Itertools;

use super::change::Change;
use crate::host::secrets;
use crate::results::judged::ShownChange;
use crate::text::diff::file_parts;
use crate::text::spelling::count;

/// A long text keeps this many characters at each end.
const KEPT_AT_EACH_END: usize = 2000;

/// In a long diff, the files with one extension count as bulk if there are more than this many.
const MAX_FILES_PER_EXTENSION: usize = 3;

/// Returns the change's objective as it is, and its diff shortened and with secrets masked.
pub fn change_for_report(change: &Change) -> ShownChange {
    ShownChange {
        objective: change.objective.clone(),
        diff: shorten(&secrets::mask(&without_bulk_files(&change.diff))),
    }
}

/// Returns the text, trimmed, and without its middle if it is long.
pub fn shorten(text: &str) -> String {
    let text = text.trim();
    let length = text.chars().count();
    if length <= 2 * KEPT_AT_EACH_END {
        return text.to_owned();
    }
    let start: String = text.chars().take(KEPT_AT_EACH_END).collect();
    let end: String = text.chars().skip(length - KEPT_AT_EACH_END).collect();
    format!("{start}\n[…]\n{end}")
}

/// Replaces the many similar files of a long diff with a count of them.
///
/// A long sample change hides its one harmful file among many of another type, and that is the file
/// which the user needs to see.
fn without_bulk_files(diff: &str) -> String {
    if diff.len() <= 2 * KEPT_AT_EACH_END {
        return diff.to_owned();
    }
    let files = file_parts(diff);
    let files_per_extension = files.iter().map(|file| extension(file)).counts();
    let kept: Vec<&str> = files
        .iter()
        .copied()
        .filter(|file| files_per_extension[&extension(file)] <= MAX_FILES_PER_EXTENSION)
        .collect();

    let left_out = files.len() - kept.len();
    if kept.is_empty() || left_out == 0 {
        return diff.to_owned();
    }
    format!(
        "{}[and {} in a diff of {} KB]",
        kept.concat(),
        count(left_out, "more file"),
        diff.len() / 1000
    )
}

/// Returns the extension of a file, from the header line of its part of a diff.
fn extension(file_diff: &str) -> Option<&str> {
    file_diff.lines().next()?.rsplit('.').next()
}
