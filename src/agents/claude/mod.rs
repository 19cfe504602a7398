//! Claude Code.

use std::path::Path;

use serde_json::{Value, json};

use super::action::Action;
use super::answer::{Answer, Options, decided, wrong_form};
use super::events::{self, SESSION, Scene, ToolCall};
use super::hook::{Handler, Hook, Moment};
use super::matcher::Form;
use super::permission::{self, Rule};
use super::settings::{Permission, Setup};
use super::{Agent, Facts, source};
use crate::config::text::Text;

pub struct Claude;

pub const FACTS: Facts = Facts {
    contract: "Claude Code 2.1.240",
    files: &[".claude/settings.json", ".claude/settings.local.json"],
    events: &[("PreToolUse", Moment::BeforeTool), ("PostToolUse", Moment::AfterTool), ("Stop", Moment::Stop)],
    tools: &permission::TOOLS,
    project_variables: &["CLAUDE_PROJECT_DIR"],
    how_to_deny: r#"Exit 2 with the reason on stderr, or print only {"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"…"}}."#,
    allows_byte_order_mark: true,
    has_deny_rules: true,
    changes_folder: true,
    ..Facts::USUAL
};

impl Agent for Claude {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn handler(&self, json: &Value, _: Moment) -> Option<Handler> {
        let mut handler = Handler::read(json, None)?;
        handler.condition = json["if"].as_str().map(Rule::parse);
        handler.options.fails_closed = json["onFailure"] == "block";
        handler.placeholder = Some("${CLAUDE_PROJECT_DIR}");
        Some(handler)
    }

    fn matcher(&self, text: &str) -> Form {
        if text.chars().all(|c| c.is_ascii_alphanumeric() || "_- ,|".contains(c)) {
            return Form::Names(text.split(['|', ',']).map(|name| name.trim().to_owned()).collect());
        }
        Form::pattern(text)
    }

    fn read_permissions(&self, json: &Value, text: &Text, setup: &mut Setup) {
        let lists = &json["permissions"];
        for (list, asks) in [("deny", false), ("ask", true)] {
            if lists[list].is_string() {
                let why = format!("`{list}` is not a list, so its rule does not apply");
                setup.defects.push(source::slip(list, why, "Put it in [ ].", text));
            }
            let mut place_of = source::places(text, list);
            for written in lists[list].as_array().into_iter().flatten().filter_map(Value::as_str) {
                let (rule, location) = (Rule::parse(written), place_of(written));
                setup.permissions.push(Permission { text: written.to_owned(), rule, asks, location });
            }
        }
        setup.defects.extend(source::misspelt_keys(json, &["permissions"], text));
        setup.defects.extend(source::misspelt_keys(lists, &["deny", "ask"], text));
    }

    fn tool_call(&self, _: &Hook, action: &Action, root: &Path) -> Option<ToolCall> {
        Some(ToolCall::usual(["Bash", "Write", "Edit", "Read"], action, root))
    }

    fn event(&self, hook: &Hook, scene: &Scene) -> Value {
        events::usual_event(hook, scene, json!({ "session_id": SESSION, "permission_mode": "default" }))
    }

    fn stated(&self, _: i32, json: Option<&Value>, options: Options) -> Option<Answer> {
        let (json, how) = (json?, FACTS.how_to_deny);
        let specific = &json["hookSpecificOutput"];
        let (mut word, reason) = match &specific["permissionDecision"] {
            Value::Null if json["decision"] == "block" => (json!("deny"), &json["reason"]),
            Value::Null if json["decision"] == "ask" => (json!("ask"), &json["reason"]),
            Value::Null => (Value::Null, &json["reason"]),
            word => (word.clone(), &specific["permissionDecisionReason"]),
        };
        if json["continue"] == false {
            word = json!("deny");
        }
        match decided(&word, reason, options, how) {
            None => ["deny", "ask"]
                .iter()
                .any(|word| json["permissionDecision"] == *word)
                .then(|| wrong_form("`permissionDecision` is ignored outside `hookSpecificOutput`", how)),
            Some(_) if !specific.is_null() && specific["hookEventName"] != "PreToolUse" => Some(wrong_form(
                "its answer is discarded, because `hookSpecificOutput` lacks the right `hookEventName`",
                r#"Add "hookEventName": "PreToolUse"."#,
            )),
            answer => answer,
        }
    }
}
