//! What a run knows before any guardrail is set up: the checkout, the config and the flags.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::text::Text;
use super::yaml::Document;
use super::{Config, Entry, Flags};
use crate::drill::workspace::Workspace;
use crate::host::checkout::Checkout;
use crate::host::worktree::WorkspaceSettings;

/// What a kind may look at while it is set up.
pub struct Context {
    pub checkout: Arc<Checkout>,
    pub config: Option<Config>,
    pub flags: Flags,
}

impl Context {
    /// The guardrail as the config has it in that commit, if it is there and can be read.
    pub fn entry_in(&self, commit: &str, entry: &Entry) -> Option<Entry> {
        let path = self.checkout.relative(&self.config.as_ref()?.path)?;
        let text = Text::in_commit(&self.checkout.root, commit, &path).ok()?;
        let entries = super::entries(&Arc::new(Document::new(text).ok()?)).ok()?;
        entries
            .into_iter()
            .find(|then| then.name == entry.name && then.kind == entry.kind)
    }

    pub fn at(root: &Path, flags: Flags) -> Result<Self> {
        Self::of(Arc::new(Checkout::open(root)?), flags)
    }

    pub fn of(checkout: Arc<Checkout>, flags: Flags) -> Result<Self> {
        Ok(Self {
            config: Config::load(&checkout.root, &flags)?,
            checkout,
            flags,
        })
    }

    /// For a `check`, which reads the config in the current folder unless `config` names one.
    pub fn here(config: Option<&Path>) -> Result<Self> {
        Self::at(
            Path::new("."),
            Flags {
                config: config.map(Path::to_owned),
                ..Flags::default()
            },
        )
    }

    /// The first guardrail of this kind in the config.
    pub fn entry_of_kind(&self, kind: &str) -> Option<Entry> {
        self.config
            .as_ref()?
            .entries
            .iter()
            .find(|entry| entry.kind == kind)
            .cloned()
    }

    pub fn workspace(&self, entry: &Entry) -> Workspace {
        Workspace::new(Arc::clone(&self.checkout), self.workspace_settings(entry))
    }

    /// The settings for a judge, agent or generator.
    pub fn model_workspace_settings(&self, entry: &Entry) -> WorkspaceSettings {
        WorkspaceSettings {
            is_for_model: true,
            ..self.workspace_settings(entry)
        }
    }

    pub fn workspace_settings(&self, entry: &Entry) -> WorkspaceSettings {
        entry.workspace_settings(self)
    }
}
