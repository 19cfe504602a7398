//! Masks the secrets in a report. Every output format, record and comparison is made from a masked
//! report.

use std::mem;

use anyhow::Result;

use super::mutant::MutantRecord;
use super::{DrillResult, Report};
use crate::host::secrets;

impl Report {
    /// Returns the report with every secret masked.
    ///
    /// Masking goes through JSON, so a new serialised field is covered without being listed here.
    /// The fields that JSON skips would be lost on the way, and are handled separately.
    pub fn masked(mut self) -> Result<Self> {
        // A mutant (a planted bug) can break the shape by which a secret is recognised, so the
        // secrets are learnt from the original lines first.
        for result in &self.results {
            if let Some(mutant) = &result.mutant {
                secrets::learn_source(&mutant.before);
            }
        }

        let results = mask_results(mem::take(&mut self.results))?;
        let noted = mask_results(mem::take(&mut self.unclaimed_misses))?;
        let mut sources = mem::take(&mut self.sources);
        for text in sources.values_mut() {
            *text = secrets::mask(text);
        }

        let rest = secrets::masked_copy(&self)?.unwrap_or(self);
        Ok(Self {
            results,
            unclaimed_misses: noted,
            sources,
            ..rest
        })
    }
}

/// Returns the results with their secrets masked, except in the repairs (the edits that `--fix` can
/// try).
fn mask_results(results: Vec<DrillResult>) -> Result<Vec<DrillResult>> {
    let Some(mut masked_results) = secrets::masked_copy(&results)? else {
        return Ok(results);
    };
    for (masked, original) in masked_results.iter_mut().zip(results) {
        // These two fields are not serialised. Repairs must keep the real text in order to apply.
        masked.repairs = original.repairs;
        masked.reason = secrets::mask(&original.reason);

        // A mask differs in length from its secret, which moves the mutant's columns.
        if let (Some(masked), Some(original)) = (&mut masked.mutant, original.mutant)
            && masked.before != original.before
        {
            masked.columns = Some(changed_columns(masked));
        }
    }
    Ok(masked_results)
}

/// Finds the range of [`MutantRecord::columns`] by comparing the line before and after the edit.
fn changed_columns(mutant: &MutantRecord) -> [usize; 2] {
    let before: Vec<char> = mutant.before.chars().collect();
    let after: Vec<char> = mutant.after.chars().collect();
    let same_start = common_length(before.iter(), after.iter());
    let same_end = common_length(
        before[same_start..].iter().rev(),
        after[same_start..].iter().rev(),
    );
    [same_start + 1, before.len() - same_end + 1]
}

/// Counts the items at the start of two sequences that are the same.
fn common_length<T: PartialEq>(
    left: impl Iterator<Item = T>,
    right: impl Iterator<Item = T>,
) -> usize {
    left.zip(right)
        .take_while(|(left, right)| left == right)
        .count()
}
