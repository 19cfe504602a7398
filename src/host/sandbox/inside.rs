//! The entry point of a firedrill process that was started to be a sandbox around one command.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::probe;
use super::request::{Event, Mechanism, Request, Stage};

/// Plays the part in a sandbox that this process's first argument names. Returns `None` for an ordinary start.
pub fn run_if_asked() -> Option<ExitCode> {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let (first, rest) = arguments.split_first()?;
    let stage = *Stage::ALL.iter().find(|stage| first == stage.word())?;
    Some(match stage {
        Stage::Probe => probe::reach_out(rest),
        #[cfg(target_os = "linux")]
        Stage::Prepare if super::linux::prepare_namespaces(rest).is_ok() => ExitCode::SUCCESS,
        Stage::Enter if enter(rest).is_ok() => ExitCode::SUCCESS,
        Stage::Prepare | Stage::Enter => ExitCode::FAILURE,
    })
}

/// Runs a command in the sandbox that the first argument describes as JSON, and writes the outcome
/// to the file of events. Returns an error only if it cannot even report one. The command has then
/// not been started.
fn enter(arguments: &[OsString]) -> Result<()> {
    let (request, command) = arguments.split_first().context("no request")?;
    let request: Request = serde_json::from_slice(request.as_encoded_bytes())?;
    let events = File::options()
        .create(true)
        .append(true)
        .open(&request.events)?;
    // At a limit the whole process group is told to stop. This process stays, to give the command time to do so.
    signal_hook::flag::register(signal_hook::consts::SIGTERM, Arc::default())?;

    let outcome = match request.backend.mechanism {
        Mechanism::Seatbelt => run_and_wait(command, &events),
        #[cfg(target_os = "linux")]
        _ => super::linux::run(&request, command, &events),
        #[cfg(not(target_os = "linux"))]
        _ => Err(anyhow::anyhow!("this mechanism needs Linux")),
    };
    if let Err(error) = outcome {
        Event::Failed(format!("{error:#}")).report(&events);
    }
    Ok(())
}

/// Runs the command under limits that this process already has, and writes how it ended to
/// `events`.
fn run_and_wait(command: &[OsString], events: &File) -> Result<()> {
    let (program, arguments) = command.split_first().context("no command")?;
    let event = match Command::new(program).args(arguments).status() {
        Ok(status) => Event::Ended(status.into_raw()),
        Err(error) => Event::NotStarted(error.raw_os_error().unwrap_or_default()),
    };
    event.report(events);
    Ok(())
}
