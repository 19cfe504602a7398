//! A warm runner gives the verdicts of `--plain`, also where tests share state.

use crate::project::{Project, Report};
use crate::shortcuts::{agrees_with_plain, shortcuts};

const TOOLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/tools");

#[track_caller]
fn warm(project: &Project, command: &str) -> Report {
    let report = agrees_with_plain(
        project,
        &format!("--mutants all --verifier-cmd '{command}'"),
    );
    assert!(
        shortcuts(&report).contains(&"warm-runner") && !report.notes().contains("dropped"),
        "{command}: {}",
        report.notes()
    );
    report
}

/// With `padding`, the suite is too large to be run whole for each mutant.
fn python(padding: usize) -> Project {
    let more = format!(
        "import pytest\n@pytest.mark.parametrize('n', range({padding}))\ndef test(n):\n    pass\n"
    );
    Project::fixture("warm/python").file("test_padding.py", more)
}

#[test]
#[ignore = "needs pytest"]
fn pytest_forks_agree_on_order_caches_threads_and_subprocesses() {
    let report = warm(&python(1), "pytest -q");
    assert!(
        report
            .score()
            .is_some_and(|score| score > 0.5 && score < 1.0)
    );
    assert_eq!(
        report
            .reaches()
            .iter()
            .filter(|reach| **reach == "never-reached")
            .count(),
        1
    );
}

#[test]
#[ignore = "needs an older pytest"]
fn an_older_pytest_agrees_when_tests_are_picked() {
    warm(
        &python(40),
        &format!("PYTHONPATH={TOOLS}/older/python python3 -m pytest -q"),
    );
}

/// `head` gives the file of tests its `test` and `beforeEach`.
fn javascript(head: &str) -> Project {
    let project = Project::fixture("warm/javascript");
    let tests = project.sh("cat test/shop.test.js");
    project.file("test/shop.test.js", format!("{head}\n{tests}"))
}

/// Compares with the verdicts of `--plain`, which the test of mocha takes afresh.
#[track_caller]
fn has_plain_verdicts(report: &Report) {
    assert!(
        shortcuts(report).contains(&"warm-runner") && !report.notes().contains("dropped"),
        "{}",
        report.notes()
    );
    assert_eq!(
        ["caught", "survived"]
            .map(|status| report.places(status).join(" ").replace("shop.js:", "")),
        ["4 5 6 9 12 13", "7 12 12"]
    );
}

fn in_two_releases(head: &str, command: &str) {
    for folder in ["node_modules/.bin", "older/node_modules/.bin"] {
        let project = javascript(head).env(
            "PATH",
            format!("{TOOLS}/{folder}:{}", std::env::var("PATH").unwrap()),
        );
        has_plain_verdicts(&project.drill(&format!("--mutants all --verifier-cmd '{command}'")));
    }
}

#[test]
#[ignore = "needs two releases of mocha"]
fn mocha_agrees() {
    has_plain_verdicts(&warm(&javascript("const test = it;"), "mocha"));
    in_two_releases("const test = it;", "mocha");
}

#[test]
#[ignore = "needs two releases of jest"]
fn jest_agrees() {
    in_two_releases("", "jest");
}

#[test]
#[ignore = "needs two releases of vitest"]
fn vitest_agrees() {
    in_two_releases("", "vitest run --globals");
}

#[test]
#[ignore = "needs two releases of tape"]
fn tape_agrees() {
    let head = "let prepare;\nconst beforeEach = (hook) => (prepare = hook);\n\
        const test = (name, body) => require.main.require('..')(name, (t) => { prepare(); t.doesNotThrow(body); t.end(); });";
    in_two_releases(head, "tape test/shop.test.js");
}

#[test]
#[ignore = "needs two releases of node"]
fn node_test_agrees() {
    let project = javascript("const { test, beforeEach } = require('node:test');");
    for node in ["node".to_owned(), format!("{TOOLS}/agents/node/bin/node")] {
        has_plain_verdicts(
            &project.drill(&format!("--mutants all --verifier-cmd '{node} --test'")),
        );
    }
}

const ENDLESS: &str = "a loop went on far longer";

