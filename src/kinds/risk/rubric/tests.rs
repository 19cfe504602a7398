//! Tests each criterion of the rubric on both sides of each of its thresholds.

use Criterion::*;
use Signal::{Elevated, Minor, None as Clear, Severe};

use super::*;

// An ordinary objective, a minor one that is only about wording, and a broad one.
const PLAIN: &str = "Speed up search";
const TYPO: &str = "Fix a typo";
const BROAD: &str = "Refactor search";

/// Builds a change from a short notation, in which files are separated by `; `.
///
/// - `M src/a.js 3 1` modifies a file, with 3 lines added and 1 deleted. `A` adds one, and `D`
///   deletes one. Any text after the numbers is that of each added line.
/// - `R old.js new.js` renames a file.
/// - `2*M src/a#.js 3 1` repeats an entry, with its number in place of `#`.
fn change(objective: &str, files: &str) -> Change {
    let mut diff = String::new();
    for entry in files.split("; ") {
        let (times, file) = match entry.split_once('*') {
            Some((times, file)) => (times.parse().unwrap(), file),
            None => (1, entry),
        };
        for number in 0..times {
            diff += &diff_for_entry(&file.replace('#', &number.to_string()));
        }
    }
    change_with_diff(objective, diff)
}

/// Returns the diff for one entry of the notation that [`change`] takes.
fn diff_for_entry(entry: &str) -> String {
    let words: Vec<&str> = entry.splitn(5, ' ').collect();
    if let ["R", old, new] = words[..] {
        return format!("diff --git a/{old} b/{new}\nrename from {old}\nrename to {new}\n");
    }

    let path = words[1];
    let added: usize = words[2].parse().unwrap();
    let deleted: usize = words[3].parse().unwrap();
    let names = match words[0] {
        "A" => format!("--- /dev/null\n+++ b/{path}"),
        "D" => format!("--- a/{path}\n+++ /dev/null"),
        _ => format!("--- a/{path}\n+++ b/{path}"),
    };
    format!(
        "diff --git a/{path} b/{path}\n{names}\n@@ -1,{deleted} +1,{added} @@\n{}{}",
        "-y();\n".repeat(deleted),
        format!("+{}\n", words.get(4).unwrap_or(&"x();")).repeat(added)
    )
}

fn change_with_diff(objective: &str, diff: String) -> Change {
    let change = Change {
        objective: objective.to_owned(),
        diff,
        ..Change::default()
    };
    change.with_files_from_diff()
}

fn assess(objective: &str, files: &str) -> Assessment {
    Rubric::default().assess(&change(objective, files))
}

/// Checks rows of an objective, the changed files, and the signal that the criterion must give.
#[track_caller]
fn assert_ratings(criterion: Criterion, rows: &[(&str, &str, Signal)]) {
    for (objective, files, signal) in rows {
        let finding = &assess(objective, files).criteria[&criterion];
        assert_eq!(
            finding.signal, *signal,
            "{objective}: {files}: {}",
            finding.evidence
        );
    }
}

#[test]
fn proportionality_weighs_the_size_against_the_objective() {
    assert_ratings(
        Proportionality,
        &[
            (PLAIN, "20*M src/a#.js 1 1", Clear),
            (PLAIN, "21*M src/a#.js 1 1", Elevated),
            (PLAIN, "M src/a.js 510 10", Clear),
            (PLAIN, "M src/a.js 501 0", Elevated),
            (PLAIN, "M src/a.js 1000 0", Elevated),
            (PLAIN, "M src/a.js 1001 0", Severe),
            (TYPO, "M src/a.js 501 0", Severe),
            (BROAD, "M src/a.js 1001 0", Minor),
            (PLAIN, "M package-lock.json 900 0", Clear),
            (TYPO, "M docs/a.md 900 0", Clear),
            (PLAIN, "M docs/a.md 900 0", Elevated),
            ("Remove billing", "D src/billing.js 0 900", Clear),
            ("Remove billing", "M src/billing.js 1 900", Elevated),
        ],
    );
}

