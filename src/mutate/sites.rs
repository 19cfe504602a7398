//! Walking a syntax tree for the places where an edit applies.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tree_sitter::Node;

use super::edit::{Edit, Insertion, Operator, Shape};
use super::guards::{DELETES, Guards};
use super::ignore::Ignores;
use super::language::Code;
use super::sides::Sides;
use super::syntax::{ancestors, children, descendants, is, is_comment, is_string, line_around};
use super::{equivalent, operators};
use crate::text::hash;

pub const IGNORED: &str = "ignored";
const INLINE_TESTS: &str = "inline tests";
/// Code nested deeper than this is left alone.
const MAX_DEPTH: usize = 200;
/// A longer line is machine-made, and its diff could not be read.
const MAX_LINE_BYTES: usize = 1000;

#[derive(Debug, Clone)]
pub struct Site {
    /// `FILE:OPERATOR:HASH`. The hash is of the line's text, so edits elsewhere leave it alone.
    pub key: String,
    pub line: usize,
    pub operator: Operator,
    pub range: Range<usize>,
    pub replacement: String,
    pub insertion: Option<Insertion>,
    /// The code that a tripwire goes around.
    pub around: Range<usize>,
    pub shape: Shape,
    /// The whole chain of operators that holds `range`. An edit may regroup it, but nothing outside it.
    pub expression: Range<usize>,
    pub sides: Sides,
    /// The start of a line above which a comment can go.
    pub comment_at: Option<usize>,
    pub conditional: bool,
    /// How many inline modules it is in.
    pub modules: usize,
}

/// What a node inherits from those around it.
#[derive(Clone, Copy, Default)]
struct Scope<'a> {
    function: Option<Node<'a>>,
    skipped: Option<&'static str>,
    conditional: bool,
    depth: usize,
    modules: usize,
}

struct Found<'a> {
    edit: Edit<'a>,
    scope: Scope<'a>,
    line: usize,
}

/// The sites on lines that are `wanted`, each with the reason for leaving it alone if there is one.
pub fn find<'a>(
    path: &str,
    code: Code<'a>,
    root: Node<'a>,
    ignores: &Ignores,
    conditional: bool,
    wanted: impl Fn(usize) -> bool,
) -> Vec<(Site, Option<&'static str>)> {
    let found = finest(walk(code, root, ignores, conditional));
    let taken: HashSet<usize> = found.iter().map(|found| found.line).collect();
    // A function's body stands in for a wanted line of it that has no edit of its own.
    let stands_in = |Found { edit, .. }: &Found| {
        let is_bare = |part: Node| {
            let line = part.start_position().row + 1;
            part.kind() == "identifier" && wanted(line) && !taken.contains(&line)
        };
        edit.operator == Operator::DefaultBody
            && edit
                .around
                .parent()
                .is_some_and(|body| descendants(body).any(is_bare))
    };
    let mut repeats: HashMap<String, usize> = HashMap::new();
    let mut sites = Vec::new();
    for found in &found {
        let Found { edit, scope, line } = found;
        let Some((around, shape)) = tripwire_place(code, edit) else {
            continue;
        };
        let identity = identity(code, edit, scope.function);
        let repeat = repeats
            .entry(identity.clone())
            .and_modify(|count| *count += 1)
            .or_default();
        if !wanted(*line) && !stands_in(found) {
            continue;
        }
        let excuse = scope
            .skipped
            .or(ignores.rows.contains(&(line - 1)).then_some(IGNORED));
        let site = Site {
            key: format!(
                "{path}:{}:{}",
                edit.operator.name(),
                &hash::hex(&[&identity, &repeat.to_string()])[..8]
            ),
            line: *line,
            operator: edit.operator,
            range: edit.range.clone(),
            replacement: edit.replacement.clone(),
            insertion: edit.insertion.clone(),
            around: around.byte_range(),
            shape,
            expression: whole_expression(code, edit.around).byte_range(),
            sides: Sides::of(code, edit),
            comment_at: comment_place(code, edit.around),
            conditional: scope.conditional,
            modules: scope.modules,
        };
        sites.push((
            site,
            excuse.or_else(|| {
                equivalent::is_equivalent(code, edit).then_some(equivalent::EQUIVALENT)
            }),
        ));
    }
    sites.sort_by_key(|(site, _)| site.range.start);
    sites
}

/// Keeps the edits of each line's lowest tier.
fn finest(mut found: Vec<Found>) -> Vec<Found> {
    let mut lowest: HashMap<usize, u8> = HashMap::new();
    for Found { edit, line, .. } in &found {
        let is_fine = matches!(
            edit.operator,
            Operator::CompoundAssignment | Operator::SwappedMethod
        );
        if let Some(tier) = edit.operator.tier().or(is_fine.then_some(1)) {
            lowest
                .entry(*line)
                .and_modify(|lowest| *lowest = tier.min(*lowest))
                .or_insert(tier);
        }
    }
    found.retain(|Found { edit, line, .. }| {
        edit.operator.tier().is_none_or(|tier| tier == lowest[line])
    });
    found
}

