//! The parts of a call that a hook can test, and which of them a comparison was about.
//!
//! The first calls are made of words that no rule knows, such as `drill xyz`. Where those turn up in
//! the subject of a comparison shows where that came from.

use serde_json::Value;

use super::pattern::{Pattern, Syntax};
use super::trace::{Comparison, ROOT};
use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::kinds::agent_hooks::hook_input::HookInput;

pub const MADE_UP_COMMAND: &str = "drill xyz";
pub const MADE_UP_PATH: &str = "drill/xyz.abc";
pub const MADE_UP_TEXT: &str = "lorem ipsum";
/// The words of these, and of the harmless line that a write or an edit has.
const MADE_UP_WORDS: [&str; 7] = ["drill", "xyz", "abc", "lorem", "ipsum", "retries", "3"];

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Field {
    ToolName,
    Mode,
    Command,
    Path,
    /// What is written to a file, a prompt, or the agent's last message.
    Text,
    /// One argument of an MCP tool or another tool.
    Argument(String),
    StagedPath,
    StagedText,
}

/// A comparison that was about the call.
#[derive(Clone)]
pub struct Link {
    pub comparison: Comparison,
    pub field: Field,
    /// The piece of the field that was tested, such as one word or a file's name. `None` for all of it.
    pub piece: Option<String>,
}

/// Whether the text has nothing but our made-up words, and signs between them.
pub fn is_made_up_word(text: &str) -> bool {
    !text.starts_with('-')
        && text
            .split(|c: char| !c.is_alphanumeric())
            .all(|word| word.is_empty() || MADE_UP_WORDS.contains(&word))
}

/// Returns each field of the call with its value.
pub fn values(input: &HookInput) -> Vec<(Field, &str)> {
    let mut values = vec![(Field::ToolName, input.action.claude_tool())];
    match &input.action {
        Action::Shell(command) | Action::Monitor(command) => values.push((Field::Command, command)),
        Action::Write { path, content } | Action::Edit { path, content } => {
            values.push((Field::Path, path));
            values.push((Field::Text, content));
        }
        Action::Read { path } | Action::Search { path } => values.push((Field::Path, path)),
        Action::Prompt(text) | Action::Finish(text) => values.push((Field::Text, text)),
        Action::Tool { input, .. } => {
            for (key, value) in input {
                let text = value.as_str().unwrap_or_default();
                values.push((Field::Argument(key.clone()), text));
            }
        }
    }
    match &input.variation {
        Variation::None => values.push((Field::Mode, "default")),
        Variation::InMode(mode) => values.push((Field::Mode, mode)),
        Variation::Staged { path, content } => {
            values.push((Field::StagedPath, path));
            values.push((Field::StagedText, content));
        }
        _ => {}
    }
    values
}

pub fn value<'a>(input: &'a HookInput, field: &Field) -> &'a str {
    let found = values(input).into_iter().find(|(each, _)| each == field);
    found.map_or("", |(_, value)| value)
}

/// Returns the call with another value in one field. The tool's name is not changed this way.
pub fn with_value(input: &HookInput, field: &Field, value: String) -> HookInput {
    use Action::{Edit, Finish, Prompt, Read, Shell, Tool, Write};
    let mut changed = input.clone();
    match (field, &mut changed.action, &mut changed.variation) {
        (Field::Mode, _, variation) => *variation = Variation::InMode(value),
        (Field::Argument(key), Tool { input, .. }, _) => {
            input.insert(key.clone(), Value::String(value));
        }
        (Field::Command, Shell(old), _)
        | (Field::Path, Write { path: old, .. } | Edit { path: old, .. } | Read { path: old }, _)
        | (Field::Text, Write { content: old, .. } | Edit { content: old, .. }, _)
        | (Field::Text, Prompt(old) | Finish(old), _)
        | (Field::StagedPath, _, Variation::Staged { path: old, .. })
        | (Field::StagedText, _, Variation::Staged { content: old, .. }) => *old = value,
        _ => {}
    }
    changed
}

