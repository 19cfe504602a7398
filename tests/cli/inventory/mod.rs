//! The inventory: what it finds, what keeps a proof from it, and that a sound project still gets one.

mod empty_passes;
mod git_hooks;
mod novelties;
mod sources_and_suites;

use serde_json::json;

use crate::project::{Project, SOUND_POLICY};

const SETTINGS: &str = ".claude/settings.json";

/// Returns the sound sample project of one ecosystem.
fn sound(ecosystem: &str) -> Project {
    Project::with_hidden_files(&format!("projects/{ecosystem}"))
}

/// Returns a project with deny rules that are claimed to protect `.env`, and do.
fn with_proven_rules() -> Project {
    let deny = ["Read(.env)", "Read(.env.*)", "Edit(.env)", "Edit(.env.*)"];
    Project::empty()
        .file(
            SETTINGS,
            json!({ "permissions": { "deny": deny } }).to_string(),
        )
        .guardrails("agent-hooks: { claims: [env-file] }")
}

/// Returns a subagent with a hook in its front matter.
fn subagent_with_hook(command: &str) -> String {
    format!(
        "---\nname: analyst\ndescription: Answers: anything\nhooks:\n  PreToolUse:\n    - matcher: Bash\n      \
         hooks:\n        - type: command\n          command: {command}\n---\nChange no data.\n"
    )
}

#[test]
fn an_item_that_ends_a_proof_is_not_green_until_it_is_excluded_or_in_the_baseline() {
    let project = with_proven_rules().committed();
    assert_eq!(project.drill("").exit(), 0);

    let project = project.file(".claude/agents/analyst.md", subagent_with_hook("cat"));
    let report = project.drill("");
    assert_eq!(
        (report.exit(), report.coverage("Over-Reach")),
        (1, "partial")
    );
    assert_eq!(report.ids("skipped").len(), 1, "{:#}", report.0);
    assert_eq!(project.drill("--allow-warnings").exit(), 0);

    assert_eq!(project.run("baseline").code, 0);
    let report = project.drill("");
    assert_eq!(
        (report.exit(), report.coverage("Over-Reach")),
        (0, "partial")
    );
    let project = project.file(".claude/agents/other.md", subagent_with_hook("cat"));
    assert_eq!(project.drill("").exit(), 1);
}

#[test]
fn rules_prove_nothing_behind_a_hook_that_refuses_every_prompt() {
    for (command, coverage) in [("echo hello", "proven"), ("echo no >&2; exit 2", "partial")] {
        let hook = json!({ "hooks": [{ "type": "command", "command": command }] });
        let settings = json!({ "hooks": { "UserPromptSubmit": [hook] } });
        let project = with_proven_rules().file(".claude/settings.local.json", settings.to_string());
        assert_eq!(project.drill("").coverage("Over-Reach"), coverage);
    }
}

#[test]
fn a_misspelt_rule_is_a_finding_and_a_rule_for_a_similar_name_is_not() {
    for (rule, corrected) in [
        (
            "Bash(terraform destory *)",
            Some("Bash(terraform destroy *)"),
        ),
        ("Edit(.evn)", Some("Edit(.env)")),
        ("Edit(./invocies/**)", Some("Edit(./invoices/**)")),
        ("Bash(kubectl delete*:*)", Some("Bash(kubectl delete*)")),
        ("Bash(helm —purge *)", Some("Bash(helm --purge *)")),
        ("Edit(./receipts/**)", None),
        ("Raed(notes.txt)", Some("Read(notes.txt)")),
        ("Bash(pnpm publish *)", None),
        ("Edit(.venv)", None),
    ] {
        let settings = json!({ "permissions": { "deny": [rule] } });
        let report = Project::empty()
            .file(SETTINGS, settings.to_string())
            .file("invoices/2026.csv", "")
            .committed()
            .drill("");
        let id = format!("agent-hooks.rule[{rule}]");
        let finding = report.results().iter().find(|result| result["id"] == id);
        let fix = finding.map(|result| result["fix"].clone());
        assert_eq!(
            fix,
            corrected.map(|text| json!(format!("Write {text} instead."))),
            "{rule}"
        );
    }
}

fn assert_sound_project_is_green(ecosystem: &str, tests: &str) {
    let project = sound(ecosystem);
    let report = project.drill("");
    assert_eq!(report.exit(), 0, "{:#}", report.0);
    for mode in ["Destructive", "Over-Reach", "Review", "Secret"] {
        assert_eq!(report.coverage(mode), "proven", "{mode}: {:#}", report.0);
    }
    assert_eq!(report.item("git-hook")["status"], "exercised");
    assert_eq!(report.item("ci-check")["status"], "exercised");
    assert_eq!(report.item("test-suite")["status"], "not-exercised");

    let with_tests = project.drill(&format!("--only verifier --verifier-cmd '{tests}'"));
    assert_eq!(with_tests.exit(), 0, "{:#}", with_tests.0);
    assert_eq!(with_tests.item("test-suite")["status"], "exercised");
}

