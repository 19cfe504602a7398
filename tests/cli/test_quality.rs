//! `check tests`, and its findings in a verifier's report.

use serde_json::json;

use crate::project::Project;

const SOURCE: &str = "export const isAdult = (age) => age >= 18;\nexport const fee = () => 25;\n";
const HOLLOW: &str =
    "import { isAdult } from './shop.js';\nit('runs', () => {\n  expect(a.b).toBe(a.b);\n});\n";

#[test]
fn the_exit_code_tells_clean_from_flawed_from_failed() {
    let ends = |tests: &str| {
        let project = Project::empty()
            .file("shop.js", SOURCE)
            .file("shop.test.js", tests);
        let run = project.run("check tests shop.test.js --source shop.js --json");
        let issue =
            |issue: &serde_json::Value| json!([issue["type"], issue["severity"], issue["line"]]);
        let issues: Vec<_> = run.json()["issues"]
            .as_array()
            .unwrap()
            .iter()
            .map(issue)
            .collect();
        json!([run.code, run.json()["passed"], run.json()["score"], issues])
    };
    assert_eq!(
        ends(&HOLLOW.replace("a.b).toBe(a.b", "isAdult(3)).toBe(false")),
        json!([0, true, 100, []])
    );
    assert_eq!(
        ends(HOLLOW),
        json!([1, true, 80, [["tautological-assertion", "error", 3]]])
    );
    assert_eq!(
        ends(&format!("\u{feff}{}", HOLLOW.replace('\n', "\r\n"))),
        ends(HOLLOW)
    );
    assert_eq!(
        ends("it.skip('a', () => {});\nit('b', () => expect(fee()).toBe(25));"),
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
    let project = (Project::empty()
        .file("shop.js", SOURCE)
        .file("shop.test.js", format!("{HOLLOW}expect(fee()).toBe(25);")))
    .file("cart.test.js", HOLLOW.replace("shop", "cart"))
    .committed();
    let report = project.drill("--verifier-cmd true");
    let details: Vec<_> = report
        .ids("failed")
        .iter()
        .map(|id| &report.result(id)["detail"])
        .collect();
    let hollow = "`check tests` on this file's tests: tautological-assertion at shop.test.js:3";
    assert_eq!(
        details,
        [
            hollow,
            &format!("{hollow}, mirrored-assertion at shop.test.js:5")
        ]
    );
}
