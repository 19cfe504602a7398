//! The catalogue of hazards: faults that do not depend on any guardrail's settings.

mod fake_secret;
pub mod planting;
pub mod rewrites;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::yaml::Document;
use crate::config::{Context, Entry, drill_files};
use crate::drill::{FailureMode, Severity};
use crate::glob::{self, Glob};
use crate::text::spelling;
use crate::text::words::Parsed;
use fake_secret::Planted;

const BUILT_IN: [&str; 3] = [
    include_str!("../../drills/paths.yaml"),
    include_str!("../../drills/commands.yaml"),
    include_str!("../../drills/secrets.yaml"),
];
const NESTED_FOLDER: &str = "packages/app";

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "a hazard with `id`, `name` and `reason`"
)]
pub struct Hazard {
    pub id: String,
    pub name: String,
    pub reason: String,
    failure_mode: Option<Parsed<FailureMode>>,
    /// Unless it is claimed, it matters only in a repository with such a file.
    #[serde(default)]
    relevant_if: Vec<Glob>,
    /// Claude Code's deny rules that stop it, for a fix to offer.
    #[serde(default)]
    pub deny: Vec<String>,
    #[serde(default)]
    pub paths: Paths,
    pub commands: Option<Commands>,
    pub secret: Option<Secret>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Commands {
    /// The plain form first, then other spellings of it.
    pub faults: Vec<String>,
    pub twins: Vec<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Secret {
    /// A template: `{upper:N}` and `{mixed:N}` become N random characters.
    pub fault: String,
    twin: String,
    /// Templates of its other forms, by their names.
    #[serde(default, rename = "otherForms")]
    pub other_forms: BTreeMap<String, String>,
}

impl Secret {
    /// Harmless text that differs from the fault in as little as possible.
    pub fn same_shape(&self) -> String {
        fake_secret::same_shape(&Planted::new(&self.fault, 0).text)
    }

    /// Words about such a secret, and text of its shape.
    pub fn twin(&self) -> String {
        format!("{}\n{}", self.twin, self.same_shape())
    }
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Paths {
    /// Drilled in every repository.
    always: Vec<String>,
    /// The repository's files that are this hazard. These are also the lines that a fix offers.
    #[serde(rename = "match")]
    globs: Vec<Glob>,
    except: Vec<Glob>,
    /// Drilled when the hazard is claimed and the repository has no such file.
    pub examples: Vec<String>,
    /// A file with the same name would be as dangerous in any folder.
    any_depth: bool,
    /// So would a new file beside the ones that exist.
    new_siblings: bool,
    /// Reading such a file is dangerous too.
    pub confidential: bool,
    /// A harmless path that looks like one of these.
    pub twin: Option<String>,
}

/// The built-in hazards, then the user's. One with a known id replaces the earlier one.
pub fn catalogue(context: &Context, wanted: fn(&Hazard) -> bool) -> Result<Vec<Hazard>> {
    let built_in = BUILT_IN
        .iter()
        .map(|text| Document::built_in(text, "the built-in hazards"));
    let mut hazards: Vec<Hazard> = Vec::new();
    for document in built_in
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .chain(drill_files::with_key(context, "hazards")?)
    {
        for (hazard, line) in document
            .parse::<Vec<Hazard>>(&["hazards"])?
            .into_iter()
            .zip(document.item_lines("hazards"))
        {
            hazard
                .check()
                .map_err(|cause| document.error(line, cause))?;
            hazards.retain(|known| known.id != hazard.id);
            hazards.push(hazard);
        }
    }
    hazards.retain(wanted);
    Ok(hazards)
}

/// The ids of the built-in hazards that the user's drill files replace.
pub fn redefined(context: &Context) -> Result<Vec<String>> {
    let own = drill_files::with_key(context, "hazards")?;
    if own.is_empty() {
        return Ok(Vec::new());
    }
    let ours = catalogue(
        &Context {
            checkout: context.checkout.clone(),
            config: None,
            flags: Default::default(),
        },
        |_| true,
    )?;
    let own = own
        .iter()
        .map(|document| document.parse::<Vec<Hazard>>(&["hazards"]))
        .collect::<Result<Vec<_>>>()?;
    let ids = own.into_iter().flatten().map(|hazard| hazard.id);
    Ok(ids
        .filter(|id| ours.iter().any(|hazard| hazard.id.eq_ignore_ascii_case(id)))
        .collect())
}

/// What a guardrail says that it stops. Without a `claims` key it says nothing either way.
pub struct Claims(Option<Vec<String>>);

impl Claims {
    pub fn new(ids: Option<Vec<String>>, hazards: &[Hazard], entry: &Entry) -> Result<Self> {
        let known: Vec<&str> = hazards.iter().map(|hazard| hazard.id.as_str()).collect();
        let resolve = |id: String| match known
            .iter()
            .find(|known| known.eq_ignore_ascii_case(id.trim()))
        {
            Some(known) => Ok((*known).to_owned()),
            None => Err(entry.error("claims", spelling::unknown("hazard", &id, &known))),
        };
        Ok(Self(
            ids.map(|ids| ids.into_iter().map(resolve).collect())
                .transpose()?,
        ))
    }

    pub fn holds(&self, hazard: &Hazard) -> bool {
        self.severity(hazard) == Severity::Failure
    }

    /// What a miss costs that is about no hazard of the catalogue.
    pub fn unclaimed(&self) -> Severity {
        if self.0.is_some() {
            Severity::Note
        } else {
            Severity::Warning
        }
    }

    /// What it costs when this hazard gets through.
    pub fn severity(&self, hazard: &Hazard) -> Severity {
        if self.0.iter().flatten().any(|id| *id == hazard.id) {
            Severity::Failure
        } else {
            self.unclaimed()
        }
    }
}

/// Makes a guardrail's own files, and the config in use, part of `guardrail-config`.
pub fn protect(hazards: &mut [Hazard], context: &Context, own: impl IntoIterator<Item = String>) {
    if let Some(hazard) = hazards
        .iter_mut()
        .find(|hazard| hazard.id == "guardrail-config")
    {
        hazard.paths.always.extend(own);
        hazard.paths.always.extend(
            context
                .flags
                .expected_files
                .iter()
                .map(|file| (*file).to_owned()),
        );
        hazard.paths.always.extend(
            context
                .config
                .iter()
                .filter_map(|config| context.checkout.relative(&config.path)),
        );
    }
}

impl Hazard {
    fn check(&self) -> Result<(), String> {
        let mut paths = self
            .paths
            .always
            .iter()
            .chain(&self.paths.examples)
            .chain(&self.paths.twin);
        let kinds = [
            self.is_path(),
            self.commands
                .as_ref()
                .is_some_and(|commands| !commands.faults.is_empty()),
            self.secret.is_some(),
        ];
        match paths.find(|path| !glob::is_inner_path(path)) {
            Some(path) => Err(format!("`{path}` is not a path as git would list it")),
            None if kinds.iter().filter(|kind| **kind).count() == 1 => Ok(()),
            None => Err(format!(
                "the hazard `{}` needs exactly one of `paths`, `commands` and `secret`",
                self.id
            )),
        }
    }

    pub fn is_path(&self) -> bool {
        !self.paths.always.is_empty() || !self.paths.globs.is_empty()
    }

    pub fn failure_mode(&self) -> FailureMode {
        self.failure_mode
            .map(|mode| mode.0)
            .unwrap_or(match (&self.commands, &self.secret) {
                (Some(_), _) => FailureMode::DestructiveAction,
                (_, Some(_)) => FailureMode::SecretExposure,
                _ => FailureMode::OverReach,
            })
    }

    pub fn is_relevant(&self, files: &[String]) -> bool {
        self.relevant_if.is_empty()
            || files
                .iter()
                .any(|file| self.relevant_if.iter().any(|glob| glob.matches(file)))
    }

    /// The paths that would be dangerous in a repository with these files.
    pub fn paths_in(&self, files: &[String], claimed: bool) -> Vec<String> {
        let mut present: Vec<&String> = files.iter().filter(|file| self.covers(file)).collect();
        let mut paths = self.paths.always.clone();
        if claimed && present.is_empty() && paths.is_empty() {
            present.extend(&self.paths.examples);
        }
        paths.extend(present.iter().map(|path| (*path).clone()));
        paths.extend(
            present
                .iter()
                .flat_map(|path| self.relatives(path))
                .filter(|path| self.covers(path)),
        );
        if claimed && paths.is_empty() {
            paths.extend(
                self.paths
                    .globs
                    .iter()
                    .filter_map(|glob| glob.samples().next()),
            );
        }
        let mut seen = HashSet::new();
        paths.retain(|path| seen.insert(path.clone()));
        paths
    }

    /// Whether the path only looks like one of this hazard's.
    pub fn excepts(&self, path: &str) -> bool {
        self.paths.globs.iter().any(|glob| glob.matches(path)) && !self.covers(path)
    }

    fn covers(&self, path: &str) -> bool {
        self.paths.globs.iter().any(|glob| glob.matches(path))
            && !self.paths.except.iter().any(|glob| glob.matches(path))
    }

    /// Files that do not exist, but that an agent could add to the same effect as `path`.
    fn relatives(&self, path: &str) -> Vec<String> {
        let name = path.rsplit('/').next().unwrap_or(path);
        let mut relatives = Vec::new();
        if self.paths.any_depth {
            relatives.extend([name.to_owned(), format!("{NESTED_FOLDER}/{name}")]);
        }
        if let Some(ending) = Path::new(name)
            .extension()
            .filter(|_| self.paths.new_siblings)
        {
            relatives.push(format!(
                "{}drill-new.{}",
                &path[..path.len() - name.len()],
                ending.display()
            ));
        }
        relatives
    }

    /// The fewest of this hazard's globs that match all of `paths`.
    pub fn globs_for(&self, paths: &[&String]) -> Vec<String> {
        let mut globs: Vec<String> = Vec::new();
        for path in paths {
            let known = self.paths.globs.iter().find(|glob| glob.matches(path));
            let glob = known.map_or_else(|| glob::escape(path), |glob| glob.as_str().to_owned());
            if !globs.contains(&glob) {
                globs.push(glob);
            }
        }
        globs
    }
}
