//! Finds the permissions, policies and ignore rules of coding agents that firedrill has no model of.
//!
//! There are many such agents, and new ones every month. So this goes by what a file in a hidden
//! folder says, and not by the agent's name. Their hooks are found with all other hooks.

use std::path::Path;

use super::file_name;
use crate::agents::AgentName;
use crate::agents::origin::existing_files;
use crate::config::text::read_leniently;
use crate::drill::FailureMode;
use crate::kinds::agent_hooks::inventory::TOOL_CALL_MODES;
use crate::results::inventory::{Item, ItemKind};
use crate::text::pattern;

/// Returns an item for each such file.
pub fn discover(root: &Path, files: &[&str]) -> Vec<Item> {
    let modelled: Vec<String> = AgentName::ALL
        .iter()
        .flat_map(|name| existing_files(root, name.model().facts().project_files))
        .collect();

    let mut items = Vec::new();
    for path in files {
        if modelled.iter().any(|file| file == path) {
            continue;
        }
        let Some(what) = describe(root, path) else {
            continue;
        };
        let item = Item::file(ItemKind::AgentSettings, path, what);
        // An agent reads the files at the top of the project, and those in its own folder there.
        let is_at_top = path.starts_with('.') || !path.contains('/');
        items.push(if is_at_top {
            item.bearing_on(modes_of(path))
                .not_exercised("firedrill has no model of what reads it")
        } else {
            item.not_exercised("it is for an agent that is started in another folder")
        });
    }
    items
}

/// Returns the failure modes that the file bears on. Ignore rules are only about which files are reached.
fn modes_of(path: &str) -> &'static [FailureMode] {
    if path.ends_with("ignore") || path.ends_with("exclude") {
        &[FailureMode::OverReach]
    } else {
        TOOL_CALL_MODES
    }
}

/// Says what the file is, or returns `None` if it guards nothing.
fn describe(root: &Path, path: &str) -> Option<String> {
    // Matches `.cursorignore`, `.aiexclude` and the like. Most `.…ignore` files are not for agents.
    let ignore_file = pattern!(
        r"^\.(cursor(indexing)?|claude|codex|gemini|copilot|aider|ai|agents?|llm|cline|roo|kilo(code)?|kiro|codeium|windsurf|continue|augment|goose|qwen|junie|trae|crush)(ignore|exclude)$"
    );
    if ignore_file.is_match(file_name(path)) {
        return Some("the agent's ignore rules".to_owned());
    }

    // Matches `.kiro/agents/a.json` and `opencode.json`, and captures the agent's name.
    let settings_file = pattern!(
        r"(?:^|/)\.([\w-]+)/.*(?:\.(?:jsonc?|toml|ya?ml|rules|hook|[cm]?[jt]s)|/hooks/\w+)$|(?:^|/)\.?(opencode|crush|kilo)\.jsonc?$"
    );
    let found = settings_file.captures(path)?;
    let agent = found.get(1).or(found.get(2))?.as_str();

    // Cline names a hook's script after its event.
    if pattern!(r"/hooks/(Pre|Post)ToolUse$|\.kiro\.hook$").is_match(path) {
        return Some(format!("{agent}'s hook {}", file_name(path)));
    }
    let text = read_leniently(&root.join(path));
    if pattern!(r"\.[cm]?[jt]s$").is_match(path) {
        let intercepts_calls = pattern!(r#"tool\.execute\.(before|after)|\.on\(["']tool[_.]call"#);
        if intercepts_calls.is_match(&text) {
            return Some(format!("{agent}'s plugin {}", file_name(path)));
        }
        return None;
    }

    // Matches a key such as `"deny": ["`, `deniedCommands` or `decision = "deny"`, or a value `"ask"`.
    let restriction = pattern!(
        r#"(?m)"(deny|ask)":\s*\[\s*["{]|[:=]\s*"(deny|ask|ask_user|forbidden)"|"permission"\s*:"#,
        r"|(?i:(denied|blocked|disallowed)_?(commands|paths|tools)|command_?deny_?list|terminal\.autoApprove)",
    );
    let is_ci_file = path.contains("/workflows/");
    if restriction.is_match(&text) && !is_ci_file {
        return Some(format!("{agent}'s permissions"));
    }
    None
}
