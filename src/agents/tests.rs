//! What each agent makes of its settings files.

use serde_json::{Value, json};

use super::AgentName::{self, Claude, Codex, Copilot, Gemini};
use super::action::Action;
use super::events;
use super::hook::Hook;
use super::json::merge;
use super::origin::Machine;
use super::permission::{Pattern, opposing};
use super::settings::Setup;

const SETTINGS: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";
const USER: &str = "user/settings.json";
const MANAGED: &str = "system/etc/claude-code/managed-settings.json";

/// Writes the files to a new project, and reads the agent's settings from it. The folders `user`
/// and `system` stand for the machine's, and `ROOT` in a file becomes the project's folder.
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

/// Returns a handler that runs this command.
fn handler(command: &str) -> Value {
    json!({ "type": "command", "command": command })
}

/// Returns settings with one group of handlers under the event.
fn hooks(event: &str, handlers: Value) -> Value {
    json!({ "hooks": { event: [{ "hooks": handlers }] } })
}

/// Returns settings with one `PreToolUse` hook.
fn guard(command: &str) -> Value {
    hooks("PreToolUse", json!([handler(command)]))
}

/// Returns settings with one `PreToolUse` hook, whose handler has these fields too.
fn guard_with(fields: Value) -> Value {
    hooks("PreToolUse", json!([merge(handler("a"), fields)]))
}

/// Returns Claude Code settings with these deny rules.
fn deny(rules: &[&str]) -> Value {
    json!({ "permissions": { "deny": rules } })
}

fn hook_names(setup: &Setup) -> Vec<String> {
    setup.hooks.iter().map(Hook::name).collect()
}

/// Whether a permission rule opposes the action.
fn stops(setup: &Setup, action: &Action) -> bool {
    !opposing(&setup.permissions, action, "/p".as_ref()).is_empty()
}

/// Whether Claude Code keeps the deny rules of a file that has these other settings beside them.
fn claude_keeps_rules(beside: Value) -> bool {
    let mut settings = merge(json!({ "permissions": {} }), beside);
    settings["permissions"]["deny"] = json!(["Bash(rm *)", 7, "Bash(("]);
    !read(Claude, &[(SETTINGS, settings)]).permissions.is_empty()
}

#[test]
fn one_invalid_value_voids_a_claude_file() {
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
        guard_with(json!({ "timeout": 0 })),
        guard_with(json!({ "type": "script" })),
        guard_with(json!({ "type": "http" })),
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
    assert_eq!(hook_names(&setup), ["a"]);
    let [defect] = &setup.defects[..] else {
        panic!("expected one defect")
    };
    assert_eq!(defect.location.to_string(), format!("{LOCAL}:2"));
    assert!(defect.why.ends_with("`model` must be text"));
}

/// Whether these deny rules of Claude Code stop a write to `k/a.pub`.
fn denies_public_key(rules: &[&str]) -> bool {
    let setup = read(Claude, &[(SETTINGS, deny(rules))]);
    stops(&setup, &Action::writing("k/a.pub"))
}

#[test]
fn an_exception_lifts_only_earlier_loose_patterns_of_its_tool() {
    assert!(!denies_public_key(&["Edit(a.*)", "Edit(!*.pub)"]));
    assert!(denies_public_key(&["Edit(!*.pub)", "Edit(a.*)"]));
    assert!(denies_public_key(&["Read(a.*)", "Edit(!*.pub)"]));
    assert!(denies_public_key(&["Edit(k/**)", "Edit(!*.pub)"]));
    assert!(denies_public_key(&["Edit(/k/a.*)", "Edit(!*.pub)"]));
}

/// Returns the hooks left in force when the user's, the project's and the managed file have the
/// hooks `u`, `p` and `m`, and these other settings.
fn hooks_in_force(user: &Value, project: &Value, managed: &Value) -> Vec<String> {
    let files = [
        (USER, merge(guard("u"), user.clone())),
        (SETTINGS, merge(guard("p"), project.clone())),
        (MANAGED, merge(guard("m"), managed.clone())),
    ];
    hook_names(&read(Claude, &files))
}

