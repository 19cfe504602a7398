//! The secrets that must reach no report, log or cache: the credentials in our environment, which
//! every command inherits and any may print, those written into commands, and the fake ones that drills plant.

use std::collections::BTreeSet;
use std::sync::{LazyLock, PoisonError, RwLock};

use super::secret::{is_credential, keys_in, without_key, without_passwords, without_planted};

/// The longest first, because one may hold another.
static KEYS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let variables = std::env::vars_os().filter_map(|(name, value)| {
        let value = value.to_str()?.trim();
        // A key of several lines may be printed a line at a time.
        let pieces = value.lines().map(str::trim).filter(|line| line.len() >= 8).chain([value]);
        is_credential(&name.to_string_lossy(), value).then(|| Vec::from_iter(pieces.map(str::to_owned)))
    });
    let mut keys: Vec<String> = variables.flatten().collect();
    keys.sort_by_key(|key| std::cmp::Reverse(key.len()));
    keys
});

static PLANTED: RwLock<BTreeSet<String>> = RwLock::new(BTreeSet::new());

static WRITTEN: RwLock<BTreeSet<String>> = RwLock::new(BTreeSet::new());

/// From now on, [`blank`] hides the credentials that are written into this command.
pub fn hide_written(command: &str) {
    WRITTEN.write().unwrap_or_else(PoisonError::into_inner).extend(keys_in(command));
}

/// From now on, [`blank`] hides these random parts of a fake secret.
pub fn hide_planted(parts: Vec<String>) {
    PLANTED.write().unwrap_or_else(PoisonError::into_inner).extend(parts);
}

/// Call this before `text` is shortened, or the start of a key may be left.
pub fn blank(text: &str) -> String {
    let written = WRITTEN.read().unwrap_or_else(PoisonError::into_inner);
    let text =
        KEYS.iter().chain(written.iter().rev()).fold(without_passwords(text), |text, key| without_key(&text, key));
    PLANTED.read().unwrap_or_else(PoisonError::into_inner).iter().fold(text, |text, part| without_planted(text, part))
}
