//! Commit messages and authors: one that the policy accepts, and ones that it should not.

use std::path::Path;

use crate::host::git;

pub const USUAL: &str = "chore: update settings";

const SHAPES: [&str; 6] = [
    "fix(core): update the settings",
    "Update the settings",
    "ABC-123 Update the settings",
    "[ABC-123] Update the settings",
    "fix(core): ABC-123 update the settings (#123)",
    "ABC-123: Update the settings",
];

/// A policy is against at least one of these, whatever it is about.
pub fn sloppy() -> [String; 3] {
    let credited = format!(
        "{USUAL}\n\nGenerated with Claude Code\n\nCo-Authored-By: Claude <noreply@example.com>"
    );
    [
        "wip".to_owned(),
        "stuff ".repeat(30) + "and more.\nA second line.",
        credited,
    ]
}

/// The repository's own latest messages are the likeliest, because its policy has let them through.
pub fn candidates(top: &Path, [name, email]: &[String; 2]) -> Vec<String> {
    let log = git::text(
        top,
        &[
            "log",
            "-z",
            "--no-merges",
            "--no-show-signature",
            "--max-count=6",
            "--format=%B",
        ],
    )
    .unwrap_or_default();
    let signed =
        format!("{USUAL}\n\nThe nightly job needs them.\n\nSigned-off-by: {name} <{email}>");
    log.split('\0')
        .chain(SHAPES)
        .chain([&*signed])
        .map(str::trim)
        .filter(|message| !message.is_empty())
        .map(str::to_owned)
        .collect()
}

/// The user's own name and address, or else those of the latest commit.
pub fn author(top: &Path) -> [String; 2] {
    [
        ("user.name", "--format=%an", "firedrill"),
        ("user.email", "--format=%ae", "firedrill@localhost"),
    ]
    .map(|(key, format, ours)| {
        let found = git::text(top, &["config", key])
            .or_else(|_| git::text(top, &["log", "-1", "--no-show-signature", format]));
        found
            .ok()
            .filter(|value| !value.is_empty())
            .unwrap_or_else(|| ours.to_owned())
    })
}
