//! How Claude Code combines its settings files: their permission rules, the variables for hooks,
//! and the switches that turn hooks off.

use std::collections::HashMap;
use std::path::Path;

use crate::agents::handler::parse_env;
use crate::agents::json::strings;
use crate::agents::mistakes::misspelt_keys;
use crate::agents::origin::Scope;
use crate::agents::permission::{Pattern, Permission, Rule};
use crate::agents::settings::{DISABLE_ALL_HOOKS, Setup};
use crate::agents::source::{Defect, ListCursor, SettingsFile, effective_switch};

/// Applies everything in the files besides their hooks to `setup`. The files come in order of
/// precedence, lowest first.
pub fn apply(files: &[SettingsFile], setup: &mut Setup) {
    // A plugin's files contribute only hooks.
    let settings: Vec<&SettingsFile> = files
        .iter()
        .filter(|file| !file.origin.scope.is_plugin())
        .collect();

    add_permissions(&settings, setup);
    set_variables(&settings, setup);
    apply_switches(&settings, setup);
}

/// Adds the deny and ask rules of all files, and a defect (a mistake to report) for each misspelt
/// key that hides some. With `allowManagedPermissionRulesOnly`, only the rules of managed files are
/// added.
fn add_permissions(settings: &[&SettingsFile], setup: &mut Setup) {
    const ONLY_MANAGED: &str = "allowManagedPermissionRulesOnly";
    let only_managed = managed_file_enabling(settings, ONLY_MANAGED);
    let mut turned_off = Vec::new();
    for file in settings {
        let SettingsFile { json, text, .. } = file;
        setup
            .defects
            .extend(misspelt_keys(json, &["permissions"], text));
        setup
            .defects
            .extend(misspelt_keys(&json["permissions"], &["deny", "ask"], text));

        let rules = read_rules(file, "deny")
            .into_iter()
            .chain(read_rules(file, "ask"));
        if is_managed(file) || only_managed.is_none() {
            setup.permissions.extend(rules);
        } else {
            turned_off.extend(rules.map(|rule| rule.text));
        }
    }
    if let Some(file) = only_managed
        && !turned_off.is_empty()
    {
        setup
            .defects
            .push(Defect::switch(ONLY_MANAGED, &turned_off, &file.text));
    }
}

/// Gives every hook the `env` of every file, whichever file the hook itself is in.
fn set_variables(settings: &[&SettingsFile], setup: &mut Setup) {
    let variables: Vec<_> = settings
        .iter()
        .flat_map(|file| parse_env(&file.json["env"]))
        .collect();
    for hook in &mut setup.hooks {
        hook.handler.variables.clone_from(&variables);
    }
}

/// Removes the hooks that `allowManagedHooksOnly` and `disableAllHooks` turn off, and records a
/// defect for each switch that removes any.
fn apply_switches(settings: &[&SettingsFile], setup: &mut Setup) {
    if let Some(file) = managed_file_enabling(settings, "allowManagedHooksOnly") {
        setup.switch_off("allowManagedHooksOnly", file, |hook| {
            hook.scope != Scope::Managed
        });
    }

    if let Some(switch) = effective_switch(settings.iter().copied(), "/disableAllHooks")
        && switch.is_on
    {
        // Only an administrator's file can turn off an administrator's hooks.
        setup.switch_off(DISABLE_ALL_HOOKS, switch.file, |hook| {
            is_managed(switch.file) || hook.scope != Scope::Managed
        });
    }
}

/// Whether the file is an administrator's, for the whole machine.
fn is_managed(file: &SettingsFile) -> bool {
    file.origin.scope == Scope::Managed
}

/// Returns the first managed file that sets `key` to true. Claude Code honours the `allowManaged…`
/// keys only in such a file.
fn managed_file_enabling<'a>(settings: &[&'a SettingsFile], key: &str) -> Option<&'a SettingsFile> {
    settings
        .iter()
        .copied()
        .find(|file| is_managed(file) && file.json[key] == true)
}

/// Returns the rules of the file's `deny` or `ask` list.
///
/// As in a `.gitignore`, an exception such as `Edit(!.env.example)` takes paths out of the rules
/// for the same tool that come before it. It is attached to those, and is not a rule of its own.
fn read_rules(file: &SettingsFile, list: &str) -> Vec<Permission> {
    let mut cursor = ListCursor::after_key(&file.text, list);
    let mut written = Vec::new();
    for text in strings(&file.json["permissions"][list]) {
        written.push((text, cursor.advance_to(text)));
    }

    // Going backwards, each rule meets the exceptions that follow it.
    let mut exceptions_by_tool: HashMap<String, Vec<String>> = HashMap::new();
    let mut permissions = Vec::new();
    for (text, location) in written.into_iter().rev() {
        let mut rule = Rule::parse(text);
        if file.origin.scope == Scope::User {
            anchor_at_user_folder(&mut rule, file);
        }

        let later_exceptions = exceptions_by_tool.entry(rule.tool.clone()).or_default();
        if let Some(exception) = rule.exception() {
            later_exceptions.push(exception.to_owned());
            continue;
        }
        rule.exceptions.clone_from(later_exceptions);
        permissions.push(Permission {
            text: text.to_owned(),
            pattern: Pattern::Rule(rule),
            asks: list == "ask",
            location,
        });
    }

    permissions.reverse();
    permissions
}

/// Rewrites a user's `Edit(/path)` with an absolute pattern, which starts with `//`. In the user's
/// settings, Claude Code takes `/path` to start at the folder of that file, not at the project.
fn anchor_at_user_folder(rule: &mut Rule, file: &SettingsFile) {
    if rule.is_path_rule()
        && let Some(pattern) = &mut rule.specifier
        && pattern.starts_with('/')
        && !pattern.starts_with("//")
        && let Some(folder) = Path::new(&file.origin.path).parent()
    {
        *pattern = format!("/{}{pattern}", folder.display());
    }
}
