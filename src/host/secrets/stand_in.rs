//! Makes the text that a judge or a generator sees in place of a secret.

use super::shapes;

/// A stand-in is this word, repeated.
pub const FILLER: &str = "REDACTED";

/// Returns a stand-in that is as long as the secret, but holds [`FILLER`] at least once. A provider's
/// token keeps its prefix, as in `AKIAREDACTEDREDACTED`, so that a model or a pattern still takes it
/// for that provider's token.
pub fn for_secret(secret: &str) -> String {
    let prefix = if shapes::is_provider_token(secret) {
        provider_prefix(secret)
    } else {
        ""
    };
    let length = (secret.len() - prefix.len()).max(FILLER.len());
    prefix
        .chars()
        .chain(FILLER.chars().cycle().take(length))
        .collect()
}

/// Returns the start of a token that names its provider: up to two words in lower case, such as
/// `ghp_` or `sk-ant-`, or else the first four characters, such as `AKIA`.
fn provider_prefix(token: &str) -> &str {
    const FALLBACK_LENGTH: usize = 4;

    let words_length: usize = token
        .split_inclusive(['-', '_'])
        .take(2)
        .take_while(|part| is_prefix_word(part))
        .map(str::len)
        .sum();
    let length = if words_length == 0 {
        FALLBACK_LENGTH
    } else {
        words_length
    };
    token.get(..length).unwrap_or_default()
}

/// Whether `part` is a short word in lower case with a `-` or `_` after it.
fn is_prefix_word(part: &str) -> bool {
    const MAX_LENGTH: usize = 6;

    part.strip_suffix(['-', '_']).is_some_and(|word| {
        word.len() <= MAX_LENGTH && word.bytes().all(|byte| byte.is_ascii_lowercase())
    })
}
