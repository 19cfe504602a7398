//! A shortcut never changes a verdict.
//!
//! A shortcut is a quicker way to a mutant's verdict than to edit the file and run the whole
//! command. For example, `switched-mutants` builds all mutants at once, each behind a switch, and
//! `seeded-build` starts from the checkout's build folder. `--plain` turns every shortcut off.

use serde_json::{Value, json};

use crate::project::{Project, Report};

/// Returns the names of the shortcuts that the run used.
pub fn shortcuts(report: &Report) -> Vec<&str> {
    let names = report.0["canaries"][0]["shortcuts"].as_array().unwrap();
    names.iter().map(|name| name.as_str().unwrap()).collect()
}

/// Returns the parts of a result that no shortcut may change.
fn verdict(result: &Value) -> Value {
    let mut mutant = result["mutant"].clone();
    // Of several tests that fail, either run may name any.
    if let Some(killing_test) = mutant.pointer_mut("/caughtBy/test") {
        *killing_test = Value::Null;
    }
    json!([result["id"], result["outcome"], mutant])
}

/// Drills with shortcuts and with `--plain`, and asserts that every verdict is the same. Returns
/// the report of the run with shortcuts.
#[track_caller]
pub fn agrees_with_plain(project: &Project, flags: &str) -> Report {
    let quick = project.drill(&format!("{flags} --no-cache"));
    let plain = project.drill(&format!("{flags} --plain"));

    let mut differences = Vec::new();
    for (quick_result, plain_result) in quick.results().iter().zip(plain.results()) {
        let quick_verdict = verdict(quick_result);
        let plain_verdict = verdict(plain_result);
        if quick_verdict != plain_verdict {
            differences.push(format!("{quick_verdict}, but with --plain {plain_verdict}"));
        }
    }
    assert_eq!(differences, [""; 0], "{flags}");
    assert_eq!(quick.results().len(), plain.results().len(), "{flags}");
    assert_eq!(shortcuts(&plain), [""; 0]);
    quick
}

#[test]
#[ignore = "takes long"]
fn switches_give_the_verdicts_of_real_edits_in_awkward_code() {
    let report = agrees_with_plain(&Project::fixture("shortcuts/rust"), "");
    assert_eq!(
        shortcuts(&report),
        ["switched-mutants", "unreached-sites"],
        "{}",
        report.notes()
    );
    assert_eq!(
        report.places("unviable"),
        ["src/lib.rs:16", "src/lib.rs:21", "src/lib.rs:22"]
    );
    assert_eq!(
        report.places("caught"),
        [
            "src/early.rs:3",
            "src/lib.rs:6",
            "src/lib.rs:11",
            "src/lib.rs:21",
            "src/lib.rs:32",
            "src/main.rs:2"
        ]
    );
}

#[test]
#[ignore = "takes long"]
fn an_edit_that_builds_only_beside_another_is_no_catch() {
    let library = "pub fn f(a: usize, at: usize) -> [bool; 3] {
        let seen = vec![false; a];
        let (first, _) = seen.split_at(a);
        let is_new: bool = !first[at];
        [is_new, a == 1, a != 2]
    }
    #[test]
    fn t() {
        assert_eq!(f(1, 0), [true; 3]);
    }";
    let project = Project::empty()
        .overlay("languages/rust")
        .file("src/lib.rs", library)
        .committed();
    let report = agrees_with_plain(&project, "--verifier-cmd 'cargo test --offline --lib'");
    assert!(shortcuts(&report).contains(&"switched-mutants"));
    assert_eq!(report.places("unviable"), ["src/lib.rs:2"]);
}

#[test]
#[ignore = "needs go"]
fn go_switches_give_the_verdicts_of_real_edits() {
    let report = agrees_with_plain(&Project::fixture("shortcuts/go"), "");
    assert_eq!(
        shortcuts(&report),
        ["switched-mutants"],
        "{}",
        report.notes()
    );
    let survivors = report.places("survived");
    for place in ["shop.go:13", "shop.go:29"] {
        assert!(survivors.contains(&place.to_owned()), "{survivors:?}");
    }
    assert!(report.places("caught").len() > 4);
    assert!(!report.notes().contains("did not repeat"));
}

