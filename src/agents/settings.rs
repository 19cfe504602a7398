//! Each agent's hooks and permission rules, in one shape.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use super::answer::{Agent, Options};
use super::matcher::Matcher;
use super::permission::Rule;
use super::source::{self, place};
use crate::config::text::{Misread, Text};
use crate::drill::{Location, Stake};
use crate::host::process::Command;
use crate::text::spelling;

/// When a hook is called.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Moment {
    BeforeTool,
    BeforeShell,
    BeforeRead,
    AfterTool,
    Stop,
}

#[derive(Debug)]
pub struct Hook {
    pub event: String,
    pub moment: Moment,
    pub matcher: Matcher,
    pub condition: Option<Rule>,
    /// The command, or the type of handler that cannot be run here.
    pub handler: Result<Command, String>,
    pub timeout: Option<Duration>,
    pub options: Options,
    pub folder: Option<String>,
    pub variables: Vec<(String, String)>,
    pub location: Location,
}

pub struct Permission {
    pub text: String,
    pub rule: Rule,
    pub asks: bool,
    pub location: Location,
}

/// Something in a file that keeps a guard from ever running.
pub struct Defect {
    pub id: String,
    pub why: String,
    pub fix: String,
    pub location: Location,
    pub stake: Stake,
}

impl Defect {
    pub fn new(id: &str, why: String, fix: &str, location: Location) -> Self {
        Self { id: id.to_owned(), why, fix: fix.to_owned(), location, stake: Stake::Failure }
    }
}

/// All that one agent is told by the project's files.
pub struct Setup {
    pub agent: Agent,
    pub files: Vec<String>,
    pub hooks: Vec<Hook>,
    pub permissions: Vec<Permission>,
    pub defects: Vec<Defect>,
    /// Whether there are hooks of any kind, also ones that guard nothing.
    pub has_hooks: bool,
}

fn events(agent: Agent) -> &'static [(&'static str, Moment)] {
    use Moment::{AfterTool, BeforeRead, BeforeShell, BeforeTool, Stop};
    match agent {
        Agent::Claude | Agent::Codex => &[("PreToolUse", BeforeTool), ("PostToolUse", AfterTool), ("Stop", Stop)],
        Agent::Gemini => &[("BeforeTool", BeforeTool), ("AfterTool", AfterTool), ("AfterAgent", Stop)],
        Agent::Cursor => {
            &[("preToolUse", BeforeTool), ("beforeShellExecution", BeforeShell), ("beforeReadFile", BeforeRead)]
        }
        Agent::Copilot => &[("preToolUse", BeforeTool), ("PreToolUse", BeforeTool)],
    }
}

impl Setup {
    pub fn empty(agent: Agent) -> Self {
        Self {
            agent,
            files: Vec::new(),
            hooks: Vec::new(),
            permissions: Vec::new(),
            defects: Vec::new(),
            has_hooks: false,
        }
    }

    /// `None` when the project tells this agent nothing that could stop it.
    pub fn read(agent: Agent, root: &Path) -> Option<Self> {
        let mut setup = Self { files: source::files(agent, root), ..Self::empty(agent) };
        let mut disabled_at = None;
        for file in setup.files.clone() {
            match source::read(agent, root, &file) {
                Ok((json, text)) => {
                    setup.defects.extend(source::slips(agent, &json, &text));
                    setup.read_hooks(&json, &text);
                    setup.read_permissions(&json, &text);
                    if let Some(disabled) = json["disableAllHooks"].as_bool() {
                        disabled_at = disabled.then(|| place(&text, "disableAllHooks", 1));
                    }
                }
                Err(error) => {
                    let location = error
                        .downcast_ref::<Misread>()
                        .map_or(Location { file: file.clone(), line: 1 }, |misread| misread.location.clone());
                    setup.defect(
                        &file,
                        format!("the agent cannot load the file, so nothing in it applies: {error:#}"),
                        "Mend the file.",
                        location,
                    );
                }
            }
        }
        if let Some(location) = disabled_at.filter(|_| !setup.hooks.is_empty()) {
            setup.hooks.clear();
            setup.defect(
                "disableAllHooks",
                "`disableAllHooks` turns every hook off".to_owned(),
                "Remove `disableAllHooks`.",
                location,
            );
        }
        (setup.has_hooks || !setup.permissions.is_empty() || !setup.defects.is_empty()).then_some(setup)
    }

    fn defect(&mut self, id: &str, why: String, fix: &str, location: Location) {
        self.defects.push(Defect::new(id, why, fix, location));
    }

    fn read_permissions(&mut self, json: &Value, text: &Text) {
        for (list, asks) in
            [("deny", false), ("ask", true)].into_iter().filter(|_| self.agent == Agent::Claude).collect::<Vec<_>>()
        {
            let mut place_of = source::places(text, list);
            for rule in json["permissions"][list].as_array().into_iter().flatten().filter_map(Value::as_str) {
                self.permissions.push(Permission {
                    text: rule.to_owned(),
                    rule: Rule::parse(rule),
                    asks,
                    location: place_of(rule),
                });
            }
        }
    }

