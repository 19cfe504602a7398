//! Brace expansion: `{a,b}`, `{1..3}` and `{a..c}`, with minimatch's treatment of odd cases.
//!
//! minimatch is the JavaScript glob library whose answers ours must equal.

use super::{GlobError, MAX_EXPANDED_BYTES, MAX_EXPANSIONS, MAX_NESTING};

/// A character of a glob.
#[derive(Clone, Copy, PartialEq)]
struct Symbol {
    character: char,
    /// Whether it has lost its special meaning, as after a backslash.
    is_escaped: bool,
}

const OPEN: Symbol = Symbol {
    character: '{',
    is_escaped: false,
};
const CLOSE: Symbol = Symbol {
    character: '}',
    is_escaped: false,
};
const COMMA: Symbol = Symbol {
    character: ',',
    is_escaped: false,
};

/// Returns every brace-free pattern that `pattern` stands for.
pub fn expand(pattern: &str) -> Result<Vec<String>, GlobError> {
    if !has_pair(pattern) {
        return Ok(vec![pattern.to_owned()]);
    }
    let mut symbols = symbols(pattern);
    // A `{}` at the very start is plain text to minimatch.
    if symbols.starts_with(&[OPEN, CLOSE]) {
        symbols[0].is_escaped = true;
        symbols[1].is_escaped = true;
    }
    expand_symbols(symbols, 0)
}

/// Whether a `{` is followed somewhere by a `}`.
pub fn has_pair(text: &str) -> bool {
    text.find('{')
        .is_some_and(|open| text[open..].contains('}'))
}

/// Returns the bytes of all patterns together.
pub fn size(patterns: &[String]) -> usize {
    patterns.iter().map(String::len).sum()
}

/// Returns each of `starts` followed by `middle` and each of `choices`, and fails if the result
/// would exceed a limit.
fn product(starts: &[String], middle: &str, choices: &[String]) -> Result<Vec<String>, GlobError> {
    let count = starts.len() * choices.len();
    if count > MAX_EXPANSIONS {
        return Err(GlobError::Expansions);
    }
    let bytes = size(starts) * choices.len() + middle.len() * count + size(choices) * starts.len();
    if bytes > MAX_EXPANDED_BYTES {
        return Err(GlobError::ExpandedLength);
    }
    let mut patterns = Vec::with_capacity(count);
    for start in starts {
        for choice in choices {
            patterns.push(format!("{start}{middle}{choice}"));
        }
    }
    Ok(patterns)
}

/// Splits a pattern into symbols, and resolves the backslashes that matter to braces.
fn symbols(pattern: &str) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        let escaped = chars.next_if(|next| c == '\\' && "\\{},.".contains(*next));
        symbols.push(Symbol {
            character: escaped.unwrap_or(c),
            is_escaped: escaped.is_some(),
        });
    }
    symbols
}

/// Returns the symbols' characters, without the backslashes that escaped them.
fn text(symbols: &[Symbol]) -> String {
    symbols.iter().map(|symbol| symbol.character).collect()
}

/// Expands each pair of braces from left to right. `depth` is how many lists enclose this text.
fn expand_symbols(mut rest: Vec<Symbol>, depth: usize) -> Result<Vec<String>, GlobError> {
    if depth > MAX_NESTING {
        return Err(GlobError::Nesting);
    }
    let mut patterns = vec![String::new()];
    while let Some((open, close)) = first_pair(&rest) {
        let body = &rest[open + 1..close];
        // `${a,b}` looks like a shell's variable, and stays as it is.
        let choices = if open > 0 && rest[open - 1].character == '$' {
            vec![text(&rest[open..=close])]
        } else if let Some(range) = expand_range(body)? {
            range
        } else if body.contains(&COMMA) {
            expand_list(body, depth)?
        } else if list_may_follow(&rest[close + 1..]) {
            // In `{a},b}` the first closing brace is part of an item.
            rest[close].is_escaped = true;
            continue;
        } else {
            break;
        };
        patterns = product(&patterns, &text(&rest[..open]), &choices)?;
        rest.drain(..=close);
    }
    product(&patterns, &text(&rest), &[String::new()])
}

