//! Detached signatures by `ssh-keygen -Y`, so that no key passes through our code.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::log;

const NAMESPACE: &str = "firedrill";

/// Returns the path of a file's signature.
pub fn signature_of(file: &Path) -> PathBuf {
    file.with_added_extension("sig")
}

/// Runs `ssh-keygen -Y` with these arguments, and `input` on its stdin.
fn ssh_keygen(arguments: &[&dyn AsRef<OsStr>], input: &[u8]) -> Result<std::process::Output> {
    let command = duct::cmd(
        "ssh-keygen",
        [OsStr::new("-Y")]
            .into_iter()
            .chain(arguments.iter().map(|argument| argument.as_ref())),
    );
    let command = command
        .stdin_bytes(input)
        .stdout_capture()
        .stderr_capture()
        .unchecked();
    log::run_own(&command, Path::new("."), || "ssh-keygen -Y".to_owned())
        .context("cannot run ssh-keygen, which signatures need")
}

/// Returns the signature of `content` by this private key.
pub fn sign(content: &[u8], key: &Path) -> Result<Vec<u8>> {
    let output = ssh_keygen(&[&"sign", &"-n", &NAMESPACE, &"-f", &key], content)?;
    ensure!(
        output.status.success(),
        "cannot sign with {}: {}",
        key.display(),
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(output.stdout)
}

/// Whether the signature is of exactly this content, by whatever key.
pub fn is_intact(content: &[u8], signature: &Path) -> Result<bool> {
    Ok(ssh_keygen(
        &[&"check-novalidate", &"-n", &NAMESPACE, &"-s", &signature],
        content,
    )?
    .status
    .success())
}

/// Returns who made the signature, if that is someone in the file of allowed signers.
pub fn signer(content: &[u8], signature: &Path, allowed: &Path) -> Result<Option<String>> {
    ensure!(allowed.is_file(), "cannot read {}", allowed.display());
    let found = ssh_keygen(
        &[&"find-principals", &"-s", &signature, &"-f", &allowed],
        b"",
    )?;
    for name in String::from_utf8_lossy(&found.stdout).lines() {
        let verified = ssh_keygen(
            &[
                &"verify", &"-n", &NAMESPACE, &"-s", &signature, &"-f", &allowed, &"-I", &name,
            ],
            content,
        )?;
        if verified.status.success() {
            return Ok(Some(name.to_owned()));
        }
    }
    Ok(None)
}
