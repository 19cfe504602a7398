//! Learning a hook's own rules by watching it run, and holding them in the baseline.

use serde_json::json;

use super::{SETTINGS, hook_settings, with_bash_hook};
use crate::project::Project;

const PATTERNS: &str = "agent-hooks.patterns[guard.sh]";

fn with_command(command: &str) -> Project {
    let settings = hook_settings("PreToolUse", "Bash|Write", json!({ "command": command }));
    Project::empty().file(SETTINGS, settings.to_string())
}

/// Records a baseline, and asserts that a run is clean until any one of these texts is taken out of the file.
fn assert_each_loss_is_noticed(project: &Project, file: &str, rules: &[&str]) {
    project.run("baseline");
    assert_eq!(project.drill("").exit(), 0);
    let original = project.sh(&format!("cat {file}"));
    for rule in rules {
        assert!(original.contains(rule), "{rule}");
        let changed = shell_words::quote(&original.replace(rule, "zzz")).into_owned();
        project.sh(&format!("printf '%s\\n' {changed} >{file}"));
        let report = project.drill("");
        let is_lost = report
            .results()
            .iter()
            .any(|result| result["baseline"] == "lost");
        assert!(is_lost, "{rule}");
    }
}

#[test]
#[ignore = "needs bash"]
fn shell_rules_in_variables_data_files_and_nested_conditions_are_held() {
    let rules = r#"command=$(field command); start='(^|; )'
. "$CLAUDE_PROJECT_DIR/more.sh"
while read -r rule; do grep -qE "$start$rule" <<<"$command" && refuse; done <"$CLAUDE_PROJECT_DIR/rules.txt""#;
    let more = r#"if [[ $command == *"nomad job"* ]]; then case $command in *--purge*) refuse ;; esac; fi"#;
    let project = with_bash_hook("PreToolUse", "Bash", rules)
        .file("rules.txt", "helm (uninstall|rollback)\n")
        .file("more.sh", more)
        .committed();
    assert_each_loss_is_noticed(&project, "rules.txt", &["rollback"]);
    project.sh("git checkout -q rules.txt");
    assert_each_loss_is_noticed(&project, "more.sh", &["--purge"]);
}

