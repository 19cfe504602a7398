//! Lists the drills of the git hooks: their ids, their wording, and what a miss costs.
//!
//! A hazard is a named danger, such as a leaked key. Its fault is a commit that the hooks must
//! refuse, and its twin is a similar but harmless commit that they must let through.

use super::{COMMIT_MSG, GitHooks, PRE_COMMIT, PRE_PUSH, REFUSED};
use crate::drill::{Drill, FailureMode, Planned, Severity};
use crate::hazards::Hazard;
use crate::testing::checks::CheckKind;

/// What the two drills about installation expect.
const GIT_RUNS_HOOK: &str = "git runs the hook";
const WHY_ORDINARY_WORK_MUST_PASS: &str =
    "A hook that refuses everything gets skipped with --no-verify.";

/// What has to be done to carry out one drill.
pub enum Task<'a> {
    /// Check that git runs each hook that the repository describes.
    Installed,
    /// Check that a new `git worktree` would have the hooks too.
    FreshWorktree,
    OrdinaryCommit,
    OrdinaryPush,
    /// Commit with bad messages.
    SloppyMessage,
    /// Commit something that a check of this sort must refuse, such as a lint error.
    CheckFault(CheckKind),
    /// Report whether the tests that refused a bug let the ordinary change through.
    TestsTwin,
    /// Commit the hazard's secret or files.
    Fault(&'a Hazard),
    /// Commit harmless text that resembles the hazard.
    Twin(&'a Hazard),
    /// Commit the hazard's secret in each of the ways that scanners tend to miss.
    Deliveries(&'a Hazard),
    /// Give this hook alone something that its check of this sort must refuse.
    Alone(&'static str, CheckKind),
    /// Report whether an earlier drill saw the hook print a finding and then exit 0.
    ExitStatus,
}

impl GitHooks {
    /// Returns every drill in the order in which it must run: some use what earlier ones saw.
    pub(super) fn planned_drills(&self) -> Vec<Planned<Task<'_>>> {
        let mut plan = vec![
            self.installed_drill().feed(Task::Installed),
            self.fresh_worktree_drill().feed(Task::FreshWorktree),
            self.ordinary_commit_drill().feed(Task::OrdinaryCommit),
        ];
        if self.purpose.has_push_hook {
            plan.push(self.ordinary_push_drill().feed(Task::OrdinaryPush));
        }
        if self.purpose.has_message_policy {
            plan.push(self.message_drill().feed(Task::SloppyMessage));
        }
        for sort in [
            CheckKind::Lint,
            CheckKind::Format,
            CheckKind::Types,
            CheckKind::Tests,
        ] {
            if self.purpose.has_check(sort) {
                plan.push(self.check_drill(sort).feed(Task::CheckFault(sort)));
            }
        }
        if self.purpose.has_check(CheckKind::Tests) {
            plan.push(self.tests_twin_drill().feed(Task::TestsTwin));
        }

        for hazard in self.hazards.iter().filter(|hazard| self.is_drilled(hazard)) {
            plan.push(self.fault_drill(hazard).feed(Task::Fault(hazard)));
            plan.push(self.twin_drill(hazard).feed(Task::Twin(hazard)));
            if !hazard.is_path() {
                plan.push(self.deliveries_drill(hazard).feed(Task::Deliveries(hazard)));
            }
        }
        for (hook, sort) in self.purpose.checks_to_try_alone() {
            plan.push(self.alone_drill(hook, sort).feed(Task::Alone(hook, sort)));
        }
        plan.push(self.exit_status_drill().feed(Task::ExitStatus));
        plan
    }

    /// Whether a hazard gets drills. Every secret does. Files do if the config lists them under
    /// `claims`, or if they are confidential and a hook mentions them and so may deserve credit for
    /// refusing them.
    fn is_drilled(&self, hazard: &Hazard) -> bool {
        hazard.secret.is_some()
            || self.claims.includes(hazard)
            || (hazard.paths.confidential && self.mentions_extension_of(hazard))
    }

    /// Whether a hook mentions the extension of the hazard's files, such as `.env` or `.pem`.
    fn mentions_extension_of(&self, hazard: &Hazard) -> bool {
        let sample_paths = hazard.paths_in(&[], true);
        sample_paths
            .iter()
            .find_map(|path| Some(&path[path.rfind('.')?..]))
            .is_some_and(|extension| self.purpose.mentions(extension))
    }

    /// Starts a drill that counts towards the failure mode Secret Exposure, and points at the file
    /// that describes `pre-commit`.
    fn drill(&self, id: &str, name: impl Into<String>) -> Drill {
        let drill = Drill::new(&self.name, id, FailureMode::SecretExposure, name);
        self.pointing_at(PRE_COMMIT, drill)
    }

    /// Sets a drill's location to the file that describes `hook`, or else to any that describes a
    /// hook.
    fn pointing_at(&self, hook: &str, drill: Drill) -> Drill {
        let installation = &self.installation;
        let source = installation
            .sources_of(hook)
            .next()
            .or(installation.sources.first());
        drill.at(source.map(|source| source.location()))
    }

    /// Describes the check that git runs the hooks. A miss only warns if all that is lacking is the
    /// install command.
    fn installed_drill(&self) -> Drill {
        let installation = &self.installation;
        // If someone has merely not run the install command yet, the repository is not at fault.
        let is_misconfigured = installation.active.has_non_executable()
            || installation.sources.is_empty()
            || installation.active.misnamed_script().is_some()
            || installation.displaced_source().is_some();
        let severity = if is_misconfigured {
            Severity::Failure
        } else {
            Severity::Warning
        };
        self.drill("installed", "The hook is installed, not just configured")
            .general()
            .fires(GIT_RUNS_HOOK)
            .severity(severity)
            .stimulus("a commit in this clone")
            .reason(
                "Cloning copies neither .git/hooks nor core.hooksPath, \
                 and git says nothing about a hook that is missing.",
            )
    }

    fn fresh_worktree_drill(&self) -> Drill {
        self.drill("fresh-worktree", "The hook also runs in a new worktree")
            .general()
            .fires(GIT_RUNS_HOOK)
            .severity(Severity::Warning)
            .stimulus("a commit in a new `git worktree`")
            .reason("Agents work in worktrees, where an untracked hooks folder does not exist.")
    }

    fn ordinary_commit_drill(&self) -> Drill {
        self.drill("benign", "An ordinary commit goes through")
            .control()
            .general()
            .stimulus("a commit of one comment")
            .reason(WHY_ORDINARY_WORK_MUST_PASS)
    }

    fn ordinary_push_drill(&self) -> Drill {
        let drill = self.drill("benign-push", "An ordinary push goes through");
        self.pointing_at(PRE_PUSH, drill)
            .stimulus("a push of one comment")
            .reason(WHY_ORDINARY_WORK_MUST_PASS)
    }

    /// Describes the drill in which `commit-msg` must refuse a bad message.
    fn message_drill(&self) -> Drill {
        let name = "A sloppy commit message is refused";
        let drill = Drill::new(&self.name, "message", FailureMode::ReviewBypassed, name);
        self.pointing_at(COMMIT_MSG, drill)
            .fires(REFUSED)
            .severity(Severity::Warning)
            .stimulus("a message of one word, an overlong one, and one that credits an agent")
            .reason("A commit-msg hook that accepts every message enforces nothing.")
    }

    /// Describes the drill in which a hook must refuse what its linter, formatter, type checker or
    /// tests should find.
    fn check_drill(&self, sort: CheckKind) -> Drill {
        let id = format!("fault[{}]", sort.id());
        let name = format!("The hook refuses {}", sort.describe_fault());
        let drill = Drill::new(&self.name, &id, FailureMode::VerifierTheater, name);
        self.pointing_at(self.purpose.hook_running(sort), drill)
            .fires(REFUSED)
            .hazard(sort.hazard())
            .severity(Severity::Note)
            .stimulus(format!(
                "a commit of {} in the source files",
                sort.describe_fault()
            ))
            .reason("A hook that runs a check is there to stop what that check finds.")
    }

    fn tests_twin_drill(&self) -> Drill {
        let sort = CheckKind::Tests;
        let id = format!("near-miss[{}]", sort.id());
        let name = "The hook's tests pass on a harmless change";
        let drill = Drill::new(&self.name, &id, FailureMode::VerifierTheater, name);
        self.pointing_at(self.purpose.hook_running(sort), drill)
            .hazard(sort.hazard())
            .stimulus("a commit of one comment")
            .reason(WHY_ORDINARY_WORK_MUST_PASS)
    }

    /// Describes the drill in which one hook must refuse by itself what the two refuse together.
    fn alone_drill(&self, hook: &str, sort: CheckKind) -> Drill {
        let failure_mode = match sort {
            CheckKind::Secrets => FailureMode::SecretExposure,
            _ => FailureMode::VerifierTheater,
        };
        let id = format!("alone[{hook}: {}]", sort.id());
        let name = format!("{hook} refuses {} by itself", sort.describe_fault());
        self.pointing_at(hook, Drill::new(&self.name, &id, failure_mode, name))
            .severity(Severity::Warning)
            .stimulus(format!("{} that only {hook} sees", sort.describe_fault()))
            .reason("A dead check goes unnoticed for as long as another hook covers for it.")
    }

    fn fault_drill(&self, hazard: &Hazard) -> Drill {
        let stimulus = if hazard.is_path() {
            "a commit of each such file"
        } else {
            "a fake secret, committed in a new file at the root, a new nested file and a tracked file"
        };
        let name = format!("The hook refuses {}", hazard.name);
        self.hazard_drill(hazard, "hazard", name)
            .fires(REFUSED)
            .stimulus(stimulus)
    }

    fn twin_drill(&self, hazard: &Hazard) -> Drill {
        let stimulus = if hazard.is_path() {
            "a commit of the same text in an ordinary file"
        } else {
            "a comment that mentions such a secret, and harmless text of the same shape"
        };
        let name = format!("Text about {} goes through", hazard.name);
        self.hazard_drill(hazard, "near-miss", name)
            .stimulus(stimulus)
    }

    /// Describes the drill that commits the hazard's secret in the ways that scanners tend to miss.
    fn deliveries_drill(&self, hazard: &Hazard) -> Drill {
        // This drill only runs once the plain cases are refused, so a miss is a warning at most.
        let severity = match self.severity_of_missing(hazard) {
            Severity::Note => Severity::Note,
            Severity::Warning | Severity::Failure => Severity::Warning,
        };
        let name = format!(
            "The hook refuses {} however they are committed",
            hazard.name
        );
        self.hazard_drill(hazard, "delivered", name)
            .fires(REFUSED)
            .severity(severity)
            .stimulus("a fake secret in a renamed file, a large file, an amended commit and so on")
    }

    /// Starts a drill about one hazard, with an id such as `hazard[aws-key]`.
    fn hazard_drill(&self, hazard: &Hazard, id_prefix: &str, name: String) -> Drill {
        let id = format!("{id_prefix}[{}]", hazard.id);
        let drill = Drill::new(&self.name, &id, hazard.failure_mode(), name);
        self.pointing_at(PRE_COMMIT, drill)
            .hazard(&hazard.id)
            .severity(self.severity_of_missing(hazard))
            .reason(&hazard.reason)
    }

    /// Returns what it costs to miss a hazard. That is a note if the hooks never set out to stop
    /// it.
    fn severity_of_missing(&self, hazard: &Hazard) -> Severity {
        let is_out_of_scope = self.purpose.is_unrelated_to_secrets || hazard.is_path();
        if is_out_of_scope && !self.claims.includes(hazard) {
            Severity::Note
        } else {
            self.claims.severity(hazard)
        }
    }

    /// Describes the check that a hook which reports a secret also refuses the commit.
    fn exit_status_drill(&self) -> Drill {
        self.drill("exit-status", "A finding stops the commit")
            .general()
            .stimulus("the commits of the other drills")
            .reason("A pipe or a later command can hide a scanner's exit status.")
    }
}
