//! Reading the user's files as text, within a limit on their size.
//!
//! A byte order mark decides the encoding. Without one, a file must be UTF-8.

use std::fs::File;
use std::io::{IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8};

pub use super::parse_errors::FileError;
use crate::host::git;

/// The size limit for files that people write, such as configs, prompts and scripts.
pub const MAX_TEXT_MIB: u64 = 4;
/// The size limit for files that programs write, such as reports and ledgers.
pub const MAX_DATA_MIB: u64 = 128;

/// The decoded content of a file.
#[derive(Debug)]
pub struct Text {
    /// What messages call the file.
    pub name: String,
    pub content: String,
    pub saved: SavedAs,
}

/// The unusual ways in which a file was saved. firedrill reads such a file anyway, but a guardrail
/// that reads the same file may not.
#[derive(Debug, Clone, Copy)]
pub struct SavedAs {
    pub as_utf16: bool,
    /// Whether it starts with a byte order mark.
    pub with_bom: bool,
    /// Whether it has a carriage return that no line feed follows.
    pub with_bare_cr: bool,
}

impl Text {
    /// Reads the file at `path`. `name` is what messages call it.
    pub fn read(path: &Path, name: &str, limit_mib: u64) -> Result<Self> {
        let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
        Self::from_reader(file, name, limit_mib)
    }

    /// Reads a data file that is named on the command line, or stdin for `-`.
    pub fn read_argument(path: &Path) -> Result<Self> {
        if path != Path::new("-") {
            return Self::read(path, &path.display().to_string(), MAX_DATA_MIB);
        }
        // Waiting for input from a terminal would look like a hang.
        ensure!(
            !std::io::stdin().is_terminal(),
            "nothing is piped in; name a file, or see --help"
        );
        Self::from_reader(std::io::stdin().lock(), "stdin", MAX_DATA_MIB)
    }

    /// Reads a config or a prompt as it is in a commit. `path` is relative to `root`.
    pub fn read_from_commit(root: &Path, commit: &str, path: &str) -> Result<Self> {
        // With `./`, git takes the path from `root` and not from the top of the repository.
        let object = format!("{commit}:./{path}");
        let bytes = git::run(root, &["cat-file", "blob", "--end-of-options", &object])
            .with_context(|| format!("cannot read {path} as it is in `{commit}`"))?;
        Self::from_reader(&bytes[..], &format!("{commit}:{path}"), MAX_TEXT_MIB)
    }

    /// Reads `reader` to its end. More than `limit_mib`, or a byte that does not decode, is an
    /// error.
    pub fn from_reader(reader: impl Read, name: &str, limit_mib: u64) -> Result<Self> {
        Self::decode(&read_within_limit(reader, name, limit_mib)?, name)
    }

    /// Decodes a file's bytes, and notes how it was saved. A malformed byte is an error that names
    /// its line. If carriage returns are the only line ends, they become line feeds.
    fn decode(bytes: &[u8], name: &str) -> Result<Self> {
        // Despite its receiver, `decode` switches to UTF-16 if a byte order mark says so.
        let (content, encoding, is_malformed) = UTF_8.decode(bytes);
        if is_malformed {
            bail!(
                "{name}:{}: this line is not {}; save the file as UTF-8",
                first_malformed_line(&content),
                encoding.name()
            );
        }

        let mut content = content.into_owned();
        let with_bare_cr = has_bare_cr(&content);
        // A bare carriage return ends a line only if nothing else does. In a list that line feeds
        // or NULs separate, it may be part of a file's name.
        if with_bare_cr && !content.contains(['\n', '\0']) {
            content = content.replace('\r', "\n");
        }

        Ok(Self {
            name: name.to_owned(),
            content,
            saved: SavedAs {
                as_utf16: encoding != UTF_8,
                with_bom: Encoding::for_bom(bytes).is_some(),
                with_bare_cr,
            },
        })
    }
}

