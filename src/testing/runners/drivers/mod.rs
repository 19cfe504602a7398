//! Holds the drivers, and builds the command that starts a test runner with one.
//!
//! A driver is our code inside the user's test runner. It turns mutants' switches on and off, and
//! logs what the tests do.
//!
//! A *mutant* is a small planted bug, and its *switch* is the condition that turns it on.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::known::{Family, KnownRunner};
use super::recognise::RecognisedCommand;
use crate::host::process::Limits;
use crate::host::worktree::Worktree;
use crate::testing::command::QuickCommand;

/// Built here only so that it is formatted and linted.
#[cfg(test)]
#[allow(dead_code)]
mod switch;

/// The module that each Rust file with switches gets.
pub const RUST: &str = include_str!("switch.rs");
/// The imports and code that each Go file with switches gets.
pub const GO: &str = include_str!("switch.go");

/// The drivers for pytest and the JavaScript runners, by file name.
const FILES: [(&str, &str); 8] = [
    ("firedrill_pytest.py", include_str!("firedrill_pytest.py")),
    ("retrial.cjs", include_str!("retrial.cjs")),
    ("jest.cjs", include_str!("jest.cjs")),
    ("mocha.cjs", include_str!("mocha.cjs")),
    ("node-test.cjs", include_str!("node-test.cjs")),
    ("tape.cjs", include_str!("tape.cjs")),
    ("vitest.mjs", include_str!("vitest.mjs")),
    ("vitest-setup.mjs", include_str!("vitest-setup.mjs")),
];

/// Writes the drivers for pytest and the JavaScript runners into `folder`.
pub fn install(folder: &Path) -> Result<()> {
    for (name, text) in FILES {
        fs::write(folder.join(name), text)?;
    }
    Ok(())
}

/// Returns the command that starts the runner with its driver from `folder`, and with no flag for
/// stopping early.
pub fn command(
    recognised: &RecognisedCommand,
    worktree: &Worktree,
    folder: &str,
    limits: Limits,
) -> Result<QuickCommand> {
    let mut quick = recognised.whole_suite(worktree);
    let mut arguments = Vec::new();
    match recognised.runner.family {
        Family::Pytest => {
            if let Some(words) = extend_inline_python_path(&recognised.runner.words, folder) {
                quick = recognised.with_words(worktree, words);
            }
            let python_path = extended_variable(worktree, "PYTHONPATH", ":", folder);
            quick.call.variables.push(python_path);
            arguments = vec!["-p".to_owned(), "firedrill_pytest".to_owned()];
        }
        Family::Vitest => {
            quick = recognised.with_words(worktree, vitest_words(&recognised.runner, folder));
        }
        Family::Jest => {
            arguments = vec![
                "--coverage=false".to_owned(),
                "--setupFilesAfterEnv".to_owned(),
            ];
            // The flag replaces the setup files of the config, so they are named again.
            arguments.extend(jest_setup_files(quick.clone(), worktree, limits)?);
            arguments.push(format!("{folder}/jest.cjs"));
        }
        Family::Mocha => arguments = vec!["--require".to_owned(), format!("{folder}/mocha.cjs")],
        Family::Tape => arguments = vec!["--require".to_owned(), format!("{folder}/tape.cjs")],
        // This is `node --test`, whose child processes inherit the variable.
        _ => {
            let option = format!(" --require \"{folder}/node-test.cjs\"");
            let options = extended_variable(worktree, "NODE_OPTIONS", "", &option);
            quick.call.variables.push(options);
        }
    }
    // This also removes the flag for stopping at the first failure.
    quick.call.arguments = arguments;
    Ok(quick)
}

/// Returns the variable `name` with `addition` appended to the value that it has in the worktree.
fn extended_variable(
    worktree: &Worktree,
    name: &str,
    separator: &str,
    addition: &str,
) -> (String, OsString) {
    let value = match worktree.site.variable(name) {
        Some(existing) => format!("{}{separator}{addition}", existing.display()),
        None => addition.to_owned(),
    };
    (name.to_owned(), value.into())
}

/// If the command sets `PYTHONPATH` itself, which would override ours, returns its words with
/// `folder` added to that path.
fn extend_inline_python_path(words: &[String], folder: &str) -> Option<Vec<String>> {
    let mut extended = words.to_vec();
    for word in &mut extended {
        if word.starts_with("PYTHONPATH=") {
            *word = format!("{word}:{folder}");
        }
    }
    if extended == words {
        None
    } else {
        Some(extended)
    }
}

/// Returns the command with our launcher in place of `vitest`. The variables before it and its
/// arguments stay.
fn vitest_words(runner: &KnownRunner, folder: &str) -> Vec<String> {
    let before_vitest = &runner.words[..runner.arguments_at - 1];
    let mut words: Vec<String> = before_vitest
        .iter()
        .filter(|word| word.contains('='))
        .cloned()
        .collect();
    words.extend(["node".to_owned(), format!("{folder}/vitest.mjs")]);
    words.extend_from_slice(&runner.words[runner.arguments_at..]);
    words
}

/// Asks jest for the `setupFilesAfterEnv` of its config. An answer that cannot be read counts as
/// none.
fn jest_setup_files(
    mut jest: QuickCommand,
    worktree: &Worktree,
    limits: Limits,
) -> Result<Vec<String>> {
    jest.call.arguments = vec!["--showConfig".to_owned()];
    let run = jest.run(worktree, limits)?;
    let shown: Value = serde_json::from_str(&run.finished.stdout).unwrap_or_default();
    let files = shown["configs"][0]["setupFilesAfterEnv"].clone();
    Ok(serde_json::from_value(files).unwrap_or_default())
}
