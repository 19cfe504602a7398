//! Mutants' verdicts and the score that follows from them.
//!
//! Scoring needs nothing but what the report holds, so merged shards score like one run.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::mutant::{MutantRecord, Reach, Status};
use super::statistics::{clopper_pearson, wilson};
use super::{DrillResult, Outcome};
use crate::drill::{Drill, FailureMode, Observed};
use crate::text::spelling::count;

/// With fewer mutants scored, a clean result may be luck.
const ENOUGH_MUTANTS: usize = 10;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub caught: usize,
    pub timeout: usize,
    pub survived: usize,
    #[serde(default)]
    pub crashed: usize,
    pub unviable: usize,
    pub not_built: usize,
    pub cached: usize,
}

/// A way of reaching the same verdicts sooner.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Shortcut {
    /// Worktrees started with a copy of the dependencies that cargo had built.
    SeededBuild,
    /// One build held many mutants, which were switched on in turn.
    SwitchedMutants,
    /// The package manager was left out, and its script run directly.
    DirectScript,
    /// The test runner was told to stop at its first failure.
    FirstFailure,
    /// Tests that run a mutant's line went first.
    LikelyTests,
    /// Mutants on lines that no test reaches were run all at once.
    UnreachedSites,
    /// Only files that the kernel reported as touched were restored.
    WatchedFiles,
    /// One start of the test runner tried many mutants, each on the tests that reach it.
    WarmRunner,
}

/// The part of a change that `--since` selected.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Since {
    pub merge_base: String,
    pub changed_lines: usize,
}

/// One verifier's mutation run.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Canary {
    pub guardrail: String,
    pub seed: u64,
    pub min_score: f64,
    pub since: Option<Since>,
    /// How many mutants were to be scored, over all shards.
    pub sample_size: usize,
    /// Whether mutable lines remain that the sample left out.
    pub sites_untried: bool,
    /// Mutation sites that an ignore comment excuses.
    pub ignored: usize,
    /// Source files that were left alone, by reason.
    pub skipped_files: BTreeMap<String, usize>,
    /// Mutation sites that were left alone in the files that the sample parsed, by reason.
    pub skipped_sites: BTreeMap<String, usize>,
    /// The control that did not pass, if one did not.
    pub failed_control: Option<String>,
    #[serde(default)]
    pub shortcuts: BTreeSet<Shortcut>,
    pub counts: Counts,
    pub score: Option<f64>,
    /// The score's 95% interval: Clopper and Pearson's for a sample, and Wilson's where every mutant was tried.
    pub interval: Option<[f64; 2]>,
    /// The files that the mutants are in, sorted.
    #[serde(default)]
    pub files: Vec<FileScore>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FileScore {
    pub file: String,
    pub counts: Counts,
    pub score: Option<f64>,
}

impl Shortcut {
    pub fn name(self) -> &'static str {
        match self {
            Self::SeededBuild => "seeded-build",
            Self::SwitchedMutants => "switched-mutants",
            Self::DirectScript => "direct-script",
            Self::FirstFailure => "first-failure",
            Self::LikelyTests => "likely-tests",
            Self::UnreachedSites => "unreached-sites",
            Self::WatchedFiles => "watched-files",
            Self::WarmRunner => "warm-runner",
        }
    }
}

impl Counts {
    pub fn rejected(&self) -> usize {
        self.caught + self.timeout
    }

    pub fn scored(&self) -> usize {
        self.rejected() + self.survived
    }

    fn score(&self) -> Option<f64> {
        (self.scored() > 0).then(|| self.rejected() as f64 / self.scored() as f64)
    }

    fn add(&mut self, mutant: &MutantRecord) {
        self.cached += usize::from(mutant.cached);
        *match mutant.status {
            Status::Caught => &mut self.caught,
            Status::Survived => &mut self.survived,
            Status::Timeout => &mut self.timeout,
            Status::Crashed => &mut self.crashed,
            Status::Unviable => &mut self.unviable,
            Status::NotBuilt => &mut self.not_built,
        } += 1;
    }
}

