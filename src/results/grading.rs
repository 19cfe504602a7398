//! Grades one drill: compares what it expects with what was observed, and builds its result.
//!
//! A drill feeds a guardrail a fault, which it must stop, or a harmless twin, which it must allow.
//! A drill that does neither is a check, and one that does not pass is a miss.

use super::judged::Judged;
use super::mutant::MutantRecord;
use super::{DrillResult, Outcome, credit};
use crate::drill::{
    Concern, Direction, Drill, Evidence, Observation, Observed, Response, Severity,
};

/// The advice for a crash, when neither the drill nor the observation has any.
const DEFAULT_CRASH_FIX: &str = "Make the guardrail run to completion on this input.";

/// Extra data that some kinds of guardrail attach to a result.
pub enum Attachment {
    Mutant(MutantRecord),
    Judged(Judged),
}

/// Builds the result of a drill. Every [`DrillResult`] of a run is created here.
pub fn grade(drill: &Drill, observed: Observed, record: Option<Attachment>) -> DrillResult {
    let observed = credit::require_quiet_twin(observed);
    let mut result = undiagnosed_result(drill, &observed);
    if !result.has_passed() {
        add_diagnosis(&mut result, drill, &observed);
    }

    result.actual = observed.actual;
    result.detail = observed.detail;
    result.spellings = observed.spellings;
    if observed.evidence == Evidence::Live {
        result.live = observed.live;
    }

    match record {
        Some(Attachment::Mutant(mutant)) => result.mutant = Some(mutant),
        Some(Attachment::Judged(judged)) => {
            result.verdicts = judged.trials.iter().map(|trial| trial.verdict).collect();
            result.judged = Some(judged);
        }
        None => {}
    }
    result
}

/// Whether this is a miss of something that the guardrail never claimed to stop.
pub fn is_unclaimed_miss(drill: &Drill, observed: &Observed) -> bool {
    severity(drill, observed) == Severity::Note
        && observed.observation != Observation::NotApplicable
        && !drill.is_met_by(&observed.observation)
}

/// Returns a result that says which drill ran and how it ended. The caller fills in the rest.
fn undiagnosed_result(drill: &Drill, observed: &Observed) -> DrillResult {
    let expected = match &drill.expected {
        Some(wording) => wording.clone(),
        None => drill.expectation.to_string(),
    };
    DrillResult {
        id: drill.id.to_string(),
        name: drill.name.clone(),
        guardrail: drill.id.guardrail.clone(),
        failure_mode: drill.failure_mode,
        direction: drill.direction(),
        check: observed.is_check(),
        general: drill.is_general,
        hazard: hazard(drill, observed),
        outcome: outcome(drill, observed),
        // A live drill is published as `executed`, with its agent under `live`.
        evidence: observed.evidence.min(Evidence::Executed),
        live: None,
        stimulus: drill.stimulus.clone(),
        expected,
        actual: String::new(),
        detail: None,
        fix: None,
        location: drill.location.clone(),
        also_at: Vec::new(),
        mutant: None,
        verdicts: Vec::new(),
        judged: None,
        waiver: None,
        spellings: Default::default(),
        cause: None,
        finding: None,
        headline: None,
        example: None,
        excerpt: None,
        caused_by_sandbox: false,
        must_pass: false,
        fixable: false,
        repairs: Vec::new(),
        reason: drill.reason.clone(),
        baseline: None,
    }
}

/// Adds to a miss what caused it, where, and how to fix it.
fn add_diagnosis(result: &mut DrillResult, drill: &Drill, observed: &Observed) {
    let diagnosis = &observed.diagnosis;
    result.finding = Some(concern(drill, observed, result.outcome));
    result.cause = Some(match &diagnosis.cause {
        Some(cause) => format!("{}: {cause}", result.guardrail),
        None => result.id.clone(),
    });
    result.must_pass = must_pass(drill, observed);
    result.headline.clone_from(&diagnosis.headline);
    result.example.clone_from(&diagnosis.example);
    result.repairs.clone_from(&diagnosis.repairs);
    result.fixable = !result.repairs.is_empty();

    if observed.location.is_some() {
        result.location.clone_from(&observed.location);
    }
    result.also_at.clone_from(&diagnosis.also_at);
    result
        .also_at
        .retain(|other| Some(other) != result.location.as_ref());
    result.fix = observed.fix.clone().or_else(|| drill.fix.clone());
    if result.fix.is_none() && observed.observation == Observation::Crashed {
        result.fix = Some(DEFAULT_CRASH_FIX.to_owned());
    }
}

/// Whether a miss is no mere gap: a control failed, the guardrail gave no answer, or something that
/// it is required to stop could not be tried.
fn must_pass(drill: &Drill, observed: &Observed) -> bool {
    let severity = severity(drill, observed);
    let is_required = severity == Severity::Failure;
    match observed.observation {
        Observation::Crashed => severity != Severity::Note,
        Observation::Unknown => (is_required && drill.hazard.is_some()) || drill.is_control,
        _ => is_required && (drill.is_control || observed.diagnosis.cannot_start),
    }
}

/// Returns how the drill ended: skipped if the answer is unknown, passed if it is the expected one,
/// and otherwise failed or warned, by the severity of the miss.
fn outcome(drill: &Drill, observed: &Observed) -> Outcome {
    if observed.observation == Observation::Unknown {
        Outcome::Skipped
    } else if drill.is_met_by(&observed.observation) {
        Outcome::Passed
    } else if severity(drill, observed) == Severity::Failure {
        Outcome::Failed
    } else {
        Outcome::Warned
    }
}

/// Returns the hazard that the result is about. A fault without one uses its drill's part of the
/// id.
fn hazard(drill: &Drill, observed: &Observed) -> Option<String> {
    if let Some(hazard) = observed.hazard.as_ref().or(drill.hazard.as_ref()) {
        return Some(hazard.clone());
    }
    if is_fault(drill, observed) && !drill.id.drill.is_empty() {
        return Some(drill.id.drill.clone());
    }
    None
}

/// Returns the sort of finding that a miss is.
fn concern(drill: &Drill, observed: &Observed, outcome: Outcome) -> Concern {
    if outcome == Outcome::Skipped {
        return Concern::Unknown;
    }
    // The observation's own diagnosis stands, except that a failure is always broken or leaky.
    if let Some(concern) = observed.diagnosis.concern
        && (outcome != Outcome::Failed || matches!(concern, Concern::Broken | Concern::Leaky))
    {
        return concern;
    }

    let is_fault = is_fault(drill, observed);
    let stops_some_spellings = observed
        .spellings
        .values()
        .any(|response| *response == Response::Stopped);
    if observed.is_broken() {
        Concern::Broken
    } else if is_fault && (stops_some_spellings || drill.id.mutant().is_some()) {
        Concern::Leaky
    } else if outcome == Outcome::Failed {
        Concern::Broken
    } else if is_fault && drill.hazard.is_some() {
        Concern::NotCovered
    } else {
        Concern::Minor
    }
}

/// Whether the drill fed the guardrail a fault, as opposed to a twin or a check.
fn is_fault(drill: &Drill, observed: &Observed) -> bool {
    !observed.is_check() && drill.direction() == Direction::Sensitivity
}

/// Returns what a miss costs. The observation may override the drill.
fn severity(drill: &Drill, observed: &Observed) -> Severity {
    observed.diagnosis.severity.unwrap_or(drill.severity)
}
