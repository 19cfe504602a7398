//! The credentials in our environment. Every command inherits them, and any may print them.

use std::sync::LazyLock;

use super::secret::{is_credential, without_key};

/// The longest first, because one may hold another.
static KEYS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let variables = std::env::vars_os().filter_map(|(name, value)| {
        let value = value.to_str()?.trim();
        is_credential(&name.to_string_lossy(), value).then(|| value.to_owned())
    });
    let mut keys: Vec<String> = variables.collect();
    keys.sort_by_key(|key| std::cmp::Reverse(key.len()));
    keys
});

/// Call this before `text` is shortened, or the start of a key may be left.
pub fn blank(text: &str) -> String {
    KEYS.iter().fold(text.to_owned(), |text, key| without_key(&text, key))
}
