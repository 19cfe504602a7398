//! The `harden` key of a verifier's config. It tells `firedrill harden` which commands or models to
//! ask for tests that catch the surviving mutants, which are the planted bugs that the project's
//! tests miss.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::values::Positive;
use crate::host::process::Command;
use crate::llm::model::Model;
use crate::llm::prompt::Variables;
use crate::results::hardening::Tier;

/// How `firedrill harden` gets tests written for the mutants that survive.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "a map with `generators`"
)]
#[schemars(rename = "Harden")]
pub struct Settings {
    /// The commands or models that write tests, by name.
    pub generators: BTreeMap<String, GeneratorSettings>,
    /// A file with a prompt to use in place of the built-in one.
    pub prompt: Option<PathBuf>,
    /// Values for the prompt's variables.
    pub variables: Variables,
    /// How many times the generators may be asked about one mutant.
    pub rounds: Option<Positive>,
    /// The maximum number of calls, for all generators together.
    pub max_calls: Option<Positive>,
    /// Whether the generators' answers are stored and reused.
    pub cache: Option<bool>,
}

/// A command or a model that writes tests.
#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a generator with `command` or `model`"
)]
#[schemars(rename = "Generator")]
pub struct GeneratorSettings {
    pub command: Option<Command>,
    pub model: Option<Model>,
    /// The tier at which this generator is asked. By default it is asked at every tier.
    pub tier: Option<Tier>,
}
