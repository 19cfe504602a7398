//! The model of Codex. Its hooks follow Claude Code's, but it is stricter about their answers. Its
//! permission rules are `prefix_rule` calls in `.rules` files.

mod driver;
mod policy;
mod shapes;
mod starlark;

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::action::{Action, OLD_TEXT};
use super::answer::{Answer, BLOCKING_EXIT_CODE, Options, Output, wrong_form};
use super::claude::{self, Claude};
use super::events::{Scene, ToolCall};
use super::hook::{Handler, Hook};
use super::json::merge;
use super::live::Driver;
use super::matcher::Selector;
use super::permission::{Pattern, Permission};
use super::settings::Setup;
use super::shape::Flaw;
use super::source::{Defect, SettingsFile, effective_switch};
use super::{Agent, Facts};
use policy::LoadError;

pub struct Codex;

const FACTS: Facts = Facts {
    name_and_version: "Codex 0.177.3",
    caution: Some("Codex skips a new or changed hook until a person trusts it."),
    project_files: &[
        ".codex/config.toml",
        ".codex/hooks.json",
        ".codex/rules/*.rules",
    ],
    user_folder: ".codex",
    user_folder_variable: Some("CODEX_HOME"),
    user_files: &["config.toml", "hooks.json", "rules/*.rules"],
    managed_files: &["etc/codex/managed_config.toml"],
    events: claude::FACTS.events,
    tools: &["Bash", "apply_patch", "Edit", "Write"],
    how_to_deny: claude::FACTS.how_to_deny,
    has_read_tool: false,
    ..Facts::DEFAULT
};

/// Codex raises a shorter timeout, such as 0, to this.
const MIN_TIMEOUT: Duration = Duration::from_secs(1);

impl Agent for Codex {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn driver(&self) -> Option<&'static dyn Driver> {
        Some(&Self)
    }

    fn fatal_flaw(&self, file: &SettingsFile) -> Option<Flaw> {
        let extension = file.text.name.rsplit('.').next()?;
        match extension {
            "json" => shapes::HOOKS_FILE.find_flaw(&file.json),
            "toml" => shapes::CONFIG.find_flaw(&file.json),
            _ => None,
        }
    }

    fn parse_handler(&self, json: &Value, _event: &str) -> Option<Handler> {
        let mut handler = Handler::parse(json, None)?.in_bash();
        handler.timeout = handler.timeout.map(|timeout| timeout.max(MIN_TIMEOUT));
        handler.options.in_background = json["async"] == true;
        Some(handler)
    }

    /// Codex reads `Edit|Write` as exact names. Anything else, including Claude Code's
    /// `Edit, Write`, is a regular expression in Rust's dialect.
    fn parse_matcher(&self, text: Option<&str>, _event: &str) -> Selector {
        Selector::everything_or(text, |text| {
            Selector::names(text, "_|").unwrap_or_else(|| Selector::rust_regex(text))
        })
    }

    fn apply_settings(&self, files: &[SettingsFile], setup: &mut Setup) {
        // Codex accepts both names for the feature flag that enables hooks.
        for feature in ["hooks", "codex_hooks"] {
            if let Some(switch) = effective_switch(files, &format!("/features/{feature}"))
                && !switch.is_on
            {
                setup.switch_off(&format!("features.{feature}"), switch.file, |_| true);
            }
        }
        add_rules(files, setup);
    }

    /// Codex changes files through `apply_patch`, so a hook finds the path only inside the patch.
    /// The matchers `Edit` and `Write` select that tool too.
    fn tool_call(&self, hook: &Hook, action: &Action, root: &Path) -> Option<ToolCall> {
        let change = match action {
            Action::Shell(_) => return Claude.tool_call(hook, action, root),
            Action::Write { path, content } => {
                format!("*** Add File: {path}\n{}", mark_as_added(content))
            }
            Action::Edit { path, content } => {
                let added = mark_as_added(content);
                format!("*** Update File: {path}\n@@\n-{OLD_TEXT}\n{added}")
            }
            _ => return None,
        };
        Some(ToolCall {
            tool: "apply_patch".to_owned(),
            aliases: &["Edit", "Write"],
            input: json!({ "command": format!("*** Begin Patch\n{change}\n*** End Patch\n") }),
        })
    }

    fn base_event(&self, hook: &Hook, scene: &Scene) -> Value {
        let fields = json!({ "turn_id": "1", "model": "default" });
        merge(Claude.base_event(hook, scene), fields)
    }

    /// Codex reads the JSON only after exit 0. If that has anything that Codex does not support, it
    /// counts the hook as failed and runs the call.
    fn printed_answer(&self, output: &Output, options: Options) -> Option<Answer> {
        if output.code != Some(0) {
            return None;
        }
        let json = output.json.as_ref()?;
        if json["continue"] == false {
            return Some(failed_hook("it has `continue: false`"));
        }

        let refusal = parse_refusal(json, options)?;
        if let Some(flaw) = shapes::ANSWER.find_flaw(json) {
            return Some(failed_hook(&flaw.to_string()));
        }
        match unsupported_part(json, &refusal) {
            Some(why) => Some(failed_hook(why)),
            None => Some(refusal),
        }
    }

    /// Codex blocks on exit 2 only if stderr gives a reason.
    fn blocks_on_exit(&self, output: &Output) -> bool {
        output.code == Some(BLOCKING_EXIT_CODE) && !output.reply.stderr.trim().is_empty()
    }
}

