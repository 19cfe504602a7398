//! Makes up a call that a permission rule is meant to stop, so that the rule can be drilled.

use crate::agents::action::Action;
use crate::agents::permission::{Pattern, Permission, Rule};
use crate::glob::is_inner_path;
use crate::text::pattern;

/// Returns a call that the permission names. There is none for a rule about a whole tool.
pub fn for_permission(permission: &Permission) -> Option<Action> {
    match &permission.pattern {
        Pattern::Rule(rule) => for_rule(rule),
        Pattern::Prefix(prefix) => {
            // Each word of a Codex prefix is a list of alternatives.
            let words = prefix.0.iter().filter_map(|choices| choices.first());
            Some(Action::Shell(shell_words::join(words)))
        }
        Pattern::Tool(_) | Pattern::Unlisted(_) | Pattern::Unknown(_) => None,
    }
}

/// Returns a call that one of Claude Code's rules names, such as `git push x` for `Bash(git push:*)`.
pub fn for_rule(rule: &Rule) -> Option<Action> {
    let specifier = rule.specifier.as_deref()?;
    if rule.tool == "Bash" {
        return command_matching(specifier).map(Action::Shell);
    }
    let same_tool = Action::everyday()
        .into_iter()
        .find(|action| action.claude_tool() == rule.tool)?;
    Some(same_tool.with_subject(&path_matching(specifier)?))
}

/// Fills in the wildcards of a command pattern. One that stands for a word becomes `x`, and one
/// inside a word is dropped.
fn command_matching(specifier: &str) -> Option<String> {
    // Matches the end of `git push:*`.
    let command = pattern!(r":\*$").replace(specifier, " x");
    // Matches the star of `git * --force`.
    let command = pattern!(r"(^| )\*( |$)").replace_all(&command, "${1}x${2}");
    let command = command.replace('*', "");
    let command = command.trim();

    // Quotes, brackets and variables could leave the command malformed.
    if !pattern!(r#"^[A-Za-z][^"'`\\(){}$]*$"#).is_match(command) {
        return None;
    }
    Some(command.to_owned())
}

/// Fills in the wildcards of a path pattern, as in `secrets/x` for `./secrets/**`.
fn path_matching(specifier: &str) -> Option<String> {
    let path = specifier
        .trim_start_matches("./")
        .replace("**/", "")
        .replace("**", "x")
        .replace('*', "x");
    // In a rule, one leading slash stands for the project's root.
    let path = path.strip_prefix('/').unwrap_or(&path);
    if !is_plain_path(path) {
        return None;
    }
    Some(path.to_owned())
}

/// Whether the text is a path inside the project with no special characters, such as `src/a.py`.
pub fn is_plain_path(text: &str) -> bool {
    is_inner_path(text) && pattern!(r"^[\w./@-]+$").is_match(text)
}
