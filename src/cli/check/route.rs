//! `firedrill check route`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::changed::Changed;
use crate::cli::print;
use crate::config::text::Text;
use crate::glob::Glob;
use crate::kinds::router;
use crate::kinds::router::rules::sentinel;
use crate::output::{json, printable};
use crate::results::Exit;
use crate::results::risk::assessment::as_text;
use crate::results::risk::scale::Route;

#[derive(clap::Args)]
pub struct CheckRoute {
    /// The comments that hold the sentinels; - is stdin
    #[arg(default_value = "-")]
    file: PathBuf,
    #[command(flatten)]
    changed: Changed,
    /// A change to a path that matches is privileged (may be repeated)
    #[arg(long, value_name = "GLOB", value_parser = Glob::new)]
    privileged: Vec<Glob>,
    /// Use this matrix instead of the configured or built-in one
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
    pub fn execute(self) -> Result<Exit> {
        let shares_stdin =
            self.file.as_os_str() == "-" && self.changed.paths_from.as_ref() == Some(&self.file);
        ensure!(
            !shares_stdin,
            "the comments and the paths cannot both come from stdin; name a file for one"
        );
        let comments = Text::read_argument(&self.file)?.content;
        let paths = self.changed.paths(self.config.as_deref())?;
        let routing = router::decide(
            &comments,
            &paths,
            self.config.as_deref(),
            self.matrix.as_deref(),
            &self.privileged,
        )?;
        print(&if self.json {
            json::render(&routing)?
        } else {
            // The reason may hold a path, which must not pass for a second verdict.
            let (labels, reason) = (as_text(&routing.labels.join(",")), as_text(&routing.reason));
            printable(&format!(
                "{}\nLabels: {labels}\nReason: {reason}\n",
                sentinel(routing.route)
            ))
        })?;
        Ok(if routing.route == Route::Light {
            Exit::Proceed
        } else {
            Exit::Failure
        })
    }
}
