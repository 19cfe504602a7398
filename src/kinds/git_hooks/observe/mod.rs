//! Carries out the drills of the git hooks, and reports what happened in each.
//!
//! An ordinary commit is made first, as a control. If the hooks refuse even that, then their
//! refusal of a fault shows nothing, and most drills are not run.
//!
//! A hazard is a named danger, such as a leaked key. Its faults are commits that the hooks must
//! refuse, and a twin is a similar but harmless commit that they must let through.

mod alone;
mod controls;
mod deliveries;
mod diagnosis;
mod hook_output;
mod installed;
mod other_checks;
mod secrets;

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};

use anyhow::{Result, anyhow};

use super::change::{Change, Push};
use super::commits::{CommitOptions, CommitResult, HookOrigin};
use super::delivery::{Delivery, FileType};
use super::plan::Task;
use super::{COMMIT_MSG, GitHooks, HOOKS, PRE_PUSH, REFUSED, inventory};
use crate::drill::workspace::Attempt;
use crate::drill::{Concern, Observed, Severity};
use crate::hazards::Hazard;
use crate::results::inventory::Item;
use crate::testing::checks::CheckKind;
use controls::Controls;

// Misses that give the same cause are reported as one finding.
const CAUSE_NOT_INSTALLED: &str = "the hook is not installed";
const CAUSE_REFUSES_ALL: &str = "the hook refuses ordinary commits";

/// Carries out one guardrail's drills, and remembers what later drills need from earlier ones.
pub struct Observer<'a> {
    hooks: &'a GitHooks,
    controls: Controls,
    /// The first finding that a hook printed about a secret that it then let through.
    ignored_finding: OnceCell<String>,
    /// The ids of the hazards whose plain faults were all refused.
    stopped_hazards: RefCell<HashSet<String>>,
    /// Faults that the hooks refused, each with the sort of check that it is for.
    refused_faults: RefCell<Vec<(CheckKind, Change)>>,
    /// For each delivery (a way to commit a secret) whose twin has been tried, whether that went
    /// through.
    twin_results: RefCell<HashMap<Delivery, bool>>,
    /// Why Secret Exposure is not proven even if its drills pass.
    caveats: RefCell<Vec<String>>,
}

impl<'a> Observer<'a> {
    /// Makes the control commits. The inner error is a failure of the `setup` command.
    pub fn new(hooks: &'a GitHooks) -> Result<Attempt<Self>> {
        Ok(Controls::run(hooks)?.map(|controls| Self {
            hooks,
            controls,
            ignored_finding: OnceCell::new(),
            stopped_hazards: RefCell::default(),
            refused_faults: RefCell::default(),
            twin_results: RefCell::default(),
            caveats: RefCell::default(),
        }))
    }

    /// Returns the reasons why Secret Exposure is not proven even if its drills passed.
    pub fn into_caveats(self) -> Vec<String> {
        self.caveats.into_inner()
    }

    /// Carries out one drill, and returns what was observed. Most drills do not apply if there are
    /// no hooks, or if the hooks refused the control.
    pub fn carry_out(&self, task: &Task) -> Result<Observed> {
        let has_no_hooks = self.hook_origin() == HookOrigin::Nowhere;
        let control_went_through = self.controls.commit.went_through;
        Ok(match task {
            Task::Installed => self.observe_installed().cause(CAUSE_NOT_INSTALLED),
            Task::Fault(_) if has_no_hooks => self.skip_as_not_installed("no commit was tried"),
            _ if has_no_hooks => Observed::not_applicable(),

            Task::FreshWorktree => self.observe_fresh_worktree(),
            Task::OrdinaryCommit => self.observe_ordinary_commit(),
            Task::OrdinaryPush => self.observe_ordinary_push(),
            Task::Fault(hazard) => self.observe_fault(hazard)?,
            Task::Deliveries(hazard) => self.observe_deliveries(hazard)?,
            Task::ExitStatus => self.observe_exit_status(),

            _ if !control_went_through => Observed::not_applicable(),
            Task::SloppyMessage => self.blame_non_executable_hook(self.observe_sloppy_message()?),
            Task::CheckFault(sort) => self.blame_non_executable_hook(self.observe_check(*sort)?),
            Task::TestsTwin => self.observe_tests_twin(),
            Task::Alone(hook, sort) => self.observe_alone(hook, *sort)?,
            Task::Twin(hazard) => self.observe_twin(hazard)?,
        })
    }

    /// Reports whether the control commit went through. It makes no new commit.
    fn observe_ordinary_commit(&self) -> Observed {
        let commit = &self.controls.commit;
        if let Some(skip) = self.skip_if_refused_for_lack(commit) {
            return skip;
        }
        if commit.went_through {
            Observed::quiet("committed")
        } else {
            let ending = &commit.ending;
            Observed::fired(REFUSED, format!("the commit was refused: {ending}"))
                .detail(commit.run.output_tail())
                .headline(format!("the hook refuses an ordinary commit: {ending}"))
                .fix(diagnosis::fix_for_refused_control(commit))
                .cause(CAUSE_REFUSES_ALL)
        }
    }

