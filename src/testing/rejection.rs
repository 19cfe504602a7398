//! What turned a mutant down: a test, the types that a test relies on, or something that looks only at the text.

use std::collections::HashSet;

use super::build_failure::{UsualOutput, error_files};
use super::command::Run;
use super::outcomes::Test;
use crate::host::sandbox::Blocked;
use crate::mutate::classify::{self, TESTS};
use crate::text::pattern;

/// What is known of a verifier from its runs on code that behaves as it should.
#[derive(Default)]
pub struct Calibration {
    output: UsualOutput,
    /// Failures that an accepted run reports too, by their keys.
    harmless: HashSet<String>,
    /// How many tests a whole run counts.
    pub tests: usize,
    /// The tests that failed when only the layout was spoilt.
    judging_text: HashSet<String>,
    /// The tests that failed on some equivalent edit.
    suspect: HashSet<String>,
    /// What was said about a file whose layout was spoilt, without numbers.
    remarks: HashSet<String>,
    /// What the sandbox blocks in accepted runs too.
    blocked: Blocked,
}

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
    /// Only an equivalent edit can tell. `suspect` failed, but has also failed where nothing was wrong.
    Unexplained { suspect: Option<Test> },
}

fn is_test_file(path: &str) -> bool {
    !path.starts_with('/') && classify::by_path(path) == Some(TESTS)
}

fn remarks<'a>(output: &'a str, path: &'a str) -> impl Iterator<Item = String> {
    let name = path.rsplit('/').next().unwrap_or(path);
    output
        .lines()
        .filter(move |line| line.contains(name))
        .map(|line| line.replace(|c: char| c.is_ascii_digit(), ""))
}

impl Calibration {
    pub fn learn_accepted(&mut self, run: &Run) {
        self.output.learn(&run.finished.output());
        self.harmless
            .extend(run.outcomes.failed.iter().map(Test::key));
        self.tests = run.outcomes.ran;
        self.blocked.extend(&run.finished.blocked);
    }

    /// What the sandbox blocked in this run and in no accepted one. The run may have failed for that alone.
    pub fn newly_blocked(&self, run: &Run) -> Blocked {
        run.finished.blocked.beyond(&self.blocked)
    }

    /// From a run that rejected the spoilt layout of these files.
    pub fn learn_layout(&mut self, run: &Run, paths: &[&str]) {
        let (output, has_test) = (run.finished.output(), !self.failures(run, paths).is_empty());
        self.judging_text
            .extend(self.failures(run, paths).iter().map(Test::key));
        self.remarks.extend(
            paths
                .iter()
                .filter(|_| !has_test)
                .flat_map(|path| remarks(&output, path)),
        );
    }

    /// From a run that rejected some equivalent edits in these files.
    pub fn learn_equivalent_edits(&mut self, run: &Run, paths: &[&str]) {
        self.suspect
            .extend(self.failures(run, paths).iter().map(Test::key));
    }

    /// Whether some test fails where the behaviour is unchanged, so that a first failure says little.
    pub fn minds_text(&self) -> bool {
        !self.judging_text.is_empty() || !self.suspect.is_empty()
    }

    /// The tests that failed. Without a runner's word, a stack trace through a test or one of `paths` stands for one.
    pub fn failures(&self, run: &Run, paths: &[&str]) -> Vec<Test> {
        let mut failed = run.outcomes.failed.clone();
        failed.retain(|test| !self.harmless.contains(&test.key()));
        let is_ours = |frame: &String| paths.contains(&frame.as_str()) || is_test_file(frame);
        if failed.is_empty()
            && !run.outcomes.is_whole(self.tests)
            && run.outcomes.frames.iter().any(is_ours)
        {
            failed.push(Test::default());
        }
        failed
    }

    /// Whether the run got through all of the tests, and no test of behaviour failed.
    pub fn has_passed_every_test(&self, run: &Run) -> bool {
        let is_excused = |test: &Test| self.judging_text.contains(&test.key());
        run.outcomes.is_whole(self.tests) && self.failures(run, &[]).iter().all(is_excused)
    }

    /// What rejected the code for its form, if a known compiler, linter or formatter did.
    pub fn build_failure(&self, run: &Run) -> Option<String> {
        let complaint = self
            .output
            .build_failure(&run.finished.output())
            .map(|complaint| {
                format!(
                    "{} rejected it: {}",
                    complaint.tool,
                    complaint.line.chars().take(200).collect::<String>()
                )
            });
        complaint.or_else(|| run.in_build.then(|| run.ending()))
    }

    /// Reads a run that rejected an edit to `path`.
    pub fn read(&self, run: &Run, path: &str) -> Rejection {
        let output = run.finished.output();
        let (of_text, others): (Vec<Test>, Vec<Test>) = self
            .failures(run, &[path])
            .into_iter()
            .partition(|test| self.judging_text.contains(&test.key()));
        // A test that runs a linter explains that linter's words.
        if let Some(why) = self
            .build_failure(run)
            .filter(|_| of_text.is_empty() || others.is_empty())
        {
            let files = error_files(&output);
            let is_in_tests = !files.is_empty() && files.iter().all(|file| is_test_file(file));
            return if is_in_tests {
                Rejection::Types(why)
            } else {
                Rejection::Form(why)
            };
        }
        let (suspects, witnesses): (Vec<Test>, Vec<Test>) = others
            .into_iter()
            .partition(|test| self.suspect.contains(&test.key()));
        match (
            witnesses.into_iter().next(),
            suspects.into_iter().next(),
            of_text.into_iter().next(),
        ) {
            (Some(killing_test), ..) => Rejection::Killed(killing_test),
            (None, None, Some(test)) if !test.name.is_empty() => Rejection::Text(test),
            (None, None, None)
                if remarks(&output, path).any(|line| self.remarks.contains(&line)) =>
            {
                Rejection::Form("rejected in the same words as a change of layout".to_owned())
            }
            (None, suspect, of_text) => Rejection::Unexplained {
                suspect: suspect.or(of_text),
            },
        }
    }
}

/// Whether a wrapper or a runner says that a signal from outside ended something. It is a reason to run again, and no verdict.
pub fn speaks_of_a_kill(run: &Run) -> bool {
    pattern!(r"(?m)SIG(KILL|TERM)|signal: (killed|terminated)|(Killed|Terminated)( |$)|worker '.*' crashed")
        .is_match(&run.finished.output())
}
