//! `firedrill.yaml`, the flags that override it, and the readers for all of the user's files.
//!
//! [`Config`] is the file as a whole, and an [`Entry`] is one guardrail in it. [`Context`] joins
//! the config with the [`Flags`] and the checkout.

pub mod callers;
mod context;
pub mod drill_files;
mod entry;
mod flags;
mod json;
pub mod judge_flags;
pub mod outline;
mod parse_errors;
mod sandbox_flags;
pub mod saved;
pub mod schema;
mod struct_keys;
pub mod text;
pub mod values;
pub mod yaml;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::host::process::Command;
use crate::host::sandbox::{Grants, SandboxMode};
use crate::results::Waiver;
use crate::results::inventory::Exclusion;
pub use context::Context;
use entry::CommonKeys;
pub use entry::Entry;
pub use flags::Flags;
pub use sandbox_flags::SandboxFlags;
use values::{InnerPath, Timeout};
use yaml::Document;

/// The usual name of the config file.
pub const FILE_NAME: &str = "firedrill.yaml";
/// The names under which the config file is found. If both exist, only the first is read.
pub const FILE_NAMES: [&str; 2] = [FILE_NAME, "firedrill.yml"];

/// A config file that has been read and checked.
#[derive(Debug)]
pub struct Config {
    pub path: PathBuf,
    /// The guardrails, in the order of the file.
    pub entries: Vec<Entry>,
    pub waivers: Vec<Waiver>,
    pub exclusions: Vec<Exclusion>,
    /// The folders of the user's own drill files, relative to the root.
    pub drill_folders: Vec<PathBuf>,
    /// The settings at the top of the file, which apply to every guardrail.
    top_level: CommonKeys,
}

/// The guardrails that firedrill drills in a project, and the settings that they share.
#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a map with `version` and `guardrails`"
)]
struct ConfigFile {
    /// The version of this format, which is 1.
    version: u32,
    // Each kind of guardrail reads its own settings later, so here the key is only allowed.
    #[serde(rename = "guardrails")]
    #[schemars(with = "Option<serde_json::Value>")]
    _guardrails: Option<IgnoredAny>,
    /// Drills whose failure, warning or skip is accepted, each with a reason.
    waivers: Option<Vec<Waiver>>,
    /// Items of the inventory that need not be exercised, each with a reason.
    exclude: Option<Vec<Exclusion>>,
    /// Folders of your own hazards, cases, fixtures and trajectories.
    drills: Option<Vec<PathBuf>>,
    /// Runs once in each copy of the project, before anything else.
    setup: Option<Command>,
    /// Files and folders that git ignores, to add to each copy of the project.
    copy: Option<Vec<InnerPath>>,
    /// The time limit on each command.
    timeout: Option<Timeout>,
    /// The sandbox's mode: `auto` (the default), `strict` or `off`.
    sandbox: Option<SandboxMode>,
    /// What commands may reach outside the sandbox: `network`, `write` and `sockets`.
    allow: Option<Grants>,
}

impl Config {
    /// Reads the file that `--config` names, or else the one in `root`. Returns `None` if there is
    /// none.
    pub fn load(root: &Path, flags: &Flags) -> Result<Option<Self>> {
        if let Some(path) = &flags.config {
            return Self::read(path.clone(), &path.display().to_string()).map(Some);
        }
        for name in FILE_NAMES {
            let path = root.join(name);
            // A broken link counts as a config, so that it gives an error and is not passed over.
            if path.symlink_metadata().is_ok() {
                return Self::read(path, name).map(Some);
            }
        }
        refuse_misnamed_config(root)?;
        Ok(None)
    }

    /// Reads the config at `path`. `name` is what messages call the file.
    fn read(path: PathBuf, name: &str) -> Result<Self> {
        let document = Arc::new(Document::read(&path, name)?);
        let file: ConfigFile = document.parse(&[])?;
        document.require_version(file.version)?;
        Ok(Self {
            path,
            entries: Entry::all_in(&document)?,
            waivers: check_and_locate_waivers(file.waivers.unwrap_or_default(), &document)?,
            exclusions: check_and_locate_exclusions(file.exclude.unwrap_or_default(), &document)?,
            drill_folders: file.drills.unwrap_or_default(),
            top_level: CommonKeys {
                kind: None,
                setup: file.setup,
                copy: file.copy,
                timeout: file.timeout,
                sandbox: file.sandbox,
                allow: file.allow,
            },
        })
    }
}

/// Fails if `root` holds a file such as `Firedrill.yaml`, `.firedrill.yml` or `firedrill.yaml.txt`.
///
/// To pass over such a file in silence would drill less than its author expects.
fn refuse_misnamed_config(root: &Path) -> Result<()> {
    let Ok(files) = std::fs::read_dir(root) else {
        return Ok(());
    };
    for file in files.flatten() {
        let name = file.file_name().to_string_lossy().into_owned();
        let lowercase = name.to_lowercase();
        let intended = lowercase.trim_start_matches('.').trim_end_matches(".txt");
        if FILE_NAMES.contains(&intended) {
            bail!(
                "{name} is not read under that name; rename it to {FILE_NAME}, or pass it with --config"
            );
        }
    }
    Ok(())
}

/// Gives each waiver its line in the file and trims its id, and fails on one that has no reason. A
/// waiver accepts one drill (one test of a guardrail) that does not pass.
fn check_and_locate_waivers(mut waivers: Vec<Waiver>, document: &Document) -> Result<Vec<Waiver>> {
    for (waiver, line) in waivers.iter_mut().zip(document.item_lines("waivers")) {
        if waiver.reason.trim().is_empty() {
            let cause = format!("the waiver for `{}` needs a reason", waiver.drill);
            return Err(document.error(line, cause));
        }
        waiver.drill = waiver.drill.trim().to_owned();
        waiver.location = Some(document.location(line));
    }
    Ok(waivers)
}

/// Gives each exclusion its line in the file, and fails on one that has no reason.
fn check_and_locate_exclusions(
    mut exclusions: Vec<Exclusion>,
    document: &Document,
) -> Result<Vec<Exclusion>> {
    for (exclusion, line) in exclusions.iter_mut().zip(document.item_lines("exclude")) {
        if exclusion.reason.trim().is_empty() {
            let cause = format!(
                "the exclusion of `{}` needs a reason",
                exclusion.path.as_str()
            );
            return Err(document.error(line, cause));
        }
        exclusion.location = Some(document.location(line));
    }
    Ok(exclusions)
}
