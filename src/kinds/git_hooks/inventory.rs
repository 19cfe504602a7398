//! The git hooks' part of the inventory: every hook that a file describes or that git has.

use std::path::Path;

use super::active::HookState;
use super::install::{Installation, read_if_file};
use super::sources::{self, Source};
use super::{COMMIT_MSG, PRE_COMMIT, PRE_PUSH};
use crate::drill::FailureMode;
use crate::host::checkout::Checkout;
use crate::results::inventory::{Item, ItemDefect, ItemKind};

/// The hooks that git runs in a developer's clone.
pub const ALL_HOOKS: [&str; 14] = [
    PRE_COMMIT,
    PRE_PUSH,
    COMMIT_MSG,
    "prepare-commit-msg",
    "pre-merge-commit",
    "pre-rebase",
    "pre-applypatch",
    "applypatch-msg",
    "post-applypatch",
    "post-commit",
    "post-checkout",
    "post-merge",
    "post-rewrite",
    "reference-transaction",
];

/// Returns the item for one hook in one file.
pub fn item(path: &str, hook: &str) -> Item {
    let bears_on: &[FailureMode] = match hook {
        PRE_COMMIT | PRE_PUSH => &[FailureMode::SecretExposure, FailureMode::VerifierTheater],
        COMMIT_MSG => &[FailureMode::ReviewBypassed],
        _ => &[],
    };
    let item =
        Item::file(ItemKind::GitHook, path, format!("the {hook} git hook")).bearing_on(bears_on);
    if bears_on.is_empty() {
        return item.not_exercised("only pre-commit, commit-msg and pre-push are drilled");
    }
    item
}

/// Returns the hooks that the repository describes, and any others that git has in this clone.
pub fn discover(checkout: &Checkout) -> Vec<Item> {
    let Ok(installation) = Installation::read(checkout) else {
        return Vec::new();
    };
    hooks_of(&installation, checkout)
        .into_iter()
        .map(|(_, item)| item)
        .collect()
}

/// Returns each hook's item, with the hook's name.
pub(super) fn hooks_of(
    installation: &Installation,
    checkout: &Checkout,
) -> Vec<(&'static str, Item)> {
    let top = &installation.top;
    let described = sources::find(&ALL_HOOKS, &|file| read_if_file(&top.join(file)));
    let mut hooks = Vec::new();
    for source in &described {
        let path = shown_path(&top.join(&source.file), checkout);
        hooks.push((
            source.hook,
            item(&path, source.hook).with_defect(defect(source, top)),
        ));
    }

    let active = &installation.active;
    if !active.is_local || active.is_generated_folder() {
        return hooks;
    }
    for hook in ALL_HOOKS {
        // Git LFS and hook managers install scripts that check nothing themselves.
        let is_handwritten = described.iter().all(|source| source.hook != hook)
            && active.state(hook) != HookState::Absent
            && !installation.commands(hook).is_empty()
            && !active.script(hook).contains("git lfs");
        if is_handwritten {
            hooks.push((
                hook,
                item(&shown_path(&active.folder.join(hook), checkout), hook),
            ));
        }
    }
    hooks
}

/// Returns a file's path from the project's root, or else from the top of the repository.
fn shown_path(file: &Path, checkout: &Checkout) -> String {
    let relative = file
        .strip_prefix(&checkout.root)
        .or(file.strip_prefix(checkout.top()));
    relative.unwrap_or(file).display().to_string()
}

/// Returns a defect if the file that describes a hook is empty or does not parse.
fn defect(source: &Source, top: &Path) -> Option<ItemDefect> {
    let file = &source.file;
    let text = read_if_file(&top.join(file))?;
    if text.trim().is_empty() {
        let why = format!(
            "{file} is empty, so the {} hook checks nothing",
            source.hook
        );
        return Some(ItemDefect::warning(why, "Restore it, or delete it."));
    }
    let error = sources::syntax_error(file, &text)?;
    let why = format!("{file} does not parse, so its hooks cannot run: {error}");
    Some(ItemDefect::failure(why, "Fix the file."))
}
