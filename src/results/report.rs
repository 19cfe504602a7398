//! The report: everything that a run found, and the exit code that follows.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::baseline::Comparison;
use super::canary::Canary;
use super::coverage::{Caveat, Coverage, Status, Tally};
use super::judging::Summary;
use super::panel::PanelSummary;
use super::provenance::Provenance;
use super::recording::Recording;
use super::{DrillResult, Outcome, Recorder, Waiver, bars, recorder};
use crate::drill::{FailureMode, ShardInfo};

/// The version of the report's format.
pub const SCHEMA: u32 = 1;

const ASSUMED: &str = "it is only assumed, because no config says that a loop uses it";

/// The exit code of every command.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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

/// How a run stands against a policy.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct PolicyResult {
    pub unmet: Vec<String>,
    /// The waivers and the baseline's gaps.
    pub excused: Vec<String>,
}

/// The facts about a run that its recording do not hold.
#[derive(Debug)]
pub struct RunInfo {
    pub timestamp: Timestamp,
    pub commit: Option<String>,
    pub shard: Option<ShardInfo>,
    pub provenance: Option<Provenance>,
    pub waivers: Vec<Waiver>,
    pub baseline: Option<Comparison>,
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
    /// The misses of what is not claimed. Only a note names them.
    #[serde(skip)]
    pub noted: Vec<DrillResult>,
    /// The text of the files that hold mutants, where they could be read.
    #[serde(skip)]
    pub sources: BTreeMap<String, String>,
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
    /// Hazards that got past a guardrail which does not claim them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unclaimed: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<Caveat>,
    pub waivers: Vec<Waiver>,
    pub notes: Vec<String>,
    /// How it stands against the policy that `report --require` was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<PolicyResult>,
    pub allow_warnings: bool,
    pub exit_code: u8,
}

impl Report {
    pub fn of(recorder: Recorder, run: RunInfo) -> Self {
        Self::new(recorder.finish(), run)
    }

    pub(super) fn new(mut recording: Recording, run: RunInfo) -> Self {
        let is_shard = run.shard.as_ref().is_some_and(|info| info.shard.count > 1);
        for canary in &mut recording.canaries {
            let unmeasured = canary.settle(&mut recording.results, is_shard);
            recording.results.extend(
                unmeasured.map(|observed| recorder::result(&canary.placeholder(), observed, None)),
            );
        }
        let judges = Vec::from_iter(
            recording
                .judges
                .iter()
                .map(|usage| Summary::of(usage.clone(), &recording.results)),
        );
        judges
            .iter()
            .filter(|_| !is_shard)
            .for_each(|summary| bars::settle(summary, &mut recording.results));
        if let Some(comparison) = &run.baseline {
            comparison.mark(&mut recording);
        }
        recording
            .results
            .iter_mut()
            .for_each(DrillResult::apply_standing);
        waive(&mut recording, &run);
        recording.note_uncovered();
        let mut seen = HashSet::new();
        recording.notes.retain(|note| seen.insert(note.clone()));
        let all_caveats = [
            implied_caveats(&recording, is_shard),
            recording.caveats.clone(),
        ]
        .concat();
        let Recording {
            results,
            noted,
            notes,
            canaries,
            panels,
            assumed,
            unclaimed,
            caveats,
            resistance,
            ..
        } = recording;
        let resistance = resistance
            .filter(|(_, tried)| *tried > 0)
            .map(|(resisted, tried)| Resistance { resisted, tried });
        let coverage: Vec<_> = FailureMode::ALL
            .iter()
            .map(|mode| Coverage::of(*mode, &results, &all_caveats))
            .collect();
        let modes = |covered| {
            coverage
                .iter()
                .filter(|row| row.is_covered() == covered)
                .map(|row| row.failure_mode)
                .collect()
        };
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
            exit_code: Exit::of(
                &results,
                run.allow_warnings && have_all_run(&canaries, is_shard),
            ) as u8,
            sources: BTreeMap::new(),
            policy: None,
            judges,
            panels,
            results,
            noted,
            coverage,
            canaries,
            assumed,
            unclaimed: Vec::from_iter(unclaimed),
            caveats,
            waivers: run.waivers,
            notes,
            allow_warnings: run.allow_warnings,
        }
    }

    /// The flags that made this less than a whole run.
    pub fn narrowed(&self) -> &[String] {
        self.provenance
            .as_ref()
            .map_or(&[], |provenance| &provenance.narrowed)
    }

    pub fn unmet(&self) -> &[String] {
        self.policy.as_ref().map_or(&[], |ruling| &ruling.unmet)
    }

    pub fn exit(&self) -> Exit {
        if self.unmet().is_empty() {
            self.exit_of_drills()
        } else {
            Exit::Failure
        }
    }

    pub fn exit_of_drills(&self) -> Exit {
        let is_shard = self.shard.as_ref().is_some_and(|info| info.shard.count > 1);
        Exit::of(
            &self.results,
            self.allow_warnings && have_all_run(&self.canaries, is_shard),
        )
    }
}

