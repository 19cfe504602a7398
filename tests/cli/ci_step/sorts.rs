//! A fault of the step's own sort, against the real programs.

use crate::project::{Project, Report};

fn drill(files: &[(&str, &str)], on: &str, run: &str) -> Report {
    let workflow = format!(
        "on: {on}\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps: [{{ name: Check, run: '{run}' }}]"
    );
    let project = files
        .iter()
        .fold(Project::empty(), |project, (path, text)| {
            project.file(path, text)
        });
    project
        .file(".github/workflows/ci.yml", workflow)
        .guardrails("ci: { kind: ci-step, step: Check }")
        .committed()
        .drill("")
}

const PYTHON: [(&str, &str); 4] = [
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

#[test]
#[ignore = "needs pytest, ruff, mypy, tsc, clippy, go and shellcheck"]
fn each_sort_of_check_passes_when_it_works_and_is_flagged_when_only_syntax_fails_it() {
    let rust = [
        ("Cargo.toml", "[package]\nname = 'a'\nedition = '2021'"),
        ("src/lib.rs", "pub fn one() -> u8 {\n    1\n}\n"),
    ];
    let go = [
        ("go.mod", "module a\n\ngo 1.18\n"),
        ("a.go", "package a\n\nfunc One() int { return 1 }\n"),
    ];
    let typed = [("src/a.ts", "export const one: number = 1;\n")];
    let shell = [("bin/a.sh", "#!/bin/sh\necho one\n")];
    for (files, sort, sound, broken, cause) in [
        (
            &PYTHON[..],
            "bugs",
            "pytest -q",
            "pytest -q -k name",
            "selects tests",
        ),
        (
            &PYTHON,
            "bugs",
            "ruff check shop && pytest -q",
            "sh -e check.sh",
            "`|| true` after `pytest -q`",
        ),
        (
            &PYTHON,
            "lint",
            "ruff check shop",
            "ruff check --select E9 shop",
            "given the source files",
        ),
        (
            &PYTHON,
            "layout",
            "ruff format --check shop",
            "ruff format shop",
            "rewrites files",
        ),
        (
            &PYTHON,
            "types",
            "mypy shop",
            "mypy --disable-error-code assignment shop",
            "given the source files",
        ),
        (
            &typed,
            "types",
            "tsc --noEmit --lib es5 src/a.ts",
            "tsc --noEmit --lib es5 --noCheck src/a.ts",
            "given the source files",
        ),
        (
            &rust,
            "lint",
            "cargo clippy -q",
            "cargo clippy -q -- -A clippy::all",
            "given the source files",
        ),
        (
            &go,
            "lint",
            "go vet ./...",
            "go vet -assign=false ./...",
            "given the source files",
        ),
        (
            &shell,
            "lint",
            "shellcheck bin/a.sh",
            "shellcheck -e SC2077 bin/a.sh",
            "given the source files",
        ),
    ] {
        let (id, report) = (format!("ci.fault[{sort}]"), drill(files, "push", sound));
        report.has(&id, "passed", "");
        assert_eq!(
            (report.exit(), report.coverage("Verifier") == "proven"),
            (0, sort == "bugs"),
            "{sound}"
        );
        let report = drill(files, "push", broken);
        report.has("ci.fault[broken-source]", "passed", "");
        report.has(
            &id,
            if cause.contains("given") || cause.contains("selects") {
                "warned"
            } else {
                "failed"
            },
            cause,
        );
    }
}

#[test]
fn files_that_the_step_fails_on_must_start_it() {
    let files = [
        ("src/a.sh", "true\n"),
        ("lib/b.sh", "true\n"),
        ("web/c.js", ""),
    ];
    let with = |paths: &str| {
        drill(
            &files,
            &format!("{{ pull_request: {{ paths: [{paths}] }} }}"),
            "ls */*.sh | xargs -n 1 sh -n || exit 1",
        )
    };
    with("src/**, lib/**").has("ci.filter", "passed", "");
    with("src/**").has("ci.filter", "warned", "leaves out lib/b.sh");
    with("web/**").has("ci.fault[broken-source]", "failed", "the path filter");
}
