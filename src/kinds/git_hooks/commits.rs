//! Real commits in a worktree. The one thing observed is whether HEAD moved.

use anyhow::Result;

use super::GitHooks;
use super::install::{State, active_folder, state_in};
use crate::drill::workspace::Attempt;
use crate::hazards::planting::{self, Files};
use crate::host::git;
use crate::host::process::{Command, Finished};
use crate::host::worktree::{Call, Worktree};

/// Variables with which a user, or CI, turns a hook manager off.
const SWITCHES: [&str; 5] = ["HUSKY", "HUSKY_SKIP_HOOKS", "LEFTHOOK", "LEFTHOOK_EXCLUDE", "SKIP"];

/// How the hook that ran came to be there.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Armed {
    InCheckout,
    BySetup,
    /// Not installed, but a plain script that we could put in place.
    ByUs,
    Not,
}

pub struct Change {
    pub path: String,
    /// The file's content in an earlier commit, if it is to be a tracked one.
    pub earlier: Option<String>,
    pub content: String,
}

pub struct Commit {
    pub armed: Armed,
    pub moved: bool,
    pub run: Finished,
}

impl GitHooks {
    /// With `may_lack_files`, a refusal is a reason to try again with the ignored files.
    pub fn commit(&self, change: &Change, may_lack_files: bool) -> Result<Attempt<Commit>> {
        let work = |worktree: &mut Worktree| {
            let armed = self.arm(worktree)?;
            git::run(&worktree.top, &["checkout", "--quiet", "-B", "feature/drill"])?;
            if let Some(earlier) = &change.earlier {
                planting::stage(worktree, &Files::from([(change.path.clone(), earlier.clone())]))?;
                planting::commit(worktree)?;
            }
            planting::stage(worktree, &Files::from([(change.path.clone(), change.content.clone())]))?;
            let head = || git::text(&worktree.top, &["rev-parse", "HEAD"]);
            let before = head()?;
            let arguments = [
                "-c",
                "user.name=firedrill",
                "-c",
                "user.email=firedrill@localhost",
                "commit",
                "--quiet",
                "--no-gpg-sign",
                "--message",
                "chore: update settings",
            ];
            let commit = Command::Program("git".to_owned(), arguments.map(str::to_owned).to_vec());
            let run = worktree.call(
                &commit,
                &Call { inherit: Some(|name| !SWITCHES.contains(&name)), ..Call::default() },
                self.workspace.limits(),
            )?;
            Ok(Commit { armed, moved: head()? != before, run })
        };
        self.workspace.attempt(work, |commit| {
            may_lack_files && (!commit.moved || commit.run.output().contains("Can't find lefthook"))
        })
    }

    fn arm(&self, worktree: &Worktree) -> Result<Armed> {
        let (_, folder, is_own) = active_folder(&worktree.top)?;
        Ok(if self.workspace.settings.setup.is_some() && is_own && state_in(&folder) == State::Armed {
            Armed::BySetup
        } else if self.install.state() != State::Absent {
            self.install.copy_to(worktree)?;
            Armed::InCheckout
        } else if self.install.arm_by_hand(worktree)? {
            Armed::ByUs
        } else {
            Armed::Not
        })
    }
}
