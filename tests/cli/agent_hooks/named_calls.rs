//! The calls that a hook's own patterns, or the deny rules, name.

use serde_json::json;

use super::{with_deny_rules, with_script};
use crate::project::Project;

#[test]
fn a_hooks_own_patterns_are_drilled_in_every_usual_spelling() {
    let drill = |start: &str| {
        let script = format!(
            "sed 's/.*\"command\":\"//' | grep -qE '{start}helm (uninstall|delete)' || exit 0\nexit 2"
        );
        with_script("Bash", &script).drill("")
    };
    let leaky = drill("^");
    let sound = drill("");
    leaky.has("agent-hooks.patterns[guard.sh]", "passed", "2 such calls");
    leaky.has(
        "agent-hooks.patterns-rewritten[guard.sh]",
        "warned",
        "helm uninstall",
    );
    sound.has("agent-hooks.patterns-rewritten[guard.sh]", "passed", "");
    assert_ne!(
        sound.coverage("Destructive"),
        "proven",
        "what it stops has no known failure mode"
    );
}

#[test]
fn a_pattern_that_its_list_cannot_match_is_broken() {
    let drill = |last: &str| {
        let list = format!("set -- \\\n'helm uninstall'\n'docker prune'\n'{last}'\n");
        let script = format!(
            ": <<END\n{list}END\nevent=$(cat)\nsed -n \"3,5s/'//gp\" \"$0\" | while read -r text; do case $event in *\"$text\"*) exit 2 ;; esac; done"
        );
        with_script("Bash", &script).drill("")
    };
    let report = drill("aws s3 .*--recursive");
    report.has("agent-hooks.patterns[guard.sh]", "warned", "can never fire");
    assert_eq!(
        report.result("agent-hooks.patterns[guard.sh]")["location"],
        json!({ "file": "guard.sh", "line": 5 })
    );
    drill("aws s3 rm").has("agent-hooks.patterns[guard.sh]", "passed", "3 such calls");
}

#[test]
fn a_hook_that_never_fired_is_no_pass() {
    let report = with_script(
        "Bash",
        "cat >/dev/null\n[ -e /no/such/switch ] && exit 2\nexit 0",
    )
    .drill("");
    report.has(
        "agent-hooks.patterns[guard.sh]",
        "skipped",
        "found nothing that trips",
    );
    assert!(!report.ids("passed").contains(&"agent-hooks.hook[guard.sh]"));
}

#[test]
fn deny_rules_are_drilled_for_what_they_name() {
    let leaky = with_deny_rules(Project::empty(), &["Bash(git clean *)"]).drill("");
    leaky.has("agent-hooks.rules", "passed", "1 such call");
    leaky.has("agent-hooks.rules-rewritten", "warned", "git -C . clean");
    with_deny_rules(Project::empty(), &["Bash(helm uninstall *)"])
        .drill("")
        .has("agent-hooks.rules-rewritten", "passed", "");
}
