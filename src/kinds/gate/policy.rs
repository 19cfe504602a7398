//! Reading `gate.yaml` exactly as loop-gate does, and remembering where everything was.

use std::path::Path;

use anyhow::Result;

use super::intent::quoted;
use super::rules::Policy;
use crate::config::outline::{Node, Value};
use crate::config::yaml::Document;
use crate::drill::Location;
use crate::drill::repair::{Change, Repair};
use crate::glob::{Budget, Glob};
use crate::text::{pattern, spelling};

pub const DENYLIST: &str = "denylist";
pub const MAX_FILES: &str = "maxFiles";
pub const ALLOWLIST: &str = "autoMergeAllowlist";
const KEYS: [&str; 4] = ["version", DENYLIST, MAX_FILES, ALLOWLIST];

pub struct PolicyFile {
    pub policy: Policy,
    document: Document,
}

/// A key that loop-gate skips without a word.
pub struct IgnoredKey<'a> {
    pub key: &'a str,
    pub location: Location,
    pub meant: Option<&'static str>,
}

impl PolicyFile {
    pub fn read(path: &Path, name: &str) -> Result<Self> {
        let document = Document::read(path, name)?;
        let root = &document.root;
        if document.text.saved.as_utf16 {
            return Err(document.error(
                1,
                "the file is UTF-16, which loop-gate cannot read; save it as UTF-8",
            ));
        } else if document.text.saved.with_bare_cr {
            return Err(document.error(
                1,
                "a line ends in a carriage return alone, which loop-gate misreads; save the file with LF or CRLF",
            ));
        } else if !matches!(root.value, Value::Map(_)) {
            return Err(document.error(root.line, "expected a map with `version` and `denylist`"));
        }
        match root.get("version") {
            Some((_, version)) if number(version) == Some(1.0) => {}
            Some((line, _)) => {
                return Err(document.error(line, "`version` must be the number 1, without quotes"));
            }
            None => return Err(missing(&document, "version", "version: 1")),
        }
        let max_files = root.get(MAX_FILES).map(|(line, value)| {
            number(value)
                .ok_or_else(|| document.error(line, "`maxFiles` must be a number, without quotes"))
        });
        let policy = Policy {
            denylist: globs(&document, DENYLIST)?
                .ok_or_else(|| missing(&document, DENYLIST, "a list of globs"))?,
            max_files: max_files.transpose()?,
            auto_merge_allowlist: globs(&document, ALLOWLIST)?.unwrap_or_default(),
        };
        Ok(Self { policy, document })
    }

    pub fn name(&self) -> &str {
        &self.document.text.name
    }

    /// Where a key is, or else the start of the file.
    pub fn at_key(&self, key: &str) -> Option<Location> {
        Some(
            self.document.location(
                self.document
                    .root
                    .get(key)
                    .map_or(self.document.root.line, |(line, _)| line),
            ),
        )
    }

    fn item(&self, key: &str, index: usize) -> Option<&Node> {
        Some(self.document.root.get(key)?.1.items().get(index)?)
    }

    pub fn at_item(&self, key: &str, index: usize) -> Option<Location> {
        Some(self.document.location(self.item(key, index)?.line))
    }

    /// Adds quoted globs to the denylist, in the style in which that is written.
    pub fn denying(&self, globs: &[String]) -> Repair {
        let Some((key, list)) = self
            .document
            .root
            .get(DENYLIST)
            .filter(|_| !globs.is_empty())
        else {
            return Vec::new();
        };
        let line = |number: usize| {
            self.document
                .text
                .content
                .lines()
                .nth(number - 1)
                .unwrap_or_default()
        };
        let last = list.items().last().map(|item| item.line);
        let change = match last
            .and_then(|last| Some((last, pattern!(r"^\s*-\s+").find(line(last))?.as_str())))
        {
            Some((last, dash)) => Change::InsertLines {
                before: last + 1,
                lines: globs.iter().map(|glob| format!("{dash}{glob}")).collect(),
            },
            None => {
                let to = format!(
                    "${{1}}{}{}",
                    globs.join(", ").replace('$', "$$"),
                    if last.is_some() { ", " } else { "" }
                );
                Change::Replace {
                    line: Some(key),
                    pattern: format!(r#"({DENYLIST}"?:\s*\[)"#),
                    to,
                }
            }
        };
        vec![change.to(self.name())]
    }

    pub fn rewording(&self, index: usize, from: &str, to: &str) -> Repair {
        let change = |item: &Node| {
            let pattern = format!(r#"["']?{}["']?"#, regex::escape(from));
            Change::Replace {
                line: Some(item.line),
                pattern,
                to: quoted(to).replace('$', "$$"),
            }
            .to(self.name())
        };
        Vec::from_iter(self.item(DENYLIST, index).map(change))
    }

    /// What was typed for a list item that YAML read as a tag.
    pub fn tag(&self, key: &str, index: usize) -> Option<&str> {
        self.item(key, index)?.tag.as_deref()
    }

    pub fn ignored_keys(&self) -> Vec<IgnoredKey<'_>> {
        let unknown = self
            .document
            .root
            .entries()
            .filter(|(key, ..)| !KEYS.contains(key));
        let describe = |(key, line, _)| IgnoredKey {
            key,
            location: self.document.location(line),
            meant: spelling::closest(key, KEYS),
        };
        unknown.map(describe).collect()
    }
}

fn missing(document: &Document, key: &str, what: &str) -> anyhow::Error {
    let slip = document
        .root
        .entries()
        .find(|(typed, ..)| spelling::closest(typed, [key]).is_some());
    match slip {
        Some((typed, line, _)) => document.error(
            line,
            format!("`{key}` is missing; did you mean it by `{typed}`?"),
        ),
        None => document.error(
            document.root.line,
            format!("`{key}` is missing; add {what}"),
        ),
    }
}

fn globs(document: &Document, key: &str) -> Result<Option<Vec<Glob>>> {
    let Some((line, list)) = document.root.get(key) else {
        return Ok(None);
    };
    if !matches!(list.value, Value::List(_)) {
        return Err(document.error(
            line,
            format!("`{key}` must be a list of globs; write `[]` for none"),
        ));
    }
    let mut budget = Budget::default();
    let read = |item: &std::sync::Arc<Node>| {
        let text = string(item).ok_or_else(|| {
            document.error(
                item.line,
                format!("each item of `{key}` must be a string; put it in quotes"),
            )
        })?;
        budget
            .compile(text)
            .map_err(|error| document.error(item.line, format!("this glob is refused: {error}")))
    };
    list.items()
        .iter()
        .map(read)
        .collect::<Result<_>>()
        .map(Some)
}

/// A scalar that YAML 1.2 takes for a finite number.
fn number(node: &Node) -> Option<f64> {
    let Value::Scalar { text, plain: true } = &node.value else {
        return None;
    };
    let in_base = |prefix, radix| {
        u64::from_str_radix(text.strip_prefix(prefix)?, radix)
            .ok()
            .map(|number| number as f64)
    };
    in_base("0x", 16)
        .or(in_base("0o", 8))
        .or(text.parse().ok())
        .filter(|number| number.is_finite())
}

/// A scalar that YAML 1.2 takes for a string.
fn string(node: &Node) -> Option<&str> {
    const OTHERS: [&str; 9] = [
        "true", "True", "TRUE", "false", "False", "FALSE", ".inf", "-.inf", ".nan",
    ];
    let is_other = matches!(&node.value, Value::Scalar { text, plain: true } if OTHERS.contains(&text.as_str()));
    node.text()
        .filter(|_| !is_other && !node.is_null() && number(node).is_none())
}
