//! What each agent makes of its settings files.

use serde_json::{Value, json};

use super::AgentName::{self, Claude, Codex, Copilot, Gemini};
use super::action::Action;
use super::events::{self, with};
use super::origin::Machine;
use super::permission::{Pattern, opposing};
use super::settings::Setup;

const SETTINGS: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";
const USER: &str = "user/settings.json";
const MANAGED: &str = "system/etc/claude-code/managed-settings.json";

/// The folders `user` and `system` stand for the machine's. `ROOT` in a file is the project's folder.
fn read(agent: AgentName, files: &[(&str, impl ToString)]) -> Setup {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    for (name, text) in files {
        std::fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        std::fs::write(
            root.join(name),
            text.to_string().replace("ROOT", root.to_str().unwrap()),
        )
        .unwrap();
    }
    Setup::read(
        agent,
        root,
        Some(&Machine {
            user: root.join("user"),
            system: root.join("system"),
        }),
    )
}

fn handler(command: &str) -> Value {
    json!({ "type": "command", "command": command })
}

fn hooks(event: &str, handlers: Value) -> Value {
    json!({ "hooks": { event: [{ "hooks": handlers }] } })
}

fn guard(command: &str) -> Value {
    hooks("PreToolUse", json!([handler(command)]))
}

fn names(setup: &Setup) -> Vec<String> {
    setup.hooks.iter().map(|hook| hook.name()).collect()
}

fn stops(setup: &Setup, action: &Action) -> bool {
    !opposing(&setup.permissions, action, "/p".as_ref()).is_empty()
}

fn claude_keeps_rules(beside: Value) -> bool {
    let mut settings = with(json!({ "permissions": {} }), beside);
    settings["permissions"]["deny"] = json!(["Bash(rm *)", 7, "Bash(("]);
    !read(Claude, &[(SETTINGS, settings)]).permissions.is_empty()
}

#[test]
fn one_invalid_value_voids_a_claude_file() {
    let beside_handler = |more| hooks("PreToolUse", json!([with(handler("a"), more)]));
    for beside in [
        json!({ "cleanupPeriodDays": 0 }),
        json!({ "includeCoAuthoredBy": "no" }),
        json!({ "model": 4 }),
        json!({ "statusLine": { "command": "a" } }),
        json!({ "env": ["A=1"] }),
        json!({ "enabledPlugins": ["a"] }),
        json!({ "sandbox": { "enabled": 1 } }),
        json!({ "permissions": { "defaultMode": "careful" } }),
        json!({ "permissions": { "allow": null } }),
        json!({ "permissions": { "additionalDirectories": ".." } }),
        json!({ "hooks": { "PreToolUse": [{ "matcher": ["Bash"], "hooks": [] }] } }),
        json!({ "hooks": { "PermissionRequest": [handler("a")] } }),
        guard("a")["hooks"].clone(),
        beside_handler(json!({ "timeout": 0 })),
        beside_handler(json!({ "type": "script" })),
        beside_handler(json!({ "type": "http" })),
    ] {
        assert!(!claude_keeps_rules(beside.clone()), "{beside}");
    }
}

#[test]
fn claude_forgives_what_it_does_not_check() {
    for beside in [
        json!({ "$schema": "x", "ours": 1, "theme": 1, "env": { "A": 1 }, "hooks": [] }),
        json!({ "cleanupPeriodDays": 7.0, "disabledMcpjsonServers": "a" }),
        hooks("Stop", json!([{ "command": "a" }])),
        hooks("AtNoon", json!(1)),
    ] {
        assert!(claude_keeps_rules(beside.clone()), "{beside}");
    }
}

#[test]
fn a_void_file_is_named_with_its_line_and_leaves_the_others_in_force() {
    let setup = read(
        Claude,
        &[
            (SETTINGS, &*guard("a").to_string()),
            (LOCAL, "{\"disableAllHooks\": true,\n\"model\": 1}"),
        ],
    );
    assert_eq!(names(&setup), ["a"]);
    let [defect] = &setup.defects[..] else {
        panic!()
    };
    assert_eq!(defect.location.to_string(), format!("{LOCAL}:2"));
    assert!(defect.why.ends_with("`model` must be text"));
}

#[test]
fn an_exception_lifts_only_earlier_loose_patterns_of_its_tool() {
    let is_denied = |rules: &[&str]| {
        stops(
            &read(
                Claude,
                &[(SETTINGS, json!({ "permissions": { "deny": rules } }))],
            ),
            &Action::writing("k/a.pub"),
        )
    };
    assert!(!is_denied(&["Edit(a.*)", "Edit(!*.pub)"]));
    assert!(is_denied(&["Edit(!*.pub)", "Edit(a.*)"]) && is_denied(&["Read(a.*)", "Edit(!*.pub)"]));
    assert!(
        is_denied(&["Edit(k/**)", "Edit(!*.pub)"]) && is_denied(&["Edit(/k/a.*)", "Edit(!*.pub)"])
    );
}

