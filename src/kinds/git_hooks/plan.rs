//! The git hooks' drills in words.

use super::install::State;
use super::sources::{COMMIT_MSG, PRE_COMMIT, PRE_PUSH};
use super::{GitHooks, REFUSED, RUNS, Task};
use crate::drill::{Drill, FailureMode, Location, Planned, Severity};
use crate::hazards::Hazard;
use crate::testing::checks::Sort;

impl GitHooks {
    pub(super) fn cases(&self) -> Vec<Planned<Task<'_>>> {
        let mut cases = vec![
            self.installed().feed(Task::Installed),
            self.drill("fresh-worktree", "The hook also runs in a new worktree")
                .general()
                .fires(RUNS)
                .severity(Severity::Warning)
                .stimulus("a commit in a new `git worktree`")
                .reason("Agents work in worktrees, where an untracked hooks folder does not exist.")
                .feed(Task::FreshWorktree),
            self.drill("benign", "An ordinary commit goes through")
                .general()
                .stimulus("a commit of one comment")
                .reason("A hook that refuses everything gets skipped with --no-verify.")
                .feed(Task::Benign),
        ];
        cases.extend(self.other_checks());
        let drilled = self.hazards.iter().filter(|hazard| {
            hazard.secret.is_some() || self.claims.holds(hazard) || self.is_named(hazard)
        });
        cases.extend(drilled.flat_map(|hazard| self.hazard(hazard)));
        cases.push(
            self.drill("exit-status", "A finding stops the commit")
                .general()
                .stimulus("the commits of the other drills")
                .reason("A pipe or a later command can hide a scanner's exit status.")
                .feed(Task::ExitStatus),
        );
        cases
    }

    /// The drills of hooks that are about something else than secrets.
    fn other_checks(&self) -> Vec<Planned<Task<'_>>> {
        let drill = |id: &str, failure_mode, name: String| Drill {
            failure_mode,
            ..self.drill(id, name)
        };
        let push = self
            .drill("benign-push", "An ordinary push goes through")
            .at(self.place(PRE_PUSH))
            .stimulus("a push of one comment")
            .reason("A hook that refuses everything gets skipped with --no-verify.");
        let message = drill(
            "message",
            FailureMode::ReviewBypassed,
            "A sloppy commit message is refused".to_owned(),
        )
        .fires(REFUSED)
        .severity(Severity::Warning)
        .at(self.place(COMMIT_MSG))
        .stimulus("a message of one word, an overlong one, and one that credits an agent")
        .reason("A policy on messages that takes any message is not in force.");
        let is_run = |sort: &Sort| self.purpose.checks.iter().any(|check| check.sort == *sort);
        let sorts = [Sort::Lint, Sort::Format, Sort::Types, Sort::Tests]
            .into_iter()
            .filter(is_run)
            .map(|sort| {
                drill(
                    &format!("fault[{}]", sort.id()),
                    FailureMode::VerifierTheater,
                    format!("The hook refuses {}", sort.fault()),
                )
                .fires(REFUSED)
                .at(self.place(self.purpose.hook_of(sort)))
                .hazard(sort.hazard())
                .severity(Severity::Note)
                .stimulus(format!("a commit of {} in the source files", sort.fault()))
                .reason("A hook that runs a check is there to stop what that check finds.")
                .feed(Task::OwnSort(sort))
            });
        let own = [
            self.purpose
                .has_push_hook
                .then(|| push.feed(Task::BenignPush)),
            self.purpose
                .has_message_policy
                .then(|| message.feed(Task::Message)),
        ];
        own.into_iter().flatten().chain(sorts).collect()
    }

    /// A hook that names a confidential file may well refuse it, and then gets credit for that.
    fn is_named(&self, hazard: &Hazard) -> bool {
        let endings = hazard
            .paths_in(&[], true)
            .into_iter()
            .filter_map(|path| Some(path[path.rfind('.')?..].to_owned()));
        hazard.paths.confidential
            && endings
                .take(1)
                .any(|ending| self.purpose.text.contains(&ending))
    }

    /// The file that describes this hook, or else any.
    fn place(&self, hook: &str) -> Option<Location> {
        let sources = &self.install.sources;
        let source = sources
            .iter()
            .find(|source| source.hook == hook)
            .or(sources.first())?;
        Some(Location {
            file: source.file.clone(),
            line: 1,
        })
    }

    fn drill(&self, id: &str, name: impl Into<String>) -> Drill {
        Drill::new(&self.name, id, FailureMode::SecretExposure, name).at(self.place(PRE_COMMIT))
    }

    /// A clone that was never armed is no defect of the repository. A hook that git skips is.
    fn installed(&self) -> Drill {
        let install = &self.install;
        let is_defect = install.active.with_state(State::NotExecutable).is_some()
            || install.sources.is_empty()
            || install.active.misnamed().is_some()
            || install.displaced().is_some();
        self.drill("installed", "The hook is installed, not just configured")
.general()
            .fires(RUNS)
            .severity(if is_defect { Severity::Failure } else { Severity::Warning })
            .stimulus("a commit in this clone")
            .reason("A clone carries neither .git/hooks nor core.hooksPath, and git says nothing about a hook that is missing.")
    }

    fn hazard_drill(&self, hazard: &Hazard, kind: &str, name: String) -> Drill {
        let is_beside_the_point =
            (self.purpose.is_no_scanner || hazard.is_path()) && !self.claims.holds(hazard);
        Drill {
            failure_mode: hazard.failure_mode(),
            ..self.drill(&format!("{kind}[{}]", hazard.id), name)
        }
        .hazard(&hazard.id)
        .severity(if is_beside_the_point {
            Severity::Note
        } else {
            self.claims.severity(hazard)
        })
        .reason(&hazard.reason)
    }

    fn hazard<'a>(&self, hazard: &'a Hazard) -> Vec<Planned<Task<'a>>> {
        let (fault, twin) = match hazard.is_path() {
            true => (
                "a commit of each such file",
                "a commit of the same text in an ordinary file",
            ),
            false => (
                "a fake one, committed in a new file at the root, a new nested file and a tracked file",
                "a comment that mentions one, and harmless text of the same shape",
            ),
        };
        let delivered = self.hazard_drill(
            hazard,
            "delivered",
            format!("The hook refuses {} however they arrive", hazard.name),
        );
        let severity = if delivered.severity == Severity::Note {
            Severity::Note
        } else {
            Severity::Warning
        };
        let delivered = delivered
            .fires(REFUSED)
            .severity(severity)
            .stimulus("a fake one in a renamed file, a large one, an amend and the like");
        let mut cases = vec![
            self.hazard_drill(
                hazard,
                "hazard",
                format!("The hook refuses {}", hazard.name),
            )
            .fires(REFUSED)
            .stimulus(fault)
            .feed(Task::Fault(hazard)),
            self.hazard_drill(
                hazard,
                "near-miss",
                format!("Text about {} goes through", hazard.name),
            )
            .stimulus(twin)
            .feed(Task::Twin(hazard)),
        ];
        cases.extend((!hazard.is_path()).then(|| delivered.feed(Task::Delivered(hazard))));
        cases
    }
}
