//! `firedrill demo`: drills (tests) the guardrails of a sample project that is built into the
//! binary, before and after those guardrails are fixed. Both runs are real, in a temporary git
//! repository.

use std::path::Path;

use anyhow::{Result, ensure};
use console::Style;
use include_dir::{Dir, DirEntry, include_dir};

use super::printing::print;
use crate::config::{Flags, SandboxFlags};
use crate::drill::Jobs;
use crate::host::scratch::Scratch;
use crate::output::terminal::Length;
use crate::output::{Screen, terminal};
use crate::results::{Exit, Report};
use crate::run::Selection;

static DEMO_FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/fixtures/demo");

/// One run of the demo.
struct Stage {
    /// The folder of [`DEMO_FILES`] whose files are copied over the project first.
    folder: &'static str,
    heading: &'static str,
    expected_exit: Exit,
}

const STAGES: [Stage; 2] = [
    Stage {
        folder: "before",
        heading: "1. A small shop has a path gate, a circuit breaker and tests that pass. It all looks fine.",
        expected_exit: Exit::Failure,
    },
    Stage {
        folder: "fixed",
        heading: "2. The same shop, after the fixes above.",
        expected_exit: Exit::Proceed,
    },
];

const NEXT_STEP: &str =
    "To drill your own project, run `firedrill --verifier-cmd \"YOUR TEST COMMAND\"` in it.";

#[derive(clap::Args)]
pub struct Demo {
    #[arg(from_global)]
    verbose: u8,
}

impl Demo {
    /// Builds the sample project, and prints a report for each stage. Fails if a stage does not end
    /// with the exit code that is expected of it.
    pub fn execute(self) -> Result<Exit> {
        let screen = Screen::for_stdout();
        let scratch = Scratch::new(None)?;
        let root = scratch.path().join("shop");
        // The user's git template could add hooks, which would be drilled too.
        let repository = git2::Repository::init_opts(
            &root,
            git2::RepositoryInitOptions::new().external_template(false),
        )?;

        for stage in STAGES {
            let heading = screen.hanging("", &Style::new().bold().underlined(), stage.heading);
            print(&format!("{heading}\n"))?;

            if let Some(files) = DEMO_FILES.get_dir(stage.folder) {
                extract_files(files, stage.folder, &root)?;
            }
            commit_all(&repository, stage.folder)?;

            let report = run_drills(&root)?;
            let text = terminal::render(&report, Length::from_flags(true, self.verbose), screen);
            print(&format!("{text}Exit code {}.\n\n", report.exit_code))?;
            ensure!(
                report.exit() == stage.expected_exit,
                "this run of the demo should have ended with exit code {}",
                stage.expected_exit as u8
            );
        }

        print(&screen.line(NEXT_STEP))?;
        Ok(Exit::Proceed)
    }
}

/// Drills the project at `root` with no cache and no sandbox, and returns the report.
fn run_drills(root: &Path) -> Result<Report> {
    let flags = Flags {
        no_cache: true,
        // Only our own scripts run here, so the demo also works on a system that has no sandbox.
        sandbox: SandboxFlags::off(),
        ..Flags::default()
    };
    Selection::load(root, flags)?.run(Jobs::default(), false)
}

/// Writes the embedded `files` below `root`, at any depth, with `prefix` removed from their paths.
fn extract_files(files: &Dir, prefix: &str, root: &Path) -> Result<()> {
    for entry in files.entries() {
        let path = root.join(entry.path().strip_prefix(prefix)?);
        match entry {
            DirEntry::Dir(subfolder) => {
                std::fs::create_dir_all(path)?;
                extract_files(subfolder, prefix, root)?;
            }
            DirEntry::File(file) => std::fs::write(path, file.contents())?,
        }
    }
    Ok(())
}

/// Commits every file in the working tree, even one that the user's git settings ignore.
fn commit_all(repository: &git2::Repository, message: &str) -> Result<()> {
    let mut index = repository.index()?;
    index.add_all(["*"], git2::IndexAddOption::FORCE, None)?;
    index.write()?;
    let tree = repository.find_tree(index.write_tree()?)?;

    // The first commit has no parent.
    let head = repository.head().and_then(|head| head.peel_to_commit());
    let parents: Vec<&git2::Commit> = head.iter().collect();

    let author = git2::Signature::now("firedrill", "firedrill@localhost")?;
    repository.commit(Some("HEAD"), &author, &author, message, &tree, &parents)?;
    Ok(())
}
