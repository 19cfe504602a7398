//! Parses a file of tests, and reduces it to its tests, its assertions and its imports.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tree_sitter::{Node, Tree};

use super::context;
use super::dialects::{Assertion, Dialect, ModulePath};
use crate::mutate::language::Code;
use crate::mutate::syntax::{descendants, is_kind};
use crate::mutate::{self, Language};

/// A test counts as asserting if it reaches an assertion through at most this many helpers.
const MAX_HELPER_DEPTH: usize = 4;

/// What one file of tests contains.
#[derive(Debug)]
pub struct Suite {
    pub tests: Vec<Test>,
    /// Every assertion with its line, in the order of the file, whether or not it is inside a test.
    pub(super) assertions: Vec<(usize, Assertion)>,
    pub(super) imports: Vec<ModulePath>,
    /// The lines of comparisons whose result nothing uses.
    pub(super) discarded_comparisons: Vec<usize>,
    /// Whether the file calls or extends something from another file, which may declare its tests.
    pub(super) may_inherit_tests: bool,
    /// Whether the language lets a type define `==`, so that `v == v` may run the code under test.
    pub(super) overloads_equality: bool,
}

/// One test in a file.
#[derive(Debug)]
pub struct Test {
    pub line: usize,
    /// Set only in languages in which a later test of the same name would replace this one.
    pub name: Option<String>,
    /// Whether it switches the other tests off, as `test.only` does.
    pub is_exclusive: bool,
    pub(super) is_empty: bool,
    /// Whether anything but a crash can fail it.
    pub(super) can_fail: bool,
}

/// Why a file cannot be inspected.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ParseError {
    #[error(
        "only JavaScript, TypeScript, Python and Rust can be checked, going by the file's extension"
    )]
    Language,
    #[error("this build of firedrill lacks the `{0}` feature")]
    Grammar(&'static str),
    #[error("this line does not parse as {language}")]
    Syntax { line: usize, language: &'static str },
}

/// A file's syntax tree, with what is needed to read it. The tree may contain syntax errors.
pub(super) struct ParsedFile<'a> {
    pub code: Code<'a>,
    pub tree: Tree,
    dialect: &'static Dialect,
}

impl<'a> ParsedFile<'a> {
    /// Parses `text` in the language that the extension of `path` names.
    pub fn parse(path: &str, text: &'a str) -> Result<Self, ParseError> {
        let language = Language::by_extension(path).ok_or(ParseError::Language)?;
        let dialect = Dialect::for_language(language).ok_or(ParseError::Language)?;
        let bytes = text.as_bytes();
        let tree = mutate::parse(language, bytes).ok_or(ParseError::Grammar(language.name))?;
        Ok(Self {
            code: Code { bytes, language },
            tree,
            dialect,
        })
    }
}

impl Suite {
    /// Reads `text` in the language that the extension of `path` names. A syntax error fails it.
    pub fn parse(path: &str, text: &str) -> Result<Self, ParseError> {
        let ParsedFile {
            code,
            tree,
            dialect,
        } = ParsedFile::parse(path, text)?;
        let nodes: Vec<Node> = descendants(tree.root_node()).collect();
        if tree.root_node().has_error() {
            return Err(first_syntax_error(code, &nodes));
        }

        let assertions = find_assertions(code, dialect, &nodes);
        let assertion_offsets = assertions.iter().map(|(node, _)| node.start_byte());
        let check_offsets = add_helper_mentions(code, &nodes, assertion_offsets.collect());

        Ok(Self {
            tests: find_tests(code, dialect, &nodes, &check_offsets),
            assertions: assertions
                .into_iter()
                .map(|(node, assertion)| (start_line(node), assertion))
                .collect(),
            imports: nodes
                .iter()
                .flat_map(|node| (dialect.read_imports)(code, *node))
                .collect(),
            discarded_comparisons: nodes
                .iter()
                .filter(|node| context::is_discarded_comparison(code, **node))
                .map(|node| start_line(*node))
                .collect(),
            may_inherit_tests: context::may_inherit_tests(code, &nodes),
            overloads_equality: dialect.overloads_equality,
        })
    }

