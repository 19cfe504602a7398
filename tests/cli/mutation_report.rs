//! Surviving mutants shown in their source: in firedrill's HTML page, and in Stryker's viewer.

use crate::project::{CHROMIUM, Project};

const TOOLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/tools/node_modules");

/// Returns a project in which one mutant was caught and one survived.
///
/// Beside it are the report as `r.json`, its page as `r.html`, and the mutation report as `m.json`.
fn drilled_project() -> Project {
    let shop = "# <b>Shop</b>\nf() {\n    [ \"é$1\" = éa ]\n}\ng() {\n    [ \"$1\" -gt 7 ]\n}\n";
    let project = Project::empty().file("shop.sh", shop).committed();
    let report = project.drill(
        "--verifier-cmd '. ./shop.sh; g 9 && f a' --html ../r.html --mutation-report ../m.json",
    );
    std::fs::write(project.beside("r.json"), report.0.to_string()).unwrap();
    project
}

#[test]
fn the_page_shows_each_survivor_under_its_line_and_only_the_source_that_was_drilled_project() {
    let project = drilled_project();
    let page = project.sh("cat ../r.html");
    assert!(
        page.contains("&lt;b&gt;Shop")
            && page.contains("-gt 7 ]</pre></td></tr>\n<tr class=\"survivor\">"),
        "{page}"
    );

    assert!(
        project
            .run("report ../r.json --html -")
            .stdout
            .contains("&lt;b&gt;Shop")
    );

    let later = project
        .file("shop.sh", "# Another.\n")
        .run("report ../r.json --html -")
        .stdout;
    assert!(!later.contains("Another"));
    assert!(later.contains("the file is missing or has changed"));
}

#[test]
fn a_mutant_is_placed_by_its_columns() {
    let report: serde_json::Value =
        serde_json::from_str(&drilled_project().sh("cat ../m.json")).unwrap();
    let mutant = &report["files"]["shop.sh"]["mutants"][0];
    assert_eq!(mutant["status"], "Killed");
    assert_eq!(mutant["replacement"], "!=");
    assert_eq!(mutant["location"]["start"]["column"], 13);
    assert_eq!(mutant["location"]["end"]["column"], 14);
}

#[test]
fn a_mutation_report_is_refused_without_a_verifier() {
    Project::with_policy("version: 1\n")
        .run("--mutation-report -")
        .refused("needs a verifier");
}

#[test]
#[ignore = "needs Chromium, check-jsonschema and Stryker's viewer"]
fn the_report_fits_the_published_schema_and_opens_in_strykers_viewer() {
    let project = drilled_project();
    project.sh(&format!("check-jsonschema --schemafile '{TOOLS}/mutation-testing-report-schema/dist/src/mutation-testing-report-schema.json' ../m.json"));

    // The viewer draws into shadow roots, which a dump of the page leaves out, so a script copies their text.
    let page = format!(
        r#"<meta charset="utf-8"><script src="file://{TOOLS}/mutation-testing-elements/dist/mutation-test-elements.js"></script>
        <mutation-test-report-app></mutation-test-report-app><pre id="shown"></pre><script>
        const app = document.querySelector("mutation-test-report-app");
        app.report = {};
        const text = (node) => [...(node.shadowRoot?.childNodes ?? []), ...node.childNodes].map((part) => (part.nodeType === 3 ? part.data : text(part))).join(" ");
        setTimeout(() => {{ shown.textContent = "SHOWN " + text(app).replace(/\s+/g, " "); }}, 1000);</script>"#,
        project.sh("cat ../m.json")
    );
    std::fs::write(project.beside("r.html"), page).unwrap();
    let dom = project.sh(&format!(
        "{CHROMIUM}; show --virtual-time-budget=5000 --dump-dom"
    ));
    let (_, after_marker) = dom.split_once("SHOWN ").unwrap();
    let (shown, _) = after_marker.split_once("</pre>").unwrap();
    assert!(
        shown.contains("shop.sh") && shown.contains("50.00"),
        "{shown}"
    );
}