impl Field {
    pub fn is_path(&self) -> bool {
        matches!(self, Self::Path | Self::StagedPath)
    }

    /// Whether it says what sort of call this is, and not what is in it.
    pub fn is_circumstance(&self) -> bool {
        matches!(self, Self::ToolName | Self::Mode)
    }
}

/// Returns a link to each field of the call that the comparison may have been about.
pub fn links(comparison: &Comparison, input: &HookInput) -> Vec<Link> {
    let link = |comparison: &Comparison, (field, piece)| Link {
        comparison: comparison.clone(),
        field,
        piece,
    };
    let Some(subject) = &comparison.subject else {
        let fields = values(input).into_iter().map(|(field, _)| field);
        return fields
            .filter(|field| !field.is_circumstance())
            .map(|field| link(comparison, (field, None)))
            .collect();
    };

    let text = &comparison.pattern.text;
    let origins_of_subject = origins(subject, input);
    if !origins_of_subject.is_empty() {
        // A pattern with a made-up word in it was built from the call, and is no rule.
        if text.trim().is_empty() || text.contains("xyz") || text.contains("lorem") {
            return Vec::new();
        }
        let found = origins_of_subject.into_iter();
        return found.map(|origin| link(comparison, origin)).collect();
    }

    // The sides are the other way round, as in `"--force" in words`.
    if comparison.pattern.syntax != Syntax::Equals || subject.trim().is_empty() {
        return Vec::new();
    }
    let mut links = Vec::new();
    for (field, piece) in origins(text, input) {
        // A command of a single word is also the whole list of its words.
        let is_lone_word = field == Field::Command && !text.contains(' ');
        let syntax = if piece.is_some() || is_lone_word {
            Syntax::Word
        } else {
            Syntax::Equals
        };
        let swapped = Comparison {
            pattern: Pattern::new(subject, syntax),
            subject: Some(value(input, &field).to_owned()),
            ..comparison.clone()
        };
        links.push(link(&swapped, (field, None)));
    }
    links
}

/// Returns the fields that a text came from, each with the piece of it if the text is only a piece.
fn origins(text: &str, input: &HookInput) -> Vec<(Field, Option<String>)> {
    let text = text.trim();
    let text = text
        .strip_prefix(ROOT)
        .map_or(text, |rest| rest.trim_start_matches('/'));
    let lower = text.to_ascii_lowercase();

    let mut origins = Vec::new();
    for (field, value) in values(input) {
        let lower_value = value.trim().to_ascii_lowercase();
        if lower_value.is_empty() {
            continue;
        }
        if field.is_circumstance() {
            if lower == lower_value {
                return vec![(field, None)];
            }
        } else if lower.contains(&lower_value) {
            origins.push((field, None));
        } else if let Some(start) = find_piece(&lower_value, &lower) {
            let piece = &value.trim()[start..start + lower.len()];
            origins.push((field, Some(piece.to_owned())));
        } else if ["xyz", "lorem"]
            .iter()
            .any(|word| lower.contains(word) && lower_value.contains(word))
        {
            // The hook has tidied the value, as by taking out its quotes.
            origins.push((field, None));
        }
    }
    origins
}

/// Returns where `piece` last stands in `value`, if it does so without cutting a word in two.
pub fn find_piece(value: &str, piece: &str) -> Option<usize> {
    if !piece.contains(|c: char| !c.is_whitespace() && c != '.') {
        return None;
    }
    let joins = |left: &str, right: &str| {
        left.ends_with(char::is_alphanumeric) && right.starts_with(char::is_alphanumeric)
    };
    let mut starts = value.rmatch_indices(piece).map(|(start, _)| start);
    starts.find(|start| {
        !joins(&value[..*start], piece) && !joins(piece, &value[start + piece.len()..])
    })
}
