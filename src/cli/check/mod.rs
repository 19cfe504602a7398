//! `firedrill check`: a guardrail's own decision, on real input.

mod breaker;
mod call;
mod changed;
mod gate;
mod panel;
mod progress;
mod risk;
mod route;
mod tests;
mod trend;

use anyhow::Result;
use serde::Serialize;

use super::print;
use crate::output::{json, printable};
use crate::results::Exit;

#[derive(clap::Args)]
pub struct Check {
    #[command(subcommand)]
    subject: Subject,
    /// Exit 0 instead of 1
    #[arg(long, global = true)]
    allow_warnings: bool,
}

#[derive(clap::Subcommand)]
enum Subject {
    /// Decide on a change as loop-gate does: exit 0 to allow, 2 to escalate
    Gate(gate::CheckGate),
    /// Say what each agent would do with one call: exit 0 if one runs it, 2 if all block it
    Call(call::CheckCall),
    /// Decide on a ledger as loop-context does: exit 0 to continue, 2 to escalate
    Breaker(breaker::CheckBreaker),
    /// Rate a change: exit 0 for LOW, 1 for MEDIUM, 2 for CRITICAL or UNASSESSED
    Risk(risk::CheckRisk),
    /// Choose a review from scorer and risk comments: exit 0 for hitl-light, 2 for hitl-full
    Route(route::CheckRoute),
    /// Say whether scores are rising, flat or regressing: advice, so it exits 0
    Trend(trend::CheckTrend),
    /// Score an agent's trajectory from 1 to 20 at each checkpoint: advice, so it exits 0
    Progress(progress::CheckProgress),
    /// Rate a round of votes for sycophancy: exit 1 for moderate, 2 for severe
    Panel(panel::CheckPanel),
    /// Look for tests that cannot fail: exit 0 for none, 1 for some, 2 for a score under 60
    Tests(tests::CheckTests),
}

impl Check {
    pub fn execute(self) -> Result<Exit> {
        let exit = self.subject.execute()?;
        Ok(if exit == Exit::Warning && self.allow_warnings {
            Exit::Proceed
        } else {
            exit
        })
    }
}

impl Subject {
    fn execute(self) -> Result<Exit> {
        match self {
            Self::Gate(check) => check.execute(),
            Self::Call(check) => check.execute(),
            Self::Breaker(check) => check.execute(),
            Self::Risk(check) => check.execute(),
            Self::Route(check) => check.execute(),
            Self::Trend(check) => check.execute(),
            Self::Progress(check) => check.execute(),
            Self::Panel(check) => check.execute(),
            Self::Tests(check) => check.execute(),
        }
    }
}

/// Prints a decision as the loop tools do. `proceed` is the word for the trigger `ok`.
fn announce(
    decision: &impl Serialize,
    as_json: bool,
    proceed: &str,
    trigger: &str,
    reason: &str,
) -> Result<Exit> {
    let (word, exit) = if trigger == "ok" {
        (proceed, Exit::Proceed)
    } else {
        ("ESCALATE", Exit::Failure)
    };
    print(&if as_json {
        json::render(decision)?
    } else {
        format!(
            "{word} [{trigger}] — {}\n",
            printable(&reason.replace('\n', "\\n"))
        )
    })?;
    Ok(exit)
}
