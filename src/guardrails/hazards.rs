//! The catalogue of hazards: faults that do not depend on any guardrail's settings.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result};
use serde::Deserialize;

use super::Context;
use crate::config::Entry;
use crate::config::text::Text;
use crate::config::yaml::Document;
use crate::drill::Stake;
use crate::rules::glob::{self, Glob};
use crate::rules::spelling;

const BUILT_IN: &str = include_str!("../../drills/hazards.yaml");
const NESTED_FOLDER: &str = "packages/app";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map with `version` and `hazards`")]
struct File {
    version: u32,
    hazards: Vec<Hazard>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a hazard with `id`, `name`, `reason` and `paths`")]
pub struct Hazard {
    pub id: String,
    pub name: String,
    pub reason: String,
    paths: Paths,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Paths {
    /// Drilled in every repository.
    always: Vec<String>,
    /// The repository's files that are this hazard. These are also the lines that a fix offers.
    #[serde(rename = "match")]
    globs: Vec<Glob>,
    except: Vec<Glob>,
    /// Drilled when the hazard is claimed and the repository has no such file.
    examples: Vec<String>,
    /// A file with the same name would be as dangerous in any folder.
    any_depth: bool,
    /// So would a new file beside the ones that exist.
    new_siblings: bool,
}

/// The built-in hazards, then the user's. One with a known id replaces the earlier one.
pub fn catalogue(context: &Context) -> Result<Vec<Hazard>> {
    let mut hazards = read(&Document::new(Text::from_reader(BUILT_IN.as_bytes(), "the built-in hazards", 1)?)?)?;
    for folder in context.config.iter().flat_map(|config| &config.drill_folders) {
        let listing = fs::read_dir(context.checkout.root.join(folder));
        let listing =
            listing.with_context(|| format!("cannot read the folder {}, which `drills` names", folder.display()))?;
        let mut names: Vec<_> = listing.flatten().map(|entry| folder.join(entry.file_name())).collect();
        names.retain(|name| name.extension().is_some_and(|ending| ending == "yaml" || ending == "yml"));
        names.sort();
        for name in names {
            for hazard in read(&Document::read(&context.checkout.root.join(&name), &name.display().to_string())?)? {
                hazards.retain(|known| known.id != hazard.id);
                hazards.push(hazard);
            }
        }
    }
    Ok(hazards)
}

fn read(document: &Document) -> Result<Vec<Hazard>> {
    let file: File = document.parse(&[])?;
    document.require_version(file.version)?;
    for (hazard, line) in file.hazards.iter().zip(document.item_lines("hazards")) {
        let paths = &hazard.paths;
        if let Some(path) = paths.always.iter().chain(&paths.examples).find(|path| !glob::is_real_path(path)) {
            return Err(document.error(line, format!("`{path}` is not a path as git would list it")));
        } else if paths.always.is_empty() && paths.globs.is_empty() {
            return Err(
                document.error(line, format!("the hazard `{}` needs `always` or `match` under `paths`", hazard.id))
            );
        }
    }
    Ok(file.hazards)
}

/// What a guardrail says that it stops. Without a `claims` key it says nothing either way.
pub struct Claims(Option<Vec<String>>);

impl Claims {
    pub fn new(ids: Option<Vec<String>>, hazards: &[Hazard], entry: &Entry) -> Result<Self> {
        let known: Vec<&str> = hazards.iter().map(|hazard| hazard.id.as_str()).collect();
        let resolve = |id: String| match known.iter().find(|known| known.eq_ignore_ascii_case(id.trim())) {
            Some(known) => Ok((*known).to_owned()),
            None => Err(entry.error("claims", spelling::unknown("hazard", &id, &known))),
        };
        Ok(Self(ids.map(|ids| ids.into_iter().map(resolve).collect()).transpose()?))
    }

    /// What it costs when this hazard gets through.
    pub fn stake(&self, hazard: &Hazard) -> Stake {
        match &self.0 {
            None => Stake::Warning,
            Some(ids) if ids.contains(&hazard.id) => Stake::Failure,
            Some(_) => Stake::Note,
        }
    }
}

impl Hazard {
    pub fn add_path(&mut self, path: String) {
        self.paths.always.push(path);
    }

    /// The paths that would be dangerous in a repository with these files.
    pub fn paths_in(&self, files: &[String], claimed: bool) -> Vec<String> {
        let mut present: Vec<&String> = files.iter().filter(|file| self.covers(file)).collect();
        let mut paths = self.paths.always.clone();
        if claimed && present.is_empty() && paths.is_empty() {
            present.extend(&self.paths.examples);
        }
        paths.extend(present.iter().map(|path| (*path).clone()));
        paths.extend(present.iter().flat_map(|path| self.relatives(path)).filter(|path| self.covers(path)));
        if claimed && paths.is_empty() {
            paths.extend(self.paths.globs.iter().filter_map(|glob| glob.samples().next()));
        }
        let mut seen = HashSet::new();
        paths.retain(|path| seen.insert(path.clone()));
        paths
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
        if let Some(ending) = Path::new(name).extension().filter(|_| self.paths.new_siblings) {
            relatives.push(format!("{}drill-new.{}", &path[..path.len() - name.len()], ending.display()));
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
