//! Decides whether calls may be made from a pattern, given that reports and the baseline store them.
//!
//! A hook may compare a call with secrets from an ignored file or a variable, or with passing facts
//! such as the names in a folder. Neither is a rule that the team wrote. So each word of a pattern
//! must stand in a file that the project shares.

use std::collections::HashMap;

use super::pattern::Pattern;
use super::trace::{ROOT, Sources};
use crate::host::checkout::Checkout;
use crate::host::{git, secrets};
use crate::text::pattern;

/// The most words that are looked for in the whole project, for one hook.
const MAX_SEARCHES: usize = 200;

/// Remembers which words were found in the project.
#[derive(Default)]
pub struct Provenance {
    /// The text of the hook's files in lower case, and how many files that was.
    known_text: (String, usize),
    searched: HashMap<String, bool>,
}

impl Provenance {
    /// Whether the pattern is written in the project's shared files, and holds no secret.
    pub fn is_public(&mut self, pattern: &Pattern, sources: &Sources, checkout: &Checkout) -> bool {
        if self.known_text.1 != sources.files.len() {
            let texts = sources.files.iter().map(|(_, text)| text.to_lowercase());
            self.known_text = (texts.collect(), sources.files.len());
        }
        let unescaped = pattern.text.replace('\\', "");
        if secrets::contains_secret(&unescaped) || looks_like_password(&unescaped) {
            return false;
        }

        // Escapes such as `\b`, and our name for the project's folder, are no part of a word.
        let text = pattern.text.replace(ROOT, " ").to_lowercase();
        let text = pattern!(r"\\[a-z]").replace_all(&text, " ");
        pattern!(r"[[:alnum:]]{4,}").find_iter(&text).all(|word| {
            self.known_text.0.contains(word.as_str()) || self.is_in_project(word.as_str(), checkout)
        })
    }

    /// Whether a tracked file has the word. A hook may read a file without being seen to.
    fn is_in_project(&mut self, word: &str, checkout: &Checkout) -> bool {
        if let Some(is_found) = self.searched.get(word) {
            return *is_found;
        }
        if checkout.repo.is_none() || self.searched.len() >= MAX_SEARCHES {
            return false;
        }
        // The word goes in a file, because a command's arguments are logged, and visible to other users.
        let search = || -> anyhow::Result<bool> {
            let file = tempfile::NamedTempFile::new()?;
            std::fs::write(file.path(), word)?;
            let patterns = file.path().to_string_lossy();
            let arguments = [
                "grep",
                "-qiIF",
                "--no-textconv",
                "-f",
                &patterns,
                "--",
                ":!firedrill.baseline.json",
            ];
            Ok(git::run(&checkout.root, &arguments).is_ok())
        };
        let is_found = search().unwrap_or(false);
        self.searched.insert(word.to_owned(), is_found);
        is_found
    }
}

/// Whether the text is one long word that mixes digits with both letter cases, as `Tr0ub4dor-horse` does.
fn looks_like_password(text: &str) -> bool {
    pattern!(r"^[\w!@#%&+=-]{10,}$").is_match(text)
        && text.contains(|c: char| c.is_ascii_digit())
        && text.contains(char::is_uppercase)
        && text.contains(char::is_lowercase)
}
