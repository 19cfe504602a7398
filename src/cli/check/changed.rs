//! The three ways to say which paths a change touches.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::config::text::Text;
use crate::host::checkout::Checkout;
use crate::text::quoting::unquote;

#[derive(clap::Args)]
pub struct Changed {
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

impl Changed {
    /// `rules` is the file whose globs the paths are for.
    pub fn paths(&self, rules: Option<&Path>) -> Result<Vec<String>> {
        let listed = self
            .paths
            .iter()
            .flat_map(|list| list.split(','))
            .map(str::trim)
            .filter(|path| !path.is_empty());
        let mut paths: Vec<String> = listed.map(str::to_owned).collect();
        if let Some(list) = &self.paths_from {
            paths.extend(paths_in(&Text::read_argument(list)?.content));
        }
        if let Some(base) = &self.base {
            paths.extend(changed_since(base, rules)?);
        }
        Ok(paths)
    }
}

/// Paths start at the top of the repository, except below a subfolder that has the rules.
fn changed_since(base: &str, rules: Option<&Path>) -> Result<Vec<String>> {
    let checkout = Checkout::open(Path::new("."))?;
    let repo = checkout.require_repo("--base")?;
    let has_rules = rules.is_none_or(|file| checkout.relative(file).is_some());
    let prefix = checkout
        .root
        .strip_prefix(&repo.top)
        .ok()
        .filter(|_| has_rules)
        .unwrap_or(Path::new(""));
    let changed = repo.changed_paths(&repo.merge_base(base)?)?;
    Ok(changed
        .iter()
        .map(|path| {
            path.strip_prefix(prefix)
                .unwrap_or(path)
                .to_string_lossy()
                .into_owned()
        })
        .collect())
}

/// Without `-z`, git puts an unusual name in quotes, where no glob would match it.
fn paths_in(list: &str) -> Vec<String> {
    let paths: Vec<String> = if list.contains('\0') {
        list.split('\0').map(str::to_owned).collect()
    } else {
        list.split(['\n', '\r'])
            .map(|line| unquote(line.trim()))
            .collect()
    };
    paths
        .into_iter()
        .filter(|path| !path.trim().is_empty())
        .collect()
}
