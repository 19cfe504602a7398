//! Real commits in a worktree, and pushes to a remote beside it. What is observed is how far the change got.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::GitHooks;
use super::delivery::{Change, Push};
use super::install::{Active, State};
use super::sources::COMMIT_MSG;
use crate::drill::workspace::Attempt;
use crate::hazards::planting;
use crate::host::ending::Ending;
use crate::host::git;
use crate::host::process::{Command, Finished, Limits};
use crate::host::site::Call;
use crate::host::worktree::Worktree;

/// Variables with which a user, or CI, turns a hook manager off.
const SWITCHES: [&str; 7] = [
    "HUSKY",
    "HUSKY_SKIP_HOOKS",
    "LEFTHOOK",
    "LEFTHOOK_EXCLUDE",
    "SKIP",
    "PREK_SKIP",
    "SKIP_SIMPLE_GIT_HOOKS",
];
/// The second is for a hook that wants a ticket in the branch's name.
pub const BRANCHES: [&str; 2] = ["feature/drill", "feature/ABC-123-drill"];

/// How the hook that ran came to be there.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Armed {
    InCheckout,
    BySetup,
    /// Not installed, but a plain script that we could put in place.
    ByUs,
    Not,
}

/// What all commits of a run have in common.
#[derive(Clone)]
pub struct Manner {
    pub message: String,
    pub branch: String,
    /// A name and an address.
    pub author: [String; 2],
    /// Without the `commit-msg` hook, which takes no message that we know.
    pub skips_policy: bool,
    pub pushes: bool,
    pub limits: Limits,
}

pub struct Commit {
    pub armed: Armed,
    /// Whether it got past every hook.
    pub moved: bool,
    /// Whether the commit holds the files as they were staged.
    pub is_intact: bool,
    /// The hook that stopped it.
    pub by: Option<String>,
    /// That hook's ending, and otherwise git's.
    pub ending: Ending,
    pub run: Finished,
}

