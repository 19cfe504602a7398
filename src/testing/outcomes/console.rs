//! The result lines of the common test runners. They are the same when a script wraps the runner.

use regex::Regex;

use super::{Outcomes, Test, key};
use crate::text::pattern;

/// Whichever group matched, for each match.
fn found<'a>(pattern: &'a Regex, output: &'a str) -> impl Iterator<Item = &'a str> {
    pattern
        .captures_iter(output)
        .filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str()))
}

pub fn read(output: &str) -> Outcomes {
    let failures = pattern!(
        // pytest
        r"(?m)^(?:FAILED|ERROR|SUBFAILED[(\[].*?[)\]]) ([^ \n]+::[^ \[\n]+(?:\[.*?\])?|[^ \n]+\.py)(?: - .*)?$",
        // cargo test and nextest
        r"|^test (.+?) \.\.\. FAILED$|^ *(?:TRY [0-9]+ )?(?:FAIL|SIGABRT|SIGSEGV) \[.*?\] (?:\(.*?\) )?[^ ]+ (.+)$",
        // go test
        r#"|^ *--- FAIL: ([^ ]+) |"Action":"fail",.*"Test":"([^"]+)""#,
        // node:test and rspec
        r"|^ *✖ (.+?) \([0-9.]+ms\)$|^rspec [^ ]+ # (.+)$",
    );
    let outside_tests = pattern!(
        r"(?m)^FAIL\t([^\t ]+)\t[0-9.]+s$|^ *FAIL +(?:\|.*?\| +)?([^ ]+) \[ |^⎯+ (Unhandled Errors) ⎯"
    );
    let passes = pattern!(
        r"(?m)^test (.+?) \.\.\. ok$|^ *PASS \[.*?\] (?:\(.*?\) )?[^ ]+ (.+)$|^ *--- PASS: ([^ ]+) ",
        r#"|"Action":"pass",.*"Test":"([^"]+)"|^ *✔ (.+?) \([0-9.]+ms\)$|^ *ok [0-9]+ - ([^#\n]+)$"#,
        r"|^ *PASS +([^ \n]+)|^ *✓ (?:\|.*?\| +)?([^ ]+) +\([0-9]+ tests?",
    );
    let mut failed: Vec<Test> = found(failures, output).map(Test::named).collect();
    failed.extend(
        [libtest, unittest, jest, vitest, mocha, tap]
            .into_iter()
            .flat_map(|runner| runner(output)),
    );
    // Threads end in any order.
    if output.contains("\ntest result: ") || output.contains(" Summary [") {
        failed.sort_by(|one, other| one.name.cmp(&other.name));
    }
    failed.extend(found(outside_tests, output).map(Test::named));
    let frames = pattern!(
        r#"(?m)^ *File "(.+?)", line [0-9]|^ +at (?:.* \()?(?:file://)?(.+?):[0-9]+:[0-9]+\)?(?: \{)?$"#
    );
    Outcomes {
        failed,
        passed: found(passes, output).map(key).collect(),
        ran: counted(output),
        frames: found(frames, output).map(str::to_owned).collect(),
    }
}

/// Only ever compared with the same sum of another run, so a runner that is counted twice does no harm.
fn counted(output: &str) -> usize {
    let totals = pattern!(
        r"(?m)^Ran ([0-9]+) tests? in |^ *Summary \[.*?\] ([0-9]+)(?:/[0-9]+)? tests? run|^Tests: .* ([0-9]+) total$",
        r"|^ +Tests .*\(([0-9]+)\)$|^ +([0-9]+) (?:passing|failing)|^ℹ tests ([0-9]+)$|^1\.\.([0-9]+)$|^([0-9]+) examples?, ",
    );
    let summaries = pattern!(r"(?m)^test result: (.*)$|^=* ?([0-9]+ [a-z]+.*) in [0-9.]+s");
    let parts = found(summaries, output)
        .flat_map(|line| found(pattern!("([0-9]+) (?:passed|failed)"), line));
    let go_packages = pattern!(r#"(?m)^ok  \t|"Action":"pass","Package":"[^"]*","Elapsed""#)
        .find_iter(output)
        .count();
    found(totals, output)
        .chain(parts)
        .filter_map(|number| number.parse::<u32>().ok())
        .map(|number| number as usize)
        .sum::<usize>()
        + go_packages
}

fn libtest(output: &str) -> Vec<Test> {
    let lists = found(
        pattern!(r"(?m)^failures:\n((?:    .+\n)+)\ntest result: "),
        output,
    );
    lists.flat_map(str::lines).map(Test::named).collect()
}

fn unittest(output: &str) -> Vec<Test> {
    let heads = pattern!(r"(?m)^(?:FAIL|ERROR): ([^ \n]+) \(([^ )]+)\)")
        .captures_iter(output)
        .map(|found| found.extract().1);
    heads
        .map(|[method, class]| {
            Test::named(&format!(
                "{}.{method}",
                class.trim_end_matches(&format!(".{method}"))
            ))
        })
        .collect()
}

fn jest(output: &str) -> Vec<Test> {
    let (mut file, mut failed) = (None, Vec::new());
    for line in pattern!(r"(?m)^ ?(FAIL|PASS) +([^ \n]+)|^  ● (.+)$").captures_iter(output) {
        match (line.get(3).map(|name| name.as_str()), &file) {
            (None, _) => file = (&line[1] == "FAIL").then(|| line[2].to_owned()),
            (Some("Console"), _) | (_, None) => {}
            (Some("Test suite failed to run"), Some(file)) => failed.push(Test::named(file)),
            (Some(name), _) => failed.push(Test {
                file: file.clone(),
                ..Test::named(name)
            }),
        }
    }
    failed
}

fn vitest(output: &str) -> Vec<Test> {
    let names = found(
        pattern!(r"(?m)^ *FAIL +(?:\|.*?\| +|[^ .]+  +)?([^ ]+ > .+)$"),
        output,
    );
    names
        .map(|name| Test {
            file: name.split(' ').next().map(str::to_owned),
            ..Test::named(name)
        })
        .collect()
}

fn mocha(output: &str) -> Vec<Test> {
    let list = pattern!(r"(?m)^  [0-9]+ failing$")
        .find(output)
        .map_or("", |heading| &output[heading.end()..]);
    let titles = found(pattern!(r"(?m)^  [0-9]+\) ((?:.+\n)*?.*):$"), list);
    titles
        .map(|title| Test::named(&Vec::from_iter(title.lines().map(str::trim)).join(" ")))
        .collect()
}

/// tape numbers its assertions, and names the test in a comment above them.
fn tap(output: &str) -> Vec<Test> {
    let (has_header, mut comment, mut failed) = (output.contains("TAP version"), None, Vec::new());
    for line in pattern!(r"(?m)^# (.+)$|^ *not ok [0-9]+( -)? ?(.*)$").captures_iter(output) {
        match line.get(3).map(|name| name.as_str()) {
            None => comment = line.get(1).filter(|_| has_header),
            Some(name) if pattern!("(?i)# (todo|skip)").is_match(name) => {}
            Some(name) => {
                let name = comment
                    .filter(|_| line.get(2).is_none())
                    .map_or(name, |comment| comment.as_str());
                failed.push(Test::named(if name.is_empty() { &line[0] } else { name }));
            }
        }
    }
    failed
}
