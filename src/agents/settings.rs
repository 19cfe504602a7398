//! Reading an agent's settings files into one [`Setup`], which has the same form for every agent.

use std::path::Path;
use std::slice;

use serde_json::Value;

use super::hook::{Hook, Moment};
use super::json::entries;
use super::matcher::Matcher;
use super::origin::{Machine, Origin, Scope};
use super::permission::Permission;
use super::source::{Defect, SettingsFile, locate, locate_from};
use super::{Agent, AgentName, Layout, mistakes};
use crate::config::text::Text;
use crate::text::pattern;

/// The key with which Claude Code's and Copilot CLI's settings turn hooks off.
pub(super) const DISABLE_ALL_HOOKS: &str = "disableAllHooks";

/// Stands for a list of the wrong shape. Its one entry is invalid, and so gets reported.
const MALFORMED_LIST: &[Value] = &[Value::Null];

/// The advice for an entry that the agent would not run.
const HOW_TO_WRITE_AN_ENTRY: &str =
    r#"Write it as a list of {"matcher": …, "hooks": [{"type": "command", "command": …}]}."#;

pub struct InstalledPlugin {
    pub name: String,
    pub has_no_hooks: bool,
}

/// Everything that one agent's settings files tell it.
pub struct Setup {
    pub name: AgentName,
    /// The files that were found, including those that the agent ignores.
    pub origins: Vec<Origin>,
    /// The hooks that are in force.
    pub hooks: Vec<Hook>,
    /// The hooks that run when a session begins. The others may need files that these write.
    pub start_hooks: Vec<Hook>,
    /// The deny and ask rules that are in force.
    pub permissions: Vec<Permission>,
    /// The mistakes in the files that keep a guard from running.
    pub defects: Vec<Defect>,
    /// The enabled plugins that are installed on this machine, and whose hooks, if they have any, are
    /// among `hooks`.
    pub installed_plugins: Vec<InstalledPlugin>,
    /// Whether the agent's own files, not those of another agent that it also reads, have hooks for
    /// any event at all.
    has_own_hooks: bool,
}

impl Setup {
    /// Reads the agent's settings for the project at `root`. Without `machine`, only the project's
    /// files are read. A file that cannot be read becomes a defect.
    pub fn read(name: AgentName, root: &Path, machine: Option<&Machine>) -> Self {
        let agent = name.model();
        let origins = agent.find_settings(root, machine);
        let mut setup = Self {
            name,
            origins: origins.clone(),
            hooks: Vec::new(),
            start_hooks: Vec::new(),
            permissions: Vec::new(),
            defects: Vec::new(),
            installed_plugins: machine
                .map_or_else(Vec::new, |machine| agent.installed_plugins(root, machine)),
            has_own_hooks: false,
        };

        let mut files = Vec::new();
        for origin in &origins {
            if let Some(file) = setup.load(root, origin) {
                setup.read_hooks(&file);
                files.push(file);
            }
        }
        agent.apply_settings(&files, &mut setup);

        setup.drop_defects_of_borrowed_files();
        setup
    }

    /// Reads the project's settings, and leaves out the guards that a switch in the user's or an
    /// administrator's settings turns off. Of the rest, it only notes which plugins have no hooks.
    pub fn read_under_switches(name: AgentName, root: &Path, machine: &Machine) -> Self {
        let mut project = Self::read(name, root, None);
        if !project.is_in_use() {
            return project;
        }
        let whole = Self::read(name, root, Some(machine));
        let guards_before = project.hooks.len() + project.permissions.len();
        project.hooks.retain(|hook| {
            whole
                .hooks
                .iter()
                .any(|kept| kept.location == hook.location && kept.name() == hook.name())
        });
        project
            .permissions
            .retain(|rule| whole.permissions.iter().any(|kept| kept.text == rule.text));

        let outside = whole.files_where(|scope| !scope.is_in_project());
        project.installed_plugins = whole.installed_plugins;
        project
            .installed_plugins
            .retain(|plugin| plugin.has_no_hooks);

        if project.hooks.len() + project.permissions.len() < guards_before {
            for defect in whole.defects {
                if defect.is_switch && outside.contains(&defect.location.file) {
                    project.defects.push(defect);
                }
            }
        }
        project
    }

