//! The `git-hooks` kind: the pre-commit, commit-msg and pre-push hooks, however they are managed.

mod commits;
mod delivery;
mod install;
mod messages;
mod observe;
mod plan;
mod purpose;
mod sources;

use std::collections::BTreeMap;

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
use crate::results::Recorder;
use crate::testing::checks::Sort;
use crate::testing::scripts::scripts_run_by;
use install::Install;
use observe::Observer;
use purpose::Purpose;

const REFUSED: &str = "the commit is refused";
const RUNS: &str = "git runs the hook";

pub(super) const KIND: Kind = Kind {
    name: "git-hooks",
    settings: Settings::json_schema,
    implied: |context| {
        context.config.is_none()
            && context.checkout.repo.is_some()
            && Install::read(&context.checkout).is_ok_and(|install| install.is_present())
    },
    build,
    failure_mode: FailureMode::SecretExposure,
    hint: "Add a pre-commit hook: by core.hooksPath, or by a manager such as husky, lefthook or pre-commit.",
};

#[derive(Default, Deserialize, JsonSchema)]
struct Settings {
    claims: Option<Vec<String>>,
}

struct GitHooks {
    name: String,
    workspace: Workspace,
    install: Install,
    purpose: Purpose,
    default_branch: String,
    hazards: Vec<Hazard>,
    claims: Claims,
}

enum Task<'a> {
    Installed,
    FreshWorktree,
    Benign,
    Fault(&'a Hazard),
    Twin(&'a Hazard),
    Delivered(&'a Hazard),
    BenignPush,
    Message,
    OwnSort(Sort),
    ExitStatus,
}

/// The command that installs the hooks in a fresh clone.
pub fn arm_command(checkout: &Checkout) -> Option<String> {
    Install::read(checkout)
        .ok()?
        .sources
        .into_iter()
        .next()
        .map(|source| source.arm)
}

/// The hooks that git would run in this checkout, each with a digest of what it runs.
pub fn armed(checkout: &Checkout) -> Result<BTreeMap<String, String>> {
    Ok(Install::read(checkout)?.digests())
}

fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let hazards = hazards::catalogue(context, |hazard| hazard.commands.is_none())?;
    let claims = Claims::new(settings.claims, &hazards, entry)?;
    let install = Install::read(&context.checkout)?;
    Ok(Box::new(GitHooks {
        name: entry.name.clone(),
        workspace: context.workspace(entry),
        purpose: Purpose::of(&install),
        install,
        default_branch: context
            .checkout
            .repo
            .as_ref()
            .map(|repo| repo.default_branch())
            .unwrap_or_default(),
        hazards,
        claims,
    }))
}

impl Guardrail for GitHooks {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.cases()))
    }

    fn files(&self) -> Vec<String> {
        let (
            checkout,
            Install {
                top,
                sources,
                active,
            },
        ) = (&self.workspace.checkout, &self.install);
        let mut files = Vec::from_iter(sources.iter().map(|source| top.join(&source.file)));
        for hook in sources::HOOKS {
            let commands = self.install.commands(hook);
            files.extend(
                scripts_run_by(&commands)
                    .iter()
                    .map(|script| top.join(script)),
            );
            // A folder that a manager makes is ignored, and differs from clone to clone.
            files.extend(Some(active.folder.join(hook)).filter(|_| !active.folder.ends_with("_")));
        }
        // A manifest is mostly about other things, and `armed` covers what its hooks run.
        files.retain(|file| !file.ends_with("package.json"));
        files
            .iter()
            .filter_map(|file| checkout.relative(file))
            .filter(|path| is_inner_path(path) && !path.contains("node_modules/"))
            .collect()
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        self.workspace.checkout.require_repo("drilling git hooks")?;
        let observer = Observer::new(self)?;
        recorder.carry_out(&self.cases(), |task| match &observer {
            Ok(observer) => observer.carry_out(task),
            Err(failed_setup) => Ok(Observed::clone(failed_setup)),
        })?;
        for why in observer.iter().flat_map(|observer| observer.caveats.take()) {
            recorder.caveat(&self.name, Some(FailureMode::SecretExposure), why);
        }
        recorder
            .note("`--no-verify` skips any of these hooks, so run the same check in CI as well.");
        recorder.notes(self.workspace.close());
        Ok(())
    }
}
