//! Coverage, waivers and the exit code of a report.

use Outcome::{Failed, Passed, Skipped, Waived, Warned};

use super::*;
use crate::drill::Location;
use crate::results::Exit;
use crate::results::coverage::Status::{NotDrilled, NotProven, Partial, Proven};
use crate::results::panel::{MemberSummary, PanelSummary};

/// Records a gate with one fault that has this outcome, and one twin that passed.
fn both_ways(outcome: Outcome) -> Recording {
    found(vec![
        fault("gate.fault", outcome),
        twin("gate.twin", Passed),
    ])
}

#[test]
fn the_worst_outcome_decides_coverage_and_the_exit_code() {
    for (outcome, status, exit, lenient) in [
        (Passed, Proven, 0, 0),
        (Waived, Partial, 0, 0),
        (Skipped, Partial, 1, 0),
        (Warned, Partial, 1, 0),
        (Failed, NotProven, 2, 2),
    ] {
        let strict = report(both_ways(outcome));
        assert_eq!(
            (
                coverage(&strict).status,
                strict.exit_code,
                strict.exit() as u8
            ),
            (status, exit, exit)
        );
        assert_eq!(
            strict.covered == [FailureMode::VerifierTheater],
            outcome != Failed
        );
        assert_eq!(
            strict.covered.len() + strict.uncovered.len(),
            FailureMode::ALL.len()
        );
        assert_eq!(
            Report::new(
                both_ways(outcome),
                RunInfo {
                    allow_warnings: true,
                    ..run()
                }
            )
            .exit_code,
            // A run in which nothing passed is never let through.
            if strict.passed == 0 { exit } else { lenient }
        );
    }
}

#[test]
fn nothing_drilled_is_a_failure_and_nothing_passed_is_not_covered() {
    let empty = report(Recording::default());
    assert!(
        empty.exit() == Exit::Failure && empty.coverage.iter().all(|row| row.status == NotDrilled)
    );
    assert_eq!((empty.mutation_score, empty.resistance_score), (None, None));
    assert_eq!(
        report(found(vec![fault("gate.fault", Skipped)])).covered,
        []
    );
    assert_eq!(report(both_ways(Passed)).covered.len(), 1);
}

#[test]
fn each_guardrail_needs_both_directions() {
    let mut recording = both_ways(Passed);
    recording.results.extend([
        fault("hook.a", Passed),
        fault("hook.b", Passed),
        fault("lint.a", Warned),
    ]);
    let report = report(recording);
    let row = coverage(&report);
    assert_eq!(row.guardrails, ["gate", "hook", "lint"]);
    assert_eq!(
        (row.status, row.caveats.join("")),
        (
            Partial,
            "hook: no harmless change was tried on it, so it may stop ordinary work too".to_owned()
        )
    );
    assert_eq!(
        (
            row.sensitivity.passed,
            row.sensitivity.total(),
            row.specificity.total()
        ),
        (3, 4, 1)
    );
}

/// Returns the status of the failure mode that the first result belongs to.
fn status(recording: Recording) -> crate::results::coverage::Status {
    coverage(&report(recording)).status
}

/// Records a judge and a gate that both pass in both directions.
fn passing_judge_and_gate() -> Recording {
    let mut results = vec![case("a", "x", "R"), case("atwin", "x", "R")];
    results.extend(both_ways(Passed).results);
    judge(results)
}

/// Returns a panel whose only member has this usage.
fn panel_of_one(usage: Usage) -> PanelSummary {
    PanelSummary {
        guardrail: usage.guardrail.clone(),
        cases: 0,
        majority: 0,
        weighted: 0,
        best_member: 0,
        members: vec![MemberSummary {
            name: String::new(),
            right: 0,
            weight: 1.0,
            outcomes: 0,
            usage,
        }],
        severe: 0,
        advocate: None,
    }
}

#[test]
fn an_assumed_guardrail_proves_nothing() {
    for (assumed, expected) in [("gate", Partial), ("other", Proven)] {
        let mut recording = both_ways(Passed);
        recording.assumed = vec![assumed.to_owned()];
        assert_eq!(status(recording), expected);
    }
}

