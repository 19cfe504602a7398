//! Finds the test files that most likely belong to a source file, going by names and folders.

mod flaws;

use std::cmp::Reverse;
use std::collections::HashMap;

use anyhow::Result;

use crate::config::text::Text;
use crate::host::checkout::Checkout;
use crate::inspect::Suite;
use crate::mutate::Language;
use crate::mutate::classify::{self, TESTS};
use crate::project::language_family;
pub use flaws::Flaws;

/// The stems of files that are imported by the name of their folder or package, and not by their
/// own.
const ENTRY_POINTS: [&str; 4] = ["index", "__init__", "lib", "mod"];
/// The most test files that are read for one source file.
const MAX_FILES: usize = 50;
const MAX_FILE_MIB: u64 = 1;

pub struct TestFile {
    /// The path from the project's root.
    pub path: String,
    pub text: String,
}

impl TestFile {
    /// Whether this file mentions the source file's name, or could import it without doing so.
    fn may_test(&self, source: &str) -> bool {
        let name = stem(source);
        ENTRY_POINTS.contains(&name) || self.text.contains(name.trim_start_matches('_'))
    }

    /// Whether the file parses and holds no test, as with a file of helpers.
    fn has_no_tests(&self) -> bool {
        Suite::parse(&self.path, &self.text).is_ok_and(|suite| suite.tests.is_empty())
    }
}

/// Returns the existing test file that is the best model for a new test of `source`.
pub fn example_for(checkout: &Checkout, source: &str) -> Result<Option<TestFile>> {
    let index = TestIndex::new(checkout)?;
    // `false` sorts first, so files with tests win, and among those the ones that may test this source.
    Ok(index
        .nearest_to(source)
        .min_by_key(|file| (file.has_no_tests(), !file.may_test(source))))
}

/// The paths of a checkout's test files, grouped once for all the source files that are looked up.
struct TestIndex<'a> {
    checkout: &'a Checkout,
    paths_by_language: HashMap<&'static str, Vec<&'a str>>,
}

impl<'a> TestIndex<'a> {
    fn new(checkout: &'a Checkout) -> Result<Self> {
        let mut paths_by_language: HashMap<_, Vec<&str>> = HashMap::new();
        for path in checkout.files()? {
            if let Some(language) = language_of(path)
                && classify::skip_reason_by_path(path) == Some(TESTS)
            {
                paths_by_language.entry(language).or_default().push(path);
            }
        }
        Ok(Self {
            checkout,
            paths_by_language,
        })
    }

    /// Reads the test files in a source file's language: first those named after it, and then the
    /// closest by folder.
    fn nearest_to(&self, source: &str) -> impl Iterator<Item = TestFile> {
        let mut paths = language_of(source)
            .and_then(|language| self.paths_by_language.get(language))
            .cloned()
            .unwrap_or_default();
        paths.sort_by_cached_key(|path| {
            let is_named_after_source = stem(path).contains(stem(source));
            Reverse((is_named_after_source, shared_folders(path, source)))
        });
        paths
            .into_iter()
            .filter_map(|path| {
                Some(TestFile {
                    path: path.to_owned(),
                    text: read_file(self.checkout, path)?,
                })
            })
            .take(MAX_FILES)
    }
}

/// Returns a file's text, unless the file is a link, too large or unreadable.
fn read_file(checkout: &Checkout, path: &str) -> Option<String> {
    let file = checkout.root.join(path);
    if !file.symlink_metadata().ok()?.is_file() {
        return None;
    }
    Some(Text::read(&file, path, MAX_FILE_MIB).ok()?.content)
}

/// Returns the family of languages that a path's extension belongs to, if it is known.
fn language_of(path: &str) -> Option<&'static str> {
    Language::by_extension(path).map(language_family)
}

/// Returns a file's name up to its first dot: `cart` for `src/cart.test.js`.
fn stem(path: &str) -> &str {
    path.rsplit('/')
        .next()
        .and_then(|name| name.split('.').next())
        .unwrap_or(path)
}

/// Counts the leading components that two paths have in common.
fn shared_folders(one: &str, other: &str) -> usize {
    one.split('/')
        .zip(other.split('/'))
        .take_while(|(a, b)| a == b)
        .count()
}
