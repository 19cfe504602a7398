//! Finds the git hooks that the `git-hooks` kind does not know of: scripts in unusual folders, and
//! the configs of other managers.

use std::path::Path;

use super::file_name;
use crate::config::text::read_leniently;
use crate::kinds::git_hooks::inventory::{ALL_HOOKS, item};
use crate::results::inventory::Item;
use crate::text::pattern;

/// Returns an item for each such hook. `known` are those that the kind has found.
pub fn discover(root: &Path, files: &[&str], known: &[Item]) -> Vec<Item> {
    let mut items = Vec::new();
    for path in files {
        if known.iter().any(|item| item.path == *path) {
            continue;
        }
        let (hooks, reason) = if let Some(hook) = hook_that_script_is_named_for(path) {
            (
                vec![hook],
                "git does not look for hooks in its folder; set core.hooksPath, or install it in `setup`",
            )
        } else {
            (
                hooks_in_config(root, path),
                "firedrill does not know how to install it; do that in `setup`",
            )
        };
        for hook in hooks {
            let mut found = item(path, hook).not_exercised(reason);
            // Once git has this hook, such a file is most likely its source, or is called by it.
            if known.iter().any(|other| other.what == found.what) {
                found.bears_on.clear();
            }
            items.push(found);
        }
    }
    items
}

/// Returns the hook for a script such as `scripts/pre-commit` or `tools/pre-push.sh`.
fn hook_that_script_is_named_for(path: &str) -> Option<&'static str> {
    // husky generates one script for every hook there.
    if path.contains(".husky/_/") {
        return None;
    }
    let name = pattern!(r"\.(sh|bash|py|[cm]?js|ts|rb|ps1|hook)$").replace(file_name(path), "");
    // An agent's own hooks are often named for the git command that they look at.
    let is_agents_hook = pattern!(r"(^|/)\.(claude|codex|cursor|gemini)/").is_match(path);
    ALL_HOOKS
        .into_iter()
        .find(|hook| *hook == name && !is_agents_hook)
}

/// Returns the hooks that a manager's config sets up, or none if the file is no such config.
fn hooks_in_config(root: &Path, path: &str) -> Vec<&'static str> {
    let name = file_name(path);
    let is_manager_config = pattern!(
        r"^(\.overcommit\.yml|captainhook\.json|grumphp\.ya?ml(\.dist)?|\.?rusty-hook\.toml|hk\.pkl|\.?lefthook\.ya?ml|\.pre-commit-config\.ya?ml)$"
    )
    .is_match(name);
    let may_embed_hooks = pattern!(r"^(devenv\.nix|flake\.nix|composer\.json|mix\.exs|cog\.toml|(build|settings)\.gradle(\.kts)?)$").is_match(name);
    if !is_manager_config && !may_embed_hooks {
        return Vec::new();
    }

    // Comments are left out, because these files are often generated with examples in them.
    let text = read_leniently(&root.join(path));
    let text = pattern!(r"(?m)^\s*(#|//).*")
        .replace_all(&text, "")
        .to_lowercase();
    let sets_up_hooks = pattern!(r#"git[-_]?hooks|pre-commit[.-](hooks|check)|"pre-commit"\s*:"#);
    if may_embed_hooks && !sets_up_hooks.is_match(&text) {
        return Vec::new();
    }

    // Managers write `pre-push`, `pre_push` or `PrePush`.
    let letters = text.replace(['-', '_'], "");
    let mut hooks: Vec<&str> = ALL_HOOKS
        .into_iter()
        .filter(|hook| letters.contains(&hook.replace('-', "")))
        .collect();
    if hooks.is_empty() {
        hooks.push("pre-commit");
    }
    hooks
}
