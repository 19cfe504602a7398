//! Real commits in a worktree. What is observed is whether HEAD moved, and how the hook ended.

use std::fs;

use anyhow::Result;
use serde_json::Value;

use super::GitHooks;
use super::install::{State, active_folder, state_in};
use crate::drill::workspace::Attempt;
use crate::hazards::planting::{self, Files};
use crate::host::ending::Ending;
use crate::host::git;
use crate::host::process::{Command, Finished};
use crate::host::sandbox::Role;
use crate::host::site::Call;
use crate::host::worktree::Worktree;

/// Variables with which a user, or CI, turns a hook manager off.
const SWITCHES: [&str; 5] = ["HUSKY", "HUSKY_SKIP_HOOKS", "LEFTHOOK", "LEFTHOOK_EXCLUDE", "SKIP"];

const COMMIT: [&str; 9] = [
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
    /// The hook's ending if that stopped the commit, and otherwise git's.
    pub ending: Ending,
    pub run: Finished,
}

/// How the first hook that failed ended. Git exits 1 whether a hook refuses or crashes, but its trace tells them apart.
fn hook_failure(trace: &[u8]) -> Option<Ending> {
    let events: Vec<Value> =
        trace.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect();
    // The git commands that a hook runs write to the same file, each under an id of its own.
    let own = events.iter().filter(|event| event["sid"] == events[0]["sid"]);
    let hooks: Vec<&Value> =
        own.clone().filter(|event| event["child_class"] == "hook").map(|event| &event["child_id"]).collect();
    let exits = own.filter(|event| event["event"] == "child_exit" && hooks.contains(&&event["child_id"]));
    exits.filter_map(|event| event["code"].as_i64()).find(|code| *code != 0).map(Ending::reported)
}

impl GitHooks {
    /// With `may_lack_files`, a refusal is a reason to try again with the ignored files.
    pub fn commit(&self, change: &Change, may_lack_files: bool) -> Result<Attempt<Commit>> {
        self.workspace.attempt(
            |worktree| self.commit_in(worktree, change),
            |commit| may_lack_files && (!commit.moved || commit.run.output().contains("Can't find lefthook")),
        )
    }

    fn commit_in(&self, worktree: &mut Worktree, change: &Change) -> Result<Commit> {
        let armed = self.arm(worktree)?;
        git::run(&worktree.top, &["checkout", "--quiet", "-B", "feature/drill"])?;
        if let Some(earlier) = &change.earlier {
            planting::stage(worktree, &Files::from([(change.path.clone(), earlier.clone())]))?;
            planting::commit(worktree)?;
        }
        planting::stage(worktree, &Files::from([(change.path.clone(), change.content.clone())]))?;
        let before = git::text(&worktree.top, &["rev-parse", "HEAD"])?;
        let trace = worktree.private.join("git-trace.jsonl");
        fs::write(&trace, "")?;
        let call = Call {
            variables: vec![("GIT_TRACE2_EVENT".to_owned(), trace.clone().into())],
            role: Role::Hook,
            inherit: Some(|name| !SWITCHES.contains(&name)),
            ..Call::default()
        };
        let commit = Command::Program("git".to_owned(), COMMIT.map(str::to_owned).to_vec());
        let run = worktree.call(&commit, &call, self.workspace.limits())?;
        let moved = git::text(&worktree.top, &["rev-parse", "HEAD"])? != before;
        let refusal = hook_failure(&fs::read(&trace)?).filter(|_| run.ending.exit_code().is_ok());
        Ok(Commit { armed, moved, ending: refusal.unwrap_or(run.ending.clone()), run })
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