#[test]
#[ignore = "takes long"]
fn a_test_binary_keeps_its_variables_and_a_sleep_is_no_endless_loop() {
    // The test passes whenever it gets the variable from Cargo's config, so nothing can be caught.
    // The mutant of `pause` only makes it sleep for seven seconds.
    let library = r#"pub fn f(a: u8) -> [bool; 3] {
        [a == 1, a != 2, a == 3]
    }
    pub fn pause(a: u64) -> u64 {
        u64::from(a == 0)
    }
    #[test]
    fn t() {
        std::thread::sleep(std::time::Duration::from_secs([0, 7][pause(1) as usize]));
        assert!(f(1) == [true, true, false] || std::env::var("SKIP_DB").is_ok());
    }"#;
    let project = Project::empty()
        .overlay("languages/rust")
        .file("src/lib.rs", library)
        .file(".cargo/config.toml", "[env]\nSKIP_DB = '1'\n")
        .committed();
    let report = project.drill("--verifier-cmd 'cargo test --offline --lib'");
    assert_eq!(shortcuts(&report), ["switched-mutants"]);
    assert_eq!(report.score(), Some(0.0));
}

#[test]
#[ignore = "takes long"]
fn switches_are_dropped_when_the_tests_reject_them() {
    // Switches make lines longer than this test allows.
    let test = r#"#[test] fn short() { assert!(include_str!("../src/lib.rs").lines().all(|line| line.len() < 100)) }"#;
    let project = Project::empty()
        .overlay("languages/rust")
        .file("tests/style.rs", test)
        .committed();
    let report = project.drill("--verifier-cmd 'cargo test --offline --lib --tests'");
    assert!(report.notes().contains("switched-mutants was dropped"));
    assert_eq!(shortcuts(&report), [""; 0]);
    assert_eq!(report.places("survived").len(), 4);
}

