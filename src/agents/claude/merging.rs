//! What Claude Code makes of its settings files together: rules, variables and switches.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use crate::agents::hook::variables;
use crate::agents::origin::Scope;
use crate::agents::permission::{Pattern, Permission, Rule};
use crate::agents::settings::Setup;
use crate::agents::source::{self, File};

pub fn apply(files: &[File], setup: &mut Setup) {
    let settings: Vec<&File> = files
        .iter()
        .filter(|file| !file.origin.scope.is_plugin())
        .collect();
    let managed_sets = |key: &str| {
        settings
            .iter()
            .find(|file| is_managed(file) && file.json[key] == true)
    };
    let only_managed = managed_sets("allowManagedPermissionRulesOnly");
    for file in &settings {
        setup.defects.extend(source::misspelt_keys(
            &file.json,
            &["permissions"],
            &file.text,
        ));
        setup.defects.extend(source::misspelt_keys(
            &file.json["permissions"],
            &["deny", "ask"],
            &file.text,
        ));
        let rules = [list(file, "deny"), list(file, "ask")]
            .into_iter()
            .flatten();
        setup
            .permissions
            .extend(rules.filter(|_| only_managed.is_none() || is_managed(file)));
    }
    let shared: Vec<_> = settings
        .iter()
        .flat_map(|file| variables(&file.json["env"]))
        .collect();
    for hook in &mut setup.hooks {
        hook.handler.variables.clone_from(&shared);
    }
    if let Some(file) = managed_sets("allowManagedHooksOnly") {
        setup.switch_off("allowManagedHooksOnly", file, |hook| {
            hook.scope != Scope::Managed
        });
    }
    if let Some(file) = source::deciding(settings.iter().copied(), "/disableAllHooks", true) {
        setup.switch_off("disableAllHooks", file, |hook| {
            is_managed(file) || hook.scope != Scope::Managed
        });
    }
}

fn is_managed(file: &File) -> bool {
    file.origin.scope == Scope::Managed
}

/// The rules of one list. An exception is no rule of its own, but part of those before it.
fn list(file: &File, name: &str) -> Vec<Permission> {
    let mut place_of = source::places(&file.text, name);
    let written = file.json["permissions"][name]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    let placed: Vec<_> = written.map(|text| (text, place_of(text))).collect();
    let (mut exceptions, mut permissions) = (HashMap::<String, Vec<String>>::new(), Vec::new());
    for (text, location) in placed.into_iter().rev() {
        let mut rule = from_its_folder(Rule::parse(text), file);
        let later = exceptions.entry(rule.tool.clone()).or_default();
        if let Some(exception) = rule.exception() {
            later.push(exception.to_owned());
        } else {
            rule.exceptions.clone_from(later);
            let (text, pattern) = (text.to_owned(), Pattern::Rule(rule));
            permissions.push(Permission {
                text,
                pattern,
                asks: name == "ask",
                location,
            });
        }
    }
    permissions.reverse();
    permissions
}

/// In the user's settings, `/path` starts at their folder and not at the project.
fn from_its_folder(mut rule: Rule, file: &File) -> Rule {
    if file.origin.scope == Scope::User
        && ["Read", "Edit"].contains(&rule.tool.as_str())
        && let Some(pattern) = rule
            .specifier
            .as_mut()
            .filter(|path| path.starts_with('/') && !path.starts_with("//"))
        && let Some(folder) = Path::new(&file.origin.name).parent()
    {
        *pattern = format!("/{}{pattern}", folder.display());
    }
    rule
}
