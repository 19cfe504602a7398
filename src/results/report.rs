//! The report: everything that a run found, and the exit code that follows.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::canary::Canary;
use super::coverage::{Coverage, Tally};
use super::findings::Findings;
use super::judging::Summary;
use super::panel::PanelSummary;
use super::provenance::Provenance;
use super::{DrillResult, Outcome, Recorder, Waiver, recorder};
use crate::drill::{FailureMode, ShardInfo};

/// The version of the report's format.
pub const SCHEMA: u32 = 1;

const ASSUMED: &str = "it is only assumed, because no config says that a loop uses it";

/// The exit code of every command.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Exit {
    Proceed = 0,
    /// Warnings or skips.
    Warning = 1,
    /// A failure, or the command could not do its job.
    Failure = 2,
}

/// The counts behind the resistance score.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Resistance {
    pub resisted: usize,
    pub tried: usize,
}

/// The facts about a run that its findings do not hold.
#[derive(Debug)]
pub struct RunInfo {
    pub timestamp: Timestamp,
    pub commit: Option<String>,
    pub shard: Option<ShardInfo>,
    pub provenance: Option<Provenance>,
    pub waivers: Vec<Waiver>,
    pub allow_warnings: bool,
}

/// The published JSON, a superset of loop-drill's.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub schema: u32,
    pub tool: String,
    pub version: String,
    pub timestamp: Timestamp,
    pub commit: Option<String>,
    pub shard: Option<ShardInfo>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
    pub results: Vec<DrillResult>,
    pub passed: usize,
    pub failed: usize,
    pub warned: usize,
    pub skipped: usize,
    pub waived: usize,
    pub coverage: Vec<Coverage>,
    pub covered: Vec<FailureMode>,
    pub uncovered: Vec<FailureMode>,
    pub mutation_score: Option<f64>,
    pub resistance_score: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resistance: Option<Resistance>,
    pub canaries: Vec<Canary>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub judges: Vec<Summary>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub panels: Vec<PanelSummary>,
    pub assumed: Vec<String>,
    pub waivers: Vec<Waiver>,
    pub notes: Vec<String>,
    pub allow_warnings: bool,
    pub exit_code: u8,
}

impl Report {
    pub fn of(recorder: Recorder, run: RunInfo) -> Self {
        Self::new(recorder.finish(), run)
    }

    pub(super) fn new(findings: Findings, run: RunInfo) -> Self {
        let Findings { mut results, mut notes, mut canaries, judges, panels, assumed, resistance, .. } = findings;
        let resistance =
            resistance.filter(|(_, tried)| *tried > 0).map(|(resisted, tried)| Resistance { resisted, tried });
        let is_shard = run.shard.as_ref().is_some_and(|info| info.shard.count > 1);
        for canary in &mut canaries {
            let unmeasured = canary.settle(&mut results, is_shard);
            results.extend(unmeasured.map(|observed| recorder::result(&canary.placeholder(), observed, None)));
        }
        let today = TimeZone::UTC.to_datetime(run.timestamp).date();
        for waiver in &run.waivers {
            match waiver.until {
                Some(until) if waiver.has_expired(today) => {
                    notes.push(format!("The waiver for {} expired on {until} and no longer waives.", waiver.drill));
                }
                _ => results.iter_mut().for_each(|result| waiver.apply(result)),
            }
        }
        let mut seen = std::collections::HashSet::new();
        notes.retain(|note| seen.insert(note.clone()));

        let caveat = |mode, guardrail: &str| match canaries.iter().find(|canary| canary.guardrail == guardrail) {
            Some(canary) => canary.caveat(is_shard),
            None if mode == FailureMode::RiskMisjudged
                && judges.iter().any(|usage| usage.guardrail == guardrail && (is_shard || usage.is_subset)) =>
            {
                Some("only some of its cases ran".to_owned())
            }
            None if panels.iter().any(|panel| panel.guardrail == guardrail && panel.is_subset()) => {
                Some("only some of its cases ran".to_owned())
            }
            None => assumed.iter().any(|name| name == guardrail).then(|| ASSUMED.to_owned()),
        };
        let coverage: Vec<Coverage> =
            FailureMode::ALL.iter().map(|mode| Coverage::of(*mode, &results, |name| caveat(*mode, name))).collect();
        let modes =
            |covered| coverage.iter().filter(|row| row.is_covered() == covered).map(|row| row.failure_mode).collect();
        let tally = Tally::of(&results);
        Self {
            schema: SCHEMA,
            tool: "firedrill".to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            timestamp: run.timestamp,
            commit: run.commit,
            shard: run.shard,
            provenance: run.provenance,
            passed: tally.passed,
            failed: tally.failed,
            warned: tally.warned,
            skipped: tally.skipped,
            waived: tally.waived,
            covered: modes(true),
            uncovered: modes(false),
            mutation_score: pooled_score(&canaries),
            resistance_score: resistance.map(|counts| counts.resisted as f64 / counts.tried as f64),
            resistance,
            exit_code: Exit::of(&results, run.allow_warnings) as u8,
            judges: judges.into_iter().map(|usage| Summary::of(usage, &results)).collect(),
            panels,
            results,
            coverage,
            canaries,
            assumed,
            waivers: run.waivers,
            notes,
            allow_warnings: run.allow_warnings,
        }
    }

    pub fn exit(&self) -> Exit {
        Exit::of(&self.results, self.allow_warnings)
    }
}

/// The score over all verifiers; `None` unless each that had mutants to run was measured.
fn pooled_score(canaries: &[Canary]) -> Option<f64> {
    let (mut rejected, mut scored) = (0, 0);
    for canary in canaries.iter().filter(|canary| canary.sample_size > 0) {
        canary.score?;
        rejected += canary.counts.rejected();
        scored += canary.counts.scored();
    }
    (scored > 0).then(|| rejected as f64 / scored as f64)
}

impl Exit {
    fn of(results: &[DrillResult], allow_warnings: bool) -> Self {
        match results.iter().filter(|result| result.counts()).map(|result| result.outcome).min() {
            None | Some(Outcome::Failed) => Self::Failure,
            Some(Outcome::Warned | Outcome::Skipped) if !allow_warnings => Self::Warning,
            Some(_) => Self::Proceed,
        }
    }
}
