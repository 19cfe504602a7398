//! The offending lines, copied into the report so that it can be read without the project.

use std::collections::HashMap;
use std::path::Path;

use crate::config::text::read_leniently;
use crate::glob::is_inner_path;
use crate::host::secrets;
use crate::results::mutant::MutantRecord;
use crate::results::{DrillResult, Report};

/// A longer line is likely to be a whole file without line ends.
const MAX_LENGTH: usize = 400;

pub fn add(results: &mut [DrillResult], root: &Path) {
    let mut files: HashMap<String, Vec<String>> = HashMap::new();
    for result in results
        .iter_mut()
        .filter(|result| !result.has_passed() && result.mutant.is_none())
    {
        let Some(place) = result
            .location
            .as_ref()
            .filter(|place| is_inner_path(&place.file))
        else {
            continue;
        };
        let read = || {
            read_leniently(&root.join(&place.file))
                .lines()
                .map(str::to_owned)
                .collect()
        };
        let line = files
            .entry(place.file.clone())
            .or_insert_with(read)
            .get(place.line.wrapping_sub(1));
        let says_something = |line: &&String| {
            line.len() <= MAX_LENGTH
                && line.contains(char::is_alphanumeric)
                && !line.starts_with("#!")
        };
        result.excerpt = line
            .filter(says_something)
            .map(|line| line.trim().to_owned());
    }
}

/// Reads the files that hold mutants. One whose mutated lines are not as the report has them is another file.
pub fn add_sources(report: &mut Report, root: &Path) {
    let mut files: HashMap<&String, Vec<&MutantRecord>> = HashMap::new();
    for mutant in report
        .results
        .iter()
        .flat_map(|result| &result.mutant)
        .filter(|mutant| is_inner_path(&mutant.file))
    {
        files.entry(&mutant.file).or_default().push(mutant);
    }
    for (file, mutants) in files
        .into_iter()
        .filter(|(file, _)| !root.join(file).is_symlink())
    {
        let text = read_leniently(&root.join(file));
        secrets::learn_source(&text);
        let source = secrets::mask(&text);
        let lines: Vec<&str> = source.lines().collect();
        let is_unchanged = |mutant: &&MutantRecord| {
            lines
                .get(mutant.line.wrapping_sub(1))
                .is_some_and(|line| *line == secrets::mask(&mutant.before))
        };
        if mutants.iter().all(is_unchanged) {
            report.sources.insert(file.clone(), lines.join("\n"));
        }
    }
}
