//! What a run knows before any guardrail is built: the checkout, the config and the flags.
//!
//! This is also where the settings that all guardrails share are resolved. A flag overrides the
//! guardrail's own key, which overrides the key at the top of the config.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::entry::CommonKeys;
use super::text::Text;
use super::yaml::Document;
use super::{Config, Entry, Flags};
use crate::drill::workspace::Workspace;
use crate::host::checkout::Checkout;
use crate::host::sandbox::{Sandbox, SandboxMode};
use crate::host::worktree::WorkspaceSettings;
use crate::results::inventory::Exclusion;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// Everything that a kind of guardrail may look at while it is built.
pub struct Context {
    pub checkout: Arc<Checkout>,
    /// `None` if the project has no config file.
    pub config: Option<Config>,
    pub flags: Flags,
}

impl Context {
    /// Opens the project at `root`, and reads its config.
    pub fn open(root: &Path, flags: Flags) -> Result<Self> {
        Self::for_checkout(Arc::new(Checkout::open(root)?), flags)
    }

    /// Reads the config of a project that is already open.
    pub fn for_checkout(checkout: Arc<Checkout>, flags: Flags) -> Result<Self> {
        Ok(Self {
            config: Config::load(&checkout.root, &flags)?,
            checkout,
            flags,
        })
    }

    /// Opens the project in the current folder, for a command whose only relevant flag is
    /// `--config`.
    pub fn open_current_folder(config: Option<&Path>) -> Result<Self> {
        let flags = Flags {
            config: config.map(Path::to_owned),
            ..Flags::default()
        };
        Self::open(Path::new("."), flags)
    }

    /// Returns the items of the inventory that the config says need not be exercised.
    pub fn exclusions(&self) -> &[Exclusion] {
        match &self.config {
            Some(config) => &config.exclusions,
            None => &[],
        }
    }

    /// Returns the first guardrail of this kind in the config.
    pub fn entry_of_kind(&self, kind: &str) -> Option<Entry> {
        let entries = &self.config.as_ref()?.entries;
        entries.iter().find(|entry| entry.kind == kind).cloned()
    }

    /// Returns `entry` as the config had it in `commit`, if it was there and can be read.
    pub fn entry_in_commit(&self, commit: &str, entry: &Entry) -> Option<Entry> {
        let path = self.checkout.relative(&self.config.as_ref()?.path)?;
        let text = Text::read_from_commit(&self.checkout.root, commit, &path).ok()?;
        let document = Arc::new(Document::new(text).ok()?);
        Entry::all_in(&document)
            .ok()?
            .into_iter()
            .find(|earlier| earlier.name == entry.name && earlier.kind == entry.kind)
    }

    /// Returns the workspace that gives this guardrail its copies of the project.
    pub fn workspace(&self, entry: &Entry) -> Workspace {
        Workspace::new(Arc::clone(&self.checkout), self.workspace_settings(entry))
    }

    /// Returns how to prepare this guardrail's copies of the project, and how to run commands in
    /// them.
    pub fn workspace_settings(&self, entry: &Entry) -> WorkspaceSettings {
        let flags = &self.flags;
        let setup = flags.setup.as_ref();
        let setup = setup.or(self.configured(entry, |keys| &keys.setup));
        let timeout = flags.timeout.as_ref();
        let timeout = timeout.or(self.configured(entry, |keys| &keys.timeout));
        let copy = match self.configured(entry, |keys| &keys.copy) {
            Some(paths) if flags.copy.is_empty() => paths,
            _ => &flags.copy,
        };
        WorkspaceSettings {
            sandbox: entry.sandbox_or_create(|| self.new_sandbox(entry)),
            setup: setup.cloned(),
            copy: copy.iter().map(|path| path.0.clone()).collect(),
            is_for_model: false,
            timeout: timeout.map_or(DEFAULT_TIMEOUT, |timeout| timeout.0),
        }
    }

    /// Like [`Self::workspace_settings`], for a command that calls a language model and so may use
    /// the network: a judge, an agent or a generator of tests.
    pub fn model_workspace_settings(&self, entry: &Entry) -> WorkspaceSettings {
        WorkspaceSettings {
            is_for_model: true,
            ..self.workspace_settings(entry)
        }
    }

    /// Returns the value of one key: the guardrail's own, or else the one at the top of the config.
    fn configured<'a, T>(
        &'a self,
        entry: &'a Entry,
        key: fn(&CommonKeys) -> &Option<T>,
    ) -> Option<&'a T> {
        if let Some(value) = key(&entry.common) {
            return Some(value);
        }
        key(&self.config.as_ref()?.top_level).as_ref()
    }

    /// Creates the sandbox for one guardrail's commands.
    fn new_sandbox(&self, entry: &Entry) -> Sandbox {
        let flags = &self.flags.sandbox;
        let configured_mode = self.configured(entry, |keys| &keys.sandbox).copied();
        let mode = flags.mode.or(configured_mode).unwrap_or(SandboxMode::Auto);

        // Unlike the other settings, grants (what a command may reach outside the sandbox) add up.
        // Those of the config are passed apart from those of the flags, because `strict` ignores
        // them.
        let top_level = self.config.as_ref().map(|config| &config.top_level);
        let mut configured_grants = top_level
            .and_then(|keys| keys.allow.clone())
            .unwrap_or_default();
        configured_grants.extend(entry.common.allow.clone().unwrap_or_default());

        let root = &self.checkout.original().root;
        let configured_grants = configured_grants.resolved(root, std::env::home_dir().as_deref());
        Sandbox::new(mode, flags.grants(), configured_grants)
    }
}
