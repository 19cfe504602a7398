//! Scores a verifier's mutation run, which reports call a canary. A verifier is the command that
//! checks a change, usually the tests, and a mutant is a small planted bug that it should reject.
//!
//! Scoring needs nothing but what the report holds, so merged shards (the parts of a run that was
//! split between machines) score like a single run.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::mutant::{MutantRecord, Reach, Status};
use super::statistics::{clopper_pearson, ratio, wilson};
use super::{DrillResult, Outcome};
use crate::drill::{Drill, FailureMode, Observed, ShardInfo};
use crate::text::spelling::count;

/// With a sample of fewer scored mutants, a clean result may be luck.
const MIN_MUTANTS: usize = 10;

/// Whether the results at hand are those of a whole run, or of only one of its shards.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Extent {
    WholeRun,
    OneShard,
}

impl Extent {
    /// Returns the extent of a report with this `shard`. Shard 0/1 is a whole run.
    pub(super) fn new(shard: Option<&ShardInfo>) -> Self {
        match shard {
            Some(info) if info.shard.count > 1 => Self::OneShard,
            _ => Self::WholeRun,
        }
    }
}

/// The number of mutants with each status.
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
    /// How many of all these had their status from an earlier run.
    pub cached: usize,
}

/// A technique that reaches the same verdicts sooner.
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
pub struct MutationRun {
    pub guardrail: String,
    /// The seed from which the sample of mutants was drawn.
    pub seed: u64,
    /// The score at or above which surviving mutants are waived.
    pub min_score: f64,
    pub since: Option<Since>,
    /// How many mutants were to be scored, over all shards.
    pub sample_size: usize,
    /// Whether mutable lines remain that the sample left out.
    pub sites_untried: bool,
    /// The number of mutation sites that an ignore comment excludes.
    pub ignored: usize,
    /// The number of source files that were not mutated, by reason.
    pub skipped_files: BTreeMap<String, usize>,
    /// The number of mutation sites that were passed over in the files that the sample parsed, by
    /// reason.
    pub skipped_sites: BTreeMap<String, usize>,
    /// The id of the control that did not pass, if there is one. There is then no score.
    pub failed_control: Option<String>,
    #[serde(default)]
    pub shortcuts: BTreeSet<Shortcut>,
    pub counts: Counts,
    /// The share of scored mutants that the verifier rejected, from 0 to 1.
    pub score: Option<f64>,
    /// The score's 95% interval: Clopper-Pearson for a sample, and Wilson where every mutant was
    /// tried.
    pub interval: Option<[f64; 2]>,
    /// The score of each file that has mutants, sorted by path.
    #[serde(default)]
    pub files: Vec<FileScore>,
}

/// The mutation score of one file.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FileScore {
    pub file: String,
    pub counts: Counts,
    pub score: Option<f64>,
}

impl Shortcut {
    /// Returns the name that reports use.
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
    /// Returns the number of mutants that the verifier did not accept.
    pub fn rejected(&self) -> usize {
        self.caught + self.timeout
    }

    /// Returns the number of mutants that count towards the score.
    pub fn scored(&self) -> usize {
        self.rejected() + self.survived
    }

    /// Returns the share of scored mutants that were rejected, or `None` if none was scored.
    fn score(&self) -> Option<f64> {
        ratio(self.rejected(), self.scored())
    }

    /// Whether the verifier timed out or crashed more often than it gave an answer.
    fn is_mostly_unanswered(&self) -> bool {
        self.timeout + self.crashed > self.caught + self.survived
    }

    /// Counts one more mutant under its status, and also as cached if it was.
    fn add(&mut self, mutant: &MutantRecord) {
        if mutant.cached {
            self.cached += 1;
        }
        match mutant.status {
            Status::Caught => self.caught += 1,
            Status::Survived => self.survived += 1,
            Status::Timeout => self.timeout += 1,
            Status::Crashed => self.crashed += 1,
            Status::Unviable => self.unviable += 1,
            Status::NotBuilt => self.not_built += 1,
        }
    }
}

impl MutationRun {
    /// Counts this verifier's mutants among `results`, and sets the scores. They stay `None` if a
    /// control failed, or if too few mutants got an answer for a score to mean anything.
    pub(super) fn compute_score(&mut self, results: &[DrillResult]) {
        let mut total = Counts::default();
        let mut by_file: BTreeMap<&String, Counts> = BTreeMap::new();
        for result in results {
            if result.guardrail == self.guardrail
                && let Some(mutant) = &result.mutant
            {
                total.add(mutant);
                by_file.entry(&mutant.file).or_default().add(mutant);
            }
        }

        self.counts = total;
        self.score = None;
        self.interval = None;
        self.files = by_file
            .into_iter()
            .map(|(file, counts)| FileScore {
                file: file.clone(),
                counts,
                score: None,
            })
            .collect();
        if self.failed_control.is_some() || total.scored() == 0 || total.is_mostly_unanswered() {
            return;
        }

        self.score = total.score();
        self.interval = if self.sites_untried {
            clopper_pearson(total.rejected(), total.scored())
        } else {
            wilson(total.rejected(), total.scored())
        };
        for file in &mut self.files {
            file.score = file.counts.score();
        }
    }

