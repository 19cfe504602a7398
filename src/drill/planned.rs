//! A drill together with the way to carry it out.

use std::collections::HashMap;

use super::{Drill, Evidence, Observed};

pub struct Planned<Stimulus> {
    pub drill: Drill,
    pub step: Step<Stimulus>,
}

pub enum Step<Stimulus> {
    Feed(Stimulus),
    /// Reading the guardrail's settings was enough to know.
    Known(Box<Observed>),
}

impl Drill {
    pub fn feed<Stimulus>(self, stimulus: Stimulus) -> Planned<Stimulus> {
        Planned {
            drill: self,
            step: Step::Feed(stimulus),
        }
    }

    pub fn known<Stimulus>(self, observed: Observed) -> Planned<Stimulus> {
        Planned {
            drill: self,
            step: Step::Known(Box::new(observed.evidence(Evidence::Modelled))),
        }
    }
}

pub fn drills<Stimulus>(plan: Vec<Planned<Stimulus>>) -> Vec<Drill> {
    plan.into_iter().map(|planned| planned.drill).collect()
}

/// Makes ids that repeat unique, by numbering all but the first.
pub fn number_repeats<Stimulus>(plan: &mut [Planned<Stimulus>]) {
    let mut seen = HashMap::new();
    for Planned { drill, .. } in plan {
        let count = *seen
            .entry(drill.id.clone())
            .and_modify(|count| *count += 1)
            .or_insert(1);
        if let Some(case) = drill.id.case.as_mut().filter(|_| count > 1) {
            *case += &format!(" #{count}");
        }
    }
}
