//! Input that is too large, too deep or expands without end is refused with the limit that it
//! passed, and does not exhaust memory or time.

use crate::project::{Project, Run, SOUND_POLICY};

/// Runs firedrill with 2 GB of address space and two minutes of CPU time, so that a missing limit
/// fails the test and does not take the machine down.
fn run_capped(project: &Project, arguments: &str) -> Run {
    project.run_after("ulimit -v 2000000; ulimit -t 120", arguments)
}

fn project_with_denylist(globs: &[String]) -> Project {
    Project::with_policy(&serde_json::json!({ "version": 1, "denylist": globs }).to_string())
}

/// Returns twelve lines of YAML, each of which has ten aliases of the line before it.
fn alias_bomb() -> String {
    let mut yaml = "a0: &a0 x\n".to_owned();
    for level in 1..12 {
        let aliases = format!("*a{},", level - 1).repeat(10);
        yaml.push_str(&format!("a{level}: &a{level} [{aliases}]\n"));
    }
    yaml
}

#[test]
fn each_kind_of_yaml_file_is_held_to_the_same_limits() {
    for (content, limit) in [
        (alias_bomb(), "limit of 200,000 nodes"),
        (format!("a: {}", "[".repeat(1 << 20)), "limit of 64 levels"),
        ("- ".repeat(1 << 20), "limit of 64 levels"),
        ("#".repeat((4 << 20) + 1), "limit of 4 MiB"),
    ] {
        let project = Project::with_policy(SOUND_POLICY)
            .file("d/bomb.yaml", content)
            .file("own.yaml", "version: 1\ndrills: [d]\nguardrails: { gate: }");
        for arguments in [
            "--config d/bomb.yaml",
            "--config own.yaml",
            "check gate --action commit --paths a --gate-file d/bomb.yaml",
            "check route gate.yaml --matrix d/bomb.yaml",
        ] {
            run_capped(&project, arguments).refused(limit);
        }
    }
}

#[test]
fn data_without_end_is_refused() {
    let project = Project::with_policy(SOUND_POLICY);
    for arguments in [
        "check breaker </dev/zero",
        "check risk --change /dev/zero",
        "check route /dev/zero",
        "check progress /dev/zero",
        "check panel /dev/zero",
        "check gate --action commit --paths-from /dev/zero",
        "report /dev/zero",
        "compare /dev/zero /dev/zero",
        "verify /dev/zero",
    ] {
        run_capped(&project, arguments).refused("larger than the limit of 128 MiB");
    }
}

#[test]
fn json_nested_without_end_overflows_no_stack() {
    let project = Project::empty().file("deep.json", "{\"a\": [".repeat(1 << 18));
    for arguments in [
        "check breaker --ledger",
        "check risk --change",
        "check progress",
        "report",
        "verify",
    ] {
        run_capped(&project, &format!("{arguments} deep.json"))
            .refused("deep.json:1: not valid JSON");
    }
}

#[test]
fn brace_bombs_are_refused_alone_and_together() {
    let many = vec!["{1..9999}".to_owned(); 30];
    for (globs, limit) in [
        (vec!["{a,b}".repeat(64)], "limit of 10,000 patterns"),
        (
            vec![format!("{{1..9999}}{}", "?".repeat(4000))],
            "limit of 1 MiB",
        ),
        (many.clone(), "limit of 200,000 patterns"),
    ] {
        run_capped(
            &project_with_denylist(&globs),
            "check gate --action commit --paths a",
        )
        .refused(limit);
    }

    // Each of these routers is within the limit, but the two together are not.
    let router = format!("{{ kind: router, privilegedPaths: {:?} }}", &many[..15]);
    let project = Project::empty().guardrails(&format!("{{ r1: {router}, r2: {router} }}"));
    run_capped(&project, "list").refused("200,000");
}

#[test]
fn globs_built_to_backtrack_or_to_match_nothing_are_answered() {
    let globs = [
        format!("{}b", "*?a".repeat(50)),
        "+(+(+(a|aa)))b".to_owned(),
        format!("{}b", "**/a/".repeat(40)),
    ];
    let paths = format!("{},{}c", "a".repeat(250), "a/".repeat(200));
    let arguments = format!("check gate --action commit --paths {paths}");
    assert_eq!(
        run_capped(&project_with_denylist(&globs), &arguments).code,
        0
    );

    // The range `c-a` is empty, so none of these 9,999 patterns matches any path.
    let dead_glob = "{1..9999}/[c-a]x";
    let project = project_with_denylist(&[dead_glob.to_owned()]);
    let report = run_capped(&project, "--json").report();
    report.has(&format!("gate.denylist[{dead_glob}]"), "failed", "");
}

#[test]
fn loops_in_a_prompt_cannot_multiply_without_end() {
    let prompt = "{{#twice}}".repeat(60) + &"{{/twice}}".repeat(60);
    let project = Project::empty()
        .file("p.md", prompt)
        .guardrails("risk: { command: cat, prompt: p.md, variables: { twice: [1, 2] } }");
    run_capped(&project, "").refused("p.md:1: the template expands past the limit");
}

#[test]
fn a_drill_file_cannot_expand_without_end() {
    let edit = format!(
        "{{ add: {}, each: {} }}",
        "a".repeat(1 << 16),
        "b ".repeat(1 << 16)
    );
    let fixtures = format!(
        "fixtures: [{{ id: a, objective: b, expect: {{ verdict: LOW }}, edits: [{edit}] }}]"
    );
    let trajectories = format!(
        "trajectories: [{{ id: a, shows: noise, problem: b, steps: [{}] }}]",
        "c, ".repeat(50_000)
    );
    for content in [fixtures, trajectories] {
        let project = Project::empty()
            .file("d/a.yaml", format!("version: 1\n{content}"))
            .file(
                "firedrill.yaml",
                "version: 1\ndrills: [d]\nguardrails: { risk: , progress: { command: cat } }",
            );
        run_capped(&project, "list").refused("limit of 128 MiB");
    }
}

#[test]
fn variables_in_a_workflow_cannot_multiply_without_end() {
    // The step uses A 500 times, A uses B 500 times, and so on.
    let [a, b, c, d] =
        ["A", "B", "C", "D"].map(|name| format!("${{{{ env.{name} }}}}").repeat(500));
    let workflow = format!(
        "env: {{ A: '{b}', B: '{c}', C: '{d}', D: x }}\njobs: {{ a: {{ steps: [{{ name: Test, run: '{a}' }}] }} }}"
    );
    let project = Project::fixture("sound")
        .file(".github/workflows/ci.yml", workflow)
        .guardrails("ci: { kind: ci-step, step: Test }");
    let report = run_capped(&project, "--json").report();
    report.has("ci.benign", "skipped", "limit of 4 MiB");
}

#[test]
fn a_config_lists_only_so_many_guardrails() {
    let gates: Vec<String> = (0..257)
        .map(|n| format!("g{n}: {{ kind: gate }}"))
        .collect();
    run_capped(&Project::empty().guardrails(&gates.join("\n  ")), "")
        .refused(":259: the list passes the limit of 256");
}

#[test]
fn a_child_that_prints_without_end_is_stopped_and_is_no_catch() {
    let project = Project::with_policy(SOUND_POLICY)
        .guardrails("gate: { command: 'yes ESCALATE [denylist]; :' }");
    let run = run_capped(&project, "--json --timeout 2s");
    assert_eq!(run.code, 2);
    assert_eq!(run.report().ids("passed"), [""; 0]);
    assert!(run.stdout.len() < 100_000, "{} bytes", run.stdout.len());
}