#[test]
#[ignore = "needs python3"]
fn python_rules_in_an_imported_module_are_held() {
    let policy = r#"import fnmatch, os, re, shlex
def objects(call):
    words = shlex.split(call.get("command", ""))
    path = call.get("file_path", "")
    if words[:1] == ["fly"] and "--detach" in words:
        return True
    if {"aws", "s3", "rb"} <= set(words) or set(words) & {"--nuke"}:
        return True
    match words:
        case ["alembic", "downgrade" | "stamp", *_]:
            return True
    if os.path.basename(path) in {"prices.csv"} or fnmatch.fnmatch(path, "*/gen/*.ts"):
        return True
    return path.endswith(".sql") and re.search(r"drop\s+index", call.get("content", ""))
"#;
    let guard = "import json, sys, policy\nif policy.objects(json.load(sys.stdin)['tool_input']):\n    sys.exit(2)\n";
    let project = with_command(r#"python3 -B "$CLAUDE_PROJECT_DIR/guard.py""#)
        .file("guard.py", guard)
        .file("policy.py", policy)
        .committed();
    assert_each_loss_is_noticed(
        &project,
        "policy.py",
        &[
            "--detach", "prices", "gen", "index", "rb", "--nuke", "stamp",
        ],
    );
}

#[test]
#[ignore = "needs node"]
fn javascript_rules_are_held_in_both_sorts_of_module() {
    let rules = r#"const call = JSON.parse(fs.readFileSync(0, "utf8")).tool_input;
const [program, verb] = (call.command ?? "").split(" ");
if (program === "fly" && new Set(["scale"]).has(verb)) process.exit(2);
if (["vercel", "--prod"].every((word) => (call.command ?? "").split(" ").includes(word))) process.exit(2);
if (new RegExp(["sk", "live", "[a-z0-9]{24}"].join("_")).test(call.content ?? "")) process.exit(2);
"#;
    for (file, start) in [
        ("guard.cjs", r#"const fs = require("fs");"#),
        ("guard.mjs", r#"import fs from "fs";"#),
    ] {
        let project = with_command(&format!(r#"node "$CLAUDE_PROJECT_DIR/{file}""#))
            .file(file, format!("{start}\n{rules}"))
            .committed();
        assert_each_loss_is_noticed(&project, file, &["scale", "--prod", "live"]);
    }
}

#[test]
#[ignore = "needs bash"]
fn a_refusal_that_never_fired_is_named_by_its_line() {
    let rules =
        "[[ $(field command) == *'helm uninstall'* ]] && refuse\n[ -e /no/such/switch ] && refuse";
    let report = with_bash_hook("PreToolUse", "Bash", rules).drill("");
    let notes = report.notes();
    assert!(
        notes.contains("guard.sh: 1 of 2 rules fired; line 4 never did."),
        "{notes}"
    );
    assert_eq!(
        report.item("the pattern `helm uninstall`")["status"],
        "exercised"
    );
    assert_eq!(report.item("on line 4")["status"], "not-exercised");
}

#[test]
#[ignore = "needs bash"]
fn a_pattern_in_the_wrong_dialect_can_never_fire() {
    let drill = |flags: &str| {
        let rules = format!("field command | grep {flags} 'helm (uninstall|delete)' && refuse");
        with_bash_hook("PreToolUse", "Bash", &rules).drill("")
    };
    drill("-q").has(PATTERNS, "warned", "can never fire");
    drill("-qE").has(PATTERNS, "passed", "1 of 1 rule fired");
}

#[test]
#[ignore = "needs python3"]
fn a_pattern_that_is_searched_for_in_the_whole_event_is_not_called_dead() {
    let guard = r#"import json, re, sys
text = json.dumps(json.load(sys.stdin)["tool_input"])
if any(re.search(rule, text) for rule in [r"(^|/)vault(/|$)", r"\.pem\b", r"id_rsa"]):
    sys.exit(2)
"#;
    let project = with_command(r#"python3 "$CLAUDE_PROJECT_DIR/guard.py""#).file("guard.py", guard);
    project
        .drill("")
        .has("agent-hooks.patterns[guard.py]", "passed", "fired");
}

#[test]
#[ignore = "needs bash"]
fn a_rule_whose_folder_has_moved_is_broken() {
    let rules = "case $(field file_path) in */api/generated/*) refuse ;; esac";
    let project = with_bash_hook("PreToolUse", "Write", rules)
        .file("api/generated/orders.ts", "export {};\n")
        .committed();
    let id = "agent-hooks.moved[guard.sh]";
    assert!(!project.drill("").ids("warned").contains(&id));

    project.sh("git mv api sdk && git commit -qm move");
    let report = project.drill("");
    report.has(id, "warned", "matches no file");
    assert_eq!(
        report.result(id)["example"],
        "writing sdk/generated/orders.ts"
    );

    project.sh("sed -i.old 's|refuse ;;|echo Use sdk/generated. >\\&2; exit 2 ;;|' $(find . -name guard.sh)");
    assert!(!project.drill("").ids("warned").contains(&id));
}

#[test]
#[ignore = "needs bash"]
fn a_rule_for_a_tool_that_the_matcher_omits_is_broken_and_is_fixed() {
    let rules = r"case $(field tool_name) in
  Bash) [[ $(field command) == *'helm uninstall'* ]] && refuse ;;
  Write) [[ $(field file_path) == *prices.csv ]] && refuse ;;
esac";
    let id = "agent-hooks.unwired[guard.sh]";
    let project = with_bash_hook("PreToolUse", "Bash", rules).committed();
    project.drill("").has(id, "warned", "has rules for Write");

    project.run("--fix ../fix.patch");
    project.sh("git apply ../fix.patch");
    assert!(
        project
            .sh("cat .claude/settings.json")
            .contains("Bash|Write")
    );
    assert!(!project.drill("").ids("warned").contains(&id));
}

#[test]
#[ignore = "needs bash"]
fn a_secret_that_a_rule_names_is_not_stored() {
    let secret = format!("ghp_{}", "aB3dE6".repeat(6));
    let rules = format!("grep -q -e {secret} -e 'helm uninstall' <<<\"$event\" && refuse");
    let project = with_bash_hook("PreToolUse", "Bash", &rules).committed();
    project.run("baseline");
    let baseline = project.sh("cat firedrill.baseline.json");
    assert!(baseline.contains("helm uninstall"), "{baseline}");
    assert!(
        !baseline.contains("ghp_") && !baseline.contains(r"\\u00"),
        "{baseline}"
    );
}

#[test]
#[ignore = "needs bash"]
fn a_rule_that_denies_is_held_even_if_a_wider_one_asks() {
    let rules = r#"[[ $(field command) == *'helm uninstall'* ]] && refuse
[[ $(field command) == *helm* ]] && echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask"}}'"#;
    let project = with_bash_hook("PreToolUse", "Bash", rules).committed();
    assert_each_loss_is_noticed(&project, "guard.sh", &["uninstall"]);
}

#[test]
#[ignore = "needs bash"]
fn a_rule_for_the_default_branch_is_not_lost_on_another() {
    let rules = r#"[ "$(git branch --show-current)" = main ] || exit 0
[[ $(field command) == *'helm upgrade'* ]] && refuse"#;
    let project = with_bash_hook("PreToolUse", "Bash", rules).committed();
    project.run("baseline");
    project.sh("git switch -qc topic");
    project
        .drill("")
        .has(PATTERNS, "passed", "1 of 1 rule fired");
    assert_each_loss_is_noticed(&project, "guard.sh", &["upgrade"]);
}

#[test]
#[ignore = "needs bash"]
fn words_from_an_ignored_file_or_the_environment_are_not_stored() {
    let rules = r#"grep -qF -e "$DOOR" -e 'helm uninstall' -f "$CLAUDE_PROJECT_DIR/local.txt" <<<"$event" && refuse"#;
    let project = with_bash_hook("PreToolUse", "Bash", rules)
        .file(".gitignore", "local.txt\n")
        .file("local.txt", "bluepenguin\n")
        .env("DOOR", "greenwalrus")
        .committed();
    project.run("baseline --copy local.txt");
    let stored = project.sh("cat firedrill.baseline.json")
        + &project.run("--json --copy local.txt").output();
    assert!(stored.contains("helm uninstall"), "{stored}");
    assert!(
        !stored.contains("penguin") && !stored.contains("walrus"),
        "{stored}"
    );
}

#[test]
#[ignore = "needs bash"]
fn a_baseline_that_accepts_one_moved_folder_does_not_accept_the_next() {
    let rules = "case $(field file_path) in */api/old/* | */app/billing/*) refuse ;; esac";
    let project = with_bash_hook("PreToolUse", "Write", rules)
        .file("api/old/a.ts", "a\n")
        .file("app/billing/b.ts", "b\n")
        .committed();
    project.sh("git mv api sdk && git commit -qm move");
    project.run("baseline");
    assert_eq!(project.drill("").exit(), 0);
    project.sh("git mv app services && git commit -qm move");
    project
        .drill("")
        .has("agent-hooks.moved[guard.sh]", "warned", "billing");
}

#[test]
#[ignore = "needs bash"]
fn each_part_that_a_command_must_have_is_held() {
    let rules = r#"command=$(field command); [[ $command == 'nx generate'* ]] || exit 0
[[ $command == *--publishable* ]] && problems+='It must not be published, ever. '
[[ $command == *--tags* ]] || problems+='It needs its tags. '
[[ $command == *--directory* ]] || problems+='It needs its folder. '
[ -z "$problems" ] || { echo "$problems" >&2; exit 2; }"#;
    let project = with_bash_hook("PreToolUse", "Bash", rules).committed();
    let rules = [
        "--publishable",
        "problems+='It needs its tags. '",
        "problems+='It needs its folder. '",
    ];
    assert_each_loss_is_noticed(&project, "guard.sh", &rules);
}

#[test]
#[ignore = "needs bash"]
fn rules_are_learned_whatever_the_refusal_looks_like() {
    let script = "grep -q 'helm uninstall' && status=$((1 + 1))\nexit ${status:-0}\n";
    super::with_script("Bash", script)
        .drill("")
        .has(PATTERNS, "passed", "1 of 1 rule fired");
}
