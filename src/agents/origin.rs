//! Finding an agent's settings files: the project's, the user's and an administrator's.

use std::path::{Path, PathBuf};
use std::{env, fs};

use itertools::Itertools;

use super::Facts;

/// Whose settings file it is.
#[derive(Debug, Clone, PartialEq)]
pub enum Scope {
    Project,
    /// The project's, but written for another agent, as when Copilot CLI reads Claude Code's.
    Borrowed,
    /// The project is a Claude Code plugin, and the file holds that plugin's hooks.
    OwnPlugin,
    /// The file holds the hooks of the plugin that is installed in this folder.
    InstalledPlugin(PathBuf),
    /// The user's, for all their projects.
    User,
    /// An administrator's, for the whole machine.
    Managed,
}

impl Scope {
    pub fn is_plugin(&self) -> bool {
        matches!(self, Self::OwnPlugin | Self::InstalledPlugin(_))
    }

    /// Whether such a file lies inside the project's folder.
    pub fn is_in_project(&self) -> bool {
        matches!(self, Self::Project | Self::Borrowed | Self::OwnPlugin)
    }
}

/// The path and scope of one settings file.
#[derive(Debug, Clone, PartialEq)]
pub struct Origin {
    /// The path: relative to the project's root for a file of the project, and otherwise absolute.
    pub path: String,
    pub scope: Scope,
}

/// The folders outside the project in which an agent looks for settings.
pub struct Machine {
    /// The agent's folder of user settings, such as `~/.claude`.
    pub user: PathBuf,
    /// The root of the file system, under which the managed settings lie.
    pub system: PathBuf,
}

impl Machine {
    /// Returns the agent's folders on the machine that firedrill runs on.
    pub fn current(facts: &Facts) -> Self {
        let user = match facts.user_folder_variable.and_then(env::var_os) {
            Some(folder) if !folder.is_empty() => PathBuf::from(folder),
            _ => env::home_dir().unwrap_or_default().join(facts.user_folder),
        };
        Self {
            user,
            system: "/".into(),
        }
    }
}

/// Returns the agent's settings files that exist, lowest precedence first. Without `machine`, these
/// are only the project's.
pub fn find(facts: &Facts, root: &Path, machine: Option<&Machine>) -> Vec<Origin> {
    let mut origins = Vec::new();
    if let Some(machine) = machine {
        origins.extend(find_in(&machine.user, facts.user_files, &Scope::User));
    }
    origins.extend(find_in(root, facts.project_files, &Scope::Project));
    origins.extend(find_in(root, facts.borrowed_files, &Scope::Borrowed));
    if let Some(machine) = machine {
        origins.extend(find_in(
            &machine.system,
            facts.managed_files,
            &Scope::Managed,
        ));
    }
    origins
}

/// Returns an origin for each of `names` that exists in `folder`.
fn find_in(folder: &Path, names: &[&str], scope: &Scope) -> Vec<Origin> {
    let mut origins = Vec::new();
    for relative in existing_files(folder, names) {
        let name = if scope.is_in_project() {
            relative
        } else {
            folder.join(relative).display().to_string()
        };
        origins.push(Origin {
            path: name,
            scope: scope.clone(),
        });
    }
    origins
}

/// Returns those of `names` that are files in `folder`. A name such as `rules/*.rules` stands for
/// all files in that subfolder with that ending.
pub fn existing_files(folder: &Path, names: &[&str]) -> Vec<String> {
    let mut files = Vec::new();
    for name in names {
        match name.split_once('*') {
            Some((subfolder, ending)) => files.extend(expand_wildcard(folder, subfolder, ending)),
            None => files.push((*name).to_owned()),
        }
    }
    files.retain(|name| folder.join(name).is_file());
    files
}

/// Returns the sorted paths, relative to `folder`, of the entries of `subfolder` with this ending.
/// `subfolder` ends in a slash.
fn expand_wildcard(folder: &Path, subfolder: &str, ending: &str) -> Vec<String> {
    let Ok(entries) = fs::read_dir(folder.join(subfolder)) else {
        return Vec::new();
    };
    entries
        .flatten()
        .map(|entry| format!("{subfolder}{}", entry.file_name().display()))
        .filter(|name| name.ends_with(ending))
        .sorted()
        .collect()
}
