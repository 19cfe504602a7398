//! Runs steps with real test runners, linters, formatters and type checkers on the fault that each is there to find.

use crate::project::{Project, Report};

/// The path and text of each file of a project.
type Files = &'static [(&'static str, &'static str)];

/// Drills a workflow with the trigger `on`, whose only step runs the command `run`.
fn drill(files: Files, on: &str, run: &str) -> Report {
    let workflow = format!(
        "on: {on}\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps: [{{ name: Check, run: '{run}' }}]"
    );
    let mut project = Project::empty();
    for (path, text) in files {
        project = project.file(path, text);
    }
    project
        .file(".github/workflows/ci.yml", workflow)
        .guardrails("ci: { kind: ci-step, step: Check }")
        .committed()
        .drill("")
}

const PYTHON: Files = &[
    (
        "shop/prices.py",
        "def total(price: int, postage: int) -> int:\n    return sum([price, postage])\n",
    ),
    (
        "tests/test_prices.py",
        "from shop.prices import total\n\n\ndef test_total():\n    assert total(7, 3) == 10\n\n\ndef test_name():\n    assert total.__name__\n",
    ),
    (
        "check.sh",
        "#!/bin/sh -e\nruff check shop\npytest -q || true\n",
    ),
    ("conftest.py", ""),
];

const RUST: Files = &[
    ("Cargo.toml", "[package]\nname = 'a'\nedition = '2021'"),
    ("src/lib.rs", "pub fn one() -> u8 {\n    1\n}\n"),
];
const GO: Files = &[
    ("go.mod", "module a\n\ngo 1.18\n"),
    ("a.go", "package a\n\nfunc One() int { return 1 }\n"),
];
const TYPESCRIPT: Files = &[("src/a.ts", "export const one: number = 1;\n")];
const SHELL: Files = &[("bin/a.sh", "#!/bin/sh\necho one\n")];

/// A command that checks a project, and a variant of it that fails only on a syntax error.
struct Case {
    files: Files,
    /// The sort of fault, as in the id `fault[lint]`.
    sort: &'static str,
    sound: &'static str,
    broken: &'static str,
    /// The outcome of that fault's drill for the broken command.
    outcome: &'static str,
    /// Words that this result must contain.
    words: &'static str,
}

const CASES: &[Case] = &[
    Case {
        files: PYTHON,
        sort: "bugs",
        sound: "pytest -q",
        broken: "pytest -q -k name",
        outcome: "warned",
        words: "selects tests",
    },
    Case {
        files: PYTHON,
        sort: "bugs",
        sound: "ruff check shop && pytest -q",
        broken: "sh -e check.sh",
        outcome: "failed",
        words: "`|| true` after `pytest -q`",
    },
    Case {
        files: PYTHON,
        sort: "lint",
        sound: "ruff check shop",
        broken: "ruff check --select E9 shop",
        outcome: "warned",
        words: "given the source files",
    },
    Case {
        files: PYTHON,
        sort: "layout",
        sound: "ruff format --check shop",
        broken: "ruff format shop",
        outcome: "failed",
        words: "rewrites files",
    },
    Case {
        files: PYTHON,
        sort: "types",
        sound: "mypy shop",
        broken: "mypy --disable-error-code assignment shop",
        outcome: "warned",
        words: "given the source files",
    },
    Case {
        files: TYPESCRIPT,
        sort: "types",
        sound: "tsc --noEmit --lib es5 src/a.ts",
        broken: "tsc --noEmit --lib es5 --noCheck src/a.ts",
        outcome: "warned",
        words: "given the source files",
    },
    Case {
        files: RUST,
        sort: "lint",
        sound: "cargo clippy -q",
        broken: "cargo clippy -q -- -A clippy::all",
        outcome: "warned",
        words: "given the source files",
    },
    Case {
        files: GO,
        sort: "lint",
        sound: "go vet ./...",
        broken: "go vet -assign=false ./...",
        outcome: "warned",
        words: "given the source files",
    },
    Case {
        files: SHELL,
        sort: "lint",
        sound: "shellcheck bin/a.sh",
        broken: "shellcheck -e SC2077 bin/a.sh",
        outcome: "warned",
        words: "given the source files",
    },
];

#[test]
#[ignore = "needs pytest, ruff, mypy, tsc, clippy, go and shellcheck"]
fn each_sort_of_check_passes_when_it_works_and_is_flagged_when_only_syntax_fails_it() {
    for case in CASES {
        let id = format!("ci.fault[{}]", case.sort);

        let report = drill(case.files, "push", case.sound);
        report.has(&id, "passed", "");
        let is_proven = report.coverage("Verifier") == "proven";
        assert_eq!(
            (report.exit(), is_proven),
            (0, case.sort == "bugs"),
            "{}",
            case.sound
        );

        let report = drill(case.files, "push", case.broken);
        report.has("ci.fault[broken-source]", "passed", "");
        report.has(&id, case.outcome, case.words);
    }
}

/// Drills a step that checks the syntax of the shell scripts in `src` and `lib`, behind this path filter.
fn drill_with_path_filter(paths: &str) -> Report {
    drill(
        &[
            ("src/a.sh", "true\n"),
            ("lib/b.sh", "true\n"),
            ("web/c.js", ""),
        ],
        &format!("{{ pull_request: {{ paths: [{paths}] }} }}"),
        "ls */*.sh | xargs -n 1 sh -n || exit 1",
    )
}

#[test]
fn files_that_the_step_fails_on_must_start_it() {
    drill_with_path_filter("src/**, lib/**").has("ci.filter", "passed", "");
    drill_with_path_filter("src/**").has("ci.filter", "warned", "leaves out lib/b.sh");
    drill_with_path_filter("web/**").has("ci.fault[broken-source]", "failed", "the path filter");
}
