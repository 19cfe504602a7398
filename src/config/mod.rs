//! `firedrill.yaml`, the flags that override it, and the readers for all users' files.

pub mod callers;
mod context;
pub mod drill_files;
mod flags;
pub mod judge_flags;
pub mod outline;
mod sandbox_flags;
pub mod saved;
pub mod schema;
pub mod text;
pub mod values;
pub mod yaml;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::drill::Location;
use crate::host::process::Command;
use crate::host::sandbox::{Grants, Sandbox, SandboxMode};
use crate::host::worktree::WorkspaceSettings;
use crate::results::Waiver;
use crate::text::spelling;
use crate::text::words::check_name;
pub use context::Context;
pub use flags::Flags;
use outline::{Node, Value};
pub use sandbox_flags::SandboxFlags;
use values::{InnerPath, Timeout};
use yaml::Document;

pub const FILE_NAME: &str = "firedrill.yaml";
pub const FILE_NAMES: [&str; 2] = [FILE_NAME, "firedrill.yml"];
const MAX_GUARDRAILS: usize = 256;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Debug)]
pub struct Config {
    pub path: PathBuf,
    pub entries: Vec<Entry>,
    pub waivers: Vec<Waiver>,
    /// Folders of the user's own drill files, relative to the root.
    pub drill_folders: Vec<PathBuf>,
    shared: Common,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a map with `version` and `guardrails`"
)]
struct File {
    version: u32,
    #[serde(rename = "guardrails")]
    #[schemars(with = "Option<serde_json::Value>")]
    _guardrails: Option<IgnoredAny>,
    waivers: Option<Vec<Waiver>>,
    drills: Option<Vec<PathBuf>>,
    setup: Option<Command>,
    copy: Option<Vec<InnerPath>>,
    timeout: Option<Timeout>,
    sandbox: Option<SandboxMode>,
    allow: Option<Grants>,
}

/// The keys that every kind of guardrail takes.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(expecting = "the guardrail's settings, as a map")]
struct Common {
    kind: Option<String>,
    setup: Option<Command>,
    copy: Option<Vec<InnerPath>>,
    timeout: Option<Timeout>,
    sandbox: Option<SandboxMode>,
    allow: Option<Grants>,
}

/// One guardrail to drill: a key under `guardrails`, or one that was found or named by a flag.
#[derive(Debug, Clone)]
pub struct Entry {
    pub name: String,
    pub kind: String,
    document: Option<Arc<Document>>,
    common: Common,
    /// Shared by all that works on this guardrail, so that the run can tell what became of it.
    sandbox: Arc<OnceLock<Arc<Sandbox>>>,
}

impl Config {
    /// The file that `--config` names, or else the one in `root` if there is one.
    pub fn load(root: &Path, flags: &Flags) -> Result<Option<Self>> {
        let in_root = FILE_NAMES
            .into_iter()
            .find(|name| root.join(name).symlink_metadata().is_ok());
        let (path, name) = match (&flags.config, in_root) {
            (Some(path), _) => (path.clone(), path.display().to_string()),
            (None, Some(name)) => (root.join(name), name.to_owned()),
            (None, None) => return refuse_misnamed(root).map(|()| None),
        };
        let document = Arc::new(Document::read(&path, &name)?);
        let file: File = document.parse(&[])?;
        document.require_version(file.version)?;
        Ok(Some(Self {
            path,
            entries: entries(&document)?,
            waivers: placed(file.waivers.unwrap_or_default(), &document)?,
            drill_folders: file.drills.unwrap_or_default(),
            shared: Common {
                kind: None,
                setup: file.setup,
                copy: file.copy,
                timeout: file.timeout,
                sandbox: file.sandbox,
                allow: file.allow,
            },
        }))
    }
}

/// Passing over a config that an editor or a slip has misnamed would drill less than its author expects.
fn refuse_misnamed(root: &Path) -> Result<()> {
    for entry in std::fs::read_dir(root).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if FILE_NAMES.contains(
            &name
                .to_lowercase()
                .trim_start_matches('.')
                .trim_end_matches(".txt"),
        ) {
            bail!(
                "{name} is not read under that name; rename it to {FILE_NAME}, or pass it with --config"
            );
        }
    }
    Ok(())
}

fn entries(document: &Arc<Document>) -> Result<Vec<Entry>> {
    let Some((line, guardrails)) = document.root.get("guardrails") else {
        return Ok(Vec::new());
    };
    if !guardrails.is_null() && !matches!(guardrails.value, Value::Map(_)) {
        return Err(document.error(line, "`guardrails` must be a map from names to settings"));
    }
    if let Some((_, line, _)) = guardrails.entries().nth(MAX_GUARDRAILS) {
        return Err(document.error(
            line,
            format!("the list passes the limit of {MAX_GUARDRAILS} guardrails"),
        ));
    }
    let entry = |(name, line, _): (&str, usize, &Node)| {
        check_name(name).map_err(|cause| document.error(line, cause))?;
        let common: Common = document
            .parse::<Option<_>>(&["guardrails", name])?
            .unwrap_or_default();
        let kind = common.kind.as_deref().unwrap_or(name).trim().to_lowercase();
        Ok(Entry {
            name: name.to_owned(),
            kind,
            document: Some(Arc::clone(document)),
            common,
            sandbox: Arc::default(),
        })
    };
    guardrails.entries().map(entry).collect()
}

