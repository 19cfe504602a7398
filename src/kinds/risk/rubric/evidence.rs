//! Finds the ways in which a change cannot be judged in full. Any of them rules out the risk
//! verdict LOW.

use super::Rubric;
use super::files::{ChangedFile, tally};
use super::intent::Intent;
use crate::results::risk::scale::Category;
use crate::text::diff::Patch;
use crate::text::pattern;

/// A diff that shows some lines may lack up to this many, whatever share of the total that is.
const MAX_MISSING_LINES: u64 = 20;

/// Describes each gap in the evidence. `patches` is `diff`, parsed.
pub fn find_gaps(
    diff: &str,
    patches: &[Patch],
    files: &[ChangedFile],
    intent: &Intent,
    rubric: &Rubric,
) -> Vec<String> {
    let mut gaps = Vec::new();
    if has_truncation_marker(diff) {
        gaps.push("the diff is truncated".to_owned());
    }
    if let Some(file) = files.iter().find(|file| is_code_shown_as_binary(file)) {
        gaps.push(format!("the diff shows {} only as binary", file.path));
    }
    if intent.is_objective_missing {
        gaps.push("the objective is missing or a placeholder".to_owned());
    }
    gaps.extend(describe_missing_lines(patches, files, rubric));
    gaps
}

/// Whether a tool has marked the diff as cut short. Such a marker stands on a line of its own, or
/// at the very end. Anywhere else the word "truncated" is only a part of the code.
fn has_truncation_marker(diff: &str) -> bool {
    let marker = pattern!(
        // Matches a line such as "... [output truncated]".
        r"(?im)^[^+\- @\n]?[. …]*[\[(<][^\n\])>]*truncated",
        // Matches a line such as "Diff was truncated".
        r"|^(\.\.\.|…|diff |output ).*truncated[^/\n]*$",
        // Matches "[diff truncated at 9 bytes]" at the end of the last line.
        r"|\[diff truncated[^\]]*\]\s*\z"
    );
    // A header matches too, if its file is called something like `truncated.rs`.
    marker
        .find_iter(diff)
        .any(|found| !found.as_str().starts_with("diff --git"))
}

/// Whether git hides the lines of a source file or of a critical file, such as a manifest. A lock
/// file may be binary.
fn is_code_shown_as_binary(file: &ChangedFile) -> bool {
    let is_code =
        file.category == Category::Source || (file.role.is_some() && !file.is_lock_file());
    is_code && file.patch.is_some_and(|patch| patch.is_binary)
}

/// Describes a diff that shows far fewer lines than the list of files counts.
fn describe_missing_lines(
    patches: &[Patch],
    files: &[ChangedFile],
    rubric: &Rubric,
) -> Option<String> {
    let required = tally(files.iter().filter(|file| !may_be_left_out(file)));
    let listed = required.additions + required.deletions;

    let all_visible: u64 = patches.iter().map(changed_line_count).sum();
    let optional_visible: u64 = files
        .iter()
        .filter(|file| may_be_left_out(file))
        .filter_map(|file| file.patch)
        .map(changed_line_count)
        .sum();
    let visible = all_visible.saturating_sub(optional_visible);

    let is_share_too_small = (visible as f64) < listed as f64 * rubric.visible_share.0;
    if is_share_too_small && (visible == 0 || listed - visible > MAX_MISSING_LINES) {
        return Some(format!(
            "the diff shows {visible} of the {listed} changed lines in the file list"
        ));
    }
    None
}

fn changed_line_count(patch: &Patch) -> u64 {
    (patch.added.len() + patch.removed.len()) as u64
}

/// Whether the file's lines need not be in the diff. Tools often leave out generated files, lock
/// files and the text of removed files.
fn may_be_left_out(file: &ChangedFile) -> bool {
    file.category == Category::Other || file.is_lock_file() || file.is_removed_on_request()
}
