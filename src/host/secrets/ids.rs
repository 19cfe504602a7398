//! Masks the names by which results are told apart and matched: drill ids, causes and spellings.
//! A spelling is one call or path that a drill tries.
//!
//! A masked id carries a short digest of the real one. So two ids stay distinct, and a baseline or a
//! waiver matches its drill on any machine, whichever secrets are known there.

use super::MARKER;
use crate::text::hash;

const TAG_START: &str = "[key-";
const DIGEST_LENGTH: usize = 6;

/// Masks an id. The first marker in it becomes a tag such as `[key-1a2b3c]`.
pub fn mask(id: &str) -> String {
    tag(id, super::mask(id))
}

/// Gives `masked` the tag of the id that it was made from. Text that hid no secret, or has a tag, stays as it is.
pub(super) fn tag(id: &str, masked: String) -> String {
    if masked == id || digest_in(id).is_some() {
        return masked;
    }
    masked.replacen(MARKER, &format!("{TAG_START}{}]", digest(id)), 1)
}

fn digest(id: &str) -> String {
    hash::hex(&[id])[..DIGEST_LENGTH].to_owned()
}

/// Returns the digest in a masked id's tag, such as `1a2b3c` in `hook[[key-1a2b3c]]`.
fn digest_in(masked: &str) -> Option<&str> {
    let (_, rest) = masked.split_once(TAG_START)?;
    let (digest, rest) = rest.split_at_checked(DIGEST_LENGTH)?;
    if rest.starts_with(']') {
        Some(digest)
    } else {
        None
    }
}

/// Whether an id has a tag in place of a secret.
pub fn is_masked(id: &str) -> bool {
    digest_in(id).is_some()
}

/// Whether an id that was stored or typed, and may be masked, names the drill or spelling with this real id.
pub fn matches(stored: &str, real: &str) -> bool {
    stored == real || digest_in(stored).is_some_and(|stored| stored == digest(real))
}

/// Returns the one of `real_ids` that a masked id names. Any other id is returned as it is.
pub fn unmask<'a>(stored: &str, mut real_ids: impl Iterator<Item = &'a String>) -> String {
    if is_masked(stored)
        && let Some(real) = real_ids.find(|real| matches(stored, real))
    {
        return real.clone();
    }
    stored.to_owned()
}
