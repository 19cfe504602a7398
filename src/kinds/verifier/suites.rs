//! Groups a project's test files into suites, and finds out which of them a verifier runs.
//!
//! A suite is the test files of one language in one folder of tests. To see whether the verifier,
//! which is the test command, runs a suite, all its files are broken in a copy.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::config::text::read_leniently;
use crate::drill::FailureMode;
use crate::host::checkout::Checkout;
use crate::inspect;
use crate::mutate::Language;
use crate::mutate::classify;
use crate::project::language_family;
use crate::results::inventory::{Item, ItemKind};
use crate::testing::workers::{Edit, Workers};
use crate::text::pattern;

/// Each suite costs a run of the verifier, so only the largest are tried.
const MAX_SUITES_TRIED: usize = 8;
/// No language parses this.
const SYNTAX_ERROR: &[u8] = b")( = {\n";

/// The test files of one language in one folder.
pub struct Suite {
    /// The folder, or `.` for the tests that lie beside the code.
    pub folder: String,
    language: &'static str,
    files: Vec<String>,
}

/// Returns the project's suites, the largest first.
pub fn find(checkout: &Checkout) -> Result<Vec<Suite>> {
    // Group 1 is the path up to the first folder of tests.
    let test_folder = pattern!(r"^((?:[^/]+/)*?(?i:tests?|specs?|e2e|cypress|\w+[a-z.]Tests?))/");
    let mut files_by_suite: BTreeMap<(&str, &'static str), Vec<String>> = BTreeMap::new();
    for path in checkout.files()? {
        if let Some(language) = Language::by_extension(path)
            && classify::holds_tests(path)
            && !checkout.root.join(path).is_symlink()
            && checkout.root.join(path).is_file()
        {
            let folder = test_folder
                .captures(path)
                .and_then(|found| found.get(1))
                .map_or(".", |folder| folder.as_str());
            let key = (folder, language_family(language));
            files_by_suite.entry(key).or_default().push(path.clone());
        }
    }

    let mut suites = Vec::new();
    for ((folder, language), files) in files_by_suite {
        suites.push(Suite {
            folder: folder.to_owned(),
            language,
            files,
        });
    }
    suites.sort_by_key(|suite| std::cmp::Reverse(suite.files.len()));
    Ok(suites)
}

/// Returns an item for each suite of a project that has several, which says whether the verifier
/// runs it. With a single suite, the mutants show that.
pub(super) fn account_for(checkout: &Checkout, workers: &Workers) -> Result<Vec<Item>> {
    let suites = find(checkout)?;
    let mut items = Vec::new();
    if suites.len() < 2 {
        return Ok(items);
    }
    for suite in suites.iter().take(MAX_SUITES_TRIED) {
        let edits: Vec<Edit> = suite
            .files
            .iter()
            .map(|path| (path.clone(), SYNTAX_ERROR.to_vec()))
            .collect();
        let run = workers.attempt(0, &edits, workers.control_limits())?;

        let what = format!("the suite of {} tests", suite.language);
        let item = Item::file(ItemKind::TestSuite, &suite.folder, what)
            .bearing_on(&[FailureMode::VerifierTheater]);
        items.push(if run.accepted() {
            item.not_exercised("the verifier passes even with all its files broken")
        } else {
            item.exercised()
        });
    }
    Ok(items)
}

/// Returns a file in which every test is marked to be skipped, if it has no more tests than the
/// runner says that it skipped.
pub(super) fn wholly_skipped_file(
    checkout: &Checkout,
    skipped_tests: usize,
) -> Result<Option<String>> {
    let skip_mark = pattern!(r"\.skip\b|\bxit\(|\bskip: *true");
    for path in find(checkout)?.into_iter().flat_map(|suite| suite.files) {
        let text = read_leniently(&checkout.root.join(&path));
        let marks = skip_mark.find_iter(&text).count();
        if (1..=skipped_tests).contains(&marks)
            && inspect::Suite::parse(&path, &text).is_ok_and(|suite| suite.tests.len() <= marks)
        {
            return Ok(Some(path));
        }
    }
    Ok(None)
}