fn placed(mut waivers: Vec<Waiver>, document: &Document) -> Result<Vec<Waiver>> {
    for (waiver, line) in waivers.iter_mut().zip(document.item_lines("waivers")) {
        if waiver.reason.trim().is_empty() {
            return Err(document.error(
                line,
                format!("the waiver for `{}` needs a reason", waiver.drill),
            ));
        }
        waiver.drill = waiver.drill.trim().to_owned();
        waiver.location = Some(document.location(line));
    }
    Ok(waivers)
}

impl Entry {
    /// A guardrail of this kind with no settings of its own.
    pub fn implied(kind: &str) -> Self {
        Self {
            name: kind.to_owned(),
            kind: kind.to_owned(),
            document: None,
            common: Common::default(),
            sandbox: Arc::default(),
        }
    }

    /// Its sandbox, if it has asked for a workspace.
    pub fn sandbox(&self) -> Option<&Arc<Sandbox>> {
        self.sandbox.get()
    }

    pub fn is_configured(&self) -> bool {
        self.document.is_some()
    }

    fn node(&self) -> Option<(&Document, usize, &Node)> {
        let document = self.document.as_deref()?;
        let (line, node) = document.root.get("guardrails")?.1.get(&self.name)?;
        Some((document, line, node))
    }

    /// The settings that are this kind's own. A key that nothing reads is an error.
    pub fn settings<T: DeserializeOwned + Default>(&self) -> Result<T> {
        let Some((document, _, node)) = self.node() else {
            return Ok(T::default());
        };
        let known = [yaml::keys_of::<T>(), yaml::keys_of::<Common>()].concat();
        if let Some((key, line, _)) = node.entries().find(|(key, ..)| !known.contains(key)) {
            return Err(document.error(line, spelling::unknown("key", key, &known)));
        }
        Ok(document
            .parse::<Option<T>>(&["guardrails", &self.name])?
            .unwrap_or_default())
    }

    /// Where `key` is set, or else where the guardrail starts.
    pub fn location(&self, key: &str) -> Option<Location> {
        let (document, line, node) = self.node()?;
        Some(document.location(node.get(key).map_or(line, |(line, _)| line)))
    }

    /// The value of one of its own keys, if it has that key.
    pub fn value<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        self.document
            .as_ref()?
            .parse(&["guardrails", &self.name, key])
            .ok()
    }

    pub fn error(&self, key: &str, cause: impl Into<String>) -> anyhow::Error {
        match self.location(key) {
            Some(location) => yaml::Misread {
                location,
                cause: cause.into(),
            }
            .into(),
            None => anyhow::Error::msg(cause.into()),
        }
    }

    /// How to prepare this guardrail's worktrees: flags first, then its own keys, then the file's.
    pub fn workspace_settings(&self, context: &Context) -> WorkspaceSettings {
        let (config, flags) = (context.config.as_ref(), &context.flags);
        let layers = || {
            [&self.common]
                .into_iter()
                .chain(config.map(|config| &config.shared))
        };
        let copy = Some(&flags.copy).filter(|paths| !paths.is_empty());
        let copy = copy.or_else(|| layers().find_map(|layer| layer.copy.as_ref()));
        let timeout = flags
            .timeout
            .or_else(|| layers().find_map(|layer| layer.timeout));
        WorkspaceSettings {
            sandbox: Arc::clone(
                self.sandbox
                    .get_or_init(|| Arc::new(self.new_sandbox(context))),
            ),
            setup: flags
                .setup
                .clone()
                .or_else(|| layers().find_map(|layer| layer.setup.clone())),
            copy: copy
                .into_iter()
                .flatten()
                .map(|path| path.0.clone())
                .collect(),
            is_for_model: false,
            timeout: timeout.map_or(DEFAULT_TIMEOUT, |timeout| timeout.0),
        }
    }

    /// Unlike the other settings, the grants of the flags, the file and the guardrail add up.
    fn new_sandbox(&self, context: &Context) -> Sandbox {
        let shared = context
            .config
            .as_ref()
            .map(|config| config.shared.clone())
            .unwrap_or_default();
        let flags = &context.flags.sandbox;
        let mode = flags
            .mode
            .or(self.common.sandbox)
            .or(shared.sandbox)
            .unwrap_or(SandboxMode::Auto);
        let mut configured = shared.allow.unwrap_or_default();
        configured.extend(self.common.allow.clone().unwrap_or_default());
        let root = &context.checkout.original().root;
        Sandbox::new(
            mode,
            flags.grants(),
            configured.resolved(root, std::env::home_dir().as_deref()),
        )
    }
}
