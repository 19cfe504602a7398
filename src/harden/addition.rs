//! Code to be added to a file. It is the only kind of change that `harden` makes, so no existing
//! line can be altered.

use serde::Deserialize;

use super::inline_tests::{self, Insertion};

/// A new file, or more lines for one that exists. A generator (a model or command that writes
/// tests) may give it as JSON.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Addition {
    /// From the project's root.
    #[serde(alias = "file")]
    pub path: String,
    #[serde(rename = "content")]
    pub text: String,
}

impl Addition {
    /// Returns a file's content with this added: at the end, or in the test module of a Rust source
    /// file.
    ///
    /// No existing byte changes, and the new lines get the file's own line ends.
    pub fn apply_to(&self, existing: &[u8]) -> Vec<u8> {
        let insertion = if inline_tests::is_rust_source(&self.path) {
            inline_tests::insertion(existing, &self.text)
        } else {
            Insertion {
                offset: existing.len(),
                text: self.text.clone(),
            }
        };
        let (before, after) = existing.split_at(insertion.offset);

        // One blank line separates the new text from what comes before it.
        let separator = match before.last() {
            None => "",
            Some(b'\n') => "\n",
            Some(_) => "\n\n",
        };
        let mut added = format!("{separator}{}", insertion.text);
        let uses_crlf = existing.windows(2).any(|pair| pair == b"\r\n");
        if uses_crlf {
            added = added.replace('\n', "\r\n");
        }
        [before, added.as_bytes(), after].concat()
    }
}

/// Returns `content`, which is that of the file at `path`, with each of the additions for that file
/// applied.
pub fn apply_all(additions: &[Addition], path: &str, mut content: Vec<u8>) -> Vec<u8> {
    for addition in additions {
        if addition.path == path {
            content = addition.apply_to(&content);
        }
    }
    content
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_addition_leaves_what_is_there_alone() {
        let addition = Addition {
            path: String::new(),
            text: "b\n".to_owned(),
        };
        assert_eq!(addition.apply_to(b""), b"b\n");
        assert_eq!(addition.apply_to(b"a"), b"a\n\nb\n");
        assert_eq!(addition.apply_to(b"a\r\n"), b"a\r\n\r\nb\r\n");
    }
}
