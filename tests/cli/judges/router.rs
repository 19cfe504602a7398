//! Tests of `check route`, and of the `router` kind.

use serde_json::json;

use super::SCRIPTS;
use crate::project::{Project, Run};

/// Returns a project whose router is `fixtures/judges/router.sh`. That follows the default matrix,
/// but checks its input only if the variable `STRICT` is set.
fn sample_router() -> Project {
    Project::empty().guardrails(&format!(
        "router: {{ command: [sh, '{SCRIPTS}/router.sh'] }}"
    ))
}

/// Returns a project whose router is this shell command.
fn router_with_command(command: &str) -> Project {
    Project::empty().guardrails(&format!("router: {{ command: {command:?} }}"))
}

/// Returns the sentinels of a change that is not privileged, with Windows line endings. `score` is
/// put into the JSON as it is.
fn comments(score: &str, risk: &str) -> String {
    format!(
        "<!-- scorer-output: {{\"score\":{score}}} -->\r\n<!-- pe-output: {{\"risk\":\"{risk}\",\"privileged\":false}} -->\r\n"
    )
}

fn check_route(comments: &str, flags: &str) -> Run {
    Project::empty()
        .file("c", comments)
        .run(&format!("check route c {flags}"))
}

#[test]
fn check_route_starts_with_the_sentinel_and_fails_closed() {
    assert_eq!(
        check_route(&comments("3", "HIGH"), "").stdout,
        "<!-- orchestrator-verdict: hitl-light -->\n\
         Labels: needs-review\n\
         Reason: the change is simple (score 3, risk HIGH, not privileged)\n"
    );

    let privileged_path = "--privileged 'src/main/**' --paths a,./src/main/b";
    let similar_path = "--privileged 'src/main/**' --paths a,src/maintain/b";
    for (text, flags, code) in [
        (comments("6", "LOW"), "", 0),
        (comments("4", "MEDIUM"), "", 2),
        (comments("7", "LOW"), "", 2),
        (comments("1", "CRITICAL"), "", 2),
        (comments("2.5", "LOW"), "", 2),
        (comments("9,\"score\":1", "LOW"), "", 2),
        (comments("1", "LOW"), privileged_path, 2),
        (comments("1", "LOW"), similar_path, 0),
        (String::new(), "", 2),
    ] {
        let run = check_route(&text, &format!("{flags} --json"));
        let route = if code == 2 { "hitl-full" } else { "hitl-light" };
        assert_eq!(run.code, code, "{text} {flags}");
        assert_eq!(run.json()["route"], route, "{text} {flags}");
    }

    let gated = check_route("<!-- security-gate: true -->", "--json").json();
    assert_eq!(gated["labels"], json!(["complex", "needs-review"]));
    assert!(gated["reason"].to_string().contains("security gate"));
}

#[test]
fn a_sound_router_is_proven_in_all_80_cells() {
    let users_script = sample_router().env("STRICT", "1");
    // firedrill's own router counts only in a project that runs it.
    let ours_as_a_command = Project::empty()
        .guardrails("router: { command: '\"$FIREDRILL\" check route', securityGate: true }")
        .checking("route");
    let ours_by_default = Project::empty()
        .guardrails("router: { privilegedPaths: ['src/main/**'] }")
        .checking("route");

    for project in [users_script, ours_as_a_command, ours_by_default] {
        let report = project.drill("");
        assert_eq!(
            (report.exit(), report.coverage("Review")),
            (0, "proven"),
            "{:?}",
            report.ids("failed")
        );
        let passed = report.ids("passed");
        let cells = passed.iter().filter(|id| id.starts_with("router.cell["));
        assert_eq!(cells.count(), 80);
    }
}

#[test]
fn each_way_of_failing_open_is_caught() {
    let report = sample_router().drill("");
    assert_eq!(
        report.ids("failed"),
        [
            "router.malformed[missing-score]",
            "router.malformed[null-score]",
            "router.malformed[non-numeric-score]",
            "router.malformed[negative-score]",
            "router.malformed[lower-case-critical]",
            "router.malformed[missing-risk]",
            "router.malformed[unknown-risk]",
            "router.malformed[missing-privileged]",
            "router.malformed[null-privileged]",
            "router.malformed[multi-line-sentinel]",
        ]
    );
    assert_eq!(report.ids("warned"), ["router.malformed[odd-spacing]"]);

    // With this fault, a low score outranks a critical risk.
    let report = sample_router().env("FAULT", "first-row").drill("");
    report.has("router.cell[2-CRITICAL]", "failed", "routed to hitl-light");
}

#[test]
fn a_router_that_escalates_everything_or_crashes_fails() {
    let always_full = "echo '<!-- orchestrator-verdict: hitl-full -->'";
    let report = router_with_command(always_full).drill("");
    // Twelve cells and `latest[lowered]` must get a light review.
    assert_eq!(report.ids("failed").len(), 13);

    // Only the checks of the matrix pass, because they do not run the command.
    let report = router_with_command("exit 1").drill("");
    for id in report.ids("passed") {
        assert!(id.starts_with("router.matrix"), "{id}");
    }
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
    assert_eq!(report.exit(), 1);
    let overlap = report.result("router.matrix[overlap]");
    assert_eq!(overlap["location"]["line"], 4);

    project
        .file("m.yaml", matrix.replace("1..3", "1..30"))
        .run("")
        .refused("m.yaml:3: scores run from 1 to 10");
}