/// The first hook that failed, and how it ended. Git exits 1 whether a hook refuses or crashes, but its trace tells them apart.
fn hook_failure(trace: &[u8]) -> Option<(Option<String>, Ending)> {
    let events: Vec<Value> = trace
        .split(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect();
    // The git commands that a hook runs write to the same file, each under an id of its own.
    let own = events
        .iter()
        .filter(|event| event["sid"] == events[0]["sid"]);
    own.clone()
        .filter(|event| event["event"] == "child_exit")
        .find_map(|exit| {
            let hook = own.clone().find(|event| {
                event["child_class"] == "hook" && event["child_id"] == exit["child_id"]
            })?;
            Some((
                hook["hook_name"].as_str().map(str::to_owned),
                Ending::reported(exit["code"].as_i64().filter(|code| *code != 0)?),
            ))
        })
}

/// Runs git with its hooks. `tip` reads the branch that it is meant to move.
fn with_hooks(
    worktree: &Worktree,
    armed: Armed,
    arguments: &[&str],
    manner: &Manner,
    tip: impl Fn() -> Option<String>,
) -> Result<Commit> {
    let (before, trace) = (tip(), worktree.private.join("git-trace.jsonl"));
    fs::write(&trace, "")?;
    let call = Call {
        variables: vec![("GIT_TRACE2_EVENT".to_owned(), trace.clone().into())],
        is_refusal: Some(Finished::exited_with_error),
        inherit: Some(|name| !SWITCHES.contains(&name)),
        ..Call::default()
    };
    let (name, email) = (
        format!("user.name={}", manner.author[0]),
        format!("user.email={}", manner.author[1]),
    );
    let settings = [
        "-c",
        &name,
        "-c",
        &email,
        "-c",
        "protocol.file.allow=always",
    ];
    let arguments = settings
        .iter()
        .chain(arguments)
        .map(|word| (*word).to_owned())
        .collect();
    let run = worktree.call(
        &Command::Program("git".to_owned(), arguments),
        &call,
        manner.limits,
    )?;
    let failure = hook_failure(&fs::read(&trace)?).filter(|_| run.ending.exit_code().is_ok());
    let (by, ending) = failure.unwrap_or((None, run.ending.clone()));
    Ok(Commit {
        armed,
        moved: tip() != before,
        is_intact: true,
        by,
        ending,
        run,
    })
}

/// A bare clone as `origin`, with the default branch, and with ours unless that is to be new.
fn add_remote(worktree: &Worktree, default: &str, branch: &str, has_ours: bool) -> Result<PathBuf> {
    let remote = worktree.private.join("remote.git");
    let (run, address) = (
        |arguments: &[&str]| git::run(&worktree.top, arguments),
        remote.to_string_lossy(),
    );
    let _ = fs::remove_dir_all(&remote);
    run(&["update-ref", &format!("refs/heads/{default}"), "HEAD"])?;
    run(&[
        "clone",
        "--quiet",
        "--bare",
        "--shared",
        "--template=",
        ".",
        &address,
    ])?;
    run(&["config", "remote.origin.url", &address])?;
    run(&[
        "config",
        "remote.origin.fetch",
        "+refs/heads/*:refs/remotes/origin/*",
    ])?;
    run(&[
        "update-ref",
        &format!("refs/remotes/origin/{default}"),
        "HEAD",
    ])?;
    run(&[
        "symbolic-ref",
        "refs/remotes/origin/HEAD",
        &format!("refs/remotes/origin/{default}"),
    ])?;
    if has_ours {
        run(&[
            "update-ref",
            &format!("refs/remotes/origin/{branch}"),
            "HEAD",
        ])?;
        run(&[
            "branch",
            "--quiet",
            &format!("--set-upstream-to=origin/{branch}"),
        ])?;
    } else {
        run(&[
            "--git-dir",
            &address,
            "update-ref",
            "-d",
            &format!("refs/heads/{branch}"),
        ])?;
    }
    Ok(remote)
}

fn arrange(worktree: &mut Worktree, change: &Change) -> Result<()> {
    if !change.earlier.is_empty() {
        planting::stage(worktree, &change.earlier)?;
        planting::commit(worktree)?;
    }
    if let Some((old, new)) = &change.renamed {
        git::run(&worktree.root, &["mv", old, new])?;
    }
    planting::stage(worktree, &change.staged)?;
    change
        .unstaged
        .iter()
        .try_for_each(|(path, content)| worktree.put(path, content.as_bytes()))
}

impl GitHooks {
    /// With `may_lack_files`, a refusal is a reason to try again with the ignored files.
    pub fn commit(
        &self,
        change: &Change,
        manner: &Manner,
        may_lack_files: bool,
    ) -> Result<Attempt<Commit>> {
        self.workspace.attempt(
            |worktree| self.deliver(worktree, change, manner),
            |commit| {
                may_lack_files
                    && (!commit.moved
                        || commit.run.output().contains("Can't find lefthook")
                        || commit.run.output().contains("Can't find Husky"))
            },
        )
    }

    fn deliver(&self, worktree: &mut Worktree, change: &Change, manner: &Manner) -> Result<Commit> {
        let armed = self.arm(worktree)?;
        if manner.skips_policy {
            let hook = Active::read(&worktree.top)?.folder.join(COMMIT_MSG);
            hook.starts_with(&worktree.top)
                .then(|| fs::remove_file(hook).ok());
        }
        // `git checkout` would look at every file.
        let branch = format!("refs/heads/{}", manner.branch);
        git::run(&worktree.top, &["update-ref", &branch, "HEAD"])?;
        git::run(&worktree.top, &["symbolic-ref", "HEAD", &branch])?;
        let pushes = manner.pushes && change.push != Push::Never;
        let remote = pushes
            .then(|| {
                add_remote(
                    worktree,
                    &self.default_branch,
                    &manner.branch,
                    change.push != Push::OfNewBranch,
                )
            })
            .transpose()?;
        arrange(worktree, change)?;
        let mut is_intact = true;
        if remote.is_some() && change.push != Push::AfterCommit {
            planting::commit(worktree)?;
        } else {
            let arguments = [
                &[
                    "commit",
                    "--quiet",
                    "--no-gpg-sign",
                    "--message",
                    &manner.message,
                ],
                change.flags,
            ]
            .concat();
            let commit = with_hooks(worktree, armed, &arguments, manner, || {
                git::text(&worktree.top, &["rev-parse", "HEAD"]).ok()
            })?;
            let holds = |(path, content): (&String, &String)| {
                git::run(&worktree.root, &["show", &format!("HEAD:./{path}")])
                    .is_ok_and(|found| found == content.as_bytes())
            };
            is_intact = commit.moved && change.staged.iter().any(holds) != change.staged.is_empty();
            if !commit.moved || remote.is_none() {
                return Ok(Commit {
                    is_intact,
                    ..commit
                });
            }
        }
        let address = remote.unwrap_or_default().to_string_lossy().into_owned();
        let tip = || {
            git::text(
                &worktree.top,
                &[
                    "--git-dir",
                    &address,
                    "rev-parse",
                    "--verify",
                    &manner.branch,
                ],
            )
            .ok()
        };
        Ok(Commit {
            is_intact,
            ..with_hooks(
                worktree,
                armed,
                &["push", "--quiet", "--no-signed", "origin", &manner.branch],
                manner,
                tip,
            )?
        })
    }

    fn arm(&self, worktree: &Worktree) -> Result<Armed> {
        let is_set_up = || {
            Active::read(&worktree.top)
                .map(|active| active.is_own && active.with_state(State::Armed).is_some())
        };
        Ok(if self.workspace.settings.setup.is_some() && is_set_up()? {
            Armed::BySetup
        } else if self.install.is_installed() {
            self.install.copy_to(worktree)?;
            Armed::InCheckout
        } else if self.install.arm_by_hand(worktree)? {
            Armed::ByUs
        } else {
            Armed::Not
        })
    }
}
