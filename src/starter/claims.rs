//! Adds the guards that were found to the starter config, each claiming the hazards that it stops
//! today.
//!
//! A *hazard* is a named danger, such as a force push, and to *claim* it is to promise to stop it.
//! Its *faults* are inputs that must be stopped, and its *twins* are look-alikes that must not be.

use itertools::Itertools;

use super::Draft;
use super::yaml::plain_or_quoted;
use crate::drill::DrillId;
use crate::host::checkout::Checkout;
use crate::kinds::git_hooks;
use crate::results::{DrillResult, Outcome, Report};

/// The kinds of guardrail that are found without a config and have a `claims` key.
const KINDS_WITH_CLAIMS: [&str; 4] = ["gate", "agent-hooks", "git-hooks", "codeowners"];

/// Adds an entry to the draft for each of [`KINDS_WITH_CLAIMS`] that has results in the report.
pub fn add_guardrails(draft: &mut Draft, report: &Report, checkout: &Checkout) {
    for kind in KINDS_WITH_CLAIMS {
        let results: Vec<&DrillResult> = report
            .results
            .iter()
            .filter(|result| result.guardrail == kind)
            .collect();
        if results.is_empty() {
            continue;
        }

        let stopped = fully_stopped_hazards(&results);
        if stopped.is_empty() {
            draft.line(format!(
                "  {kind}:  # stops no hazard in full yet, so each one is a known gap"
            ));
            draft.note(format!(
                "{kind} stops no hazard in full today, so it has no `claims` key."
            ));
        } else {
            draft.line(format!("  {kind}:"));
            draft.line(format!("    claims: [{}]", stopped.join(", ")));
        }
        if kind == "git-hooks" {
            suggest_installing_hooks(draft, checkout);
        }
    }
}

/// Returns the hazards for which every fault was stopped and every harmless twin went through, for
/// every agent.
fn fully_stopped_hazards(results: &[&DrillResult]) -> Vec<String> {
    let mut stopped = Vec::new();
    let mut failed = Vec::new();
    for result in results {
        let id = DrillId::parse(&result.id);
        let Some(hazard) = id.case else {
            continue;
        };
        let is_fault = id.drill.ends_with("hazard");
        let is_twin = id.drill.ends_with("near-miss");
        if result.outcome != Outcome::Passed && (is_fault || is_twin) {
            failed.push(hazard);
        } else if is_fault {
            stopped.push(hazard);
        }
    }
    stopped
        .into_iter()
        .unique()
        .filter(|hazard| !failed.contains(hazard))
        .collect()
}

/// Adds a commented-out `setup` that installs the git hooks, if the command for that is known.
fn suggest_installing_hooks(draft: &mut Draft, checkout: &Checkout) {
    let Some(install) = git_hooks::install_command(checkout) else {
        return;
    };
    draft.line(format!(
        "    # setup: {}  # for CI, where a fresh clone has no hooks",
        plain_or_quoted(&install)
    ));
    draft.note(format!(
        "A fresh clone has no git hooks. In CI, run `{install}` first, or uncomment `setup` under `git-hooks`."
    ));
}
