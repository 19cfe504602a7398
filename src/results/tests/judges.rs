//! A judge's scores and rates.

use super::*;
use crate::results::judging::Rates;

fn judged(grades: &str) -> Judged {
    case("a", "x", grades).judged.unwrap()
}

/// Formats rates as `NAME RIGHT/FAULTS RIGHT/TWINS`.
fn row(rates: &Rates) -> String {
    let faults = &rates.sensitivity;
    let twins = &rates.specificity;
    format!(
        "{} {}/{} {}/{}",
        rates.name, faults.right, faults.cases, twins.right, twins.cases
    )
}

#[test]
fn a_case_is_right_when_most_repeats_are_and_a_lost_reply_is_no_answer() {
    assert_eq!(
        ["RRM", "RM", "R--"].map(|grades| judged(grades).is_mostly_right()),
        [true, false, false]
    );
    assert_eq!(judged("RMU-").score(), (1, 3));
    assert_eq!(
        ["RR", "RW", "MMF"].map(|grades| judged(grades).is_unsteady()),
        [false, true, true]
    );
    assert_eq!(
        ["RFM", "RR"].map(|grades| judged(grades).trial_to_show().unwrap().grade),
        [Grade::FalseAlarm, Grade::Right]
    );
}

#[test]
fn rates_count_cases_by_aspect_and_direction_in_the_rubrics_order() {
    let foreign = DrillResult {
        guardrail: "other".to_owned(),
        ..case("d", "anchors", "M")
    };
    let report = report(judge(vec![
        case("a", "anchors", "RRR"),
        case("b", "multiple-severe", "MMR"),
        case("c", "scope-creep", "RRR"),
        case("ctwin", "scope-creep", "FFF"),
        foreign,
    ]));
    let summary = &report.judges[0];
    assert_eq!(row(&summary.overall), "all cases 2/3 0/1");
    assert_eq!(
        summary.aspects.iter().map(row).collect::<Vec<_>>(),
        [
            "scope-creep 1/1 0/1",
            "multiple-severe 0/1 0/0",
            "anchors 1/1 0/0"
        ]
    );
    assert_eq!(
        summary.confusion["MEDIUM"]
            .values()
            .copied()
            .collect::<Vec<_>>(),
        [2, 7, 3, 0]
    );
    assert_eq!(summary.unsteady, ["risk.b"]);
}
