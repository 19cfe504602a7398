//! Says whether a judge got better or worse between two runs, in a sentence and in tables that any
//! format can show.
//!
//! A judge is a model or program that rates the risk of a change, and a case is one change that it
//! is asked about.

use crate::results::paired::{JudgeComparison, Test};

/// A table as plain text, which each format lays out in its own way.
#[derive(serde::Serialize)]
pub struct TextTable {
    pub header: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
}

/// Returns a sentence that says how the judge changed over all of its cases.
pub fn conclusion(judge: &JudgeComparison) -> String {
    // The first test is the one over all cases.
    let overall = match judge.tests.first() {
        None => "no paired test could be made",
        Some(_) if !judge.tests.iter().any(has_moved) => "the same number right on every case",
        Some(test) if !test.is_significant() => {
            "too few cases moved one way to call it better or worse"
        }
        Some(test) => test_result(test),
    };
    format!("The judge of {} overall: {overall}", judge.guardrail)
}

/// Returns the table of old and new counts, and then the table of significance tests if any case
/// changed.
pub fn tables(judge: &JudgeComparison) -> Vec<TextTable> {
    let mut tables = vec![counts_table(judge)];
    if judge.tests.iter().any(has_moved) {
        tables.push(tests_table(judge));
    }
    tables
}

/// Whether any of the test's cases got better or worse.
fn has_moved(test: &Test) -> bool {
    test.worse + test.better > 0
}

/// Returns "better" or "worse" for a significant test, and "not enough evidence" for any other.
fn test_result(test: &Test) -> &'static str {
    if !test.is_significant() {
        "not enough evidence"
    } else if test.effect < 0.0 {
        "worse"
    } else {
        "better"
    }
}

/// Returns each run's errors by sort, and its tokens and cost where those are known.
fn counts_table(judge: &JudgeComparison) -> TextTable {
    let mut rows = vec![
        count_row("misses", judge.misses),
        count_row("false alarms", judge.false_alarms),
        count_row("wrong reasons", judge.wrong_reasons),
        count_row("unreadable replies", judge.unreadable),
        count_row("calls with no reply", judge.missing),
        count_row("unsteady cases", judge.unsteady_cases),
    ];

    let [old, new] = judge.tokens;
    if old.input > 0 || new.input > 0 {
        rows.push(count_row("tokens in", [old.input, new.input]));
    }
    if old.output > 0 || new.output > 0 {
        rows.push(count_row("tokens out", [old.output, new.output]));
    }
    if let (Some(old_cost), Some(new_cost)) = (old.cost, new.cost) {
        let costs = [format!("{old_cost:.4}"), format!("{new_cost:.4}")];
        rows.push(count_row("cost of a run", costs));
    }
    TextTable {
        header: &["Counts", "Old", "New"],
        rows,
    }
}

/// Returns a table row with a name, its old value and its new value.
fn count_row(name: &str, [old, new]: [impl ToString; 2]) -> Vec<String> {
    vec![name.to_owned(), old.to_string(), new.to_string()]
}

/// Returns a row for each significance test in which a case changed.
fn tests_table(judge: &JudgeComparison) -> TextTable {
    TextTable {
        header: &[
            "Paired test",
            "Worse/better/units",
            "Points",
            "p",
            "Holm",
            "In general",
        ],
        rows: judge
            .tests
            .iter()
            .filter(|test| has_moved(test))
            .map(test_row)
            .collect(),
    }
}

/// Returns the cells of one significance test's row in [`tests_table`].
fn test_row(test: &Test) -> Vec<String> {
    let mut effect = percentage_points(test.effect);
    if let Some(interval) = test.interval {
        let [low, high] = interval.map(percentage_points);
        effect += &format!(" ({low} to {high})");
    }
    vec![
        test.name.clone(),
        format!("{}/{}/{}", test.worse, test.better, test.units),
        effect,
        format!("{:.3}", test.p),
        format!("{:.3}", test.holm_p),
        test_result(test).to_owned(),
    ]
}

/// Formats a difference between two fractions with its sign, such as "-12" for -0.12.
fn percentage_points(difference: f64) -> String {
    format!("{:+.0}", difference * 100.0)
}
