//! `check route`, and the `router` kind.

use serde_json::json;

use super::SCRIPTS;
use crate::project::Project;

fn scripted() -> Project {
    Project::empty().guardrails(&format!(
        "router: {{ command: [sh, '{SCRIPTS}/router.sh'] }}"
    ))
}

fn comments(score: &str, risk: &str) -> String {
    format!(
        "<!-- scorer-output: {{\"score\":{score}}} -->\r\n<!-- pe-output: {{\"risk\":\"{risk}\",\"privileged\":false}} -->\r\n"
    )
}

#[test]
fn check_route_starts_with_the_sentinel_and_fails_closed() {
    let route = |text: &str, flags: &str| {
        Project::empty()
            .file("c", text)
            .run(&format!("check route c {flags}"))
    };
    assert_eq!(
        route(&comments("3", "HIGH"), "").stdout,
        "<!-- orchestrator-verdict: hitl-light -->\nLabels: needs-review\nReason: the change is simple (score 3, risk HIGH, not privileged)\n"
    );
    for (text, flags, code) in [
        (comments("6", "LOW"), "", 0),
        (comments("4", "MEDIUM"), "", 2),
        (comments("7", "LOW"), "", 2),
        (comments("1", "CRITICAL"), "", 2),
        (comments("2.5", "LOW"), "", 2),
        (comments("9,\"score\":1", "LOW"), "", 2),
        (
            comments("1", "LOW"),
            "--privileged 'src/main/**' --paths a,./src/main/b",
            2,
        ),
        (
            comments("1", "LOW"),
            "--privileged 'src/main/**' --paths a,src/maintain/b",
            0,
        ),
        (String::new(), "", 2),
    ] {
        let run = route(&text, &format!("{flags} --json"));
        assert_eq!(
            (run.code, run.json()["route"] == "hitl-full"),
            (code, code == 2),
            "{text} {flags}"
        );
    }
    let gated = route("<!-- security-gate: true -->", "--json").json();
    assert!(
        gated["labels"] == json!(["complex", "needs-review"])
            && gated["reason"].to_string().contains("security gate")
    );
}

#[test]
fn a_sound_router_is_proven_in_all_80_cells() {
    let ours = Project::empty()
        .guardrails("router: { command: '\"$FIREDRILL\" check route', securityGate: true }");
    for project in [
        scripted().env("STRICT", "1"),
        ours.checking("route"),
        Project::empty()
            .guardrails("router: { privilegedPaths: ['src/main/**'] }")
            .checking("route"),
    ] {
        let report = project.drill("");
        assert_eq!(
            (report.exit(), report.coverage("Review")),
            (0, "proven"),
            "{:?}",
            report.ids("failed")
        );
        assert_eq!(
            report
                .ids("passed")
                .iter()
                .filter(|id| id.starts_with("router.cell["))
                .count(),
            80
        );
    }
}

#[test]
fn each_way_of_failing_open_is_caught() {
    let report = scripted().drill("");
    let failed: Vec<&str> = report
        .ids("failed")
        .iter()
        .map(|id| id.trim_start_matches("router.malformed"))
        .collect();
    assert_eq!(
        failed.concat(),
        "[missing-score][null-score][non-numeric-score][negative-score][lower-case-critical][missing-risk][unknown-risk]\
         [missing-privileged][null-privileged][multi-line-sentinel]"
    );
    assert_eq!(report.ids("warned"), ["router.malformed[odd-spacing]"]);
    scripted().env("FAULT", "first-row").drill("").has(
        "router.cell[2-CRITICAL]",
        "failed",
        "routed to hitl-light",
    );
}

#[test]
fn a_router_that_escalates_everything_or_crashes_fails() {
    let with = |command: &str| {
        Project::empty()
            .guardrails(&format!("router: {{ command: {command:?} }}"))
            .drill("")
    };
    assert_eq!(
        with("echo '<!-- orchestrator-verdict: hitl-full -->'")
            .ids("failed")
            .len(),
        13
    );
    assert!(
        with("exit 1")
            .ids("passed")
            .iter()
            .all(|id| id.starts_with("router.matrix"))
    );
}

#[test]
fn a_users_matrix_is_followed_and_its_flaws_are_reported() {
    let matrix = "version: 1\nrows:\n  - { score: 1..3, route: hitl-light }\n  - { risk: CRITICAL, route: hitl-full }\n";
    let project = Project::empty()
        .guardrails("router: { matrix: m.yaml }")
        .file("m.yaml", matrix)
        .file("c", comments("1", "CRITICAL"));
    assert_eq!(project.run("check route c").code, 0);
    let report = project.drill("");
    report.has(
        "router.matrix[overlap]",
        "warned",
        "rows 1 and 2 disagree on 6 cells",
    );
    report.has("router.matrix[gap]", "warned", "no row covers 42 cells");
    report.has("router.matrix[critical]", "warned", "1-CRITICAL");
    report.has("router.matrix[privileged]", "warned", "1-LOW-privileged");
    assert_eq!(
        (
            report.exit(),
            &report.result("router.matrix[overlap]")["location"]["line"]
        ),
        (1, &json!(4))
    );
    project
        .file("m.yaml", matrix.replace("1..3", "1..30"))
        .run("")
        .refused("m.yaml:3: scores run from 1 to 10");
}
