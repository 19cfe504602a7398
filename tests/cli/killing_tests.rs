//! A catch has a witness, or a twin that was accepted.

use serde_json::{Value, json};

use crate::project::{Project, Report};

const PYTHON: (&str, &str) = ("shop.py", "def is_open(state):\n    return state == 1\n");
const SCRIPT: (&str, &str) = ("shop.js", "exports.isOpen = (state) => state === 1;\n");
const CHECK: &str = "require('node:assert')(require('./shop.js').isOpen(1))";
const CRATE: (&str, &str) = (
    "Cargo.toml",
    "[package]\nname = \"shop\"\nedition = \"2021\"\n[lib]\ndoctest = false\n",
);

fn project(files: &[(&str, &str)]) -> Project {
    let project =
        Project::empty().file(".gitignore", "target\nCargo.lock\n__pycache__\n.coverage\n");
    files
        .iter()
        .fold(project, |project, (path, text)| project.file(path, text))
        .committed()
}

/// Drills a script that wraps the command.
fn wrapped(files: &[(&str, &str)], command: &str) -> Report {
    project(&[files, &[("verify.sh", command)]].concat())
        .drill("--verifier-cmd 'sh verify.sh' --mutants all")
}

#[track_caller]
fn names(files: &[(&str, &str)], command: &str, test: &str) {
    let report = wrapped(files, command);
    assert_eq!(
        report.mutants()[0]["caughtBy"],
        json!({ "kind": "test", "test": test }),
        "{command}: {:#}",
        report.0
    );
}

fn statuses(report: &Report) -> Vec<&Value> {
    report
        .mutants()
        .iter()
        .map(|mutant| &mutant["status"])
        .collect()
}

const LIBRARY: (&str, &str) = (
    "src/lib.rs",
    "pub fn is_open(a: u8) -> bool { a == 1 }\n#[test]\nfn opens() { assert!(is_open(1)) }\n",
);

#[test]
fn cargo_names_the_test() {
    names(&[CRATE, LIBRARY], "cargo test --offline --quiet", "opens");
}

#[test]
#[ignore = "needs nextest and go"]
fn nextest_and_go_name_the_test() {
    names(&[CRATE, LIBRARY], "cargo nextest run --offline", "opens");
    let test = "package a\nimport \"testing\"\nfunc TestOpens(t *testing.T) { if !IsOpen(1) { t.Fail() } }\n";
    let files = [
        ("go.mod", "module a\n"),
        (
            "a.go",
            "package a\nfunc IsOpen(a int) bool { return a == 1 }\n",
        ),
        ("a_test.go", test),
    ];
    names(&files, "go test ./...", "TestOpens");
}

