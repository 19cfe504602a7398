//! `firedrill check route`: chooses a light or a full human review for a change.
//!
//! It goes by the changed paths, and by the score and the risk level that other tools left in the
//! pull request's comments.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::changed_paths::ChangedPaths;
use crate::cli::printing::{print, print_json};
use crate::config::text::Text;
use crate::glob::Glob;
use crate::kinds::router;
use crate::kinds::router::rules::verdict_sentinel;
use crate::output::printable;
use crate::results::Exit;
use crate::results::risk::assessment::escape_markdown;
use crate::results::risk::scale::Route;

#[derive(clap::Args)]
pub struct CheckRoute {
    /// The pull request's comments, with their `scorer-output` and `pe-output` markers; - is stdin
    #[arg(default_value = "-")]
    file: PathBuf,
    #[command(flatten)]
    changed: ChangedPaths,
    /// Treat a change to a path that matches this glob as privileged (may be repeated)
    #[arg(long, value_name = "GLOB", value_parser = Glob::new)]
    privileged: Vec<Glob>,
    /// Use this table of routes instead of the configured or built-in one
    #[arg(long, value_name = "FILE")]
    matrix: Option<PathBuf>,
    /// Read this file instead of ./firedrill.yaml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print the route, labels and reason as JSON
    #[arg(long)]
    json: bool,
}

impl CheckRoute {
    /// Prints the review that the change gets. Returns a failure unless that is the light one.
    pub fn execute(self) -> Result<Exit> {
        let both_read_stdin =
            self.file.as_os_str() == "-" && self.changed.paths_from.as_ref() == Some(&self.file);
        ensure!(
            !both_read_stdin,
            "the comments and the paths cannot both come from stdin; name a file for one"
        );
        let comments = Text::read_argument(&self.file)?.content;
        let paths = self.changed.read(self.config.as_deref())?;

        let routing = router::decide(
            &comments,
            &paths,
            self.config.as_deref(),
            self.matrix.as_deref(),
            &self.privileged,
        )?;
        if self.json {
            print_json(&routing)?;
        } else {
            // Markup is escaped, because a path in the reason could pass for a second verdict.
            let labels = escape_markdown(&routing.labels.join(","));
            let reason = escape_markdown(&routing.reason);
            let verdict = verdict_sentinel(routing.route);
            print(&printable(&format!(
                "{verdict}\nLabels: {labels}\nReason: {reason}\n"
            )))?;
        }

        if routing.route == Route::Light {
            Ok(Exit::Proceed)
        } else {
            Ok(Exit::Failure)
        }
    }
}
