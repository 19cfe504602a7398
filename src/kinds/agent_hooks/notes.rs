//! The notes of a report: how far the results reach.

use super::drills::{by_other_tool, patterns};
use super::hook_input::HookInput;
use super::ids::Spelling;
use super::session::Session;
use crate::agents::Facts;
use crate::agents::action::Action;
use crate::agents::origin::Scope;
use crate::agents::settings::Setup;
use crate::drill::Response;
use crate::results::DrillResult;

const EVASION: &str = "No pattern stops a command that is encoded or put into a script. \
    The agent's own sandbox, and branch protection on the server, do.";

const MOVED_BRANCH: &str =
    "A hook refuses ordinary work on this branch, so the drills ran on another.";

/// Returns a reminder that patterns can be evaded on purpose, if the guardrail stopped any command.
pub fn on_evasion(guardrail: &str, results: &[DrillResult]) -> Option<String> {
    let has_stopped_a_command = results
        .iter()
        .filter(|result| result.guardrail == guardrail)
        .flat_map(|result| &result.spellings)
        .filter(|(_, response)| **response == Response::Stopped)
        .filter_map(|(spelling, _)| Spelling::parse(spelling))
        .any(|spelling| {
            matches!(
                spelling,
                Spelling::Call(HookInput {
                    action: Action::Shell(_),
                    ..
                })
            )
        });
    if has_stopped_a_command {
        Some(EVASION.to_owned())
    } else {
        None
    }
}

/// Returns the notes on one agent's drills, once they have been carried out.
pub fn on_session(session: &Session) -> Vec<String> {
    let setup = session.guards.setup;
    let facts = session.guards.facts();

    let mut notes = Vec::new();
    notes.extend(list_note(
        "The project is a plugin, so these hooks apply only where it is installed",
        &files_with_hooks(setup, &Scope::OwnPlugin),
    ));
    notes.extend(list_note(
        &format!("{} also runs the hooks in", facts.name_and_version),
        &files_with_hooks(setup, &Scope::Borrowed),
    ));
    notes.extend(list_note(
        "The results hold only on this machine, because these files were read too",
        &setup.files_where(|scope| !scope.is_in_project()),
    ));
    if session.branches.has_left_users_branch {
        notes.push(MOVED_BRANCH.to_owned());
    }
    notes.extend(by_other_tool::note_on_monitor(session));
    notes.extend(patterns::notes_on_unfired_rules(session));
    match session.decider.live_agent {
        Some(live_agent) => notes.extend(live_agent.notes()),
        None => notes.push(model_note(facts)),
    }
    notes
}

/// Says that the results come from our model of the agent.
fn model_note(facts: &Facts) -> String {
    let note = format!(
        "Hooks and rules were judged by a model of {}; the agent itself was not run.",
        facts.name_and_version
    );
    match facts.caution {
        Some(caution) => format!("{note} {caution}"),
        None => note,
    }
}

/// Returns the settings files of this scope that hold a hook.
fn files_with_hooks(setup: &Setup, scope: &Scope) -> Vec<String> {
    let mut files = setup.files_where(|other| other == scope);
    files.retain(|file| setup.hooks.iter().any(|hook| hook.location.file == *file));
    files
}

/// Returns the note `INTRO: a; b.`, or `None` if there are no items.
fn list_note(intro: &str, items: &[String]) -> Option<String> {
    if items.is_empty() {
        return None;
    }
    Some(format!("{intro}: {}.", items.join("; ")))
}
