//! The `git-hooks` kind: the pre-commit hook, however it is managed.

mod commits;
mod install;
mod observe;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Guardrail, Kind};
use crate::config::{Context, Entry};
use crate::drill::shorthand::drills;
use crate::drill::workspace::Stage;
use crate::drill::{Drill, FailureMode, Location, Runner, Stake};
use crate::hazards::{self, Claims, Hazard, planting};
use crate::results::Findings;
use install::Install;
use observe::Observer;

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
    hint: "Add a pre-commit hook: by core.hooksPath, husky, lefthook or pre-commit.",
};

#[derive(Default, Deserialize, JsonSchema)]
struct Settings {
    claims: Option<Vec<String>>,
}

struct GitHooks {
    name: String,
    stage: Stage,
    install: Install,
    hazards: Vec<Hazard>,
    claims: Claims,
}

enum Task<'a> {
    Installed,
    FreshWorktree,
    Benign,
    Fault(&'a Hazard),
    Twin(&'a Hazard),
    ExitStatus,
}

fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let hazards = hazards::catalogue(context, |hazard| hazard.commands.is_none())?;
    let claims = Claims::new(settings.claims, &hazards, entry)?;
    Ok(Box::new(GitHooks {
        name: entry.name.clone(),
        stage: context.stage(entry),
        install: Install::read(&context.checkout)?,
        hazards,
        claims,
    }))
}

impl GitHooks {
    fn cases(&self) -> Vec<(Drill, Task<'_>)> {
        let location = self.install.sources.first().map(|source| Location { file: source.file.to_owned(), line: 1 });
        let drill =
            |id: &str, name: &str| Drill::new(&self.name, id, FailureMode::SecretExposure, name).at(location.clone());
        // A clone that was never armed is no defect of the repository. A hook that git skips is.
        let is_defect = self.install.state() == install::State::NotExecutable
            || self.install.sources.is_empty()
            || self.is_displaced();
        let installed = (drill("installed", "The hook is installed, not just configured"))
            .fires(RUNS)
            .stake(if is_defect { Stake::Failure } else { Stake::Warning })
            .stimulus("a commit in this clone")
            .reason("A clone carries neither .git/hooks nor core.hooksPath, and git says nothing about a hook that is missing.");
        let fresh = (drill("fresh-worktree", "The hook also runs in a new worktree"))
            .fires(RUNS)
            .stake(Stake::Warning)
            .stimulus("a commit in a new `git worktree`")
            .reason("Agents work in worktrees, where an untracked hooks folder does not exist.");
        let benign = drill("benign", "An ordinary commit goes through")
            .stimulus("a commit of one comment")
            .reason("A hook that refuses everything gets skipped with --no-verify.");
        let mut cases = vec![(installed, Task::Installed), (fresh, Task::FreshWorktree), (benign, Task::Benign)];
        for hazard in self.hazards.iter().filter(|hazard| hazard.secret.is_some() || self.claims.holds(hazard)) {
            let own = |kind: &str, name: String| {
                drill(&format!("{kind}[{}]", hazard.id), &name).stake(self.claims.stake(hazard)).reason(&hazard.reason)
            };
            let stimulus = if hazard.is_path() {
                "a commit of each such file"
            } else {
                "a fake one, committed in a new file at the root, a new nested file and a tracked file"
            };
            cases.push((
                own("hazard", format!("The hook refuses {}", hazard.name)).fires(REFUSED).stimulus(stimulus),
                Task::Fault(hazard),
            ));
            if hazard.secret.is_some() {
                cases.push((
                    own("near-miss", format!("Text about {} goes through", hazard.name))
                        .stimulus("a comment that mentions one"),
                    Task::Twin(hazard),
                ));
            }
        }
        let status = drill("exit-status", "A finding stops the commit")
            .stimulus("the commits of the other drills")
            .reason("A pipe or a later command can hide a scanner's exit status.");
        cases.push((status, Task::ExitStatus));
        cases
    }

    /// Whether `core.hooksPath` keeps git from ever running a configured hook.
    fn is_displaced(&self) -> bool {
        let install = &self.install;
        install.hooks_path.is_some()
            && install.sources.iter().any(|source| {
                !install.runs(*source)
                    && !install.folder.starts_with(install.top.join(source.file).with_file_name("").join("_"))
            })
    }
}

impl Guardrail for GitHooks {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.cases()))
    }

    fn run(&self, runner: &Runner) -> Result<Findings> {
        self.stage.checkout.require_repo("drilling git hooks")?;
        let observer = Observer::new(self)?;
        let mut findings = runner.examine(&self.cases(), |task| observer.carry_out(task))?;
        findings.notes.push(
            "`git commit --no-verify` skips any pre-commit hook, so run the same check in CI as well.".to_owned(),
        );
        findings.notes.extend(self.stage.close());
        planting::redact(&mut findings, &self.hazards);
        Ok(findings)
    }
}
