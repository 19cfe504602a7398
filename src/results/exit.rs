//! The exit codes that every firedrill command uses.

/// How a command ends. A worse ending compares greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// Nothing needs attention.
    Proceed = 0,
    /// A person should look, because there are warnings or skipped drills.
    Warning = 1,
    /// Something failed, or the command could not do its job.
    Failure = 2,
}

impl Exit {
    /// Converts the `exitCode` of a JSON document. Any code but 0 and 1 is a failure.
    pub fn from_code(code: u8) -> Self {
        match code {
            0 => Self::Proceed,
            1 => Self::Warning,
            _ => Self::Failure,
        }
    }
}
