//! Replaces several ranges of a file's bytes at once.

use std::ops::Range;

/// A range of a file's bytes, and the text that replaces it. An empty range inserts the text.
pub type Change = (Range<usize>, String);

/// Returns `bytes` with all of the changes made.
///
/// The changes must not overlap. Insertions at the same offset keep the order in which they are
/// given.
pub fn apply_changes(bytes: &[u8], mut changes: Vec<Change>) -> Vec<u8> {
    changes.sort_by_key(|(range, _)| (range.start, range.end));

    let mut edited = Vec::with_capacity(bytes.len());
    let mut copied_to = 0;
    for (range, text) in changes {
        if copied_to < range.start {
            edited.extend_from_slice(&bytes[copied_to..range.start]);
        }
        edited.extend_from_slice(text.as_bytes());
        copied_to = range.end;
    }
    edited.extend_from_slice(&bytes[copied_to..]);
    edited
}
