//! The `codeowners` kind: who must review a change to each hazard path.

mod index;
mod lines;
mod place;
mod plan;
#[cfg(test)]
mod properties;
mod review;
mod rules;

use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::protection::{self, EXPORT, Protection};
use super::{Guardrail, Kind};
use crate::config::values::Strings;
use crate::config::{Context, Entry};
use crate::drill::{Drill, FailureMode, drills};
use crate::hazards::{self, Claims, Hazard};
use crate::host::checkout::Checkout;
use crate::results::Recorder;
use crate::results::baseline::Stop;
use place::Place;
use rules::Host;

pub(super) const KIND: Kind = Kind {
    name: "codeowners",
    settings: Settings::json_schema,
    implied: |context| {
        let is_there = |Place { files, unread, .. }| !files.is_empty() || !unread.is_empty();
        context.config.is_none() && is_there(Place::of(&context.checkout))
    },
    build,
    failure_mode: FailureMode::ReviewBypassed,
    hint: "Add .github/CODEOWNERS.",
};

#[derive(Default, Deserialize, JsonSchema)]
struct Settings {
    claims: Option<Vec<String>>,
    protection: Option<Strings>,
}

struct Codeowners {
    name: String,
    checkout: Arc<Checkout>,
    place: Place,
    file: String,
    protection: Option<Protection>,
    hazards: Vec<Hazard>,
    claims: Claims,
}

fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let place = Place::of(&context.checkout);
    let mut hazards = hazards::catalogue(context, Hazard::is_path)?;
    hazards::protect(
        &mut hazards,
        context,
        place.prefix.is_empty().then(|| place.file()),
    );
    let claims = Claims::new(settings.claims, &hazards, entry)?;
    Ok(Box::new(Codeowners {
        name: entry.name.clone(),
        checkout: Arc::clone(&context.checkout),
        file: place.file(),
        place,
        protection: protection::read(settings.protection, entry, context)?,
        hazards,
        claims,
    }))
}

impl Guardrail for Codeowners {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.cases()?))
    }

    fn still_makes(&self, stops: &[&Stop]) -> Result<Vec<Option<bool>>> {
        let prefix = |stop: &Stop| {
            if stop.id.drill == "hazard" {
                self.place.prefix.as_str()
            } else {
                ""
            }
        };
        Ok(self.are_owned(
            stops
                .iter()
                .map(|stop| Some(format!("{}{}", prefix(stop), stop.spelling.as_ref()?))),
        ))
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        recorder.carry_out(&self.cases()?, |nothing| match *nothing {})?;
        let unseen = "Branch protection cannot be seen from files, so whether the owners in CODEOWNERS must approve is not checked";
        recorder.note(match (&self.protection, self.place.host) {
            (Some(_), _) => {
                "Whether the owners in CODEOWNERS exist and have write access is not checked."
                    .to_owned()
            }
            (None, Host::GitHub) => {
                format!("{unseen}. Save {EXPORT}, and name it under `protection`.")
            }
            (None, Host::GitLab) => format!("{unseen}."),
        });
        Ok(())
    }
}
