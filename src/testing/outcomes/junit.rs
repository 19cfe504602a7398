//! JUnit files: where a run leaves them, and the tests in them.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use walkdir::WalkDir;

use crate::config::text::read_leniently;
use crate::host::worktree::Worktree;

/// A test that was run.
pub struct Case {
    pub name: String,
    pub has_failed: bool,
    /// It may stand for a whole file that did not load, so it is not counted as a test.
    pub is_error: bool,
}

/// As far as the text can be read, because a runner that is ended leaves half a file.
pub fn cases(xml: &str) -> Vec<Case> {
    let (mut reader, mut cases) = (Reader::from_str(xml), Vec::<Case>::new());
    let mut is_open = false;
    loop {
        match reader.read_event() {
            Ok(Event::Start(tag) | Event::Empty(tag)) => {
                match (tag.name().as_ref(), cases.last_mut().filter(|_| is_open)) {
                    (b"testcase", _) => {
                        cases.push(Case {
                            name: name_of(&tag),
                            has_failed: false,
                            is_error: false,
                        });
                        is_open = true;
                    }
                    (b"failure", Some(case)) => case.has_failed = true,
                    (b"error", Some(case)) => (case.has_failed, case.is_error) = (true, true),
                    (b"skipped", Some(_)) => is_open = cases.pop().is_none(),
                    _ => {}
                }
            }
            Ok(Event::Eof) | Err(_) => return cases,
            Ok(_) => {}
        }
    }
}

fn name_of(tag: &BytesStart) -> String {
    let attribute = |name: &str| {
        let value = tag.try_get_attribute(name).ok()??.value;
        Some(
            unescape(&String::from_utf8_lossy(&value))
                .ok()?
                .into_owned(),
        )
        .filter(|value| !value.is_empty())
    };
    let mut parts: Vec<String> = ["classname", "name"]
        .into_iter()
        .filter_map(attribute)
        .collect();
    parts.dedup();
    parts.join(".")
}

/// Where pytest is asked to write, whatever script starts it.
pub fn of_pytest(worktree: &Worktree) -> PathBuf {
    worktree.private.join("pytest.xml")
}

pub fn asking_pytest(worktree: &Worktree) -> (String, OsString) {
    let flag = format!("--junitxml={}", of_pytest(worktree).display());
    let own = worktree
        .site
        .variable("PYTEST_ADDOPTS")
        .map(|own| own.to_string_lossy())
        .unwrap_or_default();
    (
        "PYTEST_ADDOPTS".to_owned(),
        format!(
            "{} --continue-on-collection-errors {own}",
            shell_words::quote(&flag)
        )
        .into(),
    )
}

/// The content of the files that these places are or hold. They are removed, so that no later run is given them.
pub fn take(worktree: &Worktree, places: &[PathBuf]) -> Vec<String> {
    let is_ours = |place: &PathBuf| {
        worktree
            .private
            .canonicalize()
            .is_ok_and(|private| place.starts_with(private))
    };
    let places = places
        .iter()
        .filter_map(|place| worktree.root.join(place).canonicalize().ok())
        .filter(is_ours);
    let files = places.flat_map(|place| {
        WalkDir::new(place)
            .sort_by_file_name()
            .into_iter()
            .flatten()
    });
    let is_report =
        |path: &Path, depth| depth == 0 || path.extension().is_some_and(|ending| ending == "xml");
    let taken = files
        .filter(|file| file.file_type().is_file() && is_report(file.path(), file.depth()))
        .map(|file| {
            let text = read_leniently(file.path());
            let _ = fs::remove_file(file.path());
            text
        });
    taken.collect()
}
