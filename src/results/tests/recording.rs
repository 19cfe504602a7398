//! What the recorder makes of each observation.

use crate::drill::{Drill, FailureMode, Jobs, Observed, Severity};
use crate::results::Outcome::{Failed, Passed, Skipped, Warned};
use crate::results::grading::grade;
use crate::results::{Outcome, Recorder, Report};

/// Carries out one drill that expects quiet for each of these observations.
fn carried_out(severity: Severity, observations: &[Observed]) -> Report {
    let mut plan = Vec::new();
    for (number, observed) in observations.iter().enumerate() {
        let drill = Drill::new("a", &number.to_string(), FailureMode::OverReach, "");
        plan.push(drill.severity(severity).feed(observed));
    }
    let mut recorder = Recorder::new(Jobs::QUIET);
    recorder
        .carry_out(&plan, |observed| Ok(Observed::clone(observed)))
        .unwrap();
    Report::from_recorder(recorder, super::run())
}

/// Returns an observation that is a miss for a drill which expects quiet.
fn miss() -> Observed {
    Observed::decision(Some("x"))
}

/// Grades one observation of each sort against the drill.
fn outcomes(drill: &Drill) -> [Outcome; 6] {
    let observations = [
        Observed::decision(Some("denylist")),
        Observed::decision(Some("file-count")),
        Observed::decision(None),
        Observed::wrong("denylist"),
        Observed::crashed("denylist"),
        Observed::unknown("denylist"),
    ];
    observations.map(|observed| grade(drill, observed, None).outcome)
}

#[test]
fn only_the_expected_observation_passes() {
    let twin = Drill::new("gate", "x", FailureMode::OverReach, "x").fix("fix it");
    let fault = twin.clone().fires("denylist");
    assert_eq!(
        outcomes(&fault),
        [Passed, Failed, Failed, Failed, Failed, Skipped]
    );
    assert_eq!(
        outcomes(&twin),
        [Failed, Failed, Passed, Failed, Failed, Skipped]
    );
    assert_eq!(
        outcomes(&fault.clone().severity(Severity::Warning)),
        [Passed, Warned, Warned, Warned, Warned, Skipped]
    );
    assert_eq!(grade(&twin, Observed::decision(None), None).fix, None);
    assert_eq!(
        grade(&fault, Observed::decision(None), None).fix.as_deref(),
        Some("fix it")
    );
}

#[test]
fn what_does_not_apply_gives_no_result_and_a_skip_keeps_its_fix() {
    let observed = [
        miss(),
        Observed::not_applicable(),
        Observed::noted("so"),
        Observed::unknown("why").fix("how"),
    ];
    let report = carried_out(Severity::Failure, &observed);
    let results = report
        .results
        .iter()
        .map(|result| (result.outcome, result.fix.as_deref()));
    assert_eq!(
        results.collect::<Vec<_>>(),
        [(Failed, None), (Skipped, Some("how"))]
    );
    assert_eq!(report.notes, ["so"]);
}

#[test]
fn misses_that_cost_nothing_become_notes_and_many_share_one() {
    let few = carried_out(
        Severity::Note,
        &[miss(), miss(), miss(), miss(), Observed::decision(None)],
    );
    assert_eq!((few.results.len(), few.notes.len()), (1, 4));
    assert!(few.notes[0].starts_with("a.0 is not covered. Its result was: fired: x."));
    let many = carried_out(Severity::Note, &vec![miss(); 5]);
    assert_eq!(
        many.notes,
        [
            "These drills did not pass and no guardrail claims them, so they are not covered: a.0, a.1, a.2, a.3, a.4."
        ]
    );
}
