//! Checks that git runs the hooks that the repository describes, in this clone and in a new
//! worktree.

use super::{CAUSE_NOT_INSTALLED, Observer};
use crate::drill::repair::Change;
use crate::drill::{Concern, Observed};
use crate::kinds::git_hooks::active::HookState;
use crate::kinds::git_hooks::commits::HookOrigin;
use crate::kinds::git_hooks::sources::{Manager, Source};
use crate::kinds::git_hooks::{PRE_COMMIT, installer};

const FIX_ADD_HOOK: &str = "Add the hook, or correct core.hooksPath.";

impl Observer<'_> {
    /// Returns the observation for a drill that is skipped because no hook is installed.
    /// `consequence` says what that meant for the drill.
    pub(super) fn skip_as_not_installed(&self, consequence: &str) -> Observed {
        let fix = match self.hooks.installation.sources.first() {
            Some(source) => fix_by_installing(source),
            None => FIX_ADD_HOOK.to_owned(),
        };
        Observed::unknown(format!("the hook is not installed; {consequence}"))
            .cause(CAUSE_NOT_INSTALLED)
            .fix(fix)
    }

    /// Reports the first thing that keeps git from running a hook, or else the hook that it runs.
    /// Hooks that `setup` installed are only checked for being executable.
    pub(super) fn observe_installed(&self) -> Observed {
        if self.hook_origin() == HookOrigin::Setup {
            return Observed::sound("installed by the setup command");
        }
        if let HookOrigin::NotExecutable(hook) = self.hook_origin() {
            let actual =
                format!("the {hook} hook is not executable once it is installed, so git skips it");
            return Observed::defect(actual)
                .concern(Concern::Broken)
                .fix("Run `chmod +x` on the hook, and commit the mode.");
        }
        if let Some(occasion) = self.occasion_of_install() {
            return Observed::sound(format!(
                "not installed in this clone yet, but {occasion} installs it"
            ));
        }
        let defect = self
            .non_executable_defect()
            .or_else(|| self.misnamed_defect())
            .or_else(|| self.displaced_defect())
            .or_else(|| self.uninstalled_defect())
            .or_else(|| self.old_git_defect());
        if let Some(defect) = defect {
            return defect;
        }

        let active = &self.hooks.installation.active;
        match active.first_in_state(HookState::Runnable) {
            Some(hook) if active.runs_config_hooks => Observed::sound(format!(
                "git runs the {hook} hook that is set in its config"
            )),
            Some(hook) => Observed::sound(format!("git runs {}", self.path_of(hook))),
            None => Observed::defect(format!(
                "not installed: git looks for {}, which does not exist",
                self.path_of(PRE_COMMIT)
            ))
            .fix(FIX_ADD_HOOK),
        }
    }

    /// In a clone with no hooks yet, returns what will install all that the files describe.
    fn occasion_of_install(&self) -> Option<&'static str> {
        let installation = &self.hooks.installation;
        if installation.active.has_any() || installation.active.hooks_path.is_some() {
            return None;
        }
        let occasions: Option<Vec<&str>> = installation
            .sources
            .iter()
            .map(|source| installer::occasion(source, &installation.top))
            .collect();
        occasions?.first().copied()
    }

    /// Reports a hook that git skips because it is not executable.
    fn non_executable_defect(&self) -> Option<Observed> {
        let installation = &self.hooks.installation;
        let hook = installation
            .active
            .first_in_state(HookState::NotExecutable)?;
        let path = self.path_of(hook);
        let chmod = format!("Run `chmod +x {}`", shell_words::quote(&path));
        let fix = if path.starts_with(".git/") {
            format!("{chmod}.")
        } else {
            format!("{chmod}, and commit the mode.")
        };
        let defect =
            Observed::defect(format!("{path} is not executable, so git skips it")).fix(fix);

        // A patch cannot change `.git`, and its paths start at the project's root.
        let can_be_patched =
            !path.starts_with(".git/") && installation.top == self.hooks.workspace.checkout.root;
        if can_be_patched {
            Some(defect.repairs([vec![Change::MakeExecutable.in_file(&path)]]))
        } else {
            Some(defect)
        }
    }

    /// Reports a script that git does not find because of its name.
    fn misnamed_defect(&self) -> Option<Observed> {
        let script = self.hooks.installation.active.misnamed_script()?;
        let actual = format!(
            "git never runs {}, because it looks for `{}`",
            self.path_of(&script.file_name),
            script.hook
        );
        let fix = format!("Rename it to {}.", self.path_of(script.hook));
        Some(Observed::defect(actual).fix(fix))
    }

    /// Reports a described hook that `core.hooksPath` points away from.
    fn displaced_defect(&self) -> Option<Observed> {
        let installation = &self.hooks.installation;
        let source = installation.displaced_source()?;
        let hooks_path = installation.active.hooks_path.as_ref()?;
        let actual = format!(
            "{} is configured but not installed: core.hooksPath is {hooks_path}, so it never runs",
            source.file
        );
        // Unsetting the path would turn off any hook that works there now.
        let fix = if installation.active.has_any() {
            let active_hook = self.path_of(source.hook);
            format!("Call it from {active_hook}, or move its checks there.")
        } else {
            format!("Unset core.hooksPath and run `{}`.", source.install_command)
        };
        let defect = Observed::defect(actual).at(Some(source.location()));
        Some(defect.fix(fix))
    }

    /// Reports a described hook that has not been installed in this clone.
    fn uninstalled_defect(&self) -> Option<Observed> {
        let installation = &self.hooks.installation;
        let source = installation
            .sources
            .iter()
            .find(|source| !installation.runs(source))?;
        let subject = if source.hook == PRE_COMMIT || source.is_script() {
            source.file.clone()
        } else {
            format!("{} in {}", source.hook, source.file)
        };

        let path = self.path_of(source.hook);
        let fix = if installation.active.state(source.hook) != HookState::Absent {
            format!("Call it from {path}, which another tool has installed.")
        } else if source.is_script() && installation.active.has_any() {
            // Its install command would change `core.hooksPath`, and so turn off the other hooks.
            format!("Link it as {path}.")
        } else {
            fix_by_installing(source)
        };
        let mut actual = format!("{subject} is configured but not installed in this clone");
        if installer::occasion(source, &installation.top).is_none()
            && !installation.active.has_any()
        {
            actual += ", and nothing will install it by itself";
        }
        let defect = Observed::defect(actual).at(Some(source.location()));
        Some(defect.fix(fix))
    }

    /// Reports hooks in git's config that this version of git ignores.
    fn old_git_defect(&self) -> Option<Observed> {
        let active = &self.hooks.installation.active;
        if active.config_hooks.is_empty() || active.runs_config_hooks {
            return None;
        }
        Some(
            Observed::defect("a hook is set in git's config, and this git is too old to run it")
                .fix("Use git 2.54 or later, or make it a script in the hooks folder."),
        )
    }

    /// Returns the path of a file in the hooks folder, from the top of the repository if it is
    /// inside.
    fn path_of(&self, file_name: &str) -> String {
        let installation = &self.hooks.installation;
        let folder = &installation.active.folder;
        let folder = folder.strip_prefix(&installation.top).unwrap_or(folder);
        folder.join(file_name).display().to_string()
    }

    /// Reports whether a new `git worktree` would have the hooks that work in this clone.
    pub(super) fn observe_fresh_worktree(&self) -> Observed {
        let installation = &self.hooks.installation;
        let active = &installation.active;
        let is_lost = match self.hook_origin() {
            HookOrigin::Checkout if active.first_in_state(HookState::Runnable).is_some() => {
                installation.is_lost_in_new_worktree()
            }
            HookOrigin::Setup | HookOrigin::Firedrill => {
                // The checkout does not have husky's untracked folder yet, but installing makes one.
                let uses_husky_9 = installation
                    .sources
                    .iter()
                    .any(|source| source.manager == Manager::Husky9);
                uses_husky_9 || installation.is_lost_in_new_worktree()
            }
            _ => return Observed::not_applicable(),
        };
        if !is_lost {
            return Observed::sound("a new worktree has the same hook");
        }

        let folder = active.hooks_path.as_deref().unwrap_or(".husky/_");
        let actual = format!(
            "{folder} is not tracked, \
             so in a new worktree the hook vanishes and commits go through silently"
        );
        let other_fix = match installation.sources.first() {
            Some(source) => format!(
                "run `{}` whenever a worktree is made",
                source.install_command
            ),
            None => "give core.hooksPath its full path".to_owned(),
        };
        Observed::defect(actual)
            .concern(Concern::Leaky)
            .fix(format!("Track {folder} (`git add -f`), or {other_fix}."))
    }
}

/// Returns the advice to run the command that installs a described hook.
fn fix_by_installing(source: &Source) -> String {
    format!(
        "Run `{}`. Have a step that everyone takes run it too, such as `prepare` in package.json or a SessionStart hook.",
        source.install_command
    )
}
