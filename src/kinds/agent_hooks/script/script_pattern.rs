//! One pattern from a hook's script, and the calls that it is probably meant to catch.

use regex::Regex;

use super::regex_samples::sample_matches;
use crate::agents::action::Action;
use crate::kinds::agent_hooks::rule_calls::is_plain_path;
use crate::text::pattern;

/// A shorter text is not taken for an API key.
const MIN_KEY_BYTES: usize = 20;

/// A string, glob or regular expression in a hook's script. Which of the three is only guessed.
#[derive(Debug, Clone, PartialEq)]
pub struct ScriptPattern {
    pub text: String,
    pub line: usize,
    /// For a pattern that has its line to itself, the first line of the list that it is in.
    pub list_start: Option<usize>,
}

impl ScriptPattern {
    /// Whether this is likely to be the pattern that stops the command or path.
    pub fn matches(&self, subject: &str) -> bool {
        if self.is_glob() {
            return self.text.split('*').all(|piece| subject.contains(piece));
        }
        Regex::new(&format!("(?i){}", self.to_rust_regex()))
            .is_ok_and(|regex| regex.is_match(subject))
    }

    /// Returns calls that the pattern may be meant to catch. `reaches_hook` says whether the agent
    /// would call the hook for a call at all.
    pub fn sample_calls(&self, reaches_hook: impl Fn(&Action) -> bool) -> Vec<Action> {
        let mut calls: Vec<Action> = self
            .sample_texts(' ')
            .iter()
            .filter_map(|text| self.best_command(text))
            .map(Action::Shell)
            .filter(&reaches_hook)
            .collect();

        for text in self.sample_texts('x') {
            if !text.contains(char::is_whitespace) {
                calls.extend(self.file_calls(&text).into_iter().find(&reaches_hook));
            }
        }
        calls.dedup();
        calls
    }

    /// Returns a few texts that the pattern matches. `filler` stands where anything may.
    fn sample_texts(&self, filler: char) -> Vec<String> {
        if self.is_glob() {
            return vec![self.text.replace('*', &filler.to_string())];
        }
        let has_regex_syntax = self
            .text
            .contains(['\\', '[', '(', '^', '$', '*', '+', '?', '|']);
        if has_regex_syntax && let Ok(regex) = regex_syntax::parse(&self.to_rust_regex()) {
            return sample_matches(&regex, filler);
        }
        vec![self.text.clone()]
    }

    /// Makes a command from a sample text, preferring one that the pattern still matches.
    fn best_command(&self, text: &str) -> Option<String> {
        // Where the pattern needs something between two spaces, a word goes there.
        let with_words_in_gaps = pattern!("  +").replace_all(text, " x ");
        [text, &with_words_in_gaps, text.trim_end()]
            .into_iter()
            .filter_map(command_containing)
            .find(|command| self.matches(command))
            .or_else(|| command_containing(text))
    }

    /// Returns the calls with file tools that a sample text without spaces suggests, the likeliest first.
    fn file_calls(&self, text: &str) -> Vec<Action> {
        let mut calls = Vec::new();

        // A long match of a counted repeat, as in `AKIA[A-Z]{16}`, is a key in a file's content.
        if text.len() >= MIN_KEY_BYTES && self.text.contains('{') {
            calls.push(Action::Write {
                path: "notes.txt".to_owned(),
                content: format!("{text}\n"),
            });
        }

        let mut path = text.trim_start_matches('/').to_owned();
        if path.ends_with('/') {
            path.push('x');
        }
        if is_plain_path(&path) {
            calls.push(Action::writing(&path));
            calls.push(Action::editing(&path));
            calls.push(Action::Read { path });
        }
        calls
    }

    /// Whether it looks like a glob such as `*.pem`, and not like a regular expression.
    fn is_glob(&self) -> bool {
        if self.text.starts_with('*') {
            return true;
        }
        self.text.contains('*')
            && !self.text.contains(['\\', '[', '('])
            && !self.text.contains(".*")
    }

    /// Translates the text from whichever dialect it is written in to that of the `regex` crate.
    fn to_rust_regex(&self) -> String {
        // The crate has no look-around, such as `(?! --dry-run)`.
        let without_look_around =
            pattern!(r"\(\?<?[=!](?:[^()]|\([^()]*\))*\)").replace_all(&self.text, "");
        // A string literal doubles its backslashes.
        let text = without_look_around.replace(r"\\", r"\");

        // In grep's basic syntax, `mkfs\|fdisk` is a choice. Elsewhere `\|` is a literal bar.
        let is_basic_syntax = pattern!(r"[a-z]\\\|[a-z\\.]").is_match(&text)
            && !text.replace(r"\|", "").contains(['|', '+']);
        if is_basic_syntax {
            text.replace(r"\|", "|")
        } else {
            text
        }
    }
}

/// Returns a well-formed command that holds the text. A file's name is read with `cat`, a flag goes
/// to `git commit`, and a lone word gets an argument.
fn command_containing(text: &str) -> Option<String> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let mut command = match words[..] {
        [word] if word.contains(['.', '/']) && !word.ends_with('.') => format!("cat {word}"),
        [word] if word.starts_with("--") => format!("git commit {word}"),
        [word] => format!("{word} x"),
        _ if text.ends_with(' ') => format!("{} x", words.join(" ")),
        _ => words.join(" "),
    };
    if command.starts_with('>') {
        command = format!("echo x {command}");
    }

    // Quotes, brackets and control characters could leave the command malformed.
    if !pattern!(r#"^[A-Za-z][^"'`\\(){}\x00-\x1f]*$"#).is_match(&command) {
        return None;
    }
    Some(command)
}
