//! The pages as Chromium lays them out, and as axe judges them.

use crate::fleet::fleet;
use crate::project::{CHROMIUM, Project};

/// Fourteen guardrails of one failure mode, of which one misses, and a judge that is wrong.
fn crowded() -> Project {
    let guard = |number: usize| {
        let word = if number == 3 { "other" } else { "BAD" };
        format!(
            "scanner-of-team-{number}: {{ kind: command, command: '! grep -q {word}', failureMode: State Rot, fired: {{ exit: [1] }}, cases: [{{ id: a, fault: {{ stdin: BAD }}, twin: {{ stdin: fine }} }}] }}\n  "
        )
    };
    Project::empty()
        .guardrails(
            &(String::from_iter((0..14).map(guard)) + "risk: { command: 'echo Verdict: LOW' }"),
        )
        .committed()
}

/// Each fault that `audit.html` finds in `page.html`, in light and in dark.
fn faults(project: &Project) -> String {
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
    let (project, fleet) = (crowded(), fleet());
    project
        .sh(r#""$FIREDRILL" --cases root-removed --json --html ../page.html >../new.json || true"#);
    assert_eq!(faults(&project), "none\nnone\n");
    let project = project.guardrails("risk: { command: 'echo Verdict: CRITICAL' }");
    project.sh(r#""$FIREDRILL" --cases root-removed --json >../old.json; "$FIREDRILL" compare ../old.json ../new.json --html ../page.html || true"#);
    fleet.run("report all --html ../page.html");
    assert_eq!([faults(&project), faults(&fleet)], ["none\nnone\n"; 2]);
}