#[test]
fn managed_switches_beat_the_projects_which_beat_the_users() {
    let unset = json!({});
    let on = json!({ "disableAllHooks": false });
    let off = json!({ "disableAllHooks": true });
    let only_managed = json!({ "allowManagedHooksOnly": true });

    assert_eq!(hooks_in_force(&off, &on, &unset), ["u", "p", "m"]);
    assert_eq!(hooks_in_force(&off, &unset, &unset), ["m"]);
    assert_eq!(hooks_in_force(&unset, &on, &off), [""; 0]);
    assert_eq!(hooks_in_force(&unset, &unset, &only_managed), ["m"]);
}

#[test]
fn managed_settings_can_drop_the_projects_rules() {
    let only_managed = json!({ "allowManagedPermissionRulesOnly": true });
    let files = [(SETTINGS, deny(&["Edit(k)"])), (MANAGED, only_managed)];
    assert!(read(Claude, &files).permissions.is_empty());
}

#[test]
fn an_anchored_path_in_the_users_settings_is_not_in_the_project() {
    let loose = read(Claude, &[(USER, deny(&["Edit(k)"]))]);
    assert!(stops(&loose, &Action::writing("k")));

    let anchored = read(Claude, &[(USER, deny(&["Edit(/k)"]))]);
    assert!(!stops(&anchored, &Action::writing("k")));
}

/// Returns the hooks of a plugin whose manifest has this value under `hooks`.
fn plugin_hooks(manifest_hooks: &Value) -> Vec<String> {
    let files = [
        (
            ".claude-plugin/plugin.json",
            json!({ "hooks": manifest_hooks }),
        ),
        ("hooks/hooks.json", guard("usual")),
        ("more.json", guard("more")),
    ];
    hook_names(&read(Claude, &files))
}

#[test]
fn a_plugins_hooks_are_where_its_manifest_says() {
    let paths = json!(["./hooks/hooks.json", "./more.json", "../outside.json"]);
    assert_eq!(plugin_hooks(&paths), ["usual", "more"]);
    assert_eq!(plugin_hooks(&guard("inline")), ["usual", "inline"]);
    assert_eq!(plugin_hooks(&guard("inline")["hooks"]), ["usual", "inline"]);

    let not_a_plugin = read(Claude, &[("hooks/hooks.json", guard("a"))]);
    assert!(!not_a_plugin.is_in_use());
}

#[test]
fn an_installed_plugin_counts_only_while_it_is_enabled() {
    for (is_enabled, hook_count) in [(true, 1), (false, 0)] {
        let files = [
            (USER, json!({ "enabledPlugins": { "a@b": true } })),
            (SETTINGS, json!({ "enabledPlugins": { "a@b": is_enabled } })),
            (
                "user/plugins/installed_plugins.json",
                json!({ "plugins": { "a@b": [{ "installPath": "ROOT/a" }] } }),
            ),
            ("a/hooks/hooks.json", guard("a")),
        ];
        assert_eq!(read(Claude, &files).hooks.len(), hook_count);
    }
}

/// Returns how many hooks Codex loads from a `hooks.json` with this content.
fn codex_hook_count(content: impl ToString) -> usize {
    read(Codex, &[(".codex/hooks.json", content)]).hooks.len()
}

#[test]
fn codex_ignores_a_file_with_a_stray_key_or_a_malformed_handler() {
    let with_description = merge(guard("a"), json!({ "description": "ours" }));
    assert_eq!(codex_hook_count(with_description), 1);

    let with_schema = merge(guard("a"), json!({ "$schema": "x" }));
    assert_eq!(codex_hook_count(with_schema), 0);

    let malformed = merge(handler("b"), json!({ "timeout": 0.5 }));
    let with_malformed = hooks("PreToolUse", json!([handler("a"), malformed]));
    assert_eq!(codex_hook_count(with_malformed), 0);

    let with_byte_order_mark = format!("\u{feff}{}", guard("a"));
    assert_eq!(codex_hook_count(with_byte_order_mark), 0);
}

