//! Fake secrets, made from a template and a seed.

use regex::Captures;

use crate::text::{hash, pattern};

const UPPER: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

const MIXED: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

pub struct Planted {
    pub text: String,
    pub random_parts: Vec<String>,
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
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::secret::without_planted;

    #[test]
    fn a_secret_has_its_shape_and_never_shows() {
        let planted = Planted::new("k{}ey = AKIA{upper:16} {mixed:8}", 1);
        assert!(pattern!("^key = AKIA[A-Z2-7]{16} [A-Za-z0-9]{8}$").is_match(&planted.text));
        assert_ne!(planted.text, Planted::new("k{}ey = AKIA{upper:16} {mixed:8}", 2).text);
        let redact =
            |text: &str| planted.random_parts.iter().fold(text.to_owned(), |text, part| without_planted(text, part));
        assert_eq!(redact(&planted.text), "key = AKIA[planted] [planted]");
        assert_eq!(redact(&planted.text[..18]), "key = AKIA[planted]");
    }
}