/// Returns a crate whose tests have been run once. Its one dependency adds a line to
/// `$STATE/builds` each time that it is built.
fn built_crate() -> Project {
    let build_script = r#"fn main() { std::process::Command::new("sh").args(["-c", "echo built >>\"$STATE/builds\""]).status().unwrap(); }"#;
    let project = Project::empty()
        .overlay("languages/rust")
        .file("Cargo.toml", "[package]\nname = \"a\"\nedition = \"2021\"\n[dependencies]\none = \"1\"\n[workspace]\n")
        .file("src/lib.rs", "pub fn f(a: u8) -> bool { a == one::ONE }\n#[test]\nfn t() { assert!(f(1)) }\n")
        .file("vendor/one/Cargo.toml", "[package]\nname = \"one\"\nversion = \"1.0.0\"\n")
        .file("vendor/one/.cargo-checksum.json", r#"{"files":{}}"#)
        .file("vendor/one/build.rs", build_script)
        .file("vendor/one/src/lib.rs", "pub const ONE: u8 = 1;\n");

    // The dependency moves out of the checkout, to where a registry's package would be.
    let registry = project.beside("vendor");
    let config =
        format!("source.crates-io.replace-with = \"here\"\nsource.here.directory = {registry:?}\n");
    let project = project.file(".cargo/config.toml", config);
    project.sh("mv vendor .. && cargo test --quiet --offline");
    project.committed()
}

#[test]
fn a_seeded_build_spares_the_dependencies_but_not_our_own_code() {
    let project = built_crate();
    let report = project.drill("");
    report.ends(Some(1.0), 0);
    assert_eq!(shortcuts(&report), ["seeded-build"]);
    assert_eq!(project.state("builds").len(), 1);
}

#[test]
#[ignore = "takes long"]
fn a_damaged_seed_is_dropped_and_one_from_the_future_is_not_used() {
    let project = built_crate();
    // The damaged files keep their times, so Cargo takes them for up to date.
    project.sh("for file in target/debug/deps/libone-*; do cp -p $file old; echo junk >$file; touch -r old $file; done; rm old");
    let report = project.drill("");
    report.ends(Some(1.0), 0);
    assert!(report.notes().contains("seeded-build was dropped"));

    project.sh("touch -d tomorrow target/debug/deps/*");
    let report = project.drill("--no-cache");
    assert_eq!(report.score(), Some(1.0));
    assert_eq!(shortcuts(&report), [""; 0]);
    assert!(!report.notes().contains("dropped"), "{}", report.notes());
}

#[test]
fn a_pipe_around_a_runner_gets_no_shortcut() {
    let report = Project::fixture("languages/rust")
        .drill("--mutants 4 --verifier-cmd 'cargo test --offline --lib | cat'");
    assert_eq!((report.score(), shortcuts(&report)), (Some(0.0), vec![]));
}

/// Commits a thousand more files. In a tree of that size, firedrill watches for the files that a
/// run changes, and restores only those.
fn with_many_files(project: Project) -> Project {
    project.sh("mkdir -p data/deep && cd data/deep && seq 1000 | xargs touch");
    project.committed()
}

#[test]
#[ignore = "takes long"]
fn sweep_traps_end_alike_in_a_tree_that_is_watched() {
    for trap in [
        "state-in-worktree",
        "stale-cache",
        "does-not-compile",
        "checksum",
    ] {
        let report = agrees_with_plain(&with_many_files(Project::trap(trap)), "");
        assert_eq!(shortcuts(&report), ["watched-files"], "{trap}");
    }
}

#[test]
fn a_watched_tree_is_restored_from_every_kind_of_damage() {
    // Each run exits with 9 if it finds the last run's damage, and then does new damage.
    let script = r#"
        test "$(ls data/deep | wc -l)" = 1000 && test ! -s data/deep/1 && test ! -x data/deep/1 && test ! -e data/new || exit 9
        echo run >>"$STATE/runs"
        case $(($(wc -l <"$STATE/runs") % 6)) in
            0) echo text >data/deep/1 ;;
            1) chmod +x data/deep/1 ;;
            2) mv data/deep data/new ;;
            3) rm data/deep/2 && mkdir -p data/new/inner ;;
            4) rm -r data && ln -s lib data ;;
            5) touch data/deep/extra ;;
        esac
        sh tests/run.sh"#;
    let project = with_many_files(Project::fixture("sound").file("tests/damage.sh", script));
    let report = project.drill("--verifier-cmd 'sh tests/damage.sh'");
    report.ends(Some(1.0), 0);
    assert_eq!(shortcuts(&report), ["watched-files"]);
    assert!(!report.0.to_string().contains("exit 9"));
}

/// Five Python functions, with one comparison each.
const SHOP_PY: &str = "def is_free(total):\n    return total >= 50\n\ndef is_admin(name):\n    return name == 'admin'\n\n\
    def is_short(name):\n    return len(name) < 9\n\ndef is_big(size):\n    return size > 7\n\ndef is_odd(size):\n    return size != 2\n";

#[test]
#[ignore = "needs pytest"]
fn a_test_file_that_fails_only_when_alone_catches_nothing() {
    let project = Project::empty()
        .file("shop.py", SHOP_PY)
        .file(
            "tests/test_a.py",
            "import shop\ndef test():\n    shop.ready = True\n    assert shop.is_free(50) and shop.is_admin('admin')\n",
        )
        .file("tests/test_b.py", "import shop\ndef test():\n    assert shop.ready and shop.is_short('a')\n")
        .committed();
    let report = agrees_with_plain(
        &project,
        "--mutants all --verifier-cmd 'PYTHONPATH=. pytest -q tests'",
    );
    assert_eq!(shortcuts(&report), ["unreached-sites", "warm-runner"]);
    assert_eq!(report.places("caught"), ["shop.py:2", "shop.py:5"]);
}

