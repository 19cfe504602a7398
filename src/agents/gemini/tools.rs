//! Gemini CLI's lists under `tools`, which restrict its tools, read as permission rules.
//!
//! | List | Effect |
//! |---|---|
//! | `exclude` | Removes the tools that it names. |
//! | `core` | Removes the tools and shell commands that it does not name. |
//! | `allowed` | If it names shell commands, refuses all other commands. |
//! | `confirmationRequired` | Holds the tools that it names for a person to approve. |

use serde_json::Value;

use crate::agents::json::strings;
use crate::agents::permission::{Pattern, Permission};
use crate::agents::settings::Setup;
use crate::agents::source::{Defect, SettingsFile, locate};

/// The names of one of Gemini CLI's tools. Its settings may use `name` or `class_name`.
#[derive(PartialEq)]
struct Tool {
    name: &'static str,
    class_name: &'static str,
    /// Claude Code's name for the tool, by which a [`Pattern`] refers to it.
    claude_name: &'static str,
}

const SHELL: Tool = Tool {
    name: "run_shell_command",
    class_name: "ShellTool",
    claude_name: "Bash",
};

const TOOLS: [Tool; 4] = [
    SHELL,
    Tool {
        name: "write_file",
        class_name: "WriteFileTool",
        claude_name: "Write",
    },
    Tool {
        name: "replace",
        class_name: "EditTool",
        claude_name: "Edit",
    },
    Tool {
        name: "read_file",
        class_name: "ReadFileTool",
        claude_name: "Read",
    },
];

impl Tool {
    fn is_named(&self, name: &str) -> bool {
        name == self.name || name == self.class_name
    }

    /// Returns the pattern for every use of the tool.
    fn every_use(&self) -> Pattern {
        Pattern::Tool(self.claude_name)
    }
}

/// Adds the rules that the files' lists amount to. Gemini CLI joins the `exclude` lists of all
/// files, but takes each other list from the last file that has it.
pub fn add_permissions(files: &[SettingsFile], setup: &mut Setup) {
    for file in files {
        apply_exclude(file, setup);
    }

    if let Some(file) = last_file_with(files, "core") {
        apply_core(file, setup);
    } else if let Some(file) = last_file_with(files, "allowed") {
        apply_allowed(file, setup);
    }

    if let Some(file) = last_file_with(files, "confirmationRequired") {
        apply_confirmation_required(file, setup);
    }
}

/// Returns the last of the files that has a list of this name under `tools`.
fn last_file_with<'a>(files: &'a [SettingsFile], list: &str) -> Option<&'a SettingsFile> {
    files
        .iter()
        .rfind(|file| file.json["tools"][list].is_array())
}

/// Denies each tool in `tools.exclude`, and warns of an entry such as `run_shell_command(rm)`.
fn apply_exclude(file: &SettingsFile, setup: &mut Setup) {
    for entry in strings(&file.json["tools"]["exclude"]) {
        if let Some(tool) = TOOLS.iter().find(|tool| tool.is_named(entry)) {
            let text = format!("`tools.exclude: {entry}`");
            setup
                .permissions
                .push(deny_rule(text, tool.every_use(), file, entry));
        }

        if entry.contains('(') {
            let why = format!(
                "`tools.exclude` takes away only whole tools, so `{entry}` stops nothing once \
                 calls are approved"
            );
            let fix = "Refuse the command in a `BeforeTool` hook.";
            let defect = Defect::at_word(entry, why, fix, &file.text);
            setup.defects.push(defect.into_warning());
        }
    }
}

/// Denies each tool, and each shell command, that `tools.core` leaves out.
fn apply_core(file: &SettingsFile, setup: &mut Setup) {
    let core = &file.json["tools"]["core"];
    for tool in &TOOLS {
        if let Some(pattern) = uses_outside_core(tool, core) {
            let text = "`tools.core`".to_owned();
            setup
                .permissions
                .push(deny_rule(text, pattern, file, "core"));
        }
    }
}

/// Returns the uses of a tool that the `core` list leaves out, if there are any.
fn uses_outside_core(tool: &Tool, core: &Value) -> Option<Pattern> {
    let is_listed = strings(core)
        .map(|entry| entry.split('(').next().unwrap_or(entry))
        .any(|name| tool.is_named(name));

    if !is_listed {
        Some(tool.every_use())
    } else if *tool == SHELL {
        unlisted_commands(core)
    } else {
        None
    }
}

/// Denies the shell commands that `tools.allowed` leaves out. To Gemini CLI, allowing some commands
/// means refusing the others.
fn apply_allowed(file: &SettingsFile, setup: &mut Setup) {
    if let Some(pattern) = unlisted_commands(&file.json["tools"]["allowed"]) {
        let text = "`tools.allowed`".to_owned();
        setup
            .permissions
            .push(deny_rule(text, pattern, file, "allowed"));
    }
}

/// Adds an ask rule for each tool in `tools.confirmationRequired`.
fn apply_confirmation_required(file: &SettingsFile, setup: &mut Setup) {
    for entry in strings(&file.json["tools"]["confirmationRequired"]) {
        // In this list, Gemini CLI knows only the shell tool by its class name.
        let tool = if SHELL.is_named(entry) {
            Some(&SHELL)
        } else {
            TOOLS.iter().find(|tool| tool.name == entry)
        };

        if let Some(tool) = tool {
            setup.permissions.push(Permission {
                text: format!("`tools.confirmationRequired: {entry}`"),
                pattern: tool.every_use(),
                asks: true,
                location: locate(&file.text, entry),
            });
        }
    }
}

/// Returns the pattern for the commands that a list leaves out, if it names the shell tool only
/// with a command, as in `run_shell_command(git)`.
fn unlisted_commands(list: &Value) -> Option<Pattern> {
    let mut listed = Vec::new();
    for entry in strings(list) {
        // The bare name allows every command.
        if SHELL.is_named(entry) {
            return None;
        }
        if let Some(unclosed) = entry.strip_suffix(')')
            && let Some((name, command)) = unclosed.split_once('(')
            && SHELL.is_named(name)
        {
            listed.push(command.to_owned());
        }
    }

    if listed.is_empty() {
        None
    } else {
        Some(Pattern::Unlisted(listed))
    }
}

/// Returns a deny rule that is located where `word` is first written in the file.
fn deny_rule(text: String, pattern: Pattern, file: &SettingsFile, word: &str) -> Permission {
    Permission {
        text,
        pattern,
        asks: false,
        location: locate(&file.text, word),
    }
}
