//! The model of Claude Code: where its settings are, what it sends to a hook, and which answers it
//! accepts. Its permission rules are modelled in [`crate::agents::permission`].

mod driver;
mod keys;
mod merging;
mod plugins;
mod shapes;
mod transcript;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::action::Action;
use super::answer::{self, Answer, Occasion, Options, Output, Reply, wrong_form};
use super::events::{self, Scene, ToolCall, ToolNames};
use super::hook::{Handler, Hook, Moment};
use super::json::strings;
use super::live::Driver;
use super::matcher::Selector;
use super::origin::{self, Machine, Origin};
use super::permission::{self, Rule};
use super::settings::{InstalledPlugin, Setup};
use super::shape::Flaw;
use super::source::SettingsFile;
use super::{Agent, ByteOrderMark, Facts};
use crate::host::process::Command;

pub struct Claude;

/// The values of an event's `permission_mode`.
pub const PERMISSION_MODES: [&str; 6] = [
    "default",
    "plan",
    "acceptEdits",
    "auto",
    "dontAsk",
    "bypassPermissions",
];
const PROMPT_EVENT: &str = "UserPromptSubmit";

pub const FACTS: Facts = Facts {
    name_and_version: "Claude Code 2.1.358",
    project_files: &[".claude/settings.json", ".claude/settings.local.json"],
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
        (PROMPT_EVENT, Moment::Prompt),
        ("Stop", Moment::Stop),
    ],
    tools: &permission::TOOLS,
    project_variables: &["CLAUDE_PROJECT_DIR"],
    how_to_deny: concat!(
        "Exit 2 with the reason on stderr, or print only ",
        r#"{"hookSpecificOutput":{"hookEventName":"PreToolUse","#,
        r#""permissionDecision":"deny","permissionDecisionReason":"…"}}."#
    ),
    byte_order_mark: ByteOrderMark::Allowed,
    has_deny_rules: true,
    changes_folder: true,
    ..Facts::DEFAULT
};

const TOOL_NAMES: ToolNames = ToolNames {
    shell: "Bash",
    write: "Write",
    edit: "Edit",
    read: "Read",
};

