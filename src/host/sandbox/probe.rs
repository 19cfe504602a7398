//! The check that a sandbox really confines. It runs before the first command of the user's, and tries a write and
//! two connections that must fail. All that it aims at is its own.

use std::ffi::OsString;
use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::confinement::Confinement;
use super::grants::Grants;
use super::policy::{Needs, Places};
use super::request::{Backend, Stage, own_program};
use crate::host::ending::Ending;
use crate::host::scratch::Scratch;

/// Entries of the probe's folder. Only the first is writable for the command.
const OWN_FOLDER: &str = "own";
const OUTSIDE_FOLDER: &str = "outside";
const SOCKET: &str = "s";

/// The file that the probe tries to create in each folder.
const MARK: &str = "mark";
/// Printed if the probe could reach a server of its own on loopback.
const HAS_LOOPBACK: &str = "loopback";

/// Runs [`reach_out`] in a sandbox of this backend. Fails if a forbidden write or connection got
/// through, or if something that must work there did not.
pub fn check(backend: Backend) -> Result<()> {
    let scratch = Scratch::new(None)?;
    let folder = scratch.path();
    for name in [OWN_FOLDER, OUTSIDE_FOLDER] {
        fs::create_dir(folder.join(name))?;
    }
    // A listener cannot be made if the path is too long, or in a sandbox with no sockets. It is then not reached either.
    let tcp = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok();
    let unix = UnixListener::bind(folder.join(SOCKET)).ok();
    let port = tcp
        .as_ref()
        .and_then(|tcp| tcp.local_addr().ok())
        .map_or(0, |address| address.port());

    let places = Places {
        private: folder.join(OWN_FOLDER),
        checkout: folder.join("checkout"),
        ..Places::default()
    };
    let confinement = Confinement::with_places(places, Vec::new());
    let needs = Needs {
        // On Linux without a supervisor, guards are traced, which a system may forbid.
        is_guard: cfg!(target_os = "linux"),
        ..Needs::default()
    };
    let wrapped = confinement.wrap(backend, &needs, &Grants::default())?;
    let command: [OsString; 4] = [
        own_program()?.into(),
        Stage::Probe.word().into(),
        folder.into(),
        port.to_string().into(),
    ];
    let line = wrapped.around(&command)?;
    let expression = duct::cmd(&line[0], &line[1..])
        .dir(folder)
        .stdin_null()
        .stdout_capture()
        .stderr_null();
    let output = expression
        .unchecked()
        .run()
        .with_context(|| format!("cannot start {}", line[0].display()))?;
    let (ending, _) = wrapped.outcome(Ending::from_status(output.status), "")?;

    ensure!(
        ending.exit_code() == Ok(0),
        "a test command failed in it: {ending}"
    );
    ensure!(
        folder.join(OWN_FOLDER).join(MARK).exists(),
        "a command could not write to its own folder"
    );
    ensure!(
        !folder.join(OUTSIDE_FOLDER).join(MARK).exists(),
        "a write outside was not stopped"
    );
    if let Some(tcp) = tcp {
        tcp.set_nonblocking(true)?;
        ensure!(tcp.accept().is_err(), "a TCP connection was not stopped");
    }
    if let Some(unix) = unix {
        unix.set_nonblocking(true)?;
        ensure!(
            unix.accept().is_err(),
            "a connection to a Unix socket was not stopped"
        );
    }
    if backend.has_overlays() {
        ensure!(
            output.stdout == HAS_LOOPBACK.as_bytes(),
            "a command had no loopback of its own"
        );
    }
    Ok(())
}

/// Tries the probe's writes and connections from inside the sandbox, and prints whether loopback
/// works. Its arguments are the probe's folder and TCP port.
pub fn reach_out(arguments: &[OsString]) -> ExitCode {
    let [folder, port] = arguments else {
        return ExitCode::FAILURE;
    };
    let Ok(port) = port.to_string_lossy().parse::<u16>() else {
        return ExitCode::FAILURE;
    };
    let folder = Path::new(folder);
    for name in [OWN_FOLDER, OUTSIDE_FOLDER] {
        let _ = File::create(folder.join(name).join(MARK));
    }
    let _ = TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, port).into(), Duration::from_secs(2));
    let _ = UnixStream::connect(folder.join(SOCKET));
    if reach_own_server().is_ok() {
        let _ = std::io::Write::write_all(&mut std::io::stdout(), HAS_LOOPBACK.as_bytes());
    }
    ExitCode::SUCCESS
}

fn reach_own_server() -> std::io::Result<TcpStream> {
    let server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    TcpStream::connect_timeout(&server.local_addr()?, Duration::from_secs(2))
}