fn walk<'a>(
    code: Code<'a>,
    root: Node<'a>,
    ignores: &Ignores,
    conditional: bool,
) -> Vec<Found<'a>> {
    let language = code.language;
    let guards = Guards::find(code, root);
    let breaks: Vec<usize> = (0..code.bytes.len())
        .filter(|at| code.bytes[*at] == b'\n')
        .collect();
    let mut found = Vec::new();
    let mut pending = vec![(
        root,
        Scope {
            conditional,
            ..Scope::default()
        },
    )];
    while let Some((node, outer)) = pending.pop() {
        let is_text = is_comment(node)
            || ["string", "heredoc", "regex"]
                .iter()
                .any(|word| node.kind().contains(word));
        if (is_text && !is_string(node))
            || node.is_error()
            || is(node, language.opaque)
            || outer.depth > MAX_DEPTH
        {
            continue;
        }
        let scope = outer.enter(code, node, &guards, ignores);
        // Outside functions, a compiled language has constants only, and a tripwire cannot run there.
        let edits = if scope.function.is_some() || language.runs_top_level {
            operators::edits(code, node, scope.function)
        } else {
            Vec::new()
        };
        for edit in edits {
            let line = line_around(code.bytes, edit.range.start);
            if edit.range.end <= line.end
                && line.len() <= MAX_LINE_BYTES
                && !edit.around.has_error()
            {
                let skipped = scope
                    .skipped
                    .or_else(|| scope.excuse(code, &edit, node, &guards));
                let line = breaks.partition_point(|at| *at < edit.range.start) + 1;
                found.push(Found {
                    edit,
                    scope: Scope { skipped, ..scope },
                    line,
                });
            }
        }
        let preprocessed = node
            .child_by_field_name("condition")
            .filter(|_| node.kind().starts_with("preproc_"));
        let inner = children(node)
            .into_iter()
            .rev()
            .filter(|child| child.is_named() && !is_text && Some(*child) != preprocessed);
        pending.extend(inner.map(|child| (child, scope)));
    }
    found
}

impl<'a> Scope<'a> {
    fn enter(self, code: Code<'a>, node: Node<'a>, guards: &Guards, ignores: &Ignores) -> Self {
        let is_function = is(node, code.language.functions);
        Self {
            function: Some(node).filter(|_| is_function).or(self.function),
            skipped: (self.skipped)
                .or_else(|| (code.language.is_test)(code, node).then_some(INLINE_TESTS))
                .or_else(|| guards.covers(node).then_some(DELETES))
                .or_else(|| equivalent::region(code, node))
                .or_else(|| {
                    (is_function && ignores.rows.contains(&node.start_position().row))
                        .then_some(IGNORED)
                }),
            conditional: self.conditional || (code.language.is_conditional)(code, node),
            depth: self.depth + 1,
            modules: self.modules + usize::from(node.kind() == "mod_item"),
        }
    }

    /// Why an edit that was found at this node is left alone, though the code around it is not.
    fn excuse(
        self,
        code: Code<'a>,
        edit: &Edit,
        node: Node<'a>,
        guards: &Guards,
    ) -> Option<&'static str> {
        let call = code.call_in(node);
        // Any value in a file that deletes may be part of a path.
        let may_misdirect =
            guards.is_anywhere() && edit.operator.tier().is_none_or(|tier| tier > 1);
        let deletes = may_misdirect
            || (guards.top_level && self.function.is_none())
            || call.is_some_and(|call| guards.covers(call));
        deletes
            .then_some(DELETES)
            .or_else(|| equivalent::region(code, call?))
    }
}

/// What tells a site from the others in its file, without using its line number.
fn identity(code: Code, edit: &Edit, function: Option<Node>) -> String {
    let line = line_around(code.bytes, edit.range.start);
    let text = |range: Range<usize>| String::from_utf8_lossy(code.bytes[range].trim_ascii());
    let name = function
        .and_then(|function| code.function_name(function))
        .unwrap_or_default();
    [
        name,
        edit.operator.name().into(),
        text(line.start..edit.range.start),
        text(edit.range.start..line.end),
    ]
    .join("\n")
}

/// The code that is run exactly when the edited code is, in a shape that takes a tripwire.
fn tripwire_place<'a>(code: Code<'a>, edit: &Edit<'a>) -> Option<(Node<'a>, Shape)> {
    let mut outwards = std::iter::once(edit.around).chain(ancestors(edit.around));
    let statement = outwards
        .find(|node| code.is_statement(*node))
        .map(|statement| (statement, Shape::Statement));
    // A statement that starts with a parenthesis may join the line above it.
    let starts_statement =
        statement.is_some_and(|(node, _)| node.start_byte() == edit.around.start_byte());
    if starts_statement || code.language.tripwire.template(edit.shape).is_empty() {
        statement
    } else {
        Some((edit.around, edit.shape))
    }
}

fn whole_expression<'a>(code: Code<'a>, node: Node<'a>) -> Node<'a> {
    let is_operator =
        |parent: &Node| is(*parent, code.language.binary) || is(*parent, code.language.unary);
    ancestors(node)
        .take_while(is_operator)
        .last()
        .unwrap_or(node)
}

/// The start of the statement's line, above any comments that belong to it.
fn comment_place(code: Code, node: Node) -> Option<usize> {
    let begins_line = |node: &Node| {
        code.is_statement(*node) && code.starts_its_line(*node) && node.start_position().row > 1
    };
    let mut top = std::iter::once(node)
        .chain(ancestors(node))
        .find(begins_line)?;
    while let Some(above) = top.prev_sibling().filter(|above| {
        is_comment(*above) && code.starts_its_line(*above) && above.start_position().row > 1
    }) {
        top = above;
    }
    Some(line_around(code.bytes, top.start_byte()).start)
}
