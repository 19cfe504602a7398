//! The `verifier` kind: the command that decides whether a change is good, such as `npm test`.
//!
//! It is drilled by mutation testing. Each mutant is a small bug put into a copy of the project,
//! which the verifier must reject. This file reads the settings and lists the drills, and
//! [`canary`] carries out the run.

mod budget;
mod cache;
mod canary;
mod controls;
mod drills;
mod experiment;
mod files;
pub mod harden_key;
pub mod inventory;
mod other_copies;
mod rejection_check;
mod sample;
mod shortcuts;
mod suites;
mod survivors;
mod tested_mutant;
mod verdicts;
mod weakened;

use std::path::PathBuf;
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
use crate::results::inventory::Exclusion;
use crate::testing::command::TestCommand;
use drills::Control;
use files::SourceFiles;
pub use files::find_mutant;
use sample::Sample;

/// The size of the sample when neither a size nor a time budget is given.
const DEFAULT_MUTANTS: usize = 20;
/// By default, every mutant must be caught.
const DEFAULT_MIN_SCORE: f64 = 1.0;

pub const KIND: Kind = Kind {
    name: "verifier",
    settings: Settings::json_schema,
    is_implied: |context| context.flags.verifier_cmd.is_some(),
    build,
    failure_mode: FailureMode::VerifierTheater,
    hint: "Name your test command, as in --verifier-cmd \"npm test\".",
};

// A verifier's keys in the config. The comments on the fields are shown to users, in the schema.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    /// The command that decides whether a change is good, such as `npm test`.
    command: Option<Command>,
    /// A command to run first. A mutant that fails it is not scored.
    build: Option<Command>,
    /// The JUnit files that the command writes, or their folders.
    junit: Option<Strings>,
    /// The `generators`, `rounds`, `maxCalls` and `prompt` of `firedrill harden`.
    pub harden: Option<harden_key::Settings>,
    /// How many mutants to score.
    mutants: Option<SampleSize>,
    /// Score as many mutants as fit into this time.
    budget: Option<Timeout>,
    /// The share of the mutants that must be caught.
    min_score: Option<Fraction>,
    /// Mutate only these files.
    scope: Option<Strings>,
    /// Mutate only what has changed since the merge base with this commit.
    since: Option<String>,
    /// Another seed draws another sample of mutants.
    seed: Option<u64>,
    /// How many mutants are tested at once, each in a worktree of its own.
    jobs: Option<Positive>,
    /// Stop a mutant's run when it uses more memory than this.
    max_memory: Option<Memory>,
}

/// One verifier, with the flags and defaults applied to its settings.
struct Verifier {
    entry: Entry,
    tests: TestCommand,
    /// How many mutants to score. With a budget, this is the maximum.
    mutants: SampleSize,
    /// How long the run may take.
    budget: Option<Duration>,
    min_score: f64,
    scope: Vec<String>,
    /// The items of the inventory that the config excludes. Source files among them get no mutants.
    exclusions: Vec<Exclusion>,
    since: Option<String>,
    seed: u64,
    /// How many worktrees the user asked for.
    jobs: Option<usize>,
    shard: Option<Shard>,
    use_cache: bool,
    /// Whether faster ways to run a well-known test runner may be tried.
    use_shortcuts: bool,
    /// The id of the one mutant to run, whose worktree is then kept.
    replay: Option<String>,
}

impl Settings {
    /// Returns how to run the project's tests, or `None` if neither a flag nor the config gives a
    /// command.
    pub fn test_command(&self, entry: &Entry, context: &Context) -> Result<Option<TestCommand>> {
        let flags = &context.flags;
        let Some(command) = flags.verifier_cmd.clone().or(self.command.clone()) else {
            return Ok(None);
        };
        Ok(Some(TestCommand {
            name: entry.name.clone(),
            checkout: Arc::clone(&context.checkout),
            settings: context.workspace_settings(entry),
            command,
            junit: self.junit_paths(entry)?,
            build: flags.build.clone().or(self.build.clone()),
            max_memory: flags.max_memory.or(self.max_memory).map(|memory| memory.0),
        }))
    }

    /// Returns the paths under the `junit` key. Fails if one leads outside the project.
    fn junit_paths(&self, entry: &Entry) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for text in self.junit.iter().flat_map(|paths| &paths.0) {
            let path: InnerPath = text.parse().map_err(|why| entry.error("junit", why))?;
            paths.push(path.0);
        }
        Ok(paths)
    }
}

