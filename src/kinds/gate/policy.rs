//! Reads `gate.yaml` exactly as loop-gate, the npm package that defines its format, does.
//!
//! The file's text is kept, so that a finding can point at a line and a repair can edit it.

use std::path::Path;

use anyhow::Result;

use super::rules::Policy;
use crate::config::outline::{Node, Value};
use crate::config::yaml::Document;
use crate::drill::Location;
use crate::drill::repair::{Change, Repair};
use crate::glob::{Budget, Glob};
use crate::text::{pattern, spelling};

const VERSION_KEY: &str = "version";
pub const DENYLIST_KEY: &str = "denylist";
pub const MAX_FILES_KEY: &str = "maxFiles";
pub const ALLOWLIST_KEY: &str = "autoMergeAllowlist";
/// All the keys that loop-gate reads.
const KNOWN_KEYS: [&str; 4] = [VERSION_KEY, DENYLIST_KEY, MAX_FILES_KEY, ALLOWLIST_KEY];

/// A gate's policy, with the YAML document that it was read from.
pub struct PolicyFile {
    pub policy: Policy,
    document: Document,
}

/// A key in the file that loop-gate does not know, and silently skips.
pub struct IgnoredKey<'a> {
    pub key: &'a str,
    pub location: Location,
    /// The known key of which this one is probably a misspelling.
    pub suggestion: Option<&'static str>,
}

impl PolicyFile {
    /// Reads the policy at `path`, and fails if loop-gate could not load it. Errors and locations
    /// call the file `name`.
    pub fn read(path: &Path, name: &str) -> Result<Self> {
        let document = Document::read(path, name)?;
        check_encoding(&document)?;
        if !matches!(document.root.value, Value::Map(_)) {
            let message = "expected a map with `version` and `denylist`";
            return Err(document.error(document.root.line, message));
        }
        check_version(&document)?;

        let Some(denylist) = read_globs(&document, DENYLIST_KEY)? else {
            return Err(missing_key_error(
                &document,
                DENYLIST_KEY,
                "a list of globs",
            ));
        };
        let policy = Policy {
            denylist,
            max_files: read_max_files(&document)?,
            auto_merge_allowlist: read_globs(&document, ALLOWLIST_KEY)?.unwrap_or_default(),
        };
        Ok(Self { policy, document })
    }

    /// Returns the file's name, as messages show it.
    pub fn name(&self) -> &str {
        &self.document.text.name
    }

    /// Returns where a key is written, or where the policy starts if it lacks that key.
    pub fn key_location(&self, key: &str) -> Location {
        let root = &self.document.root;
        let line = root.get(key).map_or(root.line, |(line, _)| line);
        self.document.location(line)
    }

    /// Returns where an item of the list under `key` is written.
    pub fn item_location(&self, key: &str, index: usize) -> Option<Location> {
        let item = self.item(key, index)?;
        Some(self.document.location(item.line))
    }

    /// Returns the YAML tag of an item of the list under `key`. Without quotes, a glob such as
    /// `!docs/**` is read as a tag.
    pub fn item_tag(&self, key: &str, index: usize) -> Option<&str> {
        self.item(key, index)?.tag.as_deref()
    }

    /// Returns the keys that have no effect, in the order of the file.
    pub fn ignored_keys(&self) -> Vec<IgnoredKey<'_>> {
        self.document
            .root
            .entries()
            .filter(|(key, ..)| !KNOWN_KEYS.contains(key))
            .map(|(key, line, _)| IgnoredKey {
                key,
                location: self.document.location(line),
                suggestion: spelling::closest(key, KNOWN_KEYS),
            })
            .collect()
    }

    /// Returns a repair that adds globs to the denylist, in the style in which the list is written.
    /// A repair is a list of proposed edits, so the file itself is not changed.
    pub fn repair_adding(&self, quoted_globs: &[String]) -> Repair {
        if quoted_globs.is_empty() {
            return Vec::new();
        }
        let Some((key_line, list)) = self.document.root.get(DENYLIST_KEY) else {
            return Vec::new();
        };

        let change = if let Some(last_item) = list.items().last()
            && let Some(bullet) = self.bullet_on_line(last_item.line)
        {
            Change::InsertLines {
                before: last_item.line + 1,
                lines: quoted_globs
                    .iter()
                    .map(|glob| format!("{bullet}{glob}"))
                    .collect(),
            }
        } else {
            prepend_to_inline_denylist(key_line, list, quoted_globs)
        };
        vec![change.in_file(self.name())]
    }

    /// Returns a repair that replaces `old_glob`, at `index` in the denylist, with `new_glob`.
    pub fn repair_replacing(&self, index: usize, old_glob: &str, new_glob: &str) -> Repair {
        let Some(item) = self.item(DENYLIST_KEY, index) else {
            return Vec::new();
        };
        let change = Change::Replace {
            line: Some(item.line),
            // Matches the old glob together with any quotes around it.
            pattern: format!(r#"["']?{}["']?"#, regex::escape(old_glob)),
            to: escape_replacement(&quote_glob(new_glob)),
        };
        vec![change.in_file(self.name())]
    }

    /// Returns an item of the list under `key`.
    fn item(&self, key: &str, index: usize) -> Option<&Node> {
        let (_, list) = self.document.root.get(key)?;
        Some(list.items().get(index)?)
    }

    /// Returns the indent and dash that start a line, such as `"  - "`, if it has them.
    fn bullet_on_line(&self, line_number: usize) -> Option<&str> {
        let line = self.document.text.content.lines().nth(line_number - 1)?;
        Some(pattern!(r"^\s*-\s+").find(line)?.as_str())
    }
}

