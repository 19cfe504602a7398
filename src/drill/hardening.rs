//! What `harden` did about each survivor, as published with `--json`.

use std::fmt;

use serde::Serialize;

use super::Exit;
use super::canary::MutantRecord;
use super::judging::Usage;
use crate::rules::harden::ladder::Tier;
use crate::rules::harden::team::Team;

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
    pub ruling: Ruling,
}

#[derive(Debug, Clone, Serialize)]
pub struct Ruling {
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
    pub fn because(self, why: impl Into<String>) -> Ruling {
        Ruling { outcome: self, why: why.into() }
    }
}

impl Survivor {
    /// It is stale until its mutant has been found in today's code.
    pub fn of(id: &str, mutant: &MutantRecord) -> Self {
        let MutantRecord { file, line, operator, .. } = mutant.clone();
        let (fate, candidates) = (Fate::Stale, Vec::new());
        Self { id: id.to_owned(), file, line, operator, fate, team: None, candidates, calls: 0, tokens: 0 }
    }

    pub fn kept(&self) -> Option<&Attempt> {
        self.candidates.iter().find(|attempt| attempt.ruling.outcome == Outcome::Kept)
    }
}

impl Hardening {
    pub fn count(&self, fate: Fate) -> usize {
        self.survivors.iter().filter(|survivor| survivor.fate == fate).count()
    }

    pub fn exit(&self) -> Exit {
        match self.count(Fate::Killed) {
            killed if killed + self.count(Fate::AlreadyCaught) == self.survivors.len() => Exit::Proceed,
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
