//! Finds every guard that a project has, with or without a config, and runs nothing.
//!
//! Each kind of guardrail lists what it could drill. The modules here list the rest, which
//! firedrill can only name. Source files join the inventory later, when tests are drilled.

mod other_agents;
mod other_ci;
mod other_git_hooks;
mod reviewers;

use anyhow::Result;

use crate::config::Context;
use crate::kinds::{agent_hooks, ci_step, codeowners, gate, git_hooks, verifier};
use crate::results::inventory::{self, Item, ItemKind};
use crate::text::pattern;

/// Returns the project's guards. None counts as exercised yet, apart from the CI checks that
/// reading alone decides, and the reviewers whose prompt the config names.
pub fn discover(context: &Context) -> Result<Vec<Item>> {
    let checkout = &context.checkout;
    let root = &checkout.root;
    let files: Vec<&str> = checkout
        .files()?
        .iter()
        .map(String::as_str)
        .filter(|path| !is_sample_or_dependency(path))
        .collect();

    let git_hooks = git_hooks::inventory::discover(checkout);
    let other_git_hooks = other_git_hooks::discover(root, &files, &git_hooks);
    let lists = [
        agent_hooks::inventory::discover(context, &files),
        other_agents::discover(root, &files),
        git_hooks,
        other_git_hooks,
        ci_step::inventory::discover(checkout)?,
        other_ci::discover(root, &files),
        codeowners::discover(checkout),
        gate::discover(root),
        verifier::inventory::discover(checkout)?,
        reviewers::discover(context, &files),
    ];
    Ok(inventory::combine(lists.into_iter().flatten()))
}

/// Returns the name of the kind of guardrail that drills items of this sort, if there is one.
pub fn kind_that_drills(sort: ItemKind) -> Option<&'static str> {
    match sort {
        ItemKind::Hook | ItemKind::Rule | ItemKind::Tool => Some("agent-hooks"),
        ItemKind::GitHook => Some("git-hooks"),
        ItemKind::CiCheck => Some("ci-step"),
        ItemKind::Codeowners => Some("codeowners"),
        ItemKind::Gate => Some("gate"),
        ItemKind::Reviewer => Some("risk"),
        ItemKind::TestSuite | ItemKind::Source => Some("verifier"),
        ItemKind::Plugin | ItemKind::AgentSettings => None,
    }
}

/// Whether a file is in a folder whose guards are not the project's own.
fn is_sample_or_dependency(path: &str) -> bool {
    pattern!(r"(^|/)(node_modules|vendor|third[-_]?party|site-packages|_*fixtures_*|testdata)/")
        .is_match(path)
}

/// Returns the part of a path after its last slash.
fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
