//! `firedrill explain ID`: what one drill does, and why.

use anyhow::{Result, bail};

use super::print;
use super::run::Target;
use crate::host::secrets::ids;
use crate::output::{Screen, json, plan};
use crate::results::Exit;
use crate::text::spelling;

#[derive(clap::Args)]
pub struct Explain {
    /// A drill's id, such as 'gate.hazard[env-file]'
    id: String,
    /// Print the drill as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

impl Explain {
    pub fn execute(self) -> Result<Exit> {
        let selection = self.target.select()?;
        let found = if ids::is_masked(&self.id) {
            selection
                .plan()?
                .into_iter()
                .find(|drill| ids::matches(&self.id, &drill.id.to_string()))
        } else {
            selection.find(&self.id)?
        };
        let Some(drill) = found else {
            let plan = selection.plan()?;
            let ids: Vec<String> = plan.iter().map(|drill| drill.id.to_string()).collect();
            let ids = ids.iter().map(String::as_str);
            match spelling::closest(&self.id, ids.clone())
                .or_else(|| ids.clone().find(|id| id.contains(&self.id)))
            {
                Some(id) => bail!("no drill has the id `{}`; did you mean `{id}`?", self.id),
                None => bail!(
                    "no drill has the id `{}`; `firedrill list` shows them all",
                    self.id
                ),
            }
        };
        let waiver = selection
            .waivers()
            .iter()
            .find(|waiver| ids::matches(&waiver.drill, &drill.id.to_string()));
        print(&if self.json {
            json::render(&plan::json(&drill))?
        } else {
            plan::explain(&drill, waiver, Screen::for_stdout())
        })?;
        Ok(Exit::Proceed)
    }
}
