//! CI's part of the inventory: each step that runs a check, and each file that may hold one.

use anyhow::Result;

use super::files::{CiFiles, FoundStep, LoadError, ci_file_paths};
use super::reading::{self, CheckReading};
use crate::config::text::{FileError, read_leniently};
use crate::drill::{FailureMode, Observation};
use crate::host::checkout::Checkout;
use crate::results::inventory::{Item, ItemDefect, ItemKind};
use crate::testing::checks::CheckKind;
use crate::text::pattern;

/// Returns the checks of the project's CI files. One that reading shows to be sound counts as
/// exercised, since a simulated pull request turned red on it.
pub fn discover(checkout: &Checkout) -> Result<Vec<Item>> {
    let paths = ci_file_paths(&checkout.root);
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let CiFiles { steps, errors } = CiFiles::read(checkout, None)?;
    let project_files = checkout.files()?;

    let mut items: Vec<Item> = errors.iter().map(unloadable_file).collect();
    for found in steps.iter().filter(|found| found.is_check()) {
        items.push(read_check(found, project_files));
    }
    for path in paths {
        if items.iter().all(|item| item.path != path) {
            let text = read_leniently(&checkout.root.join(&path));
            items.extend(file_without_known_check(&path, &text));
        }
    }
    Ok(items)
}

/// Returns the item for a step that runs a check, with what reading the CI files shows of it.
pub(super) fn read_check(found: &FoundStep, project_files: &[String]) -> Item {
    let item = item(found);
    match reading::judge_check(found, project_files) {
        CheckReading::Decided(observed) if observed.observation == Observation::Defect => item
            .not_exercised("it cannot fail a pull request")
            .with_defect(Some(ItemDefect::warning(
                observed.actual,
                observed.fix.unwrap_or_default(),
            ))),
        CheckReading::Decided(_) => item.exercised(),
        CheckReading::Uncertain { depends_on } => item.not_exercised(format!(
            "whether it fails a pull request depends on {depends_on}"
        )),
        CheckReading::NotForPullRequests => item
            .bearing_on(&[])
            .not_exercised("it does not run for pull requests"),
    }
}

/// Returns the item for a step. Only a step that runs tests bears on the proof of the tests.
pub(super) fn item(found: &FoundStep) -> Item {
    let step = &found.step;
    let what = format!("{} in CI", step.title());
    let item = Item::new(ItemKind::CiCheck, step.location.clone(), what);
    if found.has_check(CheckKind::Tests) {
        item.bearing_on(&[FailureMode::VerifierTheater])
    } else {
        item
    }
}

fn unloadable_file(error: &LoadError) -> Item {
    let mut item = Item::file(ItemKind::CiCheck, &error.file, "a CI file");
    if let Some(misread) = error.cause.downcast_ref::<FileError>() {
        item.line = misread.location.line;
    }
    let why = format!(
        "a CI file does not load, so none of its checks runs: {}",
        error.cause
    );
    item.bearing_on(&[FailureMode::VerifierTheater])
        .not_exercised("it does not load")
        .with_defect(Some(ItemDefect::warning(why, "Fix the file.")))
}

/// Returns an item for a CI file that is empty, or that seems to check something in a way that we
/// do not recognise.
fn file_without_known_check(path: &str, text: &str) -> Option<Item> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let item = Item::file(ItemKind::CiCheck, path, format!("the CI file {name}"));
    if text.trim().is_empty() {
        let defect = ItemDefect::warning(
            format!("{path} is empty, so it checks nothing"),
            "Restore it, or delete it.",
        );
        let item = item.bearing_on(&[FailureMode::VerifierTheater]);
        return Some(item.not_exercised("it is empty").with_defect(Some(defect)));
    }

    let without_comments = pattern!(r"(?m)^\s*#.*").replace_all(text, "");
    // Whatever runs for a pull request can turn it red, even if it only builds.
    let sign_of_a_check = pattern!(
        r"(?i)\b(tests?|checks?|specs?|pull_request)\b|lint|scan|audit|codeql|verif|validat|analy[sz]|dependency-review|scorecard"
    );
    if !sign_of_a_check.is_match(&without_comments) {
        return None;
    }
    Some(item.not_exercised(
        "firedrill recognises no check in it; name its `step` under `kind: ci-step`",
    ))
}
