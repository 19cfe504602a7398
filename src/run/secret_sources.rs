//! Reads the files in which a project and its agents keep secrets, so that their values are masked.
//!
//! To *learn* a secret is to remember its value, which is then masked in all output for the rest of
//! the process.
//!
//! A file that cannot be read or parsed is no error here. The guardrail that needs it says so.

use std::collections::VecDeque;
use std::fs;
use std::path::Path;

use itertools::Itertools;

use crate::agents::origin::{self, Machine};
use crate::agents::settings::Setup;
use crate::agents::{AgentName, dotenv};
use crate::config::text::read_leniently;
use crate::host::files::DEPENDENCY_FOLDERS;
use crate::host::secrets::{self, file_names};
use crate::mutate::Language;

/// The search for files goes shallowest first, and stops after this many entries, because firedrill
/// may have been started in something as large as a home folder.
const MAX_ENTRIES: usize = 200_000;

/// How much source is searched for secrets at the start, the shallowest files first.
const SOURCE_BUDGET_BYTES: usize = 1 << 20;

/// The lists of MCP servers, which hold `env` and `headers` as the agents' settings do.
const MCP_FILES: [&str; 3] = [".mcp.json", "mcp.json", "mcp-config.json"];

/// Folders that are not searched, besides those of dependencies.
const SKIPPED_FOLDERS: [&str; 4] = [".git", ".cache", ".tox", "site-packages"];

/// The login files in the home folder that have lines of the form `name=value`.
const HOME_ENV_FILES: [&str; 3] = [".npmrc", ".pypirc", ".aws/credentials"];

/// The login files in the home folder that have some other format.
const HOME_SETTINGS_FILES: [&str; 3] = [
    ".git-credentials",
    ".cargo/credentials.toml",
    ".config/gh/hosts.yml",
];

/// How far to search for secrets.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// The folder's own files and the project's agent settings, for commands that a loop calls at
    /// each step.
    Folder,
    /// The whole repository, and the user's agent settings.
    Project,
}

/// Learns the secrets of the project at `root`, and of the agents that work in it.
pub fn learn(root: &Path, depth: Depth) {
    let Ok(root) = root.canonicalize() else {
        return;
    };
    let top = match depth {
        Depth::Folder => &root,
        Depth::Project => root
            .ancestors()
            .find(|folder| folder.join(".git").exists())
            .unwrap_or(&root),
    };

    let mut files = list_files(top, depth);
    for file in &files {
        learn_file(&top.join(file), file);
    }
    if depth == Depth::Project {
        learn_sources(top, &files);
        learn_home_files();
    }
    for &agent in AgentName::ALL {
        learn_agent(agent, &root, depth);
    }

    // A weak password may also be the name of a file or of the project, which must stay readable.
    if let Some(project_name) = root.file_name() {
        files.push(project_name.to_string_lossy().into_owned());
    }
    secrets::allow_file_names(files.iter().map(String::as_str));
}

/// Returns the files below `top`, relative to it and shallowest first, whether git ignores them or
/// not. Dependencies and caches are left out.
fn list_files(top: &Path, depth: Depth) -> Vec<String> {
    let mut files = Vec::new();
    let mut folders = VecDeque::from([String::new()]);
    let mut entries_seen = 0;
    while let Some(folder) = folders.pop_front()
        && entries_seen < MAX_ENTRIES
    {
        let Ok(entries) = fs::read_dir(top.join(&folder)) else {
            continue;
        };
        for entry in entries.flatten() {
            entries_seen += 1;
            let name = entry.file_name().to_string_lossy().into_owned();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                files.push(format!("{folder}{name}"));
            } else if depth == Depth::Project && !is_skipped_folder(&name) {
                folders.push_back(format!("{folder}{name}/"));
            }
        }
    }
    files
}

fn is_skipped_folder(name: &str) -> bool {
    DEPENDENCY_FOLDERS.contains(&name) || SKIPPED_FOLDERS.contains(&name)
}

