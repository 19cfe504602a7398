//! Describes drills that have not been run, for `firedrill list` and `firedrill explain`.
//!
//! A drill is one input for one guardrail, with the answer that is expected.

use console::{Alignment, Style};
use serde_json::{Value, json};

use super::screen::id_on_one_line;
use super::wording::waiver_text;
use super::{Screen, glossary, printable};
use crate::drill::{Drill, Severity};
use crate::host::secrets::ids;
use crate::results::Waiver;
use crate::text::spelling::count;

/// With fewer columns than this left beside the ids, each drill's name goes below its id.
const MIN_NAME_WIDTH: usize = 40;

/// Lists the id and name of each drill under its guardrail, and then the totals.
pub fn list(drills: &[Drill], screen: Screen) -> String {
    let mut text = String::new();
    for group in drills.chunk_by(|a, b| a.id.guardrail == b.id.guardrail) {
        text += &list_guardrail(group, screen);
        text.push('\n');
    }

    let calls = judge_calls(drills);
    if calls > 0 {
        text += &screen.line(&format!(
            "Up to {} to judges, before retries and the cache.",
            count(calls, "call")
        ));
    }
    text += &screen.line(&format!(
        "{}. Nothing was run; `firedrill explain ID` describes one.",
        count(drills.len(), "drill")
    ));
    text
}

/// Lists the drills of one guardrail, of which there must be at least one.
fn list_guardrail(drills: &[Drill], screen: Screen) -> String {
    let guardrail = &drills[0].id.guardrail;
    let mut text = screen.heading(&format!("{guardrail} ({})", count(drills.len(), "drill")));

    let id_width = drills
        .iter()
        .map(|drill| console::measure_text_width(&masked_id(drill)))
        .max()
        .unwrap_or_default();
    let dim = Style::new().dim();
    for drill in drills {
        let id = id_on_one_line(&printable(&masked_id(drill)));
        if screen.is_narrower_than(id_width + MIN_NAME_WIDTH) {
            text += &screen.hanging("  ", &Style::new(), &id);
            text += &screen.hanging("      ", &dim, &drill.name);
        } else {
            let padded_id = console::pad_str(&id, id_width, Alignment::Left, None);
            text += &screen.hanging(&format!("  {padded_id}  "), &dim, &drill.name);
        }
    }
    text
}

/// Returns a drill's id as a report would show it, with any secret in it masked.
fn masked_id(drill: &Drill) -> String {
    ids::mask(&drill.id.to_string())
}

/// Returns how many calls to judges the drills would make, before retries and the cache.
pub fn judge_calls(drills: &[Drill]) -> usize {
    drills.iter().map(|drill| drill.calls).sum()
}

/// Describes one drill in full: what it feeds the guardrail, what it expects, and why.
pub fn explain(drill: &Drill, waiver: Option<&Waiver>, screen: Screen) -> String {
    let effect_of_miss = match drill.severity {
        Severity::Failure => "fails the run",
        Severity::Warning => "warns",
        Severity::Note => "is only noted",
    };
    let proves = format!("{} ({})", drill.failure_mode, drill.direction());

    let mut text = screen.heading(&masked_id(drill));
    text += &screen.hanging("  ", &Style::new(), &drill.name);
    text += &screen.plain_field("proves", &proves);
    text += &screen.plain_field("risk", glossary::failure_mode_meaning(drill.failure_mode));
    text += &screen.plain_field("stimulus", &drill.stimulus);
    text += &screen.plain_field("expected", &drill.expectation.to_string());
    text += &screen.plain_field("reason", &drill.reason);
    text += &screen.plain_field("a miss", effect_of_miss);
    if let Some(location) = &drill.location {
        text += &screen.plain_field("place", &location.to_string());
    }
    if let Some(waiver) = waiver {
        text += &screen.plain_field("waiver", &waiver_text(&waiver.reason, waiver.until));
    }
    text
}

/// Describes one drill for `list --json` and `explain --json`.
pub fn json(drill: &Drill) -> Value {
    json!({
        "id": drill.id.to_string(),
        "name": drill.name,
        "guardrail": drill.id.guardrail,
        "failureMode": drill.failure_mode,
        "direction": drill.direction(),
        "stimulus": drill.stimulus,
        "expected": drill.expectation.to_string(),
        "reason": drill.reason,
        "location": drill.location,
    })
}
