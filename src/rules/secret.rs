//! Keeping secrets out of reports: the fake ones that are made afresh for each run, and real keys.

use regex::Captures;

use super::{hash, pattern};

const UPPER: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const MIXED: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

pub struct Planted {
    pub text: String,
    random_parts: Vec<String>,
}

impl Planted {
    /// Fills in `{upper:N}` and `{mixed:N}`, and drops `{}`.
    pub fn new(template: &str, seed: u64) -> Self {
        let mut random_parts: Vec<String> = Vec::new();
        let text = pattern!(r"\{(?:(upper|mixed):([0-9]{1,3}))?\}").replace_all(template, |slot: &Captures| {
            let Some(length) = slot.get(2).and_then(|length| length.as_str().parse::<usize>().ok()) else {
                return String::new();
            };
            let alphabet = if &slot[1] == "upper" { UPPER } else { MIXED };
            let pick = |n| {
                alphabet
                    [hash::rank(seed, &[template, &format!("{} {n}", random_parts.len())]) as usize % alphabet.len()]
            };
            let part: String = (0..length).map(pick).map(char::from).collect();
            random_parts.push(part.clone());
            part
        });
        Self { text: text.into_owned(), random_parts }
    }

    /// `output` without the secret, also where a scanner shows only its start.
    pub fn redact(&self, output: &str) -> String {
        let starts = self.random_parts.iter().flat_map(|part| (6..=part.len()).rev().map(|length| &part[..length]));
        starts.fold(output.to_owned(), |output, start| output.replace(start, "[planted]"))
    }
}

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
    fn a_secret_has_its_shape_and_never_shows() {
        let planted = Planted::new("k{}ey = AKIA{upper:16} {mixed:8}", 1);
        assert!(pattern!("^key = AKIA[A-Z2-7]{16} [A-Za-z0-9]{8}$").is_match(&planted.text));
        assert_ne!(planted.text, Planted::new("k{}ey = AKIA{upper:16} {mixed:8}", 2).text);
        assert_eq!(planted.redact(&planted.text), "key = AKIA[planted] [planted]");
        assert_eq!(planted.redact(&planted.text[..18]), "key = AKIA[planted]");
    }

    #[test]
    fn sixteen_small_letters_are_no_longer_a_word() {
        assert_eq!([15, 16].map(|length| is_credential("TOKEN", &"a".repeat(length))), [false, true]);
    }
}
