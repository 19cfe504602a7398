//! Reads test results from what the common test runners print.
//!
//! Every runner's format is tried on every output, so it works as well when a script wraps the
//! runner.

use std::collections::HashSet;

use itertools::Itertools;
use regex::Regex;

use super::{Outcomes, Test, key_for};
use crate::text::pattern;

/// Returns the failed and passed tests, the number of tests and the files in stack traces that a
/// run's output shows.
pub fn read(output: &str) -> Outcomes {
    Outcomes {
        failed: failures(output),
        passed: passed_keys(output),
        ran: count_tests(output),
        stack_trace_files: stack_trace_files(output),
    }
}

/// For each match, returns the first group that took part in it. So each alternative can have a
/// group of its own.
fn captured<'a>(pattern: &'a Regex, output: &'a str) -> impl Iterator<Item = &'a str> {
    pattern
        .captures_iter(output)
        .filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str()))
}

/// Returns the tests that failed, and then the files and packages that failed as a whole.
fn failures(output: &str) -> Vec<Test> {
    let mut failed = one_line_failures(output);
    failed.extend(libtest_failures(output));
    failed.extend(unittest_failures(output));
    failed.extend(jest_failures(output));
    failed.extend(vitest_failures(output));
    failed.extend(mocha_failures(output));
    failed.extend(tap_failures(output));

    // `cargo test` and nextest report in the order in which their threads end, which varies from run to run.
    if output.contains("\ntest result: ") || output.contains(" Summary [") {
        failed.sort_by(|one, other| one.name.cmp(&other.name));
    }

    let failure_outside_tests = pattern!(
        // go test: `FAIL\tshop\t0.1s`
        r"(?m)^FAIL\t([^\t ]+)\t[0-9.]+s$",
        // vitest: `FAIL a.test.ts [ a.test.ts ]` and `⎯⎯ Unhandled Errors ⎯⎯`
        r"|^ *FAIL +(?:\|.*?\| +)?([^ ]+) \[ |^⎯+ (Unhandled Errors) ⎯",
    );
    failed.extend(captured(failure_outside_tests, output).map(Test::named));
    failed
}

/// Returns the failures of the runners that name each failed test on one line.
fn one_line_failures(output: &str) -> Vec<Test> {
    let failure = pattern!(
        // pytest: `FAILED t/a.py::test_b[x] - assert 0` and `ERROR t/c.py`
        r"(?m)^(?:FAILED|ERROR|SUBFAILED[(\[].*?[)\]]) ([^ \n]+::[^ \[\n]+(?:\[.*?\])?|[^ \n]+\.py)(?: - .*)?$",
        // cargo test: `test a::b ... FAILED`
        r"|^test (.+?) \.\.\. FAILED$",
        // nextest: `FAIL [0.1s] (2/2) shop tests::a`
        r"|^ *(?:TRY [0-9]+ )?(?:FAIL|SIGABRT|SIGSEGV) \[.*?\] (?:\(.*?\) )?[^ ]+ (.+)$",
        // go test: `--- FAIL: TestA (0.00s)`, and the same with `-json`
        r#"|^ *--- FAIL: ([^ ]+) |"Action":"fail",.*"Test":"([^"]+)""#,
        // node:test: `✖ adds (1.2ms)`
        r"|^ *✖ (.+?) \([0-9.]+ms\)$",
        // rspec: `rspec ./spec/a_spec.rb:4 # Cart adds`
        r"|^rspec [^ ]+ # (.+)$",
    );
    captured(failure, output).map(Test::named).collect()
}

/// Returns the keys (normalised names) of the tests that passed, or of the files where a runner
/// names only those.
fn passed_keys(output: &str) -> HashSet<String> {
    let pass = pattern!(
        // cargo test: `test a::b ... ok`
        r"(?m)^test (.+?) \.\.\. ok$",
        // nextest: `PASS [0.1s] (1/2) shop tests::a`
        r"|^ *PASS \[.*?\] (?:\(.*?\) )?[^ ]+ (.+)$",
        // go test: `--- PASS: TestA (0.00s)`, and the same with `-json`
        r#"|^ *--- PASS: ([^ ]+) |"Action":"pass",.*"Test":"([^"]+)""#,
        // node:test: `✔ adds (1.2ms)`
        r"|^ *✔ (.+?) \([0-9.]+ms\)$",
        // TAP: `ok 1 - adds`
        r"|^ *ok [0-9]+ - ([^#\n]+)$",
        // jest: `PASS ./a.test.js`
        r"|^ *PASS +([^ \n]+)",
        // vitest: `✓ a.test.ts (3 tests)`
        r"|^ *✓ (?:\|.*?\| +)?([^ ]+) +\([0-9]+ tests?",
    );
    captured(pass, output).map(key_for).collect()
}

/// Returns the file of each frame in the output's Python and JavaScript stack traces.
fn stack_trace_files(output: &str) -> Vec<String> {
    let frame = pattern!(
        // Python: `File "a.py", line 3`
        r#"(?m)^ *File "(.+?)", line [0-9]"#,
        // JavaScript: `at add (a.js:3:9)`
        r"|^ +at (?:.* \()?(?:file://)?(.+?):[0-9]+:[0-9]+\)?(?: \{)?$",
    );
    captured(frame, output).map(str::to_owned).collect()
}

