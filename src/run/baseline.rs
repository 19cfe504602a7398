//! Finding out what became of all that the baseline holds to be stopped.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Selection, narrowing};
use crate::results::Recorder;
use crate::results::baseline::{Baseline, Comparison, Stop};

impl Selection {
    pub(super) fn compare(&self, baseline: &Baseline, recorder: &Recorder) -> Result<Comparison> {
        let untried = baseline.untried(recorder.all());
        let mut by_guardrail: BTreeMap<&str, Vec<&(bool, Stop)>> = BTreeMap::new();
        for pair in untried.iter().filter(|(_, stop)| self.is_whole(&stop.id.guardrail)) {
            by_guardrail.entry(&pair.1.id.guardrail).or_default().push(pair);
        }
        let mut gone = Vec::new();
        for (name, untried) in by_guardrail {
            let stops: Vec<&Stop> = untried.iter().map(|(_, stop)| stop).collect();
            let answers = match self.guardrail(name) {
                Some(guardrail) => guardrail.still_makes(&stops)?,
                None => vec![Some(false); stops.len()],
            };
            // A drill that was skipped says so itself. One that is no longer there would say nothing.
            let is_gone = |((is_drilled, stop), answer): &(&(bool, Stop), Option<bool>)| {
                !answer.unwrap_or(*is_drilled || stop.is_check)
            };
            gone.extend(untried.into_iter().zip(answers).filter(is_gone).map(|((_, stop), _)| stop.clone()));
        }
        let (spellings, files) =
            (recorder.all().flat_map(|result| result.spellings.keys()), self.context.checkout.files()?);
        let files = spellings.filter(|spelling| files.binary_search(spelling).is_ok()).cloned().collect();
        Ok(Comparison { baseline: baseline.clone(), gone, files })
    }

    /// Whether no flag kept any of this guardrail's drills out of the run. That holds for one that is gone.
    pub fn is_whole(&self, name: &str) -> bool {
        let flags = &self.context.flags;
        match self.guardrails.iter().find(|(entry, _)| entry.name == name) {
            Some((entry, _)) => {
                narrowing::flags_for(entry, flags).is_empty() && flags.shard.is_none_or(|shard| shard.count == 1)
            }
            None => flags.only.is_empty() || flags.only.iter().any(|asked| asked.eq_ignore_ascii_case(name)),
        }
    }
}
