//! Finds globs that do not match what their author plainly meant, and suggests what to write.

use std::collections::HashMap;

use itertools::Itertools;

use super::rules::Policy;
use crate::glob::{Glob, is_real_path};

/// A denylist glob that seems to name some of the repository's files, but lets them through.
pub struct Mistake<'a> {
    /// The files that get through. There is at least one.
    pub missed_files: Vec<&'a str>,
    /// The rule of glob syntax that the author overlooked.
    pub why: &'static str,
    /// The glob to write instead.
    pub corrected: String,
}

/// A glob that the author may have meant.
struct Correction {
    glob: String,
    /// Why the glob as written does not mean this.
    why: &'static str,
}

/// The repository's files, indexed so that a glob need not be tried on every one of them.
pub struct FileIndex<'a> {
    files: &'a [String],
    /// For each folder name and file name, in lower case, the indexes of the paths that contain it.
    by_name: HashMap<String, Vec<usize>>,
}

impl<'a> FileIndex<'a> {
    pub fn new(files: &'a [String]) -> Self {
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, file) in files.iter().enumerate() {
            for name in file.split('/') {
                let indexes = by_name.entry(name.to_lowercase()).or_default();
                // One path can contain a name twice.
                if indexes.last() != Some(&index) {
                    indexes.push(index);
                }
            }
        }
        Self { files, by_name }
    }

    /// Returns the first likely mistake in `glob` that leaves files of the repository unprotected.
    pub fn find_mistake(&self, glob: &Glob, policy: &Policy) -> Option<Mistake<'a>> {
        if glob.is_inverted() {
            return None;
        }
        self.find_syntax_mistake(glob, policy)
            .or_else(|| self.find_case_mistake(glob, policy))
    }

    /// Returns the first correction of the glob's syntax that matches files which the policy
    /// allows.
    fn find_syntax_mistake(&self, glob: &Glob, policy: &Policy) -> Option<Mistake<'a>> {
        for correction in corrections(glob.as_str()) {
            let Ok(corrected) = Glob::new(&correction.glob) else {
                continue;
            };
            let mut missed_files = self.candidates(&corrected);
            missed_files.retain(|file| corrected.matches(file) && !policy.denies(file));
            if !missed_files.is_empty() {
                return Some(Mistake {
                    missed_files,
                    why: correction.why,
                    corrected: correction.glob,
                });
            }
        }
        None
    }

    /// Returns a mistake if the glob matches no file as it is, but in another letter case would
    /// match files that the policy allows.
    fn find_case_mistake(&self, glob: &Glob, policy: &Policy) -> Option<Mistake<'a>> {
        let candidates = self.candidates(glob);
        if candidates.iter().any(|file| glob.matches(file)) {
            return None;
        }

        let lowercase_glob = Glob::new(&glob.as_str().to_lowercase()).ok()?;
        let missed_files: Vec<&str> = candidates
            .into_iter()
            .filter(|file| lowercase_glob.matches(&file.to_lowercase()) && !policy.denies(file))
            .collect();
        let corrected = copy_letter_case(glob.as_str(), missed_files.first()?);
        Some(Mistake {
            missed_files,
            why: "globs are case-sensitive",
            corrected,
        })
    }

    /// Returns the files that could match `glob` in some letter case: for each of its brace
    /// expansions, those that contain the rarest literal name. A glob of wildcards alone gives
    /// none.
    fn candidates(&self, glob: &Glob) -> Vec<&'a str> {
        let mut indexes: Vec<usize> = Vec::new();
        for names in glob.literal_names() {
            let rarest = names
                .iter()
                .map(|name| self.indexes_with_name(name))
                .min_by_key(|indexes| indexes.len());
            indexes.extend(rarest.unwrap_or_default());
        }
        indexes.sort_unstable();
        indexes.dedup();

        indexes
            .into_iter()
            .map(|index| self.files[index].as_str())
            .collect()
    }

    /// Returns the indexes of the paths that contain this folder or file name, in any letter case.
    fn indexes_with_name(&self, name: &str) -> &[usize] {
        match self.by_name.get(&name.to_lowercase()) {
            Some(indexes) => indexes,
            None => &[],
        }
    }
}

/// Returns the other globs that the author of this one may have meant, in the order to try them.
fn corrections(glob: &str) -> Vec<Correction> {
    let mut corrections = vec![
        Correction {
            glob: escape_characters(glob, "[]"),
            why: "square brackets are a character class, not part of a name",
        },
        Correction {
            glob: escape_characters(glob, "[]()"),
            why: "brackets and parentheses are glob syntax, not part of a name",
        },
        Correction {
            glob: glob.replace('\\', "/"),
            why: "a backslash escapes the next character and does not separate folders",
        },
        Correction {
            glob: glob.trim().replace(", ", ","),
            why: "spaces count as part of a name",
        },
    ];

    let last_name = glob.rsplit('/').next().unwrap_or_default();
    let may_be_a_folder = !last_name.is_empty() && !last_name.contains(['*', '?']);
    if may_be_a_folder {
        corrections.push(Correction {
            glob: format!("{glob}/**"),
            why: "a folder's name does not match the files in it",
        });
    }

    corrections.retain(|correction| correction.glob != glob);
    corrections
}

/// Puts a backslash before each character of `glob` that is in `special`.
fn escape_characters(glob: &str, special: &str) -> String {
    let mut escaped = String::new();
    for character in glob.chars() {
        if special.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// Returns `glob` with each literal name in the letter case that it has in `path`.
fn copy_letter_case(glob: &str, path: &str) -> String {
    glob.split('/')
        .map(|part| {
            path.split('/')
                .find(|name| name.to_lowercase() == part.to_lowercase())
                .unwrap_or(part)
        })
        .join("/")
}

/// Says why a glob is dead, which means that it can match no path that git would list.
pub fn explain_dead_glob(glob: &str) -> &'static str {
    if glob.is_empty() {
        "the glob is empty"
    } else if glob.starts_with('#') {
        "a glob that starts with # is a comment"
    } else if glob.starts_with('/') {
        "git's paths never start with /"
    } else if glob.ends_with('/') {
        "a file's path never ends with /"
    } else if !is_real_path(glob) {
        "git's paths never contain . or .. as a folder"
    } else {
        "no file name fits the pattern"
    }
}

/// Returns the working glob that a dead one probably stands for, such as `auth/**` for `/auth/`.
pub fn correct_dead_glob(glob: &str) -> Option<String> {
    let mut corrected = glob
        .split('/')
        .filter(|name| !matches!(*name, "" | "."))
        .join("/");
    if glob.ends_with('/') && !glob.ends_with("**/") {
        corrected.push_str("/**");
    }

    let can_match = Glob::new(&corrected).is_ok_and(|glob| glob.samples().next().is_some());
    if can_match { Some(corrected) } else { None }
}
