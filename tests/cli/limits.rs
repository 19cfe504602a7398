//! Past a limit there is a refusal that names it. The caps end a run that would grow without bound.

use crate::project::{Project, Run, SOUND_POLICY};

fn capped(project: &Project, arguments: &str) -> Run {
    project.run_after("ulimit -v 2000000; ulimit -t 120", arguments)
}

fn denying(globs: &[String]) -> Project {
    Project::with_policy(&serde_json::json!({ "version": 1, "denylist": globs }).to_string())
}

#[test]
fn each_kind_of_yaml_file_is_held_to_the_same_limits() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(10));
    let aliases = "a0: &a0 x\n".to_owned() + &(1..12).map(level).collect::<String>();
    for (content, limit) in [
        (aliases, "limit of 200,000 nodes"),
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
            capped(&project, arguments).refused(limit);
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
        capped(&project, arguments).refused("larger than the limit of 128 MiB");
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
        capped(&project, &format!("{arguments} deep.json")).refused("deep.json:1: not valid JSON");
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
        capped(&denying(&globs), "check gate --action commit --paths a").refused(limit);
    }
    let router = |n| {
        format!(
            "r{n}: {{ kind: router, privilegedPaths: {:?} }}",
            &many[..15]
        )
    };
    capped(
        &Project::empty().guardrails(&format!("{{ {}, {} }}", router(1), router(2))),
        "list",
    )
    .refused("200,000");
}

#[test]
fn globs_built_to_backtrack_or_to_match_nothing_are_answered() {
    let globs = [
        format!("{}b", "*?a".repeat(50)),
        "+(+(+(a|aa)))b".to_owned(),
        format!("{}b", "**/a/".repeat(40)),
    ];
    let paths = format!("{},{}c", "a".repeat(250), "a/".repeat(200));
    assert_eq!(
        capped(
            &denying(&globs),
            &format!("check gate --action commit --paths {paths}")
        )
        .code,
        0
    );
    let dead = "{1..9999}/[c-a]x";
    capped(&denying(&[dead.to_owned()]), "--json").report().has(
        &format!("gate.denylist[{dead}]"),
        "failed",
        "",
    );
}

#[test]
fn loops_in_a_prompt_cannot_multiply_without_end() {
    let prompt = "{{#twice}}".repeat(60) + &"{{/twice}}".repeat(60);
    let project = Project::empty().file("p.md", prompt);
    let project =
        project.guardrails("risk: { command: cat, prompt: p.md, variables: { twice: [1, 2] } }");
    capped(&project, "").refused("p.md:1: the template expands past the limit");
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
        capped(&project, "list").refused("limit of 128 MiB");
    }
}

#[test]
fn variables_in_a_workflow_cannot_multiply_without_end() {
    let uses = |name: &str| format!("${{{{ env.{name} }}}}").repeat(500);
    let [a, b, c, d] = ["A", "B", "C", "D"].map(uses);
    let workflow = format!(
        "env: {{ A: '{b}', B: '{c}', C: '{d}', D: x }}\njobs: {{ a: {{ steps: [{{ name: Test, run: '{a}' }}] }} }}"
    );
    let project = Project::fixture("sound").file(".github/workflows/ci.yml", workflow);
    let report = capped(
        &project.guardrails("ci: { kind: ci-step, step: Test }"),
        "--json",
    )
    .report();
    report.has("ci.benign", "skipped", "limit of 4 MiB");
}

#[test]
fn a_config_lists_only_so_many_guardrails() {
    let gates: Vec<String> = (0..257)
        .map(|n| format!("g{n}: {{ kind: gate }}"))
        .collect();
    capped(&Project::empty().guardrails(&gates.join("\n  ")), "")
        .refused(":259: the list passes the limit of 256");
}

#[test]
fn a_child_that_prints_without_end_is_stopped_and_is_no_catch() {
    let project = Project::with_policy(SOUND_POLICY)
        .guardrails("gate: { command: 'yes ESCALATE [denylist]; :' }");
    let run = capped(&project, "--json --timeout 2s");
    assert!(run.code == 2 && run.report().ids("passed").is_empty() && run.stdout.len() < 100_000);
}
