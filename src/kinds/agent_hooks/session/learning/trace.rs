//! What one watched run of a hook did, and the files that the hook has been seen to use.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::pattern::Pattern;
use crate::config::text::read_leniently;
use crate::glob::is_inner_path;
use crate::host::secrets::file_names::is_secret_file;

/// What the project's root is called in a trace, wherever the copy was.
pub const ROOT: &str = "/project";
/// The name under which a hook's own command line is one of its files.
pub const INLINE: &str = "";

/// A larger file is taken for data that holds no rules.
const MAX_SOURCE_BYTES: u64 = 300_000;

/// A line of one of the hook's files.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Place {
    /// From the project's root, or [`INLINE`].
    pub file: String,
    pub line: usize,
}

/// One test of a text against a pattern.
#[derive(Debug, Clone)]
pub struct Comparison {
    pub place: Place,
    pub pattern: Pattern,
    /// `None` if the watcher could not see it, as inside `jq`.
    pub subject: Option<String>,
    pub has_matched: bool,
}

/// What one run of a hook did.
#[derive(Debug, Default)]
pub struct Trace {
    pub comparisons: Vec<Comparison>,
    /// The lines that ran, in order where the watcher can tell it.
    pub lines: Vec<Place>,
}

/// The project's files that a hook has been seen to run or open, with their text.
pub struct Sources<'a> {
    root: PathBuf,
    /// The files that git does not ignore, sorted. `None` if the hook's own script is ignored, so that
    /// ignored files count too.
    shared_files: Option<&'a [String]>,
    /// In the order in which they were first seen.
    pub files: Vec<(String, Rc<str>)>,
    /// `None` for a name that is no small text file of the project.
    by_name: HashMap<String, Option<usize>>,
}

impl<'a> Sources<'a> {
    /// Starts with the hook's command line alone.
    pub fn new(root: &Path, shared_files: Option<&'a [String]>, command_line: &str) -> Self {
        Self {
            root: root.to_owned(),
            shared_files,
            files: vec![(INLINE.to_owned(), command_line.into())],
            by_name: HashMap::new(),
        }
    }

    /// Adds the file that a trace calls `name`, and returns its path from the root and its text.
    /// Returns `None` if it is no small text file of the project.
    pub fn add(&mut self, name: &str) -> Option<(String, Rc<str>)> {
        if !self.by_name.contains_key(name) {
            let index = self.find_or_read(name);
            self.by_name.insert(name.to_owned(), index);
        }
        self.by_name[name].map(|index| self.files[index].clone())
    }

    pub fn text(&self, file: &str) -> Option<&str> {
        let (_, text) = self.files.iter().find(|(path, _)| path == file)?;
        Some(text)
    }

    fn find_or_read(&mut self, name: &str) -> Option<usize> {
        // What bash, Python and Node call code that is not in a file.
        if ["", "environment", "main", "<string>", "<stdin>", "[eval]"].contains(&name) {
            return Some(0);
        }
        let relative = name
            .strip_prefix(ROOT)
            .map_or(name, |rest| rest.trim_start_matches('/'));
        let file = self.root.join(relative).canonicalize().ok()?;
        let path = file.strip_prefix(&self.root).ok()?.to_str()?;
        let metadata = file.metadata().ok()?;
        if !is_inner_path(path) || !metadata.is_file() || metadata.len() > MAX_SOURCE_BYTES {
            return None;
        }
        if let Some(files) = self.shared_files
            && files
                .binary_search_by(|shared| shared.as_str().cmp(path))
                .is_err()
        {
            return None;
        }
        if let Some(index) = self.files.iter().position(|(known, _)| known == path) {
            return Some(index);
        }
        let text = read_leniently(&file);
        if text.contains('\0') || is_secret_file(path) {
            return None;
        }
        self.files.push((path.to_owned(), text.into()));
        Some(self.files.len() - 1)
    }

    /// Returns the place that a record names, if it is in one of the hook's files.
    pub fn place(&mut self, name: &str, line: &str) -> Option<Place> {
        let (file, _) = self.add(name)?;
        let line = line.trim().parse().ok()?;
        Some(Place { file, line })
    }
}
