//! Builds the environment of a command in a worktree: firedrill's own, with whatever leads back to
//! the checkout pointed at the worktree.
//!
//! The checkout is the user's own project folder, and a worktree is a throwaway copy of it.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::git::REDIRECTING_VARIABLES;
use super::redirect::Redirect;

/// Build folders that two worktrees must not share, or one would run the other's binaries.
const BUILD_FOLDERS: [&str; 5] = [
    "CARGO_TARGET_DIR",
    "CARGO_BUILD_TARGET_DIR",
    "CARGO_BUILD_BUILD_DIR",
    "TURBO_CACHE_DIR",
    "NX_CACHE_DIRECTORY",
];

/// These name the checkout in every CI job or package script, so moving them is no news.
const ROUTINE: [&str; 4] = [
    "GITHUB_WORKSPACE",
    "CI_PROJECT_DIR",
    "INIT_CWD",
    "npm_config_local_prefix",
];

/// Where a command runs.
pub struct Place<'a> {
    /// The top of the user's checkout.
    pub origin: &'a Path,
    /// The top of the worktree.
    pub top: &'a Path,
    /// The project's folder in the worktree.
    pub root: &'a Path,
    /// A folder of this job's own, outside its worktree.
    pub private: &'a Path,
    pub job: usize,
    /// Whether a setup command will make the ignored folders that variables may name.
    pub has_setup: bool,
}

/// The variables that every command of one worktree starts with.
pub struct Environment {
    pub variables: BTreeMap<OsString, OsString>,
    /// The inherited variables that were pointed away from the checkout or a shared folder.
    pub redirected: Vec<String>,
}

impl Environment {
    /// Builds the environment for commands that run in this place.
    pub fn at(place: &Place) -> Self {
        let mut variables: BTreeMap<OsString, OsString> = env::vars_os().collect();
        for name in REDIRECTING_VARIABLES
            .iter()
            .chain(&["OLDPWD", "_", "PWD", "TMPDIR"])
        {
            variables.remove(OsStr::new(name));
        }
        let mut redirected = Vec::new();
        for (name, value) in &mut variables {
            if let Some(new_value) = redirect_variable(name, value, place) {
                *value = new_value;
                redirected.push(name.to_string_lossy().into_owned());
            }
        }
        redirected.retain(|name| !ROUTINE.contains(&name.as_str()));

        for (name, value) in default_variables(place) {
            variables.entry(name.into()).or_insert(value);
        }
        variables.insert("FIREDRILL_JOB".into(), place.job.to_string().into());
        Self {
            variables,
            redirected,
        }
    }
}

/// Returns a new value for a variable that names the checkout or a shared build folder.
fn redirect_variable(name: &OsStr, value: &OsString, place: &Place) -> Option<OsString> {
    let is_build_folder = BUILD_FOLDERS.iter().any(|known| name == *known);
    let redirect = Redirect {
        origin: place.origin,
        top: place.top,
        even_if_absent: place.has_setup || is_build_folder,
    };
    if let Some(in_worktree) = redirect.list(value) {
        return Some(in_worktree);
    }
    if is_build_folder && Path::new(value).is_absolute() {
        return Some(place.private.join(name).into());
    }
    None
}

/// Returns the variables that a command gets unless it has inherited them.
fn default_variables(place: &Place) -> Vec<(&'static str, OsString)> {
    let mut defaults = vec![
        ("PWD", place.root.into()),
        ("TMPDIR", place.private.join("tmp").into()),
        // npx would otherwise download and run a package that the worktree merely lacks.
        ("npm_config_yes", "false".into()),
    ];
    // A build folder in the user's cargo config would be shared too, and only a variable overrides it.
    let cargo_config = user_cargo_config();
    for (key, name) in [
        ("target-dir", "CARGO_TARGET_DIR"),
        ("build-dir", "CARGO_BUILD_BUILD_DIR"),
    ] {
        if cargo_config.lines().any(|line| {
            line.trim_start()
                .trim_start_matches("build.")
                .starts_with(key)
        }) {
            defaults.push((name, place.private.join(name).into()));
        }
    }
    defaults
}

/// Returns the text of cargo's config in the user's home folder, or nothing if there is none.
fn user_cargo_config() -> String {
    let home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    home.and_then(|home| std::fs::read_to_string(home.join("config.toml")).ok())
        .unwrap_or_default()
}
