//! Lists and hashes the files that make up a project's guardrails, so that recorded evidence shows
//! when one changes.

mod discovery;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Result;
use include_dir::{Dir, include_dir};

use crate::config::Context;
use crate::config::text::read_leniently;
use crate::evidence::RECORD_FILE;
use crate::results::provenance::BUILT_IN;
use crate::testing::weakening::TestRole;
use crate::text::hash;
pub use discovery::{easily_missed_settings, guardrail_settings};

/// The permission bit that git records as "executable".
const OWNER_EXECUTE_BIT: u32 = 0o100;

static BUILT_IN_DRILLS: Dir = include_dir!("$CARGO_MANIFEST_DIR/drills");

/// Returns, by path, the digest of every file that a run's verdict rests on, including firedrill's
/// built-in drills.
///
/// `guardrail_files` are the files that the guardrails themselves say they use.
pub(super) fn input_digests(
    context: &Context,
    guardrail_files: Vec<String>,
) -> Result<BTreeMap<String, String>> {
    let paths = discovery::input_files(context, guardrail_files)?;
    let mut digests_by_path = digests(&context.checkout.root, paths).collect();
    add_built_in_drills(&BUILT_IN_DRILLS, &mut digests_by_path);
    Ok(digests_by_path)
}

/// Adds the digest of each embedded drill file at or below `folder`, under its path with the prefix
/// [`BUILT_IN`].
fn add_built_in_drills(folder: &Dir, digests_by_path: &mut BTreeMap<String, String>) {
    for file in folder.files() {
        let path = format!("{BUILT_IN}drills/{}", file.path().display());
        digests_by_path.insert(path, hash::of_text(file.contents()));
    }
    for subfolder in folder.dirs() {
        add_built_in_drills(subfolder, digests_by_path);
    }
}

/// Returns each readable path with its digest. The record that `--record` writes is left out,
/// because it cannot hold its own digest.
pub(super) fn digests(
    root: &Path,
    paths: impl IntoIterator<Item = String>,
) -> impl Iterator<Item = (String, String)> {
    paths
        .into_iter()
        .filter(|path| !path.starts_with(RECORD_FILE))
        .filter_map(|path| {
            let digest = digest_of(&root.join(&path))?;
            Some((path, digest))
        })
}

/// Returns the digest of a file's content, or `None` if it is not a regular file that can be read.
pub fn digest_of(path: &Path) -> Option<String> {
    if !path.is_file() {
        return None;
    }
    Some(hash::of_text(&fs::read(path).ok()?))
}

/// Whether the file exists and its owner may execute it, which is what git records.
pub fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|metadata| metadata.permissions().mode() & OWNER_EXECUTE_BIT != 0)
}

/// For each of the files that holds or configures tests, returns the digest of the part that does
/// so.
pub fn test_digests(root: &Path, files: &[String]) -> BTreeMap<String, String> {
    let mut digests_by_path = BTreeMap::new();
    for path in files {
        if let Some(text) = test_text(root, path) {
            digests_by_path.insert(path.clone(), hash::of_text(text.as_bytes()));
        }
    }
    digests_by_path
}

/// Returns the part of a file's text that holds or configures tests, if there is any.
pub fn test_text(root: &Path, path: &str) -> Option<String> {
    let part = TestRole::of(path)?;
    let file = root.join(path);
    if !file.is_file() {
        return None;
    }
    part.test_text(&read_leniently(&file))
}
