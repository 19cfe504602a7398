//! The command `check tests`, which finds tests that cannot fail, and how a verifier's report cites
//! what it finds.

use serde_json::{Value, json};

use crate::project::Project;

/// The file under test, `shop.js`.
const SOURCE: &str = "export const isAdult = (age) => age >= 18;\nexport const fee = () => 25;\n";
/// A test of `shop.js` whose only assertion, on line 3, compares a value with itself.
const TAUTOLOGY: &str =
    "import { isAdult } from './shop.js';\nit('runs', () => {\n  expect(a.b).toBe(a.b);\n});\n";

/// Runs `check tests` on these tests of `shop.js`. Returns `[exit code, passed, score, issues]`, with
/// each issue as `[type, severity, line]`.
fn check_tests(tests: &str) -> Value {
    let project = Project::empty()
        .file("shop.js", SOURCE)
        .file("shop.test.js", tests);
    let run = project.run("check tests shop.test.js --source shop.js --json");

    let output = run.json();
    let issues: Vec<Value> = output["issues"]
        .as_array()
        .unwrap()
        .iter()
        .map(|issue| json!([issue["type"], issue["severity"], issue["line"]]))
        .collect();
    json!([run.code, output["passed"], output["score"], issues])
}

#[test]
fn the_exit_code_tells_clean_from_flawed_from_failed() {
    assert_eq!(
        check_tests(&TAUTOLOGY.replace("a.b).toBe(a.b", "isAdult(3)).toBe(false")),
        json!([0, true, 100, []])
    );
    assert_eq!(
        check_tests(TAUTOLOGY),
        json!([1, true, 80, [["tautological-assertion", "error", 3]]])
    );
    assert_eq!(
        check_tests(&format!("\u{feff}{}", TAUTOLOGY.replace('\n', "\r\n"))),
        check_tests(TAUTOLOGY)
    );
    assert_eq!(
        check_tests("it.skip('a', () => {});\nit('b', () => expect(fee()).toBe(25));"),
        json!([
            2,
            false,
            55,
            [
                ["empty-test-body", "error", 1],
                ["no-source-import", "error", 1],
                ["mirrored-assertion", "warning", 2]
            ]
        ])
    );
}

#[test]
fn a_file_that_cannot_be_checked_is_refused() {
    let project = Project::empty()
        .file("a_test.go", "")
        .file("a.test.js", "let a;\nit('a', () => { ) });");
    project
        .run("check tests a_test.go")
        .refused("a_test.go: only JavaScript, TypeScript, Python and Rust");
    project
        .run("check tests a.test.js")
        .refused("a.test.js:2: this line does not parse as javascript");
    project
        .run("check tests b.test.js")
        .refused("cannot read b.test.js");
}

#[test]
fn a_survivor_cites_the_flaws_of_its_own_tests_only() {
    let project = Project::empty()
        .file("shop.js", SOURCE)
        .file(
            "shop.test.js",
            format!("{TAUTOLOGY}expect(fee()).toBe(25);"),
        )
        .file("cart.test.js", TAUTOLOGY.replace("shop", "cart"))
        .committed();
    let report = project.drill("--verifier-cmd true");
    let details: Vec<_> = report
        .ids("failed")
        .iter()
        .map(|id| &report.result(id)["detail"])
        .collect();
    let citation = "`check tests` on this file's tests: tautological-assertion at shop.test.js:3";
    assert_eq!(
        details,
        [
            citation,
            &format!("{citation}, mirrored-assertion at shop.test.js:5")
        ]
    );
}
