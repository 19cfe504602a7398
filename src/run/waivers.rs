//! Warns about waivers that name no drill. Such a waiver could hide a failure that appears later.
//!
//! A *waiver* is an entry in the config that accepts one drill that does not pass. It is *stray* if
//! no drill has its id.

use std::collections::HashSet;

use anyhow::Result;

use super::Selection;
use crate::drill::{Drill, DrillId, FailureMode, Observed, Severity};
use crate::host::secrets::ids;
use crate::results::{Recorder, Waiver};
use crate::text::spelling;

/// How many waivers get a "did you mean". Each suggestion takes a pass over all the results.
const MAX_SUGGESTIONS: usize = 10;

impl Selection {
    /// Records a warning for each waiver in the config whose drill does not exist.
    pub(super) fn record_stray_waivers(&self, recorder: &mut Recorder) -> Result<()> {
        let drilled: Vec<String> = recorder
            .results()
            .iter()
            .map(|result| result.id.clone())
            .collect();
        for (index, waiver) in self.stray_waivers(&drilled)?.into_iter().enumerate() {
            let suggestion = if index < MAX_SUGGESTIONS {
                spelling::closest(&waiver.drill, drilled.iter().map(String::as_str))
            } else {
                None
            };
            let fix = match suggestion {
                Some(id) => format!("Did you mean `{id}`? Otherwise remove the waiver."),
                None => {
                    "Remove the waiver, or copy the drill's id from `firedrill list`.".to_owned()
                }
            };
            let observed = Observed::defect("no drill has this id").fix(fix);
            recorder.record(&waiver_check(waiver), observed, None);
        }
        Ok(())
    }

    /// Returns the waivers that name neither one of the `drilled` ids nor any other drill that
    /// their guardrail has.
    fn stray_waivers(&self, drilled: &[String]) -> Result<Vec<&Waiver>> {
        let mut known_ids: HashSet<DrillId> = drilled.iter().map(|id| DrillId::parse(id)).collect();
        let mut planned_guardrails = HashSet::new();
        let mut strays = Vec::new();
        for waiver in self.waivers() {
            let id = DrillId::parse(&waiver.drill);
            let is_left_out = self
                .left_out
                .iter()
                .any(|(entry, _)| entry.name == id.guardrail);
            if is_left_out || known_ids.contains(&id) {
                continue;
            }

            // The drill may exist and have left no result, like a mutant that was not drawn.
            if let Some(guardrail) = self.guardrail(&id.guardrail) {
                if let Some(drill) = guardrail.find(&id) {
                    known_ids.insert(drill.id);
                }
                // Each guardrail is planned at most once, however many waivers name it.
                if id.mutant().is_none() && !planned_guardrails.contains(&id.guardrail) {
                    known_ids.extend(guardrail.plan()?.into_iter().map(|drill| drill.id));
                    planned_guardrails.insert(id.guardrail.clone());
                }
            }

            if !known_ids.contains(&id) && !matches_masked_id(waiver, &known_ids) {
                strays.push(waiver);
            }
        }
        Ok(strays)
    }
}

/// Whether the waiver's id has a secret masked in it, as reports print it, and stands for a known
/// id.
fn matches_masked_id(waiver: &Waiver, known_ids: &HashSet<DrillId>) -> bool {
    ids::is_masked(&waiver.drill)
        && known_ids
            .iter()
            .any(|id| ids::matches(&waiver.drill, &id.to_string()))
}

/// Returns the drill under which a stray waiver is reported.
fn waiver_check(waiver: &Waiver) -> Drill {
    let id = format!("waiver[{}]", waiver.drill);
    Drill::new(
        "config",
        &id,
        FailureMode::RunItself,
        "A waiver names a drill",
    )
    .severity(Severity::Warning)
    .stimulus(format!("the waiver for {}", waiver.drill))
    .expecting("a drill has this id")
    .at(waiver.location.clone())
}
