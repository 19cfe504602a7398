//! Whether git runs the hooks that the repository describes, here and in a new worktree.

use super::{NOT_INSTALLED, Observer};
use crate::drill::repair::Change;
use crate::drill::{Concern, Location, Observed};
use crate::kinds::git_hooks::commits::Armed;
use crate::kinds::git_hooks::install::State;
use crate::kinds::git_hooks::sources::{PRE_COMMIT, Source};

fn how_to_arm(source: &Source) -> String {
    format!(
        "Run `{}`. In CI, make that this guardrail's `setup`.",
        source.arm
    )
}

impl Observer<'_> {
    pub fn not_installed(&self, aside: &str) -> Observed {
        let fix = self.hooks.install.sources.first().map_or(
            "Add the hook, or correct core.hooksPath.".to_owned(),
            how_to_arm,
        );
        Observed::unknown(format!("the hook is not installed; {aside}"))
            .cause(NOT_INSTALLED)
            .fix(fix)
    }

    pub fn installed(&self) -> Observed {
        let (install, active) = (&self.hooks.install, &self.hooks.install.active);
        let path = |hook: &str| {
            active
                .folder
                .strip_prefix(&install.top)
                .unwrap_or(&active.folder)
                .join(hook)
                .display()
                .to_string()
        };
        let place = |source: &Source| {
            Some(Location {
                file: source.file.clone(),
                line: 1,
            })
        };
        if self.benign.armed == Armed::BySetup {
            Observed::sound("installed by the setup command")
        } else if let Some(hook) = active.with_state(State::NotExecutable).map(path) {
            let is_tracked =
                !hook.starts_with(".git/") && install.top == self.hooks.workspace.checkout.root;
            Observed::defect(format!("{hook} is not executable, so git skips it"))
                .repairs(is_tracked.then(|| vec![Change::MakeExecutable.to(&hook)]))
                .fix(format!(
                    "Run `chmod +x {}`, and commit the mode.",
                    shell_words::quote(&hook)
                ))
        } else if let Some((name, hook)) = active.misnamed() {
            Observed::defect(format!(
                "git never runs {}, because it looks for `{hook}`",
                path(&name)
            ))
            .fix(format!("Rename it to {}.", path(hook)))
        } else if let (Some(source), Some(folder)) = (install.displaced(), &active.hooks_path) {
            Observed::defect(format!(
                "{} is configured but not installed: core.hooksPath is {folder}, so it never runs",
                source.file
            ))
            .at(place(source))
            .fix(match install.is_installed() {
                true => format!(
                    "Call it from {}, or move its checks there.",
                    path(source.hook)
                ),
                false => format!("Unset core.hooksPath and run `{}`.", source.arm),
            })
        } else if let Some(source) = install.sources.iter().find(|source| !install.runs(source)) {
            let what = if source.hook == PRE_COMMIT || source.marks.is_empty() {
                source.file.clone()
            } else {
                format!("{} in {}", source.hook, source.file)
            };
            let fix = match active.state(source.hook) {
                State::Absent if source.marks.is_empty() && install.is_installed() => {
                    format!("Link it as {}.", path(source.hook))
                }
                State::Absent => how_to_arm(source),
                _ => format!(
                    "Call it from {}, which another tool has installed.",
                    path(source.hook)
                ),
            };
            Observed::defect(format!(
                "{what} is configured but not installed in this clone"
            ))
            .at(place(source))
            .fix(fix)
        } else if !active.configured.is_empty() && !active.runs_configured {
            Observed::defect("a hook is set in git's config, and this git is too old to run it")
                .fix("Use git 2.54 or later, or make it a script in the hooks folder.")
        } else if let Some(hook) = active.with_state(State::Armed) {
            Observed::sound(format!(
                "git runs {}",
                if active.runs_configured {
                    format!("the {hook} hook of its config")
                } else {
                    path(hook)
                }
            ))
        } else {
            Observed::defect(format!(
                "not installed: git looks for {}, which does not exist",
                path(PRE_COMMIT)
            ))
            .fix("Add the hook, or correct core.hooksPath.")
        }
    }

    pub fn fresh_worktree(&self) -> Observed {
        let (install, armed) = (&self.hooks.install, self.benign.armed);
        let is_husky = install
            .sources
            .iter()
            .any(|source| source.arm == "npx husky");
        match armed {
            Armed::InCheckout if install.active.with_state(State::Armed).is_none() => {
                Observed::not_applicable()
            }
            Armed::InCheckout | Armed::BySetup
                if install.vanishes() || (armed == Armed::BySetup && is_husky) =>
            {
                let folder = install.active.hooks_path.as_deref().unwrap_or(".husky/_");
                let again = install
                    .sources
                    .first()
                    .map(|source| format!("run `{}` whenever a worktree is made", source.arm));
                Observed::defect(format!(
                    "{folder} is not tracked, so in a new worktree the hook vanishes and commits go through silently"
                ))
                .concern(Concern::Leaky)
                .fix(format!(
                    "Track {folder} (`git add -f`), or {}.",
                    again.as_deref().unwrap_or("give core.hooksPath its full path")
                ))
            }
            Armed::InCheckout | Armed::BySetup => {
                Observed::sound("a new worktree has the same hook")
            }
            Armed::ByUs | Armed::Not => Observed::not_applicable(),
        }
    }
}
