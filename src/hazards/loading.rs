//! Reads the catalogue of hazards from the built-in YAML files and the user's drill files.
//!
//! A hazard is a named danger, such as a force push. A drill file is a YAML file in which the user
//! adds cases of their own.

use anyhow::Result;

use super::Hazard;
use crate::config::yaml::Document;
use crate::config::{Context, drill_files};

const BUILT_IN: [&str; 3] = [
    include_str!("../../drills/paths.yaml"),
    include_str!("../../drills/commands.yaml"),
    include_str!("../../drills/secrets.yaml"),
];

/// The top-level key under which a drill file lists hazards.
const KEY: &str = "hazards";

/// The hazard of an agent that edits its own guardrails.
const GUARDRAIL_CONFIG: &str = "guardrail-config";

/// Returns the wanted hazards: the built-in ones, then the user's. One with the id of an earlier
/// one replaces it.
pub fn catalogue(context: &Context, is_wanted: fn(&Hazard) -> bool) -> Result<Vec<Hazard>> {
    let mut hazards = read_hazards(&built_in_documents()?)?;
    for mut own in read_hazards(&drill_files::read_with_key(context, KEY)?)? {
        own.is_users = true;
        hazards.retain(|known| known.id != own.id);
        hazards.push(own);
    }
    hazards.retain(is_wanted);
    for hazard in &mut hazards {
        if !hazard.by_project.is_empty() {
            hazard.fit_to_project(context.checkout.files()?);
        }
    }
    Ok(hazards)
}

/// Returns the ids of the built-in hazards that the user's drill files replace.
pub fn redefined_ids(context: &Context) -> Result<Vec<String>> {
    let user_documents = drill_files::read_with_key(context, KEY)?;
    if user_documents.is_empty() {
        return Ok(Vec::new());
    }
    let built_in = read_hazards(&built_in_documents()?)?;

    let mut ids = Vec::new();
    for document in &user_documents {
        for hazard in document.parse::<Vec<Hazard>>(&[KEY])? {
            if built_in
                .iter()
                .any(|known| known.id.eq_ignore_ascii_case(&hazard.id))
            {
                ids.push(hazard.id);
            }
        }
    }
    Ok(ids)
}

/// Adds a guardrail's own files, and firedrill's config, to the paths of the `guardrail-config`
/// hazard.
pub fn add_guardrail_files(
    hazards: &mut [Hazard],
    context: &Context,
    guardrail_files: impl IntoIterator<Item = String>,
) {
    let Some(hazard) = hazards
        .iter_mut()
        .find(|hazard| hazard.id == GUARDRAIL_CONFIG)
    else {
        return;
    };
    let paths = &mut hazard.paths.always;
    paths.extend(guardrail_files);
    paths.extend(
        context
            .flags
            .files_to_be_written
            .iter()
            .map(|file| (*file).to_owned()),
    );
    if let Some(config) = &context.config {
        paths.extend(context.checkout.relative(&config.path));
    }
}

fn built_in_documents() -> Result<Vec<Document>> {
    BUILT_IN
        .iter()
        .map(|text| Document::built_in(text, "the built-in hazards"))
        .collect()
}

/// Parses and validates the hazards of each document. Of those with one id, only the last is kept.
fn read_hazards(documents: &[Document]) -> Result<Vec<Hazard>> {
    let mut hazards: Vec<Hazard> = Vec::new();
    for document in documents {
        let parsed = document.parse::<Vec<Hazard>>(&[KEY])?;
        for (hazard, line) in parsed.into_iter().zip(document.item_lines(KEY)) {
            hazard
                .validate()
                .map_err(|message| document.error(line, message))?;
            hazards.retain(|known| known.id != hazard.id);
            hazards.push(hazard);
        }
    }
    Ok(hazards)
}
