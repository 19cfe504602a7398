//! An agent's settings files as text: finding them, parsing them, and what makes the agent misread one.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::answer::Agent;
use super::settings::Defect;
use crate::config::text::{Misread, Text, YAML_LIMIT_MIB};
use crate::drill::{Location, Stake};

pub fn files(agent: Agent, root: &Path) -> Vec<String> {
    let names: &[&str] = match agent {
        Agent::Claude => &[".claude/settings.json", ".claude/settings.local.json"],
        Agent::Codex => &[".codex/hooks.json", ".codex/config.toml"],
        Agent::Gemini => &[".gemini/settings.json"],
        Agent::Cursor => &[".cursor/hooks.json"],
        Agent::Copilot => &[],
    };
    let listed = std::fs::read_dir(root.join(".github/hooks"))
        .into_iter()
        .flatten()
        .flatten()
        .filter(|_| agent == Agent::Copilot);
    let listed = listed
        .map(|entry| format!(".github/hooks/{}", entry.file_name().display()))
        .filter(|name| name.ends_with(".json"));
    let mut files: Vec<String> =
        names.iter().map(|name| (*name).to_owned()).chain(listed).filter(|name| root.join(name).is_file()).collect();
    files.sort();
    files
}

/// The line on which a string of the file is written, at or after line `from`.
pub fn place(text: &Text, value: &str, from: usize) -> Location {
    let quoted = Value::from(value).to_string();
    let holds = |line: &&str| line.contains(&quoted) || (text.name.ends_with(".toml") && line.contains(value));
    let line = text.content.lines().skip(from - 1).position(|line| holds(&line)).map_or(from, |offset| from + offset);
    Location { file: text.name.clone(), line }
}

/// The same for each of a list's strings in turn, in one pass over the JSON that follows `key`.
pub fn places<'a>(text: &'a Text, key: &str) -> impl FnMut(&str) -> Location + 'a {
    let (mut rest, mut line) = (text.content.as_str(), 1);
    let mut next = move |value: &str| {
        if let Some((before, after)) = rest.split_once(&Value::from(value).to_string()) {
            (rest, line) = (after, line + before.matches('\n').count());
        }
        Location { file: text.name.clone(), line }
    };
    next(key);
    next
}

pub fn read(agent: Agent, root: &Path, file: &str) -> Result<(Value, Text)> {
    let mut text = Text::read(&root.join(file), file, YAML_LIMIT_MIB)?;
    ensure!(!text.saved.as_utf16, "{file} is UTF-16, which the agent cannot read; save it as UTF-8");
    if file.ends_with(".toml") {
        ensure!(!text.saved.with_bare_cr, "a line of {file} ends in a carriage return alone, which TOML forbids");
        let value = toml::from_str(&text.content).map_err(|error| {
            let line = text.content[..error.span().map_or(0, |span| span.start)].split('\n').count();
            let cause = format!("not valid TOML: {}", error.message());
            Misread { location: Location { file: file.to_owned(), line }, cause }
        })?;
        return Ok((value, text));
    }
    // Only Gemini CLI allows comments.
    if agent == Agent::Gemini {
        let kept = |line| if str::trim_start(line).starts_with("//") { "" } else { line };
        text.content = text.content.lines().map(kept).collect::<Vec<_>>().join("\n");
    }
    Ok((text.json()?, text))
}

/// What parses, and yet does not mean to the agent what it means to a reader.
pub fn slips(agent: Agent, json: &Value, text: &Text) -> Vec<Defect> {
    let defect = |word: &str, why: String, fix: String| Defect::new(word, why, &fix, place(text, word, 1));
    let mut defects = Vec::new();
    let mut scopes = vec![(json, &["hooks"][..])];
    if agent == Agent::Claude {
        scopes.extend([(json, &["permissions"][..]), (&json["permissions"], &["deny", "ask"])]);
        for list in ["deny", "ask"].into_iter().filter(|list| json["permissions"][list].is_string()) {
            defects.push(defect(
                list,
                format!("`{list}` is not a list, so its rule does not apply"),
                "Put it in [ ].".to_owned(),
            ));
        }
    }
    for (scope, known) in scopes {
        for key in scope.as_object().into_iter().flat_map(|object| object.keys()) {
            if let Some(meant) = known.iter().find(|meant| key != *meant && key.trim().eq_ignore_ascii_case(meant)) {
                defects.push(defect(
                    key,
                    format!("keys are matched exactly, so `{key}` is never read"),
                    format!("Write `{meant}`."),
                ));
            }
        }
    }
    let groups = json["hooks"].as_object().into_iter().flatten().filter_map(|(_, groups)| groups.as_array()).flatten();
    for handler in groups.flat_map(|group| group["hooks"].as_array().map_or(std::slice::from_ref(group), Vec::as_slice))
    {
        if let Some(kind) =
            handler["type"].as_str().filter(|kind| *kind != "command" && kind.trim().eq_ignore_ascii_case("command"))
        {
            defects.push(defect(
                kind,
                format!("the agent has no type of handler `{kind}`"),
                "Write `command`.".to_owned(),
            ));
        }
        for key in ["timeout", "timeoutSec"].into_iter().filter(|key| handler[key].is_string()) {
            let why = format!("`{key}` is text, and an agent that checks its settings may skip the file for it");
            defects.push(Defect {
                stake: Stake::Warning,
                ..defect(key, why, "Write it as a number, without quotes.".to_owned())
            });
        }
    }
    // Claude Code reads past the mark. JSON's own rules do not allow it, and the others document nothing.
    if text.saved.with_mark && agent != Agent::Claude && text.name.ends_with(".json") {
        let why = "the file starts with a byte order mark, for which the agent's JSON parser may refuse it".to_owned();
        let fix = "Save it as UTF-8 without a byte order mark.".to_owned();
        defects.push(Defect { stake: Stake::Warning, ..defect("encoding", why, fix) });
    }
    defects
}
