//! `-v` and `FIREDRILL_LOG`: a log on stderr of what is run, where, for how long and how it ended.

use std::io::{self, Write};

use tracing::Level;

use super::printing::print_to_stderr;
use crate::output::printable;

/// Starts the log, if `verbosity` (the number of `-v` flags) or `FIREDRILL_LOG` asks for one.
pub fn start(verbosity: u8) {
    let variable = std::env::var("FIREDRILL_LOG").unwrap_or_default();
    let Some(level) = log_level(verbosity, &variable.trim().to_lowercase()) else {
        return;
    };
    tracing_subscriber::fmt()
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .with_target(false)
        .with_max_level(level)
        .with_writer(|| MaskedStderr)
        .init();
}

/// Returns the more detailed of the levels that `-v` and the variable ask for, or `None` for no
/// log.
///
/// `INFO` logs the project's commands and the drills. `DEBUG` adds firedrill's own calls of git,
/// and the end of each command's output.
fn log_level(verbosity: u8, variable: &str) -> Option<Level> {
    if verbosity >= 2 || matches!(variable, "2" | "debug" | "trace") {
        Some(Level::DEBUG)
    } else if verbosity == 0 && matches!(variable, "" | "0" | "off" | "error" | "warn") {
        None
    } else {
        Some(Level::INFO)
    }
}

/// Writes to stderr without secrets, or anything that a terminal or a CI runner would act on.
///
/// It must be given whole lines, because a secret that is split over two writes is not recognised.
struct MaskedStderr;

impl Write for MaskedStderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        print_to_stderr(&printable(&String::from_utf8_lossy(line)));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
