//! Writes one file's part of a unified diff, as git would print it.

use crate::results::risk::scale::Status;

/// The line at which the hunk of a modified file claims to start. There is no real file behind it,
/// so any plausible number will do.
const MODIFIED_HUNK_START: usize = 12;

/// Returns the diff for one file, with a single hunk.
///
/// For an added or a removed file, `text` is its content. For a modified one, `text` is the hunk's
/// lines, each of which already starts with `+`, `-` or a space. A rename ignores `text`.
pub fn file_diff(old_path: &str, new_path: &str, status: Status, text: &str) -> String {
    let old = quoted_if_needed(format!("a/{old_path}"));
    let new = quoted_if_needed(format!("b/{new_path}"));
    let body = match status {
        Status::Added => {
            let hunk = hunk(text, "+", 1);
            format!("new file mode 100644\n--- /dev/null\n+++ {new}\n{hunk}")
        }
        Status::Removed => {
            let hunk = hunk(text, "-", 1);
            format!("deleted file mode 100644\n--- {old}\n+++ /dev/null\n{hunk}")
        }
        Status::Modified => {
            let hunk = hunk(text, "", MODIFIED_HUNK_START);
            format!("--- {old}\n+++ {new}\n{hunk}")
        }
        Status::Renamed => {
            format!("similarity index 100%\nrename from {old_path}\nrename to {new_path}\n")
        }
    };
    format!("diff --git {old} {new}\n{body}")
}

/// Quotes a path that would otherwise break the header that it stands in.
fn quoted_if_needed(path: String) -> String {
    if path.contains(['\n', '\r', '\t', '"']) {
        format!("{path:?}")
    } else {
        path
    }
}

/// Returns a hunk with its `@@` header. Each line of `text` gets `prefix` before it.
fn hunk(text: &str, prefix: &str, first_line: usize) -> String {
    let mut lines = String::new();
    let mut old_length = 0;
    let mut new_length = 0;
    for line in text.lines() {
        let line = format!("{prefix}{line}");
        if !line.starts_with('+') {
            old_length += 1;
        }
        if !line.starts_with('-') {
            new_length += 1;
        }
        // An empty line of context is written as one space.
        lines += if line.is_empty() { " " } else { &line };
        lines.push('\n');
    }

    let old = hunk_range(first_line, old_length);
    let new = hunk_range(first_line, new_length);
    format!("@@ -{old} +{new} @@\n{lines}")
}

/// Returns one side of a hunk's header, such as `12,3`. Git writes an empty file as `0,0`.
fn hunk_range(first_line: usize, length: usize) -> String {
    let is_empty_file = first_line == 1 && length == 0;
    if is_empty_file {
        "0,0".to_owned()
    } else {
        format!("{first_line},{length}")
    }
}
