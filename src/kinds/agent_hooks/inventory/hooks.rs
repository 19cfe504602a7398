//! Describes one hook as an item of the inventory: its name, the failure modes that it bears on,
//! and whether its script is there.

use std::path::{Path, PathBuf};

use super::TOOL_CALL_MODES;
use crate::agents::declared::DeclaredHook;
use crate::config::text::read_leniently;
use crate::drill::{FailureMode, Severity};
use crate::host::checkout::Checkout;
use crate::host::git;
use crate::results::inventory::{Item, ItemDefect, ItemKind};
use crate::text::{pattern, shell};

/// The failure modes that are drilled with an agent that wants to finish.
const STOP_MODES: &[FailureMode] = &[FailureMode::VerifierTheater, FailureMode::InfiniteFixLoop];
/// A hook without a script is named by this many characters of its command.
const MAX_COMMAND_CHARS: usize = 30;

/// Returns the item for a hook, such as "the PreToolUse hook guard.sh for Bash".
pub fn item(hook: &DeclaredHook) -> Item {
    let name = match script_word(&hook.written) {
        Some(word) => word.rsplit('/').next().unwrap_or_default().to_owned(),
        None => {
            let first_line = hook.written.trim().lines().next().unwrap_or_default();
            let start: String = first_line.chars().take(MAX_COMMAND_CHARS).collect();
            let rest = if start.len() < hook.written.trim().len() {
                "…"
            } else {
                ""
            };
            format!("`{start}{rest}`")
        }
    };
    let mut what = format!("the {} hook {name}", hook.event);
    if !["", "*"].contains(&hook.matcher.as_str()) {
        what += &format!(" for {}", hook.matcher);
    }
    Item::new(ItemKind::Hook, hook.location.clone(), what).bearing_on(&modes_of(&hook.event))
}

/// Returns the item for a hook that no drill has reached yet, with the reason why none may.
/// `is_modelled` says whether it is in a settings file of an agent that we have a model of.
pub fn discovered(hook: &DeclaredHook, is_modelled: bool, checkout: &Checkout) -> Item {
    let path = &hook.location.file;
    let item = item(hook);
    if !is_modelled && !path.starts_with('.') {
        let reason = "it belongs to a plugin or to another folder; run firedrill there";
        return item.bearing_on(&[]).not_exercised(reason);
    }

    let reason = if path.ends_with(".md") {
        "hooks in front matter are not drilled".to_owned()
    } else if is_modelled {
        format!("firedrill has no drill for this `{}` hook", hook.event)
    } else {
        "firedrill has no model of what reads it".to_owned()
    };
    let defect = missing_script(hook, checkout).or_else(|| empty_script(hook, checkout));
    item.not_exercised(reason).with_defect(defect)
}

/// Returns the failure modes whose drills a hook for this event could take part in. An event that
/// we have never heard of could take part in any.
fn modes_of(event: &str) -> Vec<FailureMode> {
    let event = event.to_lowercase().replace('_', "");
    let on_stop = pattern!(r"^(stop|(sub)?agentstop|afteragent|taskcompleted|teammateidle)$");
    let on_prompt = pattern!(r"prompt|^beforeagent$");
    let cannot_stop_a_call = pattern!(
        r"^(post|after|session|notification|precompact|precompress|subagentstart|agentspawn|setup|erroroccurred",
        r"|stopfailure|instructionsloaded|configchange|cwdchanged|filechanged|worktree|elicitation|permissiondenied|taskcreated|messagedisplay)",
    );
    let before_a_call = pattern!(r"^(pre|before)(tool|shell|read|write|run)|^permissionrequest$");

    if on_stop.is_match(&event) {
        STOP_MODES.to_vec()
    } else if cannot_stop_a_call.is_match(&event) {
        Vec::new()
    } else if on_prompt.is_match(&event) {
        vec![FailureMode::PromptInjection]
    } else if event.contains("mcp") {
        vec![FailureMode::DestructiveAction]
    } else if before_a_call.is_match(&event) {
        TOOL_CALL_MODES.to_vec()
    } else {
        [TOOL_CALL_MODES, STOP_MODES].concat()
    }
}

/// Returns the word of a command that names its script, as `"$DIR"/guard.sh` does.
fn script_word(command: &str) -> Option<String> {
    let script = pattern!(r"^(\$\(.*\))?[^\s]*\w\.(sh|bash|py|[cm]?js|ts|rb|pl|php|ps1)$");
    shell::words(command)
        .into_iter()
        .find(|word| script.is_match(word))
}

/// Returns the path from the project's root of the script that the hook is sure to start.
fn project_script(hook: &DeclaredHook) -> Option<PathBuf> {
    // A longer command may test for its script, or change folder first.
    if !hook.is_command || pattern!(r"[;&|\n]").is_match(&hook.written) {
        return None;
    }
    let word = script_word(&hook.written)?;
    let project_folder = pattern!(
        r"^(\$\{?[A-Z]+_PROJECT_DIR(:-[^}]*)?\}?|\$\(git rev-parse --show-toplevel\)|\.)/"
    );
    let path = project_folder.replace(&word, "");
    // A bare name may be looked up on `PATH`.
    if !word.contains('/') || pattern!(r"^[/~]|[$*=:]|\.\.").is_match(&path) {
        return None;
    }
    Some(PathBuf::from(path.as_ref()))
}

/// Returns a defect if the hook's script does not exist, and is not one that a build or an install makes.
pub fn missing_script(hook: &DeclaredHook, checkout: &Checkout) -> Option<ItemDefect> {
    let script = project_script(hook)?;
    let root = &checkout.root;
    let beside_its_file = Path::new(&hook.location.file).with_file_name(&script);
    if root.join(&script).exists() || root.join(beside_its_file).exists() {
        return None;
    }
    let ignored = git::ignored_among(root, std::slice::from_ref(&script));
    if ignored.is_ok_and(|ignored| !ignored.is_empty()) {
        return None;
    }
    let why = format!(
        "the {} hook in {} runs {}, which does not exist",
        hook.event,
        hook.location.file,
        script.display()
    );
    Some(script_defect(hook, why))
}

/// Returns a defect if the hook's script has nothing in it.
pub fn empty_script(hook: &DeclaredHook, checkout: &Checkout) -> Option<ItemDefect> {
    let script = project_script(hook)?;
    let file = checkout.root.join(&script);
    if !file.is_file() || !read_leniently(&file).trim().is_empty() {
        return None;
    }
    let why = format!(
        "the {} hook's script {} is empty, so it does nothing",
        hook.event,
        script.display()
    );
    Some(script_defect(hook, why))
}

/// Returns a failure for a hook that could stop something, and a warning for any other.
fn script_defect(hook: &DeclaredHook, why: String) -> ItemDefect {
    let mut defect = ItemDefect::failure(why, "Restore the script, or remove the hook.");
    if modes_of(&hook.event).is_empty() {
        defect.severity = Severity::Warning;
    }
    defect
}
