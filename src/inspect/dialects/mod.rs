//! Recognises tests, assertions and imports, as each language and its usual frameworks write them.

mod javascript;
mod python;
mod rust;

use tree_sitter::Node;

use super::tokens::{Token, split_equality, tokenize};
use crate::mutate::Language;
use crate::mutate::language::Code;

/// A function whose name starts with one of these is taken to fail the test if something is wrong.
const CHECK_PREFIXES: [&str; 6] = ["expect", "check", "verify", "should", "must", "ensure"];

/// The parts of an imported module's path, such as `["..", "src", "shop"]`.
pub type ModulePath = Vec<String>;

/// How to read one language's tests. Each function is called on every node of a file.
pub struct Dialect {
    /// Returns the test that the node declares, if it declares one.
    pub read_test: for<'a> fn(Code<'a>, Node<'a>) -> Option<DeclaredTest<'a>>,
    /// Returns what the node asserts, if it is itself an assertion.
    pub read_assertion: fn(Code, Node) -> Option<Assertion>,
    /// Returns the modules that the node imports.
    pub read_imports: fn(Code, Node) -> Vec<ModulePath>,
    /// Whether a type can define `==`, so that comparing a value with itself may run the code under
    /// test.
    pub overloads_equality: bool,
}

impl Dialect {
    /// Returns the language's dialect, or `None` if its tests cannot be read.
    pub fn for_language(language: &Language) -> Option<&'static Self> {
        match language.name {
            "javascript" | "typescript" => Some(&javascript::JAVASCRIPT),
            "python" => Some(&python::PYTHON),
            "rust" => Some(&rust::RUST),
            _ => None,
        }
    }
}

/// What the declaration of a test says about it.
pub struct DeclaredTest<'a> {
    /// Set only in languages in which a later test of the same name would replace this one.
    pub name: Option<String>,
    pub body: Node<'a>,
    /// Whether the body runs nothing.
    pub is_empty: bool,
    /// Whether something other than an assertion can fail it, as `#[should_panic]` can.
    pub can_fail_without_assertion: bool,
    /// Whether it switches the other tests off, as `test.only` does.
    pub is_exclusive: bool,
}

/// What an assertion asserts, as far as that matters for finding tests that cannot fail.
#[derive(Debug)]
pub enum Assertion {
    /// That two expressions are equal.
    Equal(Vec<Token>, Vec<Token>),
    /// That a constant is true, which it always is, as in `assert True`.
    TrueConstant,
    /// Anything else that can fail a test on purpose, such as `throw` or `assert x > 0`.
    Other,
}

impl Assertion {
    /// Whether it asserts a true constant, or compares an expression with itself.
    pub fn looks_always_true(&self) -> bool {
        match self {
            Self::Equal(left, right) => left == right,
            Self::TrueConstant => true,
            Self::Other => false,
        }
    }

    /// Returns the assertion that two expressions are equal. Each is given as a list of nodes,
    /// because an argument of a Rust macro is not a single node.
    fn from_operands(code: Code, left: &[Node], right: &[Node]) -> Self {
        Self::Equal(tokenize(code, left), tokenize(code, right))
    }

    /// Returns the assertion that a condition is true.
    fn from_condition(code: Code, condition: &[Node]) -> Self {
        let tokens = tokenize(code, condition);
        if let Some((left, right)) = split_equality(&tokens) {
            return Self::Equal(left.to_vec(), right.to_vec());
        }
        match &tokens[..] {
            [only] if is_truthy_constant(only) => Self::TrueConstant,
            _ => Self::Other,
        }
    }

    /// Returns an assertion if the name of the function or macro that is called suggests one.
    fn from_called_name(name: &str) -> Option<Self> {
        if is_named_like_a_check(name) {
            Some(Self::Other)
        } else {
            None
        }
    }
}

/// Whether a token is `true`, a string that is not empty, or a number that is not zero.
fn is_truthy_constant(token: &Token) -> bool {
    match token {
        Token::Text(text) => !text.is_empty(),
        Token::Number(number) => number.parse::<f64>().is_ok_and(|number| number != 0.0),
        Token::Other(_) => token.is_any(&["true", "True"]),
    }
}

/// Whether a function's name says that it fails the test when something is wrong.
fn is_named_like_a_check(name: &str) -> bool {
    let name = name.trim_start_matches('_').to_lowercase();
    name.contains("assert") || CHECK_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}