    fn read_hooks(&mut self, json: &Value, text: &Text) {
        let known = events(self.agent);
        if let Some((event, _)) = known.iter().find(|(event, _)| json[event].is_array()) {
            self.defect(
                event,
                format!("`{event}` is outside `hooks`, so it is never read"),
                "Move it under a top-level `hooks` key.",
                place(text, event, 1),
            );
        }
        let is_flat = matches!(self.agent, Agent::Cursor | Agent::Copilot);
        if json["hooks"].is_array() || (is_flat && json["hooks"].is_object() && json["version"] != 1) {
            let why = "the file does not have the shape that the agent loads".to_owned();
            let fix = if is_flat {
                "Give it `\"version\": 1`, and a map of events under `hooks`."
            } else {
                "Make `hooks` a map from events to lists."
            };
            return self.defect(&text.name, why, fix, place(text, "hooks", 1));
        }
        for (event, groups) in json["hooks"].as_object().into_iter().flatten() {
            self.has_hooks = true;
            let at = place(text, event, 1);
            let Some((_, moment)) = known.iter().find(|(name, _)| name == event) else {
                let guards = Agent::ALL
                    .iter()
                    .copied()
                    .flat_map(events)
                    .filter(|(_, moment)| *moment != Moment::AfterTool)
                    .map(|(name, _)| *name);
                // An event that is like none of ours may just be newer than this contract.
                let is_slip = spelling::closest(event, guards).is_some_and(|meant| {
                    meant.len().abs_diff(event.len()) < 3 && !event.to_lowercase().starts_with("post")
                });
                if is_slip && !(is_flat && event.eq_ignore_ascii_case("stop")) {
                    let meant = spelling::closest(event, known.iter().map(|(name, _)| *name)).unwrap_or(known[0].0);
                    self.defect(
                        event,
                        format!("this agent has no event `{event}`, so its hooks never run"),
                        &format!("Rename it to `{meant}`."),
                        at,
                    );
                }
                continue;
            };
            let shape = "Write it as a list of {\"matcher\": …, \"hooks\": [{\"type\": \"command\", \"command\": …}]}.";
            for group in groups.as_array().map_or(std::slice::from_ref(&Value::Null), Vec::as_slice) {
                let handlers = if is_flat && group.is_object() {
                    Some(std::slice::from_ref(group))
                } else {
                    group["hooks"].as_array().map(Vec::as_slice)
                };
                let hooks = handlers.and_then(|handlers| {
                    handlers.iter().map(|handler| self.hook(event, *moment, group, handler, text, at.line)).collect()
                });
                match hooks {
                    Some::<Vec<Hook>>(hooks) => self.hooks.extend(hooks),
                    None if *moment == Moment::AfterTool => {}
                    None => self.defect(
                        event,
                        format!("an entry under `{event}` has no handler that the agent would run"),
                        shape,
                        at.clone(),
                    ),
                }
            }
        }
    }

    fn hook(
        &self,
        event: &str,
        moment: Moment,
        group: &Value,
        handler: &Value,
        text: &Text,
        from: usize,
    ) -> Option<Hook> {
        let agent = self.agent;
        let line = handler["bash"].as_str().filter(|_| agent == Agent::Copilot).or(handler["command"].as_str());
        let kind =
            handler["type"].as_str().or((agent == Agent::Cursor || agent == Agent::Copilot).then_some("command"))?;
        let arguments = handler["args"]
            .as_array()
            .map(|arguments| arguments.iter().filter_map(Value::as_str).map(str::to_owned).collect());
        let command = match (kind, line, arguments) {
            ("command", Some(program), Some(arguments)) => Ok(Command::Program(program.to_owned(), arguments)),
            ("command", Some(line), None) if agent == Agent::Copilot => {
                Ok(Command::Program("bash".to_owned(), vec!["-c".to_owned(), line.to_owned()]))
            }
            ("command", Some(line), None) => Ok(Command::Shell(line.to_owned())),
            ("command", None, _) => Err(handler["powershell"].as_str().map(|_| "powershell".to_owned())?),
            (other, ..) => Err(other.to_owned()),
        };
        let seconds = match agent {
            Agent::Gemini => handler["timeout"].as_f64().map(|milliseconds| milliseconds / 1e3).or(Some(60.0)),
            Agent::Copilot => handler["timeoutSec"].as_f64().or(Some(30.0)),
            _ => handler["timeout"].as_f64(),
        };
        let variables = handler["env"]
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())));
        let matcher = group["matcher"].as_str().unwrap_or_default();
        Some(Hook {
            event: event.to_owned(),
            moment,
            matcher: Matcher::new(agent, matcher, place(text, matcher, from)),
            condition: handler["if"].as_str().filter(|_| agent == Agent::Claude).map(Rule::parse),
            handler: command,
            timeout: seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
            options: Options {
                fails_closed: (agent == Agent::Cursor && handler["failClosed"] == true)
                    || (agent == Agent::Claude && handler["onFailure"] == "block"),
                in_background: handler["async"] == true || handler["asyncRewake"] == true,
                can_ask: !(agent == Agent::Cursor && moment != Moment::BeforeShell),
            },
            folder: handler["cwd"].as_str().filter(|_| agent == Agent::Copilot).map(str::to_owned),
            variables: variables.filter(|_| agent == Agent::Copilot).collect(),
            location: place(text, line.unwrap_or(kind), from),
        })
    }
}

impl Hook {
    /// The command as it was written.
    pub fn line(&self) -> String {
        match &self.handler {
            Ok(Command::Program(program, arguments))
                if program == "bash" && arguments.len() == 2 && arguments[0] == "-c" =>
            {
                arguments[1].clone()
            }
            Ok(command) => command.to_string(),
            Err(kind) => kind.clone(),
        }
    }

    /// A short name: its script's, or else its program's.
    pub fn name(&self) -> String {
        let words = shell_words::split(&self.line()).unwrap_or_default();
        let script = words.iter().take(4).find(|word| word.contains('/') && !word.contains(' ')).or(words.first());
        script.map_or("hook", |word| word.rsplit('/').next().unwrap_or(word)).to_owned()
    }
}
