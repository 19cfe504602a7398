//! A verifier's `harden` key, which says who writes tests for its survivors.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::values::Positive;
use crate::host::process::Command;
use crate::llm::model::Model;
use crate::llm::prompt::Variables;
use crate::results::hardening::Tier;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "a map with `generators`"
)]
#[schemars(rename = "Harden")]
pub struct Settings {
    pub generators: BTreeMap<String, Written>,
    pub prompt: Option<PathBuf>,
    pub variables: Variables,
    /// How often the generators are asked about one mutant.
    pub rounds: Option<Positive>,
    /// For all generators together.
    pub max_calls: Option<Positive>,
    pub cache: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a generator with `command` or `model`"
)]
#[schemars(rename = "Generator")]
pub struct Written {
    pub command: Option<Command>,
    pub model: Option<Model>,
    /// Without one, it is asked at every tier.
    pub tier: Option<Tier>,
}