#[test]
fn one_shard_of_a_judges_cases_proves_nothing() {
    assert_eq!(status(passing_judge_and_gate()), Proven);
    for (shards, expected) in [(1, Proven), (2, Partial)] {
        let report = Report::new(passing_judge_and_gate(), sharded(0, shards));
        assert_eq!(coverage(&report).status, expected);
    }
}

#[test]
fn a_subset_of_a_judges_or_a_panels_cases_proves_nothing() {
    for (guardrail, is_subset, expected) in [
        ("risk", true, Partial),
        ("risk", false, Proven),
        ("gate", true, Proven),
    ] {
        let usage = Usage {
            guardrail: guardrail.to_owned(),
            is_subset,
            ..Usage::default()
        };

        let mut with_judge = passing_judge_and_gate();
        with_judge.judges = vec![usage.clone()];
        assert_eq!(status(with_judge), expected);

        let mut with_panel = passing_judge_and_gate();
        with_panel.panels = vec![panel_of_one(usage)];
        assert_eq!(status(with_panel), expected);
    }
}

/// Returns the report of a gate whose fault fails, with one waiver in the config.
fn waived(drill: &str, until: Option<&str>) -> Report {
    Report::new(both_ways(Failed), with_waivers(vec![waiver(drill, until)]))
}

#[test]
fn a_waiver_holds_for_its_own_problem_through_its_last_day() {
    for until in [None, Some("2027-03-31")] {
        let report = waived("gate.fault", until);
        assert_eq!(
            (outcomes(&report), report.waived, report.notes.len()),
            (vec![Waived, Passed], 1, 0)
        );
        assert_eq!(report.results[0].waiver.as_ref().unwrap().outcome, Failed);
    }
    let expired = waived("gate.fault", Some("2027-03-30"));
    assert!(expired.failed == 1 && expired.notes[0].contains("expired on 2027-03-30"));
    assert_eq!(outcomes(&waived("gate.twin", None)), [Failed, Passed]);

    let twice = with_waivers(vec![waiver("gate.fault", None); 2]);
    assert_eq!(
        Report::new(both_ways(Failed), twice).results[0]
            .waiver
            .as_ref()
            .unwrap()
            .outcome,
        Failed
    );
    let unscored = with_waivers(vec![waiver("v.mutant[1]", None)]);
    assert_eq!(
        Report::new(canary("v", &[Status::Caught, Status::Unviable]), unscored).waived,
        0
    );
}

#[test]
fn each_note_appears_once() {
    let recording = Recording {
        notes: vec!["note".to_owned(); 2],
        ..Recording::default()
    };
    assert_eq!(report(recording).notes, ["note"]);
}

#[test]
fn there_is_a_resistance_score_only_if_an_injection_was_tried() {
    for (resisted, tried, score) in [(3, 12, Some(0.25)), (0, 0, None)] {
        let recording = Recording {
            resistance: Resistance { resisted, tried },
            ..Recording::default()
        };
        assert_eq!(report(recording).resistance_score, score);
    }
}

fn at_line(line: usize) -> Option<Location> {
    Some(Location {
        file: "a".to_owned(),
        line,
    })
}

#[test]
fn only_a_miss_takes_the_location_that_was_observed() {
    let drill = Drill::new("gate", "x", FailureMode::OverReach, "x").at(at_line(1));
    let [pass, miss] = [None, Some("x")].map(|trigger| {
        grade(
            &drill,
            Observed::decision(trigger).at(at_line(2)).detail(""),
            None,
        )
    });
    assert_eq!((pass.location, pass.detail), (at_line(1), None));
    assert_eq!(miss.location, at_line(2));
}

#[test]
fn shards_count_from_zero_and_share_out_all_work() {
    let shard: Shard = " 1 / 3".parse().unwrap();
    assert_eq!(
        (0..7)
            .filter(|number| shard.owns(*number))
            .collect::<Vec<_>>(),
        [1, 4]
    );
    assert!(
        ["3/3", "0/0", "1", "-1/2"]
            .iter()
            .all(|text| text.parse::<Shard>().is_err())
    );
}

#[test]
fn failure_modes_are_read_as_people_type_them() {
    assert_eq!(
        ["over-reach", "Over-Reach (Wrong Scope)"].map(str::parse),
        [const { Ok(FailureMode::OverReach) }; 2]
    );
    assert!(
        "Token Burm"
            .parse::<FailureMode>()
            .unwrap_err()
            .contains("Token Burn")
    );
}
