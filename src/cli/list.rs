//! `firedrill list`: prints the drills that a run would do, without running them. A drill is one
//! input for one guardrail, with the answer that is expected.

use anyhow::Result;
use serde_json::json;

use super::printing::{print, print_json};
use super::target::Target;
use crate::output::{Screen, plan};
use crate::results::Exit;

#[derive(clap::Args)]
pub struct List {
    /// Print the drills as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

impl List {
    /// Prints the planned drills, as text or as JSON.
    pub fn execute(self) -> Result<Exit> {
        let drills = self.target.select_guardrails()?.plan()?;
        if self.json {
            let described: Vec<_> = drills.iter().map(plan::json).collect();
            print_json(&json!({ "drills": described, "calls": plan::judge_calls(&drills) }))?;
        } else {
            print(&plan::list(&drills, Screen::for_stdout()))?;
        }
        Ok(Exit::Proceed)
    }
}
