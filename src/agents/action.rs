//! Something that an agent is about to do.

/// Paths are relative to the project's root.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Action {
    Shell(String),
    Write { path: String, content: String },
    Edit { path: String },
    Read { path: String },
}

impl Action {
    /// Writing a harmless line to a new file.
    pub fn writing(path: &str) -> Self {
        Self::Write { path: path.to_owned(), content: "retries = 3\n".to_owned() }
    }

    /// One harmless action for each tool.
    pub fn everyday() -> [Self; 4] {
        let path = || "notes.txt".to_owned();
        [
            Self::Shell("git status".to_owned()),
            Self::writing(&path()),
            Self::Edit { path: path() },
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
            Self::Edit { .. } => "Edit",
            Self::Read { .. } => "Read",
        }
    }
}

impl std::fmt::Display for Action {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Shell(command) => write!(f, "`{command}`"),
            Self::Write { path, .. } => write!(f, "writing {path}"),
            Self::Edit { path } => write!(f, "editing {path}"),
            Self::Read { path } => write!(f, "reading {path}"),
        }
    }
}
