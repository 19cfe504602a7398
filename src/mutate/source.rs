//! A parsed source file, and the mutants that can be made from it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use tree_sitter::{Node, Parser, Tree};

use super::edit::{Edit, Operator, Shape};
use super::guards::{DELETES, Guards};
use super::ignore::Ignores;
use super::language::Code;
use super::syntax::{ancestors, children, descendants, is, is_comment, line_around};
use super::{Language, equivalent, operators};
use crate::text::hash;

const IGNORED: &str = "ignored";
const INLINE_TESTS: &str = "inline tests";
/// Code nested deeper than this is left alone.
const MAX_DEPTH: usize = 200;
/// A longer line is machine-made, and its diff could not be read.
const MAX_LINE_BYTES: usize = 1000;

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
    pub(super) import_at: usize,
    syntax_errors: usize,
}

#[derive(Debug, Clone)]
pub(super) struct Site {
    /// `FILE:OPERATOR:HASH`. The hash is of the line's text, so edits elsewhere leave it alone.
    pub key: String,
    pub line: usize,
    pub operator: Operator,
    pub range: Range<usize>,
    pub replacement: String,
    /// The code that a tripwire goes around. It holds `range`.
    pub around: Range<usize>,
    pub shape: Shape,
    /// The whole chain of operators that holds `range`. An edit may regroup it, but nothing outside it.
    pub expression: Range<usize>,
    /// The start of a line above which a comment can go.
    pub comment_at: Option<usize>,
    pub conditional: bool,
}

/// One edit to one file.
#[derive(Clone)]
pub struct Mutant {
    pub source: Arc<Source>,
    pub(super) index: usize,
}

/// What a node inherits from those around it.
#[derive(Clone, Copy, Default)]
struct Scope<'a> {
    function: Option<Node<'a>>,
    skipped: Option<&'static str>,
    conditional: bool,
    depth: usize,
}

pub fn parse(language: &Language, bytes: &[u8]) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&(language.grammar)?()).ok()?;
    parser.parse(bytes, None)
}

fn syntax_errors(tree: &Tree) -> usize {
    let root = tree.root_node();
    if root.has_error() { descendants(root).filter(|node| node.is_error() || node.is_missing()).count() } else { 0 }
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
        let (code, root) = (Code { bytes: &bytes, language }, tree.root_node());
        let ignores = Ignores::find(code, root);
        let mut found = find_edits(code, root, &ignores, conditional);
        let row = |edit: &Edit| {
            edit.around.start_position().row
                + bytes[edit.around.start_byte()..edit.range.start].split(|byte| *byte == b'\n').count()
                - 1
        };
        let taken: HashSet<usize> =
            found.iter().filter(|(edit, _)| !edit.operator.is_fallback()).map(|(edit, _)| row(edit)).collect();
        found.retain(|(edit, _)| !edit.operator.is_fallback() || !taken.contains(&row(edit)));

        let (mut sites, mut skipped) = (Vec::new(), BTreeMap::new());
        let mut repeats: HashMap<String, usize> = HashMap::new();
        for (edit, scope) in &found {
            let Some((around, shape)) = tripwire_place(code, edit) else { continue };
            let identity = identity(code, edit, scope.function);
            let repeat = repeats.entry(identity.clone()).and_modify(|count| *count += 1).or_default();
            let excuse = ignores.rows.contains(&row(edit)).then_some(IGNORED);
            let excuse = scope
                .skipped
                .or(excuse)
                .or_else(|| equivalent::is_equivalent(code, edit).then_some(equivalent::EQUIVALENT));
            match excuse {
                _ if !wanted(row(edit) + 1) => {}
                Some(reason) => *skipped.entry(reason).or_default() += 1,
                None => sites.push(Site {
                    key: format!(
                        "{path}:{}:{}",
                        edit.operator.name(),
                        &hash::hex(&[&identity, &repeat.to_string()])[..8]
                    ),
                    line: row(edit) + 1,
                    operator: edit.operator,
                    range: edit.range.clone(),
                    replacement: edit.replacement.clone(),
                    around: around.byte_range(),
                    shape,
                    expression: whole_expression(code, edit.around).byte_range(),
                    comment_at: comment_place(code, edit.around),
                    conditional: scope.conditional,
                }),
            }
        }
        sites.sort_by_key(|site| site.range.start);
        let package = children(root).into_iter().find(|node| is(*node, &["package_clause"]));
        Some(Self {
            path: path.to_owned(),
            language,
            sites,
            ignored: skipped.remove(IGNORED).unwrap_or_default(),
            unexplained: ignores.unexplained.iter().map(|row| row + 1).collect(),
            skipped,
            import_at: package.map_or(root.start_byte(), |package| package.end_byte()),
            syntax_errors: syntax_errors(&tree),
            bytes,
        })
    }

    /// Whether `edited` parses no worse than the file itself.
    pub(super) fn accepts(&self, edited: &[u8]) -> bool {
        parse(self.language, edited).is_some_and(|tree| syntax_errors(&tree) <= self.syntax_errors)
    }

    /// Leaves the whole file alone.
    pub fn skip_all(&mut self, reason: &'static str) {
        *self.skipped.entry(reason).or_default() += std::mem::take(&mut self.sites).len();
    }

    /// Every mutant, in source order.
    pub fn mutants(self: &Arc<Self>) -> impl Iterator<Item = Mutant> {
        (0..self.sites.len()).map(|index| Mutant { source: Arc::clone(self), index })
    }
}

