//! What a language's table says, and some code in that language.

use tree_sitter::Node;

use super::edit::Edit;
use super::phrases::Phrases;

type Kinds = &'static [&'static str];

/// Reads another file of the project, by its path from the root.
pub type Reader<'a> = &'a dyn Fn(&str) -> Option<String>;

pub struct Language {
    /// Also the name of its cargo feature.
    pub name: &'static str,
    pub(super) extensions: Kinds,
    /// The programs that a `#!` line names.
    pub(super) interpreters: Kinds,
    pub(super) grammar: Option<fn() -> tree_sitter::Language>,
    pub comment: &'static str,
    /// Whether a compiler may reject a mutant that parses.
    pub is_compiled: bool,
    /// Whether code outside functions is run like any other.
    pub runs_top_level: bool,

    pub functions: Kinds,
    /// Nodes whose children are statements.
    pub(super) blocks: Kinds,
    /// Nodes with an operator between operands.
    pub binary: Kinds,
    pub(super) unary: Kinds,
    /// `if` and the conditional expression. Loops are left out: negating one mostly hangs.
    pub(super) branches: Kinds,
    pub calls: Kinds,
    /// Nodes in which a bare literal is a result.
    pub(super) results: Kinds,
    pub(super) assignments: Kinds,
    /// Nodes that are never entered, besides strings and comments.
    pub(super) opaque: Kinds,

    /// Empty where `own_edit` negates conditions.
    pub(super) not: &'static str,
    /// What the statement `CALL` becomes when it is removed.
    pub(super) removed: &'static str,
    /// Signs that only numbers take.
    pub(super) numeric_arithmetic: Kinds,
    /// Signs that also join a number to something else, as in `"a" + 1` or `"-" * 3`.
    pub(super) mixed_arithmetic: Kinds,
    pub tripwire: Tripwire,
    pub(super) phrases: Phrases,

    pub(super) can_remove: fn(Code, Node) -> bool,
    pub(super) is_test: fn(Code, Node) -> bool,
    /// Whether a build may leave this node out.
    pub(super) is_conditional: fn(Code, Node) -> bool,
    /// For syntax that the shared operators do not know.
    pub(super) own_edit: for<'a> fn(Code<'a>, Node<'a>) -> Option<Edit<'a>>,
    /// What the files that include this one say about it.
    pub inclusion: fn(&str, Reader) -> Inclusion,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Inclusion {
    Always,
    Conditional,
    OnlyInTests,
}

/// How to run an extra expression just before some code, without changing what the code does.
/// In a template, `TRIP` is that expression and `CODE` is the code. One that is empty does not exist.
pub struct Tripwire {
    /// An expression that creates the file or folder `MARKER`.
    pub mark: &'static str,
    /// An expression that fails the program, for code in which `mark` may not compile.
    pub fail: Option<&'static str>,
    /// What `mark` needs at the top of the file.
    pub import: &'static str,
    pub condition: &'static str,
    pub number: &'static str,
    pub value: &'static str,
    pub statement: &'static str,
}

/// A file's bytes, with the table that says what its nodes mean.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub bytes: &'a [u8],
    pub language: &'static Language,
}
