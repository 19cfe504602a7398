//! What a report says about the sandbox: whether it kept a guardrail from working, and which grants
//! were in force.
//!
//! A *grant* is something outside the sandbox that a command may reach.

use std::collections::BTreeMap;

use super::Selection;
use crate::config::Entry;
use crate::drill::Drill;
use crate::host::sandbox::{self, Sandbox, SandboxMode};
use crate::kinds::{Guardrail, Kind};
use crate::results::provenance::Provenance;
use crate::results::{Recorder, SandboxProblem};

/// Records how the sandbox affected a guardrail that has just been drilled.
///
/// If there was no sandbox, or the guardrail could not work in it, the sandbox gets the blame and
/// not the guardrail. If only some of its drills did not pass, a note says what was blocked.
pub(super) fn record_interference(
    entry: &Entry,
    guardrail: &dyn Guardrail,
    kind: &Kind,
    recorder: &mut Recorder,
) {
    let Some(history) = entry.sandbox().map(|sandbox| sandbox.history()) else {
        return;
    };
    let name = &entry.name;
    let drill = Drill::new(
        name,
        "sandbox",
        kind.failure_mode,
        "Its commands can run in the sandbox",
    )
    .general();
    if let Some(no_sandbox) = history.no_sandbox {
        let sandbox_problem = SandboxProblem {
            cause: "there is no sandbox".to_owned(),
            headline: format!(
                "None of your commands was run, because there is no sandbox here: {}",
                no_sandbox.reason
            ),
            fix: no_sandbox.remedy().to_owned(),
        };
        recorder.blame_sandbox(&drill, &sandbox_problem);
        return;
    }

    let blocked = guardrail.unexplained_blocks(history.blocked);
    if blocked.is_empty() {
        return;
    }
    if recorder.has_only_command_misses(name) {
        let sandbox_problem = SandboxProblem {
            cause: format!("{name}: the sandbox is in its way"),
            headline: format!("{name} did not work, and the sandbox had kept it from {blocked}"),
            fix: blocked.advice(),
        };
        recorder.blame_sandbox(&drill, &sandbox_problem);
    } else if recorder.has_misses(name) {
        recorder.note(blocked.explanation(name));
    }
}

impl Selection {
    /// Returns the name and the sandbox of each guardrail that ran a command.
    fn used_sandboxes(&self) -> Vec<(&str, &Sandbox)> {
        let mut used = Vec::new();
        for (entry, _) in &self.guardrails {
            if let Some(sandbox) = entry.sandbox()
                && sandbox.history().has_run_a_command
            {
                used.push((entry.name.as_str(), sandbox.as_ref()));
            }
        }
        used
    }

    /// Returns a note for each set of grants that was in force or was ignored, which names the
    /// guardrails that had it.
    pub(super) fn notes_on_grants(&self) -> Vec<String> {
        // The key is the opening words of the note, and its grants.
        let mut guardrails_by_note: BTreeMap<(&str, String), Vec<&str>> = BTreeMap::new();
        for (name, sandbox) in self.used_sandboxes() {
            for (opening, grants) in [
                ("The sandbox was opened for", &sandbox.grants),
                (
                    "`strict` ignored the config's grants for",
                    &sandbox.ignored_grants,
                ),
            ] {
                if !grants.is_empty() {
                    guardrails_by_note
                        .entry((opening, grants.to_string()))
                        .or_default()
                        .push(name);
                }
            }
        }

        guardrails_by_note
            .into_iter()
            .map(|((opening, grants), names)| format!("{opening} {}: {grants}.", names.join(", ")))
            .collect()
    }

    /// Adds to the provenance each guardrail's sandbox mode and grants, and what enforced them.
    pub(super) fn describe_sandboxes(&self, provenance: &mut Provenance) {
        for (name, sandbox) in self.used_sandboxes() {
            provenance
                .sandbox
                .insert(name.to_owned(), sandbox.mode.to_string());
            if !sandbox.grants.is_empty() {
                provenance
                    .allow
                    .insert(name.to_owned(), sandbox.grants.abbreviated());
            }
            if sandbox.mode != SandboxMode::Off {
                provenance.sandbox_mechanism =
                    sandbox::backend().ok().map(|backend| backend.mechanism);
            }
        }
    }
}
