//! Hostile file names and command output are shown as plain text: no terminal, browser, CI runner or
//! shell acts on them. API keys reach no report.

use serde_json::Value;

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

/// Markup for HTML, XML and Markdown, control codes for a terminal, and commands for CI runners.
const HOSTILE_TEXT: &str = "<script>]]>|`@all`\x1b[2J\u{9b}\u{202e}##[group]\n::error::x";

/// The keys in a report whose values may be any text.
const FREE_TEXT_KEYS: &str = "id name guardrail stimulus expected actual detail fix file before after operator notes commit command reply judge";

/// Checks that `text` shows [`HOSTILE_TEXT`] in a form that no terminal or CI runner would act on.
#[track_caller]
fn assert_inert(text: &str) {
    assert!(text.contains("script"), "{text}");
    assert!(!text.contains(['\x1b', '\u{9b}', '\u{202e}']), "{text}");
    assert!(!text.contains("##["), "{text}");
    assert!(
        !text.lines().any(|line| line.trim_start().starts_with("::")),
        "{text}"
    );
}

/// Appends [`HOSTILE_TEXT`] to every free text in a report, at any depth.
fn append_hostile_text(value: &mut Value) {
    match value {
        Value::String(text) => *text += HOSTILE_TEXT,
        Value::Array(items) => {
            for item in items {
                append_hostile_text(item);
            }
        }
        Value::Object(fields) => {
            for (key, value) in fields {
                let is_free_text = FREE_TEXT_KEYS.split(' ').any(|free| free == key);
                let holds_objects = value.is_object() || value[0].is_object();
                if is_free_text || holds_objects {
                    append_hostile_text(value);
                }
            }
        }
        _ => {}
    }
}

#[test]
fn every_field_stays_text_in_every_format() {
    let project = Project::fixture("demo/before");
    project.sh(r#"echo '  risk: { command: "echo Verdict: LOW" }' >>firedrill.yaml"#);
    let mut new = project.drill("--cases whole,truncated").0;
    append_hostile_text(&mut new);
    // Every drill passed in the old report, so that `compare` has regressions to show.
    let mut old = new.clone();
    for result in old["results"].as_array_mut().unwrap() {
        result["outcome"] = "passed".into();
    }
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
        assert_inert(&text);
        let is_html_or_xml = text.starts_with('<');
        if is_html_or_xml {
            assert!(!text.contains("<script"), "{format}");
            assert!(!text.contains("]]>"), "{format}");
        }
    }
    for format in ["--verbose", "--json", "--markdown"] {
        assert_inert(
            &project
                .run(&format!("compare old.json new.json {format}"))
                .stdout,
        );
    }
}

#[test]
fn a_hostile_file_name_stays_text_in_every_check() {
    let name = format!("secrets/{HOSTILE_TEXT}.js");
    let project = Project::with_policy(SOUND_POLICY)
        .committed()
        .file(&name, "x")
        .file("../paths", format!("{name}\0"));
    for arguments in [
        "check gate --action commit --paths-from ../paths",
        "check risk --base main",
    ] {
        assert_inert(&project.run(arguments).stdout);
        assert_inert(&project.run(&format!("{arguments} --json")).stdout);
    }
    assert_inert(&project.run(&format!("report '{name}'")).stderr);
}

#[test]
fn no_name_of_a_file_or_folder_is_run_by_a_shell() {
    // A shell that ran this name would write to the marker file.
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
    assert!(report.mutants()[0]["file"].as_str().unwrap().contains(name));
    assert!(project.state("ran").is_empty());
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
    assert!(kept.contains("key [key]"), "{kept}");
    assert!(!kept.contains(&KEY[..8]), "{kept}");
}
