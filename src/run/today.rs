//! Reading a project as it is now, for `verify`.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::{inputs, provenance};
use crate::evidence::verify::Today;
use crate::host::checkout::Checkout;
use crate::host::git;
use crate::kinds::git_hooks;
use crate::testing::weakening::Part;
use crate::text::hash;

pub struct Project {
    checkout: Arc<Checkout>,
    settings: Vec<String>,
    tests: OnceCell<BTreeMap<String, String>>,
}

impl Project {
    pub fn open(checkout: Checkout) -> Result<Self> {
        let checkout = Arc::new(checkout);
        Ok(Self {
            settings: inputs::settings_in(&checkout)?,
            checkout,
            tests: OnceCell::new(),
        })
    }
}

/// What cannot be read counts against the evidence.
impl Today for Project {
    fn repository(&self) -> Option<String> {
        self.checkout.repo.as_ref()?.name()
    }

    fn commits_since(&self, commit: &str) -> Option<usize> {
        self.checkout.repo.as_ref()?.commits_since(commit)
    }

    fn settings(&self, is_older: bool) -> Vec<String> {
        let quiet = inputs::quiet_settings(&self.checkout.root)
            .into_iter()
            .filter(|_| !is_older);
        self.settings.iter().cloned().chain(quiet).collect()
    }

    fn digest_of(&self, path: &str) -> Option<String> {
        inputs::digest_of(&self.checkout.root.join(path))
    }

    fn is_executable(&self, path: &str) -> bool {
        inputs::is_executable(&self.checkout.root.join(path))
    }

    fn untracked(&self, among: &[String]) -> Vec<String> {
        provenance::untracked(&self.checkout.root, among.iter()).unwrap_or_else(|_| among.to_vec())
    }

    fn uncommitted(&self, among: &[String]) -> Vec<String> {
        let present = Vec::from_iter(
            among
                .iter()
                .filter(|path| self.checkout.root.join(path).exists())
                .cloned(),
        );
        let changed = provenance::changed(&self.checkout)
            .unwrap_or_else(|_| present.iter().cloned().collect());
        let untracked = if self.checkout.repo.is_some() {
            self.untracked(&present)
        } else {
            Vec::new()
        };
        present
            .into_iter()
            .filter(|path| changed.contains(path) || untracked.contains(path))
            .collect()
    }

    fn armed(&self) -> BTreeMap<String, String> {
        git_hooks::armed(&self.checkout).unwrap_or_default()
    }

    fn tests(&self) -> &BTreeMap<String, String> {
        self.tests.get_or_init(|| {
            inputs::tests_in(
                &self.checkout.root,
                self.checkout.files().unwrap_or_default(),
            )
        })
    }

    fn tests_then_and_now(
        &self,
        path: &str,
        commit: Option<&str>,
        digest: &str,
    ) -> Option<[String; 2]> {
        let root = &self.checkout.root;
        let old = git::run(
            root,
            &[
                "cat-file",
                "blob",
                "--end-of-options",
                &format!("{}:./{path}", commit?),
            ],
        )
        .ok()?;
        let old =
            Part::of(path)?.text(String::from_utf8_lossy(&old).trim_start_matches('\u{feff}'))?;
        (hash::of_text(old.as_bytes()) == digest).then_some([old, inputs::tests_of(root, path)?])
    }
}
