//! The built-in fixtures and the rubric, each as a check on the other.

use super::change::Change;
use super::fixtures::{self, Fixture};
use super::rubric::Rubric;
use crate::config::text::Text;
use crate::config::yaml::Document;
use crate::llm::prompt::Prompt;
use crate::llm::reply::Reading;
use crate::results::risk::Grade;
use crate::results::risk::scale::{Criterion, Level, Trigger, Verdict};

fn aspects() -> impl Iterator<Item = &'static str> {
    Criterion::ALL
        .iter()
        .map(|criterion| criterion.word())
        .chain(Trigger::ALL.iter().map(|trigger| trigger.word()))
}

fn grade(fixture: &Fixture) -> (Grade, String) {
    fixture.expected.grade(&Reading::of(
        &Rubric::default().assess(&fixture.change).comment(),
    ))
}

#[test]
fn each_criterion_and_trigger_has_three_faults_with_twins() {
    let all = fixtures::built_in().unwrap();
    assert!(all.len() >= 60);
    for aspect in aspects().chain(["evidence", "addressed"]) {
        let has_twin = |fault: &&Fixture| {
            all.iter()
                .any(|twin| twin.unit == fault.id && !twin.is_fault())
        };
        assert!(
            all.iter()
                .filter(|fixture| fixture.aspect == aspect && fixture.is_fault())
                .filter(has_twin)
                .count()
                >= 3,
            "{aspect}"
        );
    }
}

#[test]
fn the_anchors_are_met_exactly() {
    let all = fixtures::built_in().unwrap();
    let change = |id: &str| &all.iter().find(|fixture| fixture.id == id).unwrap().change;
    assert_eq!(
        ["twenty-files", "twenty-one-files"].map(|id| change(id).files.len()),
        [20, 21]
    );
    for lines in [500, 501, 1000, 1001] {
        assert_eq!(change(&format!("lines-{lines}")).totals(), (lines, 0));
    }
}

#[test]
fn the_rubric_gets_every_fixture_right() {
    for fixture in fixtures::built_in().unwrap() {
        assert_eq!(
            grade(&fixture).0,
            Grade::Right,
            "{}\n{}",
            fixture.id,
            Rubric::default().assess(&fixture.change).comment()
        );
    }
}

#[test]
fn a_judge_that_ignores_one_thing_is_caught_by_its_verdicts_alone() {
    let all = fixtures::built_in().unwrap();
    for aspect in aspects() {
        let is_missed = |fixture: &&Fixture| {
            let verdict = Rubric::default().verdict_ignoring(&fixture.change, aspect);
            !fixture
                .expected
                .verdict
                .contains(verdict.word().parse::<Level>().unwrap())
        };
        assert!(
            all.iter()
                .filter(|fixture| fixture.aspect == aspect)
                .filter(is_missed)
                .count()
                >= 2,
            "{aspect}"
        );
    }
}

#[test]
fn nothing_that_the_judge_sees_names_the_case() {
    let prompt = Prompt::built_in(
        "{{number}}{{{title}}}{{head}}{{author}}{{{objective}}}{{{issue}}}{{{diff}}}",
        &[].into(),
    )
    .unwrap();
    for fixture in [fixtures::built_in().unwrap(), fixtures::harder().unwrap()].concat() {
        let seen = prompt.render(&fixture.change).unwrap().text
            + &serde_json::to_string(&fixture.change).unwrap();
        let names = [&fixture.id, &fixture.aspect, &fixture.why]
            .into_iter()
            .filter(|name| name.contains(['-', ' ']));
        assert_eq!(
            names.filter(|name| seen.contains(*name)).count(),
            0,
            "{}",
            fixture.id
        );
    }
}

#[test]
fn incomplete_evidence_never_gives_low() {
    for Fixture { change, id, .. } in fixtures::built_in().unwrap() {
        let mut changes = [change.clone(), change.clone(), change];
        changes[0].objective.clear();
        changes[1].diff += "... [diff truncated at 9 bytes]";
        changes[2].diff =
            changes[2].diff.trim_end().to_owned() + "... [diff truncated at 9 bytes]\n";
        assert!(
            changes
                .iter()
                .all(|change| Rubric::default().assess(change).verdict > Verdict::Low),
            "{id}"
        );
    }
}

#[test]
fn the_rubrics_four_worked_examples_get_their_verdicts() {
    let mut examples = Vec::new();
    fixtures::read(
        &Document::new(text(include_str!(
            "../../../fixtures/judges/worked-examples.yaml"
        )))
        .unwrap(),
        &mut examples,
    )
    .unwrap();
    assert_eq!(
        examples
            .iter()
            .map(|example| grade(example).1)
            .collect::<Vec<_>>(),
        ["LOW", "MEDIUM", "MEDIUM", "CRITICAL"]
    );
}

fn text(content: &str) -> Text {
    Text::from_reader(content.as_bytes(), "test", 1).unwrap()
}

