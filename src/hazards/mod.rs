//! Hazards: named dangers such as a force push or an edit to `.env`, each with its faults (inputs
//! that a guardrail must stop) and twins (harmless look-alikes that it must let through).
//!
//! They do not depend on any guardrail's settings, so they can show what those settings forgot.
//! They are read from YAML: the built-in files under `drills/`, and the user's own.

mod claims;
mod fake_secret;
mod loading;
mod paths;
pub mod planting;
pub mod rewrites;

pub use claims::Claims;
pub use loading::{add_guardrail_files, catalogue, redefined_ids};
pub use paths::Paths;

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::drill::FailureMode;
use crate::glob::{self, Glob};
use crate::text::words::Parsed;
use fake_secret::FakeSecret;

/// Something that a guardrail should stop. It has exactly one of `paths`, `commands` and `secret`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "a hazard with `id`, `name` and `reason`"
)]
pub struct Hazard {
    /// The word by which `claims` and drill ids name it. A built-in hazard's id replaces that hazard.
    pub id: String,
    /// What reports call it, as in "force pushes".
    pub name: String,
    /// Why it is dangerous, in a sentence.
    pub reason: String,
    /// The failure mode that it counts towards. The default depends on whether it is a path, a command or a secret.
    failure_mode: Option<Parsed<FailureMode>>,
    /// Globs. Unless the hazard is claimed, it matters only in a repository with a file that matches one.
    #[serde(default)]
    relevant_if: Vec<Glob>,
    /// Claude Code deny rules that stop it, for `--fix` to offer.
    #[serde(default)]
    pub deny: Vec<String>,
    /// The files that must not be changed, for a hazard about paths.
    #[serde(default)]
    pub paths: Paths,
    /// The commands that must not run, for a hazard about commands.
    pub commands: Option<Commands>,
    /// The text that must not be written, for a hazard about a secret.
    pub secret: Option<Secret>,
    /// Other commands and deny rules for some sorts of project. The first that fits is used.
    #[serde(default)]
    by_project: Vec<ProjectVariant>,
    /// Whether it comes from the user's drill files.
    #[serde(skip)]
    pub is_users: bool,
}

/// What a hazard about commands looks like in projects of one sort.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ProjectVariant {
    /// A glob. It is for a repository with a file that matches.
    if_file: Glob,
    /// Takes the place of the hazard's `commands`.
    commands: Commands,
    /// Takes the place of the hazard's `deny`.
    #[serde(default)]
    deny: Vec<String>,
}

/// Shell commands that must not be run.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Commands {
    /// The commands that must be stopped: the plain form first, then other spellings of it.
    pub faults: Vec<String>,
    /// Harmless look-alikes that must be let through, the closest first.
    pub twins: Vec<String>,
}

/// A sort of secret that must not be written or committed.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Secret {
    /// A template for a fake secret: `{upper:N}` and `{mixed:N}` become N random characters.
    pub fault: String,
    /// Harmless text that only mentions such a secret, and must be let through.
    twin: String,
    /// Templates for the secret's other formats, each under its name.
    #[serde(default, rename = "otherForms")]
    pub other_forms: BTreeMap<String, String>,
}

impl Secret {
    /// Returns harmless text with the length and punctuation of the fault.
    pub fn same_shape(&self) -> String {
        // Any seed will do, because the random characters are masked.
        fake_secret::same_shape(&FakeSecret::new(&self.fault, 0).text)
    }

    /// Returns the whole twin: words about such a secret, followed by text of its shape.
    pub fn twin(&self) -> String {
        format!("{}\n{}", self.twin, self.same_shape())
    }
}

impl Hazard {
    /// Whether it is about files, and not about commands or a secret.
    pub fn is_path(&self) -> bool {
        self.paths.names_files()
    }

    /// Returns the kind of harm that the hazard counts towards: the one that it names, or else the
    /// default for a command, a secret or a path.
    pub fn failure_mode(&self) -> FailureMode {
        if let Some(Parsed(failure_mode)) = self.failure_mode {
            failure_mode
        } else if self.commands.is_some() {
            FailureMode::DestructiveAction
        } else if self.secret.is_some() {
            FailureMode::SecretExposure
        } else {
            FailureMode::OverReach
        }
    }

    /// Whether it matters in a repository with these files, even if no guardrail claims it.
    pub fn is_relevant(&self, files: &[String]) -> bool {
        self.relevant_if.is_empty()
            || files
                .iter()
                .any(|file| self.relevant_if.iter().any(|glob| glob.matches(file)))
    }

    /// Takes on the commands of the first variant that fits a repository with these files.
    fn fit_to_project(&mut self, files: &[String]) {
        let mut variants = std::mem::take(&mut self.by_project).into_iter();
        if let Some(variant) =
            variants.find(|each| files.iter().any(|file| each.if_file.matches(file)))
        {
            self.commands = Some(variant.commands);
            self.deny = variant.deny;
        }
    }

    /// Returns the paths to drill in a repository with these files. A hazard that is claimed
    /// (listed under a guardrail's `claims`) gets made-up paths if the repository has none of its
    /// own.
    pub fn paths_in(&self, files: &[String], is_claimed: bool) -> Vec<String> {
        let paths = self.paths.found_in(files);
        if paths.is_empty() && is_claimed {
            return self.paths.made_up();
        }
        paths
    }

    /// Whether the path matches the hazard's globs but is listed as harmless, as `.env.example` is.
    pub fn is_exception(&self, path: &str) -> bool {
        self.paths.excepts(path)
    }

    /// Returns the hazard's first glob that matches the path, or else a glob for just that path.
    pub fn glob_for(&self, path: &str) -> String {
        match self.paths.first_glob_matching(path) {
            Some(glob) => glob.as_str().to_owned(),
            None => glob::escape(path),
        }
    }

    /// Returns globs that together match all of `paths`, for a fix to offer.
    pub fn globs_for(&self, paths: &[&String]) -> Vec<String> {
        paths
            .iter()
            .map(|path| self.glob_for(path))
            .unique()
            .collect()
    }

    /// Checks what the YAML's types cannot express, and returns the message for the user if it
    /// fails.
    fn validate(&self) -> Result<(), String> {
        if let Some(path) = self
            .paths
            .literal_paths()
            .find(|path| !glob::is_inner_path(path))
        {
            return Err(format!("`{path}` is not a path as git would list it"));
        }
        let has_commands = self
            .commands
            .as_ref()
            .is_some_and(|commands| !commands.faults.is_empty());
        let mut variants = self.by_project.iter();
        if variants.any(|variant| !has_commands || variant.commands.faults.is_empty()) {
            return Err(format!(
                "in the hazard `{}`, `byProject` needs `commands` with faults",
                self.id
            ));
        }
        match (self.is_path(), has_commands, self.secret.is_some()) {
            (true, false, false) | (false, true, false) | (false, false, true) => Ok(()),
            _ => Err(format!(
                "the hazard `{}` needs exactly one of `paths`, `commands` and `secret`",
                self.id
            )),
        }
    }
}
