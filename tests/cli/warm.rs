//! A warm runner gives the verdicts of `--plain`, also where tests share state.
//!
//! A warm runner is the shortcut that starts the test runner once and tries many mutants in it.
//! `--plain` edits the file and runs the whole command for each.

use std::path::Path;

use serde_json::Value;

use crate::project::{Project, Report, TOOLS, assert_installed};
use crate::shortcuts::{agrees_with_plain, shortcuts};

/// Asserts that the run used a warm runner, and dropped no shortcut on the way.
#[track_caller]
fn assert_ran_warm(report: &Report) {
    let notes = report.notes();
    assert!(shortcuts(report).contains(&"warm-runner"), "{notes}");
    assert!(!notes.contains("dropped"), "{notes}");
}

/// Asserts that `scripts/install-tools` has put this path under [`TOOLS`]. Without it, a test of
/// one release of a runner would quietly use another that is on the machine.
#[track_caller]
fn assert_in_tools(path: &str) {
    let path = Path::new(TOOLS).join(path);
    assert!(path.exists(), "this test needs {}", path.display());
}

/// Tries every mutant against `command`.
fn drill_all(project: &Project, command: &str) -> Report {
    project.drill(&format!("--mutants all --verifier-cmd '{command}'"))
}

/// Tries every mutant against `command`, and asserts that a warm runner was used and agreed with
/// `--plain`. Returns the warm run's report.
#[track_caller]
fn drill_warm_and_plain(project: &Project, command: &str) -> Report {
    let flags = format!("--mutants all --verifier-cmd '{command}'");
    let report = agrees_with_plain(project, &flags);
    assert_ran_warm(&report);
    report
}

/// Returns the Python sample with this many empty tests added. With enough of them, the suite is
/// too large to be run whole for each mutant.
fn python_project(empty_tests: usize) -> Project {
    let padding = format!(
        "import pytest\n@pytest.mark.parametrize('n', range({empty_tests}))\ndef test(n):\n    pass\n"
    );
    Project::fixture("warm/python").file("test_padding.py", padding)
}

#[test]
#[ignore = "needs pytest"]
fn pytest_forks_agree_on_order_caches_threads_and_subprocesses() {
    let report = drill_warm_and_plain(&python_project(1), "pytest -q");

    let score = report.score().unwrap();
    assert!(score > 0.5 && score < 1.0, "{score}");
    let reaches = report.reaches();
    let never_reached = reaches.iter().filter(|reach| **reach == "never-reached");
    assert_eq!(never_reached.count(), 1);
}

#[test]
#[ignore = "needs an older pytest"]
fn an_older_pytest_agrees_when_tests_are_picked() {
    assert_in_tools("older/python/pytest");
    let command = format!("PYTHONPATH={TOOLS}/older/python python3 -m pytest -q");
    drill_warm_and_plain(&python_project(40), &command);
}

/// Returns the JavaScript sample. `prelude` goes at the top of its test file, and must define
/// `test` and `beforeEach` if the runner does not.
fn javascript_project(prelude: &str) -> Project {
    let project = Project::fixture("warm/javascript");
    let tests = project.sh("cat test/shop.test.js");
    project.file("test/shop.test.js", format!("{prelude}\n{tests}"))
}

/// Asserts that a warm run of the JavaScript sample gave the verdicts that `--plain` gives. They
/// are written down here to save time, and `mocha_agrees` checks them against a real plain run.
#[track_caller]
fn assert_javascript_verdicts(report: &Report) {
    assert_ran_warm(report);
    let caught = [4, 5, 6, 9, 12, 13].map(|line| format!("shop.js:{line}"));
    let survived = [7, 12, 12].map(|line| format!("shop.js:{line}"));
    assert_eq!(report.places("caught"), caught);
    assert_eq!(report.places("survived"), survived);
}

