//! `firedrill explain ID`: prints what one drill does, and why. A drill is one input for one
//! guardrail, with the answer that is expected.

use anyhow::{Result, bail};

use super::printing::{print, print_json};
use super::target::Target;
use crate::drill::Drill;
use crate::host::secrets::ids;
use crate::output::{Screen, plan};
use crate::results::Exit;
use crate::run::Selection;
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
    /// Prints the drill without running it. The text form also shows any waiver, which is an entry
    /// in the config that accepts a miss. Fails with a hint if no drill has the id.
    pub fn execute(self) -> Result<Exit> {
        let selection = self.target.select_guardrails()?;
        let Some(drill) = find_drill(&selection, &self.id)? else {
            let hint = hint_for_unknown_id(&self.id, &selection.plan()?);
            bail!("no drill has the id `{}`; {hint}", self.id);
        };

        if self.json {
            print_json(&plan::json(&drill))?;
        } else {
            let id = drill.id.to_string();
            let waiver = selection
                .waivers()
                .iter()
                .find(|waiver| ids::matches(&waiver.drill, &id));
            print(&plan::explain(&drill, waiver, Screen::for_stdout()))?;
        }
        Ok(Exit::Proceed)
    }
}

/// Returns the drill with the id that the user typed.
fn find_drill(selection: &Selection, typed_id: &str) -> Result<Option<Drill>> {
    if !ids::is_masked(typed_id) {
        return selection.find_drill(typed_id);
    }
    // An id that was copied from a report may have a secret masked in it. It cannot be looked up,
    // only compared with each real id.
    let mut drills = selection.plan()?.into_iter();
    Ok(drills.find(|drill| ids::matches(typed_id, &drill.id.to_string())))
}

/// Suggests an id that resembles or contains the typed one, or else says how to list them all.
fn hint_for_unknown_id(typed_id: &str, drills: &[Drill]) -> String {
    let known: Vec<String> = drills.iter().map(|drill| drill.id.to_string()).collect();
    let mut known = known.iter().map(String::as_str);
    let suggestion = spelling::closest(typed_id, known.clone())
        .or_else(|| known.find(|id| id.contains(typed_id)));
    match suggestion {
        Some(id) => format!("did you mean `{id}`?"),
        None => "`firedrill list` shows them all".to_owned(),
    }
}