/// Builds the verifier from its entry in the config. A flag overrides the key of the same name.
fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let flags = context.flags.clone();
    let tests = settings.test_command(entry, context)?;

    // A replay runs one mutant in the plainest way: with no budget, no cache, and only the user's
    // own command.
    let is_replay = flags.replay.is_some();
    let budget = if is_replay {
        None
    } else {
        flags.budget.or(settings.budget).map(|budget| budget.0)
    };
    ensure!(
        budget.is_none() || flags.shard.is_none(),
        "a budget cannot be combined with --shard, because shards must agree on the sample"
    );
    let Some(tests) = tests else {
        return Err(entry.error(
            "command",
            "a verifier needs a `command`, such as `npm test`",
        ));
    };

    let default_mutants = if budget.is_some() {
        SampleSize::All
    } else {
        SampleSize::Of(DEFAULT_MUTANTS)
    };
    let scope = if flags.scope.is_empty() {
        settings.scope.unwrap_or_default().0
    } else {
        flags.scope
    };
    let min_score = flags.min_score.or(settings.min_score);
    let use_shortcuts = !flags.plain && !is_replay;
    Ok(Box::new(Verifier {
        entry: entry.clone(),
        tests,
        mutants: flags
            .mutants
            .or(settings.mutants)
            .unwrap_or(default_mutants),
        budget,
        min_score: min_score.map_or(DEFAULT_MIN_SCORE, |score| score.0),
        scope,
        exclusions: context.exclusions().to_vec(),
        since: flags.since.or(settings.since),
        seed: flags.seed.or(settings.seed).unwrap_or_default(),
        jobs: flags.jobs.or(settings.jobs).map(|jobs| jobs.0),
        shard: flags.shard,
        use_cache: use_shortcuts && !flags.no_cache,
        use_shortcuts,
        replay: flags.replay,
    }))
}

impl Verifier {
    /// Fails if the project is not in a git repository.
    fn require_repository(&self) -> Result<()> {
        let root = self.tests.checkout.root.display();
        ensure!(
            self.tests.checkout.repo.is_some(),
            "{root} is not in a git repository, and drilling a verifier needs one; run `git init` there"
        );
        Ok(())
    }

    /// Draws the sample from mutants in this order. With a budget, it starts with one mutant and
    /// grows during the run.
    fn sample_from<'a>(&self, order: impl Iterator<Item = Mutant> + 'a) -> Sample<'a> {
        let size = if self.budget.is_some() {
            SampleSize::Of(1)
        } else {
            self.mutants
        };
        Sample::new(order, size, self.shard)
    }

    /// Draws the sample from these files. For `firedrill replay`, it holds only the mutant that was
    /// asked for.
    fn sample<'a>(&self, files: &'a SourceFiles) -> Result<Sample<'a>> {
        let Some(id) = &self.replay else {
            return Ok(self.sample_from(files.mutants_in_sample_order()));
        };
        let mutant = DrillId::parse(id)
            .mutant()
            .and_then(|key| files.find(key))
            .with_context(|| {
                format!("no mutant has the id `{id}`; its line may have changed since the report")
            })?;
        Ok(Sample::only(mutant))
    }
}

impl Guardrail for Verifier {
    fn plan(&self) -> Result<Vec<Drill>> {
        self.require_repository()?;
        let root = self.tests.checkout.root.clone();
        let files = SourceFiles::new(self, root, self.since.as_deref())?;
        let sample = self.sample(&files)?;

        let mut drills = Vec::new();
        for control in Control::ALWAYS_PLANNED {
            drills.push(self.control_drill(control));
        }
        for sampled in &sample.first_draws {
            drills.push(self.mutant_drill(&sampled.mutant));
        }
        Ok(drills)
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        self.require_repository()?;
        canary::run(self, recorder)
    }

    fn input(&self) -> Option<String> {
        Some(self.tests.command.to_string())
    }

    /// Answers without making a plan, which would read every source file.
    fn failure_modes(&self) -> Vec<FailureMode> {
        vec![KIND.failure_mode]
    }

    /// Finds any control or mutant, including those that this run's plan would leave out.
    fn find(&self, id: &DrillId) -> Option<Drill> {
        if let Some(key) = id.mutant() {
            let mutant = find_mutant(&self.tests.checkout.root, key)?;
            return Some(self.mutant_drill(&mutant));
        }
        Control::ALWAYS_PLANNED
            .into_iter()
            .chain([Control::Isolation])
            .map(|control| self.control_drill(control))
            .chain([self.empty_canary().placeholder()])
            .find(|drill| drill.id == *id)
    }
}