/// Returns a glob as a quoted YAML string. One with a backslash or a double quote gets single
/// quotes, in which neither is special.
pub fn quote_glob(glob: &str) -> String {
    if glob.contains(['\\', '"']) {
        format!("'{}'", glob.replace('\'', "''"))
    } else {
        format!("\"{glob}\"")
    }
}

/// Returns a change that puts globs at the start of a list that is written as `denylist: [a, b]`.
fn prepend_to_inline_denylist(key_line: usize, list: &Node, quoted_globs: &[String]) -> Change {
    let globs = escape_replacement(&quoted_globs.join(", "));
    let separator = if list.items().is_empty() { "" } else { ", " };
    Change::Replace {
        line: Some(key_line),
        // Matches `denylist: [`, also where the key is in double quotes.
        pattern: format!(r#"({DENYLIST_KEY}"?:\s*\[)"#),
        to: format!("${{1}}{globs}{separator}"),
    }
}

/// Escapes text for a regex replacement, in which `$` would name a group.
fn escape_replacement(text: &str) -> String {
    text.replace('$', "$$")
}

/// Fails if the file was saved in a way that firedrill can read and loop-gate cannot.
fn check_encoding(document: &Document) -> Result<()> {
    let saved = &document.text.saved;
    if saved.as_utf16 {
        let message = "the file is UTF-16, which loop-gate cannot read; save it as UTF-8";
        return Err(document.error(1, message));
    }
    if saved.with_bare_cr {
        let message = "a line ends in a carriage return alone, which loop-gate misreads; save the \
                       file with LF or CRLF";
        return Err(document.error(1, message));
    }
    Ok(())
}

/// Fails unless `version` is the number 1.
fn check_version(document: &Document) -> Result<()> {
    let Some((line, version)) = document.root.get(VERSION_KEY) else {
        return Err(missing_key_error(document, VERSION_KEY, "version: 1"));
    };
    if as_number(version) != Some(1.0) {
        return Err(document.error(line, "`version` must be the number 1, without quotes"));
    }
    Ok(())
}

/// Returns `maxFiles`, or `None` if the file lacks that key. Fails if it is not a number.
fn read_max_files(document: &Document) -> Result<Option<f64>> {
    let Some((line, value)) = document.root.get(MAX_FILES_KEY) else {
        return Ok(None);
    };
    match as_number(value) {
        Some(max_files) => Ok(Some(max_files)),
        None => Err(document.error(line, "`maxFiles` must be a number, without quotes")),
    }
}

/// Compiles the list of globs under `key`. Returns `None` if the file lacks that key.
fn read_globs(document: &Document, key: &str) -> Result<Option<Vec<Glob>>> {
    let Some((line, list)) = document.root.get(key) else {
        return Ok(None);
    };
    if !matches!(list.value, Value::List(_)) {
        let message = format!("`{key}` must be a list of globs; write `[]` for none");
        return Err(document.error(line, message));
    }

    // The globs share one budget, which limits the size of the whole list.
    let mut budget = Budget::default();
    let mut globs = Vec::new();
    for item in list.items() {
        let Some(text) = as_string(item) else {
            let message = format!("each item of `{key}` must be a string; put it in quotes");
            return Err(document.error(item.line, message));
        };
        let glob = budget
            .compile(text)
            .map_err(|error| document.error(item.line, format!("this glob is refused: {error}")))?;
        globs.push(glob);
    }
    Ok(Some(globs))
}

/// Returns the error for a required key that is missing. It points at a misspelling of the key if
/// there is one, and otherwise says what to add.
fn missing_key_error(document: &Document, key: &str, what_to_add: &str) -> anyhow::Error {
    for (typed, line, _) in document.root.entries() {
        if spelling::closest(typed, [key]).is_some() {
            let message = format!("`{key}` is missing; is `{typed}` a misspelling of it?");
            return document.error(line, message);
        }
    }
    let message = format!("`{key}` is missing; add {what_to_add}");
    document.error(document.root.line, message)
}

/// Returns the node's value if YAML 1.2 reads it as a finite number.
fn as_number(node: &Node) -> Option<f64> {
    let Value::Scalar { text, plain: true } = &node.value else {
        return None;
    };
    let number: f64 = if let Some(digits) = text.strip_prefix("0x") {
        u64::from_str_radix(digits, 16).ok()? as f64
    } else if let Some(digits) = text.strip_prefix("0o") {
        u64::from_str_radix(digits, 8).ok()? as f64
    } else {
        text.parse().ok()?
    };
    if number.is_finite() {
        Some(number)
    } else {
        None
    }
}

/// Returns the node's text if YAML 1.2 reads it as a string.
fn as_string(node: &Node) -> Option<&str> {
    /// Without quotes, these are booleans or numbers that are not finite.
    const KEYWORDS: [&str; 9] = [
        "true", "True", "TRUE", "false", "False", "FALSE", ".inf", "-.inf", ".nan",
    ];
    let is_keyword = match &node.value {
        Value::Scalar { text, plain: true } => KEYWORDS.contains(&text.as_str()),
        _ => false,
    };
    if is_keyword || node.is_null() || as_number(node).is_some() {
        return None;
    }
    node.text()
}