/// Reads a file that is only searched for words, such as a script or a manifest, and never fails.
///
/// Bytes that do not decode are replaced. A file that is missing, unreadable or too large gives an
/// empty string.
pub fn read_leniently(path: &Path) -> String {
    // Opening a named pipe could block for ever.
    if !path.is_file() {
        return String::new();
    }
    let Ok(file) = File::open(path) else {
        return String::new();
    };
    let bytes = read_within_limit(file, "", MAX_TEXT_MIB).unwrap_or_default();
    let (content, ..) = UTF_8.decode(&bytes);
    content.into_owned()
}

/// Returns the text at a path that exists. For a folder, such as `.venv`, it is empty.
pub fn read_if_present(path: &Path) -> Option<String> {
    if !path.exists() {
        return None;
    }
    Some(read_leniently(path))
}

/// Reads `reader` to its end, and fails if it holds more than `limit_mib`.
fn read_within_limit(reader: impl Read, name: &str, limit_mib: u64) -> Result<Vec<u8>> {
    let limit_bytes = limit_mib << 20;
    let mut bytes = Vec::new();
    // One byte more than the limit is enough to tell that the file is too large.
    reader
        .take(limit_bytes + 1)
        .read_to_end(&mut bytes)
        .with_context(|| format!("cannot read {name}"))?;
    ensure!(
        bytes.len() as u64 <= limit_bytes,
        "{name} is larger than the limit of {limit_mib} MiB"
    );
    Ok(bytes)
}

/// Returns the number of the first line in which the decoder has replaced a malformed byte.
fn first_malformed_line(decoded: &str) -> usize {
    let end = decoded.find(char::REPLACEMENT_CHARACTER);
    let well_formed = &decoded[..end.unwrap_or(decoded.len())];
    well_formed.matches('\n').count() + 1
}

/// Whether `content` has a carriage return that no line feed follows.
fn has_bare_cr(content: &str) -> bool {
    content
        .match_indices('\r')
        .any(|(index, _)| !content[index + 1..].starts_with('\n'))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Decodes `bytes` as a file called `f`, with a limit of 1 MiB.
    fn read(bytes: &[u8]) -> Result<String> {
        Text::from_reader(bytes, "f", 1).map(|text| text.content)
    }

    fn utf16_le(text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    }

    fn utf16_be(text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    }

    #[test]
    fn a_byte_order_mark_decides_the_encoding_and_nothing_else_does() {
        for bytes in [
            "ab é".into(),
            "\u{feff}ab é".into(),
            utf16_le("\u{feff}ab é"),
            utf16_be("\u{feff}ab é"),
        ] {
            assert_eq!(read(&bytes).unwrap(), "ab é");
        }
        assert!(read(&utf16_le("ab é")).is_err());
        assert!(read(&utf16_be("ab é")).is_err());

        let cut_short = read(&utf16_le("\u{feff}a\nb")[..7]).unwrap_err();
        assert_eq!(
            cut_short.to_string(),
            "f:2: this line is not UTF-16LE; save the file as UTF-8"
        );
    }

    #[test]
    fn paths_separated_by_nul_are_never_taken_for_utf16_or_for_lines() {
        for list in ["a\0b\0", "a\0b\0.env\0", "a\0b\0x/.env\0", "a\rb\0"] {
            assert_eq!(read(list.as_bytes()).unwrap(), list);
        }
    }

    #[test]
    fn a_carriage_return_alone_ends_a_line_and_is_remembered() {
        assert_eq!(read(b"a\rb\r").unwrap(), "a\nb\n");
        for (content, expected) in [("a\rb", true), ("a\r\r\nb", true), ("a\r\nb", false)] {
            let text = Text::from_reader(content.as_bytes(), "f", 1).unwrap();
            assert_eq!(text.saved.with_bare_cr, expected, "{content:?}");
        }
    }

    #[test]
    fn the_error_names_a_malformed_line_or_the_size_limit() {
        assert_eq!(
            read(b"a\nb\xe9\n").unwrap_err().to_string(),
            "f:2: this line is not UTF-8; save the file as UTF-8"
        );
        assert!(read(&vec![b'a'; 1 << 20]).is_ok());
        assert_eq!(
            read(&vec![b'a'; (1 << 20) + 1]).unwrap_err().to_string(),
            "f is larger than the limit of 1 MiB"
        );
    }
}
