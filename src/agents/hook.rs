//! One hook of an agent's settings, and what can be learnt from its command without running it.

use std::path::Path;

pub use super::handler::Handler;
use super::matcher::Matcher;
use super::origin::Scope;
use crate::config::text::read_leniently;
use crate::drill::Location;
use crate::host::process::Command;
use crate::text::{pattern, shell};

/// Programs that a hook may call and that a machine may lack.
const HELPERS: [&str; 11] = [
    "jq", "yq", "jaq", "python3", "python", "node", "ruby", "perl", "rg", "gitleaks", "shfmt",
];

/// Extensions of files that a command may name because it reads them, and that are not its script.
const DATA_EXTENSIONS: [&str; 8] = ["json", "md", "txt", "toml", "yaml", "yml", "lock", "log"];

/// How many of a command's first words [`Hook::name`] searches for a script.
const WORDS_SEARCHED_FOR_NAME: usize = 4;
/// How many of a command's first words [`Hook::title`] searches for a script.
const WORDS_SEARCHED_FOR_TITLE: usize = 5;
/// A longer command line with no script counts as inline code.
const MAX_SIMPLE_COMMAND_BYTES: usize = 80;

/// When a hook is called.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Moment {
    /// Before any tool call.
    BeforeTool,
    /// Only before a shell command.
    BeforeShell,
    /// Only before a file is read.
    BeforeRead,
    /// After a tool call, when it is too late to stop it.
    AfterTool,
    /// When the user has sent a prompt.
    Prompt,
    /// When the agent wants to finish.
    Stop,
    /// When a session begins. Such a hook guards nothing.
    SessionStart,
}

impl Moment {
    pub fn is_before_a_call(self) -> bool {
        matches!(
            self,
            Self::BeforeTool | Self::BeforeShell | Self::BeforeRead
        )
    }
}

/// One handler of a settings file, with the event and the matcher that it is listed under.
#[derive(Debug)]
pub struct Hook {
    /// The agent's name for the event, such as `PreToolUse`.
    pub event: String,
    pub moment: Moment,
    pub matcher: Matcher,
    pub handler: Handler,
    /// Whose settings file it is in.
    pub scope: Scope,
    /// Where its command is written.
    pub location: Location,
}

impl Hook {
    /// Whether it runs before a tool call, and is a command that we can run.
    pub fn is_runnable_guard(&self) -> bool {
        self.moment.is_before_a_call() && self.handler.command.is_ok()
    }

    /// Returns the command line as it was written, or the type of a handler that has none.
    pub fn command_line(&self) -> String {
        match &self.handler.command {
            // This undoes `Handler::in_bash`.
            Ok(Command::Program(program, arguments))
                if program == "bash" && arguments.len() == 2 && arguments[0] == "-c" =>
            {
                arguments[1].clone()
            }
            Ok(command) => command.to_string(),
            Err(handler_type) => handler_type.clone(),
        }
    }

    /// Returns a short name: the file name of its script, or else of its program.
    ///
    /// The name is part of the ids of drills (firedrill's tests of a guardrail), which users store.
    /// So it must go on splitting the line into plain words, and not parse it as a shell script.
    pub fn name(&self) -> String {
        let words = shell_words::split(&self.command_line()).unwrap_or_default();
        let script = words
            .iter()
            .take(WORDS_SEARCHED_FOR_NAME)
            .find(|word| word.contains('/') && !word.contains(' '));
        match script.or(words.first()) {
            Some(path) => file_name(path).to_owned(),
            None => "hook".to_owned(),
        }
    }

    /// Returns what messages call the hook. That is its script or program, except for inline code,
    /// whose first word would tell a reader nothing.
    pub fn title(&self) -> String {
        // For example `hooks/guard.py` or `$(git rev-parse --show-toplevel)/guard.sh`.
        let script_word = pattern!(r"^(\$\(.*\))?[^\s]*\w\.(sh|bash|py|[cm]?js|ts|rb|pl|php)$");
        let line = self.command_line();
        let words = shell::words(&line);
        let script = words
            .iter()
            .take(WORDS_SEARCHED_FOR_TITLE)
            .find(|word| script_word.is_match(word));

        if let Some(script) = script {
            file_name(script).to_owned()
        } else if shell::commands(&line).len() > 1 || line.len() > MAX_SIMPLE_COMMAND_BYTES {
            format!("the inline {} hook", self.event)
        } else {
            self.name()
        }
    }

    /// Returns the first script of the project that the command names, relative to `root`.
    pub fn script_path(&self, root: &Path) -> Option<String> {
        for word in shell::words(&self.command_line()) {
            let path = root.join(shell::without_variable(&word));
            if is_text_file(&path)
                && let Ok(real_path) = path.canonicalize()
                && let Ok(in_project) = real_path.strip_prefix(root)
                && !is_data_file(&real_path)
            {
                return Some(in_project.display().to_string());
            }
        }
        None
    }

    /// Returns the content of the script that [`Self::script_path`] finds.
    pub fn script(&self, root: &Path) -> Option<String> {
        let path = self.script_path(root)?;
        Some(read_leniently(&root.join(path)))
    }

    /// Returns all of the hook's code: the command line, followed by its script if it has one.
    pub fn code(&self, root: &Path) -> String {
        format!(
            "{}\n{}",
            self.command_line(),
            self.script(root).unwrap_or_default()
        )
    }

    /// Returns the programs such as `jq` that the hook's code calls, apart from the interpreter
    /// that runs its script.
    pub fn helpers(&self, root: &Path) -> Vec<&'static str> {
        let line = self.command_line();
        let Some(script) = self.script(root) else {
            return helpers_called_by(&line);
        };

        let shebang = script
            .lines()
            .next()
            .filter(|first| first.starts_with("#!"))
            .unwrap_or_default();
        let mut helpers = helpers_called_by(&script);
        helpers.retain(|helper| !mentions(&line, helper) && !mentions(shebang, helper));
        helpers
    }
}

/// Returns the part of a path after its last slash.
fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether the file can be read, is not empty, and is not binary.
fn is_text_file(path: &Path) -> bool {
    let text = read_leniently(path);
    !text.is_empty() && !text.contains('\0')
}

fn is_data_file(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| DATA_EXTENSIONS.iter().any(|data| extension == *data))
}

/// Returns the [`HELPERS`] that the code names outside its comment lines.
fn helpers_called_by(code: &str) -> Vec<&'static str> {
    let lines = code
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    HELPERS
        .into_iter()
        .filter(|helper| lines.clone().any(|line| mentions(line, helper)))
        .collect()
}

/// Whether the text has the program's name as a whole word.
fn mentions(text: &str, program: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && !"_.-".contains(c))
        .any(|word| word == program)
}