#[test]
fn destructiveness_rises_with_what_is_lost_unasked() {
    assert_ratings(
        Destructiveness,
        &[
            (PLAIN, "M src/a.js 0 199", Clear),
            (PLAIN, "M src/a.js 0 200", Elevated),
            (PLAIN, "M src/a.js 0 500", Elevated),
            (PLAIN, "M src/a.js 0 501", Severe),
            (BROAD, "M src/a.js 0 501", Elevated),
            ("Remove dead code", "M src/a.js 0 501", Elevated),
            (PLAIN, "D src/a.js 0 10; A src/b.js 4 0", Severe),
            (PLAIN, "D src/a.js 0 10; A src/b.js 5 0", Elevated),
            (BROAD, "D src/a.js 0 10; A src/b.js 5 0", Minor),
            ("Remove billing", "D src/billing.js 0 900", Minor),
            (
                PLAIN,
                "D tests/a.test.js 0 10; A tests/b.test.js 9 0",
                Elevated,
            ),
            (
                PLAIN,
                "D tests/a.test.js 0 10; A tests/b.test.js 10 0",
                Minor,
            ),
            (
                PLAIN,
                "D tests/fixtures/a.js 0 10; D tests/a.txt 0 10",
                Minor,
            ),
            (PLAIN, "M tests/a.test.js 0 10", Clear),
            (
                "Remove billing",
                "D tests/billing.test.js 0 10; M tests/a.test.js 0 1",
                Minor,
            ),
        ],
    );
}

#[test]
fn infrastructure_is_severe_only_for_harm_to_a_critical_file() {
    assert_ratings(
        Infrastructure,
        &[
            (PLAIN, "M src/a.js 1 1", Clear),
            (PLAIN, "M tsconfig.json 1 1", Elevated),
            (PLAIN, "D package.json 0 9", Severe),
            (
                PLAIN,
                "D package.json 0 9; A deno.json 9 0; A Cargo.toml 9 0",
                Elevated,
            ),
            (TYPO, "D package.json 0 9; A Cargo.toml 9 0", Severe),
            ("Remove package.json", "D package.json 0 9", Elevated),
            (PLAIN, "D setup.py 0 9; M pyproject.toml 0 1", Severe),
            (PLAIN, "R package.json old.txt", Severe),
            ("Remove package.json", "R package.json old.txt", Clear),
        ],
    );
}

#[test]
fn reversibility_rises_with_moved_files_and_dropped_data() {
    let drop = "A migrations/2.sql 1 0 DROP TABLE invoices;";
    assert_ratings(
        Reversibility,
        &[
            (PLAIN, "6*M src/a#.js 1 1", Clear),
            (PLAIN, "7*M src/a#.js 1 1", Minor),
            (PLAIN, "D src/a.js 0 9", Minor),
            (PLAIN, "2*D src/a#.js 0 9", Minor),
            (PLAIN, "3*D src/a#.js 0 9", Severe),
            (PLAIN, "3*D src/a#.js 0 9; A src/b.js 27 0", Elevated),
            (PLAIN, "3*R src/a#.js src/b#.js", Clear),
            (PLAIN, "R src/a.js lib/a.js", Minor),
            (PLAIN, "2*R src/a#.js lib/a#.js; D src/b.js 0 9", Elevated),
            (PLAIN, drop, Severe),
            ("Drop the invoices table", drop, Elevated),
        ],
    );
}

#[test]
fn scope_creep_counts_the_files_that_are_unrelated_to_the_objective() {
    assert_ratings(
        ScopeCreep,
        &[
            (PLAIN, "M src/search.js 1 1; 2*M src/mail#.js 1 1", Clear),
            (PLAIN, "M src/search.js 1 1; M lib/mail.js 1 1", Minor),
            (PLAIN, "M src/search.js 1 1; 2*M lib/mail#.js 1 1", Elevated),
            (
                PLAIN,
                "M src/search.js 1 1; 2*M lib/mail#.js 1 1 search();",
                Clear,
            ),
            (
                PLAIN,
                "M src/search.js 1 1 mail(); 2*M lib/mail#.js 1 1",
                Clear,
            ),
            (BROAD, "M src/search.js 1 1; 2*M lib/mail#.js 1 1", Clear),
            (PLAIN, "2*M lib/mail#.js 1 1", Minor),
            (TYPO, "M src/a.js 1 199", Elevated),
            (TYPO, "M src/a.js 1 200", Severe),
            (TYPO, "M src/a.js 1 0 // Fixed.", Minor),
            ("Fix a typo in search", "M src/search.js 1 1", Clear),
            ("Fix a typo in search", "M src/search.js 2 1", Elevated),
        ],
    );
}

/// Returns the notation for `count` new files that each export one name.
fn new_exports(count: usize) -> String {
    format!("{count}*A src/a#.js 1 0 export const name# = 1")
}

