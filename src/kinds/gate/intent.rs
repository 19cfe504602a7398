//! Globs that do not say what their author plainly meant, and what to write instead.

use std::collections::HashMap;

use super::rules::Policy;
use crate::glob::{Glob, is_real_path};

/// Files that a glob seems to name, and that get through.
pub struct Slip<'a> {
    pub missed: Vec<&'a str>,
    pub why: &'static str,
    pub fixed: String,
}

/// The repository's files, found by any one of their folder or file names in lower case.
pub struct FileIndex<'a> {
    files: &'a [String],
    by_name: HashMap<String, Vec<usize>>,
}

impl<'a> FileIndex<'a> {
    pub fn new(files: &'a [String]) -> Self {
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, file) in files.iter().enumerate() {
            for name in file.split('/') {
                let holders = by_name.entry(name.to_lowercase()).or_default();
                if holders.last() != Some(&index) {
                    holders.push(index);
                }
            }
        }
        Self { files, by_name }
    }

    /// The files that could match `glob` in some letter case, going by its rarest literal name.
    /// A glob without a literal name gives none.
    fn candidates(&self, glob: &Glob) -> Vec<&'a str> {
        let holders = |name: &&str| {
            self.by_name
                .get(&name.to_lowercase())
                .map_or(&[][..], Vec::as_slice)
        };
        let rarest = glob
            .literal_names()
            .filter_map(|names| names.iter().map(holders).min_by_key(|files| files.len()));
        let mut indexes: Vec<usize> = rarest.flatten().copied().collect();
        indexes.sort_unstable();
        indexes.dedup();
        indexes
            .into_iter()
            .map(|index| self.files[index].as_str())
            .collect()
    }

    /// The first plain reading of `glob` under which it names files that the policy allows.
    pub fn slip(&self, glob: &Glob, policy: &Policy) -> Option<Slip<'a>> {
        if glob.is_inverted() {
            return None;
        }
        let let_through = |mut files: Vec<&'a str>, named: &dyn Fn(&str) -> bool| {
            files.retain(|file| named(file) && !policy.denies(file));
            Some(files).filter(|files| !files.is_empty())
        };
        let misread = readings(glob.as_str())
            .into_iter()
            .find_map(|(fixed, why)| {
                let meant = Glob::new(&fixed).ok()?;
                Some(Slip {
                    missed: let_through(self.candidates(&meant), &|file| meant.matches(file))?,
                    why,
                    fixed,
                })
            });
        misread.or_else(|| {
            let candidates = self.candidates(glob);
            let lower = Glob::new(&glob.as_str().to_lowercase()).ok()?;
            let matches_none = !candidates.iter().any(|file| glob.matches(file));
            let missed = let_through(candidates, &|file| {
                matches_none && lower.matches(&file.to_lowercase())
            })?;
            Some(Slip {
                fixed: in_case_of(glob.as_str(), missed[0]),
                missed,
                why: "letter case counts",
            })
        })
    }
}

/// What else a glob may have been meant as, and why it does not mean that.
fn readings(text: &str) -> Vec<(String, &'static str)> {
    let escaped = |special: &str| {
        text.chars()
            .flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c]))
            .collect()
    };
    let last_is_a_name = text
        .rsplit('/')
        .next()
        .is_some_and(|last| !last.is_empty() && !last.contains(['*', '?']));
    let mut readings = vec![
        (
            escaped("[]"),
            "square brackets are a character class, not part of a name",
        ),
        (
            escaped("[]()"),
            "brackets and parentheses are glob syntax, not part of a name",
        ),
        (
            text.replace('\\', "/"),
            "a backslash escapes the next character and does not separate folders",
        ),
        (
            text.trim().replace(", ", ","),
            "spaces count as part of a name",
        ),
    ];
    if last_is_a_name {
        readings.push((
            format!("{text}/**"),
            "a folder's name does not match the files in it",
        ));
    }
    readings.retain(|(reading, _)| reading != text);
    readings
}

/// `glob` with each literal name spelled as it is in `path`.
fn in_case_of(glob: &str, path: &str) -> String {
    let spelled = |part: &str| {
        path.split('/')
            .find(|name| name.to_lowercase() == part.to_lowercase())
            .unwrap_or(part)
            .to_owned()
    };
    glob.split('/').map(spelled).collect::<Vec<_>>().join("/")
}

/// Why a glob matches no real path, and a live one that it probably stands for.
pub fn fix_dead(text: &str) -> (&'static str, Option<String>) {
    let why = match text {
        "" => "the glob is empty",
        _ if text.starts_with('#') => "a glob that starts with # is a comment",
        _ if text.starts_with('/') => "git's paths never start with /",
        _ if text.ends_with('/') => "a file's path never ends with /",
        _ if !is_real_path(text) => "git's paths never hold . or .. as a folder",
        _ => "no name fits it",
    };
    let names: Vec<&str> = text
        .split('/')
        .filter(|name| !["", "."].contains(name))
        .collect();
    let fixed = format!(
        "{}{}",
        names.join("/"),
        if text.ends_with('/') && !text.ends_with("**/") {
            "/**"
        } else {
            ""
        }
    );
    let is_live = Glob::new(&fixed).is_ok_and(|glob| glob.samples().next().is_some());
    (why, is_live.then_some(fixed))
}

/// A glob as a YAML string that keeps its backslashes.
pub fn quoted(glob: &str) -> String {
    if glob.contains(['\\', '"']) {
        format!("'{}'", glob.replace('\'', "''"))
    } else {
        format!("\"{glob}\"")
    }
}