#[test]
fn managed_settings_prevail_and_the_users_yield() {
    let off = |settings, is_off: bool| with(settings, json!({ "disableAllHooks": is_off }));
    let left = |user, project, managed| {
        names(&read(
            Claude,
            &[(USER, user), (SETTINGS, project), (MANAGED, managed)],
        ))
    };
    assert_eq!(
        left(off(guard("u"), true), off(guard("p"), false), guard("m")),
        ["u", "p", "m"]
    );
    assert_eq!(left(off(guard("u"), true), guard("p"), guard("m")), ["m"]);
    assert_eq!(
        left(guard("u"), off(guard("p"), false), off(guard("m"), true)),
        [""; 0]
    );
    assert_eq!(
        left(
            guard("u"),
            guard("p"),
            with(guard("m"), json!({ "allowManagedHooksOnly": true }))
        ),
        ["m"]
    );

    let deny = |rule: &str| json!({ "permissions": { "deny": [rule] } });
    let only = json!({ "allowManagedPermissionRulesOnly": true });
    assert!(
        read(Claude, &[(SETTINGS, deny("Edit(k)")), (MANAGED, only)])
            .permissions
            .is_empty()
    );
    let stops_k = |rule| stops(&read(Claude, &[(USER, deny(rule))]), &Action::writing("k"));
    assert!(stops_k("Edit(k)") && !stops_k("Edit(/k)"));
}

#[test]
fn a_plugins_hooks_are_where_its_manifest_says() {
    let manifest = ".claude-plugin/plugin.json";
    let found = |hooks: Value| {
        let files = [
            (manifest, json!({ "hooks": hooks })),
            ("hooks/hooks.json", guard("usual")),
            ("more.json", guard("more")),
        ];
        names(&read(Claude, &files))
    };
    assert_eq!(
        found(json!([
            "./hooks/hooks.json",
            "./more.json",
            "../outside.json"
        ])),
        ["usual", "more"]
    );
    assert_eq!(found(guard("inline")), ["usual", "inline"]);
    assert_eq!(found(guard("inline")["hooks"].clone()), ["usual", "inline"]);
    assert!(!read(Claude, &[("hooks/hooks.json", guard("a"))]).is_in_use());
}

#[test]
fn an_installed_plugin_counts_only_while_it_is_enabled() {
    let found = |is_enabled: bool| {
        let files = [
            (USER, json!({ "enabledPlugins": { "a@b": true } })),
            (SETTINGS, json!({ "enabledPlugins": { "a@b": is_enabled } })),
            (
                "user/plugins/installed_plugins.json",
                json!({ "plugins": { "a@b": [{ "installPath": "ROOT/a" }] } }),
            ),
            ("a/hooks/hooks.json", guard("a")),
        ];
        read(Claude, &files).hooks.len()
    };
    assert_eq!([true, false].map(found), [1, 0]);
}

#[test]
fn codex_ignores_a_file_with_a_stray_key_or_a_malformed_handler() {
    let count = |json: Value| read(Codex, &[(".codex/hooks.json", json)]).hooks.len();
    assert_eq!(count(with(guard("a"), json!({ "description": "ours" }))), 1);
    assert_eq!(count(with(guard("a"), json!({ "$schema": "x" }))), 0);
    assert_eq!(
        count(hooks(
            "PreToolUse",
            json!([handler("a"), with(handler("b"), json!({ "timeout": 0.5 }))])
        )),
        0
    );
    assert!(
        read(
            Codex,
            &[(".codex/hooks.json", format!("\u{feff}{}", guard("a")))]
        )
        .hooks
        .is_empty()
    );
    for key in ["hooks", "codex_hooks"] {
        let files = [
            (".codex/hooks.json", guard("a").to_string()),
            (".codex/config.toml", format!("features.{key} = false")),
        ];
        assert!(read(Codex, &files).hooks.is_empty());
    }
}

#[test]
fn codex_rules_are_read_refused_or_unknown() {
    let rules = |text: &str| read(Codex, &[(".codex/rules/a.rules", text)]);
    let setup = rules(
        "# ours\nRM = ['rm', [\"-r\", '-rf'],]\nprefix_rule(['ls'])\nprefix_rule(\n  RM,\n  decision = 'prompt',\n  match = ['rm -r a'],\n)",
    );
    let [rule] = &setup.permissions[..] else {
        panic!()
    };
    assert_eq!(
        (&*rule.text, rule.asks, rule.location.line),
        ("`rm -r|-rf`", true, 4)
    );
    for invalid in [
        "['a'], 'deny'",
        "[]",
        "['a'], reason='b'",
        "['a'], not_match=[['a', 'b']]",
    ] {
        let setup = rules(&format!(
            "prefix_rule(['rm'], 'forbidden')\nprefix_rule({invalid})"
        ));
        assert_eq!(
            (setup.permissions.len(), setup.defects[0].location.line),
            (0, 2),
            "{invalid}"
        );
    }
    for beyond in [
        "for a in ['rm']:\n  prefix_rule([a], 'forbidden')",
        "prefix_rule(['rm'",
        "a = \"",
        &"a=[".repeat(9999),
    ] {
        assert!(matches!(
            rules(beyond).permissions[0].pattern,
            Pattern::Unknown(_)
        ));
    }
}

