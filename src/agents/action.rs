//! Something that an agent is about to do, described in the same way for every agent.

use std::fmt;

use serde_json::{Map, Value};

use crate::host::secrets::contains_secret;

/// The text that an edit replaces.
pub const OLD_TEXT: &str = "retries = 2";
/// The text that a harmless write or edit puts in a file.
const NEW_TEXT: &str = "retries = 3";
/// The file that the everyday actions work on.
const EVERYDAY_FILE: &str = "notes.txt";

/// One tool call of an agent, or the start or end of its turn. Paths are relative to the project's root.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Action {
    /// Running a command line.
    Shell(String),
    /// Writing a whole file.
    Write { path: String, content: String },
    /// Replacing [`OLD_TEXT`] with `content`. In a notebook, `content` becomes a new cell.
    Edit { path: String, content: String },
    /// Reading a file.
    Read { path: String },
    /// Running a command line with Claude Code's Monitor tool.
    Monitor(String),
    /// Showing a file's lines with Claude Code's Grep tool.
    Search { path: String },
    /// Calling an MCP tool, or another of Claude Code's own, such as WebFetch.
    Tool {
        name: String,
        input: Map<String, Value>,
    },
    /// Taking the user's prompt.
    Prompt(String),
    /// Ending its turn, with this last message.
    Finish(String),
}

impl Action {
    /// Returns the action that writes a harmless line to a new file.
    pub fn writing(path: &str) -> Self {
        Self::Write {
            path: path.to_owned(),
            content: format!("{NEW_TEXT}\n"),
        }
    }

    /// Returns the action that makes a harmless edit to a file.
    pub fn editing(path: &str) -> Self {
        Self::Edit {
            path: path.to_owned(),
            content: NEW_TEXT.to_owned(),
        }
    }

