//! The `harden` key of a verifier, and the generators that it describes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::values::Positive;
use crate::config::{Context, Entry};
use crate::host::process::{Command, Finished};
use crate::llm::judge::{Source, Terms};
use crate::llm::model::Model;
use crate::llm::prompt::{Prompt, Variables};
use crate::results::hardening::Tier;

const DEFAULT_PROMPT: &str = include_str!("../../drills/harden/prompt.md");
/// Enough for two failures and then a try at the next tier.
const DEFAULT_ROUNDS: usize = 3;
const DEFAULT_CALLS: Positive = Positive(100);

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a map with `generators`")]
#[schemars(rename = "Harden")]
pub struct Settings {
    generators: BTreeMap<String, Written>,
    prompt: Option<PathBuf>,
    variables: Variables,
    /// How often the generators are asked about one mutant.
    rounds: Option<Positive>,
    /// For all generators together.
    max_calls: Option<Positive>,
    cache: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a generator with `command` or `model`")]
#[schemars(rename = "Generator")]
struct Written {
    command: Option<Command>,
    model: Option<Model>,
    /// Without one, it is asked at every tier.
    tier: Option<Tier>,
}

pub struct Generator {
    pub name: String,
    pub tier: Option<Tier>,
    pub source: Source,
}

/// Who writes the tests, and on what terms.
pub struct Staff {
    pub generators: Vec<Generator>,
    pub prompt: Prompt,
    pub terms: Terms,
    pub rounds: usize,
}

impl Settings {
    /// `commands` come from flags, and replace the configured generators.
    pub(super) fn staff(self, commands: Vec<Command>, entry: &Entry, context: &Context) -> Result<Staff> {
        let from_flag = |(command, number)| {
            (format!("generator-{number}"), Written { command: Some(command), model: None, tier: None })
        };
        let mut written: Vec<(String, Written)> = commands.into_iter().zip(1..).map(from_flag).collect();
        if written.is_empty() {
            written.extend(self.generators);
        }
        let generator = |(name, written): (String, Written)| {
            let source = Source::of(&written.command, &written.model, Finished::succeeded).ok().flatten();
            let cause = || entry.error("harden", format!("the generator `{name}` needs one of `command` and `model`"));
            Ok(Generator { source: source.ok_or_else(cause)?, name, tier: written.tier })
        };
        if written.is_empty() {
            let how = "pass --generator CMD, or list models or commands under the verifier's `harden: { generators }`";
            return Err(entry.error("harden", format!("there is nobody to write tests; {how}")));
        }
        let own = Prompt::load(self.prompt.as_deref(), None, &self.variables, entry, context)?;
        Ok(Staff {
            generators: written.into_iter().map(generator).collect::<Result<_>>()?,
            prompt: own.map_or_else(|| Prompt::built_in(DEFAULT_PROMPT, &self.variables), Ok)?,
            terms: Terms::new(entry, context, false, None, self.max_calls.or(Some(DEFAULT_CALLS)), self.cache),
            rounds: self.rounds.map_or(DEFAULT_ROUNDS, |rounds| rounds.0),
        })
    }
}

impl Staff {
    /// The places of the generators to ask at this tier.
    pub fn on_duty(&self, tier: Tier) -> Vec<usize> {
        let staffed = tier.nearest(self.generators.iter().filter_map(|generator| generator.tier));
        let serves = |at: &usize| self.generators[*at].tier.is_none() || self.generators[*at].tier == staffed;
        (0..self.generators.len()).filter(serves).collect()
    }
}
