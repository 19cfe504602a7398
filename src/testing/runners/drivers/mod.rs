//! The code that we put inside a test runner, and the command that starts the runner with it.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::known::Family;
use super::recognise::Recognised;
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

pub fn install(folder: &Path) -> Result<()> {
    Ok(FILES
        .iter()
        .try_for_each(|(name, text)| fs::write(folder.join(name), text))?)
}

/// The runner with its driver from `folder`, and with no flag for stopping early.
pub fn command(
    recognised: &Recognised,
    worktree: &Worktree,
    folder: &str,
    limits: Limits,
) -> Result<QuickCommand> {
    let (words, arguments_at) = (&recognised.runner.words, recognised.runner.arguments_at);
    let mut quick = recognised.whole(worktree);
    let (mut arguments, mut variables) = (Vec::new(), Vec::new());
    let extended = |name: &str, gap: &str, value: String| -> (String, OsString) {
        let own = worktree
            .site
            .variable(name)
            .map(|own| format!("{}{gap}", own.display()));
        (name.to_owned(), (own.unwrap_or_default() + &value).into())
    };
    match recognised.runner.family {
        Family::Pytest => {
            let is_path = |word: &String| word.starts_with("PYTHONPATH=");
            if words.iter().any(is_path) {
                let with_ours = |word: &String| {
                    if is_path(word) {
                        format!("{word}:{folder}")
                    } else {
                        word.clone()
                    }
                };
                quick = recognised.with_words(worktree, words.iter().map(with_ours).collect());
            }
            variables.push(extended("PYTHONPATH", ":", folder.to_owned()));
            arguments = vec!["-p".to_owned(), "firedrill_pytest".to_owned()];
        }
        Family::Vitest => {
            let before = words[..arguments_at - 1]
                .iter()
                .filter(|word| word.contains('='))
                .cloned();
            let launcher = ["node".to_owned(), format!("{folder}/vitest.mjs")];
            quick = recognised.with_words(
                worktree,
                before
                    .chain(launcher)
                    .chain(words[arguments_at..].to_vec())
                    .collect(),
            );
        }
        Family::Jest => {
            arguments = vec![
                "--coverage=false".to_owned(),
                "--setupFilesAfterEnv".to_owned(),
            ];
            arguments.extend(jest_setup_files(quick.clone(), worktree, limits)?);
            arguments.push(format!("{folder}/jest.cjs"));
        }
        Family::Mocha => arguments = vec!["--require".to_owned(), format!("{folder}/mocha.cjs")],
        Family::Tape => arguments = vec!["--require".to_owned(), format!("{folder}/tape.cjs")],
        _ => variables.push(extended(
            "NODE_OPTIONS",
            "",
            format!(" --require \"{folder}/node-test.cjs\""),
        )),
    }
    quick.call.arguments = arguments;
    quick.call.variables.extend(variables);
    Ok(quick)
}

/// The flag replaces those of the config, so they are named again.
fn jest_setup_files(
    mut jest: QuickCommand,
    worktree: &Worktree,
    limits: Limits,
) -> Result<Vec<String>> {
    jest.call.arguments = vec!["--showConfig".to_owned()];
    let shown: Value =
        serde_json::from_str(&jest.run(worktree, limits)?.finished.stdout).unwrap_or_default();
    Ok(
        serde_json::from_value(shown["configs"][0]["setupFilesAfterEnv"].clone())
            .unwrap_or_default(),
    )
}
