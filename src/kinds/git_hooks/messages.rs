//! Commit messages: one that the policy accepts, and ones that it should not.

use std::path::Path;

use crate::host::git;

pub const USUAL: &str = "chore: update settings";

const SHAPES: [&str; 7] = [
    "fix(core): update the settings",
    "Update the settings",
    "ABC-123 Update the settings",
    "[ABC-123] Update the settings",
    "fix(core): ABC-123 update the settings (#123)",
    "ABC-123: Update the settings",
    "chore: update settings\n\nThe nightly job needs them.\n\nSigned-off-by: firedrill <firedrill@localhost>",
];

/// A policy is against at least one of these, whatever it is about.
pub fn sloppy() -> [String; 3] {
    let credited = format!("{USUAL}\n\nGenerated with Claude Code\n\nCo-Authored-By: Claude <noreply@example.com>");
    ["wip".to_owned(), "stuff ".repeat(30) + "and more.\nA second line.", credited]
}

/// The repository's own latest messages are the likeliest, because its policy has let them through.
pub fn candidates(top: &Path) -> Vec<String> {
    let log = git::text(top, &["log", "-z", "--no-merges", "--no-show-signature", "--max-count=6", "--format=%B"])
        .unwrap_or_default();
    log.split('\0').chain(SHAPES).map(str::trim).filter(|message| !message.is_empty()).map(str::to_owned).collect()
}
