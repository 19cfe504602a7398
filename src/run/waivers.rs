//! Waivers that name no drill. Each would otherwise wait to hide a later failure.

use std::collections::HashSet;

use anyhow::Result;

use super::Selection;
use crate::drill::{Drill, DrillId, FailureMode, Observed, Severity};
use crate::host::secrets::ids;
use crate::results::{Recorder, Waiver};
use crate::text::spelling;

/// Looking for the id that was meant takes a pass over all results, so only the first few get one.
const MAX_SUGGESTIONS: usize = 10;

impl Selection {
    pub(super) fn record_stray_waivers(&self, recorder: &mut Recorder) -> Result<()> {
        let drilled: Vec<String> = recorder
            .results()
            .iter()
            .map(|result| result.id.clone())
            .collect();
        for (number, waiver) in self.stray_waivers(&drilled)?.into_iter().enumerate() {
            let candidates = drilled
                .iter()
                .map(String::as_str)
                .take_while(|_| number < MAX_SUGGESTIONS);
            let fix = match spelling::closest(&waiver.drill, candidates) {
                Some(id) => format!("Did you mean `{id}`? Otherwise remove the waiver."),
                None => {
                    "Remove the waiver, or copy the drill's id from `firedrill list`.".to_owned()
                }
            };
            recorder.observed(
                &drill(waiver),
                Observed::defect("no drill has this id").fix(fix),
                None,
            );
        }
        Ok(())
    }

    /// Each guardrail is planned at most once, however many waivers name it.
    fn stray_waivers(&self, drilled: &[String]) -> Result<Vec<&Waiver>> {
        let mut known: HashSet<DrillId> = drilled.iter().map(|id| DrillId::parse(id)).collect();
        let (mut planned, mut strays) = (HashSet::new(), Vec::new());
        for waiver in self.waivers() {
            let id = DrillId::parse(&waiver.drill);
            if known.contains(&id)
                || self
                    .left_out
                    .iter()
                    .any(|(entry, _)| entry.name == id.guardrail)
            {
                continue;
            }
            if let Some(guardrail) = self.guardrail(&id.guardrail) {
                known.extend(guardrail.find(&id).map(|drill| drill.id));
                if id.mutant().is_none() && planned.insert(id.guardrail.clone()) {
                    known.extend(guardrail.plan()?.into_iter().map(|drill| drill.id));
                }
            }
            let is_masked_match = ids::is_masked(&waiver.drill)
                && known
                    .iter()
                    .any(|known| ids::matches(&waiver.drill, &known.to_string()));
            if !known.contains(&id) && !is_masked_match {
                strays.push(waiver);
            }
        }
        Ok(strays)
    }
}

fn drill(waiver: &Waiver) -> Drill {
    Drill::new(
        "config",
        &format!("waiver[{}]", waiver.drill),
        FailureMode::RunItself,
        "A waiver names a drill",
    )
    .severity(Severity::Warning)
    .stimulus(format!("the waiver for {}", waiver.drill))
    .expecting("a drill has this id")
    .at(waiver.location.clone())
}
