//! A failing verifier counts as a catch only if it failed on the mutant's behaviour.
//!
//! Either firedrill can name the killing test, which is the test that failed, or the verifier
//! accepts an equivalent edit of the same code. A linter, a coverage threshold or a comparison with
//! a stored build catches nothing.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::project::{Project, Report, TOOLS};

/// The path and the text of a file.
type File<'a> = (&'a str, &'a str);

const SHOP_PY: File = ("shop.py", "def is_open(state):\n    return state == 1\n");
const SHOP_JS: File = ("shop.js", "exports.isOpen = (state) => state === 1;\n");
/// A Rust library that holds its own test, `opens`.
const LIB_RS: File = (
    "src/lib.rs",
    "pub fn is_open(a: u8) -> bool { a == 1 }\n#[test]\nfn opens() { assert!(is_open(1)) }\n",
);
const CARGO_TOML: File = (
    "Cargo.toml",
    "[package]\nname = \"shop\"\nedition = \"2021\"\n[lib]\ndoctest = false\n",
);

/// Returns a project in which these files are committed.
fn project_with(files: &[File]) -> Project {
    let mut project =
        Project::empty().file(".gitignore", "target\nCargo.lock\n__pycache__\n.coverage\n");
    for (path, text) in files {
        project = project.file(path, text);
    }
    project.committed()
}

/// Tries every mutant of the files against a wrapper script, `verify.sh`, that runs `command`.
fn drill_through_script(files: &[File], command: &str) -> Report {
    let mut files = files.to_vec();
    files.push(("verify.sh", command));
    project_with(&files).drill("--verifier-cmd 'sh verify.sh' --mutants all")
}

/// Asserts that the report names `test` as the one that caught the first mutant.
#[track_caller]
fn assert_killing_test(files: &[File], command: &str, test: &str) {
    let report = drill_through_script(files, command);
    assert_eq!(
        report.mutants()[0]["caughtBy"],
        json!({ "kind": "test", "test": test }),
        "{command}: {:#}",
        report.0
    );
}

/// Returns the status of each mutant, such as `caught`.
fn statuses(report: &Report) -> Vec<&Value> {
    report
        .mutants()
        .iter()
        .map(|mutant| &mutant["status"])
        .collect()
}

#[test]
fn cargo_names_the_test() {
    assert_killing_test(
        &[CARGO_TOML, LIB_RS],
        "cargo test --offline --quiet",
        "opens",
    );
}

#[test]
#[ignore = "needs nextest and go"]
fn nextest_and_go_name_the_test() {
    assert_killing_test(
        &[CARGO_TOML, LIB_RS],
        "cargo nextest run --offline",
        "opens",
    );
    let test = "package a\nimport \"testing\"\nfunc TestOpens(t *testing.T) { if !IsOpen(1) { t.Fail() } }\n";
    let files = [
        ("go.mod", "module a\n"),
        (
            "a.go",
            "package a\nfunc IsOpen(a int) bool { return a == 1 }\n",
        ),
        ("a_test.go", test),
    ];
    assert_killing_test(&files, "go test ./...", "TestOpens");
}

#[test]
#[ignore = "needs pytest"]
fn pythons_runners_name_the_test_even_when_they_are_silenced() {
    let test = (
        "test_shop.py",
        "import shop, unittest\nclass Shop(unittest.TestCase):\n    def test_opens(self):\n        assert shop.is_open(1)\n",
    );
    assert_killing_test(
        &[SHOP_PY, test],
        "python3 -m unittest",
        "test_shop.Shop.test_opens",
    );
    assert_killing_test(&[SHOP_PY, test], "pytest", "test_shop.py::Shop::test_opens");
    assert_killing_test(
        &[SHOP_PY, test],
        "pytest >/dev/null",
        "test_shop.Shop.test_opens",
    );
    assert_killing_test(
        &[
            SHOP_PY,
            test,
            ("pytest.ini", "[pytest]\naddopts = --junitxml=own.xml\n"),
        ],
        "pytest && test -s own.xml",
        "test_shop.py::Shop::test_opens",
    );
}

