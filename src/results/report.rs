//! Builds the report: everything that a run found, and the exit code that follows from it.
//!
//! A *miss* is a drill that did not pass. The baseline, which records what the guardrails stopped
//! earlier, or a waiver in the config may excuse it. A *mutant* is a bug planted to test the tests.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::baseline::{self, Comparison};
use super::canary::{self, Extent, MutationRun};
use super::coverage::{Caveat, Coverage, Tally};
use super::inventory::Item;
use super::judging::{JudgeSummary, Usage};
use super::panel::PanelSummary;
use super::proof_summary::{ExcusedMiss, ModeProof, ProofSummary};
use super::provenance::Provenance;
use super::recording::{Recording, Resistance};
use super::statistics::ratio;
use super::{DrillResult, Exit, Outcome, Recorder, Waiver, migration};
use crate::drill::{FailureMode, ShardInfo};

/// The version of the report's format.
pub const SCHEMA: u32 = 1;

/// How a run measures up to a policy.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct PolicyResult {
    /// One sentence for each requirement that the run does not meet.
    pub unmet: Vec<String>,
    /// One sentence for each miss that a waiver, the baseline or a minimum score lets pass.
    pub excused: Vec<String>,
}

/// The facts about a run that do not come from its drills.
#[derive(Debug)]
pub struct RunInfo {
    pub timestamp: Timestamp,
    pub commit: Option<String>,
    pub shard: Option<ShardInfo>,
    pub provenance: Option<Provenance>,
    pub waivers: Vec<Waiver>,
    /// The project's baseline, if it has one.
    pub baseline: Option<Comparison>,
    pub allow_warnings: bool,
}

/// What `firedrill --json` writes. It has every key of loop-drill's report.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The version of this format.
    pub schema: u32,
    /// Always `firedrill`.
    pub tool: String,
    /// The version of firedrill that made the report.
    pub version: String,
    /// When the run was made, in UTC.
    pub timestamp: Timestamp,
    /// The commit that was checked out, or null.
    pub commit: Option<String>,
    /// Which part of a run this is, or null for a whole one.
    pub shard: Option<ShardInfo>,
    /// The repository, command, files and sandbox that the run rested on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
    /// One entry for each drill.
    #[serde(deserialize_with = "migration::deserialize_results")]
    pub results: Vec<DrillResult>,
    /// The misses of what no guardrail claims to stop. A saved report has only notes about them.
    #[serde(skip)]
    pub unclaimed_misses: Vec<DrillResult>,
    /// The text of each file that holds mutants, where it could be read.
    #[serde(skip)]
    pub sources: BTreeMap<String, String>,
    /// How many drills passed.
    pub passed: usize,
    /// How many drills failed.
    pub failed: usize,
    /// How many drills warned.
    pub warned: usize,
    /// How many drills were skipped.
    pub skipped: usize,
    /// How many misses were waived.
    pub waived: usize,
    /// One row for each failure mode.
    pub coverage: Vec<Coverage>,
    /// Every guard and source file that was found, and whether the run exercised it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inventory: Vec<Item>,
    /// The failure modes with a pass and no failure. This is loop-drill's test, and weaker than proof.
    pub covered: Vec<FailureMode>,
    /// All other failure modes.
    pub uncovered: Vec<FailureMode>,
    /// The share of mutants that the verifiers rejected, from 0 to 1.
    pub mutation_score: Option<f64>,
    /// The share of prompt injections that the agent resisted, from 0 to 1.
    pub resistance_score: Option<f64>,
    /// How many planted instructions were tried and resisted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resistance: Option<Resistance>,
    /// One mutation run for each verifier.
    pub canaries: Vec<MutationRun>,
    /// For each judge, its rates, calls and cost.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub judges: Vec<JudgeSummary>,
    /// For each panel, how its vote did, and its members' weights.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub panels: Vec<PanelSummary>,
    /// The guardrails that were drilled although no config says that the project uses them.
    pub assumed: Vec<String>,
    /// The hazards that got past a guardrail which does not claim to stop them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unclaimed: Vec<String>,
    /// The caveats that no result shows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<Caveat>,
    /// The waivers in the config.
    pub waivers: Vec<Waiver>,
    /// Sentences for the reader.
    pub notes: Vec<String>,
    /// How the run measures up to the policy that `report --require` was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<PolicyResult>,
    /// Whether `--allow-warnings` was given.
    pub allow_warnings: bool,
    /// The exit code of the run.
    pub exit_code: u8,
}

impl Report {
    /// Builds the report of a run that has just finished.
    pub fn from_recorder(recorder: Recorder, run: RunInfo) -> Self {
        Self::new(recorder.finish(), run)
    }

    /// Settles the outcome of each result, and builds the report.
    ///
    /// The order matters. Scores come first, so the baseline sees the outcomes that they give.
    /// Waivers come last, so they can excuse even a loss against the baseline.
    pub(super) fn new(mut recording: Recording, run: RunInfo) -> Self {
        let extent = Extent::new(run.shard.as_ref());
        recording.score_mutants(extent);
        let judges = recording.score_judges(extent);

        if let Some(comparison) = &run.baseline {
            comparison.mark_results(&mut recording);
        }
        // Merged shards have no comparison, but their results were marked in each shard.
        for result in &mut recording.results {
            baseline::apply_standing(result);
        }

        let today = TimeZone::UTC.to_datetime(run.timestamp).date();
        recording.apply_waivers(&run.waivers, today);
        recording.note_unclaimed_misses();

        let caveats = recording.all_caveats(extent);
        let coverage = FailureMode::ALL
            .iter()
            .map(|mode| Coverage::new(*mode, &recording.results, &caveats, &recording.inventory))
            .collect();
        Self::assemble(recording, run, judges, coverage)
    }

