//! The description of a programming language: what its syntax nodes mean, and how to write code in
//! it.
//!
//! The values for each language are in the `languages` module.

use tree_sitter::Node;

use super::edit::{Edit, Shape};
use super::phrases::Phrases;

/// Names of tree-sitter node kinds, such as `if_statement`.
type Kinds = &'static [&'static str];

/// Reads another file of the project, by its path from the root.
pub type Reader<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Everything that mutation needs to know about one language.
pub struct Language {
    /// The name in lower case, which is also that of its cargo feature.
    pub name: &'static str,
    /// File extensions, without the dot.
    pub(super) extensions: &'static [&'static str],
    /// The programs that a `#!` line names.
    pub(super) interpreters: &'static [&'static str],
    /// Loads the grammar. It is `None` if firedrill was built without the language's feature.
    pub(super) grammar: Option<fn() -> tree_sitter::Language>,
    /// What starts a line comment.
    pub comment: &'static str,
    /// Whether a compiler may reject a mutant that parses.
    pub is_compiled: bool,
    /// Whether code outside functions is run like any other, as it is in a script.
    pub runs_top_level: bool,

    /// Nodes that define a function or a method.
    pub functions: Kinds,
    /// Nodes whose children are statements.
    pub(super) blocks: Kinds,
    /// Nodes with an operator between operands.
    pub binary: Kinds,
    /// Nodes with an operator before one operand.
    pub(super) unary: Kinds,
    /// `if` and the conditional expression. Loops are left out, because negating one mostly hangs.
    pub(super) branches: Kinds,
    /// Nodes that call a function or a method.
    pub calls: Kinds,
    /// Nodes in which a bare literal is the result of a function or a branch.
    pub(super) results: Kinds,
    /// Nodes that store a value in a variable.
    pub(super) assignments: Kinds,
    /// Nodes that are never searched for mutants, besides strings and comments.
    pub(super) opaque: Kinds,

    /// The prefix that negates a condition. It is `None` where `special_edit` negates them instead.
    pub(super) negation: Option<&'static str>,
    /// What the statement `CODE` becomes when it is removed.
    pub(super) removed_statement: &'static str,
    /// Arithmetic signs that only numbers take.
    pub(super) numeric_arithmetic: &'static [&'static str],
    /// Arithmetic signs that also join a number to something else, as in `"a" + 1` or `"-" * 3`.
    pub(super) mixed_arithmetic: &'static [&'static str],
    pub tripwire: Tripwire,
    pub(super) phrases: Phrases,

    /// Whether a statement can be removed without breaking the build or doing harm.
    pub(super) can_remove: fn(Code, Node) -> bool,
    /// Whether a node is a test that is written among the product's code.
    pub(super) is_test: fn(Code, Node) -> bool,
    /// Whether a build may leave a node out, as it may one under `#if`.
    pub(super) is_conditional: fn(Code, Node) -> bool,
    /// Returns an edit for syntax that the shared operators do not know.
    pub(super) special_edit: for<'a> fn(Code<'a>, Node<'a>) -> Option<Edit<'a>>,
    /// Returns when the file at a path is built, going by the files that include it.
    pub inclusion: fn(&str, Reader) -> Inclusion,
}

impl Language {
    /// Whether this is the shell, which has commands where other languages have expressions.
    pub(super) fn is_shell(&self) -> bool {
        self.name == "shell"
    }
}

/// When a file is part of the build.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Inclusion {
    Always,
    /// Only on some platforms, or with some features.
    Conditional,
    OnlyInTests,
}

/// How to write a tripwire: an extra expression that runs just before some code, to show that the
/// code was reached, without changing what it does.
///
/// In the four templates, `TRIP` stands for that expression and `CODE` for the code.
pub struct Tripwire {
    /// An expression that creates the file or folder `MARKER`.
    pub mark: &'static str,
    /// An expression that fails the program, for code in which `mark` may not compile.
    pub fail: Option<&'static str>,
    /// What `mark` needs at the top of the file.
    pub import: &'static str,
    /// The template for a boolean expression.
    pub condition: &'static str,
    /// The template for a numeric expression, if the language allows one.
    pub number: Option<&'static str>,
    /// The template for an expression of any type, if the language allows one.
    pub value: Option<&'static str>,
    /// The template for a statement.
    pub statement: &'static str,
}

impl Tripwire {
    /// Returns the template that fits around code of this shape, if the language has one.
    pub(super) fn template(&self, shape: Shape) -> Option<&'static str> {
        match shape {
            Shape::Condition => Some(self.condition),
            Shape::Number => self.number,
            Shape::Value => self.value,
            Shape::Statement => Some(self.statement),
        }
    }

    /// Returns an expression that creates the file or folder at `path`.
    pub(super) fn mark_at(&self, path: &str) -> String {
        self.mark.replace("MARKER", path)
    }
}

/// A file's bytes, with the language that says what its syntax nodes mean.
///
/// Its methods are in the `code` module.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub bytes: &'a [u8],
    pub language: &'static Language,
}
