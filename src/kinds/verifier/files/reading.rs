//! Reads and parses one source file for mutation.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use crate::mutate::classify::{self, MAX_SOURCE_BYTES, TESTS, TOO_LARGE};
use crate::mutate::{Inclusion, Language, Source};

/// Enough of a file to tell whether it is code.
const START_BYTES: u64 = 8192;

// Reasons for skipping a file, as the report shows them.
const LINK: &str = "links";
pub const MISSING: &str = "not in the working tree";

/// Returns a file's language by its extension or, if it has none, by its `#!` line.
pub fn language_of(root: &Path, path: &str) -> Option<&'static Language> {
    let file = root.join(path);
    if file.extension().is_some() {
        return Language::by_extension(path);
    }
    Language::by_first_line(&read_start(root, path)?)
}

/// Returns the first bytes of a regular file.
pub fn read_start(root: &Path, path: &str) -> Option<Vec<u8>> {
    let file = root.join(path);
    // Opening anything else, such as a named pipe, could block.
    if !file.is_file() {
        return None;
    }
    let mut start = Vec::new();
    File::open(file)
        .ok()?
        .take(START_BYTES)
        .read_to_end(&mut start)
        .ok()?;
    Some(start)
}

/// Returns a file's content, or the reason why it is skipped.
pub fn read_source(root: &Path, path: &str) -> Result<Vec<u8>, &'static str> {
    let file = root.join(path);
    match file.symlink_metadata() {
        Ok(metadata) if !metadata.is_file() => Err(LINK),
        Ok(metadata) if metadata.len() > MAX_SOURCE_BYTES => Err(TOO_LARGE),
        Ok(_) => fs::read(file).map_err(|_| MISSING),
        Err(_) => Err(MISSING),
    }
}

/// Parses a file, and finds the mutants (small bugs to plant) on the lines whose numbers
/// `is_line_wanted` accepts. Returns `None` if the file cannot be read or parsed.
pub fn parse(
    root: &Path,
    path: &str,
    language: &'static Language,
    is_line_wanted: impl Fn(usize) -> bool,
) -> Option<Arc<Source>> {
    // Another file may decide when this one is built, as `#[cfg(test)] mod helpers;` does in Rust.
    let inclusion = (language.inclusion)(path, &|other_path| {
        let bytes = read_source(root, other_path).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    });
    let is_conditionally_built = inclusion == Inclusion::Conditional
        || (language.is_compiled && classify::names_a_platform(path));

    let bytes = read_source(root, path).ok()?;
    let mut source = Source::parse(
        path,
        bytes,
        language,
        is_conditionally_built,
        is_line_wanted,
    )?;
    if inclusion == Inclusion::OnlyInTests {
        source.skip_all(TESTS);
    }
    Some(Arc::new(source))
}
