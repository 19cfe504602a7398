//! Turns a file's candidate edits into sites: edits with a stable id, which no longer borrow the
//! syntax tree.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use tree_sitter::Node;

use super::candidates::Candidate;
use super::edit::{Edit, Insertion, Operator, Shape};
use super::equivalent_mutants::{self, EQUIVALENT};
use super::ignore::{IGNORED, Ignores};
use super::language::Code;
use super::sides::Sides;
use super::syntax::{ancestors, descendants, is_comment, is_kind, line_around, self_and_ancestors};
use crate::text::hash;

/// How many hex digits of the hash go into a site's key.
const KEY_HASH_DIGITS: usize = 8;
/// The first lines of a file may be special, as a `#!` line or an encoding is, so no comment is
/// put above them.
const RESERVED_ROWS: usize = 2;

/// The edit of one mutant, with all that is needed later about the code around it.
#[derive(Debug, Clone)]
pub struct Site {
    /// `FILE:OPERATOR:HASH`. The hash is of the line's text, so edits elsewhere leave it alone.
    pub key: String,
    /// The number of the edited line, from 1.
    pub line: usize,
    pub operator: Operator,
    /// The bytes that are replaced.
    pub range: Range<usize>,
    pub replacement: String,
    /// For an edit that only adds code, a form of that code which a condition turns on and off.
    pub insertion: Option<Insertion>,
    /// The code that a tripwire goes around. That is an extra expression which shows whether the
    /// edited code runs.
    pub around: Range<usize>,
    /// The kind of code that `around` is.
    pub shape: Shape,
    /// The whole chain of operators that holds `range`. An edit may regroup it, but nothing outside
    /// it.
    pub expression: Range<usize>,
    /// The two parts, if any, that can trade places without changing what the code does.
    pub sides: Option<Sides>,
    /// The start of a nearby line above which a comment can go.
    pub comment_at: Option<usize>,
    /// Whether a build may leave the code out.
    pub is_conditional: bool,
    /// How many of Rust's inline modules the code is in.
    pub module_depth: usize,
}

/// The sites of one file, and a count of the edits that were left out.
#[derive(Default)]
pub struct Selection {
    /// In source order.
    pub sites: Vec<Site>,
    /// How many edits are left alone, by reason.
    pub skipped: BTreeMap<&'static str, usize>,
}

/// Code that is run exactly when an edit's code is, in a shape that takes a tripwire.
#[derive(Clone, Copy)]
struct TripwirePlace<'a> {
    node: Node<'a>,
    shape: Shape,
}

/// Makes a site of each candidate on a `wanted` line, or counts it if it must be left alone. A
/// candidate with no place for a tripwire is dropped without being counted.
pub fn select<'a>(
    path: &str,
    code: Code<'a>,
    candidates: &[Candidate<'a>],
    ignores: &Ignores,
    wanted: impl Fn(usize) -> bool,
) -> Selection {
    let edited_lines: HashSet<usize> = candidates.iter().map(|candidate| candidate.line).collect();
    let mut occurrences: HashMap<String, usize> = HashMap::new();
    let mut selection = Selection::default();
    for candidate in candidates {
        let Some(place) = tripwire_place(code, &candidate.edit) else {
            continue;
        };

        // Every candidate is counted, so that a key does not depend on which lines are wanted.
        let identity = identity(code, candidate);
        let count = occurrences.entry(identity.clone()).or_default();
        let occurrence = *count;
        *count += 1;

        // Emptying a function stands in for any wanted line of it that has no edit of its own.
        let is_wanted = wanted(candidate.line)
            || empties_a_line(&candidate.edit, |line| {
                wanted(line) && !edited_lines.contains(&line)
            });
        if !is_wanted {
            continue;
        }

        if let Some(reason) = reason_to_skip(code, candidate, ignores) {
            *selection.skipped.entry(reason).or_default() += 1;
        } else {
            let key = site_key(path, candidate.edit.operator, &identity, occurrence);
            selection.sites.push(Site::new(key, code, candidate, place));
        }
    }
    selection.sites.sort_by_key(|site| site.range.start);
    selection
}

