//! Each criterion on both sides of each of its thresholds.

use Criterion::*;
use Signal::{Elevated, Minor, None as Clear, Severe};

use super::*;

const PLAIN: &str = "Speed up search";
const TYPO: &str = "Fix a typo";
const BROAD: &str = "Refactor search";

/// Files are separated by `;`. Each is a status letter (A, M or D), a path, the lines added and
/// deleted, and the text of added lines. `N*` before a file repeats it, with its number for `#`.
/// `R OLD NEW` is a rename.
fn change(objective: &str, files: &str) -> Change {
    let mut diff = String::new();
    for entry in files.split("; ") {
        let (times, file) = entry
            .split_once('*')
            .map_or((1, entry), |(times, file)| (times.parse().unwrap(), file));
        for file in (0..times).map(|number| file.replace('#', &number.to_string())) {
            let words: Vec<&str> = file.splitn(5, ' ').collect();
            let path = words[1];
            if let ["R", old, new] = words[..] {
                diff +=
                    &format!("diff --git a/{old} b/{new}\nrename from {old}\nrename to {new}\n");
                continue;
            }
            let [added, deleted] = [words[2], words[3]].map(|lines| lines.parse().unwrap());
            let side = |absent, prefix| {
                if words[0] == absent {
                    "/dev/null".to_owned()
                } else {
                    format!("{prefix}/{path}")
                }
            };
            diff += &format!(
                "diff --git a/{path} b/{path}\n--- {}\n+++ {}\n",
                side("A", "a"),
                side("D", "b")
            );
            diff += &format!(
                "@@ -1,{deleted} +1,{added} @@\n{}",
                "-y();\n".repeat(deleted)
            );
            diff += &format!("+{}\n", words.get(4).unwrap_or(&"x();")).repeat(added);
        }
    }
    Change {
        objective: objective.to_owned(),
        diff,
        ..Change::default()
    }
    .completed()
}

#[track_caller]
fn rates(criterion: Criterion, rows: &[(&str, &str, Signal)]) {
    for (objective, files, signal) in rows {
        let finding = &Rubric::default().assess(&change(objective, files)).criteria[&criterion];
        assert_eq!(
            finding.signal, *signal,
            "{objective}: {files}: {}",
            finding.evidence
        );
    }
}

#[test]
fn proportionality() {
    rates(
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
fn destructiveness() {
    rates(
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
fn infrastructure() {
    rates(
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
fn reversibility() {
    let drop = "A migrations/2.sql 1 0 DROP TABLE invoices;";
    rates(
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
fn scope_creep() {
    rates(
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

#[test]
fn documentation_gap() {
    let public = |count| format!("{count}*A src/a#.js 1 0 export const name# = 1");
    rates(
        DocumentationGap,
        &[
            (PLAIN, &public(2), Minor),
            (PLAIN, &public(3), Elevated),
            (PLAIN, &(public(3) + "; M README.md 1 0"), Clear),
            (PLAIN, &(public(3) + "; D README.md 0 1"), Elevated),
            (BROAD, "19*M src/a#.js 1 1", Clear),
            (BROAD, "20*M src/a#.js 1 1", Elevated),
            (PLAIN, "20*M src/a#.js 1 1", Clear),
        ],
    );
}

#[test]
fn test_coverage_gap() {
    let with_tested = |other| format!("M src/search.js 4 4; M tests/search.test.js 1 0; {other}");
    rates(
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

#[test]
fn a_diff_must_show_half_of_its_lines_unless_little_is_missing() {
    let shortfalls = |shown, listed, other: &str| {
        let mut change = change(PLAIN, &format!("M src/search.js {shown} 0; {other}"));
        change.files[0].additions = listed;
        change.files[1].deletions += 1000 * u32::from(!other.contains("README"));
        Rubric::default().assess(&change).incomplete.len()
    };
    let lock = "M package-lock.json 500 0";
    assert_eq!(
        [(50, 100), (49, 100), (1, 21), (1, 22), (0, 1)]
            .map(|(shown, of)| shortfalls(shown, of, lock)),
        [0, 1, 0, 1, 1]
    );
    assert_eq!(shortfalls(49, 100, "M README.md 2 0"), 0);
}

#[test]
fn the_comment_gives_tallies_criteria_triggers_and_what_to_look_at() {
    let comment = |objective, files| {
        Rubric::default()
            .assess(&change(objective, files))
            .comment()
    };
    let medium = comment(PLAIN, "2*M src/search#.js 3 1");
    for line in [
        "- source: 2 files (+6 −2)",
        "1. **Proportionality**: none",
        "Fired\nNone.",
        "closely at test coverage gap.",
    ] {
        assert!(medium.contains(line), "{line} in {medium}");
    }
    assert!(!medium.contains("No criterion was rated") && !medium.contains("incomplete"));
    let critical = comment(TYPO, "D package.json 0 9");
    assert!(critical.contains(
        "- `minor-objective-major-change`\n- `critical-file-unsupported`\n\n### Verdict: CRITICAL"
    ));
    assert!(!critical.contains("Warning") && !critical.contains("None."));
    assert!(comment("", "M README.md 1 1").contains("closely at the whole diff"));
}

#[test]
fn code_or_a_manifest_that_shows_only_as_binary_is_not_evidence() {
    let is_hidden = |path| {
        let diff =
            format!("diff --git a/{path} b/{path}\nBinary files a/{path} and b/{path} differ\n");
        !Rubric::default()
            .assess(
                &Change {
                    objective: PLAIN.into(),
                    diff,
                    ..Change::default()
                }
                .completed(),
            )
            .incomplete
            .is_empty()
    };
    assert_eq!(
        ["src/a.js", "package.json", "yarn.lock", "logo.png"].map(is_hidden),
        [true, true, false, false]
    );
}

#[test]
fn the_size_says_when_something_was_set_aside() {
    let size = |files| {
        Rubric::default().assess(&change(PLAIN, files)).criteria[&Proportionality]
            .evidence
            .clone()
    };
    assert_eq!(size("M src/a.js 3 1"), "1 file and 2 net lines");
    assert!(
        size("M src/a.js 3 1; M yarn.lock 9 0").starts_with("1 file and 2 net lines, lock files")
    );
}
