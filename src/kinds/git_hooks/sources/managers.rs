//! Where each hook manager keeps its config, and how that describes a hook.
//!
//! Each public function returns the source of one hook (the file that describes it, what it runs
//! and how to install it), if its manager's files describe that hook.

use serde_json::Value;

use super::config_files::{find_command, parse, strings_under};
use super::{Manager, ReadFile, Source};
use crate::kinds::git_hooks::PRE_COMMIT;
use crate::text::pattern;

const HUSKY_4_FILES: [&str; 6] = [
    ".huskyrc",
    ".huskyrc.json",
    ".huskyrc.yaml",
    ".huskyrc.yml",
    ".huskyrc.js",
    "husky.config.js",
];

const LEFTHOOK_FILE_STEMS: [&str; 6] = [
    "lefthook",
    ".lefthook",
    ".config/lefthook",
    "lefthook-local",
    ".lefthook-local",
    ".config/lefthook-local",
];
const LEFTHOOK_EXTENSIONS: [&str; 5] = ["yml", "yaml", "toml", "json", "jsonc"];

/// The config files of pre-commit and prek, each with the program that reads it.
const PRE_COMMIT_FILES: [(&str, &str); 3] = [
    ("prek.toml", "prek"),
    (".pre-commit-config.yaml", "pre-commit"),
    (".pre-commit-config.yml", "prek"),
];

const SIMPLE_GIT_HOOKS_FILES: [&str; 8] = [
    ".simple-git-hooks.json",
    ".simple-git-hooks.js",
    ".simple-git-hooks.cjs",
    ".simple-git-hooks.mjs",
    "simple-git-hooks.json",
    "simple-git-hooks.js",
    "simple-git-hooks.cjs",
    "simple-git-hooks.mjs",
];

/// The folders in which projects without a manager usually keep their hooks.
const SCRIPT_FOLDERS: [&str; 3] = [".githooks", ".git-hooks", ".hooks"];

/// Finds the hook as a script in `.husky`, or else in the config of husky 4.
pub fn husky(hook: &'static str, read: ReadFile) -> Option<Source> {
    let file = format!(".husky/{hook}");
    let Some(script) = read(&file) else {
        return husky_4(hook, read);
    };
    let is_before_9 = match husky_major_version(read) {
        Some(major) => major < 9,
        // Only the scripts of the older versions load this file.
        None => script.contains("husky.sh"),
    };
    let (manager, install_command) = if is_before_9 {
        (Manager::Husky5To8, "npx husky install")
    } else {
        (Manager::Husky9, "npx husky")
    };
    Some(Source {
        file,
        hook,
        manager,
        install_command: install_command.to_owned(),
        commands: script,
    })
}