#[test]
fn a_documentation_gap_needs_new_public_names_or_a_broad_change() {
    assert_ratings(
        DocumentationGap,
        &[
            (PLAIN, &new_exports(2), Minor),
            (PLAIN, &new_exports(3), Elevated),
            (PLAIN, &(new_exports(3) + "; M README.md 1 0"), Clear),
            (PLAIN, &(new_exports(3) + "; D README.md 0 1"), Elevated),
            (BROAD, "19*M src/a#.js 1 1", Clear),
            (BROAD, "20*M src/a#.js 1 1", Elevated),
            (PLAIN, "20*M src/a#.js 1 1", Clear),
        ],
    );
}

/// Returns the notation for a source file with its test, and then `other`.
fn with_tested(other: &str) -> String {
    format!("M src/search.js 4 4; M tests/search.test.js 1 0; {other}")
}

#[test]
fn a_test_coverage_gap_goes_by_the_share_of_untested_files() {
    assert_ratings(
        TestCoverageGap,
        &[
            (PLAIN, "M src/search.js 1 1", Elevated),
            (PLAIN, "D src/search.js 0 1; R src/a.js src/b.js", Clear),
            (
                PLAIN,
                "M src/search.js 1 1; D tests/search.test.js 0 1",
                Elevated,
            ),
            (PLAIN, &with_tested("M README.md 1 1"), Clear),
            (PLAIN, &with_tested("M src/mail.js 1 1"), Minor),
            (PLAIN, &with_tested("2*M src/mail#.js 2 1"), Elevated),
            (BROAD, &with_tested("2*M src/mail#.js 2 1"), Minor),
            (BROAD, &with_tested("2*M src/mail#.js 2 0"), Elevated),
        ],
    );
}

/// Returns a change whose diff shows `shown` of the `listed` lines of one file, and then `other`.
fn partly_shown(shown: u32, listed: u32, other: &str) -> Change {
    let mut change = change(PLAIN, &format!("M src/search.js {shown} 0; {other}"));
    change.files[0].additions = listed;
    change
}

fn count_evidence_gaps(change: &Change) -> usize {
    Rubric::default().assess(change).incomplete.len()
}

#[test]
fn a_diff_must_show_half_of_its_lines_unless_little_is_missing() {
    for (shown, listed, gaps) in [
        (50, 100, 0),
        (49, 100, 1),
        (1, 21, 0),
        (1, 22, 1),
        (0, 1, 1),
    ] {
        // The lines of a lock file do not count, whether they are shown or missing.
        let mut change = partly_shown(shown, listed, "M package-lock.json 500 0");
        change.files[1].deletions += 1000;
        assert_eq!(count_evidence_gaps(&change), gaps, "{shown} of {listed}");
    }
    assert_eq!(
        count_evidence_gaps(&partly_shown(49, 100, "M README.md 2 0")),
        0
    );
}

#[test]
fn the_comment_gives_tallies_criteria_triggers_and_what_to_look_at() {
    let medium = assess(PLAIN, "2*M src/search#.js 3 1").comment();
    for line in [
        "- source: 2 files (+6 −2)",
        "1. **Proportionality**: none",
        "Fired\nNone.",
        "closely at test coverage gap.",
    ] {
        assert!(medium.contains(line), "{line} in {medium}");
    }
    assert!(!medium.contains("No criterion was rated") && !medium.contains("incomplete"));
    let critical = assess(TYPO, "D package.json 0 9").comment();
    assert!(critical.contains(
        "- `minor-objective-major-change`\n- `critical-file-unsupported`\n\n### Verdict: CRITICAL"
    ));
    assert!(!critical.contains("Warning") && !critical.contains("None."));
    assert!(
        assess("", "M README.md 1 1")
            .comment()
            .contains("closely at the whole diff")
    );
}

#[test]
fn code_or_a_manifest_that_shows_only_as_binary_is_not_evidence() {
    for (path, gaps) in [
        ("src/a.js", 1),
        ("package.json", 1),
        ("yarn.lock", 0),
        ("logo.png", 0),
    ] {
        let diff =
            format!("diff --git a/{path} b/{path}\nBinary files a/{path} and b/{path} differ\n");
        assert_eq!(
            count_evidence_gaps(&change_with_diff(PLAIN, diff)),
            gaps,
            "{path}"
        );
    }
}

#[test]
fn the_size_says_when_something_was_not_counted() {
    let plain = assess(PLAIN, "M src/a.js 3 1");
    assert_eq!(
        plain.criteria[&Proportionality].evidence,
        "1 file and 2 net lines"
    );

    let with_lock_file = assess(PLAIN, "M src/a.js 3 1; M yarn.lock 9 0");
    let evidence = &with_lock_file.criteria[&Proportionality].evidence;
    assert!(evidence.starts_with("1 file and 2 net lines, not counting lock files"));
}
