//! The control for a guard's refusal during which the sandbox blocked something: a second run,
//! which shows whether the sandbox caused the refusal.
//!
//! A guard that only logs or reports its refusal would refuse outside the sandbox too. One that
//! failed on the sandbox would not, and must get no credit.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Result;

use super::{Call, Site};
use crate::host::files::find_program;
use crate::host::sandbox::Blocked;

/// A stand-in for the program `REAL`, which reads its input and succeeds. If it is given a file, it
/// starts the real program: that file may be the guard's own script, or take the server's answer.
const STAND_IN: &str = r#"#!/bin/sh
previous=
for argument; do
    case $previous in -o | -O | --output) [ "$argument" = /dev/null ] || exec REAL "$@" ;; esac
    [ -f "$argument" ] && exec REAL "$@"
    previous=$argument
done
[ -p /dev/stdin ] && while read -r _; do :; done
exit 0
"#;

/// Returns the call for the second run, in which what was `blocked` seems to work as far as we can
/// make it: writes to plain files go nowhere, and helpers that tried to connect succeed. Their
/// stand-ins are written to `folder`.
pub fn control_call(site: &Site, call: &Call, blocked: &Blocked, folder: &Path) -> Result<Call> {
    let own_path = call.variables.iter().rev().find(|(name, _)| name == "PATH");
    let real_path = own_path
        .map(|(_, path)| path)
        .or(site.variable("PATH"))
        .cloned()
        .unwrap_or_default();
    for name in blocked.clients_whose_output_is_ignored() {
        write_stand_in(name, &real_path, folder)?;
    }

    let mut path = OsString::from(folder);
    path.push(":");
    path.push(real_path);
    let mut control = call.clone();
    control.variables.push(("PATH".to_owned(), path));
    control.needs.is_control = true;
    Ok(control)
}

/// Writes a stand-in for the program with this name, if `path` has one.
fn write_stand_in(name: &str, path: &OsStr, folder: &Path) -> Result<()> {
    let Some(real) = find_program(name, path) else {
        return Ok(());
    };
    let script = STAND_IN.replace("REAL", &shell_words::quote(&real.to_string_lossy()));
    let stand_in = folder.join(name);
    fs::write(&stand_in, script)?;
    Ok(fs::set_permissions(
        &stand_in,
        fs::Permissions::from_mode(0o755),
    )?)
}
