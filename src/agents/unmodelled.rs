//! Guardrails that we can see in a project, and have no model of.

use std::path::Path;

use super::origin::present;
use crate::config::text::read_leniently;

/// What it is, its files, and a word that such a file has when it guards something.
const KNOWN: [(&str, &[&str], &str); 10] = [
    ("Windsurf's hooks", &[".windsurf/hooks.json"], "pre_"),
    (
        "opencode's permissions",
        &[
            "opencode.json",
            "opencode.jsonc",
            ".opencode/opencode.json",
            ".opencode/opencode.jsonc",
        ],
        "\"permission\"",
    ),
    (
        "opencode's plugins",
        &[".opencode/plugin/*", ".opencode/plugins/*"],
        "tool.execute.before",
    ),
    ("Cline's hooks", &[".clinerules/hooks/PreToolUse"], ""),
    (
        "Factory Droid's hooks",
        &[".factory/settings.json", ".factory/hooks.json"],
        "PreToolUse",
    ),
    ("Cursor's permissions", &[".cursor/cli.json"], "\"deny\""),
    (
        "Gemini CLI's policies",
        &[".gemini/policies/*.toml"],
        "decision",
    ),
    (
        "a Gemini CLI extension's hooks",
        &["hooks/hooks.json"],
        "BeforeTool",
    ),
    (
        "Claude Code's sandbox",
        &[".claude/settings.json", ".claude/settings.local.json"],
        "\"sandbox\"",
    ),
    (
        "`PermissionRequest` hooks",
        &[
            ".claude/settings.json",
            ".claude/settings.local.json",
            ".codex/hooks.json",
        ],
        "\"PermissionRequest\"",
    ),
];

/// Each one's name, with its files.
pub fn find(root: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for (what, names, sign) in KNOWN {
        let mut files = present(root, names);
        files.retain(|name| read_leniently(&root.join(name)).contains(sign));
        found.extend((!files.is_empty()).then(|| format!("{what} ({})", files.join(", "))));
    }
    found
}
