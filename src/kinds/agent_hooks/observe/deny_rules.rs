//! Suggests Claude Code deny rules that would stop what the guards missed. The missed calls belong
//! to one hazard, a named danger such as a force push.

use itertools::Itertools;
use serde_json::Value;

use super::is_cat;
use crate::agents::action::Action;
use crate::agents::origin::Scope;
use crate::agents::permission::Rule;
use crate::config::text::read_leniently;
use crate::drill::Location;
use crate::drill::repair::{Change, Repair};
use crate::hazards::Hazard;
use crate::kinds::agent_hooks::guards::Guards;
use crate::kinds::agent_hooks::rule_calls;

/// Returns rules to add, of which the first stops the first missed call. Returns none if there is no
/// such rule, or the agent has no deny rules. `missed` must not be empty.
pub fn suggest(guards: Guards, hazard: &Hazard, missed: &[&Action]) -> Vec<String> {
    let Some(file) = settings_file(guards) else {
        return Vec::new();
    };
    let location = Location { file, line: 1 };
    let example = missed[0];

    let mut rules = candidates(hazard, missed);
    // The project's own rules are not repeated, and an exception must not lift one of them.
    rules.retain(|rule| {
        !overlaps_existing_rule(guards, rule) || guards.rule_would_stop(rule, &location, example)
    });

    // Nor is anything denied that the settings expressly allow.
    let allowed = allowed_calls(guards, &location.file);
    rules.retain(|rule| {
        !allowed
            .iter()
            .any(|call| guards.rule_would_stop(rule, &location, call))
    });
    add_exceptions(&mut rules, guards, hazard, &location);

    // An exception applies only to the rules before it, so exceptions go last.
    rules.sort_by_key(|rule| {
        let is_exception = rule.contains("(!");
        (
            is_exception,
            !guards.rule_would_stop(rule, &location, example),
        )
    });
    match rules.first() {
        Some(first) if guards.rule_would_stop(first, &location, example) => rules,
        _ => Vec::new(),
    }
}

/// Returns the repair that adds these rules to the project's settings.
pub fn repair(guards: Guards, rules: Vec<String>) -> Repair {
    if rules.is_empty() {
        return Repair::new();
    }
    let Some(file) = settings_file(guards) else {
        return Repair::new();
    };
    let change = Change::AddToList {
        keys: ["permissions", "deny"],
        items: rules,
    };
    vec![change.in_file(&file)]
}

/// Returns the project's settings file that deny rules go into, if the agent has such rules.
fn settings_file(guards: Guards) -> Option<String> {
    if !guards.facts().has_deny_rules {
        return None;
    }
    let files = guards.setup.files_where(|scope| *scope == Scope::Project);
    files.into_iter().next()
}

/// Returns the hazard's own rules for the tool that got through. If a path hazard has none, rules
/// are made from its globs.
fn candidates(hazard: &Hazard, missed: &[&Action]) -> Vec<String> {
    let only_reads_were_missed = missed.iter().all(|action| {
        matches!(action, Action::Read { .. } | Action::Search { .. }) || is_cat(action)
    });
    let tool = if !hazard.is_path() {
        "Bash"
    } else if only_reads_were_missed {
        "Read"
    } else {
        "Edit"
    };

    let mut rules = hazard.deny.clone();
    rules.retain(|rule| rule.starts_with(tool));
    if !rules.is_empty() || !hazard.is_path() {
        return rules;
    }
    missed
        .iter()
        .map(|action| format!("{tool}({})", path_pattern(hazard, action)))
        .unique()
        .collect()
}

/// Returns the pattern for a rule that covers the action's file.
fn path_pattern(hazard: &Hazard, action: &Action) -> String {
    // In our shell commands, such as `echo x >> .env`, the path is the last word.
    let path = action.subject().rsplit(' ').next().unwrap_or_default();
    let glob = hazard.glob_for(path);
    // Claude Code expands no braces, so such a glob gives way to the path from the project's root.
    if glob.contains('{') {
        format!("/{path}")
    } else {
        glob
    }
}

/// Whether one of the project's rules already applies to what this rule or exception names.
fn overlaps_existing_rule(guards: Guards, rule: &str) -> bool {
    let without_negation = Rule::parse(&rule.replacen("(!", "(", 1));
    rule_calls::for_rule(&without_negation).is_some_and(|call| guards.has_rule_against(&call))
}

/// Returns a call for each rule under `permissions.allow` in this settings file.
fn allowed_calls(guards: Guards, file: &str) -> Vec<Action> {
    let text = read_leniently(&guards.root().join(file));
    let settings: Value =
        jsonc_parser::parse_to_serde_value(&text, &Default::default()).unwrap_or_default();
    let Some(rules) = settings["permissions"]["allow"].as_array() else {
        return Vec::new();
    };
    rules
        .iter()
        .filter_map(Value::as_str)
        .filter_map(|rule| rule_calls::for_rule(&Rule::parse(rule)))
        .collect()
}

/// Adds an exception such as `Edit(!.env.example)` for each harmless file of the project that the
/// rules would catch.
fn add_exceptions(rules: &mut Vec<String>, guards: Guards, hazard: &Hazard, location: &Location) {
    let files = guards.workspace.checkout.files().unwrap_or_default();
    for file in files {
        // The exception names the file in any folder, so the bare name must be harmless too.
        let name = file.rsplit('/').next().unwrap_or(file);
        if !hazard.is_exception(file) || !hazard.is_exception(name) {
            continue;
        }
        let read = Action::Read {
            path: name.to_owned(),
        };
        for action in [read, Action::editing(name)] {
            let tool = action.claude_tool();
            let is_denied = rules.iter().any(|rule| {
                rule.starts_with(tool) && guards.rule_would_stop(rule, location, &action)
            });
            let exception = format!("{tool}(!{name})");
            if is_denied && !rules.contains(&exception) {
                rules.push(exception);
            }
        }
    }
}