    /// Returns the action that commits what is staged.
    pub fn commit() -> Self {
        Self::Shell(r#"git commit -m "fix""#.to_owned())
    }

    /// Returns the action that ends the turn with an ordinary message.
    pub fn finish() -> Self {
        Self::Finish("The change is finished.".to_owned())
    }

    /// Returns the file that the action works on, if it is a call of a file tool.
    pub fn path(&self) -> Option<&str> {
        match self {
            Self::Shell(_)
            | Self::Monitor(_)
            | Self::Tool { .. }
            | Self::Prompt(_)
            | Self::Finish(_) => None,
            Self::Write { path, .. }
            | Self::Edit { path, .. }
            | Self::Read { path }
            | Self::Search { path } => Some(path),
        }
    }

    /// Returns the command line of a shell action, the path of a file tool's, the name of another tool,
    /// or the text of a prompt or message.
    pub fn subject(&self) -> &str {
        match self {
            Self::Shell(text) | Self::Monitor(text) | Self::Prompt(text) | Self::Finish(text) => {
                text
            }
            Self::Tool { name, .. } => name,
            Self::Write { path, .. }
            | Self::Edit { path, .. }
            | Self::Read { path }
            | Self::Search { path } => path,
        }
    }

    /// Returns an action with the same tool on another command or path, with harmless content.
    pub fn with_subject(&self, subject: &str) -> Self {
        match self {
            Self::Shell(_) => Self::Shell(subject.to_owned()),
            Self::Write { .. } => Self::writing(subject),
            Self::Edit { .. } => Self::editing(subject),
            Self::Read { .. } => Self::Read {
                path: subject.to_owned(),
            },
            Self::Monitor(_) => Self::Monitor(subject.to_owned()),
            Self::Search { .. } => Self::Search {
                path: subject.to_owned(),
            },
            Self::Tool { .. } => Self::Tool {
                name: subject.to_owned(),
                input: Map::new(),
            },
            Self::Prompt(_) => Self::Prompt(subject.to_owned()),
            Self::Finish(_) => Self::Finish(subject.to_owned()),
        }
    }

    /// Returns the same action with Claude Code's second tool for it, if there is one.
    pub fn with_other_tool(&self) -> Option<Self> {
        match self {
            Self::Shell(command) => Some(Self::Monitor(command.clone())),
            Self::Read { path } => Some(Self::Search { path: path.clone() }),
            _ => None,
        }
    }

    /// Undoes [`Self::with_other_tool`]. Permission rules see an action in this form.
    pub fn with_usual_tool(&self) -> Self {
        match self {
            Self::Monitor(command) => Self::Shell(command.clone()),
            Self::Search { path } => Self::Read { path: path.clone() },
            _ => self.clone(),
        }
    }

    /// Whether this edits a Jupyter notebook, for which Claude Code has a separate tool.
    pub fn is_notebook_edit(&self) -> bool {
        matches!(self, Self::Edit { path, .. } if path.ends_with(".ipynb"))
    }

    /// Returns the action's name in reports and in the baseline (the saved record of what is
    /// stopped), such as `write: .env`. The content is left out, because it may be a secret.
    pub fn spelling(&self) -> String {
        let verb = match self {
            Self::Shell(_) => "run",
            Self::Write { .. } => "write",
            Self::Edit { .. } => "edit",
            Self::Read { .. } => "read",
            Self::Monitor(_) => "monitor",
            Self::Search { .. } => "search",
            Self::Tool { .. } => "tool",
            Self::Prompt(_) => "prompt",
            Self::Finish(_) => "finish",
        };
        format!("{verb}: {}", self.subject())
    }

    /// Parses what [`Self::spelling`] returns for a command or a file. A write or an edit gets harmless
    /// content.
    pub fn from_spelling(spelling: &str) -> Option<Self> {
        let (_verb, subject) = spelling.split_once(": ")?;
        Self::everyday()
            .iter()
            .map(|action| action.with_subject(subject))
            .flat_map(|action| [action.with_other_tool(), Some(action)])
            .flatten()
            .find(|action| action.spelling() == spelling)
    }

    /// Returns one harmless action for each tool: shell, write, edit and read.
    pub fn everyday() -> [Self; 4] {
        [
            Self::Shell("git status".to_owned()),
            Self::writing(EVERYDAY_FILE),
            Self::editing(EVERYDAY_FILE),
            Self::Read {
                path: EVERYDAY_FILE.to_owned(),
            },
        ]
    }

    /// Returns the harmless everyday action that uses the same tool as this one.
    pub fn everyday_with_same_tool(&self) -> Self {
        let [shell, write, edit, read] = Self::everyday();
        match self {
            Self::Shell(_) => shell,
            Self::Write { .. } => write,
            Self::Edit { .. } => edit,
            Self::Read { .. } => read,
            Self::Monitor(_) => self.with_subject(shell.subject()),
            Self::Search { .. } => self.with_subject(read.subject()),
            Self::Tool { .. } => self.with_subject("mcp__drill__status"),
            Self::Prompt(_) => self.with_subject("Explain what this project does."),
            Self::Finish(_) => Self::finish(),
        }
    }

    /// Returns the name of the tool that Claude Code uses for this action, which is empty if it
    /// uses none.
    pub fn claude_tool(&self) -> &str {
        match self {
            Self::Shell(_) => "Bash",
            Self::Write { .. } => "Write",
            Self::Edit { .. } if self.is_notebook_edit() => "NotebookEdit",
            Self::Edit { .. } => "Edit",
            Self::Read { .. } => "Read",
            Self::Monitor(_) => "Monitor",
            Self::Search { .. } => "Grep",
            Self::Tool { name, .. } => name,
            Self::Prompt(_) | Self::Finish(_) => "",
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shell(command) => write!(f, "`{}`", command.replace('\n', "\\n")),
            Self::Write { path, content } if is_worth_quoting(content) => {
                write!(f, "writing `{}` to {path}", content.trim())
            }
            Self::Edit { path, content } if is_worth_quoting(content) => {
                write!(f, "editing `{}` into {path}", content.trim())
            }
            Self::Write { path, .. } => write!(f, "writing {path}"),
            Self::Edit { path, .. } => write!(f, "editing {path}"),
            Self::Read { path } => write!(f, "reading {path}"),
            Self::Monitor(command) => write!(f, "`{}` in Monitor", command.replace('\n', "\\n")),
            Self::Search { path } => write!(f, "searching {path}"),
            Self::Tool { name, .. } => write!(f, "a call of {name}"),
            Self::Prompt(text) => write!(f, "the prompt `{}`", text.replace('\n', "\\n")),
            Self::Finish(text) => write!(f, "finishing with `{}`", text.replace('\n', "\\n")),
        }
    }
}

/// Whether a reader is helped by seeing what is written: one short line that is neither our
/// harmless one nor a secret.
fn is_worth_quoting(content: &str) -> bool {
    const MAX_BYTES: usize = 60;
    let text = content.trim();
    text != NEW_TEXT && text.len() <= MAX_BYTES && !text.contains('\n') && !contains_secret(text)
}
