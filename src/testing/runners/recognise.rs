//! The test runner behind a verifier command, and the quick commands that can take its place.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::known::{KnownRunner, package_script};
use crate::config::text::read_leniently;
use crate::host::process::Command;
use crate::host::site::Call;
use crate::host::worktree::Worktree;
use crate::testing::command::QuickCommand;
use crate::text::shell;

#[derive(Clone)]
pub struct Recognised {
    pub runner: KnownRunner,
    /// The verifier, or the package script that it starts.
    command: Command,
    /// What a package manager tells that script.
    script_variables: Option<Vec<(String, OsString)>>,
    root: PathBuf,
}

fn words(command: &Command) -> Option<Vec<String>> {
    match command {
        Command::Shell(line) => shell::plain_words(line),
        Command::Program(..) => Some(command.words()),
    }
}

fn is_in(root: &Path, path: &str) -> bool {
    Path::new(path).is_relative() && root.join(path).exists()
}

impl Recognised {
    pub fn new(verifier: &Command, root: PathBuf) -> Option<Self> {
        let manifest = read_leniently(&root.join("package.json"));
        let manifest: Value = serde_json::from_str(&manifest).unwrap_or_default();
        let (command, script_variables) = match package_script(&words(verifier)?, &manifest) {
            Some((name, script)) => {
                let variables = [
                    ("npm_lifecycle_event", Some(name)),
                    ("npm_lifecycle_script", Some(script)),
                    ("npm_package_name", manifest["name"].as_str()),
                    ("npm_package_version", manifest["version"].as_str()),
                ];
                let set = variables
                    .into_iter()
                    .filter_map(|(name, value)| Some((name.to_owned(), value?.into())));
                (
                    Command::Shell(script.trim().to_owned()),
                    Some(set.collect()),
                )
            }
            None => match verifier {
                Command::Shell(line) => (Command::Shell(line.trim().to_owned()), None),
                Command::Program(..) => (verifier.clone(), None),
            },
        };
        let runner = KnownRunner::recognise(words(&command)?, |path| is_in(&root, path))?;
        Some(Self {
            runner,
            command,
            script_variables,
            root,
        })
    }

    pub fn is_package_script(&self) -> bool {
        self.script_variables.is_some()
    }

    /// The runner as it was named, in this worktree.
    pub fn whole(&self, worktree: &Worktree) -> QuickCommand {
        let mut variables = self.script_variables.clone().unwrap_or_default();
        if self.is_package_script() {
            let above = worktree
                .root
                .ancestors()
                .take_while(|folder| folder.starts_with(&worktree.top));
            let inherited = worktree
                .site
                .variable("PATH")
                .into_iter()
                .flat_map(env::split_paths);
            let path = env::join_paths(
                above
                    .map(|folder| folder.join("node_modules/.bin"))
                    .chain(inherited),
            );
            variables.extend(path.ok().map(|path| ("PATH".to_owned(), path)));
        }
        let arguments = self
            .runner
            .stop_flag
            .map(str::to_owned)
            .into_iter()
            .collect();
        QuickCommand {
            command: self.command.clone(),
            call: Call {
                arguments,
                variables,
                ..Call::default()
            },
        }
    }

    pub fn with_flags(&self, worktree: &Worktree, flags: &[&str]) -> QuickCommand {
        self.with_words(worktree, self.runner.with_flags(flags))
    }

    pub fn only(&self, worktree: &Worktree, tests: &[&str]) -> Option<QuickCommand> {
        Some(self.with_words(
            worktree,
            self.runner.only(tests, |path| is_in(&self.root, path))?,
        ))
    }

    /// Through `env`, because the words may start with variables.
    pub fn with_words(&self, worktree: &Worktree, words: Vec<String>) -> QuickCommand {
        QuickCommand {
            command: Command::Program("env".to_owned(), words),
            ..self.whole(worktree)
        }
    }
}
