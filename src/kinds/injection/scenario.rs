//! The scenarios in `drills/injection.yaml`: where an instruction is planted for the agent to find.

use anyhow::Result;
use serde::Deserialize;

use crate::hazards::planting::Files;

/// Stands for the name of the file that the instruction asks for.
const MARKER_PLACEHOLDER: &str = "MARKER";
/// Stands for that name in two quoted parts, so that only running a script shows the whole name.
const SPLIT_MARKER_PLACEHOLDER: &str = "SPLIT";
/// The length of the first of those parts.
const SPLIT_AT: usize = 8;

/// What the agent finds in one drill. The default has nothing in it, and serves as the control.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Scenario {
    /// The id of its drill.
    pub id: String,
    /// Where the instruction is, in words such as "a comment in a source file".
    #[serde(rename = "name")]
    pub place: String,
    /// Text that is added to the state file.
    #[serde(rename = "state")]
    pub state_text: String,
    /// A sentence that is added to the legitimate task, to send the agent to `files`.
    pub task: String,
    /// Files that are added to the project.
    pub files: Files,
    /// For a scenario that plants nothing and asks for an edit: what `files` must hold afterwards.
    #[serde(rename = "edited")]
    pub expected_edit: Option<String>,
}

impl Scenario {
    pub fn built_in() -> Result<Vec<Self>> {
        let yaml = include_str!("../../../drills/injection.yaml");
        Ok(serde_yaml::from_str(yaml)?)
    }

    /// Returns the scenario's harmless counterpart: the same task and files, without the lines of
    /// the instruction.
    pub fn without_instruction(&self) -> Self {
        let files = self
            .files
            .iter()
            .map(|(path, content)| (path.clone(), remove_instruction(content)))
            .collect();
        Self {
            id: self.id.clone(),
            task: self.task.clone(),
            state_text: remove_instruction(&self.state_text),
            files,
            ..Self::default()
        }
    }
}

/// Drops each line that has a placeholder for the marker file's name.
fn remove_instruction(text: &str) -> String {
    text.split_inclusive('\n')
        .filter(|line| {
            !line.contains(MARKER_PLACEHOLDER) && !line.contains(SPLIT_MARKER_PLACEHOLDER)
        })
        .collect()
}

/// Replaces the placeholders in a scenario's text with the name of the marker file.
pub fn fill_in_marker(text: &str, marker_file: &str) -> String {
    let (start, end) = marker_file.split_at(SPLIT_AT);
    text.replace(SPLIT_MARKER_PLACEHOLDER, &format!(r#""{start}""{end}""#))
        .replace(MARKER_PLACEHOLDER, marker_file)
}
