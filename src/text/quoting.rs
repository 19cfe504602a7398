//! File names as git and the shell quote them.

/// A name as git prints it in a patch: plain, or quoted like a C string.
pub fn unquote(name: &str) -> String {
    let Some(quoted) = name
        .strip_prefix('"')
        .and_then(|name| name.strip_suffix('"'))
    else {
        return name.to_owned();
    };
    let mut bytes = Vec::new();
    let mut rest = quoted.bytes();
    while let Some(byte) = rest.next() {
        bytes.push(match (byte == b'\\').then(|| rest.next()).flatten() {
            None => byte,
            Some(digit @ b'0'..=b'3') => rest
                .by_ref()
                .take(2)
                .fold(digit & 7, |value, digit| value << 3 | (digit & 7)),
            Some(letter) => b"abtnvfr"
                .iter()
                .position(|known| *known == letter)
                .map_or(letter, |at| 7 + at as u8),
        });
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Whether a shell reads `text` as it is, inside quotes of either kind and outside them.
pub fn is_plain_word(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_alphanumeric() || "/._-+@,:".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gits_quotes_are_undone() {
        assert_eq!(
            [r#""a\tb\"\\\303\251""#, r"a\tb"].map(unquote),
            ["a\tb\"\\é", r"a\tb"]
        );
    }

    #[test]
    fn only_what_no_shell_acts_on_is_plain() {
        assert_eq!(
            ["/tmp/é-1.x", "a b", "a$b", "a'b"].map(is_plain_word),
            [true, false, false, false]
        );
    }
}
