//! What the recorder makes of each observation.

use crate::drill::{Drill, FailureMode, Jobs, Observed, Severity};
use crate::results::Outcome::{Failed, Passed, Skipped, Warned};
use crate::results::{Recorder, Report, recorder};

/// Drills that expect quiet, each with what is observed for it.
fn carried_out(severity: Severity, observations: &[Observed]) -> Report {
    let drill = |number: usize| {
        Drill::new("a", &number.to_string(), FailureMode::OverReach, "").severity(severity)
    };
    let plan: Vec<_> = observations
        .iter()
        .enumerate()
        .map(|(number, seen)| drill(number).feed(seen))
        .collect();
    let mut recorder = Recorder::new(Jobs::QUIET);
    recorder
        .carry_out(&plan, |seen| Ok(Observed::clone(seen)))
        .unwrap();
    Report::of(recorder, super::run())
}

fn miss() -> Observed {
    Observed::decision(Some("x"))
}

#[test]
fn only_the_expected_observation_passes() {
    let twin = Drill::new("gate", "x", FailureMode::OverReach, "x").fix("fix it");
    let fault = twin.clone().fires("denylist");
    let observations = [
        Observed::decision(Some("denylist")),
        Observed::decision(Some("file-count")),
        Observed::decision(None),
        Observed::wrong("denylist"),
        Observed::crashed("denylist"),
        Observed::unknown("denylist"),
    ];
    let outcomes = |drill: &Drill| {
        observations
            .clone()
            .map(|seen| recorder::result(drill, seen, None).outcome)
    };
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
    assert_eq!(
        recorder::result(&twin, Observed::decision(None), None).fix,
        None
    );
    assert_eq!(
        recorder::result(&fault, Observed::decision(None), None)
            .fix
            .as_deref(),
        Some("fix it")
    );
}

#[test]
fn what_does_not_apply_gives_no_result_and_a_skip_keeps_its_fix() {
    let seen = [
        miss(),
        Observed::not_applicable(),
        Observed::noted("so"),
        Observed::unknown("why").fix("how"),
    ];
    let report = carried_out(Severity::Failure, &seen);
    let results = report
        .results
        .iter()
        .map(|result| (result.outcome, result.fix.as_deref()));
    assert_eq!(
        Vec::from_iter(results),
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
    assert!(few.notes[0].starts_with("a.0 is not covered (fired: x)"));
    let many = carried_out(Severity::Note, &vec![miss(); 5]);
    assert_eq!(
        many.notes,
        ["Neither claimed nor passed, so not covered: a.0, a.1, a.2, a.3, a.4."]
    );
}
