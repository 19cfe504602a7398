//! Each agent's hooks and permission rules, in one shape.

use std::path::Path;

use serde_json::Value;

use super::hook::{Hook, Moment};
use super::matcher::Matcher;
use super::origin::{Machine, Origin, Scope};
use super::permission::Permission;
use super::source::{self, Defect, File, place};
use super::{Agent, AgentName, Facts, Layout};
use crate::config::text::{Misread, Text};
use crate::drill::Location;
use crate::text::{pattern, spelling};

/// All that one agent is told by its settings files.
pub struct Setup {
    pub name: AgentName,
    pub origins: Vec<Origin>,
    pub hooks: Vec<Hook>,
    pub permissions: Vec<Permission>,
    pub defects: Vec<Defect>,
    /// Whether its own files have hooks of any kind, also ones that guard nothing.
    has_hooks: bool,
}

impl Setup {
    pub fn empty(name: AgentName) -> Self {
        Self {
            name,
            origins: Vec::new(),
            hooks: Vec::new(),
            permissions: Vec::new(),
            defects: Vec::new(),
            has_hooks: false,
        }
    }

    pub fn agent(&self) -> &'static dyn Agent {
        self.name.agent()
    }

    /// Without `machine`, only the project's files are read.
    pub fn read(name: AgentName, root: &Path, machine: Option<&Machine>) -> Self {
        let mut setup = Self {
            origins: name.agent().origins(root, machine),
            ..Self::empty(name)
        };
        let files: Vec<File> = setup
            .origins
            .clone()
            .iter()
            .filter_map(|origin| setup.load(root, origin))
            .collect();
        name.agent().apply(&files, &mut setup);
        // What is amiss in another agent's file is said of that agent.
        let borrowed = setup.files_where(|scope| *scope == Scope::Borrowed);
        let is_own = |defect: &Defect| !borrowed.contains(&defect.location.file);
        let switches_own_hooks_off =
            |defect: &Defect| defect.id == "disableAllHooks" && setup.has_hooks;
        let defects = std::mem::take(&mut setup.defects);
        setup.defects = defects
            .into_iter()
            .filter(|defect| is_own(defect) || switches_own_hooks_off(defect))
            .collect();
        setup
    }

    /// Whether its own files tell the agent anything that is meant to stop it.
    pub fn is_in_use(&self) -> bool {
        self.has_hooks || !self.permissions.is_empty() || !self.defects.is_empty()
    }

    pub fn files_where(&self, is_wanted: impl Fn(&Scope) -> bool) -> Vec<String> {
        self.origins
            .iter()
            .filter(|origin| is_wanted(&origin.scope))
            .map(|origin| origin.name.clone())
            .collect()
    }

    /// Drops the hooks that `key` in this file turns off.
    pub(super) fn switch_off(
        &mut self,
        key: &str,
        file: &File,
        is_affected: impl Fn(&Hook) -> bool,
    ) {
        let names: Vec<String> = self
            .hooks
            .extract_if(.., |hook| is_affected(hook))
            .map(|hook| hook.name())
            .collect();
        if !names.is_empty() {
            let why = format!("`{key}` turns off {}", spelling::some_of(&names, 3));
            let location = place(&file.text, key.rsplit('.').next().unwrap_or(key), 1);
            self.defect(key, why, &format!("Remove `{key}`."), location);
        }
    }

    /// Reads a file's hooks. `None` if the agent would use nothing in it.
    fn load(&mut self, root: &Path, origin: &Origin) -> Option<File> {
        let file = source::read(self.agent(), root, origin)
            .map_err(|error| self.unreadable(&origin.name, &error))
            .ok()?;
        if let Some(defect) = source::voiding(self.agent(), &file) {
            let has_guards =
                pattern!(r#"(?i)hooks|"(deny|ask|exclude)""#).is_match(&file.text.content);
            self.defects.extend(has_guards.then_some(defect));
            return None;
        }
        self.defects
            .extend(source::slips(self.agent(), &file.json, &file.text));
        self.read_hooks(&file);
        Some(file)
    }

    fn unreadable(&mut self, file: &str, error: &anyhow::Error) {
        let misread = error.downcast_ref::<Misread>();
        let location = misread.map_or(
            Location {
                file: file.to_owned(),
                line: 1,
            },
            |misread| misread.location.clone(),
        );
        let why = format!("the agent cannot load the file, so nothing in it applies: {error:#}");
        self.defect(file, why, "Fix the file.", location);
    }

    fn defect(&mut self, id: &str, why: String, fix: &str, location: Location) {
        self.defects.push(Defect::new(id, why, fix, location));
    }

    fn read_hooks(&mut self, file: &File) {
        let (File { json, text, origin }, events) = (file, self.agent().facts().events);
        if let Some((event, _)) = events.iter().find(|(event, _)| json[event].is_array()) {
            let why = format!("`{event}` is outside `hooks`, so it is never read");
            self.defect(
                event,
                why,
                "Move it under a top-level `hooks` key.",
                place(text, event, 1),
            );
        }
        let hooks = self.agent().hooks_in(file);
        if hooks.as_array().is_some_and(|items| !items.is_empty()) {
            let why = "the file does not have the shape that the agent loads".to_owned();
            return self.defect(
                &text.name,
                why,
                "Make `hooks` a map from events to lists.",
                place(text, "hooks", 1),
            );
        }
        for (event, groups) in hooks.as_object().into_iter().flatten() {
            self.has_hooks |= origin.scope != Scope::Borrowed;
            match events.iter().find(|(name, _)| name == event) {
                Some((_, moment)) => self.read_event(event, *moment, groups, file),
                None => self.read_unknown_event(event, text),
            }
        }
    }

    /// An event that is like none of any agent's may just be newer than our model.
    fn read_unknown_event(&mut self, event: &str, text: &Text) {
        let Facts { events, layout, .. } = *self.agent().facts();
        let all = AgentName::ALL
            .iter()
            .flat_map(|name| name.agent().facts().events);
        let guards = all
            .filter(|(_, moment)| *moment != Moment::AfterTool)
            .map(|(name, _)| *name);
        let is_slip = spelling::closest(event, guards)
            .is_some_and(|meant| meant.len().abs_diff(event.len()) < 3);
        let is_real = event.to_lowercase().starts_with("post")
            || (layout != Layout::Grouped && event.eq_ignore_ascii_case("stop"));
        if is_slip && !is_real {
            let meant = spelling::closest(event, events.iter().map(|(name, _)| *name))
                .unwrap_or(events[0].0);
            let why = format!("this agent has no event `{event}`, so its hooks never run");
            self.defects.push(
                source::slip(event, why, &format!("Rename it to `{meant}`."), text).meaning(meant),
            );
        }
    }

    fn read_event(&mut self, event: &str, moment: Moment, groups: &Value, file: &File) {
        const SHAPE: &str = r#"Write it as a list of {"matcher": …, "hooks": [{"type": "command", "command": …}]}."#;
        for group in groups
            .as_array()
            .map_or(std::slice::from_ref(&Value::Null), Vec::as_slice)
        {
            for handler in self.handlers_of(group) {
                match self.read_hook(event, moment, [group, handler], file) {
                    Some(hook) => self.hooks.push(hook),
                    None if moment == Moment::AfterTool => {}
                    None => {
                        let why = format!(
                            "an entry under `{event}` has no handler that the agent would run"
                        );
                        self.defect(event, why, SHAPE, place(&file.text, event, 1));
                    }
                }
            }
        }
    }

    /// An entry of the wrong shape has one handler, which is null.
    fn handlers_of<'a>(&self, entry: &'a Value) -> &'a [Value] {
        match (self.agent().facts().layout, entry["hooks"].as_array()) {
            (Layout::Grouped | Layout::Either, Some(handlers)) => handlers,
            (Layout::Grouped, None) => std::slice::from_ref(&Value::Null),
            _ => std::slice::from_ref(entry),
        }
    }

    fn read_hook(
        &self,
        event: &str,
        moment: Moment,
        [group, handler]: [&Value; 2],
        file: &File,
    ) -> Option<Hook> {
        let (agent, text, from) = (self.agent(), &file.text, place(&file.text, event, 1).line);
        let (handler, matcher) = (agent.handler(handler, event)?, group["matcher"].as_str());
        let written = matcher.unwrap_or_default();
        Some(Hook {
            event: event.to_owned(),
            moment,
            matcher: Matcher::new(
                written,
                agent.matcher(matcher, event),
                place(text, written, from),
            ),
            location: place(text, &handler.written, from),
            scope: file.origin.scope.clone(),
            handler,
        })
    }
}
