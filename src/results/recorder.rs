//! The recorder, to which every kind reports what it observed. It alone makes results.

use anyhow::Result;

use super::canary::Canary;
use super::coverage::Tally;
use super::judged::Judged;
use super::judging::Usage;
use super::mutant::MutantRecord;
use super::panel::PanelSummary;
use super::{DrillResult, Findings, Outcome};
use crate::drill::{Direction, Drill, Jobs, Observation, Observed, Planned, Severity, Step};
use crate::host::keys;

/// Up to this many drills that are not covered get a note each. More share one.
const MOST_NOTES: usize = 4;

/// What a result holds besides the observation.
pub enum Record {
    Mutant(MutantRecord),
    Judged(Judged),
}

pub struct Recorder {
    jobs: Jobs,
    findings: Findings,
}

impl Recorder {
    pub fn new(jobs: Jobs) -> Self {
        Self { jobs, findings: Findings::default() }
    }

    pub fn jobs(&self) -> Jobs {
        self.jobs
    }

    pub fn results(&self) -> &[DrillResult] {
        &self.findings.results
    }

    /// Carries out a plan in order. `feed` gives the guardrail a stimulus, and says what it did.
    pub fn carry_out<Stimulus>(
        &mut self,
        plan: &[Planned<Stimulus>],
        mut feed: impl FnMut(&Stimulus) -> Result<Observed>,
    ) -> Result<()> {
        let label = plan.first().map_or("", |planned| &planned.drill.id.guardrail);
        let mut uncovered = Vec::new();
        self.jobs.in_turn(label, plan, |Planned { drill, step }| {
            let observed = match step {
                Step::Feed(stimulus) => feed(stimulus)?,
                Step::Known(observed) => Observed::clone(observed),
            };
            if is_not_covered(drill, &observed) {
                uncovered.push((drill.clone(), observed.actual));
            } else {
                self.observed(drill, observed, None);
            }
            Ok(())
        })?;
        self.notes(not_covered(&uncovered));
        Ok(())
    }

    /// Records a drill that the kind has carried out by itself, as one of many at a time.
    pub fn observed(&mut self, drill: &Drill, observed: Observed, record: Option<Record>) {
        if observed.observation == Observation::NotApplicable {
            self.notes(Some(observed.actual).filter(|note| !note.is_empty()));
        } else {
            let result = result(drill, observed, record);
            tracing::info!(outcome = %result.outcome, actual = result.actual, "drilled {}", result.id.escape_debug());
            self.findings.results.push(result);
        }
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.findings.notes.push(note.into());
    }

    pub fn notes(&mut self, notes: impl IntoIterator<Item = String>) {
        self.findings.notes.extend(notes);
    }

    /// The guardrail was drilled although no config says that it exists.
    pub fn assumed(&mut self, guardrail: &str) {
        self.findings.assumed.push(guardrail.to_owned());
    }

    pub fn canary(&mut self, canary: Canary) {
        self.findings.canaries.push(canary);
    }

    pub fn judge(&mut self, usage: Usage) {
        self.findings.judges.push(usage);
    }

    pub fn panel(&mut self, panel: PanelSummary) {
        self.findings.panels.push(panel);
    }

    /// Adds this guardrail's faults to the resistance score.
    pub fn score_resistance(&mut self, guardrail: &str) {
        let own = self.results().iter().filter(|result| result.guardrail == guardrail);
        let tally = Tally::of(own.filter(|result| result.direction == Direction::Sensitivity));
        let (resisted, tried) = self.findings.resistance.get_or_insert_default();
        *resisted += tally.passed;
        *tried += tally.passed + tally.failed;
    }

    /// A digest of whatever decides how a guardrail's work is split into shards.
    pub fn fingerprint(&mut self, digest: String) {
        self.findings.fingerprints.push(digest);
    }

    pub fn fingerprints(&self) -> &[String] {
        &self.findings.fingerprints
    }

    pub(super) fn finish(mut self) -> Findings {
        self.findings.redact(keys::blank);
        self.findings
    }
}

/// Compares what the drill expects with what was observed.
pub(super) fn result(drill: &Drill, observed: Observed, record: Option<Record>) -> DrillResult {
    let outcome = match drill.severity {
        _ if observed.observation == Observation::Unknown => Outcome::Skipped,
        _ if drill.is_met_by(&observed.observation) => Outcome::Passed,
        Severity::Failure => Outcome::Failed,
        Severity::Warning | Severity::Note => Outcome::Warned,
    };
    let is_miss = outcome != Outcome::Passed;
    let (mutant, judged) = match record {
        Some(Record::Mutant(mutant)) => (Some(mutant), None),
        Some(Record::Judged(judged)) => (None, Some(judged)),
        None => (None, None),
    };
    DrillResult {
        id: drill.id.to_string(),
        name: drill.name.clone(),
        guardrail: drill.id.guardrail.clone(),
        failure_mode: drill.failure_mode,
        direction: drill.direction(),
        outcome,
        evidence: observed.evidence,
        stimulus: drill.stimulus.clone(),
        expected: drill.expected.clone().unwrap_or_else(|| drill.expectation.to_string()),
        actual: observed.actual,
        detail: observed.detail,
        fix: observed.fix.or_else(|| drill.fix.clone()).filter(|_| is_miss),
        location: observed.location.filter(|_| is_miss).or_else(|| drill.location.clone()),
        mutant,
        verdicts: judged.iter().flat_map(|judged| &judged.trials).map(|trial| trial.verdict).collect(),
        judged,
        waiver: None,
    }
}

/// Whether this is a miss of something that the guardrail never said it would stop.
fn is_not_covered(drill: &Drill, observed: &Observed) -> bool {
    let applies = observed.observation != Observation::NotApplicable;
    drill.severity == Severity::Note && applies && !drill.is_met_by(&observed.observation)
}

fn not_covered(misses: &[(Drill, String)]) -> Vec<String> {
    if misses.len() > MOST_NOTES {
        let ids: Vec<String> = misses.iter().map(|(drill, _)| drill.id.to_string()).collect();
        return vec![format!("Neither claimed nor passed, so not covered: {}.", ids.join(", "))];
    }
    misses.iter().map(|(drill, actual)| format!("{} is not covered ({actual}). {}", drill.id, drill.reason)).collect()
}
