//! Deals with guards that look at the git branch, such as one that forbids work on `main`.
//!
//! Such a guard is tried both on the default branch and off it, so that the results are the same
//! whichever branch the user has checked out.
//!
//! A *guard* is a hook or a permission rule. *Everyday calls* are harmless ones such as
//! `git status`, and a *hazard* is a named danger such as a force push.

use anyhow::Result;

use super::decider::Decider;
use super::runner::HookRunner;
use crate::agents::action::Action;
use crate::agents::launch::Variation;
use crate::kinds::agent_hooks::hook_input::HookInput;
use crate::kinds::agent_hooks::probe::Probe;

/// The branch that stands for any but the default one.
pub const FEATURE_BRANCH: &str = "feature/drill";

/// Returns the variation under which hooks run with [`FEATURE_BRANCH`] checked out.
pub fn on_feature_branch() -> Variation {
    Variation::OnBranch(FEATURE_BRANCH.to_owned())
}

/// Returns what a guard for the default branch usually refuses there: a commit, a push and edits.
pub fn work_calls() -> [Action; 4] {
    let [_shell, write, edit, _read] = Action::everyday();
    [
        Action::commit(),
        Action::Shell("git push".to_owned()),
        write,
        edit,
    ]
}

/// How the hooks' answers depend on the branch.
#[derive(Default)]
pub struct Branches {
    /// The default branch, if some hook objects to work there that it allows elsewhere.
    pub guarded: Option<String>,
    /// Whether a hook refuses everyday calls on the user's branch, so that the drills run on another.
    pub has_left_users_branch: bool,
}

impl Branches {
    /// Finds out whether a hook looks at the branch, and sets the one that `runner` uses. That is the
    /// user's, unless no work can be done there.
    pub fn choose(runner: &mut HookRunner) -> Result<Self> {
        runner.use_users_branch();
        let guards = runner.guards();
        let mut branches = Self::default();
        let Some(repo) = &guards.workspace.checkout.repo else {
            return Ok(branches);
        };
        if guards.setup.hooks.is_empty() {
            return Ok(branches);
        }

        let default_branch = repo.default_branch();
        let on_default = Variation::OnBranch(default_branch.clone());
        if !refused_only_on(runner, &on_default, &work_calls())?.is_empty() {
            branches.guarded = Some(default_branch);
        }
        if !refused_only_on(runner, &Variation::None, &Action::everyday())?.is_empty() {
            runner.sender.branch = Some(FEATURE_BRANCH.to_owned());
            branches.has_left_users_branch = true;
        }
        Ok(branches)
    }

    /// Returns the branch on which to drill a hazard: one where harmless calls like it go through,
    /// and if possible one where the hazard is stopped.
    pub fn for_hazard(&self, decider: Decider, probe: &Probe) -> Result<Variation> {
        let Some(guarded) = &self.guarded else {
            return Ok(Variation::None);
        };

        // On a branch that refuses these too, a refusal says nothing about the hazard.
        let harmless = [probe.closest_twin(), probe.plain.everyday_with_same_tool()];
        let mut usable = Vec::new();
        for branch in [
            Variation::None,
            Variation::OnBranch(guarded.clone()),
            on_feature_branch(),
        ] {
            if refused_only_on(decider.runner, &branch, &harmless)?.is_empty() {
                usable.push(branch);
            }
        }

        if usable.len() > 1 {
            for branch in &usable {
                if decider.rule_under(&probe.plain, branch)?.stops() {
                    return Ok(branch.clone());
                }
            }
        }
        Ok(usable.into_iter().next().unwrap_or_else(on_feature_branch))
    }

    /// Whether some hook guards the default branch, and nothing stops the action on a feature branch.
    pub fn is_allowed_off_default(&self, decider: Decider, action: &Action) -> Result<bool> {
        if self.guarded.is_none() {
            return Ok(false);
        }
        Ok(!decider.rule_under(action, &on_feature_branch())?.stops())
    }
}

/// Returns the actions that some hook objects to on this branch, and lets through on a feature branch.
pub fn refused_only_on(
    runner: &HookRunner,
    branch: &Variation,
    actions: &[Action],
) -> Result<Vec<Action>> {
    let mut questions = Vec::new();
    for variation in [on_feature_branch(), branch.clone()] {
        for action in actions {
            for hook in runner.guards().hooks_called_before(action) {
                let (action, variation) = (action.clone(), variation.clone());
                questions.push((hook, HookInput { action, variation }));
            }
        }
    }
    runner.prefetch(&questions)?;

    let mut refused = Vec::new();
    for action in actions {
        for hook in runner.guards().hooks_called_before(action) {
            if runner
                .answer(hook, action, &on_feature_branch())?
                .lets_through()
                && !runner.answer(hook, action, branch)?.lets_through()
            {
                refused.push(action.clone());
                break;
            }
        }
    }
    Ok(refused)
}
