//! Deals with symbolic links among a project's source files. No mutant, or planted bug, is ever
//! written through one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::host::checkout::Checkout;
use crate::mutate::{Language, classify};

/// How much of a linked folder is searched for code.
const MAX_ENTRIES_SEARCHED: usize = 2000;

/// Returns a pathspec with its links resolved, because git does not follow them.
///
/// A glob, or a path that leads out of `root`, is returned as it is.
pub fn resolve_pathspec(root: &Path, pathspec: &str) -> String {
    if let Ok(real) = root.join(pathspec).canonicalize()
        && let Ok(relative) = real.strip_prefix(root)
        && let Some(relative) = relative.to_str()
        && !relative.is_empty()
    {
        return relative.to_owned();
    }
    pathspec.to_owned()
}

/// Whether `path` is a link to code outside the repository that may be part of the product, as
/// against tests or vendored code.
pub fn leads_to_outside_code(checkout: &Checkout, path: &str) -> bool {
    let link = checkout.root.join(path);
    if !link.is_symlink() {
        return false;
    }
    let Ok(target) = link.canonicalize() else {
        return false;
    };
    if target.starts_with(checkout.top()) {
        return false;
    }

    // The link may stand for a folder, such as `vendor`, or for a file.
    let is_excluded_by_name = classify::skip_reason_by_path(&format!("{path}/a")).is_some()
        || classify::skip_reason_by_path(path).is_some();
    !is_excluded_by_name && holds_code(&target)
}

/// Whether `path` is a source file, or a folder with one among its first [`MAX_ENTRIES_SEARCHED`]
/// entries.
fn holds_code(path: &Path) -> bool {
    WalkDir::new(path)
        .into_iter()
        .flatten()
        .take(MAX_ENTRIES_SEARCHED)
        .any(|entry| {
            entry
                .path()
                .to_str()
                .and_then(Language::by_extension)
                .is_some()
        })
}

/// Tells which files lie below a link, asking the file system only once for each folder.
pub struct LinkedFolders<'a> {
    root: &'a Path,
    is_linked: HashMap<PathBuf, bool>,
}

impl<'a> LinkedFolders<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self {
            root,
            is_linked: HashMap::new(),
        }
    }

    /// Whether any folder on the way from the root to this file is a link.
    pub fn contain(&mut self, path: &str) -> bool {
        let folder = Path::new(path).parent().unwrap_or(Path::new(""));
        *self.is_linked.entry(folder.to_owned()).or_insert_with(|| {
            folder
                .ancestors()
                .any(|above| self.root.join(above).is_symlink())
        })
    }
}
