//! Checking the SSH signature that `--sign` writes beside a file of evidence from `--record` or
//! `--attest`.

use std::path::Path;

use anyhow::Result;

use crate::evidence::verify::Remark;
use crate::host::signing;
use crate::results::Exit;

/// Says whether `evidence_file` is signed, whether the signature matches it, and who signed it.
///
/// A signature is required only with `allowed_signers`, the file that lists the trusted keys.
pub fn check(evidence_file: &Path, allowed_signers: Option<&Path>) -> Result<Remark> {
    let content = std::fs::read(evidence_file)?;
    let signature_file = signing::signature_of(evidence_file);

    if !signature_file.exists() {
        if allowed_signers.is_some() {
            let text = format!("it is unsigned: there is no {}", signature_file.display());
            return Ok((Exit::Failure, text));
        }
        let text = "it is unsigned, so this shows only that it is fresh, not who wrote it";
        return Ok((Exit::Proceed, text.to_owned()));
    }

    if !signing::is_intact(&content, &signature_file)? {
        let text = "it was altered: the signature does not match it";
        return Ok((Exit::Failure, text.to_owned()));
    }

    let Some(allowed_signers) = allowed_signers else {
        let text = "its signature matches, but the signer was not checked; pass --allowed-signers";
        return Ok((Exit::Proceed, text.to_owned()));
    };
    match signing::signer(&content, &signature_file, allowed_signers)? {
        Some(signer) => Ok((Exit::Proceed, format!("it is signed by {signer}"))),
        None => {
            let text = format!(
                "it is signed by a key that {} does not allow",
                allowed_signers.display()
            );
            Ok((Exit::Failure, text))
        }
    }
}
