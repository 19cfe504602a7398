//! CI's part of the inventory: each step that runs a check, and each job that may hold one.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::files::{CiFiles, FoundStep, LoadError, ci_file_paths};
use super::reading::{self, CheckReading};
use crate::config::text::{FileError, read_leniently};
use crate::drill::{FailureMode, Observation};
use crate::host::checkout::Checkout;
use crate::mutate::classify;
use crate::results::inventory::{Item, ItemDefect, ItemKind};
use crate::testing::checks::CheckKind;
use crate::text::pattern;

const NO_KNOWN_CHECK: &str =
    "firedrill recognises no check in it; name its `step` under `kind: ci-step`";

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
    let is_tested = items
        .iter()
        .any(|item| !item.is_left() && !item.bears_on.is_empty());
    for path in paths {
        let text = read_leniently(&checkout.root.join(&path));
        let has_known_check = items.iter().any(|item| item.path == path);
        if !has_known_check {
            let Some(mut item) = file_without_known_check(&path, &text) else {
                continue;
            };
            // If no other step runs the tests for a pull request, this file may be meant to.
            if !is_tested && pattern!(r"\bpull_request\b").is_match(&text) {
                item = item.bearing_on(&[FailureMode::VerifierTheater]);
            }
            items.push(item);
        }
        let jobs = jobs_without_known_check(&steps, &path);
        // The file's own item already stands for its only job.
        if has_known_check || jobs.len() > 1 {
            items.extend(jobs);
        }
    }
    items.extend(tests_left_out_of_pull_requests(&steps, project_files));
    Ok(items)
}

/// Returns an item for each job of this file that deploys nothing, and in which we recognise no check.
fn jobs_without_known_check(steps: &[FoundStep], path: &str) -> Vec<Item> {
    let in_file = steps
        .iter()
        .filter(|found| found.step.location.file == path);
    let mut items = Vec::new();
    for first in in_file.clone().unique_by(|found| &found.step.job) {
        let job = &first.step.job;
        let mut job_steps = in_file.clone().filter(|found| found.step.job == *job);
        if !job_steps.any(|found| found.is_check() || found.deploys) {
            let what = format!("the CI job {job}");
            let item = Item::new(ItemKind::CiCheck, first.step.location.clone(), what);
            items.push(item.not_exercised(NO_KNOWN_CHECK));
        }
    }
    items
}

/// Returns an item if CI runs tests, but for a pull request none of them, or only the files that
/// its commands name while the project has more.
fn tests_left_out_of_pull_requests(steps: &[FoundStep], project_files: &[String]) -> Option<Item> {
    let test_steps: Vec<&FoundStep> = steps
        .iter()
        .filter(|found| found.has_check(CheckKind::Tests))
        .collect();
    let location = test_steps.first()?.step.location.clone();
    let item = Item::new(ItemKind::CiCheck, location, "the tests of a pull request")
        .bearing_on(&[FailureMode::VerifierTheater]);

    let mut named_files = Vec::new();
    for found in test_steps {
        if let CheckReading::NotForPullRequests = reading::judge_check(found, project_files) {
            continue;
        }
        for check in found
            .checks
            .iter()
            .filter(|check| check.sort == CheckKind::Tests)
        {
            let named = test_files_named_by(&check.command, project_files);
            if named.is_empty() {
                return None;
            }
            named_files.extend(named);
        }
    }

    let Some(first) = named_files.first() else {
        return Some(item.not_exercised("CI runs tests only on other events"));
    };
    let extension = Path::new(first).extension();
    let other = project_files.iter().find(|path| {
        Path::new(path).extension() == extension
            && classify::holds_tests(path)
            && !named_files.contains(path)
    })?;
    Some(item.not_exercised(format!("CI names some test files, and not {other}")))
}

/// Returns the project's files of tests that are words of the command.
fn test_files_named_by<'a>(command: &str, project_files: &'a [String]) -> Vec<&'a String> {
    let mut named = Vec::new();
    for word in command.split_whitespace() {
        let path = word.trim_start_matches("./");
        if let Ok(index) = project_files.binary_search_by(|file| file.as_str().cmp(path))
            && classify::holds_tests(path)
        {
            named.push(&project_files[index]);
        }
    }
    named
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
    Some(item.not_exercised(NO_KNOWN_CHECK))
}
