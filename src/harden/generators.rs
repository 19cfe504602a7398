//! The generators, which are the models or commands that write tests, as the config or the flags
//! describe them.

use anyhow::Result;
use itertools::Itertools;

use crate::config::values::Positive;
use crate::config::{Context, Entry};
use crate::host::process::{Command, Finished};
use crate::kinds::verifier::harden_key::{GeneratorSettings, Settings};
use crate::llm::judge::{CallSettings, Source};
use crate::llm::prompt::Prompt;
use crate::results::hardening::Tier;

const DEFAULT_PROMPT: &str = include_str!("../../drills/harden/prompt.md");
/// This is enough for two failures and then a try at the next tier.
const DEFAULT_ROUNDS: usize = 3;
/// The cap on calls to all generators together.
const DEFAULT_MAX_CALLS: Positive = Positive(100);

/// One model or command that writes tests.
pub struct Generator {
    pub name: String,
    /// How strong it is. Without a tier, it is asked in every round.
    pub tier: Option<Tier>,
    pub source: Source,
}

impl Generator {
    /// Checks one generator's settings. `entry` is the config's entry for the verifier (the command
    /// that runs the tests), which an error points at.
    fn new(name: String, settings: &GeneratorSettings, entry: &Entry) -> Result<Self> {
        let source = Source::from_keys(&settings.command, &settings.model, Finished::succeeded);
        let Ok(Some(source)) = source else {
            let problem = format!("the generator `{name}` needs one of `command` and `model`");
            return Err(entry.error("harden", problem));
        };
        Ok(Self {
            name,
            tier: settings.tier,
            source,
        })
    }
}

/// All generators of a run, and the settings that they share.
pub struct Generators {
    pub all: Vec<Generator>,
    /// The template of the prompt.
    pub prompt: Prompt,
    /// The cap on calls, the cache and the workspace.
    pub terms: CallSettings,
    /// How often the generators are asked about one mutant (a small planted bug), at most.
    pub rounds: usize,
}

impl Generators {
    /// Builds the generators from a verifier's `harden` settings. Any `commands` from flags replace
    /// the configured ones.
    pub fn new(
        settings: Settings,
        commands: Vec<Command>,
        entry: &Entry,
        context: &Context,
    ) -> Result<Self> {
        let named_settings = if commands.is_empty() {
            settings.generators.into_iter().collect()
        } else {
            settings_for_commands(commands)
        };
        if named_settings.is_empty() {
            return Err(entry.error(
                "harden",
                "there is no generator to write tests; pass --generator CMD, or list models or commands under the verifier's `harden: { generators }`",
            ));
        }

        let prompt_file = settings.prompt.as_deref();
        let custom_prompt = Prompt::load(prompt_file, None, &settings.variables, entry, context)?;
        let all = named_settings
            .into_iter()
            .map(|(name, settings)| Generator::new(name, &settings, entry))
            .collect::<Result<_>>()?;
        let prompt = match custom_prompt {
            Some(prompt) => prompt,
            None => Prompt::built_in(DEFAULT_PROMPT, &settings.variables)?,
        };

        // Each generator gets one question at a time, so none needs the parallel jobs that a model judge has.
        let is_model = false;
        let jobs = None;
        let max_calls = Some(settings.max_calls.unwrap_or(DEFAULT_MAX_CALLS));
        Ok(Self {
            all,
            prompt,
            terms: CallSettings::new(entry, context, is_model, jobs, max_calls, settings.cache),
            rounds: settings.rounds.map_or(DEFAULT_ROUNDS, |rounds| rounds.0),
        })
    }

    /// Returns the indices in `all` of the generators to ask at this tier.
    ///
    /// Those are the ones without a tier, and the ones of this tier or of the nearest tier that has
    /// any.
    pub fn indices_for(&self, tier: Tier) -> Vec<usize> {
        let nearest_tier = tier.nearest(self.all.iter().filter_map(|generator| generator.tier));
        self.all
            .iter()
            .positions(|generator| generator.tier.is_none() || generator.tier == nearest_tier)
            .collect()
    }
}

/// Returns a name and settings for each `--generator` command. They are named `generator-1`,
/// `generator-2` and so on.
fn settings_for_commands(commands: Vec<Command>) -> Vec<(String, GeneratorSettings)> {
    let mut named_settings = Vec::new();
    for (index, command) in commands.into_iter().enumerate() {
        let settings = GeneratorSettings {
            command: Some(command),
            model: None,
            tier: None,
        };
        named_settings.push((format!("generator-{}", index + 1), settings));
    }
    named_settings
}
