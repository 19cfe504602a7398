//! Carrying drills out, and sorting what they show into results and notes.

use anyhow::Result;

use super::{Findings, Outcome};
use crate::drill::{Drill, Evidence, Observed, Runner, Stake};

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::drill::{FailureMode, Observation};

    /// Drills that expect quiet, each with what is found for it.
    fn examined(stake: Stake, findings: &[fn() -> Finding]) -> Findings {
        let drill = |number: usize| Drill::new("a", &number.to_string(), FailureMode::OverReach, "").stake(stake);
        let cases: Vec<_> = findings.iter().enumerate().map(|(number, found)| (drill(number), found)).collect();
        Runner { quiet: true }.examine(&cases, |found| Ok(found())).unwrap()
    }

    fn miss() -> Finding {
        Finding::executed(Observation::Fired("x".to_owned()))
    }

    #[test]
    fn what_does_not_apply_gives_no_result_and_a_skip_keeps_its_fix() {
        let skipped = || Finding::Skipped("why".to_owned(), "how".to_owned());
        let found = examined(Stake::Failure, &[miss, || Finding::Moot, || Finding::Noted("so".to_owned()), skipped]);
        let results = found.results.iter().map(|result| (result.outcome, result.fix.as_deref()));
        assert_eq!(Vec::from_iter(results), [(Outcome::Failed, None), (Outcome::Skipped, Some("how"))]);
        assert_eq!(found.notes, ["so"]);
    }

    #[test]
    fn misses_that_cost_nothing_become_notes_and_many_share_one() {
        let few = examined(Stake::Note, &[miss, miss, miss, miss, || Finding::modelled(Observation::Quiet)]);
        assert_eq!((few.results.len(), few.notes.len()), (1, 4));
        assert!(few.notes[0].starts_with("a.0 is not covered (fired: x)"));
        let many = examined(Stake::Note, &[miss as fn() -> Finding; 5]);
        assert_eq!(many.notes, ["Neither claimed nor passed, so not covered: a.0, a.1, a.2, a.3, a.4."]);
    }
}
