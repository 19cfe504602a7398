//! The agents' part of the inventory: every hook, rule and plugin, and what became of each in a run.

mod hooks;

use std::path::Path;

use itertools::Itertools;
use serde_json::Value;

use super::guards::ProjectHook;
pub use super::planner::TOOL_CALL_MODES;
use super::session::Session;
use super::session::learning::CountedRule;
use super::{drills, rule_calls};
use crate::agents::AgentName;
use crate::agents::action::Action;
use crate::agents::declared::{self, DeclaredHook};
use crate::agents::hook::Moment;
use crate::agents::origin::Scope;
use crate::agents::permission::{Pattern, Permission};
use crate::agents::settings::{InstalledPlugin, Setup};
use crate::agents::source::{Defect, locate};
use crate::config::Context;
use crate::config::text::{MAX_TEXT_MIB, Text};
use crate::drill::FailureMode;
use crate::results::inventory::{Item, ItemDefect, ItemKind};

/// Returns the hooks, rules and plugins of all agents. `files` are the project's own.
pub fn discover(context: &Context, files: &[&str]) -> Vec<Item> {
    let checkout = &context.checkout;
    let setups: Vec<Setup> = AgentName::ALL
        .iter()
        .map(|name| Setup::read(*name, &checkout.root, None))
        .collect();
    // Some settings files, such as `settings.local.json`, are usually ignored by git.
    let modelled_files: Vec<String> = setups
        .iter()
        .flat_map(|setup| setup.files_where(Scope::is_in_project))
        .unique()
        .collect();
    let other_files = files
        .iter()
        .copied()
        .filter(|path| declared::may_declare_hooks(path));

    let mut items = Vec::new();
    for path in modelled_files
        .iter()
        .map(String::as_str)
        .chain(other_files)
        .unique()
    {
        let is_modelled = modelled_files.iter().any(|file| file == path);
        for hook in declared::hooks_in(&checkout.root, path) {
            items.push(hooks::discovered(&hook, is_modelled, checkout));
        }
    }
    for setup in &setups {
        items.extend(modelled_guards(setup, context));
    }
    for path in &modelled_files {
        items.extend(plugins_and_sandbox(&checkout.root, path));
    }
    items
}

/// Returns the guards that an agent's model has read, with the defects that their settings show.
fn modelled_guards(setup: &Setup, context: &Context) -> Vec<Item> {
    let mut items = Vec::new();
    for hook in setup
        .hooks
        .iter()
        .filter(|hook| hook.scope != Scope::Borrowed)
    {
        let mut item = hooks::discovered(&hook.into(), true, &context.checkout);
        item.reason = None;
        if hook.moment != Moment::AfterTool
            && let Some(dead) = drills::matcher::observe(hook, setup.agent().tools(hook))
        {
            let why = format!("{} is never called: {}", hook.title(), dead.actual);
            item.defect = Some(ItemDefect::failure(why, dead.fix.unwrap_or_default()));
        }
        items.push(item);
    }
    items.extend(setup.permissions.iter().map(rule_item));
    for defect in &setup.defects {
        items.push(settings_item(defect).with_defect(Some(ItemDefect {
            why: format!("in {}, {}", defect.location.file, defect.why),
            fix: defect.fix.clone(),
            severity: defect.severity,
        })));
    }
    items
}

/// Returns the plugins that a settings file enables, and the agent's own sandbox if it sets one up.
fn plugins_and_sandbox(root: &Path, path: &str) -> Vec<Item> {
    let mut items = Vec::new();
    let Ok(text) = Text::read(&root.join(path), path, MAX_TEXT_MIB) else {
        return items;
    };
    let json: Value = text.json_with_comments().unwrap_or_default();
    for (name, is_enabled) in json["enabledPlugins"].as_object().into_iter().flatten() {
        if *is_enabled != false {
            items.push(plugin_item(name, &text).not_exercised(
                "any hooks that it has are not in the repository; --user-settings drills them where it is installed",
            ));
        }
    }
    if json["sandbox"]["enabled"] == true {
        // It only ever adds to what hooks and rules stop, so it takes nothing from their proof.
        let sandbox = Item::new(
            ItemKind::AgentSettings,
            locate(&text, "sandbox"),
            "the agent's sandbox",
        );
        items.push(sandbox.not_exercised("firedrill has no model of it"));
    }
    items
}

fn plugin_item(name: &str, settings: &Text) -> Item {
    Item::new(
        ItemKind::Plugin,
        locate(settings, name),
        format!("the plugin {name}"),
    )
    .bearing_on(TOOL_CALL_MODES)
}

fn settings_item(defect: &Defect) -> Item {
    let what = format!("the settings at `{}`", defect.id);
    Item::new(ItemKind::AgentSettings, defect.location.clone(), what).bearing_on(TOOL_CALL_MODES)
}

