//! `firedrill check tests`: reads one file of the user's tests, without running it, and reports the
//! tests that cannot fail. This module is that command, and holds no unit tests.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use crate::cli::printing::{print, print_json};
use crate::config::text::Text;
use crate::inspect::quality::{PASS_MARK, Quality};
use crate::inspect::{ParseError, Subject, Suite};
use crate::output::printable;
use crate::results::Exit;
use crate::text::spelling::count;

/// The size of the largest file that is parsed.
const MAX_FILE_MIB: u64 = 4;

#[derive(clap::Args)]
pub struct CheckTests {
    /// A file of tests in JavaScript, TypeScript, Python or Rust
    file: PathBuf,
    /// The file that they test. With it, imports and copied values are checked too
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,
    /// Print the score and the issues as JSON
    #[arg(long)]
    json: bool,
}

impl CheckTests {
    pub fn execute(self) -> Result<Exit> {
        let suite = parse_file(&self.file, Suite::parse)?;
        let code_under_test = match &self.source {
            Some(path) => Some(parse_file(path, Subject::parse)?),
            None => None,
        };

        let quality = Quality::assess(&suite, code_under_test.as_ref());
        if self.json {
            print_json(&quality)?;
        } else {
            print(&printable(&as_text(&quality, &self.file)))?;
        }

        if !quality.passed {
            Ok(Exit::Failure)
        } else if quality.issues.is_empty() {
            Ok(Exit::Proceed)
        } else {
            Ok(Exit::Warning)
        }
    }
}

/// Reads a file, and hands its path and content to `parse`. An error starts with the file's name.
fn parse_file<T>(path: &Path, parse: fn(&str, &str) -> Result<T, ParseError>) -> Result<T> {
    let text = Text::read(path, &path.display().to_string(), MAX_FILE_MIB)?;
    // The parser gets the whole path, because a package may be imported by the name of its folder.
    let absolute = std::path::absolute(path)?;
    parse(&absolute.to_string_lossy(), &text.content).map_err(|error| match error {
        ParseError::Syntax { line, .. } => anyhow!("{}:{line}: {error}", text.name),
        _ => anyhow!("{}: {error}", text.name),
    })
}

/// Renders a line for each issue in `file`, and then the score.
fn as_text(quality: &Quality, file: &Path) -> String {
    let mut text = String::new();
    for issue in &quality.issues {
        text += &format!(
            "{}:{}: {} [{}] {}\n",
            file.display(),
            issue.line,
            issue.severity,
            issue.flaw,
            issue.message
        );
    }

    let verdict = if quality.passed { "PASSED" } else { "FAILED" };
    format!(
        "{text}{verdict}: score {} (the pass mark is {PASS_MARK}), {} in {}\n",
        quality.score,
        count(quality.issues.len(), "issue"),
        count(quality.tests, "test")
    )
}
