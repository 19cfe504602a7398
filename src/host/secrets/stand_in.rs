//! Makes the text that a judge or a generator sees in place of a secret.

use super::shapes;

/// A stand-in is this word, repeated.
pub const FILLER: &str = "REDACTED";

/// A stand-in as long as the secret. A provider's token keeps its prefix, as in `AKIAREDACTEDREDACTED`,
/// so that a model or a pattern still takes it for that provider's token.
pub fn of(secret: &str) -> String {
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

/// The leading words in lower case, such as `ghp_` or `sk-ant-`, or else the first four characters.
fn provider_prefix(token: &str) -> &str {
    let is_word = |part: &&str| {
        let word = part.strip_suffix(['-', '_']);
        word.is_some_and(|word| {
            word.len() <= 6 && word.bytes().all(|byte| byte.is_ascii_lowercase())
        })
    };
    let length: usize = token
        .split_inclusive(['-', '_'])
        .take(2)
        .take_while(is_word)
        .map(str::len)
        .sum();
    token
        .get(..if length == 0 { 4 } else { length })
        .unwrap_or_default()
}
