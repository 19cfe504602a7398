//! Confining writes with Landlock, which needs no namespace and no privilege.

use std::path::PathBuf;

use anyhow::{Context, Result};
use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope,
    path_beneath_rules,
};

use super::write_rules::SHARED_MEMORY;
use super::{HARMLESS_DEVICES, kernel_writable};
use crate::host::sandbox::policy::Writes;
use crate::host::sandbox::request::Request;

/// Version 1 refuses every move between folders, on which ordinary builds would fail.
const OLDEST_USABLE: ABI = ABI::V2;
/// Version 3 adds truncation, the last right that we ask for.
const NEWEST_USED: ABI = ABI::V3;

/// Lets this thread, and the processes that it starts, write only to harmless devices and where
/// the request allows. Where the kernel supports it, they also cannot signal a process outside the
/// sandbox.
pub fn restrict(request: &Request) -> Result<()> {
    let mut writable: Vec<PathBuf> = HARMLESS_DEVICES
        .iter()
        .chain(&["/dev/ptmx", "/dev/pts"])
        .map(PathBuf::from)
        .collect();
    // The whole machine shares this folder. Only a supervisor can keep the command to the entries
    // that it made itself.
    if request.backend.has_supervisor {
        writable.push(SHARED_MEMORY.into());
    }
    writable.extend(
        request
            .policy
            .paths_where(Writes::Allowed)
            .filter_map(|path| kernel_writable(path, request.backend)),
    );

    let required = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_write(OLDEST_USABLE));
    let writes = AccessFs::from_write(NEWEST_USED);
    required
        .ok()
        .context("Landlock is missing or too old")?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(writes)?
        .scope(Scope::Signal)?
        .create()?
        .add_rules(path_beneath_rules(writable, writes))?
        .restrict_self()?;
    Ok(())
}
