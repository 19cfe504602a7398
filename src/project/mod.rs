//! Answers "what does this command run?", and reads the manifests that the answer depends on.
//!
//! Nothing here opens a file or starts a process. Callers pass in text, or a function that reads
//! it.
//!
//! No text shows everything that a command does, so choose the answer whose mistakes are safe for
//! you:
//!
//! | Answer | Functions | Use |
//! |---|---|---|
//! | Certain, or none | [`launchers::PlainCommand`], [`scripts::sole_package_script`] | Running something in the command's place |
//! | Likely | [`calls`], [`launchers::without_launchers`], [`scripts::scripts_run_by`] | Telling what a script is for |
//! | Generous | [`loads`], [`mentions`] | Noticing that something the command depends on has changed |

pub mod calls;
pub mod launchers;
pub mod loads;
pub mod makefile;
pub mod manifests;
pub mod mentions;
pub mod package_json;
pub mod scripts;
pub mod test_command;

use serde_json::Value;

use crate::mutate::Language;
use crate::mutate::language::Reader;
use package_json::PackageJson;

/// The files in a project's root that define tasks, such as those behind `npm test` and
/// `make test`.
pub const TASK_FILES: [&str; 3] = [package_json::FILE_NAME, makefile::FILE_NAME, "justfile"];

/// Read access to a project's files, by their paths from its root.
#[derive(Clone, Copy)]
pub struct Project<'a> {
    read: Reader<'a>,
}

impl<'a> Project<'a> {
    /// Returns a project whose files are read by `read`, which gives the text at a path, or `None`
    /// if nothing is there.
    pub fn new(read: Reader<'a>) -> Self {
        Self { read }
    }

    fn read(&self, path: &str) -> Option<String> {
        (self.read)(path)
    }

    /// Whether `read` finds anything at this path.
    fn has(&self, path: &str) -> bool {
        self.read(path).is_some()
    }

    fn has_any(&self, paths: &[&str]) -> bool {
        paths.iter().any(|path| self.has(path))
    }

    /// Returns the root's `package.json`, unless it is missing or invalid.
    fn package_json(&self) -> Option<PackageJson> {
        PackageJson::parse(&self.read(package_json::FILE_NAME)?)
    }

    /// Returns the content of a TOML file, or null if it is missing or invalid.
    fn toml(&self, path: &str) -> Value {
        self.read(path)
            .and_then(|text| toml::from_str(&text).ok())
            .unwrap_or_default()
    }

    /// Returns the content of a YAML or JSON file, unless it is missing or invalid.
    fn yaml(&self, path: &str) -> Option<Value> {
        serde_yaml::from_str(&self.read(path)?).ok()
    }
}

/// Returns a language's name, counting TypeScript as JavaScript.
///
/// The two share their manifests, and each is often tested from the other.
pub fn language_family(language: &Language) -> &'static str {
    match language.name {
        "typescript" => "javascript",
        name => name,
    }
}
