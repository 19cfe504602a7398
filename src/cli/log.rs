//! `-v` and `FIREDRILL_LOG`: a log on stderr of what is run, where, for how long and how it ended.

use std::io::{self, Write};

use tracing::Level;

use crate::output::printable;

/// `-v` logs the project's commands and the drills. `-vv` adds our own calls of git, and each command's last words.
pub fn start(verbosity: u8) {
    let asked = std::env::var("FIREDRILL_LOG")
        .unwrap_or_default()
        .trim()
        .to_lowercase();
    let level = match (verbosity, asked.as_str()) {
        (2.., _) | (_, "2" | "debug" | "trace") => Level::DEBUG,
        (0, "" | "0" | "off" | "error" | "warn") => return,
        _ => Level::INFO,
    };
    let format = tracing_subscriber::fmt()
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .with_target(false);
    format.with_max_level(level).with_writer(|| Masked).init();
}

/// Stderr, for whole lines, without secrets or anything that a terminal or a CI runner would act on.
struct Masked;

impl Write for Masked {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        // A reader that has gone away changes nothing about the run.
        let _ = io::stderr().write_all(printable(&String::from_utf8_lossy(line)).as_bytes());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
