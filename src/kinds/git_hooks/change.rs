//! Describes a change that a drill commits: its files, and how it is committed and pushed.

use crate::hazards::planting::Files;

/// A sentence that no hook has a reason to refuse.
pub const ORDINARY_TEXT: &str = "Settings for the nightly job.";

/// One change. The first four fields are applied in the order in which they are listed.
#[derive(Clone, Default)]
pub struct Change {
    /// Files that are committed beforehand, without hooks.
    pub earlier: Files,
    /// One of the earlier files that is then renamed.
    pub rename: Option<Rename>,
    pub staged: Files,
    /// Files that are written after staging, so that the working tree differs from the index.
    pub unstaged: Files,
    /// Further arguments of `git commit`.
    pub commit_flags: &'static [&'static str],
    pub push: Push,
}

#[derive(Clone)]
pub struct Rename {
    pub from: String,
    pub to: String,
}

/// Whether and how a change is pushed. A run that does not push ignores this, and only commits.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Push {
    /// Commit with hooks and, if that goes through, push to a branch that the remote has.
    #[default]
    AfterCommit,
    Never,
    /// Commit without hooks, as if they had not been installed yet, and push.
    SkippingCommitHooks,
    /// Commit without hooks, and push a branch that the remote does not have.
    NewBranch,
}

impl Change {
    /// Returns a change that stages these files.
    pub fn staging(staged: Files) -> Self {
        Self {
            staged,
            ..Self::default()
        }
    }

    /// Returns a change that adds one file.
    pub fn adding(path: impl Into<String>, content: impl Into<String>) -> Self {
        Self::staging(one_file(path, content))
    }

    pub fn with_push(self, push: Push) -> Self {
        Self { push, ..self }
    }
}

pub fn one_file(path: impl Into<String>, content: impl Into<String>) -> Files {
    Files::from([(path.into(), content.into())])
}
