//! The control for a refusal during which the sandbox blocked something.
//!
//! A guard that only logs or reports its refusal would refuse outside the sandbox too. One that failed on the sandbox
//! would not, and must get no credit.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use anyhow::Result;

use super::process::{Command, Finished, Limits};
use super::site::{Call, Site};

/// A program that reads its input and succeeds.
const STAND_IN: &str = "#!/bin/sh\n[ -p /dev/stdin ] && while read -r _; do :; done\nexit 0\n";

/// Runs the command again, and returns whether it ends as it did the `first` time. All that was blocked now seems to
/// work: writes go nowhere, and each program that tried to connect is replaced by one that succeeds.
pub fn refuses_anyway(site: &Site, command: &Command, call: &Call, limits: Limits, first: &Finished) -> Result<bool> {
    let stand_ins = tempfile::Builder::new().prefix("stand-ins-").tempdir_in(&site.private)?;
    for client in first.blocked.clients() {
        // No stand-in could give the answer that the guard goes by.
        if client.is_output_read || ["", ".", ".."].contains(&client.name.as_str()) {
            return Ok(false);
        }
        let stand_in = stand_ins.path().join(&client.name);
        fs::write(&stand_in, STAND_IN)?;
        fs::set_permissions(&stand_in, fs::Permissions::from_mode(0o755))?;
    }
    let own_path = call.variables.iter().rev().find(|(name, _)| name == "PATH").map(|(_, path)| path);
    let mut path = OsString::from(stand_ins.path());
    path.push(":");
    path.push(own_path.or(site.variable("PATH")).cloned().unwrap_or_default());

    let mut control = call.clone();
    control.variables.push(("PATH".to_owned(), path));
    control.needs.fakes_writes = true;
    let second = site.run(command, &control, limits, None)?;
    Ok(second.ending == first.ending && site.sandbox.unusual(&second.blocked).is_empty())
}
