//! A parsed source file, and the mutants that can be made from it.

use std::collections::BTreeMap;
use std::sync::Arc;

use tree_sitter::{InputEdit, Node, Parser, Point, Tree};

use super::Language;
use super::edit::Operator;
use super::ignore::Ignores;
use super::language::Code;
use super::sites::{self, IGNORED, Site};
use super::syntax::{children, is, line_around};

pub struct Source {
    /// Relative to the root.
    pub path: String,
    pub bytes: Vec<u8>,
    pub language: &'static Language,
    pub(super) sites: Vec<Site>,
    /// Sites that an ignore comment excuses.
    pub ignored: usize,
    /// The lines of ignore comments that give no reason.
    pub unexplained: Vec<usize>,
    /// Other sites that are left alone, by reason.
    pub skipped: BTreeMap<&'static str, usize>,
    /// Where a tripwire's import goes.
    pub import_at: usize,
    tree: Tree,
    syntax_errors: usize,
}

/// One edit to one file.
#[derive(Clone)]
pub struct Mutant {
    pub source: Arc<Source>,
    pub(super) index: usize,
}

fn parser(language: &Language) -> Option<Parser> {
    let mut parser = Parser::new();
    parser.set_language(&(language.grammar)?()).ok()?;
    Some(parser)
}

pub fn parse(language: &Language, bytes: &[u8]) -> Option<Tree> {
    parser(language)?.parse(bytes, None)
}

fn syntax_errors(root: Node) -> usize {
    let (mut errors, mut pending) = (0, vec![root]);
    while let Some(node) = pending.pop() {
        errors += usize::from(node.is_error() || node.is_missing());
        pending.extend(children(node).into_iter().filter(Node::has_error));
    }
    errors
}

/// The one stretch outside which two texts are the same.
fn difference(old: &[u8], new: &[u8]) -> InputEdit {
    let start = old
        .iter()
        .zip(new)
        .take_while(|(one, other)| one == other)
        .count();
    let tail = old[start..]
        .iter()
        .rev()
        .zip(new[start..].iter().rev())
        .take_while(|(one, other)| one == other)
        .count();
    let point = |text: &[u8], at: usize| {
        Point::new(
            text[..at].iter().filter(|byte| **byte == b'\n').count(),
            at - text[..at]
                .iter()
                .rposition(|byte| *byte == b'\n')
                .map_or(0, |end| end + 1),
        )
    };
    let (old_end, new_end) = (old.len() - tail, new.len() - tail);
    InputEdit {
        start_byte: start,
        old_end_byte: old_end,
        new_end_byte: new_end,
        start_position: point(old, start),
        old_end_position: point(old, old_end),
        new_end_position: point(new, new_end),
    }
}

impl Source {
    /// Only sites on lines that are `wanted` are kept or counted. With `conditional`, the whole
    /// file may be left out of a build. `None` when this build lacks the language's grammar.
    pub fn parse(
        path: &str,
        bytes: Vec<u8>,
        language: &'static Language,
        conditional: bool,
        wanted: impl Fn(usize) -> bool,
    ) -> Option<Self> {
        let tree = parse(language, &bytes)?;
        let (code, root) = (
            Code {
                bytes: &bytes,
                language,
            },
            tree.root_node(),
        );
        let ignores = Ignores::find(code, root);
        let (mut sites, mut skipped) = (Vec::new(), BTreeMap::new());
        for (site, excuse) in sites::find(path, code, root, &ignores, conditional, wanted) {
            match excuse {
                Some(reason) => *skipped.entry(reason).or_default() += 1,
                None => sites.push(site),
            }
        }
        let package = children(root)
            .into_iter()
            .find(|node| is(*node, &["package_clause"]));
        let import_at = package.map_or(root.start_byte(), |package| package.end_byte());
        Some(Self {
            path: path.to_owned(),
            language,
            sites,
            ignored: skipped.remove(IGNORED).unwrap_or_default(),
            unexplained: ignores.unexplained.iter().map(|row| row + 1).collect(),
            skipped,
            import_at,
            syntax_errors: syntax_errors(tree.root_node()),
            tree,
            bytes,
        })
    }

    /// Whether `edited` parses no worse than the file itself. Only what differs is parsed again.
    pub(super) fn accepts(&self, edited: &[u8]) -> bool {
        let mut old = self.tree.clone();
        old.edit(&difference(&self.bytes, edited));
        let tree = parser(self.language).and_then(|mut parser| parser.parse(edited, Some(&old)));
        tree.is_some_and(|tree| syntax_errors(tree.root_node()) <= self.syntax_errors)
    }

    /// The smallest node that holds these bytes.
    pub(super) fn node_around(&self, range: &std::ops::Range<usize>) -> Option<Node<'_>> {
        self.tree
            .root_node()
            .descendant_for_byte_range(range.start, range.end)
    }

    /// Leaves the whole file alone.
    pub fn skip_all(&mut self, reason: &'static str) {
        *self.skipped.entry(reason).or_default() += std::mem::take(&mut self.sites).len();
    }

    /// Every mutant, in source order.
    pub fn mutants(self: &Arc<Self>) -> impl Iterator<Item = Mutant> {
        (0..self.sites.len()).map(|index| Mutant {
            source: Arc::clone(self),
            index,
        })
    }
}

impl Mutant {
    pub(super) fn site(&self) -> &Site {
        &self.source.sites[self.index]
    }

    pub fn key(&self) -> &str {
        &self.site().key
    }

    pub fn line(&self) -> usize {
        self.site().line
    }

    pub fn operator(&self) -> Operator {
        self.site().operator
    }

    /// Whether a condition on the platform or on features may leave this code out of a build.
    pub fn is_conditional(&self) -> bool {
        self.site().conditional
    }

    /// The file with the edit. No other byte changes.
    pub fn applied(&self) -> Vec<u8> {
        let (bytes, site) = (&self.source.bytes, self.site());
        [
            &bytes[..site.range.start],
            site.replacement.as_bytes(),
            &bytes[site.range.end..],
        ]
        .concat()
    }

    /// The edited line, before and after. It may have become two.
    pub fn lines(&self) -> [String; 2] {
        let (bytes, site) = (&self.source.bytes, self.site());
        let line = line_around(bytes, site.range.start);
        let after = [
            &bytes[line.start..site.range.start],
            site.replacement.as_bytes(),
            &bytes[site.range.end..line.end],
        ];
        [&bytes[line], &after.concat()].map(|text| String::from_utf8_lossy(text).into_owned())
    }

    /// The first character that is replaced and the first that is not, from 1.
    pub fn columns(&self) -> [usize; 2] {
        let (bytes, range) = (&self.source.bytes, &self.site().range);
        let start = line_around(bytes, range.start).start;
        [range.start, range.end]
            .map(|at| String::from_utf8_lossy(&bytes[start..at]).chars().count() + 1)
    }

    pub fn parses(&self) -> bool {
        self.source.accepts(&self.applied())
    }
}
