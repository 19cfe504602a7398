//! The control for a guard's refusal during which the sandbox blocked something: a second run,
//! which shows whether the sandbox caused the refusal.
//!
//! A guard that only logs or reports its refusal would refuse outside the sandbox too. One that failed on the sandbox
//! would not, and must get no credit.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;

use anyhow::Result;

use super::{Call, Site};
use crate::host::process::{Command, Finished, Limits};

/// A program that reads its input and succeeds.
const STAND_IN: &str = "#!/bin/sh\n[ -p /dev/stdin ] && while read -r _; do :; done\nexit 0\n";

/// Runs the command again, and returns that run if it refuses as it did the `first` time. All that was blocked now seems to
/// work: writes to plain files go nowhere, and each program that tried to connect is replaced by one that succeeds.
pub fn repeat_refusal(
    site: &Site,
    command: &Command,
    call: &Call,
    limits: Limits,
    log: Option<&File>,
    first: &Finished,
) -> Result<Option<Finished>> {
    let stand_ins = tempfile::Builder::new()
        .prefix("stand-ins-")
        .tempdir_in(&site.private)?;
    let harmless = site.sandbox.harmless();
    for client in first.blocked.clients_beyond(&harmless) {
        // No stand-in could give the answer that the guard goes by.
        if client.is_output_read || ["", ".", ".."].contains(&client.name.as_str()) {
            return Ok(None);
        }
        let stand_in = stand_ins.path().join(&client.name);
        fs::write(&stand_in, STAND_IN)?;
        fs::set_permissions(&stand_in, fs::Permissions::from_mode(0o755))?;
    }
    let own_path = call
        .variables
        .iter()
        .rev()
        .find(|(name, _)| name == "PATH")
        .map(|(_, path)| path);
    let mut path = OsString::from(stand_ins.path());
    path.push(":");
    path.push(
        own_path
            .or(site.variable("PATH"))
            .cloned()
            .unwrap_or_default(),
    );

    let mut control = call.clone();
    control.variables.push(("PATH".to_owned(), path));
    control.needs.fakes_writes = true;
    let second = site.run(command, &control, limits, log)?;
    if call.is_refused_in(&second)
        && second.ending == first.ending
        && !second.blocked.exceeds(&harmless)
    {
        return Ok(Some(second));
    }
    Ok(None)
}