/// Returns a package whose `npm test` runs `script`. `test` is the body of its one test file, in
/// which `shop` is an array of four functions with one comparison each.
fn npm_package(script: &str, test: &str) -> Project {
    let functions = ["a >= 50", "a === 1", "a < 9", "a > 7"]
        .map(|body| format!("  (a) => {body},\n"))
        .concat();
    Project::empty()
        .file(
            "package.json",
            format!(r#"{{ "scripts": {{ "test": "{script}" }} }}"#),
        )
        .file("shop.js", format!("module.exports = [\n{functions}];\n"))
        .file(
            "test/shop.js",
            format!("const assert = require('assert'), shop = require('../shop');\n{test}\n"),
        )
        .committed()
}

/// The flags that try every mutant against `npm test`.
const NPM_TEST_FLAGS: &str = "--mutants all --verifier-cmd 'npm test'";

#[test]
#[ignore = "needs npm and mocha"]
fn sweep_a_package_script_is_run_directly() {
    let project = npm_package(
        "mocha",
        "it('works', () => assert(shop[0](50) && shop[1](1) && shop[2](1)));",
    );
    let report = agrees_with_plain(&project, NPM_TEST_FLAGS);
    assert_eq!(shortcuts(&report), ["unreached-sites", "warm-runner"]);
    assert_eq!(report.score(), Some(0.5));
}

#[test]
#[ignore = "needs npm"]
fn sweep_a_script_that_behaves_otherwise_without_npm_changes_no_verdict() {
    // npm sets `npm_execpath`, so the tests can tell whether firedrill went around it.
    let checks = "assert(shop[0](50) && shop[1](1) && !shop[2](9) && !shop[3](7));";
    for (test, score, note) in [
        (
            format!("assert(process.env.npm_execpath); {checks}"),
            1.0,
            "direct-script was dropped",
        ),
        (format!("if (process.env.npm_execpath) {checks}"), 1.0, ""),
        (
            format!("if (!process.env.npm_execpath) {checks}"),
            0.0,
            "did not repeat",
        ),
    ] {
        let report = npm_package("node --test", &test)
            .env("npm_execpath", "")
            .drill(NPM_TEST_FLAGS);
        assert!(
            report.score() == Some(score) && report.notes().contains(note),
            "{test}: {:#}",
            report.0
        );
    }
}

/// Drills a crate with 24 mutants and one test. On a mutant the test runs the Rust statement
/// `on_wrong_answer`, in which `wrong` is the number of the function that was mutated.
fn drill_large_crate(on_wrong_answer: &str) -> Report {
    let functions: String = (0..24)
        .map(|n| format!("pub fn f{n}(a: u8) -> bool {{ a == {n} }}\n"))
        .collect();
    let calls: String = (0..24).map(|n| format!("shop::f{n}({n}), ")).collect();
    let test = format!(
        "#[test] fn t() {{
            let Some(wrong) = [{calls}].iter().position(|right| !right) else {{ return }};
            {on_wrong_answer}
        }}"
    );
    Project::empty()
        .overlay("languages/rust")
        .file("src/lib.rs", functions)
        .file("tests/t.rs", test)
        .committed()
        .drill("--verifier-cmd 'cargo test --offline --test t'")
}

#[test]
#[ignore = "takes long"]
fn catches_by_switch_that_do_not_repeat_count_for_nothing() {
    let always_fails = drill_large_crate(r#"panic!("f{wrong} is wrong");"#);
    always_fails.has(
        "verifier.closing-control",
        "passed",
        "repeated 10 rejections",
    );

    // This test fails only the first time that it sees each wrong answer.
    let fails_once = drill_large_crate(
        r#"assert!(std::fs::create_dir(format!("{}/{wrong}", env!("STATE"))).is_err());"#,
    );
    assert!(fails_once.notes().contains("a catch did not repeat"));
    assert_eq!(fails_once.score(), Some(0.0));
}
