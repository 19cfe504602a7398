//! Finds the well-known test runner behind a user's test command, and builds faster commands to run
//! in its place.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::known::KnownRunner;
use crate::config::text::read_leniently;
use crate::host::process::Command;
use crate::host::site::Call;
use crate::host::worktree::Worktree;
use crate::project::package_json::{self, PackageJson};
use crate::project::scripts::sole_package_script;
use crate::testing::command::QuickCommand;
use crate::text::shell;

/// A test command that does nothing but start a well-known runner, either directly or through a
/// package script.
#[derive(Clone)]
pub struct RecognisedCommand {
    pub runner: KnownRunner,
    /// The command that starts the runner: the user's own, or the text of the package script.
    command: Command,
    /// For a package script, the variables that the package manager would set.
    script_variables: Option<Vec<(String, OsString)>>,
    root: PathBuf,
}

impl RecognisedCommand {
    /// Returns `None` unless `test_command` only starts a runner that we know. `root` is the
    /// project's folder.
    pub fn new(test_command: &Command, root: PathBuf) -> Option<Self> {
        let words = plain_words(test_command)?;
        let package = PackageJson::parse(&read_leniently(&root.join(package_json::FILE_NAME)))
            .unwrap_or_default();
        let script = sole_package_script(&words, &package);

        // Shell text is trimmed, so that arguments added at its end stay on the same line.
        let command = match (&script, test_command) {
            (Some(script), _) => Command::Shell(script.text.trim().to_owned()),
            (None, Command::Shell(line)) => Command::Shell(line.trim().to_owned()),
            (None, Command::Program(..)) => test_command.clone(),
        };
        let runner = KnownRunner::recognise(plain_words(&command)?, |path| exists_in(&root, path))?;
        Some(Self {
            runner,
            command,
            script_variables: script.map(|script| package.variables_for(&script)),
            root,
        })
    }

    /// Whether the user's command reaches the runner through a package manager, as `npm test` does.
    pub fn is_package_script(&self) -> bool {
        self.script_variables.is_some()
    }

    /// Returns the command for the whole suite. It skips any package manager, and stops at the
    /// first failure if it can.
    pub fn whole_suite(&self, worktree: &Worktree) -> QuickCommand {
        let mut call = Call::default();
        if let Some(flag) = self.runner.stop_flag {
            call.arguments.push(flag.to_owned());
        }
        if let Some(variables) = &self.script_variables {
            call.variables.clone_from(variables);
            if let Some(path) = path_for_package_scripts(worktree) {
                call.variables.push(("PATH".to_owned(), path));
            }
        }
        QuickCommand {
            command: self.command.clone(),
            call,
        }
    }

    /// Like [`Self::whole_suite`], with these flags before the runner's own arguments.
    pub fn with_flags(&self, worktree: &Worktree, flags: &[&str]) -> QuickCommand {
        self.with_words(worktree, self.runner.with_flags(flags))
    }

    /// Like [`Self::whole_suite`], for only these test files or tests. Returns `None` if they
    /// cannot be picked safely.
    pub fn only_tests(&self, worktree: &Worktree, tests: &[&str]) -> Option<QuickCommand> {
        let words = self
            .runner
            .only(tests, |path| exists_in(&self.root, path))?;
        Some(self.with_words(worktree, words))
    }

    /// Like [`Self::whole_suite`], with these words in place of the command.
    pub fn with_words(&self, worktree: &Worktree, words: Vec<String>) -> QuickCommand {
        QuickCommand {
            // The words may start with variables such as `CI=1`, which `env` understands.
            command: Command::Program("env".to_owned(), words),
            ..self.whole_suite(worktree)
        }
    }
}

/// Returns the words of a command, unless it is shell text with more in it than one simple command.
fn plain_words(command: &Command) -> Option<Vec<String>> {
    match command {
        Command::Shell(line) => shell::plain_words(line),
        Command::Program(..) => Some(command.words()),
    }
}

/// Whether `path` is relative, and names a file or folder when taken from `root`.
fn exists_in(root: &Path, path: &str) -> bool {
    Path::new(path).is_relative() && root.join(path).exists()
}

/// Returns the `PATH` that a package manager would set: each `node_modules/.bin` up to the
/// repository's top comes first.
fn path_for_package_scripts(worktree: &Worktree) -> Option<OsString> {
    let mut folders: Vec<PathBuf> = worktree
        .root
        .ancestors()
        .take_while(|folder| folder.starts_with(&worktree.top))
        .map(|folder| folder.join("node_modules/.bin"))
        .collect();
    if let Some(inherited) = worktree.site.variable("PATH") {
        folders.extend(env::split_paths(inherited));
    }
    env::join_paths(folders).ok()
}
