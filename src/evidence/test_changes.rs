//! Finds the changes to a project's tests that undermine the saved evidence of an earlier run, in
//! which they were drilled (tried against planted bugs).
//!
//! New tests and new lines in a test are ordinary work. So is a new file name that a test runner
//! would still pick up. Deleting, weakening or reconfiguring tests is not.

use std::collections::BTreeMap;

use super::CurrentProject;
use super::growth::first_weakening;
use crate::testing::weakening::TestRole;
use crate::text::pattern;

/// The files of tests that no longer back the evidence, each in the form that a message shows.
#[derive(Default)]
pub struct TestChanges {
    pub deleted: Vec<String>,
    /// `PATH:LINE` where the line is known, and otherwise the path.
    pub weakened: Vec<String>,
    /// The files of test settings that were changed, deleted or added.
    pub settings: Vec<String>,
    /// `OLD to NEW`, for each file that is unchanged but is now in another folder.
    pub moved: Vec<String>,
}

impl TestChanges {
    /// Compares the project with the digests of the tests that were `drilled` at `commit`.
    pub fn find(
        drilled: &BTreeMap<String, String>,
        commit: Option<&str>,
        project: &dyn CurrentProject,
    ) -> Self {
        let current = project.test_digests();
        let added = current
            .iter()
            .filter(|(path, _)| !drilled.contains_key(*path));
        // A file was renamed if a new one has the same content, and a name of the same pattern.
        let rename_targets: BTreeMap<_, _> = added
            .clone()
            .map(|(path, digest)| ((digest, name_pattern(path)), path))
            .collect();

        let mut changes = Self::default();
        for (path, digest) in drilled {
            if current.get(path) == Some(digest) {
                continue;
            }
            if is_settings_file(path) {
                changes.settings.push(path.clone());
            } else if current.contains_key(path) {
                changes
                    .weakened
                    .extend(find_weakening(path, digest, commit, project));
            } else if let Some(new_path) = rename_targets.get(&(digest, name_pattern(path))) {
                if folder(new_path) != folder(path) {
                    changes.moved.push(format!("{path} to {new_path}"));
                }
            } else {
                changes.deleted.push(path.clone());
            }
        }

        for (path, _) in added {
            if is_settings_file(path) {
                changes.settings.push(path.clone());
            }
        }
        changes
    }
}

/// Returns the place at which an edited file of tests was weakened, or `None` if it only grew. If
/// the text that was drilled cannot be recovered from git, any edit counts as a weakening.
fn find_weakening(
    path: &str,
    drilled_digest: &str,
    commit: Option<&str>,
    project: &dyn CurrentProject,
) -> Option<String> {
    if let Some(commit) = commit
        && let Some(old) = project.committed_test_text(path, commit, drilled_digest)
        && let Some(new) = project.test_text(path)
    {
        let line = first_weakening(path, &old, &new)?;
        // Inline tests are cut out of a source file, so their line numbers are not the file's.
        if TestRole::of(path) != Some(TestRole::Inline) {
            return Some(format!("{path}:{line}"));
        }
    }
    Some(path.to_owned())
}

fn is_settings_file(path: &str) -> bool {
    matches!(TestRole::of(path), Some(TestRole::Settings(_)))
}

fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Returns the parts of a file's name by which test runners decide whether to run it. For example,
/// `test_a.py` gives `test` and `.py`, and `a.spec.js` gives `.spec.js`.
fn name_pattern(path: &str) -> Vec<&str> {
    let name = path.rsplit_once('/').map_or(path, |(_, name)| name);
    pattern!(r"^[Tt]est|^[_.]|[._-]?([Tt]ests?|[Ss]pec)\.\w+$|\.\w+$")
        .find_iter(name)
        .map(|part| part.as_str())
        .collect()
}
