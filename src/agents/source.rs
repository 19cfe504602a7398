//! One settings file of an agent: parsing it, finding the line of a value, and describing a defect.
//!
//! The parsed JSON has no line numbers, so lines are found by searching the file's text.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::origin::Origin;
use super::{Agent, JsonSyntax};
use crate::config::text::{FileError, MAX_TEXT_MIB, Text};
use crate::drill::{Location, Severity};
use crate::text::spelling::some_of;

/// A settings file that has been parsed.
pub struct SettingsFile {
    pub origin: Origin,
    /// Its values, also for a TOML file. This is null for one of Codex's `.rules` files.
    pub json: Value,
    pub text: Text,
}

impl SettingsFile {
    /// Reads and parses a file. Fails where the agent's own parser would.
    pub fn read(agent: &dyn Agent, root: &Path, origin: &Origin) -> Result<Self> {
        let text = Text::read(&root.join(&origin.path), &origin.path, MAX_TEXT_MIB)?;
        let json = parse(&text, agent.facts().json_syntax)?;
        Ok(Self {
            origin: origin.clone(),
            json,
            text,
        })
    }
}

/// Parses a settings file as TOML or JSON, by its extension. A `.rules` file gives null, because it
/// is parsed elsewhere. Fails on a file in UTF-16.
fn parse(text: &Text, syntax: JsonSyntax) -> Result<Value> {
    let name = &text.name;
    ensure!(
        !text.saved.as_utf16,
        "{name} is UTF-16, which the agent cannot read; save it as UTF-8"
    );

    if name.ends_with(".rules") {
        return Ok(Value::Null);
    }
    if name.ends_with(".toml") {
        return parse_toml(text);
    }
    match syntax {
        JsonSyntax::Strict => text.json(),
        JsonSyntax::WithComments => text.json_with_comments(),
    }
}

fn parse_toml(text: &Text) -> Result<Value> {
    let name = &text.name;
    ensure!(
        !text.saved.with_bare_cr,
        "a line of {name} ends in a carriage return alone, which TOML forbids"
    );

    toml::from_str(&text.content).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let line = text.content[..offset].split('\n').count();
        let misread = FileError {
            location: Location {
                file: name.clone(),
                line,
            },
            cause: format!("not valid TOML: {}", error.message()),
        };
        misread.into()
    })
}

/// The value that a true-or-false setting ends up with.
pub struct Switch<'a> {
    pub is_on: bool,
    /// The file that decides it.
    pub file: &'a SettingsFile,
}

/// Returns the switch at this JSON pointer, as the last of `files` to set it leaves it.
pub fn effective_switch<'a>(
    files: impl IntoIterator<Item = &'a SettingsFile>,
    pointer: &str,
) -> Option<Switch<'a>> {
    let mut switch = None;
    for file in files {
        if let Some(is_on) = file.json.pointer(pointer).and_then(Value::as_bool) {
            switch = Some(Switch { is_on, file });
        }
    }
    switch
}

/// Returns the location that stands for a file as a whole.
pub fn first_line(file: &str) -> Location {
    Location {
        file: file.to_owned(),
        line: 1,
    }
}

/// Returns the first line on which a key or string value is written, or else the file's first line.
pub fn locate(text: &Text, value: &str) -> Location {
    locate_from(text, value, 1)
}

/// Returns the first line from `start_line` on where a key or string value is written, or else
/// `start_line` itself.
pub fn locate_from(text: &Text, value: &str, start_line: usize) -> Location {
    let quoted = Value::from(value).to_string();
    // In TOML and in YAML front matter, keys need no quotes, and strings may have single ones.
    let is_json = !text.name.ends_with(".toml") && !text.name.ends_with(".md");
    let offset = text
        .content
        .lines()
        .skip(start_line - 1)
        .position(|line| line.contains(&quoted) || (!is_json && line.contains(value)));
    Location {
        file: text.name.clone(),
        line: start_line + offset.unwrap_or(0),
    }
}

/// Finds the lines of the strings of one JSON list, in order and in one pass over the text.
pub struct ListCursor<'a> {
    file: &'a str,
    /// The text after the last string that was found.
    rest: &'a str,
    /// The line on which `rest` starts.
    line: usize,
}

impl<'a> ListCursor<'a> {
    /// Starts just after the list's key.
    pub fn after_key(text: &'a Text, key: &str) -> Self {
        let mut cursor = Self {
            file: &text.name,
            rest: &text.content,
            line: 1,
        };
        cursor.advance_to(key);
        cursor
    }

    /// Moves past the next string with this value, and returns its location. If there is none, the
    /// cursor stays where it is.
    pub fn advance_to(&mut self, value: &str) -> Location {
        let quoted = Value::from(value).to_string();
        if let Some((before, after)) = self.rest.split_once(&quoted) {
            self.line += before.matches('\n').count();
            self.rest = after;
        }
        Location {
            file: self.file.to_owned(),
            line: self.line,
        }
    }
}

/// Something in a settings file that keeps a guard from ever running.
pub struct Defect {
    /// The key, word or file at fault. It becomes part of the id of the drill (the reported test)
    /// for this defect.
    pub id: String,
    pub why: String,
    pub fix: String,
    pub location: Location,
    pub severity: Severity,
    /// The word to write in place of `id`, if that is misspelt.
    pub correction: Option<String>,
    /// Whether it is a setting that turns guards off on purpose, and no mistake in the file.
    pub is_switch: bool,
}

impl Defect {
    /// Returns a defect that is reported as a failure.
    pub fn new(id: &str, why: String, fix: &str, location: Location) -> Self {
        Self {
            id: id.to_owned(),
            why,
            fix: fix.to_owned(),
            location,
            severity: Severity::Failure,
            correction: None,
            is_switch: false,
        }
    }

    /// Returns a defect whose id is `word`, at the first place where that is written.
    pub fn at_word(word: &str, why: String, fix: &str, text: &Text) -> Self {
        Self::new(word, why, fix, locate(text, word))
    }

    /// Adds the word that was meant in place of the misspelt id.
    pub fn with_correction(self, word: &str) -> Self {
        Self {
            correction: Some(word.to_owned()),
            ..self
        }
    }

    /// Returns the defect for the setting `key`, which turns off the guards with these names.
    pub fn switch(key: &str, names: &[String], text: &Text) -> Self {
        const MAX_NAMED: usize = 3;
        let why = format!("`{key}` turns off {}", some_of(names, MAX_NAMED));
        let innermost_key = key.rsplit('.').next().unwrap_or(key);
        Self {
            is_switch: true,
            ..Self::new(
                key,
                why,
                &format!("Remove `{key}`."),
                locate(text, innermost_key),
            )
        }
    }

    /// Makes the defect warn instead of fail.
    pub fn into_warning(self) -> Self {
        Self {
            severity: Severity::Warning,
            ..self
        }
    }
}
