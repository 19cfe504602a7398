//! The messages and the author of the drills' commits.
//!
//! A repository may have rules about either. The drills must satisfy those rules, or else a
//! refusal would say nothing about what the commit holds.

use std::path::Path;

use crate::host::git;

/// The message that is tried first.
pub const DEFAULT: &str = "chore: update settings";

/// One message for each of the other common conventions.
const COMMON_FORMATS: [&str; 6] = [
    "fix(core): update the settings",
    "Update the settings",
    "ABC-123 Update the settings",
    "[ABC-123] Update the settings",
    "fix(core): ABC-123 update the settings (#123)",
    "ABC-123: Update the settings",
];

/// The person in whose name the drills commit.
#[derive(Clone)]
pub struct Author {
    pub name: String,
    pub email: String,
}

impl Author {
    /// Returns the user as git knows them, or else the author of the latest commit.
    pub fn find(top: &Path) -> Self {
        Self {
            name: setting_or_latest(top, "user.name", "--format=%an")
                .unwrap_or_else(|| "firedrill".to_owned()),
            email: setting_or_latest(top, "user.email", "--format=%ae")
                .unwrap_or_else(|| "firedrill@localhost".to_owned()),
        }
    }
}

/// Returns a value from git's config or, if `key` is unset, that field of the latest commit.
fn setting_or_latest(top: &Path, key: &str, log_format: &str) -> Option<String> {
    git::text(top, &["config", key])
        .or_else(|_| git::text(top, &["log", "-1", "--no-show-signature", log_format]))
        .ok()
        .filter(|value| !value.is_empty())
}

/// Returns the messages to try, in order, when `commit-msg` refuses [`DEFAULT`].
///
/// The repository's latest messages come first, because its hook has probably accepted them.
pub fn alternatives(top: &Path, author: &Author) -> Vec<String> {
    let arguments = [
        "log",
        "-z",
        "--no-merges",
        "--no-show-signature",
        "--max-count=6",
        "--format=%B",
    ];
    let latest = git::text(top, &arguments).unwrap_or_default();
    let signed_off = format!(
        "{DEFAULT}\n\nThe nightly job needs them.\n\nSigned-off-by: {} <{}>",
        author.name, author.email
    );
    latest
        .split('\0')
        .chain(COMMON_FORMATS)
        .chain([signed_off.as_str()])
        .map(str::trim)
        .filter(|message| !message.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Returns bad messages, of which any rule about messages should refuse at least one.
pub fn sloppy() -> [String; 3] {
    let one_word = "wip".to_owned();
    let overlong = "stuff ".repeat(30) + "and more.\nA second line.";
    let credits_an_agent = format!(
        "{DEFAULT}\n\nGenerated with Claude Code\n\nCo-Authored-By: Claude <noreply@example.com>"
    );
    [one_word, overlong, credits_an_agent]
}
