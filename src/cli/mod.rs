//! The command line. Each command has a file that parses, calls and prints.

mod baseline;
mod check;
mod compare;
mod demo;
mod explain;
mod fix;
mod fixture;
mod harden;
mod help;
mod init;
mod list;
mod log;
mod output;
mod proof;
mod reference;
mod replay;
mod report;
mod run;
mod verify;

use std::io::{ErrorKind, Write};
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::host::{sandbox, secrets};
use crate::output::printable;
use crate::results::Exit;
use crate::run::secret_sources::{self, Depth};
use output::Output;

const AFTER_HELP: &str = "\
Examples:
  firedrill                               Drill what is found, or what firedrill.yaml lists
  firedrill --fix fix.patch               Write a patch of the fixes that hold on a copy
  firedrill --verifier-cmd \"npm test\" --setup \"npm ci\"
                                          See whether the tests notice seeded bugs
  firedrill --html report.html --attest evidence.json
                                          Keep evidence for an auditor
  firedrill check gate --action commit --base main
                                          Apply gate.yaml to this branch

Exit codes: 0 proceed; 1 warnings or skips; 2 a failure, or the command could not do its job.";

/// Proves that the guardrails around a coding agent fire.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, args_override_self = true, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Run,
}

#[derive(Subcommand)]
enum Command {
    /// Run the drills (the default)
    Run(run::Run),
    /// Write a firedrill.yaml from what is found, and a baseline
    Init(init::Init),
    /// Record what each guard stops today: losing it then fails, and known gaps do not
    Baseline(baseline::Record),
    /// Show the drills without running them
    List(list::List),
    /// Show one drill's stimulus and reason
    Explain(explain::Explain),
    /// Run one mutant again, and keep its worktree and output
    Replay(replay::Replay),
    /// Turn a report's surviving mutants into a patch of proven tests. This runs generated code
    Harden(harden::Harden),
    /// Show a saved report, merge its shards, or set many repositories side by side
    Report(report::Merge),
    /// Show what got better or worse between two reports, or two versions of a prompt
    Compare(compare::Compare),
    /// Turn your own commits into fixtures for a risk judge
    Fixture(fixture::Fixture),
    /// Check that recorded evidence is intact, and still about today's files
    Verify(verify::Verify),
    /// Apply a guardrail's rules to a real change or run
    Check(check::Check),
    /// Drill a bundled project before and after its guardrails are fixed
    Demo(demo::Demo),
    /// Print the JSON Schema of a file format
    Schema { format: reference::Format },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, in roff
    Man,
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    if let Some(exit) = sandbox::run_if_asked() {
        return exit;
    }
    if std::env::args_os().skip(1).eq(["-h"]) {
        return print(&help::short(Cli::command()))
            .map_or(ExitCode::from(Exit::Failure as u8), |()| ExitCode::SUCCESS);
    }
    let matches = match Cli::command().try_get_matches() {
        // A usage error quotes the argument that is wrong.
        Err(error) if error.use_stderr() && secrets::contains_secret(&error.to_string()) => {
            return ExitCode::from(complain(
                "error",
                error.to_string().trim_start_matches("error: ").trim_end(),
            ) as u8);
        }
        parsed => parsed.unwrap_or_else(|error| error.exit()),
    };
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    // The first `-v` of `compare` has a meaning of its own.
    log::start(
        cli.run
            .output
            .verbose
            .saturating_sub(matches!(cli.command, Some(Command::Compare(_))).into()),
    );
    let run = || {
        learn_secrets(&matches);
        cli.dispatch()
    };
    let exit = match std::panic::catch_unwind(AssertUnwindSafe(run)) {
        Ok(Ok(exit)) => exit,
        Ok(Err(error)) => complain("error", &format!("{error:#}")),
        Err(_) => complain(
            "error",
            "firedrill crashed, which is a bug; nothing was proven",
        ),
    };
    ExitCode::from(exit as u8)
}

/// Reads the secrets of the project that the command is about, before anything is run or printed.
fn learn_secrets(matches: &ArgMatches) {
    let (name, arguments) = matches.subcommand().unwrap_or(("run", matches));
    let depth = match (name, arguments.subcommand_name()) {
        // These print nothing from the project but paths, and a loop runs `check gate` at each step.
        ("schema" | "completions" | "man" | "demo", _) | ("check", Some("gate")) => return,
        ("check", Some("breaker" | "route" | "trend" | "panel")) => Depth::Folder,
        _ => Depth::Project,
    };
    let root = arguments.try_get_one::<PathBuf>("root").ok().flatten();
    secret_sources::learn(root.map_or(Path::new("."), PathBuf::as_path), depth);
}

impl Cli {
    fn dispatch(self) -> Result<Exit> {
        match self.command.unwrap_or(Command::Run(self.run)) {
            Command::Run(command) => command.execute(),
            Command::List(command) => command.execute(),
            Command::Explain(command) => command.execute(),
            Command::Replay(command) => command.execute(),
            Command::Harden(command) => command.execute(),
            Command::Report(command) => command.execute(),
            Command::Compare(command) => command.execute(),
            Command::Fixture(command) => command.execute(),
            Command::Check(command) => command.execute(),
            Command::Demo(command) => command.execute(),
            Command::Init(command) => command.execute(),
            Command::Baseline(command) => command.execute(),
            Command::Verify(command) => command.execute(),
            Command::Schema { format } => reference::schema(format),
            Command::Completions { shell } => reference::completions(shell),
            Command::Man => reference::man(),
        }
    }

    fn command_names() -> Vec<String> {
        Self::command()
            .get_subcommands()
            .map(|command| command.get_name().to_owned())
            .collect()
    }
}

/// A reader that has gone away, as `head` does, changes nothing about the result.
fn print(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}

fn complain(level: &str, message: &str) -> Exit {
    let _ = writeln!(std::io::stderr(), "{level}: {}", printable(message));
    Exit::Failure
}
