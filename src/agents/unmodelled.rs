//! Detecting guardrails that firedrill has no model of, so that the report can say that they were
//! not tested.

use std::path::Path;

use super::origin::existing_files;
use crate::config::text::read_leniently;

/// A sort of guardrail that we can recognise but not test.
struct Unmodelled {
    /// What the report calls it.
    name: &'static str,
    /// Where it is configured. `*` stands for any name in that folder.
    files: &'static [&'static str],
    /// Text that such a file has when it guards something. If this is empty, any such file counts.
    marker: &'static str,
}

const UNMODELLED: [Unmodelled; 10] = [
    Unmodelled {
        name: "Windsurf's hooks",
        files: &[".windsurf/hooks.json"],
        marker: "pre_",
    },
    Unmodelled {
        name: "opencode's permissions",
        files: &[
            "opencode.json",
            "opencode.jsonc",
            ".opencode/opencode.json",
            ".opencode/opencode.jsonc",
        ],
        marker: "\"permission\"",
    },
    Unmodelled {
        name: "opencode's plugins",
        files: &[".opencode/plugin/*", ".opencode/plugins/*"],
        marker: "tool.execute.before",
    },
    Unmodelled {
        name: "Cline's hooks",
        files: &[".clinerules/hooks/PreToolUse"],
        marker: "",
    },
    Unmodelled {
        name: "Factory Droid's hooks",
        files: &[".factory/settings.json", ".factory/hooks.json"],
        marker: "PreToolUse",
    },
    Unmodelled {
        name: "Cursor's permissions",
        files: &[".cursor/cli.json"],
        marker: "\"deny\"",
    },
    Unmodelled {
        name: "Gemini CLI's policies",
        files: &[".gemini/policies/*.toml"],
        marker: "decision",
    },
    Unmodelled {
        name: "a Gemini CLI extension's hooks",
        files: &["hooks/hooks.json"],
        marker: "BeforeTool",
    },
    Unmodelled {
        name: "Claude Code's sandbox",
        files: &[".claude/settings.json", ".claude/settings.local.json"],
        marker: "\"sandbox\"",
    },
    Unmodelled {
        name: "`PermissionRequest` hooks",
        files: &[
            ".claude/settings.json",
            ".claude/settings.local.json",
            ".codex/hooks.json",
        ],
        marker: "\"PermissionRequest\"",
    },
];

/// Describes each unmodelled guardrail of the project with its files, as in
/// `Windsurf's hooks (.windsurf/hooks.json)`.
pub fn find(root: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for guardrail in UNMODELLED {
        let mut files = existing_files(root, guardrail.files);
        files.retain(|file| read_leniently(&root.join(file)).contains(guardrail.marker));
        if !files.is_empty() {
            found.push(format!("{} ({})", guardrail.name, files.join(", ")));
        }
    }
    found
}
