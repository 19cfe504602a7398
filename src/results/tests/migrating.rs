//! Reading reports and evidence that an earlier firedrill saved.

use serde_json::{Value, json};

use super::*;
use crate::drill::Concern;
use crate::results::BaselineStanding;
use crate::results::compare::{Comparison, Kind};
use crate::results::migration::{EvidenceScope, read_evidence_details};
use crate::results::result::WaivedBy;

/// Saves a report as JSON, lets `edit` change each result, and loads it again.
fn reloaded(report: &Report, edit: impl Fn(&mut Value)) -> Report {
    let mut saved = json!(report);
    for result in saved["results"].as_array_mut().unwrap() {
        edit(result);
    }
    serde_json::from_value(saved).unwrap()
}

fn waived_by(result: &DrillResult) -> Option<WaivedBy> {
    result.waiver.as_ref().map(|waived| waived.by)
}

/// A report on 40 cases, of which the judge gets the first wrong and still meets its minimum rate.
fn report_within_minimum_rate() -> Report {
    let mut cases = vec![case("0", "x", "M")];
    cases.extend((1..40).map(|number| case(&number.to_string(), "x", "R")));
    let mut recording = judge(cases);
    recording.judges[0].bars.min_sensitivity = Some(0.8);
    report(recording)
}

#[test]
fn a_miss_without_a_finding_gets_one_from_its_outcome() {
    let mut recording = canary("v", &[Status::Survived, Status::Unviable]);
    recording.results.extend([
        fault("gate.failed", Outcome::Failed),
        fault("gate.warned", Outcome::Warned),
        fault("gate.skipped", Outcome::Skipped),
    ]);
    let loaded = reloaded(&report(recording), |result| result["finding"] = Value::Null);
    let findings: Vec<_> = loaded.results.iter().map(|result| result.finding).collect();
    let [broken, leaky, unknown] = [Concern::Broken, Concern::Leaky, Concern::Unknown].map(Some);
    assert_eq!(findings, [None, leaky, None, broken, leaky, unknown]);
}

#[test]
fn a_current_report_loads_unchanged() {
    let report = report_within_minimum_rate();
    assert_eq!(json!(report)["results"][0]["waiver"]["by"], "minimum-rate");
    assert_eq!(json!(reloaded(&report, |_| {})), json!(report));
}

#[test]
fn a_minimum_rate_that_is_only_named_in_words_still_hides_no_regression() {
    let older = reloaded(&report_within_minimum_rate(), |result| {
        if result["waiver"].is_object() {
            let reason = "the judge reaches the bar for its sensitivity";
            result["waiver"] = json!({ "reason": reason, "until": null, "outcome": "failed" });
        }
    });
    assert_eq!(waived_by(&older.results[0]), Some(WaivedBy::MinimumRate));

    let all_right = report(judge(vec![case("0", "x", "R")]));
    let comparison = Comparison::new(&all_right, &older, None, false);
    assert_eq!(comparison.changes[0].kind, Kind::Regressed);
}

#[test]
fn a_waiver_without_a_source_is_the_baselines_for_a_known_gap_and_else_the_configs() {
    let mut known_gap = fault("gate.known", Outcome::Failed);
    known_gap.baseline = Some(BaselineStanding::Known);
    let recording = found(vec![known_gap, fault("gate.waived", Outcome::Failed)]);
    let report = Report::new(recording, with_waivers(vec![waiver("gate.waived", None)]));

    let loaded = reloaded(&report, |result| {
        result["waiver"].as_object_mut().unwrap().remove("by");
    });
    assert_eq!(waived_by(&loaded.results[0]), Some(WaivedBy::Baseline));
    assert_eq!(waived_by(&loaded.results[1]), Some(WaivedBy::Config));
}

#[test]
fn the_scope_of_evidence_follows_from_what_it_recorded() {
    for (extension, scope) in [
        (Value::Null, EvidenceScope::InputFile),
        (json!({ "files": {} }), EvidenceScope::GuardrailFiles),
        (json!({ "footing": null }), EvidenceScope::GuardrailFiles),
        (json!({ "footing": {} }), EvidenceScope::Complete),
    ] {
        assert_eq!(
            read_evidence_details(&extension).scope,
            scope,
            "{extension}"
        );
    }
}

#[test]
fn a_statement_with_only_statuses_gets_a_summary_of_the_modes_that_were_drilled() {
    let extension = json!({ "coverage": { "Token Burn": "proven", "State Rot": "not-drilled" } });
    let modes = read_evidence_details(&extension).summary.modes;
    assert_eq!(modes.len(), 1);
    assert_eq!(modes[0].failure_mode, FailureMode::TokenBurn);
}
