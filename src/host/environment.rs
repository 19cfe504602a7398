//! The environment of a command in a worktree: ours, less whatever leads back to the checkout.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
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
    pub origin: &'a Path,
    pub top: &'a Path,
    pub root: &'a Path,
    /// A folder of this job's own, outside its worktree.
    pub private: &'a Path,
    pub job: usize,
    /// Whether a setup command will make the ignored folders that variables may name.
    pub has_setup: bool,
}

pub struct Environment {
    pub variables: BTreeMap<OsString, OsString>,
    /// The inherited variables that were pointed away from the checkout or a shared folder.
    pub redirected: Vec<String>,
}

impl Environment {
    pub fn at(place: &Place) -> Self {
        let mut variables: BTreeMap<OsString, OsString> = env::vars_os().collect();
        for name in REDIRECTING_VARIABLES
            .iter()
            .chain(&["OLDPWD", "_", "PWD", "TMPDIR"])
        {
            variables.remove(&OsString::from(name));
        }
        let mut redirected = Vec::new();
        for (name, value) in &mut variables {
            let is_build_folder = BUILD_FOLDERS.iter().any(|known| name == known);
            let redirect = Redirect {
                origin: place.origin,
                top: place.top,
                even_if_absent: place.has_setup || is_build_folder,
            };
            let moved = match redirect.list(value) {
                None if is_build_folder && Path::new(value).is_absolute() => {
                    Some(place.private.join(name).into())
                }
                moved => moved,
            };
            if let Some(moved) = moved {
                *value = moved;
                redirected.push(name.to_string_lossy().into_owned());
            }
        }
        redirected.retain(|name| !ROUTINE.contains(&name.as_str()));
        let mut set_default = |name: &str, value: OsString| {
            variables.entry(name.into()).or_insert(value);
        };
        set_default("PWD", place.root.into());
        set_default("TMPDIR", place.private.join("tmp").into());
        // npx would otherwise download and run a package that the worktree merely lacks.
        set_default("npm_config_yes", "false".into());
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
                set_default(name, place.private.join(name).into());
            }
        }
        variables.insert("FIREDRILL_JOB".into(), place.job.to_string().into());
        Self {
            variables,
            redirected,
        }
    }
}

fn user_cargo_config() -> String {
    let home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    home.and_then(|home| std::fs::read_to_string(home.join("config.toml")).ok())
        .unwrap_or_default()
}