impl Site {
    fn new<'a>(
        key: String,
        code: Code<'a>,
        candidate: &Candidate<'a>,
        place: TripwirePlace,
    ) -> Self {
        let edit = &candidate.edit;
        Self {
            key,
            line: candidate.line,
            operator: edit.operator,
            range: edit.range.clone(),
            replacement: edit.replacement.clone(),
            insertion: edit.insertion.clone(),
            around: place.node.byte_range(),
            shape: place.shape,
            expression: whole_expression(code, edit.around).byte_range(),
            sides: Sides::find(code, edit),
            comment_at: comment_offset(code, edit.around),
            is_conditional: candidate.scope.is_conditional,
            module_depth: candidate.scope.module_depth,
        }
    }
}

/// Whether an edit keeps a function's body from running, and that body has a name on a line that
/// `is_match` accepts. A line without a name holds only punctuation, literals or a comment.
fn empties_a_line(edit: &Edit, is_match: impl Fn(usize) -> bool) -> bool {
    if edit.operator != Operator::DefaultBody {
        return false;
    }
    let Some(body) = edit.around.parent() else {
        return false;
    };
    descendants(body)
        .any(|node| node.kind() == "identifier" && is_match(node.start_position().row + 1))
}

/// Returns why a candidate does not become a mutant, if it does not.
fn reason_to_skip(code: Code, candidate: &Candidate, ignores: &Ignores) -> Option<&'static str> {
    if let Some(reason) = candidate.scope.skip_reason {
        Some(reason)
    } else if ignores.excuses(candidate.line - 1) {
        Some(IGNORED)
    } else if equivalent_mutants::is_equivalent(code, &candidate.edit) {
        Some(EQUIVALENT)
    } else {
        None
    }
}

/// Returns what tells an edit from the others in its file, without using its line number: the
/// function's name, the operator, and the line's text on each side of where the edit starts.
fn identity(code: Code, candidate: &Candidate) -> String {
    let function = candidate
        .scope
        .function
        .and_then(|function| code.function_name(function))
        .unwrap_or_default();
    let operator = candidate.edit.operator.name();

    let start = candidate.edit.range.start;
    let line = line_around(code.bytes, start);
    let before = String::from_utf8_lossy(code.bytes[line.start..start].trim_ascii());
    let after = String::from_utf8_lossy(code.bytes[start..line.end].trim_ascii());
    format!("{function}\n{operator}\n{before}\n{after}")
}

/// Returns `FILE:OPERATOR:HASH`. `occurrence` is how many earlier edits have the same identity.
fn site_key(path: &str, operator: Operator, identity: &str, occurrence: usize) -> String {
    let hash = hash::hex(&[identity, &occurrence.to_string()]);
    format!("{path}:{}:{}", operator.name(), &hash[..KEY_HASH_DIGITS])
}

/// Returns where an edit's tripwire goes: around the edited expression if possible, or else before
/// its statement.
fn tripwire_place<'a>(code: Code<'a>, edit: &Edit<'a>) -> Option<TripwirePlace<'a>> {
    let statement = self_and_ancestors(edit.around).find(|node| code.is_statement(*node));
    // A tripwire around an expression opens with a parenthesis, and a statement that starts with
    // one may join the line above it.
    let starts_statement =
        statement.is_some_and(|statement| statement.start_byte() == edit.around.start_byte());
    let has_template = code.language.tripwire.template(edit.shape).is_some();

    if has_template && !starts_statement {
        return Some(TripwirePlace {
            node: edit.around,
            shape: edit.shape,
        });
    }
    Some(TripwirePlace {
        node: statement?,
        shape: Shape::Statement,
    })
}

/// Returns the outermost expression that only unary and binary operators separate from `node`.
fn whole_expression<'a>(code: Code<'a>, node: Node<'a>) -> Node<'a> {
    ancestors(node)
        .take_while(|outer| {
            is_kind(*outer, code.language.binary) || is_kind(*outer, code.language.unary)
        })
        .last()
        .unwrap_or(node)
}

/// Returns the start of the line of a statement around `node`, above any comments that belong to
/// it.
///
/// Such a comment may be a pragma, which must stay next to its statement.
fn comment_offset(code: Code, node: Node) -> Option<usize> {
    let mut top = self_and_ancestors(node)
        .find(|outer| code.is_statement(*outer) && has_room_above(code, *outer))?;
    while let Some(above) = top.prev_sibling()
        && is_comment(above)
        && has_room_above(code, above)
    {
        top = above;
    }
    Some(line_around(code.bytes, top.start_byte()).start)
}

/// Whether a new line can go directly above a node.
fn has_room_above(code: Code, node: Node) -> bool {
    code.starts_its_line(node) && node.start_position().row >= RESERVED_ROWS
}