/// Returns the positions of the leftmost opening brace that is ever closed, and of the brace that
/// closes it.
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

/// Whether a comma and then a closing brace are still to come.
fn list_may_follow(symbols: &[Symbol]) -> bool {
    let comma = symbols.iter().position(|symbol| *symbol == COMMA);
    comma.is_some_and(|at| symbols[at..].contains(&CLOSE))
}

/// Expands the body of a list such as `a,b{1,2}` into all of its choices.
fn expand_list(body: &[Symbol], depth: usize) -> Result<Vec<String>, GlobError> {
    let items = split_at_outer_commas(body);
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

/// Splits at the commas that are not inside further braces.
fn split_at_outer_commas(body: &[Symbol]) -> Vec<&[Symbol]> {
    let mut items = Vec::new();
    let mut start = 0;
    let mut nesting = 0;
    for (at, symbol) in body.iter().enumerate() {
        match *symbol {
            OPEN => nesting += 1,
            CLOSE => nesting -= 1,
            COMMA if nesting == 0 => {
                items.push(&body[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    items.push(&body[start..]);
    items
}

/// Expands the body of a range such as `1..3`, `01..10..3` or `a..c`. Returns `None` if it is no
/// range.
fn expand_range(body: &[Symbol]) -> Result<Option<Vec<String>>, GlobError> {
    if body.iter().any(|symbol| symbol.is_escaped) {
        return Ok(None);
    }
    let body = text(body);
    let parts: Vec<&str> = body.split("..").collect();
    let (from, to, step) = match parts[..] {
        [from, to] => (from, to, Some(1)),
        [from, to, step] => (from, to, integer(step)),
        _ => return Ok(None),
    };
    let Some(step) = step else {
        return Ok(None);
    };

    let mut items = Vec::new();
    if let (Some(first), Some(last)) = (integer(from), integer(to)) {
        let is_padded = parts.iter().any(|part| has_leading_zero(part));
        let width = if is_padded {
            from.len().max(to.len())
        } else {
            0
        };
        for number in steps(first, last, step)? {
            items.push(format!("{number:0width$}"));
        }
    } else if let (Some(first), Some(last)) = (letter_code(from), letter_code(to)) {
        for code in steps(first, last, step)? {
            // The backslash lies between `Z` and `a`, and minimatch makes an empty item of it.
            items.push(char::from(code as u8).to_string().replace('\\', ""));
        }
    } else {
        return Ok(None);
    }
    Ok(Some(items))
}

/// Counts from `first` up or down to `last`. The sign of `step` is ignored, and 0 counts as 1.
fn steps(first: i128, last: i128, step: i128) -> Result<impl Iterator<Item = i128>, GlobError> {
    let step = step.abs().max(1);
    let count = (last - first).abs() / step + 1;
    if count > MAX_EXPANSIONS as i128 {
        return Err(GlobError::Expansions);
    }
    Ok((0..count).map(move |index| first + index * step * (last - first).signum()))
}

fn has_leading_zero(number: &str) -> bool {
    let digits = number.trim_start_matches('-');
    digits.len() > 1 && digits.starts_with('0')
}

/// Parses a whole number. One that is too large becomes the largest, so that its range exceeds the
/// limit.
fn integer(text: &str) -> Option<i128> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    Some(i128::from(text.parse().unwrap_or(i64::MAX)))
}

/// Returns the ASCII code of a text that is one letter.
fn letter_code(text: &str) -> Option<i128> {
    match text.as_bytes() {
        [byte] if byte.is_ascii_alphabetic() => Some(i128::from(*byte)),
        _ => None,
    }
}