fn find_edits<'a>(code: Code<'a>, root: Node<'a>, ignores: &Ignores, conditional: bool) -> Vec<(Edit<'a>, Scope<'a>)> {
    let language = code.language;
    let guards = Guards::find(code, root);
    let mut found = Vec::new();
    let mut pending = vec![(root, Scope { conditional, ..Scope::default() })];
    while let Some((node, mut scope)) = pending.pop() {
        let is_text = is_comment(node) || ["string", "heredoc", "regex"].iter().any(|word| node.kind().contains(word));
        if is_text || node.is_error() || is(node, language.opaque) || scope.depth > MAX_DEPTH {
            continue;
        }
        let is_function = is(node, language.functions);
        scope = Scope {
            function: Some(node).filter(|_| is_function).or(scope.function),
            skipped: (scope.skipped)
                .or_else(|| (language.is_test)(code, node).then_some(INLINE_TESTS))
                .or_else(|| guards.covers(node).then_some(DELETES))
                .or_else(|| equivalent::region(code, node))
                .or_else(|| (is_function && ignores.rows.contains(&node.start_position().row)).then_some(IGNORED)),
            conditional: scope.conditional || (language.is_conditional)(code, node),
            depth: scope.depth + 1,
        };
        // Outside functions, a compiled language has constants only, and a tripwire cannot run there.
        if scope.function.is_some() || language.runs_top_level {
            for edit in operators::edits(code, node, scope.function) {
                let line = line_around(code.bytes, edit.range.start);
                let deletes = (guards.top_level && scope.function.is_none())
                    || code.call_in(node).is_some_and(|call| guards.covers(call));
                let logs = code.call_in(node).and_then(|call| equivalent::region(code, call));
                if edit.range.end <= line.end && line.len() <= MAX_LINE_BYTES && !edit.around.has_error() {
                    found.push((
                        edit,
                        Scope { skipped: scope.skipped.or(deletes.then_some(DELETES)).or(logs), ..scope },
                    ));
                }
            }
        }
        let preprocessed = node.child_by_field_name("condition").filter(|_| node.kind().starts_with("preproc_"));
        let inner = children(node).into_iter().rev().filter(|child| child.is_named() && Some(*child) != preprocessed);
        pending.extend(inner.map(|child| (child, scope)));
    }
    found
}

/// What tells a site from the others in its file, without using its line number.
fn identity(code: Code, edit: &Edit, function: Option<Node>) -> String {
    let line = line_around(code.bytes, edit.range.start);
    let text = |range: Range<usize>| String::from_utf8_lossy(code.bytes[range].trim_ascii());
    let name = function.and_then(|function| code.function_name(function)).unwrap_or_default();
    [name, edit.operator.name().into(), text(line.start..edit.range.start), text(edit.range.start..line.end)].join("\n")
}

/// The code that is run exactly when the edited code is, in a shape that takes a tripwire.
fn tripwire_place<'a>(code: Code<'a>, edit: &Edit<'a>) -> Option<(Node<'a>, Shape)> {
    let mut outwards = std::iter::once(edit.around).chain(ancestors(edit.around));
    let statement = outwards.find(|node| code.is_statement(*node)).map(|statement| (statement, Shape::Statement));
    // A statement that starts with a parenthesis may join the line above it.
    let starts_statement = statement.is_some_and(|(node, _)| node.start_byte() == edit.around.start_byte());
    if starts_statement || code.language.tripwire.template(edit.shape).is_empty() {
        statement
    } else {
        Some((edit.around, edit.shape))
    }
}

fn whole_expression<'a>(code: Code<'a>, node: Node<'a>) -> Node<'a> {
    let is_operator = |parent: &Node| is(*parent, code.language.binary) || is(*parent, code.language.unary);
    ancestors(node).take_while(is_operator).last().unwrap_or(node)
}

/// The start of the statement's line, above any comments that belong to it.
fn comment_place(code: Code, node: Node) -> Option<usize> {
    let begins_line =
        |node: &Node| code.is_statement(*node) && code.starts_its_line(*node) && node.start_position().row > 1;
    let mut top = std::iter::once(node).chain(ancestors(node)).find(begins_line)?;
    while let Some(above) = top
        .prev_sibling()
        .filter(|above| is_comment(*above) && code.starts_its_line(*above) && above.start_position().row > 1)
    {
        top = above;
    }
    Some(line_around(code.bytes, top.start_byte()).start)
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
        [&bytes[..site.range.start], site.replacement.as_bytes(), &bytes[site.range.end..]].concat()
    }

    /// The edited line, before and after.
    pub fn lines(&self) -> [String; 2] {
        let at = self.site().range.start;
        [&self.source.bytes, &self.applied()]
            .map(|bytes| String::from_utf8_lossy(&bytes[line_around(bytes, at)]).into_owned())
    }

    pub fn parses(&self) -> bool {
        self.source.accepts(&self.applied())
    }
}
