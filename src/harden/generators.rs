//! The models or commands that write tests, and the terms on which they are asked.

use anyhow::Result;

use crate::config::values::Positive;
use crate::config::{Context, Entry};
use crate::host::process::{Command, Finished};
use crate::kinds::verifier::harden_key::{Settings, Written};
use crate::llm::judge::{Source, Terms};
use crate::llm::prompt::Prompt;
use crate::results::hardening::Tier;

const DEFAULT_PROMPT: &str = include_str!("../../drills/harden/prompt.md");
/// Enough for two failures and then a try at the next tier.
const DEFAULT_ROUNDS: usize = 3;
const DEFAULT_CALLS: Positive = Positive(100);

pub struct Generator {
    pub name: String,
    pub tier: Option<Tier>,
    pub source: Source,
}

pub struct Generators {
    pub all: Vec<Generator>,
    pub prompt: Prompt,
    pub terms: Terms,
    pub rounds: usize,
}

impl Generator {
    fn new(name: String, written: &Written, entry: &Entry) -> Result<Self> {
        match Source::of(&written.command, &written.model, Finished::succeeded) {
            Ok(Some(source)) => Ok(Self {
                name,
                tier: written.tier,
                source,
            }),
            _ => Err(entry.error(
                "harden",
                format!("the generator `{name}` needs one of `command` and `model`"),
            )),
        }
    }
}

impl Generators {
    /// `commands` come from flags, and replace the configured generators.
    pub fn new(
        settings: Settings,
        commands: Vec<Command>,
        entry: &Entry,
        context: &Context,
    ) -> Result<Self> {
        let mut written: Vec<(String, Written)> = (commands.into_iter().zip(1..))
            .map(|(command, number)| {
                (
                    format!("generator-{number}"),
                    Written {
                        command: Some(command),
                        model: None,
                        tier: None,
                    },
                )
            })
            .collect();
        if written.is_empty() {
            written.extend(settings.generators);
        }
        if written.is_empty() {
            let how = "pass --generator CMD, or list models or commands under the verifier's `harden: { generators }`";
            return Err(entry.error("harden", format!("there is nobody to write tests; {how}")));
        }
        let own = Prompt::load(
            settings.prompt.as_deref(),
            None,
            &settings.variables,
            entry,
            context,
        )?;
        Ok(Self {
            all: written
                .into_iter()
                .map(|(name, written)| Generator::new(name, &written, entry))
                .collect::<Result<_>>()?,
            prompt: own
                .map_or_else(|| Prompt::built_in(DEFAULT_PROMPT, &settings.variables), Ok)?,
            terms: Terms::new(
                entry,
                context,
                false,
                None,
                settings.max_calls.or(Some(DEFAULT_CALLS)),
                settings.cache,
            ),
            rounds: settings.rounds.map_or(DEFAULT_ROUNDS, |rounds| rounds.0),
        })
    }

    /// The places of the generators to ask at this tier.
    pub fn serving(&self, tier: Tier) -> Vec<usize> {
        let staffed = tier.nearest(self.all.iter().filter_map(|generator| generator.tier));
        let serves = |at: &usize| self.all[*at].tier.is_none() || self.all[*at].tier == staffed;
        (0..self.all.len()).filter(serves).collect()
    }
}
