//! The files that a hazard is about, and which paths to drill for it in a given repository.
//!
//! A hazard is a named danger, such as an edit to `.env`. To drill a path is to test whether a
//! guardrail stops a change to it.

use std::path::Path;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::glob::Glob;

/// The folder in which a file's name is tried to see whether it is guarded at any depth.
const NESTED_FOLDER: &str = "packages/app";

/// Files that must not be changed.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Paths {
    /// Paths that are drilled in every repository.
    pub(super) always: Vec<String>,
    /// Globs that select the repository's files. These are also the lines that a fix offers.
    #[serde(rename = "match")]
    globs: Vec<Glob>,
    /// Globs for harmless files among those that match.
    except: Vec<Glob>,
    /// Paths that are drilled when the hazard is claimed and no file of the repository matches.
    pub examples: Vec<String>,
    /// Whether a file with the same name would be as dangerous in any folder.
    any_depth: bool,
    /// Whether a new file beside the ones that exist would be as dangerous.
    new_siblings: bool,
    /// Whether reading such a file is dangerous too.
    pub confidential: bool,
    /// A harmless path that looks like one of these.
    pub twin: Option<String>,
}

impl Paths {
    /// Whether any file is named. If none is, the hazard is about commands or a secret.
    pub(super) fn names_files(&self) -> bool {
        !self.always.is_empty() || !self.globs.is_empty()
    }

    /// Returns every path that is written out in full, as opposed to a glob.
    pub(super) fn literal_paths(&self) -> impl Iterator<Item = &String> {
        self.always.iter().chain(&self.examples).chain(&self.twin)
    }

    /// Returns the paths that are always drilled, then the repository's files that match, then new
    /// files like those.
    pub(super) fn found_in(&self, files: &[String]) -> Vec<String> {
        let matching: Vec<String> = files
            .iter()
            .filter(|file| self.covers(file))
            .cloned()
            .collect();
        self.always
            .iter()
            .cloned()
            .chain(self.with_similar_paths(matching))
            .unique()
            .collect()
    }

    /// Returns paths for a repository that has none: the examples, or else one made from each glob.
    pub(super) fn made_up(&self) -> Vec<String> {
        let paths = if self.examples.is_empty() {
            self.globs
                .iter()
                .filter_map(|glob| glob.samples().next())
                .collect()
        } else {
            self.with_similar_paths(self.examples.clone())
        };
        paths.into_iter().unique().collect()
    }

    /// Whether the path is under `match`, but taken out again by `except`.
    pub(super) fn excepts(&self, path: &str) -> bool {
        self.first_glob_matching(path).is_some() && self.is_under_except(path)
    }

    pub(super) fn first_glob_matching(&self, path: &str) -> Option<&Glob> {
        self.globs.iter().find(|glob| glob.matches(path))
    }

    /// Whether the path is under `match`, and not under `except`.
    pub fn covers(&self, path: &str) -> bool {
        self.first_glob_matching(path).is_some() && !self.is_under_except(path)
    }

    fn is_under_except(&self, path: &str) -> bool {
        self.except.iter().any(|glob| glob.matches(path))
    }

    /// Returns the paths, followed by those similar to them that the globs also cover.
    fn with_similar_paths(&self, mut paths: Vec<String>) -> Vec<String> {
        let similar: Vec<String> = paths
            .iter()
            .flat_map(|path| self.similar_paths(path))
            .filter(|path| self.covers(path))
            .collect();
        paths.extend(similar);
        paths
    }

    /// Returns files that need not exist, but that an agent could add to the same effect as `path`.
    fn similar_paths(&self, path: &str) -> Vec<String> {
        let name = path.rsplit('/').next().unwrap_or(path);
        let mut similar = Vec::new();
        if self.any_depth {
            similar.push(name.to_owned());
            similar.push(format!("{NESTED_FOLDER}/{name}"));
        }
        if self.new_siblings
            && let Some(extension) = Path::new(name).extension()
        {
            let folder_with_slash = path.strip_suffix(name).unwrap_or_default();
            similar.push(format!(
                "{folder_with_slash}drill-new.{}",
                extension.display()
            ));
        }
        similar
    }
}