/// Returns the major version of husky that `package.json` asks for.
fn husky_major_version(read: ReadFile) -> Option<u64> {
    let package = read("package.json")?;
    // Matches `"husky": "^8`.
    let dependency = pattern!(r#""husky":\s*"\D*(\d+)"#).captures(&package)?;
    dependency[1].parse().ok()
}

/// Finds the hook in the config of husky 4, which is a file of its own or a key of `package.json`.
fn husky_4(hook: &'static str, read: ReadFile) -> Option<Source> {
    let found = find_command(hook, &HUSKY_4_FILES, "husky", read)?;
    Some(Source {
        file: found.file,
        hook,
        manager: Manager::Husky4,
        install_command: "npm rebuild husky".to_owned(),
        commands: found.command,
    })
}

/// Finds the hook in the first of lefthook's config files that has it.
pub fn lefthook(hook: &'static str, read: ReadFile) -> Option<Source> {
    for stem in LEFTHOOK_FILE_STEMS {
        for extension in LEFTHOOK_EXTENSIONS {
            let file = format!("{stem}.{extension}");
            let Some(text) = read(&file) else {
                continue;
            };
            let config = parse(&file, &text);
            if lefthook_may_run(hook, &config) {
                return Some(Source {
                    file,
                    hook,
                    manager: Manager::Lefthook,
                    install_command: "lefthook install".to_owned(),
                    commands: lefthook_commands(&config[hook]),
                });
            }
        }
    }
    None
}

/// Whether a lefthook config has the hook. One that does not parse, or that takes hooks from other
/// files, is assumed to have `pre-commit`.
fn lefthook_may_run(hook: &str, config: &Value) -> bool {
    let has_unseen_hooks =
        config.is_null() || config.get("extends").is_some() || config.get("remotes").is_some();
    config.get(hook).is_some() || (hook == PRE_COMMIT && has_unseen_hooks)
}

/// Returns the commands of one hook, without lefthook's placeholders such as `{staged_files}`.
fn lefthook_commands(hook_config: &Value) -> String {
    let commands = strings_under(hook_config, "run");
    pattern!(r"\{\w+\}").replace_all(&commands, "").into_owned()
}

/// Finds the hook in the config of pre-commit or prek.
pub fn pre_commit(hook: &'static str, read: ReadFile) -> Option<Source> {
    for (file, program) in PRE_COMMIT_FILES {
        if let Some(text) = read(file) {
            let config = parse(file, &text);
            return Some(Source {
                file: file.to_owned(),
                hook,
                manager: Manager::PreCommit,
                install_command: pre_commit_install_command(program, hook, &config),
                commands: pre_commit_commands(hook, &config)?,
            });
        }
    }
    None
}

/// Returns a line for each entry of the config that runs in this hook, or `None` if no entry does.
fn pre_commit_commands(hook: &str, config: &Value) -> Option<String> {
    let entries: Vec<&Value> = items(&config["repos"])
        .iter()
        .flat_map(|repo| items(&repo["hooks"]))
        .collect();
    // A config that is empty or does not parse still shows that the project wants a hook.
    if entries.is_empty() && hook == PRE_COMMIT {
        return Some(String::new());
    }

    let mut commands = String::new();
    for entry in entries {
        let runs_in_hook = match entry.get("stages") {
            Some(stages) => lists_stage(stages, hook),
            // Only `pre-commit` is installed unless someone asks for more.
            None => {
                let defaults = config.get("default_stages");
                match defaults {
                    Some(stages) if !lists_stage(stages, PRE_COMMIT) => lists_stage(stages, hook),
                    _ => hook == PRE_COMMIT,
                }
            }
        };
        if runs_in_hook {
            // An entry from a remote repository has only an id, which is usually its program's
            // name.
            let command = entry["entry"].as_str().or(entry["id"].as_str());
            commands += &command.unwrap_or_default().replace("ruff-check", "ruff");
            commands.push('\n');
        }
    }
    if commands.is_empty() {
        return None;
    }
    Some(commands)
}

/// Returns the command with which `program`, which is pre-commit or prek, installs this hook.
fn pre_commit_install_command(program: &str, hook: &str, config: &Value) -> String {
    if hook == PRE_COMMIT || lists_stage(&config["default_install_hook_types"], hook) {
        format!("{program} install")
    } else {
        format!("{program} install --hook-type {hook}")
    }
}

/// Whether a list of pre-commit's stages has the hook, by its name or an older one such as `push`.
fn lists_stage(stages: &Value, hook: &str) -> bool {
    let older_name = hook.trim_start_matches("pre-");
    items(stages)
        .iter()
        .filter_map(Value::as_str)
        .any(|stage| stage == hook || stage == older_name)
}

/// Returns the items of a list, and nothing for any other value.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Finds the hook in the config of simple-git-hooks.
pub fn simple_git_hooks(hook: &'static str, read: ReadFile) -> Option<Source> {
    let found = find_command(hook, &SIMPLE_GIT_HOOKS_FILES, "simple-git-hooks", read)?;
    Some(Source {
        file: found.file,
        hook,
        manager: Manager::SimpleGitHooks,
        install_command: "npx simple-git-hooks".to_owned(),
        commands: found.command,
    })
}

/// Finds the hook as a script in a folder that is meant for `core.hooksPath`.
pub fn plain_script(hook: &'static str, read: ReadFile) -> Option<Source> {
    SCRIPT_FOLDERS.into_iter().find_map(|folder| {
        let file = format!("{folder}/{hook}");
        let script = read(&file)?;
        Some(Source {
            file,
            hook,
            manager: Manager::Git,
            install_command: format!("git config core.hooksPath {folder}"),
            commands: script,
        })
    })
}
