//! The files that hold the hooks of Claude Code's plugins.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agents::origin::{Machine, Origin, Scope};
use crate::config::text::read_leniently;
use crate::glob::is_inner_path;

pub const MANIFEST: &str = ".claude-plugin/plugin.json";
const USUAL_FILE: &str = "hooks/hooks.json";

fn json_in(path: &Path) -> Value {
    serde_json::from_str(&read_leniently(path)).unwrap_or_default()
}

/// The project's own, if it is a plugin. A plugin need not have a manifest.
pub fn own(root: &Path) -> Vec<Origin> {
    let is_plugin = root.join(".claude-plugin").is_dir()
        || read_leniently(&root.join(USUAL_FILE)).contains("CLAUDE_PLUGIN_ROOT");
    let names = if is_plugin {
        hook_files(root)
    } else {
        Vec::new()
    };
    names
        .into_iter()
        .map(|name| Origin {
            name,
            scope: Scope::OwnPlugin,
        })
        .collect()
}

/// Those of the installed plugins that these settings files switch on.
pub fn installed(root: &Path, machine: &Machine, settings: &[Origin]) -> Vec<Origin> {
    let settings: Vec<Value> = settings
        .iter()
        .map(|origin| json_in(&root.join(&origin.name)))
        .collect();
    let settings: Vec<&Value> = settings
        .iter()
        .filter(|json| super::shapes::settings_flaw(json).is_none())
        .collect();
    let is_enabled = |name: &str| {
        settings
            .iter()
            .rev()
            .find_map(|json| json["enabledPlugins"][name].as_bool())
    };
    let list = json_in(&machine.user.join("plugins/installed_plugins.json"));
    let enabled = list["plugins"]
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, _)| is_enabled(name) == Some(true));
    let mut origins = Vec::new();
    for folder in enabled.filter_map(|(_, installs)| install_for(root, installs)) {
        let names = hook_files(&folder)
            .into_iter()
            .map(|name| folder.join(name).display().to_string());
        origins.extend(names.map(|name| Origin {
            name,
            scope: Scope::InstalledPlugin(folder.clone()),
        }));
    }
    origins
}

fn install_for(root: &Path, installs: &Value) -> Option<PathBuf> {
    let applies = |install: &&Value| {
        install["projectPath"]
            .as_str()
            .is_none_or(|project| Path::new(project) == root)
    };
    installs.as_array()?.iter().find(applies)?["installPath"]
        .as_str()
        .map(PathBuf::from)
}

/// The usual file, and those that the manifest names. The manifest is one itself if it has hooks, or cannot be read.
fn hook_files(folder: &Path) -> Vec<String> {
    let manifest = json_in(&folder.join(MANIFEST));
    let hooks = &manifest["hooks"];
    let named = hooks
        .as_array()
        .map_or(std::slice::from_ref(hooks), Vec::as_slice)
        .iter()
        .filter_map(Value::as_str);
    let mut names = Vec::from_iter(folder.join(USUAL_FILE).is_file().then_some(USUAL_FILE));
    for name in named
        .map(|name| name.trim_start_matches("./"))
        .filter(|name| is_inner_path(name))
    {
        names.extend((!names.contains(&name)).then_some(name));
    }
    names.extend(
        (hooks.is_object() || (manifest.is_null() && folder.join(MANIFEST).is_file()))
            .then_some(MANIFEST),
    );
    names.into_iter().map(str::to_owned).collect()
}

/// The folders of the plugins with hooks that the project offers as a marketplace.
pub fn offered(root: &Path) -> Vec<String> {
    let market = json_in(&root.join(".claude-plugin/marketplace.json"));
    let sources = market["plugins"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|plugin| plugin["source"].as_str());
    let folders = sources.map(|source| source.trim_start_matches("./").trim_end_matches('/'));
    folders
        .filter(|folder| is_inner_path(folder) && !hook_files(&root.join(folder)).is_empty())
        .map(str::to_owned)
        .collect()
}
