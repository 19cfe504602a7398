//! One small table per language: which node kinds mean what, and how to write a tripwire.

/// The language's grammar, if its cargo feature is on.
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

/// What most languages with braces share.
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
    not: "!",
    removed: "// CALL",
    numeric_arithmetic: &[],
    mixed_arithmetic: &[],
    tripwire: Tripwire {
        mark: "",
        fail: None,
        import: "",
        condition: "(TRIP, CODE)",
        number: "(TRIP, CODE)",
        value: "",
        statement: "TRIP; CODE",
    },
    phrases: super::phrases::BRACES,
    can_remove: |_, _| true,
    is_test: |_, _| false,
    is_conditional: |_, _| false,
    own_edit: |_, _| None,
    inclusion: |_, _| Inclusion::Always,
};

/// Whether a node is under `#if`, other than a header's include guard.
fn is_preprocessed(_: Code, node: Node) -> bool {
    let defines_first = || {
        node.named_child(1)
            .is_some_and(|first| first.kind() == "preproc_def")
    };
    let is_guard = node.kind() == "preproc_ifdef"
        && node
            .parent()
            .is_some_and(|parent| parent.parent().is_none())
        && defines_first();
    node.kind().starts_with("preproc_if") && !is_guard
}

impl Language {
    pub fn by_extension(path: &str) -> Option<&'static Self> {
        let extension = std::path::Path::new(path).extension()?.to_str()?;
        ALL.into_iter()
            .find(|language| language.extensions.contains(&extension))
    }

    /// The language of a script without an extension, from its `#!` line.
    pub fn by_first_line(start: &[u8]) -> Option<&'static Self> {
        let line = String::from_utf8_lossy(
            start
                .strip_prefix(b"#!")?
                .split(|byte| *byte == b'\n')
                .next()?,
        )
        .into_owned();
        let programs = line
            .split([' ', '/', '\r'])
            .map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'));
        programs.into_iter().find_map(Self::by_interpreter)
    }

    pub fn by_interpreter(program: &str) -> Option<&'static Self> {
        ALL.into_iter()
            .find(|language| language.interpreters.contains(&program))
    }

    /// Whether this build of firedrill has the grammar.
    pub fn is_available(&self) -> bool {
        self.grammar.is_some()
    }
}
