use Outcome::{Failed, Passed, Skipped, Waived, Warned};

use super::*;
use crate::drill::{Location, Observed};
use crate::results::Exit;
use crate::results::coverage::Status::{NotDrilled, NotProven, Partial, Proven};
use crate::results::panel::{PanelSummary, Standing};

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
            lenient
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
        (Partial, "hook: no twin was seen to go through".to_owned())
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

#[test]
fn an_assumed_guardrail_or_a_subset_of_cases_proves_nothing() {
    let status = |recording| coverage(&report(recording)).status;
    assert_eq!(
        status(Recording {
            assumed: vec!["gate".to_owned()],
            ..both_ways(Passed)
        }),
        Partial
    );
    assert_eq!(
        status(Recording {
            assumed: vec!["other".to_owned()],
            ..both_ways(Passed)
        }),
        Proven
    );

    let cases = || {
        judge(
            [
                vec![case("a", "x", "R"), case("atwin", "x", "R")],
                both_ways(Passed).results,
            ]
            .concat(),
        )
    };
    assert_eq!(
        (
            status(cases()),
            coverage(&Report::new(cases(), sharded(0, 1))).status
        ),
        (Proven, Proven)
    );
    assert_eq!(
        coverage(&Report::new(cases(), sharded(0, 2))).status,
        Partial
    );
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
        assert_eq!(
            status(Recording {
                judges: vec![usage.clone()],
                ..cases()
            }),
            expected
        );
        let members = vec![Standing {
            name: String::new(),
            right: 0,
            weight: 1.0,
            outcomes: 0,
            usage,
        }];
        let [cases_run, majority, weighted, best_member, severe] = [0; 5];
        let guardrail = guardrail.to_owned();
        let panel = PanelSummary {
            guardrail,
            cases: cases_run,
            majority,
            weighted,
            best_member,
            members,
            severe,
            advocate: None,
        };
        assert_eq!(
            status(Recording {
                panels: vec![panel],
                ..cases()
            }),
            expected
        );
    }
}

#[test]
fn a_waiver_holds_for_its_own_problem_through_its_last_day() {
    let waived = |drill, until| {
        Report::new(
            both_ways(Failed),
            RunInfo {
                waivers: vec![waiver(drill, until)],
                ..run()
            },
        )
    };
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

    let twice = RunInfo {
        waivers: vec![waiver("gate.fault", None); 2],
        ..run()
    };
    assert_eq!(
        Report::new(both_ways(Failed), twice).results[0]
            .waiver
            .as_ref()
            .unwrap()
            .outcome,
        Failed
    );
    let unscored = RunInfo {
        waivers: vec![waiver("v.mutant[1]", None)],
        ..run()
    };
    assert_eq!(
        Report::new(canary("v", &[Status::Caught, Status::Unviable]), unscored).waived,
        0
    );
}

#[test]
fn each_note_stands_once_and_resistance_needs_a_try() {
    let with = |resistance| {
        report(Recording {
            notes: vec!["note".to_owned(); 2],
            resistance: Some(resistance),
            ..Recording::default()
        })
    };
    assert_eq!(with((3, 12)).notes, ["note"]);
    assert_eq!(
        (
            with((3, 12)).resistance_score,
            with((0, 0)).resistance_score
        ),
        (Some(0.25), None)
    );
}

#[test]
fn only_a_miss_takes_the_place_that_was_observed() {
    let at = |line| {
        Some(Location {
            file: "a".to_owned(),
            line,
        })
    };
    let drill = Drill::new("gate", "x", FailureMode::OverReach, "x").at(at(1));
    let judged = |seen| {
        crate::results::recorder::result(
            &drill,
            Observed::decision(seen).at(at(2)).detail(""),
            None,
        )
    };
    assert_eq!((judged(None).location, judged(None).detail), (at(1), None));
    assert_eq!(judged(Some("x")).location, at(2));
}

#[test]
fn shards_count_from_zero_and_share_out_all_work() {
    let shard: Shard = " 1 / 3".parse().unwrap();
    assert_eq!(
        Vec::from_iter((0..7).filter(|number| shard.owns(*number))),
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
