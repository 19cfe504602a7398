//! The syntax of one path segment of a glob: wildcards, classes and extglobs.

use std::sync::LazyLock;

use regex::Regex;

use super::{GlobError, MAX_NESTING};

/// What `?` matches: a UTF-16 unit, or a whole character in a segment with a POSIX class.
pub type Unit = u32;

#[derive(Debug, Clone)]
pub enum Token {
    Literal(Unit),
    AnyOne,
    AnyRun,
    Class(Class),
    Group(Repeat, Vec<Vec<Token>>),
}

/// The character in front of an extglob's parenthesis.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Repeat {
    Once,
    AtMostOnce,
    AnyNumber,
    AtLeastOnce,
    Not,
}

#[derive(Debug, Clone, Default)]
pub struct Class {
    negated: bool,
    pub ranges: Vec<(Unit, Unit)>,
    named: Vec<&'static Regex>,
}

const POSIX_CLASSES: [(&str, &str); 14] = [
    ("[:alnum:]", r"[\p{L}\p{Nl}\p{Nd}]"),
    ("[:alpha:]", r"[\p{L}\p{Nl}]"),
    ("[:ascii:]", r"[\x00-\x7f]"),
    ("[:blank:]", r"[\p{Zs}\t]"),
    ("[:cntrl:]", r"\p{Cc}"),
    ("[:digit:]", r"\p{Nd}"),
    ("[:graph:]", r"[^\p{Z}\p{C}]"),
    ("[:lower:]", r"\p{Ll}"),
    // minimatch has this one the wrong way round, and we must give its answer.
    ("[:print:]", r"\p{C}"),
    ("[:punct:]", r"\p{P}"),
    ("[:space:]", r"[\p{Z}\t\r\n\v\f]"),
    ("[:upper:]", r"\p{Lu}"),
    ("[:word:]", r"[\p{L}\p{Nl}\p{Nd}\p{Pc}]"),
    ("[:xdigit:]", r"[A-Fa-f0-9]"),
];

static POSIX_MATCHERS: LazyLock<[Regex; 14]> =
    LazyLock::new(|| POSIX_CLASSES.map(|(_, class)| Regex::new(class).expect("a valid class")));

impl Class {
    pub fn contains(&self, unit: Unit) -> bool {
        if self.ranges.is_empty() && self.named.is_empty() {
            return false;
        }
        let in_named = |c: char| {
            self.named
                .iter()
                .any(|class| class.is_match(c.encode_utf8(&mut [0; 4])))
        };
        let listed = self
            .ranges
            .iter()
            .any(|(low, high)| (*low..=*high).contains(&unit))
            || char::from_u32(unit).is_some_and(in_named);
        listed != self.negated
    }
}

/// Whether minimatch would compile this segment in Unicode mode.
pub fn is_unicode(segment: &str) -> bool {
    segment.contains("[:")
        && POSIX_CLASSES
            .iter()
            .any(|(name, class)| class.contains(r"\p") && segment.contains(name))
}

/// Whether minimatch would escape a character that JavaScript's Unicode mode forbids it to.
pub fn breaks_unicode_mode(segment: &str, tokens: &[Token]) -> bool {
    fn any(tokens: &[Token], holds: fn(&Token) -> bool) -> bool {
        tokens.iter().any(|token| match token {
            Token::Group(_, choices) => choices.iter().any(|choice| any(choice, holds)),
            _ => holds(token),
        })
    }
    let is_escaped = |token: &Token| matches!(token, Token::Literal(unit) if char::from_u32(*unit).is_some_and(|c| c.is_whitespace() || "-,#".contains(c)));
    any(
        tokens,
        |token| matches!(token, Token::Class(class) if !class.named.is_empty()),
    ) && (any(tokens, is_escaped) || segment.contains(r"\!"))
}

pub fn units(text: &str, unicode: bool) -> Vec<Unit> {
    if unicode {
        text.chars().map(Unit::from).collect()
    } else {
        text.encode_utf16().map(Unit::from).collect()
    }
}

/// The inverse of [`units`], in either mode.
pub fn text(units: &[Unit]) -> String {
    let mut utf16 = Vec::new();
    for &unit in units {
        match char::from_u32(unit) {
            Some(c) => utf16.extend_from_slice(c.encode_utf16(&mut [0; 2])),
            None => utf16.push(unit as u16),
        }
    }
    String::from_utf16_lossy(&utf16)
}

