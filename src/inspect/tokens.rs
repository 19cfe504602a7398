//! Code as a flat list of tokens, which is all that Rust's macros offer and all that comparing needs.

use tree_sitter::Node;

use crate::mutate::language::Code;
use crate::mutate::syntax::{children, descendants, is, is_comment};

const STRINGS: [&str; 4] = [
    "string",
    "template_string",
    "string_literal",
    "raw_string_literal",
];
const NUMBERS: [&str; 5] = [
    "number",
    "integer",
    "float",
    "integer_literal",
    "float_literal",
];

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Token {
    /// A string's content, so that the kind of quote does not matter.
    Text(String),
    /// With its minus sign, if it has one.
    Number(String),
    Other(String),
}

impl Token {
    pub fn is_any(&self, words: &[&str]) -> bool {
        matches!(self, Self::Other(word) if words.contains(&word.as_str()))
    }

    pub fn is_name(&self) -> bool {
        let starts_as_one = matches!(self, Self::Other(word) if word.starts_with(|c: char| c.is_alphabetic() || c == '_'));
        starts_as_one && !self.is_any(&["true", "false", "True", "False", "None"])
    }

    /// Whether a value may end here, so that a `(` after it is a call and a `-` is a subtraction.
    fn ends_a_value(&self) -> bool {
        let Self::Other(word) = self else { return true };
        word != "return" && word.ends_with(|c: char| c.is_alphanumeric() || "_$)]".contains(c))
    }

    /// Whether this is a literal that a test and its source are unlikely to share by chance.
    pub fn is_telling(&self) -> bool {
        match self {
            Self::Text(text) => text.chars().count() >= 2,
            Self::Number(number) => !number
                .parse::<f64>()
                .is_ok_and(|number| [-1.0, 0.0, 1.0].contains(&number)),
            Self::Other(_) => false,
        }
    }
}

/// The tokens of some nodes, without comments.
pub fn of(code: Code, nodes: &[Node]) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut pending: Vec<Node> = nodes.iter().rev().copied().collect();
    while let Some(node) = pending.pop() {
        if let Some(text) = string_content(code, node) {
            tokens.push(Token::Text(text));
        } else if is(node, &NUMBERS) {
            let is_negative = match &tokens[..] {
                [before @ .., last] => {
                    last.is_any(&["-"]) && !before.last().is_some_and(Token::ends_a_value)
                }
                [] => false,
            };
            tokens.truncate(tokens.len() - usize::from(is_negative));
            tokens.push(Token::Number(format!(
                "{}{}",
                if is_negative { "-" } else { "" },
                code.text(node)
            )));
        } else if is_comment(node) {
            continue;
        } else if node.child_count() == 0 {
            tokens.push(Token::Other(code.text(node).into_owned()));
        } else {
            pending.extend(children(node).into_iter().rev());
        }
    }
    tokens
}

/// What is between the quotes of a string that has no code in it.
pub fn string_content(code: Code, node: Node) -> Option<String> {
    if !is(node, &STRINGS)
        || descendants(node).any(|part| is(part, &["interpolation", "template_substitution"]))
    {
        return None;
    }
    let text = code.text(node);
    let (prefix, quoted) = text.split_at(text.find(['"', '\'', '`'])?);
    let content = quoted
        .trim_end_matches('#')
        .trim_matches(quoted.chars().next()?);
    // Bytes are not equal to the text that spells them.
    Some(if prefix.contains('b') {
        format!("b'{content}")
    } else {
        content.to_owned()
    })
}

/// Whether evaluating these tokens twice must give the same value, because nothing in them is run.
pub fn are_inert(tokens: &[Token]) -> bool {
    let is_call = |pair: &[Token]| match pair {
        [name, next] if next.is_any(&["("]) => name.ends_a_value() || name.is_any(&[">", "?."]),
        [name, next] => next.is_any(&["!"]) && name.ends_a_value(),
        _ => false,
    };
    !tokens.windows(2).any(is_call)
        && !tokens
            .iter()
            .any(|token| token.is_any(&["++", "--", "await", "new", "yield"]))
}

/// The two sides of an expression that is one test of equality and nothing else.
pub fn equated(tokens: &[Token]) -> Option<(&[Token], &[Token])> {
    let mut signs = (0..tokens.len()).filter(|at| tokens[*at].is_any(&["==", "===", "is"]));
    let is_compound = tokens
        .iter()
        .any(|token| token.is_any(&["&&", "||", "and", "or", "not", "is not", "if", "?"]));
    match (signs.next(), signs.next()) {
        (Some(at), None) if !is_compound => Some((&tokens[..at], &tokens[at + 1..])),
        _ => None,
    }
}
