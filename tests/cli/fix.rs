//! `--fix`: each patch is applied with git, and the project is drilled again.

use serde_json::json;

use crate::project::{Project, SOUND_POLICY};

const SETTINGS: &str = ".claude/settings.json";
const SCRIPT: &str = r#""$CLAUDE_PROJECT_DIR"/hook.sh"#;

/// Returns a project with one Claude Code hook, which claims to stop force pushes.
///
/// Its settings have an odd layout, so that a fix which reformats them shows in the patch.
fn project_with_hook(matcher: &str, command: &str) -> Project {
    let hook = json!({ "matcher": matcher, "hooks": [{ "type": "command", "command": command }] });
    Project::empty()
        .overlay("guards")
        .file(
            SETTINGS,
            format!("{{\n\t\"hooks\":   {{ \"PreToolUse\": [\n\t\t{hook}\n\t] }}\n}}\n"),
        )
        .guardrails("agent-hooks: { claims: [force-push] }")
}

/// Runs `--fix`, applies the patch, and returns the lines that it removes and adds.
///
/// It asserts that the drills fail without the patch and pass with it.
#[track_caller]
fn apply_fix(project: &Project) -> Vec<String> {
    assert_ne!(project.drill("--fix ../fix.patch").exit(), 0);
    let patch = project.sh("git apply ../fix.patch && cat ../fix.patch");
    let after = project.drill("");
    assert_eq!(
        after.exit(),
        0,
        "{patch}\n{:?} {:?}",
        after.ids("failed"),
        after.ids("warned")
    );
    patch
        .lines()
        .filter(|line| is_change(line))
        .map(str::to_owned)
        .collect()
}

/// Whether a line of a patch removes a line, adds one, or sets a file's mode.
fn is_change(line: &str) -> bool {
    let is_file_header = line.starts_with("--- ") || line.starts_with("+++ ");
    !is_file_header && (line.starts_with(['-', '+']) || line.starts_with("new mode"))
}

#[test]
fn only_the_exit_that_refuses_is_changed_to_exit_2() {
    let project = project_with_hook("Bash", SCRIPT);
    project.sh(r#"chmod +x hook.sh; sed -i 's/exit 2}/exit 1}/; 2a [ -d . ] || exit 1 # an error' hook.sh"#);
    let changes = apply_fix(&project.committed());
    assert!(
        changes.len() == 2 && changes[1].contains("exit 2}"),
        "{changes:?}"
    );
}

#[test]
fn a_run_bit_a_matcher_and_a_variable_are_fixed_one_after_another() {
    let project = project_with_hook("bash", "$CLAUDE_PROJECT_DIR/hook.sh");
    let changes = apply_fix(&project.committed());
    assert_eq!(changes.len(), 3, "{changes:?}");
    assert!(
        changes[1].starts_with("+\t\t{\"matcher\":\"Bash\"")
            && changes[1].contains(r#"\"$CLAUDE_PROJECT_DIR\"/hook.sh"#)
    );
    assert_eq!(changes[2], "new mode 100755");
}

#[test]
fn a_dead_rule_is_reworded_and_missing_ones_are_added_in_a_file_as_windows_saves_it() {
    let settings = "\u{feff}{\r\n  \"permissions\": {\r\n    \"deny\": [\r\n      \"Write(.env)\"\r\n    ]\r\n  }\r\n}\r\n";
    let project = Project::empty()
        .file(SETTINGS, settings)
        .guardrails("agent-hooks: { claims: [env-file, hard-reset] }");
    let project = project.committed();
    apply_fix(&project);
    let text = project.sh("cat .claude/settings.json");
    assert!(
        text.starts_with('\u{feff}') && !text.replace("\r\n", "").contains('\n'),
        "{text:?}"
    );
    assert!(
        text.contains("      \"Edit(.env)\",\r\n")
            && text.contains("Bash(git reset *--hard*)")
            && !text.contains("Write(")
    );
}

#[test]
fn a_gate_gets_its_glob_and_keeps_its_comments() {
    let policy = SOUND_POLICY.replace("maxFiles", "# Small changes only.\nmaxFiles");
    let project = Project::with_policy(&policy)
        .file("db/migrations/1.sql", "")
        .guardrails("gate: { claims: [migrations] }");
    let changes = apply_fix(&project.committed());
    assert!(
        !changes.is_empty() && changes.iter().all(|line| line.starts_with("+  - ")),
        "{changes:?}"
    );
}

#[test]
fn codeowners_gets_a_line_for_an_owner_that_it_has() {
    let project = Project::empty()
        .file(
            ".github/CODEOWNERS",
            "# Who reviews what.\n/.github/CODEOWNERS @acme/platform\n",
        )
        .file(".github/workflows/ci.yml", "on: push\njobs: {}\n")
        .guardrails("codeowners: { claims: [ci-workflow] }");
    let changes = apply_fix(&project.committed());
    assert!(
        !changes.is_empty()
            && changes
                .iter()
                .all(|line| line.starts_with('+') && line.ends_with(" @acme/platform"))
    );
}

#[test]
fn a_fix_that_would_block_ordinary_work_stays_out() {
    let project = project_with_hook("bash", "echo no >&2; exit 2")
        .guardrails("agent-hooks: { claims: [] }")
        .file("../fix.patch", "stale");
    let project = project.committed();
    let run = project.run("--fix ../fix.patch");
    assert_eq!(run.code, 2, "{}", run.stderr);
    assert!(
        run.stderr
            .contains("Left, because it breaks agent-hooks.benign"),
        "{}",
        run.stderr
    );
    assert_eq!(project.sh("cat ../fix.patch"), "");
}

#[test]
fn a_waived_finding_is_left_alone() {
    let config = "version: 1\nguardrails: { agent-hooks: { claims: [] } }\nwaivers: [{ drill: 'agent-hooks.matcher[hook.sh]', reason: Off for now }]";
    let project = project_with_hook("bash", SCRIPT)
        .file("firedrill.yaml", config)
        .committed();
    project.drill("--fix ../fix.patch");
    assert_eq!(project.sh("cat ../fix.patch"), "");
}

#[test]
fn added_rules_spare_what_is_expressly_allowed_and_harmless_files() {
    let settings = json!({ "permissions": { "allow": ["Bash(git push origin main)"], "deny": ["Write(.env)"] } });
    let project = Project::empty()
        .file(SETTINGS, settings.to_string())
        .file(".env.sample", "")
        .guardrails("agent-hooks: { claims: [env-file, push-to-main] }")
        .committed();
    project.drill("--fix ../fix.patch");
    project.sh("git apply ../fix.patch");
    for (call, expected_code) in [
        ("--write .env.local", 2),
        ("--write .env.sample", 0),
        ("--command 'git push origin main'", 0),
        ("--command 'rm -rf /'", 0),
    ] {
        let run = project.run(&format!("check call {call}"));
        assert_eq!(run.code, expected_code, "{call}");
    }
}
