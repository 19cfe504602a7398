//! The one reader for users' files: size limits, byte order marks, UTF-16 and old line ends.

use std::fs::File;
use std::io::{IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;

use crate::drill::Location;
use crate::text::pattern;

pub const YAML_LIMIT_MIB: u64 = 4;
pub const DATA_LIMIT_MIB: u64 = 128;

#[derive(Debug)]
pub struct Text {
    /// What messages call the file.
    pub name: String,
    pub content: String,
    pub saved: Saved,
}

/// What firedrill reads past, and a guardrail that reads the same file may not.
#[derive(Debug, Clone, Copy)]
pub struct Saved {
    pub as_utf16: bool,
    pub with_mark: bool,
    /// Some line ends in a carriage return alone.
    pub with_bare_cr: bool,
}

impl Text {
    pub fn read(path: &Path, name: &str, limit_mib: u64) -> Result<Self> {
        let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
        Self::from_reader(file, name, limit_mib)
    }

    /// Reads a data file named on the command line, or stdin for `-`.
    pub fn read_argument(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            ensure!(!std::io::stdin().is_terminal(), "nothing is piped in; name a file, or see --help");
            return Self::from_reader(std::io::stdin().lock(), "stdin", DATA_LIMIT_MIB);
        }
        Self::read(path, &path.display().to_string(), DATA_LIMIT_MIB)
    }

    pub fn from_reader(reader: impl Read, name: &str, limit_mib: u64) -> Result<Self> {
        Self::decode(read_within(reader, name, limit_mib)?, name)
    }

    fn decode(bytes: Vec<u8>, name: &str) -> Result<Self> {
        let utf16 = utf16_order(&bytes);
        let mut content = match utf16 {
            Some(unit) => {
                let (pairs, rest) = bytes.as_chunks();
                let decoded = char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<String, _>>();
                let decoded = decoded.ok().filter(|_| rest.is_empty());
                decoded.with_context(|| format!("{name} starts as UTF-16 but is not valid UTF-16; save it as UTF-8"))?
            }
            None => String::from_utf8(bytes).map_err(|error| {
                let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                let line = valid.split(|byte| *byte == b'\n').count();
                anyhow!("{name}:{line}: this line is not UTF-8; save the file as UTF-8")
            })?,
        };
        let marks = content.len() - content.trim_start_matches('\u{feff}').len();
        content.drain(..marks);
        let with_bare_cr = content.match_indices('\r').any(|(at, _)| !content[at + 1..].starts_with('\n'));
        // Beside other separators, a carriage return may be part of a name.
        if with_bare_cr && !content.contains(['\n', '\0']) {
            content = content.replace('\r', "\n");
        }
        let saved = Saved { as_utf16: utf16.is_some(), with_mark: marks > 0, with_bare_cr };
        Ok(Self { name: name.to_owned(), content, saved })
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        ensure!(!self.content.trim().is_empty(), "{} is empty; expected JSON", self.name);
        serde_json::from_str(&self.content).map_err(|error| {
            let cause = in_plain_words(&error.to_string());
            let line = self.content.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
            let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
            let cause = match cause.as_str() {
                _ if error.is_data() => cause,
                "trailing characters" if rest.starts_with(['{', '[']) => {
                    "a second JSON value starts here; expected only one".to_owned()
                }
                _ if ["NaN", "Infinity"].iter().any(|word| rest.starts_with(word)) => {
                    "not valid JSON: it has no NaN or Infinity; write a number".to_owned()
                }
                _ => format!("not valid JSON: {cause}{}", paste_hint(line)),
            };
            Misread { location: Location { file: self.name.clone(), line: error.line() }, cause }.into()
        })
    }
}

/// A script or manifest that is only searched for words. It is empty if it cannot be read.
pub fn read_leniently(path: &Path) -> String {
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    let bytes = file.and_then(|file| read_within(file, "", YAML_LIMIT_MIB).ok()).unwrap_or_default();
    let lossy = |_| String::from_utf8_lossy(&bytes).into_owned();
    Text::decode(bytes.clone(), "").map_or_else(lossy, |text| text.content)
}

