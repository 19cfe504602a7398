//! Makes fake secrets from a template and a seed, and harmless text of the same shape.

use regex::Captures;

use crate::text::{hash, pattern};

/// The alphabet of `{upper:N}`. It is base 32, as in AWS key ids.
const UPPER: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

/// The alphabet of `{mixed:N}`.
const MIXED: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

/// A template with its slots filled in.
pub struct FakeSecret {
    pub text: String,
    /// What went into each slot, so that reports can mask it.
    pub random_parts: Vec<String>,
}

impl FakeSecret {
    /// Fills each `{upper:N}` and `{mixed:N}` with N characters that the seed decides.
    ///
    /// `{}` is dropped. A template uses it to break up a word, so that secret scanners do not flag
    /// the template itself.
    pub fn new(template: &str, seed: u64) -> Self {
        // Matches `{upper:16}`, `{mixed:8}` and `{}`.
        let slot_pattern = pattern!(r"\{(?:(upper|mixed):([0-9]{1,3}))?\}");
        let mut random_parts: Vec<String> = Vec::new();

        let text = slot_pattern.replace_all(template, |slot: &Captures| {
            let Some(length) = slot
                .get(2)
                .and_then(|digits| digits.as_str().parse::<usize>().ok())
            else {
                return String::new();
            };
            let alphabet = if &slot[1] == "upper" { UPPER } else { MIXED };
            let slot_number = random_parts.len();

            let mut part = String::new();
            for position in 0..length {
                let rank = hash::rank(seed, &[template, &format!("{slot_number} {position}")]);
                part.push(char::from(alphabet[rank as usize % alphabet.len()]));
            }
            random_parts.push(part.clone());
            part
        });

        Self {
            text: text.into_owned(),
            random_parts,
        }
    }
}

/// Returns text with the length, lines, punctuation, digits and letter case of `secret`, and none
/// of its meaning. A scanner that breaks on such text would otherwise seem to have found the
/// secret.
pub fn same_shape(secret: &str) -> String {
    // Some scanners take any long run of letters and digits for a key, so the twelfth becomes a space.
    let broken_up =
        pattern!(r"([A-Za-z0-9]{11})[A-Za-z0-9]([A-Za-z0-9])").replace_all(secret, "$1 $2");
    broken_up
        .chars()
        .map(|c| match c {
            'a'..='z' => 'q',
            'A'..='Z' => 'Q',
            '0'..='9' => '0',
            other => other,
        })
        .collect()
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
    fn a_fake_secret_follows_its_template_and_is_masked_in_reports() {
        let template = "k{}ey = AKIA{upper:16} {mixed:8}";
        let secret = FakeSecret::new(template, 1);
        assert!(pattern!("^key = AKIA[A-Z2-7]{16} [A-Za-z0-9]{8}$").is_match(&secret.text));
        assert_ne!(secret.text, FakeSecret::new(template, 2).text);

        secrets::learn_planted(&secret.random_parts);
        assert_eq!(secrets::mask(&secret.text), "key = AKIA[planted] [planted]");
        assert_eq!(secrets::mask(&secret.text[..18]), "key = AKIA[planted]");
    }
}
