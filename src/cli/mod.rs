//! The command line: the list of commands, and the program's entry point.
//!
//! Each command has a module of its own, which defines its flags, calls the code that does the
//! work and prints the result. The doc comments on clap's types are the text of `--help`.

mod baseline;
mod check;
mod compare;
mod demo;
mod evidence;
mod explain;
mod fix;
mod fixture;
mod harden;
mod help;
mod init;
mod list;
mod log;
mod output;
mod printing;
mod reference;
mod repeat_command;
mod replay;
mod report;
mod run;
mod target;
mod verify;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::host::{sandbox, secrets};
use crate::results::Exit;
use crate::run::secret_sources::{self, Depth};
use printing::{print, print_error};

/// Proves that the guardrails around a coding agent fire.
#[derive(Parser)]
#[command(
    version,
    args_conflicts_with_subcommands = true,
    args_override_self = true,
    after_help = help::AFTER_FULL_HELP
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    // With no command, firedrill takes the flags of `run`.
    #[command(flatten)]
    run: run::Run,
}

#[derive(Subcommand)]
enum Command {
    /// Run the drills (the default)
    Run(run::Run),
    /// Find the project's guardrails, list them in a new firedrill.yaml, and record a baseline
    Init(init::Init),
    /// Record what each guardrail stops today, so that later runs fail on a loss but not on a known gap
    Baseline(baseline::RecordBaseline),
    /// Show the drills without running them
    List(list::List),
    /// Show what one drill does, and why
    Explain(explain::Explain),
    /// Run one mutant again, and keep its copy of the project and its output
    Replay(replay::Replay),
    /// Write a patch of tests that catch the mutants which yours missed. This runs generated code
    Harden(harden::Harden),
    /// Show a saved report, merge the shards of a run, or show many repositories side by side
    Report(report::ShowReport),
    /// Show what got better or worse between two reports, or two versions of a prompt
    Compare(compare::Compare),
    /// Turn your own commits into test cases (fixtures) for a judge that rates risk
    Fixture(fixture::Fixture),
    /// Check that recorded evidence is intact, and still matches today's files
    Verify(verify::Verify),
    /// Apply a guardrail's rules to real input, such as a change or a tool call
    Check(check::Check),
    /// Drill a sample project before and after its guardrails are fixed
    Demo(demo::Demo),
    /// Print the JSON Schema of a file format
    Schema {
        /// The file format
        format: reference::FileFormat,
    },
    /// Print a completion script for a shell
    Completions {
        /// The shell that will load the script
        shell: clap_complete::Shell,
    },
    /// Print the manual page, in roff
    Man,
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    // firedrill starts itself again to enter a sandbox. That process has no command line to parse.
    if let Some(exit) = sandbox::run_if_asked() {
        return exit;
    }
    ExitCode::from(run_command_line() as u8)
}

/// Parses the arguments and runs the command. An error or a panic is printed and becomes a failure.
fn run_command_line() -> Exit {
    if std::env::args_os().skip(1).eq(["-h"]) {
        return match print(&help::short_help(Cli::command())) {
            Ok(()) => Exit::Proceed,
            Err(_) => Exit::Failure,
        };
    }

    let matches = Cli::command()
        .try_get_matches()
        .unwrap_or_else(|error| exit_with_usage(&error));
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    log::start(cli.log_verbosity());

    let command = cli.command.unwrap_or(Command::Run(cli.run));
    let finished = catch_unwind(AssertUnwindSafe(|| {
        // Secrets can be masked only once they are known, so this comes before anything is printed.
        if let Some(depth) = command.secret_search_depth() {
            secret_sources::learn(project_root(&matches), depth);
        }
        command.execute()
    }));
    let Ok(result) = finished else {
        print_error("firedrill crashed, which is a bug; nothing was proven");
        return Exit::Failure;
    };
    result.unwrap_or_else(|error| {
        print_error(&format!("{error:#}"));
        Exit::Failure
    })
}

/// Prints clap's usage error, help or version, and ends the process.
fn exit_with_usage(error: &clap::Error) -> ! {
    // A usage error quotes the wrong argument, and clap would not mask a secret in it.
    if error.use_stderr() {
        let message = error.to_string();
        if secrets::contains_secret(&message) {
            print_error(message.trim_start_matches("error: ").trim_end());
            std::process::exit(Exit::Failure as i32);
        }
    }
    error.exit()
}

/// Returns the command's `root` argument, or the current folder if it has none.
fn project_root(matches: &ArgMatches) -> &Path {
    let arguments = match matches.subcommand() {
        Some((_, arguments)) => arguments,
        None => matches,
    };
    match arguments.try_get_one::<PathBuf>("root") {
        Ok(Some(root)) => root,
        _ => Path::new("."),
    }
}

impl Cli {
    /// Returns how many of the `-v` flags ask for a log.
    fn log_verbosity(&self) -> u8 {
        // `-v` is a global flag, so clap sets it here whichever command was given.
        let count = self.run.verbosity();
        match self.command {
            // The first `-v` of `compare` shows whole replies instead.
            Some(Command::Compare(_)) => count.saturating_sub(1),
            _ => count,
        }
    }
}

impl Command {
    /// Returns how much of the project to search for secrets to mask, or `None` for no search.
    fn secret_search_depth(&self) -> Option<Depth> {
        match self {
            // These print nothing from the user's project.
            Self::Schema { .. } | Self::Completions { .. } | Self::Man | Self::Demo(_) => None,
            Self::Check(check) => check.secret_search_depth(),
            _ => Some(Depth::Project),
        }
    }

    /// Runs the command, and returns its exit code.
    fn execute(self) -> Result<Exit> {
        match self {
            Self::Run(command) => command.execute(),
            Self::Init(command) => command.execute(),
            Self::Baseline(command) => command.execute(),
            Self::List(command) => command.execute(),
            Self::Explain(command) => command.execute(),
            Self::Replay(command) => command.execute(),
            Self::Harden(command) => command.execute(),
            Self::Report(command) => command.execute(),
            Self::Compare(command) => command.execute(),
            Self::Fixture(command) => command.execute(),
            Self::Verify(command) => command.execute(),
            Self::Check(command) => command.execute(),
            Self::Demo(command) => command.execute(),
            Self::Schema { format } => reference::print_schema(format),
            Self::Completions { shell } => reference::print_completions(shell),
            Self::Man => reference::print_manual(),
        }
    }
}
