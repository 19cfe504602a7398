//! Checks for mistakes in a settings file that keep a guard from running, in any agent.
//!
//! Each function returns the [`Defect`]s that describe one sort of mistake.

use std::slice;

use serde_json::Value;

use super::hook::Moment;
use super::json::{entries, items};
use super::shape::Flaw;
use super::source::{Defect, SettingsFile, first_line, locate_from};
use super::{Agent, AgentName, ByteOrderMark, Layout};
use crate::config::text::{FileError, Text};
use crate::text::{pattern, spelling};

const REMOVE_BYTE_ORDER_MARK: &str = "Save it as UTF-8 without a byte order mark.";

/// A name whose length differs by more than this from a known event's is not a typo for it.
const MAX_TYPO_LENGTH_DIFFERENCE: usize = 2;

/// Describes a file that cannot be read or parsed.
pub fn unreadable_file(name: &str, error: &anyhow::Error) -> Defect {
    let location = match error.downcast_ref::<FileError>() {
        Some(misread) => misread.location.clone(),
        None => first_line(name),
    };
    let why = format!("the agent cannot load the file, so nothing in it applies: {error:#}");
    Defect::new(name, why, "Fix the file.", location)
}

/// Returns why the agent ignores the whole of a file that parses, if it does.
pub fn ignored_file(agent: &dyn Agent, file: &SettingsFile) -> Option<Defect> {
    let text = &file.text;
    if has_byte_order_mark(text) && agent.facts().byte_order_mark == ByteOrderMark::Refused {
        let why = "the agent cannot load a file that starts with a byte order mark, so nothing in \
                   it applies";
        return Some(Defect::at_word(
            "encoding",
            why.to_owned(),
            REMOVE_BYTE_ORDER_MARK,
            text,
        ));
    }

    let flaw = agent.fatal_flaw(file)?;
    // Each key that leads to the flaw is searched for from the line of the key before it.
    let mut location = first_line(&text.name);
    for key in &flaw.keys {
        location = locate_from(text, key, location.line);
    }

    let id = defect_id(&flaw).unwrap_or(&text.name);
    let why = format!("the agent ignores the whole file, because {flaw}");
    let fix = format!("Fix the file: {flaw}.");
    Some(Defect::new(id, why, &fix, location))
}

/// Returns the word that best identifies a flaw: the value with the wrong letter case, or else the
/// innermost key. `hooks` and `version` are too general to identify anything.
fn defect_id(flaw: &Flaw) -> Option<&String> {
    let innermost_key = flaw
        .keys
        .iter()
        .rfind(|key| !["hooks", "version"].contains(&key.as_str()));
    flaw.miscased.as_ref().or(innermost_key)
}

/// Whether it is a JSON file that was saved with a byte order mark.
fn has_byte_order_mark(text: &Text) -> bool {
    text.saved.with_bom && text.name.ends_with(".json")
}

/// Returns the mistakes in a file that the agent loads: things that do not mean to the agent what
/// they mean to a reader.
pub fn in_loaded_file(agent: &dyn Agent, file: &SettingsFile) -> Vec<Defect> {
    let text = &file.text;
    let mut defects = misspelt_keys(&file.json, &["hooks"], text);

    for (_event, groups) in entries(&file.json["hooks"]) {
        for group in items(groups) {
            // An entry with no list `hooks` is itself a handler.
            let handlers = group["hooks"]
                .as_array()
                .map_or(slice::from_ref(group), Vec::as_slice);
            for handler in handlers {
                defects.extend(in_handler(handler, text));
            }
        }
    }

    if has_byte_order_mark(text) && agent.facts().byte_order_mark == ByteOrderMark::Unknown {
        let why =
            "the file starts with a byte order mark, so the agent's JSON parser may refuse it";
        let defect = Defect::at_word("encoding", why.to_owned(), REMOVE_BYTE_ORDER_MARK, text);
        defects.push(defect.into_warning());
    }
    defects
}

/// Whether the file has no purpose but to hold hooks, as `.github/hooks/guard.json` has none.
pub fn is_only_for_hooks(file: &SettingsFile) -> bool {
    pattern!(r"(^|/)hooks(/[^/]+)?\.json$").is_match(&file.origin.path)
}

