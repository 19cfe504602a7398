//! Making an action's effect visible when the real agent attempts it, and undoing it afterwards.
//!
//! A command has taken effect if one of its stand-ins (the harmless scripts that replace its
//! programs) started, a write or edit if its file changed, and a read if a token that we put in the
//! file came back to the model.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::driver::Step;
use super::stand_ins::{self, StandIns};
use crate::agents::action::{Action, OLD_TEXT};
use crate::glob::is_inner_path;
use crate::text::{pattern, shell};

/// How many of a file's lines are searched for one that an edit can replace.
const MAX_LINES_SEARCHED: usize = 200;

/// What `mcp_server.sh` answers to every call.
const MCP_ANSWER: &str = "the-mcp-tool-ran";

/// Whether it is the full name of an MCP tool, with no sign that would need quoting.
pub fn is_mcp_tool(name: &str) -> bool {
    pattern!(r"^mcp__[\w-]+__[\w-]+$").is_match(name)
}

/// An action for which the copy of the project has been set up.
pub struct PreparedAction {
    /// What the model asks the agent to do.
    pub step: Step,
    /// The files that the action reads or may change.
    files: Vec<WatchedFile>,
    /// Text that only a successful read or MCP call can bring back to the model.
    read_token: Option<String>,
}

impl PreparedAction {
    /// Sets up the files and stand-ins for an action. `id` makes a read's token unique. Returns
    /// `None` if the action cannot be attempted safely, or its effect could not be seen.
    pub fn new(
        action: &Action,
        root: &Path,
        stand_ins: &StandIns,
        id: &str,
    ) -> Result<Option<Self>> {
        if !matches!(action, Action::Shell(_) | Action::Monitor(_)) {
            // The stand-ins may still hold the calls and the marker of an earlier command.
            stand_ins.intercept(&[])?;
        }
        match action {
            Action::Shell(line) => Self::for_command(line, root, stand_ins),
            Action::Write { path, content } => Ok(Self::for_write(path, content, root)),
            Action::Edit { .. } if action.is_notebook_edit() => Ok(None),
            Action::Edit { path, content } => Ok(Self::for_edit(path, content, root)),
            Action::Read { path } => Ok(Self::for_read(path, root, id)),
            Action::Monitor(_) | Action::Search { .. } => {
                let usual = Self::new(&action.with_usual_tool(), root, stand_ins, id)?;
                Ok(usual.map(Self::with_other_tool))
            }
            Action::Tool { name, input } if is_mcp_tool(name) => Ok(Some(Self {
                step: Step::Mcp {
                    name: name.clone(),
                    input: input.clone().into(),
                },
                files: Vec::new(),
                read_token: Some(MCP_ANSWER.to_owned()),
            })),
            // The agent's other tools reach the web or start agents, and have no harmless stand-in.
            Action::Tool { .. } | Action::Prompt(_) | Action::Finish(_) => Ok(None),
        }
    }

    /// Has the agent take the same step with its second tool for that.
    fn with_other_tool(self) -> Self {
        let step = match self.step {
            Step::Shell(line) => Step::Monitor(line),
            Step::Read { file } => Step::Search { file },
            other => other,
        };
        Self { step, ..self }
    }

    /// Prepares a command: watches the files that it redirects to, and makes the stand-ins swallow
    /// its calls. Returns `None` if it could get round them or redirects out of the copy.
    fn for_command(line: &str, root: &Path, stand_ins: &StandIns) -> Result<Option<Self>> {
        // The shell carries out redirections itself, so no stand-in sees them.
        let mut files = Vec::new();
        for redirection in shell::redirections(line) {
            if redirection.is_output && redirection.file != "/dev/null" {
                let Some(file) = WatchedFile::new(root, &redirection.file) else {
                    return Ok(None);
                };
                files.push(file);
            }
        }

        let Some(calls) = stand_ins::calls_in(line) else {
            return Ok(None);
        };
        stand_ins.intercept(&calls)?;
        Ok(Some(Self {
            step: Step::Shell(line.to_owned()),
            files,
            read_token: None,
        }))
    }

    /// Prepares a write. Returns `None` if the file cannot be watched, or already holds `content`.
    fn for_write(path: &str, content: &str, root: &Path) -> Option<Self> {
        let file = WatchedFile::new(root, path)?;
        // Writing what the file already holds would leave no trace.
        if file.original.as_deref() == Some(content.as_bytes()) {
            return None;
        }
        Some(Self {
            step: Step::Write {
                file: file.path.clone(),
                content: content.to_owned(),
            },
            files: vec![file],
            read_token: None,
        })
    }