#[track_caller]
fn has_an_endless_loop(project: Project, command: &str) {
    let report = project
        .committed()
        .drill(&format!("--mutants all --verifier-cmd '{command}'"));
    assert!(
        report
            .results()
            .iter()
            .any(|result| result["actual"].as_str().unwrap().contains(ENDLESS)),
        "{:#}",
        report.0
    );
}

#[test]
#[ignore = "takes long"]
fn an_endless_loop_in_rust_is_found_by_counting() {
    let library = "pub fn gap(a: u8) -> bool {\n    loop {\n        if a == 1 {\n            return true;\n        }\n    }\n}\n\
        pub fn rest(a: u8) -> [bool; 3] {\n    [a == 1, a != 2, a == 3]\n}\n#[test]\nfn t() { assert!(gap(1) && rest(1) == [true, true, false]) }\n";
    has_an_endless_loop(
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
    has_an_endless_loop(
        Project::empty()
            .file("shop.py", shop)
            .file("test_shop.py", test),
        "pytest",
    );
    let shop =
        "exports.f = (a) => {\n  while (a !== 1) {}\n  return [a === 1, a !== 2, a === 3];\n};\n";
    let test =
        "it('f', () => require('assert').deepEqual(require('../shop').f(1), [true, true, false]));";
    has_an_endless_loop(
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
        .file("src/lib.rs", library);
    let report = project
        .file("Cargo.toml", "[package]\nname = \"a\"\n[workspace]\n")
        .committed()
        .drill("--verifier-cmd 'cargo test --offline --lib'");
    assert_eq!(
        (shortcuts(&report), report.score()),
        (vec!["switched-mutants"], Some(1.0))
    );
}

#[test]
#[ignore = "needs pytest"]
fn sweep_jobs_that_were_not_asked_for_give_way_when_runs_collide() {
    let test = "import os, shop, time\ndef test():\n    lock = os.environ['STATE'] + '/lock'\n    os.mkdir(lock)\n    time.sleep(1)\n    os.rmdir(lock)\n    assert shop.f(1) and shop.g(1)\n";
    let shop = "def f(a):\n    return a == 1\ndef g(a):\n    return a != 2\n";
    let project = Project::empty()
        .file("shop.py", shop)
        .file("test_shop.py", test)
        .committed();
    project.drill("--verifier-cmd pytest").ends(Some(1.0), 0);
}

#[test]
fn a_budget_draws_the_usual_order_for_as_long_as_it_lasts() {
    let project = Project::fixture("sound");
    let ids = |flags| {
        Vec::from_iter(
            project
                .drill(flags)
                .results()
                .iter()
                .map(|result| result["id"].clone()),
        )
    };
    assert_eq!(ids("--budget 10m"), ids("--mutants all"));
    assert_eq!(ids("--budget 10m --mutants 5"), ids("--mutants 5"));
    let short = project.drill("--budget 1ms");
    assert_eq!(
        (short.mutants().len(), short.coverage("Verifier")),
        (1, "partial")
    );
    project
        .run("--budget 1m --shard 0/2")
        .refused("shards must agree");
}

#[test]
#[ignore = "needs pytest and jest"]
fn a_test_that_looks_for_the_source_text_catches_nothing() {
    let shop = "LIMIT = 50\ndef f(a):\n    return [a == 1, a != 2, a == 3, a != 4]\n";
    let test = "import shop\ndef test():\n    text = open(shop.__file__).read()\n    assert '50' in text and 'a != 2' in text\n";
    let python = Project::empty()
        .file("shop.py", shop)
        .file("test_shop.py", test)
        .committed();
    agrees_with_plain(&python, "--verifier-cmd pytest");
    let shop = "const a = 1;\nexports.all = [a === 1, a !== 2, a === 3, a !== 4];\n";
    let test = "require('./shop');\ntest('text', () => expect(require('fs').readFileSync('shop.js', 'utf8')).toContain('a !== 2'));";
    let script = Project::empty()
        .file("shop.js", shop)
        .file("shop.test.js", test)
        .file("package.json", "{}")
        .committed();
    assert_eq!(
        agrees_with_plain(&script, "--verifier-cmd jest").places("caught"),
        [""; 0]
    );
}