    /// Returns the line on which each assertion starts.
    pub fn assertion_lines(&self) -> impl Iterator<Item = usize> {
        self.assertions.iter().map(|(line, _)| *line)
    }
}

/// Returns the line on which a node starts, counted from 1.
fn start_line(node: Node) -> usize {
    node.start_position().row + 1
}

fn first_syntax_error(code: Code, nodes: &[Node]) -> ParseError {
    let bad_node = nodes
        .iter()
        .find(|node| node.is_error() || node.is_missing());
    ParseError::Syntax {
        line: bad_node.map_or(1, |node| start_line(*node)),
        language: code.language.name,
    }
}

/// Returns each node that is an assertion, with what it asserts.
fn find_assertions<'a>(
    code: Code<'a>,
    dialect: &Dialect,
    nodes: &[Node<'a>],
) -> Vec<(Node<'a>, Assertion)> {
    let mut assertions = Vec::new();
    for &node in nodes {
        let Some(mut assertion) = (dialect.read_assertion)(code, node) else {
            continue;
        };
        // Such an assertion is no tautology, although it looks like one.
        if assertion.looks_always_true() && context::can_fail_regardless(code, node) {
            assertion = Assertion::Other;
        }
        assertions.push((node, assertion));
    }
    assertions
}

/// Returns the file's tests. `check_offsets` are the sorted byte offsets at which a test can fail on
/// purpose.
fn find_tests<'a>(
    code: Code<'a>,
    dialect: &Dialect,
    nodes: &[Node<'a>],
    check_offsets: &[usize],
) -> Vec<Test> {
    let mut tests = Vec::new();
    for &node in nodes {
        let Some(declared) = (dialect.read_test)(code, node) else {
            continue;
        };
        let has_check = contains_any(&declared.body.byte_range(), check_offsets);
        tests.push(Test {
            line: start_line(node),
            name: declared.name,
            is_exclusive: declared.is_exclusive,
            is_empty: declared.is_empty,
            can_fail: has_check || declared.can_fail_without_assertion,
        });
    }
    tests
}

/// Takes the byte offsets of the assertions, and adds that of each mention of a helper: a function
/// or macro in this file that leads to an assertion. Returns them all, sorted.
fn add_helper_mentions(code: Code, nodes: &[Node], mut offsets: Vec<usize>) -> Vec<usize> {
    let mut mentions = identifier_offsets(code, nodes);
    let functions: Vec<(Cow<str>, Range<usize>)> = nodes
        .iter()
        .filter(|node| {
            is_kind(**node, code.language.functions) || is_kind(**node, &["macro_definition"])
        })
        .filter_map(|node| Some((code.function_name(*node)?, node.byte_range())))
        .collect();

    // Each round finds the helpers that are one call further from an assertion.
    offsets.sort_unstable();
    for _ in 0..MAX_HELPER_DEPTH {
        let helper_names: HashSet<&Cow<str>> = functions
            .iter()
            .filter(|(_, range)| contains_any(range, &offsets))
            .map(|(name, _)| name)
            .collect();
        for name in helper_names {
            offsets.extend(mentions.remove(name).unwrap_or_default());
        }
        offsets.sort_unstable();
    }
    offsets
}

/// Returns, for each identifier in the file, the byte offsets at which it appears.
fn identifier_offsets<'a>(code: Code<'a>, nodes: &[Node]) -> HashMap<Cow<'a, str>, Vec<usize>> {
    let mut offsets: HashMap<_, Vec<usize>> = HashMap::new();
    for &node in nodes {
        if node.kind().ends_with("identifier") && node.child_count() == 0 {
            let name = code.text(node);
            offsets.entry(name).or_default().push(node.start_byte());
        }
    }
    offsets
}

/// Whether any of the offsets lies in `range`.
fn contains_any(range: &Range<usize>, sorted_offsets: &[usize]) -> bool {
    let first_candidate = sorted_offsets.partition_point(|offset| *offset < range.start);
    sorted_offsets
        .get(first_candidate)
        .is_some_and(|offset| range.contains(offset))
}
