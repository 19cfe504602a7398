//! Picks at most one test for a mutant from the generators' replies.
//!
//! Each reply is read and checked without a run. Those that pass are run, one at a time, until one
//! kills the mutant.
//!
//! A mutant is a small planted bug, and a test kills it by failing on it. A generator is a model or
//! a command that writes tests.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::addition::Addition;
use super::duplicates::{self, Entrant};
use super::prover::Prover;
use super::static_checks::{self, SourceUnderTest};
use super::{inline_tests, proof, reply};
use crate::host::secrets;
use crate::inspect::Subject;
use crate::llm::model::Reply;
use crate::mutate::Mutant;
use crate::results::hardening::{CandidateResult, Outcome};

/// The test that one reply offers, and what became of it.
pub struct Candidate {
    /// Empty if the reply held no code that could be read.
    pub additions: Vec<Addition>,
    pub result: CandidateResult,
}

/// The choice of a test for one mutant. It lasts over all rounds, so that no test is run twice.
pub struct Contest<'a> {
    mutant: &'a Mutant,
    source: SourceUnderTest<'a>,
    /// Where code goes if its reply names no file.
    default_test_file: &'a str,
    /// The tests that are in the patch already.
    kept_tests: Vec<Addition>,
    /// The [`normalised_text`] of each candidate that has been run.
    already_run: HashSet<String>,
}

impl<'a> Contest<'a> {
    /// Starts a contest for a mutant in the project at `root`.
    pub fn new(
        mutant: &'a Mutant,
        root: &Path,
        default_test_file: &'a str,
        kept_tests: Vec<Addition>,
    ) -> Self {
        let source = &mutant.source;
        let subject = Subject::parse(
            &root.join(&source.path).to_string_lossy(),
            &String::from_utf8_lossy(&source.bytes),
        );
        Self {
            mutant,
            source: SourceUnderTest {
                path: &source.path,
                subject: subject.ok(),
            },
            default_test_file,
            kept_tests,
            already_run: HashSet::new(),
        }
    }

    /// Tries one round's replies, and returns a candidate for each, in the same order. At most one
    /// is kept.
    pub fn try_replies(
        &mut self,
        replies: &[Reply],
        prover: &mut Prover,
    ) -> Result<Vec<Candidate>> {
        let mut candidates = Vec::new();
        let mut entrants = Vec::new();
        for (index, reply) in replies.iter().enumerate() {
            let mut additions = match self.read(reply) {
                Ok(additions) => additions,
                Err(result) => {
                    let additions = Vec::new();
                    candidates.push(Candidate { additions, result });
                    continue;
                }
            };
            let result = match self.check_without_running(reply, &mut additions, prover) {
                Ok(assertions) => {
                    entrants.push(Entrant {
                        index,
                        code: additions.iter().map(|addition| &addition.text).join(""),
                        assertions,
                    });
                    // This stands only if the candidate's turn to run never comes.
                    Outcome::NotNeeded.because("another test killed the mutant first")
                }
                Err(rejection) => rejection,
            };
            candidates.push(Candidate { additions, result });
        }

        self.run_until_one_is_kept(&mut candidates, &duplicates::group(&entrants), prover)?;
        Ok(candidates)
    }

    /// Returns the code that a reply offers, or why it offers none.
    fn read(&self, reply: &Reply) -> Result<Vec<Addition>, CandidateResult> {
        if let Some(fault) = &reply.fault {
            return Err(Outcome::NoAnswer.because(format!("{}. {}", fault.why, fault.fix)));
        }
        reply::parse(&reply.text, self.default_test_file)
            .map_err(|why| Outcome::NoAnswer.because(why))
    }

