//! The criterion `test-coverage-gap`: does source code change without a change to its tests?

use std::collections::HashSet;

use super::list_paths;
use crate::kinds::risk::rubric::facts::Facts;
use crate::kinds::risk::rubric::files::{ChangedFile, tally};
use crate::kinds::risk::rubric::intent::keywords;
use crate::kinds::risk::rubric::paths::stem;
use crate::results::risk::assessment::Finding;
use crate::results::risk::scale::{Category, Signal, Status};
use crate::text::pattern;
use crate::text::spelling::count;

/// Rates the share of the added and edited source files that have no matching change to a test.
pub fn rate(facts: &Facts) -> Finding {
    let source = edited_files(facts, Category::Source);
    if source.is_empty() {
        return Signal::None.because("no source is added or edited");
    }

    let tests = edited_files(facts, Category::Test);
    let untested = untested_files(&source, &tests);
    if untested.is_empty() {
        return Signal::None.because("each changed source file has a matching test change");
    }
    if tests.is_empty() && untested.len() == source.len() {
        return Signal::Elevated.because(format!("no test changes with {}", list_paths(&source)));
    }

    let allowed_untested = source.len() as f64 * facts.rubric.untested_share.0;
    let signal = if untested.len() as f64 > allowed_untested && !is_mechanical(&source, facts) {
        Signal::Elevated
    } else {
        Signal::Minor
    };
    signal.because(format!(
        "{} of {} without a matching test change: {}",
        untested.len(),
        count(source.len(), "source file"),
        list_paths(&untested)
    ))
}

/// Returns the files of a category, apart from those that are removed or only renamed.
fn edited_files<'a>(facts: &'a Facts, category: Category) -> Vec<&'a ChangedFile<'a>> {
    facts
        .files_in(category)
        .filter(|file| match file.status {
            Status::Added | Status::Modified => true,
            Status::Renamed => file.additions + file.deletions > 0,
            Status::Removed => false,
        })
        .collect()
}

/// Returns the source files whose tests do not change. A test belongs to a file if the keywords of
/// the file's name are in the test's path or added lines.
fn untested_files<'a>(
    source: &[&'a ChangedFile<'a>],
    tests: &[&ChangedFile],
) -> Vec<&'a ChangedFile<'a>> {
    let mut test_keywords: HashSet<String> = HashSet::new();
    for test in tests {
        test_keywords.extend(keywords(test.path));
        test_keywords.extend(test.added_lines().flat_map(keywords));
    }

    let mut untested = Vec::new();
    for &file in source {
        // A name such as `index.js` has no keyword, so any test may be its own.
        let has_separate_test = !tests.is_empty()
            && keywords(stem(file.path)).all(|word| test_keywords.contains(&word));
        if !has_separate_test && !changes_inline_tests(file) {
            untested.push(file);
        }
    }
    untested
}

/// Whether a Rust file gains a test of its own, or an assertion inside its tests.
fn changes_inline_tests(file: &ChangedFile) -> bool {
    let Some(patch) = file.patch else {
        return false;
    };
    if !file.path.ends_with(".rs") {
        return false;
    }

    // Matches `#[test]`, `#[tokio::test]` and `#[rstest]`.
    let test_attribute = pattern!(r"^\s*#\[(\w+::)?(rs)?test\b");
    if patch.added.iter().any(|line| test_attribute.is_match(line)) {
        return true;
    }
    let adds_assertion = patch
        .added
        .iter()
        .any(|line| line.trim_start().starts_with("assert"));
    let start_of_tests = pattern!(r"mod tests\b|#\[test\]");
    adds_assertion
        && patch
            .context
            .iter()
            .any(|line| start_of_tests.is_match(line))
}

/// Whether the change looks like a sweeping rename, which needs few new tests: its stated task
/// calls for edits to many files, and the lines that it deletes are within a quarter of those that
/// it adds.
fn is_mechanical(source: &[&ChangedFile], facts: &Facts) -> bool {
    let lines = tally(source.iter().copied());
    facts.intent.is_broad && lines.additions.abs_diff(lines.deletions) * 4 <= lines.additions
}
