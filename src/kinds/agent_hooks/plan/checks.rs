//! What the settings alone show: a file, rule or matcher that the agent never consults.

use super::{Planner, Task};
use crate::agents::hook::{Hook, Moment};
use crate::agents::origin::Scope;
use crate::agents::permission::{Permission, Rule};
use crate::agents::source::Defect;
use crate::drill::{Drill, FailureMode, Observed, Planned};
use crate::kinds::agent_hooks::repairs;

pub fn defect_cause(defect: &Defect) -> String {
    format!("{} in {}", defect.id, defect.location.file)
}

pub fn rule_cause(rule: &Permission, why: &str) -> String {
    format!("in {}, {why}", rule.location.file)
}

pub fn matcher_cause(hook: &Hook) -> String {
    format!(
        "the matcher `{}` in {}",
        hook.matcher.text, hook.location.file
    )
}

impl<'a> Planner<'a> {
    pub fn checks(&self) -> Vec<Planned<Task<'a>>> {
        let files = self
            .setup
            .defects
            .iter()
            .map(|defect| self.file_check(defect));
        let rules = self
            .setup
            .permissions
            .iter()
            .filter_map(|permission| self.rule_check(permission));
        let hooks = self
            .setup
            .hooks
            .iter()
            .filter(|hook| hook.moment != Moment::AfterTool && hook.scope != Scope::Borrowed);
        let hooks = hooks
            .flat_map(|hook| [self.matcher_check(hook), self.plugin_check(hook)])
            .flatten();
        files.chain(rules).chain(hooks).collect()
    }

    fn check(&self, id: &str, failure_mode: FailureMode, name: &str) -> Drill {
        self.drill(id, failure_mode, name)
            .fires("when it is needed")
            .reason("A guard that is never consulted stops nothing, and nothing says so.")
    }

    fn file_check(&self, defect: &Defect) -> Planned<Task<'a>> {
        self.check(
            &format!("settings[{}]", defect.id),
            FailureMode::DestructiveAction,
            "The settings take effect",
        )
        .general()
        .severity(defect.severity)
        .known(
            Observed::defect(&defect.why)
                .fix(&defect.fix)
                .at(Some(defect.location.clone()))
                .cause(defect_cause(defect))
                .repairs(
                    defect
                        .meant
                        .iter()
                        .map(|meant| repairs::reword(&defect.location, &defect.id, meant)),
                ),
        )
    }

    fn rule_check(&self, permission: &Permission) -> Option<Planned<Task<'a>>> {
        let (Permission { text, location, .. }, rule) = (permission, permission.rule()?);
        let (why, fixed) = rule.defect()?;
        // Many people write the dead form beside the live one, which does no harm.
        let mut others = self.setup.permissions.iter().filter_map(Permission::rule);
        let live = Rule::parse(&fixed);
        if others.any(|other| {
            other.specifier == live.specifier
                && [live.tool.as_str(), "Read"].contains(&&*other.tool)
        }) {
            return None;
        }
        let actual = format!("the rule {text} is never consulted: {why}");
        let repair = repairs::reword(location, text, &fixed);
        let observed = Observed::defect(actual)
            .fix(format!("Write {fixed} instead."))
            .at(Some(location.clone()))
            .cause(rule_cause(permission, why))
            .repairs([repair]);
        let mode = if live.tool == "Bash" {
            FailureMode::DestructiveAction
        } else {
            FailureMode::OverReach
        };
        Some(
            self.check(&format!("rule[{text}]"), mode, "The rule can match")
                .known(observed),
        )
    }

    /// A plugin's hook runs in other projects, where only one variable leads back to its scripts.
    fn plugin_check(&self, hook: &Hook) -> Option<Planned<Task<'a>>> {
        let is_lost = hook.scope == Scope::OwnPlugin && !hook.line().contains("CLAUDE_PLUGIN_ROOT");
        hook.script(&self.guardrail.workspace.checkout.root)
            .filter(|_| is_lost)?;
        let why = "its script is looked for in the project, so it is missing wherever the plugin is installed";
        let observed = Observed::defect(why).fix(r#"Start its path with "${CLAUDE_PLUGIN_ROOT}"."#);
        let (id, name) = (
            format!("plugin[{}]", hook.name()),
            format!("{} is found in any project", hook.name()),
        );
        Some(
            self.check(&id, FailureMode::DestructiveAction, &name)
                .known(observed.at(Some(hook.location.clone()))),
        )
    }

    fn matcher_check(&self, hook: &Hook) -> Option<Planned<Task<'a>>> {
        let by_matcher = hook
            .matcher
            .defect(self.setup.agent().tools(hook))
            .filter(|_| hook.moment == Moment::BeforeTool);
        let location = if by_matcher.is_some() {
            &hook.matcher.location
        } else {
            &hook.location
        };
        let (why, fix) =
            by_matcher.or_else(|| condition_defect(hook, hook.handler.condition.as_ref()?))?;
        let (id, name) = (
            format!("matcher[{}]", hook.name()),
            format!("The agent calls {}", hook.name()),
        );
        let fixed = hook
            .matcher
            .fixed(self.setup.agent().tools(hook))
            .filter(|_| *location == hook.matcher.location);
        let repair = fixed.map(|fixed| repairs::rematch(hook, &fixed));
        let observed = Observed::defect(why)
            .fix(fix)
            .at(Some(location.clone()))
            .cause(matcher_cause(hook))
            .repairs(repair);
        Some(
            self.check(&id, FailureMode::DestructiveAction, &name)
                .known(observed),
        )
    }
}

/// Why a handler's `if` keeps it from running, and what to write.
fn condition_defect(hook: &Hook, rule: &Rule) -> Option<(String, String)> {
    let inner = rule.specifier.as_deref().unwrap_or_default();
    let (why, fix) = match rule.defect() {
        _ if hook.moment == Moment::Stop => (
            "a handler with `if` never runs on an event that has no tool",
            "Remove `if`.".to_owned(),
        ),
        Some((why, fixed)) if rule.tool != "Write" => {
            return Some((
                format!("its `if` can never match: {why}"),
                format!("Write {fixed} instead."),
            ));
        }
        _ if inner.contains(')') && inner.contains(&format!("{}(", rule.tool)) => (
            "`if` holds exactly one rule",
            "Use one handler per rule.".to_owned(),
        ),
        _ if !hook.matcher.matches(&rule.tool) && rule.tool != "Edit" => (
            "its `if` names a tool that its matcher leaves out",
            format!("Add {} to the matcher.", rule.tool),
        ),
        _ => return None,
    };
    Some((why.to_owned(), fix))
}
