//! Shorthands for kinds that plan their drills as pairs of a drill and a task.

use super::{Drill, Observation, Observed};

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
