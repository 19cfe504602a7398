//! The `verifier` kind: whatever command decides that a change is good, drilled with mutants.

mod canary;
pub mod controls;
mod drills;
mod other_copies;
mod sample;
pub mod shortcuts;
mod source_files;
pub mod verdicts;

use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Guardrail, Kind};
use crate::config::values::{Fraction, Memory, Positive, SampleSize, Strings};
use crate::config::{Context, Entry};
use crate::drill::{Drill, FailureMode, Runner, Shard};
use crate::host::checkout::Checkout;
use crate::host::process::Command;
use crate::host::worktree::Recipe;
use crate::results::Findings;
use drills::Control;
use sample::Draw;
use source_files::Pool;
pub use source_files::find_anywhere;

const DEFAULT_MUTANTS: usize = 20;

pub const KIND: Kind = Kind {
    name: "verifier",
    settings: Settings::json_schema,
    implied: |context| context.flags.verifier_cmd.is_some(),
    build,
    failure_mode: FailureMode::VerifierTheater,
    hint: "Name your test command, as in --verifier-cmd \"npm test\".",
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub command: Option<Command>,
    pub build: Option<Command>,
    pub harden: Option<crate::harden::Settings>,
    mutants: Option<SampleSize>,
    min_score: Option<Fraction>,
    scope: Option<Strings>,
    since: Option<String>,
    seed: Option<u64>,
    jobs: Option<Positive>,
    max_memory: Option<Memory>,
}

/// The settings, with flags and defaults applied.
pub struct Verifier {
    pub entry: Entry,
    pub checkout: Arc<Checkout>,
    pub recipe: Recipe,
    pub command: Command,
    pub build: Option<Command>,
    mutants: SampleSize,
    min_score: f64,
    scope: Vec<String>,
    since: Option<String>,
    seed: u64,
    jobs: usize,
    pub max_memory: Option<u64>,
    shard: Option<Shard>,
    use_cache: bool,
    use_shortcuts: bool,
    /// The id of the one mutant to run, whose worktree is then kept.
    replay: Option<String>,
}

fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let flags = context.flags.clone();
    let command = flags.verifier_cmd.or(settings.command);
    Ok(Box::new(Verifier {
        entry: entry.clone(),
        checkout: Arc::clone(&context.checkout),
        recipe: context.recipe(entry),
        command: command.ok_or_else(|| entry.error("command", "a verifier needs a `command`, such as `npm test`"))?,
        build: flags.build.or(settings.build),
        mutants: flags.mutants.or(settings.mutants).unwrap_or(SampleSize::Of(DEFAULT_MUTANTS)),
        min_score: flags.min_score.or(settings.min_score).map_or(1.0, |score| score.0),
        scope: if flags.scope.is_empty() { settings.scope.unwrap_or_default().0 } else { flags.scope },
        since: flags.since.or(settings.since),
        seed: flags.seed.or(settings.seed).unwrap_or_default(),
        jobs: flags.jobs.or(settings.jobs).map_or(1, |jobs| jobs.0),
        max_memory: flags.max_memory.or(settings.max_memory).map(|memory| memory.0),
        shard: flags.shard,
        use_cache: !flags.no_cache && !flags.plain && flags.replay.is_none(),
        use_shortcuts: !flags.plain && flags.replay.is_none(),
        replay: flags.replay,
    }))
}

impl Verifier {
    fn commands(&self) -> impl Iterator<Item = &Command> {
        [Some(&self.command), self.build.as_ref()].into_iter().flatten()
    }

    fn require_repository(&self) -> Result<()> {
        let root = self.checkout.root.display();
        ensure!(
            self.checkout.repo.is_some(),
            "{root} is not in a git repository, and drilling a verifier needs one; run `git init` there"
        );
        Ok(())
    }

    fn draw<'a>(&self, pool: &'a Pool) -> Result<Draw<'a>> {
        let Some(id) = &self.replay else { return Ok(Draw::new(pool, self.mutants, self.seed, self.shard)) };
        let mutant = self.mutant_key(id).and_then(|key| pool.find(key));
        Ok(Draw::only(
            mutant
                .with_context(|| format!("no mutant has the id `{id}`; its line may have changed since the report"))?,
        ))
    }
}

impl Guardrail for Verifier {
    fn plan(&self) -> Result<Vec<Drill>> {
        self.require_repository()?;
        let pool = Pool::new(self, self.checkout.root.clone())?;
        let mutants = self.draw(&pool)?.first;
        let controls = Control::ALWAYS.map(|control| self.control(control));
        Ok(controls.into_iter().chain(mutants.iter().map(|drawn| self.mutant_drill(&drawn.mutant))).collect())
    }

    fn run(&self, runner: &Runner) -> Result<Findings> {
        self.require_repository()?;
        canary::run(self, runner)
    }

    fn input(&self) -> Option<String> {
        Some(self.command.to_string())
    }

    fn find(&self, id: &str) -> Result<Option<Drill>> {
        let Some(key) = self.mutant_key(id) else {
            let controls = Control::ALWAYS.into_iter().chain([Control::Isolation]).map(|control| self.control(control));
            return Ok(controls.chain([self.canary().stand_in()]).find(|drill| drill.id == id));
        };
        Ok(source_files::find_anywhere(&self.checkout.root, key).map(|mutant| self.mutant_drill(&mutant)))
    }
}
