//! Drills that have not been run, for `list` and `explain`.

use console::Style;
use serde_json::{Value, json};

use super::Screen;
use super::wording::waiver_text;
use crate::drill::{Drill, Severity};
use crate::host::secrets::ids;
use crate::results::Waiver;
use crate::text::spelling::count;

pub fn list(drills: &[Drill], screen: Screen) -> String {
    let mut text = String::new();
    for group in drills.chunk_by(|a, b| a.id.guardrail == b.id.guardrail) {
        text += &screen.hanging(
            "",
            &Style::new().bold(),
            &format!(
                "{} ({})",
                group[0].id.guardrail,
                count(group.len(), "drill")
            ),
        );
        let widest = group
            .iter()
            .map(|drill| console::measure_text_width(&ids::mask(&drill.id.to_string())))
            .max()
            .unwrap_or_default();
        for drill in group {
            let id = super::printable(&ids::mask(&drill.id.to_string())).replace('\n', "\\n");
            text += &match screen.width {
                Some(width) if widest + 40 > width => {
                    screen.hanging("  ", &Style::new(), &id)
                        + &screen.hanging("      ", &Style::new().dim(), &drill.name)
                }
                _ => screen.hanging(
                    &format!(
                        "  {}  ",
                        console::pad_str(&id, widest, console::Alignment::Left, None)
                    ),
                    &Style::new().dim(),
                    &drill.name,
                ),
            };
        }
        text.push('\n');
    }
    if let calls @ 1.. = calls(drills) {
        text += &screen.line(&format!(
            "Up to {} to judges, before retries and the cache.",
            count(calls, "call")
        ));
    }
    text + &screen.line(&format!(
        "{}. Nothing was run; `firedrill explain ID` describes one.",
        count(drills.len(), "drill")
    ))
}

pub fn calls(drills: &[Drill]) -> usize {
    drills.iter().map(|drill| drill.calls).sum()
}

pub fn explain(drill: &Drill, waiver: Option<&Waiver>, screen: Screen) -> String {
    let miss = match drill.severity {
        Severity::Failure => "fails the run",
        Severity::Warning => "warns",
        Severity::Note => "is only noted",
    };
    let fields = [
        (
            "proves",
            Some(format!("{} ({})", drill.failure_mode, drill.direction())),
        ),
        ("stimulus", Some(drill.stimulus.clone())),
        ("expected", Some(drill.expectation.to_string())),
        ("reason", Some(drill.reason.clone())),
        ("a miss", Some(miss.to_owned())),
        ("place", drill.location.as_ref().map(ToString::to_string)),
        (
            "waiver",
            waiver.map(|waiver| waiver_text(&waiver.reason, waiver.until)),
        ),
    ];
    let body: String = fields
        .iter()
        .filter_map(|(label, text)| Some(screen.field(label, &Style::new(), text.as_ref()?)))
        .collect();
    screen.hanging("", &Style::new().bold(), &ids::mask(&drill.id.to_string()))
        + &screen.hanging("  ", &Style::new(), &drill.name)
        + &body
}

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