/// Asserts the JavaScript sample's verdicts with a current and an older release of the runner
/// that `command` starts.
fn assert_both_releases_agree(prelude: &str, command: &str) {
    let runner = command.split(' ').next().unwrap();
    for folder in ["node_modules/.bin", "older/node_modules/.bin"] {
        assert_in_tools(&format!("{folder}/{runner}"));
        let path = format!("{TOOLS}/{folder}:{}", std::env::var("PATH").unwrap());
        let project = javascript_project(prelude).env("PATH", path);
        assert_javascript_verdicts(&drill_all(&project, command));
    }
}

#[test]
#[ignore = "needs two releases of mocha"]
fn mocha_agrees() {
    let prelude = "const test = it;";
    let report = drill_warm_and_plain(&javascript_project(prelude), "mocha");
    assert_javascript_verdicts(&report);
    assert_both_releases_agree(prelude, "mocha");
}

#[test]
#[ignore = "needs two releases of jest"]
fn jest_agrees() {
    assert_both_releases_agree("", "jest");
}

#[test]
#[ignore = "needs two releases of vitest"]
fn vitest_agrees() {
    assert_both_releases_agree("", "vitest run --globals");
}

#[test]
#[ignore = "needs two releases of tape"]
fn tape_agrees() {
    let prelude = "let prepare;\nconst beforeEach = (hook) => (prepare = hook);\n\
        const test = (name, body) => require.main.require('..')(name, (t) => { prepare(); t.doesNotThrow(body); t.end(); });";
    assert_both_releases_agree(prelude, "tape test/shop.test.js");
}

#[test]
#[ignore = "needs two releases of node"]
fn node_test_agrees() {
    let project = javascript_project("const { test, beforeEach } = require('node:test');");
    for node in ["node".to_owned(), format!("{TOOLS}/agents/node/bin/node")] {
        assert_javascript_verdicts(&drill_all(&project, &format!("{node} --test")));
    }
}

/// Commits the project, tries every mutant, and asserts that one was found to loop without end.
#[track_caller]
fn assert_finds_endless_loop(project: Project, command: &str) {
    let report = drill_all(&project.committed(), command);
    let is_found = report
        .results()
        .iter()
        .map(|result| result["actual"].as_str().unwrap())
        .any(|actual| actual.contains("a loop went on far longer"));
    assert!(is_found, "{:#}", report.0);
}

#[test]
#[ignore = "takes long"]
fn an_endless_loop_in_rust_is_found_by_counting() {
    let library = "pub fn gap(a: u8) -> bool {\n    loop {\n        if a == 1 {\n            return true;\n        }\n    }\n}\n\
        pub fn rest(a: u8) -> [bool; 3] {\n    [a == 1, a != 2, a == 3]\n}\n#[test]\nfn t() { assert!(gap(1) && rest(1) == [true, true, false]) }\n";
    assert_finds_endless_loop(
        Project::empty()
            .overlay("languages/rust")
            .file("src/lib.rs", library),
        "cargo test --offline --lib",
    );
}

