//! The `verifier` kind: whatever command decides that a change is good, drilled with mutants.

mod budget;
mod cache;
mod canary;
mod controls;
mod drills;
mod experiment;
mod files;
pub mod harden_key;
mod other_copies;
mod rejection_check;
mod sample;
mod shortcuts;

mod survivors;
mod tested_mutant;
mod verdicts;
mod weakened;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Guardrail, Kind};
use crate::config::values::{Fraction, InnerPath, Memory, Positive, SampleSize, Strings, Timeout};
use crate::config::{Context, Entry};
use crate::drill::{Drill, DrillId, FailureMode, Shard};
use crate::host::process::Command;
use crate::mutate::Mutant;
use crate::results::Recorder;
use crate::testing::command::TestCommand;
use drills::Control;
use files::SourceFiles;
pub use files::find_anywhere;
use sample::Sample;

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
    command: Option<Command>,
    build: Option<Command>,
    /// The JUnit files that the command writes, or their folders.
    junit: Option<Strings>,
    pub harden: Option<harden_key::Settings>,
    mutants: Option<SampleSize>,
    /// Score as many mutants as fit into this time.
    budget: Option<Timeout>,
    min_score: Option<Fraction>,
    scope: Option<Strings>,
    since: Option<String>,
    seed: Option<u64>,
    jobs: Option<Positive>,
    max_memory: Option<Memory>,
}

/// The settings, with flags and defaults applied.
struct Verifier {
    entry: Entry,
    tests: TestCommand,
    mutants: SampleSize,
    budget: Option<Duration>,
    min_score: f64,
    scope: Vec<String>,
    since: Option<String>,
    seed: u64,
    jobs: Option<usize>,
    shard: Option<Shard>,
    use_cache: bool,
    use_shortcuts: bool,
    /// The id of the one mutant to run, whose worktree is then kept.
    replay: Option<String>,
}

impl Settings {
    /// `None` when neither a flag nor the config gives a command.
    pub fn test_command(&self, entry: &Entry, context: &Context) -> Result<Option<TestCommand>> {
        let flags = &context.flags;
        let Some(command) = flags.verifier_cmd.clone().or(self.command.clone()) else {
            return Ok(None);
        };
        let inner = |path: &String| {
            path.parse()
                .map(|path: InnerPath| path.0)
                .map_err(|why| entry.error("junit", why))
        };
        Ok(Some(TestCommand {
            name: entry.name.clone(),
            checkout: Arc::clone(&context.checkout),
            settings: context.workspace_settings(entry),
            command,
            junit: self
                .junit
                .iter()
                .flat_map(|paths| &paths.0)
                .map(inner)
                .collect::<Result<_>>()?,
            build: flags.build.clone().or(self.build.clone()),
            max_memory: flags.max_memory.or(self.max_memory).map(|memory| memory.0),
        }))
    }
}

fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let flags = context.flags.clone();
    let tests = settings.test_command(entry, context)?;
    let budget = flags
        .budget
        .or(settings.budget)
        .map(|budget| budget.0)
        .filter(|_| flags.replay.is_none());
    ensure!(
        budget.is_none() || flags.shard.is_none(),
        "a budget cannot go with --shard, because shards must agree on the sample"
    );
    Ok(Box::new(Verifier {
        budget,
        entry: entry.clone(),
        tests: tests.ok_or_else(|| {
            entry.error(
                "command",
                "a verifier needs a `command`, such as `npm test`",
            )
        })?,
        mutants: flags
            .mutants
            .or(settings.mutants)
            .unwrap_or(if budget.is_some() {
                SampleSize::All
            } else {
                SampleSize::Of(DEFAULT_MUTANTS)
            }),
        min_score: flags
            .min_score
            .or(settings.min_score)
            .map_or(1.0, |score| score.0),
        scope: if flags.scope.is_empty() {
            settings.scope.unwrap_or_default().0
        } else {
            flags.scope
        },
        since: flags.since.or(settings.since),
        seed: flags.seed.or(settings.seed).unwrap_or_default(),
        jobs: flags.jobs.or(settings.jobs).map(|jobs| jobs.0),
        shard: flags.shard,
        use_cache: !flags.no_cache && !flags.plain && flags.replay.is_none(),
        use_shortcuts: !flags.plain && flags.replay.is_none(),
        replay: flags.replay,
    }))
}

impl Verifier {
    fn require_repository(&self) -> Result<()> {
        let root = self.tests.checkout.root.display();
        ensure!(
            self.tests.checkout.repo.is_some(),
            "{root} is not in a git repository, and drilling a verifier needs one; run `git init` there"
        );
        Ok(())
    }

    /// With a budget, it starts with one mutant and grows.
    fn sample_of<'a>(&self, order: impl Iterator<Item = Mutant> + 'a) -> Sample<'a> {
        Sample::new(
            order,
            if self.budget.is_some() {
                SampleSize::Of(1)
            } else {
                self.mutants
            },
            self.shard,
        )
    }

    fn sample<'a>(&self, files: &'a SourceFiles) -> Result<Sample<'a>> {
        let Some(id) = &self.replay else {
            return Ok(self.sample_of(files.order()));
        };
        let mutant = DrillId::parse(id).mutant().and_then(|key| files.find(key));
        Ok(Sample::only(mutant.with_context(|| {
            format!("no mutant has the id `{id}`; its line may have changed since the report")
        })?))
    }
}

impl Guardrail for Verifier {
    fn plan(&self) -> Result<Vec<Drill>> {
        self.require_repository()?;
        let files = SourceFiles::new(
            self,
            self.tests.checkout.root.clone(),
            self.since.as_deref(),
        )?;
        let mutants = self.sample(&files)?.first;
        let controls = Control::ALWAYS.map(|control| self.control(control));
        Ok(controls
            .into_iter()
            .chain(mutants.iter().map(|drawn| self.mutant_drill(&drawn.mutant)))
            .collect())
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        self.require_repository()?;
        canary::run(self, recorder)
    }

    fn input(&self) -> Option<String> {
        Some(self.tests.command.to_string())
    }

    /// Without a plan, which would read every source file.
    fn failure_modes(&self) -> Vec<FailureMode> {
        vec![KIND.failure_mode]
    }

    fn find(&self, id: &DrillId) -> Option<Drill> {
        let Some(key) = id.mutant() else {
            let controls = Control::ALWAYS
                .into_iter()
                .chain([Control::Isolation])
                .map(|control| self.control(control));
            return controls
                .chain([self.canary().placeholder()])
                .find(|drill| drill.id == *id);
        };
        find_anywhere(&self.tests.checkout.root, key).map(|mutant| self.mutant_drill(&mutant))
    }
}
