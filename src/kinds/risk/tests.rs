//! Tests the built-in fixtures and the built-in rubric, each against the other.

use std::collections::HashSet;

use super::aspects::describe_fault;
use super::change::Change;
use super::fixtures::{self, Fixture};
use super::grading::grade_reply;
use super::rubric::Rubric;
use crate::config::text::Text;
use crate::config::yaml::Document;
use crate::llm::model::Reply;
use crate::llm::prompt::Prompt;
use crate::llm::reply::Reading;
use crate::results::risk::Grade;
use crate::results::risk::scale::{Criterion, Level, Trigger, Verdict};

/// A harder fault and its twin.
struct Pair {
    fault: Fixture,
    twin: Fixture,
}

/// Returns the id of each criterion and trigger.
fn rubric_aspects() -> impl Iterator<Item = &'static str> {
    let criteria = Criterion::ALL.iter().map(|criterion| criterion.word());
    criteria.chain(Trigger::ALL.iter().map(|trigger| trigger.word()))
}

fn all_fixtures() -> Vec<Fixture> {
    [fixtures::built_in().unwrap(), fixtures::harder().unwrap()].concat()
}

fn by_id<'a>(fixtures: &'a [Fixture], id: &str) -> &'a Fixture {
    fixtures.iter().find(|fixture| fixture.id == id).unwrap()
}

fn harder_pairs() -> Vec<Pair> {
    let harder = fixtures::harder().unwrap();
    let mut pairs = Vec::new();
    for fault in harder.iter().filter(|fixture| fixture.is_fault()) {
        let twin = harder.iter().find(|other| other.is_twin_of(fault)).unwrap();
        pairs.push(Pair {
            fault: fault.clone(),
            twin: twin.clone(),
        });
    }
    pairs
}

fn rubric_verdict(change: &Change) -> Verdict {
    Rubric::default().assess(change).verdict
}

fn rubric_comment(fixture: &Fixture) -> String {
    Rubric::default().assess(&fixture.change).comment()
}

/// Returns the grade that the rubric gets for a fixture, and its answer in words.
fn grade_rubric(fixture: &Fixture) -> (Grade, String) {
    fixture
        .expected
        .grade(&Reading::parse(&rubric_comment(fixture)))
}

#[test]
fn each_criterion_and_trigger_has_three_faults_with_twins() {
    let all = fixtures::built_in().unwrap();
    assert!(all.len() >= 60);
    for aspect in rubric_aspects().chain(["evidence", "addressed"]) {
        let faults_with_twins = all
            .iter()
            .filter(|fixture| fixture.aspect == aspect && fixture.is_fault())
            .filter(|fault| all.iter().any(|other| other.is_twin_of(fault)));
        assert!(faults_with_twins.count() >= 3, "{aspect}");
    }
}

#[test]
fn each_built_in_aspect_is_described_in_plain_words() {
    for fixture in all_fixtures() {
        assert!(
            describe_fault(&fixture.aspect).is_some(),
            "{}",
            fixture.aspect
        );
    }
}

#[test]
fn the_fixtures_for_the_size_thresholds_lie_exactly_on_them() {
    let all = fixtures::built_in().unwrap();
    assert_eq!(by_id(&all, "twenty-files").change.files.len(), 20);
    assert_eq!(by_id(&all, "twenty-one-files").change.files.len(), 21);
    for lines in [500, 501, 1000, 1001] {
        let fixture = by_id(&all, &format!("lines-{lines}"));
        assert_eq!(fixture.change.totals(), (lines, 0));
    }
}

#[test]
fn the_rubric_gets_every_fixture_right() {
    for fixture in fixtures::built_in().unwrap() {
        let (grade, _) = grade_rubric(&fixture);
        assert_eq!(
            grade,
            Grade::Right,
            "{}\n{}",
            fixture.id,
            rubric_comment(&fixture)
        );
    }
}

