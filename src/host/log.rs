//! The log's line for a command: what ran, where, for how long, and how it ended.

use std::path::Path;
use std::process::Output;
use std::time::{Duration, Instant};

use super::ending::Ending;
use super::secrets;

/// Logs a command of the user's that has ended. `-v` shows it.
pub fn users_command(line: &str, folder: &Path, time: Duration, ending: &Ending) {
    tracing::info!(?folder, time = %seconds(time), ending = ending.to_string(), "ran `{}`", one_line(line));
}

/// Runs and logs one of our own helper programs, such as git. There are many such calls, so only
/// `-vv` shows them, and `line` is called only then.
pub fn run_own(
    command: &duct::Expression,
    folder: &Path,
    line: impl Fn() -> String,
) -> std::io::Result<Output> {
    let started = Instant::now();
    let output = command.run();
    let ending = match &output {
        Ok(output) => Ending::from_status(output.status),
        Err(error) => Ending::NotStarted(error.kind()),
    };
    tracing::debug!(?folder, time = %seconds(started.elapsed()), ending = ending.to_string(), "ran `{}`", one_line(&line()));
    output
}

/// Formats a time as in `0.250s`.
pub fn seconds(time: Duration) -> String {
    format!("{:.3}s", time.as_secs_f64())
}

/// Returns a command on one line, with its secrets masked.
fn one_line(command: &str) -> String {
    secrets::mask(command.trim_end()).replace('\n', "\\n")
}
