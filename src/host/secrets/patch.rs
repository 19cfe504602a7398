//! Keeps secrets out of patches. A masked patch would not apply, so what shows a secret is left out instead.

use anyhow::Result;

use crate::text::diff::{file_parts, patches};

/// The amounts of context to try, in order. `git apply` refuses a patch that has none.
const CONTEXTS: [&str; 2] = ["--unified=3", "--unified=1"];

/// A patch that shows no secret.
#[derive(Debug, Default)]
pub struct SafePatch {
    pub text: String,
    /// The files whose changes are missing from it.
    pub left_out: Vec<String>,
}

/// Makes a patch with `diff`, which gets git's flag for the amount of context. If a secret is in the
/// usual context, less is used. A file is left out if a secret is on or next to a changed line.
pub fn without_secrets(diff: impl Fn(&str) -> Result<String>) -> Result<SafePatch> {
    let mut safe = SafePatch::default();
    for context in CONTEXTS {
        safe = SafePatch::default();
        for part in file_parts(&diff(context)?) {
            let part = without_secret_headings(part);
            if super::contains_secret(&part) {
                let file_name = patches(&part).pop().map(|patch| patch.name);
                safe.left_out.push(file_name.unwrap_or_default());
            } else {
                safe.text.push_str(&part);
            }
        }
        if safe.left_out.is_empty() {
            break;
        }
    }
    Ok(safe)
}

/// Drops the line that git quotes after a hunk's `@@` if it holds a secret. `git apply` does not read it.
fn without_secret_headings(part: &str) -> String {
    let mut cleaned = String::new();
    for line in part.split_inclusive('\n') {
        match line.split_once(" @@ ") {
            Some((numbers, heading))
                if line.starts_with("@@ ") && super::contains_secret(heading) =>
            {
                cleaned.push_str(&format!("{numbers} @@\n"));
            }
            _ => cleaned.push_str(line),
        }
    }
    cleaned
}
