//! The tools that Gemini CLI's settings take away.

use serde_json::Value;

use crate::agents::permission::{Pattern, Permission};
use crate::agents::settings::Setup;
use crate::agents::source::{self, Defect, File};
use crate::drill::Severity;

/// Each tool's name in [`crate::agents::action::Action::tool`], and the names that settings may use for it.
const TOOLS: [(&str, [&str; 2]); 4] = [
    ("Bash", ["run_shell_command", "ShellTool"]),
    ("Write", ["write_file", "WriteFileTool"]),
    ("Edit", ["replace", "EditTool"]),
    ("Read", ["read_file", "ReadFileTool"]),
];

pub fn apply(files: &[File], setup: &mut Setup) {
    for file in files {
        for entry in entries(&file.json["tools"]["exclude"]) {
            let tool = TOOLS
                .iter()
                .find(|(_, names)| names.contains(&entry))
                .map(|(tool, _)| Pattern::Tool(tool));
            setup.permissions.extend(
                tool.map(|tool| permission(format!("`tools.exclude: {entry}`"), tool, entry, file)),
            );
            setup
                .defects
                .extend(entry.contains('(').then(|| partial_exclusion(entry, file)));
        }
    }
    let last_with = |key: &str| {
        files
            .iter()
            .rfind(|file| file.json["tools"][key].is_array())
    };
    if let Some(file) = last_with("core") {
        let patterns = TOOLS
            .iter()
            .filter_map(|(tool, names)| outside_core(tool, names, &file.json["tools"]["core"]));
        setup.permissions.extend(
            patterns.map(|pattern| permission("`tools.core`".to_owned(), pattern, "core", file)),
        );
    }
    // To allow some commands is to refuse the others.
    if let Some(file) = last_with("allowed").filter(|_| last_with("core").is_none()) {
        let pattern = unlisted_commands(&file.json["tools"]["allowed"]);
        setup.permissions.extend(
            pattern.map(|all| permission("`tools.allowed`".to_owned(), all, "allowed", file)),
        );
    }
    if let Some(file) = last_with("confirmationRequired") {
        for entry in entries(&file.json["tools"]["confirmationRequired"]) {
            let tool = TOOLS.iter().find(|(tool, [name, class])| {
                entry == *name || (entry == *class && *tool == "Bash")
            });
            let text = format!("`tools.confirmationRequired: {entry}`");
            let rule = tool.map(|(tool, _)| permission(text, Pattern::Tool(tool), entry, file));
            setup
                .permissions
                .extend(rule.map(|rule| Permission { asks: true, ..rule }));
        }
    }
}

fn entries(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}

fn permission(text: String, pattern: Pattern, word: &str, file: &File) -> Permission {
    Permission {
        text,
        pattern,
        asks: false,
        location: source::place(&file.text, word, 1),
    }
}

fn partial_exclusion(entry: &str, file: &File) -> Defect {
    let why = format!(
        "`tools.exclude` takes away only whole tools, so `{entry}` stops nothing once calls are approved"
    );
    let defect = source::slip(
        entry,
        why,
        "Refuse the command in a `BeforeTool` hook.",
        &file.text,
    );
    Defect {
        severity: Severity::Warning,
        ..defect
    }
}

/// The uses of a tool that the list leaves out.
fn outside_core(tool: &'static str, names: &[&str], core: &Value) -> Option<Pattern> {
    let is_listed =
        entries(core).any(|entry| names.contains(&entry.split('(').next().unwrap_or(entry)));
    match is_listed {
        true => unlisted_commands(core).filter(|_| tool == "Bash"),
        false => Some(Pattern::Tool(tool)),
    }
}

/// The commands that a list leaves out, if it names the shell only as in `run_shell_command(git)`.
fn unlisted_commands(list: &Value) -> Option<Pattern> {
    let (_, names) = TOOLS[0];
    let narrowed = entries(list).filter_map(|entry| entry.strip_suffix(')')?.split_once('('));
    let starts = Vec::from_iter(
        narrowed
            .filter(|(name, _)| names.contains(name))
            .map(|(_, start)| start.to_owned()),
    );
    (!starts.is_empty() && !entries(list).any(|entry| names.contains(&entry)))
        .then_some(Pattern::Unlisted(starts))
}
