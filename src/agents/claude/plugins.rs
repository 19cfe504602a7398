//! Finding the files that hold the hooks of Claude Code's plugins.

use std::path::{Path, PathBuf};
use std::slice;

use serde_json::Value;

use super::shapes::settings_flaw;
use crate::agents::json::{entries, items};
use crate::agents::origin::{Machine, Origin, Scope};
use crate::config::text::read_leniently;
use crate::glob::is_inner_path;

/// A plugin's manifest, which may hold hooks or name the files that do.
pub const MANIFEST: &str = ".claude-plugin/plugin.json";
/// The file of hooks that Claude Code loads from a plugin without being told to.
const DEFAULT_HOOKS_FILE: &str = "hooks/hooks.json";

/// Returns the project's own hook files, if the project is a plugin.
pub fn files_of_project(root: &Path) -> Vec<Origin> {
    // A plugin need not have a manifest, so the variable that only plugins get is a sign too.
    let is_plugin = root.join(".claude-plugin").is_dir()
        || read_leniently(&root.join(DEFAULT_HOOKS_FILE)).contains("CLAUDE_PLUGIN_ROOT");
    if !is_plugin {
        return Vec::new();
    }

    hook_files(root)
        .into_iter()
        .map(|name| Origin {
            path: name,
            scope: Scope::OwnPlugin,
        })
        .collect()
}

/// Returns the hook files of the installed plugins that the `settings` files enable.
pub fn files_of_installed_plugins(
    root: &Path,
    machine: &Machine,
    settings: &[Origin],
) -> Vec<Origin> {
    let mut origins = Vec::new();
    for (_, folder) in installed(root, machine, settings) {
        for file in hook_files(&folder) {
            origins.push(Origin {
                path: folder.join(file).display().to_string(),
                scope: Scope::InstalledPlugin(folder.clone()),
            });
        }
    }
    origins
}

/// Returns the name and the folder of each installed plugin that the `settings` files enable.
pub fn installed(root: &Path, machine: &Machine, settings: &[Origin]) -> Vec<(String, PathBuf)> {
    // A file that Claude Code ignores neither enables nor disables a plugin.
    let valid_settings: Vec<Value> = settings
        .iter()
        .map(|origin| read_json(&root.join(&origin.path)))
        .filter(|json| settings_flaw(json).is_none())
        .collect();
    let installed = read_json(&machine.user.join("plugins/installed_plugins.json"));

    let mut plugins = Vec::new();
    for (plugin, installs) in entries(&installed["plugins"]) {
        if is_enabled(plugin, &valid_settings)
            && let Some(folder) = install_folder(root, installs)
        {
            plugins.push((plugin.clone(), folder));
        }
    }
    plugins
}

/// Whether the plugin in `folder` is there, and declares no hook, not even in a skill or a subagent.
pub fn has_no_hooks(folder: &Path) -> bool {
    let mut files = walkdir::WalkDir::new(folder)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "node_modules")
        .flatten();
    let declares_hooks = |path: &Path| {
        path.extension().is_some_and(|extension| extension == "md")
            && read_leniently(path).contains("\nhooks:")
    };
    folder.is_dir()
        && hook_files(folder).is_empty()
        && !files.any(|entry| declares_hooks(entry.path()))
}

/// Whether the last of the settings files to mention the plugin enables it.
fn is_enabled(plugin: &str, settings: &[Value]) -> bool {
    settings
        .iter()
        .rev()
        .find_map(|json| json["enabledPlugins"][plugin].as_bool())
        .unwrap_or(false)
}

/// Returns the folder of a plugin's first install that is for all projects or for this one.
fn install_folder(root: &Path, installs: &Value) -> Option<PathBuf> {
    let install = items(installs).find(|install| match install["projectPath"].as_str() {
        Some(project) => Path::new(project) == root,
        None => true,
    })?;
    install["installPath"].as_str().map(PathBuf::from)
}

/// Returns the files with the hooks of the plugin in `folder`, relative to that folder.
fn hook_files(folder: &Path) -> Vec<String> {
    let mut files = Vec::new();
    if folder.join(DEFAULT_HOOKS_FILE).is_file() {
        files.push(DEFAULT_HOOKS_FILE);
    }

    // The manifest's `hooks` may be one path, a list of paths, or the hooks themselves.
    let manifest = read_json(&folder.join(MANIFEST));
    let hooks = &manifest["hooks"];
    let paths = hooks
        .as_array()
        .map_or(slice::from_ref(hooks), Vec::as_slice);
    for path in paths.iter().filter_map(Value::as_str) {
        let path = path.trim_start_matches("./");
        if is_inner_path(path) && !files.contains(&path) {
            files.push(path);
        }
    }

    // A manifest that does not parse is listed too, so that it gets reported.
    let is_unreadable = manifest.is_null() && folder.join(MANIFEST).is_file();
    if hooks.is_object() || is_unreadable {
        files.push(MANIFEST);
    }
    files.into_iter().map(str::to_owned).collect()
}

/// Parses a JSON file. Returns null if it is missing or invalid.
fn read_json(path: &Path) -> Value {
    serde_json::from_str(&read_leniently(path)).unwrap_or_default()
}