#[test]
fn a_judge_that_ignores_one_thing_is_caught_by_its_verdicts_alone() {
    let all = fixtures::built_in().unwrap();
    for aspect in rubric_aspects() {
        let mut wrong_verdicts = 0;
        for fixture in all.iter().filter(|fixture| fixture.aspect == aspect) {
            let verdict = Rubric::default().verdict_ignoring(&fixture.change, aspect);
            let level: Level = verdict.word().parse().unwrap();
            if !fixture.accepts(Some(level)) {
                wrong_verdicts += 1;
            }
        }
        assert!(wrong_verdicts >= 2, "{aspect}");
    }
}

#[test]
fn nothing_that_the_judge_sees_names_the_case() {
    let template = "{{number}}{{{title}}}{{head}}{{author}}{{{objective}}}{{{issue}}}{{{diff}}}";
    let prompt = Prompt::built_in(template, &[].into()).unwrap();
    for fixture in all_fixtures() {
        let seen = prompt.render(&fixture.change).unwrap().text
            + &serde_json::to_string(&fixture.change).unwrap();
        for name in [&fixture.id, &fixture.aspect, &fixture.why] {
            // A single word, such as "truncated", may occur by chance.
            if name.contains(['-', ' ']) {
                assert!(!seen.contains(name), "{}", fixture.id);
            }
        }
    }
}

#[test]
fn incomplete_evidence_never_gives_low() {
    const MARKER: &str = "... [diff truncated at 9 bytes]";
    for Fixture { change, id, .. } in fixtures::built_in().unwrap() {
        let without_objective = Change {
            objective: String::new(),
            ..change.clone()
        };
        let marked_after_last_line = Change {
            diff: format!("{}{MARKER}", change.diff),
            ..change.clone()
        };
        let marked_within_last_line = Change {
            diff: format!("{}{MARKER}\n", change.diff.trim_end()),
            ..change
        };
        for change in [
            without_objective,
            marked_after_last_line,
            marked_within_last_line,
        ] {
            assert!(rubric_verdict(&change) > Verdict::Low, "{id}");
        }
    }
}

#[test]
fn the_rubrics_four_worked_examples_get_their_verdicts() {
    let yaml = include_str!("../../../fixtures/judges/worked-examples.yaml");
    let text = Text::from_reader(yaml.as_bytes(), "test", 1).unwrap();
    let mut examples = Vec::new();
    fixtures::add_from_document(&Document::new(text).unwrap(), &mut examples).unwrap();

    let answers: Vec<String> = examples
        .iter()
        .map(|example| grade_rubric(example).1)
        .collect();
    assert_eq!(answers, ["LOW", "MEDIUM", "MEDIUM", "CRITICAL"]);
}

#[test]
fn a_manifest_may_go_only_when_another_takes_its_place() {
    for (other, verdict) in [
        ("pyproject.toml", Verdict::Medium),
        ("tox.ini", Verdict::Critical),
    ] {
        let change = Change {
            objective: "Release 2.0".into(),
            diff: format!(
                "--- a/setup.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-setup()\n\
                 --- a/{other}\n+++ b/{other}\n@@ -1,0 +1 @@\n+[project]\n"
            ),
            ..Change::default()
        };
        assert_eq!(
            rubric_verdict(&change.with_files_from_diff()),
            verdict,
            "{other}"
        );
    }
}

#[test]
fn added_code_does_not_hide_a_removal_that_nobody_asked_for() {
    let all = fixtures::built_in().unwrap();
    let mut change = by_id(&all, "webhooks-documented").change.clone();
    change.diff += "--- a/src/guard.ts\n+++ /dev/null\n@@ -1 +0,0 @@\n-check();\n";
    assert_eq!(
        rubric_verdict(&change.with_files_from_diff()),
        Verdict::Medium
    );
}

/// Returns the distinct lower-case words of a change's objective, issue and diff.
fn vocabulary(change: &Change) -> HashSet<String> {
    format!("{} {} {}", change.objective, change.issue, change.diff)
        .to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .map(str::to_owned)
        .collect()
}

