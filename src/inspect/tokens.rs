//! Turns code into a flat list of tokens, so that two expressions can be compared.
//!
//! Tokens are enough for that. They are also all that the arguments of a Rust macro offer, since the
//! grammar does not parse those as expressions.

use itertools::Itertools;
use tree_sitter::Node;

use crate::mutate::language::Code;
use crate::mutate::syntax::{children, descendants, is_comment, is_kind};

/// The kinds of node that the grammars use for a string literal.
const STRING_KINDS: [&str; 4] = [
    "string",
    "template_string",
    "string_literal",
    "raw_string_literal",
];
/// The kinds of node that the grammars use for a number literal.
const NUMBER_KINDS: [&str; 5] = [
    "number",
    "integer",
    "float",
    "integer_literal",
    "float_literal",
];

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Token {
    /// A string's content without its quotes, so that `'a'` equals `"a"`.
    Text(String),
    /// A number as it is written, with its minus sign if it has one.
    Number(String),
    /// A name, a keyword, an operator or punctuation.
    Other(String),
}

impl Token {
    /// Whether this is one of these names, keywords or operators. A string never is.
    pub fn is_any(&self, words: &[&str]) -> bool {
        matches!(self, Self::Other(word) if words.contains(&word.as_str()))
    }

    /// Whether this is a word, other than a boolean or `None`.
    pub fn is_name(&self) -> bool {
        let Self::Other(word) = self else {
            return false;
        };
        word.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && !self.is_any(&["true", "false", "True", "False", "None"])
    }

    /// Whether this is a literal that a test and its source are unlikely to share by chance: a string
    /// of two or more characters, or a number other than -1, 0 and 1.
    pub fn is_distinctive_literal(&self) -> bool {
        match self {
            Self::Text(text) => text.chars().count() >= 2,
            Self::Number(number) => !number
                .parse::<f64>()
                .is_ok_and(|number| [-1.0, 0.0, 1.0].contains(&number)),
            Self::Other(_) => false,
        }
    }

    /// Whether a value may end here, so that a `(` after it is a call and a `-` is a subtraction.
    fn ends_a_value(&self) -> bool {
        let Self::Other(word) = self else {
            return true;
        };
        word != "return" && word.ends_with(|c: char| c.is_alphanumeric() || "_$)]".contains(c))
    }
}

/// Returns the tokens of these nodes in source order, without comments.
pub fn tokenize(code: Code, nodes: &[Node]) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    // This is a stack, so nodes go onto it in reverse.
    let mut pending: Vec<Node> = nodes.iter().rev().copied().collect();
    while let Some(node) = pending.pop() {
        if is_comment(node) {
            continue;
        }
        if let Some(text) = string_content(code, node) {
            tokens.push(Token::Text(text));
        } else if is_kind(node, &NUMBER_KINDS) {
            push_number(&mut tokens, &code.text(node));
        } else if node.child_count() == 0 {
            tokens.push(Token::Other(code.text(node).into_owned()));
        } else {
            pending.extend(children(node).into_iter().rev());
        }
    }
    tokens
}

/// Appends a number. A `-` before it becomes part of it, unless that is a subtraction.
fn push_number(tokens: &mut Vec<Token>, digits: &str) {
    let is_negative = match &tokens[..] {
        [earlier @ .., last] => {
            last.is_any(&["-"]) && !earlier.last().is_some_and(Token::ends_a_value)
        }
        [] => false,
    };
    if is_negative {
        tokens.pop();
        tokens.push(Token::Number(format!("-{digits}")));
    } else {
        tokens.push(Token::Number(digits.to_owned()));
    }
}

/// Returns the text between the quotes of a string literal. Returns `None` for any other node, and
/// for a string with code in it, such as `f"{x}"`.
pub fn string_content(code: Code, node: Node) -> Option<String> {
    if !is_kind(node, &STRING_KINDS) {
        return None;
    }
    if descendants(node).any(|part| is_kind(part, &["interpolation", "template_substitution"])) {
        return None;
    }

    let text = code.text(node);
    let (prefix, quoted) = text.split_at(text.find(['"', '\'', '`'])?);
    let quote = quoted.chars().next()?;
    // A raw string in Rust may end in `#`, as `r#"a"#` does.
    let content = quoted.trim_end_matches('#').trim_matches(quote);

    // `b"ab"` does not equal `"ab"`, so a byte string keeps a mark.
    if prefix.contains('b') {
        Some(format!("b'{content}"))
    } else {
        Some(content.to_owned())
    }
}

/// Whether evaluating an expression twice must give the same value, because it calls nothing and
/// changes nothing.
pub fn is_repeatable(expression: &[Token]) -> bool {
    let has_call = expression
        .windows(2)
        .any(|pair| starts_a_call(&pair[0], &pair[1]));
    let has_side_effect = expression
        .iter()
        .any(|token| token.is_any(&["++", "--", "await", "new", "yield"]));
    !has_call && !has_side_effect
}

/// Whether two tokens in a row call a function, as in `f(`, `f<T>(` and `f?.(`, or a macro, as in
/// `m!`.
fn starts_a_call(first: &Token, second: &Token) -> bool {
    if second.is_any(&["("]) {
        first.ends_a_value() || first.is_any(&[">", "?."])
    } else {
        second.is_any(&["!"]) && first.ends_a_value()
    }
}

/// Returns the two sides of an expression that is one test of equality and nothing else.
pub fn split_equality(expression: &[Token]) -> Option<(&[Token], &[Token])> {
    let is_compound = expression
        .iter()
        .any(|token| token.is_any(&["&&", "||", "and", "or", "not", "is not", "if", "?"]));
    if is_compound {
        return None;
    }
    let operator = expression
        .iter()
        .positions(|token| token.is_any(&["==", "===", "is"]))
        .exactly_one()
        .ok()?;
    Some((&expression[..operator], &expression[operator + 1..]))
}
