//! Reads the scripts and workspace settings in a `package.json`.

use std::ffi::OsString;

use serde_json::Value;

pub const FILE_NAME: &str = "package.json";

/// The content of a `package.json`. The default has no fields, and stands for a file that is
/// missing or invalid.
#[derive(Default)]
pub struct PackageJson(Value);

/// One entry of `scripts`.
pub struct Script<'a> {
    pub name: &'a str,
    /// The shell text that it runs.
    pub text: &'a str,
}

impl PackageJson {
    /// Parses the text of a `package.json`. Returns `None` if it is not JSON.
    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok().map(Self)
    }

    /// Returns the shell text of the script with this name.
    pub fn script(&self, name: &str) -> Option<&str> {
        self.0["scripts"][name].as_str()
    }

    /// Whether another script runs before or after this one, as `pretest` and `posttest` do for
    /// `test`.
    pub fn has_hooks_around(&self, name: &str) -> bool {
        ["pre", "post"]
            .iter()
            .any(|prefix| !self.0["scripts"][format!("{prefix}{name}")].is_null())
    }

    /// Returns the environment variables with which a package manager describes a script and its
    /// package.
    pub fn variables_for(&self, script: &Script) -> Vec<(String, OsString)> {
        let variables = [
            ("npm_lifecycle_event", Some(script.name)),
            ("npm_lifecycle_script", Some(script.text)),
            ("npm_package_name", self.0["name"].as_str()),
            ("npm_package_version", self.0["version"].as_str()),
        ];
        variables
            .into_iter()
            .filter_map(|(name, value)| Some((name.to_owned(), value?.into())))
            .collect()
    }

    /// Returns the package manager that the project declares, such as `yarn@4.1.0`.
    pub fn package_manager(&self) -> Option<&str> {
        self.0["packageManager"]
            .as_str()
            .filter(|declared| !declared.is_empty())
    }

    pub fn has_workspaces(&self) -> bool {
        !self.0["workspaces"].is_null()
    }
}
