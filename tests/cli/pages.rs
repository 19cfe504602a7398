//! Opens each HTML page in Chromium, and checks its layout and, with axe, its accessibility.

use crate::fleet::fleet;
use crate::project::{CHROMIUM, Project};

/// Returns a project with fourteen guardrails of one failure mode, of which one misses, and a judge that is wrong.
fn crowded_project() -> Project {
    let mut guardrails = String::new();
    for number in 0..14 {
        let word = if number == 3 { "other" } else { "BAD" };
        guardrails += &format!(
            "scanner-of-team-{number}: {{ kind: command, command: '! grep -q {word}', failureMode: State Rot, fired: {{ exit: [1] }}, cases: [{{ id: a, fault: {{ stdin: BAD }}, twin: {{ stdin: fine }} }}] }}\n  "
        );
    }
    guardrails += "risk: { command: 'echo Verdict: LOW' }";
    Project::empty().guardrails(&guardrails).committed()
}

/// What [`audit_page`] returns for a page with no problem in either colour scheme.
const NO_PROBLEMS: &str = "none\nnone\n";

/// Returns the problems that `fixtures/audit.html` finds in the project's `page.html`, a line for each colour scheme.
fn audit_page(project: &Project) -> String {
    let home = env!("CARGO_MANIFEST_DIR");
    project.sh(&format!(
        r#"{CHROMIUM}; cp '{home}/fixtures/audit.html' r.html; cp '{home}/target/tools/node_modules/axe-core/axe.min.js' .
        sed -i 's|<meta http-equiv[^>]*>|<script src="axe.min.js"></script>|; s|<details>|<details open>|' page.html
        for scheme in 0 1; do
            show --allow-file-access-from-files --blink-settings=preferredColorScheme=$scheme --virtual-time-budget=60000 --dump-dom | sed -n 's|.*<output>\(.*\)</output>.*|\1|p'
        done"#
    ))
}

#[test]
#[ignore = "needs Chromium and axe"]
fn each_page_fits_a_phone_a_print_and_a_window_and_passes_axe() {
    let project = crowded_project();
    project
        .sh(r#""$FIREDRILL" --cases root-removed --json --html ../page.html >../new.json || true"#);
    assert_eq!(audit_page(&project), NO_PROBLEMS, "the report");

    let project = project.guardrails("risk: { command: 'echo Verdict: CRITICAL' }");
    project.sh(r#""$FIREDRILL" --cases root-removed --json >../old.json; "$FIREDRILL" compare ../old.json ../new.json --html ../page.html || true"#);
    assert_eq!(audit_page(&project), NO_PROBLEMS, "the comparison");

    let fleet = fleet();
    fleet.run("report all --html ../page.html");
    assert_eq!(audit_page(&fleet), NO_PROBLEMS, "the fleet");
}