fn char_at(units: &[Unit], at: usize) -> Option<char> {
    units.get(at).copied().and_then(char::from_u32)
}

pub fn parse(units: &[Unit], depth: usize) -> Result<Vec<Token>, GlobError> {
    if depth > MAX_NESTING {
        return Err(GlobError::Nesting);
    }
    let mut tokens = Vec::new();
    let mut groups_close = true;
    let mut at = 0;
    while at < units.len() {
        let rest = &units[at..];
        if groups_close && let Some(repeat) = group_start(rest) {
            if let Some((choices, length)) = group_body(&rest[2..]) {
                let choices = choices.iter().map(|choice| parse(choice, depth + 1));
                tokens.push(Token::Group(repeat, choices.collect::<Result<_, _>>()?));
                at += 2 + length;
                continue;
            }
            groups_close = false;
        }
        let (token, length) = match char_at(rest, 0) {
            Some('\\') if rest.len() > 1 => (Token::Literal(rest[1]), 2),
            Some('*') => (Token::AnyRun, 1),
            Some('?') => (Token::AnyOne, 1),
            Some('[') => class(rest).unwrap_or((Token::Literal(rest[0]), 1)),
            _ => (Token::Literal(rest[0]), 1),
        };
        tokens.push(token);
        at += length;
    }
    Ok(tokens)
}

fn group_start(units: &[Unit]) -> Option<Repeat> {
    match (char_at(units, 0)?, char_at(units, 1)?) {
        ('@', '(') => Some(Repeat::Once),
        ('?', '(') => Some(Repeat::AtMostOnce),
        ('*', '(') => Some(Repeat::AnyNumber),
        ('+', '(') => Some(Repeat::AtLeastOnce),
        ('!', '(') => Some(Repeat::Not),
        _ => None,
    }
}

/// A group's alternatives and its length through the closing parenthesis, if it has one.
fn group_body(units: &[Unit]) -> Option<(Vec<&[Unit]>, usize)> {
    let mut choices = Vec::new();
    let (mut start, mut at, mut nesting) = (0, 0, 0);
    while at < units.len() {
        match char_at(units, at) {
            Some('\\') => at += 1,
            Some('[') => at += class(&units[at..])?.1 - 1,
            Some(')') if nesting > 0 => nesting -= 1,
            Some(end @ ('|' | ')')) if nesting == 0 => {
                choices.push(&units[start..at]);
                start = at + 1;
                if end == ')' {
                    return Some((choices, start));
                }
            }
            _ => nesting += usize::from(group_start(&units[at..]).is_some()),
        }
        at += 1;
    }
    None
}

/// The class that `units` starts with and its length; `None` when it is never closed.
fn class(units: &[Unit]) -> Option<(Token, usize)> {
    let negated = matches!(char_at(units, 1), Some('!' | '^'));
    let mut class = Class {
        negated,
        ..Class::default()
    };
    let first = 1 + usize::from(negated);
    let member = |at: usize| match char_at(units, at) {
        Some('\\') => Some((*units.get(at + 1)?, at + 2)),
        _ => Some((*units.get(at)?, at + 1)),
    };
    let mut at = first;
    while at == first || char_at(units, at) != Some(']') {
        if let Some(index) = posix_class(&units[at..]) {
            class.named.push(&POSIX_MATCHERS[index]);
            at += POSIX_CLASSES[index].0.len();
            continue;
        }
        let (low, mut next) = member(at)?;
        let mut high = low;
        if char_at(units, next) == Some('-') && char_at(units, next + 1) != Some(']') {
            (high, next) = member(next + 1)?;
        }
        if low <= high {
            class.ranges.push((low, high));
        }
        at = next;
    }
    let token = match class.ranges[..] {
        [(low, high)] if low == high && !negated && class.named.is_empty() => Token::Literal(low),
        _ => Token::Class(class),
    };
    Some((token, at + 1))
}

fn posix_class(units: &[Unit]) -> Option<usize> {
    POSIX_CLASSES.iter().position(|(name, _)| {
        name.bytes()
            .map(Unit::from)
            .eq(units.iter().copied().take(name.len()))
    })
}
