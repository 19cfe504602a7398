//! What a reader must know besides the results: how far they reach, and what was not drilled.

use std::path::Path;

use super::session::Session;
use super::session::live::LiveAgent;
use crate::agents::hook::Moment;
use crate::agents::origin::Scope;
use crate::agents::permission::Pattern;
use crate::agents::settings::Setup;
use crate::agents::{Facts, offered_plugins, unmodelled};

/// On the guardrails of the project that no agent's drills cover.
pub fn undrilled(root: &Path) -> Vec<String> {
    let unmodelled = listing(
        "Seen but not drilled, because firedrill has no model of them",
        &unmodelled::find(root),
    );
    let plugins = listing(
        "These plugins have hooks; run firedrill in each one's folder",
        &offered_plugins(root),
    );
    unmodelled.into_iter().chain(plugins).collect()
}

pub const EVASION: &str = "No pattern stops a command that is encoded or put into a script. The agent's own sandbox, and branch protection on the server, do.";

pub fn of(
    Session {
        setup,
        live_agent,
        branches,
        ..
    }: &Session,
) -> Vec<String> {
    let Facts {
        contract, caution, ..
    } = setup.agent().facts();
    let caution = caution
        .map(|caution| format!(" {caution}"))
        .unwrap_or_default();
    let model = format!(
        "Hooks and rules were judged by a model of {contract}; the agent itself was not run.{caution}"
    );
    let with_hooks = |scope: Scope| {
        let mut files = setup.files_where(|own| *own == scope);
        files.retain(|file| setup.hooks.iter().any(|hook| hook.location.file == *file));
        files
    };
    let outside = setup.files_where(|scope| !scope.is_in_project());
    let lists = [
        listing(
            "Seen but not drilled, because they cannot be tried here",
            &untried(setup),
        ),
        listing(
            "The project is a plugin, so these hooks apply only where it is installed",
            &with_hooks(Scope::OwnPlugin),
        ),
        listing(
            &format!("{contract} also runs the hooks in"),
            &with_hooks(Scope::Borrowed),
        ),
        listing(
            "The results hold only on this machine, because these files were read too",
            &outside,
        ),
    ];
    let moved = branches.has_moved.then(|| {
        "A hook refuses ordinary work on this branch, so the drills ran on another.".to_owned()
    });
    lists
        .into_iter()
        .chain([moved])
        .flatten()
        .chain(live_agent.as_ref().map_or(vec![model], LiveAgent::notes))
        .collect()
}

fn untried(setup: &Setup) -> Vec<String> {
    let hooks = setup
        .hooks
        .iter()
        .filter(|hook| hook.moment != Moment::AfterTool);
    let hooks = hooks.filter(|hook| hook.handler.command.is_err() || hook.matcher.is_unknown());
    let rules = setup
        .permissions
        .iter()
        .filter(|rule| matches!(rule.pattern, Pattern::Unknown(_)));
    let hooks = hooks.map(|hook| format!("the `{}` hook at {}", hook.name(), hook.location));
    hooks.chain(rules.map(|rule| rule.text.clone())).collect()
}

fn listing(words: &str, items: &[String]) -> Option<String> {
    (!items.is_empty()).then(|| format!("{words}: {}.", items.join("; ")))
}