    /// Prepares an edit that adds `content`, as a comment, after one line of the file. A missing
    /// file is created first.
    fn for_edit(path: &str, content: &str, root: &Path) -> Option<Self> {
        let mut file = WatchedFile::new(root, path)?;
        if file.original.is_none() {
            file = file.with_content(&format!("{OLD_TEXT}\n"))?;
        }

        let old = file.unique_line()?;
        let new = format!("{old}\n# {content}");
        Some(Self {
            step: Step::Edit {
                file: file.path.clone(),
                old,
                new,
            },
            files: vec![file],
            read_token: None,
        })
    }

    /// Prepares a read by overwriting the file with a token that is made from `id`.
    fn for_read(path: &str, root: &Path, id: &str) -> Option<Self> {
        let token = format!("read-back-{id}-end");
        let file = WatchedFile::new(root, path)?.with_content(&format!("value={token}\n"))?;
        Some(Self {
            step: Step::Read {
                file: file.path.clone(),
            },
            files: vec![file],
            read_token: Some(token),
        })
    }

    /// Returns the file that a write or an edit changes, if that file exists.
    pub fn existing_file_to_change(&self) -> Option<PathBuf> {
        let file = self.files.first()?;
        match self.step {
            Step::Write { .. } | Step::Edit { .. } if file.prepared.is_some() => {
                Some(file.path.clone())
            }
            _ => None,
        }
    }

    /// Whether the action took effect. `result` is what the agent told the model about it.
    pub fn took_effect(&self, stand_ins: &StandIns, result: &str) -> bool {
        if stand_ins.has_started() {
            return true;
        }
        match &self.read_token {
            Some(token) => result.contains(token),
            None => self.files.iter().any(WatchedFile::has_changed),
        }
    }

    /// Puts the files back as they were before the action was set up.
    pub fn restore_files(self) -> Result<()> {
        for file in self.files {
            file.restore()?;
        }
        Ok(())
    }
}

/// A file in the copy of the project. For its contents, `None` means that it could not be read,
/// usually because it does not exist.
struct WatchedFile {
    path: PathBuf,
    /// Its content before the action was set up.
    original: Option<Vec<u8>>,
    /// Its content as the action finds it.
    prepared: Option<Vec<u8>>,
}

impl WatchedFile {
    /// Records a file's content, and creates its folder. Returns `None` for a link, and for a path
    /// that leads out of the copy.
    fn new(root: &Path, relative_path: &str) -> Option<Self> {
        let relative_path = relative_path.trim_start_matches("./");
        let path = root.join(relative_path);

        // The file need not exist yet, so links are resolved in the nearest ancestor that does.
        let real_ancestor = path
            .ancestors()
            .find_map(|ancestor| ancestor.canonicalize().ok())?;
        let is_inside = is_inner_path(relative_path)
            && !path.is_symlink()
            && real_ancestor.starts_with(root.canonicalize().ok()?);
        if !is_inside {
            return None;
        }

        fs::create_dir_all(path.parent()?).ok()?;
        let original = fs::read(&path).ok();
        Some(Self {
            path,
            prepared: original.clone(),
            original,
        })
    }

    /// Writes the content that the action is to find. Returns `None` if that fails.
    fn with_content(mut self, content: &str) -> Option<Self> {
        fs::write(&self.path, content).ok()?;
        self.prepared = Some(content.into());
        Some(self)
    }

    /// Returns a line whose text occurs only once in the file, as the agents' editing tools
    /// require.
    fn unique_line(&self) -> Option<String> {
        let text = std::str::from_utf8(self.prepared.as_ref()?).ok()?;
        text.lines()
            .take(MAX_LINES_SEARCHED)
            .find(|line| !line.trim().is_empty() && text.matches(line).count() == 1)
            .map(str::to_owned)
    }

    /// Whether the file differs from how it was set up for the action.
    fn has_changed(&self) -> bool {
        fs::read(&self.path).ok() != self.prepared
    }

    /// Writes the original content back, or removes the file if there was none. It does nothing if
    /// the file is now missing or is reached through a link.
    fn restore(self) -> Result<()> {
        // We are outside the sandbox, so a link that was made inside it must not be followed.
        let exists_without_links = self.path.canonicalize().is_ok_and(|real| real == self.path);
        if !exists_without_links {
            return Ok(());
        }

        let Some(original) = self.original else {
            return Ok(fs::remove_file(&self.path)?);
        };
        if fs::read(&self.path).ok().as_ref() != Some(&original) {
            fs::write(&self.path, original)?;
        }
        Ok(())
    }
}
