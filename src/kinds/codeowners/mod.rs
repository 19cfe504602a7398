//! The `codeowners` kind: who must review a change to each dangerous path, and whether each line of CODEOWNERS has the
//! effect that it seems to have.
//!
//! Nothing is run. `rules` models how GitHub and GitLab read the file, `lines` judges its lines,
//! `review` judges the paths of hazards, which are named dangers, and `plan` turns all that into
//! drills.

mod index;
mod lines;
mod placement;
mod plan;
#[cfg(any(test, feature = "fuzzing"))]
pub mod properties;
mod review;
mod rules;

use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::protection::{self, EXPORT_COMMAND, Protection};
use super::{Guardrail, Kind};
use crate::config::text::read_leniently;
use crate::config::values::Strings;
use crate::config::{Context, Entry};
use crate::drill::{Drill, FailureMode, drills};
use crate::hazards::{self, Claims, Hazard};
use crate::host::checkout::Checkout;
use crate::results::Recorder;
use crate::results::baseline::Stop;
use crate::results::inventory::{Item, ItemKind};
use placement::Placement;
use rules::{Host, Rules};

pub(super) const KIND: Kind = Kind {
    name: "codeowners",
    settings: Settings::json_schema,
    is_implied,
    build,
    failure_mode: FailureMode::ReviewBypassed,
    hint: "Add .github/CODEOWNERS.",
};

#[derive(Default, Deserialize, JsonSchema)]
struct Settings {
    /// The path hazards that must have owners.
    claims: Option<Vec<String>>,
    /// One or more files with the default branch's rules, exported with `gh api`.
    protection: Option<Strings>,
}

/// One `codeowners` guardrail.
struct Codeowners {
    name: String,
    checkout: Arc<Checkout>,
    placement: Placement,
    /// The CODEOWNERS file that counts, as a path from the project's folder. It may not exist.
    file: String,
    /// The branch's rules, if the config names an export of them.
    protection: Option<Protection>,
    /// The hazards that are about paths.
    hazards: Vec<Hazard>,
    claims: Claims,
}

/// Whether to add this guardrail unasked, which is done for a project that has a CODEOWNERS file and no config.
fn is_implied(context: &Context) -> bool {
    if context.config.is_some() {
        return false;
    }
    let placement = Placement::find(&context.checkout);
    !placement.files_at_top.is_empty() || !placement.misplaced_files.is_empty()
}

/// Returns an item of the inventory for each CODEOWNERS file.
pub fn discover(checkout: &Checkout) -> Vec<Item> {
    let placement = Placement::find(checkout);
    let files = placement
        .files_at_top
        .iter()
        .chain(&placement.misplaced_files);
    files
        .map(|file| {
            Item::file(ItemKind::Codeowners, file, "CODEOWNERS").bearing_on(&[KIND.failure_mode])
        })
        .collect()
}

fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let placement = Placement::find(&context.checkout);
    let file = placement.effective_file();

    // CODEOWNERS is a guardrail's config, so it needs owners itself. Only paths inside the project can be drilled.
    let file_in_project = if placement.is_project_at_top() {
        Some(file.clone())
    } else {
        None
    };
    let mut hazards = hazards::catalogue(context, Hazard::is_path)?;
    hazards::add_guardrail_files(&mut hazards, context, file_in_project);
    let claims = Claims::new(settings.claims, &hazards, entry)?;

    Ok(Box::new(Codeowners {
        name: entry.name.clone(),
        checkout: Arc::clone(&context.checkout),
        placement,
        file,
        protection: protection::read(settings.protection, entry, context)?,
        hazards,
        claims,
    }))
}

impl Guardrail for Codeowners {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.planned_drills()?))
    }

    fn still_stops(&self, stops: &[&Stop]) -> Result<Vec<Option<bool>>> {
        let text = read_leniently(&self.checkout.root.join(&self.file));
        let rules = Rules::parse(&text, self.placement.host);
        Ok(stops
            .iter()
            .map(|stop| self.still_has_owners(stop, &rules))
            .collect())
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        // Every result is known from the plan, so there is never a stimulus to feed.
        recorder.carry_out(&self.planned_drills()?, |never| match *never {})?;
        recorder.note(self.closing_note());
        // A file that the host never reads has had a drill that says so.
        recorder.account_for(discover(&self.checkout).into_iter().map(Item::exercised));
        Ok(())
    }
}

impl Codeowners {
    /// Whether a path that had owners when the baseline was recorded has them now. `stop` is the
    /// baseline's record of that path. Returns `None` if it names no path.
    fn still_has_owners(&self, stop: &Stop, rules: &Rules) -> Option<bool> {
        let path = stop.spelling.as_ref()?;
        // A hazard's paths start at the project's folder, while a line's start at the top of the repository.
        let prefix = if stop.id.drill == "hazard" {
            self.placement.prefix.as_str()
        } else {
            ""
        };
        Some(rules.owning_line(&format!("{prefix}{path}")).is_some())
    }

    /// Returns the note that says what reading the file could not check.
    fn closing_note(&self) -> String {
        if self.protection.is_some() {
            return "Whether the owners in CODEOWNERS exist and have write access is not checked."
                .to_owned();
        }
        let unchecked = "Branch protection cannot be seen from files, \
                         so whether the owners in CODEOWNERS must approve is not checked.";
        match self.placement.host {
            Host::GitHub => format!(
                "{unchecked} Save the output of {EXPORT_COMMAND}, and name that file under `protection`."
            ),
            Host::GitLab => unchecked.to_owned(),
        }
    }
}
