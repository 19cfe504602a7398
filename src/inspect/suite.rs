//! A file of tests, reduced to its tests, its assertions and its imports.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tree_sitter::{Node, Tree};

use super::context;
use super::dialects::{Claim, Dialect};
use crate::mutate::language::Code;
use crate::mutate::syntax::{descendants, is};
use crate::mutate::{self, Language};

#[derive(Debug)]
pub struct Suite {
    pub tests: Vec<Test>,
    /// Each assertion, with its line.
    pub(super) claims: Vec<(usize, Claim)>,
    pub(super) imports: Vec<Vec<String>>,
    /// The lines of comparisons whose result nothing uses.
    pub(super) discarded: Vec<usize>,
    /// Whether it calls or extends something that another file may declare tests in.
    pub(super) may_borrow_tests: bool,
    pub(super) overloads_equality: bool,
}

#[derive(Debug)]
pub struct Test {
    pub line: usize,
    /// Set where a later test of the same name would replace this one.
    pub name: Option<String>,
    /// It switches the other tests off, as `test.only` does.
    pub is_exclusive: bool,
    pub(super) is_empty: bool,
    pub(super) can_fail: bool,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Unreadable {
    #[error(
        "only JavaScript, TypeScript, Python and Rust can be checked, going by the file's extension"
    )]
    Language,
    #[error("this build of firedrill lacks the `{0}` feature")]
    Grammar(&'static str),
    #[error("this line does not parse as {language}")]
    Syntax { line: usize, language: &'static str },
}

pub(super) fn parse<'a>(
    path: &str,
    text: &'a str,
) -> Result<(Code<'a>, Tree, &'static Dialect), Unreadable> {
    let language = Language::by_extension(path).ok_or(Unreadable::Language)?;
    let dialect = Dialect::of(language).ok_or(Unreadable::Language)?;
    let tree =
        mutate::parse(language, text.as_bytes()).ok_or(Unreadable::Grammar(language.name))?;
    Ok((
        Code {
            bytes: text.as_bytes(),
            language,
        },
        tree,
        dialect,
    ))
}

fn line(node: Node) -> usize {
    node.start_position().row + 1
}

impl Suite {
    pub fn parse(path: &str, text: &str) -> Result<Self, Unreadable> {
        let (code, tree, dialect) = parse(path, text)?;
        let nodes: Vec<Node> = descendants(tree.root_node()).collect();
        if tree.root_node().has_error() {
            let place = nodes
                .iter()
                .find(|node| node.is_error() || node.is_missing());
            return Err(Unreadable::Syntax {
                line: place.map_or(1, |node| line(*node)),
                language: code.language.name,
            });
        }
        let claim = |node: &Node<'_>| {
            (dialect.claim)(code, *node).map(|claim| {
                if context::is_about_being_run(code, *node, &claim) {
                    Claim::Other
                } else {
                    claim
                }
            })
        };
        let claims: Vec<(Node, Claim)> = nodes
            .iter()
            .filter_map(|node| Some((*node, claim(node)?)))
            .collect();
        let checks = places_that_check(
            code,
            &nodes,
            claims.iter().map(|(node, _)| node.start_byte()).collect(),
        );
        let test = |node: &Node| {
            let test = (dialect.test)(code, *node)?;
            Some(Test {
                line: line(*node),
                name: test.name,
                is_exclusive: test.is_exclusive,
                is_empty: test.is_empty,
                can_fail: test.is_checked_otherwise || holds_any(&test.body.byte_range(), &checks),
            })
        };
        Ok(Self {
            tests: nodes.iter().filter_map(test).collect(),
            claims: claims
                .into_iter()
                .map(|(node, claim)| (line(node), claim))
                .collect(),
            imports: nodes
                .iter()
                .flat_map(|node| (dialect.imports)(code, *node))
                .collect(),
            discarded: nodes
                .iter()
                .filter(|node| context::is_discarded_comparison(code, **node))
                .map(|node| line(*node))
                .collect(),
            may_borrow_tests: context::may_borrow_tests(code, &nodes),
            overloads_equality: dialect.overloads_equality,
        })
    }

    /// The lines on which assertions start.
    pub fn assertions(&self) -> impl Iterator<Item = usize> {
        self.claims.iter().map(|(line, _)| *line)
    }
}

fn holds_any(range: &Range<usize>, sorted: &[usize]) -> bool {
    sorted
        .get(sorted.partition_point(|place| *place < range.start))
        .is_some_and(|place| range.contains(place))
}

/// The assertions, and each mention of a function in this file that leads to one, sorted.
fn places_that_check(code: Code, nodes: &[Node], mut places: Vec<usize>) -> Vec<usize> {
    /// Helpers are followed through this many calls.
    const DEPTH: usize = 4;
    let mut mentions: HashMap<_, Vec<usize>> = HashMap::new();
    for node in nodes
        .iter()
        .filter(|node| node.kind().ends_with("identifier") && node.child_count() == 0)
    {
        mentions
            .entry(code.text(*node))
            .or_default()
            .push(node.start_byte());
    }
    let functions = nodes
        .iter()
        .filter(|node| is(**node, code.language.functions) || is(**node, &["macro_definition"]));
    let helpers: Vec<_> = functions
        .filter_map(|node| Some((code.function_name(*node)?, node.byte_range())))
        .collect();
    for _ in 0..DEPTH {
        places.sort_unstable();
        let checking: HashSet<_> = helpers
            .iter()
            .filter(|(_, range)| holds_any(range, &places))
            .map(|(name, _)| name)
            .collect();
        places.extend(
            checking
                .into_iter()
                .filter_map(|name| mentions.remove(name))
                .flatten(),
        );
    }
    places.sort_unstable();
    places
}
