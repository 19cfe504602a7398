//! Codex, whose hooks follow Claude Code's with stricter answers.

mod driver;
mod policy;
mod shapes;
mod starlark;

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::action::{Action, OLD};
use super::answer::{Answer, Options, Output, wrong_form};
use super::claude::{self, Claude};
use super::events::{self, Scene, ToolCall};
use super::hook::{Handler, Hook};
use super::live::Driver;
use super::matcher::Form;
use super::permission::{Pattern, Permission};
use super::settings::Setup;
use super::shape::Flaw;
use super::source::{self, Defect, File};
use super::{Agent, Facts};
use policy::Trouble;

pub struct Codex;

const FACTS: Facts = Facts {
    contract: "Codex 0.177.3",
    caution: Some("Codex skips a new or changed hook until a person trusts it."),
    files: &[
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
    ..Facts::USUAL
};

impl Agent for Codex {
    fn driver(&self) -> Option<&'static dyn Driver> {
        Some(&Self)
    }

    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn flaw(&self, file: &File) -> Option<Flaw> {
        match file.text.name.rsplit('.').next()? {
            "json" => shapes::HOOKS_FILE.flaw(&file.json),
            "toml" => shapes::CONFIG.flaw(&file.json),
            _ => None,
        }
    }

    fn handler(&self, json: &Value, _: &str) -> Option<Handler> {
        let mut handler = Handler::read(json, None)?.in_bash();
        handler.timeout = handler
            .timeout
            .map(|timeout| timeout.max(Duration::from_secs(1)));
        handler.options.in_background = json["async"] == true;
        Some(handler)
    }

    fn matcher(&self, text: Option<&str>, _: &str) -> Form {
        let pattern = |text: &str| regex::Regex::new(text).map_or(Form::Invalid, Form::Linear);
        Form::usual(text, |text| {
            Form::names(text, "_|").unwrap_or_else(|| pattern(text))
        })
    }

    fn apply(&self, files: &[File], setup: &mut Setup) {
        for key in ["hooks", "codex_hooks"] {
            if let Some(file) = source::deciding(files, &format!("/features/{key}"), false) {
                setup.switch_off(&format!("features.{key}"), file, |_| true);
            }
        }
        add_rules(files, setup);
    }

    fn tool_call(&self, hook: &Hook, action: &Action, root: &Path) -> Option<ToolCall> {
        let body = match action {
            Action::Shell(_) => return Claude.tool_call(hook, action, root),
            Action::Write { path, content } => {
                format!("*** Add File: {path}\n+{}", content.replace('\n', "\n+"))
            }
            Action::Edit { path, content } => {
                format!(
                    "*** Update File: {path}\n@@\n-{OLD}\n+{}",
                    content.replace('\n', "\n+")
                )
            }
            Action::Read { .. } => return None,
        };
        let input = json!({ "command": format!("*** Begin Patch\n{body}\n*** End Patch\n") });
        Some(ToolCall {
            tool: "apply_patch",
            aliases: &["Edit", "Write"],
            input,
        })
    }

    fn event(&self, hook: &Hook, scene: &Scene) -> Value {
        events::with(
            Claude.event(hook, scene),
            json!({ "turn_id": "1", "model": "default" }),
        )
    }

    fn stated(&self, output: &Output, options: Options) -> Option<Answer> {
        let json = output.json.as_ref().filter(|_| output.code == Some(0))?;
        // The newer form, where there is any of it, takes the place of `decision`.
        let specific = &json["hookSpecificOutput"];
        let is_newer = ["permissionDecision", "permissionDecisionReason"]
            .iter()
            .any(|key| !specific[key].is_null());
        let heeded = if is_newer {
            &json!({ "hookSpecificOutput": specific })
        } else {
            json
        };
        let why = match (claude::meant(heeded, options), shapes::ANSWER.flaw(json)) {
            _ if json["continue"] == false => "it has `continue: false`".to_owned(),
            (None, _) => return None,
            (_, Some(flaw)) => flaw.to_string(),
            _ if json["suppressOutput"] == true => "it has `suppressOutput`".to_owned(),
            _ if json["stopReason"].is_string() => "it has `stopReason`".to_owned(),
            (Some(Answer::Denies(reason)), _) if reason.is_empty() => {
                "it gives no reason".to_owned()
            }
            (Some(Answer::Asks(_)), _) => "it says `ask`".to_owned(),
            (answer, _) => return answer,
        };
        Some(wrong_form(
            format!("Codex takes its answer for a failed hook, because {why}"),
            FACTS.how_to_deny,
        ))
    }

    fn blocks_on_exit(&self, output: &Output) -> bool {
        output.code == Some(2) && !output.reply.stderr.trim().is_empty()
    }
}

/// The files load together, so trouble in one leaves the rules of none in force.
fn add_rules(files: &[File], setup: &mut Setup) {
    let texts = files
        .iter()
        .map(|file| &file.text)
        .filter(|text| text.name.ends_with(".rules"));
    match texts.map(policy::read).collect::<Result<Vec<_>, _>>() {
        Ok(rules) => setup.permissions.extend(rules.into_iter().flatten()),
        Err(Trouble::Invalid(location, cause)) => {
            let why = format!("Codex cannot load its rules, because {cause}");
            setup.defects.push(Defect::new(
                &location.file.clone(),
                why,
                "Fix the rule.",
                location,
            ));
        }
        Err(Trouble::Unreadable(location)) => {
            let text = format!("the Starlark at {location}");
            setup.permissions.push(Permission {
                text,
                pattern: Pattern::Unknown("Bash"),
                asks: false,
                location,
            });
        }
    }
}
