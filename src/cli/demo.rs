//! `firedrill demo`: a bundled project, really drilled before and after it is fixed.

use std::path::Path;

use anyhow::{Result, ensure};
use console::Style;
use include_dir::{Dir, DirEntry, include_dir};

use super::print;
use crate::config::{Flags, SandboxFlags};
use crate::drill::Jobs;
use crate::host::scratch::Scratch;
use crate::output::terminal::Length;
use crate::output::{Screen, terminal};
use crate::results::Exit;
use crate::run::Selection;

static PROJECT: Dir = include_dir!("$CARGO_MANIFEST_DIR/fixtures/demo");

/// The folder whose files are laid over the project, what to say first, and how the run must end.
const ACTS: [(&str, &str, Exit); 2] = [
    (
        "before",
        "1. A small shop has a path gate, a circuit breaker and tests that pass. It all looks fine.",
        Exit::Failure,
    ),
    (
        "fixed",
        "2. The same shop, after the fixes above.",
        Exit::Proceed,
    ),
];

#[derive(clap::Args)]
pub struct Demo {
    #[arg(from_global)]
    verbose: u8,
}

impl Demo {
    pub fn execute(self) -> Result<Exit> {
        let screen = Screen::for_stdout();
        let scratch = Scratch::new(None)?;
        let root = scratch.path().join("shop");
        let repository = git2::Repository::init_opts(
            &root,
            git2::RepositoryInitOptions::new().external_template(false),
        )?;
        for (folder, introduction, expected) in ACTS {
            print(&format!(
                "{}\n",
                screen.hanging("", &Style::new().bold().underlined(), introduction)
            ))?;
            PROJECT
                .get_dir(folder)
                .into_iter()
                .try_for_each(|files| extract(files, folder, &root))?;
            commit(&repository, folder)?;
            // Only our own scripts run here, so the demo also works on a system that has no sandbox.
            let flags = Flags {
                no_cache: true,
                sandbox: SandboxFlags::off(),
                ..Flags::default()
            };
            let report = Selection::load(&root, flags)?.run(Jobs::default(), false)?;
            print(&format!(
                "{}Exit code {}.\n\n",
                terminal::render(&report, Length::of(true, self.verbose), screen),
                report.exit_code
            ))?;
            ensure!(
                report.exit() == expected,
                "this run of the demo should have ended with exit code {}",
                expected as u8
            );
        }
        print(&screen.line("To drill your own project, run `firedrill --verifier-cmd \"YOUR TEST COMMAND\"` in it."))?;
        Ok(Exit::Proceed)
    }
}

fn extract(files: &Dir, folder: &str, root: &Path) -> Result<()> {
    for entry in files.entries() {
        let path = root.join(entry.path().strip_prefix(folder)?);
        match entry {
            DirEntry::Dir(inner) => std::fs::create_dir_all(path)
                .map_err(Into::into)
                .and_then(|()| extract(inner, folder, root))?,
            DirEntry::File(file) => std::fs::write(path, file.contents())?,
        }
    }
    Ok(())
}

fn commit(repository: &git2::Repository, message: &str) -> Result<()> {
    let mut index = repository.index()?;
    index.add_all(["*"], git2::IndexAddOption::FORCE, None)?;
    index.write()?;
    let tree = repository.find_tree(index.write_tree()?)?;
    let author = git2::Signature::now("firedrill", "firedrill@localhost")?;
    let parent = repository
        .head()
        .and_then(|head| head.peel_to_commit())
        .ok();
    repository.commit(
        Some("HEAD"),
        &author,
        &author,
        message,
        &tree,
        &Vec::from_iter(&parent),
    )?;
    Ok(())
}
