//! Running drills that depend on one another's results, or differ in their evidence.

use anyhow::Result;

use crate::drill::{Drill, Evidence, Findings, Observation, Observed, Outcome, Runner, Stake};

/// How a drill went.
pub enum Finding {
    Seen(Observed, Evidence),
    /// Why it could not be carried out, and what to do about that.
    Skipped(String, String),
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

pub fn quiet(actual: impl Into<String>) -> Observed {
    Observed::from(Observation::Quiet).actual(actual)
}

pub fn fired(trigger: &str, actual: impl Into<String>) -> Observed {
    Observed::from(Observation::Fired(trigger.to_owned())).actual(actual)
}

pub fn broken(actual: impl Into<String>) -> Observed {
    let actual = actual.into();
    Observed::from(Observation::Broken(actual.clone())).actual(actual)
}

pub fn drills<Task>(cases: Vec<(Drill, Task)>) -> Vec<Drill> {
    cases.into_iter().map(|(drill, _)| drill).collect()
}

/// Carries out the cases in order.
pub fn examine<Task: Sync>(
    runner: &Runner,
    cases: &[(Drill, Task)],
    work: impl Fn(&Task) -> Result<Finding> + Sync,
) -> Result<Findings> {
    let label = cases.first().map_or("", |(drill, _)| &drill.guardrail);
    let mut findings = Findings::default();
    let mut uncovered = Vec::new();
    for ((drill, _), finding) in cases.iter().zip(runner.each(label, 1, cases, |_, (_, task)| work(task))?) {
        let result = match finding {
            Finding::Seen(observed, evidence) => drill.judge(observed, evidence),
            Finding::Skipped(why, fix) => drill.clone().fix(fix).skip(why, Evidence::Modelled),
            Finding::Moot => continue,
            Finding::Noted(note) => {
                findings.notes.push(note);
                continue;
            }
        };
        if drill.stake == Stake::Note && result.outcome != Outcome::Passed {
            uncovered.push(result.id);
        } else {
            findings.results.push(result);
        }
    }
    if !uncovered.is_empty() {
        findings.notes.push(format!("Neither claimed nor passed, so not covered: {}.", uncovered.join(", ")));
    }
    Ok(findings)
}

/// Makes ids that repeat unique, by numbering all but the first.
pub fn number_repeats<Task>(cases: &mut [(Drill, Task)]) {
    let mut seen = std::collections::HashMap::new();
    for (drill, _) in cases {
        let count = seen.entry(drill.id.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            drill.id = format!("{} #{count}]", drill.id.trim_end_matches(']'));
        }
    }
}