    /// Reports whether the control push went through. It makes no new push.
    fn observe_ordinary_push(&self) -> Observed {
        let Some(push) = &self.controls.push else {
            return match self.program_missing_for(PRE_PUSH) {
                Some(lack) => diagnosis::skip_for_lack(&lack, &self.controls.commit),
                None => Observed::not_applicable(),
            };
        };
        if push.went_through {
            return Observed::quiet("pushed");
        }
        if let Some(skip) = self.skip_if_refused_for_lack(push) {
            return skip;
        }
        let actual = format!(
            "pre-push refuses an ordinary push, so only commits were drilled: {}",
            push.ending
        );
        Observed::fired(REFUSED, actual)
            .detail(push.run.output_tail())
            .concern(Concern::Broken)
            .severity(Severity::Warning)
            .fix(diagnosis::fix_for_refused_control(push))
    }

    /// Commits a hazard's faults, unless the control shows that any commit would be refused.
    fn observe_fault(&self, hazard: &Hazard) -> Result<Observed> {
        let control = &self.controls.commit;
        if control.went_through {
            return self.commit_faults(hazard);
        }
        if let Some(skip) = self.skip_if_refused_for_lack(control) {
            return Ok(skip);
        }
        // The control stands in as the twin, so that the refusal is not credited as a catch.
        let twin = Observed::fired(REFUSED, "an ordinary commit is refused too")
            .fix("Make the hook accept an ordinary change.")
            .concern(Concern::Broken)
            .cause(CAUSE_REFUSES_ALL);
        Ok(Observed::fired(REFUSED, "the commit was refused").with_twin(twin))
    }

    /// Returns where the hooks in the worktree came from.
    fn hook_origin(&self) -> HookOrigin {
        self.controls.commit.hook_origin
    }

    /// Returns what became of each hook. One was exercised if git ran it for an ordinary commit or push.
    pub fn account_for_hooks(&self) -> Vec<Item> {
        let installation = &self.hooks.installation;
        let mut items = inventory::hooks_of(installation, &self.hooks.workspace.checkout);
        items.retain(|(hook, _)| HOOKS.contains(hook));
        items
            .into_iter()
            .map(|(hook, item)| match self.why_not_run(hook, &item.path) {
                Some(reason) => item.not_exercised(reason),
                None => item.exercised(),
            })
            .collect()
    }

    /// Returns why git never ran the hook that the file at `path` describes, if it did not.
    fn why_not_run(&self, hook: &str, path: &str) -> Option<&'static str> {
        let installation = &self.hooks.installation;
        let source = installation
            .sources_of(hook)
            .find(|source| source.file.ends_with(path));
        let first_manager = installation.sources.first().map(|source| source.manager);
        let is_installed = match self.hook_origin() {
            HookOrigin::Nowhere => false,
            HookOrigin::Checkout => source.is_none_or(|source| installation.runs(source)),
            HookOrigin::Firedrill => {
                source.is_none_or(|source| Some(source.manager) == first_manager)
            }
            HookOrigin::NotExecutable(skipped) => skipped != hook,
            HookOrigin::Setup => true,
        };
        if !is_installed {
            Some("it is not installed, and firedrill could not install it")
        } else if !self.controls.commit.went_through {
            Some("the hooks refuse an ordinary commit here")
        } else if hook == PRE_PUSH
            && self.hooks.purpose.has_push_hook
            && !self.controls.options.pushes
        {
            Some("an ordinary push does not go through here")
        } else if hook == COMMIT_MSG && self.controls.options.skips_message_hook {
            Some("it accepts no message that firedrill knows")
        } else {
            None
        }
    }

    /// If git skips a hook that is not executable, names that as the cause of any miss.
    fn blame_non_executable_hook(&self, observed: Observed) -> Observed {
        if self.hooks.installation.active.has_non_executable() {
            observed.cause(CAUSE_NOT_INSTALLED)
        } else {
            observed
        }
    }

    /// Returns the type of file that the drills write their text to.
    fn file_type(&self) -> &FileType {
        &self.controls.file_type
    }

    /// Commits a change in the same way as the controls.
    fn commit(&self, change: &Change) -> Result<CommitResult> {
        self.commit_with(change, &self.controls.options)
    }

    /// Commits a change with these options. A failure of the `setup` command is an error here.
    fn commit_with(&self, change: &Change, options: &CommitOptions) -> Result<CommitResult> {
        self.hooks.commit(change, options)?.map_err(|failed_setup| {
            // This reads "the copy of the project is broken: the setup command failed: …".
            anyhow!("the copy of the project is {}", failed_setup.actual)
        })
    }

    /// Commits a fault's twin. If the fault was refused at the commit, the twin is not pushed
    /// either, so that only the same hooks judge it.
    fn commit_twin(&self, twin: Change, fault: &CommitResult) -> Result<CommitResult> {
        if fault.went_through || fault.was_stopped_by(PRE_PUSH) {
            self.commit(&twin)
        } else {
            self.commit(&twin.with_push(Push::Never))
        }
    }
}
