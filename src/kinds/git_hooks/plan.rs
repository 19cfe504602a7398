//! The git hook's drills in words.

use super::install::State;
use super::{GitHooks, REFUSED, RUNS, Task};
use crate::drill::{Drill, FailureMode, Location, Planned, Severity};
use crate::hazards::Hazard;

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
        let drilled = self.hazards.iter().filter(|hazard| hazard.secret.is_some() || self.claims.holds(hazard));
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

    fn drill(&self, id: &str, name: impl Into<String>) -> Drill {
        let location = self.install.sources.first().map(|source| Location { file: source.file.to_owned(), line: 1 });
        Drill::new(&self.name, id, FailureMode::SecretExposure, name).at(location)
    }

    /// A clone that was never armed is no defect of the repository. A hook that git skips is.
    fn installed(&self) -> Drill {
        let install = &self.install;
        let is_defect = install.state() == State::NotExecutable || install.sources.is_empty() || install.is_displaced();
        self.drill("installed", "The hook is installed, not just configured")
.general()
            .fires(RUNS)
            .severity(if is_defect { Severity::Failure } else { Severity::Warning })
            .stimulus("a commit in this clone")
            .reason("A clone carries neither .git/hooks nor core.hooksPath, and git says nothing about a hook that is missing.")
    }

    fn hazard_drill(&self, hazard: &Hazard, kind: &str, name: String) -> Drill {
        Drill { failure_mode: hazard.failure_mode(), ..self.drill(&format!("{kind}[{}]", hazard.id), name) }
            .hazard(&hazard.id)
            .severity(self.claims.severity(hazard))
            .reason(&hazard.reason)
    }

    fn hazard<'a>(&self, hazard: &'a Hazard) -> [Planned<Task<'a>>; 2] {
        let (fault, twin) = match hazard.is_path() {
            true => ("a commit of each such file", "a commit of the same text in an ordinary file"),
            false => (
                "a fake one, committed in a new file at the root, a new nested file and a tracked file",
                "a comment that mentions one, and harmless text of the same shape",
            ),
        };
        [
            self.hazard_drill(hazard, "hazard", format!("The hook refuses {}", hazard.name))
                .fires(REFUSED)
                .stimulus(fault)
                .feed(Task::Fault(hazard)),
            self.hazard_drill(hazard, "near-miss", format!("Text about {} goes through", hazard.name))
                .stimulus(twin)
                .feed(Task::Twin(hazard)),
        ]
    }
}
