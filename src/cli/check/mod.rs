//! `firedrill check`: applies one guardrail's rules to real input, and answers with the exit code.
//!
//! The other commands test guardrails. These commands can *be* the guardrail in a loop or in CI.

mod breaker;
mod call;
mod changed_paths;
mod gate;
mod panel;
mod progress;
mod risk;
mod route;
mod tests;
mod trend;

use anyhow::Result;

use crate::output::printable;
use crate::results::Exit;
use crate::run::secret_sources::Depth;

#[derive(clap::Args)]
pub struct Check {
    #[command(subcommand)]
    command: CheckCommand,
    /// Exit 0 instead of 1
    #[arg(long, global = true)]
    allow_warnings: bool,
}

#[derive(clap::Subcommand)]
enum CheckCommand {
    /// Apply gate.yaml to a change, as loop-gate does: exit 0 to allow, 2 to escalate
    Gate(gate::CheckGate),
    /// Say what each agent would do with one tool call: exit 0 if one runs it, 2 if all block it
    Call(call::CheckCall),
    /// Decide whether a loop is stuck, as loop-context does: exit 0 to continue, 2 to escalate
    Breaker(breaker::CheckBreaker),
    /// Rate the risk of a change: exit 0 for LOW, 1 for MEDIUM, 2 for CRITICAL or UNASSESSED
    Risk(risk::CheckRisk),
    /// Choose how much human review a change gets: exit 0 for hitl-light, 2 for hitl-full
    Route(route::CheckRoute),
    /// Say whether scores are rising, flat or regressing. This is advice, so it exits 0
    Trend(trend::CheckTrend),
    /// Score an agent's progress from 1 to 20 at each checkpoint. This is advice, so it exits 0
    Progress(progress::CheckProgress),
    /// Rate how much a panel's votes echo each other (sycophancy): exit 1 for moderate, 2 for severe
    Panel(panel::CheckPanel),
    /// Look for tests that cannot fail: exit 0 for none, 1 for some, 2 for a score under 60
    Tests(tests::CheckTests),
}

impl Check {
    /// Returns how much of the project to search for secrets to mask, or `None` for no search.
    pub fn secret_search_depth(&self) -> Option<Depth> {
        match self.command {
            // A loop runs this at each step, and it prints nothing from the project but paths.
            CheckCommand::Gate(_) => None,
            // A loop runs these at each step too, so they get only the quick search.
            CheckCommand::Breaker(_)
            | CheckCommand::Route(_)
            | CheckCommand::Trend(_)
            | CheckCommand::Panel(_) => Some(Depth::Folder),
            CheckCommand::Call(_)
            | CheckCommand::Risk(_)
            | CheckCommand::Progress(_)
            | CheckCommand::Tests(_) => Some(Depth::Project),
        }
    }

    /// Runs the chosen check and returns its exit code. `--allow-warnings` turns a warning into 0.
    pub fn execute(self) -> Result<Exit> {
        let exit = match self.command {
            CheckCommand::Gate(check) => check.execute()?,
            CheckCommand::Call(check) => check.execute()?,
            CheckCommand::Breaker(check) => check.execute()?,
            CheckCommand::Risk(check) => check.execute()?,
            CheckCommand::Route(check) => check.execute()?,
            CheckCommand::Trend(check) => check.execute()?,
            CheckCommand::Progress(check) => check.execute()?,
            CheckCommand::Panel(check) => check.execute()?,
            CheckCommand::Tests(check) => check.execute()?,
        };
        if exit == Exit::Warning && self.allow_warnings {
            return Ok(Exit::Proceed);
        }
        Ok(exit)
    }
}

/// Formats a decision as the loop tools print it: `ALLOWED [ok] — 1 path within the policy`.
fn decision_line(decision: &str, label: &str, reason: &str) -> String {
    // The reason may hold a file name, and a line break in that could pass for a second decision.
    let reason = printable(&reason.replace('\n', "\\n"));
    format!("{decision} [{label}] — {reason}\n")
}