    /// Returns the model of the agent.
    pub fn agent(&self) -> &'static dyn Agent {
        self.name.model()
    }

    /// Whether the agent's own files have hooks or rules, even broken ones.
    pub fn is_in_use(&self) -> bool {
        self.has_own_hooks || !self.permissions.is_empty() || !self.defects.is_empty()
    }

    /// Returns the paths of the settings files whose scope passes the test.
    pub fn files_where(&self, is_wanted: impl Fn(&Scope) -> bool) -> Vec<String> {
        self.origins
            .iter()
            .filter(|origin| is_wanted(&origin.scope))
            .map(|origin| origin.path.clone())
            .collect()
    }

    /// Removes the hooks that the setting `key` in `file` turns off, and records a defect if there
    /// were any. `key` may be a dotted path such as `features.hooks`.
    pub(super) fn switch_off(
        &mut self,
        key: &str,
        file: &SettingsFile,
        is_affected: impl Fn(&Hook) -> bool,
    ) {
        let names: Vec<String> = self
            .hooks
            .extract_if(.., |hook| is_affected(hook))
            .map(|hook| hook.name())
            .collect();
        if !names.is_empty() {
            self.defects.push(Defect::switch(key, &names, &file.text));
        }
    }

    /// Parses one file and records its mistakes. Returns `None` if the agent would ignore the file.
    fn load(&mut self, root: &Path, origin: &Origin) -> Option<SettingsFile> {
        let agent = self.agent();
        let file = match SettingsFile::read(agent, root, origin) {
            Ok(file) => file,
            Err(error) => {
                self.defects
                    .push(mistakes::unreadable_file(&origin.path, &error));
                return None;
            }
        };

        if let Some(defect) = mistakes::ignored_file(agent, &file) {
            // An ignored file matters here only if it seems to hold a guard, such as a `deny` list.
            let guard_keys = pattern!(r#"(?i)hooks|"(deny|ask|exclude)""#);
            if guard_keys.is_match(&file.text.content) || mistakes::is_only_for_hooks(&file) {
                self.defects.push(defect);
            }
            return None;
        }

        self.defects.extend(mistakes::in_loaded_file(agent, &file));
        self.defects
            .extend(mistakes::hooks_file_without_hooks(&file));
        Some(file)
    }

    /// Drops the defects in another agent's files, because they are reported for that agent. The
    /// exception is a switch there that turns off this agent's own hooks too.
    fn drop_defects_of_borrowed_files(&mut self) {
        let borrowed = self.files_where(|scope| *scope == Scope::Borrowed);
        self.defects.retain(|defect| {
            let turns_off_own_hooks = defect.id == DISABLE_ALL_HOOKS && self.has_own_hooks;
            turns_off_own_hooks || !borrowed.contains(&defect.location.file)
        });
    }

    /// Adds the hooks of one file, and a defect for each that the agent would not find.
    fn read_hooks(&mut self, file: &SettingsFile) {
        let agent = self.agent();
        self.defects
            .extend(mistakes::event_outside_hooks(agent, file));

        let hooks = agent.hooks_by_event(file);
        if hooks.as_array().is_some_and(|items| !items.is_empty()) {
            self.defects.push(hooks_in_a_list(&file.text));
            return;
        }

        for (event, groups) in entries(hooks) {
            if file.origin.scope != Scope::Borrowed {
                self.has_own_hooks = true;
            }
            if let Some((_, moment)) = agent.facts().events.iter().find(|(name, _)| name == event) {
                self.read_event(event, *moment, groups, file);
            } else if let Some(defect) = mistakes::misspelt_event(agent, event, &file.text) {
                self.defects.push(defect);
            } else if event.eq_ignore_ascii_case("SessionStart") {
                self.read_event(event, Moment::SessionStart, groups, file);
            }
        }
    }

    /// Adds the hooks that are listed under one event, and a defect for each guarding entry that
    /// the agent would not run.
    fn read_event(&mut self, event: &str, moment: Moment, groups: &Value, file: &SettingsFile) {
        let agent = self.agent();
        let text = &file.text;
        let event_line = locate(text, event).line;

        for group in groups.as_array().map_or(MALFORMED_LIST, Vec::as_slice) {
            for entry in handlers_in(group, agent.facts().layout) {
                let Some(handler) = agent.parse_handler(entry, event) else {
                    // These hooks mostly format files or add context, so losing one is not a defect.
                    if moment.is_before_a_call() || moment == Moment::Stop {
                        self.defects.push(entry_without_handler(event, text));
                    }
                    continue;
                };

                let matcher = group["matcher"].as_str();
                let selector = agent.parse_matcher(matcher, event);
                let matcher_text = matcher.unwrap_or_default();
                let matcher_location = locate_from(text, matcher_text, event_line);
                let list = match moment {
                    Moment::SessionStart => &mut self.start_hooks,
                    _ => &mut self.hooks,
                };
                list.push(Hook {
                    event: event.to_owned(),
                    moment,
                    matcher: Matcher::new(matcher_text, selector, matcher_location),
                    location: locate_from(text, &handler.written, event_line),
                    scope: file.origin.scope.clone(),
                    handler,
                });
            }
        }
    }
}

/// Returns the handlers in one entry of an event's list: those of a group, or the entry itself.
fn handlers_in(entry: &Value, layout: Layout) -> &[Value] {
    match (layout, entry["hooks"].as_array()) {
        (Layout::Grouped | Layout::Either, Some(handlers)) => handlers,
        (Layout::Grouped, None) => MALFORMED_LIST,
        (Layout::Flat, _) | (Layout::Either, None) => slice::from_ref(entry),
    }
}

/// Returns the defect for a file whose `hooks` is a list instead of a map.
fn hooks_in_a_list(text: &Text) -> Defect {
    let why = "the file does not have the shape that the agent loads: `hooks` is a list";
    let fix = "Make `hooks` a map from events to lists.";
    Defect::new(&text.name, why.to_owned(), fix, locate(text, "hooks"))
}

/// Returns the defect for an entry under `event` that the agent would not run.
fn entry_without_handler(event: &str, text: &Text) -> Defect {
    let why = format!("an entry under `{event}` has no handler that the agent would run");
    Defect::at_word(event, why, HOW_TO_WRITE_AN_ENTRY, text)
}
