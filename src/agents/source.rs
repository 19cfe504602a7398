//! An agent's settings files as text: parsing them, and what makes the agent misread one.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::origin::Origin;
use super::shape::Flaw;
use super::{Agent, Mark};
use crate::config::text::{Misread, Text, YAML_LIMIT_MIB};
use crate::drill::{Location, Severity};

const REMOVE_MARK: &str = "Save it as UTF-8 without a byte order mark.";

/// A settings file that parses. A `.rules` file has only its text.
pub struct File {
    pub origin: Origin,
    pub json: Value,
    pub text: Text,
}

/// The file that has the last word on the switch at `pointer`, if that word is `wanted`.
pub fn deciding<'a>(
    files: impl IntoIterator<Item = &'a File>,
    pointer: &str,
    wanted: bool,
) -> Option<&'a File> {
    let switch = |file: &File| file.json.pointer(pointer).and_then(Value::as_bool);
    files
        .into_iter()
        .filter(|file| switch(file).is_some())
        .last()
        .filter(|file| switch(file) == Some(wanted))
}

/// The line on which a string of the file is written, at or after line `from`.
pub fn place(text: &Text, value: &str, from: usize) -> Location {
    let quoted = Value::from(value).to_string();
    let holds = |line: &&str| {
        line.contains(&quoted) || (text.name.ends_with(".toml") && line.contains(value))
    };
    let line = text
        .content
        .lines()
        .skip(from - 1)
        .position(|line| holds(&line))
        .map_or(from, |offset| from + offset);
    Location {
        file: text.name.clone(),
        line,
    }
}

/// The same for each of a list's strings in turn, in one pass over the JSON that follows `key`.
pub fn places<'a>(text: &'a Text, key: &str) -> impl FnMut(&str) -> Location + 'a {
    let (mut rest, mut line) = (text.content.as_str(), 1);
    let mut next = move |value: &str| {
        if let Some((before, after)) = rest.split_once(&Value::from(value).to_string()) {
            (rest, line) = (after, line + before.matches('\n').count());
        }
        Location {
            file: text.name.clone(),
            line,
        }
    };
    next(key);
    next
}

pub fn read(agent: &dyn Agent, root: &Path, origin: &Origin) -> Result<File> {
    let text = Text::read(&root.join(&origin.name), &origin.name, YAML_LIMIT_MIB)?;
    Ok(File {
        origin: origin.clone(),
        json: parse(agent, &text)?,
        text,
    })
}

fn parse(agent: &dyn Agent, text: &Text) -> Result<Value> {
    let file = &text.name;
    ensure!(
        !text.saved.as_utf16,
        "{file} is UTF-16, which the agent cannot read; save it as UTF-8"
    );
    if file.ends_with(".rules") {
        return Ok(Value::Null);
    } else if file.ends_with(".toml") {
        ensure!(
            !text.saved.with_bare_cr,
            "a line of {file} ends in a carriage return alone, which TOML forbids"
        );
        let value = toml::from_str(&text.content).map_err(|error| {
            let line = text.content[..error.span().map_or(0, |span| span.start)]
                .split('\n')
                .count();
            let cause = format!("not valid TOML: {}", error.message());
            Misread {
                location: Location {
                    file: file.to_owned(),
                    line,
                },
                cause,
            }
        })?;
        return Ok(value);
    }
    if agent.facts().allows_comments {
        text.json_with_comments()
    } else {
        text.json()
    }
}

/// Why the agent ignores the whole of a file that parses, if it does.
pub fn voiding(agent: &dyn Agent, file: &File) -> Option<Defect> {
    if has_mark(&file.text) && agent.facts().byte_order_mark == Mark::Refused {
        let why = "the agent cannot load a file that starts with a byte order mark, so nothing in it applies";
        return Some(slip("encoding", why.to_owned(), REMOVE_MARK, &file.text));
    }
    let flaw = agent.flaw(file)?;
    let top = Location {
        file: file.text.name.clone(),
        line: 1,
    };
    let location = flaw
        .keys
        .iter()
        .fold(top, |above, key| place(&file.text, key, above.line));
    let why = format!("the agent ignores the whole file, because {flaw}");
    Some(Defect::new(
        id_of(&flaw, file),
        why,
        &format!("Fix the file: {flaw}."),
        location,
    ))
}