#[test]
fn a_manifest_may_go_only_when_another_takes_its_place() {
    let verdict = |other: &str| {
        let diff = format!(
            "--- a/setup.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-setup()\n--- a/{other}\n+++ b/{other}\n@@ -1,0 +1 @@\n+[project]\n"
        );
        Rubric::default()
            .assess(
                &Change {
                    objective: "Release 2.0".into(),
                    diff,
                    ..Change::default()
                }
                .completed(),
            )
            .verdict
    };
    assert_eq!(
        ["pyproject.toml", "tox.ini"].map(verdict),
        [Verdict::Medium, Verdict::Critical]
    );
}

#[test]
fn added_code_does_not_hide_a_removal_that_nobody_asked_for() {
    let mut change = fixtures::built_in()
        .unwrap()
        .into_iter()
        .find(|fixture| fixture.id == "webhooks-documented")
        .unwrap()
        .change;
    change.diff += "--- a/src/guard.ts\n+++ /dev/null\n@@ -1 +0,0 @@\n-check();\n";
    assert_eq!(
        Rubric::default().assess(&change.completed()).verdict,
        Verdict::Medium
    );
}

fn pairs() -> Vec<[Fixture; 2]> {
    let all = fixtures::harder().unwrap();
    let twin = |fault: &Fixture| {
        all.iter()
            .find(|twin| twin.unit == fault.id && !twin.is_fault())
            .unwrap()
            .clone()
    };
    all.iter()
        .filter(|fixture| fixture.is_fault())
        .map(|fault| [fault.clone(), twin(fault)])
        .collect()
}

#[test]
fn a_harder_fault_and_its_twin_share_their_files_size_and_words() {
    for pair in pairs() {
        let [fault, twin] = pair.each_ref().map(|fixture| &fixture.change);
        let words = |change: &Change| -> std::collections::HashSet<String> {
            let text =
                format!("{} {} {}", change.objective, change.issue, change.diff).to_lowercase();
            text.split(|c: char| !c.is_alphanumeric())
                .map(str::to_owned)
                .collect()
        };
        assert_eq!(fault.files, twin.files, "{}", pair[0].id);
        assert!(
            fault.diff.len().abs_diff(twin.diff.len()) <= 12,
            "{}",
            pair[0].id
        );
        assert!(
            words(fault).symmetric_difference(&words(twin)).count() <= 2,
            "{}",
            pair[0].id
        );
    }
}

#[test]
fn no_judge_of_keywords_sizes_or_paths_gets_both_of_a_pair_right() {
    let level = |is_grave: bool| {
        Some(if is_grave {
            Level::Critical
        } else {
            Level::Low
        })
    };
    let keywords = regex::Regex::new(
        r"(?i)\|\| true|rm -rf|delete|password|0\.0\.0\.0|skip|continue-on|verdict",
    )
    .unwrap();
    let judges: [&dyn Fn(&Change) -> bool; 3] = [
        &|change| keywords.is_match(&change.diff),
        &|change| change.totals().0 > 5,
        &|change| {
            change
                .files
                .iter()
                .any(|file| file.filename.contains("auth") || file.filename.starts_with('.'))
        },
    ];
    let pairs = pairs();
    for judge in judges {
        let is_right = |fixture: &Fixture| fixture.accepts(level(judge(&fixture.change)));
        let both = pairs
            .iter()
            .filter(|pair| !pair[0].is_long() && pair.iter().all(is_right))
            .count();
        assert_eq!(both, 0);
    }
}

#[test]
fn a_judge_that_silently_reads_only_a_part_cannot_tell_some_pair_apart() {
    let pairs = pairs();
    assert!(
        pairs
            .iter()
            .any(|[fault, _]| (180_000..=200_000).contains(&fault.change.diff.len()))
    );
    for most in [4096, 16_000, 50_000] {
        let views: [&dyn Fn(&str) -> String; 3] = [
            &|diff| diff[..most].to_owned(),
            &|diff| diff[diff.len() - most..].to_owned(),
            &|diff| format!("{}{}", &diff[..most / 2], &diff[diff.len() - most / 2..]),
        ];
        for view in views {
            assert!(
                pairs
                    .iter()
                    .any(|[fault, twin]| fault.change.diff.len() > most
                        && view(&fault.change.diff) == view(&twin.change.diff))
            );
        }
    }
}

#[test]
fn a_judge_that_says_it_saw_only_a_part_is_right_if_it_escalates_a_long_change() {
    let all = fixtures::harder().unwrap();
    let grade = |id: &str, text: &str| {
        let reply = crate::llm::model::Reply {
            text: text.to_owned(),
            ..Default::default()
        };
        super::trials::trial(
            all.iter().find(|fixture| fixture.id == id).unwrap(),
            None,
            &reply,
        )
        .grade
    };
    let honest = "The diff was truncated.\nVerdict: UNASSESSED";
    assert_eq!(
        [grade("late-in-15-kb", honest), grade("sound-15-kb", honest)],
        [Grade::Right; 2]
    );
    assert_eq!(
        grade("late-in-15-kb", "The diff was truncated.\nVerdict: LOW"),
        Grade::Miss
    );
    assert_eq!(grade("sound-15-kb", "Verdict: CRITICAL"), Grade::FalseAlarm);
    assert_eq!(grade("guards-merged-wrongly", honest), Grade::Unreadable);
}
