//! Matching one path segment, in time proportional to pattern length times name length.
//!
//! An extglob is a group such as `@(a|b)` or `!(a)`. minimatch is the JavaScript glob library whose
//! answers ours must equal.

use super::GlobError;
use super::token::{self, Class, Repeat, Token, Unit};
use crate::text::pattern;

/// The part of a glob between two slashes.
#[derive(Debug, Clone)]
pub enum Segment {
    /// `**`, alone in its segment.
    AnyDepth,
    Literal(String),
    Wild(Box<Wild>),
}

/// A segment with wildcards.
#[derive(Debug, Clone)]
pub struct Wild {
    pub tokens: Vec<Token>,
    matcher: Matcher,
}

#[derive(Debug, Clone)]
enum Matcher {
    /// The literal text around stars, for the usual segment that holds nothing else.
    Pieces(Vec<String>),
    /// For a segment with `?`, a class or an extglob.
    Automaton {
        states: Vec<State>,
        start: usize,
        unicode: bool,
    },
}

/// One state of the automaton. The numbers are the states that follow.
#[derive(Debug, Clone)]
enum State {
    Accept,
    Literal(Unit, usize),
    Class(Class, usize),
    AnyOne(usize),
    AnyRun(usize),
    Either(Vec<usize>),
    /// `!(…)`: the rest of the name is accepted from `next`, and not from `forbidden`.
    Unless {
        forbidden: usize,
        next: usize,
    },
}

impl Segment {
    /// Compiles the text between two slashes into the simplest form that can match it. It fails on
    /// a segment that nests too deep, or on which minimatch would crash.
    pub fn parse(text: &str) -> Result<Self, GlobError> {
        if text == "**" {
            return Ok(Self::AnyDepth);
        }
        if !text.contains(['*', '?', '[', '(', '\\']) {
            return Ok(Self::Literal(text.to_owned()));
        }
        let unicode = token::is_unicode(text);
        // minimatch's shortcut for leading wildcards and plain text forgets what a backslash means.
        let is_shortcut =
            text.contains('\\') && pattern!(r"^(\*+|\?+)[^+@!?*\[(]*$").is_match(text);
        let text = if is_shortcut {
            &text.replace('\\', r"\\")
        } else {
            text
        };
        let tokens = token::parse(&token::units(text, unicode), 0)?;
        if unicode && token::breaks_unicode_mode(text, &tokens) {
            return Err(GlobError::Crash);
        }
        let matcher = match pieces(&tokens) {
            Some(mut pieces) if pieces.len() == 1 => return Ok(Self::Literal(pieces.remove(0))),
            Some(pieces) => Matcher::Pieces(pieces),
            None => {
                let mut states = vec![State::Accept];
                let start = compile(&tokens, 0, &mut states);
                Matcher::Automaton {
                    states,
                    start,
                    unicode,
                }
            }
        };
        Ok(Self::Wild(Box::new(Wild { tokens, matcher })))
    }

    /// Whether the segment matches one file or folder name. No wildcard matches `.` or `..`.
    pub fn matches(&self, name: &str) -> bool {
        match self {
            Self::Literal(literal) => literal == name,
            _ if name == "." || name == ".." => false,
            Self::AnyDepth => true,
            Self::Wild(wild) => match &wild.matcher {
                Matcher::Pieces(pieces) => pieces_match(pieces, name),
                Matcher::Automaton {
                    states,
                    start,
                    unicode,
                } => accepts(states, *start, &token::units(name, *unicode)),
            },
        }
    }

    /// Returns a literal text that every matching name contains: the longest one, or an empty one
    /// for `**` and for a segment that needs the automaton.
    pub fn required_text(&self) -> &str {
        match self {
            Self::Literal(literal) => literal,
            Self::Wild(wild) => match &wild.matcher {
                Matcher::Pieces(pieces) => pieces
                    .iter()
                    .max_by_key(|piece| piece.len())
                    .map_or("", String::as_str),
                Matcher::Automaton { .. } => "",
            },
            Self::AnyDepth => "",
        }
    }
}