#[test]
#[ignore = "needs pytest and mocha"]
fn sweep_an_endless_loop_in_a_script_is_found_by_counting() {
    let shop = "def f(a):\n    while a != 1:\n        pass\n    return [a == 1, a != 2, a == 3]\n";
    let test = "import shop\ndef test():\n    assert shop.f(1) == [True, True, False]\n";
    assert_finds_endless_loop(
        Project::empty()
            .file("shop.py", shop)
            .file("test_shop.py", test),
        "pytest",
    );

    // The same in JavaScript.
    let shop =
        "exports.f = (a) => {\n  while (a !== 1) {}\n  return [a === 1, a !== 2, a === 3];\n};\n";
    let test =
        "it('f', () => require('assert').deepEqual(require('../shop').f(1), [true, true, false]));";
    assert_finds_endless_loop(
        Project::empty()
            .file("shop.js", shop)
            .file("test/a.js", test),
        "mocha",
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_loop_that_is_only_long_is_no_catch() {
    let shop = "def total(n):\n    if n > 1000:\n        return n\n    t = 0\n    for _ in range(n):\n        t += 1\n    return t\n";
    let test = "import shop\ndef test():\n    assert shop.total(4) == 4 and shop.total(300_000) == 300_000\n";
    let report = Project::empty()
        .file("shop.py", shop)
        .file("test_shop.py", test)
        .committed()
        .drill("--verifier-cmd pytest");
    assert!(shortcuts(&report).contains(&"warm-runner"));
    assert_eq!(report.places("timeout"), [""; 0]);
}

#[test]
fn switches_build_in_a_strict_crate_of_the_oldest_edition() {
    let library = "#![no_std]\n#![forbid(unsafe_code)]\n#![deny(warnings, unused_qualifications, unreachable_pub)]\n\
        pub mod inner {\n    pub fn f(a: u8) -> [bool; 4] {\n        [a == 1, a != 2, a == 3, a != 4]\n    }\n}\n\
        #[test]\nfn t() { assert_eq!(inner::f(1), [true, true, false, true]) }\n";
    let project = Project::empty()
        .overlay("languages/rust")
        .file("src/lib.rs", library)
        // A manifest that names no edition gets the oldest.
        .file("Cargo.toml", "[package]\nname = \"a\"\n[workspace]\n")
        .committed();
    let report = project.drill("--verifier-cmd 'cargo test --offline --lib'");
    assert_eq!(shortcuts(&report), ["switched-mutants"]);
    assert_eq!(report.score(), Some(1.0));
}

#[test]
#[ignore = "needs pytest"]
fn sweep_jobs_that_were_not_asked_for_give_way_when_runs_collide() {
    // The test holds a lock for a second, so it fails if two runs overlap.
    let test = "import os, shop, time\ndef test():\n    lock = os.environ['STATE'] + '/lock'\n    os.mkdir(lock)\n    time.sleep(1)\n    os.rmdir(lock)\n    assert shop.f(1) and shop.g(1)\n";
    let shop = "def f(a):\n    return a == 1\ndef g(a):\n    return a != 2\n";
    let project = Project::empty()
        .file("shop.py", shop)
        .file("test_shop.py", test)
        .committed();
    project.drill("--verifier-cmd pytest").ends(Some(1.0), 0);
}

/// Returns the id of every drill that is run with these flags, in order.
fn drilled_ids(project: &Project, flags: &str) -> Vec<Value> {
    let report = project.drill(flags);
    report
        .results()
        .iter()
        .map(|result| result["id"].clone())
        .collect()
}

#[test]
fn a_budget_draws_the_usual_order_for_as_long_as_it_lasts() {
    let project = Project::fixture("sound");
    for (with_budget, without_budget) in [
        ("--budget 10m", "--mutants all"),
        ("--budget 10m --mutants 5", "--mutants 5"),
    ] {
        assert_eq!(
            drilled_ids(&project, with_budget),
            drilled_ids(&project, without_budget)
        );
    }

    let cut_short = project.drill("--budget 1ms");
    assert_eq!(cut_short.mutants().len(), 1);
    assert_eq!(cut_short.coverage("Verifier"), "partial");

    project
        .run("--budget 1m --shard 0/2")
        .refused("shards must agree");
}

#[test]
#[ignore = "needs pytest and jest"]
fn a_test_that_looks_for_the_source_text_catches_nothing() {
    assert_installed("pytest");
    assert_installed("jest");

    let shop = "LIMIT = 50\ndef f(a):\n    return [a == 1, a != 2, a == 3, a != 4]\n";
    let test = "import shop\ndef test():\n    text = open(shop.__file__).read()\n    assert '50' in text and 'a != 2' in text\n";
    let python = Project::empty()
        .file("shop.py", shop)
        .file("test_shop.py", test)
        .committed();
    agrees_with_plain(&python, "--verifier-cmd pytest");

    let shop = "const a = 1;\nexports.all = [a === 1, a !== 2, a === 3, a !== 4];\n";
    let test = "require('./shop');\ntest('text', () => expect(require('fs').readFileSync('shop.js', 'utf8')).toContain('a !== 2'));";
    let javascript = Project::empty()
        .file("shop.js", shop)
        .file("shop.test.js", test)
        .file("package.json", "{}")
        .committed();
    assert_eq!(
        agrees_with_plain(&javascript, "--verifier-cmd jest").places("caught"),
        [""; 0]
    );
}