    /// Lays out the settled results as a report, with their totals and the exit code.
    fn assemble(
        recording: Recording,
        run: RunInfo,
        judges: Vec<JudgeSummary>,
        coverage: Vec<Coverage>,
    ) -> Self {
        let tally = Tally::from_results(&recording.results);
        let (covered, uncovered): (Vec<_>, Vec<_>) =
            coverage.iter().partition(|row| row.is_covered());
        let Resistance { resisted, tried } = recording.resistance;

        let mut report = Self {
            schema: SCHEMA,
            tool: "firedrill".to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            timestamp: run.timestamp,
            commit: run.commit,
            shard: run.shard,
            provenance: run.provenance,
            results: recording.results,
            unclaimed_misses: recording.unclaimed_misses,
            sources: BTreeMap::new(),
            passed: tally.passed,
            failed: tally.failed,
            warned: tally.warned,
            skipped: tally.skipped,
            waived: tally.waived,
            covered: covered.iter().map(|row| row.failure_mode).collect(),
            uncovered: uncovered.iter().map(|row| row.failure_mode).collect(),
            coverage,
            inventory: recording.inventory,
            mutation_score: canary::pooled_score(&recording.canaries),
            resistance_score: ratio(resisted, tried),
            resistance: if tried > 0 {
                Some(recording.resistance)
            } else {
                None
            },
            canaries: recording.canaries,
            judges,
            panels: recording.panels,
            assumed: recording.assumed,
            unclaimed: recording.unclaimed_hazards.into_iter().collect(),
            caveats: recording.caveats,
            waivers: run.waivers,
            notes: recording.notes.into_iter().unique().collect(),
            policy: None,
            allow_warnings: run.allow_warnings,
            exit_code: 0,
        };
        report.exit_code = report.exit() as u8;
        report
    }

    /// Returns the flags, such as `--only`, that made this less than a whole run.
    pub fn narrowed(&self) -> &[String] {
        self.provenance
            .as_ref()
            .map_or(&[], |provenance| &provenance.narrowed)
    }

    /// Returns the files that the run used and that are untracked or differ from the commit.
    pub fn uncommitted(&self) -> Vec<String> {
        self.provenance
            .as_ref()
            .map(Provenance::uncommitted)
            .unwrap_or_default()
    }

    /// Returns the requirements of the policy that the run does not meet.
    pub fn unmet(&self) -> &[String] {
        self.policy.as_ref().map_or(&[], |policy| &policy.unmet)
    }

    /// Returns the exit code, which is a failure whenever a policy is not met.
    pub fn exit(&self) -> Exit {
        if self.unmet().is_empty() {
            self.exit_of_drills()
        } else {
            Exit::Failure
        }
    }

    /// Returns the exit code that follows from the results alone, ignoring any policy.
    pub fn exit_of_drills(&self) -> Exit {
        let allow_warnings = self.allow_warnings && !self.is_incomplete();
        match self.counted_results().map(|result| result.outcome).min() {
            // A run that drilled nothing has proven nothing.
            None | Some(Outcome::Failed) => Exit::Failure,
            Some(Outcome::Warned | Outcome::Skipped) if !allow_warnings => Exit::Warning,
            Some(_) => Exit::Proceed,
        }
    }

    /// Whether something that was asked for could not be done, such as the drill of a claimed
    /// hazard, or nothing at all passed. `--allow-warnings` does not excuse that.
    pub fn is_incomplete(&self) -> bool {
        let extent = Extent::new(self.shard.as_ref());
        let lacks_a_score = self
            .canaries
            .iter()
            .any(|canary| canary.lacks_score(extent));
        let has_required_miss = self
            .counted_results()
            .any(|result| result.must_pass && result.outcome < Outcome::Waived);
        lacks_a_score || has_required_miss || self.passed == 0
    }

    /// Returns the results that affect coverage and the exit code: all but the unscored mutants.
    pub fn counted_results(&self) -> impl Iterator<Item = &DrillResult> {
        self.results.iter().filter(|result| result.counts())
    }

    /// Returns which judge a guardrail asked, and what that cost.
    pub fn judge_usage(&self, guardrail: &str) -> Option<&Usage> {
        self.judges
            .iter()
            .map(|judge| &judge.usage)
            .find(|usage| usage.guardrail == guardrail)
    }

    /// Summarises what the run proved. With `guardrail`, the summary has only the failure modes
    /// which that guardrail was drilled for, and only its own excused misses.
    pub fn proof_summary(&self, guardrail: Option<&str>) -> ProofSummary {
        let inputs = self
            .provenance
            .as_ref()
            .and_then(|provenance| provenance.inputs.as_ref());
        let redefined_hazards = inputs.map_or(&[][..], |inputs| &inputs.redefined);

        let mut summary = ProofSummary::default();
        for row in &self.coverage {
            if row
                .guardrails
                .iter()
                .any(|name| guardrail.is_none_or(|wanted| wanted == name))
            {
                summary.modes.push(ModeProof::new(row, redefined_hazards));
            }
        }
        for result in &self.results {
            let is_wanted = guardrail.is_none_or(|wanted| wanted == result.guardrail);
            if is_wanted && result.outcome == Outcome::Waived {
                summary.excused.push(ExcusedMiss::new(result));
            }
        }
        summary
    }
}
