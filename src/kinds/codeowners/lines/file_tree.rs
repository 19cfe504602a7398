//! Searches the repository's list of files for the paths that a CODEOWNERS line may have been meant for.

use std::cell::OnceCell;

use foldhash::HashMap;

use crate::kinds::codeowners::rules::{Line, Rules};
use crate::text::pattern;

/// The files of a repository, as paths from its top.
pub struct FileTree<'a> {
    /// They are sorted, so that all the files of a folder are next to each other.
    files: &'a [String],
    rules: &'a Rules,
    /// Files and folders by their last name in lower case. It has only names that end some line's [`literal_prefix`], and
    /// is built on first use.
    paths_by_name: OnceCell<HashMap<String, Vec<&'a str>>>,
}

/// Returns the names of a line's pattern before the first with a wildcard or an escape: `src/db` for `/src/db/*.sql`.
pub fn literal_prefix(line: &Line) -> &str {
    pattern!(r"^[^*?\\]+(/|$)")
        .find(&line.pattern)
        .map_or("", |prefix| prefix.as_str().trim_matches('/'))
}

impl<'a> FileTree<'a> {
    /// Makes a tree of `files`, which must be sorted.
    pub fn new(files: &'a [String], rules: &'a Rules) -> Self {
        Self {
            files,
            rules,
            paths_by_name: OnceCell::new(),
        }
    }

    /// Returns the files in a folder, at any depth. The empty folder is the top.
    pub fn files_below(&self, folder: &str) -> impl Iterator<Item = &'a String> {
        let prefix = if folder.is_empty() {
            String::new()
        } else {
            format!("{folder}/")
        };
        let first = self.files.partition_point(|file| *file < prefix);
        self.files[first..]
            .iter()
            .take_while(move |file| file.starts_with(&prefix))
    }

    /// Whether there is a file or a folder at this path.
    pub fn contains(&self, path: &str) -> bool {
        self.files_below(path).next().is_some()
            || self
                .files
                .binary_search_by(|file| file.as_str().cmp(path))
                .is_ok()
    }

    /// Returns the files and folders, anywhere, that have the same last name as a line's literal prefix, ignoring case.
    pub fn paths_named_like(&self, prefix: &str) -> &[&'a str] {
        let paths_by_name = self.paths_by_name.get_or_init(|| self.index_by_name());
        paths_by_name
            .get(&last_name(prefix).to_ascii_lowercase())
            .map(Vec::as_slice)
            .unwrap_or_default()
    }

    /// Groups the files and folders by their last name in lower case, for the names that end some
    /// line's literal prefix.
    fn index_by_name(&self) -> HashMap<String, Vec<&'a str>> {
        let mut paths_by_name: HashMap<String, Vec<&str>> = HashMap::default();
        for line in &self.rules.lines {
            paths_by_name.insert(
                last_name(literal_prefix(line)).to_ascii_lowercase(),
                Vec::new(),
            );
        }

        // One buffer serves for all names, since a large repository has millions.
        let mut name = String::new();
        for file in self.files {
            let folders = file.match_indices('/').map(|(end, _)| &file[..end]);
            for path in folders.chain([file.as_str()]) {
                last_name(path).clone_into(&mut name);
                name.make_ascii_lowercase();
                // A folder comes up once for each file in it.
                if let Some(paths) = paths_by_name.get_mut(&name)
                    && paths.last() != Some(&path)
                {
                    paths.push(path);
                }
            }
        }
        paths_by_name
    }
}

/// Returns what follows the path's last slash, or the whole path if it has none.
fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
