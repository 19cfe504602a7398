//! Carries out the drills of the git hooks, and reports what happened in each.
//!
//! An ordinary commit is made first, as a control. If the hooks refuse even that, then their
//! refusal of a fault shows nothing, and most drills are not run.
//!
//! A hazard is a named danger, such as a leaked key. Its faults are commits that the hooks must
//! refuse, and a twin is a similar but harmless commit that they must let through.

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
use super::{GitHooks, PRE_PUSH, REFUSED};
use crate::drill::workspace::Attempt;
use crate::drill::{Concern, Observed, Severity};
use crate::hazards::Hazard;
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
            Task::OrdinaryPush => self.if_installed_by_user(self.observe_ordinary_push()),
            Task::Fault(hazard) => self.observe_fault(hazard)?,
            Task::Deliveries(hazard) => self.observe_deliveries(hazard)?,
            Task::ExitStatus => self.observe_exit_status(),

            _ if !control_went_through => Observed::not_applicable(),
            Task::SloppyMessage => self.blame_non_executable_hook(self.observe_sloppy_message()?),
            Task::CheckFault(sort) => self.blame_non_executable_hook(self.observe_check(*sort)?),
            Task::Twin(_) if self.hook_origin() == HookOrigin::Firedrill => {
                Observed::not_applicable()
            }
            Task::Twin(hazard) => self.observe_twin(hazard)?,
        })
    }

    /// Reports whether the control commit went through. It makes no new commit.
    fn observe_ordinary_commit(&self) -> Observed {
        let commit = &self.controls.commit;
        if let Some(skip) = self.skip_if_refused_for_lack(commit) {
            return skip;
        }
        let observed = if commit.went_through {
            Observed::quiet("committed")
        } else {
            let ending = &commit.ending;
            Observed::fired(REFUSED, format!("the commit was refused: {ending}"))
                .detail(commit.run.output_tail())
                .headline(format!("the hook refuses an ordinary commit: {ending}"))
                .fix(diagnosis::fix_for_refused_control(commit))
                .cause(CAUSE_REFUSES_ALL)
        };
        self.if_installed_by_user(observed)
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
        let refused = Observed::fired(REFUSED, "the commit was refused").with_twin(twin);
        Ok(self.if_installed_by_user(refused))
    }

    /// Returns where the hooks in the worktree came from.
    fn hook_origin(&self) -> HookOrigin {
        self.controls.commit.hook_origin
    }

    /// Returns `observed`, or "not applicable" if we had to install the hooks ourselves. What they
    /// do then says nothing about the user's clone.
    fn if_installed_by_user(&self, observed: Observed) -> Observed {
        if self.hook_origin() == HookOrigin::Firedrill {
            Observed::not_applicable()
        } else {
            observed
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
