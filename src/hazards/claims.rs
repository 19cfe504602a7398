//! A guardrail's `claims`: the hazards that it says it stops, which decide what a miss costs.
//!
//! A hazard is a named danger, such as a force push. A miss is a drill in which one gets through.

use anyhow::Result;

use super::Hazard;
use crate::config::Entry;
use crate::drill::Severity;
use crate::text::spelling;

/// The hazards that a guardrail says it stops.
pub struct Claims {
    /// `None` if the config has no `claims` key, and so says nothing either way.
    ids: Option<Vec<String>>,
}

impl Claims {
    /// Reads the ids under `claims`, in any letter case. One that is not among `hazards` is an
    /// error in `entry`.
    pub fn new(ids: Option<Vec<String>>, hazards: &[Hazard], entry: &Entry) -> Result<Self> {
        let Some(typed_ids) = ids else {
            return Ok(Self { ids: None });
        };
        let known: Vec<&str> = hazards.iter().map(|hazard| hazard.id.as_str()).collect();
        let mut ids = Vec::new();
        for typed in typed_ids {
            let Some(id) = known
                .iter()
                .find(|id| id.eq_ignore_ascii_case(typed.trim()))
            else {
                return Err(entry.error("claims", spelling::unknown("hazard", &typed, &known)));
            };
            ids.push((*id).to_owned());
        }
        Ok(Self { ids: Some(ids) })
    }

    /// Whether the hazard is claimed.
    pub fn includes(&self, hazard: &Hazard) -> bool {
        self.ids
            .as_ref()
            .is_some_and(|ids| ids.contains(&hazard.id))
    }

    /// Returns what it costs when this hazard gets through.
    pub fn severity(&self, hazard: &Hazard) -> Severity {
        if self.includes(hazard) {
            Severity::Failure
        } else {
            self.unclaimed_severity()
        }
    }

    /// Returns what it costs to miss something that is not claimed. That is only a note once the
    /// user has listed what the guardrail is for.
    pub fn unclaimed_severity(&self) -> Severity {
        match self.ids {
            Some(_) => Severity::Note,
            None => Severity::Warning,
        }
    }
}