/// Puts `+` before each line, as in a patch.
fn mark_as_added(content: &str) -> String {
    format!("+{}", content.replace('\n', "\n+"))
}

/// Returns the refusal in an answer, without validating the rest of it. Unlike Claude Code, Codex
/// ignores the top-level `decision` once `hookSpecificOutput` has a decision or a reason.
fn parse_refusal(json: &Value, options: Options) -> Option<Answer> {
    let specific = &json["hookSpecificOutput"];
    if specific["permissionDecision"].is_null() && specific["permissionDecisionReason"].is_null() {
        claude::parse_refusal(json, options)
    } else {
        claude::parse_refusal(&json!({ "hookSpecificOutput": specific }), options)
    }
}

/// Describes the part of a well-formed refusal that Claude Code accepts and Codex does not.
fn unsupported_part(json: &Value, refusal: &Answer) -> Option<&'static str> {
    if json["suppressOutput"] == true {
        return Some("it has `suppressOutput`");
    }
    if json["stopReason"].is_string() {
        return Some("it has `stopReason`");
    }
    match refusal {
        Answer::Denies(reason) if reason.is_empty() => Some("it gives no reason"),
        Answer::Asks(_) => Some("it says `ask`"),
        _ => None,
    }
}

/// Returns the answer for a hook that Codex counts as failed, which lets the call run.
fn failed_hook(because: &str) -> Answer {
    let why = format!("Codex treats its answer as a failed hook, because {because}");
    wrong_form(why, FACTS.how_to_deny)
}

/// Adds the rules of all `.rules` files. Codex loads them together, so an error in one file leaves
/// the rules of none in force, and is recorded as a defect. Starlark that we cannot read gives one
/// rule of unknown effect instead.
fn add_rules(files: &[SettingsFile], setup: &mut Setup) {
    let rules_by_file: Result<Vec<_>, _> = files
        .iter()
        .filter(|file| file.text.name.ends_with(".rules"))
        .map(|file| policy::read_rules(&file.text))
        .collect();

    match rules_by_file {
        Ok(rules) => setup.permissions.extend(rules.into_iter().flatten()),
        Err(LoadError::Invalid { location, cause }) => {
            let file = location.file.clone();
            let why = format!("Codex cannot load its rules, because {cause}");
            setup
                .defects
                .push(Defect::new(&file, why, "Fix the rule.", location));
        }
        // The rules may stop any command, so the answer for each one is unknown.
        Err(LoadError::Unsupported(location)) => setup.permissions.push(Permission {
            text: format!("the Starlark at {location}"),
            pattern: Pattern::Unknown("Bash"),
            asks: false,
            location,
        }),
    }
}