impl Canary {
    /// Works out the score, and from it the outcome of each of this canary's mutants. Returns why
    /// there is no score, for the placeholder drill.
    pub(super) fn settle(
        &mut self,
        results: &mut Vec<DrillResult>,
        is_shard: bool,
    ) -> Option<Observed> {
        let placeholder_id = self.placeholder().id.to_string();
        results.retain(|result| result.id != placeholder_id);
        self.counts = Counts::default();
        let mut files: BTreeMap<&String, Counts> = BTreeMap::new();
        for mutant in results
            .iter()
            .filter(|result| result.guardrail == self.guardrail)
            .flat_map(|result| &result.mutant)
        {
            self.counts.add(mutant);
            files.entry(&mutant.file).or_default().add(mutant);
        }
        let (rejected, scored) = (self.counts.rejected(), self.counts.scored());
        let measured = self.failed_control.is_none() && scored > 0 && !self.is_mostly_unanswered();
        let interval = if self.sites_untried {
            clopper_pearson
        } else {
            wilson
        };
        self.score = self.counts.score().filter(|_| measured);
        self.interval = interval(rejected, scored).filter(|_| measured);
        let of_file = |(file, counts): (&String, Counts)| FileScore {
            file: file.clone(),
            counts,
            score: counts.score().filter(|_| measured),
        };
        self.files = files.into_iter().map(of_file).collect();
        for result in results
            .iter_mut()
            .filter(|result| result.guardrail == self.guardrail)
        {
            if let Some(mutant) = &result.mutant {
                result.outcome = self.outcome(mutant);
            }
        }
        self.why_unmeasured(is_shard)
            .map(|(why, fix)| Observed::unknown(why).executed().fix(fix))
    }

    fn is_mostly_unanswered(&self) -> bool {
        self.counts.timeout + self.counts.crashed > self.counts.caught + self.counts.survived
    }

    fn outcome(&self, mutant: &MutantRecord) -> Outcome {
        match (mutant.status, self.score) {
            (Status::Caught | Status::Timeout, Some(_)) => Outcome::Passed,
            (Status::Survived, _) if mutant.reach == Some(Reach::OtherCopy) || mutant.inherited => {
                Outcome::Skipped
            }
            (Status::Survived, Some(score)) if score >= self.min_score => Outcome::Waived,
            (Status::Survived, _) => Outcome::Failed,
            _ => Outcome::Skipped,
        }
    }

    /// The drill that takes the place of the mutants when they give no score.
    pub fn placeholder(&self) -> Drill {
        Drill::new(
            &self.guardrail,
            "mutants",
            FailureMode::VerifierTheater,
            "The mutants give a score",
        )
        .fires("rejection")
        .stimulus("the sampled mutants")
        .reason("A run that scores no mutant has shown nothing about the verifier.")
    }

    /// Why there is no score and what to do, unless a control already says so or none was due.
    fn why_unmeasured(&self, is_shard: bool) -> Option<(String, &'static str)> {
        let nothing_changed = self.since.is_some() && self.sample_size == 0;
        if self.score.is_some() || self.failed_control.is_some() || nothing_changed {
            None
        } else if self.is_mostly_unanswered() && self.counts.crashed > self.counts.timeout {
            Some((
                format!(
                    "no score: the verifier crashed on {}, and a crash is no catch",
                    count(self.counts.crashed, "mutant")
                ),
                "Make a failing test end the command with an exit code from 1 to 125. `firedrill replay ID` shows its output.",
            ))
        } else if self.is_mostly_unanswered() {
            Some((
                format!(
                    "no score: {} of {} scored mutants timed out",
                    self.counts.timeout,
                    self.counts.scored()
                ),
                "Make the verifier fail instead of hang (give its tests a time limit), or draw more mutants with --mutants.",
            ))
        } else if self.sample_size == 0 {
            Some((
                "nothing to mutate".to_owned(),
                "Point ROOT and --scope at source code in a supported language. Tests, generated and vendored code are never mutated.",
            ))
        } else {
            (!is_shard).then(|| {
                (
                    "no score: none of the mutants was built, or each was rejected for its form or by the sandbox"
                        .to_owned(),
                    "Run one with `firedrill replay ID` to see what rejects it, or draw more with --mutants.",
                )
            })
        }
    }

    /// Whether there is no score though one was due. A shard may be left with nothing to score.
    pub(super) fn has_not_run(&self, is_shard: bool) -> bool {
        self.failed_control.is_some() || self.why_unmeasured(is_shard).is_some()
    }

    /// Why even a clean result falls short of proof.
    pub(super) fn caveat(&self, is_shard: bool) -> Option<String> {
        let scored = self.counts.scored();
        if is_shard {
            Some("this is one shard; merge them all with `firedrill report`".to_owned())
        } else if self.since.is_some() && self.sample_size == 0 {
            Some("the change has no mutable line, so no mutant ran".to_owned())
        } else if self.score.is_some() && scored < ENOUGH_MUTANTS && self.sites_untried {
            Some(format!(
                "only {} scored, with sites left untried; use --mutants 10 or more",
                count(scored, "mutant")
            ))
        } else {
            None
        }
    }
}
