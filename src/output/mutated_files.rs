//! Groups a report's mutants by file and pairs them with that file's source, for formats that show
//! them in place.

use std::collections::BTreeMap;

use crate::results::mutant::MutantRecord;
use crate::results::{DrillResult, Report};

/// No file that firedrill mutates has more lines. A saved report may name any line, and room is
/// made up to that line.
const MAX_LINES: usize = 1 << 20;

/// A source file, and the mutants in it.
pub struct MutatedFile<'a> {
    pub path: &'a str,
    /// Each mutant, with the result that holds it.
    pub mutants: Vec<(&'a DrillResult, &'a MutantRecord)>,
    /// The file's lines. Without its source, all but the mutated lines are empty.
    pub lines: Vec<&'a str>,
    /// Whether the file's source could be read.
    pub has_source: bool,
}

/// Returns each file that holds a mutant, in order of path.
pub fn in_report(report: &Report) -> Vec<MutatedFile<'_>> {
    let mut files: BTreeMap<&str, MutatedFile> = BTreeMap::new();
    for result in &report.results {
        let Some(mutant) = &result.mutant else {
            continue;
        };
        let file = files
            .entry(&mutant.file)
            .or_insert_with(|| MutatedFile::new(&mutant.file, report));
        if (1..=MAX_LINES).contains(&mutant.line) {
            file.add(result, mutant);
        }
    }
    files.into_values().collect()
}

impl<'a> MutatedFile<'a> {
    /// Starts a file with no mutants, and with its lines if the report holds its source.
    fn new(path: &'a str, report: &'a Report) -> Self {
        let source = report.sources.get(path);
        Self {
            path,
            mutants: Vec::new(),
            lines: source.map_or_else(Vec::new, |text| text.lines().collect()),
            has_source: source.is_some(),
        }
    }

    /// Adds a mutant. Without the file's source, its line is filled in from the mutant's own
    /// record.
    fn add(&mut self, result: &'a DrillResult, mutant: &'a MutantRecord) {
        self.mutants.push((result, mutant));
        if self.has_source {
            return;
        }
        if self.lines.len() < mutant.line {
            self.lines.resize(mutant.line, "");
        }
        self.lines[mutant.line - 1] = &mutant.before;
    }
}
