//! Finds the files in which a repository describes its hooks, for git or for a hook manager.
//!
//! Such a file does nothing until someone installs the hook in their clone.

mod config_files;
mod managers;

use crate::drill::Location;
pub use config_files::syntax_error;

/// One hook that a file describes. A file that describes several gives a source for each.
#[derive(Debug, Clone, PartialEq)]
pub struct Source {
    /// The file's path from the top of the repository.
    pub file: String,
    pub hook: &'static str,
    pub manager: Manager,
    /// The command that installs the hook in a clone.
    pub install_command: String,
    /// What the hook runs, as shell text.
    pub commands: String,
}

/// The tool that a source is written for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Manager {
    /// None but git: the source is a script in a folder such as `.githooks`.
    Git,
    /// husky up to version 4, which reads a config file.
    Husky4,
    /// husky 5 to 8, which has scripts in `.husky`.
    Husky5To8,
    /// husky from version 9, which has scripts in `.husky` and points git at `.husky/_`.
    Husky9,
    Lefthook,
    /// pre-commit, or prek, which reads the same config.
    PreCommit,
    SimpleGitHooks,
}

impl Source {
    /// Returns the start of the file, for a finding to point at.
    pub fn location(&self) -> Location {
        Location {
            file: self.file.clone(),
            line: 1,
        }
    }

    /// Whether the file is the hook's own script, and not a manager's config.
    pub fn is_script(&self) -> bool {
        matches!(
            self.manager,
            Manager::Git | Manager::Husky5To8 | Manager::Husky9
        )
    }

    /// Whether a script calls this source: by its path, or by starting its manager.
    pub fn is_called_by(&self, script: &str) -> bool {
        let signs: &[&str] = match self.manager {
            Manager::Git | Manager::Husky5To8 | Manager::Husky9 => &[&self.file],
            Manager::Husky4 => &["husky.sh", "husky-run"],
            Manager::Lefthook => &["lefthook"],
            Manager::PreCommit => &["pre-commit-config", "pre-commit run", "pre_commit", "prek"],
            Manager::SimpleGitHooks => &["SIMPLE_GIT_HOOKS"],
        };
        signs.iter().any(|sign| script.contains(sign))
    }
}

/// Returns a file's text, given its path from the top of the repository, if the file exists.
type ReadFile<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Returns those of `hooks` that the repository's files describe, in that order.
pub fn find(hooks: &[&'static str], read: ReadFile) -> Vec<Source> {
    let mut sources = Vec::new();
    for &hook in hooks {
        sources.extend(managers::husky(hook, read));
        sources.extend(managers::lefthook(hook, read));
        sources.extend(managers::pre_commit(hook, read));
        sources.extend(managers::simple_git_hooks(hook, read));
        sources.extend(managers::plain_script(hook, read));
    }
    sources
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the sources of a repository with one file, each as
    /// `HOOK, INSTALL COMMAND: COMMANDS`.
    fn sources_in(file: &str, text: &str) -> Vec<String> {
        let sources = find(&super::super::HOOKS, &|name| {
            if name == file {
                Some(text.to_owned())
            } else {
                None
            }
        });
        sources
            .iter()
            .map(|source| {
                let commands = source.commands.trim();
                format!("{}, {}: {commands}", source.hook, source.install_command)
            })
            .collect()
    }

    #[test]
    fn each_managers_file_gives_its_hooks_and_how_to_install_them() {
        let stages = "repos: [{ hooks: [{ id: a, stages: [push] }, { id: b, entry: scan, stages: [manual] }] }]";
        for (file, text, expected) in [
            (
                "package.json",
                r#"{"husky": {"hooks": {"pre-push": "scan"}}}"#,
                "pre-push, npm rebuild husky: scan",
            ),
            (
                "husky.config.js",
                "module.exports = { hooks: {\n 'pre-commit': 'scan',\n} }",
                "pre-commit, npm rebuild husky: scan",
            ),
            (
                ".husky/commit-msg",
                ". _/husky.sh",
                "commit-msg, npx husky install: . _/husky.sh",
            ),
            (
                ".config/lefthook.jsonc",
                r#"{"pre-push": {"jobs": [{"run": "scan {files}"}]}} // ours"#,
                "pre-push, lefthook install: scan",
            ),
            (
                "prek.toml",
                "[[repos]]\nhooks = [{ id = 'scan' }]",
                "pre-commit, prek install: scan",
            ),
            (
                ".pre-commit-config.yaml",
                stages,
                "pre-push, pre-commit install --hook-type pre-push: a",
            ),
            (
                ".simple-git-hooks.json",
                r#"{"pre-commit": "scan"}"#,
                "pre-commit, npx simple-git-hooks: scan",
            ),
        ] {
            assert_eq!(sources_in(file, text), [expected]);
        }
    }

    #[test]
    fn a_package_script_that_is_named_after_a_hook_is_no_hook() {
        assert!(sources_in("package.json", r#"{"scripts": {"pre-commit": "a"}}"#).is_empty());
    }
}
