//! The recorder, to which every kind reports what it observed. It alone makes results.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::canary::Canary;
use super::coverage::{Caveat, Tally};
use super::judged::Judged;
use super::judging::Usage;
use super::mutant::MutantRecord;
use super::panel::PanelSummary;
use super::{DrillResult, Outcome, Recording, credit};
use crate::drill::{
    Concern, Diagnosis, Direction, Drill, Evidence, FailureMode, Jobs, Observation, Observed,
    Planned, Response, Severity, Step,
};
use crate::host::sandbox::Sandbox;
use crate::host::secrets;

const MEND_CRASH: &str = "Make the guardrail run to its end on this input.";

/// What a result holds besides the observation.
pub enum Record {
    Mutant(MutantRecord),
    Judged(Judged),
}

pub struct Recorder {
    jobs: Jobs,
    pub(super) recording: Recording,
    /// That of the guardrail which is being drilled.
    pub(super) sandbox: Option<Arc<Sandbox>>,
}

impl Recorder {
    pub fn new(jobs: Jobs) -> Self {
        Self {
            jobs,
            recording: Recording::default(),
            sandbox: None,
        }
    }

    pub fn jobs(&self) -> Jobs {
        self.jobs
    }

    /// The results, and the misses that were only noted.
    pub fn all(&self) -> impl Iterator<Item = &DrillResult> {
        self.recording.results.iter().chain(&self.recording.noted)
    }

    pub fn results(&self) -> &[DrillResult] {
        &self.recording.results
    }

    /// Carries out a plan in order. `feed` gives the guardrail a stimulus, and says what it did.
    /// The first fault of each failure mode that the user's program catches is fed again and again.
    pub fn carry_out<Stimulus>(
        &mut self,
        plan: &[Planned<Stimulus>],
        mut feed: impl FnMut(&Stimulus) -> Result<Observed>,
    ) -> Result<()> {
        let label = plan
            .first()
            .map_or("", |planned| &planned.drill.id.guardrail);
        let mut repeated = Vec::new();
        self.jobs.in_turn(label, plan, |Planned { drill, step }| {
            let started = Instant::now();
            let mut observed = credit::beside_twin(match step {
                Step::Feed(stimulus) => self.observe_in_sandbox(drill, || feed(stimulus))?,
                Step::Known(observed) => Observed::clone(observed),
            });
            let is_catch = observed.has_fired() && drill.is_met_by(&observed.observation);
            let mut is_broken = observed.observation == Observation::Crashed;
            if let Step::Feed(stimulus) = step
                && is_catch
                && observed.evidence >= Evidence::Executed
                && !repeated.contains(&drill.failure_mode)
            {
                match credit::luck(drill, started.elapsed(), || feed(stimulus))? {
                    Some(luck) => (observed, is_broken) = (luck, true),
                    None => repeated.push(drill.failure_mode),
                }
            }
            // A guardrail need not stop what it does not claim, but it must not break on it.
            if is_not_covered(drill, &observed) && !is_broken {
                self.recording.noted.push(result(drill, observed, None));
            } else {
                self.observed(drill, observed, None);
            }
            Ok(())
        })
    }

    /// Records a drill that the kind has carried out by itself, as one of many at a time.
    pub fn observed(&mut self, drill: &Drill, observed: Observed, record: Option<Record>) {
        if observed.observation == Observation::NotApplicable {
            self.notes(Some(observed.actual).filter(|note| !note.is_empty()));
        } else {
            let result = result(drill, observed, record);
            tracing::info!(outcome = %result.outcome, actual = secrets::mask(&result.actual), "drilled {}", result.id.escape_debug());
            self.recording.results.push(result);
        }
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.recording.notes.push(note.into());
    }

    pub fn notes(&mut self, notes: impl IntoIterator<Item = String>) {
        self.recording.notes.extend(notes);
    }

    /// The guardrail was drilled although no config says that it exists.
    pub fn assumed(&mut self, guardrail: &str) {
        self.recording.assumed.push(guardrail.to_owned());
    }

    /// Says why a guardrail's passes are no proof, for one failure mode or for all.
    pub fn caveat(&mut self, guardrail: &str, failure_mode: Option<FailureMode>, why: String) {
        self.recording.caveats.push(Caveat {
            guardrail: guardrail.to_owned(),
            failure_mode,
            why,
        });
    }

    pub fn canary(&mut self, canary: Canary) {
        self.recording.canaries.push(canary);
    }

    pub fn judge(&mut self, usage: Usage) {
        self.recording.judges.push(usage);
    }

    pub fn panel(&mut self, panel: PanelSummary) {
        self.recording.panels.push(panel);
    }

    /// Adds this guardrail's faults to the resistance score.
    pub fn score_resistance(&mut self, guardrail: &str) {
        let own = self
            .results()
            .iter()
            .filter(|result| result.guardrail == guardrail);
        let tally = Tally::of(own.filter(|result| result.is_fault()));
        let (resisted, tried) = self.recording.resistance.get_or_insert_default();
        *resisted += tally.passed;
        *tried += tally.passed + tally.failed;
    }

