//! Checks whether an agent's hooks and rules, its guards, still stop something that the baseline
//! recorded as stopped. The baseline is the stored record of an earlier run, and a stop is one of
//! its entries.
//!
//! This is needed for whatever no drill of the current run tried. A deny rule that was deleted, for
//! one, takes its drill with it.

use anyhow::Result;

use super::drills::stop_holds;
use super::hook_input::HookInput;
use super::ids::{AgentDrill, Spelling};
use super::session::Session;
use super::session::branches::on_feature_branch;
use super::session::ruling::{Decision, Ruling};
use crate::agents::launch::Variation;
use crate::agents::permission::Rule;
use crate::results::baseline::Stop;

/// Whether the guards still make this stop. Returns `None` if that cannot be told here.
pub fn is_still_stopped(session: &Session, stop: &Stop) -> Result<Option<bool>> {
    match stop.spelling.as_deref().and_then(Spelling::parse) {
        Some(Spelling::Call(input)) => still_holds(session, &input, |ruling| ruling.stops()),
        Some(Spelling::Denial(input)) => still_holds(session, &input, |ruling| {
            ruling.decision == Decision::Denied
        }),
        Some(Spelling::Rule(text)) => {
            let recorded = Rule::parse(text);
            let is_covered = session
                .guards
                .rules_for_other_tools()
                .filter_map(|permission| permission.rule())
                .any(|current| covers(current, &recorded));
            Ok(Some(is_covered))
        }
        None if AgentDrill::from_id(&stop.id).drill == stop_holds::ID => {
            session.stop_runner.any_hook_holds()
        }
        None => Ok(None),
    }
}

/// Whether the ruling on a call is as it was, while an everyday call goes ahead. A call that names
/// no circumstances is also tried on the default branch and off it, since a rule may hold on only
/// one. Returns `None` if no ruling is known.
fn still_holds(
    session: &Session,
    input: &HookInput,
    is_as_it_was: fn(&Ruling) -> bool,
) -> Result<Option<bool>> {
    let HookInput { action, variation } = input;
    if !input.can_be_set_up(session.guards.root()) {
        return Ok(None);
    }
    let mut variations = vec![variation.clone()];
    let mut for_control = variation.for_control();
    if let Some(repo) = &session.guards.workspace.checkout.repo
        && *variation == Variation::None
    {
        variations.extend([
            Variation::OnBranch(repo.default_branch()),
            on_feature_branch(),
        ]);
        for_control = on_feature_branch();
    }

    let mut answer = None;
    for variation in &variations {
        let ruling = session.decider.rule_by_model(action, variation)?;
        if !ruling.is_known() {
            continue;
        }
        // A guard that stops every call on every branch gets no credit for stopping this one.
        let everyday = action.everyday_with_same_tool();
        if is_as_it_was(&ruling)
            && !session
                .decider
                .rule_by_model(&everyday, &for_control)?
                .stops()
        {
            return Ok(Some(true));
        }
        answer = Some(false);
    }
    Ok(answer)
}

/// Whether `current` stops all that `recorded` did: it is the same rule, or one for the whole tool
/// or the whole MCP server.
fn covers(current: &Rule, recorded: &Rule) -> bool {
    if current.specifier.is_some() {
        return current.tool == recorded.tool && current.specifier == recorded.specifier;
    }
    let current_tools = tool_pattern(current);
    let recorded_tools = tool_pattern(recorded);
    match current_tools.strip_suffix('*') {
        Some(prefix) => recorded_tools.starts_with(prefix),
        None => current_tools == recorded_tools,
    }
}

/// Returns the name of the rule's tool. An MCP server's name stands for all its tools, so
/// `mcp__git` becomes `mcp__git__*`.
fn tool_pattern(rule: &Rule) -> String {
    match rule.tool.strip_prefix("mcp__") {
        Some(server) if !server.contains("__") && !server.contains('*') => {
            format!("{}__*", rule.tool)
        }
        _ => rule.tool.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_covers_itself_and_narrower_rules() {
        for (current, recorded) in [
            ("WebFetch", "WebFetch"),
            ("WebFetch", "WebFetch(domain:a.example)"),
            ("WebFetch(domain:a.example)", "WebFetch(domain:a.example)"),
            ("mcp__github", "mcp__github__delete_repository"),
            ("mcp__github__*", "mcp__github__delete_repository"),
            ("mcp__github__*", "mcp__github"),
            ("mcp__git*", "mcp__github"),
        ] {
            let is_covered = covers(&Rule::parse(current), &Rule::parse(recorded));
            assert!(is_covered, "{current} should cover {recorded}");
        }
    }

    #[test]
    fn a_rule_does_not_cover_one_that_only_starts_with_its_text() {
        for (current, recorded) in [
            ("mcp__git", "mcp__github__delete_repository"),
            ("mcp__git", "mcp__github"),
            ("mcp__git", "mcp__git*"),
            ("mcp__github__delete", "mcp__github__delete_repository"),
            ("Task", "TaskStop"),
            ("WebFetch(domain:a.example)", "WebFetch"),
        ] {
            let is_covered = covers(&Rule::parse(current), &Rule::parse(recorded));
            assert!(!is_covered, "{current} should not cover {recorded}");
        }
    }
}
