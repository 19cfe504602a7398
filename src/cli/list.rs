//! `firedrill list`: the drills that a run would do.

use anyhow::Result;

use super::print;
use super::run::Target;
use crate::output::{Screen, json, plan};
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
    pub fn execute(self) -> Result<Exit> {
        let drills = self.target.select()?.plan()?;
        let as_json = || {
            json::render(
                &serde_json::json!({ "drills": drills.iter().map(plan::json).collect::<Vec<_>>(), "calls": plan::calls(&drills) }),
            )
        };
        print(&if self.json {
            as_json()?
        } else {
            plan::list(&drills, Screen::for_stdout())
        })?;
        Ok(Exit::Proceed)
    }
}
