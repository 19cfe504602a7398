//! Names and output stay text, in reports and in shells, and keys stay out of both.

use crate::project::{Project, SOUND_POLICY};

#[test]
fn hostile_names_and_output_stay_text() {
    let project = Project::fixture("sound").file(
        "gate.yaml",
        "version: 1\ndenylist: [\"/\\e[2J\\n::error::x\"]\n",
    );
    let text = project
        .run(r#"--gate-file gate.yaml --verifier-cmd 'printf "\a\n::stop-commands::x\n"; false'"#)
        .stdout;
    assert!(text.contains("stop-commands") && !text.contains(['\x1b', '\x07']));
    assert!(!text.lines().any(|line| line.trim_start().starts_with("::")));
}

const NASTY: &str = "<script>]]>|`@all`\x1b[2J\u{9b}\u{202e}##[group]\n::error::x";

#[track_caller]
fn is_inert(text: &str) {
    assert!(text.contains("script"), "{text}");
    assert!(
        !text.contains(['\x1b', '\u{9b}', '\u{202e}']) && !text.contains("##["),
        "{text}"
    );
    assert!(
        !text.lines().any(|line| line.trim_start().starts_with("::")),
        "{text}"
    );
}

/// Puts hostile text at the end of every free text of a report.
fn poison(value: &mut serde_json::Value) {
    const FREE: &str = "id name guardrail stimulus expected actual detail fix file before after operator notes commit command reply judge";
    match value {
        serde_json::Value::Array(items) => items.iter_mut().for_each(poison),
        serde_json::Value::Object(fields) => fields
            .iter_mut()
            .filter(|(key, value)| {
                FREE.split(' ').any(|free| free == *key)
                    || value.is_object()
                    || value[0].is_object()
            })
            .for_each(|(_, value)| poison(value)),
        serde_json::Value::String(text) => *text += NASTY,
        _ => {}
    }
}

#[test]
fn every_field_stays_text_in_every_format() {
    let project = Project::fixture("demo/before");
    project.sh(r#"echo '  risk: { command: "echo Verdict: LOW" }' >>firedrill.yaml"#);
    let mut new = project.drill("--cases whole,truncated").0;
    poison(&mut new);
    let mut old = new.clone();
    old["results"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|result| result["outcome"] = "passed".into());
    let project = project
        .file("new.json", new.to_string())
        .file("old.json", old.to_string());
    for format in [
        "--verbose",
        "--json",
        "--html -",
        "--junit -",
        "--sarif -",
        "--markdown -",
    ] {
        let text = project.run(&format!("report new.json {format}")).stdout;
        is_inert(&text);
        assert!(
            !text.starts_with('<') || !(text.contains("<script") || text.contains("]]>")),
            "{format}"
        );
    }
    for format in ["--verbose", "--json", "--markdown"] {
        is_inert(
            &project
                .run(&format!("compare old.json new.json {format}"))
                .stdout,
        );
    }
}

#[test]
fn a_hostile_file_name_stays_text_in_every_check() {
    let name = format!("secrets/{NASTY}.js");
    let project = Project::with_policy(SOUND_POLICY)
        .committed()
        .file(&name, "x")
        .file("../paths", format!("{name}\0"));
    for arguments in [
        "check gate --action commit --paths-from ../paths",
        "check risk --base main",
    ] {
        is_inert(&project.run(arguments).stdout);
        is_inert(&project.run(&format!("{arguments} --json")).stdout);
    }
    is_inert(&project.run(&format!("report '{name}'")).stderr);
}

#[test]
fn no_name_of_a_file_or_folder_is_run_by_a_shell() {
    let name = "a b;`echo x>>$STATE_FILE`$(echo x>>$STATE_FILE)'\"";
    let step = "run: 'sh ${{ github.workspace }}/tests/run.sh && test -d $GITHUB_WORKSPACE'";
    let mut project = Project::fixture("sound")
        .file(&format!("lib/{name}.sh"), "odd() { [ \"$1\" -gt 1 ]; }\n")
        .file(&format!("auth/{name}.js"), "")
        .file("gate.yaml", SOUND_POLICY)
        .file(".github/workflows/ci.yml", format!("jobs:\n  a:\n    steps:\n      - {{ name: Test, {step} }}\n"))
        .guardrails(
            "{ ci: { kind: ci-step, step: Test }, gate: { command: echo }, verifier: { command: sh tests/run.sh, scope: 'lib/a b*' },
               mine: { kind: command, command: echo, passFiles: true, fired: { exit: [1] }, claims: [auth-code] } }",
        );
    let renamed = project.beside(name);
    std::fs::rename(&project.root, &renamed).unwrap();
    project.root = renamed;
    let marker = project.beside("state/ran").display().to_string();
    let project = project.env("STATE_FILE", marker);
    let report = project.drill("");
    report.has("ci.benign", "passed", "");
    assert!(
        report.mutants()[0]["file"].as_str().unwrap().contains(name)
            && project.state("ran").is_empty()
    );
}

#[test]
fn a_key_that_a_command_prints_or_is_given_reaches_no_report_or_cache() {
    const KEY: &str = "sk-planted-0123456789";
    // The padding makes the key straddle the place where a long line is cut.
    let leak = r#"printf '%190s%s\n' 'key ' "$OPENAI_API_KEY" >&2; exit 1"#;
    let hook =
        r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "sh leak.sh"}]}]}}"#;
    let project = Project::with_policy(SOUND_POLICY)
        .file("leak.sh", leak)
        .file(".claude/settings.json", hook)
        .guardrails(
            "{ gate: { command: sh leak.sh }, risk: { command: sh leak.sh }, agent-hooks: { claims: [force-push] } }",
        )
        .committed()
        .env("OPENAI_API_KEY", KEY);
    let run = project.run(&format!(
        "--json --cases whole --record --html r.html --verifier-cmd 'KEY={KEY} sh leak.sh'"
    ));
    let kept = run.stdout
        + &run.stderr
        + &project.sh("cat r.html loop-drill.json; find ../cache -type f -exec cat {} +");
    assert!(
        kept.contains("key [key]") && !kept.contains(&KEY[..8]),
        "{kept}"
    );
}
