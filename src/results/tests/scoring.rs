//! The mutation score, and the outcomes of mutants that follow from it.

use Outcome::{Failed, Passed, Skipped, Waived};
use Status::{Caught, NotBuilt, Survived, Timeout, Unviable};

use super::*;
use crate::results::canary::Since;
use crate::results::mutant::Reach;

/// Records the verifier `v` with these mutants, after `change` has adjusted its run.
fn canary_with(statuses: &[Status], change: impl Fn(&mut MutationRun)) -> Recording {
    let mut recording = canary("v", statuses);
    change(&mut recording.canaries[0]);
    recording
}

/// Makes it a run with `--since`.
fn since(canary: &mut MutationRun) {
    canary.since = Some(Since {
        merge_base: String::new(),
        changed_lines: 1,
    });
}

/// Makes it a run that sampled only some of the mutation sites.
fn untried(canary: &mut MutationRun) {
    canary.sites_untried = true;
}

/// Returns what the placeholder result says, if the report has one.
fn why_no_score(report: Report) -> Option<String> {
    let placeholder = report
        .results
        .into_iter()
        .find(|result| result.id == "v.mutants")?;
    Some(placeholder.actual)
}

fn caveats(report: Report) -> String {
    coverage(&report).caveats.join("")
}

#[test]
fn timeouts_count_as_rejections_and_unbuilt_mutants_not_at_all() {
    let mut recording = canary(
        "v",
        &[Caught, Caught, Timeout, Survived, Unviable, NotBuilt],
    );
    recording.results[1].mutant.as_mut().unwrap().cached = true;
    let report = report(recording);
    assert_eq!(
        (report.mutation_score, report.canaries[0].counts.cached),
        (Some(0.75), 1)
    );
    assert_eq!(
        outcomes(&report),
        [Passed, Passed, Passed, Passed, Failed, Skipped, Skipped]
    );
    assert!(
        report.canaries[0]
            .interval
            .is_some_and(|[low, high]| low < 0.75 && high > 0.75)
    );
    assert_eq!(super::report(canary("v", &[Caught, Unviable])).exit_code, 0);
}

#[test]
fn survivors_are_waived_from_the_minimum_score_up() {
    for (min_score, expected) in [(0.5, Waived), (0.51, Failed)] {
        let recording = canary_with(&[Survived, Caught], |canary| canary.min_score = min_score);
        assert_eq!(outcomes(&report(recording))[1], expected);
    }
}

#[test]
fn a_failed_control_leaves_no_score_and_no_catch() {
    let mut recording = canary_with(&[Caught, Survived, Survived], |canary| {
        canary.failed_control = Some("v.x".to_owned())
    });
    recording.results[3].mutant.as_mut().unwrap().reach = Some(Reach::OtherCopy);
    let report = report(recording);
    assert_eq!(
        (report.mutation_score, report.canaries[0].interval),
        (None, None)
    );
    assert_eq!(outcomes(&report), [Passed, Skipped, Failed, Skipped]);
}

#[test]
fn a_missing_score_is_explained_unless_none_was_due() {
    assert_eq!(why_no_score(report(canary("v", &[Timeout, Caught]))), None);
    assert!(
        why_no_score(report(canary("v", &[Timeout, Timeout, Caught])))
            .unwrap()
            .contains("2 of 3 scored mutants timed out")
    );
    assert_eq!(
        why_no_score(report(canary("v", &[]))).unwrap(),
        "nothing to mutate"
    );
    assert!(
        why_no_score(report(canary_with(&[Unviable], since)))
            .unwrap()
            .contains("none of the mutants was built")
    );
    assert_eq!(why_no_score(report(canary_with(&[], since))), None);
    assert_eq!(
        why_no_score(Report::new(canary("v", &[Unviable]), sharded(0, 2))),
        None
    );
}

#[test]
fn a_small_sample_a_shard_and_an_empty_change_are_not_proof() {
    assert!(caveats(report(canary_with(&[Caught; 9], untried))).contains("only 9 mutants scored"));
    assert_eq!(caveats(report(canary_with(&[Caught; 10], untried))), "");
    assert_eq!(caveats(report(canary_with(&[Caught; 9], since))), "");
    assert!(caveats(report(canary_with(&[], since))).contains("no mutable line"));
    assert!(caveats(Report::new(canary("v", &[Caught; 10]), sharded(1, 2))).contains("one shard"));
}

#[test]
fn verifiers_are_scored_apart_and_pooled_only_when_all_were_measured() {
    for (second_mutants, pooled) in [
        (&[Caught, Caught][..], Some(0.75)),
        (&[], Some(0.5)),
        (&[Unviable], None),
    ] {
        let mut recording = canary("a", &[Caught, Survived]);
        let second = canary("b", second_mutants);
        recording.results.extend(second.results);
        recording.canaries.extend(second.canaries);

        let report = report(recording);
        assert_eq!(report.canaries[0].score, Some(0.5));
        assert_eq!(report.mutation_score, pooled);
    }
}
