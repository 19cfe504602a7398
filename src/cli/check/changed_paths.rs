//! The flags with which `check gate` and `check route` are told which paths a change touches.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::config::text::Text;
use crate::host::checkout::Checkout;
use crate::text::quoting::unquote;

#[derive(clap::Args)]
pub struct ChangedPaths {
    /// The changed paths, separated by commas
    #[arg(long, value_name = "P,Q")]
    paths: Vec<String>,
    /// A file of changed paths, one per line or separated by NUL; - is stdin
    #[arg(long, value_name = "FILE")]
    pub paths_from: Option<PathBuf>,
    /// Ask git for all that changed since the merge base with REF, uncommitted work included
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
}

impl ChangedPaths {
    /// Returns the paths from all three flags together.
    ///
    /// `rules_file` holds the globs that the paths will be matched against. `None` stands for the
    /// config in the current folder.
    pub fn read(&self, rules_file: Option<&Path>) -> Result<Vec<String>> {
        let mut paths: Vec<String> = self
            .paths
            .iter()
            .flat_map(|list| list.split(','))
            .map(str::trim)
            .filter(|path| !path.is_empty())
            .map(str::to_owned)
            .collect();
        if let Some(file) = &self.paths_from {
            paths.extend(parse_path_list(&Text::read_argument(file)?.content));
        }
        if let Some(base) = &self.base {
            paths.extend(changed_since(base, rules_file)?);
        }
        Ok(paths)
    }
}

/// Returns the paths that changed since the merge base with `base`.
///
/// They start at the top of the repository. But if the current folder holds the rules, as a package
/// in a monorepo may, the paths inside it start there, because the rules' globs do.
fn changed_since(base: &str, rules_file: Option<&Path>) -> Result<Vec<String>> {
    let checkout = Checkout::open(Path::new("."))?;
    let repo = checkout.require_repo("--base")?;

    let are_rules_here = rules_file.is_none_or(|file| checkout.relative(file).is_some());
    let prefix = match checkout.root.strip_prefix(&repo.top) {
        Ok(current_folder) if are_rules_here => current_folder,
        _ => Path::new(""),
    };

    let changed = repo.changed_paths(&repo.merge_base(base)?)?;
    Ok(changed
        .iter()
        .map(|path| path.strip_prefix(prefix).unwrap_or(path))
        .map(|path| path.to_string_lossy().into_owned())
        .collect())
}

/// Splits a list of paths as git prints it: separated by NUL, or one on each line.
fn parse_path_list(list: &str) -> Vec<String> {
    let mut paths: Vec<String> = if list.contains('\0') {
        list.split('\0').map(str::to_owned).collect()
    } else {
        // Without `-z`, git puts an unusual name in quotes, where no glob would match it.
        list.split(['\n', '\r'])
            .map(|line| unquote(line.trim()))
            .collect()
    };
    paths.retain(|path| !path.trim().is_empty());
    paths
}