/// Learns the secrets in a file if its name, from the top of the project, says that it may hold
/// secrets.
fn learn_file(path: &Path, name: &str) {
    if file_names::is_env_file(name) {
        learn_env_file(path, name);
    } else if file_names::is_secret_file(name) {
        learn_single_value(path, name);
        learn_settings_file(path);
    } else if file_names::is_settings_file(name) {
        secrets::learn_source(&read_leniently(path));
    }
}

/// Learns the logins that tools keep in files in the home folder. Commands can read them, and so
/// print them.
fn learn_home_files() {
    let Some(home) = std::env::home_dir() else {
        return;
    };
    for name in HOME_ENV_FILES {
        learn_env_file(&home.join(name), name);
    }
    for name in HOME_SETTINGS_FILES {
        learn_settings_file(&home.join(name));
    }
    learn_netrc(&home.join(".netrc"));
}

/// Learns the passwords in a `.netrc` file, where each follows the word `password`.
fn learn_netrc(path: &Path) {
    let text = read_leniently(path);
    for (word, next_word) in text.split_whitespace().tuple_windows() {
        if word == "password" {
            secrets::learn_variable("password", next_word);
        }
    }
}

/// Learns the secrets in source files until the budget is used up. A test may print a secret from
/// any of them.
fn learn_sources(top: &Path, files: &[String]) {
    let mut budget = SOURCE_BUDGET_BYTES;
    for file in files
        .iter()
        .filter(|file| Language::by_extension(file).is_some())
    {
        let source = read_leniently(&top.join(file));
        let Some(remaining) = budget.checked_sub(source.len()) else {
            return;
        };
        budget = remaining;
        secrets::learn_source(&source);
    }
}

/// Learns the secrets in a file of `NAME=value` lines, such as `.env`.
fn learn_env_file(path: &Path, name: &str) {
    let text = read_leniently(path);
    for (variable, value) in dotenv::possible_values(&text) {
        // A template's values are placeholders, unless someone pasted a real one in.
        if file_names::is_template(name) {
            secrets::learn_source(&value);
        } else {
            secrets::learn_variable(&variable, &value);
        }
    }
}

/// Learns a file's content as a secret if it is one word, as in a password file.
fn learn_single_value(path: &Path, name: &str) {
    let text = read_leniently(path);
    if let [value] = text.split_whitespace().collect::<Vec<_>>()[..] {
        // The value has no variable's name to be judged by, so the file's name decides on one.
        let variable = if file_names::is_named_for_its_secret(name) {
            "password"
        } else {
            "secret"
        };
        secrets::learn_variable(variable, value);
    }
}

/// Learns the secrets in a file. It reads JSON or TOML as a tree of settings, and any other text as
/// source.
fn learn_settings_file(path: &Path) {
    let text = read_leniently(path);
    let settings = match path.extension().and_then(|extension| extension.to_str()) {
        Some("toml") => toml::from_str(&text).ok(),
        Some("json") => jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok(),
        _ => None,
    };
    match settings {
        Some(settings) => secrets::learn_settings(&settings),
        None => secrets::learn_source(&text),
    }
}

/// Learns the secrets in one agent's settings in the project. With [`Depth::Project`], it also
/// reads the user's own settings for that agent, and the scripts of the project's hooks.
fn learn_agent(agent: AgentName, root: &Path, depth: Depth) {
    let facts = agent.model().facts();
    let machine = Machine::current(facts);
    let machine = if depth == Depth::Project {
        Some(&machine)
    } else {
        None
    };
    for origin in origin::find(facts, root, machine) {
        learn_settings_file(&root.join(origin.path));
    }

    let Some(machine) = machine else { return };
    for name in MCP_FILES {
        learn_settings_file(&machine.user.join(name));
    }
    learn_env_file(&machine.user.join(".env"), ".env");
    if agent == AgentName::Claude {
        // Claude Code keeps the user's MCP servers beside its folder, in `~/.claude.json`.
        learn_settings_file(&machine.user.with_extension("json"));
    }
    for hook in Setup::read(agent, root, None).hooks {
        secrets::learn_source(&hook.script(root).unwrap_or_default());
    }
}
