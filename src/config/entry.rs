//! One guardrail's entry in `firedrill.yaml`: its name, its kind, and access to its settings.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::outline::{Node, Value};
use super::struct_keys::keys_of;
use super::values::{InnerPath, Timeout};
use super::yaml::{Document, FileError};
use crate::drill::Location;
use crate::host::process::Command;
use crate::host::sandbox::{Grants, Sandbox, SandboxMode};
use crate::text::spelling;
use crate::text::words::check_name;

/// The top-level key under which the entries are listed.
const GUARDRAILS_KEY: &str = "guardrails";
const MAX_GUARDRAILS: usize = 256;

/// One guardrail to test: a key under `guardrails`, or one that was found or named by a flag.
#[derive(Debug, Clone)]
pub struct Entry {
    pub name: String,
    /// The name of its kind (its sort of guardrail, such as `gate`), in lower case: its `kind` key,
    /// or else its own name.
    pub kind: String,
    pub(super) common: CommonKeys,
    /// The config file, or `None` for a guardrail that no config lists.
    document: Option<Arc<Document>>,
    /// Made on first use, and shared by all clones of the entry. That way the run can ask afterwards
    /// what the sandbox blocked for this guardrail.
    sandbox: Arc<OnceLock<Arc<Sandbox>>>,
}

/// The keys that every kind of guardrail takes.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(expecting = "the guardrail's settings, as a map")]
pub(super) struct CommonKeys {
    pub kind: Option<String>,
    pub setup: Option<Command>,
    pub copy: Option<Vec<InnerPath>>,
    pub timeout: Option<Timeout>,
    pub sandbox: Option<SandboxMode>,
    pub allow: Option<Grants>,
}

/// Where an entry is written in the config file.
struct Source<'a> {
    document: &'a Document,
    /// The line of the guardrail's name.
    line: usize,
    /// The settings under that name.
    node: &'a Node,
}

impl Entry {
    /// Returns the entry for a guardrail that no config lists. It is named after its kind.
    pub fn implied(kind: &str) -> Self {
        Self {
            name: kind.to_owned(),
            kind: kind.to_owned(),
            common: CommonKeys::default(),
            document: None,
            sandbox: Arc::default(),
        }
    }

    /// Reads all the entries of a config file, in their order.
    pub(super) fn all_in(document: &Arc<Document>) -> Result<Vec<Self>> {
        let Some((line, guardrails)) = document.root.get(GUARDRAILS_KEY) else {
            return Ok(Vec::new());
        };
        if !guardrails.is_null() && !matches!(guardrails.value, Value::Map(_)) {
            return Err(document.error(line, "`guardrails` must be a map from names to settings"));
        }
        if let Some((_, line, _)) = guardrails.entries().nth(MAX_GUARDRAILS) {
            let cause = format!("the list passes the limit of {MAX_GUARDRAILS} guardrails");
            return Err(document.error(line, cause));
        }
        guardrails
            .entries()
            .map(|(name, line, _)| Self::read(document, name, line))
            .collect()
    }

    /// Reads the entry called `name`, which starts at `line`.
    fn read(document: &Arc<Document>, name: &str, line: usize) -> Result<Self> {
        check_name(name).map_err(|cause| document.error(line, cause))?;
        // An entry may be a bare name, as in `gate:`.
        let common: Option<CommonKeys> = document.parse(&[GUARDRAILS_KEY, name])?;
        let common = common.unwrap_or_default();
        Ok(Self {
            name: name.to_owned(),
            kind: common.kind.as_deref().unwrap_or(name).trim().to_lowercase(),
            common,
            document: Some(Arc::clone(document)),
            sandbox: Arc::default(),
        })
    }

    /// Whether `only`, the value of `--only`, has its name or kind. An empty list chooses all.
    pub fn is_chosen_by(&self, only: &[String]) -> bool {
        only.is_empty()
            || only.iter().any(|name| {
                name.eq_ignore_ascii_case(&self.name) || name.eq_ignore_ascii_case(&self.kind)
            })
    }

    /// Whether a config file lists this guardrail.
    pub fn is_configured(&self) -> bool {
        self.document.is_some()
    }

    /// Reads the settings that are specific to this kind of guardrail, as the struct `T`.
    ///
    /// A key that is neither a field of `T` nor common to all kinds is an error.
    pub fn settings<T: DeserializeOwned + Default>(&self) -> Result<T> {
        let Some(Source { document, node, .. }) = self.source() else {
            return Ok(T::default());
        };
        let known_keys = [keys_of::<T>(), keys_of::<CommonKeys>()].concat();
        for (key, line, _) in node.entries() {
            if !known_keys.contains(&key) {
                return Err(document.error(line, spelling::unknown("key", key, &known_keys)));
            }
        }
        let settings: Option<T> = document.parse(&[GUARDRAILS_KEY, &self.name])?;
        Ok(settings.unwrap_or_default())
    }

    /// Returns the value of one of the entry's keys, or `None` if it is missing or is not a `T`.
    pub fn value<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let document = self.document.as_ref()?;
        document.parse(&[GUARDRAILS_KEY, &self.name, key]).ok()
    }

    /// Returns where `key` is set, or else where the entry starts. It is `None` without a config.
    pub fn location(&self, key: &str) -> Option<Location> {
        let source = self.source()?;
        let line = match source.node.get(key) {
            Some((line, _)) => line,
            None => source.line,
        };
        Some(source.document.location(line))
    }

    /// Returns an error about `key`, which starts with `file:line:` if a config lists this
    /// guardrail.
    pub fn error(&self, key: &str, cause: impl Into<String>) -> anyhow::Error {
        let cause = cause.into();
        match self.location(key) {
            Some(location) => FileError { location, cause }.into(),
            None => anyhow::Error::msg(cause),
        }
    }

    /// Returns the sandbox of this guardrail's commands, if one has been made yet. That happens
    /// when the guardrail first asks for the settings of its copies of the project.
    pub fn sandbox(&self) -> Option<&Arc<Sandbox>> {
        self.sandbox.get()
    }

    /// Returns this guardrail's sandbox, and calls `create` for it the first time.
    pub(super) fn sandbox_or_create(&self, create: impl FnOnce() -> Sandbox) -> Arc<Sandbox> {
        Arc::clone(self.sandbox.get_or_init(|| Arc::new(create())))
    }

    /// Returns where the entry is written, or `None` for a guardrail that no config lists.
    fn source(&self) -> Option<Source<'_>> {
        let document = self.document.as_deref()?;
        let (_, guardrails) = document.root.get(GUARDRAILS_KEY)?;
        let (line, node) = guardrails.get(&self.name)?;
        Some(Source {
            document,
            line,
            node,
        })
    }
}
