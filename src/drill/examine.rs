//! Carrying drills out, and sorting what they show into results and notes.

use anyhow::Result;

use super::{Drill, Evidence, Findings, Observed, Outcome, Runner, Stake};

/// Up to this many drills that are not covered get a note each. More share one.
const MOST_NOTES: usize = 4;

/// How a drill went.
pub enum Finding {
    Seen(Observed, Evidence),
    /// Why it could not be carried out, and what to do about that.
    Skipped(String, String),
    /// The same, where the drill's own fix applies.
    Untried(String),
    /// The drill turned out not to apply, such as the twin of a fault that nothing stops.
    Moot,
    /// It does not apply, for a reason that is worth a note.
    Noted(String),
}

impl Finding {
    pub fn executed(observed: impl Into<Observed>) -> Self {
        Self::Seen(observed.into(), Evidence::Executed)
    }

    pub fn modelled(observed: impl Into<Observed>) -> Self {
        Self::Seen(observed.into(), Evidence::Modelled)
    }
}

impl Runner {
    /// Carries out the cases in order, so that one may depend on the result of an earlier one.
    pub fn examine<Task: Sync>(
        &self,
        cases: &[(Drill, Task)],
        work: impl Fn(&Task) -> Result<Finding> + Sync,
    ) -> Result<Findings> {
        let label = cases.first().map_or("", |(drill, _)| &drill.guardrail);
        let mut findings = Findings::default();
        let mut uncovered = Vec::new();
        for ((drill, _), finding) in cases.iter().zip(self.each(label, 1, cases, |_, (_, task)| work(task))?) {
            let result = match finding {
                Finding::Seen(observed, evidence) => drill.judge(observed, evidence),
                Finding::Skipped(why, fix) => drill.clone().fix(fix).skip(why, Evidence::Modelled),
                Finding::Untried(why) => drill.skip(why, Evidence::Modelled),
                Finding::Moot => continue,
                Finding::Noted(note) => {
                    findings.notes.push(note);
                    continue;
                }
            };
            if drill.stake == Stake::Note && result.outcome != Outcome::Passed {
                uncovered.push((drill, result.actual));
            } else {
                findings.results.push(result);
            }
        }
        findings.notes.extend(not_covered(&uncovered));
        Ok(findings)
    }
}

fn not_covered(misses: &[(&Drill, String)]) -> Vec<String> {
    if misses.len() > MOST_NOTES {
        let ids: Vec<&str> = misses.iter().map(|(drill, _)| drill.id.as_str()).collect();
        return vec![format!("Neither claimed nor passed, so not covered: {}.", ids.join(", "))];
    }
    misses.iter().map(|(drill, actual)| format!("{} is not covered ({actual}). {}", drill.id, drill.reason)).collect()
}