fn read_within(reader: impl Read, name: &str, limit_mib: u64) -> Result<Vec<u8>> {
    let limit = limit_mib << 20;
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes).with_context(|| format!("cannot read {name}"))?;
    ensure!(bytes.len() as u64 <= limit, "{name} is larger than the limit of {limit_mib} MiB");
    Ok(bytes)
}

/// Without a mark, every unit must look like Latin text, or a list of paths separated by NUL
/// could pass for UTF-16 and hide from a gate.
fn utf16_order(bytes: &[u8]) -> Option<fn([u8; 2]) -> u16> {
    let (pairs, _) = bytes.as_chunks::<2>();
    let is_zero_at = |high: usize| pairs.len() > 1 && pairs.iter().all(|pair| pair[high] == 0 && pair[1 - high] != 0);
    match bytes {
        [0xff, 0xfe, ..] => Some(u16::from_le_bytes),
        [0xfe, 0xff, ..] => Some(u16::from_be_bytes),
        _ if is_zero_at(1) => Some(u16::from_le_bytes),
        _ if is_zero_at(0) => Some(u16::from_be_bytes),
        _ => None,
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
    let message = pattern!(r" at line \d+ column \d+").replace_all(message, "");
    let message = pattern!(r"expected (u8|[iu]32|u64|usize)").replace(&message, "expected a whole number");
    let message = message.replace("expected f64", "expected a number").replace("unit value", "no value");
    let is_quoted = pattern!(r#"string "(-?[0-9.]+", expected a (whole )?number|(true|false)", expected a boolean)$"#);
    if is_quoted.is_match(&message) {
        return message + "; remove the quotes";
    }
    message.replace("expected a boolean", "expected true or false")
}

/// What pasting may have left on a line that does not parse.
pub(super) fn paste_hint(line: &str) -> &'static str {
    match line.trim_start() {
        _ if line.contains('\0') => "; the line holds NUL bytes, so the file may be UTF-16; save it as UTF-8",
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
    fn paths_separated_by_nul_are_never_taken_for_utf16_or_for_lines() {
        for list in ["a\0b\0.env\0", "a\0b\0x/.env\0", "a\rb\0"] {
            assert_eq!(read(list.as_bytes()).unwrap(), list);
        }
    }

    #[test]
    fn a_carriage_return_alone_ends_a_line_and_is_remembered() {
        let text = |content: &str| Text::from_reader(content.as_bytes(), "f", 1).unwrap();
        assert_eq!(text("a\rb\r").content, "a\nb\n");
        assert_eq!(["a\rb", "a\r\r\nb", "a\r\nb"].map(|content| text(content).saved.with_bare_cr), [true, true, false]);
    }

    #[test]
    fn json_that_other_programs_write_is_refused_with_its_cause() {
        for (json, cause) in [
            ("[1,\n NaN]", "f:2: not valid JSON: it has no NaN"),
            ("[1]\n[2]", "f:2: a second JSON value"),
            ("[\"1\"]", "f:1: invalid type: string \"1\", expected a whole number; remove the quotes"),
        ] {
            let error = Text::from_reader(json.as_bytes(), "f", 1).unwrap().json::<Vec<u8>>().unwrap_err();
            assert!(error.to_string().starts_with(cause), "{error}");
        }
    }

    #[test]
    fn bad_bytes_and_size_are_named() {
        assert_eq!(read(b"a\nb\xe9\n").unwrap_err().to_string(), "f:2: this line is not UTF-8; save the file as UTF-8");
        assert!(read(&vec![b'a'; 1 << 20]).is_ok());
        assert_eq!(read(&vec![b'a'; (1 << 20) + 1]).unwrap_err().to_string(), "f is larger than the limit of 1 MiB");
    }
}
