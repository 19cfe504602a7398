//! `firedrill [ROOT]` and `firedrill run`: runs the drills, and writes the report, the evidence
//! and the patch that the flags ask for. A drill is one input for one guardrail, with the answer
//! that is expected.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{Arg, Args, CommandFactory};

use super::evidence::EvidenceFlags;
use super::output::OutputFlags;
use super::printing::print_note;
use super::repeat_command::command_without;
use super::target::Target;
use super::{Cli, fix};
use crate::config::Flags;
use crate::drill::Jobs;
use crate::host::{files, secrets};
use crate::kinds::verifier;
use crate::results::Exit;
use crate::text::spelling;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    destinations: Destinations,
    #[command(flatten)]
    target: Target,
}

/// The flags that say where the results of a run go.
#[derive(Args)]
struct Destinations {
    #[command(flatten)]
    output: OutputFlags,
    /// Also try fixes on a copy of the project, and write those that work as a patch for `git apply`
    #[arg(long, value_name = "FILE")]
    fix: Option<PathBuf>,
    #[command(flatten)]
    evidence: EvidenceFlags,
}

impl Run {
    /// Returns how often `-v` was given.
    pub fn verbosity(&self) -> u8 {
        self.destinations.output.verbose
    }

    /// Runs the drills, writes all that the flags ask for, and returns the report's exit code.
    pub fn execute(self) -> Result<Exit> {
        let Destinations {
            output,
            fix: patch_file,
            evidence,
        } = self.destinations;
        let root = self.target.root.clone();

        // A run can take long, so every mistake that can be found beforehand is.
        refuse_mistyped_command(&root)?;
        output.check_destinations(None)?;
        if let Some(path) = &patch_file {
            files::check_writable(path)?;
        }
        let mut selection = self.target.select_guardrails()?;
        if !selection.skip_guardrails_of_outer_runs()? {
            print_note(
                "this run was started by a guardrail that firedrill is drilling; that guardrail is not drilled again inside its own drill",
            );
            return Ok(Exit::Proceed);
        }
        ensure!(
            !(selection.context.flags.is_one_of_several_shards() && evidence.is_wanted()),
            "one shard is no evidence for the whole run; pass --record or --attest to `firedrill report` when you merge the shards"
        );
        ensure!(
            !output.wants_mutation_report() || selection.drills_kind(verifier::KIND.name),
            "--mutation-report needs a verifier, and this run has none; pass --verifier-cmd"
        );
        evidence.check_can_write(&root)?;

        let mut report = selection.run(Jobs::default(), output.allow_warnings)?;
        if let Some(provenance) = &mut report.provenance {
            provenance.command = command_that_repeats_this_run();
        }

        let exit = output.write_report(&report, &[])?;
        evidence.write(&report, &root, output.html_file())?;
        if let Some(path) = &patch_file {
            fix::write_patch(path, &selection.context, &report)?;
        }
        Ok(exit)
    }
}

/// Fails with a suggestion if `root` does not exist and resembles a command, as in
/// `firedrill lsit`.
fn refuse_mistyped_command(root: &Path) -> Result<()> {
    if root.exists() {
        return Ok(());
    }
    let typed = root.to_string_lossy();
    let cli = Cli::command();
    let command_names = cli.get_subcommands().map(clap::Command::get_name);
    if let Some(name) = spelling::closest(&typed, command_names) {
        bail!(
            "`{typed}` is not a folder; did you mean the command `firedrill {name}`? Flags go after a command."
        );
    }
    Ok(())
}

/// Returns this process's command line as the report records it, with secrets masked.
fn command_that_repeats_this_run() -> String {
    let arguments = std::env::args_os()
        .skip(1)
        .map(|argument| secrets::mask(&argument.to_string_lossy()));
    command_without(&unrecorded_flags(), arguments)
}

/// Returns the flags that the recorded command leaves out: those that only say where results go,
/// and `--shard`, which picks one machine's part of a run, because the merged report stands for the
/// whole run.
fn unrecorded_flags() -> Vec<Arg> {
    let mut flags = flags_of::<Destinations>();
    // This one changes the exit code, so it is needed to repeat the run.
    flags.retain(|flag| flag.get_id() != "allow_warnings");

    let drill_flags = flags_of::<Flags>().into_iter();
    flags.extend(drill_flags.filter(|flag| flag.get_id() == "shard"));
    flags
}

/// Returns clap's definitions of the flags in `T`.
fn flags_of<T: Args>() -> Vec<Arg> {
    let command = T::augment_args(clap::Command::default());
    command.get_arguments().cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the command that a report records for these arguments.
    fn recorded(arguments: &str) -> String {
        let arguments = shell_words::split(arguments).unwrap();
        command_without(&unrecorded_flags(), arguments.into_iter())
    }

    #[test]
    fn the_recorded_command_leaves_out_destinations_and_the_shard() {
        let arguments = "--json --all-findings --record -v -vv --verbose --html a --junit=b \
            --sarif - --markdown c --mutation-report d --fix e --attest f --sign g --shard 0/2";
        assert_eq!(recorded(arguments), "firedrill");
    }

    #[test]
    fn the_recorded_command_keeps_what_decides_the_result() {
        assert_eq!(
            recorded("shop --html a --allow-warnings -j 2 --verifier-cmd 'npm test' --json -"),
            "firedrill shop --allow-warnings -j 2 --verifier-cmd 'npm test' -"
        );
    }
}
