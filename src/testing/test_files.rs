//! Finding the tests of a source file, and citing their flaws beside the mutants that they let live.

use std::cmp::Reverse;
use std::collections::HashMap;

use anyhow::Result;

use crate::config::text::Text;
use crate::host::checkout::Checkout;
use crate::inspect::quality::{Flaw, Quality};
use crate::inspect::{Subject, Suite};
use crate::mutate::classify::{self, TESTS};
use crate::mutate::{Language, Mutant};
use crate::text::spelling::some_of;

/// Files that are imported by their folder's name, or their package's.
const ENTRY_POINTS: [&str; 4] = ["index", "__init__", "lib", "mod"];
/// The most test files that are parsed for one source file.
const MAX_FILES: usize = 50;

pub struct TestFile {
    pub path: String,
    pub text: String,
}

fn read(checkout: &Checkout, path: &str) -> Option<String> {
    let file = Some(checkout.root.join(path))
        .filter(|file| file.symlink_metadata().is_ok_and(|it| it.is_file()))?;
    Some(Text::read(&file, path, 1).ok()?.content)
}

/// TypeScript is often tested from JavaScript, and the other way round.
fn family(path: &str) -> Option<&'static str> {
    Language::by_extension(path).map(|language| {
        if language.name == "typescript" {
            "javascript"
        } else {
            language.name
        }
    })
}

fn stem(path: &str) -> &str {
    path.rsplit('/')
        .next()
        .and_then(|name| name.split('.').next())
        .unwrap_or(path)
}

/// A checkout's test files, sorted out once for all the source files that ask.
struct Tests<'a> {
    checkout: &'a Checkout,
    by_family: HashMap<&'static str, Vec<&'a str>>,
}

impl<'a> Tests<'a> {
    fn of(checkout: &'a Checkout) -> Result<Self> {
        let mut by_family: HashMap<_, Vec<&str>> = HashMap::new();
        for path in checkout.files()? {
            if let Some(family) = family(path).filter(|_| classify::by_path(path) == Some(TESTS)) {
                by_family.entry(family).or_default().push(path);
            }
        }
        Ok(Self {
            checkout,
            by_family,
        })
    }

    /// The likeliest in a source file's language: those that are named after it, and then the nearest.
    fn near(&self, source: &str) -> impl Iterator<Item = TestFile> {
        let paths = family(source)
            .and_then(|family| self.by_family.get(family))
            .into_iter()
            .flatten();
        let shared_start = |path: &str| {
            path.split('/')
                .zip(source.split('/'))
                .take_while(|(a, b)| a == b)
                .count()
        };
        let name = stem(source);
        let mut ranked: Vec<_> = paths
            .map(|path| {
                (
                    !stem(path).contains(name),
                    Reverse(shared_start(path)),
                    *path,
                )
            })
            .collect();
        ranked.sort_by_key(|(is_unrelated, distance, _)| (*is_unrelated, *distance));
        let file = |(.., path): (_, _, &str)| {
            Some(TestFile {
                path: path.to_owned(),
                text: read(self.checkout, path)?,
            })
        };
        ranked.into_iter().filter_map(file).take(MAX_FILES)
    }
}

impl TestFile {
    fn may_test(&self, source: &str) -> bool {
        ENTRY_POINTS.contains(&stem(source))
            || self.text.contains(stem(source).trim_start_matches('_'))
    }
}

/// The test file that a new test of `source` should take after.
pub fn example_for(checkout: &Checkout, source: &str) -> Result<Option<TestFile>> {
    let is_helper = |file: &TestFile| {
        Suite::parse(&file.path, &file.text).is_ok_and(|suite| suite.tests.is_empty())
    };
    Ok(Tests::of(checkout)?
        .near(source)
        .min_by_key(|file| (is_helper(file), !file.may_test(source))))
}

/// The files whose tests bear on a source file, itself included if it has tests inside.
fn suites_of(tests: &Tests, source: &str, subject: &Subject) -> Vec<(String, Suite)> {
    let own = read(tests.checkout, source).and_then(|text| Suite::parse(source, &text).ok());
    let mut suites = Vec::from_iter(
        own.filter(|suite| !suite.tests.is_empty())
            .map(|suite| (source.to_owned(), suite)),
    );
    for file in tests.near(source).filter(|file| file.may_test(source)) {
        let suite = Suite::parse(&file.path, &file.text)
            .ok()
            .filter(|suite| subject.is_imported_by(suite));
        // A file of helpers holds no test, and that is no flaw.
        let suite =
            suite.filter(|suite| !suite.tests.is_empty() || suite.assertions().next().is_some());
        suites.extend(suite.map(|suite| (file.path, suite)));
    }
    suites
}

/// What `check tests` finds in these suites, the most telling first.
fn flaws(suites: &[(String, Suite)], subject: &Subject) -> Vec<String> {
    let mut flaws = Vec::new();
    for (path, suite) in suites {
        let issues = Quality::of(suite, Some(subject))
            .issues
            .into_iter()
            .filter(|it| it.flaw != Flaw::NoSourceImport);
        flaws.extend(issues.map(|it| (it.flaw, format!("{} at {path}:{}", it.flaw, it.line))));
    }
    flaws.sort_by_key(|(flaw, _)| *flaw);
    flaws.into_iter().map(|(_, words)| words).collect()
}

/// The flaws of a project's tests, for citing beside the mutants that they let live.
pub struct Flaws<'a> {
    tests: Tests<'a>,
    /// By source file.
    suites: HashMap<String, Vec<(String, Suite)>>,
}

impl<'a> Flaws<'a> {
    pub fn of(checkout: &'a Checkout) -> Result<Self> {
        Ok(Self {
            tests: Tests::of(checkout)?,
            suites: HashMap::new(),
        })
    }

    /// Only the survivor's own line is the subject, because a value copied from elsewhere has no bearing on it.
    pub fn beside(&mut self, survivor: &Mutant) -> Option<String> {
        let (file, [line, _]) = (&survivor.source.path, survivor.lines());
        let subject = Subject::parse(
            &self.tests.checkout.root.join(file).to_string_lossy(),
            &line,
        )
        .ok()?;
        let suites = self
            .suites
            .entry(file.clone())
            .or_insert_with(|| suites_of(&self.tests, file, &subject));
        let flaws = flaws(suites, &subject);
        (!flaws.is_empty())
            .then(|| format!("`check tests` on this file's tests: {}", some_of(&flaws, 3)))
    }
}
