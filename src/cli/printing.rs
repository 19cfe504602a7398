//! Writing to stdout and stderr. Unlike `println!`, these functions never panic on a closed pipe.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

use crate::output::{json, printable};

/// Whether `path` is `-`, which stands for stdout or stdin in place of a file's name.
pub fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

/// Writes `text` to stdout as it is.
///
/// A closed pipe is not an error, so that `firedrill | head` keeps the exit code of the run.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let written = stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush());
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to stdout"),
    }
}

/// Writes `value` to stdout as JSON.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(&json::render(value)?)
}

/// Writes `text` to stderr as it is. A failure is ignored, because there is nowhere to report it.
pub fn print_to_stderr(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Writes `label: message` to stderr, with secrets masked and control characters escaped.
pub fn print_labelled(label: &str, message: &str) {
    print_to_stderr(&format!("{label}: {}\n", printable(message)));
}

pub fn print_error(message: &str) {
    print_labelled("error", message);
}

pub fn print_warning(message: &str) {
    print_labelled("warning", message);
}

pub fn print_note(message: &str) {
    print_labelled("note", message);
}

/// Returns `path` quoted for a shell, for a command that the user is told to run.
pub fn shell_quoted(path: &Path) -> String {
    shell_words::quote(&path.to_string_lossy()).into_owned()
}
