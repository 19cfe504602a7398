//! The log's line for a command: what ran, where, for how long, and how it ended.

use std::path::Path;
use std::process::Output;
use std::time::{Duration, Instant};

use super::ending::Ending;
use super::secrets;

pub fn users_command(line: &str, folder: &Path, time: Duration, ending: &Ending) {
    tracing::info!(?folder, time = %seconds(time), ending = ending.to_string(), "ran `{}`", one_line(line));
}

/// Runs one of our own helpers, such as git. There are many such calls, so they take `-vv`.
pub fn run_own(
    command: &duct::Expression,
    folder: &Path,
    line: impl Fn() -> String,
) -> std::io::Result<Output> {
    let started = Instant::now();
    let output = command.run();
    let ending = output.as_ref().map_or_else(
        |error| Ending::NotStarted(error.kind()),
        |output| Ending::of(output.status),
    );
    tracing::debug!(?folder, time = %seconds(started.elapsed()), ending = ending.to_string(), "ran `{}`", one_line(&line()));
    output
}

pub fn seconds(time: Duration) -> String {
    format!("{:.3}s", time.as_secs_f64())
}

fn one_line(command: &str) -> String {
    secrets::mask(command.trim_end()).replace('\n', "\\n")
}
