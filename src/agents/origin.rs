//! Where an agent's settings files are.

use std::path::{Path, PathBuf};

use super::Facts;

/// Whose file it is.
#[derive(Debug, Clone, PartialEq)]
pub enum Scope {
    Project,
    /// The project's, but written for another agent.
    Borrowed,
    /// The project is a plugin, and this holds its hooks.
    OwnPlugin,
    /// It holds the hooks of the plugin that is installed in this folder.
    InstalledPlugin(PathBuf),
    User,
    Managed,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Origin {
    /// From the project's root if it is the project's, and otherwise absolute.
    pub name: String,
    pub scope: Scope,
}

/// The folders outside the project in which an agent looks.
pub struct Machine {
    /// The agent's own folder, such as `~/.claude`.
    pub user: PathBuf,
    /// The root of the file system.
    pub system: PathBuf,
}

impl Scope {
    pub fn is_plugin(&self) -> bool {
        matches!(self, Self::OwnPlugin | Self::InstalledPlugin(_))
    }

    pub fn is_in_project(&self) -> bool {
        matches!(self, Self::Project | Self::Borrowed | Self::OwnPlugin)
    }
}

impl Machine {
    pub fn this_one(facts: &Facts) -> Self {
        let moved = facts
            .user_folder_variable
            .and_then(std::env::var_os)
            .filter(|folder| !folder.is_empty());
        let usual = || {
            std::env::home_dir()
                .unwrap_or_default()
                .join(facts.user_folder)
        };
        Self {
            user: moved.map_or_else(usual, PathBuf::from),
            system: "/".into(),
        }
    }
}

/// The files that are there, from the one that counts least to the one that counts most.
pub fn find(facts: &Facts, root: &Path, machine: Option<&Machine>) -> Vec<Origin> {
    let inside = |names, scope: Scope| {
        present(root, names).into_iter().map(move |name| Origin {
            name,
            scope: scope.clone(),
        })
    };
    let mut origins = machine.map_or_else(Vec::new, |machine| {
        outside(&machine.user, facts.user_files, &Scope::User)
    });
    origins.extend(
        inside(facts.files, Scope::Project).chain(inside(facts.borrowed_files, Scope::Borrowed)),
    );
    origins.extend(
        machine
            .into_iter()
            .flat_map(|machine| outside(&machine.system, facts.managed_files, &Scope::Managed)),
    );
    origins
}

fn outside(folder: &Path, names: &[&str], scope: &Scope) -> Vec<Origin> {
    let paths = present(folder, names)
        .into_iter()
        .map(|name| folder.join(name).display().to_string());
    paths
        .map(|name| Origin {
            name,
            scope: scope.clone(),
        })
        .collect()
}

/// Those of `names` that are files in `folder`. One such as `rules/*.rules` stands for all with that ending.
pub fn present(folder: &Path, names: &[&str]) -> Vec<String> {
    let all = names.iter().flat_map(|name| match name.split_once('*') {
        Some((inner, ending)) => listed(folder, inner, ending),
        None => vec![(*name).to_owned()],
    });
    all.filter(|name| folder.join(name).is_file()).collect()
}

fn listed(folder: &Path, inner: &str, ending: &str) -> Vec<String> {
    let entries = std::fs::read_dir(folder.join(inner))
        .into_iter()
        .flatten()
        .flatten();
    let mut names: Vec<String> = entries
        .map(|entry| format!("{inner}{}", entry.file_name().display()))
        .collect();
    names.retain(|name| name.ends_with(ending));
    names.sort();
    names
}
