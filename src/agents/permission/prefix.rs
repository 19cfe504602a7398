//! Rules that go by a command's first words: Codex's `prefix_rule`, and the commands in Gemini
//! CLI's lists of allowed tools.

use super::wrappers::is_assignment;
use crate::text::{pattern, shell};

/// The pattern of a `prefix_rule`: for each of a command's first words, what may stand there.
#[derive(Debug, PartialEq)]
pub struct Prefix(pub Vec<Vec<String>>);

impl Prefix {
    /// Whether a command with these words starts with the prefix. Codex also knows the program by
    /// its file name, so `/bin/rm` counts as `rm`.
    pub fn matches(&self, words: &[String]) -> bool {
        if words.len() < self.0.len() {
            return false;
        }
        for (position, (choices, word)) in self.0.iter().zip(words).enumerate() {
            let file_name = word.rsplit('/').next().unwrap_or(word);
            let is_program = position == 0 && choices.iter().any(|choice| choice == file_name);
            if !choices.contains(word) && !is_program {
                return false;
            }
        }
        true
    }

    /// Whether Codex finds a command with this prefix in a command line.
    pub(super) fn matches_line(&self, line: &str) -> bool {
        plain_commands(line)
            .is_some_and(|commands| commands.iter().any(|words| self.matches(words)))
    }
}

/// Returns the words of each command, if the line is only plain words and the operators between
/// commands. Codex does not look into any other line, which therefore gets past its rules.
fn plain_commands(line: &str) -> Option<Vec<Vec<String>>> {
    // A backslash that continues the line, between two words.
    let continuation = pattern!(r"(^|\s)\\\n");
    let line = continuation.replace_all(line, "$1");
    if has_special_characters(&line) {
        return None;
    }

    let mut commands = Vec::new();
    let mut rest: &str = &line;
    for command in shell::commands(&line) {
        let (before, after) = rest.split_once(&command.text)?;
        if !is_only_operators(before) {
            return None;
        }
        commands.push(plain_words(&command.text)?);
        rest = after;
    }
    if is_only_operators(rest) {
        Some(commands)
    } else {
        None
    }
}

/// Whether the line has, outside quotes, a character that bash or zsh could treat specially. Even
/// the `~` in `HEAD~1` counts.
fn has_special_characters(line: &str) -> bool {
    // For example `'a*'`, or `"a b"` with no escaped quote, backslash, `$` or backquote.
    let quoted = pattern!(r#"'[^']*'|"([^"\\]|\\[^"\\$`\n])*""#);
    // `&&` is allowed, but a single `&` is not.
    let unquoted = quoted.replace_all(line, "x").replace("&&", ";");
    unquoted.contains(|c| r"*?[]{}()<>~^#\&!$`".contains(c)) || unquoted.contains(" =")
}

/// Returns the words of one command, unless its program is in quotes or follows a variable.
fn plain_words(command: &str) -> Option<Vec<String>> {
    let words = shell::plain_words(command)?;
    let program = words.first()?;
    let is_unquoted = command.split_whitespace().next() == Some(program);
    if is_unquoted && !is_assignment(program) {
        Some(words)
    } else {
        None
    }
}

/// Whether the text holds nothing but white space and the separators `;`, `&` and `|`.
fn is_only_operators(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || ";&|".contains(c))
}

/// Whether Gemini CLI runs a line when only the `listed` commands are allowed. The line, and each
/// command in it, must start with one of them. It refuses any redirection or substitution.
pub(super) fn is_allowed(listed: &[String], line: &str) -> bool {
    if !starts_with_any(line, listed) {
        return false;
    }
    let redirects_or_substitutes = shell::parts(line)
        .iter()
        .any(|part| part.kind.ends_with("_redirect") || part.kind.ends_with("_substitution"));
    !redirects_or_substitutes
        && shell::commands(line)
            .iter()
            .all(|command| starts_with_any(&command.text, listed))
}

/// Whether the text starts with one of the prefixes, followed by a space, a `"` or nothing.
fn starts_with_any(text: &str, prefixes: &[String]) -> bool {
    prefixes
        .iter()
        .filter_map(|prefix| text.strip_prefix(prefix.as_str()))
        .any(|rest| rest.is_empty() || rest.starts_with([' ', '"']))
}
