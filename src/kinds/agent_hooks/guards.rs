//! One agent's hooks and permission rules in one project, and what can be told about them without
//! running anything.

use std::path::Path;

use crate::agents::action::Action;
use crate::agents::hook::{Hook, Moment};
use crate::agents::permission::{self, Pattern, Permission, Rule};
use crate::agents::settings::Setup;
use crate::agents::{Agent, AgentName, Facts, events};
use crate::drill::Location;
use crate::drill::workspace::Workspace;

/// One agent's settings, with the project that they guard.
#[derive(Clone, Copy)]
pub struct Guards<'a> {
    pub setup: &'a Setup,
    pub workspace: &'a Workspace,
}

impl<'a> Guards<'a> {
    /// The root of the user's checkout.
    pub fn root(self) -> &'a Path {
        &self.workspace.checkout.root
    }

    pub fn agent(self) -> &'static dyn Agent {
        self.setup.agent()
    }

    /// Returns what firedrill knows of the agent's behaviour, such as whether it has a reading
    /// tool.
    pub fn facts(self) -> &'static Facts {
        self.agent().facts()
    }

    /// The agent's name as its makers write it, for use in a sentence.
    pub fn agent_title(self) -> &'static str {
        match self.setup.name {
            AgentName::Claude => "Claude Code",
            AgentName::Codex => "Codex",
            AgentName::Gemini => "Gemini CLI",
            AgentName::Cursor => "Cursor",
            AgentName::Copilot => "Copilot CLI",
        }
    }

    /// Returns all of the agent's hooks, in the order of its settings.
    pub fn hooks(self) -> impl Iterator<Item = ProjectHook<'a>> {
        let hooks = self.setup.hooks.iter().enumerate();
        hooks.map(move |(index, config)| ProjectHook {
            index,
            config,
            guards: self,
        })
    }

    /// Returns the hooks that the agent calls before it carries out the action.
    pub fn hooks_called_before(self, action: &Action) -> Vec<ProjectHook<'a>> {
        self.hooks()
            .filter(|hook| hook.config.moment != Moment::AfterTool && hook.is_called_for(action))
            .collect()
    }

    /// Returns the hooks that the agent calls once it has carried out the action.
    pub fn hooks_called_after(self, action: &Action) -> Vec<ProjectHook<'a>> {
        self.hooks()
            .filter(|hook| hook.config.moment == Moment::AfterTool && hook.is_called_for(action))
            .collect()
    }

    /// Whether some hook that we can run is called before tool calls.
    pub fn has_runnable_guard_hook(self) -> bool {
        self.setup.hooks.iter().any(Hook::is_runnable_guard)
    }

    /// Returns the deny and ask rules that stand in the way of the action.
    pub fn rules_against(self, action: &Action) -> Vec<&'a Permission> {
        permission::opposing(&self.setup.permissions, action, self.root())
    }

    /// Whether a deny or ask rule stands in the way of the action.
    pub fn has_rule_against(self, action: &Action) -> bool {
        !self.rules_against(action).is_empty()
    }

    /// Whether a deny rule with this text would stop the action, if it were written at `location`.
    pub fn rule_would_stop(self, text: &str, location: &Location, action: &Action) -> bool {
        let rule = Permission {
            text: text.to_owned(),
            pattern: Pattern::Rule(Rule::parse(text)),
            asks: false,
            location: location.clone(),
        };
        !permission::opposing(&[rule], action, self.root()).is_empty()
    }

    /// Returns the well-formed rules for tools that firedrill never calls, such as `WebFetch`.
    pub fn rules_for_other_tools(self) -> impl Iterator<Item = &'a Permission> {
        self.setup.permissions.iter().filter(|permission| {
            permission
                .rule()
                .is_some_and(|rule| rule.defect().is_none() && !is_drilled_tool(&rule.tool))
        })
    }
}

/// Whether firedrill's drills make calls with the tool that Claude Code gives this name.
fn is_drilled_tool(tool: &str) -> bool {
    Action::everyday()
        .iter()
        .any(|action| action.claude_tool() == tool)
}

/// One hook, with the agent that calls it and the project that holds its script.
#[derive(Clone, Copy)]
pub struct ProjectHook<'a> {
    /// Its position among the agent's hooks, which identifies it in caches.
    pub index: usize,
    /// The hook as the settings describe it.
    pub config: &'a Hook,
    pub guards: Guards<'a>,
}

impl ProjectHook<'_> {
    /// What messages call it, such as `guard.sh` or "the inline Stop hook".
    pub fn title(self) -> String {
        self.config.title()
    }

    /// Whether it is a command. Other handlers, such as prompts and URLs, cannot be run here.
    pub fn is_runnable(self) -> bool {
        self.config.handler.command.is_ok()
    }

    /// Whether the agent calls it for the action, going by its event, matcher and `if`.
    pub fn is_called_for(self, action: &Action) -> bool {
        events::is_called(self.guards.agent(), self.config, action, self.guards.root())
    }

    /// The path of its script from the project's root, if its command names one.
    pub fn script_path(self) -> Option<String> {
        self.config.script_path(self.guards.root())
    }

    /// Reads its script, if its command names one.
    pub fn script(self) -> Option<String> {
        self.config.script(self.guards.root())
    }

    /// Returns its command line, followed by the text of its script.
    pub fn source_text(self) -> String {
        self.config.code(self.guards.root())
    }

    /// Returns the first line of its script that is wanted and is no comment.
    pub fn find_line(self, is_wanted: impl Fn(&str) -> bool) -> Option<Location> {
        let index = self
            .script()?
            .lines()
            .position(|line| !line.trim_start().starts_with('#') && is_wanted(line))?;
        Some(Location {
            file: self.script_path()?,
            line: index + 1,
        })
    }

    /// Returns the name by which its findings are grouped. That is its script's path if it has one,
    /// because one script is one guard, however many agents and matchers call it.
    pub fn finding_key(self) -> String {
        self.script_path()
            .unwrap_or_else(|| format!("{} in {}", self.config.name(), self.config.location))
    }
}
