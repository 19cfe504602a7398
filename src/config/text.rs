//! The one reader for users' files. A byte order mark decides the encoding; without one it is UTF-8.

use std::fs::File;
use std::io::{IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8};
use jsonc_parser::ParseOptions;
use serde::de::DeserializeOwned;

use crate::drill::Location;
use crate::text::pattern;

pub const YAML_LIMIT_MIB: u64 = 4;
pub const DATA_LIMIT_MIB: u64 = 128;

const ONLY_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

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
    /// A config or a prompt as it is in a commit. `path` is from `root`.
    pub fn in_commit(root: &Path, commit: &str, path: &str) -> Result<Self> {
        let bytes = crate::host::git::run(
            root,
            &[
                "cat-file",
                "blob",
                "--end-of-options",
                &format!("{commit}:./{path}"),
            ],
        );
        let bytes = bytes.with_context(|| format!("cannot read {path} as it is in `{commit}`"))?;
        Self::from_reader(&bytes[..], &format!("{commit}:{path}"), YAML_LIMIT_MIB)
    }

    pub fn read(path: &Path, name: &str, limit_mib: u64) -> Result<Self> {
        let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
        Self::from_reader(file, name, limit_mib)
    }

    /// Reads a data file named on the command line, or stdin for `-`.
    pub fn read_argument(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            ensure!(
                !std::io::stdin().is_terminal(),
                "nothing is piped in; name a file, or see --help"
            );
            return Self::from_reader(std::io::stdin().lock(), "stdin", DATA_LIMIT_MIB);
        }
        Self::read(path, &path.display().to_string(), DATA_LIMIT_MIB)
    }

    pub fn from_reader(reader: impl Read, name: &str, limit_mib: u64) -> Result<Self> {
        Self::decode(&read_within(reader, name, limit_mib)?, name)
    }

    fn decode(bytes: &[u8], name: &str) -> Result<Self> {
        let (content, encoding, is_malformed) = UTF_8.decode(bytes);
        if is_malformed {
            let line = content
                .split(char::REPLACEMENT_CHARACTER)
                .next()
                .unwrap_or_default()
                .split('\n')
                .count();
            bail!(
                "{name}:{line}: this line is not {}; save the file as UTF-8",
                encoding.name()
            );
        }
        let mut content = content.into_owned();
        let with_bare_cr = content
            .match_indices('\r')
            .any(|(at, _)| !content[at + 1..].starts_with('\n'));
        // Beside other separators, a carriage return may be part of a name.
        if with_bare_cr && !content.contains(['\n', '\0']) {
            content = content.replace('\r', "\n");
        }
        let saved = Saved {
            as_utf16: encoding != UTF_8,
            with_mark: Encoding::for_bom(bytes).is_some(),
            with_bare_cr,
        };
        Ok(Self {
            name: name.to_owned(),
            content,
            saved,
        })
    }

    /// JSON with `//` and `/* */` comments, and nothing else that JSON forbids.
    pub fn json_with_comments<T: DeserializeOwned>(&self) -> Result<T> {
        jsonc_parser::parse_to_serde_value(&self.content, &ONLY_COMMENTS).map_err(|error| {
            let location = Location {
                file: self.name.clone(),
                line: error.line_display(),
            };
            Misread {
                location,
                cause: format!("not valid JSON: {}", error.kind()),
            }
            .into()
        })
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        ensure!(
            !self.content.trim().is_empty(),
            "{} is empty; expected JSON",
            self.name
        );
        serde_json::from_str(&self.content).map_err(|error| {
            let cause = in_plain_words(&error.to_string());
            let line = self
                .content
                .lines()
                .nth(error.line().saturating_sub(1))
                .unwrap_or_default();
            let rest = line
                .get(error.column().saturating_sub(1)..)
                .unwrap_or_default();
            let cause = match cause.as_str() {
                _ if error.is_data() => cause,
                "trailing characters" if rest.starts_with(['{', '[']) => {
                    "a second JSON value starts here; expected only one".to_owned()
                }
                _ if ["NaN", "Infinity"]
                    .iter()
                    .any(|word| rest.starts_with(word)) =>
                {
                    "not valid JSON: it has no NaN or Infinity; write a number".to_owned()
                }
                _ => format!("not valid JSON: {cause}{}", paste_hint(line)),
            };
            Misread {
                location: Location {
                    file: self.name.clone(),
                    line: error.line(),
                },
                cause,
            }
            .into()
        })
    }
}

