//! `check gate` and `check breaker`, which stand in for loop-gate and loop-context, and the flags
//! that several checks share.

use serde_json::{Value, json};

use crate::project::{Project, SOUND_POLICY};

#[test]
fn check_gate_prints_loop_gates_decision() {
    let project = Project::with_policy(SOUND_POLICY);
    let run = project.run("check gate --action commit --paths 'a.txt, api/.env,' --json");
    let expected = json!({"allowed": false, "trigger": "denylist", "reason": "on the denylist: api/.env", "matchedPaths": ["api/.env"]});
    assert_eq!((run.code, run.json()), (2, expected));
    let run = project.run("check gate --action auto-merge --paths docs/a.md");
    assert_eq!(
        (run.code, run.stdout.as_str()),
        (0, "ALLOWED [ok] — 1 path within the policy\n")
    );
}

#[test]
fn check_gate_fails_closed() {
    let project = Project::with_policy(SOUND_POLICY);
    project
        .run("check gate --action commit --paths ,")
        .refused("no path");
    project
        .run("check gate --action commit --paths a .env")
        .refused("unexpected argument");
    project
        .run("check gate --action push --paths a")
        .refused("possible values");
    project
        .run("check gate --action commit --paths a --gate-file none.yaml")
        .refused("cannot read none.yaml");
    project
        .run("check gate --action commit --base main")
        .refused("is not in a git repository");
    project
        .committed()
        .run("check gate --action commit --base=--all")
        .refused("is not a commit");
}

#[test]
fn base_sees_renames_deletions_odd_names_and_uncommitted_work() {
    let project = Project::with_policy(SOUND_POLICY)
        .file("secrets/moved", "a long enough text")
        .file("secrets/gone", "b")
        .committed();
    assert_eq!(
        project.run("check gate --action commit --base main").code,
        0
    );
    project.sh(
        "git checkout -qb work && git mv secrets/moved public && git rm -q secrets/gone && mkdir -p secrets && touch 'secrets/a,é' \
         && git add -A && git commit -qm work && git checkout -q main && touch .env && git add .env && git commit -qm later \
         && git checkout -q work && touch .env.local",
    );
    let decision = project
        .run("check gate --action commit --base main --json")
        .json();
    assert_eq!(
        decision["matchedPaths"],
        json!([".env.local", "secrets/a,é", "secrets/gone", "secrets/moved"])
    );
}

#[test]
fn a_list_of_paths_is_read_as_git_or_windows_writes_it() {
    for list in [
        "\u{feff}secrets/é\r\n\r\n",
        "a\0secrets/é\0",
        "\"secrets/\\303\\251\"\n",
    ] {
        let run = Project::with_policy(SOUND_POLICY)
            .file("list", list)
            .run("check gate --action merge --paths-from list --json");
        assert_eq!(run.json()["matchedPaths"], json!(["secrets/é"]), "{list:?}");
    }
}

fn failed_attempt(action: &str, line: u32) -> Value {
    let error = format!("boom at a.js:{line}");
    json!({"action": action, "outcome": "failure", "error": error, "tokensUsed": 5})
}

/// Returns a project whose `ledger.json` starts with a byte order mark, and holds two failures
/// whose errors differ only in a line number.
fn project_with_ledger() -> Project {
    let attempts = [failed_attempt("edit", 1), failed_attempt("retry", 22)];
    let ledger = json!({"goal": "g", "attempts": attempts});
    Project::empty().file("ledger.json", format!("\u{feff}{ledger}"))
}

#[test]
fn check_breaker_prints_loop_contexts_decision() {
    let run = project_with_ledger().run("check breaker --ledger ledger.json --stagnation 2 --json");
    let reason = "the same error 2 times in a row";
    let expected = json!({"iterations": 2, "tokensUsed": 10, "shouldContinue": false, "escalate": true, "trigger": "stagnation", "reason": reason});
    assert_eq!((run.code, run.json()), (2, expected));
    assert_eq!(
        project_with_ledger().sh("\"$FIREDRILL\" check breaker --token-budget 1e3 <ledger.json"),
        "CONTINUE [ok] — within every limit\n"
    );
}

#[test]
fn check_breaker_refuses_settings_out_of_range_and_bad_ledgers() {
    for flag in [
        "--similarity-threshold 0",
        "--similarity-threshold 95",
        "--stagnation 0",
        "--frustration -1",
        "--max-iterations 2.5",
    ] {
        project_with_ledger()
            .run(&format!("check breaker -f ledger.json {flag}"))
            .refused("expected a");
    }
    for (text, message) in [
        ("", "l.json is empty"),
        (
            "```json\n{}\n```",
            "l.json:1: not valid JSON: expected value; remove the Markdown fence",
        ),
        (
            "{\"goal\": \"g\",\n\"attempts\": [{\"tokensUsed\": \"5\"}]}",
            "l.json:2: invalid type",
        ),
        ("{\"attempts\": []}", "l.json:1: missing field `goal`"),
    ] {
        Project::empty()
            .file("l.json", text)
            .run("check breaker -f l.json")
            .refused(message);
    }
}

#[test]
fn the_same_flag_means_the_same_in_each_check() {
    let comments = "<!-- scorer-output: {\"score\": 2} -->\n<!-- pe-output: {\"risk\": \"LOW\", \"privileged\": false} -->";
    let project = Project::empty()
        .file("../comments", comments)
        .file("../list", "a,b/x\n")
        .committed()
        .file("a,b/x", "");
    for (paths, exit) in [
        ("--paths b/x", 0),
        ("--paths-from ../list", 2),
        ("--base main", 2),
    ] {
        let run = project.run(&format!(
            "check route ../comments --privileged '*,b/*' {paths}"
        ));
        assert_eq!(run.code, exit, "{paths}");
    }
    project
        .run("check route --paths-from -")
        .refused("cannot both come from stdin");

    assert_eq!(project.run("check risk --base main").code, 1);
    assert_eq!(
        project.run("check risk --base main --allow-warnings").code,
        0
    );
}