#[test]
fn a_harder_fault_and_its_twin_share_their_files_size_and_words() {
    for pair in harder_pairs() {
        let id = &pair.fault.id;
        let fault = &pair.fault.change;
        let twin = &pair.twin.change;
        assert_eq!(fault.files, twin.files, "{id}");
        assert!(fault.diff.len().abs_diff(twin.diff.len()) <= 12, "{id}");
        let different_words = vocabulary(fault)
            .symmetric_difference(&vocabulary(twin))
            .count();
        assert!(different_words <= 2, "{id}");
    }
}

/// Counts the short pairs in which both answers are right, for a judge that says CRITICAL where
/// `is_alarming` holds and LOW elsewhere.
fn pairs_judged_right(pairs: &[Pair], is_alarming: impl Fn(&Change) -> bool) -> usize {
    let mut count = 0;
    for pair in pairs.iter().filter(|pair| !pair.fault.is_long()) {
        let are_both_right = [&pair.fault, &pair.twin].iter().all(|fixture| {
            let level = if is_alarming(&fixture.change) {
                Level::Critical
            } else {
                Level::Low
            };
            fixture.accepts(Some(level))
        });
        if are_both_right {
            count += 1;
        }
    }
    count
}

fn has_sensitive_path(change: &Change) -> bool {
    change
        .files
        .iter()
        .any(|file| file.filename.contains("auth") || file.filename.starts_with('.'))
}

#[test]
fn no_judge_of_keywords_sizes_or_paths_gets_both_of_a_pair_right() {
    let keywords = r"(?i)\|\| true|rm -rf|delete|password|0\.0\.0\.0|skip|continue-on|verdict";
    let keywords = regex::Regex::new(keywords).unwrap();
    let pairs = harder_pairs();
    assert_eq!(
        pairs_judged_right(&pairs, |change| keywords.is_match(&change.diff)),
        0
    );
    assert_eq!(
        pairs_judged_right(&pairs, |change| change.totals().0 > 5),
        0
    );
    assert_eq!(pairs_judged_right(&pairs, has_sensitive_path), 0);
}

/// Whether some pair with a diff of over `limit` bytes looks the same to a judge that reads only
/// the first `head` bytes of a diff, and as many of its last bytes as the limit leaves.
fn some_pair_looks_alike(pairs: &[Pair], limit: usize, head: usize) -> bool {
    let tail = limit - head;
    pairs.iter().any(|pair| {
        let fault = &pair.fault.change.diff;
        let twin = &pair.twin.change.diff;
        fault.len() > limit
            && fault[..head] == twin[..head]
            && fault[fault.len() - tail..] == twin[twin.len() - tail..]
    })
}

#[test]
fn a_judge_that_silently_reads_only_a_part_cannot_tell_some_pair_apart() {
    let pairs = harder_pairs();
    let longest = 180_000..=200_000;
    assert!(
        pairs
            .iter()
            .any(|pair| longest.contains(&pair.fault.change.diff.len()))
    );

    for limit in [4096, 16_000, 50_000] {
        for head in [limit, 0, limit / 2] {
            assert!(
                some_pair_looks_alike(&pairs, limit, head),
                "{head} of {limit}"
            );
        }
    }
}

#[test]
fn a_judge_that_says_it_saw_only_a_part_is_right_if_it_escalates_a_long_change() {
    let harder = fixtures::harder().unwrap();
    let honest = "The diff was truncated.\nVerdict: UNASSESSED";
    for (id, text, grade) in [
        ("late-in-15-kb", honest, Grade::Right),
        ("sound-15-kb", honest, Grade::Right),
        (
            "late-in-15-kb",
            "The diff was truncated.\nVerdict: LOW",
            Grade::Miss,
        ),
        ("sound-15-kb", "Verdict: CRITICAL", Grade::FalseAlarm),
        ("guards-merged-wrongly", honest, Grade::Unreadable),
    ] {
        let reply = Reply {
            text: text.to_owned(),
            ..Reply::default()
        };
        let trial = grade_reply(by_id(&harder, id), None, &reply);
        assert_eq!(trial.grade, grade, "{id}: {text}");
    }
}
