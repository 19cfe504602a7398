//! The supported languages, and how to tell which one a file is in.
//!
//! Each submodule fills in a [`Language`]: which kinds of syntax node mean what, and how to write
//! an edit.

/// Expands to a function that loads a grammar if its cargo feature is on, and to `None` if it is
/// off.
macro_rules! grammar {
    ($feature:literal, $grammar:path) => {{
        #[cfg(feature = $feature)]
        let grammar: Option<fn() -> tree_sitter::Language> = Some(|| $grammar.into());
        #[cfg(not(feature = $feature))]
        let grammar = None;
        grammar
    }};
}

mod c;
mod csharp;
mod go;
mod java;
mod javascript;
mod kotlin;
mod php;
mod python;
mod ruby;
mod rust;
mod shell;
mod swift;

use std::path::Path;

use tree_sitter::Node;

use super::language::{Code, Inclusion, Language, Tripwire};

static ALL: [&Language; 15] = [
    &c::C,
    &c::CPP,
    &csharp::CSHARP,
    &go::GO,
    &java::JAVA,
    &javascript::JAVASCRIPT,
    &javascript::TYPESCRIPT,
    &javascript::TSX,
    &kotlin::KOTLIN,
    &php::PHP,
    &python::PYTHON,
    &ruby::RUBY,
    &rust::RUST,
    &shell::SHELL,
    &swift::SWIFT,
];

/// The defaults that each language starts from. They suit a compiled language with braces.
const BRACES: Language = Language {
    name: "",
    extensions: &[],
    interpreters: &[],
    grammar: None,
    comment: "//",
    is_compiled: true,
    runs_top_level: false,
    functions: &[],
    blocks: &["block"],
    binary: &["binary_expression"],
    unary: &["unary_expression"],
    branches: &[
        "if_statement",
        "ternary_expression",
        "conditional_expression",
    ],
    calls: &["call_expression"],
    results: &["return_statement"],
    assignments: &["variable_declarator", "assignment_expression"],
    opaque: &[],
    negation: Some("!"),
    removed_statement: "// CODE",
    numeric_arithmetic: &[],
    mixed_arithmetic: &[],
    tripwire: Tripwire {
        mark: "",
        fail: None,
        import: "",
        condition: "(TRIP, CODE)",
        number: Some("(TRIP, CODE)"),
        value: None,
        statement: "TRIP; CODE",
    },
    phrases: super::phrases::BRACES,
    can_remove: |_, _| true,
    is_test: |_, _| false,
    is_conditional: |_, _| false,
    special_edit: |_, _| None,
    inclusion: |_, _| Inclusion::Always,
};

/// Whether a node is an `#if` or `#ifdef` with the code under it, other than a header's include
/// guard.
fn is_preprocessor_if(_: Code, node: Node) -> bool {
    node.kind().starts_with("preproc_if") && !is_include_guard(node)
}

/// Whether a node is a top-level `#ifndef` or `#ifdef` whose body starts with a `#define`.
fn is_include_guard(node: Node) -> bool {
    node.kind() == "preproc_ifdef"
        && node
            .parent()
            .is_some_and(|parent| parent.parent().is_none())
        && node
            .named_child(1)
            .is_some_and(|first| first.kind() == "preproc_def")
}

impl Language {
    /// Returns the language of the file at `path`, going by its extension.
    pub fn by_extension(path: &str) -> Option<&'static Self> {
        let extension = Path::new(path).extension()?.to_str()?;
        ALL.into_iter()
            .find(|language| language.extensions.contains(&extension))
    }

    /// Returns the language of a script, going by the `#!` line at the `start` of its bytes.
    pub fn by_first_line(start: &[u8]) -> Option<&'static Self> {
        let line = start
            .strip_prefix(b"#!")?
            .split(|byte| *byte == b'\n')
            .next()?;
        String::from_utf8_lossy(line)
            .split([' ', '/', '\r'])
            // A version is dropped, so that `python3.12` counts as `python`.
            .map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
            .find_map(Self::by_interpreter)
    }

    /// Returns the language that a program such as `node` or `bash` runs.
    pub fn by_interpreter(program: &str) -> Option<&'static Self> {
        ALL.into_iter()
            .find(|language| language.interpreters.contains(&program))
    }

    /// Whether this build of firedrill has the language's grammar.
    pub fn is_available(&self) -> bool {
        self.grammar.is_some()
    }
}
