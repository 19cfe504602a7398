//! `firedrill check tests`.

use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow};

use crate::cli::print;
use crate::config::text::Text;
use crate::inspect::quality::{PASS_MARK, Quality};
use crate::inspect::{Subject, Suite, Unreadable};
use crate::output::{json, printable};
use crate::results::Exit;
use crate::text::spelling::count;

const LIMIT_MIB: u64 = 4;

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

fn read<T>(path: &Path, parse: fn(&str, &str) -> Result<T, Unreadable>) -> Result<T> {
    let text = Text::read(path, &path.display().to_string(), LIMIT_MIB)?;
    let placed = |error: Unreadable| -> Error {
        match error {
            Unreadable::Syntax { line, .. } => anyhow!("{}:{line}: {error}", text.name),
            _ => anyhow!("{}: {error}", text.name),
        }
    };
    // The whole path, because a package may be imported by the name of its folder.
    parse(&std::path::absolute(path)?.to_string_lossy(), &text.content).map_err(placed)
}

impl CheckTests {
    pub fn execute(self) -> Result<Exit> {
        let suite = read(&self.file, Suite::parse)?;
        let subject = self
            .source
            .as_deref()
            .map(|path| read(path, Subject::parse))
            .transpose()?;
        let quality = Quality::of(&suite, subject.as_ref());
        print(&if self.json {
            json::render(&quality)?
        } else {
            printable(&self.in_words(&quality))
        })?;
        Ok(match quality {
            Quality { passed: false, .. } => Exit::Failure,
            Quality { issues, .. } if issues.is_empty() => Exit::Proceed,
            _ => Exit::Warning,
        })
    }

    fn in_words(&self, quality: &Quality) -> String {
        let file = self.file.display();
        let issues = quality.issues.iter();
        let issues: String = issues
            .map(|it| {
                format!(
                    "{file}:{}: {} [{}] {}\n",
                    it.line, it.severity, it.flaw, it.message
                )
            })
            .collect();
        format!(
            "{issues}{}: score {} (the pass mark is {PASS_MARK}), {} in {}\n",
            if quality.passed { "PASSED" } else { "FAILED" },
            quality.score,
            count(quality.issues.len(), "issue"),
            count(quality.tests, "test")
        )
    }
}
