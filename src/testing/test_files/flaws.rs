//! Names the flaws in a source file's tests, as a hint at why a mutant of that file survived.
//!
//! A *mutant* is a small planted bug, and it *survives* if the tests still pass. A *flaw* is a
//! weakness that `firedrill check tests` finds by reading a test.

use std::collections::HashMap;

use anyhow::Result;

use super::{TestIndex, read_file};
use crate::host::checkout::Checkout;
use crate::inspect::quality::{Flaw, Quality};
use crate::inspect::{Subject, Suite};
use crate::mutate::Mutant;
use crate::text::spelling::some_of;

const MAX_FLAWS_SHOWN: usize = 3;

/// Finds flaws in a project's tests. It parses the tests of each source file only once.
pub struct Flaws<'a> {
    index: TestIndex<'a>,
    suites_by_source: HashMap<String, Vec<ParsedFile>>,
}

struct ParsedFile {
    path: String,
    suite: Suite,
}

impl<'a> Flaws<'a> {
    pub fn new(checkout: &'a Checkout) -> Result<Self> {
        Ok(Self {
            index: TestIndex::new(checkout)?,
            suites_by_source: HashMap::new(),
        })
    }

    /// Returns a sentence that lists the flaws in the tests of a surviving mutant's file, if there
    /// are any.
    pub fn describe_for(&mut self, survivor: &Mutant) -> Option<String> {
        let source = &survivor.source.path;
        let full_path = self.index.checkout.root.join(source);
        // Only the mutated line is the subject, because a value that a test copies from elsewhere has no bearing on it.
        let [original_line, _] = survivor.line_before_and_after();
        let subject = Subject::parse(&full_path.to_string_lossy(), &original_line).ok()?;

        let suites = self
            .suites_by_source
            .entry(source.clone())
            .or_insert_with(|| suites_testing(&self.index, source, &subject));
        let flaws = describe_flaws(suites, &subject);
        if flaws.is_empty() {
            return None;
        }
        Some(format!(
            "`check tests` on this file's tests: {}",
            some_of(&flaws, MAX_FLAWS_SHOWN)
        ))
    }
}

/// Parses the test files that import a source file, and the file itself if it has tests inside.
fn suites_testing(index: &TestIndex, source: &str, subject: &Subject) -> Vec<ParsedFile> {
    let mut suites = Vec::new();
    if let Some(text) = read_file(index.checkout, source)
        && let Ok(suite) = Suite::parse(source, &text)
        && !suite.tests.is_empty()
    {
        suites.push(ParsedFile {
            path: source.to_owned(),
            suite,
        });
    }

    for file in index
        .nearest_to(source)
        .filter(|file| file.may_test(source))
    {
        let Ok(suite) = Suite::parse(&file.path, &file.text) else {
            continue;
        };
        // A file of helpers holds no test, and that is no flaw.
        let is_helper = suite.tests.is_empty() && suite.assertion_lines().next().is_none();
        if subject.is_imported_by(&suite) && !is_helper {
            suites.push(ParsedFile {
                path: file.path,
                suite,
            });
        }
    }
    suites
}

/// Returns what `check tests` finds in these files, each as `FLAW at PATH:LINE`, with the most
/// telling first.
fn describe_flaws(files: &[ParsedFile], subject: &Subject) -> Vec<String> {
    let mut issues = Vec::new();
    for file in files {
        for issue in Quality::assess(&file.suite, Some(subject)).issues {
            if issue.flaw != Flaw::NoSourceImport {
                issues.push((&file.path, issue));
            }
        }
    }
    issues.sort_by_key(|(_, issue)| issue.flaw);
    issues
        .iter()
        .map(|(path, issue)| format!("{} at {path}:{}", issue.flaw, issue.line))
        .collect()
}