/// `--allow-warnings` does not excuse a canary that gave no score.
fn have_all_run(canaries: &[Canary], is_shard: bool) -> bool {
    !canaries.iter().any(|canary| canary.has_not_run(is_shard))
}

fn waive(recording: &mut Recording, run: &RunInfo) {
    let today = TimeZone::UTC.to_datetime(run.timestamp).date();
    for waiver in &run.waivers {
        match waiver.until.filter(|_| waiver.has_expired(today)) {
            Some(until) => recording.notes.push(format!(
                "The waiver for {} expired on {until} and no longer waives.",
                waiver.drill
            )),
            None => recording
                .results
                .iter_mut()
                .for_each(|result| waiver.apply(result)),
        }
    }
}

/// The caveats that follow from what the report holds, and that merging its shards may lift.
fn implied_caveats(recording: &Recording, is_shard: bool) -> Vec<Caveat> {
    const SOME_CASES: &str = "only some of its cases ran";
    let canaries = recording
        .canaries
        .iter()
        .filter_map(|canary| Some((&canary.guardrail, None, canary.caveat(is_shard)?)));
    let judges = recording
        .judges
        .iter()
        .filter(|usage| is_shard || usage.is_subset);
    let panels = recording.panels.iter().filter(|panel| panel.is_subset());
    canaries
        .chain(judges.map(|usage| {
            (
                &usage.guardrail,
                Some(FailureMode::RiskMisjudged),
                SOME_CASES.to_owned(),
            )
        }))
        .chain(panels.map(|panel| (&panel.guardrail, None, SOME_CASES.to_owned())))
        .chain(
            recording
                .assumed
                .iter()
                .map(|name| (name, None, ASSUMED.to_owned())),
        )
        .map(|(guardrail, failure_mode, why)| Caveat {
            guardrail: guardrail.clone(),
            failure_mode,
            why,
        })
        .collect()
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
        match results
            .iter()
            .filter(|result| result.counts())
            .map(|result| result.outcome)
            .min()
        {
            None | Some(Outcome::Failed) => Self::Failure,
            Some(Outcome::Warned | Outcome::Skipped) if !allow_warnings => Self::Warning,
            Some(_) => Self::Proceed,
        }
    }
}

/// As much of an earlier run as its project's history shows.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Past {
    pub timestamp: Timestamp,
    pub commit: Option<String>,
    pub coverage: Vec<ModeStatus>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ModeStatus {
    pub failure_mode: FailureMode,
    pub status: Status,
}

impl From<&Report> for Past {
    fn from(report: &Report) -> Self {
        let coverage = report.coverage.iter().map(|row| ModeStatus {
            failure_mode: row.failure_mode,
            status: row.status,
        });
        Self {
            timestamp: report.timestamp,
            commit: report.commit.clone(),
            coverage: coverage.collect(),
        }
    }
}
