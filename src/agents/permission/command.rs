//! How Claude Code compares a `Bash(…)` rule with a command line.

use crate::text::pattern;
use crate::text::shell::Simple;

/// Programs that only start another: each with its options that take a value, and how many
/// operands it has of its own.
const WRAPPERS: [(&str, &[&str], usize); 14] = [
    ("builtin", &[], 0),
    ("command", &[], 0),
    ("env", &["-u", "-C", "--unset", "--chdir"], 0),
    ("exec", &["-a"], 0),
    ("flock", &["-w", "-E"], 1),
    ("nice", &["-n"], 0),
    ("noglob", &[], 0),
    ("nohup", &[], 0),
    ("setsid", &[], 0),
    ("stdbuf", &["-i", "-o", "-e"], 0),
    ("sudo", &["-u", "-g", "-C", "-D", "-h", "-p", "--user", "--group"], 0),
    ("time", &["-f", "-o"], 0),
    ("timeout", &["-s", "-k", "--signal", "--kill-after"], 1),
    ("xargs", &["-n", "-I", "-P", "-L", "-d", "-E", "-s", "-a"], 0),
];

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
    for words in layers(&command.words) {
        let Some((program, arguments)) = words.split_first() else { continue };
        let name = program.rsplit('/').next().filter(|_| !is_assignment(program));
        let with = |first: &str| [&[first.to_owned()], arguments].concat().join(" ");
        texts.extend([program.as_str()].into_iter().chain(name).map(with));
    }
    Spellings { texts, is_list: false }
}

/// A command, and what is left as each leading variable or wrapper is taken off.
pub fn layers(words: &[String]) -> impl Iterator<Item = &[String]> {
    const MOST: usize = 32;
    std::iter::successors(Some(words), |words| unwrapped(words)).take(MOST)
}

pub fn is_assignment(word: &str) -> bool {
    pattern!(r"^[A-Za-z_]\w*=").is_match(word)
}

fn unwrapped(words: &[String]) -> Option<&[String]> {
    let (first, mut rest) = words.split_first()?;
    if is_assignment(first) {
        return Some(rest);
    }
    let (_, with_value, operands) = WRAPPERS.iter().find(|(name, ..)| name == first)?;
    while let Some(option) = rest.first().filter(|word| word.starts_with('-')) {
        if first == "command" && option.eq_ignore_ascii_case("-v") {
            return None;
        }
        rest = rest.get(if with_value.contains(&option.as_str()) { 2 } else { 1 }..)?;
    }
    rest.get(*operands..)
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