/// A script or manifest that is only searched for words. It is empty if it cannot be read.
pub fn read_leniently(path: &Path) -> String {
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    let bytes = file
        .and_then(|file| read_within(file, "", YAML_LIMIT_MIB).ok())
        .unwrap_or_default();
    UTF_8.decode(&bytes).0.into_owned()
}

fn read_within(reader: impl Read, name: &str, limit_mib: u64) -> Result<Vec<u8>> {
    let limit = limit_mib << 20;
    let mut bytes = Vec::new();
    reader
        .take(limit + 1)
        .read_to_end(&mut bytes)
        .with_context(|| format!("cannot read {name}"))?;
    ensure!(
        bytes.len() as u64 <= limit,
        "{name} is larger than the limit of {limit_mib} MiB"
    );
    Ok(bytes)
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
    let message =
        pattern!(r"expected (u8|[iu]32|u64|usize)").replace(&message, "expected a whole number");
    let message = message
        .replace("expected f64", "expected a number")
        .replace("unit value", "no value");
    let is_quoted = pattern!(
        r#"string "(-?[0-9.]+", expected a (whole )?number|(true|false)", expected a boolean)$"#
    );
    if is_quoted.is_match(&message) {
        return message + "; remove the quotes";
    }
    message.replace("expected a boolean", "expected true or false")
}

/// What pasting may have left on a line that does not parse.
pub(super) fn paste_hint(line: &str) -> &'static str {
    match line.trim_start() {
        _ if line.contains('\0') => {
            "; the line holds NUL bytes, so the file may be UTF-16; save it as UTF-8"
        }
        _ if line.contains('\u{a0}') => "; the line holds a no-break space",
        _ if line.contains(['“', '”']) => "; the line holds typographic quotes",
        start if start.starts_with("```") => "; remove the Markdown fence",
        start if start.starts_with("//") || start.starts_with("/*") => {
            "; such comments are not allowed"
        }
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
    fn a_mark_decides_the_encoding_and_nothing_else_does() {
        let little = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
        let big = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_be_bytes));
        for bytes in [
            "ab é".into(),
            "\u{feff}ab é".into(),
            little("\u{feff}ab é"),
            big("\u{feff}ab é"),
        ] {
            assert_eq!(read(&bytes).unwrap(), "ab é");
        }
        assert!(read(&little("ab é")).is_err() && read(&big("ab é")).is_err());
        let cut_short = read(&little("\u{feff}a\nb")[..7]).unwrap_err();
        assert_eq!(
            cut_short.to_string(),
            "f:2: this line is not UTF-16LE; save the file as UTF-8"
        );
    }

    #[test]
    fn comments_are_all_that_commented_json_adds() {
        let json = |text: &str| {
            Text::from_reader(text.as_bytes(), "f", 1)?.json_with_comments::<Vec<String>>()
        };
        assert_eq!(json("/* a\n b */ [\"x//y\" // c\n]").unwrap(), ["x//y"]);
        assert!(
            json("[\n\"a\",]")
                .unwrap_err()
                .to_string()
                .starts_with("f:2: not valid JSON")
        );
        assert!(json("['a']").is_err() && json("[\"a\" \"b\"]").is_err());
    }

    #[test]
    fn paths_separated_by_nul_are_never_taken_for_utf16_or_for_lines() {
        for list in ["a\0b\0", "a\0b\0.env\0", "a\0b\0x/.env\0", "a\rb\0"] {
            assert_eq!(read(list.as_bytes()).unwrap(), list);
        }
    }

    #[test]
    fn a_carriage_return_alone_ends_a_line_and_is_remembered() {
        let text = |content: &str| Text::from_reader(content.as_bytes(), "f", 1).unwrap();
        assert_eq!(text("a\rb\r").content, "a\nb\n");
        assert_eq!(
            ["a\rb", "a\r\r\nb", "a\r\nb"].map(|content| text(content).saved.with_bare_cr),
            [true, true, false]
        );
    }

    #[test]
    fn json_that_other_programs_write_is_refused_with_its_cause() {
        for (json, cause) in [
            ("[1,\n NaN]", "f:2: not valid JSON: it has no NaN"),
            ("[1]\n[2]", "f:2: a second JSON value"),
            (
                "[\"1\"]",
                "f:1: invalid type: string \"1\", expected a whole number; remove the quotes",
            ),
        ] {
            let error = Text::from_reader(json.as_bytes(), "f", 1)
                .unwrap()
                .json::<Vec<u8>>()
                .unwrap_err();
            assert!(error.to_string().starts_with(cause), "{error}");
        }
    }

    #[test]
    fn bad_bytes_and_size_are_named() {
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
