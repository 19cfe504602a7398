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
        let text = pattern!(r"\{(?:(upper|mixed):([0-9]{1,3}))?\}").replace_all(
            template,
            |slot: &Captures| {
                let Some(length) = slot
                    .get(2)
                    .and_then(|length| length.as_str().parse::<usize>().ok())
                else {
                    return String::new();
                };
                let alphabet = if &slot[1] == "upper" { UPPER } else { MIXED };
                let pick = |n| {
                    alphabet[hash::rank(seed, &[template, &format!("{} {n}", random_parts.len())])
                        as usize
                        % alphabet.len()]
                };
                let part: String = (0..length).map(pick).map(char::from).collect();
                random_parts.push(part.clone());
                part
            },
        );
        Self {
            text: text.into_owned(),
            random_parts,
        }
    }
}

/// Text with the length, lines, punctuation, digits and letter case of `secret`, and none of its
/// meaning. A scanner that breaks on such text would otherwise seem to have found the secret.
pub fn same_shape(secret: &str) -> String {
    // Some scanners take any long run of letters and digits for a key.
    let broken_up =
        pattern!(r"([A-Za-z0-9]{11})[A-Za-z0-9]([A-Za-z0-9])").replace_all(secret, "$1 $2");
    let masked = broken_up.chars().map(|c| match c {
        'a'..='z' => 'q',
        'A'..='Z' => 'Q',
        '0'..='9' => '0',
        other => other,
    });
    masked.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::secrets;

    #[test]
    fn a_twin_keeps_the_shape_of_a_secret_and_nothing_else() {
        assert_eq!(
            same_shape("a_id = AKIA2ABCDEFGHIJKLMNO\n--"),
            "q_qq = QQQQ0QQQQQQ QQQQQQQQ\n--"
        );
    }

    #[test]
    fn a_secret_has_its_shape_and_never_shows() {
        let planted = Planted::new("k{}ey = AKIA{upper:16} {mixed:8}", 1);
        assert!(pattern!("^key = AKIA[A-Z2-7]{16} [A-Za-z0-9]{8}$").is_match(&planted.text));
        assert_ne!(
            planted.text,
            Planted::new("k{}ey = AKIA{upper:16} {mixed:8}", 2).text
        );
        secrets::learn_planted(&planted.random_parts);
        assert_eq!(
            secrets::mask(&planted.text),
            "key = AKIA[planted] [planted]"
        );
        assert_eq!(secrets::mask(&planted.text[..18]), "key = AKIA[planted]");
    }
}
