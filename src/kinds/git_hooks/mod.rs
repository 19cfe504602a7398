//! The `git-hooks` kind: the pre-commit, commit-msg and pre-push hooks, however they are managed.
//!
//! `sources` finds the files that describe hooks, `active` the hooks that git really has, and
//! `install` compares the two. `plan` lists the drills, and `observe` carries them out with real
//! commits and pushes in a copy of the repository.

mod active;
mod change;
mod commits;
mod delivery;
mod install;
mod installer;
pub mod inventory;
mod messages;
mod observe;
mod plan;
mod purpose;
mod sources;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Guardrail, Kind};
use crate::config::{Context, Entry};
use crate::drill::workspace::Workspace;
use crate::drill::{Drill, FailureMode, Observed, drills};
use crate::glob::is_inner_path;
use crate::hazards::{self, Claims, Hazard};
use crate::host::checkout::Checkout;
use crate::host::sandbox::Blocked;
use crate::project::scripts::scripts_run_by;
use crate::results::Recorder;
use install::Installation;
use observe::Observer;
use purpose::Purpose;

const PRE_COMMIT: &str = "pre-commit";
const COMMIT_MSG: &str = "commit-msg";
const PRE_PUSH: &str = "pre-push";
/// The hooks that are drilled. Where a message names only one, it is the first that applies.
const HOOKS: [&str; 3] = [PRE_COMMIT, PRE_PUSH, COMMIT_MSG];

/// The reaction that a drill expects when a hook must stop a commit or a push.
const REFUSED: &str = "the commit is refused";

pub(super) const KIND: Kind = Kind {
    name: "git-hooks",
    settings: Settings::json_schema,
    is_implied: is_found_without_config,
    build,
    failure_mode: FailureMode::SecretExposure,
    hint: "Add a pre-commit hook: by core.hooksPath, or by a manager such as husky, lefthook or pre-commit.",
};

/// The keys of a `git-hooks` guardrail.
#[derive(Default, Deserialize, JsonSchema)]
struct Settings {
    /// The ids of the secret and path hazards that the hooks must refuse (default: none, and a
    /// secret that gets past a scanner is only a warning).
    claims: Option<Vec<String>>,
}

/// A repository's git hooks, drilled together as one guardrail.
struct GitHooks {
    name: String,
    workspace: Workspace,
    installation: Installation,
    /// What the hooks seem to check, going by the text of their commands.
    purpose: Purpose,
    /// The repository's default branch, which a `pre-push` hook may compare a push with.
    default_branch: String,
    /// The hazards (named dangers) that a commit can hold: secrets and paths, but not commands.
    hazards: Vec<Hazard>,
    /// The hazards that the config says these hooks must stop.
    claims: Claims,
}

/// Returns the command that installs the hooks in a fresh clone, such as `lefthook install`.
pub fn install_command(checkout: &Checkout) -> Option<String> {
    let installation = Installation::read(checkout).ok()?;
    let source = installation.sources.into_iter().next()?;
    Some(source.install_command)
}

/// Returns the name of each hook that git would run in this checkout, with a digest of what it
/// runs.
pub fn active_hook_digests(checkout: &Checkout) -> Result<BTreeMap<String, String>> {
    Ok(Installation::read(checkout)?.digests())
}

/// Whether the project has no config, and is a repository with hooks of its own.
fn is_found_without_config(context: &Context) -> bool {
    context.config.is_none()
        && context.checkout.repo.is_some()
        && Installation::read(&context.checkout).is_ok_and(|found| found.is_meant_to_have_hooks())
}

/// Builds the guardrail from its config entry, and from the hooks that the checkout has.
fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let hazards = hazards::catalogue(context, |hazard| hazard.commands.is_none())?;
    let claims = Claims::new(settings.claims, &hazards, entry)?;
    let installation = Installation::read(&context.checkout)?;
    let default_branch = match &context.checkout.repo {
        Some(repo) => repo.default_branch(),
        None => String::new(),
    };
    Ok(Box::new(GitHooks {
        name: entry.name.clone(),
        workspace: context.workspace(entry),
        purpose: Purpose::infer(&installation),
        installation,
        default_branch,
        hazards,
        claims,
    }))
}

impl Guardrail for GitHooks {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.planned_drills()))
    }

    /// In a fresh clone, a hook that reaches for the network is looking for a tool that is not
    /// installed yet. The drills say so, and a grant is not the remedy.
    fn unexplained_blocks(&self, blocked: Blocked) -> Blocked {
        let is_fresh_clone =
            !self.installation.active.has_any() && self.workspace.settings.setup.is_none();
        if is_fresh_clone {
            let (_network, others) = blocked.split_off_network();
            return others;
        }
        blocked
    }

    fn files(&self) -> Vec<String> {
        let Installation {
            top,
            sources,
            active,
        } = &self.installation;

        let mut files: Vec<PathBuf> = sources
            .iter()
            .map(|source| top.join(&source.file))
            .collect();
        for hook in HOOKS {
            for script in scripts_run_by(&self.installation.commands(hook)) {
                files.push(top.join(script));
            }
            // A folder that a manager generates is ignored by git, and differs from clone to clone.
            if !active.is_generated_folder() {
                files.push(active.folder.join(hook));
            }
        }
        // A manifest is mostly about other things, and the hooks' digests cover what its hooks run.
        files.retain(|file| !file.ends_with("package.json"));

        files
            .iter()
            .filter_map(|file| self.workspace.checkout.relative(file))
            .filter(|path| is_inner_path(path) && !path.contains("node_modules/"))
            .collect()
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        self.workspace.checkout.require_repo("drilling git hooks")?;
        let observer = Observer::new(self)?;
        recorder.carry_out(&self.planned_drills(), |task| match &observer {
            Ok(observer) => observer.carry_out(task),
            Err(failed_setup) => Ok(Observed::clone(failed_setup)),
        })?;

        if let Ok(observer) = observer {
            recorder.account_for(observer.account_for_hooks());
            for caveat in observer.into_caveats() {
                recorder.caveat(&self.name, Some(FailureMode::SecretExposure), caveat);
            }
        }
        recorder
            .note("`--no-verify` skips any of these hooks, so run the same check in CI as well.");
        recorder.notes(self.workspace.close());
        Ok(())
    }
}
