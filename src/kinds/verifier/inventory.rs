//! The tests' part of the inventory: the project's test suite, and the tests that it skips.

use anyhow::Result;

use super::suites;
use crate::config::text::read_if_present;
use crate::drill::FailureMode;
use crate::host::checkout::Checkout;
use crate::project::{Project, test_command};
use crate::results::inventory::{Item, ItemKind};
use crate::testing::outcomes::skipped::Skipped;
use crate::text::spelling::count;

/// Returns an item for the project's tests, if a command that runs them can be told.
pub fn discover(checkout: &Checkout) -> Result<Vec<Item>> {
    let files = checkout.files()?;
    let read = |path: &str| read_if_present(&checkout.root.join(path));
    let Some(tests) = test_command::detect(Project::new(&read), files) else {
        return Ok(Vec::new());
    };
    let what = format!("the tests, `{}`", tests.command);
    let item = Item::file(ItemKind::TestSuite, &place_of_tests(checkout)?, what);
    Ok(vec![item.bearing_on(&[FailureMode::VerifierTheater])])
}

/// Returns the item for the tests that a verifier's command skipped, if there were any. A few are
/// usual, and the mutants show what they cost. A sample may well miss a whole suite's code.
pub(super) fn skipped_tests(
    checkout: &Checkout,
    verifier: &str,
    skipped: Skipped,
) -> Result<Option<Item>> {
    if skipped.tests == 0 {
        return Ok(None);
    }
    let what = format!("the skipped tests of {verifier}");
    let skipped_file = suites::wholly_skipped_file(checkout, skipped.tests)?;
    let has_whole_suite = skipped.has_whole_suite || skipped_file.is_some();
    let path = skipped_file.map_or_else(|| place_of_tests(checkout), Ok)?;
    let item = Item::file(ItemKind::TestSuite, &path, what);
    let skips = format!("the runner skips {}", count(skipped.tests, "test"));
    if !has_whole_suite {
        return Ok(Some(item.not_exercised(skips)));
    }
    let item = item.bearing_on(&[FailureMode::VerifierTheater]);
    Ok(Some(item.not_exercised(format!(
        "{skips}, and among them a whole file"
    ))))
}

/// Returns the folder of the project's largest suite of tests, or else `.`.
fn place_of_tests(checkout: &Checkout) -> Result<String> {
    let largest = suites::find(checkout)?.into_iter().next();
    Ok(largest.map_or_else(|| ".".to_owned(), |suite| suite.folder))
}