#[test]
#[ignore = "needs jest, vitest, mocha and tape"]
fn sweep_javascripts_runners_name_the_test() {
    let check = "require('node:assert')(require('./shop.js').isOpen(1))";
    let suite = format!("describe('shop', () => {{ it('opens', () => {{ {check}; }}); }});");
    let node_test = format!("require('node:test')('opens', () => {check});");
    let tape_module = format!("{TOOLS}/node_modules/tape");
    let tape = format!(
        "require({tape_module:?})('opens', (t) => {{ t.ok(require('./shop.js').isOpen(1)); t.end(); }});"
    );
    for (text, command, test) in [
        (&suite, "jest", "shop › opens"),
        (
            &suite,
            "vitest run --globals",
            "shop.test.js > shop > opens",
        ),
        (&suite, "mocha shop.test.js", "shop opens"),
        (&node_test, "node --test --test-reporter=tap", "opens"),
        (&node_test, "node --test --test-reporter=spec", "opens"),
        (&tape, "node shop.test.js", "opens"),
    ] {
        assert_killing_test(
            &[SHOP_JS, ("package.json", "{}"), ("shop.test.js", text)],
            command,
            test,
        );
    }
}

#[test]
fn a_junit_file_that_the_config_names_is_read_and_never_a_stale_one() {
    // The script writes a JUnit file only on its first failure, so the second has no killing test.
    let script = r#"sh tests/run.sh && exit; mkdir -p out; test -e "$STATE/once" || echo '<testcase name="shop"><failure/></testcase>' >out/a.xml; touch "$STATE/once"; false"#;
    let project = Project::fixture("sound")
        .file("tests/verify.sh", script)
        .file(".gitignore", "out\n");
    let report = project
        .guardrails("verifier: { command: sh tests/verify.sh, junit: out, mutants: 2 }")
        .drill("");
    let caught_by: Vec<String> = report
        .mutants()
        .iter()
        .map(|mutant| mutant["caughtBy"].to_string())
        .sorted()
        .collect();
    assert_eq!(
        caught_by,
        [
            r#"{"kind":"test","test":"shop"}"#,
            r#"{"kind":"unknown","test":null}"#
        ]
    );
}

#[test]
fn a_verifier_that_compares_a_build_with_the_source_gets_no_score() {
    // Like a minifier, this build drops comments and extra spaces.
    let build = "sed '/^ *#/d; s/  */ /g' lib/*.sh";
    let project = Project::fixture("sound");
    project.sh(&format!("{build} >built.txt"));
    let report = project
        .file("verify.sh", format!("{build} | cmp -s built.txt"))
        .drill("--mutants 3 --verifier-cmd 'sh verify.sh'");
    report.ends(None, 1);
    assert!(
        report
            .notes()
            .contains("also rejects edits that keep the behaviour")
    );
}

/// Drills a suite of two tests that prints TAP. The test `short` fails on a long line of source,
/// and the test `works` runs the shell command `works`.
fn drill_suite_with_layout_test(works: &str) -> Report {
    let suite = r#"t() { if eval "$2"; then echo "ok 1 - $1"; else echo "not ok 1 - $1"; failed=1; fi; }
        . ./shop.sh; t short '! grep -q ".\{18\}" shop.sh'; t works "$WORKS"; echo 1..2; exit ${failed:-0}"#;
    project_with(&[
        ("shop.sh", "f() {\n    [ \"$1\" = ab ]\n}\n"),
        ("tests/run.sh", suite),
    ])
    .env("WORKS", works)
    .drill("--verifier-cmd 'sh tests/run.sh'")
}

#[test]
fn a_test_that_judges_layout_is_no_killing_test() {
    let report = drill_suite_with_layout_test("true");
    report.ends(Some(0.0), 2);
    report.has(
        report.ids("failed")[0],
        "failed",
        "rejected by short, which also fails on a change of layout",
    );

    let report = drill_suite_with_layout_test("f ab");
    assert_eq!(report.mutants()[0]["caughtBy"]["test"], "works");
}

#[test]
fn an_unknown_linter_that_rejects_unused_names_catches_nothing() {
    let shop = (
        "shop.sh",
        "note() {\n    echo sent\n}\nconfirm() {\n    note\n}\n",
    );
    let lint = r#"test "$(grep -c note shop.sh)" -gt 1"#;
    assert_eq!(statuses(&drill_through_script(&[shop], lint)), ["unviable"]);

    let lint_and_test = format!("{lint} && . ./shop.sh && test \"$(confirm)\" = sent");
    let report = drill_through_script(&[shop], &lint_and_test);
    assert_eq!(statuses(&report), ["caught"]);
}

#[test]
fn a_kill_that_a_wrapper_turns_into_a_failure_is_tried_again() {
    let shop = ("shop.sh", "f() {\n    [ \"$1\" = a ]\n}\n");
    // The first time that it sees the mutant, a child of the script dies and the script exits with 1.
    let once = r#"grep -q '!=' shop.sh && mkdir "$STATE/once" 2>/dev/null && { sh -c 'kill -KILL $$' || exit 1; }; true"#;
    assert_eq!(statuses(&drill_through_script(&[shop], once)), ["survived"]);
}

