//! A report's mutants by file, each with its source.

use std::collections::BTreeMap;

use crate::results::mutant::MutantRecord;
use crate::results::{DrillResult, Report};

/// No file that is mutated has more.
const MAX_LINES: usize = 1 << 20;

pub struct MutatedFile<'a> {
    pub path: &'a str,
    pub mutants: Vec<(&'a DrillResult, &'a MutantRecord)>,
    /// Where the file could not be read, all but the mutated lines are empty.
    pub lines: Vec<&'a str>,
    pub is_whole: bool,
}

pub fn of<'a>(report: &'a Report) -> Vec<MutatedFile<'a>> {
    let mut files: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for (result, mutant) in report
        .results
        .iter()
        .filter_map(|result| Some((result, result.mutant.as_ref()?)))
    {
        files.entry(&mutant.file).or_default().extend(
            (1..=MAX_LINES)
                .contains(&mutant.line)
                .then_some((result, mutant)),
        );
    }
    let with_source = |(path, mutants): (&'a str, Vec<(&'a DrillResult, &'a MutantRecord)>)| {
        let source = report.sources.get(path);
        let mut file = MutatedFile {
            path,
            mutants,
            lines: source.iter().flat_map(|text| text.lines()).collect(),
            is_whole: source.is_some(),
        };
        for (_, mutant) in file.mutants.iter().filter(|_| source.is_none()) {
            file.lines.resize(file.lines.len().max(mutant.line), "");
            file.lines[mutant.line - 1] = &mutant.before;
        }
        file
    };
    files.into_iter().map(with_source).collect()
}