#[test]
fn either_feature_flag_turns_off_codexs_hooks() {
    for key in ["hooks", "codex_hooks"] {
        let files = [
            (".codex/hooks.json", guard("a").to_string()),
            (".codex/config.toml", format!("features.{key} = false")),
        ];
        assert!(read(Codex, &files).hooks.is_empty());
    }
}

/// Reads a project that has one `.rules` file.
fn codex_rules(text: &str) -> Setup {
    read(Codex, &[(".codex/rules/a.rules", text)])
}

#[test]
fn codex_rules_may_use_variables_and_keyword_arguments() {
    let setup = codex_rules(
        "# ours\nRM = ['rm', [\"-r\", '-rf'],]\nprefix_rule(['ls'])\n\
         prefix_rule(\n  RM,\n  decision = 'prompt',\n  match = ['rm -r a'],\n)",
    );
    let [rule] = &setup.permissions[..] else {
        panic!("expected one rule")
    };
    assert_eq!(
        (&*rule.text, rule.asks, rule.location.line),
        ("`rm -r|-rf`", true, 4)
    );
}

#[test]
fn one_invalid_codex_rule_voids_them_all() {
    for invalid in [
        "['a'], 'deny'",
        "[]",
        "['a'], reason='b'",
        "['a'], not_match=[['a', 'b']]",
    ] {
        let setup = codex_rules(&format!(
            "prefix_rule(['rm'], 'forbidden')\nprefix_rule({invalid})"
        ));
        assert_eq!(
            (setup.permissions.len(), setup.defects[0].location.line),
            (0, 2),
            "{invalid}"
        );
    }
}

#[test]
fn starlark_that_we_cannot_read_makes_the_rules_unknown() {
    for unsupported in [
        "for a in ['rm']:\n  prefix_rule([a], 'forbidden')",
        "prefix_rule(['rm'",
        "a = \"",
        &"a=[".repeat(9999),
    ] {
        assert!(matches!(
            codex_rules(unsupported).permissions[0].pattern,
            Pattern::Unknown(_)
        ));
    }
}

/// Returns which of the hooks `a` (named `first`), `b` and one with no type Gemini CLI runs, given
/// these other settings.
fn gemini_hooks(settings: Value) -> Vec<String> {
    let named = merge(handler("a"), json!({ "name": "first" }));
    let handlers = json!([named, handler("b"), { "command": "untyped" }]);
    let file = merge(hooks("BeforeTool", handlers), settings);
    hook_names(&read(Gemini, &[(".gemini/settings.json", file)]))
}

#[test]
fn gemini_turns_hooks_off_together_or_by_name() {
    assert_eq!(gemini_hooks(json!({ "disableAllHooks": true })), ["a", "b"]);
    assert_eq!(
        gemini_hooks(json!({ "hooksConfig": { "disabled": ["first"] } })),
        ["b"]
    );
    assert_eq!(
        gemini_hooks(json!({ "hooksConfig": { "disabled": ["a", "b"] } })),
        ["a"]
    );
    assert_eq!(
        gemini_hooks(json!({ "hooksConfig": { "enabled": false } })),
        [""; 0]
    );
}

/// Whether Gemini CLI's `tools` stop the everyday command, write, edit and read, in that order.
fn gemini_stops(tools: &Value) -> [bool; 4] {
    let setup = read(
        Gemini,
        &[(".gemini/settings.json", json!({ "tools": tools }))],
    );
    Action::everyday().map(|action| stops(&setup, &action))
}

#[test]
fn gemini_takes_away_only_whole_tools() {
    let exclude = json!({ "exclude": ["write_file", "run_shell_command(git)"] });
    assert_eq!(gemini_stops(&exclude), [false, true, false, false]);

    let core = json!({ "core": ["ShellTool", "read_file"] });
    assert_eq!(gemini_stops(&core), [false, true, true, false]);
}

const COPILOT_HOOKS: &str = ".github/hooks/a.json";

