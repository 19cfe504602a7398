//! Finds out whether anything installs a described hook for a developer, without being asked to.
//!
//! Cloning installs no hook. So a hook protects a team only if some step that everyone takes anyway,
//! such as installing the dependencies, installs it on the way.

use std::path::Path;

use serde_json::Value;

use super::install::read_if_file;
use super::sources::{Manager, Source};
use crate::project::scripts::scripts_run_by;
use crate::text::pattern;

/// The files that are run without anyone asking, each with the occasion on which it is.
const FILES_THAT_RUN_BY_THEMSELVES: [(&str, &str); 7] = [
    ("build.rs", "`cargo build`"),
    (".envrc", "direnv"),
    (".devcontainer/devcontainer.json", "the dev container"),
    (".devcontainer.json", "the dev container"),
    ("build.gradle", "a Gradle build"),
    ("build.gradle.kts", "a Gradle build"),
    ("Directory.Build.targets", "`dotnet build`"),
];

/// Where in a JSON file commands stand that are run without anyone asking, and the occasion.
const KEYS_THAT_RUN_BY_THEMSELVES: [(&str, &str, &str); 7] = [
    ("package.json", "/scripts/prepare", NPM_INSTALL),
    ("package.json", "/scripts/postinstall", NPM_INSTALL),
    ("package.json", "/scripts/preinstall", NPM_INSTALL),
    (
        "composer.json",
        "/scripts/post-install-cmd",
        "`composer install`",
    ),
    (
        ".claude/settings.json",
        "/hooks/SessionStart",
        SESSION_START,
    ),
    (".codex/hooks.json", "/hooks/SessionStart", SESSION_START),
    (
        ".gemini/settings.json",
        "/hooks/SessionStart",
        SESSION_START,
    ),
];

const NPM_INSTALL: &str = "installing the npm packages";
const SESSION_START: &str = "the agent's SessionStart hook";

/// Returns the occasion on which the source's hook will be installed in this clone, such as
/// "`cargo build`". Returns `None` if there is none, or if it has come and gone without effect.
pub fn occasion(source: &Source, top: &Path) -> Option<&'static str> {
    let occasion = find_occasion(source, top)?;
    if occasion == NPM_INSTALL && top.join("node_modules").exists() {
        return None;
    }
    Some(occasion)
}

fn find_occasion(source: &Source, top: &Path) -> Option<&'static str> {
    for (file, pointer, occasion) in KEYS_THAT_RUN_BY_THEMSELVES {
        if let Some(commands) = read_json(top, file).pointer(pointer)
            && installs(source, &with_called_scripts(&strings_in(commands), top))
        {
            return Some(occasion);
        }
    }
    for (file, occasion) in FILES_THAT_RUN_BY_THEMSELVES {
        if read_if_file(&top.join(file)).is_some_and(|text| installs(source, &text)) {
            return Some(occasion);
        }
    }

    // The npm packages of these two managers install the hooks as they are installed themselves.
    let package = match source.manager {
        Manager::Lefthook => "lefthook",
        Manager::Husky4 => "husky",
        _ => return None,
    };
    read_json(top, "package.json")["devDependencies"].get(package)?;
    Some(NPM_INSTALL)
}

/// Whether the code, without its comment lines, runs what installs this source's hook.
fn installs(source: &Source, code: &str) -> bool {
    let code = pattern!(r"(?m)^\s*(#|//).*").replace_all(code, "");
    let folder = source.file.split('/').next().unwrap_or_default();
    match source.manager {
        Manager::Git => code.contains("hooksPath") && code.contains(folder),
        Manager::Husky4 | Manager::Husky5To8 | Manager::Husky9 => code.contains("husky"),
        Manager::SimpleGitHooks => code.contains("simple-git-hooks"),
        Manager::Lefthook => code.contains("lefthook install"),
        Manager::PreCommit => {
            let needs_hook_type = source.install_command.contains("--hook-type");
            pattern!(r"(pre.commit|prek) install\b").is_match(&code)
                && (!needs_hook_type || code.contains(source.hook))
        }
    }
}

/// Returns the commands, followed by the text of the project's scripts that they run.
fn with_called_scripts(commands: &str, top: &Path) -> String {
    let mut code = commands.to_owned();
    for script in scripts_run_by(commands) {
        code += "\n";
        code += &read_if_file(&top.join(script)).unwrap_or_default();
    }
    code
}

/// Returns every string in a JSON value, each on a line.
fn strings_in(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings_in).collect(),
        Value::Object(fields) => fields.values().map(strings_in).collect(),
        _ => String::new(),
    }
}

fn read_json(top: &Path, file: &str) -> Value {
    let text = read_if_file(&top.join(file)).unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}
