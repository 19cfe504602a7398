//! Finding out what became of all that the baseline holds to be stopped.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Selection, narrowing};
use crate::drill::DrillId;
use crate::results::Recorder;
use crate::results::baseline::{Baseline, Comparison, Stop};
use crate::text::pattern;

impl Selection {
    pub(super) fn compare(&self, baseline: &Baseline, recorder: &Recorder) -> Result<Comparison> {
        let ids: Vec<DrillId> = recorder
            .all()
            .map(|result| DrillId::parse(&result.id))
            .collect();
        let baseline = baseline.unmasked(recorder.all());
        let baseline = if self.left_out.is_empty() {
            baseline.following_renames(&ids)
        } else {
            baseline
        };
        let (mut untried, project) = (
            baseline.untried(recorder.all()),
            self.context.checkout.files()?,
        );
        // A hazard's paths follow the project's files. With the file gone, its drill speaks for what there is now.
        let has_passed = |stop: &Stop| {
            recorder
                .all()
                .any(|result| result.has_passed() && result.id == stop.id.to_string())
        };
        let is_gone_file = |spelling: &String| {
            pattern!("^(?:write|edit|read): (.*)")
                .captures(spelling)
                .is_some_and(|it| project.binary_search(&it[1].to_owned()).is_err())
        };
        untried.retain(|(_, stop)| {
            !(stop.id.drill.ends_with("hazard")
                && stop.spelling.as_ref().is_some_and(is_gone_file)
                && has_passed(stop))
        });
        // What could not be drilled in the sandbox is not known to be lost.
        untried.retain(|(_, stop)| !recorder.has_sandbox_problem(&stop.id.guardrail));
        let mut by_guardrail: BTreeMap<&str, Vec<&(bool, Stop)>> = BTreeMap::new();
        for pair in untried
            .iter()
            .filter(|(_, stop)| self.is_whole(&stop.id.guardrail))
        {
            by_guardrail
                .entry(&pair.1.id.guardrail)
                .or_default()
                .push(pair);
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
            gone.extend(
                untried
                    .into_iter()
                    .zip(answers)
                    .filter(is_gone)
                    .map(|((_, stop), _)| stop.clone()),
            );
        }
        let spellings = recorder.all().flat_map(|result| result.spellings.keys());
        let files = spellings
            .filter(|spelling| project.binary_search(spelling).is_ok())
            .cloned()
            .collect();
        Ok(Comparison {
            baseline,
            gone,
            files,
        })
    }

    /// Whether no flag kept any of this guardrail's drills out of the run. That holds for one that is gone.
    pub fn is_whole(&self, name: &str) -> bool {
        let flags = &self.context.flags;
        match self.guardrails.iter().find(|(entry, _)| entry.name == name) {
            Some((entry, _)) => {
                narrowing::flags_for(entry, flags).is_empty()
                    && flags.shard.is_none_or(|shard| shard.count == 1)
            }
            None => {
                flags.only.is_empty()
                    || flags
                        .only
                        .iter()
                        .any(|asked| asked.eq_ignore_ascii_case(name))
            }
        }
    }
}
