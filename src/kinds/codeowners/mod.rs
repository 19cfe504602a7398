//! The `codeowners` kind: who must review a change to each hazard path.

mod plan;
#[cfg(test)]
mod properties;
mod rules;

use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Guardrail, Kind};
use crate::config::{Context, Entry};
use crate::drill::{Drill, FailureMode, drills};
use crate::hazards::{self, Claims, Hazard};
use crate::host::checkout::Checkout;
use crate::results::Recorder;
use crate::results::baseline::Stop;

/// GitHub uses the first of these that exists.
const PLACES: [&str; 3] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];

pub(super) const KIND: Kind = Kind {
    name: "codeowners",
    settings: Settings::json_schema,
    implied: |context| context.config.is_none() && !found(&context.checkout).is_empty(),
    build,
    failure_mode: FailureMode::ReviewBypassed,
    hint: "Add .github/CODEOWNERS.",
};

#[derive(Default, Deserialize, JsonSchema)]
struct Settings {
    claims: Option<Vec<String>>,
}

struct Codeowners {
    name: String,
    checkout: Arc<Checkout>,
    file: &'static str,
    hazards: Vec<Hazard>,
    claims: Claims,
}

fn found(checkout: &Checkout) -> Vec<&'static str> {
    PLACES.into_iter().filter(|place| checkout.root.join(place).is_file()).collect()
}

fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let file = found(&context.checkout).first().copied().unwrap_or(PLACES[0]);
    let mut hazards = hazards::catalogue(context, Hazard::is_path)?;
    hazards::protect(&mut hazards, context, [file.to_owned()]);
    let claims = Claims::new(settings.claims, &hazards, entry)?;
    Ok(Box::new(Codeowners {
        name: entry.name.clone(),
        checkout: Arc::clone(&context.checkout),
        file,
        hazards,
        claims,
    }))
}

impl Guardrail for Codeowners {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.cases()?))
    }

    fn still_makes(&self, stops: &[&Stop]) -> Result<Vec<Option<bool>>> {
        Ok(self.are_owned(stops.iter().map(|stop| stop.spelling.clone())))
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        recorder.carry_out(&self.cases()?, |nothing| match *nothing {})?;
        recorder.note("Branch protection cannot be seen from files. Whether the owners in CODEOWNERS exist, have write access and must approve is not checked.");
        Ok(())
    }
}
