//! How Codex and Gemini CLI compare the first words of a command with their rules.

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

/// Whether the line, and each command in it, starts with one of these texts as a whole word. A redirection
/// or a substitution is more than any of them allows.
pub(super) fn all_start_with(starts: &[String], line: &str) -> bool {
    let is_listed = |text: &str| {
        let mut rests = starts
            .iter()
            .filter_map(|start| text.strip_prefix(start.as_str()));
        rests.any(|rest| rest.is_empty() || rest.starts_with([' ', '"']))
    };
    let is_more = |part: &shell::Part| {
        part.kind.ends_with("_redirect") || part.kind.ends_with("_substitution")
    };
    is_listed(line)
        && !shell::parts(line).iter().any(is_more)
        && shell::commands(line)
            .iter()
            .all(|command| is_listed(&command.text))
}

/// Codex looks into a line only if all of it is plain words and the operators between commands.
fn plain_commands(line: &str) -> Option<Vec<Vec<String>>> {
    let line = &pattern!(r"(^|\s)\\\n").replace_all(line, "$1").into_owned();
    let unquoted = pattern!(r#"'[^']*'|"([^"\\]|\\[^"\\$`\n])*""#)
        .replace_all(line, "x")
        .replace("&&", ";");
    if unquoted.contains(|c| r"*?[]{}()<>~^#\&!$`".contains(c)) || unquoted.contains(" =") {
        return None;
    }
    let (mut rest, mut commands) = (line.as_str(), Vec::new());
    for command in shell::commands(line) {
        let (before, after) = rest.split_once(&command.text)?;
        let words = shell::plain_words(&command.text).filter(|_| is_only_operators(before))?;
        let is_bare = |program: &String| command.text.split_whitespace().next() == Some(program);
        words
            .first()
            .filter(|program| is_bare(program) && !is_assignment(program))?;
        commands.push(words);
        rest = after;
    }
    is_only_operators(rest).then_some(commands)
}

fn is_only_operators(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || ";&|".contains(c))
}