    /// Returns a candidate's number of assertions if it is fit to be run, and otherwise why it is
    /// not.
    ///
    /// An addition that starts by repeating its file is cut down to what is new.
    fn check_without_running(
        &self,
        reply: &Reply,
        additions: &mut [Addition],
        prover: &Prover,
    ) -> Result<usize, CandidateResult> {
        // A secret in the reply has been replaced by the marker.
        let has_marker = additions
            .iter()
            .any(|addition| addition.text.contains(secrets::MARKER));
        if reply.had_secret && has_marker {
            return Err(Outcome::ShowsASecret.because(
                "it holds a secret, or what looks like one; import the value, or use a plain word",
            ));
        }

        for Addition { path, .. } in additions.iter() {
            // The one source file that may be written to is the mutant's own, if Rust keeps its tests there.
            let is_inline_test = path == self.source.path && inline_tests::is_rust_source(path);
            if !is_inline_test {
                static_checks::check_path(path)?;
            }
        }

        let mut earlier = self.kept_tests.clone();
        let mut assertions = 0;
        for addition in additions {
            let existing = existing_text(&addition.path, &earlier, prover).ok_or_else(|| {
                let why = format!("{} is a link, a folder or not UTF-8", addition.path);
                Outcome::NotOnlyTests.because(why)
            })?;
            remove_repeated_file(addition, &existing);
            assertions += static_checks::check_code(addition, &existing, &self.source)?;
            earlier.push(addition.clone());
        }
        Ok(assertions)
    }

    /// Runs candidates in the order of `groups`, which hold the indices of near-duplicates, and
    /// records each result.
    ///
    /// A near-duplicate of a test that failed is still run: the one digit in which they differ may
    /// be the boundary.
    fn run_until_one_is_kept(
        &mut self,
        candidates: &mut [Candidate],
        groups: &[Vec<usize>],
        prover: &mut Prover,
    ) -> Result<()> {
        for group in groups {
            for (position, &index) in group.iter().enumerate() {
                candidates[index].result = self.run(&candidates[index].additions, prover)?;
                if candidates[index].result.outcome != Outcome::Kept {
                    continue;
                }
                for &duplicate in &group[position + 1..] {
                    candidates[duplicate].result = Outcome::Duplicate
                        .because("it is nearly the same as the test that was kept");
                }
                return Ok(());
            }
        }
        Ok(())
    }

    /// Runs one candidate together with the kept tests, unless the very same one has been run
    /// before.
    fn run(&mut self, additions: &[Addition], prover: &mut Prover) -> Result<CandidateResult> {
        let is_new = self.already_run.insert(normalised_text(additions));
        if !is_new {
            return Ok(Outcome::Duplicate.because("it is the same as a test that was turned down"));
        }
        let tests = [&self.kept_tests[..], additions].concat();
        proof::prove_kill(prover, &tests, self.mutant)
    }
}

/// Returns the text of the file at `path` with the `earlier` additions made, or `None` if no test
/// can be added to it.
fn existing_text(path: &str, earlier: &[Addition], prover: &Prover) -> Option<String> {
    // One path cannot be both a file and a folder.
    let collides = earlier
        .iter()
        .any(|other| is_inside(&other.path, path) || is_inside(path, &other.path));
    if collides {
        return None;
    }
    String::from_utf8(prover.file_with_tests(path, earlier)?).ok()
}

fn is_inside(path: &str, folder: &str) -> bool {
    path.starts_with(&format!("{folder}/"))
}

/// Removes a copy of the file's `existing` text from the start of an addition.
///
/// Asked to add to a file, a model often gives all of it back.
fn remove_repeated_file(addition: &mut Addition, existing: &str) {
    let existing = existing
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n");
    let repeated = format!("{}\n", existing.trim_end());
    if let Some(new_text) = addition.text.strip_prefix(&repeated) {
        addition.text = new_text.trim_start_matches('\n').to_owned();
    }
}

/// Returns a candidate's paths and code without blank lines and trailing spaces, so that a repeat
/// can be recognised.
///
/// Indentation is left in, because in Python it has meaning.
fn normalised_text(additions: &[Addition]) -> String {
    let mut lines = Vec::new();
    for addition in additions {
        lines.push(addition.path.as_str());
        lines.extend(addition.text.lines());
    }
    lines
        .into_iter()
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
        .join("\n")
}
