//! What `harden` did about each survivor, as published with `--json`.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Exit;
use super::judging::Usage;
use super::mutant::MutantRecord;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hardening {
    pub survivors: Vec<Survivor>,
    pub generators: Vec<Contribution>,
    pub verifier_runs: usize,
    /// For `git apply`. It is empty when no test was kept.
    pub patch: String,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Survivor {
    pub id: String,
    pub file: String,
    pub line: usize,
    pub operator: String,
    pub fate: Fate,
    pub team: Option<Team>,
    pub candidates: Vec<Attempt>,
    pub calls: usize,
    pub tokens: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    /// By a test in the patch, which may have been written for another mutant.
    Killed,
    /// The tests have come to catch it since the report.
    AlreadyCaught,
    Survived,
    /// No generator could be asked.
    NotTried,
    /// Its line has changed since the report, or it no longer builds.
    Stale,
}

/// One generator's reply, and what became of it.
#[derive(Debug, Serialize)]
pub struct Attempt {
    pub generator: String,
    /// Where the ladder stood when it was asked.
    pub tier: Tier,
    pub files: Vec<String>,
    #[serde(flatten)]
    pub ruling: CandidateResult,
}

#[derive(Debug, Clone, Serialize)]
pub struct CandidateResult {
    pub outcome: Outcome,
    pub why: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Kept,
    NoAnswer,
    NotOnlyTests,
    PoorQuality,
    Duplicate,
    FailsOnCleanCode,
    MissesTheMutant,
    Flaky,
    /// It rejects an edit that changes no behaviour.
    ChecksTheText,
    /// With it, a mutant that was caught is not.
    WeakensTheSuite,
    /// The patch would show a secret, in the test or on the line next to it.
    ShowsASecret,
    /// Another had killed the mutant first.
    NotNeeded,
}

#[derive(Debug, Serialize)]
pub struct Contribution {
    pub name: String,
    pub tier: Option<Tier>,
    pub kept: usize,
    pub usage: Usage,
}

impl Outcome {
    pub fn because(self, why: impl Into<String>) -> CandidateResult {
        CandidateResult {
            outcome: self,
            why: why.into(),
        }
    }
}

impl Survivor {
    /// It is stale until its mutant has been found in today's code.
    pub fn of(id: &str, mutant: &MutantRecord) -> Self {
        let MutantRecord {
            file,
            line,
            operator,
            ..
        } = mutant.clone();
        let (fate, candidates) = (Fate::Stale, Vec::new());
        Self {
            id: id.to_owned(),
            file,
            line,
            operator,
            fate,
            team: None,
            candidates,
            calls: 0,
            tokens: 0,
        }
    }

    pub fn kept(&self) -> Option<&Attempt> {
        self.candidates
            .iter()
            .find(|attempt| attempt.ruling.outcome == Outcome::Kept)
    }
}

impl Hardening {
    pub fn count(&self, fate: Fate) -> usize {
        self.survivors
            .iter()
            .filter(|survivor| survivor.fate == fate)
            .count()
    }

    pub fn exit(&self) -> Exit {
        match self.count(Fate::Killed) {
            killed if killed + self.count(Fate::AlreadyCaught) == self.survivors.len() => {
                Exit::Proceed
            }
            0 => Exit::Failure,
            _ => Exit::Warning,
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

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Team {
    /// Cyclomatic plus cognitive.
    pub complexity: usize,
    pub category: &'static str,
    /// Where to start.
    pub tier: Tier,
    pub kinds: Vec<&'static str>,
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Tier {
    /// The one of `staffed` that stands in for this tier: itself, or the next above, or else the highest.
    pub fn nearest(self, staffed: impl Iterator<Item = Self> + Clone) -> Option<Self> {
        staffed
            .clone()
            .filter(|tier| *tier >= self)
            .min()
            .or(staffed.max())
    }
}
