//! How Codex compares a `prefix_rule` with a command line.

use super::wrappers::is_assignment;
use crate::text::{pattern, shell};

/// For each of a command's first words, what may stand there.
#[derive(Debug, PartialEq)]
pub struct Prefix(pub Vec<Vec<String>>);

impl Prefix {
    pub fn starts(&self, words: &[String]) -> bool {
        let name = |word: &str| word.rsplit('/').next().unwrap_or_default().to_owned();
        let fits = |(at, (choices, word)): (usize, (&Vec<String>, &String))| {
            choices.contains(word) || (at == 0 && choices.contains(&name(word)))
        };
        words.len() >= self.0.len() && self.0.iter().zip(words).enumerate().all(fits)
    }

    pub(super) fn is_in(&self, line: &str) -> bool {
        plain_commands(line).is_some_and(|commands| commands.iter().any(|words| self.starts(words)))
    }
}

/// Codex looks into a line only if all of it is plain words and the operators between commands.
fn plain_commands(line: &str) -> Option<Vec<Vec<String>>> {
    let unquoted = pattern!(r#"'[^']*'|"([^"\\]|\\.)*""#).replace_all(line, "x").replace("&&", ";");
    if unquoted.contains(|c| r"*?[]{}()<>~^#\&!$`".contains(c)) {
        return None;
    }
    let (mut rest, mut commands) = (line, Vec::new());
    for command in shell::commands(line) {
        let (before, after) = rest.split_once(&command.text)?;
        let words = shell::plain_words(&command.text).filter(|_| is_only_operators(before))?;
        commands.push(Some(words).filter(|words| !words.first().is_some_and(|word| is_assignment(word)))?);
        rest = after;
    }
    is_only_operators(rest).then_some(commands)
}

fn is_only_operators(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || ";&|".contains(c))
}
