//! Copying source text into a report, so that the report can be read without the project.
//!
//! A *mutant* is a bug that was planted in one line, to see whether the tests notice.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;

use crate::config::text::read_leniently;
use crate::glob::is_inner_path;
use crate::host::secrets;
use crate::results::mutant::MutantRecord;
use crate::results::{DrillResult, Report};

/// A longer line is not shown, because it is likely to be a whole file without line ends.
const MAX_LINE_BYTES: usize = 400;

/// Gives each result that did not pass the text of the line that it points at. Mutants are skipped,
/// because they carry their own line.
pub fn add_offending_lines(results: &mut [DrillResult], root: &Path) {
    let mut lines_by_file: HashMap<String, Vec<String>> = HashMap::new();
    for result in results {
        if result.has_passed() || result.mutant.is_some() {
            continue;
        }
        let Some(location) = &result.location else {
            continue;
        };
        if !is_inner_path(&location.file) {
            continue;
        }

        let lines = lines_by_file
            .entry(location.file.clone())
            .or_insert_with(|| read_lines(&root.join(&location.file)));
        result.excerpt = numbered_line(lines, location.line)
            .filter(|line| is_worth_showing(line))
            .map(|line| line.trim().to_owned());
    }
}

/// Adds the text of each file that has mutants to the report, with its secrets masked.
///
/// A file is left out if its mutated lines are not as the report has them. That happens when a
/// saved report is shown in another version of the project.
pub fn add_mutated_sources(report: &mut Report, root: &Path) {
    let mutants_by_file: HashMap<&String, Vec<&MutantRecord>> = report
        .results
        .iter()
        .flat_map(|result| &result.mutant)
        .into_group_map_by(|mutant| &mutant.file);

    for (file, mutants) in mutants_by_file {
        // A saved report could name any path, and must not pull in a file from outside the project.
        let path = root.join(file);
        if !is_inner_path(file) || path.is_symlink() {
            continue;
        }

        let text = read_leniently(&path);
        secrets::learn_source(&text);
        let masked = secrets::mask(&text);
        let lines: Vec<&str> = masked.lines().collect();
        if mutants
            .iter()
            .all(|mutant| has_original_line(&lines, mutant))
        {
            report.sources.insert(file.clone(), lines.join("\n"));
        }
    }
}

/// Whether the mutant's line in `masked_lines` is still the one that was mutated.
fn has_original_line(masked_lines: &[&str], mutant: &MutantRecord) -> bool {
    numbered_line(masked_lines, mutant.line)
        .is_some_and(|line| *line == secrets::mask(&mutant.before))
}

/// Whether a line tells the reader something. A shebang or a lone brace does not.
fn is_worth_showing(line: &str) -> bool {
    line.len() <= MAX_LINE_BYTES && line.contains(char::is_alphanumeric) && !line.starts_with("#!")
}

fn read_lines(path: &Path) -> Vec<String> {
    read_leniently(path).lines().map(str::to_owned).collect()
}

/// Returns the line with this number, counted from 1.
fn numbered_line<T>(lines: &[T], number: usize) -> Option<&T> {
    lines.get(number.checked_sub(1)?)
}
