//! How each language and its usual frameworks spell a test, an assertion and an import.

mod javascript;
mod python;
mod rust;

use tree_sitter::Node;

use super::tokens::{self, Token};
use crate::mutate::Language;
use crate::mutate::language::Code;

pub struct Dialect {
    pub test: for<'a> fn(Code<'a>, Node<'a>) -> Option<Declared<'a>>,
    /// The claim that this node makes, if it is an assertion of its own.
    pub claim: fn(Code, Node) -> Option<Claim>,
    /// The modules that this node brings in, each as the parts of its path.
    pub imports: fn(Code, Node) -> Vec<Vec<String>>,
    /// Whether comparing a value with itself may run the code under test.
    pub overloads_equality: bool,
}

/// A test, where it is declared.
pub struct Declared<'a> {
    /// Set where a later test of the same name would replace this one.
    pub name: Option<String>,
    pub body: Node<'a>,
    pub is_empty: bool,
    /// Something other than an assertion in the body decides whether it passes.
    pub is_checked_otherwise: bool,
    /// It switches the other tests off.
    pub is_exclusive: bool,
}

#[derive(Debug)]
pub enum Claim {
    Equal(Vec<Token>, Vec<Token>),
    /// A constant that is true.
    Vacuous,
    /// Any other way to fail on purpose.
    Other,
}

impl Dialect {
    pub fn of(language: &Language) -> Option<&'static Self> {
        match language.name {
            "javascript" | "typescript" => Some(&javascript::JAVASCRIPT),
            "python" => Some(&python::PYTHON),
            "rust" => Some(&rust::RUST),
            _ => None,
        }
    }
}

impl<'a> Declared<'a> {
    fn new(body: Node<'a>, is_empty: bool) -> Self {
        Self {
            name: None,
            body,
            is_empty,
            is_checked_otherwise: false,
            is_exclusive: false,
        }
    }
}

impl Claim {
    fn equal(code: Code, left: &[Node], right: &[Node]) -> Self {
        Self::Equal(tokens::of(code, left), tokens::of(code, right))
    }

    /// The claim that an expression is true.
    fn holds(code: Code, expression: &[Node]) -> Self {
        let tokens = tokens::of(code, expression);
        match (&tokens[..], tokens::equated(&tokens)) {
            (_, Some((left, right))) => Self::Equal(left.to_vec(), right.to_vec()),
            ([Token::Text(text)], _) if !text.is_empty() => Self::Vacuous,
            ([Token::Number(number)], _)
                if number.parse::<f64>().is_ok_and(|number| number != 0.0) =>
            {
                Self::Vacuous
            }
            ([word], _) if word.is_any(&["true", "True"]) => Self::Vacuous,
            _ => Self::Other,
        }
    }
}

/// Whether a function's name says that it fails the test when something is wrong.
fn names_a_check(name: &str) -> bool {
    let name = name.trim_start_matches('_').to_lowercase();
    name.contains("assert")
        || ["expect", "check", "verify", "should", "must", "ensure"]
            .iter()
            .any(|word| name.starts_with(word))
}
