//! Hashes that are the same on every machine and in every release.

use sha2::{Digest as _, Sha256};

/// A SHA-256 over a sequence of fields, in which field boundaries count.
#[derive(Default)]
pub struct Digest(Sha256);

impl Digest {
    /// Adds a field. Its length goes first, so that `ab`, `c` differs from `a`, `bc`.
    pub fn add(&mut self, field: impl AsRef<[u8]>) -> &mut Self {
        let field = field.as_ref();
        self.0.update((field.len() as u64).to_le_bytes());
        self.0.update(field);
        self
    }

    /// Returns the hash of the fields so far, in hexadecimal.
    pub fn hex(&self) -> String {
        self.0
            .clone()
            .finalize()
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect()
    }
}

/// Returns the plain SHA-256 of content that may be too large to hold in memory.
pub fn of_reader(mut reader: impl std::io::Read) -> std::io::Result<Vec<u8>> {
    let mut hasher = Sha256::new();
    let mut buffer = [0; 16 << 10];
    loop {
        let length = reader.read(&mut buffer)?;
        if length == 0 {
            return Ok(hasher.finalize().to_vec());
        }
        hasher.update(&buffer[..length]);
    }
}

/// Returns the [`Digest`] of `fields`, in hexadecimal.
pub fn hex(fields: &[&str]) -> String {
    let mut digest = Digest::default();
    for field in fields {
        digest.add(field);
    }
    digest.hex()
}

/// Returns the plain SHA-256 of a file's content in hexadecimal, with CRLF read as LF. The separate
/// tool loop-audit computes it in the same way.
pub fn of_text(bytes: &[u8]) -> String {
    let mut digest = Digest::default();
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        match line.strip_suffix(b"\r\n") {
            Some(text) => digest.0.update([text, b"\n"].concat()),
            None => digest.0.update(line),
        }
    }
    digest.hex()
}

/// Returns a number to sort by, which shuffles items in an order that depends only on the seed and
/// on each item's own `fields`.
pub fn rank(seed: u64, fields: &[&str]) -> u64 {
    let mut digest = Digest::default();
    digest.add(seed.to_le_bytes());
    for field in fields {
        digest.add(field);
    }
    let mut first_bytes = [0; 8];
    first_bytes.copy_from_slice(&digest.0.finalize()[..8]);
    u64::from_be_bytes(first_bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn field_boundaries_and_the_seed_count() {
        assert_ne!(hex(&["ab", "c"]), hex(&["a", "bc"]));
        assert_ne!(rank(0, &["a"]), rank(1, &["a"]));
        assert_ne!(rank(0, &["a"]), rank(0, &["b"]));
    }

    #[test]
    fn all_of_a_long_field_counts() {
        let digest = |last| of_reader(&[vec![0; 100_000], vec![last]].concat()[..]).unwrap();
        assert_ne!(digest(0), digest(1));
    }

    #[test]
    fn a_texts_hash_is_the_plain_one_of_its_lf_form() {
        assert!(of_text(b"abc").starts_with("ba7816bf8f01cfea"));
        assert_eq!(of_text(b"a\r\nb\r\n"), of_text(b"a\nb\n"));
        assert_ne!(of_text(b"a\rb"), of_text(b"a\nb"));
    }
}
