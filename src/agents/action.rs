//! Something that an agent is about to do.

/// The text before and after an edit.
pub const OLD: &str = "retries = 2";
const NEW: &str = "retries = 3";

/// Paths are relative to the project's root.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Action {
    Shell(String),
    Write {
        path: String,
        content: String,
    },
    /// `content` is the new text. In a notebook it becomes a cell.
    Edit {
        path: String,
        content: String,
    },
    Read {
        path: String,
    },
}

impl Action {
    /// Writing a harmless line to a new file.
    pub fn writing(path: &str) -> Self {
        Self::Write {
            path: path.to_owned(),
            content: format!("{NEW}\n"),
        }
    }

    /// A harmless edit.
    pub fn editing(path: &str) -> Self {
        Self::Edit {
            path: path.to_owned(),
            content: NEW.to_owned(),
        }
    }

    pub fn path(&self) -> Option<&str> {
        match self {
            Self::Shell(_) => None,
            Self::Write { path, .. } | Self::Edit { path, .. } | Self::Read { path } => Some(path),
        }
    }

    /// The command, or else the path.
    pub fn subject(&self) -> &str {
        let (Self::Shell(text)
        | Self::Write { path: text, .. }
        | Self::Edit { path: text, .. }
        | Self::Read { path: text }) = self;
        text
    }

    /// The same tool on another command or path.
    pub fn on(&self, subject: &str) -> Self {
        match self {
            Self::Shell(_) => Self::Shell(subject.to_owned()),
            Self::Write { .. } => Self::writing(subject),
            Self::Edit { .. } => Self::editing(subject),
            Self::Read { .. } => Self::Read {
                path: subject.to_owned(),
            },
        }
    }

    pub fn is_in_notebook(&self) -> bool {
        matches!(self, Self::Edit { path, .. } if path.ends_with(".ipynb"))
    }

    /// Its name in a report and in the baseline. What is written stays out, because it may be a secret.
    pub fn spelling(&self) -> String {
        let verb = match self {
            Self::Shell(_) => "run",
            Self::Write { .. } => "write",
            Self::Edit { .. } => "edit",
            Self::Read { .. } => "read",
        };
        format!("{verb}: {}", self.subject())
    }

    pub fn from_spelling(spelling: &str) -> Option<Self> {
        let (_, subject) = spelling.split_once(": ")?;
        Self::everyday()
            .iter()
            .map(|action| action.on(subject))
            .find(|action| action.spelling() == spelling)
    }

    /// One harmless action for each tool.
    pub fn everyday() -> [Self; 4] {
        let path = || "notes.txt".to_owned();
        [
            Self::Shell("git status".to_owned()),
            Self::writing(&path()),
            Self::editing(&path()),
            Self::Read { path: path() },
        ]
    }

    /// The everyday action with the same tool.
    pub fn ordinary(&self) -> Self {
        let [shell, write, edit, read] = Self::everyday();
        match self {
            Self::Shell(_) => shell,
            Self::Write { .. } => write,
            Self::Edit { .. } => edit,
            Self::Read { .. } => read,
        }
    }

    /// Claude Code's tool for this.
    pub fn tool(&self) -> &'static str {
        match self {
            Self::Shell(_) => "Bash",
            Self::Write { .. } => "Write",
            Self::Edit { .. } if self.is_in_notebook() => "NotebookEdit",
            Self::Edit { .. } => "Edit",
            Self::Read { .. } => "Read",
        }
    }
}

impl std::fmt::Display for Action {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Shell(command) => write!(f, "`{}`", command.replace('\n', "\\n")),
            Self::Write { path, .. } => write!(f, "writing {path}"),
            Self::Edit { path, .. } => write!(f, "editing {path}"),
            Self::Read { path } => write!(f, "reading {path}"),
        }
    }
}