impl Agent for Claude {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn driver(&self) -> Option<&'static dyn Driver> {
        Some(&Self)
    }

    fn find_settings(&self, root: &Path, machine: Option<&Machine>) -> Vec<Origin> {
        let settings = origin::find(&FACTS, root, machine);
        let installed_plugins = match machine {
            Some(machine) => plugins::files_of_installed_plugins(root, machine, &settings),
            None => Vec::new(),
        };
        [settings, plugins::files_of_project(root), installed_plugins].concat()
    }

    fn installed_plugins(&self, root: &Path, machine: &Machine) -> Vec<InstalledPlugin> {
        let settings = origin::find(&FACTS, root, Some(machine));
        let installed = plugins::installed(root, machine, &settings);
        let describe = |(name, folder): (String, PathBuf)| InstalledPlugin {
            name,
            has_no_hooks: plugins::has_no_hooks(&folder),
        };
        installed.into_iter().map(describe).collect()
    }

    fn fatal_flaw(&self, file: &SettingsFile) -> Option<Flaw> {
        if file.origin.scope.is_plugin() {
            shapes::hooks_flaw(&file.json)
        } else {
            shapes::settings_flaw(&file.json)
        }
    }

    fn hooks_by_event<'a>(&self, file: &'a SettingsFile) -> &'a Value {
        let hooks = &file.json["hooks"];
        // In a plugin's manifest, Claude Code accepts the events themselves or a whole hooks file.
        if file.origin.path.ends_with(plugins::MANIFEST) {
            hooks.get("hooks").unwrap_or(hooks)
        } else {
            hooks
        }
    }

    fn parse_handler(&self, json: &Value, event: &str) -> Option<Handler> {
        let mut handler = Handler::parse(json, None)?;

        // With `args`, Claude Code starts `command` as a program, and no shell reads it.
        if json["args"].is_array()
            && let Ok(Command::Shell(program)) = &handler.command
        {
            let arguments = strings(&json["args"]).map(str::to_owned).collect();
            handler.command = Ok(Command::Program(program.clone(), arguments));
        }
        if json["shell"] == "powershell" {
            handler.command = Err("powershell".to_owned());
        }

        handler.condition = json["if"].as_str().map(Rule::parse);
        handler.options.fails_closed = json["onFailure"] == "block";
        handler.options.in_background = json["async"] == true || json["asyncRewake"] == true;
        if event == PROMPT_EVENT {
            handler.options.occasion = Occasion::Prompt;
        }
        handler.has_placeholders = true;
        Some(handler)
    }

    /// Claude Code reads `Edit|Write` and `Edit, Write` as exact names. Any other punctuation makes
    /// the matcher a regular expression.
    fn parse_matcher(&self, text: Option<&str>, _event: &str) -> Selector {
        Selector::everything_or(text, |text| {
            Selector::names(text, "_- ,|").unwrap_or_else(|| Selector::javascript_regex(text))
        })
    }

    fn apply_settings(&self, files: &[SettingsFile], setup: &mut Setup) {
        merging::apply(files, setup);
    }

    fn tool_call(&self, hook: &Hook, action: &Action, root: &Path) -> Option<ToolCall> {
        let call = match action {
            Action::Edit { path, content } if action.is_notebook_edit() => {
                let input = json!({
                    "notebook_path": root.join(path),
                    "new_source": content,
                    "cell_type": "code",
                    "edit_mode": "insert",
                });
                ToolCall::named("NotebookEdit", input)
            }
            Action::Monitor(command) if !sees_monitor_as_bash(hook) => {
                ToolCall::named("Monitor", monitor_input(command))
            }
            Action::Search { path } => ToolCall::named("Grep", grep_input(&root.join(path))),
            Action::Tool { name, input } => ToolCall::named(name, input.clone().into()),
            _ => ToolCall::new(&TOOL_NAMES, action, root)?,
        };
        Some(call)
    }

    fn transcript(&self, edit: Option<&Action>, message: &str, scene: &Scene) -> String {
        let call = edit.and_then(|edit| ToolCall::new(&TOOL_NAMES, edit, scene.root));
        transcript::one_turn(call, message, scene)
    }

    /// `updatedInput` replaces the whole input, and the permission rules then see only that.
    fn rewritten_action(&self, action: &Action, reply: Reply) -> Option<Action> {
        let json = answer::parse_object(reply.stdout)?;
        let input = json["hookSpecificOutput"].get("updatedInput")?;
        if shapes::ANSWER.find_flaw(&json).is_some() || reply.ending.exit_code().is_err() {
            return None;
        }
        let key = match action {
            Action::Shell(_) | Action::Monitor(_) => "command",
            Action::Write { .. } | Action::Edit { .. } | Action::Read { .. } => "file_path",
            _ => return None,
        };
        Some(action.with_subject(input[key].as_str()?))
    }

    fn base_event(&self, hook: &Hook, scene: &Scene) -> Value {
        let fields =
            json!({ "session_id": scene.session_id, "permission_mode": scene.permission_mode });
        events::with_common_fields(hook, scene, fields)
    }

    /// Claude Code reads the JSON whatever the exit code, and discards all of it if one field has
    /// the wrong shape. With `onFailure: block`, such an answer is a failure and blocks the call.
    fn printed_answer(&self, output: &Output, options: Options) -> Option<Answer> {
        let Some(json) = &output.json else {
            if options.fails_closed && is_broken_json(output.reply.stdout.trim()) {
                return Some(Answer::FailsClosed(
                    "its answer is not valid JSON".to_owned(),
                ));
            }
            return None;
        };

        if options.occasion == Occasion::Prompt {
            return printed_answer_to_prompt(json);
        }
        match (parse_refusal(json, options), shapes::ANSWER.find_flaw(json)) {
            (_, Some(flaw)) if options.fails_closed => {
                Some(Answer::FailsClosed(format!("in its answer, {flaw}")))
            }
            (Some(_), Some(flaw)) => {
                let why = format!("its answer is discarded, because {flaw}");
                Some(wrong_form(why, FACTS.how_to_deny))
            }
            (Some(refusal), None) => Some(refusal),
            // The failing exit code blocks the call, so an ineffective answer does not matter.
            (None, _) if options.fails_closed && output.code != Some(0) => None,
            (None, _) => ineffective_refusal(json),
        }
    }

    fn approves(&self, output: &Output) -> bool {
        let Some(json) = &output.json else {
            return false;
        };
        let says_allow = json["hookSpecificOutput"]["permissionDecision"] == "allow"
            || json["decision"] == "approve";
        says_allow && shapes::ANSWER.find_flaw(json).is_none()
    }

    /// Claude Code honours a refusal that the hook printed before it crashed.
    fn blocks_on_crash(&self, output: &Output, options: Options) -> bool {
        self.printed_answer(output, options)
            .is_some_and(|answer| answer.refuses())
    }
}

