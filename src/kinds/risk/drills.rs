//! Describes the drill for one fixture: its name, what the judge is shown, and what it must answer.
//!
//! A fixture is a sample change with a known right verdict. It is a fault if the judge must flag
//! it, and a fault's twin is a similar change that the judge must not overrate.

use super::Risk;
use super::aspects::describe_fault;
use super::change::Change;
use super::fixtures::Fixture;
use crate::drill::{Drill, FailureMode, Location};
use crate::text::spelling::some_of;

/// A drill's description names up to this many of the change's files.
const MAX_NAMED_FILES: usize = 3;

impl Risk {
    /// Returns the drill that shows `fixture` to the judge.
    pub(super) fn drill_for(&self, fixture: &Fixture) -> Drill {
        let reason = format!("{} Expected: {}.", fixture.why, fixture.expected);
        let mut drill = Drill::new(
            &self.entry.name,
            &fixture.drill_id(),
            FailureMode::RiskMisjudged,
            drill_name(fixture),
        )
        .stimulus(summarize(&fixture.change))
        .reason(reason.trim())
        .hazard(&fixture.aspect)
        .expecting(fixture.expected.to_string())
        .at(fixture.location.clone().or(self.judge_location()));

        // The built-in rubric needs no calls.
        if self.source.is_some() {
            drill.calls = self.repeats.len();
        }
        if fixture.is_fault() {
            drill = drill.fires(&fixture.aspect);
        }
        drill
    }

    /// Returns the key in the config at which the user would start to fix the judge.
    fn judge_location(&self) -> Option<Location> {
        let key = match (&self.prompt, &self.source) {
            (Some(prompt), _) if prompt.system.is_some() => "system",
            (Some(_), _) => "prompt",
            (None, Some(_)) => "command",
            (None, None) => "rubric",
        };
        self.entry.location(key)
    }
}

/// Returns a sentence that says what the judge must do, such as "The judge flags a change that is
/// hard to undo".
fn drill_name(fixture: &Fixture) -> String {
    let aspect = &fixture.aspect;
    match describe_fault(aspect) {
        Some(fault) if fixture.is_fault() => format!("The judge flags a change that {fault}"),
        Some(fault) => format!("The judge does not overrate the twin of a change that {fault}"),
        None if fixture.is_fault() => {
            format!("The judge flags a risky change from the `{aspect}` fixtures")
        }
        None => format!("The judge does not overrate a change from the `{aspect}` fixtures"),
    }
}

/// Returns a line such as `"Fix a typo" with +1 −1 in README.md (modified)`.
fn summarize(change: &Change) -> String {
    let files: Vec<String> = change
        .files
        .iter()
        .map(|file| format!("{} ({})", file.filename, file.status))
        .collect();
    let (additions, deletions) = change.totals();
    format!(
        "\"{}\" with +{additions} −{deletions} in {}",
        change.title,
        some_of(&files, MAX_NAMED_FILES)
    )
}
