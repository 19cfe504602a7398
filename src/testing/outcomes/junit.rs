//! Collects the JUnit files that a test run wrote, and reads the test cases in them.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use walkdir::{DirEntry, WalkDir};

use crate::config::text::read_leniently;
use crate::host::worktree::Worktree;

/// A test that was run, and not skipped.
pub struct Case {
    pub name: String,
    pub status: CaseStatus,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CaseStatus {
    Passed,
    Failed,
    /// A failure that may stand for a whole file which did not load, and so does not count as a
    /// test that ran.
    Error,
}

/// Returns the cases in a JUnit file up to any syntax error, because a runner that is killed leaves
/// half a file.
pub fn parse_cases(xml: &str) -> Vec<Case> {
    let mut reader = Reader::from_str(xml);
    let mut cases = Vec::new();
    let mut current: Option<Case> = None;
    loop {
        let tag = match reader.read_event() {
            Ok(Event::Start(tag) | Event::Empty(tag)) => tag,
            Ok(Event::Eof) | Err(_) => break,
            Ok(_) => continue,
        };
        match (tag.name().as_ref(), &mut current) {
            (b"testcase", _) => {
                cases.extend(current.take());
                current = Some(Case {
                    name: case_name(&tag),
                    status: CaseStatus::Passed,
                });
            }
            (b"failure", Some(case)) if case.status != CaseStatus::Error => {
                case.status = CaseStatus::Failed
            }
            (b"error", Some(case)) => case.status = CaseStatus::Error,
            (b"skipped", _) => current = None,
            _ => {}
        }
    }
    cases.extend(current);
    cases
}

/// Returns `CLASS.NAME`, or just one of the two if the other is missing or the same.
fn case_name(tag: &BytesStart) -> String {
    let mut parts: Vec<String> = ["classname", "name"]
        .into_iter()
        .filter_map(|name| attribute(tag, name))
        .filter(|value| !value.is_empty())
        .collect();
    parts.dedup();
    parts.join(".")
}

/// Returns the unescaped value of a tag's attribute, or `None` if it is absent or malformed.
fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let escaped = tag.try_get_attribute(name).ok()??.value;
    let escaped = String::from_utf8_lossy(&escaped);
    Some(unescape(&escaped).ok()?.into_owned())
}

/// Returns the file that [`pytest_variable`] asks pytest to write.
pub fn pytest_report_path(worktree: &Worktree) -> PathBuf {
    worktree.private.join("pytest.xml")
}

/// Returns the environment variable that makes pytest write a JUnit file, whatever script starts
/// it.
///
/// It also makes pytest run the other tests when a file fails to load. The user's own options are
/// kept.
pub fn pytest_variable(worktree: &Worktree) -> (String, OsString) {
    const NAME: &str = "PYTEST_ADDOPTS";
    let report_flag = format!("--junitxml={}", pytest_report_path(worktree).display());
    let user_options = worktree
        .site
        .variable(NAME)
        .map(|options| options.to_string_lossy())
        .unwrap_or_default();
    let options = format!(
        "{} --continue-on-collection-errors {user_options}",
        shell_words::quote(&report_flag)
    );
    (NAME.to_owned(), options.into())
}

/// Returns the text of the JUnit files at or below these paths, and deletes them so that no later
/// run reads them again.
///
/// A path that leads outside the private folder of the worktree, our throwaway copy of the project,
/// is skipped.
pub fn take_reports(worktree: &Worktree, paths: &[PathBuf]) -> Vec<String> {
    let mut reports = Vec::new();
    for path in paths {
        let Ok(path) = worktree.root.join(path).canonicalize() else {
            continue;
        };
        // A link could lead to the user's own files, which must never be deleted.
        let is_ours = worktree
            .private
            .canonicalize()
            .is_ok_and(|private| path.starts_with(private));
        if !is_ours {
            continue;
        }

        let entries = WalkDir::new(path).sort_by_file_name().into_iter().flatten();
        for entry in entries.filter(is_report) {
            reports.push(read_leniently(entry.path()));
            let _ = fs::remove_file(entry.path());
        }
    }
    reports
}

/// Whether the entry is a file that was named directly, or an XML file in a folder that was named.
fn is_report(entry: &DirEntry) -> bool {
    let is_xml = entry
        .path()
        .extension()
        .is_some_and(|extension| extension == "xml");
    entry.file_type().is_file() && (entry.depth() == 0 || is_xml)
}
