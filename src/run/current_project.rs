//! Reads the project as it is now, so that `firedrill verify` can compare it with saved evidence.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::{inputs, provenance};
use crate::evidence::CurrentProject;
use crate::host::checkout::Checkout;
use crate::host::git;
use crate::kinds::git_hooks;
use crate::testing::weakening::TestRole;
use crate::text::hash;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// A project on disk. Whatever cannot be read from it counts against the evidence.
pub struct Project {
    checkout: Arc<Checkout>,
    guardrail_files: Vec<String>,
    /// Computed on first use, since only evidence about tests needs it.
    test_digests: OnceCell<BTreeMap<String, String>>,
}

impl Project {
    /// Wraps a checkout, and lists the files that configure its guardrails.
    pub fn open(checkout: Checkout) -> Result<Self> {
        let checkout = Arc::new(checkout);
        Ok(Self {
            guardrail_files: inputs::guardrail_settings(&checkout)?,
            checkout,
            test_digests: OnceCell::new(),
        })
    }
}

impl CurrentProject for Project {
    fn repository(&self) -> Option<String> {
        self.checkout.repo.as_ref()?.name()
    }

    fn commits_since(&self, commit: &str) -> Option<usize> {
        self.checkout.repo.as_ref()?.commits_since(commit)
    }

    fn guardrail_files(&self) -> Vec<String> {
        self.guardrail_files.clone()
    }

    fn local_settings(&self) -> Vec<String> {
        inputs::easily_missed_settings(&self.checkout.root)
    }

    fn digest_of(&self, path: &str) -> Option<String> {
        inputs::digest_of(&self.checkout.root.join(path))
    }

    fn is_executable(&self, path: &str) -> bool {
        inputs::is_executable(&self.checkout.root.join(path))
    }

    /// Returns those of `paths` that git does not track, or all of them if git cannot say.
    fn untracked(&self, paths: &[String]) -> Vec<String> {
        provenance::untracked_paths(&self.checkout.root, paths.iter())
            .unwrap_or_else(|_| paths.to_vec())
    }

    /// Returns those of `paths` that exist and are untracked or differ from HEAD. If git fails, it
    /// returns all that exist.
    fn uncommitted(&self, paths: &[String]) -> Vec<String> {
        let mut existing = paths.to_vec();
        existing.retain(|path| self.checkout.root.join(path).exists());

        let Ok(changed) = provenance::changed_paths(&self.checkout) else {
            return existing;
        };
        let untracked = if self.checkout.repo.is_some() {
            self.untracked(&existing)
        } else {
            Vec::new()
        };
        existing.retain(|path| changed.contains(path) || untracked.contains(path));
        existing
    }

    fn active_git_hooks(&self) -> BTreeMap<String, String> {
        git_hooks::active_hook_digests(&self.checkout).unwrap_or_default()
    }

    fn test_digests(&self) -> &BTreeMap<String, String> {
        self.test_digests.get_or_init(|| {
            let files = self.checkout.files().unwrap_or_default();
            inputs::test_digests(&self.checkout.root, files)
        })
    }

    fn test_text(&self, path: &str) -> Option<String> {
        inputs::test_text(&self.checkout.root, path)
    }

    /// Returns the part of a file that was about tests in `commit`, provided that it hashes to
    /// `digest`.
    fn committed_test_text(&self, path: &str, commit: &str, digest: &str) -> Option<String> {
        // With `./`, git takes the path from the project's root and not the top of the repository.
        let object = format!("{commit}:./{path}");
        let arguments = ["cat-file", "blob", "--end-of-options", &object];
        let bytes = git::run(&self.checkout.root, &arguments).ok()?;

        let content = String::from_utf8_lossy(&bytes);
        let text = TestRole::of(path)?.test_text(content.trim_start_matches(BYTE_ORDER_MARK))?;
        if hash::of_text(text.as_bytes()) != digest {
            return None;
        }
        Some(text)
    }
}