/// Returns a Copilot CLI hooks file with the hook `own`, a malformed entry, and these other fields.
fn copilot_file(fields: Value) -> (&'static str, Value) {
    let file = json!({ "hooks": { "preToolUse": [{ "bash": "own" }, {}] } });
    (COPILOT_HOOKS, merge(file, fields))
}

#[test]
fn copilot_drops_a_file_of_another_version_and_borrows_only_claudes_hooks() {
    let not_hooks = json!({ "model": 1, "permissions": { "deny": ["Bash"] } });
    let claude_file = (SETTINGS, merge(guard("claude"), not_hooks));

    for (fields, expected) in [
        (json!({}), &["own", "claude"][..]),
        (json!({ "version": 2 }), &["claude"]),
        (json!({ "disableAllHooks": true }), &["claude"]),
    ] {
        let setup = read(Copilot, &[copilot_file(fields), claude_file.clone()]);
        assert_eq!(hook_names(&setup), expected);
    }
    assert!(!read(Copilot, &[claude_file]).is_in_use());
}

#[test]
fn claudes_switch_turns_off_copilots_own_hooks_too() {
    let files = [
        copilot_file(json!({})),
        (SETTINGS, json!({ "disableAllHooks": true })),
    ];
    assert!(read(Copilot, &files).hooks.is_empty());
}

#[test]
fn a_malformed_entry_voids_copilots_settings_but_not_its_hooks_file() {
    let mut file = guard("a");
    let malformed = merge(handler("b"), json!({ "timeout": "9" }));
    file["hooks"]["PostToolUse"] = json!([{ "hooks": [malformed] }]);
    assert!(read(Copilot, &[(SETTINGS, &file)]).hooks.is_empty());
    assert_eq!(hook_names(&read(Copilot, &[(COPILOT_HOOKS, &file)])), ["a"]);

    file["hooks"]["PostToolUse"] = json!([{ "matcher": "", "hooks": [handler("b")] }]);
    assert!(read(Copilot, &[(SETTINGS, &file)]).hooks.is_empty());
}

/// Whether the agent calls a hook with this matcher for a shell command.
fn selects_shell(agent: AgentName, file: &str, event: &str, matcher: &str) -> bool {
    let group = json!({ "matcher": matcher, "hooks": [handler("a")] });
    let setup = read(agent, &[(file, json!({ "hooks": { event: [group] } }))]);
    let command = Action::Shell("ls".to_owned());
    events::is_called(agent.model(), &setup.hooks[0], &command, "/p".as_ref())
}

/// Asserts that each of `selecting`, and none of `missing`, selects the agent's shell tool.
#[track_caller]
fn assert_matchers(
    agent: AgentName,
    file: &str,
    event: &str,
    selecting: &[&str],
    missing: &[&str],
) {
    for matcher in selecting {
        assert!(selects_shell(agent, file, event, matcher), "{matcher:?}");
    }
    for matcher in missing {
        assert!(!selects_shell(agent, file, event, matcher), "{matcher:?}");
    }
}

#[test]
fn each_agent_reads_a_matcher_its_own_way() {
    assert_matchers(
        Claude,
        SETTINGS,
        "PreToolUse",
        &["", "*", "Bash*", "Read, Bash"],
        &["bash", "Bas"],
    );
    assert_matchers(
        Codex,
        ".codex/hooks.json",
        "PreToolUse",
        &["*", "Bas.", "(?i)bash"],
        &["Bas", "Read, Bash", "(?!x)Bash"],
    );
    assert_matchers(
        Gemini,
        ".gemini/settings.json",
        "BeforeTool",
        &["*", "shell"],
        &["Bash"],
    );
    assert_matchers(
        Copilot,
        COPILOT_HOOKS,
        "preToolUse",
        &[".*", "view|bash"],
        &["", "*", "Bash", "bas"],
    );
    assert_matchers(
        Copilot,
        SETTINGS,
        "PreToolUse",
        &["*", "Bash", "bash"],
        &["Ba.", "Read, Bash"],
    );
}