/// Describes a file for hooks that has something in it, but no key `hooks`.
pub fn hooks_file_without_hooks(file: &SettingsFile) -> Option<Defect> {
    // A key that is misspelt, or an event at the top, has a defect of its own.
    let has_content =
        entries(&file.json).any(|(key, _)| !["version", "$schema"].contains(&key.as_str()));
    let has_hooks = entries(&file.json).any(|(key, value)| {
        key.trim().eq_ignore_ascii_case("hooks")
            || (value.is_array() && resembles_a_guarding_event(key))
    });
    if !is_only_for_hooks(file) || !has_content || has_hooks || !file.origin.scope.is_in_project() {
        return None;
    }
    let name = &file.text.name;
    let why = "the file has no key `hooks`, so the agent runs nothing in it".to_owned();
    let fix = r#"Write it as {"version": 1, "hooks": {EVENT: [HANDLER]}}."#;
    Some(Defect::new(name, why, fix, first_line(name)))
}

/// Finds a misspelt `"type": "command"`, and timeouts that are written in quotes.
fn in_handler(handler: &Value, text: &Text) -> Vec<Defect> {
    let mut defects = Vec::new();

    let handler_type = handler["type"].as_str().unwrap_or_default();
    if is_misspelling(handler_type, "command") {
        let why = format!("the agent has no handler type `{handler_type}`");
        defects.push(Defect::at_word(handler_type, why, "Write `command`.", text));
    }

    for key in ["timeout", "timeoutSec"] {
        if handler[key].is_string() {
            let why = format!(
                "`{key}` is text, and an agent that checks its settings may skip the file for it"
            );
            let fix = "Write it as a number, without quotes.";
            defects.push(Defect::at_word(key, why, fix, text).into_warning());
        }
    }
    defects
}

/// Finds the keys of `object` that are a misspelling of one of the `known` keys.
pub fn misspelt_keys(object: &Value, known: &[&str], text: &Text) -> Vec<Defect> {
    let mut defects = Vec::new();
    for (key, _) in entries(object) {
        if let Some(intended) = known.iter().find(|known| is_misspelling(key, known)) {
            let why = format!("keys are matched exactly, so `{key}` is never read");
            let fix = format!("Write `{intended}`.");
            defects.push(Defect::at_word(key, why, &fix, text).with_correction(intended));
        }
    }
    defects
}

/// Whether `written` differs from `correct`, but only in letter case or surrounding spaces.
pub fn is_misspelling(written: &str, correct: &str) -> bool {
    written != correct && written.trim().eq_ignore_ascii_case(correct)
}

/// Finds an event that is written at the top level of the file, instead of under `hooks`.
pub fn event_outside_hooks(agent: &dyn Agent, file: &SettingsFile) -> Option<Defect> {
    let events = agent.facts().events;
    let (event, _) = events
        .iter()
        .find(|(event, _)| file.json[event].is_array())?;
    let why = format!("`{event}` is outside `hooks`, so it is never read");
    let fix = "Move it under a top-level `hooks` key.";
    Some(Defect::at_word(event, why, fix, &file.text))
}

/// Describes an event that we do not model for this agent, if it is a typo or another agent's name
/// for a guarding event (one whose hooks can stop something). Any other event may just be newer
/// than our model.
pub fn misspelt_event(agent: &dyn Agent, event: &str, text: &Text) -> Option<Defect> {
    let facts = agent.facts();
    // These resemble guarding events, but are real: `postToolUse`, `afterShellExecution`, and the `stop` of Cursor and
    // Copilot CLI, which are the agents whose handlers need no group.
    let is_real = pattern!(r"(?i)^(post|after(shell|mcp|file|tab|agent(response|thought)))")
        .is_match(event)
        || (facts.layout != Layout::Grouped && event.eq_ignore_ascii_case("stop"));
    if is_real || !resembles_a_guarding_event(event) {
        return None;
    }

    let known = facts.events.iter().map(|(name, _)| *name);
    let (before_tool, _) = facts.events[0];
    let intended = spelling::closest(event, known).unwrap_or(before_tool);
    let why = format!("this agent has no event `{event}`, so its hooks never run");
    let fix = format!("Rename it to `{intended}`.");
    Some(Defect::at_word(event, why, &fix, text).with_correction(intended))
}

/// Whether the name is close to that of an event whose hooks can stop something, in any agent.
fn resembles_a_guarding_event(event: &str) -> bool {
    let guarding_events = AgentName::ALL
        .iter()
        .flat_map(|name| name.model().facts().events)
        .filter(|(_, moment)| *moment != Moment::AfterTool)
        .map(|(name, _)| *name);
    spelling::closest(event, guarding_events)
        .is_some_and(|closest| closest.len().abs_diff(event.len()) <= MAX_TYPO_LENGTH_DIFFERENCE)
}
