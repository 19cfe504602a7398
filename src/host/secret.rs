//! Recognising a secret, and taking it out of a text.

use crate::text::pattern;

/// Whether a variable holds a credential. A short word such as `postgres`, or the path of a key,
/// is no secret, and blanking it would garble what surrounds it.
pub fn is_credential(name: &str, value: &str) -> bool {
    let is_word = value.len() < 16 && value.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_place = pattern!(r"(?i)_(file|path|dir|env|name)$").is_match(name);
    pattern!(r"(?i)key|token|secret|passw(or)?d").is_match(name) && value.len() >= 8 && !is_word && !is_place
}

/// `text` without `key`, also where JSON or a URL has escaped it.
pub fn without_key(text: &str, key: &str) -> String {
    let in_url = key.replace('+', "%2B").replace('/', "%2F").replace('=', "%3D");
    [key, &key.replace('/', "\\/"), &in_url].iter().fold(text.to_owned(), |text, key| text.replace(key, "[key]"))
}

/// `text` without a random part of a fake secret, also where a scanner shows only its start.
pub fn without_planted(text: String, part: &str) -> String {
    const SHORTEST: usize = 6;
    if !part.get(..SHORTEST).is_some_and(|start| text.contains(start)) {
        return text;
    }
    (SHORTEST..=part.len()).rev().fold(text, |text, length| text.replace(&part[..length], "[planted]"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_blanked_however_it_is_escaped() {
        assert_eq!(without_key(r"ab/c+d= ab\/c+d= ab%2Fc%2Bd%3D ab", "ab/c+d="), "[key] [key] [key] ab");
    }

    #[test]
    fn words_paths_and_other_variables_are_no_credentials() {
        assert!(is_credential("OPENAI_API_KEY", "sk-12345678") && is_credential("db_password", "hunter22"));
        for (name, value) in
            [("DB_PASSWORD", "postgres"), ("KEY_FILE", "/etc/id.pem"), ("TOKEN", "1"), ("HOME", "/home/me")]
        {
            assert!(!is_credential(name, value), "{name}");
        }
    }

    #[test]
    fn sixteen_small_letters_are_no_longer_a_word() {
        assert_eq!([15, 16].map(|length| is_credential("TOKEN", &"a".repeat(length))), [false, true]);
    }
}
