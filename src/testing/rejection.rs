//! Works out what rejected a mutant: a test, the types that a test relies on, or something that
//! looks only at the text.
//!
//! It does so by comparing the run with earlier runs of the same verifier on code that has no bug.
//!
//! A *mutant* is a small planted bug, and the *verifier* is the project's test command. Two sorts
//! of edit have no bug: one *spoils the layout* by changing only spacing, and an *equivalent edit*
//! has a mutant's shape but keeps the behaviour.

use std::collections::HashSet;

use super::build_failure::{UsualOutput, error_files};
use super::command::Run;
use super::outcomes::Test;
use super::outcomes::skipped::Skipped;
use crate::host::sandbox::Blocked;
use crate::mutate::classify::{self, TESTS};
use crate::text::pattern;

/// A compiler's or linter's complaint is quoted up to this length.
const MAX_COMPLAINT_CHARS: usize = 200;

/// What is known of a verifier from its runs on code that behaves as it should.
#[derive(Default)]
pub struct Calibration {
    /// What accepted runs print.
    output: UsualOutput,
    /// Failures that an accepted run reports too, by their keys.
    harmless: HashSet<String>,
    /// How many tests a whole run counts.
    pub tests: usize,
    /// What the first accepted run left out.
    pub skipped: Option<Skipped>,
    /// The keys of the tests that failed when only the layout was spoilt. They judge the source
    /// text.
    judging_text: HashSet<String>,
    /// The keys of the tests that failed on an edit that keeps the behaviour.
    suspect: HashSet<String>,
    /// The lines of output that named a file whose layout was spoilt, without their digits.
    remarks: HashSet<String>,
    /// What the sandbox blocks in accepted runs too.
    blocked: Blocked,
}

/// What rejected a mutant.
#[derive(Debug, PartialEq)]
pub enum Rejection {
    /// A test of behaviour failed.
    Killed(Test),
    /// The code built, and the tests that use it did not.
    Types(String),
    /// A compiler, linter or formatter turned the code down.
    Form(String),
    /// The tests that failed are known to judge the text.
    Text(Test),
    /// Only an equivalent edit can tell. `suspect` failed, but has also failed where nothing was
    /// wrong.
    Unexplained { suspect: Option<Test> },
}

/// Whether a path names one of the project's test files. An absolute path lies outside the project.
fn is_test_file(path: &str) -> bool {
    !path.starts_with('/') && classify::skip_reason_by_path(path) == Some(TESTS)
}

/// Returns the lines of `output` that name this file. Digits are removed, so that line numbers do
/// not matter.
fn remarks<'a>(output: &'a str, path: &'a str) -> impl Iterator<Item = String> {
    let name = path.rsplit('/').next().unwrap_or(path);
    output
        .lines()
        .filter(move |line| line.contains(name))
        .map(|line| line.replace(|c: char| c.is_ascii_digit(), ""))
}

impl Calibration {
    /// Learns what is normal from a run that was accepted.
    pub fn learn_accepted(&mut self, run: &Run) {
        self.output.learn(&run.finished.output());
        self.harmless
            .extend(run.outcomes.failed.iter().map(Test::key));
        self.tests = run.outcomes.ran;
        self.skipped
            .get_or_insert_with(|| Skipped::read(&run.finished.output()));
        self.blocked.extend(&run.finished.blocked);
    }

    /// Returns what the sandbox blocked in this run and in no accepted one. The run may have failed
    /// for that alone.
    pub fn newly_blocked(&self, run: &Run) -> Blocked {
        run.finished.blocked.beyond(&self.blocked)
    }

    /// Learns from a run that rejected these files only for their spoilt layout: which tests
    /// failed, or else what it printed.
    pub fn learn_layout(&mut self, run: &Run, paths: &[&str]) {
        let failed = self.failures(run, paths);
        self.judging_text.extend(failed.iter().map(Test::key));
        if failed.is_empty() {
            let output = run.finished.output();
            for path in paths {
                self.remarks.extend(remarks(&output, path));
            }
        }
    }

