//! The offending lines, copied into the report so that it can be read without the project.

use std::collections::HashMap;
use std::path::Path;

use crate::config::text::read_leniently;
use crate::glob::is_inner_path;
use crate::host::{keys, secret};
use crate::results::DrillResult;

/// A longer line is likely to be a whole file without line ends.
const LONGEST: usize = 400;

pub fn add(results: &mut [DrillResult], root: &Path) {
    let mut files: HashMap<String, Vec<String>> = HashMap::new();
    for result in results.iter_mut().filter(|result| !result.has_passed() && result.mutant.is_none()) {
        let Some(place) = result.location.as_ref().filter(|place| is_inner_path(&place.file)) else { continue };
        let read = || read_leniently(&root.join(&place.file)).lines().map(str::to_owned).collect();
        let line = files.entry(place.file.clone()).or_insert_with(read).get(place.line.wrapping_sub(1));
        let says_something =
            |line: &&String| line.len() <= LONGEST && line.contains(char::is_alphanumeric) && !line.starts_with("#!");
        result.excerpt =
            line.filter(says_something).map(|line| secret::without_written_keys(&keys::blank(line.trim())));
    }
}
