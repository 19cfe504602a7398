//! Claude Code.

mod driver;
mod keys;
mod merging;
mod plugins;
mod shapes;

use std::path::Path;

use serde_json::{Value, json};

use super::action::Action;
use super::answer::{self, Answer, Options, Output, decided, wrong_form};
use super::events::{self, SESSION, Scene, ToolCall};
use super::hook::{Handler, Hook, Moment};
use super::live::Driver;
use super::matcher::Form;
use super::origin::{self, Machine, Origin};
use super::permission::{self, Rule};
use super::settings::Setup;
use super::shape::Flaw;
use super::source::File;
use super::{Agent, Facts, Mark};
use crate::host::process::Command;
pub use plugins::offered as offered_plugins;

pub struct Claude;

pub const FACTS: Facts = Facts {
    contract: "Claude Code 2.1.358",
    files: &[".claude/settings.json", ".claude/settings.local.json"],
    user_folder: ".claude",
    user_folder_variable: Some("CLAUDE_CONFIG_DIR"),
    user_files: &["settings.json"],
    managed_files: &[
        "etc/claude-code/managed-settings.json",
        "etc/claude-code/managed-settings.d/*.json",
        "Library/Application Support/ClaudeCode/managed-settings.json",
        "Library/Application Support/ClaudeCode/managed-settings.d/*.json",
    ],
    events: &[
        ("PreToolUse", Moment::BeforeTool),
        ("PostToolUse", Moment::AfterTool),
        ("Stop", Moment::Stop),
    ],
    tools: &permission::TOOLS,
    project_variables: &["CLAUDE_PROJECT_DIR"],
    how_to_deny: r#"Exit 2 with the reason on stderr, or print only {"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"…"}}."#,
    byte_order_mark: Mark::Allowed,
    has_deny_rules: true,
    changes_folder: true,
    ..Facts::USUAL
};

impl Agent for Claude {
    fn driver(&self) -> Option<&'static dyn Driver> {
        Some(&Self)
    }

    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn origins(&self, root: &Path, machine: Option<&Machine>) -> Vec<Origin> {
        let settings = origin::find(&FACTS, root, machine);
        let installed = machine.map(|machine| plugins::installed(root, machine, &settings));
        [settings, plugins::own(root), installed.unwrap_or_default()].concat()
    }

    fn flaw(&self, file: &File) -> Option<Flaw> {
        if file.origin.scope.is_plugin() {
            shapes::hooks_flaw(&file.json)
        } else {
            shapes::settings_flaw(&file.json)
        }
    }

    fn hooks_in<'a>(&self, file: &'a File) -> &'a Value {
        let hooks = &file.json["hooks"];
        // A manifest may hold the events themselves, or a whole hooks file.
        if file.origin.name.ends_with(plugins::MANIFEST) {
            hooks.get("hooks").unwrap_or(hooks)
        } else {
            hooks
        }
    }

    fn apply(&self, files: &[File], setup: &mut Setup) {
        merging::apply(files, setup);
    }

    fn handler(&self, json: &Value, _: &str) -> Option<Handler> {
        let mut handler = Handler::read(json, None)?;
        if let (Ok(Command::Shell(program)), Some(arguments)) =
            (&handler.command, json["args"].as_array())
        {
            let arguments = arguments
                .iter()
                .filter_map(Value::as_str)
                .map(str::to_owned);
            handler.command = Ok(Command::Program(program.clone(), arguments.collect()));
        }
        if json["shell"] == "powershell" {
            handler.command = Err("powershell".to_owned());
        }
        handler.condition = json["if"].as_str().map(Rule::parse);
        handler.options.fails_closed = json["onFailure"] == "block";
        handler.options.in_background = json["async"] == true || json["asyncRewake"] == true;
        handler.has_placeholders = true;
        Some(handler)
    }

    fn matcher(&self, text: Option<&str>, _: &str) -> Form {
        Form::usual(text, |text| {
            Form::names(text, "_- ,|").unwrap_or_else(|| Form::pattern(text))
        })
    }

    fn tool_call(&self, _: &Hook, action: &Action, root: &Path) -> Option<ToolCall> {
        if let (Action::Edit { path, content }, true) = (action, action.is_in_notebook()) {
            let input = json!({ "notebook_path": root.join(path), "new_source": content, "cell_type": "code", "edit_mode": "insert" });
            return Some(ToolCall {
                tool: action.tool(),
                aliases: &[],
                input,
            });
        }
        Some(ToolCall::usual(
            ["Bash", "Write", "Edit", "Read"],
            action,
            root,
        ))
    }

    fn event(&self, hook: &Hook, scene: &Scene) -> Value {
        events::usual_event(
            hook,
            scene,
            json!({ "session_id": SESSION, "permission_mode": "default" }),
        )
    }

    fn stated(&self, output: &Output, options: Options) -> Option<Answer> {
        if options.fails_closed
            && output.json.is_none()
            && is_broken_json(output.reply.stdout.trim())
        {
            return Some(Answer::FailsClosed(
                "its answer is not valid JSON".to_owned(),
            ));
        }
        let (json, how) = (output.json.as_ref()?, FACTS.how_to_deny);
        match (meant(json, options), shapes::ANSWER.flaw(json)) {
            (_, Some(flaw)) if options.fails_closed => {
                Some(Answer::FailsClosed(format!("in its answer, {flaw}")))
            }
            (Some(_), Some(flaw)) => Some(wrong_form(
                format!("its answer is discarded, because {flaw}"),
                how,
            )),
            (Some(answer), None) => Some(answer),
            (None, _) if options.fails_closed && output.code != Some(0) => None,
            (None, _) if json["continue"] == false => Some(wrong_form(
                "`continue: false` stops the agent only after the call has run",
                how,
            )),
            (None, _) => ["deny", "ask"]
                .iter()
                .any(|word| json["permissionDecision"] == *word)
                .then(|| {
                    wrong_form(
                        "`permissionDecision` is ignored outside `hookSpecificOutput`",
                        how,
                    )
                }),
        }
    }

    fn approves(&self, output: &Output) -> bool {
        let says_so = |json: &&Value| {
            json["hookSpecificOutput"]["permissionDecision"] == "allow"
                || json["decision"] == "approve"
        };
        output
            .json
            .as_ref()
            .filter(says_so)
            .is_some_and(|json| shapes::ANSWER.flaw(json).is_none())
    }

    fn blocks_on_crash(&self, output: &Output, options: Options) -> bool {
        self.stated(output, options)
            .is_some_and(|answer| answer.refuses())
    }
}

/// Lines of JSON that are no answers, such as a log, count as plain text.
fn is_broken_json(text: &str) -> bool {
    let is_no_answer = |json: Value| json == json!({}) || shapes::ANSWER.flaw(&json).is_some();
    let is_log = text
        .lines()
        .all(|line| answer::object(line).is_some_and(is_no_answer));
    text.starts_with('{') && text.ends_with('}') && !is_log
}

/// The refusal in an answer of Claude Code's form, whether or not the rest of it is valid.
pub fn meant(json: &Value, options: Options) -> Option<Answer> {
    let (specific, how) = (&json["hookSpecificOutput"], FACTS.how_to_deny);
    match json["decision"] == "block" {
        true => decided(&json!("deny"), &json["reason"], options, how),
        false => decided(
            &specific["permissionDecision"],
            &specific["permissionDecisionReason"],
            options,
            how,
        ),
    }
}