    /// Learns which tests are suspect, from a run that rejected edits to these files that keep the
    /// behaviour.
    pub fn learn_equivalent_edits(&mut self, run: &Run, paths: &[&str]) {
        self.suspect
            .extend(self.failures(run, paths).iter().map(Test::key));
    }

    /// Whether some test fails where the behaviour is unchanged, so that a first failure says
    /// little.
    pub fn has_source_text_tests(&self) -> bool {
        !self.judging_text.is_empty() || !self.suspect.is_empty()
    }

    /// Returns the tests that failed, apart from those that always do.
    ///
    /// If the run ended early and names none, a stack trace through a test file or one of `paths`
    /// counts as a nameless test.
    pub fn failures(&self, run: &Run, paths: &[&str]) -> Vec<Test> {
        let mut failed = run.outcomes.failed.clone();
        failed.retain(|test| !self.harmless.contains(&test.key()));
        if failed.is_empty()
            && !run.outcomes.ran_whole_suite(self.tests)
            && run
                .outcomes
                .stack_trace_files
                .iter()
                .any(|file| paths.contains(&file.as_str()) || is_test_file(file))
        {
            failed.push(Test::default());
        }
        failed
    }

    /// Whether the run got through all of the tests, and no test of behaviour failed.
    pub fn has_passed_every_test(&self, run: &Run) -> bool {
        run.outcomes.ran_whole_suite(self.tests)
            && self
                .failures(run, &[])
                .iter()
                .all(|test| self.judges_text(test))
    }

    /// Whether this test has failed on a change of layout alone, and so looks at the source text.
    fn judges_text(&self, test: &Test) -> bool {
        self.judging_text.contains(&test.key())
    }

    /// Describes what rejected the code for its form, if the build command or a known compiler,
    /// linter or formatter did.
    pub fn build_failure(&self, run: &Run) -> Option<String> {
        let output = run.finished.output();
        if let Some(complaint) = self.output.build_failure(&output) {
            let line: String = complaint.line.chars().take(MAX_COMPLAINT_CHARS).collect();
            return Some(format!("{} rejected it: {line}", complaint.tool));
        }
        if run.build_failed {
            Some(run.describe_ending())
        } else {
            None
        }
    }

    /// Works out what rejected an edit to `path` in this run.
    pub fn read(&self, run: &Run, path: &str) -> Rejection {
        let output = run.finished.output();
        let (text_tests, other_tests): (Vec<Test>, Vec<Test>) = self
            .failures(run, &[path])
            .into_iter()
            .partition(|test| self.judges_text(test));

        // A test that runs a linter explains that linter's words, so they do not outweigh another failing test.
        if (text_tests.is_empty() || other_tests.is_empty())
            && let Some(why) = self.build_failure(run)
        {
            let files = error_files(&output);
            let is_in_tests = !files.is_empty() && files.iter().all(|file| is_test_file(file));
            return if is_in_tests {
                Rejection::Types(why)
            } else {
                Rejection::Form(why)
            };
        }

        let (suspects, killing_tests): (Vec<Test>, Vec<Test>) = other_tests
            .into_iter()
            .partition(|test| self.suspect.contains(&test.key()));
        if let Some(test) = killing_tests.into_iter().next() {
            return Rejection::Killed(test);
        }
        if let Some(test) = suspects.into_iter().next() {
            return Rejection::Unexplained {
                suspect: Some(test),
            };
        }
        match text_tests.into_iter().next() {
            Some(test) if !test.name.is_empty() => Rejection::Text(test),
            None if remarks(&output, path).any(|line| self.remarks.contains(&line)) => {
                Rejection::Form("rejected in the same words as a change of layout".to_owned())
            }
            suspect => Rejection::Unexplained { suspect },
        }
    }
}

/// Whether a wrapper or a runner says that a signal from outside ended something. It is a reason to
/// run again, and no verdict.
pub fn mentions_a_kill(run: &Run) -> bool {
    // Matches Node's `SIGKILL`, Go's `signal: killed`, a shell's `Killed` and pytest-xdist's `worker 'gw0' crashed`.
    pattern!(r"(?m)SIG(KILL|TERM)|signal: (killed|terminated)|(Killed|Terminated)( |$)|worker '.*' crashed")
        .is_match(&run.finished.output())
}
