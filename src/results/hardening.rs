//! The report of `firedrill harden`, as it is published with `--json`.
//!
//! `harden` asks generators to write a test for each mutant that survived, and keeps the tests that
//! prove to kill it. A mutant is a small planted bug, which survives if the tests miss it and is
//! killed by a test that fails on it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Exit;
use super::judging::Usage;
use super::mutant::MutantRecord;

/// Everything that one run of `harden` did.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hardening {
    pub survivors: Vec<Survivor>,
    pub generators: Vec<Contribution>,
    /// How often the project's tests were run to check candidates.
    pub verifier_runs: usize,
    /// The kept tests, for `git apply`. It is empty when no test was kept.
    pub patch: String,
    pub notes: Vec<String>,
}

/// A mutant that the tests missed, and the attempts to kill it.
#[derive(Debug, Serialize)]
pub struct Survivor {
    pub id: String,
    pub file: String,
    pub line: usize,
    pub operator: String,
    pub fate: Fate,
    /// Which generators were chosen for it. `None` if it never got that far.
    pub team: Option<Team>,
    pub candidates: Vec<Attempt>,
    /// The number of calls to generators that were spent on it.
    pub calls: usize,
    pub tokens: u64,
}

/// What became of a survivor.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    /// A test in the patch kills it. That test may have been written for another mutant.
    Killed,
    /// The project's own tests catch it now, though they did not when the report was made.
    AlreadyCaught,
    /// No candidate test was kept.
    Survived,
    /// No generator could be asked.
    NotTried,
    /// Its line has changed since the report, or it no longer builds.
    Stale,
}

/// One generator's candidate test, and what became of it.
#[derive(Debug, Serialize)]
pub struct Attempt {
    pub generator: String,
    /// The tier that was being tried when the generator was asked.
    pub tier: Tier,
    /// The files that the candidate adds or changes.
    pub files: Vec<String>,
    #[serde(flatten)]
    #[serde(rename = "ruling")]
    pub result: CandidateResult,
}

/// Whether a candidate test was kept, and why.
#[derive(Debug, Clone, Serialize)]
pub struct CandidateResult {
    pub outcome: Outcome,
    pub why: String,
}

/// Whether a candidate test was kept, or else the reason for rejecting it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Kept,
    /// The generator gave no usable reply.
    NoAnswer,
    /// It changes something other than tests.
    NotOnlyTests,
    PoorQuality,
    Duplicate,
    /// It fails even without the mutant.
    FailsOnCleanCode,
    /// It passes with the mutant in place.
    MissesTheMutant,
    Flaky,
    /// It fails on an edit that changes no behaviour, so it checks the source text.
    ChecksTheText,
    /// With it, a mutant that used to be caught survives.
    WeakensTheSuite,
    /// The patch would show a secret, in the test or on the line next to it.
    ShowsASecret,
    /// Another candidate had already killed the mutant.
    NotNeeded,
}

/// What one generator achieved, and what it cost.
#[derive(Debug, Serialize)]
pub struct Contribution {
    pub name: String,
    pub tier: Option<Tier>,
    /// The number of its tests that were kept.
    pub kept: usize,
    pub usage: Usage,
}

impl Outcome {
    /// Pairs this outcome with its explanation.
    pub fn because(self, why: impl Into<String>) -> CandidateResult {
        CandidateResult {
            outcome: self,
            why: why.into(),
        }
    }
}

impl Survivor {
    /// Starts the entry for a mutant. It counts as stale until it is found in the current code.
    pub fn new(id: &str, mutant: &MutantRecord) -> Self {
        Self {
            id: id.to_owned(),
            file: mutant.file.clone(),
            line: mutant.line,
            operator: mutant.operator.clone(),
            fate: Fate::Stale,
            team: None,
            candidates: Vec::new(),
            calls: 0,
            tokens: 0,
        }
    }

    /// Returns the candidate that was kept, if there is one.
    pub fn kept(&self) -> Option<&Attempt> {
        self.candidates
            .iter()
            .find(|attempt| attempt.result.outcome == Outcome::Kept)
    }
}

impl Hardening {
    /// Returns the number of survivors with this fate.
    pub fn count(&self, fate: Fate) -> usize {
        self.survivors
            .iter()
            .filter(|survivor| survivor.fate == fate)
            .count()
    }

    /// Returns the exit code. It succeeds if every survivor is now caught, warns if only some were
    /// killed, and fails if none was.
    pub fn exit(&self) -> Exit {
        let killed = self.count(Fate::Killed);
        if killed + self.count(Fate::AlreadyCaught) == self.survivors.len() {
            Exit::Proceed
        } else if killed > 0 {
            Exit::Warning
        } else {
            Exit::Failure
        }
    }
}

impl fmt::Display for Fate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How capable and costly a generator is. `haiku`, `sonnet` and `opus` are accepted as synonyms.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    #[serde(alias = "haiku")]
    Small,
    #[serde(alias = "sonnet")]
    Medium,
    #[serde(alias = "opus")]
    Large,
}

/// The generators to use for a survivor, chosen by how complex its code is.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Team {
    /// The sum of the code's cyclomatic and cognitive complexity.
    pub complexity: usize,
    /// A word for that complexity, such as `simple`.
    pub category: &'static str,
    /// The tier to try first.
    pub tier: Tier,
    /// The kinds of test to ask for, such as `unit`.
    pub kinds: Vec<&'static str>,
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Tier {
    /// Returns the tier to use in place of this one, out of those `available`: itself, or the next
    /// above it, or else the highest.
    pub fn nearest(self, available: impl Iterator<Item = Self> + Clone) -> Option<Self> {
        available
            .clone()
            .filter(|tier| *tier >= self)
            .min()
            .or(available.max())
    }
}
