//! The copy of the project in which repairs are tried. Its index holds the files as the user has them.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::edits;
use crate::agents::AgentName;
use crate::agents::origin::present;
use crate::config::{Context, Entry, Flags};
use crate::drill::Jobs;
use crate::drill::repair::{Change, Repair};
use crate::glob::is_inner_path;
use crate::host::checkout::Checkout;
use crate::host::git;
use crate::host::secrets::patch::{self, SafePatch};
use crate::host::worktree::{Contents, WorkspaceSettings, Worktree};
use crate::results::Report;
use crate::run::Selection;

pub struct Copy<'a> {
    context: &'a Context,
    worktree: Worktree,
}

/// Files as they were before a repair.
pub struct Undo(Vec<(PathBuf, Vec<u8>, Permissions)>);

impl<'a> Copy<'a> {
    /// `edited` are the files that repairs name. Like the agents' local settings, git may ignore them.
    pub fn new(context: &'a Context, edited: impl Iterator<Item = String>) -> Result<Self> {
        let Checkout { root, repo, .. } = &*context.checkout;
        let settings = AgentName::ALL
            .iter()
            .flat_map(|name| present(root, name.agent().facts().files));
        let needed: Vec<String> = settings
            .chain(edited.filter(|file| is_inner_path(file)))
            .collect();
        let files = context.checkout.files()?;
        let copy = needed
            .iter()
            .filter(|file| files.binary_search(file).is_err())
            .map(PathBuf::from)
            .collect();
        let settings = WorkspaceSettings {
            setup: None,
            copy,
            ..context.workspace_settings(&Entry::implied("fix"))
        };
        let mut worktree = Worktree::new(&context.checkout, &settings, Contents::Prepared, 0)?;
        match repo {
            Some(repo) => {
                repo.branch()
                    .iter()
                    .try_for_each(|branch| worktree.switch_to(branch))?;
                if let Ok(folder) = git::text(&repo.top, &["config", "--local", "core.hooksPath"]) {
                    git::run(&worktree.top, &["config", "core.hooksPath", &folder])?;
                }
            }
            None => drop(git::run(
                &worktree.top,
                &["init", "--quiet", "--template="],
            )?),
        }
        // The patch must hold the bytes as they are, whatever git would make of line ends.
        fs::create_dir_all(worktree.top.join(".git/info"))?;
        fs::write(
            worktree.top.join(".git/info/attributes"),
            "* -text -filter\n",
        )?;
        git::run(&worktree.top, &["add", "--all"])?;
        for file in needed
            .iter()
            .filter(|file| worktree.root.join(file).is_file())
        {
            let _ = git::run(
                &worktree.root,
                &["--literal-pathspecs", "add", "--force", "--", file],
            );
        }
        Ok(Self { context, worktree })
    }

    /// Drills one guardrail as it is in the copy, by the model and without the baseline.
    pub fn drill(&self, guardrail: &str) -> Result<Report> {
        let checkout = Arc::new(Checkout::open_copy(
            &self.worktree.root,
            &self.context.checkout,
        )?);
        let flags = Flags {
            only: vec![guardrail.to_owned()],
            live: false,
            ..self.context.flags.clone()
        };
        Selection::without_baseline(Context::of(checkout, flags)?)?.run(Jobs::QUIET, false)
    }

    /// `None`, with nothing changed, if the repair does not fit or changes nothing.
    pub fn apply(&self, repair: &Repair) -> Result<Option<Undo>> {
        let mut by_file: BTreeMap<PathBuf, Vec<&Change>> = BTreeMap::new();
        for edit in repair {
            // A link may lead out of the copy.
            let file = self.worktree.root.join(&edit.file).canonicalize().ok();
            let Some(file) = file.filter(|file| file.starts_with(&self.worktree.top)) else {
                return Ok(None);
            };
            by_file.entry(file).or_default().push(&edit.change);
        }
        let (mut undo, mut wanted) = (Vec::new(), Vec::new());
        for (file, changes) in by_file {
            let (bytes, mode) = (fs::read(&file)?, file.metadata()?.permissions());
            let Some(text) = std::str::from_utf8(&bytes)
                .ok()
                .and_then(|text| edits::apply(text, &changes))
            else {
                return Ok(None);
            };
            let run_bits = if changes.contains(&&Change::MakeExecutable) {
                0o111
            } else {
                0
            };
            wanted.push((
                file.clone(),
                text.into_bytes(),
                Permissions::from_mode(mode.mode() | run_bits),
            ));
            undo.push((file, bytes, mode));
        }
        if wanted == undo {
            return Ok(None);
        }
        Undo(wanted).put_back().map(|()| Some(Undo(undo)))
    }

    /// All that has been changed, for `git apply`, apart from the files whose changes would show a secret.
    pub fn patch(&self) -> Result<SafePatch> {
        patch::without_secrets(|context| {
            let arguments = [
                "-c",
                "core.fileMode=true",
                "diff-files",
                "--patch",
                "--binary",
                context,
            ];
            Ok(String::from_utf8(git::run(
                &self.worktree.top,
                &arguments,
            )?)?)
        })
    }
}

impl Undo {
    pub fn put_back(self) -> Result<()> {
        for (file, bytes, mode) in self.0 {
            fs::remove_file(&file)?;
            fs::write(&file, bytes)?;
            fs::set_permissions(file, mode)?;
        }
        Ok(())
    }
}
