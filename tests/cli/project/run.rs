//! The exit code and output of a command that a test ran.

use std::process::Output;

use serde_json::Value;

use super::Report;

/// A command that has finished.
pub struct Run {
    /// The exit code, or -1 if a signal ended the command.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Run {
    /// Returns stdout followed by stderr.
    pub fn output(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    /// Parses stdout as JSON. If it is not JSON, the test fails and shows the output.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}", self.output()))
    }

    /// Parses stdout as a report, and asserts that it agrees with the exit code and with itself.
    pub fn report(&self) -> Report {
        let report = Report(self.json());
        assert_eq!(report.exit(), i64::from(self.code));
        report.assert_consistent();
        report
    }

    /// Asserts that firedrill refused to do the job: it exited with 2, printed nothing to stdout,
    /// and gave an error that contains `message`.
    #[track_caller]
    pub fn refused(&self, message: &str) {
        assert!(
            self.code == 2 && self.stdout.is_empty() && self.stderr.contains(message),
            "exit {}: {}",
            self.code,
            self.output()
        );
    }
}
