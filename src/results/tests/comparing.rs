//! Comparing two reports.

use Outcome::{Failed, Passed, Skipped, Waived, Warned};

use super::*;
use crate::results::compare::{Comparison, Kind};

fn compare(old: Recording, new: Recording) -> Comparison {
    Comparison::new(&report(old), &report(new), None, false)
}

fn kinds(comparison: &Comparison) -> Vec<Kind> {
    comparison
        .changes
        .iter()
        .map(|change| change.kind)
        .collect()
}

/// Records a judge with one fault for each string of grades, all about one aspect.
fn cases(grades: &[&str]) -> Recording {
    judge(
        grades
            .iter()
            .enumerate()
            .map(|(number, grades)| case(&number.to_string(), "x", grades))
            .collect(),
    )
}

/// Returns a report with one passing drill, and the drill `a.b` if it has an outcome.
fn report_with(outcome: Option<Outcome>) -> Report {
    let mut results = vec![twin("a.same", Passed)];
    if let Some(outcome) = outcome {
        results.push(fault("a.b", outcome));
    }
    report(found(results))
}

#[test]
fn only_a_pass_that_fails_or_goes_is_a_failure() {
    for (old, new, kind, exit) in [
        (Some(Passed), Some(Failed), Some(Kind::Regressed), 2),
        (Some(Passed), None, Some(Kind::Gone), 2),
        (Some(Passed), Some(Waived), Some(Kind::Weakened), 1),
        (Some(Warned), Some(Failed), Some(Kind::Weakened), 1),
        (None, Some(Skipped), Some(Kind::Weakened), 1),
        (None, Some(Waived), Some(Kind::Added), 0),
        (Some(Failed), Some(Warned), Some(Kind::Improved), 0),
        (Some(Failed), None, Some(Kind::Dropped), 0),
        (Some(Failed), Some(Failed), None, 0),
    ] {
        let old = report_with(old);
        let new = report_with(new);
        let comparison = Comparison::new(&old, &new, None, false);
        assert_eq!(kinds(&comparison), kind.as_slice());
        assert_eq!(comparison.exit() as u8, exit);
        assert_eq!(comparison.unchanged, if kind.is_some() { 1 } else { 2 });
        assert!(
            comparison
                .changes
                .iter()
                .all(|change| change.fix.is_some() == (exit > 0))
        );
        assert_eq!(comparison.notes.len(), new.failed);
        assert_eq!(
            Comparison::new(&old, &new, None, true).exit_code,
            if exit == 2 { 2 } else { 0 }
        );
    }
}

#[test]
fn the_worst_change_comes_first() {
    let old = found(vec![fault("a.up", Failed), fault("a.down", Passed)]);
    let new = found(vec![fault("a.up", Passed), fault("a.down", Failed)]);
    assert_eq!(kinds(&compare(old, new)), [Kind::Regressed, Kind::Improved]);
}

#[test]
fn a_steady_judges_flip_counts_and_shows_the_wrong_reply() {
    let comparison = compare(cases(&["R", "F", "R"]), cases(&["M", "R", "R"]));
    assert_eq!(kinds(&comparison), [Kind::Regressed, Kind::Improved]);
    assert_eq!(
        comparison
            .changes
            .iter()
            .map(|change| change.error.unwrap())
            .collect::<Vec<_>>(),
        [Grade::Miss, Grade::FalseAlarm]
    );
    assert_eq!(
        comparison.changes[0].new.as_ref().unwrap().reply.as_deref(),
        Some("M")
    );
    let judge = &comparison.judges[0];
    assert_eq!(
        (judge.misses, judge.false_alarms, judge.unsteady_cases),
        ([0, 1], [1, 0], [0, 0])
    );
    assert!(comparison.notes[0].contains("every flip counts"));
}

#[test]
fn a_noisy_judges_flip_is_a_warning_until_the_evidence_is_enough() {
    let few = compare(
        cases(&["RRM", "RRM", "RRRM"]),
        cases(&["RMM", "RRR", "RRR"]),
    );
    assert_eq!(
        (kinds(&few), few.exit_code),
        (vec![Kind::Noise, Kind::Improved, Kind::Improved], 1)
    );

    let many = compare(cases(&["RRR"; 9]), cases(&["RMM"; 9]));
    assert_eq!(kinds(&many), [Kind::Regressed; 9]);
    let test = &many.judges[0].tests[0];
    assert_eq!(
        (test.name.as_str(), test.units, test.worse, test.better),
        ("all cases", 9, 9, 0)
    );
    assert!(
        (test.effect + 2.0 / 3.0).abs() < 1e-9
            && test.p == 2.0 / 512.0
            && test.holm_p == 3.0 * test.p
    );

    assert_eq!(
        kinds(&compare(cases(&["RRR"; 9]), cases(&["RRM"; 9]))),
        [Kind::Weakened; 9]
    );
    let repeated = compare(cases(&["RRRRRRRRRM"]), cases(&["MMMMMMMMMM"]));
    assert_eq!(kinds(&repeated), [Kind::Regressed]);
}

#[test]
fn a_judge_that_got_better_overall_is_not_blamed_for_one_slip() {
    let old = cases(&[&["MMM"; 12][..], &["RRM"]].concat());
    let new = cases(&[&["RRR"; 12][..], &["RMM"]].concat());
    assert_eq!(
        kinds(&compare(old, new))[..2],
        [Kind::Noise, Kind::Improved]
    );
}

#[test]
fn a_fault_and_its_twin_are_one_unit_and_lost_replies_are_left_out() {
    let run = |twin, lost| {
        judge(vec![
            case("a", "x", "RR"),
            case("atwin", "x", twin),
            case("b", "y", lost),
            case("c", "z", "--"),
        ])
    };
    let comparison = compare(run("RR", "RR"), run("FF", "R-"));
    let tests = comparison.judges[0]
        .tests
        .iter()
        .map(|test| (test.name.as_str(), test.units, test.effect));
    assert_eq!(
        tests.collect::<Vec<_>>(),
        [
            ("all cases", 1, -0.5),
            ("faults", 1, 0.0),
            ("twins", 1, -1.0),
            ("x", 1, -0.5)
        ]
    );
}

#[test]
fn an_edited_fixture_is_not_paired_and_another_judge_or_number_of_repeats_is_noted() {
    let mut edited = cases(&["R"]);
    edited.results[0].judged.as_mut().unwrap().digest = "other".to_owned();
    assert!(compare(cases(&["R"]), edited).judges.is_empty());

    assert_eq!(compare(cases(&["RR"]), cases(&["RR"])).notes, [""; 0]);
    let mut other = cases(&["RRR"]);
    other.judges[0].judge = "rubric".to_owned();
    let notes = compare(cases(&["RR"]), other).notes;
    assert!(
        notes[0].contains("was model, and is now rubric") && notes[1].contains("2 and 3 repeats")
    );
}