    /// Gives each of this verifier's mutants the outcome that follows from the score.
    pub(super) fn set_mutant_outcomes(&self, results: &mut [DrillResult]) {
        for result in results {
            if result.guardrail == self.guardrail
                && let Some(mutant) = &result.mutant
            {
                result.outcome = self.outcome(mutant);
            }
        }
    }

    /// Returns a mutant's outcome. A survivor fails, unless the score waives it or it is skipped
    /// because the tests load another copy of its file or missed it before the change too.
    fn outcome(&self, mutant: &MutantRecord) -> Outcome {
        match mutant.status {
            // A rejection is credited only if the run as a whole could be scored.
            Status::Caught | Status::Timeout if self.score.is_some() => Outcome::Passed,
            Status::Survived => {
                if mutant.reach == Some(Reach::OtherCopy) || mutant.inherited {
                    Outcome::Skipped
                } else if self.score.is_some_and(|score| score >= self.min_score) {
                    Outcome::Waived
                } else {
                    Outcome::Failed
                }
            }
            _ => Outcome::Skipped,
        }
    }

    /// Returns the drill that is reported in place of the mutants when they give no score.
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

    /// Whether `--since` selected a change that has no line to mutate.
    fn is_empty_change(&self) -> bool {
        self.since.is_some() && self.sample_size == 0
    }

    /// Returns the observation for the placeholder drill: why there is no score, and what to do.
    /// Returns `None` if there is a score, none was expected, or a failed control explains it.
    pub(super) fn explain_missing_score(&self, extent: Extent) -> Option<Observed> {
        if self.score.is_some() || self.failed_control.is_some() || self.is_empty_change() {
            return None;
        }
        let counts = &self.counts;
        let observed = if counts.is_mostly_unanswered() && counts.crashed > counts.timeout {
            let mutants = count(counts.crashed, "mutant");
            Observed::unknown(format!(
                "no score: the verifier crashed on {mutants}, and a crash does not count as a catch"
            ))
            .fix(
                "Make a failing test end the command with an exit code from 1 to 125. \
                 `firedrill replay ID` shows its output.",
            )
        } else if counts.is_mostly_unanswered() {
            Observed::unknown(format!(
                "no score: {} of {} scored mutants timed out",
                counts.timeout,
                counts.scored()
            ))
            .fix(
                "Make the verifier fail instead of hang (give its tests a time limit), \
                 or draw more mutants with --mutants.",
            )
        } else if self.sample_size == 0 {
            Observed::unknown("nothing to mutate").fix(
                "Point ROOT and --scope at source code in a supported language. \
                 Tests, generated and vendored code are never mutated.",
            )
        } else if extent == Extent::OneShard {
            // The other shards may have all the mutants that can be scored.
            return None;
        } else {
            Observed::unknown(
                "no score: none of the mutants was built, \
                 or each was rejected by a compiler, a linter or the sandbox",
            )
            .fix(
                "Run one with `firedrill replay ID` to see what rejects it, \
                 or draw more with --mutants.",
            )
        };
        Some(observed.executed())
    }

    /// Whether there is no score although one was expected.
    pub(super) fn lacks_score(&self, extent: Extent) -> bool {
        self.failed_control.is_some() || self.explain_missing_score(extent).is_some()
    }

    /// Returns why even a clean result falls short of proof, if it does.
    pub(super) fn caveat(&self, extent: Extent) -> Option<String> {
        let scored = self.counts.scored();
        if extent == Extent::OneShard {
            Some("this is one shard; merge them all with `firedrill report`".to_owned())
        } else if self.is_empty_change() {
            Some("the change has no mutable line, so no mutant ran".to_owned())
        } else if self.score.is_some() && scored < MIN_MUTANTS && self.sites_untried {
            Some(format!(
                "only {} scored, with sites left untried; use --mutants {MIN_MUTANTS} or more",
                count(scored, "mutant")
            ))
        } else {
            None
        }
    }
}

/// Returns the score over all verifiers, or `None` if one that had mutants to run has no score.
pub(super) fn pooled_score(canaries: &[MutationRun]) -> Option<f64> {
    let with_mutants = canaries.iter().filter(|canary| canary.sample_size > 0);
    if with_mutants.clone().any(|canary| canary.score.is_none()) {
        return None;
    }
    let rejected = with_mutants
        .clone()
        .map(|canary| canary.counts.rejected())
        .sum();
    let scored = with_mutants.map(|canary| canary.counts.scored()).sum();
    ratio(rejected, scored)
}
