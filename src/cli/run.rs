//! `firedrill [ROOT]`: run the drills.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::proof::Proof;
use super::{Cli, Output, complain, fix};
use crate::config::Flags;
use crate::drill::Jobs;
use crate::host::{files, secrets};
use crate::results::Exit;
use crate::run::Selection;
use crate::text::spelling;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    pub output: Output,
    /// Also write a patch, for `git apply`, of the fixes that hold on a copy
    #[arg(long, value_name = "FILE")]
    fix: Option<PathBuf>,
    #[command(flatten)]
    proof: Proof,
    #[command(flatten)]
    target: Target,
}

/// The project, and the flags that choose its drills.
#[derive(clap::Args)]
pub struct Target {
    /// The project's folder
    #[arg(default_value = ".")]
    pub root: PathBuf,
    #[command(flatten)]
    pub flags: Flags,
}

impl Run {
    pub fn execute(self) -> Result<Exit> {
        let names = Cli::command_names();
        let typed = self.target.root.to_string_lossy();
        if !self.target.root.exists()
            && let Some(name) = spelling::closest(&typed, names.iter().map(String::as_str))
        {
            bail!(
                "`{typed}` is no folder; did you mean the command `firedrill {name}`? Flags go after a command."
            );
        }
        self.output.check()?;
        self.fix
            .iter()
            .try_for_each(|path| files::check_writable(path))?;
        let (root, is_shard) = (
            self.target.root.clone(),
            self.target.flags.shard.is_some_and(|shard| shard.count > 1),
        );
        let mut selection = self.target.select()?;
        if !selection.avoid_nesting()? {
            complain(
                "note",
                "a guardrail that firedrill is drilling has started firedrill; it is not drilled inside its own drill",
            );
            return Ok(Exit::Proceed);
        }
        self.proof.check(is_shard, &root)?;
        let mut report = selection.run(Jobs::default(), self.output.allow_warnings)?;
        if let Some(provenance) = &mut report.provenance {
            provenance.command = repeating(
                std::env::args_os()
                    .skip(1)
                    .map(|argument| secrets::mask(&argument.to_string_lossy())),
            );
        }
        let exit = self.output.show(&report)?;
        self.proof.keep(&report, &root, self.output.page())?;
        self.fix
            .iter()
            .try_for_each(|path| fix::write_patch(path, &selection.context, &report))?;
        Ok(exit)
    }
}

/// The command line without what only says where results go, or which shard this is.
fn repeating(mut arguments: impl Iterator<Item = String>) -> String {
    const SWITCHES: [&str; 6] = [
        "--all-findings",
        "--json",
        "--record",
        "--verbose",
        "-v",
        "-vv",
    ];
    const WITH_VALUE: [&str; 9] = [
        "--mutation-report",
        "--fix",
        "--html",
        "--junit",
        "--sarif",
        "--markdown",
        "--attest",
        "--sign",
        "--shard",
    ];
    let mut kept = vec!["firedrill".to_owned()];
    while let Some(argument) = arguments.next() {
        let flag = argument.split('=').next().unwrap_or_default();
        if WITH_VALUE.contains(&argument.as_str()) {
            arguments.next();
        } else if !WITH_VALUE.contains(&flag) && !SWITCHES.contains(&flag) {
            kept.push(argument);
        }
    }
    shell_words::join(kept)
}

impl Target {
    pub fn select(self) -> Result<Selection> {
        Selection::load(&self.root, self.flags)
    }
}
