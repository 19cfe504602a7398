//! Pairs a drill with the way to carry it out. A guardrail's plan is a list of these.
//!
//! A drill is one test of one guardrail, and its stimulus is the input that the guardrail is given.

use std::collections::HashMap;

use super::{Drill, Evidence, Observed};

/// A drill that is ready to run. Each kind of guardrail has its own type of `Stimulus`.
pub struct Planned<Stimulus> {
    pub drill: Drill,
    pub step: Step<Stimulus>,
}

/// How the observation for a drill is obtained.
pub enum Step<Stimulus> {
    /// Give this stimulus to the guardrail, and see what it does.
    Feed(Stimulus),
    /// Nothing has to run, because the guardrail's settings already show the answer.
    Known(Box<Observed>),
}

impl Drill {
    /// Plans to carry out this drill by giving `stimulus` to the guardrail.
    pub fn feed<Stimulus>(self, stimulus: Stimulus) -> Planned<Stimulus> {
        Planned {
            drill: self,
            step: Step::Feed(stimulus),
        }
    }

    /// Plans this drill with an answer that is already known, which counts as modelled evidence: it
    /// comes from firedrill's reading of the rules, not from a run of the user's program.
    pub fn known<Stimulus>(self, observed: Observed) -> Planned<Stimulus> {
        Planned {
            drill: self,
            step: Step::Known(Box::new(observed.evidence(Evidence::Modelled))),
        }
    }
}

/// Returns the drills of a plan, without their stimuli.
pub fn drills<Stimulus>(plan: Vec<Planned<Stimulus>>) -> Vec<Drill> {
    plan.into_iter().map(|planned| planned.drill).collect()
}

/// Makes repeated ids unique by numbering their cases: `rule[a]`, `rule[a #2]`, and so on.
pub fn number_duplicate_ids<Stimulus>(plan: &mut [Planned<Stimulus>]) {
    let mut counts = HashMap::new();
    for Planned { drill, .. } in plan {
        let count = counts.entry(drill.id.clone()).or_insert(0);
        *count += 1;
        if *count > 1
            && let Some(case) = &mut drill.id.case
        {
            case.push_str(&format!(" #{count}"));
        }
    }
}