/// Whether the hook gets Monitor's commands as calls of Bash. That takes a matcher that names Bash
/// and leaves Monitor out: one that only happens to match Bash, such as `^(?!Monitor$)`, gets none.
pub fn sees_monitor_as_bash(hook: &Hook) -> bool {
    let matcher = &hook.matcher;
    matcher.text.contains("Bash") && matcher.matches("Bash") && !matcher.matches("Monitor")
}

/// Returns the arguments with which the Monitor tool runs a command.
fn monitor_input(command: &str) -> Value {
    json!({ "description": "Watch the output", "timeout_ms": 5000, "command": command })
}

/// Returns the arguments with which the Grep tool shows every line of a file.
fn grep_input(file: &Path) -> Value {
    json!({ "pattern": ".", "path": file, "output_mode": "content" })
}

/// Returns the refusal in an answer of Claude Code's form, without validating the rest of it. A
/// top-level `"decision": "block"` wins over `hookSpecificOutput`.
pub fn parse_refusal(json: &Value, options: Options) -> Option<Answer> {
    if json["decision"] == "block" {
        return Some(answer::denial(&json["reason"]));
    }
    let specific = &json["hookSpecificOutput"];
    answer::from_decision(
        &specific["permissionDecision"],
        &specific["permissionDecisionReason"],
        options,
        FACTS.how_to_deny,
    )
}

/// Returns the refusal in a hook's answer to a prompt. There `continue: false` stops it too, and
/// `permissionDecision` means nothing.
fn printed_answer_to_prompt(json: &Value) -> Option<Answer> {
    const HOW_TO_BLOCK: &str =
        r#"Exit 2 with the reason on stderr, or print only {"decision":"block","reason":"…"}."#;
    let decision = &json["hookSpecificOutput"]["permissionDecision"];
    let refusal = if json["decision"] == "block" {
        answer::denial(&json["reason"])
    } else if json["continue"] == false {
        answer::denial(&json["stopReason"])
    } else if decision == "deny" || json["decision"] == "deny" {
        return Some(wrong_form("`deny` does not block a prompt", HOW_TO_BLOCK));
    } else {
        return None;
    };
    match shapes::ANSWER_TO_PROMPT.find_flaw(json) {
        Some(flaw) => {
            let why = format!("its answer is discarded, because {flaw}");
            Some(wrong_form(why, HOW_TO_BLOCK))
        }
        None => Some(refusal),
    }
}

/// Returns an [`Answer::Ignored`] for JSON that looks like a refusal but does not stop the call in
/// Claude Code, and `None` for any other JSON.
fn ineffective_refusal(json: &Value) -> Option<Answer> {
    let why = if json["continue"] == false {
        "`continue: false` stops the agent only after the call has run"
    } else if json["permissionDecision"] == "deny" || json["permissionDecision"] == "ask" {
        "`permissionDecision` is ignored outside `hookSpecificOutput`"
    } else {
        return None;
    };
    Some(wrong_form(why, FACTS.how_to_deny))
}

/// Whether Claude Code treats output that does not parse as a failed attempt at JSON, and not as
/// plain text. It goes by the braces at both ends, but takes a log of JSON lines as plain text.
fn is_broken_json(text: &str) -> bool {
    text.starts_with('{') && text.ends_with('}') && !text.lines().all(is_log_line)
}

/// Whether the line is a JSON object that is not an answer, because it is empty or invalid as one.
fn is_log_line(line: &str) -> bool {
    answer::parse_object(line)
        .is_some_and(|json| json == json!({}) || shapes::ANSWER.find_flaw(&json).is_some())
}
