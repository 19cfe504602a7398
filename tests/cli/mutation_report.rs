//! Survivors in their source: in our page, and in Stryker's viewer.

use crate::project::{CHROMIUM, Project};

const TOOLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/tools/node_modules");

/// One mutant is caught and one survives.
fn drilled() -> Project {
    let shop = "# <b>Shop</b>\nf() {\n    [ \"é$1\" = éa ]\n}\ng() {\n    [ \"$1\" -gt 7 ]\n}\n";
    let project = Project::empty().file("shop.sh", shop).committed();
    let report = project.drill(
        "--verifier-cmd '. ./shop.sh; g 9 && f a' --html ../r.html --mutation-report ../m.json",
    );
    std::fs::write(project.beside("r.json"), report.0.to_string()).unwrap();
    project
}

#[test]
fn the_page_shows_each_survivor_under_its_line_and_only_the_source_that_was_drilled() {
    let project = drilled();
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
    assert!(!later.contains("Another") && later.contains("the file was not at hand"));
}

#[test]
fn a_mutant_is_placed_by_its_columns() {
    let report: serde_json::Value = serde_json::from_str(&drilled().sh("cat ../m.json")).unwrap();
    let mutant = &report["files"]["shop.sh"]["mutants"][0];
    assert_eq!(
        [
            &mutant["status"],
            &mutant["replacement"],
            &mutant["location"]["start"]["column"],
            &mutant["location"]["end"]["column"]
        ]
        .map(ToString::to_string),
        ["\"Killed\"", "\"!=\"", "13", "14"]
    );
    Project::with_policy("version: 1\n")
        .run("--mutation-report -")
        .refused("needs a verifier");
}

#[test]
#[ignore = "needs Chromium, check-jsonschema and Stryker's viewer"]
fn the_report_fits_the_published_schema_and_opens_in_strykers_viewer() {
    let project = drilled();
    project.sh(&format!("check-jsonschema --schemafile '{TOOLS}/mutation-testing-report-schema/dist/src/mutation-testing-report-schema.json' ../m.json"));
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
    let shown = dom
        .split_once("SHOWN ")
        .unwrap()
        .1
        .split_once("</pre>")
        .unwrap()
        .0;
    assert!(
        shown.contains("shop.sh") && shown.contains("50.00"),
        "{shown}"
    );
}
