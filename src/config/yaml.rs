//! The loader that all YAML files go through. Its errors start with `file:line:`.
//!
//! A file is parsed twice: into an outline, a tree which has each value's line number and enforces
//! the limits, and then by serde_yaml, whenever a part of it is wanted as a Rust type.

use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Error, Result, anyhow};
use parking_lot::Mutex;
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor,
};

use super::outline::{self, Node};
pub use super::parse_errors::FileError;
use super::parse_errors::{in_plain_words, suggest_known_key};
use super::text::{MAX_TEXT_MIB, Text};
use super::values::GLOB_BUDGET;
use crate::drill::Location;
use crate::glob::Budget;

/// The only value of `version` that firedrill's own YAML formats have.
const FORMAT_VERSION: u32 = 1;

/// A YAML file that is well-formed and within the limits.
#[derive(Debug)]
pub struct Document {
    pub text: Text,
    /// The outline of the whole file.
    pub root: Arc<Node>,
    /// How much the file's globs have expanded to, over all calls of [`Self::parse`].
    glob_budget: Mutex<Budget>,
}

impl Document {
    /// Reads the file at `path`. `name` is what messages call it.
    pub fn read(path: &Path, name: &str) -> Result<Self> {
        Self::new(Text::read(path, name, MAX_TEXT_MIB)?)
    }

    /// Parses one of firedrill's own files, which are embedded in the binary.
    pub fn built_in(content: &str, name: &str) -> Result<Self> {
        Self::new(Text::from_reader(content.as_bytes(), name, MAX_TEXT_MIB)?)
    }

    /// Parses a text that has already been read.
    pub fn new(text: Text) -> Result<Self> {
        match outline::parse(&text.content) {
            Ok(root) => Ok(Self {
                text,
                root,
                glob_budget: Mutex::default(),
            }),
            Err(problem) => Err(FileError::error(&text.name, problem.line, problem.cause)),
        }
    }

    /// Returns the location of `line` in this file.
    pub fn location(&self, line: usize) -> Location {
        Location {
            file: self.text.name.clone(),
            line,
        }
    }

    /// Returns an error that reads `file:line: cause`.
    pub fn error(&self, line: usize, cause: impl Into<String>) -> Error {
        FileError::error(&self.text.name, line, cause)
    }

    /// Fails unless `version`, the value of the file's `version` key, is one that firedrill reads.
    pub fn require_version(&self, version: u32) -> Result<()> {
        if version == FORMAT_VERSION {
            return Ok(());
        }
        let line = self.root.get("version").map_or(1, |(line, _)| line);
        let cause =
            format!("version {version} is unknown; this firedrill reads version {FORMAT_VERSION}");
        Err(self.error(line, cause))
    }

    /// Returns the line of each item of the list under a top-level key.
    pub fn item_lines(&self, key: &str) -> impl Iterator<Item = usize> {
        let items = match self.root.get(key) {
            Some((_, list)) => list.items(),
            None => &[],
        };
        items.iter().map(|item| item.line)
    }

    /// Deserializes the value that a path of keys leads to, such as `["guardrails", "gate"]`. With
    /// no keys it deserializes the whole file.
    pub fn parse<T: DeserializeOwned>(&self, keys: &[&str]) -> Result<T> {
        self.refuse_tags()?;

        // Each `Glob` that is deserialized finds this file's budget in the thread-local.
        let mut glob_budget = self.glob_budget.lock();
        GLOB_BUDGET.set(*glob_budget);
        let deserializer = serde_yaml::Deserializer::from_str(&self.text.content);
        let parsed = ValueAt::new(keys).deserialize(deserializer);
        *glob_budget = GLOB_BUDGET.take();

        parsed.map_err(|error| {
            let cause = suggest_known_key(&in_plain_words(&error.to_string()));
            match error.location() {
                Some(location) => self.error(location.line(), cause),
                None => anyhow!("{}: {cause}", self.text.name),
            }
        })
    }

    /// Fails if the file has a tag, which is most likely a glob or command that starts with `!`.
    fn refuse_tags(&self) -> Result<()> {
        if let Some(node) = self.root.first_tagged()
            && let Some(tag) = &node.tag
        {
            let cause = format!("YAML reads `{tag}` as a tag; put the value in quotes");
            return Err(self.error(node.line, cause));
        }
        Ok(())
    }
}

/// Deserializes the `T` that a path of keys leads to, and skips the rest of the document.
///
/// Picking the value out of a `serde_yaml::Value` would be simpler, but its errors would have no
/// line.
struct ValueAt<'a, T> {
    keys: &'a [&'a str],
    value: PhantomData<T>,
}

impl<'a, T> ValueAt<'a, T> {
    fn new(keys: &'a [&'a str]) -> Self {
        Self {
            keys,
            value: PhantomData,
        }
    }
}

impl<'de, T: DeserializeOwned> DeserializeSeed<'de> for ValueAt<'_, T> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        if self.keys.is_empty() {
            T::deserialize(deserializer)
        } else {
            deserializer.deserialize_map(self)
        }
    }
}

impl<'de, T: DeserializeOwned> Visitor<'de> for ValueAt<'_, T> {
    type Value = T;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<T, A::Error> {
        let wanted = self.keys[0];
        let mut found = None;
        // serde_yaml fails on a map that is not read to its end, so the loop cannot stop early.
        while let Some(key) = map.next_key::<String>()? {
            if key == wanted {
                found = Some(map.next_value_seed(ValueAt::new(&self.keys[1..]))?);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        found.ok_or_else(|| de::Error::custom(format!("missing key `{wanted}`")))
    }
}
