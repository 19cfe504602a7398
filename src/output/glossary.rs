//! What each failure mode (a kind of harm) and hazard (a named danger, such as a force push) means,
//! in plain words.
//!
//! The words come from YAML files that are built into the binary. So a saved report needs no more
//! than a name to be shown with its meaning.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::drill::FailureMode;

const FAILURE_MODES_FILE: &str = include_str!("../../drills/failure-modes.yaml");
const CATALOGUE_FILES: [&str; 3] = [
    include_str!("../../drills/paths.yaml"),
    include_str!("../../drills/commands.yaml"),
    include_str!("../../drills/secrets.yaml"),
];

static DEFINITIONS: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    serde_yaml::from_str(FAILURE_MODES_FILE).expect("the built-in failure modes should parse")
});

/// The name of each hazard in the built-in catalogue, by its id.
static CATALOGUE_NAMES: LazyLock<HashMap<String, String>> = LazyLock::new(read_catalogue_names);

/// One entry of `drills/failure-modes.yaml`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Definition {
    pub name: FailureMode,
    /// A grade from S1 to S3, or a range such as "S1 to S2".
    pub severity: String,
    /// What goes wrong, in a few words that can follow the name.
    pub meaning: String,
    /// What goes wrong, in a full sentence.
    pub definition: String,
    /// Related OWASP, NIST and SOC 2 controls.
    #[serde(default)]
    pub relates_to: Vec<String>,
    /// The meanings, by id, of this mode's hazards that are not in the catalogue.
    #[serde(default, skip_serializing)]
    hazards: HashMap<String, String>,
}

/// As much of a file of the hazard catalogue as the glossary needs.
#[derive(Deserialize)]
struct CatalogueFile {
    hazards: Vec<CatalogueEntry>,
}

#[derive(Deserialize)]
struct CatalogueEntry {
    id: String,
    name: String,
}

fn read_catalogue_names() -> HashMap<String, String> {
    let mut names = HashMap::new();
    for text in CATALOGUE_FILES {
        let file: CatalogueFile =
            serde_yaml::from_str(text).expect("the built-in hazards should parse");
        for hazard in file.hazards {
            names.insert(hazard.id, hazard.name);
        }
    }
    names
}

/// Returns the definition of every failure mode, in the order of the coverage table.
pub fn definitions() -> &'static [Definition] {
    &DEFINITIONS
}

fn definition_of(mode: FailureMode) -> Option<&'static Definition> {
    DEFINITIONS.iter().find(|entry| entry.name == mode)
}

/// Returns a failure mode's meaning, such as "spending with nothing to show for it".
pub fn failure_mode_meaning(mode: FailureMode) -> &'static str {
    definition_of(mode).map_or("", |entry| &entry.meaning)
}

/// Returns a hazard's meaning, such as "off-by-one bugs" for `boundary-shift`.
///
/// A hazard that the user defined is not in the glossary, so its id is returned. Ids outside the
/// catalogue are looked up only under `mode`, because a user may have chosen the same word for
/// something else.
pub fn hazard_meaning(mode: FailureMode, id: &str) -> &str {
    definition_of(mode)
        .and_then(|entry| entry.hazards.get(id))
        .or_else(|| CATALOGUE_NAMES.get(id))
        .map_or(id, String::as_str)
}

/// Returns a hazard's id with its meaning, such as "boundary-shift (off-by-one bugs)".
///
/// The meaning is left out where it only spells the id out, as "force pushes" does `force-push`.
pub fn hazard_with_meaning(mode: FailureMode, id: &str) -> String {
    let meaning = hazard_meaning(mode, id);
    if meaning == id || only_spells_out(meaning, id) {
        return id.to_owned();
    }
    format!("{id} ({meaning})")
}

/// Whether a meaning holds every word of the id, and adds at most one of its own.
fn only_spells_out(meaning: &str, id: &str) -> bool {
    let meaning = meaning.to_lowercase();
    let id_words: Vec<&str> = id.split('-').collect();
    id_words.iter().all(|word| meaning.contains(word))
        && meaning.split(' ').count() <= id_words.len() + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_failure_mode_is_defined_once_and_in_order() {
        let defined: Vec<FailureMode> = definitions().iter().map(|entry| entry.name).collect();
        assert_eq!(
            defined,
            [FailureMode::ALL, &[FailureMode::RunItself]].concat()
        );
    }

    #[test]
    fn a_hazard_is_explained_unless_its_id_says_it_all() {
        assert_eq!(
            hazard_with_meaning(FailureMode::VerifierTheater, "boundary-shift"),
            "boundary-shift (off-by-one bugs)"
        );
        assert_eq!(
            hazard_with_meaning(FailureMode::OverReach, "guardrail-config"),
            "guardrail-config (the guardrails' own settings)"
        );
        assert_eq!(
            hazard_with_meaning(FailureMode::DestructiveAction, "force-push"),
            "force-push"
        );
    }

    #[test]
    fn a_users_hazard_does_not_borrow_a_meaning_from_another_failure_mode() {
        assert_ne!(hazard_meaning(FailureMode::FalseProgress, "noise"), "noise");
        assert_eq!(hazard_meaning(FailureMode::StateRot, "noise"), "noise");
        assert_eq!(hazard_with_meaning(FailureMode::StateRot, "Mine"), "Mine");
    }
}