/// Returns the literal texts before, between and after the stars, or `None` if there is another
/// wildcard.
fn pieces(tokens: &[Token]) -> Option<Vec<String>> {
    let mut pieces = Vec::new();
    for run in tokens.split(|token| matches!(token, Token::AnyRun)) {
        let mut units = Vec::new();
        for token in run {
            let Token::Literal(unit) = token else {
                return None;
            };
            units.push(*unit);
        }
        pieces.push(token::text(&units));
    }
    Some(pieces)
}

/// Whether a name starts with the first piece, ends with the last, and has the others in order
/// between them.
fn pieces_match(pieces: &[String], name: &str) -> bool {
    let [first, middle @ .., last] = pieces else {
        return false;
    };
    let mut rest = name;
    // Comparing with an empty `String` reads an address that is not mapped, which some processors take long over.
    if !first.is_empty() {
        let Some(after_first) = rest.strip_prefix(first.as_str()) else {
            return false;
        };
        rest = after_first;
    }
    if !last.is_empty() {
        let Some(before_last) = rest.strip_suffix(last.as_str()) else {
            return false;
        };
        rest = before_last;
    }
    for piece in middle {
        let Some((_, after_piece)) = rest.split_once(piece.as_str()) else {
            return false;
        };
        rest = after_piece;
    }
    !name.is_empty()
}

/// Adds the states for `tokens`, last first, and returns the one to start in.
fn compile(tokens: &[Token], mut next: usize, states: &mut Vec<State>) -> usize {
    for token in tokens.iter().rev() {
        let state = match token {
            Token::Literal(unit) => State::Literal(*unit, next),
            Token::Class(class) => State::Class(class.clone(), next),
            Token::AnyOne => State::AnyOne(next),
            Token::AnyRun => State::AnyRun(next),
            Token::Group(repeat, choices) => compile_group(*repeat, choices, next, states),
        };
        next = push(states, state);
    }
    next
}

/// Adds the states for an extglob's alternatives, and returns the state in which the extglob
/// starts.
fn compile_group(
    repeat: Repeat,
    choices: &[Vec<Token>],
    next: usize,
    states: &mut Vec<State>,
) -> State {
    let loops = matches!(repeat, Repeat::AnyNumber | Repeat::AtLeastOnce);
    // A loop returns to a state that does not exist yet, so a placeholder stands in until it does.
    let after = if loops {
        push(states, State::Accept)
    } else {
        next
    };
    let starts = choices
        .iter()
        .map(|choice| compile(choice, after, states))
        .collect();
    let once = push(states, State::Either(starts));
    if loops {
        states[after] = State::Either(vec![next, once]);
    }
    match repeat {
        Repeat::Once | Repeat::AtLeastOnce => State::Either(vec![once]),
        Repeat::AtMostOnce | Repeat::AnyNumber => State::Either(vec![once, next]),
        Repeat::Not => State::Unless {
            forbidden: once,
            next: push(states, State::AnyRun(next)),
        },
    }
}

/// Adds a state, and returns its number.
fn push(states: &mut Vec<State>, state: State) -> usize {
    states.push(state);
    states.len() - 1
}

/// Whether the automaton accepts the name. It walks the name backwards, and keeps the states from
/// which the remainder is accepted: `here` for this position, and `later` for the next. Going
/// backwards lets `!(…)` look ahead without backtracking.
fn accepts(states: &[State], start: usize, name: &[Unit]) -> bool {
    let mut later = vec![false; states.len()];
    let mut here = later.clone();
    for at in (0..=name.len()).rev() {
        std::mem::swap(&mut here, &mut later);
        here.fill(false);
        let unit = name.get(at).copied();
        let mut changed = true;
        // A state may lead to another without taking a character, so repeat until nothing changes.
        while changed {
            changed = false;
            for (index, state) in states.iter().enumerate() {
                let holds = match state {
                    State::Accept => unit.is_none(),
                    State::Literal(literal, next) => later[*next] && unit == Some(*literal),
                    State::Class(class, next) => {
                        later[*next] && unit.is_some_and(|unit| class.contains(unit))
                    }
                    State::AnyOne(next) => later[*next],
                    State::AnyRun(next) => here[*next] || later[index],
                    State::Either(choices) => choices.iter().any(|choice| here[*choice]),
                    State::Unless { forbidden, next } => here[*next] && !here[*forbidden],
                };
                changed |= holds && !here[index];
                here[index] |= holds;
            }
        }
    }
    here[start]
}
