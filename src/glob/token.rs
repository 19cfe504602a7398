//! Parses one path segment of a glob into tokens: wildcards, classes such as `[a-z]`, and extglobs
//! such as `@(a|b)`.
//!
//! minimatch is the JavaScript glob library whose answers ours must equal, odd cases included.

use std::sync::LazyLock;

use regex::Regex;

use super::{GlobError, MAX_NESTING};

/// What `?` matches: a UTF-16 unit, or a whole character in a segment with a POSIX class.
pub type Unit = u32;

#[derive(Debug, Clone)]
pub enum Token {
    Literal(Unit),
    /// `?`
    AnyOne,
    /// `*`
    AnyRun,
    Class(Class),
    /// An extglob, with the tokens of each of its alternatives.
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

/// A set of characters in square brackets.
#[derive(Debug, Clone, Default)]
pub struct Class {
    negated: bool,
    pub ranges: Vec<(Unit, Unit)>,
    /// The POSIX classes in it, such as `[:digit:]`.
    named: Vec<&'static Regex>,
}

/// Each POSIX class, with the regular expression that minimatch has for it.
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
        // An empty class, such as `[c-a]`, matches nothing even when it is negated.
        if self.ranges.is_empty() && self.named.is_empty() {
            return false;
        }
        let is_listed = self
            .ranges
            .iter()
            .any(|(low, high)| (*low..=*high).contains(&unit))
            || self.is_in_posix_class(unit);
        is_listed != self.negated
    }

    fn is_in_posix_class(&self, unit: Unit) -> bool {
        let Some(character) = char::from_u32(unit) else {
            return false;
        };
        self.named
            .iter()
            .any(|class| class.is_match(character.encode_utf8(&mut [0; 4])))
    }
}

/// Whether minimatch would compile this segment in Unicode mode.
pub fn is_unicode(segment: &str) -> bool {
    segment.contains("[:")
        && POSIX_CLASSES
            .iter()
            .any(|(name, class)| class.contains(r"\p") && segment.contains(name))
}

/// Whether minimatch crashes on this segment. A POSIX class puts its regular expression into
/// Unicode mode, where JavaScript forbids some of the escapes that minimatch writes.
pub fn breaks_unicode_mode(segment: &str, tokens: &[Token]) -> bool {
    any_token(tokens, has_posix_class)
        && (any_token(tokens, gets_forbidden_escape) || segment.contains(r"\!"))
}

/// Whether `test` holds for any token, also inside extglobs.
fn any_token(tokens: &[Token], test: fn(&Token) -> bool) -> bool {
    tokens.iter().any(|token| match token {
        Token::Group(_, choices) => choices.iter().any(|choice| any_token(choice, test)),
        _ => test(token),
    })
}

fn has_posix_class(token: &Token) -> bool {
    matches!(token, Token::Class(class) if !class.named.is_empty())
}

/// Whether the token is a character that minimatch escapes, and that JavaScript forbids to be
/// escaped in Unicode mode.
fn gets_forbidden_escape(token: &Token) -> bool {
    let Token::Literal(unit) = token else {
        return false;
    };
    char::from_u32(*unit).is_some_and(|c| c.is_whitespace() || "-,#".contains(c))
}

/// Splits text into whole characters if `unicode` is set, and otherwise into UTF-16 units, as
/// JavaScript does.
pub fn units(text: &str, unicode: bool) -> Vec<Unit> {
    if unicode {
        text.chars().map(Unit::from).collect()
    } else {
        text.encode_utf16().map(Unit::from).collect()
    }
}

/// Joins units back into text. It is the inverse of [`units`], in either mode.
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

/// Parses a segment, or one alternative of an extglob that lies `depth` levels deep.
pub fn parse(units: &[Unit], depth: usize) -> Result<Vec<Token>, GlobError> {
    if depth > MAX_NESTING {
        return Err(GlobError::Nesting);
    }
    let mut tokens = Vec::new();
    let mut reads_extglobs = true;
    let mut at = 0;
    while at < units.len() {
        let rest = &units[at..];
        if reads_extglobs && let Some(repeat) = group_start(rest) {
            if let Some((choices, length)) = group_body(&rest[2..]) {
                let choices = choices.iter().map(|choice| parse(choice, depth + 1));
                tokens.push(Token::Group(repeat, choices.collect::<Result<_, _>>()?));
                at += 2 + length;
                continue;
            }
            // After an extglob that is never closed, minimatch reads no further ones.
            reads_extglobs = false;
        }
        let (token, length) = match char_at(rest, 0) {
            Some('\\') if rest.len() > 1 => (Token::Literal(rest[1]), 2),
            Some('*') => (Token::AnyRun, 1),
            Some('?') => (Token::AnyOne, 1),
            Some('[') => parse_class(rest).unwrap_or((Token::Literal(rest[0]), 1)),
            _ => (Token::Literal(rest[0]), 1),
        };
        tokens.push(token);
        at += length;
    }
    Ok(tokens)
}

/// Returns the sort of extglob that `units` starts with, if any.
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

/// Returns an extglob's alternatives and its length through the closing parenthesis, or `None` if
/// it is never closed. `units` starts after the opening one.
fn group_body(units: &[Unit]) -> Option<(Vec<&[Unit]>, usize)> {
    let mut choices = Vec::new();
    let mut start = 0;
    let mut at = 0;
    let mut nesting = 0;
    while at < units.len() {
        match char_at(units, at) {
            Some('\\') => at += 1,
            Some('[') => at += parse_class(&units[at..])?.1 - 1,
            Some(')') if nesting > 0 => nesting -= 1,
            Some(end @ ('|' | ')')) if nesting == 0 => {
                choices.push(&units[start..at]);
                start = at + 1;
                if end == ')' {
                    return Some((choices, start));
                }
            }
            _ if group_start(&units[at..]).is_some() => nesting += 1,
            _ => {}
        }
        at += 1;
    }
    None
}

/// Parses the class that `units` starts with. Returns it and its length, or `None` if it is never
/// closed.
fn parse_class(units: &[Unit]) -> Option<(Token, usize)> {
    let negated = matches!(char_at(units, 1), Some('!' | '^'));
    let mut class = Class {
        negated,
        ..Class::default()
    };
    let first = if negated { 2 } else { 1 };
    let mut at = first;
    // A `]` in the first place is a member, and does not close the class.
    while at == first || char_at(units, at) != Some(']') {
        if let Some(index) = posix_class(&units[at..]) {
            class.named.push(&POSIX_MATCHERS[index]);
            at += POSIX_CLASSES[index].0.len();
            continue;
        }
        let (low, mut next) = class_member(units, at)?;
        let mut high = low;
        if char_at(units, next) == Some('-') && char_at(units, next + 1) != Some(']') {
            (high, next) = class_member(units, next + 1)?;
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

/// Reads the character of a class at a position, which may be escaped. Returns it and the position
/// after it.
fn class_member(units: &[Unit], at: usize) -> Option<(Unit, usize)> {
    match char_at(units, at) {
        Some('\\') => Some((*units.get(at + 1)?, at + 2)),
        _ => Some((*units.get(at)?, at + 1)),
    }
}

/// Returns the index in [`POSIX_CLASSES`] of the class whose name `units` starts with.
fn posix_class(units: &[Unit]) -> Option<usize> {
    POSIX_CLASSES.iter().position(|(name, _)| {
        name.bytes()
            .map(Unit::from)
            .eq(units.iter().copied().take(name.len()))
    })
}