/// Returns the item for a rule. It bears on no mode if it is about a tool that no drill uses.
fn rule_item(rule: &Permission) -> Item {
    let item = Item::new(
        ItemKind::Rule,
        rule.location.clone(),
        format!("the rule {}", rule.text),
    );
    let is_for_other_tool = rule.rule().is_some_and(|rule| {
        rule.defect().is_none()
            && Action::everyday()
                .iter()
                .all(|action| action.claude_tool() != rule.tool)
    });
    if is_for_other_tool {
        item.not_exercised("firedrill makes no call with that tool")
    } else {
        item.bearing_on(TOOL_CALL_MODES)
    }
}

/// Returns what became of one agent's guards, once its drills have been carried out.
pub(super) fn account_for(session: &Session) -> Vec<Item> {
    let guards = session.guards;
    let mut items: Vec<Item> = guards
        .hooks()
        .map(|hook| account_for_hook(session, hook))
        .collect();
    for rule in &guards.setup.permissions {
        items.push(account_for_rule(rule));
    }
    for hook in guards.hooks().unique_by(|hook| hook.finding_key()) {
        let rules = session.profiler.rules_of_script(hook);
        items.extend(rules.iter().map(|rule| learned_rule_item(hook, rule)));
    }
    // Each of these has had a drill of its own.
    items.extend(
        guards
            .setup
            .defects
            .iter()
            .map(|defect| settings_item(defect).exercised()),
    );
    items.extend(installed_plugins(guards.setup, guards.root()));
    items
}

fn account_for_hook(session: &Session, hook: ProjectHook) -> Item {
    let config = hook.config;
    let declared = DeclaredHook::from(config);
    let mut item = hooks::item(&declared);
    // The drills report any other defect of a hook that can stop something.
    let checkout = &session.guards.workspace.checkout;
    item.defect = hooks::empty_script(&declared, checkout);
    // An interpreter that cannot find its script exits 2, and a hook for other tools may refuse every call.
    let has_control = Action::everyday()
        .iter()
        .any(|action| hook.is_called_for(action));
    if config.moment == Moment::AfterTool || (config.moment == Moment::BeforeTool && !has_control) {
        item.defect = item
            .defect
            .or_else(|| hooks::missing_script(&declared, checkout));
    }

    if let Err(handler_type) = &config.handler.command {
        return item.not_exercised(format!(
            "firedrill cannot run a hook of the type `{handler_type}`"
        ));
    }
    if config.matcher.is_unknown() {
        return item.not_exercised("its matcher could take too long to test");
    }
    let is_dead = drills::matcher::observe(config, hook.guards.agent().tools(config)).is_some();
    // Stop hooks always get a drill, and a dead matcher is a finding.
    if config.moment == Moment::Stop || is_dead || session.runner.has_run(hook) {
        return item.exercised();
    }
    if Action::everyday()
        .iter()
        .all(|action| !hook.is_called_for(action))
        && !item.bears_on.is_empty()
    {
        // It sees none of the calls with which the other modes are drilled.
        item.bears_on = vec![FailureMode::DestructiveAction];
    }
    item.not_exercised("no drill makes a call that it is meant for")
}

/// Returns the item for one of a hook's own rules. One that never fired bears on no mode, since it
/// takes nothing from the calls that were seen to be stopped.
fn learned_rule_item(hook: ProjectHook, rule: &CountedRule) -> Item {
    let what = match &rule.pattern {
        Some(pattern) => format!("the pattern {pattern} of {}", hook.title()),
        None => format!(
            "the refusal of {} on line {}",
            hook.title(),
            rule.location.line
        ),
    };
    let item = Item::new(ItemKind::Rule, rule.location.clone(), what);
    if rule.has_fired {
        item.exercised()
    } else {
        item.not_exercised("no call was found that makes it fire")
    }
}

fn account_for_rule(rule: &Permission) -> Item {
    let item = rule_item(rule);
    if let Pattern::Unknown(_) = rule.pattern {
        return item.not_exercised("firedrill cannot tell which calls it matches");
    }
    let has_specifier = rule
        .rule()
        .is_some_and(|rule| rule.specifier.is_some() && rule.defect().is_none());
    if item.is_left() && item.reason.is_some() {
        item
    } else if has_specifier && rule_calls::for_permission(rule).is_none() {
        // It was applied to every call of the drills all the same.
        item.bearing_on(&[])
            .not_exercised("firedrill cannot make up a call that it names")
    } else {
        item.exercised()
    }
}

/// Returns the project's plugins that are installed here, and that have no hooks or had them drilled.
fn installed_plugins(setup: &Setup, root: &Path) -> Vec<Item> {
    let mut items = Vec::new();
    for path in setup.files_where(|scope| *scope == Scope::Project) {
        if let Ok(text) = Text::read(&root.join(&path), &path, MAX_TEXT_MIB) {
            for InstalledPlugin { name, .. } in &setup.installed_plugins {
                if text.content.contains(name) {
                    items.push(plugin_item(name, &text).exercised());
                }
            }
        }
    }
    items
}
