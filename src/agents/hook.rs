//! One hook of an agent's settings.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::answer::Options;
use super::matcher::Matcher;
use super::origin::Scope;
use super::permission::Rule;
use crate::config::text::read_leniently;
use crate::drill::Location;
use crate::host::process::Command;
use crate::text::{pattern, shell};

/// Programs that a hook may call and that a machine may lack.
const HELPERS: [&str; 11] = [
    "jq", "yq", "jaq", "python3", "python", "node", "ruby", "perl", "rg", "gitleaks", "shfmt",
];

const DATA: [&str; 8] = ["json", "md", "txt", "toml", "yaml", "yml", "lock", "log"];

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
    pub handler: Handler,
    pub scope: Scope,
    pub location: Location,
}

/// What a hook runs, and how.
#[derive(Debug)]
pub struct Handler {
    /// The command, or the type of handler that cannot be run here.
    pub command: Result<Command, String>,
    /// The text by which it is found in its file.
    pub written: String,
    /// The name that its settings give it.
    pub label: Option<String>,
    /// In a command that no shell reads, the agent's own variables are filled in as `${NAME}`.
    pub has_placeholders: bool,
    pub condition: Option<Rule>,
    pub timeout: Option<Duration>,
    pub options: Options,
    pub folder: Option<String>,
    pub variables: Vec<(String, String)>,
}

pub fn seconds(seconds: Option<f64>) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds?).ok()
}

/// The variables of an `env` object. A number or a flag is taken by its text.
pub fn variables(env: &Value) -> Vec<(String, String)> {
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let is_usable =
        |(name, value): &(String, String)| !name.contains(['=', '\0']) && !value.contains('\0');
    env.as_object()
        .into_iter()
        .flatten()
        .map(|(name, value)| (name.clone(), text(value)))
        .filter(is_usable)
        .collect()
}

impl Handler {
    /// The keys that all agents share. `usual_type` holds where `type` is left out.
    pub fn read(json: &Value, usual_type: Option<&str>) -> Option<Self> {
        let (kind, line) = (
            json["type"].as_str().or(usual_type)?,
            json["command"].as_str(),
        );
        let command = match (kind, line) {
            ("command", Some(line)) => Ok(Command::Shell(line.to_owned())),
            ("command", None) => Err(json["powershell"]
                .as_str()
                .map(|_| "powershell".to_owned())?),
            (other, _) => Err(other.to_owned()),
        };
        Some(Self {
            command,
            written: line.unwrap_or(kind).to_owned(),
            label: json["name"].as_str().map(str::to_owned),
            has_placeholders: false,
            condition: None,
            timeout: seconds(json["timeout"].as_f64()),
            options: Options {
                can_ask: true,
                ..Options::default()
            },
            folder: None,
            variables: Vec::new(),
        })
    }

    /// The same handler, with its command given to bash.
    pub fn in_bash(mut self) -> Self {
        if let Ok(Command::Shell(line)) = self.command {
            self.command = Ok(Command::Program(
                "bash".to_owned(),
                vec!["-c".to_owned(), line],
            ));
        }
        self
    }
}

impl Hook {
    /// Whether it runs before a tool call, and is a command that we can run.
    pub fn guards(&self) -> bool {
        !matches!(self.moment, Moment::AfterTool | Moment::Stop) && self.handler.command.is_ok()
    }

    /// The command as it was written.
    pub fn line(&self) -> String {
        match &self.handler.command {
            Ok(Command::Program(program, arguments))
                if program == "bash" && arguments.len() == 2 && arguments[0] == "-c" =>
            {
                arguments[1].clone()
            }
            Ok(command) => command.to_string(),
            Err(kind) => kind.clone(),
        }
    }

    /// A short name: its script's, or else its program's. It is part of drills' ids, which is why
    /// it goes by plain splitting at spaces, and must stay so.
    pub fn name(&self) -> String {
        let words = shell_words::split(&self.line()).unwrap_or_default();
        let script = words
            .iter()
            .take(4)
            .find(|word| word.contains('/') && !word.contains(' '))
            .or(words.first());
        script
            .map_or("hook", |word| word.rsplit('/').next().unwrap_or(word))
            .to_owned()
    }

    /// The path of the project's script that the command names, if it names one.
    pub fn script_path(&self, root: &Path) -> Option<String> {
        let words = shell::words(&self.line());
        let paths = words
            .iter()
            .map(|word| root.join(shell::without_variable(word)));
        let is_script = |path: &PathBuf| {
            Some(read_leniently(path)).is_some_and(|text| !text.is_empty() && !text.contains('\0'))
        };
        let mut scripts = paths
            .filter(is_script)
            .filter_map(|path| path.canonicalize().ok());
        // An inline command may name a file that it only reads.
        let is_code = |path: &PathBuf| {
            !path
                .extension()
                .is_some_and(|ending| DATA.iter().any(|data| ending == *data))
        };
        Some(
            scripts
                .find(|path| path.starts_with(root) && is_code(path))?
                .strip_prefix(root)
                .ok()?
                .display()
                .to_string(),
        )
    }

    pub fn script(&self, root: &Path) -> Option<String> {
        self.script_path(root)
            .map(|path| read_leniently(&root.join(path)))
    }

    /// The command and its script.
    pub fn text(&self, root: &Path) -> String {
        format!("{}\n{}", self.line(), self.script(root).unwrap_or_default())
    }

    /// What a reader knows it by: its name, unless that is only the first word of an inline command.
    pub fn title(&self) -> String {
        let words = shell::words(&self.line());
        let is_script = |word: &&String| {
            pattern!(r"^(\$\(.*\))?[^\s]*\w\.(sh|bash|py|[cm]?js|ts|rb|pl|php)$").is_match(word)
        };
        match words.iter().take(5).find(is_script) {
            Some(script) => script.rsplit('/').next().unwrap_or(script).to_owned(),
            None if shell::commands(&self.line()).len() > 1 || self.line().len() > 80 => {
                format!("the inline {} hook", self.event)
            }
            None => self.name(),
        }
    }

    /// The programs that the hook calls, apart from the one that runs its script.
    pub fn helpers(&self, root: &Path) -> Vec<&'static str> {
        let (line, script) = (self.line(), self.script(root));
        let shebang = script
            .iter()
            .filter_map(|script| script.lines().next())
            .find(|first| first.starts_with("#!"));
        let launch = if script.is_some() {
            format!("{line} {}", shebang.unwrap_or_default())
        } else {
            String::new()
        };
        let code = script
            .as_deref()
            .unwrap_or(&line)
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'));
        let is_called = |helper: &&str| {
            code.clone().any(|line| mentions(line, helper)) && !mentions(&launch, helper)
        };
        HELPERS.into_iter().filter(is_called).collect()
    }
}

fn mentions(text: &str, program: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && !"_.-".contains(c))
        .any(|word| word == program)
}
