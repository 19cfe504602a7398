//! How Claude Code compares a `Bash(…)` rule with a command line.

use super::wrappers::{is_assignment, layers};
use crate::text::pattern;
use crate::text::shell::Simple;

/// The texts under which rules find one command, or a whole line.
pub struct Spellings {
    texts: Vec<String>,
    /// It is several commands in a row, which only a rule without a wildcard can name.
    is_list: bool,
}

impl Spellings {
    pub fn matches(&self, pattern: &str) -> bool {
        let pattern = single_spaced(pattern);
        !(self.is_list && pattern.contains('*')) && self.texts.iter().any(|text| matches(&pattern, text))
    }
}

pub fn spellings(line: &str, commands: &[Simple]) -> Vec<Spellings> {
    let whole = (commands.len() > 1).then(|| of_line(line));
    commands.iter().map(of_command).chain(whole).collect()
}

fn of_line(line: &str) -> Spellings {
    let line = pattern!(r"(\s*\d?>>?\s*&?[\w./-]+)+$").replace(line.trim(), "");
    Spellings { is_list: pattern!(r"[;&\n]|\|\|").is_match(&line), texts: vec![single_spaced(&line)] }
}

fn of_command(command: &Simple) -> Spellings {
    let mut texts = Vec::from_iter((!command.text.contains(['<', '>'])).then(|| single_spaced(&command.text)));
    // An expansion without quotes may come to nothing.
    let may_vanish = |word: &String| {
        pattern!(r"^(\$\w+|\$\{[^}]*\}|[$<]\(.*\)|`.*`)$").is_match(word) && command.text.contains(&format!(" {word}"))
    };
    let lasting = Vec::from_iter(command.words.iter().filter(|word| !may_vanish(word)).cloned());
    for words in layers(&command.words).chain(layers(&lasting)) {
        let Some((program, arguments)) = words.split_first() else { continue };
        let name = program.rsplit('/').next().filter(|_| !is_assignment(program));
        let with = |first: &str| [&[first.to_owned()], arguments].concat().join(" ").trim_end().to_owned();
        texts.extend([program.as_str()].into_iter().chain(name).map(with));
    }
    Spellings { texts, is_list: false }
}

fn single_spaced(text: &str) -> String {
    pattern!(r"[ \t]+").replace_all(text, " ").into_owned()
}

fn matches(pattern: &str, command: &str) -> bool {
    if let Some(start) = pattern.strip_suffix(":*") {
        return command.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    }
    // A last ` *` may stand for nothing only where it is the one wildcard.
    wildcard(pattern, command) || pattern.strip_suffix(" *").is_some_and(|start| start == command)
}

pub fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |inner, piece| Some(inner.split_once(piece)?.1))).is_some()
}

/// Why a pattern can never match, and the one that was meant.
pub fn defect(pattern: &str) -> Option<(&'static str, String)> {
    let prefix = pattern.strip_suffix(":*");
    let inner = prefix.unwrap_or(pattern);
    if let Some(rest) = pattern.strip_prefix("command:").filter(|rest| *rest != "*") {
        Some(("a `command:` prefix makes a rule be ignored", rest.to_owned()))
    } else if pattern.trim() != pattern {
        Some(("a space at either end counts as part of the command", pattern.trim().to_owned()))
    } else if inner.contains(":* ") || inner.contains(":*-") {
        Some(("`:*` is a wildcard only at the end", pattern.replace(":*", " *")))
    } else if prefix.is_some_and(|prefix| prefix.ends_with(' ')) {
        Some(("the space before `:*` counts as part of the command", format!("{inner}*")))
    } else {
        // After a slash or before a dot, the star is likely to be the shell's own, as in `rm -rf /*:*`.
        let has_wildcard = prefix.is_some_and(|prefix| pattern!(r"(^| )\*[ -]").is_match(prefix));
        has_wildcard.then(|| ("in a rule that ends in `:*`, no other `*` is a wildcard", format!("{inner}*")))
    }
}
