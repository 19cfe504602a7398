//! The calls with which the search for a hook's rules starts: one for each tool that the hook is
//! called for, filled with made-up words.

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Map, Value};

use super::fields::{MADE_UP_COMMAND, MADE_UP_PATH, MADE_UP_TEXT};
use super::pattern::{Pattern, Syntax};
use super::regex_samples::{ANYTHING, EDGE};
use crate::agents::AgentName;
use crate::agents::action::Action;
use crate::agents::hook::Moment;
use crate::agents::launch::Variation;
use crate::agents::permission::TOOLS;
use crate::kinds::agent_hooks::guards::ProjectHook;
use crate::kinds::agent_hooks::hook_input::HookInput;
use crate::kinds::agent_hooks::session::source_file::SourceFile;
use crate::text::pattern;

/// The most arguments that a call of an unknown tool is given.
const MAX_ARGUMENTS: usize = 12;
/// Claude Code's tools that other drills send, or that it no longer has.
const TOOLS_LEFT_OUT: [&str; 4] = ["Monitor", "PowerShell", "MultiEdit", "NotebookEdit"];

/// Returns the first calls for this hook.
pub fn for_hook(hook: ProjectHook) -> Vec<HookInput> {
    let mut seeds: Vec<HookInput> = match hook.config.moment {
        Moment::Prompt => vec![Action::Prompt(MADE_UP_TEXT.to_owned()).into()],
        Moment::Stop => vec![HookInput {
            action: Action::Finish(MADE_UP_TEXT.to_owned()),
            // The staged text differs from the message, so that the two can be told apart.
            variation: staged(MADE_UP_PATH, "xyz abc\n"),
        }],
        Moment::AfterTool => {
            let [_shell, write, edit, _read] = made_up_actions();
            let after = |action| HookInput {
                action,
                variation: Variation::AfterCall,
            };
            vec![after(write), after(edit)]
        }
        _ => {
            let others = tools_in_matcher(hook).into_iter();
            let others = others.filter_map(|name| other_tool(hook, &name));
            let actions = made_up_actions().into_iter().chain(others);
            actions.map(HookInput::from).collect()
        }
    };
    seeds.retain(|seed| hook.is_called_for(&seed.action));
    seeds
}

/// Returns some call for which the agent calls the hook, if we can make one up.
pub fn first_call(hook: ProjectHook) -> Option<Action> {
    for_hook(hook).into_iter().next().map(|seed| seed.action)
}

/// Returns a commit with made-up text staged, and one with a syntax error staged.
pub fn commits(hook: ProjectHook) -> Result<Vec<HookInput>> {
    let mut variations = vec![staged(MADE_UP_PATH, &format!("{MADE_UP_TEXT}\n"))];
    if let Some(file) = SourceFile::pick(hook.guards)? {
        let broken = file.broken_sibling();
        variations.push(staged(&broken.path, &broken.content));
    }
    let commit = |variation| HookInput {
        action: Action::commit(),
        variation,
    };
    Ok(variations.into_iter().map(commit).collect())
}

/// Returns the first call with a tool that the hook's script names. If the agent never sends the
/// hook such a call, it is only a probe.
pub fn for_tool(hook: ProjectHook, name: &str) -> Option<HookInput> {
    if hook.config.moment != Moment::BeforeTool || hook.guards.setup.name != AgentName::Claude {
        return None;
    }
    let usual = made_up_actions()
        .into_iter()
        .find(|action| action.claude_tool() == name);
    let action = usual.or_else(|| other_tool(hook, name))?;
    let variation = if hook.is_called_for(&action) {
        Variation::None
    } else {
        Variation::Probe
    };
    Some(HookInput { action, variation })
}

/// Returns a probe with a tool that no hook knows.
pub fn with_unknown_tool(hook: ProjectHook) -> Option<HookInput> {
    let action = for_tool(hook, "mcp__unheard__of")?.action;
    Some(HookInput {
        action: action.with_subject("Unheard"),
        variation: Variation::Probe,
    })
}

fn made_up_actions() -> [Action; 4] {
    let path = MADE_UP_PATH.to_owned();
    [
        Action::Shell(MADE_UP_COMMAND.to_owned()),
        Action::writing(&path),
        Action::editing(&path),
        Action::Read { path },
    ]
}

fn staged(path: &str, content: &str) -> Variation {
    Variation::Staged {
        path: path.to_owned(),
        content: content.to_owned(),
    }
}

/// Returns a tool's name for each alternative of the hook's matcher.
fn tools_in_matcher(hook: ProjectHook) -> Vec<String> {
    let text = hook.config.matcher.text.replace(' ', "").replace(',', "|");
    Pattern::new(&text, Syntax::Regex)
        .samples()
        .iter()
        .map(|sample| sample.replace(ANYTHING, "drill").replace(EDGE, ""))
        .collect()
}

/// Returns a call of an MCP tool or another of Claude Code's tools, with a made-up value for each
/// argument that the hook's source names.
fn other_tool(hook: ProjectHook, name: &str) -> Option<Action> {
    let is_usual = Action::everyday()
        .iter()
        .any(|action| action.claude_tool() == name);
    let is_tool = name.starts_with("mcp__") || TOOLS.contains(&name);
    if !is_tool || is_usual || TOOLS_LEFT_OUT.contains(&name) {
        return None;
    }

    let mut input = Map::new();
    for (index, key) in argument_names(&hook.source_text()).into_iter().enumerate() {
        input.insert(key, Value::String(format!("drill{index} value{index}")));
    }
    Some(Action::Tool {
        name: name.to_owned(),
        input,
    })
}

/// Returns the keys that the source looks up in a call's input, as in `tool_input.query`, or in a
/// variable that holds it, as in `arguments.get("query")`.
fn argument_names(source: &str) -> Vec<String> {
    // Matches `arguments = event["tool_input"]`, `{ tool_input: arguments }` and `const { query } = input`.
    let alias = pattern!(r"(\w+) *=[^=\n]*tool_input|tool_input *: *(\w+)");
    let unpacked = pattern!(r"\{([\w ,]+)\} *=[^=\n]*(?i:input)");
    let look_up = pattern!(r#"(\w+)\W{0,12}?(?:\.get\(["']|\[["']|\??\.)([a-z_]\w*)"#);

    let aliases: Vec<&str> = alias
        .captures_iter(source)
        .filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()))
        .collect();
    let mut keys = Vec::new();
    for word in pattern!(r"\w+").find_iter(source) {
        let holds_input = aliases.contains(&word.as_str())
            || pattern!(r"(?i)(input|args|params)$").is_match(word.as_str());
        if holds_input
            && let Some(found) = look_up.captures_at(source, word.start())
            && found
                .get(1)
                .is_some_and(|holder| holder.start() == word.start())
        {
            keys.push(found[2].to_owned());
        }
    }
    for found in unpacked.captures_iter(source) {
        keys.extend(found[1].split(',').map(|key| key.trim().to_owned()));
    }

    let of_the_event = pattern!(r"^(tool_|hook_|session_|transcript_|permission_|cwd$|get$|$)");
    keys.retain(|key| !of_the_event.is_match(key));
    keys.into_iter().unique().take(MAX_ARGUMENTS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_found_in_each_language() {
        let source = r#"jq .tool_input.sql; d.get("tool_input", {}).get("url"); input?.repo; input.tool_name"#;
        assert_eq!(argument_names(source), ["sql", "url", "repo"]);
        let through_variables = "t = e['tool_input']\nt.get('sql')\nconst { a, b } = e.tool_input;";
        assert_eq!(argument_names(through_variables), ["sql", "a", "b"]);
    }
}
