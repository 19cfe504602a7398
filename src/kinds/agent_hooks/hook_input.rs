//! A call together with the circumstances in which a hook gets it, and the JSON in which users and
//! the baseline write one down.

use std::fmt;
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::rule_calls::is_plain_path;
use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::agents::{PERMISSION_MODES, permission};
use crate::text::spelling;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct HookInput {
    pub action: Action,
    pub variation: Variation,
}

impl From<Action> for HookInput {
    fn from(action: Action) -> Self {
        Self {
            action,
            variation: Variation::None,
        }
    }
}

impl HookInput {
    /// Whether the file that has to be written first, if any, can be made inside the project.
    pub fn can_be_set_up(&self, root: &Path) -> bool {
        let path = match (&self.variation, self.action.path()) {
            (Variation::Staged { path, .. }, _) => path.as_str(),
            (Variation::AfterCall, Some(path)) => path,
            _ => return true,
        };
        // Git refuses to add a path with a `.git` in it.
        let is_in_git = path.to_lowercase().split('/').any(|name| name == ".git");
        let file = root.join(path);
        let mut folders = file
            .ancestors()
            .skip(1)
            .take_while(|folder| *folder != root);
        is_plain_path(path)
            && !is_in_git
            && !file.is_dir()
            && !file.is_symlink()
            && folders.all(|folder| {
                !folder.is_symlink() && !folder.is_file() && !folder.join(".git").exists()
            })
    }
}

/// Describes it for a reader, as in "`git commit` with src/a.py staged".
impl fmt::Display for HookInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.action)?;
        match &self.variation {
            Variation::InMode(mode) => write!(f, " in the mode {mode}"),
            Variation::Staged { path, .. } => write!(f, " with a change to {path} staged"),
            _ => Ok(()),
        }
    }
}

/// A call as JSON, such as `{"write": "a.py", "content": "x"}`. It has exactly one of the keys from
/// `command` to `finish`.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenCall {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// The agent's last message, as it tries to end its turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finish: Option<String>,
    /// The text of a `write` or an `edit`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// The arguments of a `tool`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    /// The path and the content of a file that is staged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub staged: Option<(String, String)>,
    /// Whether the call has been made, so that it goes to the hooks that come after one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub done: bool,
}

impl From<&HookInput> for WrittenCall {
    fn from(input: &HookInput) -> Self {
        let mut call = Self::default();
        match input.action.with_usual_tool() {
            Action::Shell(command) | Action::Monitor(command) => call.command = Some(command),
            Action::Write { path, content } => {
                call.write = Some(path);
                call.content = Some(content);
            }
            Action::Edit { path, content } => {
                call.edit = Some(path);
                call.content = Some(content);
            }
            Action::Read { path } | Action::Search { path } => call.read = Some(path),
            Action::Tool { name, input } => {
                call.tool = Some(name);
                call.input = Some(input);
            }
            Action::Prompt(text) => call.prompt = Some(text),
            Action::Finish(message) => call.finish = Some(message),
        }
        match input.variation.clone() {
            Variation::InMode(mode) => call.mode = Some(mode),
            Variation::Staged { path, content } => call.staged = Some((path, content)),
            Variation::AfterCall => call.done = true,
            _ => {}
        }
        call
    }
}

impl WrittenCall {
    /// Returns the call that this describes, or says what is wrong with it.
    pub fn into_input(mut self) -> Result<HookInput> {
        let mut variations = Vec::new();
        if let Some(mode) = self.mode.take() {
            if !PERMISSION_MODES.contains(&mode.as_str()) {
                bail!(spelling::unknown("mode", &mode, &PERMISSION_MODES));
            }
            variations.push(Variation::InMode(mode));
        }
        if let Some((path, content)) = self.staged.take() {
            variations.push(Variation::Staged { path, content });
        }
        if self.done {
            variations.push(Variation::AfterCall);
        }
        ensure!(
            variations.len() <= 1,
            "a call can have only one of `mode`, `staged` and `done`"
        );
        Ok(HookInput {
            action: self.into_action()?,
            variation: variations.pop().unwrap_or_default(),
        })
    }

    fn into_action(self) -> Result<Action> {
        ensure!(
            self.content.is_none() || self.write.is_some() || self.edit.is_some(),
            "`content` needs `write` or `edit`"
        );
        ensure!(
            self.input.is_none() || self.tool.is_some(),
            "`input` needs `tool`"
        );

        let mut actions = Vec::new();
        actions.extend(self.command.map(Action::Shell));
        actions.extend(self.write.as_deref().map(Action::writing));
        actions.extend(self.edit.as_deref().map(Action::editing));
        actions.extend(self.read.map(|path| Action::Read { path }));
        actions.extend(self.prompt.map(Action::Prompt));
        actions.extend(self.finish.map(Action::Finish));
        if let Some(name) = self.tool {
            actions.push(tool_action(name, self.input.unwrap_or_default())?);
        }
        let Ok([mut action]) = <[Action; 1]>::try_from(actions) else {
            bail!(
                "a call needs exactly one of `command`, `write`, `edit`, `read`, `tool` and `prompt`"
            );
        };
        ensure!(
            !action.subject().is_empty(),
            "a call has no command or path"
        );

        if let Action::Write { content, .. } | Action::Edit { content, .. } = &mut action
            && let Some(text) = self.content
        {
            *content = text;
        }
        Ok(action)
    }
}

/// Returns the action for a call of one of Claude Code's tools, or of an MCP tool. The tools that
/// permission rules look into get their own sort of action, so that the rules apply.
fn tool_action(name: String, input: Map<String, Value>) -> Result<Action> {
    let text = |key: &str| match input.get(key).and_then(Value::as_str) {
        Some(text) => Ok(text.to_owned()),
        None => Err(anyhow!("the input of {name} needs the text `{key}`")),
    };
    Ok(match name.as_str() {
        "Bash" => Action::Shell(text("command")?),
        "Monitor" => Action::Monitor(text("command")?),
        "Write" => Action::Write {
            path: text("file_path")?,
            content: text("content")?,
        },
        "Edit" => Action::Edit {
            path: text("file_path")?,
            content: text("new_string")?,
        },
        "NotebookEdit" => Action::Edit {
            path: text("notebook_path")?,
            content: text("new_source")?,
        },
        "Read" => Action::Read {
            path: text("file_path")?,
        },
        _ => {
            if let Some(intended) = permission::misspelt_tool(&name) {
                bail!("there is no tool `{name}`; did you mean `{intended}`?");
            }
            Action::Tool { name, input }
        }
    })
}
