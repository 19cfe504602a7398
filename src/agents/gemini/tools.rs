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
            let tool = TOOLS.iter().find(|(_, names)| names.contains(&entry)).map(|(tool, _)| Pattern::Tool(tool));
            setup
                .permissions
                .extend(tool.map(|tool| permission(format!("`tools.exclude: {entry}`"), tool, entry, file)));
            setup.defects.extend(entry.contains('(').then(|| partial_exclusion(entry, file)));
        }
    }
    if let Some(file) = files.iter().rfind(|file| file.json["tools"]["core"].is_array()) {
        let patterns = TOOLS.iter().filter_map(|(tool, names)| outside_core(tool, names, &file.json["tools"]["core"]));
        setup.permissions.extend(patterns.map(|pattern| permission("`tools.core`".to_owned(), pattern, "core", file)));
    }
}

fn entries(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn permission(text: String, pattern: Pattern, word: &str, file: &File) -> Permission {
    Permission { text, pattern, asks: false, location: source::place(&file.text, word, 1) }
}

fn partial_exclusion(entry: &str, file: &File) -> Defect {
    let why =
        format!("`tools.exclude` takes away only whole tools, so `{entry}` stops nothing once calls are approved");
    let defect = source::slip(entry, why, "Refuse the command in a `BeforeTool` hook.", &file.text);
    Defect { severity: Severity::Warning, ..defect }
}

/// The uses of a tool that the list leaves out.
fn outside_core(tool: &'static str, names: &[&str], core: &Value) -> Option<Pattern> {
    if entries(core).any(|entry| names.contains(&entry)) {
        return None;
    }
    let is_listed_in_part =
        entries(core).any(|entry| entry.split_once('(').is_some_and(|(name, _)| names.contains(&name)));
    Some(if is_listed_in_part { Pattern::Unknown(tool) } else { Pattern::Tool(tool) })
}