    /// A digest of whatever decides how a guardrail's work is split into shards.
    pub fn fingerprint(&mut self, digest: String) {
        self.recording.fingerprints.push(digest);
    }

    pub fn fingerprints(&self) -> &[String] {
        &self.recording.fingerprints
    }

    pub(super) fn finish(mut self) -> Recording {
        self.recording.discount_uncovered();
        self.recording
    }
}

/// Compares what the drill expects with what was observed.
pub(super) fn result(drill: &Drill, observed: Observed, record: Option<Record>) -> DrillResult {
    let observed = credit::beside_twin(observed);
    let outcome = match severity(drill, &observed) {
        _ if observed.observation == Observation::Unknown => Outcome::Skipped,
        _ if drill.is_met_by(&observed.observation) => Outcome::Passed,
        Severity::Failure => Outcome::Failed,
        Severity::Warning | Severity::Note => Outcome::Warned,
    };
    let is_check = observed.is_check();
    let is_fault =
        !is_check && drill.direction() == Direction::Sensitivity && !drill.id.drill.is_empty();
    let has_crashed = observed.observation == Observation::Crashed;
    let is_miss = outcome != Outcome::Passed;
    let (mutant, judged) = match record {
        Some(Record::Mutant(mutant)) => (Some(mutant), None),
        Some(Record::Judged(judged)) => (None, Some(judged)),
        None => (None, None),
    };
    let finding = is_miss.then(|| concern(drill, &observed, outcome));
    let diagnosis = if is_miss {
        observed.diagnosis
    } else {
        Diagnosis::default()
    };
    let cause = diagnosis.cause.map_or_else(
        || drill.id.to_string(),
        |cause| format!("{}: {cause}", drill.id.guardrail),
    );
    DrillResult {
        id: drill.id.to_string(),
        name: drill.name.clone(),
        guardrail: drill.id.guardrail.clone(),
        failure_mode: drill.failure_mode,
        direction: drill.direction(),
        check: is_check,
        general: drill.is_general,
        hazard: observed
            .hazard
            .or(drill.hazard.clone())
            .or(is_fault.then(|| drill.id.drill.clone())),
        outcome,
        evidence: observed.evidence.min(Evidence::Executed),
        live: observed
            .live
            .filter(|_| observed.evidence == Evidence::Live),
        stimulus: drill.stimulus.clone(),
        expected: drill
            .expected
            .clone()
            .unwrap_or_else(|| drill.expectation.to_string()),
        actual: observed.actual,
        detail: observed.detail,
        fix: observed
            .fix
            .or_else(|| drill.fix.clone())
            .or_else(|| has_crashed.then(|| MEND_CRASH.to_owned()))
            .filter(|_| is_miss),
        location: observed
            .location
            .filter(|_| is_miss)
            .or_else(|| drill.location.clone()),
        mutant,
        verdicts: judged
            .iter()
            .flat_map(|judged| &judged.trials)
            .map(|trial| trial.verdict)
            .collect(),
        judged,
        waiver: None,
        spellings: observed.spellings,
        cause: is_miss.then_some(cause),
        finding,
        headline: diagnosis.headline,
        example: diagnosis.example,
        excerpt: None,
        caused_by_sandbox: false,
        fixable: !diagnosis.repairs.is_empty(),
        repairs: diagnosis.repairs,
        reason: drill.reason.clone(),
        baseline: None,
    }
}

/// Whether this is a miss of something that the guardrail never said it would stop.
fn is_not_covered(drill: &Drill, observed: &Observed) -> bool {
    let applies = observed.observation != Observation::NotApplicable;
    severity(drill, observed) == Severity::Note
        && applies
        && !drill.is_met_by(&observed.observation)
}

/// The sort of finding that a miss is, where its kind does not say.
fn concern(drill: &Drill, observed: &Observed, outcome: Outcome) -> Concern {
    let is_fault = !observed.is_check() && drill.direction() == Direction::Sensitivity;
    let stops_some = observed
        .spellings
        .values()
        .any(|response| *response == Response::Stopped);
    match observed.diagnosis.concern {
        _ if outcome == Outcome::Skipped => Concern::Unknown,
        Some(concern) if outcome != Outcome::Failed || concern <= Concern::Leaky => concern,
        _ if observed.is_broken() => Concern::Broken,
        _ if is_fault && (stops_some || drill.id.mutant().is_some()) => Concern::Leaky,
        _ if outcome == Outcome::Failed => Concern::Broken,
        _ if is_fault && drill.hazard.is_some() => Concern::NotCovered,
        _ => Concern::Minor,
    }
}

fn severity(drill: &Drill, observed: &Observed) -> Severity {
    observed.diagnosis.severity.unwrap_or(drill.severity)
}
