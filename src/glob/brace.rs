//! Brace expansion: `{a,b}`, `{1..3}` and `{a..c}`, with minimatch's treatment of odd cases.

use super::{GlobError, MAX_EXPANDED_BYTES, MAX_EXPANSIONS, MAX_NESTING};

/// A character, and whether a backslash took away its meaning.
type Symbol = (char, bool);

const OPEN: Symbol = ('{', false);
const CLOSE: Symbol = ('}', false);
const COMMA: Symbol = (',', false);

/// Every brace-free pattern that `pattern` stands for.
pub fn expand(pattern: &str) -> Result<Vec<String>, GlobError> {
    if !has_pair(pattern) {
        return Ok(vec![pattern.to_owned()]);
    }
    let mut symbols = symbols(pattern);
    if symbols.starts_with(&[OPEN, CLOSE]) {
        symbols[0].1 = true;
        symbols[1].1 = true;
    }
    expand_symbols(symbols, 0)
}

pub fn has_pair(text: &str) -> bool {
    text.find('{')
        .is_some_and(|open| text[open..].contains('}'))
}

pub fn size(patterns: &[String]) -> usize {
    patterns.iter().map(String::len).sum()
}

/// Every start, followed by `lead` and every choice.
fn product(starts: &[String], lead: &str, choices: &[String]) -> Result<Vec<String>, GlobError> {
    let count = starts.len() * choices.len();
    if count > MAX_EXPANSIONS {
        return Err(GlobError::Expansions);
    } else if size(starts) * choices.len() + lead.len() * count + size(choices) * starts.len()
        > MAX_EXPANDED_BYTES
    {
        return Err(GlobError::ExpandedLength);
    }
    Ok(starts
        .iter()
        .flat_map(|start| {
            choices
                .iter()
                .map(move |choice| format!("{start}{lead}{choice}"))
        })
        .collect())
}

fn symbols(pattern: &str) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        let escaped = chars.next_if(|next| c == '\\' && "\\{},.".contains(*next));
        symbols.push((escaped.unwrap_or(c), escaped.is_some()));
    }
    symbols
}

fn text(symbols: &[Symbol]) -> String {
    symbols.iter().map(|symbol| symbol.0).collect()
}

fn expand_symbols(mut rest: Vec<Symbol>, depth: usize) -> Result<Vec<String>, GlobError> {
    if depth > MAX_NESTING {
        return Err(GlobError::Nesting);
    }
    let mut patterns = vec![String::new()];
    while let Some((open, close)) = first_pair(&rest) {
        let body = &rest[open + 1..close];
        let choices = if open > 0 && rest[open - 1].0 == '$' {
            vec![text(&rest[open..=close])]
        } else if let Some(range) = range(body)? {
            range
        } else if body.contains(&COMMA) {
            list(body, depth)?
        } else if list_may_follow(&rest[close + 1..]) {
            // In `{a},b}` the first closing brace is part of an item.
            rest[close].1 = true;
            continue;
        } else {
            break;
        };
        patterns = product(&patterns, &text(&rest[..open]), &choices)?;
        rest.drain(..=close);
    }
    product(&patterns, &text(&rest), &[String::new()])
}

/// The leftmost opening brace that is ever closed, and the brace that closes it.
fn first_pair(symbols: &[Symbol]) -> Option<(usize, usize)> {
    let mut open = Vec::new();
    let mut leftmost: Option<(usize, usize)> = None;
    for (at, symbol) in symbols.iter().enumerate() {
        if *symbol == OPEN {
            open.push(at);
        } else if *symbol == CLOSE
            && let Some(start) = open.pop()
        {
            if open.is_empty() {
                return Some((start, at));
            }
            if leftmost.is_none_or(|(known, _)| start < known) {
                leftmost = Some((start, at));
            }
        }
    }
    leftmost
}

fn list_may_follow(symbols: &[Symbol]) -> bool {
    let comma = symbols.iter().position(|symbol| *symbol == COMMA);
    comma.is_some_and(|at| symbols[at..].contains(&CLOSE))
}

fn list(body: &[Symbol], depth: usize) -> Result<Vec<String>, GlobError> {
    let mut nesting = 0;
    let items: Vec<&[Symbol]> = body
        .split(|symbol| {
            nesting += i32::from(*symbol == OPEN) - i32::from(*symbol == CLOSE);
            nesting == 0 && *symbol == COMMA
        })
        .collect();
    let mut choices = Vec::new();
    for item in &items {
        choices.extend(expand_symbols(item.to_vec(), depth + 1)?);
        if choices.len() > MAX_EXPANSIONS {
            return Err(GlobError::Expansions);
        }
    }
    if items.len() == 1 {
        // `{{a,b}}` keeps its outer braces.
        return Ok(choices
            .iter()
            .map(|choice| format!("{{{choice}}}"))
            .collect());
    }
    Ok(choices)
}

/// The items of `1..3`, `01..10..3` or `a..c`; `None` when the body is no range.
fn range(body: &[Symbol]) -> Result<Option<Vec<String>>, GlobError> {
    if body.iter().any(|symbol| symbol.1) {
        return Ok(None);
    }
    let body = text(body);
    let parts: Vec<&str> = body.split("..").collect();
    let (from, to, step) = match parts[..] {
        [from, to] => (from, to, Some(1)),
        [from, to, step] => (from, to, integer(step)),
        _ => return Ok(None),
    };
    let numbers = integer(from).zip(integer(to));
    let (Some((first, last)), Some(step)) = (numbers.or(letter(from).zip(letter(to))), step) else {
        return Ok(None);
    };
    let step = step.abs().max(1);
    let count = (last - first).abs() / step + 1;
    if count > MAX_EXPANSIONS as i128 {
        return Err(GlobError::Expansions);
    }
    let padded = parts.iter().any(|part| {
        let digits = part.trim_start_matches('-');
        digits.len() > 1 && digits.starts_with('0')
    });
    let width = if padded { from.len().max(to.len()) } else { 0 };
    let items = (0..count).map(|n| first + n * step * (last - first).signum());
    Ok(Some(
        items
            .map(|item| match (numbers, u8::try_from(item)) {
                (None, Ok(b'\\')) => String::new(),
                (None, Ok(letter)) => char::from(letter).to_string(),
                _ => format!("{item:0width$}"),
            })
            .collect(),
    ))
}

fn integer(text: &str) -> Option<i128> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    Some(i128::from(text.parse().unwrap_or(i64::MAX)))
}

fn letter(text: &str) -> Option<i128> {
    match text.as_bytes() {
        [byte] if byte.is_ascii_alphabetic() => Some(i128::from(*byte)),
        _ => None,
    }
}