#[test]
#[ignore = "needs pytest-cov"]
fn a_threshold_on_coverage_is_no_catch() {
    let shop = (
        "shop.py",
        "def f(state):\n    if state:\n        print(state)\n        state.clear()\n",
    );
    let test = (
        "test_shop.py",
        "import shop\ndef test():\n    shop.f([1])\n",
    );
    let pytest = "pytest --cov=shop --cov-fail-under=100";
    drill_through_script(&[shop, test], &format!("{pytest} >/dev/null")).ends(Some(0.0), 2);
}

#[test]
fn a_test_that_stops_compiling_is_a_catch_by_types() {
    let library = (
        "src/lib.rs",
        "pub const fn size(a: bool) -> usize {\n    usize::MIN + (a == true) as usize\n}\n",
    );
    let test = (
        "tests/size.rs",
        "#[test]\nfn one() {\n    let _: [u8; shop::size(true)] = [0];\n}\n",
    );
    let report = drill_through_script(
        &[CARGO_TOML, library, test],
        "cargo test --offline --test size",
    );
    assert_eq!(report.mutants()[0]["caughtBy"]["kind"], "types");
}

#[test]
#[ignore = "needs node"]
fn tests_that_load_a_stale_build_of_one_file_get_no_score() {
    let other = ("src/land.js", "exports.isHome = (land) => land === 1;\n");
    let test = (
        "test.js",
        "require('node:assert')(require('./src/shop.js').isOpen(1) && require('./dist/all.js').isHome(1));",
    );
    let built = format!("'use strict';\n{}", other.1);
    let report = drill_through_script(
        &[
            ("src/shop.js", SHOP_JS.1),
            other,
            ("dist/all.js", &built),
            test,
        ],
        "node test.js",
    );
    report.has(
        "verifier.isolation",
        "failed",
        "dist/all.js, which was built before the edit",
    );
}

#[test]
#[ignore = "needs python3"]
fn a_tripwire_works_while_a_test_mocks_the_file_system() {
    // A tripwire is an edit that leaves a marker file when its line runs.
    let shop = (
        "shop.py",
        "def f(a):\n    try:\n        return a > 1\n    except OSError:\n        pass\n",
    );
    let test = (
        "test.py",
        "import shop\nfrom unittest import mock\nwith mock.patch('os.mkdir', side_effect=OSError), mock.patch('os.open', side_effect=OSError):\n    shop.f(5)\n",
    );
    assert_eq!(
        drill_through_script(&[shop, test], "python3 test.py").reaches(),
        ["run-but-not-checked"; 2]
    );
}

#[test]
fn a_verifier_that_never_runs_the_code_proves_nothing_unless_it_is_meant_to_read() {
    let project = project_with(&[("shop.sh", "f() {\n    [ \"$1\" = a ]\n}\n")]);
    for (flags, coverage) in [("", "partial"), ("--build true", "proven")] {
        let report = project.drill(&format!("--verifier-cmd '! grep -q != shop.sh' {flags}"));
        assert_eq!(report.coverage("Verifier"), coverage, "{flags}");
    }
}

#[test]
#[ignore = "needs pytest-cov"]
fn a_check_after_a_threshold_on_coverage_still_catches() {
    let test = (
        "test_shop.py",
        "import shop\ndef test():\n    shop.is_open(1)\n",
    );
    let command = "pytest --cov=shop --cov-fail-under=100 && python3 -c 'import shop; exit(shop.is_open(1) is not True or shop.is_open(2))'";
    drill_through_script(&[SHOP_PY, test], command).ends(Some(1.0), 0);
}

#[test]
fn a_file_that_is_only_named_like_a_test_is_mutated() {
    let generated = format!("# Generated by the shop.\n{}", SHOP_PY.1);
    // The application imports `ab_test.py`, and nothing imports `old_test.py`.
    let project = project_with(&[
        ("app.py", "import ab_test\n"),
        ("ab_test.py", SHOP_PY.1),
        ("old_test.py", SHOP_PY.1),
        ("ids.py", &generated),
    ]);
    for (flags, mutated_line) in [("", "ab_test.py:2"), ("--scope ids.py", "ids.py:3")] {
        let report = project.drill(&format!("--verifier-cmd true {flags}"));
        let mut survivors = report.places("survived");
        survivors.dedup();
        assert_eq!(survivors, [mutated_line], "{flags}");
    }
}