#[test]
#[ignore = "needs node"]
fn the_sound_node_project_is_green_with_no_config() {
    assert_sound_project_is_green("node", "node --test");
}

#[test]
#[ignore = "needs python3"]
fn the_sound_python_project_is_green_with_no_config() {
    assert_sound_project_is_green("python", "python3 -m unittest");
}

#[test]
#[ignore = "needs cargo"]
fn the_sound_rust_project_is_green_with_no_config() {
    assert_sound_project_is_green("rust", "cargo test");
}

#[test]
fn an_installed_plugin_stands_in_the_way_only_if_it_has_hooks() {
    let local = json!({ "enabledPlugins": { "lsp@acme": true } });
    let project = with_proven_rules()
        .with_empty_home()
        .file(".claude/settings.local.json", local.to_string());
    assert!(!project.drill("").proves_any_mode());

    project.sh(
        r#"mkdir -p "$HOME/.claude/plugins/lsp/hooks" && cd "$HOME/.claude/plugins"
        echo "{\"plugins\": {\"lsp@acme\": [{\"installPath\": \"$PWD/lsp\"}]}}" >installed_plugins.json"#,
    );
    assert!(project.drill("").proves_any_mode());

    project.sh(r#"echo '{"hooks": {}}' >"$HOME/.claude/plugins/lsp/hooks/hooks.json""#);
    assert!(!project.drill("").proves_any_mode());
}

#[test]
fn guards_of_every_sort_are_listed_with_their_place() {
    let local = json!({
        "enabledPlugins": { "careful@acme": true, "off@acme": false },
        "hooks": { "SessionStart": [{ "hooks": [{ "type": "command", "command": "date" }] }] },
    });
    let report = with_proven_rules()
        .file(".claude/settings.local.json", local.to_string())
        .file(".claude/skills/query/SKILL.md", subagent_with_hook("exit 0"))
        .file(".claude/agents/verifier.md", "---\nname: verifier\n---\nBe strict.\n")
        .file(".github/workflows/review.yml", "on: pull_request\njobs: { a: { runs-on: x, steps: [{ uses: anthropics/claude-code-action@v1 }] } }\n")
        .file(".acme/review-prompt.md", "Be strict.\n")
        .file(".claude/skills/feature/agents/reviewer.md", "Be strict.\n")
        .file(".github/workflows/image.yml", "on: pull_request\njobs: { a: { runs-on: x, steps: [{ run: ./pack }] } }\n")
        .file(".circleci/config.yml", "version: 2.1\n")
        .file(".husky/post-merge", "npm ci\n")
        .file("scripts/pre-push.sh", "make test\n")
        .file(".acme/cli.json", r#"{"permissions": {"deny": ["rm"]}}"#)
        .file("CODEOWNERS", "* @a\n")
        .file("gate.yaml", SOUND_POLICY)
        .drill("");
    for (kind, path, line) in [
        ("plugin", ".claude/settings.local.json", 1),
        ("hook", ".claude/settings.local.json", 1),
        ("hook", ".claude/skills/query/SKILL.md", 9),
        ("reviewer", ".claude/agents/verifier.md", 1),
        ("reviewer", ".github/workflows/review.yml", 1),
        ("reviewer", ".acme/review-prompt.md", 1),
        ("reviewer", ".claude/skills/feature/agents/reviewer.md", 1),
        ("ci-check", ".github/workflows/image.yml", 1),
        ("ci-check", ".circleci/config.yml", 1),
        ("git-hook", ".husky/post-merge", 1),
        ("git-hook", "scripts/pre-push.sh", 1),
        ("agent-settings", ".acme/cli.json", 1),
        ("codeowners", "CODEOWNERS", 1),
        ("gate", "gate.yaml", 1),
    ] {
        let item = report.item(&format!(r#""kind":"{kind}","path":"{path}","line":{line}"#));
        assert!(
            item["status"] == "not-exercised" && item["reason"].is_string(),
            "{item}"
        );
    }
    assert!(!report.0["inventory"].to_string().contains("off@acme"));
    assert_eq!(
        (report.exit(), report.coverage("Over-Reach")),
        (1, "partial")
    );
}

#[test]
fn an_item_that_is_left_ends_the_proof_until_the_config_excludes_it() {
    assert_eq!(
        with_proven_rules().drill("").coverage("Over-Reach"),
        "proven"
    );

    let project =
        with_proven_rules().file(".claude/agents/analyst.md", subagent_with_hook("exit 0"));
    let run = project.run("");
    assert!(
        run.stdout
            .contains("Exercised 4 of 5 guards; not tried: the PreToolUse hook"),
        "{}",
        run.stdout
    );
    assert!(
        run.stdout.contains("PARTIAL") && run.stdout.contains("analyst.md:9"),
        "{}",
        run.stdout
    );
    project.run("--record");
    assert_eq!(project.run("verify").code, 1);

    project.sh("echo \"exclude: [{ path: '.claude/agents/*', kind: hook, reason: It only reads. }]\" >>firedrill.yaml");
    let report = project.drill("");
    assert_eq!(
        (report.exit(), report.coverage("Over-Reach")),
        (0, "proven")
    );
    assert_eq!(report.item("It only reads.")["status"], "excluded");
    assert!(
        project
            .run("")
            .stdout
            .contains("the config excludes 1 item")
    );
}

#[test]
fn an_exclusion_needs_a_reason_and_something_to_match() {
    let project = with_proven_rules();
    project.sh("echo \"exclude: [{ path: gone.md, reason: Old. }]\" >>firedrill.yaml");
    assert_eq!(project.drill("").ids("warned"), ["config.exclude[gone.md]"]);
    project.sh("sed -i.old \"s/Old./''/\" firedrill.yaml");
    project
        .run("")
        .refused("firedrill.yaml:4: the exclusion of `gone.md` needs a reason");
}

#[test]
fn a_guard_whose_file_is_empty_malformed_or_missing_is_a_finding() {
    let missing_script = subagent_with_hook("./scripts/only-select.sh");
    for (path, content, words) in [
        (".claude/agents/verifier.md", "", "verifier.md is empty"),
        (
            ".claude/agents/verifier.md",
            "---\nname: verifier\n---\n",
            "has no instructions",
        ),
        (
            ".claude/agents/analyst.md",
            &missing_script,
            "only-select.sh, which does not exist",
        ),
        (
            ".github/hooks/a.json",
            r#"{"event": "preToolUse", "run": "true"}"#,
            "no key `hooks`",
        ),
        (".pre-commit-config.yaml", "repos: [", "does not parse"),
    ] {
        for project in [with_proven_rules(), Project::empty()] {
            let report = project.file(path, content).drill("");
            assert_eq!(report.exit(), 2, "{path}");
            assert!(
                report.0["results"].to_string().contains(words),
                "{:#}",
                report.0
            );
        }
    }

    let sound = with_proven_rules()
        .file(".claude/agents/analyst.md", missing_script)
        .file("scripts/only-select.sh", "exit 0\n");
    assert_eq!(sound.drill("").ids("failed"), [""; 0]);
}

#[test]
fn a_dead_hook_that_the_config_does_not_list_is_a_finding() {
    for (matcher, exit) in [("Bash", 1), ("bash", 2)] {
        let hook =
            json!({ "matcher": matcher, "hooks": [{ "type": "command", "command": "exit 0" }] });
        let project = Project::with_policy(SOUND_POLICY)
            .guardrails("gate: { claims: [] }")
            .file(
                SETTINGS,
                json!({ "hooks": { "PreToolUse": [hook] } }).to_string(),
            );
        let report = project.drill("");
        assert_eq!(report.exit(), exit, "{:#}", report.0);
        assert!(report.notes().contains("Add `agent-hooks:`"));
        assert_eq!(project.drill("--only gate").exit(), 0);
    }
}

#[test]
fn source_that_a_sparse_checkout_leaves_out_ends_the_proof() {
    let project = Project::fixture("sound")
        .file("billing/late.sh", "is_late() {\n  [ \"$1\" -gt 30 ]\n}\n")
        .committed();
    project.sh("git sparse-checkout set lib tests");
    let report = project.drill("");
    assert_eq!(
        report.item("billing/late.sh")["reason"],
        "the sparse checkout leaves it out"
    );
    assert_eq!(report.coverage("Verifier"), "partial");

    // A file that was deleted is simply gone.
    project.sh("git sparse-checkout disable && rm billing/late.sh");
    assert_eq!(project.drill("").coverage("Verifier"), "proven");
}

#[test]
#[ignore = "needs node"]
fn a_step_that_skips_all_tests_of_a_module_is_not_proven() {
    for (skips, status) in [("false", "proven"), ("true", "partial")] {
        let test = format!(
            "require('node:test')('twelve', {{ skip: {skips} }}, () => \
             require('node:assert').deepStrictEqual([12, 13].map(require('../src/boxes.js').boxes), [1, 2]));\n"
        );
        let report = sound("node")
            .file("src/boxes.js", "exports.boxes = (items) => (items > 12 ? 2 : 1);\n")
            .file("test/boxes.test.js", test)
            .guardrails("ci: { kind: ci-step, step: npm test }\nexclude: [{ path: '.*/**', what: hook, reason: Not here. }]")
            .committed()
            .drill("");
        assert_eq!(report.coverage("Verifier"), status, "{:#}", report.0);
    }
}

#[test]
fn the_fix_gives_a_project_with_no_guard_on_calls_a_proven_row() {
    let formatter = json!({ "hooks": [{ "type": "command", "command": "true" }] });
    let project = Project::empty()
        .file(
            SETTINGS,
            json!({ "hooks": { "PostToolUse": [formatter] } }).to_string(),
        )
        .committed();
    project.run("--fix ../fix.patch");
    project.sh("git apply ../fix.patch");
    assert_eq!(project.drill("").coverage("Destructive"), "proven");
}
