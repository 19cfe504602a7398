//! File names as git and the shell quote them.

/// Returns the file name that git printed in a patch, where it is either plain or quoted like a C
/// string.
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
        if byte == b'\\' {
            bytes.push(read_escape(&mut rest));
        } else {
            bytes.push(byte);
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Reads what follows a backslash in a C string, such as `n` or `303`, and returns the byte that it
/// stands for.
fn read_escape(rest: &mut std::str::Bytes) -> u8 {
    match rest.next() {
        Some(first_digit @ b'0'..=b'3') => {
            let mut value = first_digit & 7;
            for digit in rest.take(2) {
                value = value << 3 | (digit & 7);
            }
            value
        }
        Some(b'a') => 0x07,
        Some(b'b') => 0x08,
        Some(b't') => b'\t',
        Some(b'n') => b'\n',
        Some(b'v') => 0x0b,
        Some(b'f') => 0x0c,
        Some(b'r') => b'\r',
        Some(other) => other,
        None => b'\\',
    }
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