#[test]
#[ignore = "needs pytest"]
fn pythons_runners_name_the_test_even_when_they_are_silenced() {
    let test = (
        "test_shop.py",
        "import shop, unittest\nclass Shop(unittest.TestCase):\n    def test_opens(self):\n        assert shop.is_open(1)\n",
    );
    names(
        &[PYTHON, test],
        "python3 -m unittest",
        "test_shop.Shop.test_opens",
    );
    names(&[PYTHON, test], "pytest", "test_shop.py::Shop::test_opens");
    names(
        &[PYTHON, test],
        "pytest >/dev/null",
        "test_shop.Shop.test_opens",
    );
    names(
        &[
            PYTHON,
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
    let suite = format!("describe('shop', () => {{ it('opens', () => {{ {CHECK}; }}); }});");
    let (own, tape) = (
        format!("require('node:test')('opens', () => {CHECK});"),
        concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/target/tools/node_modules/tape"
        ),
    );
    let tape = format!(
        "require({tape:?})('opens', (t) => {{ t.ok(require('./shop.js').isOpen(1)); t.end(); }});"
    );
    for (text, command, test) in [
        (&suite, "jest", "shop › opens"),
        (
            &suite,
            "vitest run --globals",
            "shop.test.js > shop > opens",
        ),
        (&suite, "mocha shop.test.js", "shop opens"),
        (&own, "node --test --test-reporter=tap", "opens"),
        (&own, "node --test --test-reporter=spec", "opens"),
        (&tape, "node shop.test.js", "opens"),
    ] {
        names(
            &[SCRIPT, ("package.json", "{}"), ("shop.test.js", text)],
            command,
            test,
        );
    }
}

#[test]
fn a_junit_file_that_the_config_names_is_read_and_never_a_stale_one() {
    let script = r#"sh tests/run.sh && exit; mkdir -p out; test -e "$STATE/once" || echo '<testcase name="shop"><failure/></testcase>' >out/a.xml; touch "$STATE/once"; false"#;
    let project = Project::fixture("sound")
        .file("tests/verify.sh", script)
        .file(".gitignore", "out\n");
    let report = project
        .guardrails("verifier: { command: sh tests/verify.sh, junit: out, mutants: 2 }")
        .drill("");
    let mut kinds = Vec::from_iter(
        report
            .mutants()
            .iter()
            .map(|mutant| mutant["caughtBy"].to_string()),
    );
    kinds.sort();
    assert_eq!(
        kinds,
        [
            r#"{"kind":"test","test":"shop"}"#,
            r#"{"kind":"unknown","test":null}"#
        ]
    );
}

#[test]
fn a_verifier_that_compares_a_build_with_the_source_gets_no_score() {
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

#[test]
fn a_test_that_judges_layout_is_no_killing_test() {
    let tap = r#"t() { if eval "$2"; then echo "ok 1 - $1"; else echo "not ok 1 - $1"; failed=1; fi; }
        . ./shop.sh; t short '! grep -q ".\{18\}" shop.sh'; t works "$WORKS"; echo 1..2; exit ${failed:-0}"#;
    let drill = |works| {
        project(&[
            ("shop.sh", "f() {\n    [ \"$1\" = ab ]\n}\n"),
            ("tests/run.sh", tap),
        ])
        .env("WORKS", works)
        .drill("--verifier-cmd 'sh tests/run.sh'")
    };
    let report = drill("true");
    report.ends(Some(0.0), 2);
    report.has(
        report.ids("failed")[0],
        "failed",
        "rejected by short, which also fails on a change of layout",
    );
    assert_eq!(drill("f ab").mutants()[0]["caughtBy"]["test"], "works");
}

#[test]
fn an_unknown_linter_that_minds_unused_names_catches_nothing() {
    let shop = (
        "shop.sh",
        "note() {\n    echo sent\n}\nconfirm() {\n    note\n}\n",
    );
    let lint = r#"test "$(grep -c note shop.sh)" -gt 1"#;
    assert_eq!(statuses(&wrapped(&[shop], lint)), ["unviable"]);
    assert_eq!(
        statuses(&wrapped(
            &[shop],
            &format!("{lint} && . ./shop.sh && test \"$(confirm)\" = sent")
        )),
        ["caught"]
    );
}

#[test]
fn a_kill_that_a_wrapper_turns_into_a_failure_is_tried_again() {
    let shop = ("shop.sh", "f() {\n    [ \"$1\" = a ]\n}\n");
    let once = r#"grep -q '!=' shop.sh && mkdir "$STATE/once" 2>/dev/null && { sh -c 'kill -KILL $$' || exit 1; }; true"#;
    assert_eq!(statuses(&wrapped(&[shop], once)), ["survived"]);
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
    wrapped(&[shop, test], &format!("{pytest} >/dev/null")).ends(Some(0.0), 2);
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
    assert_eq!(
        wrapped(&[CRATE, library, test], "cargo test --offline --test size").mutants()[0]["caughtBy"]
            ["kind"],
        "types"
    );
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
    let report = wrapped(
        &[
            ("src/shop.js", SCRIPT.1),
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
    let shop = (
        "shop.py",
        "def f(a):\n    try:\n        return a > 1\n    except OSError:\n        pass\n",
    );
    let test = (
        "test.py",
        "import shop\nfrom unittest import mock\nwith mock.patch('os.mkdir', side_effect=OSError), mock.patch('os.open', side_effect=OSError):\n    shop.f(5)\n",
    );
    assert_eq!(
        wrapped(&[shop, test], "python3 test.py").reaches(),
        ["run-but-not-checked"; 2]
    );
}

#[test]
fn a_verifier_that_never_runs_the_code_proves_nothing_unless_it_is_meant_to_read() {
    let project = project(&[("shop.sh", "f() {\n    [ \"$1\" = a ]\n}\n")]);
    let coverage = |flags| {
        project
            .drill(&format!("--verifier-cmd '! grep -q != shop.sh' {flags}"))
            .coverage("Verifier")
            .to_owned()
    };
    assert_eq!(["", "--build true"].map(coverage), ["partial", "proven"]);
}

#[test]
#[ignore = "needs pytest-cov"]
fn a_check_after_a_threshold_on_coverage_still_catches() {
    let test = (
        "test_shop.py",
        "import shop\ndef test():\n    shop.is_open(1)\n",
    );
    let command = "pytest --cov=shop --cov-fail-under=100 && python3 -c 'import shop; exit(shop.is_open(1) is not True or shop.is_open(2))'";
    wrapped(&[PYTHON, test], command).ends(Some(1.0), 0);
}

#[test]
fn a_file_that_is_only_named_like_a_test_is_mutated() {
    let generated = format!("# Generated by the shop.\n{}", PYTHON.1);
    let project = project(&[
        ("app.py", "import ab_test\n"),
        ("ab_test.py", PYTHON.1),
        ("old_test.py", PYTHON.1),
        ("ids.py", &generated),
    ]);
    let files = |flags| {
        let mut files = project
            .drill(&format!("--verifier-cmd true {flags}"))
            .places("survived");
        files.dedup();
        files
    };
    assert_eq!(
        ["", "--scope ids.py"].map(files),
        [["ab_test.py:2"], ["ids.py:3"]]
    );
}