/// Adds up the numbers of tests in the runners' closing summaries.
///
/// The sum is only ever compared with that of another run, so a runner that is counted twice does
/// no harm.
fn count_tests(output: &str) -> usize {
    let total = pattern!(
        // unittest: `Ran 4 tests in 0.0s`
        r"(?m)^Ran ([0-9]+) tests? in ",
        // nextest: `Summary [0.2s] 2 tests run`
        r"|^ *Summary \[.*?\] ([0-9]+)(?:/[0-9]+)? tests? run",
        // jest: `Tests: 1 failed, 2 total`. vitest: `Tests  1 failed | 2 passed (3)`
        r"|^Tests: .* ([0-9]+) total$|^ +Tests .*\(([0-9]+)\)$",
        // mocha: `1 passing`. node:test: `ℹ tests 1`
        r"|^ +([0-9]+) (?:passing|failing)|^ℹ tests ([0-9]+)$",
        // TAP: `1..3`. rspec: `3 examples, 1 failure`
        r"|^1\.\.([0-9]+)$|^([0-9]+) examples?, ",
    );
    // cargo test and pytest give no total: `test result: ok. 1 passed; 0 failed` and `1 failed, 2 passed in 0.1s`.
    let summary = pattern!(r"(?m)^test result: (.*)$|^=* ?([0-9]+ [a-z]+.*) in [0-9.]+s");
    let subtotal = pattern!("([0-9]+) (?:passed|failed)");
    let subtotals = captured(summary, output).flat_map(|line| captured(subtotal, line));
    let tests: usize = captured(total, output)
        .chain(subtotals)
        // Parsing as `u32` keeps an absurd number from overflowing the sum.
        .filter_map(|number| number.parse::<u32>().ok())
        .map(|number| number as usize)
        .sum();

    // go test counts nothing, so each package that passes stands for one test.
    let go_package = pattern!(r#"(?m)^ok  \t|"Action":"pass","Package":"[^"]*","Elapsed""#);
    tests + go_package.find_iter(output).count()
}

/// Reads the indented list under `failures:` at the end of a `cargo test` run.
fn libtest_failures(output: &str) -> Vec<Test> {
    let list = pattern!(r"(?m)^failures:\n((?:    .+\n)+)\ntest result: ");
    captured(list, output)
        .flat_map(str::lines)
        .map(Test::named)
        .collect()
}

/// Reads headings such as `FAIL: test_a (tests.Cart)`.
fn unittest_failures(output: &str) -> Vec<Test> {
    let heading = pattern!(r"(?m)^(?:FAIL|ERROR): ([^ \n]+) \(([^ )]+)\)");
    let mut failed = Vec::new();
    for found in heading.captures_iter(output) {
        let (_, [method, class]) = found.extract();
        // Newer versions of Python repeat the method after the class.
        let class = class.trim_end_matches(&format!(".{method}"));
        failed.push(Test::named(&format!("{class}.{method}")));
    }
    failed
}

/// Reads lines such as `● cart › adds` under a heading such as `FAIL ./a.test.js`.
fn jest_failures(output: &str) -> Vec<Test> {
    let heading_or_test =
        pattern!(r"(?m)^ ?(?<result>FAIL|PASS) +(?<file>[^ \n]+)|^  ● (?<test>.+)$");
    let mut failed = Vec::new();
    let mut failing_file = None;
    for line in heading_or_test.captures_iter(output) {
        let Some(test) = line.name("test") else {
            failing_file = match &line["result"] {
                "FAIL" => Some(line["file"].to_owned()),
                _ => None,
            };
            continue;
        };
        let Some(file) = &failing_file else {
            continue;
        };
        match test.as_str() {
            // This heading introduces what the tests logged.
            "Console" => {}
            "Test suite failed to run" => failed.push(Test::named(file)),
            name => failed.push(Test {
                file: Some(file.clone()),
                ..Test::named(name)
            }),
        }
    }
    failed
}

/// Reads lines such as `FAIL  a.test.ts > cart > adds`, which may name a project before the file.
fn vitest_failures(output: &str) -> Vec<Test> {
    let failure = pattern!(r"(?m)^ *FAIL +(?:\|.*?\| +|[^ .]+  +)?([^ ]+ > .+)$");
    captured(failure, output)
        .map(|name| Test {
            file: name.split(' ').next().map(str::to_owned),
            ..Test::named(name)
        })
        .collect()
}

/// Reads the numbered list after a line such as `2 failing`.
fn mocha_failures(output: &str) -> Vec<Test> {
    let Some(heading) = pattern!(r"(?m)^  [0-9]+ failing$").find(output) else {
        return Vec::new();
    };
    // A title has a line for each level of nesting, and ends in a colon: `1) cart\n    adds:`.
    let title = pattern!(r"(?m)^  [0-9]+\) ((?:.+\n)*?.*):$");
    captured(title, &output[heading.end()..])
        .map(|title| Test::named(&title.lines().map(str::trim).join(" ")))
        .collect()
}

/// Reads lines such as `not ok 1 - adds`.
///
/// tape writes such a line, without the dash, for each assertion. It names the test in a comment
/// above them.
fn tap_failures(output: &str) -> Vec<Test> {
    let comment_or_failure =
        pattern!(r"(?m)^# (?<comment>.+)$|^ *not ok [0-9]+(?<dash> -)? ?(?<description>.*)$");
    let expected_failure = pattern!("(?i)# (todo|skip)");
    let has_tap_header = output.contains("TAP version");

    let mut failed = Vec::new();
    let mut last_comment = None;
    for line in comment_or_failure.captures_iter(output) {
        let Some(description) = line.name("description") else {
            last_comment = line.name("comment");
            continue;
        };
        if expected_failure.is_match(description.as_str()) {
            continue;
        }
        let name = match last_comment {
            Some(comment) if has_tap_header && line.name("dash").is_none() => comment.as_str(),
            _ if description.is_empty() => &line[0],
            _ => description.as_str(),
        };
        failed.push(Test::named(name));
    }
    failed
}
