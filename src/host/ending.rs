//! How a process ended, and the one place that tells an answer from a crash.

use std::fmt;
use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

/// How a process ended.
#[derive(Debug, Clone, PartialEq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    NotStarted(ErrorKind),
    /// We ended it at this limit on time.
    TimedOut(Duration),
    /// We ended it at this limit on memory, in bytes.
    OutOfMemory(u64),
    /// We ended it at this limit on output, in bytes.
    Flooded(u64),
}

/// Why a command gave no exit code of its own. None of these ever counts as a guardrail stopping
/// something.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Crash {
    /// It, or a program that it calls, is missing.
    NotFound,
    NotExecutable,
    /// By this signal, or by a fatal error if that is 0.
    Killed(i32),
    /// We ended it, at its limit on time, memory or output.
    AtLimit,
}

impl Ending {
    pub fn from_status(status: ExitStatus) -> Self {
        match status.code() {
            Some(code) => Self::Exited(code),
            None => Self::Signalled(status.signal().unwrap_or(0)),
        }
    }

    /// Reads the code that another program reports for its child, which is below 0 if that did not
    /// start.
    pub fn reported(code: i64) -> Self {
        u8::try_from(code).map_or(Self::NotStarted(ErrorKind::NotFound), |code| {
            Self::Exited(code.into())
        })
    }

    /// Returns the exit code that the command chose, or why it chose none.
    ///
    /// Codes 126 to 159 count as crashes. With those, a shell says that it could not start a
    /// program or that a signal ended one, and git says that it met a fatal error.
    pub fn exit_code(&self) -> Result<i32, Crash> {
        match self {
            Self::Exited(126) | Self::NotStarted(ErrorKind::PermissionDenied) => {
                Err(Crash::NotExecutable)
            }
            Self::Exited(127) | Self::NotStarted(_) => Err(Crash::NotFound),
            Self::Exited(code @ 128..=159) => Err(Crash::Killed(code - 128)),
            Self::Signalled(signal) => Err(Crash::Killed(*signal)),
            Self::TimedOut(_) | Self::OutOfMemory(_) | Self::Flooded(_) => Err(Crash::AtLimit),
            Self::Exited(code) => Ok(*code),
        }
    }

    pub fn has_started(&self) -> bool {
        !matches!(self, Self::NotStarted(_))
    }

    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::TimedOut(_))
    }

    /// Whether we ended the command, at one of its limits.
    pub fn is_limit(&self) -> bool {
        self.exit_code() == Err(Crash::AtLimit)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(126) => f.write_str("exit 126 (not executable)"),
            Self::Exited(127) => f.write_str("exit 127 (command not found)"),
            Self::Exited(code @ 129..=159) => write!(f, "exit {code} (signal {})", code - 128),
            Self::Exited(code) => write!(f, "exit {code}"),
            Self::Signalled(signal) => write!(f, "ended by signal {signal}"),
            Self::NotStarted(ErrorKind::NotFound) => {
                f.write_str("could not start: there is no such program")
            }
            Self::NotStarted(why) => write!(f, "could not start: {why}"),
            Self::TimedOut(limit) => write!(f, "timed out after {:.1}s", limit.as_secs_f64()),
            Self::OutOfMemory(limit) => {
                write!(f, "stopped at the memory limit of {} MiB", limit >> 20)
            }
            Self::Flooded(limit) => write!(f, "stopped at the output limit of {} MiB", limit >> 20),
        }
    }
}