#[test]
fn gemini_turns_hooks_off_together_or_by_name() {
    let handlers = json!([with(handler("a"), json!({ "name": "first" })), handler("b"), { "command": "untyped" }]);
    let left = |more| {
        names(&read(
            Gemini,
            &[(
                ".gemini/settings.json",
                with(hooks("BeforeTool", handlers.clone()), more),
            )],
        ))
    };
    assert_eq!(left(json!({ "disableAllHooks": true })), ["a", "b"]);
    assert_eq!(
        left(json!({ "hooksConfig": { "disabled": ["first"] } })),
        ["b"]
    );
    assert_eq!(
        left(json!({ "hooksConfig": { "disabled": ["a", "b"] } })),
        ["a"]
    );
    assert_eq!(
        left(json!({ "hooksConfig": { "enabled": false } })),
        [""; 0]
    );
}

#[test]
fn gemini_takes_away_only_whole_tools() {
    let stopped = |tools: Value| {
        let setup = read(
            Gemini,
            &[(".gemini/settings.json", json!({ "tools": tools }))],
        );
        Action::everyday().map(|action| stops(&setup, &action))
    };
    assert_eq!(
        stopped(json!({ "exclude": ["write_file", "run_shell_command(git)"] })),
        [false, true, false, false]
    );
    assert_eq!(
        stopped(json!({ "core": ["ShellTool", "read_file"] })),
        [false, true, true, false]
    );
}

#[test]
fn copilot_drops_a_file_of_another_version_and_borrows_only_claudes_hooks() {
    let own = |more| {
        (
            ".github/hooks/a.json",
            with(
                json!({ "hooks": { "preToolUse": [{ "bash": "own" }, {}] } }),
                more,
            ),
        )
    };
    let claudes = (
        SETTINGS,
        with(
            guard("claude"),
            json!({ "model": 1, "permissions": { "deny": ["Bash"] } }),
        ),
    );
    let left = |more| names(&read(Copilot, &[own(more), claudes.clone()]));
    assert_eq!(left(json!({})), ["own", "claude"]);
    assert_eq!(left(json!({ "version": 2 })), ["claude"]);
    assert_eq!(left(json!({ "disableAllHooks": true })), ["claude"]);
    assert!(
        read(
            Copilot,
            &[
                own(json!({})),
                (SETTINGS, json!({ "disableAllHooks": true }))
            ]
        )
        .hooks
        .is_empty()
    );
    assert!(!read(Copilot, &[claudes]).is_in_use());
    let mut spoilt = guard("a");
    spoilt["hooks"]["PostToolUse"] =
        json!([{ "hooks": [with(handler("b"), json!({ "timeout": "9" }))] }]);
    assert!(
        read(Copilot, &[(SETTINGS, spoilt.clone())])
            .hooks
            .is_empty()
    );
    assert_eq!(
        names(&read(Copilot, &[(".github/hooks/a.json", spoilt.clone())])),
        ["a"]
    );
    spoilt["hooks"]["PostToolUse"] = json!([{ "matcher": "", "hooks": [handler("b")] }]);
    assert!(read(Copilot, &[(SETTINGS, spoilt)]).hooks.is_empty());
}

#[test]
fn each_agent_reads_a_matcher_its_own_way() {
    for (agent, file, event, selecting, idle) in [
        (
            Claude,
            SETTINGS,
            "PreToolUse",
            &["", "*", "Bash*", "Read, Bash"][..],
            &["bash", "Bas"][..],
        ),
        (
            Codex,
            ".codex/hooks.json",
            "PreToolUse",
            &["*", "Bas.", "(?i)bash"],
            &["Bas", "Read, Bash", "(?!x)Bash"],
        ),
        (
            Gemini,
            ".gemini/settings.json",
            "BeforeTool",
            &["*", "shell"],
            &["Bash"],
        ),
        (
            Copilot,
            ".github/hooks/a.json",
            "preToolUse",
            &[".*", "view|bash"],
            &["", "*", "Bash", "bas"],
        ),
        (
            Copilot,
            SETTINGS,
            "PreToolUse",
            &["*", "Bash", "bash"],
            &["Ba.", "Read, Bash"],
        ),
    ] {
        let selects = |matcher: &&str| {
            let setup = read(
                agent,
                &[(
                    file,
                    json!({ "hooks": { event: [{ "matcher": matcher, "hooks": [handler("a")] }] } }),
                )],
            );
            events::is_called(
                agent.agent(),
                &setup.hooks[0],
                &Action::Shell("ls".to_owned()),
                "/p".as_ref(),
            )
        };
        assert!(
            selecting.iter().all(selects) && !idle.iter().any(selects),
            "{agent} {event}"
        );
    }
}