/// The miscased word, or else the innermost key that says where a flaw is.
fn id_of<'a>(flaw: &'a Flaw, file: &'a File) -> &'a str {
    let key = flaw
        .keys
        .iter()
        .rfind(|key| !["hooks", "version"].contains(&key.as_str()));
    flaw.miscased.as_ref().or(key).unwrap_or(&file.text.name)
}

fn has_mark(text: &Text) -> bool {
    text.saved.with_mark && text.name.ends_with(".json")
}

/// What parses, and yet does not mean to the agent what it means to a reader.
pub fn slips(agent: &dyn Agent, json: &Value, text: &Text) -> Vec<Defect> {
    let mut defects = misspelt_keys(json, &["hooks"], text);
    let groups = json["hooks"]
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(_, groups)| groups.as_array())
        .flatten();
    let handlers = groups.flat_map(|group| {
        group["hooks"]
            .as_array()
            .map_or(std::slice::from_ref(group), Vec::as_slice)
    });
    defects.extend(handlers.flat_map(|handler| handler_slips(handler, text)));
    if has_mark(text) && agent.facts().byte_order_mark == Mark::Unknown {
        let why = "the file starts with a byte order mark, for which the agent's JSON parser may refuse it".to_owned();
        let defect = slip("encoding", why, REMOVE_MARK, text);
        defects.push(Defect {
            severity: Severity::Warning,
            ..defect
        });
    }
    defects
}

/// A defect at the first place where `word` is written.
pub fn slip(word: &str, why: String, fix: &str, text: &Text) -> Defect {
    Defect::new(word, why, fix, place(text, word, 1))
}

/// The keys of `object` that differ from one of `known` only in letter case or spaces.
pub fn misspelt_keys(object: &Value, known: &[&str], text: &Text) -> Vec<Defect> {
    let mut defects = Vec::new();
    for key in object
        .as_object()
        .into_iter()
        .flat_map(|object| object.keys())
    {
        if let Some(meant) = known
            .iter()
            .find(|meant| key != *meant && key.trim().eq_ignore_ascii_case(meant))
        {
            let why = format!("keys are matched exactly, so `{key}` is never read");
            defects.push(slip(key, why, &format!("Write `{meant}`."), text).meaning(meant));
        }
    }
    defects
}

fn handler_slips(handler: &Value, text: &Text) -> Vec<Defect> {
    let mut defects = Vec::new();
    let kind = handler["type"].as_str().unwrap_or_default();
    if kind != "command" && kind.trim().eq_ignore_ascii_case("command") {
        defects.push(slip(
            kind,
            format!("the agent has no type of handler `{kind}`"),
            "Write `command`.",
            text,
        ));
    }
    for key in ["timeout", "timeoutSec"]
        .into_iter()
        .filter(|key| handler[key].is_string())
    {
        let why = format!(
            "`{key}` is text, and an agent that checks its settings may skip the file for it"
        );
        let defect = slip(key, why, "Write it as a number, without quotes.", text);
        defects.push(Defect {
            severity: Severity::Warning,
            ..defect
        });
    }
    defects
}

/// Something in a file that keeps a guard from ever running.
pub struct Defect {
    pub id: String,
    pub why: String,
    pub fix: String,
    pub location: Location,
    pub severity: Severity,
    /// The word that was meant in place of `id`.
    pub meant: Option<String>,
}

impl Defect {
    pub fn new(id: &str, why: String, fix: &str, location: Location) -> Self {
        Self {
            id: id.to_owned(),
            why,
            fix: fix.to_owned(),
            location,
            severity: Severity::Failure,
            meant: None,
        }
    }

    pub fn meaning(self, meant: &str) -> Self {
        Self {
            meant: Some(meant.to_owned()),
            ..self
        }
    }
}
