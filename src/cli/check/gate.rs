//! `firedrill check gate`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::cli::complain;
use crate::config::text::Text;
use crate::drill::Exit;
use crate::guardrails::gate::{DEFAULT_FILE, PolicyFile};
use crate::host::checkout::Checkout;
use crate::rules::gate::Action;
use crate::rules::quoting::unquote;

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
pub struct CheckGate {
    /// What is about to happen to the change
    #[arg(long, value_enum, ignore_case = true)]
    action: Action,
    /// The changed paths, separated by commas
    #[arg(long, value_name = "P,Q", group = "change")]
    paths: Vec<String>,
    /// A file of changed paths, one per line or separated by NUL; - is stdin
    #[arg(long, value_name = "FILE", group = "change")]
    paths_from: Option<PathBuf>,
    /// Ask git for all that changed since the merge base with REF, uncommitted work included
    #[arg(long, value_name = "REF", group = "change")]
    base: Option<String>,
    /// The policy
    #[arg(long, value_name = "FILE", default_value = DEFAULT_FILE)]
    gate_file: PathBuf,
    /// Print loop-gate's JSON
    #[arg(long)]
    json: bool,
}

impl CheckGate {
    pub fn execute(self) -> Result<Exit> {
        let file = PolicyFile::read(&self.gate_file, &self.gate_file.display().to_string())?;
        for ignored in file.ignored_keys() {
            let hint = ignored.meant.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
            complain("warning", &format!("{}: the key `{}` has no effect{hint}", ignored.location, ignored.key));
        }
        let listed = self.paths.iter().flat_map(|list| list.split(',')).map(str::trim).filter(|path| !path.is_empty());
        let mut paths: Vec<String> = listed.map(str::to_owned).collect();
        if let Some(list) = &self.paths_from {
            paths.extend(paths_in(&Text::read_argument(list)?.content));
        }
        match &self.base {
            Some(base) => paths.extend(self.changed_since(base)?),
            None => ensure!(!paths.is_empty(), "no path was given, so there is nothing to decide on"),
        }
        let decision = file.policy.decide(self.action, &paths);
        super::announce(&decision, self.json, "ALLOWED", decision.trigger, &decision.reason)
    }

    /// Paths start at the top of the repository, except below a subfolder that has the policy.
    fn changed_since(&self, base: &str) -> Result<Vec<String>> {
        let checkout = Checkout::open(Path::new("."))?;
        let repo = checkout.repo.as_ref().context("--base needs a git repository, and this folder is not in one")?;
        let has_policy = checkout.relative(&self.gate_file).is_some();
        let prefix = checkout.root.strip_prefix(&repo.top).ok().filter(|_| has_policy).unwrap_or(Path::new(""));
        let changed = repo.changed_paths(&repo.merge_base(base)?)?;
        Ok(changed
            .iter()
            .map(|path| path.strip_prefix(prefix).unwrap_or(path).to_string_lossy().into_owned())
            .collect())
    }
}

/// Without `-z`, git puts an unusual name in quotes, where no glob would match it.
fn paths_in(list: &str) -> Vec<String> {
    let paths: Vec<String> = if list.contains('\0') {
        list.split('\0').map(str::to_owned).collect()
    } else {
        list.split(['\n', '\r']).map(|line| unquote(line.trim())).collect()
    };
    paths.into_iter().filter(|path| !path.trim().is_empty()).collect()
}
