//! Masks the secrets in a report. Every format, record and comparison is made from a masked report.

use anyhow::Result;

use super::mutant::MutantRecord;
use super::{DrillResult, Report};
use crate::host::secrets;

impl Report {
    /// Masks every field that is serialised, so a new field is covered without being listed here.
    pub fn masked(mut self) -> Result<Self> {
        for mutant in self
            .results
            .iter()
            .filter_map(|result| result.mutant.as_ref())
        {
            // An edit can break the shape by which a secret on its line is recognised.
            secrets::learn_source(&mutant.before);
        }
        let results = mask_results(std::mem::take(&mut self.results))?;
        let noted = mask_results(std::mem::take(&mut self.noted))?;
        let sources = std::mem::take(&mut self.sources);
        let sources = sources
            .into_iter()
            .map(|(file, text)| (file, secrets::mask(&text)))
            .collect();
        let rest = secrets::masked_copy(&self)?.unwrap_or(self);
        Ok(Self {
            results,
            noted,
            sources,
            ..rest
        })
    }
}

fn mask_results(results: Vec<DrillResult>) -> Result<Vec<DrillResult>> {
    let Some(mut masked) = secrets::masked_copy(&results)? else {
        return Ok(results);
    };
    for (masked, original) in masked.iter_mut().zip(results) {
        masked.repairs = original.repairs;
        masked.reason = secrets::mask(&original.reason);
        if let (Some(masked), Some(original)) = (&mut masked.mutant, original.mutant)
            && masked.before != original.before
        {
            masked.columns = Some(changed_columns(masked));
        }
    }
    Ok(masked)
}

/// The columns in which a mutant's two lines differ. Masking moves them.
fn changed_columns(mutant: &MutantRecord) -> [usize; 2] {
    let before: Vec<char> = mutant.before.chars().collect();
    let after: Vec<char> = mutant.after.chars().collect();
    let same_start = before
        .iter()
        .zip(&after)
        .take_while(|(old, new)| old == new)
        .count();
    let ends = before[same_start..]
        .iter()
        .rev()
        .zip(after[same_start..].iter().rev());
    let same_end = ends.take_while(|(old, new)| old == new).count();
    [same_start + 1, before.len() - same_end + 1]
}
