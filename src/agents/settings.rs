//! Each agent's hooks and permission rules, in one shape.

use std::path::Path;

use serde_json::Value;

use super::hook::{Hook, Moment};
use super::matcher::Matcher;
use super::permission::Rule;
use super::source::{self, Defect, place};
use super::{Agent, AgentName, Facts};
use crate::config::text::{Misread, Text};
use crate::drill::Location;
use crate::text::spelling;

pub struct Permission {
    pub text: String,
    pub rule: Rule,
    pub asks: bool,
    pub location: Location,
}

/// All that one agent is told by the project's files.
pub struct Setup {
    pub name: AgentName,
    pub files: Vec<String>,
    pub hooks: Vec<Hook>,
    pub permissions: Vec<Permission>,
    pub defects: Vec<Defect>,
    /// Whether there are hooks of any kind, also ones that guard nothing.
    pub has_hooks: bool,
}

impl Setup {
    pub fn empty(name: AgentName) -> Self {
        Self {
            name,
            files: Vec::new(),
            hooks: Vec::new(),
            permissions: Vec::new(),
            defects: Vec::new(),
            has_hooks: false,
        }
    }

    pub fn agent(&self) -> &'static dyn Agent {
        self.name.agent()
    }

    /// `None` when the project tells this agent nothing that could stop it.
    pub fn read(name: AgentName, root: &Path) -> Option<Self> {
        let mut setup = Self { files: name.agent().files(root), ..Self::empty(name) };
        let mut disabled_at = None;
        for file in setup.files.clone() {
            match source::read(name.agent(), root, &file) {
                Ok((json, text)) => {
                    setup.read_file(&json, &text);
                    if let Some(disabled) = json["disableAllHooks"].as_bool() {
                        disabled_at = disabled.then(|| place(&text, "disableAllHooks", 1));
                    }
                }
                Err(error) => setup.unreadable(&file, &error),
            }
        }
        if let Some(location) = disabled_at.filter(|_| !setup.hooks.is_empty()) {
            setup.hooks.clear();
            let why = "`disableAllHooks` turns every hook off".to_owned();
            setup.defect("disableAllHooks", why, "Remove `disableAllHooks`.", location);
        }
        (setup.has_hooks || !setup.permissions.is_empty() || !setup.defects.is_empty()).then_some(setup)
    }

    fn unreadable(&mut self, file: &str, error: &anyhow::Error) {
        let misread = error.downcast_ref::<Misread>();
        let location = misread.map_or(Location { file: file.to_owned(), line: 1 }, |misread| misread.location.clone());
        let why = format!("the agent cannot load the file, so nothing in it applies: {error:#}");
        self.defect(file, why, "Mend the file.", location);
    }

    fn defect(&mut self, id: &str, why: String, fix: &str, location: Location) {
        self.defects.push(Defect::new(id, why, fix, location));
    }

    fn read_file(&mut self, json: &Value, text: &Text) {
        self.defects.extend(source::slips(self.agent(), json, text));
        self.agent().read_permissions(json, text, self);
        self.read_hooks(json, text);
    }

    fn read_hooks(&mut self, json: &Value, text: &Text) {
        let Facts { events, has_flat_hooks, .. } = *self.agent().facts();
        if let Some((event, _)) = events.iter().find(|(event, _)| json[event].is_array()) {
            let why = format!("`{event}` is outside `hooks`, so it is never read");
            self.defect(event, why, "Move it under a top-level `hooks` key.", place(text, event, 1));
        }
        if json["hooks"].is_array() || (has_flat_hooks && json["hooks"].is_object() && json["version"] != 1) {
            let why = "the file does not have the shape that the agent loads".to_owned();
            let fix = match has_flat_hooks {
                true => "Give it `\"version\": 1`, and a map of events under `hooks`.",
                false => "Make `hooks` a map from events to lists.",
            };
            return self.defect(&text.name, why, fix, place(text, "hooks", 1));
        }
        for (event, groups) in json["hooks"].as_object().into_iter().flatten() {
            self.has_hooks = true;
            match events.iter().find(|(name, _)| name == event) {
                Some((_, moment)) => self.read_event(event, *moment, groups, text),
                None => self.read_unknown_event(event, text),
            }
        }
    }

    /// An event that is like none of any agent's may just be newer than our model.
    fn read_unknown_event(&mut self, event: &str, text: &Text) {
        let Facts { events, has_flat_hooks, .. } = *self.agent().facts();
        let all = AgentName::ALL.iter().flat_map(|name| name.agent().facts().events);
        let guards = all.filter(|(_, moment)| *moment != Moment::AfterTool).map(|(name, _)| *name);
        let is_slip = spelling::closest(event, guards).is_some_and(|meant| meant.len().abs_diff(event.len()) < 3);
        let is_real =
            event.to_lowercase().starts_with("post") || (has_flat_hooks && event.eq_ignore_ascii_case("stop"));
        if is_slip && !is_real {
            let meant = spelling::closest(event, events.iter().map(|(name, _)| *name)).unwrap_or(events[0].0);
            let why = format!("this agent has no event `{event}`, so its hooks never run");
            self.defect(event, why, &format!("Rename it to `{meant}`."), place(text, event, 1));
        }
    }

    fn read_event(&mut self, event: &str, moment: Moment, groups: &Value, text: &Text) {
        const SHAPE: &str = r#"Write it as a list of {"matcher": …, "hooks": [{"type": "command", "command": …}]}."#;
        for group in groups.as_array().map_or(std::slice::from_ref(&Value::Null), Vec::as_slice) {
            match self.read_group(event, moment, group, text) {
                Some(hooks) => self.hooks.extend(hooks),
                None if moment == Moment::AfterTool => {}
                None => {
                    let why = format!("an entry under `{event}` has no handler that the agent would run");
                    self.defect(event, why, SHAPE, place(text, event, 1));
                }
            }
        }
    }

    fn read_group(&self, event: &str, moment: Moment, group: &Value, text: &Text) -> Option<Vec<Hook>> {
        let (agent, from) = (self.agent(), place(text, event, 1).line);
        let is_flat = agent.facts().has_flat_hooks && group.is_object();
        let handlers = if is_flat { std::slice::from_ref(group) } else { group["hooks"].as_array()? };
        let matcher = group["matcher"].as_str().unwrap_or_default();
        let mut hooks = Vec::new();
        for handler in handlers {
            let handler = agent.handler(handler, moment)?;
            hooks.push(Hook {
                event: event.to_owned(),
                moment,
                matcher: Matcher::new(agent, matcher, place(text, matcher, from)),
                location: place(text, &handler.written, from),
                handler,
            });
        }
        Some(hooks)
    }
}
