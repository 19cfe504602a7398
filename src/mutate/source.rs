//! A parsed source file, with the places in it that can be mutated.

use std::collections::BTreeMap;
use std::ops::Range;

use tree_sitter::{InputEdit, Node, Parser, Point, Tree};

use super::candidates;
use super::ignore::{IGNORED, Ignores};
use super::language::{Code, Language};
use super::sites::{self, Site};
use super::syntax::{children, count_newlines, is_kind};

/// A source file that has been parsed and searched for sites: places to edit, each of which gives
/// one mutant.
pub struct Source {
    /// The path from the project's root.
    pub path: String,
    pub bytes: Vec<u8>,
    pub language: &'static Language,
    /// The sites that are mutated, in source order.
    pub(super) sites: Vec<Site>,
    /// How many sites a `firedrill: ignore` comment excuses.
    pub ignored_count: usize,
    /// The lines, from 1, of ignore comments that give no reason.
    pub ignores_without_reason: Vec<usize>,
    /// How many other sites are left alone, by reason.
    pub skipped: BTreeMap<&'static str, usize>,
    /// The offset at which an import can be added.
    pub import_at: usize,
    tree: Tree,
    /// How many syntax errors the grammar finds in the unedited file.
    syntax_errors: usize,
}

impl Source {
    /// Parses a file and finds its sites. Returns `None` if this build lacks the language's
    /// grammar.
    ///
    /// `conditional` says that a build may leave the whole file out. `wanted` is asked about line
    /// numbers, from 1, and only the sites of wanted lines are kept or counted.
    pub fn parse(
        path: &str,
        bytes: Vec<u8>,
        language: &'static Language,
        conditional: bool,
        wanted: impl Fn(usize) -> bool,
    ) -> Option<Self> {
        let tree = parse(language, &bytes)?;
        let root = tree.root_node();
        let code = Code {
            bytes: &bytes,
            language,
        };

        let ignores = Ignores::find(code, root);
        let mut candidates = candidates::find(code, root, &ignores);
        for candidate in &mut candidates {
            candidate.scope.is_conditional |= conditional;
        }
        let mut selection = sites::select(path, code, &candidates, &ignores, wanted);

        Some(Self {
            path: path.to_owned(),
            language,
            sites: selection.sites,
            ignored_count: selection.skipped.remove(IGNORED).unwrap_or_default(),
            ignores_without_reason: ignores.unexplained_rows.iter().map(|row| row + 1).collect(),
            skipped: selection.skipped,
            import_at: import_offset(root),
            syntax_errors: count_syntax_errors(root),
            tree,
            bytes,
        })
    }

    /// Drops every site of the file, and counts them as skipped for `reason`.
    pub fn skip_all(&mut self, reason: &'static str) {
        *self.skipped.entry(reason).or_default() += self.sites.len();
        self.sites.clear();
    }

    /// Whether an edited copy of the file has no more syntax errors than the file itself.
    ///
    /// Only the part that differs is parsed again.
    pub(super) fn still_parses(&self, edited: &[u8]) -> bool {
        let Some(mut parser) = new_parser(self.language) else {
            return false;
        };
        let mut old_tree = self.tree.clone();
        old_tree.edit(&difference(&self.bytes, edited));
        parser
            .parse(edited, Some(&old_tree))
            .is_some_and(|tree| count_syntax_errors(tree.root_node()) <= self.syntax_errors)
    }

    /// Returns the smallest node that holds these bytes.
    pub(super) fn node_around(&self, range: &Range<usize>) -> Option<Node<'_>> {
        self.tree
            .root_node()
            .descendant_for_byte_range(range.start, range.end)
    }

    /// Returns the text of these bytes.
    pub(super) fn text(&self, range: Range<usize>) -> String {
        String::from_utf8_lossy(&self.bytes[range]).into_owned()
    }
}

/// Parses `bytes` into a syntax tree. Returns `None` if this build lacks the language's grammar.
pub fn parse(language: &Language, bytes: &[u8]) -> Option<Tree> {
    new_parser(language)?.parse(bytes, None)
}

fn new_parser(language: &Language) -> Option<Parser> {
    let load_grammar = language.grammar?;
    let mut parser = Parser::new();
    parser.set_language(&load_grammar()).ok()?;
    Some(parser)
}

/// Returns where an import can be added: after Go's `package` clause, or else where the code
/// starts.
fn import_offset(root: Node) -> usize {
    children(root)
        .into_iter()
        .find(|node| is_kind(*node, &["package_clause"]))
        .map_or(root.start_byte(), |package| package.end_byte())
}

fn count_syntax_errors(root: Node) -> usize {
    let mut errors = 0;
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        if node.is_error() || node.is_missing() {
            errors += 1;
        }
        pending.extend(children(node).into_iter().filter(Node::has_error));
    }
    errors
}

/// Returns the one stretch outside which two texts are the same, as tree-sitter describes an edit.
fn difference(old: &[u8], new: &[u8]) -> InputEdit {
    let start = count_equal(old.iter(), new.iter());
    let common_suffix = count_equal(old[start..].iter().rev(), new[start..].iter().rev());
    let old_end = old.len() - common_suffix;
    let new_end = new.len() - common_suffix;
    InputEdit {
        start_byte: start,
        old_end_byte: old_end,
        new_end_byte: new_end,
        start_position: point_at(old, start),
        old_end_position: point_at(old, old_end),
        new_end_position: point_at(new, new_end),
    }
}

/// Returns how many bytes two sequences share before they first differ.
fn count_equal<'a, Bytes: Iterator<Item = &'a u8>>(old: Bytes, new: Bytes) -> usize {
    old.zip(new).take_while(|(old, new)| old == new).count()
}

/// Returns the row and the column in bytes of an offset, both from 0.
fn point_at(text: &[u8], offset: usize) -> Point {
    let before = &text[..offset];
    let line_start = before
        .iter()
        .rposition(|byte| *byte == b'\n')
        .map_or(0, |newline| newline + 1);
    Point::new(count_newlines(before), offset - line_start)
}
