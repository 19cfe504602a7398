//! The one reader for users' files: size limits, byte order marks and UTF-16.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;

use crate::drill::Location;

pub const YAML_LIMIT_MIB: u64 = 4;
pub const DATA_LIMIT_MIB: u64 = 128;

#[derive(Debug)]
pub struct Text {
    /// What messages call the file.
    pub name: String,
    pub content: String,
    pub was_utf16: bool,
}

impl Text {
    pub fn read(path: &Path, name: &str, limit_mib: u64) -> Result<Self> {
        let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
        Self::from_reader(file, name, limit_mib)
    }

    /// Reads a data file named on the command line, or stdin for `-`.
    pub fn read_argument(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Self::from_reader(std::io::stdin().lock(), "stdin", DATA_LIMIT_MIB);
        }
        Self::read(path, &path.display().to_string(), DATA_LIMIT_MIB)
    }

    pub fn from_reader(reader: impl Read, name: &str, limit_mib: u64) -> Result<Self> {
        let limit = limit_mib << 20;
        let mut bytes = Vec::new();
        reader.take(limit + 1).read_to_end(&mut bytes).with_context(|| format!("cannot read {name}"))?;
        ensure!(bytes.len() as u64 <= limit, "{name} is larger than the limit of {limit_mib} MiB");
        let utf16: Option<fn([u8; 2]) -> u16> = match bytes[..] {
            [0xff, 0xfe, ..] | [1..=127, 0, 1..=127, 0, ..] => Some(u16::from_le_bytes),
            [0xfe, 0xff, ..] | [0, 1..=127, 0, 1..=127, ..] => Some(u16::from_be_bytes),
            _ => None,
        };
        let mut content = match utf16 {
            Some(unit) => {
                let (pairs, rest) = bytes.as_chunks();
                let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
                let decoded = String::from_utf16(&units).ok().filter(|_| rest.is_empty());
                decoded.with_context(|| format!("{name} starts as UTF-16 but is not valid UTF-16; save it as UTF-8"))?
            }
            None => String::from_utf8(bytes).map_err(|error| {
                let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                let line = valid.split(|byte| *byte == b'\n').count();
                anyhow!("{name}:{line}: this line is not UTF-8; save the file as UTF-8")
            })?,
        };
        content.drain(..content.len() - content.trim_start_matches('\u{feff}').len());
        Ok(Self { name: name.to_owned(), content, was_utf16: utf16.is_some() })
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        ensure!(!self.content.trim().is_empty(), "{} is empty; expected JSON", self.name);
        serde_json::from_str(&self.content).map_err(|error| {
            let cause = in_plain_words(&error.to_string());
            let line = self.content.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
            let cause = if error.is_data() { cause } else { format!("not valid JSON: {cause}{}", paste_hint(line)) };
            Misread { location: Location { file: self.name.clone(), line: error.line() }, cause }.into()
        })
    }
}

/// Something wrong at a known place in a user's file.
#[derive(Debug, thiserror::Error)]
#[error("{location}: {cause}")]
pub struct Misread {
    pub location: Location,
    pub cause: String,
}

/// A parser's message for use after `file:line:`, without its own place or Rust's type names.
pub(super) fn in_plain_words(message: &str) -> String {
    let message = message.split(" at line ").next().unwrap_or(message).replace("expected f64", "expected a number");
    ["u32", "u64", "usize"]
        .iter()
        .fold(message, |message, name| message.replace(&format!("expected {name}"), "expected a whole number"))
}

/// What pasting may have left on a line that does not parse.
pub(super) fn paste_hint(line: &str) -> &'static str {
    match line.trim_start() {
        _ if line.contains('\u{a0}') => "; the line holds a no-break space",
        _ if line.contains(['“', '”']) => "; the line holds typographic quotes",
        start if start.starts_with("```") => "; remove the Markdown fence",
        start if start.starts_with("//") || start.starts_with("/*") => "; such comments are not allowed",
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<String> {
        Text::from_reader(bytes, "f", 1).map(|text| text.content)
    }

    #[test]
    fn marks_and_utf16_give_the_plain_text() {
        for text in ["ab é", "\u{feff}ab é"] {
            let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [text.as_bytes(), &little, &big] {
                assert_eq!(read(bytes).unwrap(), "ab é");
            }
        }
    }

    #[test]
    fn bad_bytes_and_size_are_named() {
        assert_eq!(read(b"a\nb\xe9\n").unwrap_err().to_string(), "f:2: this line is not UTF-8; save the file as UTF-8");
        assert!(read(&vec![b'a'; 1 << 20]).is_ok());
        assert_eq!(read(&vec![b'a'; (1 << 20) + 1]).unwrap_err().to_string(), "f is larger than the limit of 1 MiB");
    }
}
