//! What `drills/checks.yaml` holds.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Deserializer, de};

use super::Sort;

pub static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("../../../drills/checks.yaml")).expect("a valid catalogue")
});

#[derive(Deserialize)]
pub struct Catalogue {
    pub programs: Vec<Program>,
    pub tasks: Vec<Program>,
    pub actions: Vec<Program>,
    pub lines: Vec<Lines>,
}

#[derive(Deserialize)]
pub struct Program {
    pub sort: Sort,
    #[serde(deserialize_with = "whole_words")]
    pub find: Regex,
    pub checking: Option<String>,
    pub listing: Option<String>,
    #[serde(default)]
    pub languages: Vec<String>,
}

#[derive(Deserialize)]
pub struct Lines {
    pub sort: Sort,
    pub languages: Vec<String>,
    pub fault: String,
    pub twin: String,
}

fn whole_words<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Regex, D::Error> {
    Regex::new(&format!(
        "^(?:{})(?:[ @]|$)",
        String::deserialize(deserializer)?
    ))
    .map_err(de::Error::custom)
}

pub fn find(list: &'static [Program], text: &str) -> Option<&'static Program> {
    list.iter().find(|program| program.find.is_match(text))
}
